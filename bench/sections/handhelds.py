"""Sprig's and the Thumby Color's games: times real time, for 2 s of play after A is pressed."""

import statistics
import time
from itertools import groupby

from hwgame import FirmwareCrash

from ..compatibility.cases import Case, all_cases
from ..options import Options
from ..table import Table

GROUPS = ("Sprig", "Thumby Color")
SECONDS = 2


def run(options: Options) -> None:
    table = Table("Game", "x real time")
    cases = (
        case
        for case in all_cases(options.corpus)
        if case.group in GROUPS and not case.name.startswith("The ") and options.wants(case.title)
    )
    for group, members in groupby(cases, lambda case: case.group):
        speeds = []
        for case in members:
            try:
                speeds.append(max(_speed(case) for _ in range(options.runs)))
            except FirmwareCrash:
                table.row(f"{case.name}, which crashes", None)
                continue
            table.row(case.name, speeds[-1])
        table.row(f"{group}: median", statistics.median(speeds))
        table.row(f"{group}: slowest", min(speeds))


def _speed(case: Case) -> float:
    emulator = case.power_on()
    if case.start:
        case.start(emulator)
    emulator.run(1)
    emulator.press("a")
    start_s = time.process_time()
    emulator.run(SECONDS)
    return SECONDS / (time.process_time() - start_s)
