from pathlib import Path
from typing import Any

import click

from hwgame.firmware.compiler.toolchain import COMPILERS, OPTIMIZE_LEVELS
from hwgame.hal import InputError, find_board

from . import _options as shared
from ._options import FILE


@click.command("build")
@click.argument(
    "folder", metavar="[DIR]", type=FILE, default=".", shell_complete=shared.complete_firmware
)
@shared.board_option
@shared.boards_option
@click.option(
    "--output", "-o", type=FILE, metavar="F.uf2", help="The UF2 to write. The ELF goes next to it."
)
@click.option(
    "--compiler",
    type=click.Choice(COMPILERS, case_sensitive=False),
    default="zig",
    show_default=True,
    help="The ziglang package, or arm-none-eabi-gcc from PATH.",
)
@click.option(
    "--optimize",
    "-O",
    type=click.Choice(OPTIMIZE_LEVELS),
    default="2",
    show_default=True,
    help="The compiler's optimisation level.",
)
@click.option(
    "--define", "-D", "defines", multiple=True, metavar="NAME[=VALUE]", help="Define a macro."
)
@click.option("--sd-loader", is_flag=True, help="Build for the PicoPad's SD card loader.")
@click.option(
    "--checked", is_flag=True, help="Stop at an index out of bounds or other undefined behaviour."
)
def command(folder: Path, board: str, boards: Path | None, **options: Any) -> None:
    """Build the game in DIR into a UF2, and for a game in C an ELF.

    DIR is the current folder by default, and may be a bundled game's name. The files go to
    DIR/build/BOARD/, or for a bundled game to ./build/BOARD/.
    """
    from hwgame.firmware import build_game, show_warnings
    from hwgame.firmware.game import find_python_game

    if game := find_python_game(folder):
        from hwgame.python.kit_game import build_uf2

        if options["defines"] or options["sd_loader"] or options["checked"]:
            raise InputError("-D, --sd-loader and --checked are for games in C; leave them out")
        click.echo(build_uf2(game, find_board(board, boards), options["output"]))
        return
    build = build_game(folder, find_board(board, boards), bundled_root=Path(), **options)
    show_warnings(build.warnings)
    click.echo(build.summary())
