"""`emulate --watch`: each new build of the game, or its new files, go to the running board."""

import os
import time
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from hwgame.firmware.builder import Build
from hwgame.firmware.folder import list_folder
from hwgame.firmware.game import find_python_game, load_game
from hwgame.firmware.python.files import DATA_SUFFIXES
from hwgame.firmware.watch import POLL_S, Changes, Watcher, is_watched
from hwgame.hal import Board, CheckFailed, FirmwareCrash, HwgameError, InputError
from hwgame.hal.durations import MS, SECOND
from hwgame.hal.storage.folders import MAX_ENTRIES

from ..machine.crash import guard
from ..machine.firmware_files import FirmwareFiles
from ..python.files import GameFiles, split_folder
from ..python.kit_game import kit_files
from ..run.outputs import OutputPaths
from ..run.session import Session
from ..terminal.console import Console

HALTED_POLL_S, FOLDER_POLL_S = 0.01, 0.15
BOOT_STEP_NS, LONGEST_BOOT_NS = 20 * MS, 3 * SECOND
IMAGE_SUFFIXES = (".elf", ".uf2", ".bin")


class ImageWatcher:
    """For firmware that the user's own build system makes."""

    def __init__(self, path: Path) -> None:
        self._path, self._changes = path, Changes(lambda: [path], POLL_S)

    def take(self) -> Path | None:
        """A linker removes the file before it writes the new one."""
        return self._path if os.access(self._path, os.F_OK) and self._changes.take() else None


class FolderWatcher:
    """For a Python game's files."""

    def __init__(self, folders: Sequence[Path], board: Board) -> None:
        self._folders, self._board = folders, board
        self._changes = Changes(self._files, FOLDER_POLL_S)

    def take(self) -> GameFiles | InputError | None:
        try:
            return GameFiles.read(self._folders, self._board) if self._changes.take() else None
        except InputError as error:
            return error

    def _files(self) -> list[Path]:
        files: list[Path] = []
        for given in self._folders:
            for parent, folders, names in os.walk(split_folder(given)[0]):
                folders[:] = [name for name in folders if not name.startswith(".")]
                files += (Path(parent, name) for name in names if not name.startswith("."))
                if len(files) > MAX_ENTRIES:
                    break
        return files


class KitWatcher:
    """For a game made with the Python kit, which is quick enough to build between two frames."""

    def __init__(self, folder: Path, board: Board) -> None:
        self._folder, self._board = folder, board
        self._changes = Changes(self._files, POLL_S / 2)

    def take(self) -> GameFiles | InputError | None:
        try:
            return kit_files(load_game(self._folder), self._board) if self._changes.take() else None
        except InputError as error:
            return error

    def _files(self) -> Sequence[Path]:
        try:
            return [
                path for path in list_folder(self._folder).files if is_watched(path, DATA_SUFFIXES)
            ]
        except (OSError, InputError):
            return ()


AnyWatcher = Watcher | KitWatcher | FolderWatcher | ImageWatcher


def firmware_of(build: Build | Path, console: Console) -> Path:
    if isinstance(build, Path):
        return build
    for warning in build.warnings:
        console.say(warning)
    return build.uf2


def watch(
    game: Path, files: Sequence[Path], board: Board, outputs: OutputPaths, stack: ExitStack
) -> AnyWatcher:
    if not files and game.suffix.lower() in IMAGE_SUFFIXES and not game.is_dir():
        return ImageWatcher(game)
    if not files and (in_python := find_python_game(game)):
        return KitWatcher(in_python.folder, board)
    if not files:
        watcher = Watcher(game, board)
        watcher.start()
        stack.callback(watcher.stop)
        return watcher
    folders = [split_folder(each)[0].resolve() for each in files]
    for use, path in outputs.given().items():
        if any(map(path.resolve().is_relative_to, folders)):
            raise InputError(f"writing {use} {path} would restart the game; name another place")
    return FolderWatcher(files, board)


class WatchSession(Session):
    """The clock and the saves carry on across builds, and scripted presses start over."""

    def __init__(self, watcher: AnyWatcher, *parts: Any, **settings: Any) -> None:
        super().__init__(*parts, **settings)
        self._watcher = watcher
        self._halted, self._halted_ns = False, 0
        self.keeps_repl = self.outlives_exit = True

    def run_headless(self) -> None:
        """In real time, since a person is editing meanwhile."""
        self.run_in_real_time()

    def advance(self, time_ns: int) -> bool:
        with self._interrupts.deferred():
            restarted = self._take_build()
        if self._halted and self._halted_ns > self.time_ns:  # it was rewound
            self._halted = False
        if self._halted:
            time.sleep(HALTED_POLL_S)
            return True
        try:
            if restarted and self.emulator.firmware.game:
                self._hurry_through_boot()
            return super().advance(time_ns)
        except (FirmwareCrash, CheckFailed) as failure:
            self._halted, self._halted_ns = True, self.time_ns
            self._wait_for_a_change(failure)
            return True

    def _wait_for_a_change(self, error: HwgameError) -> None:
        self.problem = str(error)
        self._console.say(f"{error}\nWaiting for a change.")

    def _hurry_through_boot(self) -> None:
        """The kit clears the screen as it starts, and the game's first frame ends that."""
        give_up_ns, cleared = self.time_ns + LONGEST_BOOT_NS, False
        while self.time_ns < give_up_ns and not self.problem:
            picture = self.picture()
            blank = picture is None or not picture.any()
            if (cleared and not blank) or not super().advance(self.time_ns + BOOT_STEP_NS):
                return
            cleared |= blank

    def reset(self) -> None:
        self._halted = False
        super().reset()

    def _take_build(self) -> bool:
        build = self._watcher.take()
        try:
            if isinstance(build, GameFiles) and self.emulator.python:
                self.emulator.python.reload(build)
            elif isinstance(build, Build | Path):
                files = FirmwareFiles.load(firmware_of(build, self._console), self.board)
                self.emulator.firmware = files
                self._machine.reflash(files.image)
                guard(self._machine, files)
        except InputError as error:
            build = error
        if isinstance(build, InputError):
            self._wait_for_a_change(build)
        elif build:
            if self.rewinder:
                self.rewinder.forget()
            self.emulator.release(*(event.button for event in self.presses))
            self.emulator.planned.events.clear()
            self.emulator.planned.add(self.presses, self.time_ns)
            self._halted, self.problem = False, ""
            how = "copied the files" if isinstance(build, GameFiles) else "rebuilt"
            self._console.say(f"{how}, and restarted the game")
        return bool(build) and not isinstance(build, InputError)
