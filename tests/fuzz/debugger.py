"""What a debugger reads from firmware and from its host: RTT, semihosting and CMSIS-DAP."""

import struct

from hwgame import Emulator
from hwgame.hal.debug import rtt
from hwgame.hal.debug.memory import SRAM_ADDRESS, write_words
from hwgame.hal.debug.semihosting import Operation, Semihosting
from hwgame.machine.probe import InProcessProbe
from support import swd
from support.firmware import build

from .mutate import damaged, number

BLOCK, BUFFER = SRAM_ADDRESS + 0x1000, SRAM_ADDRESS + 0x2000
EDGES = (0, 0x4000, 0x1000_0000, 0x1020_0000, BLOCK, BUFFER, 0x2004_2000, 0x4000_0000)


def word(chance):
    near = chance.choice(EDGES) + chance.randint(-8, 8)
    return chance.choice((number(chance), chance.randrange(5), near % 2**32))


class OnMemory:
    """Nothing that firmware leaves in RAM may raise, or make the host write to flash."""

    def __init__(self, _):
        self.elf = build("toy.c")

    def cases(self, chance):
        memory = Emulator(self.elf, "pico").machine
        flash = memory.read_memory(0x1000_0000, 64)
        while True:
            yield self.case(chance, memory)
            assert memory.read_memory(0x1000_0000, 64) == flash


class ControlBlocks(OnMemory):
    def case(self, chance, memory):
        ring = struct.pack("<6I", 0, BUFFER, 64, chance.randrange(64), chance.randrange(64), 0)
        block = chance.choice((BLOCK, 0x2004_2000 - 72))
        memory.write_memory(block, damaged(chance, rtt.HEADER.pack(rtt.ID, 1, 1) + ring * 2)[:72])
        if chance.random() < 0.3:
            write_words(memory, block + 4 * chance.randrange(4, 18), word(chance))
        rtt.find_control_block(memory)
        rtt.give_input(memory, block, bytes(min(rtt.input_room(memory, block), 100)))
        return rtt.take_output(memory, block) is not None


class Calls(OnMemory):
    now_ns = 10**9

    def show(self, data):
        assert len(data) <= 1 << 20

    def take_input(self, most_bytes):
        return b"typed"[:most_bytes]

    def warn(self, text):
        assert "\n" not in text

    def case(self, chance, memory):
        memory.write_memory(BUFFER, damaged(chance, b":tt\0:semihosting-features\0"))
        write_words(memory, BLOCK, *(word(chance) for _ in range(3)))
        operation = chance.choice((*Operation, number(chance)))
        result = Semihosting(memory, self).serve(operation, chance.choice((BLOCK, word(chance))))
        assert 0 <= result < 2**32
        return result != 2**32 - 1


class Packets:
    SAMPLES = (
        *("00ff", "010001", "0201", "03", "040010001000", "08001e000000", "090a00", "0a"),
        *("10808000000000", "1140420f00", "1238ffffffffffffff", "1300", "1d020899 85"),
        *("0500030500000020 0f 0e", "06000400 0f", "06000100 0d 01020304", "7f02 00ff 0201"),
    )

    def __init__(self, _):
        self.elf = build("debugee.c")

    def cases(self, chance):
        while True:
            host = swd.Host(InProcessProbe(Emulator(self.elf, "pico")))
            host.attach()[swd.DHCSR] = swd.HALT
            for _ in range(30):
                packet = damaged(chance, bytes.fromhex(chance.choice(self.SAMPLES)))
                if packet[:1] in (b"", b"\x07", b"\x7e"):  # these get no answer of their own
                    continue
                host.transport.send(packet)
                answer = host.transport.receive()
                assert answer[0] in (packet[0], 0xFF)
                yield answer[0] != 0xFF
