"""The USB controller (datasheet 4.1): a full-speed device, or a host with nothing plugged in.

The unit is the transaction. Bits on the wire, and so CRC and bit-stuffing errors, do not exist.
Neither do isochronous endpoints, remote wake-up, or the interrupts on NAK.
"""

from __future__ import annotations

import enum
import struct
from dataclasses import dataclass
from types import SimpleNamespace
from typing import ClassVar

from ..chip import STABLE, Chip
from .block import WORD, Block, Register, State, bits
from .clocks import Clocks

USB_HZ, USB_HZ_TOLERANCE = 48_000_000, 120_000
FRAME_NS = 1_000_000

ADDR_ENDP, MAIN_CTRL, SOF_WR, SOF_RD, SIE_CTRL, SIE_STATUS = 0x00, 0x40, 0x44, 0x48, 0x4C, 0x50
INT_EP_CTRL, BUFF_STATUS, BUFF_CPU_SHOULD_HANDLE, EP_ABORT, EP_ABORT_DONE = range(0x54, 0x68, 4)
EP_STALL_ARM, NAK_POLL, EP_STATUS_STALL_NAK, USB_MUXING, USB_PWR = range(0x68, 0x7C, 4)
USBPHY_DIRECT, USBPHY_DIRECT_OVERRIDE, USBPHY_TRIM = 0x7C, 0x80, 0x84
INTR, INTE, INTF, INTS = range(0x8C, 0x9C, 4)

CONTROLLER_EN, HOST_NDEVICE, PHY_ISO = 1 << 0, 1 << 1, 1 << 2
START_TRANS, PULLUP_EN = 1 << 0, 1 << 16
EP0_INT_2BUF, EP0_INT_1BUF, EP0_DOUBLE_BUF, EP0_INT_STALL = (1 << bit for bit in range(28, 32))
MUXING_TO_PHY = 1 << 0
PWR_VBUS_DETECT_FORCED = 0b1100
DIRECT_DP_PULLUP_EN, DP_PULLUP_EN_OVERRIDE_EN = 1 << 1, 1 << 2

# SIE_STATUS
VBUS_DETECTED, LINE_STATE_J, SUSPENDED = 1 << 0, 1 << 2, 1 << 4
RESUME, CONNECTED, SETUP_REC, TRANS_COMPLETE = 1 << 11, 1 << 16, 1 << 17, 1 << 18
BUS_RESET, RX_OVERFLOW, RX_TIMEOUT, DATA_SEQ_ERROR = 1 << 19, 1 << 26, 1 << 27, 1 << 31

INT_VBUS_DETECT, INT_DEV_CONN_DIS, INT_DEV_SUSPEND, INT_DEV_SOF = 1 << 11, 1 << 13, 1 << 14, 1 << 17
INT_OF_STATUS = {
    TRANS_COMPLETE: 1 << 3,
    DATA_SEQ_ERROR: 1 << 5,
    RX_TIMEOUT: 1 << 6,
    RX_OVERFLOW: 1 << 7,
    BUS_RESET: 1 << 12,
    RESUME: 1 << 15,
    SETUP_REC: 1 << 16,
}
INT_OF_REGISTER = {BUFF_STATUS: 1 << 4, EP_ABORT_DONE: 1 << 18, EP_STATUS_STALL_NAK: 1 << 19}
# These latch a change, until the status bit that changed is written to.
ACK_REC = 1 << 30
CHANGE_OF_STATUS = {CONNECTED: INT_DEV_CONN_DIS, SUSPENDED: INT_DEV_SUSPEND}

# The dual-port RAM. A pipe is an endpoint's number x 2, plus 1 for OUT, as in BUFF_STATUS.
BUFFER_CONTROL, EP0_BUFFER, BUFFER_BYTES = 0x80, 0x100, 64
EP_INTERRUPT_ON_STALL, EP_INTERRUPT_PER_DOUBLE_BUFF = 1 << 17, 1 << 28
EP_INTERRUPT_PER_BUFF, EP_DOUBLE_BUFFERED, EP_ENABLE = 1 << 29, 1 << 30, 1 << 31
LENGTH, AVAILABLE, STALL, RESET_SELECTOR, PID, LAST, FULL = 0x3FF, *(1 << n for n in range(10, 16))


class Answer(enum.Enum):
    """How the device would answer a token now."""

    READY = enum.auto()
    NAK = enum.auto()
    STALL = enum.auto()
    SILENCE = enum.auto()


@dataclass
class UsbState(State):
    in_reset: bool = False
    """The host is driving a bus reset."""
    changes: int = 0
    # A bit for each pipe: its next buffer is the second; another buffer is done behind BUFF_STATUS.
    second_buffer: int = 0
    second_done: int = 0
    frames_from_ns: int = 0
    """When the host began to send start-of-frame packets; 0 while it sends none."""
    frame_awaited: bool = False
    frame_raised: bool = False


class Usb(Block[UsbState]):
    """It calls `on_change` when firmware may have changed what the host would see."""

    STATE = UsbState
    REGISTERS: ClassVar = {
        ADDR_ENDP: Register(0xF_007F),
        **dict.fromkeys(range(0x04, 0x40, 4), Register(0x60F_007F)),  # ADDR_ENDP1 to 15
        MAIN_CTRL: Register(0x8000_0003),
        SIE_CTRL: Register(0xFF07_8F4E),
        SIE_STATUS: Register(write_clears=0xFF0E_0000 | RESUME),
        INT_EP_CTRL: Register(0xFFFE),
        EP_ABORT: Register(WORD),
        EP_STALL_ARM: Register(0x3),
        NAK_POLL: Register(0x3FF_03FF, 0x10_0010),
        USB_MUXING: Register(0xF),
        USB_PWR: Register(0x3F),
        USBPHY_DIRECT: Register(0xFF77),
        USBPHY_DIRECT_OVERRIDE: Register(0x9FFF),
        USBPHY_TRIM: Register(0x1F1F, 0x1F1F),
        0x88: Register(),  # a gap, which TinyUSB clears along with the rest
        **dict.fromkeys(INT_OF_REGISTER, Register(write_clears=WORD)),
        **dict.fromkeys((SOF_WR, SOF_RD, BUFF_CPU_SHOULD_HANDLE, INTR, INTS), Register()),
        **dict.fromkeys((INTE, INTF), Register(0xF_FFFF)),
    }
    RP2350_REGISTERS: ClassVar = {
        **REGISTERS,
        MAIN_CTRL: Register(0x8000_0007, PHY_ISO),
        SIE_CTRL: Register(0xFF0F_8F4E, 0x8000),
        USB_MUXING: Register(0x8000_001F, MUXING_TO_PHY),
        0x88: Register(0xFFF, 0xF8),  # LINESTATE_TUNING
        **dict.fromkeys((INTE, INTF), Register(0xFF_FFFF)),
        # A gap, then time stamps, counts of errors and a watchdog for them, which all read 0.
        **dict.fromkeys(range(0x9C, 0x118, 4), Register()),
    }

    def __init__(self, chip: Chip, base: int, clocks: Clocks) -> None:
        super().__init__(chip, base)
        self._clocks = clocks
        # The core tells of each change to a control word, which is otherwise plain RAM.
        control_words = SimpleNamespace(bus_write=lambda *_: self.on_change())
        chip.map(chip.model.memories["USBCTRL_DPRAM"].start, control_words)
        chip.add_alarm("usb frame", self._start_frame)

    # The firmware's side

    def reset(self) -> None:
        super().reset()
        self.on_change()

    def read(self, offset: int) -> int:
        if offset == SIE_STATUS:
            idle = self.attached and not self.state.in_reset
            return self[offset] | idle * LINE_STATE_J | self._vbus * VBUS_DETECTED | STABLE
        if offset == SOF_RD and self.state.frames_from_ns:
            self.state.frame_raised = False
            self.update()
            return (self.chip.now_ns - self.state.frames_from_ns) // FRAME_NS & 0x7FF
        return super().read(offset)

    def bus_write(self, offset: int, value: int, alias: int) -> None:
        if offset == SIE_STATUS:
            for status, change in CHANGE_OF_STATUS.items():
                if value & status:
                    self.state.changes &= ~change
        super().bus_write(offset, value, alias)

    def write(self, offset: int, value: int) -> None:
        self.store(offset, value)
        if offset == BUFF_STATUS:
            again = self.state.second_done & ~self[BUFF_STATUS]
            self.state.second_done ^= again
            self[BUFF_STATUS] |= again
            self[BUFF_CPU_SHOULD_HANDLE] ^= again
        elif offset == EP_ABORT:
            self[EP_ABORT_DONE] |= value
        elif offset == SIE_CTRL and value & START_TRANS and self[MAIN_CTRL] & HOST_NDEVICE:
            self[SIE_STATUS] |= RX_TIMEOUT
        self.update()
        if offset not in (BUFF_STATUS, SIE_STATUS):
            self.on_change()

    def update(self) -> None:
        state, status = self.state, self[SIE_STATUS]
        raised = state.changes | state.frame_raised * INT_DEV_SOF | self._vbus * INT_VBUS_DETECT
        for flag, interrupt in INT_OF_STATUS.items():
            if status & flag:
                raised |= interrupt
        for offset, interrupt in INT_OF_REGISTER.items():
            if self[offset]:
                raised |= interrupt
        self[INTR] = raised
        self[INTS] = raised & self[INTE] | self[INTF]
        self.chip.set_irq("USBCTRL_IRQ", bool(self[INTS]))
        # Only an unset flag needs an alarm, so firmware that never reads SOF_RD costs nothing.
        due_ns = None
        if state.frames_from_ns and not state.frame_raised:
            now_ns = self.chip.now_ns
            due_ns = now_ns + FRAME_NS - (now_ns - state.frames_from_ns) % FRAME_NS
        if bool(due_ns) != state.frame_awaited:
            state.frame_awaited = bool(due_ns)
            self.chip.set_alarm("usb frame", due_ns)

    def _start_frame(self) -> None:
        self.state.frame_awaited = False
        self.state.frame_raised = bool(self.state.frames_from_ns)
        self.update()

    @property
    def _vbus(self) -> bool:
        """No board gives the controller a VBUS pin, so firmware has to force this."""
        return self[USB_PWR] & PWR_VBUS_DETECT_FORCED == PWR_VBUS_DETECT_FORCED

    @property
    def _clocked(self) -> bool:
        return abs(self._clocks.hz("usb") - USB_HZ) <= USB_HZ_TOLERANCE

    # The cable's side

    @property
    def attached(self) -> bool:
        """D+ is pulled up, which is how a host learns that a device is there."""
        if self[USBPHY_DIRECT_OVERRIDE] & DP_PULLUP_EN_OVERRIDE_EN:
            return bool(self[USBPHY_DIRECT] & DIRECT_DP_PULLUP_EN)
        return (
            bool(self[SIE_CTRL] & PULLUP_EN and self[USB_MUXING] & MUXING_TO_PHY)
            and self[MAIN_CTRL] & (CONTROLLER_EN | HOST_NDEVICE | PHY_ISO) == CONTROLLER_EN
            and self._vbus
        )

    def begin_bus_reset(self) -> None:
        self.state.in_reset = True
        self.state.frames_from_ns = 0
        self[SIE_STATUS] = self[SIE_STATUS] & ~SUSPENDED | BUS_RESET
        self.update()

    def end_bus_reset(self) -> None:
        if not self._clocked:
            self.chip.notices.report("USB was started while clk_usb is not 48 MHz")
        self.state.in_reset = False
        self.state.frames_from_ns = self.chip.now_ns
        self._raise_status(CONNECTED)

    def lose_host(self) -> None:
        """With VBUS detection forced, a pulled cable looks like a host that has gone to sleep."""
        self.state.in_reset = False
        self.state.frames_from_ns = 0
        if self.attached and self[SIE_STATUS] & CONNECTED:
            self._raise_status(SUSPENDED)
        else:
            self[SIE_STATUS] &= ~CONNECTED
            self.update()

    def resume(self) -> None:
        """The host has woken, and carries on with no reset."""
        self.state.frames_from_ns = self.chip.now_ns
        self[SIE_STATUS] &= ~SUSPENDED
        self._raise_status(RESUME)

    def hears(self, address: int) -> bool:
        return self._clocked and address == self[ADDR_ENDP] & 0x7F

    def receive_setup(self, packet: bytes) -> None:
        self.chip.usb_dpram[:8] = packet
        self[EP_STALL_ARM] = 0
        self._raise_status(SETUP_REC)

    def answer(self, pipe: int) -> Answer:
        if not self._endpoint_control(pipe) & EP_ENABLE:
            return Answer.SILENCE
        if self[EP_ABORT] >> pipe & 1:
            return Answer.NAK
        if self._word(BUFFER_CONTROL + 4 * pipe) & STALL and (
            pipe > 1 or self[EP_STALL_ARM] >> pipe & 1
        ):
            return Answer.STALL
        wanted = AVAILABLE if pipe & 1 else AVAILABLE | FULL
        return Answer.READY if self._buffer(pipe)[1] & (AVAILABLE | FULL) == wanted else Answer.NAK

    def length(self, pipe: int) -> int:
        return self._buffer(pipe)[1] & LENGTH

    def send_stall(self, pipe: int) -> None:
        if self._endpoint_control(pipe) & EP_INTERRUPT_ON_STALL:
            self[EP_STATUS_STALL_NAK] |= 1 << pipe
            self.update()

    def send(self, pipe: int) -> tuple[int, bytes]:
        """The data toggle and the bytes of an IN pipe that is READY."""
        half, control = self._buffer(pipe)
        start = self._buffer_address(pipe, half)
        data = bytes(self.chip.usb_dpram[start : start + (control & LENGTH)])
        self[SIE_STATUS] |= ACK_REC
        self._complete(pipe, half, control & ~FULL, last=bool(control & LAST))
        return int(bool(control & PID)), data

    def receive(self, pipe: int, toggle: int, data: bytes) -> bool:
        """Take a packet on an OUT pipe that is READY. One with the wrong toggle is dropped."""
        half, control = self._buffer(pipe)
        if toggle != bool(control & PID):
            self._raise_status(DATA_SEQ_ERROR)
            return False
        start = self._buffer_address(pipe, half)
        kept = data[: max(min(control & LENGTH, len(self.chip.usb_dpram) - start), 0)]
        if len(kept) < len(data):
            self[SIE_STATUS] |= RX_OVERFLOW
        self.chip.usb_dpram[start : start + len(kept)] = kept
        last = bool(control & LAST) or len(data) < control & LENGTH
        self._complete(pipe, half, control & ~LENGTH | FULL | len(kept), last=last)
        return True

    def _raise_status(self, flag: int) -> None:
        if not self[SIE_STATUS] & flag:
            self.state.changes |= CHANGE_OF_STATUS.get(flag, 0)
        self[SIE_STATUS] |= flag
        self.update()

    def _word(self, offset: int) -> int:
        return int.from_bytes(self.chip.usb_dpram[offset : offset + 4], "little")

    def _endpoint_control(self, pipe: int) -> int:
        """Endpoint 0 has no such word, so this makes one from its bits in SIE_CTRL."""
        if pipe > 1:
            return self._word(4 * pipe)
        ctrl = self[SIE_CTRL]
        stall = EP_INTERRUPT_ON_STALL if ctrl & EP0_INT_STALL else 0
        return (
            EP_ENABLE | ctrl & (EP0_INT_2BUF | EP0_INT_1BUF | EP0_DOUBLE_BUF) | stall | EP0_BUFFER
        )

    def _buffer(self, pipe: int) -> tuple[int, int]:
        """Which buffer is next, and its half of the buffer control word."""
        word = self._word(BUFFER_CONTROL + 4 * pipe)
        double = self._endpoint_control(pipe) & EP_DOUBLE_BUFFERED and not word & RESET_SELECTOR
        half = self.state.second_buffer >> pipe & 1 if double else 0
        return half, word >> 16 * half & 0xFFFF

    def _buffer_address(self, pipe: int, half: int) -> int:
        return (bits(self._endpoint_control(pipe), 15, 6) + half) * BUFFER_BYTES

    def _complete(self, pipe: int, half: int, control: int, *, last: bool) -> None:
        state, bit, endpoint = self.state, 1 << pipe, self._endpoint_control(pipe)
        offset = BUFFER_CONTROL + 4 * pipe + 2 * half
        struct.pack_into("<H", self.chip.usb_dpram, offset, control & ~(AVAILABLE | RESET_SELECTOR))
        state.second_buffer &= ~bit
        if endpoint & EP_DOUBLE_BUFFERED and not half:
            state.second_buffer |= bit
        if last:
            self[SIE_STATUS] |= TRANS_COMPLETE
        pair_done = endpoint & EP_INTERRUPT_PER_DOUBLE_BUFF and (half or last)
        if endpoint & EP_INTERRUPT_PER_BUFF or pair_done:
            if not self[BUFF_STATUS] & bit:
                self[BUFF_STATUS] |= bit
                self[BUFF_CPU_SHOULD_HANDLE] = self[BUFF_CPU_SHOULD_HANDLE] & ~bit | half << pipe
            elif endpoint & EP_DOUBLE_BUFFERED:
                state.second_done |= bit
        self.update()
