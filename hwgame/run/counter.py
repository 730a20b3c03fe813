"""`frame-at` on the emulator."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from contextlib import suppress

from hwgame.emulator.chip import FrameEnded
from hwgame.emulator.frames import Frames
from hwgame.emulator.profiler import Profiler
from hwgame.hal import FirmwareReboot, InputError
from hwgame.hal.device import Capability, Change, FirmwareHang, Frame, Progress, Start
from hwgame.hal.device.counted import START_UP_GRACE_NS, FrameAt, hang_text, idle_text
from hwgame.hal.device.steps import SLICE_NS
from hwgame.hal.durations import US

from ..machine.crash import whereabouts
from ..machine.emulator import Emulator
from .frame_times import FrameTimer

KEPT_EDGES = 256


class EmulatedFrames:
    """The emulator must be at power-on. What is planned on it waits for a frame's edge."""

    def __init__(self, emulator: Emulator, frame_at: FrameAt) -> None:
        self._emulator, self._machine, self._frame_at = emulator, emulator.machine, frame_at
        self._address = frame_at.address(emulator.firmware.symbols)
        if self._address is not None:
            emulator.read(self._address, 2)
        elif not emulator.board.display:
            raise InputError(f"{emulator.board.name} has no display; count frames at a function")
        self.timer: FrameTimer | None = None
        self.on_frame: Callable[[int, int, int], None] | None = None
        """With a timer, it hears each frame's start, end and time, in nanoseconds."""
        self.recent_edges_ns = deque[int](maxlen=KEPT_EDGES)
        self.frames = Frames(self._machine, self._address, frame_at.period_ns)
        self._core, self._start = self.frames.core, Start()
        self._ended: list[Frame] = []
        self._changes: list[Change] = []
        self._idle_said = False
        self._boot_count = self._boot_ns = 0
        emulator.planned.automatic = False

    @property
    def count(self) -> int:
        return int(self._core.count)

    @property
    def at_edge(self) -> bool:
        return bool(self._core.count >= self._core.stop_at)

    @property
    def at_function(self) -> bool:
        return self._address is not None

    @property
    def idle_count(self) -> int:
        return int(self._core.idle_count)

    @property
    def idle_ns(self) -> int:
        """For how long every frame has been an idle one."""
        return int(self._core.edge_ns - self._core.true_edge_ns) if self._core.idle else 0

    @property
    def missed(self) -> str:
        return self._frame_at.missed

    @property
    def reads_clock(self) -> bool:
        return bool(self._core.clock_reads)

    @property
    def held(self) -> frozenset[str]:
        return self._machine.held

    @property
    def picture_due_ns(self) -> int | None:
        """Since when the frame's picture may be on its way, or None if it has just arrived."""
        return None if self._address is None or not self.count else int(self._core.edge_ns)

    def lacks(self, capability: Capability) -> str | None:
        if capability == Capability.FRAME_TIMES and self._machine.engine == "unicorn":
            return "frame times with `frame-at` cannot be measured with Unicorn"
        return "the emulator counts every cycle" if capability == Capability.SAMPLES else None

    def start(self, start: Start) -> None:
        self._start, self._core.first_idle_after_ns = start, start.hang_ns
        if start.frame_times and not self.timer and not self.lacks(Capability.FRAME_TIMES):
            profiler = Profiler(self._machine.chip, [])
            timer = FrameTimer(self._machine, lambda: timer.add(profiler.take_gains()))
            self.timer = timer

    def press(self, held: frozenset[str]) -> None:
        if held != self.held:
            self._emulator.release(*sorted(self.held - held))
            self._emulator.hold(*sorted(held - self.held))
            self._changes.append(Change(self.count, held))

    def follow_reset(self) -> None:
        self._boot_count, self._boot_ns = self.count, self._machine.time_ns

    def run(self, until: int, within_ns: int | None) -> None:
        self._run(until, self._machine.time_ns + min(within_ns or SLICE_NS, SLICE_NS), None)

    def run_until(self, time_ns: int, stop: Callable[[], object]) -> None:
        """As the Emulator's, through every edge."""
        while self._machine.time_ns < time_ns:
            self._run(self.count + 1, time_ns, stop)
            self._ended.clear()
            self._changes.clear()
            if not self.at_edge:
                break

    def _run(self, until: int, time_ns: int, stop: Callable[[], object] | None) -> None:
        core, machine, first = self._core, self._machine, self.count
        if self.at_edge:
            if not self._start.feed:
                self.press(self._emulator.planned.take_due_once(machine.time_ns, self.held))
            core.stop_at = until if first and self._start.feed and not self.timer else first + 1
        # A loader or a Python launcher may reboot to start its game.
        machine.blocks.reboots.forbidden = first > self._boot_count and not self._emulator.python
        try:
            with suppress(FrameEnded):
                self._emulator.run_until(time_ns, stop)
        except FirmwareReboot as reboot:
            where = whereabouts(machine, self._emulator.firmware)
            raise FirmwareReboot(f"{reboot}{where}") from None
        finally:
            machine.blocks.reboots.forbidden = False
            self._note_frames(first)
        limit_ns = self._start.hang_ns + START_UP_GRACE_NS * (core.count == self._boot_count)
        since_ns = max(core.start_ns, core.edge_ns, self._boot_ns)
        if not self.at_edge and machine.time_ns - since_ns > limit_ns:
            raise FirmwareHang(hang_text(self._frame_at, self._start.hang_ns, self._entered))

    def _note_frames(self, first: int) -> None:
        core, work_us = self._core, None
        if self.timer:
            self.timer.update(core.start_ns)
        if self.count == first:
            return
        self.recent_edges_ns.append(core.edge_ns)
        if self.timer:
            work_us = (work_ns := self.timer.take_ns(core.core)) // US
            if self.on_frame:
                self.on_frame(core.start_ns, core.edge_ns, work_ns)
        self._ended += (Frame(n, "", work_us, None, ()) for n in range(first, self.count))

    def take_progress(self) -> Progress:
        ended, self._ended, changes, self._changes = self._ended, [], self._changes, []
        return Progress(ended, changes, self._emulator.take_serial())

    def take_warnings(self) -> list[str]:
        if self._address is None or self._idle_said or not self._core.idle_count:
            return []
        self._idle_said = True
        return [idle_text(self._frame_at, self._entered)]

    def mark(self) -> object:
        return self.frames.mark()

    def restore(self, mark: object) -> None:
        assert isinstance(mark, bytes)
        self.frames.restore(mark)

    def close(self) -> None:
        self.frames.stop()
        self._emulator.planned.automatic = True

    @property
    def _entered(self) -> bool:
        return self.count > self.idle_count
