"""`hwgame calibrate`, against published figures and against the virtual board."""

import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from hwgame.cli import main
from support.virtual_board import VirtualBoard

MANUAL = Path(__file__).parents[2] / "docs/reference/timing.md"


def calibrate(*arguments):
    return CliRunner().invoke(main, ["calibrate", *map(str, arguments)], catch_exceptions=False)


def rows(text):
    """Those that end in a percentage."""
    lines = re.findall(r"^\|(.*%) *\|$", text, re.M)
    return [[cell.strip() for cell in line.split("|")] for line in lines]


def test_the_manual_has_what_the_command_prints():
    printed = rows(calibrate().stdout)
    written = [row for row in rows(MANUAL.read_text()) if len(row) == 5]
    assert len(printed) >= 10
    assert [row[:3] for row in printed] == [row[:3] for row in written]
    ours = [float(row[3]) for row in printed]
    assert ours == pytest.approx([float(row[3]) for row in written], rel=0.002)


@pytest.mark.parametrize(("name", "loads"), [("pico-lcd-1.3", "200"), ("picopad2", "100")])
def test_a_board_is_flashed_and_measured(tmp_path, name, loads):
    output = tmp_path / "counts.json"
    with VirtualBoard(tmp_path, None, name) as board:
        where = ("--port", board.port, "--drive", board.wait_for_drive(), "-o", output)
        assert "add --board" in calibrate(*where).stderr
        first = calibrate(*where, "--board", name)
        again = calibrate(*where)
    assert (first.exit_code, again.exit_code) == (0, 0)
    assert "writing" in first.stderr
    assert "writing" not in again.stderr
    assert "own emulator" in first.stderr
    assert ["load", loads, loads, "+0.0%"] in rows(first.stdout)
    record = json.loads(output.read_text())
    assert (record["hwgame_calibration"], record["virtual_board"]) == (1, True)
    assert len(record["cycles"]) == len(rows(first.stdout)) > 30
    for measurement, counts in record["cycles"].items():
        assert counts["board"] == pytest.approx(counts["emulator"], rel=0.002, abs=4), measurement


def test_the_rp2040s_published_figures_are_not_set_beside_an_rp2350(refused):
    assert "add --port" in refused("calibrate", "--board", "picopad2")


def test_a_missing_board_is_one_line(tmp_path):
    result = calibrate("--port", tmp_path / "tty", "-o", tmp_path / "counts.json")
    assert (result.exit_code, len(result.stderr.splitlines())) == (4, 1)
    assert not list(tmp_path.iterdir())
