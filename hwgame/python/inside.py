"""Reads an emulated MicroPython's own structures, from 1.20 on. Images have no symbols."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator

import numpy as np

from hwgame.hal import Image
from hwgame.hal.debug.memory import SRAM_ADDRESS

from .landmarks import Code

BLOCK_BYTES, BLOCKS_A_TABLE_BYTE = 16, 4
_BINDS_SELF, _CALL_SLOT, _SLOTS_OFFSET = 0x20, 2, 20
_SET_FRAME_POINTER = 0xAF00  # add r7, sp, #0
_POOL = struct.Struct("<6I")  # prev, total_prev_len, alloc, len, hashes, lengths
_MOST_POOLS, _MOST_NAME_BYTES = 64, 80


class Inside:
    """`peek` reads memory, and raises InputError where there is none."""

    def __init__(self, image: Image, peek: Callable[[int, int], bytes], ram_bytes: int) -> None:
        self._code, self._peek, self._ram_bytes = Code(image), peek, ram_bytes
        self._pools: list[int] = []
        self._heap: tuple[int, int] | None = None

    def word(self, address: int, size: int = 4) -> int:
        return int.from_bytes(self._peek(address, size), "little")

    # Code

    def bytecode_caller(self) -> int | None:
        """fun_bc_call(). Of the call slots of types named `function`, it alone uses alloca()."""
        code, name = self._code, self._code.qstr(b"function")
        for at in code.places(struct.pack("<HH", _BINDS_SELF, name or 0), 4):
            slot = at - 4 + _SLOTS_OFFSET + 4 * (code.word(at + 4 + _CALL_SLOT, 1) - 1)
            start = (code.word(slot) & ~1) - code.base
            if name and any(code.word(start + n, 2) == _SET_FRAME_POINTER for n in range(0, 12, 2)):
                return code.base + start
        return None

    def collector(self) -> int | None:
        """gc_collect(): the first thing that gc.collect() calls."""
        code, name = self._code, self._code.qstr(b"collect")
        for at in code.places(struct.pack("<I", (name or 0) << 3 | 2), 4):
            function = code.word(code.word(at + 4) - code.base + 4) - code.base - 1
            if name and 0 < function < len(code.data) and (called := code.called_at(function + 2)):
                return code.base + called
        return None

    # Names

    def function_name(self, function: int, first_argument: int) -> str:
        """As "Play.update (main.py)". A method goes by the class that it was called on."""
        context, _, bytecode = struct.unpack("<3I", self._peek(function + 4, 12))
        numbers = _var_uints(self._peek(bytecode, 24))
        signature = self._peek(bytecode, 1)[0]
        _, _, name, argument = (next(numbers, 0) for _ in range(4))
        table = self.word(context + 8)

        def text(index: int) -> str:
            return self._qstr_text(self.word(table + 2 * index, 2))

        owner = ""
        if signature & 3 and first_argument % 4 == 0 and text(argument) == "self":
            owner = self._qstr_text(self.word(self.word(first_argument) + 6, 2)) + "."
        return f"{owner}{text(name)} ({text(0)})"

    def _qstr_text(self, number: int) -> str:
        for fresh in (False, True):
            if fresh:
                self._pools = list(self._find_pools())
            for pool in self._pools:
                _, before, _, count, _, _ = _POOL.unpack(self._peek(pool, _POOL.size))
                if 0 <= (index := number - (before & 0x7FFF_FFFF)) < count:
                    text = self._peek(self.word(pool + _POOL.size + 4 * index), _MOST_NAME_BYTES)
                    return text.partition(b"\0")[0].decode(errors="replace")
        return "?"

    def _find_pools(self) -> Iterator[int]:
        """Each pool of interned strings starts with the one before, and the count of those."""
        memories = {self._code.base: bytes(self._code.data), SRAM_ADDRESS: self._ram()}
        words = {
            base: np.frombuffer(data, "<u4", len(data) // 4) for base, data in memories.items()
        }
        first = self._code.qstr_pool(b"SystemExit")
        pool = self._code.base + first[0] if first else 0
        for _ in range(_MOST_POOLS):
            if not pool:
                return
            yield pool
            _, before, _, count, _, _ = _POOL.unpack(self._peek(pool, _POOL.size))
            total = (before & 0x7FFF_FFFF) + count
            following = (
                base + 4 * int(at)
                for base, each in words.items()
                for at in np.flatnonzero((each[:-1] == pool) & (each[1:] & 0x7FFF_FFFF == total))
            )
            pool = next(following, 0)

    # The heap

    def heap_bytes(self) -> tuple[int, int] | None:
        """In use, and in all."""
        self._heap = self._heap or self._find_heap()
        if not self._heap:
            return None
        table = np.frombuffer(self._peek(*self._heap), np.uint8)
        used = int(np.bitwise_count((table | table >> 1) & 0x55).sum())
        return used * BLOCK_BYTES, len(table) * BLOCKS_A_TABLE_BYTE * BLOCK_BYTES

    def _find_heap(self) -> tuple[int, int] | None:
        """mp_state_mem_area_t: a table of blocks and its length, another, and the blocks' ends."""
        words = np.frombuffer(self._ram(), "<u4").astype(np.int64)
        table, length, finalisers, start, end = (words[at : at - 5 or None] for at in range(5))
        fits = (length > 64) & (end - start == length * BLOCKS_A_TABLE_BYTE * BLOCK_BYTES)
        fits &= (table >= SRAM_ADDRESS) & (abs(finalisers - table - length) <= 1)
        fits &= (table < start) & (end <= SRAM_ADDRESS + self._ram_bytes)
        return next(((int(table[at]), int(length[at])) for at in np.flatnonzero(fits)), None)

    def _ram(self) -> bytes:
        return self._peek(SRAM_ADDRESS, self._ram_bytes)


def _var_uints(data: bytes) -> Iterator[int]:
    """Seven bits a byte, the highest first. A prelude's first two fields end in the same way."""
    number = 0
    for byte in data:
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            yield number
            number = 0
