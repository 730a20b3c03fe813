"""Maps from the Tiled editor: their layers and objects."""

import cmath
import math
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from .model import AssetError, Converted, Map, Marker, Picture, Property, TileStep, identifier
from .png import index_colors
from .tiled_files import Node, cells_of, load, unused_warnings
from .tilesets import ID_BITS, Tiles, Tileset

MAX_TILE_SIDE_PIXELS = 256
MAX_PACKED_CELLS = 1 << 22

# A field of the wrong type shows only where it is used.
_DAMAGE = (
    *(SyntaxError, ValueError, TypeError, AttributeError, LookupError, ArithmeticError),
    *(RecursionError, zlib.error),
)
_CLASS = ("type", "class")
# Where a tile object's position lies in its box, as shares of its width and height.
_ANCHORS = {
    **{"topleft": (0, 0), "top": (0.5, 0), "topright": (1, 0)},
    **{"left": (0, 0.5), "center": (0.5, 0.5), "right": (1, 0.5)},
    **{"bottomleft": (0, 1), "bottom": (0.5, 1), "bottomright": (1, 1), "unspecified": (0, 1)},
}


@dataclass(frozen=True)
class _Grid:
    """Here and below, a point in the map is the complex number x + yj, in pixels."""

    name: str
    origin: complex
    columns: int
    gids: list[int]
    layer: Node


@dataclass(frozen=True)
class _Box:
    name: str
    corner: complex
    size: complex
    source: Node
    inherited: dict[str, Property]
    """From its tile."""

    def marker(self, origin: complex, marker_of: dict[int, int]) -> Marker:
        corner = self.corner - origin
        x, y, width, height = map(round, (corner.real, corner.imag, self.size.real, self.size.imag))
        properties = self.inherited | self.source.take_properties(marker_of)
        return Marker(self.name, x, y, width, height, tuple(properties.items()))


def convert(path: Path, tilesets: dict[Path, Tileset]) -> Converted:
    """`tilesets` are the external ones, which maps share. Their warnings are the caller's."""
    try:
        return _Reader(path, tilesets).convert()
    except KeyError as error:
        raise AssetError(f"the map lacks {error}: save it again from Tiled") from None
    except UnicodeDecodeError:
        raise
    except _DAMAGE as error:
        raise AssetError(
            f"this is not a readable Tiled map ({error!s:.100}): save it again from Tiled"
        ) from None


class _Reader:
    def __init__(self, path: Path, tilesets: dict[Path, Tileset]):
        self._path, self._converted = path, Converted()
        self._map = source = Node("map", load(path, self._converted))
        if source.take("orientation") != "orthogonal" or source.integer("infinite", 0):
            raise AssetError("the map must be orthogonal and not infinite: change its properties")
        sides = source.integer("tilewidth"), source.integer("tileheight")
        if not all(1 <= side <= MAX_TILE_SIDE_PIXELS for side in sides):
            raise AssetError(
                f"tiles must be 1 to {MAX_TILE_SIDE_PIXELS} pixels a side: resize them"
            )
        self._tiles = Tiles(source, path.parent, self._converted, tilesets)
        self._nodes = [source]
        self._grids: list[_Grid] = []
        self._boxes: list[_Box] = []
        self._templates: dict[str, dict[str, Any]] = {}
        self._packed_cells = 0

    def convert(self) -> Converted:
        if self._tiles.sets:
            self._read_layers(self._map, 0)
        if not self._grids:
            raise AssetError("the map needs a tile layer and a tile set")
        tiles, converted = self._tiles, self._converted
        used = {gid for grid in self._grids for gid in grid.gids} - {0}
        gids = tiles.numbering(used | {shown for gid in used for shown, _ in tiles.steps(gid)})
        indices, palette = index_colors(np.stack([tiles.pixels(gid) for gid in gids]), converted)
        picture = Picture(self._path.stem, *tiles.size, indices.tobytes(), palette)
        flags = bytes([0, *map(tiles.flags, gids)])
        values = {gid: value for value, gid in enumerate([0, *gids])}
        tile_properties = ((), *map(tiles.properties, gids))
        animation = tuple(step for gid in sorted(used) for step in self._animation(gid, values))
        marker_of = {box.source.integer("id", 0): at for at, box in enumerate(self._boxes)}
        marker_of.pop(0, None)
        for name, grid in zip(self._names(), self._grids, strict=True):
            cells = bytes(map(values.__getitem__, grid.gids))
            markers = tuple(box.marker(grid.origin, marker_of) for box in self._boxes)
            properties = self._map.take_properties(marker_of) | grid.layer.take_properties(
                marker_of
            )
            converted.assets.append(
                Map(
                    *(name, picture, grid.columns, cells, flags, markers),
                    properties=tuple(properties.items()),
                    tile_properties=tile_properties if any(tile_properties) else (),
                    animation=animation,
                )
            )
        self._warn(used)
        return converted

    def _animation(self, gid: int, values: dict[int, int]) -> Iterator[TileStep]:
        steps = self._tiles.steps(gid)
        ends_ms = list(accumulate(ms for _, ms in steps))
        for (shown, _), end_ms in zip(steps, ends_ms, strict=True):
            yield TileStep(values[gid], values[shown], end_ms, ends_ms[-1])

    def _names(self) -> list[str]:
        if len(self._grids) == 1:
            return [self._path.stem]
        names = []
        seen: Counter[str] = Counter()
        for grid in self._grids:
            name = f"{self._path.stem}_{grid.name}"
            seen[key := identifier(name)] += 1
            if seen[key] > 1:
                name += f"_{seen[key]}"
                self._converted.warnings.append(
                    f"layer {grid.name!r} repeats a name, so it is {identifier(name)}_map"
                )
            names.append(name)
        return names

    def _warn(self, used: set[int]) -> None:
        for grid in self._grids:
            if shift := grid.origin - self._grids[0].origin:
                self._converted.warnings.append(
                    f"layer {grid.name!r} is offset by {shift.real:g}, {shift.imag:g} from layer "
                    f"{self._grids[0].name!r}, and a kit_map has no position: draw it shifted"
                )
        for tileset in dict.fromkeys(self._tiles.owner(gid)[0] for gid in sorted(used)):
            if any(tileset.offset):
                tileset.node.dropped.append("in tile layers, the drawing offset")
        self._converted.warnings += unused_warnings(self._nodes)
        for tileset in self._tiles.embedded:
            self._converted.warnings += tileset.warnings()

    def _read_layers(self, parent: Node, origin: complex) -> None:
        for fields in parent.take("layers", []):
            layer = Node(fields["type"], fields)
            name = str(layer.take("name", ""))
            layer.label = f"layer {name!r}"
            at = origin + complex(layer.number("offsetx"), layer.number("offsety"))
            match layer.take("type"):
                case "group":
                    self._read_layers(layer, at)
                case "tilelayer":
                    self._read_grid(layer, name, at)
                case "objectgroup":
                    for each in layer.take("objects", []):
                        self._read_object(each, at)
            self._nodes.append(layer)

    def _read_grid(self, layer: Node, name: str, origin: complex) -> None:
        columns, rows = layer.integer("width"), layer.integer("height")
        if columns < 1 or rows < 1:
            raise AssetError(f"the layer {name!r} has no cells: resize the map")
        self._packed_cells += columns * rows if layer.peek("compression") else 0
        if self._packed_cells > MAX_PACKED_CELLS:
            raise AssetError(
                f"the map's layers unpack to over {MAX_PACKED_CELLS:,} cells: split it"
            )
        gids = cells_of(layer, columns * rows)
        if len(gids) != columns * rows:
            raise AssetError(f"the layer {name!r} has too few or too many cells: save it again")
        self._grids.append(_Grid(name, origin, columns, gids, layer))

    def _read_object(self, own: dict[str, Any], origin: complex) -> None:
        template = self._template(own["template"]) if own.get("template") else {"object": {}}
        base = template["object"]
        properties = [*base.get("properties", []), *own.get("properties", [])]
        kind = next(filter(None, (each.get(k) for each in (own, base) for k in _CLASS)), "")
        source = Node("object", base | own | {"properties": properties, "type": kind})
        source.take("template", "")
        name = source.take("name", "") or source.take("class")
        size = complex(source.number("width"), source.number("height"))
        corner = 0j  # from the object's position, before it is rotated
        inherited: dict[str, Property] = {}
        if gid := source.integer("gid", 0):
            tileset, tile_id = self._tile_of(gid, own, template)
            inherited = tileset.properties.get(tile_id, {})
            name = name or inherited.get("class", "")
            corner, size = _tile_box(tileset, tile_id, size)
        name = str(name).encode(errors="replace").decode()
        source.label = f"object {name!r}" if name else f"object {source.peek('id', 0)}"
        if gid > ID_BITS:
            source.dropped.append("the flip")
        if degrees := source.number("rotation") % 360:
            corner, size = _rotated_bounds(corner, size, degrees)
            source.dropped.append("apart from its bounding box, the rotation")
        position = origin + complex(source.number("x"), source.number("y"))
        self._boxes.append(_Box(name, position + corner, size, source, inherited))
        self._nodes.append(source)

    def _template(self, name: str) -> dict[str, Any]:
        if name not in self._templates:
            self._templates[name] = load(self._path.parent / name, self._converted)
        return self._templates[name]

    def _tile_of(
        self, gid: int, own: dict[str, Any], template: dict[str, Any]
    ) -> tuple[Tileset, int]:
        if "gid" in own:
            return self._tiles.owner(gid)
        # A template numbers its tiles by itself.
        reference, folder = template["tileset"], (self._path.parent / own["template"]).parent
        return self._tiles.open(reference, folder), (gid & ID_BITS) - int(reference["firstgid"])


def _tile_box(tileset: Tileset, tile_id: int, size: complex) -> tuple[complex, complex]:
    """Where Tiled draws a tile object, from its position, and how large."""
    tile_width, tile_height = tileset.size(tile_id)
    width, height = size.real or tile_width, size.imag or tile_height
    across, down = _ANCHORS[tileset.alignment]
    x = width * (tileset.offset[0] / (tile_width or 1) - across)
    y = height * (tileset.offset[1] / (tile_height or 1) - down)
    return complex(x, y), complex(width, height)


def _rotated_bounds(corner: complex, size: complex, degrees: float) -> tuple[complex, complex]:
    turn = cmath.rect(1, math.radians(degrees))
    points = [(corner + step) * turn for step in (0, size.real, size.imag * 1j, size)]
    xs, ys = [point.real for point in points], [point.imag for point in points]
    return complex(min(xs), min(ys)), complex(max(xs) - min(xs), max(ys) - min(ys))
