"""The tilesets of a Tiled map: each tile's pixels, flags, properties and animation."""

from pathlib import Path
from typing import Any

import numpy as np

from .model import MAX_TILES, TILE_FLAGS, AssetError, Converted, Properties, Property
from .png import Rgba, open_picture, rgba_of
from .tiled_files import Node, load, unused_warnings

# The top bits of a global tile ID.
FLIP_X, FLIP_Y, FLIP_DIAGONAL = 1 << 31, 1 << 30, 1 << 29
ID_BITS = (1 << 28) - 1
MAX_STEP_MS = 1 << 24


class Tileset:
    def __init__(self, fields: dict[str, Any], folder: Path):
        self._converted, self._folder = Converted(), folder
        self._sheets: dict[Path, Rgba] = {}
        self.node = node = Node("tileset", fields)
        self.name = str(node.take("name", ""))
        node.label = f"tileset {self.name!r}"
        node.take("firstgid", 0)
        self.alignment = str(node.take("objectalignment", "unspecified"))
        offset = node.take("tileoffset", {})
        self.offset = float(offset.get("x", 0)), float(offset.get("y", 0))
        self._size = node.integer("tilewidth"), node.integer("tileheight")
        self._margin, self._spacing = node.integer("margin", 0), node.integer("spacing", 0)
        self._columns, self.id_limit = node.integer("columns", 0), node.integer("tilecount", 0)

        self.tiles: dict[int, Node] = {}
        self.flags: dict[int, int] = {}
        self.properties: dict[int, dict[str, Property]] = {}
        self.steps: dict[int, list[tuple[int, int]]] = {}
        """Of an animation: each a tile, and its milliseconds."""
        for each in node.take("tiles", []):
            tile = Node("tile", each)
            tile_id = tile.integer("id")
            tile.label = f"tile {tile_id} of {self.name!r}"
            self.tiles[tile_id], self.flags[tile_id] = tile, _flags(tile)
            self.properties[tile_id] = tile.take_properties()
            self.steps[tile_id] = [
                (int(step["tileid"]), min(max(int(step["duration"]), 1), MAX_STEP_MS))
                for step in tile.take("animation", [])[:MAX_TILES]
            ]
            for name in ("image", "imagewidth", "imageheight", "transparentcolor"):
                tile.take(name, "")
            for name in ("x", "y", "width", "height"):
                tile.take(name, 0)
        node.take("transparentcolor", "")
        if node.take("image", ""):
            self._measure_sheet()
        else:
            self.id_limit = max(self.tiles, default=-1) + 1

    def _measure_sheet(self) -> None:
        height, width, _ = self._sheet(self.node).shape
        saved = self.node.integer("imagewidth", width), self.node.integer("imageheight", height)
        if saved != (width, height):
            self._converted.warnings.append(
                f"{self.node.label} was saved for a {saved[0]}x{saved[1]} image, which is now "
                f"{width}x{height}: open the map in Tiled and save it again"
            )
        columns, rows = (
            (side - self._margin + self._spacing) // (tile_side + self._spacing)
            for side, tile_side in zip((width, height), self._size, strict=True)
        )
        # Old versions of Tiled wrote neither.
        self._columns, self.id_limit = self._columns or columns, self.id_limit or columns * rows

    def warnings(self) -> list[str]:
        return self._converted.warnings + unused_warnings([self.node, *self.tiles.values()])

    def sheets(self, cell_size: tuple[int, int]) -> set[Path]:
        """A picture of tiles that fit no cell, as objects may have, stays an asset of its own."""
        owners = [(0, self.node), *self.tiles.items()]
        fitting = (node for tile_id, node in owners if self.size(tile_id) == cell_size)
        return {self._path(node) for node in fitting if node.peek("image")}

    def size(self, tile_id: int) -> tuple[int, int]:
        pixels = self.pixels(tile_id)
        return (0, 0) if pixels is None else (pixels.shape[1], pixels.shape[0])

    def pixels(self, tile_id: int) -> Rgba | None:
        """None for a gap in the numbering."""
        tile = self.tiles.get(tile_id)
        if self.node.peek("image") and 0 <= tile_id < self.id_limit:
            width, height = self._size
            row, column = divmod(tile_id, max(self._columns, 1))
            x = self._margin + column * (width + self._spacing)
            y = self._margin + row * (height + self._spacing)
            return self._sheet(self.node)[y : y + height, x : x + width]
        if tile and tile.peek("image"):
            pixels = self._sheet(tile)[tile.integer("y", 0) :, tile.integer("x", 0) :]
            return pixels[: tile.integer("height", 0) or None, : tile.integer("width", 0) or None]
        return None

    def _path(self, owner: Node) -> Path:
        return (self._folder / str(owner.take("image"))).resolve()

    def _sheet(self, owner: Node) -> Rgba:
        path = self._path(owner)
        if path not in self._sheets:
            try:
                sheet = rgba_of(open_picture(path, self._converted))
            except AssetError as error:
                raise AssetError(f"{path.name}: {error}") from None
            if key := owner.peek("transparentcolor") or self.node.peek("transparentcolor"):
                sheet[(sheet[..., :3] == list(bytes.fromhex(key[-6:]))).all(axis=-1)] = 0
            self._sheets[path] = sheet
        return self._sheets[path]


def _flags(tile: Node) -> int:
    flags = tile.take_property("flags", 0)
    if not isinstance(flags, int) or not 0 <= flags <= 255:
        raise AssetError(f"`flags` of {tile.label} is {flags!r}: make it an int from 0 to 255")
    for name, bit in TILE_FLAGS.items():
        value = tile.take_property(name, False)
        if not isinstance(value, int):
            raise AssetError(f"`{name}` of {tile.label} is {value!r}: make it a bool property")
        flags |= bit if value else 0
    return flags


class Tiles:
    """A map's tiles, by global ID."""

    def __init__(
        self, source: Node, folder: Path, converted: Converted, external: dict[Path, Tileset]
    ):
        self._converted, self._external = converted, external
        self.size = source.integer("tilewidth"), source.integer("tileheight")
        self.embedded: list[Tileset] = []
        self.sets = {
            int(each["firstgid"]): self.open(each, folder) for each in source.take("tilesets", [])
        }
        for tileset in self.sets.values():
            converted.inputs |= tileset.sheets(self.size)

    def open(self, fields: dict[str, Any], folder: Path) -> Tileset:
        if "source" not in fields:
            self.embedded.append(Tileset(fields, folder))
            return self.embedded[-1]
        path = folder / fields["source"]
        if (key := path.resolve()) not in self._external:
            self._external[key] = Tileset(load(path, self._converted), path.parent)
        return self._external[key]

    def owner(self, gid: int) -> tuple[Tileset, int]:
        plain = gid & ID_BITS
        first = max((first for first in self.sets if first <= plain), default=min(self.sets))
        return self.sets[first], plain - first

    def numbering(self, used: set[int]) -> list[int]:
        """The global ID for each cell value from 1."""
        for gid in used:
            self._check_fits(gid)
        last = max(first + each.id_limit - 1 for first, each in self.sets.items())
        flipped = sorted(gid for gid in used if gid > ID_BITS)
        if 0 < last + len(flipped) <= MAX_TILES:
            return [*range(1, last + 1), *flipped]
        if len(used) > MAX_TILES:
            raise AssetError(
                f"the map uses {len(used)} different tiles, and a cell holds one of {MAX_TILES}: "
                "use fewer, or split the map"
            )
        return sorted(used) or [1]

    def flags(self, gid: int) -> int:
        tileset, tile_id = self.owner(gid)
        return tileset.flags.get(tile_id, 0)

    def properties(self, gid: int) -> Properties:
        tileset, tile_id = self.owner(gid)
        return tuple(tileset.properties.get(tile_id, {}).items())

    def steps(self, gid: int) -> list[tuple[int, int]]:
        """Of its animation: each a global ID, flipped as this one is, and milliseconds."""
        tileset, tile_id = self.owner(gid)
        return [(gid - tile_id + shown, ms) for shown, ms in tileset.steps.get(tile_id, [])]

    def pixels(self, gid: int) -> Rgba:
        """Blank for a tile that fits no cell."""
        pixels = self._turned(gid)
        if pixels is None or pixels.shape[1::-1] != self.size:
            return np.zeros((*self.size[::-1], 4), np.uint8)
        return pixels[:: -1 if gid & FLIP_Y else 1, :: -1 if gid & FLIP_X else 1]

    def _turned(self, gid: int) -> Rgba | None:
        tileset, tile_id = self.owner(gid)
        pixels = tileset.pixels(tile_id)
        return pixels.swapaxes(0, 1) if pixels is not None and gid & FLIP_DIAGONAL else pixels

    def _check_fits(self, gid: int) -> None:
        tileset, tile_id = self.owner(gid)
        if gid < 0 or not 0 <= tile_id < tileset.id_limit:
            raise AssetError(f"a cell holds tile {gid & ID_BITS}, which no tile set has: redraw it")
        pixels = self._turned(gid)
        if pixels is None:
            self._converted.warnings.append(
                f"a cell holds tile {tile_id}, which {tileset.node.label} has lost, and is blank"
            )
        elif pixels.shape[1::-1] != self.size:
            raise AssetError(
                f"tile {tile_id} of {tileset.name!r} is {pixels.shape[1]}x{pixels.shape[0]}, and "
                f"the map's cells are {self.size[0]}x{self.size[1]}: make them the same"
            )
