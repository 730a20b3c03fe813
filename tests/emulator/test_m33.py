"""The Cortex-M33, running self-checking firmware."""

import time

import pytest

from hwgame.emulator.snapshot import capture, restore
from support.cases import MS, Case, cases


def start(name, **options):
    return Case("m33.c", name, board="pico2", layout="rp2350", stop_on_fault=False, **options)


def outcome(machine):
    cycles = [cpu.cycle for cpu in machine.chip.state.cpu]
    return cycles, machine.read_memory(0x2000_0000, 0x8_2000)


@cases("m33.c")
def test_case(case):
    ways = ({}, {"shortcuts": False, "engine": "interpreter"}, {"engine": "unicorn"})
    native, *others = (outcome(start(case, **way).finish().machine) for way in ways)
    assert [other == native for other in others] == [True, True]


@pytest.mark.parametrize("name", ["waits_on_pins", "waits_on_a_lock"])
def test_a_wait_is_skipped(name):
    """To run these 3 billion cycles would take many seconds."""
    case, started = start(name, args=[180]), time.process_time()
    case.machine.run_until(20 * MS)
    case.machine.chip.set_clocks(10**9, 10**9, 12_000_000, 12)
    assert case.run_for(3100 * MS)
    assert time.process_time() - started < 2


def test_a_snapshot_holds_floats_that_are_yet_to_be_stacked():
    first, second = start("plays").machine, start("plays").machine
    m33 = first.chip.state.cpu[0].m33
    while not m33.fpccr & 1:
        first.run_until(first.time_ns + 500)
    restore(second, capture(first))
    for machine in (first, second):
        machine.run_until(20 * MS)
    same = outcome(first) == outcome(second)
    assert same
    assert list(second.chip.state.cpu[0].m33.s) == list(m33.s) != [0] * 32
