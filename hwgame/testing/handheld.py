"""A running game as a test sees it, on the emulator or on a board."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import pytest

from hwgame.hal import CheckFailed, FirmwareCrash, FirmwareExit, InputError
from hwgame.hal.device import Capability, Change, Clock, Region, Start
from hwgame.hal.device.transcript import Transcript
from hwgame.hal.durations import MS, Duration, to_ns
from hwgame.hal.image.values import Value
from hwgame.hal.storage.guard import Guard

from ..machine.media import Picture, png_bytes
from ..python.values import find_variable, set_variable
from ..replay.baselines import Update
from ..replay.hearing import strongest_pitch_hz
from ..replay.outcome import Mismatch
from ..replay.pictures import View, pictures_of, read_png
from ..run.target import Target
from ..trace import Length, parse_position, position_text
from ..trace.model import LOOK

Area = tuple[int, int, int, int]

PRESS = {Clock.FRAMES: 2, Clock.TIME: 100 * MS}


class Handheld:
    """It runs only inside its methods. A length is "30f", or a duration such as "1s".

    With `frame_at` or the link agent it runs in whole frames, and a second counts as 60 of them,
    or as many as the frame period gives. Otherwise it runs in time, and a frame counts as a
    sixtieth of a second.
    """

    def __init__(
        self,
        target: Target,
        test_file: Path,
        failures: tuple[Path, Guard],
        update: Update | None,
    ) -> None:
        self._target, self._test_file, self._update = target, test_file, update
        self._failures = failures
        self._remarks: list[str] = []
        self._asked_backlight = False
        self._held: frozenset[str] = frozenset()
        self._given = self._held
        self._transcript = Transcript()
        self._worst_us = self._boot_frame = 0
        self._device = target.open(None)
        try:
            audio = not self._device.lacks(Capability.AUDIO)
            self._device.start(Start(target.seed, frame_times=True, text=True, audio=audio))
        except BaseException:
            self._device.close()
            raise

    @property
    def board(self) -> str:
        return self._device.board.name

    # Buttons and time

    def hold(self, *buttons: str) -> None:
        self._held |= set(map(self._device.board.button, buttons))

    def release(self, *buttons: str) -> None:
        self._held -= set(map(self._device.board.button, buttons))

    def press(self, *buttons: str, duration: Duration | None = None) -> None:
        """Hold the buttons, release them, and run on until the game has seen that too."""
        usual = PRESS[self._device.clock]
        self.hold(*buttons)
        self._run(usual if duration is None else self._length(duration))
        self.release(*buttons)
        self._run(usual // 2)

    def wait(self, length: Duration) -> None:
        self._run(self._length(length))

    def wait_for_frame(self, number: int) -> None:
        """Run until that many frames have finished."""
        if number < self.frame:
            raise InputError(f"frame {number} has passed; the game is at frame {self.frame}")
        self._run(number - self.frame)

    def wait_until(self, condition: Callable[[], object], timeout: Duration = "10s") -> None:
        """The condition is tried after each frame, or each 10 ms."""
        self._wait(condition, timeout, lambda: "the condition did not hold")

    def wait_for_text(self, text: str, timeout: Duration = "10s") -> None:
        """Run until the firmware has printed `text`, somewhere after the last text waited for."""
        self._wait(
            lambda: self._transcript.match(text),
            timeout,
            lambda: f"the output ends {self.text[-200:]!r}, without {text!r}",
        )

    def wait_for_scene(self, name: str, timeout: Duration = "10s") -> None:
        self._wait(
            lambda: self.scene.lower() == name.lower(),
            timeout,
            lambda: f"the scene is {self.scene!r}",
        )

    def wait_for_screen(
        self,
        name: str,
        timeout: Duration = "10s",
        *,
        region: Area | None = None,
        ignore: Sequence[Area] = (),
        tolerance: int = 0,
    ) -> None:
        """Run until `expect_screen` would pass. An update takes the screen at the timeout."""
        view, baseline = self._view(region, ignore), None
        with suppress(InputError):  # `expect_screen` says what is wrong with it
            baseline = read_png(self._baseline(name))

        def is_shown() -> bool:
            return baseline is not None and view.shows(baseline, tolerance)

        timed_out = (baseline is not None or self._update) and not self._poll(is_shown, timeout)
        if timed_out and self._update:
            self._remarks.append(f"later runs may reach {name} sooner; update once more")
        self.expect_screen(name, region=region, ignore=ignore, tolerance=tolerance)

    def wait_for_exit(self, timeout: Duration = "60s") -> int:
        """Run until the firmware exits, and give its status."""
        self._need(Capability.EXITS)
        try:
            self._run(self._length(timeout))
        except FirmwareExit as ending:
            return ending.status
        raise CheckFailed(f"the firmware had not exited by {self._now}")

    # Memory and power

    def read(self, where: str | int, size: int | None = None) -> bytes:
        """The bytes of a variable, or `size` bytes there or at an address."""
        self._need(Capability.MEMORY)
        return self._target.variables.find_bytes(where).read_bytes(size, self._device.read_memory)

    def write(self, where: str | int, data: bytes | Value) -> None:
        """Change RAM: put a value in a variable, or bytes there or at an address."""
        self._need(Capability.WRITES)
        variables = self._target.variables
        if isinstance(data, Value) and isinstance(where, str):
            variable = find_variable(where, variables, self._device)
        else:
            variable = (variables.find if isinstance(data, Value) else variables.find_bytes)(where)
        set_variable(variable, data, self._device)

    def reset(self) -> None:
        """Start the game again, with what it has saved. An agent counts frames from 0 again."""
        if self._target.probe is not None:
            pytest.skip("a probe cannot carry a run on over a reset")
        self._device.reset()
        self._boot_frame = self._device.position
        if not self._device.position:
            self._given = frozenset()

    def read_save(self) -> bytes:
        """The agent's stored data, or else the sectors of flash that the firmware has written."""
        if self._target.port:
            self._need(Capability.STORED)
        return self._device.read_save()

    # What the game shows

    @property
    def frame(self) -> int:
        """How many frames have finished."""
        if self._device.clock != Clock.FRAMES:
            raise InputError("frames need the link agent; give frame_at, or wait for a time")
        return self._device.position

    @property
    def worst_frame_ms(self) -> float:
        """The most work that a frame has taken, apart from frame 0."""
        self._need(Capability.FRAME_TIMES)
        if self._device.clock == Clock.FRAMES and self.frame < 2 and not self._worst_us:
            self._remarks.append("warning: `worst_frame_ms` was read before any frame had counted")
        return self._worst_us / 1000

    @property
    def scene(self) -> str:
        self._need(Capability.SCENES)
        return self._device.scene

    @property
    def text(self) -> str:
        if self._target.probe is not None:
            self._need(Capability.TEXT)
        if self._transcript.has_forgotten:
            self._remarks.append("warning: `text` holds only the last 4 MiB of the output")
        return self._transcript.text()

    @property
    def backlight(self) -> bool:
        """Whether it is on. Pictures do not show that."""
        self._need(Capability.BACKLIGHT)
        self._asked_backlight = True
        return self._device.connection.backlight_is_on()

    def value(self, name: str) -> Value:
        """A variable in the firmware's memory, as in "game.balls[0].x"."""
        self._need(Capability.MEMORY)
        variable = find_variable(name, self._target.variables, self._device)
        return variable.read(self._device.read_memory)

    def pitch_hz(self) -> float | None:
        """The strongest pitch in the speaker's last tenth of a second, or None for silence."""
        self._need(Capability.AUDIO)
        return strongest_pitch_hz(*self._device.connection.recent_audio())

    def screen(self) -> Picture:
        """Rows of RGB pixels."""
        self._need(Capability.PICTURES)
        return self._device.picture()

    def expect_screen(
        self,
        name: str,
        *,
        region: Area | None = None,
        ignore: Sequence[Area] = (),
        tolerance: int = 0,
    ) -> None:
        """Compare with `baselines/BOARD/NAME.png` beside the test. `tolerance` counts pixels."""
        path, view = self._baseline(name), self._view(region, ignore)
        if tolerance >= view.pixels:
            self._remarks.append(f"warning: {name} tests nothing, as every pixel may differ")
        knows = self._asked_backlight or self._device.lacks(Capability.BACKLIGHT)
        if not (knows or self._device.connection.backlight_is_on()):
            self._remarks.append(
                f"warning: {name} was checked with the backlight off, so no player would see it; "
                "assert on `backlight` first"
            )

        def compare(baseline: Picture | None) -> Mismatch | None:
            if baseline is None:
                return Mismatch("it is missing; run with --hwgame-update to write it")
            return view.compare(baseline, tolerance)

        try:
            if self._update:
                guard, board = Guard.of_project(self._test_file), self._device.board
                if renewal := self._update.renew(
                    path, guard, board, view.region, compare, self.screen
                ):
                    guard.write(path, renewal.png)
                    self._remarks.append(renewal.said)
            elif mismatch := compare(read_png(path) if path.exists() else None):
                raise mismatch
        except Mismatch as failure:
            if failure.actual is None:
                failure.actual = view.picture()
            folder, guard = self._failures
            see = f"see {folder}"
            try:
                for kind, picture in pictures_of(failure).items():
                    guard.write(folder / f"{path.stem}-{kind}.png", png_bytes(picture))
            except InputError as error:
                see = str(error)
            raise CheckFailed(f"{path}, at {self._now}: {failure.reason}; {see}") from None

    def close(self) -> None:
        self._remarks += [f"warning: {each}" for each in self._device.take_warnings()]
        self._device.close()

    def _baseline(self, name: str) -> Path:
        stem = re.sub(r"(?i)\.png$", "", name)
        return self._test_file.parent / "baselines" / self.board / f"{stem}.png"

    def _view(self, region: Area | None, ignore: Sequence[Area]) -> View:
        self._need(Capability.PICTURES)
        ignored = [self._region(each) for each in ignore]
        return View(self._device, self._region(region) if region else None, ignored)

    def _region(self, area: Area) -> Region:
        display = self._device.board.display
        match area:
            case (x, y, width, height) if (
                display
                and 0 <= x < x + width <= display.width
                and 0 <= y < y + height <= display.height
            ):
                return Region(*area)
        raise InputError(f"the region {area} is not on the screen; give (x, y, width, height)")

    @property
    def _now(self) -> str:
        return position_text(self._device.position, self._device.clock)

    def _need(self, capability: Capability) -> None:
        """What a board cannot do skips the test. On the emulator it is the test's mistake."""
        reason = self._device.lacks(capability)
        if reason and self._target.is_board:
            pytest.skip(reason)
        self._device.require(capability)

    def _length(self, length: Duration) -> int:
        given = (
            parse_position(length) if isinstance(length, str) else Length(to_ns(length), Clock.TIME)
        )
        frame_at = self._target.frame_at
        return given.counted_in(self._device.clock, frame_at.period_ns if frame_at else None)

    def _wait(
        self, condition: Callable[[], object], timeout: Duration, state: Callable[[], str]
    ) -> None:
        if not self._poll(condition, timeout):
            waited = position_text(self._length(timeout), self._device.clock)
            raise CheckFailed(f"gave up after {waited}, at {self._now}: {state()}")

    def _poll(self, condition: Callable[[], object], timeout: Duration) -> bool:
        device = self._device
        end = device.position + self._length(timeout)
        while not condition():
            if device.position >= end:
                return False
            try:
                self._run(min(LOOK[device.clock], end - device.position))
            except FirmwareExit:
                if condition():
                    break
                raise
        return True

    def _run(self, length: int) -> None:
        if not length:
            return
        device = self._device
        changes = [Change(device.position, self._held)] if self._held != self._given else []
        self._given = self._held
        try:
            for progress in device.run(device.position + length, changes):
                self._transcript.add(progress.text)
                times_us = [
                    frame.work_us or 0
                    for frame in progress.frames
                    if frame.number > self._boot_frame
                ]
                self._worst_us = max([self._worst_us, *times_us])
        except (CheckFailed, FirmwareCrash) as ending:
            ending.__notes__ = list(
                filter(None, [f"at {self._now}", self._transcript.last_lines()])
            )
            raise
