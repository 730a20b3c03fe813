"""Firmware from 32blit, TinyGo and Rust, and the Thumby's games in grey."""

import numpy as np
import pytest

from hwgame import Emulator
from hwgame.emulator.timing import LATEST_TIMING
from support import python_games


@pytest.mark.parametrize("game", ["jetpac", "jetman", "carsprint"])
def test_a_32blit_game_draws_and_takes_input(corpus, game):
    def play(*buttons):
        image = corpus / f"mikerr/32blit-games/uf2/{game}.uf2"
        emulator = Emulator(image, "picosystem", strict=True, timing=LATEST_TIMING)
        emulator.run("3s")
        emulator.press(*buttons, duration="500ms")
        return emulator.screen()

    assert play().any() and (play() != play("left", "a")).any()


@pytest.mark.parametrize(
    ("image", "board"),
    [
        ("nsr888/pico_co2/main.uf2", "pico"),
        ("eengamer2007/rsmk/out.uf2", "pico2"),
    ],
)
def test_tinygo_and_rust_start_and_their_usb_enumerates(corpus, image, board):
    emulator = Emulator(corpus / image, board, strict=True, timing=LATEST_TIMING)
    emulator.run("6s")
    assert emulator.machine.blocks.usb.hears(5)


@pytest.mark.parametrize(
    "game",
    [
        "RocketCup",
        "Thumbdoku",
        "SnekePal",
        "TreeTasker",
        "Foxgine",
        "MineSweep",
    ],
)
def test_a_thumby_game_shows_steady_greys(corpus, folder_with_launcher, game):
    games = corpus / "TinyCircuits/TinyCircuits-Thumby-Games"
    files = [corpus / python_games.THUMBY_SYSTEM, f"{games / game}:/Games/{game}"]
    emulator = Emulator(
        corpus / python_games.MICROPYTHON,
        "thumby",
        files=[*files, folder_with_launcher(game)],
        timing=LATEST_TIMING,
    )
    emulator.run("10s")
    levels = []
    for _ in range(50):
        emulator.run("7ms")
        levels.append(len(np.unique(emulator.screen())))
    assert min(levels) >= 3


@pytest.fixture
def folder_with_launcher(tmp_path):
    def write(game):
        (tmp_path / "main.py").write_text(
            "from machine import freq, mem32, soft_reset\nif not mem32[0x4005800C]:\n"
            " from thumby import display\n display.display.init_display()\n"
            " mem32[0x4005800C] = 1\n soft_reset()\n"
            f"freq(125_000_000)\n__import__('/Games/{game}/{game}.py')"
        )
        return tmp_path

    return write


def test_embassy_starts_after_it_has_reset_the_sio(corpus):
    image = corpus / "DerpDays/pico-car-robotics/out.uf2"
    emulator = Emulator(image, "pico", strict=True, timing=LATEST_TIMING)
    places = set()
    for _ in range(10):
        emulator.run("100ms")
        places.add(emulator.machine.chip.state.cpu[0].r[15])
    assert len(places) > 4  # it would spin on a lock that the reset had not freed
