"""The results as docs/reference/compatibility.md."""

import itertools
import platform
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence

from .cases import Case
from .trial import PLAY_STEPS, STEP_S, WAIT_STEPS, Result

Row = tuple[Case, Result]

INTRODUCTION = """\
# Compatibility

<!-- Written by `make compatibility`. Do not edit. -->

```sh
HWGAME_CORPUS=~/corpus make compatibility     # run the corpus and regenerate this page
```

This is a smoke test of unmodified third-party firmware from [the corpus](speed.md#the-corpus).
**{interactive} of the {alone} images that need no external hardware both draw and
respond to input.**
That does not show that their output is correct, and {one_sdk} of the {alone} come from one SDK.

| Built with | Images | Draw and take input | Only draw | Only start | Do not pass |
|---|--:|--:|--:|--:|--:|
{by_toolchain}

"Only start" means no crash and some sign of life, for which toggling a pin is enough. None of these
images gives a verdict of its own. Those that check themselves are pico-sdk's tests and examples,
which `make corpus-test` runs: see [unit tests](../guides/unit-tests.md) and
[the RP2350](rp2350.md).

Another {needy} images are written for hardware that is not emulated, and {needy_working} of them
pass without it. Over all images, the median speed is {median:.0f} times real time. The slowest is
{slowest}, at {least:.2f}.

Each image runs for {wait_s:g} s with no input, then for {play_s:g} s with button presses, or with
serial input if the board has no buttons. Some first need an SD card, an uploaded game or a button
press, which the test provides as a user would.

| Column | Meaning |
|---|---|
| Works | It boots, gets no "not modelled" warning, and has any output or enters USB boot |
| Boots | It loads and does not crash |
| Draws | The screen shows more than one colour |
| Input | The screen, serial output, sound or LEDs differ from the same run without input |
| Sound | The speaker's output is audible |
| Text, pins | It prints, or an LED changes or is dimmed. With no screen, any output pin counts. |
| Speed | Emulated time divided by CPU time, with sound on, on a shared {machine} machine |
"""


def page(rows: Sequence[Row]) -> str:
    alone = [(case, result) for case, result in rows if not case.needs]
    working = [result for _, result in alone if result.works]
    needy = [result.works for case, result in rows if case.needs]
    speeds = [(result.speed, case.name) for case, result in rows if result.speed]
    least, slowest = min(speeds)
    text = INTRODUCTION.format(
        by_toolchain=_by_toolchain(alone),
        alone=len(alone),
        interactive=sum(result.draws and result.takes_input for result in working),
        one_sdk=sum("PicoLibSDK" in case.firmware.parts for case, _ in alone),
        needy=len(needy),
        needy_working=sum(needy),
        median=statistics.median(speed for speed, _ in speeds),
        slowest=_plain(slowest),
        least=least,
        wait_s=WAIT_STEPS * STEP_S,
        play_s=PLAY_STEPS * STEP_S,
        machine=f"{platform.system()} {platform.machine()}",
    )
    for group, members in itertools.groupby(rows, lambda row: row[0].group):
        text += f"\n## {group}\n\n"
        text += "| Image | Works | Boots | Draws | Input | Sound | Text, pins | Speed | Notes |\n"
        text += "|---|---|---|---|---|---|---|--:|---|\n"
        text += "".join(table_row(*member) + "\n" for member in members)
    return text


def _by_toolchain(rows: Sequence[Row]) -> str:
    kinds: dict[str, Counter[int]] = defaultdict(Counter)
    for case, result in rows:
        kind = 3 if not result.works else 2 if not result.draws else int(not result.takes_input)
        kinds[case.toolchain][kind] += 1
    return "\n".join(
        f"| {name} | {counts.total()} | {' | '.join(str(counts[kind]) for kind in range(4))} |"
        for name, counts in sorted(kinds.items(), key=lambda each: -each[1].total())
    )


def table_row(case: Case, result: Result) -> str:
    signs = (result.draws, result.takes_input, result.sounds, result.prints or result.drives_pins)
    notes = (
        case.needs and f"needs {case.needs}",
        result.failure,
        result.ending,
        result.cut_short,
        *result.notices,
    )
    cells = (
        _plain(case.name),
        "yes" if result.works else "**no**",
        "**no**" if result.failure else "yes",
        *("yes" if sign else "-" for sign in signs),
        f"{result.speed:.{(result.speed < 10) + (result.speed < 1)}f}" if result.speed else "-",
        "; ".join(_plain(note) for note in notes if note),
    )
    return f"| {' | '.join(cells)} |"


def _plain(text: str) -> str:
    return re.sub(r"([|<*`\[\\])", r"\\\1", text)
