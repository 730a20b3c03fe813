"""A game's folder: its name, its settings and which of its files count."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from hwgame.hal.board.schema import Board
from hwgame.hal.errors import InputError

from .folder import CPP_SUFFIXES, Listing, list_folder
from .projects import not_a_game, project_kind, uses_other_libraries
from .settings import read_settings

_PACKAGE = Path(__file__).resolve().parent
STARTER = "starter"
_IMPORTS_KIT = re.compile(
    rb"(?m)^(?:\xef\xbb\xbf)?[ \t]*(?:from|import)[ \t](?:[\w. \t]*,)*[ \t]*kit\b"
)
SOURCE_SUFFIXES = (".c", ".S", *CPP_SUFFIXES)


@dataclass(frozen=True)
class Game:
    folder: Path
    name: str
    min_screen: tuple[int, int]
    listing: Listing

    @property
    def files(self) -> tuple[Path, ...]:
        return self.listing.files

    @property
    def sources(self) -> list[Path]:
        return [path for path in self.files if path.suffix in SOURCE_SUFFIXES]

    @property
    def in_python(self) -> bool:
        return not _has_c(self.folder)

    @property
    def bundled(self) -> bool:
        return self.folder.is_relative_to(_PACKAGE)

    def check_screen(self, board: Board) -> None:
        width, height = self.min_screen
        screen = board.display
        if screen and (screen.width < width or screen.height < height):
            raise InputError(
                f"{self.name} needs a screen of at least {width}x{height}, and {board.name} has "
                f"{screen.width}x{screen.height}: choose another board"
            )


def _has_c(folder: Path) -> bool:
    return any(any(folder.glob(f"*{suffix}")) for suffix in (".c", *CPP_SUFFIXES))


def _has_program(folder: Path) -> bool:
    if _has_c(folder):
        return True
    sources = filter(Path.is_file, folder.glob("*.py")) if (folder / "main.py").exists() else ()
    return any(_IMPORTS_KIT.search(path.read_bytes()) for path in sources)


def bundled_games() -> dict[str, Path]:
    """The folders of the starter and of the games in C that come with hwgame, by name."""
    games = sorted({source.parent for source in (_PACKAGE / "games").glob("*/*.c")})
    return {STARTER: _PACKAGE / "templates" / STARTER} | {folder.name: folder for folder in games}


def all_bundled_games() -> dict[str, Path]:
    """With those in Python, whose starter is named `python`."""
    in_python = sorted(source.parent for source in _PACKAGE.glob("python/games/*/main.py"))
    return bundled_games() | {folder.name: folder for folder in in_python}


def find_python_game(folder_or_name: str | os.PathLike[str]) -> Game | None:
    folder = find_game(folder_or_name)
    return load_game(folder_or_name) if folder and not _has_c(folder) else None


def find_game(folder_or_name: str | os.PathLike[str]) -> Path | None:
    """The game's folder, or None if this is not a game. What is on disk wins over a name."""
    path = Path(folder_or_name)
    bundled = all_bundled_games().get(os.fspath(folder_or_name).lower())
    if os.path.isdir(path):  # noqa: PTH112 - Path's raises on a name that is too long
        return path if _has_program(path) else bundled or path
    return None if os.path.lexists(path) else bundled


def check_exists(firmware: str | os.PathLike[str]) -> None:
    if not (find_game(firmware) or os.path.lexists(firmware)):
        raise InputError(
            f"{Path(firmware)} does not exist: give a firmware file, a game's folder, "
            f"or one of {', '.join(all_bundled_games())}"
        )


def load_game(folder_or_name: str | os.PathLike[str]) -> Game:
    given = find_game(folder_or_name)
    if given is None:
        raise InputError(
            f"{os.fspath(folder_or_name)} is not a game's folder: make one with `hwgame new`, "
            f"or name one of {', '.join(all_bundled_games())}"
        )
    folder = given.resolve()
    try:
        if not _has_program(folder):
            raise InputError(not_a_game(given))
        listing = list_folder(folder)
        settings = read_settings(given)
        is_ours = settings.marks_a_game or not _has_c(folder) or not project_kind(folder)
        if not is_ours and uses_other_libraries(listing.files):
            raise InputError(not_a_game(given))
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    return Game(folder, settings.name, settings.min_screen, listing)
