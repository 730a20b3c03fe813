import shutil
from pathlib import Path

import pytest

from support import python_games

GAMES = Path(__file__).with_name("games")
collect_ignore = ["games"]


@pytest.fixture(scope="session")
def micropython(corpus):
    return corpus / python_games.MICROPYTHON


@pytest.fixture
def stock(corpus, monkeypatch):
    """The official builds, for games made with the kit."""
    monkeypatch.setenv("HWGAME_MICROPYTHON", str(corpus / python_games.STOCK_MICROPYTHON))


@pytest.fixture(scope="session")
def circuitpython(corpus):
    return corpus / python_games.CIRCUITPYTHON


@pytest.fixture(scope="session")
def like_micropython(firmware):
    return firmware("interpreter.c", flags=("-DTAG=0x504D", "-DSTART=0x101C0000", "-DSIZE=0x40000"))


@pytest.fixture(scope="session")
def like_circuitpython(firmware):
    return firmware("interpreter.c", flags=("-DTAG=0x5043", "-DSTART=0x181000", "-DSIZE=0x20000"))


@pytest.fixture
def folder(tmp_path):
    """folder({"main.py": text}) writes a game's folder. `like` starts it from one of games/."""

    def write(files=(), name="game", like=None):
        if like:
            shutil.copytree(GAMES / like, tmp_path / name)
        for path, data in dict(files).items():
            file = tmp_path / name / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / name

    return write
