"""Compare the corpus as it usually runs, on the interpreter without shortcuts, and on Unicorn.

With --released, compare with what version 0.1.0 gave instead: stored traces in time depend on that.
Images for outside hardware are left out, since some take many minutes without the shortcuts.
"""

import argparse
import hashlib
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from hwgame import Emulator, FirmwareCrash, InputError
from hwgame.emulator import machine

from .compatibility.cases import Case, all_cases

# A line for each image: cycles, a hash of its RAM, sound, serial output and picture, and its name.
RELEASED = Path(__file__).with_name("released.tsv")


def outcome(case: Case, seconds: float, shortcuts: bool = True, **options: Any) -> str:
    with patch.object(machine, "Machine", partial(machine.Machine, shortcuts=shortcuts)):
        emulator = Emulator(case.firmware, case.board, **case.options, **options)
    with suppress(FirmwareCrash, InputError):
        emulator.run(seconds - 0.4)
        emulator.press(*list(emulator.board.buttons)[4:5])
        emulator.run(0.3)
    ram = emulator.machine.chip.model.memories["SRAM"]
    digest = hashlib.sha256(emulator.read(ram.start, len(ram)))
    digest.update(emulator.take_sound().tobytes() + emulator.take_serial())
    if emulator.board.display:
        digest.update(emulator.screen().tobytes())
    return f"{emulator.cycles}\t{digest.hexdigest()[:16]}\t{case.title}"


def unlike_other_engines(seconds: float, case: Case) -> str:
    run = partial(outcome, case, seconds)
    usual = run()
    others = {
        "the interpreter without shortcuts": run(shortcuts=False, engine="interpreter"),
        "unicorn": run(engine="unicorn"),
    }
    return " and ".join(name for name, other in others.items() if other != usual)


def unlike_release(case: Case) -> str:
    return "" if outcome(case, 2) in RELEASED.read_text().splitlines() else "version 0.1.0"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.agreement", description=__doc__)
    parser.add_argument("--only", action="append", metavar="TEXT", help="images that have TEXT")
    parser.add_argument("--seconds", type=float, default=2, help="from power-on (default 2)")
    parser.add_argument("--released", action="store_true", help="compare with version 0.1.0")
    arguments = parser.parse_args()
    corpus = Path(os.environ.get("HWGAME_CORPUS") or parser.error("set HWGAME_CORPUS"))
    released = {line.split("\t")[2] for line in RELEASED.read_text().splitlines()}
    # Cases that differ only in what the user does next are the same run here.
    cases = {
        (case.firmware, repr(case.options)): case
        for case in all_cases(corpus)
        if not case.needs and any(text in case.title for text in arguments.only or [""])
    }
    if arguments.released:  # the corpus has grown since
        cases = {key: case for key, case in cases.items() if case.title in released}
    compare = (
        unlike_release if arguments.released else partial(unlike_other_engines, arguments.seconds)
    )
    differing = 0
    with ProcessPoolExecutor() as pool:
        runs = [replace(case, start=None) for case in cases.values()]
        for case, wrong in zip(runs, pool.map(compare, runs), strict=True):
            differing += bool(wrong)
            print(f"{case.title}: {f'DIFFERS from {wrong}' if wrong else 'the same'}")
    print(f"{len(cases) - differing} of {len(cases)} images agree")
    missing = arguments.released and not arguments.only and len(cases) < len(released)
    sys.exit("some images are missing from the corpus" if missing else bool(differing))


if __name__ == "__main__":
    main()
