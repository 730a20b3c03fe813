import pytest

from hwgame.emulator import machine


@pytest.fixture(autouse=True)
def translate_at_once(monkeypatch):
    """These tests' firmware runs too briefly for the translator to take it otherwise."""
    monkeypatch.setattr(machine, "TRANSLATE_AFTER", 1)
