"""`emulate --trace`: the player carries on from a trace's end, and a new build from the player."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hwgame.emulator.window import Action
from hwgame.hal import CheckFailed, FirmwareCrash, HwgameError, InputError
from hwgame.hal.device import Change, Clock, Progress
from hwgame.hal.device.transcript import Transcript
from hwgame.hal.durations import SECOND, next_multiple

from ..machine.emulator import TEXT_POLL_NS
from ..machine.hooks import Output
from ..machine.presses import ButtonEvent
from ..machine.rewind import Rewinder
from ..python.files import GameFiles
from ..replay.outcome import counted
from ..replay.resume import Resume
from ..run.outputs import Outputs
from ..run.session import Session
from ..run.target import Target
from ..trace import Trace, position_text
from .watch import HALTED_POLL_S, AnyWatcher, firmware_of

STRIDE = {Clock.FRAMES: 3600, Clock.TIME: 60 * SECOND}
"""How far ahead the device's target is put."""
CATCH_UP_SLICE_S = 0.03
NO_SOUND = np.zeros(0, np.int16)


class TraceSession(Session):
    """It counts steps as the trace does, so that the player's moves can be played again.

    A new build catches up on an emulator of its own, while the window shows the old one.
    """

    def __init__(
        self, trace: Trace, target: Target, watcher: AnyWatcher | None, *parts: Any, **settings: Any
    ) -> None:
        self._target, self._watcher = target, watcher
        self._resume = Resume(trace, target)
        super().__init__(self._resume.device.connection.emulator, *parts, **settings)
        self.run_until, self.outlives_exit = self._run_device, watcher is not None
        self._moves: list[Change] = []
        self._reached = 0
        """Like the moves, it is a position as the trace gives them."""
        self._coming: tuple[Resume, Iterator[Progress]] | None = None
        self._halted = self._listening = False
        self._serial = Transcript()

    @property
    def serial_text(self) -> str:
        return self._serial.text()

    def begin(self, outputs: Outputs) -> None:
        self._outputs, started_ns = outputs, self.time_ns
        for progress in self._resume.play():
            self._report(progress.text, [])
            self._console.progress(self.time_ns, None)
        if self.end_ns is not None:
            self.end_ns += self.time_ns - started_ns
        self._arrive(f"played {self._resume.trace.path} to")
        self.emulator.planned.add(self.presses, self.time_ns)

    def run_headless(self) -> None:
        if self._watcher:  # a person is editing meanwhile
            self.run_in_real_time()
        else:
            super().run_headless()

    def advance(self, time_ns: int) -> bool:
        try:
            with self._interrupts.deferred():
                self._take_build()
                if self._coming:
                    self._catch_up(*self._coming)
                    return True
            if self._halted:
                time.sleep(HALTED_POLL_S)
                return True
            going = super().advance(time_ns)
        except (FirmwareCrash, CheckFailed, InputError) as failure:
            self._coming = None
            self._halt(failure)
            return True
        self._halted = self.exit is not None
        return going

    def listen(self, enabled: bool) -> None:
        self._listening = enabled
        super().listen(enabled)

    def reset(self) -> None:
        """Back to the trace's end. A real reset would be a move that no trace can hold."""
        self._moves, self._reached = [], 0
        try:
            self._set_out()
        except (FirmwareCrash, CheckFailed, InputError) as failure:
            self._halt(failure)

    def time_travel(self, snapshot: Path) -> list[Action]:
        """A snapshot's file would not hold the moves that led to it."""

        def rewind() -> str | None:
            if self._halted or self._coming or not self.rewinder:
                return "Cannot rewind now; R goes back to the trace's end"
            return self.rewinder.action.run()

        self.rewinder = self._new_rewinder()
        return [replace(self.rewinder.action, run=rewind)]

    def _new_rewinder(self) -> Rewinder:
        steps = self._resume.device.steps

        def restore(mark: object) -> None:
            assert isinstance(mark, tuple)
            count, self._reached, of_steps = mark
            del self._moves[count:]
            steps.restore(of_steps)

        return Rewinder(
            self.emulator, lambda: (len(self._moves), self._reached, steps.mark()), restore
        )

    def _attach(self) -> None:
        """The presses wait for the trace's end, and the text comes without an agent's packets."""

    def _run_device(self, time_ns: int, done: Callable[[], object]) -> None:
        device, shift, planned = self._resume.device, self._resume.shift, self.emulator.planned
        while self.time_ns < time_ns:
            stop_ns = min(time_ns, next_multiple(self.time_ns, TEXT_POLL_NS))
            if self.rewinder:
                self.rewinder.note()
            if device.connection.agent:  # its link has the serial port
                planned.press(self._machine)
                stop_ns = planned.next_ns(stop_ns)
            else:
                self._feed_stdin()
            if device.stopped:
                device.schedule(device.position + STRIDE[device.clock])
            progress = device.advance(stop_ns - self.time_ns)
            self._moves += (Change(at - shift, held) for at, held in progress.changes)
            self._reached = device.position - shift
            self._report(progress.text, device.take_warnings())
            if done():
                return

    def _report(self, text: bytes, warnings: list[str]) -> None:
        self._serial.add(text)
        self._pass_on(Output(None, text, NO_SOUND, warnings))

    def _take_build(self) -> None:
        if not (build := self._watcher and self._watcher.take()):
            return
        if isinstance(build, InputError):  # the old build plays on
            self.problem = str(build)
            self._console.say(f"{build}\nWaiting for a change.")
            return
        if isinstance(build, GameFiles):
            self._target = replace(self._target, game_files=build)
        else:
            self._target = replace(self._target, firmware=firmware_of(build, self._console))
        self._set_out()

    def _set_out(self) -> None:
        self._coming, self.problem = None, ""
        resume = Resume(self._resume.trace, self._target, self._moves, self._reached)
        self._coming = resume, resume.play()

    def _catch_up(self, resume: Resume, turns: Iterator[Progress]) -> None:
        deadline_s = time.monotonic() + CATCH_UP_SLICE_S
        for _ in turns:
            if time.monotonic() > deadline_s:
                return
        self._resume, self._coming, self.exit = resume, None, None
        old, self.emulator = self.emulator, resume.device.connection.emulator
        self._machine, jump_ns = self.emulator.machine, self.time_ns - old.time_ns
        if self.end_ns is not None:
            self.end_ns += jump_ns
        self._outputs.follow(self.emulator)
        self.listen(self._listening)
        self.rewinder = self.rewinder and self._new_rewinder()
        self._arrive("restarted the game, and returned to")
        held = old.planned.take_due(old.time_ns, old.machine.held)
        self.emulator.planned.add(ButtonEvent(self.time_ns, True, name) for name in sorted(held))
        self.emulator.planned.add(old.planned.events, jump_ns)

    def _arrive(self, how: str) -> None:
        resume, outcome = self._resume, self._resume.replay.outcome
        if ending := resume.replay.ending:
            place = position_text(resume.device.position, outcome.clock)
            self._console.say(f"the game stopped at {place}, before the player's turn")
            self._halt(ending)
            self.emulator.planned.events.clear()
            self.emulator.release(*self.held)
            return
        self._halted, self._reached = False, resume.end
        self._moves.append(Change(resume.end, frozenset()))
        self.emulator.planned.automatic = outcome.clock == Clock.TIME
        for note in outcome.notes:
            self._console.say(note)
        if failures := outcome.failures:
            count, first = counted(len(failures), "check"), outcome.text_of(failures[0])
            self._console.say(f"warning: {count} failed on the way, first {first}")
        self._console.say(f"{how} {position_text(resume.end, outcome.clock)}")

    def _halt(self, failure: HwgameError) -> None:
        if not self._watcher:
            raise failure
        self._halted, self.problem = True, str(failure)
        self._console.say(f"{failure}\nWaiting for a change.")
