"""Draw what firmware shows on rp2040js, to check that it does not lean on our emulator.

rp2040js runs the chip. It has no display, so our panel model draws the bytes that it sent.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hwgame.emulator.chip import Chip
from hwgame.emulator.parts import make_display
from hwgame.firmware import resolve_firmware
from hwgame.hal import HwgameError, find_board

from . import emulators
from .options import Unavailable

DC = 0x100
SECOND_NS = 10**9


def draw(job: emulators.Job) -> tuple[emulators.Result, NDArray[np.uint8]]:
    """Also gives the picture at the job's end, as rows of RGB."""
    board = job.board
    if board.display is None or board.display.bus != "spi":
        raise Unavailable(f"{board.name} has no display on SPI")
    with tempfile.TemporaryDirectory() as folder:
        capture = Path(folder, "display")
        result = emulators.run("rp2040js", replace(job, capture=capture))
        sent = np.fromfile(capture, "<u2")

    chip = Chip(board.flash_bytes, strict=False, stop_on_fault=True, shortcuts=True, own_rom=True)
    panel = make_display(chip, board.display)
    # The capture has no times, so the commands are spaced too widely to break any of its rules.
    for index, part in enumerate(np.split(sent, np.flatnonzero(sent < DC))[1:], 1):
        panel.command(int(part[0]), index * SECOND_NS)
        if len(part) > 1:
            panel.data(part[1:].astype(np.uint8).tobytes())
    return result, panel.picture()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.screen", description=__doc__)
    parser.add_argument("firmware", help="a UF2, an ELF, a game's folder or a bundled game")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="F.png")
    parser.add_argument("--board", default="picopad")
    parser.add_argument("--seconds", type=float, default=1.0, help="of emulated time")
    parser.add_argument(
        "--skip-loader", action="store_true", help="start at the app behind a PicoPad's SD loader"
    )
    arguments = parser.parse_args()
    vectors = emulators.AFTER_PICOPAD_LOADER if arguments.skip_loader else emulators.AFTER_BOOT2
    try:
        board = find_board(arguments.board)
        firmware = resolve_firmware(arguments.firmware, board)
        job = emulators.Job(firmware, board, round(arguments.seconds * SECOND_NS), vectors)
        Image.fromarray(draw(job)[1]).save(arguments.output)
    except (HwgameError, Unavailable) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
