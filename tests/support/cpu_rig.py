"""A bare chip on any engine, whose cores a test loads and runs directly."""

import struct
import zlib

import numpy as np
import pytest

from hwgame.emulator import unicorn_engine
from hwgame.emulator.chip import Chip, compiled_core
from hwgame.hal.board.chips import RP2040, RP2350

ENGINES = ("native", "interpreter", "unicorn")
FLASH, UNCACHED, RAM = 0x1000_0000, 0x1300_0000, 0x2000_0000
FLASH_BYTES = 0x8_0000
DATA, DATA_BYTES = 0x2004_1800, 0x800  # the end of RAM
NS_PER_CYCLE = 8
WORD_CYCLES = 37
SP, LR, PC = 13, 14, 15
LOOP = 0xE7FE  # b .

EDGES = [0, 1, 2, 7, 8, 31, 32, 33, 63, 64, 0x7F, 0x80, 0xFF, 0x100, 0x120, 0x7FFF, 0x8000, 0xFFFF]
EDGES += [0x7FFF_FFFF, 0x8000_0000, 0x8000_0001, 0xFFFF_FFF9, 0xFFFF_FFFE, 0xFFFF_FFFF]
# The ends of the memories, and one register behind each kind of port.
PLACES = [0x3FF8, 0x0FFF_FFF8, 0x13FF_FFF8, 0x1FFF_FFF8, 0x2004_1FF0, 0x2004_1FFC, 0x2103_FFF8]
PLACES += [0x4005_4024, 0x5010_0FF8, 0xD000_0080, 0xE000_ED00]
# The last two leave rounding as it is after a reset, and the last has no flag but "inexact".
FPSCR_MASKS = [0xF7C0_009F, 0xF7C0_0000, 0x0700_0010, 0x0000_0010]
ALL_COPROCESSORS, AUTOMATIC_LAZY_STACKING = 0x00F0_CF03, 0xC000_0004

_FIELDS = {"r": ("u4", 16), "other_sp": "u4", "cycle": "u8", "vtor": "u4"}
_FIELDS |= dict.fromkeys(["pending", "active", "enabled"], "u8")
_FIELDS |= dict.fromkeys([*"nzcv", "thumb", "primask", "spsel", "npriv", "ipsr", "sleep"], "u1")
_M33_FIELDS = {"s": ("u4", 32)}
_M33_FIELDS |= dict.fromkeys(["fpscr", "fpccr", "cpacr", "splim", "ccr", "actlr"], "u4")
_M33_FIELDS |= dict.fromkeys(["itstate", "ge", "q", "fpca", "sfpa", "exclusive"], "u1")


def cpu_type(model):
    """An hw_cpu as numpy sees it, with the fields of its `m33` among the others."""
    ffi, _ = compiled_core(model.name)
    offsets = [ffi.offsetof("hw_cpu", name) for name in _FIELDS]
    offsets += [ffi.offsetof("hw_cpu", "m33", name) for name in _M33_FIELDS]
    fields = _FIELDS | _M33_FIELDS
    layout = {"names": list(fields), "formats": list(fields.values()), "offsets": offsets}
    return np.dtype(layout | {"itemsize": ffi.sizeof("hw_cpu")})


def halfwords(*codes):
    return struct.pack(f"<{len(codes)}H", *codes)


def operands(rng, shape):
    """Edge values, random words, offsets, and pointers both good and bad."""
    inside = DATA + rng.integers(0x40, DATA_BYTES - 0x400, shape)
    kinds = [
        rng.choice(EDGES, shape),
        rng.integers(0, 2**32, shape),
        rng.integers(0, 16, shape) * 4,
        inside & ~3,
        inside & ~3,
        inside,
        rng.choice([FLASH, UNCACHED], shape) + rng.integers(0, 0x4000, shape) * 4,
        rng.choice(PLACES, shape),
    ]
    return np.choose(rng.integers(0, len(kinds), shape), kinds)


def floats(rng, shape):
    """Bits of floats: special, near the ends of every range, and with ties to round."""
    exponents = [
        0,
        0,
        1,
        2,
        63,
        64,
        102,
        103,
        112,
        113,
        142,
        143,
        150,
        157,
        158,
        159,
        190,
        254,
        255,
    ]
    fields = rng.choice([*exponents, *range(120, 135), *[127] * 8], shape)
    cut = rng.choice([0, 0, 0, 10, 11, 12, 20, 22, 23, 23], shape)
    fractions = rng.integers(0, 2**23, shape) >> cut << cut
    fractions ^= rng.choice([0, 0, 0, 0, 1, 2**23 - 1], shape)
    return rng.integers(0, 2, shape) << 31 | fields << 23 | fractions


def random_cpus(rng, addresses, model=RP2040):
    """A privileged core in thread mode at each address."""
    cpus = np.zeros(len(addresses), cpu_type(model))
    cpus["r"] = operands(rng, (len(cpus), 16))
    good_stack = DATA + rng.integers(0x20, 0x100, len(cpus)) * 4
    cpus["r"][:, SP] = np.where(rng.random(len(cpus)) < 0.8, good_stack, cpus["r"][:, SP]) & ~3
    cpus["r"][:, PC] = addresses
    cpus["other_sp"] = DATA + 0x600
    cpus["thumb"] = True
    cpus["enabled"] = 0xFFFF if model is RP2040 else 0xF8F
    for flag in "nzcv":
        cpus[flag] = rng.integers(0, 2, len(cpus))
    if model is RP2350:
        cpus["ge"], cpus["q"] = rng.integers(0, 16, len(cpus)), rng.integers(0, 2, len(cpus))
        cpus["s"] = floats(rng, (len(cpus), 32))
        cpus["fpscr"] = rng.integers(0, 2**32, len(cpus)) & rng.choice(FPSCR_MASKS, len(cpus))
        cpus["cpacr"], cpus["fpccr"] = ALL_COPROCESSORS, AUTOMATIC_LAZY_STACKING
        cpus["fpca"] = cpus["sfpa"] = True
    return cpus


class Rig:
    def __init__(self, engine, *, stop_on_fault=True, model=RP2040):
        self.chip = chip = Chip(
            FLASH_BYTES,
            strict=False,
            stop_on_fault=stop_on_fault,
            shortcuts=True,
            own_rom=False,
            translate_after=int(engine == "native"),
            model=model,
        )
        if engine == "unicorn":
            unicorn_engine.attach(chip)
        hz = 10**9 // NS_PER_CYCLE
        chip.set_clocks(hz, hz, 12_000_000, 12)
        chip.set_resets(0)
        chip.set_xip_timing(WORD_CYCLES)
        chip.hold_core(1, True)
        chip.poke(DATA, np.random.default_rng(0).bytes(DATA_BYTES))
        self.state = chip.state
        self.cpu = chip.state.cpu[0]

    def load(self, address, code):
        self.chip.poke(FLASH + address % FLASH_BYTES if FLASH <= address < RAM else address, code)

    def run(self, cycles):
        """False means that a fault stopped the run."""
        return self.chip.run_until((self.state.now_cycle + cycles) * NS_PER_CYCLE)

    def start(self, address, *registers):
        cpu = self.cpu
        cpu.r[0 : len(registers)] = registers
        cpu.r[SP], cpu.r[PC], cpu.thumb = DATA + 0x400, address, True
        cpu.cycle = self.state.now_cycle

    def step(self, address, *registers):
        """Run one instruction, and return its cycles."""
        self.start(address, *registers)
        before = self.cpu.cycle
        self.run(1)
        return self.cpu.cycle - before

    def write_word(self, address, value):
        """Store through the bus, as firmware does."""
        self.load(DATA, halfwords(0x6008, LOOP))  # str r0, [r1]
        self.step(DATA, value, address)

    def step_each(self, cpus, cycles=1):
        """Run from each state, by default one instruction. An outcome's `cycle` is what it took."""
        state, fault, core = self.state, self.state.fault, self.chip.core
        ffi, lib = self.chip.ffi, self.chip.lib
        cpus = np.frombuffer(bytearray(cpus.tobytes()), cpus.dtype)  # copy() skips unnamed fields
        cpus["cycle"] = starts = state.now_cycle + 1000 * np.arange(len(cpus), dtype="u8")
        live = ffi.buffer(ffi.addressof(self.cpu))
        data = memoryview(ffi.buffer(state.sram))[DATA - RAM :][:DATA_BYTES]
        before, size, pack = cpus.tobytes(), cpus.itemsize, struct.Struct("3I").pack
        after = bytearray()
        for index, (start, end) in enumerate(np.column_stack([starts, starts + cycles]).tolist()):
            live[:] = before[index * size : (index + 1) * size]
            state.now_cycle = start
            stopped = lib.hw_run(core, end * NS_PER_CYCLE)
            cause, address = (fault.cause, fault.address) if stopped else (0, 0)
            after += live
            after += pack(cause, address, zlib.crc32(data))
        layout = [("cpu", cpus.dtype), ("fault", "u4"), ("address", "u4"), ("data_crc", "u4")]
        outcomes = np.frombuffer(after, layout)
        outcomes["cpu"]["cycle"] -= starts
        return outcomes

    def everything(self):
        """The whole state of the chip."""
        return self.chip.ffi.buffer(self.state)[:]


def agreed_outcomes(base, rows, rng, *, repeats, prepare=lambda cpus: None, model=RP2040):
    """Run each row of halfwords `repeats` times in succession, on the interpreter and Unicorn."""
    rows = np.asarray(rows).reshape(len(rows), -1)
    code = np.column_stack([rows, np.full(len(rows), LOOP)]).astype("<u2")
    cpus = random_cpus(rng, np.repeat(base + np.arange(len(code)) * code[0].nbytes, repeats), model)
    prepare(cpus)
    rigs = {engine: Rig(engine, model=model) for engine in ("interpreter", "unicorn")}
    for rig in rigs.values():
        rig.load(base, code.tobytes())
    return agreed(rigs, cpus, np.repeat(rows, repeats, axis=0))


def agreed(rigs, cpus, rows, cycles=1):
    """The outcomes, if all the rigs give the same. `rows` has each case's code, for the report."""
    outcomes = {engine: rig.step_each(cpus, cycles) for engine, rig in rigs.items()}
    reference = outcomes["interpreter"]
    for engine, other in outcomes.items():
        for case in np.flatnonzero(other != reference)[:1]:
            one = slice(case, case + 1)
            with np.printoptions(formatter={"int": hex}):
                pytest.fail(
                    f"{rows[case]} on {cpus[one]}\n"
                    f"interpreter: {reference[one]}\n{engine}: {other[one]}"
                )
        same_state = rigs[engine].everything() == rigs["interpreter"].everything()
        assert same_state, engine
    return reference
