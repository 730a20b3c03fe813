"""Rebuilding a game whenever one of its files is saved."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from hwgame.hal import Board, InputError

from .assets import ASSET_SUFFIXES
from .builder import Build, build_game
from .folder import could_be_input, list_folder
from .game import SOURCE_SUFFIXES, load_game
from .report import show_warnings

POLL_S = 0.1
_INCLUDED_SUFFIXES = (".h", ".hpp", ".inc", ".def", ".toml", ".tsx", ".tsj", ".tx", ".tj")
_WATCHED_SUFFIXES = {*map(str.lower, SOURCE_SUFFIXES), *ASSET_SUFFIXES, *_INCLUDED_SUFFIXES}


class Changes:
    """Notices when files have been saved, added or removed."""

    def __init__(self, files: Callable[[], Iterable[Path]], period_s: float = 0) -> None:
        self._files, self._period_s, self._due_s = files, period_s, 0.0
        self.stamps = self._seen = self._look()
        """Each file's time and size, as of the last change."""

    def take(self) -> bool:
        """True once after each change. Call it often."""
        if time.monotonic() < self._due_s:
            return False
        previous, self._seen = self._seen, self._look()
        self._due_s = time.monotonic() + self._period_s
        # An editor or a linker writes in several steps, so wait until two looks agree.
        if self._seen != previous or self._seen == self.stamps:
            return False
        self.stamps = self._seen
        return True

    def _look(self) -> dict[Path, tuple[int, int]]:
        stamps = {}
        for path in self._files():
            with suppress(OSError):
                status = path.stat()
                stamps[path] = status.st_mtime_ns, status.st_size
        return stamps


def _is_source(path: Path) -> bool:
    return path.suffix.lower() in _WATCHED_SUFFIXES


def is_watched(path: Path, more_suffixes: Iterable[str] = ()) -> bool:
    return _is_source(path) or could_be_input(path) or path.suffix.lower() in more_suffixes


class Watcher:
    """Builds in a thread of its own, so that the old build plays on meanwhile."""

    def __init__(self, folder_or_name: Path, board: Board):
        self._folder, self._board = load_game(folder_or_name).folder, board
        self._changes = Changes(self._files)
        self._results: deque[Build | InputError] = deque(maxlen=1)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def take(self) -> Build | InputError | None:
        """The outcome of the latest build, once."""
        return self._results.pop() if self._results else None

    def _watch(self) -> None:
        while not self._stopping.wait(POLL_S):
            before = self._changes.stamps
            if self._changes.take():
                changed = before.items() - self._changes.stamps.items()
                self._build(edited=any(_is_source(path) for path, _ in changed))

    def _build(self, *, edited: bool) -> None:
        try:
            build = build_game(self._folder, self._board)
        except InputError as error:
            self._results.append(error)
            return
        # A file that the game does not use is no reason to restart.
        if edited or build.changed:
            self._results.append(build)
        else:
            show_warnings(build.warnings)

    def _files(self) -> list[Path]:
        try:
            files = list_folder(self._folder).files
        except (OSError, InputError):
            return []  # the build will say what is wrong, if it lasts
        return [path for path in files if is_watched(path)]
