"""Damaged images, symbols and saves."""

import struct
import zlib
from contextlib import suppress

from elftools.elf.elffile import ELFFile

from hwgame.emulator.machine import Machine
from hwgame.hal import FirmwareCrash, find_board, load_image
from hwgame.hal.image.call_frames import CallFrames
from hwgame.hal.image.source_names import demangled
from hwgame.hal.image.symbols import Symbols
from hwgame.hal.image.uf2 import write_uf2
from hwgame.hal.image.variables import Variables
from hwgame.machine import saves
from hwgame.machine.firmware_files import FirmwareFiles
from hwgame.profile.recorder import Recorder
from support.firmware import build

from .mutate import accepts, damaged, put

BOARD = find_board("picopad")
BOOT_NS = 2_000_000


def elf_places(path, *prefixes):
    """The headers, and the sections whose names start so."""
    with path.open("rb") as file:
        elf = ELFFile(file)
        spans = [(0, 52), (elf["e_phoff"], 32 * elf["e_phnum"])]
        spans += [(elf["e_shoff"], 40 * elf["e_shnum"])]
        for section in elf.iter_sections():
            if section.name.startswith(prefixes) and section["sh_size"]:
                spans += [
                    (section["sh_offset"], min(most, section["sh_size"])) for most in (64, 1e9)
                ]
    return [range(start, start + size) for start, size in spans]


class Images:
    board = BOARD

    def __init__(self, folder):
        self.path, self.samples = folder / "image", []
        for elf in (build("toy.c"), build("usb.c", layout="ram")):
            segments = load_image(elf, BOARD.flash_bytes).segments
            uf2 = write_uf2([(address, data[:1024]) for address, data in segments])
            headers = [range(at, at + 32) for at in range(0, len(uf2), 512)]
            self.samples += [(elf.read_bytes(), elf_places(elf, ".ARM.attributes"))]
            self.samples += [(uf2, [*headers, range(len(uf2))])] * 6
            self.samples += [(segments[0][1][:2048], None)]

    def cases(self, chance):
        while True:
            put(self.path, damaged(chance, *chance.choice(self.samples)))
            yield accepts(self._load, chance)

    def _load(self, chance):
        files = FirmwareFiles.load(self.path, self.board)
        assert len(files.image.sha256) == 64
        files.check_boots()
        if chance.random() < 0.03:
            with suppress(FirmwareCrash):
                Machine(files.image, self.board).run_until(BOOT_NS)


class ImageBlocks(Images):
    board = find_board("pico2")

    def __init__(self, folder):
        self.path, self.samples = folder / "image", []
        secure_arm, vectors, entry = (0x1021_0142,), (0x203, 0x1000_0000), (0x344, 0x1000_0009, 0)
        load_map = (0x0100_0406, 0xFFFF_FFF0, 0x2000_0000, 8)
        for more in ((), vectors, entry, load_map):
            items = (*secure_arm, *more)
            words = (0x2004_0000, 0x1000_0009, 0xE7FE_E7FE, 0, 0xFFFF_DED3, *items)
            words += (len(items) << 8 | 0xFF, 0, 0xAB12_3579)
            data = struct.pack(f"<{len(words)}I", *words)
            self.samples.append((data.ljust(256, b"\0"), [range(16, len(data))]))


class SymbolFiles:
    def __init__(self, folder):
        self.path, elf = folder / "symbols", build("sd.c")
        self.data = elf.read_bytes()
        self.places = elf_places(elf, ".debug", ".symtab", ".strtab", ".shstrtab")
        self.machine = Machine(load_image(elf, BOARD.flash_bytes), BOARD)

    def cases(self, chance):
        while True:
            put(self.path, damaged(chance, self.data, self.places))
            yield accepts(self._use, chance)

    def _use(self, chance):
        symbols = Symbols(self.path)
        addresses = [symbol.address + 2 for symbol in symbols.functions]
        match chance.randrange(4):
            case 0:
                [(symbols.function(at), str(symbols.line(at))) for at in addresses]
                [demangled("_Z" + symbol.name) for symbol in symbols.symbols], symbols.sections
            case 1:
                list(map(CallFrames(symbols).rule, addresses))
            case 2:
                Variables(symbols).find(chance.choice(("exchange.bytes[7]", "exchange.count")))
            case _:
                recorder = Recorder(self.machine, symbols)
                self.machine.reset()
                self.machine.run_until(self.machine.time_ns + BOOT_NS)
                recorder.collect()


class Saves:
    def __init__(self, folder):
        self.path, self.image = folder / "save", load_image(build("toy.c"), BOARD.flash_bytes)
        saves.write_save(self.path, {0x1F_F000: bytes(4096), 0: bytes(4096)}, BOARD, self.image)
        self.data = self.path.read_bytes()

    def cases(self, chance):
        places = [range(84), range(80, 84), range(4180, 4184), range(len(self.data))]
        while True:
            body = damaged(chance, self.data[:-4], places)
            crc = zlib.crc32(body) ^ (chance.random() < 0.1)
            put(self.path, body + crc.to_bytes(4, "little"))
            yield accepts(self._load)

    def _load(self):
        for offset, sector in saves.read_save(self.path, BOARD, self.image).items():
            assert len(sector) == 4096 and offset in range(0, BOARD.flash_bytes, 4096)
