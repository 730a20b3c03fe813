"""What every register block shares: storage, atomic aliases, and counting a clock's cycles.

A read marked STABLE must depend on the block's state alone, never on the time. What changes with
time therefore changes in an alarm, or is read without the mark.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from ..chip import STABLE, Chip
from .gaps import ALL, gaps_of

NS_PER_S = 1_000_000_000
WORD = 0xFFFF_FFFF
ALIAS_XOR, ALIAS_SET, ALIAS_CLEAR = 1, 2, 3


class Register(NamedTuple):
    writable: int = 0
    """The bits that a write stores."""
    reset: int = 0
    write_clears: int = 0
    """The bits that a written 1 clears, through any alias."""


@dataclass
class State:
    registers: list[int] = field(default_factory=list)
    """Indexed by offset / 4."""


StateT = TypeVar("StateT", bound=State)


class Block(Generic[StateT]):
    """`block[offset]` is a register's stored value. Offsets not in REGISTERS get a notice."""

    REGISTERS: ClassVar[dict[int, Register]]
    RP2350_REGISTERS: ClassVar[dict[int, Register] | None] = None
    """That chip's, if they differ."""
    RP2350_INSERTED: ClassVar[range] = range(0)
    """Where that chip has further registers, which only store. Those after them are moved up on
    its bus, and keep the RP2040's offsets here."""
    STATE: type[StateT]
    state: StateT

    def __init__(self, chip: Chip, base: int) -> None:
        self.chip = chip
        self.base = base
        self._registers, self._offsets = _layout(type(self), chip.is_rp2350)
        self._gaps = gaps_of(type(self).__name__, chip.is_rp2350)
        self.on_change: Callable[[], None] = lambda: None
        """For the one block or cable that follows this one."""
        self.clear_state()
        chip.map(base, self)

    def __getitem__(self, offset: int) -> int:
        return self.state.registers[offset >> 2]

    def __setitem__(self, offset: int, value: int) -> None:
        self.state.registers[offset >> 2] = value

    def clear_state(self) -> None:
        self.state = self.STATE([0] * (max(self._registers) // 4 + 1))
        for offset, register in self._registers.items():
            self[offset] = register.reset

    def reset(self) -> None:
        self.clear_state()
        self.update()

    def update(self) -> None:
        """Pass the state on to what depends on it: interrupts, alarms and other blocks."""
        self.on_change()

    def read(self, offset: int) -> int:
        return self[offset] | STABLE

    def write(self, offset: int, value: int) -> None:
        """`value` has had its alias applied, and still has its self-clearing bits."""
        self.store(offset, value)
        self.update()

    def store(self, offset: int, value: int) -> None:
        writable = self._registers[offset].writable
        self[offset] = self[offset] & ~writable | value & writable

    def bus_read(self, offset: int) -> int:
        if offset in self._offsets:
            return self.read(self._offsets[offset])
        self.chip.notices.unmodelled(self.base + offset, write=False)
        return STABLE

    def bus_write(self, offset: int, value: int, alias: int) -> None:
        if offset not in self._offsets:
            self.chip.notices.unmodelled(self.base + offset, write=True)
            return
        offset = self._offsets[offset]
        self[offset] &= ~(value & self._registers[offset].write_clears)
        if alias == ALIAS_XOR:
            value ^= self[offset]
        elif alias == ALIAS_SET:
            value |= self[offset]
        elif alias == ALIAS_CLEAR:
            value = self[offset] & ~value
        self.write(offset, value)
        unmodelled, purpose = self._gaps.get(offset, (0, ""))
        register = self._registers[offset]
        if (value ^ register.reset) & (register.writable if unmodelled == ALL else unmodelled):
            self.chip.notices.relied_on(purpose)


def _layout(kind: type[Block[Any]], is_rp2350: bool) -> tuple[dict[int, Register], dict[int, int]]:
    """The registers, and the offset among them that each offset on the bus stands for."""
    registers = dict((is_rp2350 and kind.RP2350_REGISTERS) or kind.REGISTERS)
    inserted = kind.RP2350_INSERTED if is_rp2350 else range(0)
    offsets = {at + len(inserted) * (at >= inserted.start): at for at in registers}
    for at in inserted[::4]:
        offsets[at] = max(registers) + 4
        registers[offsets[at]] = Register(WORD)
    return registers, offsets


class PlainBlock(Block[State]):
    """A block whose registers are all of its state."""

    STATE = State


def bits(word: int, msb: int, lsb: int) -> int:
    return word >> lsb & (2 << msb - lsb) - 1


def cycles_between(start_ns: int, end_ns: int, hz: int, divisor: int = 1) -> int:
    """Edges of a clock of `hz / divisor`. Adjoining spans add up exactly, so nothing drifts."""
    scale = NS_PER_S * divisor
    return max(end_ns * hz // scale - start_ns * hz // scale, 0)


def time_after(start_ns: int, cycles: int, hz: int, divisor: int = 1) -> int | None:
    """When `cycles_between` reaches `cycles`; None for a stopped clock."""
    if not hz:
        return None
    scale = NS_PER_S * divisor
    return max(-(-(start_ns * hz // scale + cycles) * scale // hz), start_ns)
