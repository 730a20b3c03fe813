"""The link's bytes, as docs/reference/link.md defines them: packets, events and packed pixels."""

import struct
import zlib
from dataclasses import dataclass, field
from enum import IntEnum, IntFlag
from typing import NamedTuple

from cobs import cobs

from ..errors import LinkError
from .transcript import gap_line

VERSION = 1
PACKET_MARK = b"\xfe"
REPLY_BIT = 0x80
MAX_REQUEST_BODY_BYTES = 256
MAX_REPLY_BODY_BYTES = 1024
MAX_ENCODED_BYTES = 1048
NO_LIMIT = 0xFFFF_FFFF
CHANGE_QUEUE_LENGTH = 128

_REQUEST = struct.Struct("<BBIH")
_REPLY = struct.Struct("<BBIHB")
_CHECKSUM_BYTES = 4


class Command(IntEnum):
    HELLO = 1
    RELEASE = 2
    RESTART = 3
    RUN = 4
    HALT = 5
    POLL = 6
    PICTURE_CHECKSUM = 7
    READ_PICTURE = 8
    READ_MEMORY = 9
    MEMORY_CHECKSUM = 10
    READ_STORED = 11
    WRITE_STORED = 12
    SCENE = 13
    USB_BOOT = 14
    BUTTONS = 15
    WRITE_MEMORY = 16
    READ_VALUE = 17
    WRITE_VALUE = 18


class Status(IntEnum):
    OK = 0
    BAD_VERSION = 1
    BAD_SESSION = 2
    UNSUPPORTED = 3
    BAD_ARGUMENT = 4
    BUSY = 5


class State(IntEnum):
    RUNNING = 0
    HALTED = 1
    CRASHED = 2


class Feature(IntFlag):
    PICTURES = 0x01
    MEMORY = 0x02
    STORED = 0x04
    SAMPLES = 0x08
    USB_BOOT = 0x10
    SOUND = 0x20
    LOG = 0x40
    WRITES = 0x80
    VALUES = 0x100


class Option(IntFlag):
    FEED = 0x01
    PIN_STORED = 0x02
    UNPACED = 0x04
    REPORT_TIMES = 0x08
    REPORT_LOG = 0x10


class Reply(NamedTuple):
    version: int
    command: int
    session: int
    sequence: int
    status: int
    body: bytes


def malformed(what: str) -> LinkError:
    return LinkError(f"the link agent sent {what}; rebuild the firmware with this hwgame's agent")


def encode_request(command: Command, session: int, sequence: int, body: bytes) -> bytes:
    packet = _REQUEST.pack(VERSION, command, session, sequence) + body
    encoded: bytes = cobs.encode(packet + _checksum(packet))
    return b"\0" + PACKET_MARK + encoded + b"\0"


def _checksum(packet: bytes) -> bytes:
    return zlib.crc32(packet).to_bytes(_CHECKSUM_BYTES, "little")


@dataclass
class Splitter:
    """Tells replies from log text in the bytes that arrive."""

    unfinished: bytes = b""
    """The start of a packet."""

    def feed(self, data: bytes) -> tuple[list[Reply], bytes]:
        replies, text = [], b""
        *pieces, last = (self.unfinished + data).split(b"\0")
        for piece in pieces:
            # Text never holds the mark, so one in the middle means that a zero was lost.
            before, _, encoded = piece.partition(PACKET_MARK)
            text += before
            if reply := _decode_reply(encoded):
                replies.append(reply)
        before, mark, encoded = last.partition(PACKET_MARK)
        self.unfinished = mark + encoded if len(encoded) <= MAX_ENCODED_BYTES else b""
        return replies, text + before


def _decode_reply(encoded: bytes) -> Reply | None:
    try:
        decoded = cobs.decode(encoded)
    except cobs.DecodeError:
        return None
    packet, checksum = decoded[:-_CHECKSUM_BYTES], decoded[-_CHECKSUM_BYTES:]
    if len(packet) < _REPLY.size or checksum != _checksum(packet):
        return None
    return Reply._make((*_REPLY.unpack_from(packet), packet[_REPLY.size :]))


def unpack_pixels(packed: bytes) -> bytes:
    longest_literal, run_bias = 127, 126
    pixels, at = bytearray(), 0
    while at < len(packed):
        control = packed[at]
        size, count = (
            (2 * control + 2, 1) if control <= longest_literal else (2, control - run_bias)
        )
        pixels += packed[at + 1 : at + 1 + size] * count
        at += 1 + size
    if at != len(packed) or not pixels:
        raise malformed("a broken picture")
    return bytes(pixels)


class FrameEvent(NamedTuple):
    buttons: int | None
    work_us: int | None
    sound: int | None
    picture: int | None
    scene: str
    samples: tuple[int, ...]


_SCENE, _LOG, _LOG_LOST, _SAMPLES, _FRAME = 0x01, 0x02, 0x03, 0x04, 0x80
_FRAME_FIELD_BYTES = (2, 3, 4, 4)


@dataclass
class EventReader:
    """Turns the event stream, in pieces of any size, into frames and log text."""

    scene: str = ""
    lines_lost: int = 0
    unfinished: bytes = b""
    samples: list[int] = field(default_factory=list)

    def feed(self, data: bytes) -> tuple[list[FrameEvent], bytes]:
        data = self.unfinished + data
        frames, text, at = [], b"", 0
        while at < len(data) and at + (size := _event_size(data, at)) <= len(data):
            kind, body = data[at], data[at + 1 : at + size]
            at += size
            if kind & _FRAME:
                frames.append(self._frame(kind, body))
            elif kind == _SCENE:
                self.scene = body[1:].decode(errors="replace")
            elif kind == _LOG:
                text += body[1:] + b"\n"
            elif kind == _LOG_LOST:
                self.lines_lost += (count := int.from_bytes(body, "little"))
                text += gap_line(count)
            else:
                self.samples = [pc for (pc,) in struct.iter_unpack("<I", body[3:])]
        self.unfinished = data[at:]
        return frames, text

    def _frame(self, kind: int, body: bytes) -> FrameEvent:
        fields: list[int | None] = [None] * len(_FRAME_FIELD_BYTES)
        for bit, size in enumerate(_FRAME_FIELD_BYTES if body else ()):
            if kind >> bit & 1:
                fields[bit], body = int.from_bytes(body[:size], "little"), body[size:]
        samples, self.samples = tuple(self.samples), []
        return FrameEvent._make((*fields, self.scene, samples))


_FIXED_SIZES = {_LOG_LOST: 3} | {
    _FRAME | flags: 1 + sum(size for bit, size in enumerate(_FRAME_FIELD_BYTES) if flags >> bit & 1)
    for flags in range(1 << len(_FRAME_FIELD_BYTES))
}


def _event_size(data: bytes, at: int) -> int:
    """Or the least that it can be, if its count has not come."""
    kind = data[at]
    if kind in _FIXED_SIZES:
        return _FIXED_SIZES[kind]
    count = data[at + 1] if at + 1 < len(data) else 0
    if kind in (_SCENE, _LOG):
        return 2 + count
    if kind == _SAMPLES:
        return 4 + 4 * count
    raise malformed(f"the unknown event {kind:#04x}")
