from pathlib import Path
from typing import Any

import click

from . import _options as shared
from ._options import DURATION, FILE


@click.command("record")
@shared.firmware_argument
@shared.optional_board_option
@shared.boards_option
@click.option("--output", "-o", type=FILE, metavar="F.trace", help="The trace to write.")
@click.option(
    "--extend",
    "trace",
    type=FILE,
    metavar="F.trace",
    help="Play this trace at full speed, and record on from its end (default output: itself).",
)
@click.option("--headless", is_flag=True, help="Record --press at full speed, without a window.")
@click.option("--for", "end_ns", type=DURATION, help="Stop after this time, as in 60s.")
@shared.press_option
@click.option("--every", metavar="60f|1s", help="How often to check the screen and the sound.")
@click.option(
    "--value", "values", multiple=True, metavar="NAME", help="Check this variable too; repeatable."
)
@click.option(
    "--ignore",
    multiple=True,
    metavar="X,Y,W,H",
    help="Leave this region out of screen checks; repeatable.",
)
@click.option(
    "--pictures/--no-pictures",
    default=True,
    help="Store a screenshot with each checksum, for failure reports (default: on).",
)
@click.option(
    "--clock",
    type=click.Choice(["frames", "time"], case_sensitive=False),
    help="The trace's unit (default: frames, with --frame-at or the link agent).",
)
@click.option("--save", type=FILE, metavar="FILE", help="Start from this save; it is not changed.")
@click.option("--sd", type=FILE, metavar="DIR|IMG", help="Insert this SD card; it is not changed.")
@shared.frame_options
@click.option(
    "--prove", is_flag=True, help="Then replay on a slower CPU, and name the fragile checks."
)
@shared.files_option
@shared.scale_option
@shared.mute_option
@shared.port_option
@shared.probe_option
@shared.flash_option
@shared.drive_option
@shared.semihosting_option
@shared.engine_option
@shared.seed_option
@shared.symbols_option
def command(
    board: str | None,
    save: Path | None,
    sd: Path | None,
    seed: int,
    semihosting: bool,
    **options: Any,
) -> None:
    """Play FIRMWARE, and record the input and screen checks as a trace.

    F12 adds a check against a screenshot, and Backspace rewinds. With --port or --probe, play on
    the board.
    """
    from hwgame.record.workflow import Options, record
    from hwgame.replay.job import Settings
    from hwgame.replay.resume import read_start

    shared.refuse_beside_trace(
        *("save", "sd", "seed", "semihosting", "clock", "frame_at", "frame_period_ns"),
        *("port", "probe", "flash", "drive", "ignore"),
    )
    extended = options.pop("trace")
    options["output"] = options["output"] or extended
    if not options["output"]:
        raise click.UsageError("Missing option '--output' / '-o'.")
    on_board = ("headless", "scale", "mute", "engine", "pictures")
    shared.warn_unused(port=on_board, probe=on_board, headless=("scale", "mute"))
    given = shared.take(Settings, options)
    target = given.target(board or "", save=save, sd=sd, seed=seed, semihosting=semihosting)
    if extended:
        options["extends"], target = read_start(extended, board, given)
    if (proves := options.pop("prove")) and target.is_board:
        raise click.UsageError(
            "--prove slows the emulator's CPU, so it cannot go with --port or --probe"
        )
    record(target, Options(**options))
    if proves:
        from hwgame.record.prove import prove

        prove(options["output"], given)
