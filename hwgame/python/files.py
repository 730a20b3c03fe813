"""A Python game's folders, as one tree and as the interpreter's file system in flash."""

from __future__ import annotations

import hashlib
import os
import re
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from types import ModuleType

from hwgame.hal import Board, Image, InputError
from hwgame.hal.image.load import FLASH_WINDOW_BYTES
from hwgame.hal.image.uf2 import SECTOR_BYTES
from hwgame.hal.storage.files import StrPath
from hwgame.hal.storage.folders import Tree, read_folder
from hwgame.hal.storage.screenshots import is_screenshot

from . import usb_wait
from .interpreter import MICROPYTHON, Interpreter

Folders = StrPath | Sequence[StrPath] | None
"""Each is DIR, or DIR:/PLACE to put it below the root. A later one's files win."""

AGENT, COMPILED_AGENT = "lib/hwlink.py", "lib/hwlink.mpy"
BOOT_LOG = "boot_out.txt"
"""CircuitPython writes this itself."""
AGENT_SOURCE = Path(__file__).with_name("hwlink.py")
ERASED = b"\xff" * SECTOR_BYTES

_IMPORTS_AGENT = re.compile(
    rb"^(?:\xef\xbb\xbf)?[ \t]*(?:from[ \t]+|import[ \t]+(?:[\w. \t]+,[ \t]*)*)hwlink\b", re.M
)
_LEFT_OUT = (".trace", ".screens", ".webm", ".mp4")
_TEXT_SUFFIXES = (".py", ".txt", ".toml", ".json", ".cfg", ".csv", ".md")


def as_folders(folders: Folders) -> tuple[Path, ...]:
    one = isinstance(folders, str | os.PathLike)
    return tuple(map(Path, [folders] if one else folders or ()))  # type: ignore[arg-type]


def split_folder(given: StrPath) -> tuple[Path, str]:
    """The folder on this computer, and its place on the board, such as "Games/Maze" or ""."""
    match = re.fullmatch(r"(.{2,}?|\W|\d):(?:[/\\](.*))?", os.fspath(given))
    if not match or os.path.exists(given):  # noqa: PTH110 - Path's raises on a long name
        return Path(given), ""
    parts = [part for part in re.split(r"[/\\]", match[2] or "") if part]
    if any(part.startswith(".") for part in parts):
        raise InputError(f"{given} has a place that starts with a dot; write it as DIR:/Games/Name")
    return Path(match[1]), "/".join(parts)


def in_order(tree: Tree) -> dict[str, bytes | None]:
    """With every parent, and each before what it holds."""
    whole = dict(tree)
    for name in tree:
        while name := name.rpartition("/")[0]:
            if whole.setdefault(name, None) is not None:
                raise InputError(f"{name} is both a file and a folder; rename one")
    return dict(sorted(whole.items(), key=lambda item: item[0].split("/")))


@dataclass(frozen=True)
class GameFiles:
    folders: tuple[Path, ...]
    own: Tree
    """The user's files."""
    board: Board | None
    as_in_timing_2: bool = False
    """With the agent of that time, whose every byte and cycle its traces may count on."""

    @classmethod
    def read(
        cls,
        folders: Iterable[Path],
        board: Board | None,
        skip: Callable[[Path], bool] = is_screenshot,
    ) -> GameFiles:
        folders = tuple(folders)
        tree: dict[str, bytes | None] = {}
        for folder, place in map(split_folder, folders):
            if os.path.isfile(folder):  # noqa: PTH113 - Path's raises on a long name
                raise InputError(f"{folder} is a file; give --files the folder that holds it")
            found = read_folder(folder, FLASH_WINDOW_BYTES, lambda p: _is_not_game(p) or skip(p))
            for name, data in found.items():
                tree[f"{place}/{name}".lstrip("/")] = _without_mark(name, data)
        return cls(folders, in_order(tree), board)

    @cached_property
    def sha256(self) -> str:
        """The same for a checkout with other line ends."""
        digest = hashlib.sha256()
        for name, data in self.own.items():
            if data is not None:
                data = with_lf(name, data)
                digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(data).digest())
        return digest.hexdigest()

    @cached_property
    def has_agent(self) -> bool:
        sources = (data for name, data in self.own.items() if data and name.endswith(".py"))
        return COMPILED_AGENT in self.own or any(map(_IMPORTS_AGENT.search, sources))

    @cached_property
    def tree(self) -> Tree:
        """What goes on a board: the user's files, and the agent if they import it."""
        if COMPILED_AGENT in self.own or not self.has_agent:
            return self.own
        if self.board is None:
            raise InputError("the game imports hwlink, which must know the board; add --board")
        return in_order({AGENT: agent_source(self.board, self.as_in_timing_2), **self.own})


def _is_not_game(path: Path) -> bool:
    """What tests keep beside a game, which would change its hash, and previews, which are large."""
    if path.name in ("__pycache__", "hwgame-failures") or path.suffix.lower() in _LEFT_OUT:
        return True
    return (path / "pyvenv.cfg").exists()


def with_lf(name: str, data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n") if name.lower().endswith(_TEXT_SUFFIXES) else data


def _without_mark(name: str, data: bytes | None) -> bytes | None:
    """Neither interpreter can read a source that starts with a byte order mark."""
    return data.removeprefix(b"\xef\xbb\xbf") if data and name.endswith(".py") else data


def agent_source(board: Board, as_in_timing_2: bool = False) -> bytes:
    display = board.display
    facts: tuple[object, ...] = (
        board.name,
        tuple(board.buttons.items()),
        *((display.width, display.height) if display else (0, 0)),
        bool(display and display.controller == "ssd1306"),
    )
    if as_in_timing_2 and board.chip == "rp2040":
        source = AGENT_SOURCE.with_name("hwlink_2.txt").read_text(encoding="utf-8")
    else:
        source, facts = AGENT_SOURCE.read_text(encoding="utf-8"), (*facts, board.chip == "rp2350")
    return re.sub("(?m)^_FACTS = .*$", lambda _: f"_FACTS = {facts!a}", source).encode()


def _library(interpreter: Interpreter) -> ModuleType:
    from hwgame.hal.storage import fat

    from . import lfs

    return lfs if interpreter.name == MICROPYTHON else fat


def build_volume(interpreter: Interpreter, tree: Tree) -> bytes:
    storage = bytearray(b"\xff" * interpreter.size)
    _library(interpreter).format_volume(storage, tree)
    if interpreter.name != MICROPYTHON:
        _label(storage, b"CIRCUITPY")
    return bytes(storage)


def _label(volume: bytearray, name: bytes) -> None:
    """Editors find the drive by its name. The FAT library cannot set one."""
    sector_bytes, reserved, fats, entries, fat_sectors = struct.unpack_from("<HxHBH3xH", volume, 11)
    root = (reserved + fats * fat_sectors) * sector_bytes
    volume[43:54] = name.ljust(11)
    if free := next((at for at in range(root, root + 32 * entries, 32) if not volume[at]), None):
        volume[free : free + 12] = name.ljust(11) + b"\x08"


def read_volume(interpreter: Interpreter, volume: bytes) -> Tree:
    """Without hidden files, which are the interpreter's notes to operating systems."""
    if volume.startswith(ERASED + ERASED):
        return {}
    tree: Tree = _library(interpreter).read_volume(bytearray(volume))
    return {name: data for name, data in tree.items() if "/." not in f"/{name}"}


def with_volume(image: Image, interpreter: Interpreter, volume: bytes) -> Image:
    """Files that the image itself came with give way."""
    start, end = interpreter.address, interpreter.address + interpreter.size
    below = [(at, data[: start - at]) for at, data in image.segments if at < start]
    above = [(max(at, end), data[max(end - at, 0) :]) for at, data in image.segments]
    pieces = [*below, (start, volume), *above]
    return replace(image, segments=tuple(piece for piece in pieces if piece[1]))


def check_room(interpreter: Interpreter | None, firmware: object, board: Board) -> Interpreter:
    if interpreter is None:
        raise InputError(
            f"{firmware} is not MicroPython or CircuitPython, or does not say where its files go; "
            "leave out --files"
        )
    if interpreter.offset + interpreter.size > board.flash_bytes:
        raise InputError(
            f"{firmware} keeps its files past the end of {board.name}'s flash; "
            "give a build for this board"
        )
    return interpreter


class Disk:
    """An emulated interpreter's file system: what is put there, and what the game makes of it."""

    def __init__(self, interpreter: Interpreter, game: GameFiles | None) -> None:
        self.interpreter, self.game = interpreter, game
        self._given = dict(game.tree if game else {})
        if game:
            self._given |= usb_wait.additions(interpreter, game.tree)

    @property
    def has_program(self) -> bool:
        return not self._given.keys().isdisjoint(self.interpreter.programs)

    def install(self, image: Image, written: Tree) -> Image:
        """The image with the game's files, and over them those that the game wrote earlier."""
        volume = build_volume(self.interpreter, in_order({**self._given, **written}))
        return with_volume(image, self.interpreter, volume)

    def written(self, volume: bytes) -> Tree:
        """The files that are new or changed."""
        return {
            name: data and usb_wait.removed(name, data)
            for name, data in read_volume(self.interpreter, volume).items()
            if (name not in self._given or data != self._given[name]) and name != BOOT_LOG
        }

    # A save holds a file system of the written files alone, so that it outlives an edit.

    def pack(self, written: Tree, sectors: Mapping[int, bytes]) -> dict[int, bytes]:
        volume, start = build_volume(self.interpreter, in_order(written)), self.interpreter.offset
        return self._outside(sectors) | {
            start + at: sector
            for at in range(0, len(volume), SECTOR_BYTES)
            if (sector := volume[at : at + SECTOR_BYTES]) != ERASED
        }

    def unpack(self, sectors: Mapping[int, bytes]) -> tuple[Tree, dict[int, bytes]]:
        """A save's files, and its other sectors."""
        volume = b"".join(sectors.get(at, ERASED) for at in self._offsets)
        return read_volume(self.interpreter, volume), self._outside(sectors)

    def _outside(self, sectors: Mapping[int, bytes]) -> dict[int, bytes]:
        return {at: data for at, data in sectors.items() if at not in self._offsets}

    @property
    def _offsets(self) -> range:
        start = self.interpreter.offset
        return range(start, start + self.interpreter.size, SECTOR_BYTES)
