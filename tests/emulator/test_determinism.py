"""A run depends on the firmware, the seed and the inputs, and on nothing else."""

import functools
import hashlib
import random

import numpy as np
import pytest

from support.cases import MS, Case

PRESS_NS, RELEASE_NS, END_NS = 40 * MS + 123, 61 * MS + 7, 90 * MS
RAM, RAM_BYTES = 0x2000_0000, 0x4_2000
EACH_CORE_COUNT = pytest.mark.parametrize("cores", [1, 2])


def digest(data):
    return hashlib.sha256(data).hexdigest()[:16]


def play(cores, pauses_ns=(), **options):
    """Run tests/firmware/busy_game.c, and look at the machine at each pause."""
    machine = Case("busy_game.c", args=[cores == 2], board="picopad", **options).machine
    machine.listen(True)
    sound, serial = [], b""
    for index, time_ns in enumerate(sorted({*pauses_ns, PRESS_NS, RELEASE_NS, END_NS})):
        machine.run_until(time_ns)
        sound.append(machine.take_sound())
        serial += machine.take_serial()
        if index % 50 == 0:
            machine.picture(), machine.leds()
        if time_ns in (PRESS_NS, RELEASE_NS):
            machine.set_button("a", time_ns == PRESS_NS)
    samples, picture = np.concatenate(sound), machine.picture()
    assert samples.std() > 100
    assert picture.any(axis=2).mean() > 0.5
    return {
        "cycles": machine.cycles,
        "registers": [list(cpu.r) for cpu in machine.chip.state.cpu],
        "serial": serial,
        "ram": digest(machine.read_memory(RAM, RAM_BYTES)),
        "pixels": digest(picture.tobytes()),
        "samples": digest(samples.tobytes()),
    }


@functools.cache
def unbroken(cores):
    return play(cores)


def random_pauses(seed):
    """Spread over the run, with bursts that are closer together than instructions are."""
    rng = random.Random(seed)
    starts = [rng.randrange(END_NS - MS) for _ in range(300)]
    return starts + [start + step * 3 for start in starts[:10] for step in range(30)]


@EACH_CORE_COUNT
@pytest.mark.parametrize(
    "pauses_ns",
    [(), range(0, END_NS, 16_666_667), range(0, END_NS, 99_991), *map(random_pauses, range(3))],
    ids=["none", "frames", "100us", "random0", "random1", "random2"],
)
def test_pauses_change_nothing(cores, pauses_ns):
    assert play(cores, pauses_ns) == unbroken(cores)


@EACH_CORE_COUNT
@pytest.mark.parametrize(
    "options",
    [{"shortcuts": False}, {"engine": "interpreter"}, {"engine": "unicorn"}],
    ids=["no-shortcuts", "interpreter", "unicorn"],
)
def test_shortcuts_and_engines_change_nothing(cores, options):
    assert play(cores, random_pauses(9), **options) == unbroken(cores)


def test_the_seed_changes_the_run():
    assert play(1, seed=1)["pixels"] != unbroken(1)["pixels"]
