"""The two I2C controllers (datasheet 4.3), as the only master on their buses.

A byte reaches a part at its ninth clock. Edges take no time, and no part stretches the clock.
Slave mode is reported as not modelled.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Protocol

from ..chip import STABLE, Chip
from .block import NS_PER_S, Block, Register, State, bits

FIFO_DEPTH = 16

IC_CON, IC_TAR, IC_SAR, IC_DATA_CMD = 0x00, 0x04, 0x08, 0x10
IC_SS_SCL_HCNT, IC_SS_SCL_LCNT, IC_FS_SCL_HCNT, IC_FS_SCL_LCNT = range(0x14, 0x24, 4)
IC_INTR_STAT, IC_INTR_MASK, IC_RAW_INTR_STAT, IC_RX_TL, IC_TX_TL = range(0x2C, 0x40, 4)
IC_ENABLE, IC_STATUS, IC_TXFLR, IC_RXFLR, IC_SDA_HOLD, IC_TX_ABRT_SOURCE = range(0x6C, 0x84, 4)
IC_SLV_DATA_NACK_ONLY, IC_DMA_CR, IC_DMA_TDLR, IC_DMA_RDLR, IC_SDA_SETUP = range(0x84, 0x98, 4)
IC_ACK_GENERAL_CALL, IC_ENABLE_STATUS, IC_FS_SPKLEN = range(0x98, 0xA4, 4)
IC_COMP_PARAM_1, IC_COMP_VERSION, IC_COMP_TYPE = range(0xF4, 0x100, 4)

CON_MASTER_MODE, CON_10BITADDR_MASTER, CON_RESTART_EN = 0x01, 0x10, 0x20
CON_SLAVE_DISABLE, CON_TX_EMPTY_CTRL, CON_RX_FIFO_FULL_HLD_CTRL = 0x40, 0x100, 0x200
SPEED_STANDARD, TAR_SPECIAL = 1, 0x800
CMD_READ, CMD_STOP, CMD_RESTART, FIRST_DATA_BYTE = 0x100, 0x200, 0x400, 0x800
ENABLE, ABORT, TX_CMD_BLOCK = 1, 2, 4
RDMAE, TDMAE = 1, 2
STATUS_ACTIVE, STATUS_TFNF, STATUS_TFE, STATUS_RFNE, STATUS_RFF = 0x21, 0x02, 0x04, 0x08, 0x10
RX_UNDER, RX_OVER, RX_FULL, TX_OVER, TX_EMPTY, RD_REQ, TX_ABRT, RX_DONE = (1 << n for n in range(8))
ACTIVITY, STOP_DET, START_DET, GEN_CALL, RESTART_DET = (1 << n for n in range(8, 13))
ABRT_7B_ADDR_NOACK, ABRT_10ADDR1_NOACK, ABRT_GCALL_NOACK = 0x01, 0x02, 0x10
ABRT_MASTER_DIS, ABRT_USER_ABRT, TX_FLUSH_CNT_LSB = 0x800, 0x1_0000, 23

# The interrupts that a read of each IC_CLR register clears.
CLEARS = {
    0x40: 0x1FFF,
    **dict(zip(range(0x44, 0x54, 4), (RX_UNDER, RX_OVER, TX_OVER, RD_REQ), strict=True)),
    **dict(zip(range(0x54, 0x64, 4), (TX_ABRT, RX_DONE, ACTIVITY, STOP_DET), strict=True)),
    0x64: START_DET,
    0x68: GEN_CALL,
    0xA8: RESTART_DET,
}
# These take a write only while the controller is disabled, and hold no less than this.
SETTINGS = {
    **dict.fromkeys((IC_CON, IC_TAR, IC_SAR, IC_SDA_HOLD, IC_SDA_SETUP, IC_SLV_DATA_NACK_ONLY), 0),
    **dict.fromkeys((IC_SS_SCL_HCNT, IC_FS_SCL_HCNT), 6),
    **dict.fromkeys((IC_SS_SCL_LCNT, IC_FS_SCL_LCNT), 8),
    IC_FS_SPKLEN: 1,
}

# What is on the wire. Between bytes, a transfer with no STOP holds the clock low.
IDLE, HOLDING, ADDRESS, DATA, STOP = range(5)
CLOCKS = {ADDRESS: 10, DATA: 9, STOP: 1}  # an address follows a START


class I2cPart(Protocol):
    def i2c_start(self) -> bool:
        """The part has been addressed. Returns whether it answers."""

    def i2c_write(self, byte: int, time_ns: int) -> None: ...

    def i2c_read(self) -> int: ...


class Wiring(NamedTuple):
    part: I2cPart
    sda: int
    scl: int


@dataclass
class I2cState(State):
    tx: list[int] = field(default_factory=list)
    rx: list[int] = field(default_factory=list)
    phase: int = IDLE
    command: int = 0
    """The IC_DATA_CMD word in progress, or the last one."""
    address: int = 0
    first_byte: bool = False
    end_ns: int | None = None


class I2c(Block[I2cState]):
    STATE = I2cState
    REGISTERS: ClassVar = {
        IC_CON: Register(0x3FF, 0x65),
        IC_TAR: Register(0xFFF, 0x55),
        IC_SAR: Register(0x3FF, 0x55),
        IC_SS_SCL_HCNT: Register(0xFFFF, 0x28),
        IC_SS_SCL_LCNT: Register(0xFFFF, 0x2F),
        IC_FS_SCL_HCNT: Register(0xFFFF, 0x06),
        IC_FS_SCL_LCNT: Register(0xFFFF, 0x0D),
        IC_INTR_MASK: Register(0x1FFF, 0x8FF),
        **dict.fromkeys((IC_RX_TL, IC_TX_TL), Register(0xFF)),
        IC_ENABLE: Register(7),
        IC_SDA_HOLD: Register(0xFF_FFFF, 1),
        IC_SLV_DATA_NACK_ONLY: Register(1),
        IC_DMA_CR: Register(3),
        **dict.fromkeys((IC_DMA_TDLR, IC_DMA_RDLR), Register(0xF)),
        IC_SDA_SETUP: Register(0xFF, 0x64),
        IC_ACK_GENERAL_CALL: Register(1, 1),
        IC_FS_SPKLEN: Register(0xFF, 7),
        IC_COMP_VERSION: Register(reset=0x3230_312A),
        IC_COMP_TYPE: Register(reset=0x4457_0140),
        **dict.fromkeys((IC_DATA_CMD, IC_INTR_STAT, IC_RAW_INTR_STAT, IC_STATUS), Register()),
        **dict.fromkeys((IC_TXFLR, IC_RXFLR, IC_TX_ABRT_SOURCE, IC_ENABLE_STATUS), Register()),
        **dict.fromkeys((IC_COMP_PARAM_1, *CLEARS), Register()),
    }

    def __init__(self, chip: Chip, base: int, index: int) -> None:
        super().__init__(chip, base)
        self._index, self._name = index, f"I2C{index}"
        self._parts: dict[int, Wiring] = {}
        chip.add_alarm(self._name, self._end_phase)

    def attach(self, part: I2cPart, address: int, *, sda: int, scl: int) -> None:
        """A part hears the controller only while both of its pins have the I2C function."""
        if (sda % 4, scl % 4) == (2 * self._index, 2 * self._index + 1):
            self._parts[address] = Wiring(part, sda, scl)

    # Registers

    def read(self, offset: int) -> int:
        state = self.state
        if offset == IC_STATUS:
            tx, rx = len(state.tx), len(state.rx)
            flags = (tx < FIFO_DEPTH) * STATUS_TFNF | (not tx) * STATUS_TFE
            flags |= bool(rx) * STATUS_RFNE | (rx == FIFO_DEPTH) * STATUS_RFF
            return flags | (state.phase != IDLE) * STATUS_ACTIVE | STABLE
        if offset in (IC_TXFLR, IC_RXFLR):
            return len(state.tx if offset == IC_TXFLR else state.rx) | STABLE
        if offset == IC_ENABLE_STATUS:
            return self[IC_ENABLE] & ENABLE | (state.phase != IDLE) | STABLE
        if offset == IC_DATA_CMD:
            self[IC_RAW_INTR_STAT] |= 0 if state.rx else RX_UNDER
            word = state.rx.pop(0) if state.rx else 0
            self.update()
            return word
        if self[IC_RAW_INTR_STAT] & CLEARS.get(offset, 0):
            self[IC_RAW_INTR_STAT] &= ~CLEARS[offset]
            if CLEARS[offset] & TX_ABRT:
                self[IC_TX_ABRT_SOURCE] = 0
            self.update()
            return 0
        return self[offset] | STABLE

    def write(self, offset: int, value: int) -> None:
        value_bits = value & self.REGISTERS[offset].writable
        if offset == IC_DATA_CMD:
            self._push(value & 0x7FF)
        elif offset == IC_ENABLE:
            self._set_enable(value_bits)
        elif offset in (IC_RX_TL, IC_TX_TL):
            self[offset] = min(value_bits, FIFO_DEPTH - 1)
        elif offset not in SETTINGS:
            self.store(offset, value)
        elif not self[IC_ENABLE] & ENABLE:
            self.store(offset, max(value_bits, SETTINGS[offset]))
        elif value_bits != self[offset]:
            self.chip.notices.report(
                f"{self._name} offset {offset:#05x} ignores writes while IC_ENABLE is set"
            )
        self.update()

    def _push(self, command: int) -> None:
        # The FIFO is held empty while disabled, and from an abort until that is cleared.
        if not self[IC_ENABLE] & ENABLE or self[IC_RAW_INTR_STAT] & TX_ABRT:
            return
        if len(self.state.tx) < FIFO_DEPTH:
            self.state.tx.append(command)
        else:
            self[IC_RAW_INTR_STAT] |= TX_OVER

    def _set_enable(self, value: int) -> None:
        if not self[IC_ENABLE] & ENABLE:
            value &= ~ABORT
        self[IC_ENABLE] = value | self[IC_ENABLE] & ABORT
        if not value & ENABLE:
            self.state.tx, self.state.rx = [], []
            self[IC_RAW_INTR_STAT] &= ~(RX_UNDER | RX_OVER | TX_OVER | ACTIVITY)
        elif not self[IC_CON] & CON_SLAVE_DISABLE:
            self.chip.notices.report(f"{self._name} as a slave is not modelled")

    def update(self) -> None:
        state, chip = self.state, self.chip
        if state.phase in (IDLE, HOLDING):
            self._next_command(chip.now_ns)
        tx, rx = len(state.tx), len(state.rx)
        sending = self[IC_CON] & CON_TX_EMPTY_CTRL and state.phase in (ADDRESS, DATA)
        raw = self[IC_RAW_INTR_STAT] & ~(TX_EMPTY | RX_FULL)
        if self[IC_ENABLE] & ENABLE and tx <= self[IC_TX_TL] and not sending:
            raw |= TX_EMPTY
        raw |= (rx > self[IC_RX_TL]) * RX_FULL | (state.phase != IDLE) * ACTIVITY
        self[IC_RAW_INTR_STAT], self[IC_INTR_STAT] = raw, raw & self[IC_INTR_MASK]
        chip.set_irq(f"{self._name}_IRQ", bool(self[IC_INTR_STAT]))
        chip.set_alarm(self._name, state.end_ns)
        # Either request can bring a transfer, and with it another update, at once.
        dreq = chip.model.dreqs["I2C0_TX"] + 2 * self._index
        dma = self[IC_DMA_CR] * (self[IC_ENABLE] & ENABLE)
        chip.set_dreq(dreq + 1, rx if dma & RDMAE and rx > self[IC_DMA_RDLR] else 0)
        chip.set_dreq(dreq, self[IC_DMA_TDLR] + 1 - len(state.tx) if dma & TDMAE else 0)

    # The wire

    def _begin(self, phase: int, time_ns: int) -> None:
        standard = bits(self[IC_CON], 2, 1) == SPEED_STANDARD
        counts = IC_SS_SCL_HCNT if standard else IC_FS_SCL_HCNT
        # High for HCNT + SPKLEN + 7 cycles, and low for LCNT + 1.
        cycles = self[counts] + self[IC_FS_SPKLEN] + 7 + self[counts + 4] + 1
        self.state.phase = phase
        self.state.end_ns = time_ns + CLOCKS[phase] * cycles * NS_PER_S // self.chip.state.sys_hz

    def _next_command(self, time_ns: int) -> None:
        state, control = self.state, self[IC_CON]
        if self[IC_ENABLE] & ABORT:
            self[IC_ENABLE] &= ~ABORT
            self._abort(ABRT_USER_ABRT, time_ns)
            return
        if not state.tx or self[IC_ENABLE] & TX_CMD_BLOCK:
            return
        if not control & CON_MASTER_MODE:
            self._abort(ABRT_MASTER_DIS, time_ns)
            return
        command = state.tx[0]
        if (
            command & CMD_READ
            and len(state.rx) == FIFO_DEPTH
            and control & CON_RX_FIFO_FULL_HLD_CTRL
        ):
            return
        restarts = command & CMD_RESTART or (command ^ state.command) & CMD_READ
        if state.phase == HOLDING and restarts and not control & CON_RESTART_EN:
            self._begin(STOP, time_ns)
            return
        state.command = state.tx.pop(0)
        if state.phase == IDLE or restarts:
            self[IC_RAW_INTR_STAT] |= START_DET
            state.address, state.first_byte = self[IC_TAR], True
            self._begin(ADDRESS, time_ns)
        else:
            self._begin(DATA, time_ns)

    def _abort(self, source: int, time_ns: int) -> None:
        state = self.state
        self[IC_RAW_INTR_STAT] |= TX_ABRT
        self[IC_TX_ABRT_SOURCE] = source | len(state.tx) << TX_FLUSH_CNT_LSB
        state.tx, state.rx = [], []
        if state.phase != IDLE:
            self._begin(STOP, time_ns)

    def _part(self) -> I2cPart | None:
        wiring = self._parts.get(self.state.address & 0x7F)
        if wiring is None:
            return None
        pins = 1 << wiring.sda | 1 << wiring.scl
        on_i2c = self.chip.state.gpio.function[self.chip.model.functions["I2C"]]
        return wiring.part if on_i2c & pins == pins else None

    def _end_phase(self) -> None:
        state = self.state
        time_ns, state.end_ns = state.end_ns or 0, None
        if state.phase == ADDRESS:
            self._end_address(time_ns)
        elif state.phase == DATA:
            self._end_byte(time_ns)
        else:
            state.phase = IDLE
            self[IC_RAW_INTR_STAT] |= STOP_DET
        self.update()

    def _end_address(self, time_ns: int) -> None:
        if self.state.address & TAR_SPECIAL:
            self._abort(ABRT_GCALL_NOACK, time_ns)
        elif self[IC_CON] & CON_10BITADDR_MASTER:
            self._abort(ABRT_10ADDR1_NOACK, time_ns)
        elif (part := self._part()) and part.i2c_start():
            self._begin(DATA, time_ns)
        else:
            self._abort(ABRT_7B_ADDR_NOACK, time_ns)

    def _end_byte(self, time_ns: int) -> None:
        state, part = self.state, self._part()
        if not state.command & CMD_READ:
            if part:
                part.i2c_write(state.command & 0xFF, time_ns)
        elif len(state.rx) < FIFO_DEPTH:
            byte = part.i2c_read() if part else 0xFF
            state.rx.append(byte | state.first_byte * FIRST_DATA_BYTE)
        else:
            self[IC_RAW_INTR_STAT] |= RX_OVER
        state.first_byte, state.phase = False, HOLDING
        if state.command & CMD_STOP:
            self._begin(STOP, time_ns)


def attach_to_pins(chip: Chip, part: I2cPart, address: int, *, sda: int, scl: int) -> None:
    """For a master that moves the pins itself. A chip can have one such part."""

    def on_byte(_: object) -> None:
        slave = chip.state.i2c_slave
        if slave.phase == chip.lib.HW_I2C_ADDRESS:
            slave.acked = slave.byte >> 1 == address and part.i2c_start()
        elif slave.phase == chip.lib.HW_I2C_WRITE:
            part.i2c_write(slave.byte, chip.now_ns)
        else:
            slave.byte = part.i2c_read()

    chip.host_calls[chip.lib.HW_CALL_I2C_BYTE] = on_byte
    chip.lib.hw_add_i2c_slave(chip.core, sda, scl)
