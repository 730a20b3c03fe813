"""One run of the emulator for a person or a script. The window plays it as its driver."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from hwgame.hal import CheckFailed, FirmwareExit
from hwgame.hal.durations import MS, SECOND, next_multiple, time_text

from ..machine.crash import whereabouts
from ..machine.emulator import TEXT_POLL_NS, Emulator
from ..machine.hooks import Hook, Output
from ..machine.presses import ButtonEvent
from ..python.tracebacks import PythonEnding
from ..terminal.console import Console, Interrupts, StandardInput
from ..terminal.keyboard import EnterKeys
from .driver import EmulatorDriver

if TYPE_CHECKING:
    from hwgame.emulator.gdb import GdbServer
    from hwgame.emulator.swd import SwdServer
    from hwgame.emulator.window import Action

    from ..machine.rewind import Rewinder
    from ..virtual import Cable
    from .outputs import Outputs

SERIAL_BACKLOG_BYTES = 4096
# In real time: the step while a client of the port waits, and the most lost time to make up.
BUSY_STEP_NS, CATCH_UP_NS = 1 * MS, 100 * MS
# A run that has printed its --fail-text goes on this long, for the rest of that line.
LINE_END_NS = 100 * MS
EXITED_POLL_S = 0.01

Ending = Literal[
    "time", "text", "fail-text", "exit", "usb-boot", "closed", "interrupted", "crash", "error"
]


class Session(EmulatorDriver):
    """Feeds in stdin, and passes on what comes out.

    Whatever can end the run is looked at only at multiples of TEXT_POLL_NS, so that the window's
    pacing does not change the result. Presses and the end count from the emulator's present time.
    """

    def __init__(
        self,
        emulator: Emulator,
        console: Console,
        interrupts: Interrupts,
        *,
        presses: Sequence[ButtonEvent] = (),
        length_ns: int | None = None,
        until_text: str | None = None,
        until_exit: bool = False,
        fail_texts: Sequence[str] = (),
    ) -> None:
        super().__init__(emulator)
        self.presses, self.until_text, self.until_exit = presses, until_text, until_exit
        self.end_ns = None if length_ns is None else self.time_ns + length_ns
        self.ending: Ending | None = None
        self.exit: FirmwareExit | None = None
        self.failed_on: str | None = None
        """The first of the `fail_texts` to be printed."""
        self.outlives_exit = False
        """The board stays as an exit leaves it, until a person resets it or ends the run."""
        self.cable: Cable | None = None
        self.gdb: GdbServer | None = None
        self.swd: SwdServer | None = None
        self.rewinder: Rewinder | None = None
        self.run_until: Callable[[int, Callable[[], object]], object] = emulator.run_until
        self.at_repl = False
        """A person has the terminal as the keyboard of a Python REPL."""
        self.keeps_repl = False
        """An uncaught Python exception leaves the REPL running, and does not end the run."""
        self.problem = ""
        """An error that the run has outlived, for the window to show."""
        self._console, self._interrupts = console, interrupts
        self._stdin = StandardInput()
        self._enter_keys = EnterKeys() if emulator.python else None
        self._wanted = _encoded(until_text or "")
        self._unwanted = {_encoded(text): text for text in fail_texts}
        self._serial_tail = b""
        self.text_seen = False
        self._give_up_ns = 0
        for time_ns, down, button in presses:
            if down and length_ns is not None and time_ns >= length_ns:
                console.say(f"warning: the run ends before {button}@{time_text(time_ns)}")
        self._attach()

    def _attach(self) -> None:
        self.emulator.planned.add(self.presses, self.time_ns)
        self.emulator.hooks.append(Hook(self._before_step, self._pass_on, TEXT_POLL_NS))

    @property
    def serial_text(self) -> str:
        return self.emulator.serial_text

    @property
    def awaits(self) -> bool:
        """Whether the run fails unless the firmware does something."""
        return self.until_text is not None or self.until_exit

    def begin(self, outputs: Outputs) -> None:
        """Whatever has to run before the player has the controls."""

    @property
    def is_plugged_in(self) -> bool:
        """Another program can reach the board, and expects it to keep real time."""
        return bool(self.cable or self.swd)

    def run_headless(self) -> None:
        while self.advance(self.time_ns + TEXT_POLL_NS):
            if not self.gdb:
                self._console.progress(self.time_ns, self.end_ns)

    def run_in_real_time(self) -> None:
        origin_ns = time.monotonic_ns() - self.time_ns
        step_ns = TEXT_POLL_NS
        while self.advance(next_multiple(self.time_ns, step_ns)):
            ahead_ns = origin_ns + self.time_ns - time.monotonic_ns()
            origin_ns += max(0, -ahead_ns - CATCH_UP_NS)
            origin_ns -= max(0, ahead_ns - CATCH_UP_NS)  # the time has jumped
            time.sleep(min(max(0, ahead_ns), CATCH_UP_NS) / SECOND)
            busy = (self.cable and self.cable.busy) or (self.swd and self.swd.connected)
            step_ns = BUSY_STEP_NS if busy else TEXT_POLL_NS

    def advance(self, time_ns: int) -> bool:
        """Run to `time_ns`. False means that the run is over, and `ending` says why."""
        if self.exit and self.outlives_exit and self._machine.fault:
            time.sleep(EXITED_POLL_S)
        elif self.gdb and not self.gdb.serve():
            self.ending = "closed" if self.gdb.killed else None
        elif self.ending is None:
            time_ns = time_ns if self.end_ns is None else min(time_ns, self.end_ns)
            with self._interrupts.deferred(), self.gdb.catching() if self.gdb else nullcontext():
                self.exit = None
                try:
                    self.run_until(time_ns, self._find_ending)
                except PythonEnding as ending:
                    if not (self.keeps_repl or self.is_plugged_in):
                        raise
                    self.problem = str(ending)
                except FirmwareExit as ending:
                    if self.outlives_exit:
                        self._console.say(str(ending))
                    self.exit = ending
                self.ending = self._find_ending()
        return self.ending is None

    def reset(self) -> None:
        self.problem = ""
        super().reset()

    def check_ending(self) -> None:
        """Raise what makes a run that has ended a failure."""
        now = time_text(self.time_ns)
        if self.failed_on is not None:
            self.ending = "fail-text"
            raise CheckFailed(f"the firmware printed {self.failed_on!r} by {now}")
        if self.exit and self.exit.status:
            raise self.exit
        if self.until_text is not None and not self.text_seen:
            text = f"the firmware did not print {self.until_text!r} in {now}"
            if self.ending == "time":
                text += "; check the text, or give a longer --for"
            raise CheckFailed(text + "; it exited with status 0" * bool(self.exit))
        if self.until_exit and not self.exit:
            where = (
                "" if self.emulator.python else whereabouts(self._machine, self.emulator.firmware)
            )
            raise CheckFailed(f"the firmware did not exit in {now}{where}")

    def time_travel(self, snapshot: Path) -> list[Action]:
        """Start keeping moments to go back to, and give the window's keys for that."""
        from ..machine.rewind import Rewinder, snapshot_actions

        self.rewinder = Rewinder(self.emulator)
        return [self.rewinder.action, *snapshot_actions(self.emulator, snapshot, self.rewinder)]

    def _before_step(self) -> None:
        if self.rewinder:
            self.rewinder.note()
        self._feed_stdin()
        if self.cable:
            self.cable.before_step()

    def _feed_stdin(self) -> None:
        if self.time_ns % TEXT_POLL_NS == 0 and self._machine.serial_backlog < SERIAL_BACKLOG_BYTES:
            self._type(self._stdin.take())

    def _type(self, data: bytes) -> None:
        self.keeps_repl |= self.at_repl and bool(data)
        self.emulator.send_serial(self._enter_keys(data) if self._enter_keys else data)

    def _pass_on(self, output: Output) -> None:
        data = output.serial
        data, to_port = self.cable.after_step(data) if self.cable else (data, b"")
        self._console.serial(data)
        data += to_port
        if data and (self._wanted or self._unwanted):
            self._look_for_texts(data)
        self._console.warn(*output.notices)

    def _look_for_texts(self, data: bytes) -> None:
        recent = self._serial_tail + data
        self._serial_tail = recent[-max(map(len, [self._wanted, *self._unwanted])) :]
        self.text_seen |= bool(self._wanted) and self._wanted in recent
        found = [(recent.find(text), text) for text in self._unwanted if text in recent]
        if found and self.failed_on is None:
            start, text = min(found)
            self.failed_on, data = self._unwanted[text], recent[start:]
            self._give_up_ns = next_multiple(self.time_ns - 1, TEXT_POLL_NS) + LINE_END_NS
        if b"\n" in data:
            self._give_up_ns = 0

    def _find_ending(self) -> Ending | None:
        if self.exit and not self.outlives_exit:
            return "exit"
        out_of_time = self.end_ns is not None and self.time_ns >= self.end_ns
        if self.time_ns % TEXT_POLL_NS and not out_of_time:
            return None
        if self.failed_on is not None:
            return "fail-text" if out_of_time or self.time_ns >= self._give_up_ns else None
        if self.text_seen and not self.until_exit:
            return "text"
        if self._machine.usb_boot and not (self.swd or (self.cable and self.cable.has_drive)):
            return "usb-boot"
        if out_of_time:
            return "time"
        return "closed" if self._console.stdout_closed and self.end_ns is None else None


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
