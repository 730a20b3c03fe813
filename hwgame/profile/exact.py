"""Turns what a Recorder has seen into a Profile."""

from __future__ import annotations

from collections.abc import Sequence

from hwgame.hal.debug.memory import SRAM_ADDRESS, in_ram
from hwgame.hal.debug.report import printable
from hwgame.hal.debug.stacks import stack_floors
from hwgame.hal.durations import SECOND

from .gains import Counts, by_node
from .memory import in_flash, memory_use
from .model import Frame, Json, Profile, frame_summary
from .recorder import Recorder
from .tree import CORES, Tree

RAM_CANDIDATES = 20
LARGEST_PUSH_BYTES = 36


def exact_profile(recorder: Recorder, reported: Sequence[Frame] = ()) -> Profile:
    """`reported` are the agent's own frame times, for firmware with no symbols to find it by."""
    recorder.collect(last=True)
    machine, profiler, names = recorder.machine, recorder.profiler, recorder.names
    nodes, instructions = profiler.nodes(), profiler.instructions()
    parents, keys = nodes["parent"].tolist(), nodes["key"].tolist()

    def tree_of(counts: Counts) -> Tree:
        return Tree(names, parents, keys, counts.tolist())

    tree = tree_of(nodes["counts"])
    functions = tree.functions()
    if recorder.by_agent:
        # What a board's sampler sees: core 0, in frames, awake or asleep.
        in_frames = {
            function["name"]: function["self_cycles"] + function["sleep_cycles"]
            for function in tree_of(recorder.in_frames).functions(0)
        }
        for function in functions:
            function["frame_cycles"] = in_frames.get(function["name"], 0)

    use_reported = bool(reported) and recorder.source == "display"
    frames = reported if use_reported else recorder.frames
    source = "agent" if use_reported else recorder.source
    report: Json = {
        "source": "emulator",
        "firmware_sha256": machine.image.sha256,
        "time_ns": machine.time_ns - recorder.started_ns,
        "cycles": machine.cycles - recorder.started_cycle,
        "sys_hz": machine.chip.state.sys_hz,
        "cores": [
            tree.split(core)
            | _contention(recorder, core)
            | {"stack": _stack(recorder, tree, core), "functions": tree.functions(core)}
            for core in range(CORES)
        ],
        "functions": functions,
        "ram_candidates": _ram_candidates(functions),
        "frames": frame_summary(frames, source, paced=not use_reported),
        "worst_frame": None,
        "display": _display(recorder),
        "audio": _audio(recorder),
        "memory": memory_use(machine.image, names.symbols),
        "notes": _notes(recorder),
    }
    if recorder.python:
        report["python"] = recorder.python.report()
    profile = Profile(report, names, tree, instructions, frames)
    if (worst := recorder.worst) and not use_reported:
        profile.worst_tree = worst_tree = tree_of(by_node(worst.gains, len(nodes)))
        profile.worst_picture = worst.panel.picture() if worst.panel else None
        profile.worst_boxes = worst.boxes
        report["worst_frame"] = {
            "number": worst.frame.number,
            "start_ns": worst.frame.start_ns,
            "time_ns": worst.frame.time_ns,
            "pixels": worst.frame.pixels,
            "unchanged_pixels": worst.frame.unchanged_pixels,
            "cores": [worst_tree.split(core) for core in range(CORES)],
            "functions": worst_tree.functions(),
        }
    return profile


def _contention(recorder: Recorder, core: int) -> Json:
    bus, (flash, ram) = recorder.machine.chip.state.bus, recorder.earlier_waits
    return {
        "flash_contention_cycles": max(bus.flash_wait_cycles[core] - flash[core], 0),
        "ram_contention_cycles": max(bus.ram_wait_cycles[core] - ram[core], 0),
    }


def _stack(recorder: Recorder, tree: Tree, core: int) -> Json:
    stacks = [recorder.profiler.stack(index) for index in range(CORES)]
    top, lowest, node = stacks[core]
    record: Json = {"deepest_bytes": top - lowest, "room_bytes": None, "overflow": None}
    record["calls"] = tree.nodes[node].path() if top else []
    if in_ram(top - 1):
        floors = stack_floors(recorder.machine, recorder.machine.image, recorder.names.symbols)
        floors[SRAM_ADDRESS + LARGEST_PUSH_BYTES] = "the start of RAM"
        if (other := stacks[1 - core]).lowest < other.top:
            floors[other.top] = f"core {1 - core}'s stack"
        floor = max((floor for floor in floors if floor < top), default=top)
        record["room_bytes"] = top - floor
        if lowest < floor < top:
            record["overflow"] = (
                f"stack overflow on core {core}: {tree.nodes[node].function.name} took it to "
                f"{top - lowest:,} bytes, and after {top - floor:,} it runs into "
                + printable(floors[floor])
            )
    return record


def _ram_candidates(functions: list[Json]) -> list[Json]:
    missing = [f for f in functions if f["flash_code_cycles"] and in_flash(f["address"] or 0)]
    missing.sort(key=lambda function: -function["flash_code_cycles"])
    return [
        {"name": f["name"], "size": f["size"], "saved_cycles": f["flash_code_cycles"]}
        for f in missing[:RAM_CANDIDATES]
    ]


def _display(recorder: Recorder) -> Json | None:
    if (traffic := recorder.traffic) is None:
        return None
    return {
        "bytes": traffic.bytes,
        "bus_load": round(
            traffic.busy_ns / max(1, recorder.machine.time_ns - recorder.started_ns), 4
        ),
        "pixels": traffic.pixels,
        "unchanged_pixels": traffic.unchanged,
    }


def _audio(recorder: Recorder) -> Json | None:
    audio = recorder.audio
    if audio.period_ns is None:
        return None
    return {
        "samples": audio.samples,
        "rate_hz": round(SECOND / audio.period_ns),
        "late_samples": audio.late,
        "gaps": audio.gaps,
        "longest_gap_ns": audio.longest_gap_ns,
        "longest_gap_at_ns": audio.longest_gap_at_ns,
    }


def _notes(recorder: Recorder) -> list[str]:
    notes, symbols = [], recorder.names.symbols
    if symbols is None and not recorder.python:
        notes.append("Functions go by their addresses. For names, give the ELF with --symbols.")
    elif symbols and not symbols.functions:
        notes.append("The ELF is stripped, so functions go by their addresses.")
    if recorder.profiler.tree_full:
        notes.append("There were too many different call stacks, so some totals are too low.")
    return notes
