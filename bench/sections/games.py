"""The PicoPad's games: CPU seconds for 6 s, with A pressed at 2, 3 and 4 s.

"Run" leaves out the launch. A game is compared with rp2040js only if both drew the same picture.
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hwgame import Emulator
from hwgame.emulator.timing import LATEST_TIMING
from hwgame.hal import find_board

from .. import emulators, screen
from ..options import Options
from ..process import Usage, hwgame
from ..table import Table

GAMES = "Pajenicko/Picopad/PicoLibSDK/binaries/UF2/GAME"
SECONDS = 6
PRESS_SECONDS = (2, 3, 4)
PRESS_NS = 100_000_000
# rp2040js skips the loader and has no flash timing, so its last picture may be any of ours here.
NEAR_MS = range(5000, 8000, 10)


def run(options: Options) -> None:
    games = [path for path in (options.corpus / GAMES).glob("*.UF2") if options.wants(path.stem)]
    with_peer = emulators.available(options, "rp2040js")
    table = Table(
        "Game",
        "Process",
        "Run",
        "Process, x real time",
        "Run, x real time",
        "x rp2040js",
        "Peak MB",
    )
    rows = []
    for game in sorted(games):
        ours = options.fastest(_on_hwgame, game)
        run_s = min(_run_s(game) for _ in range(options.runs))
        theirs_s = _on_rp2040js(game) if with_peer else None
        ratio = theirs_s / ours.cpu_s if theirs_s else None
        speeds = (SECONDS / ours.cpu_s, SECONDS / run_s)
        rows.append((ours.cpu_s, run_s, *speeds, ratio, round(ours.peak_mb)))
        table.row(game.stem, *rows[-1])
    columns = [[cell for cell in column if cell] for column in zip(*rows, strict=True)]
    for name, pick in (("Lowest", min), ("Median", statistics.median)) if rows else ():
        table.row(name, *(pick(cells) if cells else None for cells in columns))


def _on_hwgame(game: Path) -> Usage:
    presses = [f"--press=a@{second}s" for second in PRESS_SECONDS]
    with tempfile.TemporaryDirectory() as folder:
        return hwgame(
            *("emulate", game, "--board=picopad", "--headless", f"--for={SECONDS}s", *presses),
            f"--screenshot={folder}/screen.png",
        )


def _play(emulator: Emulator) -> None:
    for second in PRESS_SECONDS:
        emulator.run_until(second * 10**9)
        emulator.press("a")


def _run_s(game: Path) -> float:
    emulator, start_s = Emulator(game, "picopad", timing=LATEST_TIMING), time.process_time()
    _play(emulator)
    emulator.run_until(SECONDS * 10**9)
    emulator.screen()
    return time.process_time() - start_s


def _we_draw(game: Path, picture: NDArray[np.uint8]) -> bool:
    emulator = Emulator(game, "picopad", timing=LATEST_TIMING)
    _play(emulator)
    for time_ms in NEAR_MS:
        emulator.run_until(time_ms * 10**6)
        if np.array_equal(emulator.screen(), picture):
            return True
    return False


def _on_rp2040js(game: Path) -> float | None:
    """The whole process's CPU seconds, or None for another picture than ours."""
    board = find_board("picopad")
    presses = [
        (second * 10**9 + delay_ns, board.buttons["a"], down)
        for second in PRESS_SECONDS
        for delay_ns, down in ((0, True), (PRESS_NS, False))
    ]
    # The loader checks the app with the DMA sniffer, which rp2040js lacks.
    vectors = emulators.AFTER_PICOPAD_LOADER
    usage, picture = screen.draw(
        emulators.Job(game, board, SECONDS * 10**9, vectors, presses=presses)
    )
    return usage.cpu_s if _we_draw(game, picture) else None
