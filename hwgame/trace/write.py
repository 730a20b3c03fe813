"""Writing a trace, and changing lines of one in place."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from hwgame.emulator.timing import FIRST_TIMING
from hwgame.hal import InputError, write_atomically
from hwgame.hal.device import DEFAULT_HANG_NS, Clock
from hwgame.hal.durations import time_text
from hwgame.hal.storage.files import AtomicFile, StrPath, writing_errors
from hwgame.hal.storage.guard import Guard

from .find import SUFFIX
from .model import MAGIC, VERSION, Header, Step, position_text
from .words import Words, as_word

STORED_BYTES_PER_LINE = 32
POSITION_COLUMNS = 7


def write_trace(path: StrPath, header: Header, clock: Clock, steps: Iterable[Step]) -> None:
    text = header_text(header) + "".join(step_line(step, clock) for step in steps)
    write_atomically(path, text.encode())


def check_output(path: Path) -> None:
    """Before the work of making a trace, that it can be written, and over no other kind of file."""
    if path.suffix.lower() != SUFFIX:
        raise InputError(f"{path} does not end in {SUFFIX}; name a trace")
    if os.path.islink(path):  # noqa: PTH114 - Path's raises on a name that is too long
        Guard(path.parent).check(path)
    AtomicFile(path).discard()


def header_text(header: Header) -> str:
    stored = header.stored
    settings = [
        (MAGIC, str(VERSION)),
        ("board", header.board),
        ("boards", header.boards),
        ("firmware", header.firmware),
        ("firmware-sha256", header.firmware_sha256),
        *(("files", folder) for folder in header.files),
        ("files-sha256", header.files_sha256),
        ("symbols", header.symbols),
        ("frame-at", header.frame_at),
        ("frame-period", time_text(header.frame_period_ns) if header.frame_period_ns else None),
        ("timing", str(header.timing) if header.timing != FIRST_TIMING else None),
        ("semihosting", "on" if header.semihosting else None),
        ("seed", str(header.seed)),
        ("save", header.save),
        ("sd", header.sd),
        ("sd-sha256", header.sd_sha256),
        *(
            ("stored", stored[start : start + STORED_BYTES_PER_LINE].hex())
            for start in range(0, len(stored), STORED_BYTES_PER_LINE)
        ),
        ("hang-limit", time_text(header.hang_ns) if header.hang_ns != DEFAULT_HANG_NS else None),
    ]
    text = "".join(f"{name} {as_word(value)}\n" for name, value in settings if value)
    if buffer := header.frame_buffer:
        text += f"frame-buffer {as_word(buffer.place)} {buffer.details}\n"
    text += "".join("ignore {} {} {} {}\n".format(*region) for region in header.ignore)
    return text + _listing_text(header.listing) + "\n"


def _listing_text(listing: Iterable[tuple[str, str]]) -> str:
    return "".join(
        f"{f'file-hash {digest}' if digest else 'empty-folder'} {as_word(name)}\n"
        for name, digest in listing
    )


def step_line(step: Step, clock: Clock) -> str:
    comment = f"  # {step.comment}" if step.comment else ""
    return f"{position_text(step.at, clock):{POSITION_COLUMNS}} {step.text}{comment}\n"


def path_reference(path: StrPath, trace: Path) -> str:
    """How a trace at `trace` names a file."""
    try:
        text = os.path.relpath(Path(path).resolve(), trace.parent.resolve())
    except ValueError:  # on another of Windows' drives
        text = str(Path(path).resolve())
    if not text.isprintable() or '"' in text:
        raise InputError(f"a trace cannot name {text!r}; rename it")
    return Path(text).as_posix()


def firmware_reference(firmware: StrPath, trace: Path) -> str:
    """As `path_reference`, but a bundled game keeps its name."""
    from hwgame.firmware.game import find_game

    game = find_game(firmware)
    bundled = game is not None and game != Path(firmware)
    return os.fspath(firmware).lower() if bundled else path_reference(firmware, trace)


def edit_trace(
    path: Path,
    steps: Mapping[int, Step],
    hashes: Mapping[str, str],
    listing: Sequence[tuple[str, str]] = (),
    settings: Mapping[str, str] = {},
) -> None:
    """Replace the actions of these lines, and whatever else is given. The rest stays as typed.

    `settings` go below the board's line, in place of any lines of those names.
    """
    with (
        writing_errors(path),
        AtomicFile(path) as output,
        path.open(encoding="utf-8", newline="") as lines,
    ):
        for number, line in enumerate(lines, 1):
            if number in steps and (verb := re.search("(?i)expect|wait", line)):
                line = f"{line[: verb.start()]}{steps[number].text}{Words(line).comment}"
            for name, sha256 in hashes.items():
                line = re.sub(rf"(?i)^(\s*{name}-sha256\s+)\w+", rf"\g<1>{sha256}", line)
            if listing and re.match(r"(?i)\s*(file-hash|empty-folder)\s", line):
                continue
            if listing and re.match(r"(?i)\s*files-sha256\s", line):
                line += _listing_text(listing).replace("\n", line[len(line.rstrip("\r\n")) :])
            if any(re.match(rf"(?i)\s*{name}\s", line) for name in settings):
                if not (comment := Words(line).comment).strip():
                    continue
                line = comment.lstrip()
            if re.match(r"(?i)\s*board\s", line):
                newline = line[len(line.rstrip("\r\n")) :]
                line += "".join(f"{name} {as_word(to)}{newline}" for name, to in settings.items())
            output.write(line.encode())
