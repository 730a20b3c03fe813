"""Converted assets, as the kit's types hold them."""

import re
import unicodedata
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

MAX_FILE_BYTES = 64 * 1024 * 1024
MAX_MARKERS = 65_535
MAX_COLORS = 255
MAX_TILES = 255
MAX_SIDE_PIXELS = 32_767
MAX_FRAMES = 65_535
MAX_GLYPH_PIXELS = 127
MAX_PIXELS = 16 * 1024 * 1024

TILE_FLAGS = {"solid": 1 << 0, "one_way": 1 << 1}


class AssetError(Exception):
    """What is wrong with the file being converted. The caller adds the file's name."""

    def __init__(self, message: str, line: int | None = None):
        super().__init__(message)
        self.line = line


def check_file_size(path: Path) -> None:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise AssetError(f"the file is over {MAX_FILE_BYTES >> 20} MiB: shrink it or move it out")


@dataclass(frozen=True)
class Picture:
    name: str
    width: int
    height: int
    pixels: bytes
    """Indices into the palette, frame after frame."""
    palette: tuple[int, ...]
    """RGB565. Entry 0 stands for transparent."""

    def __post_init__(self) -> None:
        if max(self.width, self.height) > MAX_SIDE_PIXELS or self.frames > MAX_FRAMES:
            raise AssetError(
                f"a picture may have {MAX_FRAMES:,} frames of {MAX_SIDE_PIXELS:,} pixels a side: "
                "split it"
            )

    @property
    def frames(self) -> int:
        return len(self.pixels) // (self.width * self.height)

    @property
    def size_bytes(self) -> int:
        return len(self.pixels)


Property = bool | int | float | str
Properties = tuple[tuple[str, Property], ...]
"""Names and values. A colour is RGB565, and an object is its marker's index."""


@dataclass(frozen=True)
class TileStep:
    """Cells of value `cell` show as `shown` until `end_ms` into their loop."""

    cell: int
    shown: int
    end_ms: int
    loop_ms: int


@dataclass(frozen=True)
class Marker:
    name: str
    x: int
    y: int
    width: int
    height: int
    properties: Properties = ()


@dataclass(frozen=True)
class Map:
    name: str
    tiles: Picture
    columns: int
    cells: bytes
    flags: bytes
    markers: tuple[Marker, ...]
    properties: Properties = ()
    tile_properties: tuple[Properties, ...] = ()
    """By cell value, or empty if no tile has any."""
    animation: tuple[TileStep, ...] = ()

    def __post_init__(self) -> None:
        if max(self.columns * self.tiles.width, self.rows * self.tiles.height) > MAX_SIDE_PIXELS:
            raise AssetError(f"the map is over {MAX_SIDE_PIXELS:,} pixels a side: split it")
        if len(self.markers) > MAX_MARKERS:
            raise AssetError(f"the map has over {MAX_MARKERS:,} markers: split it")
        for marker in self.markers:
            if max(map(abs, (marker.x, marker.y, marker.width, marker.height))) > MAX_SIDE_PIXELS:
                raise AssetError(f"the object {marker.name!r} lies far outside the map: move it")

    @property
    def rows(self) -> int:
        return len(self.cells) // self.columns

    @property
    def size_bytes(self) -> int:
        return len(self.cells)


@dataclass(frozen=True)
class Sound:
    name: str
    samples: bytes
    """Signed."""
    rate_hz: int

    @property
    def size_bytes(self) -> int:
        return len(self.samples)


@dataclass(frozen=True)
class Glyph:
    code: int
    left: int
    width: int
    advance: int
    rows: bytes


@dataclass(frozen=True)
class Font:
    name: str
    height: int
    glyphs: tuple[Glyph, ...]

    @property
    def rows(self) -> bytes:
        return b"".join(glyph.rows for glyph in self.glyphs)

    @property
    def offsets(self) -> list[int]:
        """Of each glyph in `rows`."""
        return [0, *accumulate(len(glyph.rows) for glyph in self.glyphs[:-1])]

    @property
    def size_bytes(self) -> int:
        return len(self.rows)


Asset = Picture | Map | Sound | Font
_KINDS = {Picture: "image", Map: "map", Sound: "sound", Font: "font"}


@dataclass
class Converted:
    """What one file gave."""

    assets: list[Asset] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    inputs: set[Path] = field(default_factory=set)
    """Other files that went into it, resolved."""


def identifier(name: str) -> str:
    """C11 takes the letters of any script. macOS stores accents apart from their letters."""
    letters = unicodedata.normalize("NFC", name.lower())
    name = "".join(letter if f"_{letter}".isidentifier() else "_" for letter in letters)
    name = re.sub("_+", "_", name).strip("_")
    return name if name[:1].isalpha() else f"asset_{name}"


def c_name(asset: Asset) -> str:
    return f"{identifier(asset.name)}_{_KINDS[type(asset)]}"


def ascii_name(asset: Asset) -> str:
    """As `c_name`, with other scripts' letters counted as punctuation."""
    return f"{identifier(re.sub('[^a-z0-9]', '_', asset.name.lower()))}_{_KINDS[type(asset)]}"


def rgb565(rgb: int) -> int:
    """From 0xRRGGBB, in the same way as HAL_RGB()."""
    return (rgb >> 8 & 0xF800) | (rgb >> 5 & 0x07E0) | (rgb >> 3 & 0x001F)
