"""The translator's own promises. tests/fuzz/translator.py compares its instructions."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hwgame.hal.board.chips import RP2040, RP2350
from support.cpu_rig import (
    DATA,
    FLASH,
    FLASH_BYTES,
    LOOP,
    RAM,
    Rig,
    agreed,
    halfwords,
    random_cpus,
)

EACH_CHIP = pytest.mark.parametrize("model", [RP2040, RP2350], ids=["m0plus", "m33"])
EACH_MEMORY = pytest.mark.parametrize("base", [FLASH, RAM], ids=["flash", "ram"])
# Adds the literal after it to r0, for ever.
SUMMING = halfwords(0x4901, 0x1840, 0xE7FC, 0, 3, 0)


def pair(model, base, code):
    rigs = {engine: Rig(engine, model=model) for engine in ("native", "interpreter")}
    for rig in rigs.values():
        rig.load(base, code)
        rig.start(base)
    return rigs


def run_alike(rigs, cycles):
    for rig in rigs.values():
        assert rig.run(cycles)
    same_state = rigs["native"].everything() == rigs["interpreter"].everything()
    assert same_state
    return rigs["native"].chip.translator


@EACH_CHIP
@EACH_MEMORY
def test_a_busy_loop_runs_as_generated_code(model, base):
    rigs = pair(model, base, SUMMING)
    assert run_alike(rigs, 1_000_000).interpreted_cycles < 1000
    assert rigs["interpreter"].chip.translator is None


@EACH_CHIP
@EACH_MEMORY
@pytest.mark.parametrize(("offset", "change"), [(2, 0x1A40), (8, 77)], ids=["code", "literal"])
def test_a_change_to_translated_code_takes_effect(model, base, offset, change):
    rigs, untouched = pair(model, base, SUMMING), pair(model, base, SUMMING)
    run_alike(rigs, 5000)
    for rig in rigs.values():
        rig.load(base + offset, halfwords(change))
    run_alike(rigs, 5000)
    run_alike(untouched, 10_000)
    assert rigs["native"].cpu.r[0] != untouched["native"].cpu.r[0]


@EACH_CHIP
def test_code_that_keeps_rewriting_itself_is_soon_left_to_the_interpreter(model):
    code = halfwords(
        0x3201,  # adds r2, #1
        0x7022,  # strb r2, [r4]       the operand of the next instruction
        0x3000,  # adds r0, #0
        0x2320,  # movs r3, #32
        0x3B01,  # subs r3, #1
        0xD1FD,  # bne back
        0xE7F8,  # b start
    )
    rigs = pair(model, RAM, code)
    for target in (DATA, RAM + 4):
        for rig in rigs.values():
            rig.cpu.r[4] = target
        flushes = run_alike(rigs, 100_000).flushes
    assert 0 < flushes == run_alike(rigs, 1_000_000).flushes


def test_a_full_code_cache_is_emptied():
    code = np.full(FLASH_BYTES // 2, 0x3001, "<u2")  # adds r0, #1
    code[-2:] = 0x4708, LOOP  # bx r1
    rigs = pair(RP2040, FLASH, code.tobytes())
    for rig in rigs.values():
        rig.cpu.r[1] = FLASH + 1
    counts = run_alike(rigs, 16_000_000)
    assert counts.instructions > len(code)
    assert counts.flushes


@EACH_CHIP
def test_generated_code_reaches_nothing_beyond_the_ends_of_memory(model):
    """ldr, ldrh, ldrb, str, strh, strb, ldm and stm, at each address near an end."""
    accesses = [0x6808, 0x8808, 0x7808, 0x6008, 0x8008, 0x7008, 0xC9FC, 0xC1FC]
    sram = model.memories["SRAM"]
    ends = [0, FLASH, FLASH + FLASH_BYTES, RAM, sram.stop, RAM + FLASH_BYTES * 2, 1 << 31]
    addresses = [DATA] * 4 + [(end + near) % 2**32 for end in ends for near in range(-32, 9)]
    rows = np.array([[0xBF00, access, LOOP, LOOP] for access in accesses], "<u2")
    rigs = pair(model, FLASH, rows.tobytes())
    starts = np.repeat(FLASH + 8 * np.arange(len(rows)), len(addresses))
    cpus = random_cpus(np.random.default_rng(0), starts, model)
    cpus["r"][:, 1] = np.tile(addresses, len(rows))
    faults = agreed(rigs, cpus, np.repeat(rows, len(addresses), axis=0), 100)["fault"]
    assert 0.3 < np.mean(faults != 0) < 0.9
    assert rigs["native"].chip.translator.instructions >= 2 * len(rows)


def test_the_comparison_of_engines_can_fail():
    rigs = pair(RP2040, RAM, SUMMING)
    rigs["native"].load(RAM + 8, halfwords(4))
    with pytest.raises(pytest.fail.Exception, match="native"):
        agreed(rigs, random_cpus(np.random.default_rng(0), [RAM]), [[]], 100)


# A seccomp filter, by which mmap() and mprotect() refuse any rights that include all of argv[1].
WITH_RIGHTS_REFUSED = """
import ctypes, struct, sys
from support.cpu_rig import RAM, Rig
rig, rights = Rig("native"), int(sys.argv[1])
LOAD, AND, IF_EQUAL, RETURN, MMAP, MPROTECT = 0x20, 0x54, 0x15, 0x06, 9, 10
rules = [(LOAD, 0, 0, 0), (IF_EQUAL, 1, 0, MMAP), (IF_EQUAL, 0, 4, MPROTECT), (LOAD, 0, 0, 32),
         (AND, 0, 0, rights), (IF_EQUAL, 0, 1, rights), (RETURN, 0, 0, 0x50001),
         (RETURN, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
prctl, program = ctypes.CDLL(None).prctl, struct.pack("HP", len(rules), ctypes.addressof(code))
assert not prctl(38, 1, 0, 0, 0) and not prctl(22, 2, program, 0, 0)
rig.load(RAM, bytes.fromhex(sys.argv[2]))
rig.start(RAM)
rig.run(100_000)
print(rig.cpu.r[0], rig.chip.translator is not None)
"""


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="seccomp")
@pytest.mark.parametrize(("rights", "translates"), [(6, True), (4, False)], ids=["wx", "x"])
def test_a_host_may_forbid_writable_code_or_all_new_code(rights, translates):
    result = subprocess.run(
        [sys.executable, "-c", WITH_RIGHTS_REFUSED, str(rights), SUMMING.hex()],
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
        capture_output=True,
        text=True,
        check=True,
    )
    assert result.stdout.split() == ["60000", str(translates)]
