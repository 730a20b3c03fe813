"""The bundled games on rp2040js: the percentage of each title's pixels that match ours."""

import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hwgame.emulator.machine import Machine
from hwgame.firmware import resolve_firmware
from hwgame.firmware.game import bundled_games, load_game
from hwgame.hal import Board, find_board, load_image
from hwgame.hal.errors import InputError

from .. import emulators, screen
from ..options import Options
from ..table import Table

BOARDS = ("picopad", "pico-lcd-1.3", "picosystem", "sprig", "thumby")
UNTIL_NS = 700_000_000
EARLIEST_MS, LATEST_MS = 300, 800
STEP_MS = 4
FRAME_MS = 34


def run(options: Options) -> None:
    if not emulators.available(options, "rp2040js"):
        return
    table = Table("Game", *BOARDS)
    for game in filter(options.wants, bundled_games()):
        shares = [_percent_alike(game, find_board(name)) for name in BOARDS]
        table.row(game, *shares)
        if any(share is not None and share < 100 for share in shares):
            sys.exit(f"{game} looks different on rp2040js: see it with `python -m bench.screen`")


def _percent_alike(game: str, board: Board) -> float | None:
    """None if the game does not fit the board's screen."""
    try:
        load_game(game).check_screen(board)
    except InputError:
        return None
    firmware = resolve_firmware(game, board)
    _, theirs = screen.draw(emulators.Job(firmware, board, UNTIL_NS))
    alike = np.array([(ours == theirs).all(axis=2) for ours in _near(firmware, board)])
    # Their picture may be caught while a frame is being sent, so a pixel may be from either side.
    spans = (alike[first : first + FRAME_MS // STEP_MS + 2] for first in range(len(alike)))
    return max(100 * float(span.any(axis=0).mean()) for span in spans)


def _near(firmware: Path, board: Board) -> list[NDArray[np.uint8]]:
    """Our pictures from about that time. Titles move, and the two start up at different speeds."""
    machine = Machine(load_image(firmware, board.flash_bytes), board)
    pictures = []
    for time_ms in range(EARLIEST_MS, LATEST_MS, STEP_MS):
        machine.run_until(time_ms * 10**6)
        pictures.append(machine.picture())
    return [picture for picture in pictures if picture is not None]
