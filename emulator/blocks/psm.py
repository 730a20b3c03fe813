"""The power-on state machine (datasheet 2.13). Of the stages, only core 1 can be forced off."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from ..chip import STABLE, Chip
from .block import Block, Register, State

FRCE_ON, FRCE_OFF, WDSEL, DONE = 0x0, 0x4, 0x8, 0xC


class Stages(NamedTuple):
    """Masks. An oscillator's has the stages before it too, since those reset it."""

    rosc: int
    xosc: int
    sio: int
    proc1: int
    all: int


STAGES = Stages(0x1, 0x3, 1 << 14, 1 << 16, 0x1_FFFF)
RP2350_STAGES = Stages(0x7, 0xF, 1 << 21, 1 << 24, 0x1FF_FFFF)


def _registers(stages: Stages) -> dict[int, Register]:
    return {**dict.fromkeys((FRCE_ON, FRCE_OFF, WDSEL), Register(stages.all)), DONE: Register()}


@dataclass
class PsmState(State):
    core1_was_off: bool = False
    """Forced off since the last alarm, so that even the shortest pulse resets the core."""


class Psm(Block[PsmState]):
    STATE = PsmState
    REGISTERS: ClassVar = _registers(STAGES)
    RP2350_REGISTERS: ClassVar = _registers(RP2350_STAGES)

    def __init__(self, chip: Chip, base: int) -> None:
        super().__init__(chip, base)
        self.stages = RP2350_STAGES if chip.is_rp2350 else STAGES
        chip.add_alarm("psm", self._switch_core1)

    def read(self, offset: int) -> int:
        if offset == DONE:
            return self.stages.all & ~self[FRCE_OFF] | STABLE
        return super().read(offset)

    def write(self, offset: int, value: int) -> None:
        self.store(offset, value)
        if offset == FRCE_OFF:
            if value & self.stages.all & ~(self.stages.proc1 | self.stages.sio):
                self.chip.notices.report("PSM FRCE_OFF is modelled only for core 1 and SIO")
            if value & self.stages.sio:  # as Embassy does, to free the spinlocks
                self.chip.lib.hw_reset_sio(self.chip.core)
            self.state.core1_was_off |= bool(value & self.stages.proc1)
            self.chip.set_alarm("psm", self.chip.now_ns)

    def _switch_core1(self) -> None:
        if self.state.core1_was_off:
            self.state.core1_was_off = False
            self.chip.hold_core(1, True)
        self.chip.hold_core(1, bool(self[FRCE_OFF] & self.stages.proc1))
