"""Other people's Python games in the corpus, and how a player starts each."""

import functools
import shutil
import tempfile
from pathlib import Path

from hwgame.hal import CheckFailed

MICROPYTHON = "TinyCircuits/TinyCircuits-Thumby-Code-Editor/rp2-pico-20250307-v1.19.1.uf2"
MICROPYTHON_1_25 = "bpatwal/Nozzle_Probe_RP2040_and_HX711/RPI_PICO-20250415-v1.25.0.uf2"
THUMBY_SYSTEM = "TinyCircuits/TinyCircuits-Thumby-Code-Editor/CoreThumbyFiles"
THUMBY_GAMES = (
    *("Annelid", "Brickd", "Floppy", "PicoPac", "RocketCup"),
    *("SaurRun", "Tennis", "Thario", "TinyBlocks", "TinyFrog"),
)
THUMBY_OPENINGS = {"Annelid": "a", "Brickd": "aa", "Floppy": "b", "Tennis": "ab"}
"""The buttons that lead from a title into play."""
CIRCUITPYTHON = "Pajenicko/Picopad/arduino/sdcard/CPYTHON/CPYTHON.UF2"
PICOPAD_GAMES = "Pajenicko/Picopad/circuitpython/games"
PICOPAD_WAITS = {
    "dinorun": "10900ms",  # so that the buttons come in its second life
    # This build's asyncio dates a new task 65.5 s ahead, and the game starts two in a row.
    "pixel_snake": "139s",
}

THUMBY_COLOR = "TinyCircuits/Thumby-Color-Website/docs/firmware/9bb53f4/firmware_9bb53f4.uf2"
THUMBY_COLOR_SYSTEM = "TinyCircuits/TinyCircuits-Tiny-Game-Engine/filesystem"
THUMBY_COLOR_LOAD_S = {"Monstra": 45}
THUMBY_COLOR_GAMES = "TinyCircuits/TinyCircuits-Thumby-Color-Games"


def thumby_files(corpus):
    games = corpus / "TinyCircuits/TinyCircuits-Thumby-Games"
    return [corpus / THUMBY_SYSTEM, *(f"{games / name}:/Games/{name}" for name in THUMBY_GAMES)]


def open_thumby_menu(emulator):
    emulator.run("4500ms")
    emulator.press("down")
    emulator.run("1s")


def start_thumby_game(emulator, name):
    open_thumby_menu(emulator)
    for _ in range(THUMBY_GAMES.index(name) + 1):
        emulator.press("down")
        emulator.run("300ms")
    emulator.press("a")
    emulator.run("4s")
    if f"/{name}.py".encode() not in emulator.written_files()["thumby.cfg"]:
        raise CheckFailed(f"the menu did not start {name}")
    for button in THUMBY_OPENINGS.get(name, ""):
        emulator.press(button, duration="200ms")
        emulator.run("1200ms")
    emulator.take_serial()
    emulator.take_sound()


def thumby_color_games(corpus):
    games = corpus / THUMBY_COLOR_GAMES
    mains = {path.parent for name in ("main.py", "manifest.txt") for path in games.rglob(name)}
    return sorted(
        path.relative_to(games).as_posix() for path in mains if not mains & {*path.parents}
    )


@functools.cache
def _system_without_games(corpus):
    """Its test games would come before some others in the launcher."""
    scratch = tempfile.TemporaryDirectory(prefix="hwgame-system-")
    folder = Path(scratch.name) / "system"
    shutil.copytree(corpus / THUMBY_COLOR_SYSTEM, folder, ignore=shutil.ignore_patterns("Games"))
    return folder, scratch


def thumby_color_files(corpus, game):
    folder = corpus / THUMBY_COLOR_GAMES / game
    return [
        _system_without_games(corpus)[0],
        f"{corpus / THUMBY_SYSTEM}/lib:/lib",
        f"{folder}:/Games/{folder.name}",
    ]


def open_thumby_color_launcher(emulator):
    emulator.run("10s")


def start_thumby_color_game(emulator, load_s=10):
    """It is the only one in the launcher."""
    open_thumby_color_launcher(emulator)
    emulator.press("a")
    emulator.run(load_s)  # a game first copies its pictures and sounds to flash
    if "_launcher_state__" not in emulator.written_files():
        raise CheckFailed("the launcher did not start the game")
    emulator.take_serial()
    emulator.take_sound()


STOCK_MICROPYTHON = "StClairRoboticsClub/Pico-Go-LAN-Robot/examples/waveshare_demos/uf2"


def write_kit_cases(folder):
    """The Python kit's cases, with the assets of the C kit's."""
    tests = Path(__file__).parents[1]
    shutil.copytree(tests / "python/games/kit_cases", folder)
    for name in ("sprites.art", "tiny.bdf", "yard.png", "yard.tmx"):
        shutil.copy(tests / "kit/programs/cases" / name, folder)
    return folder
