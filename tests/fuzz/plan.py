"""Every fuzzer, and how much of it runs.

A fuzzer is a class made with a scratch folder. Its `cases(chance)` runs cases without end, and
yields after each whether the product accepted it. Any exception is a failure.
"""

from typing import NamedTuple


class Plan(NamedTuple):
    place: str
    full: tuple[int, int]
    """Rounds, and cases in each."""
    quick: tuple[int, int]


FUZZERS = {
    "saves": Plan("files:Saves", (8, 5000), (1, 1000)),
    "traces": Plan("text:Traces", (12, 4000), (1, 1000)),
    "boards": Plan("text:Boards", (16, 1500), (1, 300)),
    "assets": Plan("text:Assets", (10, 1000), (1, 200)),
    "sd-card": Plan("sd:Commands", (8, 10_000), (1, 3000)),
    "sd-images": Plan("sd:Volumes", (20, 500), (1, 300)),
    "littlefs": Plan("volumes:Littlefs", (10, 500), (1, 200)),
    "agent": Plan("link:Agent", (55, 6000), (1, 4000)),
    "link": Plan("link:Client", (40, 1500), (1, 1000)),
    "gdb": Plan("gdb:Packets", (50, 4000), (2, 1000)),
    "probe": Plan("probe:Sessions", (100, 10), (1, 4)),
    "cmsis-dap": Plan("debugger:Packets", (20, 1000), (1, 300)),
    "rtt": Plan("debugger:ControlBlocks", (10, 3000), (1, 1000)),
    "semihosting": Plan("debugger:Calls", (10, 5000), (1, 2000)),
    "cores": Plan("chip:Cores", (500, 400), (20, 200)),
    "rp2350": Plan("chip:Rp2350Cores", (200, 400), (8, 200)),
    "thumb": Plan("translator:Thumb", (50, 100_000), (1, 40_000)),
    "thumb2": Plan("translator:Thumb2", (50, 100_000), (1, 60_000)),
    "states": Plan("snapshots:States", (50, 200), (10, 80)),
    "snapshots": Plan("snapshots:Files", (12, 40), (2, 8)),
    "images": Plan("files:Images", (15, 1000), (1, 400)),
    "image-blocks": Plan("files:ImageBlocks", (10, 1000), (1, 300)),
    "fonts": Plan("text:Fonts", (10, 1000), (1, 200)),
    "symbols": Plan("files:SymbolFiles", (10, 50), (1, 15)),
}
