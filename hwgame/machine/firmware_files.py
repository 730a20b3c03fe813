"""What a FIRMWARE argument stands for: an image, and the symbols that go with it."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hwgame.hal import Board, Image, InputError, load_image
from hwgame.hal.board.file import built_in_boards
from hwgame.hal.board.header import LOADER_BYTES, app_header_offset
from hwgame.hal.image import picobin
from hwgame.hal.image.load import (
    BOOT2_BYTES,
    FLASH_ADDRESS,
    FLASH_WINDOW_BYTES,
    WrongChip,
    boot2_is_valid,
)
from hwgame.hal.image.picobin import Reader
from hwgame.hal.image.symbols import Symbols
from hwgame.hal.image.variables import Variables
from hwgame.hal.storage.files import StrPath

from ..python.files import GameFiles

APP_MAGIC, APP_PATCHED_BYTES = b"PPAD", 8  # a PicoPad app's length and CRC follow its magic


@dataclass(frozen=True)
class FirmwareFiles:
    path: Path
    image: Image
    symbols_file: StrPath | None = None
    game: GameFiles | None = None
    """Of a game made with the Python kit. The image is then its interpreter."""

    @classmethod
    def load(
        cls, firmware: StrPath, board: Board, symbols_file: StrPath | None = None
    ) -> FirmwareFiles:
        """A game's folder or a bundled game's name is built first."""
        path = Path(firmware)
        if not os.path.isfile(firmware):  # noqa: PTH113 - Path's raises on a name that is too long
            from hwgame.firmware import resolve_firmware
            from hwgame.firmware.game import find_python_game

            if game := find_python_game(firmware):
                from ..python.kit_game import load_kit_game

                made = load_kit_game(game, board)
                return cls(made.interpreter_file, made.image, symbols_file, made.files)
            path = resolve_firmware(firmware, board)
        try:
            return cls(path, load_image(path, board.flash_bytes, board.chip), symbols_file)
        except WrongChip as error:
            raise WrongChip(path, error.chip, board.chip, _boards_like(board, error.chip)) from None

    @property
    def sha256(self) -> str:
        """What a trace knows the firmware by."""
        return self.game.sha256 if self.game else self.image.sha256

    @cached_property
    def symbols(self) -> Symbols | None:
        """Those given, the firmware's own, or those of the same build's ELF beside it."""
        if self.symbols_file is not None:
            return Symbols(self.symbols_file)
        if self.image.kind == "elf":
            return Symbols(self.path)
        beside = self.path.with_suffix(".elf")
        with suppress(InputError):
            if _same_build(beside, self.image.read):
                return Symbols(beside)
        return None

    @cached_property
    def variables(self) -> Variables:
        return Variables(self.symbols)

    def check_symbols(self) -> None:
        if self.symbols_file is not None and self.symbols:
            check_symbols(self.symbols_file, self.image.read, self.path)

    def check_boots(self) -> None:
        if self.image.chip == "rp2350":
            self._check_image_block()
        elif self.image.ram_entry is None:
            self._check_boot2()

    def _check_image_block(self) -> None:
        image = self.image
        start = image.ram_entry or FLASH_ADDRESS
        if image.ram_entry and image.kind == "elf" and not picobin.is_for_rp2350(image.read, start):
            return  # a debugger would start it at its entry point
        try:
            picobin.read_definition(image.read, start)
        except InputError as error:
            raise InputError(f"{self.path} {error}") from None

    def _check_boot2(self) -> None:
        boot2 = self.image.read(FLASH_ADDRESS, BOOT2_BYTES)
        if boot2 is None:
            raise InputError(
                f"{self.path} has no boot2 at {FLASH_ADDRESS:#010x}, so the chip cannot start it; "
                "if it is made for a loader, give the UF2 that holds both, with this as its symbols"
            )
        if not boot2_is_valid(boot2):
            raise InputError(
                f"{self.path} has a wrong boot2 checksum, so the chip would not start it; "
                "give the build's UF2, or add the checksum to the build"
            )


def _boards_like(board: Board, chip: str) -> str:
    """The built-in board that differs only in its chip, or else all that have that chip."""
    boards = [each for each in built_in_boards().values() if each.chip == chip]
    twins = [
        each for each in boards if (each.display, each.buttons) == (board.display, board.buttons)
    ]
    *others, last = (each.name for each in twins or boards)
    return f"{', '.join(others)} or {last}" if others else last


def check_symbols(elf: StrPath, read: Reader, firmware: object) -> None:
    """Another build's symbols would give other addresses, and so wrong values and names."""
    if not _same_build(elf, read):
        raise InputError(f"{elf} does not match {firmware}; give the ELF of the same build")


def _same_build(elf: StrPath, read: Reader) -> bool:
    """Whether they differ only in the checksums that are filled in after linking.

    A PicoPad app may run behind any loader, so what its file has in that place does not count.
    """
    image = load_image(elf, FLASH_WINDOW_BYTES, None)
    is_app = image.read(FLASH_ADDRESS + app_header_offset(image.chip), len(APP_MAGIC)) == APP_MAGIC
    loader = range(FLASH_ADDRESS, FLASH_ADDRESS + is_app * LOADER_BYTES[image.chip])
    for address, data in image.segments:
        if address in loader:
            address, data = loader.stop, data[loader.stop - address :]
        if not data:
            continue
        if (loaded := read(address, len(data))) is None:
            return False
        patched = bytearray(data)
        if address == FLASH_ADDRESS:
            patched[BOOT2_BYTES - 4 : BOOT2_BYTES] = loaded[BOOT2_BYTES - 4 : BOOT2_BYTES]
        for magic in re.finditer(APP_MAGIC, data):
            fields = slice(magic.end(), magic.end() + APP_PATCHED_BYTES)
            patched[fields] = loaded[fields]
        if patched != loaded:
            return False
    return True
