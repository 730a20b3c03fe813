"""Our own firmware: CPU seconds for the same job, from the first instruction to the last."""

import sys
from pathlib import Path

from hwgame.emulator.machine import ENGINES
from hwgame.hal import find_board
from tests.support.cases import MAILBOX, PASSED, REQUEST, RESULT
from tests.support.firmware import build

from .. import emulators
from ..options import Options
from ..table import Table

SOURCE = Path(__file__).parents[1] / "workloads.c"
LIMIT_NS = 10 * 10**9
CHECKSUM_BYTES = 4
CPU_BOUND = ("integer_mix", "sprite_blits")
WITH_PERIPHERALS = ("two_cores", "spi_by_polling", "spi_by_dma", "audio_interrupts")


def run(options: Options) -> None:
    names = emulators.available(options, *ENGINES, "rp2040js", "rp2040py")
    _compare(options, names, "picopad", (*CPU_BOUND, *WITH_PERIPHERALS))
    print("\nOn the RP2350:\n")
    names = emulators.available(options, *ENGINES, "rp2350js")
    _compare(options, names, "picopad2", (*CPU_BOUND, "floats"))


def _compare(options: Options, names: list[str], board: str, workloads: tuple[str, ...]) -> None:
    others = names[1:]
    table = Table(
        "Workload",
        "The chip",
        *names,
        "x real time",
        *(f"x {name}" for name in others),
        "Peak MB",
    )
    for workload in workloads:
        if not options.wants(workload):
            continue
        able = [name for name in names if workload != "two_cores" or name in ENGINES]
        results = {name: _run_workload(name, board, workload, options.runs) for name in able}
        ours = results["native"]
        for name, result in results.items():
            if result.mailbox != ours.mailbox:
                sys.exit(f"{name} and native came to different results for {workload}")
        seconds = {name: result.run_s for name, result in results.items()}
        chip_s = ours.emulated_ns / 1e9
        table.row(
            workload.replace("_", " "),
            chip_s,
            *(seconds.get(name) for name in names),
            chip_s / ours.run_s,
            *(seconds[name] / ours.run_s if name in seconds else None for name in others),
            round(ours.peak_mb),
        )


def _run_workload(emulator: str, board_name: str, workload: str, runs: int) -> emulators.Result:
    request = REQUEST.pack(workload.encode(), *[0] * 8) + bytes(RESULT.size + CHECKSUM_BYTES)
    mailbox = (MAILBOX, request.hex(), REQUEST.size)
    board = find_board(board_name)
    if board.chip == "rp2350":
        elf, vectors = build(SOURCE, layout="rp2350"), emulators.FLASH_BASE
    else:
        elf, vectors = build(SOURCE), emulators.AFTER_BOOT2
    job = emulators.Job(elf, board, LIMIT_NS, vectors, mailbox)
    result = min((emulators.run(emulator, job) for _ in range(runs)), key=lambda run: run.run_s)
    if bytes.fromhex(result.mailbox)[REQUEST.size] != PASSED:
        sys.exit(f"{workload} did not finish on {emulator}")
    return result
