"""Reads and checks board files. The dataclasses in schema.py are the schema."""

import dataclasses
import re
import tomllib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from ..errors import InputError
from ..storage.files import StrPath, read_text
from .schema import CONTROLLER_RAM, Board, Display, Speaker

# setup.py copies it into the package. A checkout has it at the root.
_PACKAGED_FILE = Path(__file__).resolve().with_name("boards.toml")
BUILT_IN_FILE = (
    _PACKAGED_FILE if _PACKAGED_FILE.exists() else _PACKAGED_FILE.parents[2] / "boards.toml"
)
VERSION_KEY = "hwgame-boards"
VERSION = 1
MAX_FILE_BYTES = 1 << 20
MAX_LIST_ITEMS = 64
MADCTL_MV = 0x20

# Names go into traces, command lines and generated C, so they are kept to plain words.
_BOARD_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,30}")
_PART_NAME = re.compile(r"[a-z0-9][a-z0-9_]{0,30}")
_PIN_KEYS = "pin sck mosi miso cs dc sda scl reset backlight tearing bclk lrclk enable".split()  # noqa: SIM905
_SHARED_WIRES = {"sck", "mosi", "miso"}


class _Mistake(Exception):
    def __init__(self, where: str, problem: str) -> None:
        super().__init__(f"{where} {problem}")


def all_boards(boards_file: StrPath | None = None) -> dict[str, Board]:
    """The built-in boards, then those of the user's file, which may replace them."""
    boards = built_in_boards()
    return boards | (read_board_file(boards_file, boards) if boards_file is not None else {})


def find_board(name: str, boards_file: StrPath | None = None) -> Board:
    boards = all_boards(boards_file)
    if name.lower() in boards:
        return boards[name.lower()]
    close = get_close_matches(name.lower(), boards, n=1)
    hint = f" (did you mean {close[0]}?)" if close else ""
    raise InputError(f"there is no board {name!r}{hint}; choose from {', '.join(boards)}")


@cache
def built_in_boards() -> dict[str, Board]:
    return read_board_file(BUILT_IN_FILE, {})


def read_board_file(path: StrPath, known: Mapping[str, Board]) -> dict[str, Board]:
    """The file's boards. Each may take as its `base` a known board, or one above it."""
    text = read_text(path, MAX_FILE_BYTES, "board file")
    boards = dict(known)
    try:
        tables = _table(tomllib.loads(text), "the file")
        _check_version(tables.pop(VERSION_KEY, None))
        for name, table in tables.items():
            boards[name] = _board(name, table, boards)
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a board file") from None
    except _Mistake as error:
        raise InputError(f"{path}: {error}") from None
    return {name: boards[name] for name in tables}


def _check_version(version: object) -> None:
    if version is None:
        raise _Mistake("the file", f"has no version; start it with `{VERSION_KEY} = {VERSION}`")
    if type(version) is not int or version < 1:
        raise _Mistake(VERSION_KEY, f"is {version!r:.40}; use the number {VERSION}, without quotes")
    if version > VERSION:
        raise _Mistake(
            "the file", f"is version {version}, and this hwgame reads {VERSION}; upgrade hwgame"
        )


def _board(name: str, value: object, known: Mapping[str, Board]) -> Board:
    if not _BOARD_NAME.fullmatch(name):
        raise _Mistake(repr(name), "cannot name a board; use up to 31 of a-z, 0-9, '.', '_', '-'")
    table = _table(value, name)
    if "name" in table:
        raise _Mistake(f"{name}.name", "is not a setting; use title")
    base = table.pop("base", None)
    if base is not None and str(base).lower() not in known:
        raise _Mistake(f"{name}.base", f"is {base!r}; choose from {', '.join(known)}")
    inherited = None if base is None else known[base.lower()]
    board: Board = _build(Board, {"title": name, **table, "name": name}, name, inherited)
    if board.flash_kib & (board.flash_kib - 1):
        raise _Mistake(f"{name}.flash_kib", f"is {board.flash_kib}; use a power of two, as in 2048")
    if board.display:
        _check_display(board.display, f"{name}.display")
    if board.speaker:
        _check_speaker(board.speaker, f"{name}.speaker")
    _check_pins(board)
    return board


def _table(value: object, where: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _Mistake(where, f"is {value!r:.40}; make it a table")
    table: dict[str, Any] = {}
    for key, item in value.items():
        if key.lower() in table:
            raise _Mistake(where, f"has {key.lower()!r} twice, in different letter case; keep one")
        table[key.lower()] = item
    return table


def _build(kind: Any, value: object, where: str, inherited: object) -> Any:
    """Make the dataclass `kind` from a table, laid over the base board's part if there is one."""
    fields = {field.name: field for field in dataclasses.fields(kind)}
    values = dict(vars(inherited)) if inherited else {}
    for key, item in _table(value, where).items():
        if key not in fields:
            close = get_close_matches(key, fields, n=1)
            remedy = f"did you mean {close[0]}?" if close else f"choose from {', '.join(fields)}"
            if kind is Board and isinstance(item, dict) and key[:1].isdigit():
                remedy = f'a name with a dot needs quotes: ["{where}.{key}"]'
            raise _Mistake(where, f"has no setting {key!r}; {remedy}")
        values[key] = _convert(fields[key].type, item, f"{where}.{key}", values.get(key))
    for key, field in fields.items():
        if key not in values and field.default is field.default_factory:  # both MISSING
            raise _Mistake(where, f"lacks {key}; add it")
    return kind(**values)


def _convert(kind: Any, value: Any, where: str, inherited: object = None) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if type(None) in arguments:
        # TOML has no null: `false` leaves out something that the base board has.
        return None if value is False else _convert(arguments[0], value, where, inherited)
    if dataclasses.is_dataclass(kind):
        return _build(kind, value, where, inherited)
    if origin is Mapping:
        return _named_parts(arguments[1], value, where)
    if origin is tuple:
        if isinstance(value, list) and len(value) <= MAX_LIST_ITEMS:
            return tuple(_convert(arguments[0], item, f"an item of {where}") for item in value)
        wanted = f"a list in brackets, of up to {MAX_LIST_ITEMS} items"
    elif origin is Annotated:
        number, least, most = arguments
        if type(value) in (int, number) and least <= value <= most:
            return number(value)
        wanted = f"a {'whole ' if number is int else ''}number from {least} to {most}"
    elif origin is Literal:
        if isinstance(value, str) and value.lower() in arguments:
            return value.lower()
        wanted = f"one of {', '.join(arguments)}"
    elif type(value) is kind:
        return value
    else:
        wanted = "true or false" if kind is bool else "text in quotes"
    raise _Mistake(where, f"is {value!r:.40}; use {wanted}")


def _named_parts(kind: Any, value: object, where: str) -> dict[str, Any]:
    table = _table(value, where)
    for name in table:
        if not _PART_NAME.fullmatch(name):
            raise _Mistake(where, f"has the name {name!r}; use up to 31 of a-z, 0-9 and '_'")
    return {name: _convert(kind, item, f"{where}.{name}") for name, item in table.items()}


def _check_display(display: Display, where: str) -> None:
    on_spi = [pin is not None for pin in (display.sck, display.mosi, display.dc)]
    on_i2c = [pin is not None for pin in (display.sda, display.scl)]
    if not ((all(on_spi) and not any(on_i2c)) or (all(on_i2c) and not any(on_spi))):
        raise _Mistake(where, "needs one bus: sck, mosi and dc for SPI, or sda and scl for I2C")
    if display.bus == "i2c" and display.controller != "ssd1306":
        raise _Mistake(where, f"puts an {display.controller} on I2C; give it sck, mosi and dc")
    if not all(display.setup):
        raise _Mistake(f"{where}.setup", "has an empty command; remove it")
    columns, rows = CONTROLLER_RAM[display.controller]
    if display.controller != "ssd1306" and display.madctl & MADCTL_MV:
        columns, rows = rows, columns
    if display.x_offset + display.width > columns or display.y_offset + display.height > rows:
        raise _Mistake(
            where,
            f"reaches outside the {display.controller}'s {columns}x{rows} memory; "
            "check width, height, the offsets and madctl",
        )


def _check_speaker(speaker: Speaker, where: str) -> None:
    if any((pin is None) == (speaker.kind == "i2s") for pin in (speaker.bclk, speaker.lrclk)):
        raise _Mistake(where, "needs bclk and lrclk if its kind is i2s, and otherwise neither")
    if speaker.kind == "i2s" and speaker.enable is not None:
        raise _Mistake(where, "cannot have enable if its kind is i2s; remove it")


def board_pins(board: Board) -> Iterator[tuple[str, int]]:
    """Each wire, as its key in the board file and its pin. The UART only names spare pins."""
    yield from ((f"buttons.{name}", pin) for name, pin in board.buttons.items())
    parts = {
        key: getattr(board, key)
        for key in ("display", "speaker", "battery", "usb_power", "sd", "rumble")
    }
    parts |= {f"leds.{name}": led for name, led in board.leds.items()}
    parts |= {f"straps.{name}": strap for name, strap in board.straps.items()}
    for name, part in parts.items():
        for key in _PIN_KEYS:
            if (pin := getattr(part, key, None)) is not None:
                yield (name if key == "pin" else f"{name}.{key}"), pin


def _check_pins(board: Board) -> None:
    users: dict[int, str] = {}
    for user, pin in board_pins(board):
        other = users.setdefault(pin, user)
        if other != user and not any(
            (other, user) == (f"display.{wire}", f"sd.{wire}") for wire in _SHARED_WIRES
        ):
            raise _Mistake(board.name, f"has both {other} and {user} on pin {pin}; move one")
