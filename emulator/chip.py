"""The C core as the slow blocks and the parts see it."""

from __future__ import annotations

import functools
import importlib
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from types import TracebackType
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from hwgame.hal import InputError
from hwgame.hal.board.chips import RP2040, RP2350, ChipModel
from hwgame.hal.image.uf2 import SECTOR_BYTES

from ._core import ffi, lib
from .noise import noise
from .notices import Notices
from .responder import Responder
from .timing import LATEST_TIMING

STABLE: int = lib.HW_READ_STABLE
"""OR this into a read that stays the same, with no side effect, until the next write to a slow
block, alarm, ROM call or pause. The core then answers polling loops without calling Python."""

RUN_DC: int = lib.HW_RUN_DC
RUN_IN_RESET: int = lib.HW_RUN_IN_RESET
FULL_LEVEL = 65536
ALIAS_MASK = 0x3000
BLOCK_MASK = ~0x3FFF
UART_RECEIVES = 0x201  # UARTEN and RXE
NEVER = 2**64 - 1

RUN = np.dtype([("start_ns", "u8"), ("end_ns", "u8"), ("offset", "u4"), ("flags", "u4")])
STEP = np.dtype([("time_ns", "u8"), ("level", "u4"), ("carrier", "u4")])
I2S_FRAME = np.dtype([("time_ns", "u8"), ("left", "i4"), ("right", "i4")])

TapListener = Callable[[bytes, NDArray[np.void]], None]
ProbeListener = Callable[[NDArray[np.void]], None]


class Halted(Exception):
    """A debugger has stopped the run. Running to the same time again carries on from there."""


class FrameEnded(Exception):
    """The count of frames has reached the one to stop at."""


class Registers(Protocol):
    """A block of registers. Narrow writes arrive repeated across the word, as on the chip."""

    def bus_read(self, offset: int) -> int: ...

    def bus_write(self, offset: int, value: int, alias: int) -> None:
        """`alias` is 0 for a plain write, 1 for XOR, 2 for set and 3 for clear."""


@dataclass
class Alarm:
    callback: Callable[[], None]
    time_ns: int = NEVER


class Chip:
    """Owns one core instance and routes its callbacks."""

    def __init__(
        self,
        flash_bytes: int,
        *,
        strict: bool,
        stop_on_fault: bool,
        shortcuts: bool,
        own_rom: bool,
        translate_after: int = 0,
        model: ChipModel = RP2040,
    ) -> None:
        self.model = model
        self.is_rp2350 = model is RP2350
        ffi, lib = compiled_core(model.name)
        self.ffi: Any = ffi
        self.lib: Any = lib
        """This chip's build of the core. Constants and types that every build shares may also
        come from `_core`, which is the RP2040's."""
        self._handle = ffi.new_handle(weakref.ref(self))
        callbacks = [lib.on_read, lib.on_write, lib.on_alarm, lib.on_call, lib.on_notice]
        callbacks += lib.on_drain, lib.on_request, lib.on_noise, lib.on_tracepoint
        host = ffi.new("hw_host *", (self._handle, *callbacks))
        self.shortcuts = shortcuts
        options = ffi.new("hw_options *", (stop_on_fault, shortcuts, own_rom, translate_after))
        core = lib.hw_create(flash_bytes, host, options)
        if core == ffi.NULL:
            raise MemoryError
        self.core: Any = ffi.gc(core, lib.hw_destroy)
        self.state: Any = lib.hw_get_state(core)
        self.state.timing = LATEST_TIMING
        self.rom = memoryview(ffi.buffer(lib.hw_rom(core), lib.HW_ROM_BYTES))
        self.flash = memoryview(ffi.buffer(lib.hw_flash(core), flash_bytes))
        self.usb_dpram = memoryview(ffi.buffer(self.state.usb_dpram))
        self.notices = Notices(self, strict=strict)
        self.host_calls: dict[int, Callable[[Any], None]] = {}
        """For each hw_call, and `udf #128` and up in our own ROM. They get the hw_cpu."""
        self.serial_out = bytearray()
        self._blocks: dict[int, Registers] = {}
        self.alarms: dict[str, Alarm] = {}
        self._taps: list[tuple[Any, TapListener]] = []
        self._records: dict[np.dtype[np.void], tuple[Any, ProbeListener]] = {}
        self._on_request: Callable[[], None] = lambda: None
        self._tracepoints: dict[int, Callable[[Any], None]] = {}
        self._error: BaseException | None = None
        self.debug_logic: Callable[[int], bool] | None = None
        """With a probe on, it is told why the core stopped, and says whether the run goes on."""

    @property
    def translator(self) -> Any:
        """Its hw_translator_counts, or None if it is off or the host forbids generated code."""
        return self.lib.hw_translator(self.core) or None

    # Time

    @property
    def now_ns(self) -> int:
        """When the access or alarm being handled happens."""
        return int(self.lib.hw_now_ns(self.core))

    def run_until(self, time_ns: int) -> bool:
        """Run, and hand the parts what they were sent. False means a fault stopped the run."""
        stop = self.lib.hw_run(self.core, time_ns)
        while self.debug_logic and self._error is None and self.debug_logic(stop):
            stop = self.lib.hw_run(self.core, time_ns)
        self.drain()
        if self._error is not None:
            error, self._error = self._error, None
            raise error
        if stop == lib.HW_STOP_DEBUG:
            raise Halted
        if stop == lib.HW_STOP_FRAME:
            raise FrameEnded
        if stop == lib.HW_STOP_STUCK:
            raise ValueError("an event fires for ever")
        return bool(stop != lib.HW_STOP_FAULT)

    @property
    def halted_cores(self) -> int:
        """A bit for each core that a probe holds in Debug state."""
        return sum(1 << cpu.id for cpu in self.state.cpu if cpu.sleep == lib.HW_SLEEP_HALTED)

    def fail(self, error: BaseException) -> None:
        """End the run after this instruction, raising `error` from `run_until`."""
        self._error = self._error or error
        self.lib.hw_request_stop(self.core)

    def add_alarm(self, name: str, callback: Callable[[], None]) -> None:
        """Alarms fire between instructions; those due together fire in the order added."""
        self.alarms[name] = Alarm(callback)

    def set_alarm(self, name: str, time_ns: int | None) -> None:
        alarm, time_ns = self.alarms[name], NEVER if time_ns is None else min(time_ns, NEVER)
        if time_ns != alarm.time_ns:
            alarm.time_ns = time_ns
            self._schedule_alarms()

    def _schedule_alarms(self) -> None:
        self.lib.hw_set_alarm(self.core, min(alarm.time_ns for alarm in self.alarms.values()))

    def _fire_alarm(self) -> None:
        alarm = min(self.alarms.values(), key=lambda alarm: alarm.time_ns)
        alarm.time_ns = NEVER
        self._schedule_alarms()
        alarm.callback()

    def set_tracepoint(self, address: int, listener: Callable[[Any], None] | None) -> None:
        """Hand `listener` the hw_cpu that is about to run the instruction there. None stops that.

        It may look at `r` and at memory, and set tracepoints. The run keeps its cycles and speed.
        """
        points = {at: each for at, each in self._tracepoints.items() if at != address}
        points |= {address: listener} if listener else {}
        if len(points) > lib.HW_TRACEPOINTS:
            raise ValueError("too many tracepoints")
        self._tracepoints = points
        self.lib.hw_set_tracepoints(self.core, list(points), len(points))

    # What slow blocks control

    def map(self, base: int, block: Registers) -> None:
        self._blocks[base] = block

    def reset(self) -> None:
        """Reset the cores and the C blocks, keeping time and RAM. Call it from an alarm."""
        self.lib.hw_reset_chip(self.core)

    def hold_core(self, core: int, held: bool) -> None:
        """A core that is let go starts from the ROM's reset vector. Call it from an alarm."""
        self.lib.hw_hold_core(self.core, core, held)

    def set_irq(self, irq: str, level: bool) -> None:
        self.lib.hw_set_irq(self.core, self.model.irqs[irq], level)

    def set_nmi_mask(self, core: int, irqs: int) -> None:
        self.lib.hw_set_nmi_mask(self.core, core, irqs)

    def set_dreq(self, dreq: int, transfers: int) -> None:
        """How many DMA transfers the block can serve now. Each transfer takes one off."""
        self.lib.hw_set_dreq(self.core, dreq, transfers)

    def set_resets(self, held: int) -> None:
        """RESETS.RESET. The core resets its own blocks, and refuses access to any held block."""
        self.lib.hw_set_resets(self.core, held)

    def set_clocks(self, sys_hz: int, peri_hz: int, ref_hz: int, ref_cycles_per_tick: int) -> None:
        """A stopped clk_peri or watchdog tick is 0. For a stopped clk_sys, use `set_dormant`."""
        self.lib.hw_set_clocks(self.core, sys_hz, peri_hz, ref_hz, ref_cycles_per_tick)

    def set_dormant(self, dormant: bool) -> None:
        """Halt the cores. A GPIO dormant-wake event or the RTC's interrupt also ends it."""
        self.lib.hw_set_dormant(self.core, dormant)

    def set_xip_timing(self, word_cycles: int) -> None:
        """Extra cycles for a cache miss or an uncached read. With 0, reading flash faults."""
        self.lib.hw_set_xip_timing(self.core, word_cycles)

    def set_xip_chaining(self, data_cycles: int, header_cycles: int, page_words: int) -> None:
        """The RP2350's: the cost of a further word, and what a transfer that goes on saves."""
        xip = self.state.xip
        xip.data_cycles, xip.header_cycles, xip.page_words = data_cycles, header_cycles, page_words
        xip.next_word = 0

    def flush_xip(self, *, enable: bool) -> None:
        self.lib.hw_flush_xip(self.core, enable)

    def flash_changed(self) -> None:
        """Call after writing to `flash`, so that code decoded from it is dropped."""
        self.lib.hw_flash_changed(self.core)

    def read_sectors(self) -> set[int]:
        """The flash offset of each sector that has been read through XIP."""
        read, offsets = self.lib.hw_flash_read(self.core), range(0, len(self.flash), SECTOR_BYTES)
        return {offset for number, offset in enumerate(offsets) if read[number]}

    def set_qspi_inputs(self, levels: int) -> None:
        """What SIO's GPIO_HI_IN reads."""
        self.state.sio.hi_in = levels

    # Memory

    def peek(self, address: int, size: int) -> bytes:
        if 0 <= address < 2**32 and 0 <= size <= max(len(self.flash), self.lib.HW_SRAM_BYTES):
            out = self.ffi.new("uint8_t[]", size)
            if self.lib.hw_peek(self.core, address, out, size):
                return bytes(self.ffi.buffer(out))
        raise InputError(f"{size} bytes at {address:#010x} are not all in ROM, flash or RAM")

    def poke(self, address: int, data: bytes) -> None:
        if not (0 <= address < 2**32 and self.lib.hw_poke(self.core, address, data, len(data))):
            raise InputError(f"{len(data)} bytes at {address:#010x} are not all in flash or RAM")

    def guard_stacks(self, floors: Callable[[], Iterable[int]]) -> None:
        """A stack that grows down to a floor is a fault. Any past the core's limit are left out."""
        core, lib = self.core, self.lib

        def give_floors(_: object) -> None:
            kept: list[int] = []
            with suppress(InputError):  # damaged symbols must not end the run
                kept = sorted(islice(floors(), lib.HW_STACK_FLOORS))
            lib.hw_guard_stacks(core, kept or [0], len(kept))

        self.host_calls[lib.HW_CALL_STACK_FLOORS] = give_floors
        lib.hw_guard_stacks(self.core, ffi.NULL, 0)

    def spare_main_stacks(self) -> None:
        """Let them overflow, as on the chip. For a profile, which reports how far they go."""
        self.lib.hw_spare_main_stacks(self.core)

    def empty_stack(self, core: int) -> None:
        """Make room for handlers, on a core whose program will not go on."""
        cpu = self.state.cpu[core]
        cpu.m33.splim = cpu.m33.other_splim = 0
        if cpu.spsel:
            cpu.r[13], cpu.spsel = cpu.other_sp, False
        else:
            cpu.r[13] = cpu.stack_top or self.model.memories["SRAM"].stop

    # Pins

    def drive_pin(self, pin: int, level: bool | None) -> None:
        """Drive a pin from outside, or let it go. The chip's own output is stronger."""
        self.lib.hw_drive_pin(self.core, pin, -1 if level is None else level)

    def pin_level(self, pin: int) -> float:
        """0 to 1; for a PWM output, or a fast wave from PIO, its duty."""
        return int(self.lib.hw_pin_level(self.core, pin)) / FULL_LEVEL

    def tap_spi(
        self,
        listener: TapListener,
        *,
        sck: int | None,
        mosi: int | None,
        cs: int | None,
        dc: int | None,
        reset: int | None,
    ) -> None:
        """Hand `listener` the bytes clocked in while CS is low, in batches of any size.

        It gets the bytes and an array of RUN records. A run starts at its `offset` and ends where
        the next begins. A new run starts when D/C or reset changes, after a pause on the wire, and
        with each batch.
        """
        pins = (lib.HW_NO_PIN if pin is None else pin for pin in (sck, mosi, cs, dc, reset))
        self._taps.append((self.lib.hw_add_tap(self.core, *pins), listener))

    def slow_cores(self) -> None:
        """From now on code takes a quarter longer, as it may after a rebuild."""
        self.lib.hw_slow_cores(self.core)

    def count_panel_byte(self, *, is_data: bool) -> None:
        """For counting frames at a display that is not on SPI."""
        self.lib.hw_tap_byte(self.core, is_data)

    def attach_responder(
        self, listener: Callable[[bytes], None], *, sck: int, mosi: int, miso: int, cs: int
    ) -> Responder:
        """Hand `listener` each request that comes while CS is low. A chip can have one."""
        responder = Responder(weakref.proxy(self))
        self._on_request = lambda: listener(responder.request())
        self.lib.hw_add_responder(self.core, sck, mosi, miso, cs)
        return responder

    def let_panel_answer(self, miso: int | None, reply: Callable[[], tuple[int, int]]) -> None:
        """`reply` gives the answer to the read command that the first tap heard, and its bits."""

        def answer(_: object) -> None:
            self.drain()
            value, bits = reply()
            self.state.tap[0].reply, self.state.tap[0].reply_bits = value << 32 - bits, bits

        self = weakref.proxy(self)
        self.host_calls[lib.HW_CALL_PANEL_READ] = answer
        self.lib.hw_let_panel_answer(self.core, lib.HW_NO_PIN if miso is None else miso)

    def probe_pin(self, listener: ProbeListener, pin: int, gate: int | None = None) -> None:
        """Hand `listener` STEP records: each change of the pin's level, from 0 to FULL_LEVEL.

        PWM above 18 kHz gives its duty, with `carrier` set; anything slower gives its edges. Two
        cores can put steps up to a few microseconds out of order, or ahead of the run's end.
        The level is 0 while the pin `gate` is low.
        """
        gate = lib.HW_NO_PIN if gate is None else gate
        self._records[STEP] = self.lib.hw_add_probe(self.core, pin, gate), listener

    def tap_i2s(self, listener: ProbeListener, *, bclk: int, lrclk: int, data: int) -> None:
        """Hand `listener` I2S_FRAME records: each pair of 16-bit samples that differs from the
        pair before, at the time of its last bit. A chip can have one such tap.
        """
        self._records[I2S_FRAME] = self.lib.hw_add_i2s(self.core, bclk, lrclk, data), listener

    def send_serial(self, data: bytes | bytearray) -> int:
        """Queue bytes for UART0's receive wire; returns how many there was room for."""
        log = self.lib.hw_serial(self.core)
        taken = data[: lib.HW_SERIAL_BYTES - log.in_count]
        for index, byte in enumerate(taken, log.in_head + log.in_count):
            log.in_ring[index % lib.HW_SERIAL_BYTES] = byte
        log.in_count += len(taken)
        self.lib.hw_serial_filled(self.core)
        return len(taken)

    def uart_is_sending(self) -> bool:
        return bool(self.state.uart[0].sending)

    def uart_is_receiving(self) -> bool:
        return bool(self.state.uart[0].cr & UART_RECEIVES == UART_RECEIVES)

    def recall_serial(self) -> bytes:
        """Take back the bytes that have not yet started down UART0's receive wire."""
        log = self.lib.hw_serial(self.core)
        places = range(log.in_head, log.in_head + log.in_count)
        log.in_count = 0
        return bytes(log.in_ring[place % lib.HW_SERIAL_BYTES] for place in places)

    def drain(self) -> None:
        for log, on_bytes in self._taps:
            if log.run_count:
                runs = np.frombuffer(self.ffi.buffer(log.runs), RUN, log.run_count).copy()
                data = self.ffi.buffer(log.bytes, log.byte_count)[:]
                log.run_count = log.byte_count = 0
                on_bytes(data, runs)
        for kind, (log, on_records) in self._records.items():
            if log.count:
                records = np.frombuffer(self.ffi.buffer(log.records), kind, log.count).copy()
                log.count = 0
                on_records(records)
        self.drain_serial()

    def drain_serial(self) -> None:
        serial = self.lib.hw_serial(self.core)
        self.serial_out += self.ffi.buffer(serial.out, serial.out_count)
        serial.out_count = 0


def _chip(context: Any) -> Chip:
    chip: Chip = ffi.from_handle(context)()
    return chip


def _on_error(_: object, error: BaseException, traceback: TracebackType | None) -> None:
    """An exception in a callback, Ctrl-C included, ends the run and is raised."""
    if traceback is not None:
        _chip(traceback.tb_frame.f_locals["context"]).fail(error)


_CALLBACKS: list[Callable[..., object]] = []
_callback = _CALLBACKS.append


@functools.cache
def compiled_core(chip_name: str) -> tuple[Any, Any]:
    """The `ffi` and `lib` of the core that was compiled for this chip."""
    suffix = "" if chip_name == RP2040.name else f"_{chip_name.lower()}"
    module = importlib.import_module(f"._core{suffix}", __package__)
    for function in _CALLBACKS:
        module.ffi.def_extern(onerror=_on_error)(function)
    return module.ffi, module.lib


@_callback
def on_read(context: Any, address: int) -> int:
    chip = _chip(context)
    block = chip._blocks.get(address & BLOCK_MASK)
    if block is None:
        chip.notices.from_core(lib.HW_NOTICE_UNMODELLED_READ, address)
        return STABLE
    return block.bus_read(address & 0xFFF)


@_callback
def on_write(context: Any, address: int, value: int) -> None:
    chip = _chip(context)
    block = chip._blocks.get(address & BLOCK_MASK)
    if block is None:
        chip.notices.from_core(lib.HW_NOTICE_UNMODELLED_WRITE, address)
    else:
        block.bus_write(address & 0xFFF, value, (address & ALIAS_MASK) >> 12)


@_callback
def on_alarm(context: Any) -> None:
    _chip(context)._fire_alarm()


@_callback
def on_call(context: Any, core: int, number: int) -> None:
    chip = _chip(context)
    if number in chip.host_calls:
        chip.host_calls[number](chip.state.cpu[core])


@_callback
def on_notice(context: Any, kind: int, address: int) -> None:
    _chip(context).notices.from_core(kind, address)


@_callback
def on_drain(context: Any) -> None:
    _chip(context).drain()


@_callback
def on_request(context: Any) -> None:
    _chip(context)._on_request()


@_callback
def on_noise(context: Any, index: int) -> int:
    return noise(_chip(context).state.adc_inputs.seed, "adc", index)


@_callback
def on_tracepoint(context: Any, core: int) -> None:
    chip = _chip(context)
    cpu = chip.state.cpu[core]
    chip._tracepoints[cpu.r[15]](cpu)
