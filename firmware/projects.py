"""What to say of a folder that holds something other than a game for hwgame's build."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from .folder import CPP_SUFFIXES, MAX_FOLDER_ENTRIES

_MAKE = "a Make"
_PROJECTS = {
    "a PlatformIO": ("platformio.ini",),
    "an Arduino": ("*.ino",),
    "a Cargo": ("Cargo.toml",),
    "a CMake": ("CMakeLists.txt", "CMakeCache.txt"),
    _MAKE: ("[Mm]akefile", "GNUmakefile"),
}
# These hold libraries, and the tools' own test programs.
_NOT_PRODUCTS = {".git", ".venv", "CMakeFiles", "_deps", "deps", "incremental", "pico-sdk"}
_OUR_HEADER = re.compile(rb'#\s*include\s*["<](?:hal|kit|assets)\.h')
_LIBRARY_HEADER = re.compile(rb'#\s*include\s*["<](?!std(?:int|bool|def|arg)\.h)')


def project_kind(folder: Path) -> str | None:
    found = (kind for kind, names in _PROJECTS.items() if any(any(folder.glob(n)) for n in names))
    return next(found, None)


def uses_other_libraries(files: Iterable[Path]) -> bool:
    """A game may have a Makefile too. Its includes tell it from a pico-sdk program."""
    texts = [path.read_bytes() for path in files if path.suffix in (".c", ".h", *CPP_SUFFIXES)]
    return any(map(_LIBRARY_HEADER.search, texts)) and not any(map(_OUR_HEADER.search, texts))


def not_a_game(folder: Path) -> str:
    kind = project_kind(folder)
    if any(folder.glob("*.py")) and kind in (None, _MAKE) and not any(folder.glob("*.c*")):
        return (
            f"{folder} has no .c file, nor a main.py with the kit: for another Python game, "
            "give the interpreter's UF2 as the firmware, and this folder as --files"
        )
    # An ELF has the symbols, so it is the better one.
    built = max(
        _images(folder),
        key=lambda path: (path.suffix.lower() != ".uf2", path.stat().st_mtime_ns),
        default=None,
    )
    if kind:
        remedy = f"pass its ELF or UF2, such as {built}" if built else "build it, and pass the ELF"
        return f"{folder} is {kind} project, which hwgame does not build: {remedy}"
    remedy = "give a game's folder, or run `hwgame new DIR`"
    if built:
        remedy = f"pass the firmware itself, such as {built}"
    return f"{folder.resolve()} has no .c file: {remedy}"


def _images(folder: Path) -> Iterator[Path]:
    for path in itertools.islice(_files(folder), MAX_FOLDER_ENTRIES):
        suffix = path.suffix.lower()
        # Cargo's ELF has no suffix, and lies in target/thumbv6m-none-eabi/release.
        from_cargo = not suffix and path.parent.parent.name.startswith(("thumbv", "riscv32"))
        is_boot2 = path.name.startswith("bs2_")
        if (suffix in (".elf", ".uf2") or from_cargo) and not is_boot2 and path.is_file():
            yield path


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - _NOT_PRODUCTS)
        yield from (Path(parent, name) for name in sorted(names) if name[0] != ".")
