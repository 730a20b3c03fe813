"""Short random programs, each from many states and cut off anywhere: the three engines agree."""

import numpy as np

from hwgame.hal.board.chips import RP2040, RP2350
from support.cpu_rig import (
    DATA,
    ENGINES,
    FLASH,
    LOOP,
    LR,
    PC,
    RAM,
    Rig,
    agreed,
    random_cpus,
)
from support.thumb2 import FLOAT_GROUPS, INTEGER_GROUPS, encodings

PROGRAMS, RUNS, HALFWORDS = 250, 40, 24
# Those of the 16-bit encodings that compute, reach memory, and branch a short way.
COMPUTING = [(0x0000, 0x4000), (0x4000, 0x4400), (0x4000, 0x4700), (0xB200, 0xB300)]
COMPUTING += [(0xBA00, 0xBB00), (0xA000, 0xB100)]
REACHING = [(0x4800, 0xA000), (0xB400, 0xB600), (0xBC00, 0xBE00), (0xC000, 0xD000)]
ODD = [[0xB662], [0xB672], [0xF3EF, 0x8110], [0xF382, 0x8810], [0xF3BF, 0x8F5F], [0xBF00]]
ODD += [[0x4770], [0x47F0], [0x46F7], [0xF000, 0xF801]]  # bx lr, blx lr, mov pc, lr and bl
COMPARE_FLOATS = [0xEEB4, 0x0A60, 0xEEF1, 0xFA10]  # vcmp s0, s1 and vmrs to the flags


def thumb(chance):
    kind = chance.random()
    if kind < 0.75:
        return [chance.randrange(*chance.choice(COMPUTING if kind < 0.6 else REACHING))]
    if kind < 0.9:
        return [0xD000 | chance.randrange(15) << 8 | chance.randrange(-6, 4) & 0xFF]
    return chance.choice(ODD) if kind < 0.97 else [chance.randrange(0x10000)]


def thumb2(chance, pools):
    kind = chance.random()
    if kind < 0.5:
        return chance.choice(chance.choice(pools))
    if kind < 0.6:
        return [0xBF00 | chance.randrange(0xE0)]  # it
    if kind < 0.63:
        return [0xB100 | chance.getrandbits(16) & 0x081F]  # cbz and cbnz
    return COMPARE_FLOATS if kind < 0.65 else thumb(chance)


class Thumb:
    """A case is accepted if it does not fault."""

    model = RP2040

    def __init__(self, folder):
        pass

    def programs(self, chance, rng):
        groups = [*INTEGER_GROUPS.values(), *FLOAT_GROUPS.values()]
        pools = [encodings(rng, pattern, 100).tolist() for pattern in groups]
        rows = np.full((PROGRAMS, HALFWORDS), LOOP, "<u2")
        for row in rows:
            code = []
            for _ in range(chance.randint(1, 8)):
                code += thumb2(chance, pools) if self.model is RP2350 else thumb(chance)
            code = [0xBF00] * chance.randrange(2) + code[: HALFWORDS - 6]
            row[: len(code)] = code
        return rows

    def states(self, rng, base):
        starts = np.repeat(base + np.arange(PROGRAMS) * 2 * HALFWORDS, RUNS)
        cpus = random_cpus(rng, starts, self.model)
        pointers = DATA + 0x100 + 4 * rng.integers(0, 0x100, (len(cpus), 13))
        tame = rng.random((len(cpus), 13)) < rng.choice([0, 0.8], (len(cpus), 1))
        cpus["r"][:, :13] = np.where(tame, pointers, cpus["r"][:, :13])
        returns = cpus["r"][:, PC] + 1 + 2 * rng.integers(0, HALFWORDS, len(cpus))
        cpus["r"][:, LR] = np.where(rng.random(len(cpus)) < 0.7, returns, cpus["r"][:, LR])
        if self.model is RP2350:
            cpus["fpscr"] = np.where(rng.random(len(cpus)) < 0.6, 0x10, cpus["fpscr"])
        return cpus

    def cases(self, chance):
        rng = np.random.default_rng(chance.getrandbits(64))
        while True:
            rigs = {engine: Rig(engine, model=self.model) for engine in ENGINES}
            base, rows = chance.choice([FLASH, RAM]), self.programs(chance, rng)
            for rig in rigs.values():
                rig.load(base, rows.tobytes())
            cpus = self.states(rng, base)
            cycles = rng.integers(1, rng.choice([20, 140], len(cpus))).astype("u8")
            xip_ctrl = rigs["native"].chip.state.xip.ctrl
            outcomes = agreed(rigs, cpus, np.repeat(rows, RUNS, axis=0), cycles)
            counts = rigs["native"].chip.translator
            # A stray store can switch the cache off, and then flash is left to the interpreter.
            if rigs["native"].chip.state.xip.ctrl == xip_ctrl:
                assert counts.instructions > PROGRAMS
                assert base == RAM or counts.interpreted_cycles < outcomes["cpu"]["cycle"].sum()
            yield from (outcomes["fault"] == 0).tolist()


class Thumb2(Thumb):
    model = RP2350
