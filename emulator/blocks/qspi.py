"""The six flash pins: IO_QSPI and PADS_QSPI (datasheet 2.19).

Modelled: whether the pins are given to the SSI or QMI, the overrides of chip select, and the
BOOTSEL button on that line. Their interrupts, and driving them from SIO, are not.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from ..chip import STABLE
from .block import Block, PlainBlock, Register, State

STATUS, CTRL = range(0x00, 0x30, 8), range(0x04, 0x30, 8)  # SCLK, SS, SD0 to SD3
SS_STATUS, SS_CTRL = STATUS[1], CTRL[1]
FUNCSEL, FUNCSEL_XIP = 0x1F, 0
PAD_ISO = 1 << 8
OVER_LOW, OVER_HIGH = 2, 3
STATUS_OUTTOPAD, STATUS_OETOPAD = 1 << 9, 1 << 13
STATUS_INFROMPAD, STATUS_INTOPERI = 1 << 17, 1 << 19
HI_IN_SS, RP2350_HI_IN_SS = 1 << 1, 1 << 27


@dataclass
class QspiState(State):
    bootsel_down: bool = False


class Qspi(Block[QspiState]):
    STATE = QspiState
    REGISTERS: ClassVar = {
        **dict.fromkeys(STATUS, Register()),
        **dict.fromkeys(CTRL, Register(0x3003_331F, FUNCSEL)),
    }
    RP2350_REGISTERS: ClassVar = {
        **REGISTERS,
        **dict.fromkeys(CTRL, Register(0x3003_F01F, FUNCSEL)),
    }
    RP2350_INSERTED = range(0x10)  # USB's two pins

    @property
    def _overrides(self) -> tuple[int, int]:
        """Chip select's OUTOVER and OEOVER."""
        out, enable = (12, 14) if self.chip.is_rp2350 else (8, 12)
        return self[SS_CTRL] >> out & 3, self[SS_CTRL] >> enable & 3

    @property
    def connected(self) -> bool:
        """The clock and the first two data lines belong to the SSI."""
        return not (self[CTRL[0]] | self[CTRL[2]] | self[CTRL[3]]) & FUNCSEL

    @property
    def forced_select(self) -> bool | None:
        """Whether the flash is selected, or None while the SSI decides that."""
        ctrl, (over, _) = self[SS_CTRL], self._overrides
        if not self._drives_select:
            return False
        if over in (OVER_LOW, OVER_HIGH):
            return over == OVER_LOW
        return None if ctrl & FUNCSEL == FUNCSEL_XIP else False

    def connect(self) -> None:
        for offset in CTRL:
            self[offset] = FUNCSEL_XIP
        self.update()

    def release_chip_select(self) -> None:
        """As the RP2040's ROM does: it clears OUTOVER."""
        self.write(SS_CTRL, self[SS_CTRL] & ~0x300)

    def set_bootsel(self, down: bool) -> None:
        self.state.bootsel_down = down
        self.update()

    def reset(self) -> None:
        down = self.state.bootsel_down
        self.clear_state()
        self.set_bootsel(down)

    def read(self, offset: int) -> int:
        if offset == SS_STATUS:
            driven_high = self._drives_select and self._select_high
            level = self._select_high * (STATUS_INFROMPAD | STATUS_INTOPERI)
            driven = self._drives_select * STATUS_OETOPAD | driven_high * STATUS_OUTTOPAD
            return level | driven | STABLE
        return super().read(offset)

    def update(self) -> None:
        bit = RP2350_HI_IN_SS if self.chip.is_rp2350 else HI_IN_SS
        self.chip.set_qspi_inputs(self._select_high * bit)
        self.on_change()

    @property
    def _drives_select(self) -> bool:
        _, over = self._overrides
        return over == OVER_HIGH or (over == 0 and self[SS_CTRL] & FUNCSEL == FUNCSEL_XIP)

    @property
    def _select_high(self) -> bool:
        """BOOTSEL pulls the line low through a resistor, so it shows only while the pin floats."""
        return not (self.forced_select if self._drives_select else self.state.bootsel_down)


class QspiPads(PlainBlock):
    REGISTERS: ClassVar = {
        0x00: Register(0x1),  # VOLTAGE_SELECT
        0x04: Register(0xFF, 0x56),  # SCLK
        **dict.fromkeys(range(0x08, 0x18, 4), Register(0xFF, 0x52)),  # SD0 to SD3
        0x18: Register(0xFF, 0x5A),  # SS
    }
    RP2350_REGISTERS: ClassVar = {
        **REGISTERS,
        **dict.fromkeys(range(0x04, 0x10, 4), Register(0x1FF, 0x156)),
        **dict.fromkeys(range(0x10, 0x1C, 4), Register(0x1FF, 0x15A)),
    }

    def connect(self) -> None:
        self.reset()
        self.state.registers[:] = (pad & ~PAD_ISO for pad in self.state.registers)
