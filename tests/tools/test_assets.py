"""Assets are read back from a built image, through the kit's own structs."""

import base64
import re
import struct
import wave
import zlib
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

from hwgame.firmware import build_game
from hwgame.firmware.assets import convert_assets
from hwgame.hal import InputError, find_board, load_image
from hwgame.hal.image.symbols import Symbols

RED, GREEN, BLUE, WHITE, CLEAR = 0xF800, 0x07E0, 0x001F, 0xFFFF, None
RGBA = {
    RED: (255, 0, 0, 255),
    GREEN: (0, 255, 0, 255),
    BLUE: (0, 0, 255, 255),
    WHITE: (255, 255, 255, 200),
    CLEAR: (9, 9, 9, 100),
}
SHEET = [[RED, GREEN, BLUE, BLUE], [CLEAR, WHITE, BLUE, CLEAR]]
MANUAL = (Path(__file__).parents[2] / "docs/reference/assets.md").read_text()
ART = re.search("```\n(hwgame-art 1.*?)```", MANUAL, re.S)[1]

TILE_SET = """<tileset name="rock" tilewidth="2" tileheight="2" tilecount="2" columns="2">
 <image source="rock.png" width="4" height="2"/>
 <tile id="0"><properties><property name="solid" type="bool" value="true"/></properties></tile>
 <tile id="1" type="coin"><properties>
  <property name="one_way" type="bool" value="true"/><property name="flags" type="int" value="8"/>
 </properties></tile>
</tileset>"""
CSV = '<data encoding="csv">1,0,2,\n2147483649,536870913,0</data>'
OBJECTS = """<objectgroup id="9" name="things">
 <object id="1" name="say &quot;hé&quot;??/" x="1" y="2.2" width="3" height="4"/>
 <object id="2" gid="2" x="4" y="4" width="2" height="2"/>
</objectgroup>"""
SPARSE_JSON = """{"version": "1.10", "tiledversion": "1.11.0", "orientation": "orthogonal",
 "renderorder": "right-down", "width": 2, "height": 1, "tilewidth": 2, "tileheight": 2,
 "infinite": false, "nextlayerid": 2, "nextobjectid": 1,
 "layers": [{"type": "tilelayer", "id": 1, "name": "a", "width": 2, "height": 1, "x": 0, "y": 0,
  "opacity": 1, "visible": true, "data": [300, 7]}],
 "tilesets": [{"firstgid": 1, "name": "wide", "image": "wide.png", "tilecount": 300,
  "columns": 300, "margin": 0, "spacing": 0, "tilewidth": 2, "tileheight": 2}]}"""


def tmx(*layers, more="", tile_set='<tileset firstgid="1" source="rock.tsx"/>', infinite=0):
    body = "".join(
        f'<layer id="{index}" name="Layer {index}" width="3" height="2">{data}</layer>'
        for index, data in enumerate(layers, 1)
    )
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<map version="1.10" tiledversion="1.11.0" orientation="orthogonal" renderorder="right-down"
 width="3" height="2" tilewidth="2" tileheight="2" infinite="{infinite}" nextlayerid="10"
 nextobjectid="3">{tile_set}{body}{more}</map>"""


def save_png(path, rows):
    Image.fromarray(np.array([[RGBA[color] for color in row] for row in rows], np.uint8)).save(path)


def sine(hz, rate_hz):
    return 0.5 * np.sin(np.arange(rate_hz // 10) * 2 * np.pi * hz / rate_hz)


def write_assets(folder):
    (folder / "doc.art").write_text(ART)
    save_png(folder / "2 Whole.PNG", SHEET)
    save_png(folder / "blank.png", [[CLEAR]])
    save_png(folder / "cut_2x1.png", SHEET)
    indexed = Image.frombytes("P", (3, 1), bytes([2, 0, 1]))
    indexed.putpalette([0, 0, 255, 255, 0, 0, 0, 255, 0])
    indexed.save(folder / "indexed.png")
    indexed.save(folder / "keyed.png", transparency=0)
    Image.fromarray(np.array([[0, 0x8000]], np.uint16)).save(folder / "deep.png")
    noise = np.random.default_rng(1).integers(0, 256, (32, 32, 3), np.uint8)
    Image.fromarray(noise).save(folder / "photo.png")

    save_png(folder / "rock.png", SHEET)
    (folder / "rock.tsx").write_text(TILE_SET)
    (folder / "cave.tmx").write_text(tmx(CSV, more=OBJECTS), encoding="utf-8-sig")
    packed = base64.b64encode(zlib.compress(struct.pack("<6I", 2, 2, 2, 0, 0, 1))).decode()
    zipped = f'<data encoding="base64" compression="zlib">{packed}</data>'
    (folder / "two.tmx").write_text(tmx(CSV, zipped))
    save_png(folder / "wide.png", [[RED] * 598 + [GREEN] * 2] * 2)
    (folder / "sparse.tmj").write_text(SPARSE_JSON)

    with wave.open(str(folder / "plain.wav"), "wb") as file:
        file.setparams((1, 1, 8000, 0, "NONE", ""))
        file.writeframes(bytes([0, 128, 255]))
    stereo = np.stack([sine(1000, 48_000), sine(20_000, 48_000)], axis=1)
    soundfile.write(folder / "float.wav", stereo, 48_000, "FLOAT")
    soundfile.write(folder / "studio.wav", stereo, 48_000, "PCM_24", format="WAVEX")


class Flash:
    def __init__(self, build):
        self.build, self.symbols = build, Symbols(build.elf)
        self.read = load_image(build.uf2, 2 << 20).read

    def fields(self, layout, where):
        address = self.symbols.address(where) if isinstance(where, str) else where
        return struct.unpack("<" + layout, self.read(address, struct.calcsize("<" + layout)))

    def indices(self, where):
        pixels, _, width, height, frames = self.fields("IIHHH", where)
        data = self.read(pixels, frames * height * width)
        return np.frombuffer(data, np.uint8).reshape(frames, height, width)

    def frames(self, where):
        indices = self.indices(where)
        palette = self.fields(f"{int(indices.max()) + 1}H", self.fields("II", where)[1])
        return np.array([CLEAR, *palette[1:]])[indices].tolist()

    def map(self, name):
        tiles, cells, columns, rows, flags, markers, count = self.fields("IIHHIIH", name)
        frames = self.frames(tiles)
        places = [self.fields("I4h", markers + 16 * index) for index in range(count)]
        return {
            "frames": frames,
            "cells": [list(self.read(cells + row * columns, columns)) for row in range(rows)],
            "flags": list(self.read(flags, len(frames) + 1)),
            "markers": [(self.read(at, 16).split(b"\0")[0].decode(), *box) for at, *box in places],
        }

    def sound(self, name):
        data, count, rate_hz = self.fields("IIH", name)
        return np.frombuffer(self.read(data, count), np.int8), rate_hz


@pytest.fixture(scope="module")
def flash(tmp_path_factory):
    folder = tmp_path_factory.mktemp("assets")
    (folder / "art").mkdir()
    write_assets(folder / "art")
    header = convert_assets(sorted((folder / "art").iterdir())).header
    uses = "".join(f'hal_log("%p", &{name});' for name in re.findall(r"(\w+);", header))
    (folder / "main.c").write_text(
        '#include "assets.h"\n'
        '_Static_assert(CUT_IMAGE_FRAMES == 4 && CUT_IMAGE_WIDTH == 2, "");\n'
        '_Static_assert(MEADOW_MAP_COLUMNS == 10 && MEADOW_MAP_ROWS == 3, "");\n'
        f"int main(void) {{ {uses} return 0; }}\n"
    )
    return Flash(build_game(folder, find_board("picopad")))


def test_png_pictures_and_sheets(flash):
    assert flash.frames("asset_2_whole_image") == [SHEET]
    assert flash.frames("cut_image") == [[row[at : at + 2]] for row in SHEET for at in (0, 2)]
    assert flash.frames("blank_image") == [[[CLEAR]]]
    assert flash.frames("deep_image") == [[[0, 0x8410]]]


def test_an_indexed_png_keeps_its_order(flash):
    assert flash.indices("indexed_image").tolist() == [[[3, 1, 2]]]
    assert flash.frames("indexed_image") == [[[GREEN, BLUE, RED]]]
    assert flash.indices("keyed_image").tolist() == [[[2, 0, 1]]]
    assert flash.frames("keyed_image") == [[[GREEN, CLEAR, RED]]]


def test_too_many_colours_are_reduced_with_a_warning(flash):
    assert len(np.unique(flash.indices("photo_image"))) > 200
    (warning,) = flash.build.warnings
    assert re.search("photo.png: warning: .* reduced to 255", warning)


def test_the_manuals_text_art(flash):
    assert flash.indices("ball_image")[:, 0].tolist() == [[0, 1, 1, 0], [0, 2, 2, 0]]
    assert flash.frames("ball_image")[1][1] == [0xE208] * 4
    meadow = flash.map("meadow_map")
    assert meadow["frames"] == flash.frames("ground_image")
    assert meadow["cells"] == [[0] * 5 + [2] * 3 + [0] * 2, [0] * 4 + [3] + [0] * 5, [1] * 10]
    assert meadow["flags"] == [0, 1, 2, 4]
    assert meadow["markers"] == [("player", 4, 4, 4, 4)]


def test_text_art_as_other_editors_save_it(tmp_path):
    clean, messy = tmp_path / "clean.art", tmp_path / "messy.art"
    clean.write_text(ART)
    text = ART.replace("  ", "\t").replace("color", "COLOR").replace("\n", " \r\n\t")
    messy.write_bytes(("\ufeff\r\n" + text).encode())
    assert convert_assets([messy]) == convert_assets([clean])


def test_a_tiled_map_with_flips_flags_and_objects(flash):
    assert flash.map("cave_map") == {
        "frames": [
            [[RED, GREEN], [CLEAR, WHITE]],
            [[BLUE, BLUE], [BLUE, CLEAR]],
            [[RED, CLEAR], [GREEN, WHITE]],
            [[GREEN, RED], [WHITE, CLEAR]],
        ],
        "cells": [[1, 0, 2], [4, 3, 0]],
        "flags": [0, 1, 10, 1, 1],
        "markers": [('say "hé"??/', 1, 2, 3, 4), ("coin", 4, 2, 2, 2)],
    }
    with pytest.raises(InputError):
        flash.symbols.address("rock_image")


def test_layers_and_a_large_tile_set(flash):
    assert flash.map("two_layer_1_map")["cells"] == flash.map("cave_map")["cells"]
    assert flash.map("two_layer_2_map")["cells"] == [[2, 2, 2], [0, 0, 1]]
    sparse = flash.map("sparse_map")
    assert sparse["cells"] == [[2, 1]]
    assert sparse["frames"] == [[[RED] * 2] * 2, [[GREEN] * 2] * 2]


def test_sounds_are_mixed_and_filtered_down(flash):
    samples, rate_hz = flash.sound("plain_sound")
    assert (samples.tolist(), rate_hz) == ([-128, 0, 127], 8000)
    for name in ("float_sound", "studio_sound"):
        samples, rate_hz = flash.sound(name)
        assert rate_hz == 25_000
        assert np.abs(samples - 64 * sine(1000, rate_hz))[20:-20].max() < 4  # an alias would add 32


HEAD = "hwgame-art 1\ncolor r #ff0000\n"
BAD_ASSETS = [
    ("a.art", "image a\nr", "a.art:1: the first line must be"),
    ("a.art", HEAD + "color g green", "a.art:3: 'green' is not a colour"),
    ("a.art", HEAD + "image a\nrr\nrx", "a.art:5: 'x' is unknown"),
    ("a.art", HEAD + "image a\nrr rr\nrr r", "a.art:5: this row has 2 + 1 characters"),
    ("a.art", HEAD + "image a\nr\nr\n\nr", "a.art:7: this frame of a has 1 rows"),
    ("a.art", HEAD + "image a", "a.art:3: the image a has no rows"),
    ("a.art", HEAD + "rr", "a.art:3: expected color"),
    ("a.art", HEAD + "map m a\n.", "a.art:3: there is no image a"),
    ("a.art", HEAD + "image a\nr\ntile # 1\nmap m a\n#", "a.art:7: this row shows frame 1"),
    ("a.art", HEAD + "tile # 0 hard", "a.art:3: 'hard' is not solid, one_way"),
    ("a.art", HEAD + "image a-b\nr\nimage A_B\nr", "also makes a_b_image"),
    ("a.art", HEAD.encode("utf-16"), "a.art: this is not UTF-8"),
    ("a.png", "text", "a.png: this is not a PNG"),
    ("a.png", lambda png: png[:50], "a.png: the picture is damaged"),
    ("a_3x2.png", lambda png: png, "4x2 pixels do not divide into frames of 3x2"),
    ("a.wav", "RIFF", "a.wav: this is not a readable WAV"),
    ("a.tmx", "", "a.tmx: the file is empty"),
    ("a.tmx", tmx(CSV)[:-9], "a.tmx: this is not a readable Tiled map"),
    ("a.tmj", "{}", "a.tmj: the map lacks"),
    ("a.tmx", tmx(), "needs a tile layer"),
    ("a.tmx", tmx(CSV, infinite=1), "not infinite"),
    ("a.tmx", tmx(CSV.replace(",2,", ",9,")), "holds tile 9"),
    ("a.tmx", tmx(CSV.replace(",2,", ",")), "too few or too many cells"),
    ("a.tmx", tmx(CSV).replace("rock", "gone"), "gone.tsx"),
    ("a.tmx", tmx(CSV).replace('tilewidth="2"', 'tilewidth="4"'), "the map's cells are 4x2"),
    ("a.tmx", tmx(CSV).replace('tilewidth="2"', 'tilewidth="0"'), "1 to 256 pixels a side"),
]


@pytest.mark.parametrize(("name", "content", "message"), BAD_ASSETS, ids=range(len(BAD_ASSETS)))
def test_a_bad_asset_is_named_in_one_line(game, hwgame, name, content, message):
    save_png(game / "rock.png", SHEET)
    (game / "rock.tsx").write_text(TILE_SET)
    if callable(content):
        content = content((game / "rock.png").read_bytes())
    (game / name).write_bytes(content.encode() if isinstance(content, str) else content)
    result = hwgame("build", game, "-b", "picopad")
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert message in result.stderr
