"""Loads the kit's native code. bind("name", parameter=default, ...) gives one of its functions."""

import gc
import struct
import sys
from array import array

import machine
import micropython


@micropython.asm_thumb
def _enter_native(r0, r1):
    data(2, 0x4788)  # blx r1


def _fail(kind, length):
    text = str(_message[:length], "utf-8").replace("kit_", "kit.")
    if kind:
        raise (RuntimeError, TypeError, ValueError)[kind - 1](text)
    print(text)


def _load_native():
    from uctypes import addressof

    if sys.implementation.version[:2] < (1, 23):
        raise ImportError("the kit needs MicroPython 1.23 or later")
    gc.collect()
    with open("/lib/kit.bin", "rb") as file:
        code_bytes, total_bytes, pointers = struct.unpack("<3I", file.read(12))
        memory = bytearray(total_bytes)
        file.readinto(memory, code_bytes)
        base, words = addressof(memory), machine.mem32
        for word in array("H", file.read(2 * pointers)):
            words[base + 4 * word] += base
    helpers = [_fail, _message, ..., int, setattr, getattr, str, tuple, "__init__"]
    _enter_native(helpers, base | 1)
    return memory, helpers[0]


_message = bytearray(160)
_memory, bind = _load_native()
