"""The Python kit with 48 sprites moved from Python: frames a second of emulated time."""

import os
from pathlib import Path

from hwgame import Emulator
from hwgame.emulator.timing import LATEST_TIMING
from hwgame.hal import InputError

from ..options import Options, Unavailable
from ..table import Table

GAME = Path(__file__).parents[1] / "python_sprites"
STOCK = "StClairRoboticsClub/Pico-Go-LAN-Robot/examples/waveshare_demos/uf2"


def run(options: Options) -> None:
    if options.corpus_folder:
        os.environ.setdefault("HWGAME_MICROPYTHON", str(options.corpus_folder / STOCK))
    table = Table("Board and redraw", "Frames a second", "Garbage, bytes", "Free heap, bytes")
    for board in filter(options.wants, ("picopad", "picopad2")):
        try:
            emulator = Emulator(GAME, board, timing=LATEST_TIMING)
        except InputError as error:
            raise Unavailable(str(error)) from None
        emulator.run_until_text("Full")
        emulator.run("20ms")
        for redraw, *figures in map(str.split, emulator.serial_text.splitlines()):
            table.row(f"{board}: {redraw.lower()}", *figures)
