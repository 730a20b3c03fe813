"""Give the same job to any emulator. The other projects' are kept up to date under build/.

Each has a program in runners/ that takes a job as JSON and prints a result as JSON.
"""

import functools
import importlib.metadata
import json
import runpy
import shutil
import struct
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from hwgame.emulator.machine import ENGINES
from hwgame.hal import Board, load_image

from .options import Options, Unavailable
from .process import ROOT, Usage, measure

RUNNERS = Path(__file__).with_name("runners")
PEERS = ROOT / "build/bench"
RP2040PY = PEERS / "rp2040py"
FIRST_RELEASE = "ee94741"
FLASH_BASE = 0x1000_0000
AFTER_BOOT2 = FLASH_BASE + 0x100
AFTER_PICOPAD_LOADER = FLASH_BASE + 0x8000


@dataclass(frozen=True)
class Job:
    firmware: Path
    board: Board
    until_ns: int
    vectors: int = AFTER_BOOT2
    """Where the other emulators start. Ours boots through its ROM."""
    mailbox: tuple[int, str, int] | None = None
    """An address, hex bytes to put there first and to read back last, and the offset in them of a
    word that ends the run once it is not 0."""
    presses: list[tuple[int, int, bool]] = field(default_factory=list)
    """Times in order, each with a button's pin and whether it goes down. For rp2040js only."""
    capture: Path | None = None
    """Where rp2040js writes what the display was sent: 16 bits a byte, with D/C in bit 8."""


@dataclass(frozen=True)
class Result(Usage):
    run_s: float
    """CPU time from the first instruction to the last."""
    emulated_ns: float
    mailbox: str


def run(emulator: str, job: Job) -> Result:
    request = {**vars(job), "board": asdict(job.board), "engine": emulator}
    with tempfile.TemporaryDirectory() as folder:
        if emulator in ENGINES:
            usage = measure([sys.executable, RUNNERS / "on_hwgame.py", _json(request)])
        else:
            request |= _write_memories(job, Path(folder))
            usage = _run_peer(emulator, _json(request))
    return Result(**vars(usage), **json.loads(usage.output.splitlines()[-1]))


def available(options: Options, *among: str) -> list[str]:
    """Those of the chosen emulators that can run here. It prints the others' versions or lack."""
    found = []
    for name in options.emulators:
        if name in among:
            try:
                if name in INSTALLERS:
                    print(f"With {name} {INSTALLERS[name]()}.\n")
                found.append(name)
            except Unavailable as reason:
                print(f"Without {name}: {reason}.\n")
    return found


def _json(request: dict[str, object]) -> str:
    return json.dumps(request, default=str)


def _run_peer(emulator: str, request: str) -> Usage:
    INSTALLERS[emulator]()
    if emulator.endswith("js"):
        return measure(
            ["node", RUNNERS / f"on_{emulator}.cjs", request],
            {"NODE_PATH": str(PEERS / emulator / "node_modules")},
        )
    return measure(
        [sys.executable, RUNNERS / "on_rp2040py.py", request], {"PYTHONPATH": str(RP2040PY)}
    )


def _write_memories(job: Job, folder: Path) -> dict[str, Path]:
    flash = bytearray(b"\xff" * job.board.flash_bytes)
    image = load_image(job.firmware, job.board.flash_bytes, job.board.chip)
    if image.ram_entry is not None:
        raise Unavailable("the other emulators' runners take only images for flash")
    for address, data in image.segments:
        flash[address - FLASH_BASE : address - FLASH_BASE + len(data)] = data
    paths = {"flash": folder / "flash.bin", "rom": folder / "rom.bin"}
    paths["flash"].write_bytes(flash)
    paths["rom"].write_bytes(_boot_rom())
    return paths


@functools.cache
def _boot_rom() -> bytes:
    """Both projects run the chip's own ROM, but only rp2040py's package holds it."""
    _install_rp2040py()
    words = runpy.run_path(str(RP2040PY / "rp2040py/device/bootrom.py"))["BOOTROM_B1"]
    return struct.pack(f"<{len(words)}I", *words)


def _output_of(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        raise Unavailable(f"{command[-1]} did not install: {cause}")
    return result.stdout


@functools.cache
def _install_with_npm(name: str) -> str:
    npm = shutil.which("npm")
    if not npm or not shutil.which("node"):
        raise Unavailable("it needs Node.js and npm")
    # In order, with the pre-releases that the tag "latest" leaves out.
    newest = str(json.loads(_output_of(npm, "view", "--json", name, "versions"))[-1])
    _output_of(npm, "install", "--ignore-scripts", "--prefix", PEERS / name, f"{name}@{newest}")
    _boot_rom()
    return newest


def _pip_install(folder: Path, *arguments: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    _output_of(sys.executable, "-m", "pip", "install", "--target", folder, *arguments)


@functools.cache
def _install_rp2040py() -> str:
    _pip_install(RP2040PY, "--pre", "rp2040py")
    (package,) = importlib.metadata.distributions(name="rp2040py", path=[str(RP2040PY)])
    return package.version


def install_first_release() -> Path:
    """Our own version 0.1.0, from this repository's history. Gives the folder to import it from."""
    folder = PEERS / FIRST_RELEASE
    if not (folder / "hwgame").exists():
        _pip_install(folder, "--no-deps", f"git+{ROOT.as_uri()}@{FIRST_RELEASE}")
    return folder


INSTALLERS = {
    **{name: functools.partial(_install_with_npm, name) for name in ("rp2040js", "rp2350js")},
    "rp2040py": _install_rp2040py,
}
