"""Random programs on both cores, with interrupts, leave every engine in the same state."""

import struct

import numpy as np
import pytest

from hwgame.emulator._core import lib
from hwgame.hal.board.chips import RP2040, RP2350
from support.cpu_rig import ENGINES, FLASH, PC, RAM, UNCACHED, Rig, halfwords, random_cpus
from support.thumb2 import FLOAT_GROUPS, INTEGER_GROUPS, encodings

CODE_BYTES = 0x800
SYSTICK_ON = 0b111
MPU_ON_WITH_DEFAULT_MAP = 0b101
READ_ONLY = 0b110
READ_ONLY_256_BYTES = 6 << 24 | 7 << 1 | 1


def rom(base):
    """Handlers that return at once. HardFault's resumes in the code, an instruction further on."""
    other, hard_fault = 0xC1, 0xC3
    vectors = struct.pack("<48I", 0, other, other, hard_fault, *[other] * 44)
    handlers = halfwords(
        0x4770,  # bx lr
        0x9806,  # ldr r0, [sp, #24]
        0x3002,  # adds r0, #2
        0x0540,  # lsls r0, #21
        0x0D40,  # lsrs r0, #21
        0x4903,  # ldr r1, =base
        0x4308,  # orrs r0, r1
        0x9006,  # str r0, [sp, #24]
        0x2001,  # movs r0, #1
        0x0600,  # lsls r0, #24
        0x9007,  # str r0, [sp, #28]
        0x4770,  # bx lr
    )
    return vectors + handlers + struct.pack("<I", base)


def random_code(rng):
    """Any halfword, but with fewer and shorter branches, so that more of the code runs."""
    code = rng.integers(0, 0x10000, CODE_BYTES // 2)
    calm = (code >= 0xD000) & (rng.random(len(code)) < 0.7)
    code[calm] = rng.integers(0, 0x4400, calm.sum())
    code[code >> 11 == 0x1C] &= 0xE01F
    for index in rng.integers(0, len(code) - 1, 20):
        code[index : index + 2] = 0xF000, 0xF800 | rng.integers(0, 40)  # bl
    return code.astype("<u2").tobytes()


def random_thumb2(rng):
    """The same, with 32-bit instructions and IT blocks all through it."""
    code = np.frombuffer(bytearray(random_code(rng)), "<u2")
    patterns = [*INTEGER_GROUPS.values(), *FLOAT_GROUPS.values()]
    wide = np.concatenate([encodings(rng, pattern, 8) for pattern in patterns])
    for index, row in zip(rng.integers(0, len(code) - 1, len(wide)), wide, strict=True):
        code[index : index + 2] = row
    code[rng.integers(0, len(code), 60)] = 0xBF00 | rng.integers(0, 0xE0, 60)
    return code.tobytes()


def run_episode(rig, base, code, cpus, seed):
    ffi = rig.chip.ffi
    rig.load(base, code)
    for core in range(2):
        cpu = rig.state.cpu[core]
        ffi.buffer(ffi.addressof(cpu))[:] = cpus[core : core + 1].tobytes()
        cpu.id, cpu.cycle = core, rig.state.now_cycle
    if seed % 2:
        registers = list(rig.cpu.r)
        rig.write_word(0xE000_E014, 150 + seed)
        rig.write_word(0xE000_E010, SYSTICK_ON)
        rig.cpu.r = registers
    if seed % 5 == 0 and rig.chip.model is RP2350:
        mpu = rig.cpu.mpu
        mpu.ctrl, mpu.rbar[0], mpu.rasr[0] = MPU_ON_WITH_DEFAULT_MAP, base | READ_ONLY, base | 0xE1
    elif seed % 5 == 0:
        mpu = rig.cpu.mpu
        mpu.ctrl, mpu.rbar[0], mpu.rasr[0] = MPU_ON_WITH_DEFAULT_MAP, base, READ_ONLY_256_BYTES
    rig.run(30_000 if base == UNCACHED else 5000)


@pytest.mark.parametrize("base", [FLASH, RAM, UNCACHED], ids=["flash", "ram", "alias"])
@pytest.mark.parametrize("model", [RP2040, RP2350], ids=["m0plus", "m33"])
def test_random_programs(model, base, seeds=range(40)):
    rigs = [Rig(engine, stop_on_fault=False, model=model) for engine in ENGINES]
    for rig in rigs:
        rig.chip.rom[: len(rom(base))] = rom(base)
    causes = set()
    for seed in seeds:
        rng = np.random.default_rng([base, seed])
        code = random_code(rng) if model is RP2040 else random_thumb2(rng)
        cpus = random_cpus(rng, base + rng.integers(0, CODE_BYTES // 2, 2) * 2, model)
        cpus["r"][:, 6:8] = base + rng.integers(0, CODE_BYTES // 4, (2, 2)) * 4  # at the code
        for rig in rigs:
            run_episode(rig, base, code, cpus, seed)
        assert len({tuple((cpu.r[PC], cpu.cycle) for cpu in r.state.cpu) for r in rigs}) == 1, seed
        same_state = len({rig.everything() for rig in rigs}) == 1
        assert same_state, seed
        causes.add(rigs[0].state.fault.cause)
    assert len(causes - {lib.HW_FAULT_NONE}) >= 3
