"""What a trace holds. The `str` of an action is its text in the file."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from hwgame.emulator.timing import FIRST_TIMING
from hwgame.hal import Board
from hwgame.hal.device import DEFAULT_HANG_NS, Capability, Change, Clock, Region
from hwgame.hal.device.frame_buffer import FrameBuffer
from hwgame.hal.durations import MS, SECOND, time_text
from hwgame.hal.image.values import Value

from .values import value_text
from .words import as_word, quoted

MAGIC = "hwgame-trace"
VERSION = 1
SOUND_DIGEST_MASK = 0xFFFF
NOMINAL_FRAMES_PER_S = 60
LOOK = {Clock.FRAMES: 1, Clock.TIME: 10 * MS}
"""How far a wait runs between two looks."""


@dataclass(frozen=True)
class Header:
    """Paths are as written, relative to the trace."""

    board: str
    firmware: str | None = None
    firmware_sha256: str | None = None
    seed: int = 0
    boards: str | None = None
    symbols: str | None = None
    save: str | None = None
    stored: bytes = b""
    hang_ns: int = DEFAULT_HANG_NS
    files: tuple[str, ...] = ()
    files_sha256: str | None = None
    ignore: tuple[Region, ...] = ()
    listing: tuple[tuple[str, str], ...] = ()
    """Each of those files with its hash, and each empty folder with none."""
    frame_at: str | None = None
    frame_period_ns: int | None = None
    timing: int = FIRST_TIMING
    semihosting: bool = False
    frame_buffer: FrameBuffer | None = None
    sd: str | None = None
    sd_sha256: str | None = None


@dataclass(frozen=True)
class Press:
    buttons: tuple[str, ...]

    def __str__(self) -> str:
        return f"press {' '.join(self.buttons)}"


@dataclass(frozen=True)
class Release:
    buttons: tuple[str, ...]

    def __str__(self) -> str:
        return f"release {' '.join(self.buttons)}"


@dataclass(frozen=True)
class Set:
    needs: ClassVar[Capability] = Capability.WRITES
    name: str
    value: Value

    def __str__(self) -> str:
        return f"set {self.name} {value_text(self.value)}"


@dataclass(frozen=True)
class End:
    def __str__(self) -> str:
        return "end"


class Check:
    needs: ClassVar[Capability]


@dataclass(frozen=True)
class ScreenCheck(Check):
    """Against a PNG, or else a checksum, which is None until `--update` fills it in."""

    needs = Capability.PICTURES
    baseline: str | None = None
    crc: int | None = None
    region: Region | None = None
    tolerance: float = 0
    """Pixels that may differ."""
    in_percent: bool = False
    shade: int = 0
    """How far a channel may be off before its pixel counts."""
    ignore: tuple[Region, ...] = ()

    def __str__(self) -> str:
        crc = "?" if self.crc is None else f"{self.crc:08x}"
        text = f"expect screen {as_word(self.baseline) if self.baseline else 'crc ' + crc}"
        if self.region:
            text += " region {} {} {} {}".format(*self.region)
        text += "".join(" ignore {} {} {} {}".format(*each) for each in self.ignore)
        if self.tolerance:
            text += f" tolerance {self.tolerance:g}{'%' * self.in_percent}"
        return text + (f" shade {self.shade}" if self.shade else "")


@dataclass(frozen=True)
class BacklightCheck(Check):
    needs = Capability.BACKLIGHT
    on: bool

    def __str__(self) -> str:
        return f"expect backlight {'on' if self.on else 'off'}"


@dataclass(frozen=True)
class TextCheck(Check):
    needs = Capability.TEXT
    text: str
    present: bool = True

    def __str__(self) -> str:
        return f"expect {'' if self.present else 'no '}text {quoted(self.text)}"


@dataclass(frozen=True)
class SoundCheck(Check):
    needs = Capability.AUDIO
    sound: Literal["silent", "playing"] | float
    """A number is a pitch in Hz."""

    def __str__(self) -> str:
        return f"expect sound {self.sound if isinstance(self.sound, str) else f'{self.sound:g}Hz'}"


@dataclass(frozen=True)
class SoundDigestCheck(Check):
    """Each frame that gave sound commands, counted from the last such check, and their digest."""

    needs = Capability.SOUND_DIGESTS
    digests: tuple[tuple[int, int], ...] | None

    def __str__(self) -> str:
        words = ["?"] if self.digests is None else [f"{at}:{sum:04x}" for at, sum in self.digests]
        return f"expect sound digest {' '.join(words) or 'none'}"


@dataclass(frozen=True)
class ValueCheck(Check):
    needs = Capability.MEMORY
    name: str
    comparison: str
    value: Value
    tolerance: float = 0

    def __str__(self) -> str:
        text = f"expect value {self.name} {self.comparison} {value_text(self.value)}"
        return text + (f" tolerance {self.tolerance}" if self.tolerance else "")


@dataclass(frozen=True)
class SceneCheck(Check):
    needs = Capability.SCENES
    name: str

    def __str__(self) -> str:
        return f"expect scene {as_word(self.name)}"


@dataclass(frozen=True)
class ExitCheck(Check):
    needs = Capability.EXITS
    status: int

    def __str__(self) -> str:
        return f"expect exit {self.status}"


@dataclass(frozen=True)
class Budget(Check):
    """Holds from its position until the next of its kind. None lifts it."""

    needs = Capability.FRAME_TIMES
    kind: str
    limit_ns: int | None

    def __str__(self) -> str:
        return f"budget {self.kind} {'off' if self.limit_ns is None else time_text(self.limit_ns)}"


WORST, MEAN = "frame-time", "mean-frame-time"

Action = Press | Release | Set | End | Check


class Length(NamedTuple):
    amount: int
    clock: Clock

    def __str__(self) -> str:
        return position_text(*self)

    def counted_in(self, clock: Clock, period_ns: int | None = None) -> int:
        """Without a period, a frame counts as a sixtieth of a second."""
        frames, time_ns = (1, period_ns) if period_ns else (NOMINAL_FRAMES_PER_S, SECOND)
        if clock == self.clock:
            return self.amount
        if clock == Clock.TIME:
            return self.amount * time_ns // frames
        return -(-self.amount * frames // time_ns)


class Step(NamedTuple):
    at: int
    action: Action
    line: int = 0
    comment: str = ""
    within: Length | None = None
    """Makes a check a `wait`."""

    @property
    def text(self) -> str:
        if self.within is None:
            return str(self.action)
        return f"wait {str(self.action).removeprefix('expect ')} within {self.within}"


@dataclass(frozen=True)
class Trace:
    """`steps` can be gone through again and again. Those of a file are read as they are needed."""

    path: Path
    header: Header
    board: Board
    clock: Clock
    steps: Iterable[Step]
    end: int
    kinds: frozenset[type[Check]]
    """The kinds of check that it has."""
    last_press: Step | None = None
    places: Mapping[str, int] = field(default_factory=dict)
    """The line of each setting."""
    has_waits: bool = False

    @classmethod
    def of(
        cls, path: Path, header: Header, board: Board, clock: Clock, steps: Iterable[Step]
    ) -> Trace:
        end, kinds, last_press, has_waits = 0, set(), None, False
        for step in steps:
            end = step.at
            if isinstance(step.action, Check):
                kinds.add(type(step.action))
            elif isinstance(step.action, Press):
                last_press = step
            if step.within:
                has_waits, last_press = True, None
        return cls(
            path, header, board, clock, steps, end, frozenset(kinds), last_press, {}, has_waits
        )

    def moved(self, waited: Mapping[int, int]) -> Trace:
        """As it runs, if the `wait` on each of these lines takes so long.

        A step is placed as it is reached, so `waited` may be filled in on the way.
        """
        if not self.has_waits:
            return self
        return replace(self, steps=_Moved(self.steps, waited), end=self.end + sum(waited.values()))

    def file(self, name: str) -> Path:
        return self.path.parent / name


@dataclass(frozen=True)
class _Moved:
    steps: Iterable[Step]
    waited: Mapping[int, int]

    def __iter__(self) -> Iterator[Step]:
        shift = 0
        for step in self.steps:
            yield step._replace(at=step.at + shift)
            shift += self.waited.get(step.line, 0)


def position_text(at: int, clock: Clock) -> str:
    return f"{at}f" if clock == Clock.FRAMES else time_text(at)


def button_steps(
    changes: Iterable[Change], board: Board, held: frozenset[str] = frozenset()
) -> Iterator[Step]:
    """The presses and releases that make these changes, starting with `held` down."""
    for at, now in changes:
        if up := tuple(name for name in board.buttons if name in held - now):
            yield Step(at, Release(up))
        if down := tuple(name for name in board.buttons if name in now - held):
            yield Step(at, Press(down))
        held = now
