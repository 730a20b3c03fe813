"""Watches a running machine, and puts what the core and the display report together as frames."""

from __future__ import annotations

from bisect import bisect_right
from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from hwgame.emulator.profiler import GAIN, NO_FUNCTION, Profiler, Records
from hwgame.hal.durations import MS, SECOND

from ..run.frame_times import FrameTimer
from .audio import LateSamples
from .gains import Counts, Gains, busiest_core_cycles, by_node
from .model import Frame, badness
from .names import Names
from .python import PythonRecorder
from .traffic import Sending, Traffic, frozen

if TYPE_CHECKING:
    from hwgame.emulator.machine import Machine
    from hwgame.emulator.parts import Panel
    from hwgame.emulator.parts.panel import Box
    from hwgame.hal.image.symbols import Symbols

    from ..run.counter import EmulatedFrames

COLLECT_NS = 100 * MS
KEPT_BEGINS = 64


@dataclass
class Worst:
    frame: Frame
    gains: Records
    panel: Panel | None = None
    boxes: list[Box] = field(default_factory=list)


class Recorder:
    """Call `collect` between runs of the machine, at least every second or so of its time."""

    def __init__(
        self, machine: Machine, symbols: Symbols | None, counter: EmulatedFrames | None = None
    ) -> None:
        self.machine, self.started_ns, self.started_cycle = machine, machine.time_ns, machine.cycles
        bus = machine.chip.state.bus
        self.earlier_waits = list(bus.flash_wait_cycles), list(bus.ram_wait_cycles)
        self.names = names = Names(symbols, bytes(machine.chip.rom))
        begin_frame = None if counter else names.address("hwlink_begin_frame")
        self.by_agent = begin_frame is not None
        self.source = "frame-at" if counter else "agent" if self.by_agent else "display"
        self._counter = counter
        if counter:
            counter.timer, counter.on_frame = FrameTimer(machine, self.collect), self._frame_ended
        self.profiler = Profiler(
            machine.chip,
            [(function.address, function.address + function.size) for function in names.functions],
            begin_frame or NO_FUNCTION,
            names.address("hwlink_end_frame") or NO_FUNCTION,
        )
        self.traffic: Traffic | None = None
        if machine.display:
            self.traffic = Traffic(machine.display, self._frame_begun if self.by_agent else None)
            machine.display.watcher = self.traffic
        self.audio, self.python = LateSamples(), PythonRecorder.of(machine)
        self.collected_ns = machine.time_ns
        self._gains = Gains()
        self._marks: list[tuple[int, int]] = []
        self._begins_ns: list[int] = []
        self._shown = machine.display and frozen(machine.display)
        self._last_sent_ns: int | None = None
        self.last_boxes: list[Box] = []
        self.forget_frames()

    def forget_frames(self) -> None:
        """Count from frame 0 again, as the agent does after a restart."""
        if self.python:
            self.python.forget()
        self.frames: list[Frame] = []
        self.worst: Worst | None = None
        self.in_frames: Counts = by_node(np.zeros(0, GAIN), 0)
        self._begun_ns: int | None = None
        self._unsent: deque[Frame] = deque()

    def stop(self) -> None:
        self.profiler.stop()
        if self.python:
            self.python.stop()
        if self.machine.display:
            self.machine.display.watcher = None

    def collect_if_due(self) -> None:
        if self.machine.time_ns - self.collected_ns >= COLLECT_NS:
            self.collect()

    def collect(self, *, last: bool = False) -> None:
        now_ns = self.collected_ns = self.machine.time_ns
        self._gains.add(gains := self.profiler.take_gains())
        self.audio.add(self.profiler.take_audio_samples())
        if self.traffic:
            self.traffic.close_if_over(now_ns)
        if counter := self._counter:
            assert counter.timer
            counter.timer.add(gains)
            self._gains.forget(self._begun_ns or 0, now_ns)
            self._match_sendings(now_ns, last)
        elif self.by_agent:
            self._collect_by_agent(now_ns, last)
        else:
            self._collect_by_display(now_ns)

    # Frames from `frame-at`

    def _frame_ended(self, start_ns: int, end_ns: int, time_ns: int) -> None:
        frame = Frame(len(self.frames), start_ns, time_ns)
        self._add(frame, end_ns)
        self._unsent.append(frame)
        self._begins_ns.append(start_ns)
        self._begun_ns = end_ns

    # Frames from the agent

    def _take_marks(self) -> None:
        if marks := self.profiler.take_frame_marks():
            self._marks += marks
            self._begins_ns += [time_ns for time_ns, begins in marks if begins]

    def _frame_begun(self, after_ns: int, until_ns: int) -> bool:
        self._take_marks()
        return bisect_right(self._begins_ns, after_ns) < bisect_right(self._begins_ns, until_ns)

    def _collect_by_agent(self, now_ns: int, last: bool) -> None:
        self._take_marks()
        ended = []
        for time_ns, begins in self._marks:
            if self._begun_ns is not None and not begins:
                frame = Frame(len(self.frames), self._begun_ns, time_ns - self._begun_ns)
                ended.append(self._gains.between(self._begun_ns, time_ns))
                self._add(frame, time_ns)
                self._unsent.append(frame)
            self._begun_ns = time_ns if begins else None
        self._marks.clear()
        if ended:
            counts = by_node(np.concatenate(ended), self.profiler.node_count)
            counts[: len(self.in_frames)] += self.in_frames
            self.in_frames = counts
        self._gains.forget(now_ns if self._begun_ns is None else self._begun_ns, now_ns)
        self._match_sendings(now_ns, last)

    def _match_sendings(self, now_ns: int, last: bool) -> None:
        """A frame's last pixels may go out after its end, but not after the next one's start."""
        if self.traffic and last and self._begun_ns is None:
            self.traffic.close()
        sendings = self.traffic.sendings if self.traffic else deque()
        while self._unsent:
            following = bisect_right(self._begins_ns, self._unsent[0].start_ns)
            if following == len(self._begins_ns) and not last:
                return
            until_ns = self._begins_ns[following] if following < len(self._begins_ns) else now_ns
            frame, self.last_boxes = self._unsent.popleft(), []
            while sendings and sendings[0].start_ns < until_ns:
                sending = sendings.popleft()
                self._shown = sending.panel
                if sending.start_ns >= frame.start_ns:
                    self._count(frame, sending)
            self._keep_picture(frame)
        del self._begins_ns[:-KEPT_BEGINS]

    # Frames from the display

    def _collect_by_display(self, now_ns: int) -> None:
        """A frame's time is that of sending it, plus the work done since the frame before."""
        traffic = self.traffic
        while traffic and traffic.sendings:
            sending = traffic.sendings.popleft()
            start_ns = min(self._last_sent_ns or sending.start_ns, sending.start_ns)
            cycles = busiest_core_cycles(self._gains.between(start_ns, sending.start_ns))
            work_ns = cycles * SECOND // max(1, self.machine.chip.state.sys_hz)
            time_ns = min(work_ns, sending.start_ns - start_ns) + sending.end_ns - sending.start_ns
            frame = Frame(len(self.frames), start_ns, time_ns)
            self._add(frame, sending.end_ns)
            self._shown, self._last_sent_ns, self.last_boxes = sending.panel, sending.end_ns, []
            self._count(frame, sending)
            self._keep_picture(frame)
        settled_ns = traffic.open.start_ns if traffic and traffic.open else now_ns
        self._gains.forget(self._last_sent_ns or settled_ns, settled_ns)

    # Both

    def _add(self, frame: Frame, end_ns: int) -> None:
        self.frames.append(frame)
        worst, source = self.worst, self.source
        if worst is None or badness(frame, source) > badness(worst.frame, source):
            self.worst = Worst(frame, self._gains.between(frame.start_ns, end_ns))

    def _count(self, frame: Frame, sending: Sending) -> None:
        frame.pixels += sending.pixels
        frame.unchanged_pixels += sending.unchanged
        self.last_boxes += sending.boxes

    def _keep_picture(self, frame: Frame) -> None:
        if self.worst and self.worst.frame is frame:
            self.worst.panel, self.worst.boxes = self._shown, self.last_boxes
