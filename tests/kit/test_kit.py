"""The kit's modules, run as firmware from programs/cases."""

import re
from pathlib import Path

import numpy as np
import pytest

from hwgame import Emulator
from hwgame.emulator.parts import SAMPLE_RATE_HZ
from hwgame.hal import FirmwareCrash
from support.play import built

PROGRAM = Path(__file__).parent / "programs" / "cases"
CASES = [
    name
    for source in sorted(PROGRAM.glob("*.c"))
    for name in re.findall(r"^CASE\((\w+)\)", source.read_text(), re.MULTILINE)
]


def start(case, board="picopad", seed=0):
    emulator = Emulator(built(PROGRAM, board).uf2, board, strict=True, seed=seed)
    emulator.listen(False)
    emulator.run("200ms")
    emulator.write("request", case.encode())
    return emulator


def log_of(emulator):
    for _ in range(200):
        emulator.run("20ms")
        if emulator.serial_text.endswith("done\n"):
            break
    return emulator.serial_text.splitlines()


def shown(emulator):
    """The panel at the firmware's next show()."""
    for _ in range(200):
        emulator.run("10ms")
        if emulator.read_int("showing"):
            emulator.write("showing", b"\0")
            return emulator.screen()
    pytest.fail(f"nothing was shown: {emulator.serial_text}")


@pytest.mark.parametrize("case", CASES)
def test_case(case):
    assert log_of(start(case)) == ["done"]


@pytest.mark.parametrize(
    ("scenes", "board", "seed"),
    [
        ("random_scenes", "picopad", 1),
        ("random_scenes", "picopad", 2),
        ("random_scenes", "pico-lcd-1.3", 3),
        ("sparse_maps", "picopad", 4),
        ("random_shapes", "picopad", 5),
    ],
)
def test_dirty_rectangles_equal_a_full_redraw(scenes, board, seed):
    emulator, pictures = start(scenes, board, seed), set()
    for scene in range(30):
        dirty, full = shown(emulator), shown(emulator)
        assert np.array_equal(dirty, full), f"scene {scene}"
        pictures.add(full.tobytes())
    assert len(pictures) > 25


def test_only_what_changed_is_sent():
    emulator = start("small_changes")

    def sent():
        rows, columns = np.nonzero((shown(emulator) != (0, 0, 255)).any(axis=2))
        return (
            (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)
            if len(rows)
            else None
        )

    assert sent() is None
    assert sent() == (24, 16, 8, 8)  # a cell
    assert sent() == (36, 200, 6, 8)  # a character
    assert sent() == (200, 50, 10, 8)  # a sprite, before and after


def test_a_crowded_screen_leaves_things_out_and_says_so_once():
    warning, done = log_of(start("crowded"))
    assert "over 320 things" in warning
    assert done == "done"


@pytest.mark.parametrize(("stall_ms", "updates"), [(0, 50), (90, 50), (400, 31)])
def test_the_loop_catches_up_a_short_gap_and_drops_a_long_one(stall_ms, updates):
    emulator = start("paced")
    emulator.run("210ms")
    before = emulator.read_int("updates")
    emulator.write("stall_us", (stall_ms * 1000).to_bytes(4, "little"))
    emulator.run("1s")
    assert emulator.read_int("updates") - before == updates


def test_a_tune_has_its_pitches_holds_and_rests():
    emulator = start("tune")
    emulator.listen(True)
    emulator.run("1s")
    steps = np.array(emulator.take_sound(), float)[:SAMPLE_RATE_HZ].reshape(5, -1)
    steps = steps[:, SAMPLE_RATE_HZ // 25 :]
    spectra = np.abs(np.fft.rfft(steps, SAMPLE_RATE_HZ))
    pitches_hz = spectra[:, 100:].argmax(axis=1) + 100
    assert pitches_hz[[0, 2, 3, 4]] == pytest.approx([440, 554, 554, 233], abs=2)
    assert steps[1].std() < steps[0].std() / 20


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("bad_note", "not: H4"),
        ("draw_in_update", "outside a scene's draw"),
        ("write_to_flash", "kit_map_copy()"),
        ("own_parent", "its own parent"),
        ("open_canvas", "has no kit_canvas_end()"),
    ],
)
def test_a_mistake_stops_the_game_with_its_cause(mistake, message):
    emulator = start(mistake)
    with pytest.raises(FirmwareCrash):
        emulator.run("100ms")
    assert message in emulator.serial_text
