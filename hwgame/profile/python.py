"""MicroPython's functions, heap and collections. It only looks, so the run keeps its cycles."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from hwgame.hal import InputError
from hwgame.hal.debug.report import printable

from ..python.inside import Inside
from ..python.interpreter import MICROPYTHON, find_interpreter
from .model import Json

if TYPE_CHECKING:
    from hwgame.emulator.machine import Machine

COLLECTOR = "(garbage collector)"
MOST_RETURN_POINTS, MOST_FUNCTIONS = 24, 4096
_SP, _LR = 13, 14


@dataclass
class _Times:
    calls: int = 0
    self_ns: int = 0
    total_ns: int = 0


class PythonRecorder:
    """Core 0's. A function's own time includes the native code that it calls, and its sleep."""

    def __init__(
        self, machine: Machine, inside: Inside, caller: int, collector: int | None
    ) -> None:
        self._chip, self._inside = machine.chip, inside
        self._points = {caller, collector or caller}
        self._names: dict[tuple[int, int], str] = {}
        self._stack: list[tuple[str, int, int]] = []
        """Each a name, the stack pointer at its call, and the time."""
        self.forget()
        self._chip.set_tracepoint(caller, self._calls)
        if collector:
            self._chip.set_tracepoint(collector, self._collects)

    @classmethod
    def of(cls, machine: Machine) -> PythonRecorder | None:
        python = find_interpreter(machine.image, machine.board.flash_bytes)
        if not python or python.name != MICROPYTHON:
            return None
        ram_bytes = len(machine.board.chip_model.memories["SRAM"])
        inside = Inside(machine.image, machine.chip.peek, ram_bytes)
        caller = inside.bytecode_caller()
        return cls(machine, inside, caller, inside.collector()) if caller else None

    def forget(self) -> None:
        self._times: dict[str, _Times] = defaultdict(_Times)
        self._collections: list[Json] = []
        self._since_ns = self._started_ns = self._chip.now_ns

    def stop(self) -> None:
        for address in self._points:
            self._chip.set_tracepoint(address, None)

    def report(self) -> Json:
        self._unwind(None)
        used, size = self._heap()
        functions = [{"name": name} | asdict(times) for name, times in self._times.items()]
        return {
            "time_ns": self._chip.now_ns - self._started_ns,
            "functions": sorted(functions, key=lambda function: -function["self_ns"]),
            "heap_bytes": size,
            "used_bytes": used,
            "collections": self._collections,
        }

    def _heap(self) -> tuple[int, int]:
        with suppress(InputError):
            return self._inside.heap_bytes() or (0, 0)
        return 0, 0

    def _calls(self, cpu: Any) -> None:
        """r0 is the function, r1 the count of its arguments, and r3 their address."""
        with suppress(InputError):
            word = self._inside.word
            first = word(cpu.r[3]) if cpu.r[1] else 1
            key = word(cpu.r[0] + 12), 0 if first & 3 else word(first)
            if key not in self._names and len(self._names) < MOST_FUNCTIONS:
                self._names[key] = printable(self._inside.function_name(cpu.r[0], first))
            self._enter(self._names.get(key, "(others)"), cpu)

    def _collects(self, cpu: Any) -> None:
        self._enter(COLLECTOR, cpu)

    def _enter(self, name: str, cpu: Any) -> None:
        if cpu.id:
            return
        self._unwind(cpu.r[_SP])
        self._stack.append((name, cpu.r[_SP], self._since_ns))
        self._times[name].calls += 1
        after = cpu.r[_LR] & ~1
        if after not in self._points and len(self._points) < MOST_RETURN_POINTS:
            self._points.add(after)
            self._chip.set_tracepoint(after, self._returns)

    def _returns(self, cpu: Any) -> None:
        if not cpu.id:
            self._unwind(cpu.r[_SP])

    def _unwind(self, stack_pointer: int | None) -> None:
        """By the stack pointer, since an exception skips returns."""
        now_ns, stack = self._chip.now_ns, self._stack
        if stack:
            self._times[stack[-1][0]].self_ns += now_ns - self._since_ns
        self._since_ns = now_ns
        while stack and (stack_pointer is None or stack[-1][1] <= stack_pointer):
            name, _, began_ns = stack.pop()
            spent_ns = now_ns - max(began_ns, self._started_ns)
            if not any(name == outer for outer, _, _ in stack):
                self._times[name].total_ns += spent_ns
            if name == COLLECTOR:
                kept = self._heap()[0]
                self._collections.append(
                    {"at_ns": began_ns, "time_ns": spent_ns, "kept_bytes": kept}
                )
