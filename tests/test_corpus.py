"""Other people's PicoPad firmware, unchanged and booted through its loader."""

import hashlib
import random

import numpy as np
import pytest

from hwgame.emulator.machine import Machine
from hwgame.hal import find_board, load_image

IMAGES = "Pajenicko/Picopad/PicoLibSDK/binaries/UF2"
MS, SECOND = 10**6, 10**9

# What rp2040js 1.4.1 shows after 6 s with the chip's own ROM.
REFERENCE_PICTURES = {
    "DEMO/HELLO": "983fa7c9052eb932",
    "DEMO/PI": "54dfaae4ae3212fa",
    "TEST/RGBTEST": "68831c1fc120bd94",
    "TEST/KEYPAD": "24302c870aecf020",
    "GAME/CHESS": "f92dee1217b1bd6f",
    "GAME/EGGS": "a053cdcfd8078fb6",
}
GAMES = [
    *("ANTS", "ATOMS", "CHESS", "EGGS", "FIFTEEN", "FIFTEEN2", "FLAPPY", "GHOSTRAC", "INVADERS"),
    *("LIFE", "MAZE", "MULTISET", "PACMAN", "PICTOR", "RAPTOR", "SOKOBAN", "TETRIS", "TRAIN"),
    *("TVTENNIS", "VEGASLOT", "ZOOM"),
]
BUTTONS = ("up", "down", "left", "right", "a", "b", "x")  # Y quits to the loader
ALSO_QUIT = {"FLAPPY": ("b", "x")}


@pytest.fixture
def boot(corpus):
    def boot(name, **options):
        board = find_board("picopad")
        image = load_image(corpus / IMAGES / f"{name}.UF2", board.flash_bytes)
        return Machine(image, board, **options)

    return boot


def picture_hash(picture):
    """The start of SHA-256 over little-endian RGB565."""
    red, green, blue = np.moveaxis(picture.astype("<u2"), 2, 0)
    pixels = red >> 3 << 11 | green >> 2 << 5 | blue >> 3
    return hashlib.sha256(pixels.tobytes()).hexdigest()[:16]


def press_at_random(machine, game, until_ns):
    """Return the hash of the picture after each press."""
    rng, pictures = random.Random(game), []
    buttons = [button for button in BUTTONS if button not in ALSO_QUIT.get(game, ())]
    while machine.time_ns < until_ns:
        button = rng.choice(buttons)
        for down in (True, False):
            machine.set_button(button, down)
            machine.run_until(machine.time_ns + rng.randrange(60 * MS, 250 * MS))
        pictures.append(picture_hash(machine.picture()))
    return pictures


@pytest.mark.parametrize("name", REFERENCE_PICTURES)
def test_reference_picture(boot, name):
    machine = boot(name)
    machine.run_until(6 * SECOND)
    assert picture_hash(machine.picture()) == REFERENCE_PICTURES[name]


def test_raytrace_finishes_on_both_cores(boot):
    machine = boot("DEMO/RAYTRACE")
    core1_was_busy, previous = False, None
    for second in range(2, 60):
        machine.run_until(second * SECOND)
        core1_was_busy |= not machine.chip.state.cpu[1].sleep
        picture = machine.picture()
        if picture.any() and np.array_equal(picture, previous):
            break
        previous = picture
    else:
        pytest.fail("the picture still changes after a minute")
    assert core1_was_busy
    assert picture.any(axis=2).mean(axis=1).min() > 0.5  # each core draws every other row


@pytest.mark.parametrize("game", GAMES)
def test_a_minute_of_random_presses(boot, game):
    machine = boot(f"GAME/{game}")
    machine.run_until(2 * SECOND)
    assert len(set(press_at_random(machine, game, 45 * SECOND))) > 5
    assert len(set(press_at_random(machine, game, 62 * SECOND))) > 1  # it has not hung


@pytest.mark.parametrize("name", [*(f"GAME/{game}" for game in GAMES), "DEMO/RAYTRACE"])
def test_shortcuts_and_engines_change_nothing(boot, name):
    def outcome(**options):
        machine = boot(name, **options)
        machine.listen(True)
        pictures = press_at_random(machine, name, 3 * SECOND)
        ram = machine.read_memory(0x2000_0000, 0x4_2000)
        return machine.cycles, pictures, hash(ram), hash(machine.take_sound().tobytes())

    assert outcome() == outcome(shortcuts=False, engine="interpreter") == outcome(engine="unicorn")
