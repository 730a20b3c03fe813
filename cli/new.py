import shlex
from pathlib import Path

import click

from ._options import FILE, complete_game


@click.command("new")
@click.argument("folder", metavar="DIR", type=FILE)
@click.option(
    "--template",
    default="starter",
    metavar="NAME",
    shell_complete=complete_game,
    help="`python` for a game in Python, or a bundled game such as breakout.",
)
def command(folder: Path, template: str) -> None:
    """Create a new game in DIR."""
    from hwgame.firmware import new_game

    new_game(folder, template)
    click.echo(f"Made a game in {folder}. Play it, and see each change as you save, with:")
    click.echo(f"  hwgame emulate {shlex.quote(str(folder))} --board picopad --watch")
