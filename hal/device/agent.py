"""The link agent in a game's firmware, at the other end of any port."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from ..board.schema import Board
from ..errors import CheckFailed, FirmwareCrash, InputError, LinkError
from ..image.symbols import Symbols
from .connection import Connection
from .link_client import REPLY_NS, Identity, Link, Poll, Refused
from .link_packets import Feature, Option, Status
from .model import Capability, FirmwareHang, Region, Start, picture_from_rgb565

if TYPE_CHECKING:
    from .model import Picture

POLL_WAIT_MS = 1000

_FEATURES = {
    Capability.PICTURES: Feature.PICTURES,
    Capability.MEMORY: Feature.MEMORY,
    Capability.WRITES: Feature.WRITES,
    Capability.STORED: Feature.STORED,
    Capability.SAMPLES: Feature.SAMPLES,
    Capability.SOUND_DIGESTS: Feature.SOUND,
}


class Agent:
    """`identity` is what `link.hello()` gave. `symbols` name the place of a crash."""

    def __init__(self, link: Link, identity: Identity, symbols: Symbols | None = None) -> None:
        self.link, self.identity, self._symbols = link, identity, symbols
        self._bits = {name: 1 << bit for bit, name in enumerate(identity.buttons) if name}

    def lacks(self, capability: Capability) -> str | None:
        by_name = Feature.VALUES in self.identity.features
        if by_name and capability in (Capability.MEMORY, Capability.WRITES):
            return None
        if capability in _FEATURES and _FEATURES[capability] not in self.identity.features:
            return f"this firmware's link agent has no {capability.value}"
        return None

    def restart(self, start: Start) -> None:
        if start.stored and (reason := self.lacks(Capability.STORED)):
            raise InputError(reason)
        if start.stored and len(start.stored) > self.identity.stored_capacity:
            raise InputError(
                f"the stored data has {len(start.stored)} bytes, and the firmware takes "
                f"{self.identity.stored_capacity}; record the trace again"
            )
        options = (
            Option.FEED * start.feed
            | Option.PIN_STORED * (start.stored is not None)
            | Option.UNPACED * (not start.paced)
            | Option.REPORT_TIMES * start.frame_times
            | Option.REPORT_LOG * start.text
        )
        self.link.restart(start.seed, Option(options), start.stored or b"", 0, start.sample_us)
        self.link.take_text()

    def poll(self, within_ns: int | None) -> Poll | None:
        return self.link.poll(POLL_WAIT_MS, within_ns)

    def buttons(self) -> frozenset[str]:
        return self.names(self.link.buttons())

    def names(self, mask: int) -> frozenset[str]:
        return frozenset(name for name, bit in self._bits.items() if mask & bit)

    def mask(self, held: frozenset[str]) -> int:
        if unknown := held - self._bits.keys():
            raise InputError(
                f"the firmware's link agent has no button {min(unknown)!r}; "
                f"choose from {', '.join(self._bits)}"
            )
        return sum(self._bits[name] for name in held)

    def crash(self, pc: int) -> FirmwareCrash:
        place = f"{pc:#010x}"
        with suppress(InputError):
            if self._symbols and (function := self._symbols.function(pc)):
                place += f" in {function.name} ({self._symbols.line(pc) or 'no line'})"
        return FirmwareCrash(f"the firmware crashed at {place}")

    def hang(self, waited_ns: int) -> FirmwareHang:
        return FirmwareHang(f"the game hangs: no frame ended in {waited_ns / 1e9:g} s")

    def picture(self, region: Region | None = None) -> Picture:
        with self._painting(region) as area:
            return picture_from_rgb565(self.link.read_picture(area), area.width)

    def picture_checksum(self, region: Region | None = None) -> int:
        with self._painting(region) as area:
            return self.link.picture_checksum(area)

    @contextmanager
    def _painting(self, region: Region | None) -> Iterator[Region]:
        if reason := self.lacks(Capability.PICTURES):
            raise InputError(reason)
        try:
            yield region or Region(0, 0, self.identity.width, self.identity.height)
        except Refused as refusal:
            if refusal.status != Status.BUSY:
                raise
            raise CheckFailed(
                "the game gives no picture; call hal_display_set_picture() before its first frame"
            ) from None


class LinkConnection(Connection):
    """A board that is reached only through its agent. `close_port` is called last."""

    agent: Agent

    def __init__(
        self, agent: Agent, board: Board, close_port: Callable[[], None] = lambda: None
    ) -> None:
        self.agent, self.board, self.name = agent, board, agent.link.port.name
        self.warnings: list[str] = []
        self._close_port = close_port

    def lacks(self, capability: Capability) -> str | None:
        if capability == Capability.AUDIO:
            return f"the link cannot hear the speaker of {self.name}"
        if capability == Capability.BACKLIGHT:
            return f"the link cannot see the backlight of {self.name}"
        if capability == Capability.EXITS:
            return f"the link cannot see firmware exit on {self.name}"
        if capability == Capability.QUICK_PICTURES:
            return f"pictures come too slowly from {self.name} to film them"
        return self.agent.lacks(capability)

    def picture(self, region: Region | None) -> Picture:
        return self.agent.picture(region)

    def picture_checksum(self, region: Region | None) -> int:
        return self.agent.picture_checksum(region)

    def read_memory(self, address: int, size: int) -> bytes:
        try:
            return self.agent.link.read_memory(address, size)
        except Refused as refusal:
            if refusal.status == Status.UNSUPPORTED:
                raise InputError("this agent reads variables by name, and no address") from None
            if refusal.status != Status.BAD_ARGUMENT:
                raise
            raise InputError(f"{address:#010x} is not in RAM or flash; check the address") from None

    def write_memory(self, address: int, data: bytes) -> None:
        try:
            self.agent.link.write_memory(address, data)
        except Refused as refusal:
            if refusal.status != Status.BAD_ARGUMENT:
                raise
            raise InputError(f"{address:#010x} is not in RAM; check the address") from None

    def take_warnings(self) -> list[str]:
        warnings, self.warnings = self.warnings, []
        return warnings

    def close(self) -> None:
        link = self.agent.link
        link.patience_ns = min(link.patience_ns, 3 * REPLY_NS)
        try:
            with suppress(LinkError, FirmwareCrash):  # the agent's own timeout frees the game then
                link.release()
        finally:
            self._close_port()
