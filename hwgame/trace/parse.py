"""Reading a trace: its lines, its header, and the order of its steps."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hwgame.emulator.timing import FIRST_TIMING, LATEST_TIMING
from hwgame.hal import Board, InputError, find_board
from hwgame.hal.device import Clock
from hwgame.hal.device.counted import checked_period
from hwgame.hal.device.frame_buffer import FLAGS, FORMATS, FrameBuffer
from hwgame.hal.durations import MS, SECOND, to_ns
from hwgame.hal.errors import prefixed
from hwgame.hal.storage.files import StrPath, size_text

from ..machine.emulator import MAX_SEED
from .actions import MOST_IGNORED, VERBS, add_ignored, parse_action
from .model import (
    MAGIC,
    VERSION,
    Budget,
    End,
    Header,
    Length,
    Press,
    Release,
    SceneCheck,
    SoundDigestCheck,
    Step,
    Trace,
    position_text,
)
from .words import Words, shown

MAX_FILE_BYTES = 256 << 20
MAX_LINE_CHARACTERS = 1 << 16
MAX_FRAME = 1_000_000_000
MAX_FRAME_SEED = 2**32 - 1
MAX_STORED_BYTES = 0xFFFF
LEAST_HANG_NS, MOST_HANG_NS = 500 * MS, 600 * SECOND

_SETTINGS = (
    *("board", "firmware", "firmware-sha256", "seed"),
    *("boards", "symbols", "save", "stored", "hang-limit", "files", "files-sha256"),
    *("file-hash", "empty-folder", "frame-at", "frame-period", "timing", "semihosting"),
    *("ignore", "frame-buffer", "sd", "sd-sha256"),
)
_FIELDS = {"hang-limit": "hang_ns", "frame-period": "frame_period_ns"}


def read_trace(
    path: StrPath, boards: StrPath | None = None, board_name: str | None = None
) -> Trace:
    """Check the whole file. `boards` is a board file to use if the trace names none.

    `board_name` takes the place of the trace's own board.
    """
    path = Path(path)
    settings: dict[str, Any] = {}
    places: dict[str, int] = {}
    ignored: list[tuple[int, Words]] = []  # they are read once the screen's size is known
    clock = None
    for index, (number, words) in enumerate(_lines(path)):
        with _at(path, number):
            if not index:
                _read_version(words)
            elif _is_step(words):
                clock = _position(words)[1]
                break
            elif words.skip("ignore"):
                ignored.append((number, words))
                if len(ignored) > MOST_IGNORED:
                    raise InputError(f"there are over {MOST_IGNORED} regions to ignore; join some")
            else:
                places[_read_setting(words, settings)] = number
    if clock is None or "board" not in settings:
        missing = "step, such as `1s end`" if settings else f"header, which starts `{MAGIC} 1`"
        with _at(path, max(places.values(), default=1)):
            raise InputError(
                "no board is named; add a line such as `board picopad` above the steps"
                if clock
                else f"there is no {missing}; add one, or make a trace with `hwgame record`"
            )
    settings["listing"] = tuple(settings.get("listing", ()))
    settings["board"] = board_name or settings["board"]
    header = Header(**settings)
    with nullcontext() if board_name else _at(path, places.get("boards", places["board"])):
        board = find_board(header.board, path.parent / header.boards if header.boards else boards)
    for line, words in ignored:
        with _at(path, line):
            header = replace(header, ignore=add_ignored(header.ignore, words, board))
            words.finish()
        places["ignore"] = line
    for setting, (wrong, message) in _misfits(header, clock).items():
        if wrong:
            raise InputError(f"{path}:{places[setting]}: {message}")
    steps = _Steps(path, number, board, clock, bool(header.frame_at))
    return replace(Trace.of(path, header, board, clock, steps), places=places)


def _misfits(header: Header, clock: Clock) -> dict[str, tuple[bool, str]]:
    frames = clock == Clock.FRAMES and not header.frame_at
    return {
        "frame-at": (
            clock == Clock.TIME and bool(header.frame_at),
            "`frame-at` is for a trace in frames; write positions as in 120f, or remove it",
        ),
        "frame-period": (
            bool(header.frame_period_ns) and not header.frame_at,
            "`frame-period` needs frames to count; add a line such as `frame-at display`",
        ),
        "seed": (
            frames and header.seed > MAX_FRAME_SEED,
            f"the seed is too large for a trace in frames; use 0 to {MAX_FRAME_SEED}",
        ),
        "stored": (
            not frames and bool(header.stored),
            "`stored` is for a trace in the agent's frames; give a save file with `save FILE`",
        ),
        "save": (
            frames and bool(header.save),
            "`save` is for a trace in time, or with `frame-at`; "
            "`hwgame record --save` writes `stored` lines instead",
        ),
    }


def _at(path: Path, number: int) -> AbstractContextManager[None]:
    return prefixed(f"{path}:{number}:")


def _lines(path: Path, first: int = 1) -> Iterator[tuple[int, Words]]:
    """Those that have words, with their numbers."""
    number = 0
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file; give a trace")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over {size_text(MAX_FILE_BYTES)}; split the trace")
        with path.open(encoding="utf-8-sig") as file:
            while line := file.readline(MAX_LINE_CHARACTERS + 1):
                number += 1
                if number < first:
                    continue
                with _at(path, number):
                    if len(line) > MAX_LINE_CHARACTERS:
                        raise InputError(f"the line is over {MAX_LINE_CHARACTERS:,} characters")
                    words = Words(line)
                if words:
                    yield number, words
    except OSError as error:
        raise InputError(f"cannot read trace {path}: {error.strerror}; check the path") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; give a trace, saved as UTF-8") from None


def _read_version(words: Words) -> None:
    if not words.skip(MAGIC):
        raise InputError(f"this is not a trace; its first line must be `{MAGIC} {VERSION}`")
    version = words.number("the format's version", 1, 9999)
    if version > VERSION:
        raise InputError(
            f"this is a version {version} trace, and this hwgame reads {VERSION}; upgrade hwgame"
        )
    words.finish()


def _is_step(words: Words) -> bool:
    return not words.peek()[0].isalpha() or words.peek().lower() in VERBS


def _read_setting(words: Words, settings: dict[str, Any]) -> str:
    name = words.choice("a setting", _SETTINGS, {"timeout": "hang-limit", "game": "firmware"})
    key = _FIELDS.get(name, name.replace("-", "_"))
    if key in settings and name not in ("stored", "files"):
        raise InputError(f"`{name}` is set twice; remove one")
    match name:
        case "board":
            settings[key] = words.take("a board's name")
        case "seed":
            settings[key] = words.number("a seed", 0, MAX_SEED)
        case "semihosting":
            settings[key] = words.choice("a switch", ("on", "off")) == "on"
        case "files":
            settings[key] = (*settings.get(key, ()), words.path("the folder"))
        case "file-hash" | "empty-folder":
            digest = words.take("the hash").lower() if name == "file-hash" else ""
            if digest and not re.fullmatch("[0-9a-f]{12}", digest):
                raise InputError("the hash is not 12 hex digits; remove the line")
            place = words.text("its path on the board")
            if any(part[:1] in ("", ".") for part in place.split("/")) or len(place) > 1024:
                raise InputError(f"{shown(place)} is not a path on the board; write it as lib/a.py")
            settings.setdefault("listing", []).append((place, digest))
        case "firmware-sha256" | "files-sha256" | "sd-sha256":
            settings[key] = words.take("the hash").lower()
            if not re.fullmatch("[0-9a-f]{64}", settings[key]):
                raise InputError("the hash is not 64 hex digits; remove the line")
        case "stored":
            try:
                settings[key] = settings.get(key, b"") + bytes.fromhex(words.text("the bytes"))
            except ValueError:
                raise InputError("stored data must be pairs of hex digits, as in 01ff") from None
            if len(settings[key]) > MAX_STORED_BYTES:
                raise InputError(f"there are over {MAX_STORED_BYTES:,} stored bytes; remove some")
        case "hang-limit":
            settings[key] = to_ns(words.text("a time, such as 10s"))
            if not LEAST_HANG_NS <= settings[key] <= MOST_HANG_NS:
                raise InputError("the hang limit is out of range; use 500ms to 600s")
        case "frame-at":
            settings[key] = words.text("a function's name, an address or `display`")
        case "frame-buffer":
            settings[key] = _frame_buffer(words)
        case "frame-period":
            settings[key] = checked_period(to_ns(words.text("a time, such as 20ms")))
        case "timing":
            settings[key] = words.number("a timing revision", FIRST_TIMING, 9999)
            if settings[key] > LATEST_TIMING:
                raise InputError(f"this hwgame's last timing is {LATEST_TIMING}; upgrade hwgame")
        case _:
            settings[key] = words.path(f"the {name} file")
    words.finish()
    return name


def _frame_buffer(words: Words) -> FrameBuffer:
    place, form = words.take("a variable or an address"), words.choice("a format", FORMATS)
    doubled, columns, sent_later = (words.skip(flag) for flag in FLAGS)
    first = parse_position(words.take("a frame")) if words.skip("from") else Length(0, Clock.FRAMES)
    if first.clock != Clock.FRAMES:
        raise InputError("`from` takes a frame, as in 10f")
    return FrameBuffer(place, form, doubled, columns, sent_later, first[0])


def parse_position(text: str) -> Length:
    """A time such as 1.5s, or a count of frames such as 120f."""
    words = Words(text)
    try:
        position = _position(words)
        words.finish()
    except InputError:
        raise InputError(
            f"{shown(text)} is not a length; write a time such as 1.5s, or frames such as 120f"
        ) from None
    return Length(*position)


def _position(words: Words) -> tuple[int, Clock]:
    word = words.take("a position")
    if word.lower() in _SETTINGS:
        raise InputError(f"`{word}` belongs in the header; move it above the first step")
    if re.fullmatch("[0-9.]+", word) and words.peek().lower() in ("f", "s", "ms", "us", "ns"):
        word += words.take("a unit")
    if match := re.fullmatch("([0-9]{1,20})[fF]", word):
        if int(match[1]) > MAX_FRAME:
            raise InputError(f"{word} is too far; a trace may have {MAX_FRAME:,} frames")
        return int(match[1]), Clock.FRAMES
    if re.fullmatch(r"[0-9.]+(s|ms|us|ns|\N{MICRO SIGN}s)", word, re.IGNORECASE):
        return to_ns(word), Clock.TIME
    if word.isdecimal() and len(word) < 20:
        raise InputError(f"{word} has no unit; write {word}f for frames, or {word}ms or {word}s")
    raise InputError(
        f"{shown(word)} is not a position; start the line with a time such as 1.5s, "
        "or a frame such as 120f"
    )


@dataclass(frozen=True)
class _Steps:
    path: Path
    first_line: int
    board: Board
    clock: Clock
    has_frame_at: bool

    def __iter__(self) -> Iterator[Step]:
        last = None
        held: dict[str, int] = {}  # since when
        for number, words in _lines(self.path, self.first_line):
            with _at(self.path, number):
                at, clock = _position(words)
                within = self._within(words)
                step = Step(at, parse_action(words, self.board), number, within=within)
                self._check_place(step, clock, last)
                _check_buttons(step, held)
            yield (last := step)

    def _within(self, words: Words) -> Length | None:
        if words.peek().lower() != "wait":
            return None
        if not (tail := words.cut("within")):
            raise InputError(
                "a wait needs a check and a limit; write as in `wait scene play within 2s`"
            )
        limit = tail.text("a limit")
        if re.search(r"(?i)\s(region|ignore|tolerance|shade)\s", limit):
            raise InputError("`within` must come last; move the check's options before it")
        within = parse_position(limit)
        if within.clock == Clock.FRAMES != self.clock:
            raise InputError("this trace counts in time; give the limit as in `within 2s`")
        if not within.amount:
            raise InputError("the limit leaves no time to wait; raise it, or use `expect`")
        return within

    def _check_place(self, step: Step, clock: Clock, last: Step | None) -> None:
        if clock != self.clock:
            raise InputError(
                f"this line counts in {clock.value}, and those above in {self.clock.value}; "
                "use one clock"
            )
        if last and isinstance(last.action, End):
            raise InputError(f"the trace ended on line {last.line}; move `end` below this")
        if last and step.at < last.at:
            raise InputError(
                f"{position_text(step.at, clock)} is before the {position_text(last.at, clock)} "
                f"of line {last.line}; put the steps in order"
            )
        if isinstance(step.action, SceneCheck | SoundDigestCheck):
            needs = f"{step.action.needs.value} come from the link agent"
            if self.has_frame_at:
                raise InputError(f"{needs}, which `frame-at` does not use; remove one of them")
            if clock == Clock.TIME:
                raise InputError(f"{needs}; count in frames, as in 120f")
        if clock == Clock.TIME and isinstance(step.action, Budget):
            raise InputError(
                "frame times come from the link agent or `frame-at`; count in frames, as in 120f"
            )


def _check_buttons(step: Step, held: dict[str, int]) -> None:
    if step.within:
        held |= dict.fromkeys(held, -1)  # the game may see them while it lasts
    elif isinstance(step.action, Press):
        held |= {name: step.at for name in step.action.buttons if name not in held}
    elif isinstance(step.action, Release):
        for name in step.action.buttons:
            if name not in held:
                raise InputError(f"{name} is not down; press it first, or remove this")
            if held.pop(name) == step.at:
                raise InputError(f"{name} is let go as it is pressed; release it later")
