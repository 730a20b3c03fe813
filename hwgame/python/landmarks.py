"""Places in an interpreter's machine code that its output cannot stand in for.

A traceback reads the same whether a callback died or the game printed it, and sys.exit() prints
nothing. Images have no symbols, so each place is found by what it holds, or else is None.
"""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from hwgame.hal import Image
from hwgame.hal.image.load import FLASH_ADDRESS, FLASH_WINDOW_BYTES

from .tracebacks import HEADING

# py/nlrthumb.c has it in assembly: r4 to r8 are loaded from the handler's nlr_buf_t, at r0.
_NLR_JUMP = struct.pack("<6H", 0x68C4, 0x6905, 0x6946, 0x6987, 0x69C1, 0x4688)
_ONE_OR_TWO_ARGUMENTS = 1 << 17 | 2 << 1  # MP_OBJ_FUN_MAKE_SIG, as sys.print_exception has
_BL = re.compile(rb"(?s)(?=.[\xf0-\xf7].[\xf8-\xff])")
_LDR_LITERAL, _PUSH_WITH_LR, _LITERAL_REACH_BYTES = 0b01001, 0xB5, 1024
_SHORT_FUNCTION_BYTES, _MOST_CANDIDATES, _MOST_QSTRS = 128, 64, 0x10000


@dataclass(frozen=True)
class Landmarks:
    throw: int | None
    """In nlr_jump(), which every exception goes through."""
    system_exit: int | None
    """The number of that name, as a type holds it."""
    print_exception: int | None
    """mp_obj_print_exception(). CircuitPython compresses the text by which it is found."""
    asked_from: frozenset[int]
    """Where that returns to in sys.print_exception(). Any other caller had nobody to catch it."""


def find_landmarks(image: Image) -> Landmarks:
    code = Code(image)
    printer = code.user_of(HEADING.encode() + b"\n\0")
    asked_from = frozenset(
        code.base + after
        for after in (() if printer is None else code.calls_of(printer))
        if (caller := code.function_at(after, _SHORT_FUNCTION_BYTES)) is not None
        and struct.pack("<II", _ONE_OR_TWO_ARGUMENTS, code.base + caller + 1) in code.data
    )
    return Landmarks(
        next((code.base + at for at in code.places(_NLR_JUMP, 2)), None),
        code.qstr(b"SystemExit"),
        code.base + printer if printer is not None and asked_from else None,
        asked_from,
    )


class Code:
    """The image's flash. Places are offsets in it."""

    base = FLASH_ADDRESS

    def __init__(self, image: Image) -> None:
        self.data = bytearray()
        for address, data in sorted(image.segments):
            if 0 <= address - self.base < FLASH_WINDOW_BYTES:
                self.data += bytes(max(0, address - self.base - len(self.data))) + data

    def word(self, at: int, size: int = 4) -> int:
        return int.from_bytes(self.data[at : at + size], "little")

    def places(self, wanted: bytes, alignment: int = 1) -> Iterator[int]:
        at = -1
        for _ in range(_MOST_CANDIDATES):
            if (at := self.data.find(wanted, at + 1)) < 0:
                return
            if at % alignment == 0:
                yield at

    def pointers_to(self, at: int) -> Iterator[int]:
        return self.places(struct.pack("<I", self.base + at), 4)

    def user_of(self, text: bytes) -> int | None:
        """The function that loads the text's address."""
        for literal in (each for at in self.places(text) for each in self.pointers_to(at)):
            for at in range(literal - 2, max(0, literal - _LITERAL_REACH_BYTES), -2):
                code = self.word(at, 2)
                if code >> 11 == _LDR_LITERAL and (at + 4 & ~3) + 4 * (code & 0xFF) == literal:
                    return self.function_at(at, _LITERAL_REACH_BYTES)
        return None

    def function_at(self, at: int, reach_bytes: int) -> int | None:
        starts = range(at - 2, max(0, at - reach_bytes), -2)
        return next((start for start in starts if self.data[start + 1] == _PUSH_WITH_LR), None)

    def calls_of(self, function: int) -> Iterator[int]:
        """Their return addresses. A BL here reaches 4 MiB."""
        for match in _BL.finditer(self.data):
            if match.start() % 2 == 0 and self.called_at(match.start()) == function:
                yield match.start() + 4

    def called_at(self, at: int) -> int | None:
        if not _BL.match(self.data, at):
            return None
        distance = (self.word(at, 2) & 0x7FF) << 12 | (self.word(at + 2, 2) & 0x7FF) << 1
        return at + 4 + distance - (distance >> 22 << 23)

    def qstr(self, name: bytes) -> int | None:
        found = self.qstr_pool(name)
        return self.word(found[0] + 4, 2) + found[1] if found else None

    def qstr_pool(self, name: bytes) -> tuple[int, int] | None:
        """With its index there. A qstr_pool_t has prev, total_prev_len, alloc, len and pointers."""
        for text in self.places(name + b"\0"):
            # From 1.19, hashes and lengths have arrays of their own. Before, they led each text.
            for lead_bytes, arrays in ((0, 2), (2, 0), (3, 0)):
                for pointer in self.pointers_to(text - lead_bytes):
                    words = range(pointer, max(8, pointer - 4 * _MOST_QSTRS), -4)
                    length = next((at for at in words if self.word(at) < _MOST_QSTRS), pointer)
                    index = (pointer - length) // 4 - 1 - arrays
                    if 0 <= index < self.word(length):
                        return length - 12, index
        return None
