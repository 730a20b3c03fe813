"""A game made with the Python kit, as an interpreter and its files, or as one UF2 of both."""

from dataclasses import dataclass
from pathlib import Path

from hwgame.firmware.compiler.cache import write_if_changed
from hwgame.firmware.game import Game
from hwgame.firmware.paths import short_path
from hwgame.firmware.python.files import python_files
from hwgame.firmware.report import show_warnings
from hwgame.hal import Board, Image, InputError, load_image
from hwgame.hal.image.uf2 import SECTOR_BYTES, write_uf2
from hwgame.hal.storage.guard import Guard

from .files import ERASED, GameFiles, agent_source, build_volume, in_order, with_volume
from .interpreter import MICROPYTHON, Interpreter, find_interpreter
from .micropython import VARIABLE, find_micropython


@dataclass(frozen=True)
class KitGame:
    interpreter_file: Path
    image: Image
    interpreter: Interpreter
    files: GameFiles


def kit_files(game: Game, board: Board) -> GameFiles:
    try:
        made = python_files(game, board, agent_source(board))
    except OSError as error:
        raise InputError(f"cannot build {game.name}: {error}") from None
    show_warnings(made.warnings)
    return GameFiles((game.folder,), in_order(made.tree), board)


def load_kit_game(game: Game, board: Board) -> KitGame:
    files, path = kit_files(game, board), find_micropython(board.chip)
    image = load_image(path, board.flash_bytes, board.chip)
    interpreter = find_interpreter(image, board.flash_bytes)
    if not interpreter or interpreter.name != MICROPYTHON:
        raise InputError(f"{path} is not MicroPython; set {VARIABLE} to its UF2, or unset it")
    return KitGame(path, image, interpreter, files)


def build_uf2(game: Game, board: Board, output: Path | None) -> str:
    """Returns a summary. Free blocks are left out, since littlefs erases each before using it."""
    if output and (output.is_dir() or output.suffix.lower() != ".uf2"):
        raise InputError(f"cannot write the UF2 to {output}: give a file name that ends in .uf2")
    made = load_kit_game(game, board)
    volume = build_volume(made.interpreter, made.files.tree)
    used = -(-len(volume.rstrip(ERASED[:1])) // SECTOR_BYTES) * SECTOR_BYTES
    image = with_volume(made.image, made.interpreter, volume[:used])
    folder = Path() if game.bundled else game.folder
    uf2 = output or folder / "build" / board.name / f"{game.name}.uf2"
    if not output:
        Guard(folder).check_place(uf2)
    try:
        write_if_changed(uf2, write_uf2(_whole_sectors(image), board.chip))
    except OSError as error:
        raise InputError(f"cannot build {game.name}: {error}") from None
    size = sum(len(data) for data in made.files.tree.values() if data)
    return (
        f"Built {short_path(uf2)}, with {made.interpreter_file.name}\n"
        f"Files {size:9,} of {len(volume):9,} bytes ({size / len(volume):.0%})"
    )


def _whole_sectors(image: Image) -> list[tuple[int, bytes]]:
    """RP2040-E14: the boot ROM loses blocks after a sector that a UF2 fills only in part."""
    return [
        (address, data + ERASED[: -(address + len(data)) % SECTOR_BYTES])
        for address, data in image.segments
    ]
