"""Tiled's XML and JSON files, as one kind of tree that knows which of its fields were read.

Whatever is neither read nor listed here as harmless is warned of, so a feature of a later Tiled
cannot be dropped silently. The names are those of Tiled's JSON format.
"""

import base64
import json
import math
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from .model import AssetError, Converted, Property, check_file_size, rgb565

_LAYER = "id locked visible"
# These matter only to the editor, or only beside a field that is itself refused or warned of.
_HARMLESS = {
    "map": "type version tiledversion compressionlevel nextlayerid nextobjectid editorsettings "
    "renderorder width height hexsidelength staggeraxis staggerindex skewx skewy "
    "parallaxoriginx parallaxoriginy",
    "tileset": "type version tiledversion editorsettings backgroundcolor grid transformations "
    "terrains terraintypes wangsets tilerendersize fillmode",
    "tile": "probability terrain",
    "tilelayer": _LAYER,
    "group": _LAYER,
    "imagelayer": f"{_LAYER} x y width height imagewidth imageheight repeatx repeaty opacity "
    "tintcolor mode transparentcolor parallaxx parallaxy",
    # Markers are not drawn.
    "objectgroup": f"{_LAYER} width height color draworder opacity tintcolor mode",
    "object": "id visible opacity point",
}
_DEFAULTS = {"opacity": 1, "parallaxx": 1, "parallaxy": 1, "mode": "normal", "x": 0, "y": 0}
_FEATURES = {
    "backgroundcolor": "the background colour",
    "class": "the class",
    "image": "the image",
    "mode": "the blend mode",
    "objectgroup": "the collision shape",
    "opacity": "the opacity",
    "text": "the text",
    "tintcolor": "the tint colour",
    **dict.fromkeys(("parallaxx", "parallaxy"), "the parallax factor"),
    **{shape: f"the {shape} shape" for shape in ("capsule", "ellipse", "polygon", "polyline")},
}
_XML_LAYERS = {"layer": "tilelayer"} | {tag: tag for tag in ("objectgroup", "imagelayer", "group")}
_XML_LISTS = {"map": {"tileset"}, "tileset": {"tile"}, "objectgroup": {"object"}}


class _Attribute(str):
    """XML's text, which may stand for a number. JSON's may not."""


class Node:
    """A map, tileset, tile, layer or object."""

    def __init__(self, kind: str, fields: dict[str, Any]):
        self.kind, self.label = kind, f"the {kind}"
        self._fields = dict(fields)
        self._read = set(_HARMLESS.get(kind, "").split())
        if kind in ("tile", "object"):  # only Tiled 1.9 calls it `class`
            self._fields["class"] = self._fields.pop("type", "") or self._fields.get("class", "")
        properties = self._fields.pop("properties", [])
        self._properties = {str(each["name"]): _value_of(each) for each in properties}
        self._types = {str(each["name"]): each.get("type") for each in properties}
        self._read_properties: set[str] = set()
        self._taken_whole = False
        self.dropped: list[str] = []
        """Features that were read, and then not used in full."""

    def peek(self, name: str, default: Any = None) -> Any:
        return self._fields.get(name, default)

    def take(self, name: str, default: Any = None) -> Any:
        """With no default, the field must be there."""
        self._read.add(name)
        return self._fields[name] if default is None else self._fields.get(name, default)

    def integer(self, name: str, default: int | None = None) -> int:
        return int(self.number(name, default))

    def number(self, name: str, default: int | None = 0) -> float:
        if type(value := self.take(name, default)) is str:
            raise TypeError(f"{name} is not a number")
        return float(value)

    def take_property(self, name: str, default: object) -> object:
        """In any letter case."""
        spellings = [each for each in self._properties if each.lower() == name]
        self._read_properties.update(spellings[-1:])
        return self._properties[spellings[-1]] if spellings else default

    def take_properties(self, marker_of: Mapping[int, int] = {}) -> dict[str, Property]:
        """The class, and the properties not yet taken. `marker_of` numbers objects, by their ID."""
        found: dict[str, Property] = {}
        if kind := self.take("class", ""):
            found["class"] = _clean(kind)
        for name, value in self._properties.items():
            if name in self._read_properties or isinstance(value, list):
                continue
            if self._types[name] == "color" and value:
                value = rgb565(int(value[-6:], 16))
            elif self._types[name] == "object":
                value = marker_of.get(int(value or 0), -1)
            found |= _flattened(name, value)
        self._taken_whole = True
        return found

    def unread(self) -> Iterator[str]:
        yield from self.dropped
        for name, value in self._fields.items():
            if name not in self._read and not _is_default(name, value):
                yield _FEATURES.get(name, f"the field {name!r}")
        for name, value in self._properties.items():
            taken = self._taken_whole and not isinstance(value, list)
            if not taken and name not in self._read_properties and value not in ("", None):
                yield f"the property {name!r}"


def _value_of(entry: dict[str, Any]) -> Any:
    """JSON writes a whole float as an int."""
    value = entry.get("value")
    return float(value) if value not in ("", None) and entry.get("type") == "float" else value


def _clean(text: object) -> str:
    return str(text).encode(errors="replace").decode()


def _flattened(name: str, value: object) -> dict[str, Property]:
    """A property of a custom class gives one for each member, as "size.width"."""
    if isinstance(value, dict):
        members = (_flattened(f"{name}.{key}", each) for key, each in value.items())
        return {key: each for member in members for key, each in member.items()}
    if isinstance(value, bool | int) or (isinstance(value, float) and math.isfinite(value)):
        return {_clean(name): value}
    return {_clean(name): _clean(value)} if value else {}


def unused_warnings(nodes: Iterable[Node]) -> list[str]:
    """One for each feature, however many nodes have it."""
    owners: dict[str, list[str]] = defaultdict(list)
    for node in nodes:
        for feature in dict.fromkeys(node.unread()):
            owners[feature].append(node.label)
    return [
        f"{feature} of {first}{f' (and of {len(others):,} more)' if others else ''} is not used"
        for feature, (first, *others) in owners.items()
    ]


def _is_default(name: str, value: object) -> bool:
    default = _DEFAULTS.get(name, "")
    return value in (default, str(default), f"{default}.0") or value is False or value == []


def load(path: Path, converted: Converted) -> dict[str, Any]:
    converted.inputs.add(path.resolve())
    check_file_size(path)
    text = path.read_text(encoding="utf-8-sig").strip()
    if not text:
        raise AssetError(f"the file is empty: save {path.name} again from Tiled")
    if text[0] == "<":
        return _from_xml(ElementTree.fromstring(text.encode()))
    return dict(json.loads(text))


def _from_xml(element: ElementTree.Element) -> dict[str, Any]:
    fields: dict[str, Any] = {name: _Attribute(text) for name, text in element.items()}
    for child in element:
        if child.tag in _XML_LAYERS and element.tag in ("map", "group"):
            layer = _from_xml(child) | {"type": _XML_LAYERS[child.tag]}
            fields.setdefault("layers", []).append(layer)
        elif child.tag in _XML_LISTS.get(element.tag, ()):
            fields.setdefault(f"{child.tag}s", []).append(_from_xml(child))
        elif child.tag == "properties":
            fields["properties"] = [_xml_property(each) for each in child]
        elif child.tag == "animation":
            fields["animation"] = [frame.attrib for frame in child]
        elif child.tag == "data":
            cells = [tile.get("gid", 0) for tile in child.findall("tile")]
            fields |= child.attrib | {"data": cells or child.text or ""}
        elif child.tag == "image":
            if len(child):
                raise AssetError("an image is embedded in the file: save it as a PNG of its own")
            names = {"source": "image", "trans": "transparentcolor"}
            fields |= {
                names.get(key, f"image{key}"): value for key, value in _from_xml(child).items()
            }
        else:
            fields[child.tag] = _from_xml(child)
    return fields


def _xml_property(element: ElementTree.Element) -> dict[str, Any]:
    text = element.get("value", element.text or "")
    value: object = text
    match element.get("type"):
        case "bool":
            value = text.lower() in ("true", "1")
        case "int" if text:
            value = round(float(text))
        case "class":
            members = map(_xml_property, element.iterfind("properties/property"))
            value = {member["name"]: _value_of(member) for member in members}
        case "list":
            value = list(element)
    return {"name": element.attrib["name"], "type": element.get("type"), "value": value}


def cells_of(layer: Node, count: int) -> list[int]:
    """A tile layer's global tile IDs. No more than `count` and one are unpacked."""
    data, compression = layer.take("data"), layer.take("compression", "")
    if layer.take("encoding", "csv") != "base64":
        return [int(gid) for gid in (data.split(",") if isinstance(data, str) else data)]
    packed = base64.b64decode(data)
    if compression in ("zlib", "gzip"):
        packed = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(packed, 4 * (count + 1))
    elif compression:
        raise AssetError(
            f"{layer.label} is compressed with {compression!r}: in Map Properties, set Tile Layer "
            "Format to CSV, zlib or gzip"
        )
    return list(struct.unpack_from(f"<{len(packed) // 4}I", packed))
