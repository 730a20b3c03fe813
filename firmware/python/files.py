"""The files that a Python game's folder puts on a board."""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from hwgame.hal import Board, InputError, write_atomically
from hwgame.hal.storage.guard import Guard

from ..assets import convert_assets
from ..compiler.cache import cache_folder, key_of, write_if_changed
from ..compiler.toolchain import BuildError
from ..folder import unused_warnings
from ..game import Game
from ..paths import short_path
from ..settings import SETTINGS_FILE
from . import packing
from .blob import native_code

_HERE = Path(__file__).resolve().parent
KIT_STUB = _HERE / "kit.pyi"
DATA_SUFFIXES = (".py", ".mpy", ".txt", ".json", ".csv", ".bin", ".dat")
MAX_FILE_BYTES = 16 * 1024 * 1024
_NOT_FOR_THE_BOARD = ("conftest.py", "compile_commands.json", "requirements.txt")


@dataclass(frozen=True)
class PythonFiles:
    tree: dict[str, bytes]
    """By path on the board."""
    warnings: tuple[str, ...]


def python_files(game: Game, board: Board, agent_source: bytes) -> PythonFiles:
    """The game's sources and data, its assets, the kit and the agent."""
    game.check_screen(board)
    if not board.display:
        raise InputError(f"the kit needs a screen, and {board.name} has none: choose another board")
    assets = convert_assets(game.files)
    own = [
        path
        for path in game.files
        if path.suffix.lower() in DATA_SUFFIXES and path.name not in _NOT_FOR_THE_BOARD
    ]
    tree = {path.relative_to(game.folder).as_posix(): _read(path) for path in own}
    modules = {path.stem: path.read_bytes() for path in sorted(_HERE.glob("board/*.py"))}
    for name, source in (modules | {"hwlink": agent_source}).items():
        if f"{name}.py" in tree:
            raise InputError(f"{short_path(game.folder / name)}.py hides hwgame's own: rename it")
        tree[f"lib/{name}.mpy"] = bytecode(source, f"{name}.py")
    tree |= {
        "lib/kit.bin": native_code(board),
        "lib/assets.bin": packing.pack(assets.assets),
    }
    if not game.bundled:
        _write_stubs(game.folder, packing.stub_text(assets.assets))
    inputs = {*assets.inputs, *map(Path.resolve, (*own, game.folder / SETTINGS_FILE))}
    return PythonFiles(tree, (*unused_warnings(game.listing, inputs), *assets.warnings))


def _read(path: Path) -> bytes:
    """A source is checked here, where a mistake is found at once and its path can be opened."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{short_path(path)} is larger than any flash: move it out")
    data = path.read_bytes()
    if path.suffix != ".py":
        return data
    data = data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    bytecode(data, short_path(path))
    return data


def bytecode(source: bytes, name: str) -> bytes:
    """A .mpy file, which loads faster than its source and leaves more of the heap."""
    import mpy_cross

    kept = cache_folder("objects") / f"{key_of(version('mpy-cross'), name, source)}.o"
    if not kept.exists():
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "in.py").write_bytes(source)
            options = ("-march=armv6m", "-X", "heapsize=16m", "-s", name, "-o", "out.mpy", "in.py")
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            with mpy_cross.run(*options, cwd=scratch, **pipes) as compiler:
                messages = compiler.communicate()[0].decode(errors="replace").strip()
            if compiler.returncode:
                line = re.search(r", line (\d+)", messages)
                cause = messages.splitlines()[-1] if messages else "it cannot be compiled"
                raise BuildError(f"{name}{f':{line[1]}' if line else ''}: {cause}")
            write_atomically(kept, Path(scratch, "out.mpy").read_bytes())
    return kept.read_bytes()


def _write_stubs(folder: Path, of_assets: str) -> None:
    """Editors look in typings/. A folder that cannot be written still plays."""
    for name, data in (("kit.pyi", KIT_STUB.read_bytes()), ("assets.pyi", of_assets.encode())):
        try:
            Guard(folder).check(folder / "typings" / name)
            write_if_changed(folder / "typings" / name, data)
        except (InputError, OSError):
            return
