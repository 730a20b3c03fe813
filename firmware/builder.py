"""Building a game's folder into a UF2 and an ELF."""

import json
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from hwgame.hal.board import header
from hwgame.hal.board.schema import Board
from hwgame.hal.errors import InputError
from hwgame.hal.image.uf2 import write_uf2
from hwgame.hal.storage.guard import Guard

from .assets import convert_assets
from .assets.c_source import c_string
from .compiler.cache import cache_folder, drop_unused_objects, key_of, write_if_changed
from .compiler.formats import FULL_FORMAT_FLAG, needs_full_format
from .compiler.linking import link
from .compiler.objects import Object, ObjectCache, Unit
from .compiler.toolchain import OPTIMIZE_LEVELS, BuildError, Toolchain, find_toolchain
from .folder import CPP_SUFFIXES, unused_warnings
from .game import SOURCE_SUFFIXES, Game, check_exists, find_game, load_game
from .paths import short_path
from .report import show_warnings
from .settings import SETTINGS_FILE

_HAL = header.C_SOURCES
_KIT = Path(__file__).resolve().parent / "kit"

_FLAGS = (
    *("-std=gnu11", "-g", "-ffreestanding", "-fomit-frame-pointer", "-ffunction-sections"),
    *("-fdata-sections", "-fno-unwind-tables", "-Wall", "-Wextra"),
    # Signed overflow wraps, so that a game plays the same under every compiler and level.
    "-fwrapv",
    "-Werror=implicit-function-declaration",
    "-Wno-missing-field-initializers",  # the kit's structs gain fields, for which zero is right
)
_C_ONLY_FLAGS = ("-std=gnu11", "-Werror=implicit-function-declaration")
_CPP_FLAGS = ("-std=gnu++20", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics")
# Those that both compilers have, and that hal/c/src/checks.c can report.
_CHECKS = (
    "-fsanitize=alignment,bool,bounds,builtin,enum,float-cast-overflow,integer-divide-by-zero,null,"
    "object-size,return,shift-exponent,unreachable,vla-bound"
)


@dataclass(frozen=True)
class Build:
    uf2: Path
    elf: Path
    flash_bytes: int
    flash_limit_bytes: int
    ram_bytes: int
    ram_limit_bytes: int
    changed: bool
    """Whether the UF2 differs from the one that was there."""
    compiled: tuple[Path, ...]
    """The sources whose objects were not in the cache."""
    warnings: tuple[str, ...]

    def summary(self) -> str:
        def use(name: str, used: int, limit: int) -> str:
            return f"{name:5} {used:9,} of {limit:9,} bytes ({used / limit:.0%})"

        return "\n".join(
            [
                f"Built {short_path(self.uf2)} and {self.elf.name}",
                use("Flash", self.flash_bytes, self.flash_limit_bytes),
                use("RAM", self.ram_bytes, self.ram_limit_bytes),
            ]
        )


def build_game(
    folder: str | os.PathLike[str],
    board: Board,
    *,
    output: Path | None = None,
    compiler: str = "zig",
    optimize: str = "2",
    sd_loader: bool = False,
    defines: Sequence[str] = (),
    bundled_root: Path | None = None,
    checked: bool = False,
) -> Build:
    """Build a game's folder, or a bundled game by its name.

    The UF2 goes to `output`, and the ELF beside it. The default is `build/BOARD/` in the game's
    folder. For a bundled game that is under `bundled_root`, or failing that in the cache. Each of
    `defines` is `NAME` or `NAME=VALUE`. With `checked`, undefined behaviour in the game panics.
    """
    game = load_game(folder)
    if game.in_python:
        raise InputError(f"{game.name} is written in Python: build it with `hwgame build`")
    game.check_screen(board)
    if optimize not in OPTIMIZE_LEVELS:
        raise InputError(f"{optimize!r} is not a level: use one of {', '.join(OPTIMIZE_LEVELS)}")
    for define in defines:
        if not re.fullmatch(r"[A-Za-z_]\w*(=.*)?", define, re.ASCII):
            raise InputError(f"cannot define {define!r}: write NAME or NAME=VALUE")
    if output and (output.is_dir() or output.suffix.lower() != ".uf2"):
        raise InputError(f"cannot write the UF2 to {output}: give a file name that ends in .uf2")
    header.check_layout(board, sd_loader)
    flags = (*_FLAGS, f"-O{optimize}", *(f"-D{define}" for define in defines), *[_CHECKS] * checked)
    toolchain = find_toolchain(compiler, board.chip)
    try:
        if game.bundled:
            # The package may be read-only, and several builds of one game may be in use at once.
            variant = key_of(game.folder, board, compiler, flags)
            products = cache_folder("games", variant)
            images = bundled_root / "build" / board.name if bundled_root else products
        else:
            products = images = game.folder / "build" / board.name
            guard = Guard(game.folder)
            try:
                guard.check_place(products)
            except InputError as error:  # people do link `build` to another disk
                products = images = cache_folder("games", key_of(game.folder.resolve(), board))
                show_warnings([f"warning: {error}; building in {products} meanwhile"])
            else:
                for name in ("board.h", "assets.h", "assets.c"):
                    guard.check(products / "generated" / name)
                for suffix in () if output else (".uf2", ".elf"):
                    guard.check_place(
                        (images / _file_name(game.name, sd_loader, checked)).with_suffix(suffix)
                    )
        uf2 = output or images / _file_name(game.name, sd_loader, checked)
        return _build(game, board, toolchain, flags, sd_loader, products, uf2)
    except OSError as error:
        raise InputError(f"cannot build {game.name}: {error}") from None


def _file_name(game_name: str, sd_loader: bool, checked: bool) -> Path:
    if checked:
        return "checked" / _file_name(game_name, sd_loader, False)
    if sd_loader:
        # The loader lists only FAT's short names.
        return Path("sd", (re.sub("[^A-Z0-9]", "", game_name.upper())[:8] or "GAME") + ".UF2")
    return Path(f"{game_name}.uf2")


def resolve_firmware(name_or_path: str | os.PathLike[str], board: Board) -> Path:
    """The image that a FIRMWARE argument means. A game's folder or name is built first."""
    check_exists(name_or_path)
    if not find_game(name_or_path):
        return Path(name_or_path)
    build = build_game(name_or_path, board)
    show_warnings(build.warnings)
    return build.uf2


def _build(
    game: Game,
    board: Board,
    toolchain: Toolchain,
    flags: tuple[str, ...],
    sd_loader: bool,
    products: Path,
    uf2: Path,
) -> Build:
    generated = products / "generated"
    write_if_changed(generated / "board.h", header.board_header(board).encode())
    write_if_changed(generated / "chip_facts.h", board.chip_model.defines().encode())
    assets = convert_assets(game.files)
    write_if_changed(generated / "assets.h", assets.header.encode())
    write_if_changed(generated / "assets.c", assets.source.encode())

    units = _units(game, generated, flags)
    if not game.bundled:
        commands = game.folder / "compile_commands.json"
        try:
            Guard(game.folder).check(commands)
        except InputError as error:  # it is only for editors
            show_warnings([f"warning: {error}"])
        else:
            write_if_changed(commands, _commands(game, toolchain, units))

    roots = {"hwgame/hal/c": _HAL, "hwgame/firmware/kit": _KIT, "generated": generated}
    editable = [path for path in game.files if path.suffix in (*SOURCE_SUFFIXES, ".h", ".hpp")]
    cache = ObjectCache(toolchain, roots | {".": game.folder}, editable)
    inputs = {*assets.inputs, (game.folder / SETTINGS_FILE).resolve()}
    inputs.update(map(Path.resolve, game.sources))
    try:
        objects = _compile(toolchain, cache, units)
        own = objects[: len(game.sources)]
        inputs.update(map(Path.resolve, {path for each in own for path in each.inputs}))
        if any(needs_full_format(each.path.read_bytes()) for each in own):
            at = [unit.source for unit in units].index(_HAL / "src" / "format.c")
            objects[at] = cache.get(replace(units[at], flags=(*units[at].flags, FULL_FORMAT_FLAG)))
        linked = link(toolchain, [each.path for each in objects], board, sd_loader, game.name)
    except BuildError as error:
        # A name that is missing may be in a file that was left out.
        hints = (*assets.warnings, *unused_warnings(game.listing, inputs, complete=False))
        raise BuildError("\n".join([str(error), *hints])) from None

    drop_unused_objects()

    elf = uf2.with_suffix(".elf")
    write_if_changed(elf, linked.elf)
    changed = write_if_changed(uf2, write_uf2([(header.FLASH_ADDRESS, linked.flash)], board.chip))
    return Build(
        uf2=uf2,
        elf=elf,
        flash_bytes=len(linked.flash) - (header.LOADER_BYTES[board.chip] if sd_loader else 0),
        flash_limit_bytes=header.flash_limit_bytes(board, sd_loader),
        ram_bytes=linked.ram_bytes,
        ram_limit_bytes=header.ram_limit_bytes(board),
        changed=changed,
        compiled=tuple(u.source for u, each in zip(units, objects, strict=True) if each.compiled),
        warnings=(
            *unused_warnings(game.listing, inputs),
            *assets.warnings,
            *(each.warnings for each in objects if each.warnings),
        ),
    )


def _units(game: Game, generated: Path, flags: tuple[str, ...]) -> list[Unit]:
    hal_folders = (_HAL / "include", _HAL / "link", generated)
    kit_folders = (_KIT, _HAL / "include", generated)
    cpp_flags = (*(flag for flag in flags if flag not in _C_ONLY_FLAGS), *_CPP_FLAGS)
    units = [
        Unit(
            source,
            cpp_flags if source.suffix in CPP_SUFFIXES else flags,
            (game.folder, *kit_folders),
        )
        for source in game.sources
    ]
    flags = tuple(flag for flag in flags if flag != _CHECKS)
    units += [Unit(source, flags, kit_folders) for source in (generated / "assets.c", *_in(_KIT))]
    named = (*flags, f"-DHAL_GAME_NAME={c_string(game.name.encode())}")
    for source in (*_in(_HAL / "src"), *_in(_HAL / "link")):
        units.append(Unit(source, named if source.name == "identity.c" else flags, hal_folders))
    return units


def _in(folder: Path) -> list[Path]:
    sources = (path for path in folder.glob("*") if path.suffix in SOURCE_SUFFIXES)
    return sorted(sources, key=lambda path: path.name)


def _compile(toolchain: Toolchain, cache: ObjectCache, units: list[Unit]) -> list[Object]:
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        pool.submit(toolchain.runtime)  # the longest job, the first time; the link reports on it
        return list(pool.map(cache.get, units))
    finally:
        pool.shutdown(cancel_futures=True)


def _commands(game: Game, toolchain: Toolchain, units: list[Unit]) -> bytes:
    entries = [
        {
            "directory": str(game.folder),
            "file": str(unit.source),
            "arguments": [*toolchain.editor_compiler, *unit.arguments()],
        }
        for unit in units
    ]
    return json.dumps(entries, indent=2).encode() + b"\n"
