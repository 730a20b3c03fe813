"""Turns a game's pictures, maps, sounds and fonts into C. See docs/reference/assets.md."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from hwgame.hal.errors import InputError

from ..paths import short_path
from . import art, c_source
from .model import Asset, AssetError, Converted, c_name, check_file_size

if TYPE_CHECKING:
    from .tilesets import Tileset

MAX_ASSET_BYTES = 32 * 1024 * 1024

_MAP_SUFFIXES = (".tmx", ".tmj")
_FONT_SUFFIXES = (".bdf", ".otf", ".ttf")
ASSET_SUFFIXES = (*_MAP_SUFFIXES, *_FONT_SUFFIXES, ".art", ".png", ".wav")
_TEXT_SUFFIXES = (*_MAP_SUFFIXES, ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".py", ".txt")


@dataclass(frozen=True)
class AssetCode:
    assets: tuple[Asset, ...]
    warnings: tuple[str, ...]
    inputs: frozenset[Path] = field(compare=False)
    """Every file that was read, resolved."""

    @property
    def header(self) -> str:
        return c_source.header_text(self.assets)

    @property
    def source(self) -> str:
        return c_source.source_text(self.assets)


def convert_assets(files: Sequence[Path]) -> AssetCode:
    paths = [path for path in files if path.suffix.lower() in ASSET_SUFFIXES]
    # Maps go first, since they tell which pictures are tile sets.
    paths.sort(key=lambda path: path.suffix.lower() not in _MAP_SUFFIXES)
    inputs: set[Path] = set()
    tilesets: dict[Path, Tileset] = {}
    assets: list[Asset] = []
    origins: dict[str, str] = {}
    warnings = []
    total_bytes = 0
    for path in paths:
        shown = short_path(path)
        try:
            converted = _convert(path, files, inputs, tilesets)
        except AssetError as error:
            raise InputError(f"{shown}{f':{error.line}' if error.line else ''}: {error}") from None
        except UnicodeDecodeError:
            raise InputError(f"{shown}: this is not UTF-8 text: save it as UTF-8") from None
        except OSError as error:
            cause = f"{error.filename}: {error.strerror}" if error.filename else error
            raise InputError(f"{shown}: cannot read {cause}") from None
        warnings += [f"{shown}: warning: {each}" for each in dict.fromkeys(converted.warnings)]
        inputs |= converted.inputs
        for asset in converted.assets:
            name = c_name(asset)
            if name in origins:
                raise InputError(f"{shown}: {origins[name]} also makes {name}: rename one")
            origins[name] = shown
            assets.append(asset)
            total_bytes += asset.size_bytes
        if total_bytes > MAX_ASSET_BYTES:
            raise InputError(
                f"{shown}: with this the assets take over {MAX_ASSET_BYTES >> 20} MiB, "
                "which no flash holds: move some out of the game's folder"
            )
    for path, tileset in tilesets.items():
        warnings += [f"{short_path(path)}: warning: {each}" for each in tileset.warnings()]
    return AssetCode(
        tuple(assets), tuple(warnings), frozenset({*inputs, *map(Path.resolve, paths)})
    )


def _characters(files: Sequence[Path]) -> frozenset[str]:
    """Those beyond ASCII that the game could show."""
    texts = (
        path.read_text("utf-8-sig", "ignore")
        for path in files
        if path.suffix.lower() in _TEXT_SUFFIXES
    )
    return frozenset(
        each for text in texts for each in set(text) if each > "~" and each.isprintable()
    )


def _convert(
    path: Path, files: Sequence[Path], read_by_maps: set[Path], tilesets: "dict[Path, Tileset]"
) -> Converted:
    check_file_size(path)
    # Each converter's libraries load only if the game has such a file.
    match path.suffix.lower():
        case ".art":
            return art.convert(path)
        case ".wav":
            from . import wav

            return wav.convert(path)
        case suffix if suffix in _FONT_SUFFIXES:
            from . import fonts

            return fonts.convert(path, _characters(files))
        case ".png":
            from . import png

            only_tiles = path.resolve() in read_by_maps and not png.frame_size(path)
            return Converted() if only_tiles else png.convert(path)
        case _:
            from . import tiled

            return tiled.convert(path, tilesets)
