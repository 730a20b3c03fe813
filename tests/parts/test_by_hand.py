"""Panels that firmware drives or reads by moving their pins."""

from dataclasses import replace

import numpy as np
import pytest

from hwgame.emulator.machine import Machine
from hwgame.hal import CheckFailed, Display, find_board
from support.cases import MAILBOX, Case

PICOPAD = find_board("picopad")
OLED = Display("ssd1306", 128, 64, sda=4, scl=5)


def run(name, display, args=()):
    case = Case("by_hand.c", name, args=args)
    request = case.machine.read_memory(MAILBOX, 256)
    board = replace(find_board("pico"), display=display)
    case.machine = Machine(case.machine.image, board, strict=True)
    case.machine.write_memory(MAILBOX, request)
    return case.finish()


def test_i2c():
    lit = np.argwhere(run("i2c", OLED).machine.picture().all(2)).tolist()
    assert lit == [[0, 0], [1, 2], [7, 2]]


def test_a_colour_panel_answers_on_its_data_pin():
    run("reads_with_no_miso", PICOPAD.display)


@pytest.mark.parametrize(("command", "reply"), [(0x0C, 0x55), (0x0A, 0x08), (0xDC, 0x52)])
def test_or_on_miso(command, reply):
    assert run("reads_by_spi", replace(PICOPAD.display, miso=16), [command]).values == [reply]


def test_a_read_that_is_not_modelled_gets_a_warning():
    with pytest.raises(CheckFailed, match="read command 2Eh is not modelled"):
        run("reads_by_spi", replace(PICOPAD.display, miso=16), [0x2E])
