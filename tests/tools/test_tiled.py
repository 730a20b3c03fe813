"""Each field of Tiled's formats is applied, harmless, or warned of."""

import base64
import gzip
import json
import struct

import pytest
from PIL import Image

from hwgame.firmware import build_game
from hwgame.firmware.assets import convert_assets, tiled
from hwgame.hal import InputError, find_board

GROUND = '<layer name="ground" width="2" height="1" LAYER><data encoding="csv">1,2</data></layer>'
MAP = f"""<map orientation="orthogonal" width="2" height="1" tilewidth="8" tileheight="8" MAP>
<tileset firstgid="1" name="rock" tilewidth="8" tileheight="8" SET><image source="rock.png"/>
TILES</tileset>{GROUND}MORE
<objectgroup name="things" THINGS>OBJECTS</objectgroup></map>"""
PLACES = ("map", "set", "tiles", "layer", "more", "things", "objects")
COIN = '<object name="coin" gid="1" x="32" y="32" width="16" height="8" {}/>'
PROPERTY = '<properties><property name="speed" {}/></properties>'


def write(game, text=MAP, **parts):
    Image.new("RGB", (16, 8), "red").save(game / "rock.png")
    for place in PLACES:
        text = text.replace(place.upper(), parts.get(place, ""))
    (game / "cave.tmx").write_text(text, encoding="utf-8")
    return game / "cave.tmx"


def convert(path):
    return tiled.convert(path, {})


def boxes(grid):
    return [(each.name, each.x, each.y, each.width, each.height) for each in grid.markers]


@pytest.mark.parametrize(
    ("parts", "box"),
    [
        ({}, (32, 24, 16, 8)),
        ({"things": 'offsetx="4" offsety="-2.25"'}, (36, 22, 16, 8)),
        ({"layer": 'offsetx="4"'}, (28, 24, 16, 8)),
        ({"layer": 'offsetx="4"', "things": 'offsetx="4"'}, (32, 24, 16, 8)),
        ({"set": 'objectalignment="topleft"'}, (32, 32, 16, 8)),
        ({"set": 'objectalignment="center"'}, (24, 28, 16, 8)),
        ({"set": 'objectalignment="bottomright"'}, (16, 24, 16, 8)),
        ({"tiles": '<tileoffset x="1" y="2"/>'}, (34, 26, 16, 8)),
        ({"objects": COIN.format('rotation="90"')}, (32, 32, 8, 16)),
        ({"objects": '<object name="coin" gid="1" x="8" y="8"/>'}, (8, 0, 8, 8)),
        ({"objects": '<object type="coin" x="3" y="4"><point/></object>'}, (3, 4, 0, 0)),
    ],
)
def test_a_marker_lies_where_tiled_shows_it(game, parts, box):
    (grid,) = convert(write(game, **{"objects": COIN.format("")} | parts)).assets
    assert boxes(grid) == [("coin", *box)]


def test_the_offsets_of_groups_add_up(game):
    inner = f'<objectgroup offsetx="1">{COIN.format("")}</objectgroup>'
    more = f'<group offsetx="4"><group offsetx="2" offsety="3">{inner}</group></group>'
    converted = convert(write(game, more=more))
    assert (boxes(converted.assets[0]), converted.warnings) == ([("coin", 39, 27, 16, 8)], [])


def test_templates_in_either_format_with_a_tileset_of_their_own(game):
    (game / "parts").mkdir()
    Image.new("RGB", (20, 30)).save(game / "parts/tree.png")
    tiles = [{"id": 4, "type": "tree", "image": "tree.png"}]
    big = {"tilewidth": 20, "tileheight": 30, "objectalignment": "top", "tiles": tiles}
    (game / "parts/big.tsj").write_text(json.dumps(big))
    template = {"tileset": {"firstgid": 1, "source": "big.tsj"}, "object": {"gid": 5}}
    (game / "parts/tree.tj").write_text(json.dumps(template))
    (game / "door.tx").write_text('<template><object name="door" width="3" height="4"/></template>')
    objects = '<object template="parts/tree.tj" x="50"/><object template="door.tx" width="5"/>'
    path = write(game, objects=objects, more='<tileset firstgid="3" source="parts/big.tsj"/>')
    assert boxes(convert(path).assets[0]) == [("tree", 40, 0, 20, 30), ("door", 0, 0, 5, 4)]
    assert not build_game(game, find_board("picopad")).warnings
    header = (game / "build/picopad/generated/assets.h").read_text()
    assert "tree_image" in header and "rock_image" not in header


@pytest.mark.parametrize(
    ("parts", "warning"),
    [
        *(
            ({"objects": f'<object name="a"><{shape}/></object>'}, f"{shape} shape of object 'a'")
            for shape in ("polygon", "polyline", "ellipse", "capsule")
        ),
        ({"objects": '<object id="7"><text>hi</text></object>'}, "the text of object 7"),
        ({"objects": '<object name="a" rotation="30"/>'}, "the rotation of object 'a'"),
        ({"objects": '<object name="a" gid="2147483649"/>'}, "the flip of object 'a'"),
        ({"objects": '<object name="a" rotation="5"/>' * 3}, "of object 'a' (and of 2 more)"),
        ({"more": PROPERTY.format('type="list"')}, "'speed' of the map"),
        ({"tiles": PROPERTY.format('type="class"')}, "'speed' of tileset 'rock'"),
        ({"tiles": '<tile id="0"><objectgroup/></tile>'}, "the collision shape of"),
        ({"tiles": '<tileoffset x="1" y="0"/>'}, "the drawing offset of tileset 'rock'"),
        ({"set": 'imagewidth="32"'}, "saved for a 32x8 image, which is now 16x8"),
        ({"map": 'backgroundcolor="#102030"'}, "the background colour of the map"),
        ({"layer": 'opacity="0.5"'}, "the opacity of layer 'ground'"),
        ({"layer": 'tintcolor="#ff0000"'}, "the tint colour"),
        ({"layer": 'parallaxx="0" parallaxy="0.5"'}, "the parallax factor of layer 'ground' is"),
        ({"layer": 'mode="add"'}, "the blend mode"),
        ({"layer": 'later="1"'}, "the field 'later' of layer 'ground'"),
        ({"more": "<later/>"}, "the field 'later' of the map"),
        ({"more": '<imagelayer name="sky"><image source="a.png"/></imagelayer>'}, "layer 'sky'"),
        ({"more": GROUND.replace("LAYER", "")}, "so it is cave_ground_2_map"),
        ({"more": GROUND.replace('d" ', 'd2" offsety="-4" ').replace("LAYER", "")}, "by 0, -4"),
    ],
)
def test_what_is_not_used_is_named(game, parts, warning):
    (given,) = convert(write(game, **parts)).warnings
    assert warning in given


@pytest.mark.parametrize(
    "parts",
    [
        {"more": PROPERTY.format('type="color" value=""')},
        {"more": '<imagelayer name="sky"/><imagelayer><image source=""/></imagelayer><group/>'},
        {"more": '<editorsettings><export target="a"/></editorsettings>'},
        {"layer": 'id="1" visible="0" locked="1" opacity="1" x="0" parallaxx="1.0"'},
        {"things": 'color="#ff0000" opacity="0.5" draworder="index"'},
        {"tiles": '<tile id="0" probability="2"/><wangsets/><grid/><transformations/>'},
    ],
)
def test_what_only_the_editor_needs_changes_nothing(game, parts):
    plain = convert_assets([write(game)])
    assert convert_assets([write(game, **parts)]) == plain
    assert not plain.warnings


def test_json_gives_what_xml_gives(game):
    tiles = '<tile id="1"><animation><frame tileid="0" duration="9"/></animation></tile>'
    objects = '<object name="a" x="1"><polygon points="0,0 1,1"/></object>'
    expected = convert(write(game, tiles=tiles, things='offsetx="4"', objects=objects))
    usual = {"x": 0, "y": 0, "opacity": 1, "visible": True}
    packed = base64.b64encode(gzip.compress(struct.pack("<2I", 1, 2))).decode()
    ground = {"data": packed, "encoding": "base64", "compression": "gzip", "width": 2, "height": 1}
    shape = {"name": "a", "type": "", "x": 1, "rotation": 0, "polygon": [{"x": 0, "y": 0}]}
    size = {"tilewidth": 8, "tileheight": 8}
    animated = [{"id": 1, "animation": [{"tileid": 0, "duration": 9}]}]
    tree = size | {
        "orientation": "orthogonal",
        "infinite": False,
        "properties": [{"name": "tint", "type": "color", "value": ""}],
        "tilesets": [
            size | {"firstgid": 1, "name": "rock", "image": "rock.png", "tiles": animated}
        ],
        "layers": [
            usual | {"type": "tilelayer", "name": "ground"} | ground,
            usual | {"type": "imagelayer", "name": "sky", "image": ""},
            usual | {"type": "objectgroup", "offsetx": 4, "objects": [shape]},
        ],
    }
    (game / "cave.tmj").write_text(json.dumps(tree))
    converted = convert(game / "cave.tmj")
    assert (converted.assets, converted.warnings) == (expected.assets, expected.warnings)
    assert len(converted.warnings) == 1


def test_the_old_xml_layer_format_is_read_and_zstd_is_named(game):
    csv = '<data encoding="csv">1,2'
    (grid,) = convert(write(game, MAP.replace(csv, '<data><tile/><tile gid="2"/>'))).assets
    assert grid.cells == bytes([0, 2])
    path = write(game, MAP.replace(csv, '<data encoding="base64" compression="zstd">AAAA'))
    with pytest.raises(InputError, match="'zstd': in Map Properties, set Tile Layer Format"):
        convert_assets([path])


def test_names_in_any_script(game):
    layers = GROUND.replace("ground", "Стены") + GROUND.replace("ground", "Пол")
    write(game, MAP.replace(GROUND, layers))
    Image.new("RGB", (3, 1)).save(game / "he\u0301ros.png")
    Image.new("RGB", (5, 1)).save(game / "größe.png")
    (game / "use.c").write_text(
        '#include "assets.h"\n'
        "const void *used[] = {&cave_стены_map, &cave_пол_map, &héros_image, &gr_e_image};\n"
        '_Static_assert(CAVE_ПОЛ_MAP_COLUMNS == 2 && GR_E_IMAGE_WIDTH == 5, "");\n',
        encoding="utf-8",
    )
    assert not build_game(game, find_board("picopad")).warnings


def test_a_shared_tileset_is_warned_of_once(game):
    tileset = MAP[MAP.index("<tileset") : MAP.index("<layer")]
    tiles = '<tile id="0" type="coin"/><tile id="1"><objectgroup/></tile>'
    (game / "rock.tsx").write_text(tileset.replace("SET", "").replace("TILES", tiles))
    text = MAP.replace(tileset, '<tileset firstgid="1" source="rock.tsx"/>')
    first = write(game, text).rename(game / "first.tmx")
    second = write(game, text, objects='<object gid="1"/>')
    (warning,) = convert_assets([first, second]).warnings
    assert warning.endswith(
        "rock.tsx: warning: the collision shape of tile 1 of 'rock' is not used"
    )
