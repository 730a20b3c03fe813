"""Firmware and the board to run it on, and how they become a Device."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from hwgame.emulator.timing import FIRST_TIMING
from hwgame.hal import Board, FirmwareCrash, FirmwareExit, InputError, find_board, load_image
from hwgame.hal.device import DEFAULT_HANG_NS, AnyDevice, Capability, Clock, Connection, Device
from hwgame.hal.device.counted import FrameAt
from hwgame.hal.device.frame_buffer import FrameBuffer
from hwgame.hal.durations import SECOND
from hwgame.hal.image.symbols import Symbols
from hwgame.hal.image.variables import Variables

from ..machine.emulator import Emulator
from ..machine.firmware_files import FirmwareFiles, check_symbols
from ..python.files import GameFiles, split_folder
from ..python.listing import listing_of, read_game

if TYPE_CHECKING:
    from hwgame.hal.probe import Transport

    from ..trace import Header
    from .emulated import EmulatorConnection

AGENT_SEARCH_NS = 1 * SECOND


@dataclass(frozen=True)
class Target:
    """With a `port`, `firmware` is what the board must hold, and may be left out."""

    firmware: Path | None
    board_name: str
    boards: Path | None = None
    symbols_file: Path | None = None
    save: Path | None = None
    seed: int = 0
    engine: str = "native"
    strict: bool = False
    semihosting: bool = False
    hang_ns: int = DEFAULT_HANG_NS
    port: str | None = None
    flash: bool = False
    """Put the firmware on the board, if it holds another."""
    drive: Path | None = None
    files: tuple[Path, ...] = ()
    """A Python game's folders."""
    game_files: GameFiles | None = None
    """In place of what they hold now."""
    frame_at: FrameAt | None = None
    timing: int = FIRST_TIMING
    stop_on_fault: bool = False
    """Even where an agent's fault handler would report the frame."""
    slow_cores: bool = False
    probe: str | Transport | None = None
    frame_buffer: FrameBuffer | None = None
    recorded_sha256: str | None = None
    """Of the build in which the frame buffer was found."""
    stored: Mapping[int, bytes] | None = None
    """Sectors that a probe puts in flash for the run, by address."""
    sd: Path | None = None

    @property
    def is_board(self) -> bool:
        return self.port is not None or self.probe is not None

    @cached_property
    def board(self) -> Board:
        return find_board(self.board_name, self.boards)

    @cached_property
    def loaded(self) -> FirmwareFiles | None:
        """A game is built the first time that this is asked for."""
        if self.firmware is None:
            return None
        loaded = FirmwareFiles.load(self.firmware, self.board, self.symbols_file)
        loaded.check_symbols()
        return loaded

    @cached_property
    def game(self) -> GameFiles | None:
        if self.game_files or self.files:
            return self.game_files or read_game(self.files, self.board)
        return self.loaded.game if self.loaded else None

    @property
    def symbols(self) -> Symbols | None:
        if self.loaded is None:
            return Symbols(self.symbols_file) if self.symbols_file else None
        return self.loaded.symbols

    @cached_property
    def variables(self) -> Variables:
        return self.loaded.variables if self.loaded else Variables(self.symbols)

    @property
    def sha256(self) -> str | None:
        return self.loaded.sha256 if self.loaded else None

    def header(self, trace: Path) -> Header:
        """How a trace at that path names all this."""
        from ..trace import Header
        from ..trace.write import firmware_reference, path_reference

        def reference(file: Path | None) -> str | None:
            return path_reference(file, trace) if file else None

        return Header(
            self.board.name,
            firmware_reference(self.firmware, trace) if self.firmware else None,
            self.sha256,
            self.seed,
            reference(self.boards),
            reference(self.symbols_file),
            files=tuple(
                path_reference(folder, trace) + (place and f":/{place}")
                for folder, place in map(split_folder, self.files)
            ),
            files_sha256=self.game.sha256 if self.files and self.game else None,
            listing=listing_of(self.game.own) if self.files and self.game else (),
            frame_at=self.frame_at.place if self.frame_at else None,
            frame_period_ns=self.frame_at.period_ns if self.frame_at else None,
            timing=self.timing,
            semihosting=self.semihosting,
            frame_buffer=self.frame_buffer,
            sd=reference(self.sd),
            sd_sha256=self.sd_sha256,
        )

    @cached_property
    def sd_sha256(self) -> str | None:
        if self.sd is None:
            return None
        from hwgame.emulator.parts import open_sd

        return open_sd(self.sd).sha256()

    def open(self, clock: Clock | None) -> AnyDevice:
        """With no clock, it counts frames if the firmware can."""
        if self.probe is not None:
            clock = clock or (Clock.FRAMES if self.frame_at else Clock.TIME)
            return Device(self._attach(self.probe, clock), clock)
        if self.port is None:
            return self.emulate(clock)
        return Device(self._connect(), clock or Clock.FRAMES)

    def emulate(self, clock: Clock | None) -> Device[EmulatorConnection]:
        from .emulated import EmulatorConnection, NoAgent

        if self.frame_at and clock != Clock.TIME:
            connection = EmulatorConnection(self.emulator())
            connection.count_frames(self.frame_at)
            return Device(connection, Clock.FRAMES)
        if clock != Clock.TIME:
            try:
                connection = EmulatorConnection(
                    self.emulator(run_fault_handler=not self.stop_on_fault)
                )
                connection.greet(self.hang_ns if clock else AGENT_SEARCH_NS)
                return Device(connection, Clock.FRAMES)
            except (NoAgent, FirmwareCrash, FirmwareExit):
                if clock:
                    raise
        return Device(EmulatorConnection(self.emulator()), Clock.TIME)

    def emulator(self, *, run_fault_handler: bool = False) -> Emulator:
        if self.loaded is None:
            raise InputError("no firmware is named; give it with --firmware")
        self.loaded.check_boots()
        emulator = Emulator(
            self.loaded,
            self.board_name,
            boards=self.boards,
            save=self.save,
            sd=self.sd,
            files=self.game,
            seed=self.seed,
            engine=self.engine,
            strict=self.strict,
            timing=self.timing,
            run_fault_handler=run_fault_handler,
            semihosting=self.semihosting,
        )
        if self.slow_cores:
            emulator.machine.chip.slow_cores()
        return emulator

    def check_for_probe(self, clock: Clock) -> FirmwareFiles:
        if clock == Clock.FRAMES and not self.frame_at:
            raise InputError(
                "a probe counts frames only with `frame-at`; for an agent's, use --port"
            )
        if self.port is not None or self.drive:
            raise InputError("--probe needs no --port or --drive; leave them out")
        if self.game:
            raise InputError("a probe cannot copy a Python game's files; use --port")
        if self.loaded is None:
            raise InputError("a probe needs the firmware that the board runs; give its file")
        self.loaded.check_boots()
        return self.loaded

    def _attach(self, probe: str | Transport, clock: Clock) -> Connection:
        from hwgame.hal.probe.connection import ProbeConnection
        from hwgame.hal.probe.watcher import Firmware

        from ..terminal.console import Console

        image = self.check_for_probe(clock).image
        is_rebuilt = self.recorded_sha256 not in (None, self.sha256)
        return ProbeConnection(
            probe,
            self.board,
            Firmware(image, self.symbols, self.semihosting, is_rebuilt),
            frame_at=self.frame_at if clock == Clock.FRAMES else None,
            frame_buffer=self.frame_buffer,
            may_flash=self.flash,
            stored=self.stored or {},
            warn=Console().warn,
        )

    def _connect(self) -> Connection:
        from hwgame.hal.device.serial import check_build, connect_serial

        if self.semihosting:
            raise InputError("semihosting needs a debugger, which a serial port is not; emulate it")
        port = self.port
        if self.frame_at:
            raise InputError("a serial port cannot stop a board at `frame-at`; use the emulator")
        if self.game:
            from ..python.board import connect_python

            return connect_python(port, self.board, self.game, copy=self.flash, drive=self.drive)
        if self.flash:
            from ..usb.flash import flash_if_different

            if self.loaded is None:
                raise InputError("--flash has no firmware to write; give it with --firmware")
            port = flash_if_different(self.loaded, self.board, port, self.drive)
        connection = connect_serial(port, self.board, symbols=self.symbols)
        try:
            # A trace's `firmware ..` would otherwise read as `traces/..`.
            name = self.firmware and self.firmware.resolve().name
            check_build(connection, self.loaded.image if self.loaded else None, name)
            if self.symbols_file and not self.loaded and not connection.lacks(Capability.MEMORY):
                elf = load_image(self.symbols_file, self.board.flash_bytes, self.board.chip)
                if not connection.agent.identity.runs(elf):  # which is quicker than reading it all
                    held = f"the firmware on {connection.name}"
                    check_symbols(self.symbols_file, connection.read_memory, held)
        except BaseException:
            connection.close()
            raise
        return connection
