"""The blocks that only identify the chip or hold settings: SYSINFO, SYSCFG, TBMAN, VREG, BUSCTRL.

Voltages are stored and have no effect.
"""

from __future__ import annotations

from typing import ClassVar

from ..chip import STABLE
from .block import WORD, PlainBlock, Register


class SysInfo(PlainBlock):
    REGISTERS: ClassVar = {
        0x00: Register(reset=0x2000_2927),  # CHIP_ID: revision 2 (B1 and B2), part 2, Raspberry Pi
        0x04: Register(reset=0x2),  # PLATFORM: ASIC
        # GITREF_RP2040, at each of the offsets that releases of pico-sdk give. Its value is ours.
        0x10: Register(),
        0x40: Register(),
    }
    RP2350_REGISTERS: ClassVar = {
        0x00: Register(reset=0x2000_4927),  # CHIP_ID: revision 2 (A2), part 4, Raspberry Pi
        0x04: Register(reset=1),  # PACKAGE_SEL: the smaller
        0x08: Register(reset=0x2),  # PLATFORM: ASIC
        0x14: Register(),  # GITREF_RP2350
    }


PROC_CONFIG, PROC0_DAP_INSTID_LSB = 0x08, 24


class SysCfg(PlainBlock):
    REGISTERS: ClassVar = {
        0x00: Register(WORD),  # PROC0_NMI_MASK
        0x04: Register(WORD),  # PROC1_NMI_MASK
        PROC_CONFIG: Register(0xFF00_0000, 0x1000_0000),
        0x0C: Register(0x3FFF_FFFF),  # PROC_IN_SYNC_BYPASS
        0x10: Register(0x3F),  # PROC_IN_SYNC_BYPASS_HI
        0x14: Register(0xEE, 0x66),  # DBGFORCE
        0x18: Register(0xFF),  # MEMPOWERDOWN
    }
    RP2350_REGISTERS: ClassVar = {
        0x00: Register(),  # PROC_CONFIG
        0x04: Register(WORD),  # PROC_IN_SYNC_BYPASS
        0x08: Register(0xFF00_FFFF),  # PROC_IN_SYNC_BYPASS_HI
        0x0C: Register(0xE, 0x6),  # DBGFORCE
        0x10: Register(0x1FFF),  # MEMPOWERDOWN
        0x14: Register(0xFF),  # AUXCTRL
    }

    def update(self) -> None:
        for core in () if self.chip.is_rp2350 else (0, 1):  # the RP2350's masks are in the cores
            self.chip.set_nmi_mask(core, self[4 * core])

    def read(self, offset: int) -> int:
        is_config = offset == (0 if self.chip.is_rp2350 else PROC_CONFIG)
        return super().read(offset) | (self.chip.halted_cores if is_config else 0)

    def dap_instance(self, core: int) -> int:
        return self[PROC_CONFIG] >> PROC0_DAP_INSTID_LSB + 4 * core & 0xF


class TbMan(PlainBlock):
    REGISTERS: ClassVar = {0x00: Register(reset=0x5)}  # PLATFORM: ASIC
    RP2350_REGISTERS: ClassVar = {0x00: Register(reset=0x1)}


VREG, BOD, CHIP_RESET = 0x0, 0x4, 0x8
VREG_EN, VREG_HIZ, VREG_ROK = 1 << 0, 1 << 1, 1 << 12
HAD_POR, HAD_RUN, HAD_PSM_RESTART, PSM_RESTART_FLAG = 1 << 8, 1 << 16, 1 << 20, 1 << 24


class Vreg(PlainBlock):
    REGISTERS: ClassVar = {
        VREG: Register(0xF3, 0xB1),
        BOD: Register(0xF1, 0x91),
        CHIP_RESET: Register(reset=HAD_POR, write_clears=PSM_RESTART_FLAG),
    }

    def read(self, offset: int) -> int:
        if offset == VREG and self[VREG] & (VREG_EN | VREG_HIZ) == VREG_EN:
            return self[VREG] | VREG_ROK | STABLE
        return super().read(offset)

    def note_run_pin_reset(self) -> None:
        self[CHIP_RESET] = HAD_RUN

    def note_rescue(self, *, flag: bool) -> None:
        self[CHIP_RESET] = HAD_PSM_RESTART | PSM_RESTART_FLAG * flag


BUS_PRIORITY, PERFCTR, PERFSEL = 0x00, range(0x08, 0x28, 8), range(0x0C, 0x28, 8)
PERFCTR_EN = 0x28  # where RP2350_INSERTED puts it


class BusCtrl(PlainBlock):
    """The core does the counting."""

    REGISTERS: ClassVar = {
        BUS_PRIORITY: Register(0x1111),
        0x04: Register(reset=1),  # BUS_PRIORITY_ACK
        **dict.fromkeys(PERFCTR, Register()),
        **dict.fromkeys(PERFSEL, Register(0x1F, 0x1F)),
    }
    RP2350_REGISTERS: ClassVar = {**REGISTERS, **dict.fromkeys(PERFSEL, Register(0x7F, 0x1F))}
    RP2350_INSERTED = range(0x08, 0x0C)

    def read(self, offset: int) -> int:
        if offset not in PERFCTR:
            return super().read(offset)
        if not self._event(offset + 4)[1]:
            self.chip.notices.relied_on("counting contested accesses or stalls on the bus")
        return int(self.chip.state.bus.counts[PERFCTR.index(offset)])

    def write(self, offset: int, value: int) -> None:
        if offset in PERFCTR:
            self.chip.state.bus.counts[PERFCTR.index(offset)] = 0
        super().write(offset, value)

    def reset(self) -> None:
        self.chip.state.bus.counts = [0] * len(PERFCTR)
        super().reset()

    def update(self) -> None:
        bus, priority = self.chip.state.bus, self[BUS_PRIORITY]
        bus.priority = priority & 1 | priority >> 3 & 2 | bool(priority >> 8) << 2
        slaves, of_accesses = zip(*map(self._event, PERFSEL), strict=True)
        on = not self.chip.is_rp2350 or self[PERFCTR_EN] & 1
        known = (
            on and counts and slave < self._slaves
            for slave, counts in zip(slaves, of_accesses, strict=True)
        )
        bus.slaves, bus.counting = slaves, sum(bool(each) << at for at, each in enumerate(known))
        self.chip.lib.hw_leave_engine(self.chip.core)

    @property
    def _slaves(self) -> int:
        return 17 if self.chip.is_rp2350 else 10

    def _event(self, select: int) -> tuple[int, bool]:
        """The slave, and whether it is the last of that one's events, which is any access."""
        slave, kind = divmod(self[select], events := 4 if self.chip.is_rp2350 else 2)
        return slave, kind == events - 1
