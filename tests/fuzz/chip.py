"""Random instructions and register accesses, on both cores of a machine that is already busy."""

import struct
from contextlib import nullcontext, suppress

from hwgame.emulator import machine as engines
from hwgame.emulator._core import lib
from hwgame.emulator.fault import MachineFault
from hwgame.emulator.machine import Machine
from hwgame.emulator.parts import open_sd
from hwgame.emulator.profiler import Profiler
from hwgame.hal import InputError, find_board, load_image
from hwgame.hal.debug.backtrace import with_callers
from support.cases import MS, Case
from support.cpu_rig import ALL_COPROCESSORS
from support.lab import lab

from . import programs
from .mutate import number

SP, LR = 13, 14
CODE = (0x2003_0000, 0x1002_0000, 0x1302_0000)  # RAM, flash, and flash past the cache
TABLES, STACKS, CORE_STRIDE = 0x2003_1000, 0x2003_8000, 0x400
VECTORS, HANDLER = 0x2003_2000, 0x2003_2200
HANDLER_CODE = (0x4802, 0x2100, 0x43C9, 0x6001, 0x4770, 0, 0xE180, 0xE000)  # mask all, and return
ROM_TABLES = (0x14, 0x16)


def busy_machines(folder):
    """Between them they have each kind of part, and each of the core's bulk paths at work."""
    (folder / "card.img").write_bytes(bytes(4096))
    options = {"strict": False, "stop_on_fault": False}
    machines = []
    for name in ("picopad", "sprig", "thumby"):
        board = find_board(name)
        card = open_sd(folder / "card.img") if board.sd else None
        machine = Machine(load_image(lab(name), board.flash_bytes), board, sd=card, **options)
        machine.run_until(350 * MS)
        machine.set_button("b", True)
        machine.run_until(385 * MS)
        machines.append(machine)
    for source, name, board, time_ms in (
        ("pio_parts.c", "frames_by_dma", "picopad", 300),
        ("busy_game.c", "", "picopad", 300),
        ("usb.c", "echoes", "pico", 200),
    ):
        machines.append(Case(source, name, args=[99], board=board, **options).machine)
        machines[-1].run_until(time_ms * MS)
    return machines


def run_briefly(machine, cycles):
    """Returns False after a fault, with the core that took it ready to go on."""
    duration_ns = min(cycles * 10**9 // machine.chip.state.sys_hz + 1, 2 * MS)
    try:
        machine.run_until(machine.time_ns + duration_ns)
    except MachineFault as crash:
        machine.fault = None
        if cycles % 16 == 0:
            with_callers(crash.fault, machine, None)
        machine.chip.hold_core(crash.fault.core, True)
        machine.chip.hold_core(crash.fault.core, False)
        return False
    return True


def look_and_listen(machine):
    machine.picture(), machine.leds(), machine.take_sound(), machine.take_serial()


def start_program(chance, machine):
    chip, core, kind = machine.chip, chance.randrange(2), chance.randrange(20)
    cpu, table = chip.state.cpu[core], b""
    if cpu.sleep == lib.HW_SLEEP_HELD or cpu.ipsr or cpu.npriv or cpu.mpu.ctrl:
        chip.hold_core(core, True)
        chip.hold_core(core, False)
    if kind < 13:
        code, table = programs.register_program(chance, machine.board)
        cpu.r[7] = TABLES + core * CORE_STRIDE
        chip.poke(cpu.r[7], table)
    else:
        code = programs.instructions(chance) if kind < 19 else programs.SLEEP
        cpu.r[0:8] = [programs.operand(chance) % 2**32 for _ in range(8)]
    in_flash = chance.random() < 0.1 and chip.state.xip.word_cycles
    start = CODE[chance.randint(1, 2) if in_flash else 0] + core * CORE_STRIDE
    start += 0x100_0000 * (
        chip.is_rp2350 and start >> 24 == 0x13
    )  # its uncached view is further up
    chip.poke(start, struct.pack(f"<{len(code)}H", *code))
    cpu.r[SP], cpu.r[LR], cpu.thumb = STACKS + core * CORE_STRIDE, start | 1, True
    cpu.vtor = VECTORS
    if chip.is_rp2350:
        cpu.m33.cpacr, cpu.m33.splim, cpu.m33.itstate = ALL_COPROCESSORS, 0, 0
    chip.lib.hw_debug_jump(chip.core, core, _rom_routine(chance, chip) if kind == 19 else start)


def _rom_routine(chance, chip):
    """One of the ROM's functions, or any of its instructions, with whatever arguments."""
    if chance.random() < 0.5:
        return chance.randrange(0, 0x1000, 2)
    (table,) = struct.unpack_from("<H", chip.rom, ROM_TABLES[0])
    entry_bytes = 6 if chip.is_rp2350 else 4
    return struct.unpack_from("<H", chip.rom, table + entry_bytes * chance.randint(1, 14) - 2)[0]


def prepare(chance, machine):
    machine.listen(chance.random() < 0.7)
    machine.write_memory(programs.BUFFER, chance.randbytes(0x400))
    vectors = machine.chip.model.counts["EXCEPTIONS"]
    machine.write_memory(VECTORS, struct.pack("<I", HANDLER | 1) * vectors)
    machine.write_memory(HANDLER, struct.pack("<8H", *HANDLER_CODE))


def disturb(chance, machine):
    kind = chance.randrange(8)
    if kind == 0 or machine.chip.state.dormant or machine.chip.state.sys_hz < 10**6:
        machine.reset()
        machine.run_until(machine.time_ns + MS // 10)
    elif kind == 1:
        machine.send_serial(chance.randbytes(40))
    elif kind == 2:
        machine.plug_usb(chance.random() < 0.5)
    elif kind == 3 and machine.board.buttons:
        machine.set_button(chance.choice(list(machine.board.buttons)), chance.random() < 0.5)
    look_and_listen(machine)


class Cores:
    def __init__(self, folder):
        engines.TRANSLATE_AFTER = 1  # so that the random programs run as generated code
        self.machines = busy_machines(folder)

    def cases(self, chance):
        machine, profiler = chance.choice(self.machines), None
        prepare(chance, machine)
        mode = chance.randrange(10)
        if mode < 3:
            starts = [base + offset for base in sorted(CODE) for offset in range(0, 0x800, 16)]
            functions = [(start, start + chance.choice((2, 8, 16))) for start in starts]
            profiler = Profiler(machine.chip, functions, CODE[0], CODE[0] + 16)
        elif mode == 3:
            from hwgame.emulator.unicorn_engine import attach

            attach(machine.chip)
        while True:
            start_program(chance, machine)
            ran = False
            with suppress(InputError) if machine.chip.is_rp2350 else nullcontext():  # as for HSTX
                ran = run_briefly(machine, 150 + number(chance, chance.choice((8, 8, 10, 13))))
            # Or a snapshot of honest firmware would be refused.
            failed = machine.chip.lib.hw_check_state(machine.chip.state, machine.time_ns)
            assert not failed, machine.chip.ffi.string(failed)
            if chance.random() < 0.02:
                disturb(chance, machine)
                if profiler:
                    profiler.take_gains(), profiler.take_frame_marks(), profiler.instructions()
                    profiler.take_audio_samples(), profiler.nodes()
            yield ran


class Rp2350Cores(Cores):
    def __init__(self, _):
        engines.TRANSLATE_AFTER = 1
        self.machines = []
        for name in ("picopad2", "thumby-color"):
            board = find_board(name)
            image = load_image(lab(name), board.flash_bytes, board.chip)
            self.machines.append(Machine(image, board, strict=False, stop_on_fault=False))
            self.machines[-1].run_until(385 * MS)
