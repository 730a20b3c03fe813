"""The short report in the terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from posixpath import basename

from hwgame.hal.durations import SECOND

from .model import Json
from .units import count_text, ms_text, percent_text

NAME_WIDTH = 44
SHORT_LIST = 5
IDLE_CORE_SHARE = 0.001


def summary(report: Json, top: int, *, lines: bool) -> str:
    native = [
        *(_core_functions(core, top) for core in report["cores"] if _is_used(core, report)),
        _sampled_functions(report, top),
        _lines(report, top) if lines else [],
        _worst_frame(report),
        _ram_candidates(report),
        list(_memory(report)),
    ]
    python = report.get("python")
    sections = [
        [*_heading(report), *_frames(report), *_devices(report), *_heap(python)],
        [*_cores(report), *_contention(report)],
        _python_functions(python, top),
        # An interpreter's own functions say nothing to a game's author, unless they have names.
        *(native if not python or report["memory"]["flash"] else ()),
        _beside(report, top),
        _comparison(report),
        report["notes"],
    ]
    return "\n\n".join("\n".join(map(str.rstrip, section)) for section in sections if section)


def _table(*rows: Sequence[str]) -> list[str]:
    """The first column is a name, and the others are figures. Nothing, if it has only headings."""
    if len(rows) < 2:
        return []
    names = [_shortened(row[0]) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        name.ljust(max(map(len, names)))
        + "".join(cell.rjust(width + 2) for cell, width in zip(row[1:], widths[1:], strict=True))
        for name, row in zip(names, rows, strict=True)
    ]


def _shortened(name: str) -> str:
    return name if len(name) <= NAME_WIDTH else name[: NAME_WIDTH - 3] + "..."


def _heading(report: Json) -> Iterator[str]:
    where, seconds = f"{report['firmware']} on {report['board']}", report["time_ns"] / SECOND
    if report["source"] == "board":
        way, of = ("a probe", "") if "core_1_functions" in report else ("the link", " of frames")
        yield f"{where}, by {way}: {report['samples']:,} samples in {seconds:.3g} s{of}"
    else:
        yield f"{where}: {seconds:.4g} s, {report['cycles']:,} cycles"


def _frames(report: Json) -> Iterator[str]:
    if not (frames := report["frames"]):
        return
    rate = f", {frames['per_second']:.1f} a second" if frames["per_second"] else ""
    yield f"Frames   {frames['count']:,} from the {frames['source']}{rate}"
    yield (
        f"         median {ms_text(frames['median_ns'])}, 99th percentile "
        f"{ms_text(frames['p99_ns'])}, worst {ms_text(frames['worst_ns'])}"
    )
    if count := frames["startup_count"]:
        first = f"first {count} frames" if count > 1 else "first frame"
        yield f"         after a start-up of {ms_text(frames['startup_ns'])} in the {first}"


def _devices(report: Json) -> Iterator[str]:
    if (display := report["display"]) and display["pixels"]:
        yield (
            f"Display  bus {display['bus_load']:.1%} busy, {display['pixels']:,} pixels sent, "
            f"{display['unchanged_pixels'] / display['pixels']:.0%} of them unchanged"
        )
    if audio := report["audio"]:
        text = f"Audio    {audio['samples']:,} samples at {audio['rate_hz']:,} Hz, "
        if audio["gaps"]:
            text += f"{audio['late_samples']:,} late; the longest gap is "
            text += f"{ms_text(audio['longest_gap_ns'])}, at "
            text += f"{audio['longest_gap_at_ns'] / SECOND:.3f} s"
        yield text if audio["gaps"] else text + "none late"


def _heap(python: Json | None) -> Iterator[str]:
    if not python or not python["heap_bytes"]:
        return
    yield f"Heap     {python['used_bytes']:,} of {python['heap_bytes']:,} bytes in use at the end"
    if pauses := python["collections"]:
        longest = max(pauses, key=lambda pause: pause["time_ns"])
        yield (
            f"         {len(pauses):,} collection{'s' * (len(pauses) > 1)}, which kept up to "
            f"{max(pause['kept_bytes'] for pause in pauses):,}; the longest took "
            f"{ms_text(longest['time_ns'])}, at {longest['at_ns'] / SECOND:.3f} s"
        )


def _python_functions(python: Json | None, top: int) -> list[str]:
    if not python:
        return []
    rows = [
        (
            function["name"],
            percent_text(function["self_ns"], python["time_ns"]),
            percent_text(function["total_ns"], python["time_ns"]),
            count_text(function["calls"]),
            ms_text(function["total_ns"] // function["calls"]) if function["calls"] else "-",
        )
        for function in python["functions"][:top]
    ]
    return _table(("Python", "self", "total", "calls", "each"), *rows)


def _flash(record: Json) -> int:
    return int(record["flash_code_cycles"] + record["flash_data_cycles"])


def _awake(core: Json) -> int:
    return int(core["cycles"] - core["sleep_cycles"])


def _is_used(core: Json, report: Json) -> bool:
    """An unused core 1 runs a little of the ROM, and then sleeps."""
    own_cycles = _awake(core) - core["rom_cycles"]
    return bool(own_cycles or _awake(core) > IDLE_CORE_SHARE * report["cycles"])


def _cores(report: Json) -> list[str]:
    rows = []
    for core in report["cores"]:
        if _is_used(core, report):
            parts = core["executing_cycles"], _flash(core), core["waiting_cycles"]
            others = core["sleep_cycles"], core["interrupt_cycles"], core["rom_cycles"]
            shares = [percent_text(part, core["cycles"]) for part in (*parts, *others)]
            stack = f"{core['stack']['deepest_bytes']:,} B"
            rows.append((f"Core {core['core']}", *shares, stack))
    headings = "executing", "flash misses", "waiting", "sleep", "(interrupts", "ROM)", "stack"
    return _table(("", *headings), *rows)


def _contention(report: Json) -> Iterator[str]:
    for core in report["cores"]:
        flash, ram = (core.get(f"{kind}_contention_cycles", 0) for kind in ("flash", "ram"))
        if flash + ram > IDLE_CORE_SHARE * report["cycles"]:
            yield (
                f"Core {core['core']} was held up by the other core or DMA for an estimated "
                f"{percent_text(flash, core['cycles'])} on the flash, and "
                f"{percent_text(ram, core['cycles'])} in RAM"
            )


def _core_functions(core: Json, top: int) -> list[str]:
    awake = _awake(core)
    headings = "self cycles", "self", "total", "calls", "flash", "waiting"
    own = [f for f in core["functions"] if f["kind"] != "exception"][:top]
    interrupts = [f for f in core["functions"] if f["kind"] == "exception"]
    interrupts.sort(key=lambda function: -function["total_cycles"])
    rows = [
        (
            function["name"],
            count_text(function["self_cycles"]),
            percent_text(function["self_cycles"], awake),
            percent_text(function["total_cycles"], awake),
            count_text(function["calls"]),
            percent_text(_flash(function), awake),
            percent_text(function["waiting_cycles"], awake),
        )
        for function in own + interrupts[: max(1, top // 3)]
    ]
    return _table((f"Core {core['core']}, while awake", *headings), *rows)


def _sampled_functions(report: Json, top: int) -> list[str]:
    if report["source"] != "board":
        return []

    def table(title: str, functions: list[Json]) -> list[str]:
        rows = [
            (f["name"], count_text(f["samples"]), percent_text(f["self_cycles"], report["cycles"]))
            for f in functions[:top]
        ]
        return _table((title, "samples", "self"), *rows)

    if (second := report.get("core_1_functions")) is None:
        return table("In frames", report["functions"])
    return table("Core 0", report["functions"]) + (["", *table("Core 1", second)] if second else [])


def _lines(report: Json, top: int) -> list[str]:
    awake = sum(map(_awake, report["cores"])) or report["cycles"]
    rows = [
        (
            f"{basename(line['file'])}:{line['line']} in {line['function']}",
            count_text(line["cycles"]),
            percent_text(line["cycles"], awake),
        )
        for line in report["lines"][:top]
    ]
    return _table(("Lines", "cycles", "share"), *rows)


def _worst_frame(report: Json) -> list[str]:
    if not (worst := report["worst_frame"]):
        return []
    awake = sum(function["self_cycles"] for function in worst["functions"])
    rows = [
        (f["name"], count_text(f["self_cycles"]), percent_text(f["self_cycles"], awake))
        for f in worst["functions"][:SHORT_LIST]
    ]
    if worst["cores"] and (asleep := worst["cores"][0]["sleep_cycles"]):
        rows.append(("(core 0 asleep)", count_text(asleep), ""))
    when = f" at {worst['start_ns'] / SECOND:.3f} s" if "start_ns" in worst else ""
    return _table((f"Worst frame, {worst['number']}{when}", "self cycles", "self"), *rows)


def _ram_candidates(report: Json) -> list[str]:
    awake = sum(map(_awake, report["cores"]))
    rows = [
        (
            function["name"],
            count_text(function["saved_cycles"]),
            percent_text(function["saved_cycles"], awake),
            count_text(function["size"]) if function["size"] else "?",
        )
        for function in report["ram_candidates"][:SHORT_LIST]
    ]
    return _table(("Would gain most in RAM", "cycles", "share", "bytes"), *rows)


def _memory(report: Json) -> Iterator[str]:
    for label, name in ("RAM     ", "ram"), ("Flash   ", "flash"):
        if size := report["memory"][f"{name}_bytes"]:
            largest = report["memory"][name][:3]
            parts = ", ".join(f"{_shortened(s['name'])} {s['size']:,}" for s in largest)
            yield f"{label} {size:,} bytes" + (f": {parts}" if parts else "")


def _beside(report: Json, top: int) -> list[str]:
    if not (other := report.get("emulator")):
        return []
    labels = {"median_ns": "median frame", "p99_ns": "99th percentile", "worst_ns": "worst frame"}
    rows = [
        (label, ms_text(report["frames"][field]), ms_text(other["frames"][field]))
        for field, label in labels.items()
        if report["frames"] and other["frames"]
    ]
    rows += [
        (f["name"], percent_text(f["board_share"], 1), percent_text(f["emulator_share"], 1))
        for f in other["functions"][:top]
    ]
    return _table(("Side by side", "board", "emulator"), *rows)


def _comparison(report: Json) -> list[str]:
    if not (comparison := report.get("comparison")):
        return []

    def change(row: Json) -> str:
        if row["before"] == row["after"]:
            return "-"
        text = f"{row['after'] / row['before'] - 1:+.1%}" if row["before"] else "new"
        return f"WORSE {text}" if row.get("worse") else text

    rows = [
        (f["name"], f["before_text"], f["after_text"], change(f)) for f in comparison["figures"]
    ]
    rows += [
        (f"  {f['name']}", count_text(f["before"]), count_text(f["after"]), change(f))
        for f in comparison["functions"]
    ]
    return _table(("Against the earlier report", "before", "now", "change"), *rows)
