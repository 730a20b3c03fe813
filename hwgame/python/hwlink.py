"""The link agent for MicroPython and CircuitPython on either chip. See docs/guides/python.md.

It runs on the board. `--files` adds it as lib/hwlink.py, with _FACTS filled in.
"""

import binascii
import random
import struct
import sys
import time
from array import array

_FACTS = ("", (), 0, 0, False, False)
_BOARD, _BUTTONS, _WIDTH, _HEIGHT, _MONO, _RP2350 = _FACTS

_IO_BANK0, _PADS_BANK0, _SCRATCH = (
    (0x40028000, 0x40038004, 0x400D800C) if _RP2350 else (0x40014000, 0x4001C004, 0x4005800C)
)
_INOVER_LOW, _INOVER_HIGH, _INFROMPAD = 2 << 16, 3 << 16, 1 << 17
_PAD_IE, _PAD_PDE = 0x40, 0x04
_RESUMING = 0xA5
_NO_LIMIT = 0xFFFFFFFF
_TICKS = 0x1FFFFFFF
_QUEUE, _BACKLOG_BYTES, _REPLY_BYTES, _LINE_BYTES = 128, 2048, 1024, 400
_FEED, _PIN_STORED, _UNPACED, _REPORT_TIMES, _KNOWN_OPTIONS = 1, 2, 4, 8, 31
_HAS_SOUND, _HAS_VALUES = 0x20, 0x100
_BAD_VERSION, _BAD_SESSION, _UNSUPPORTED, _BAD_ARGUMENT, _BUSY = 1, 2, 3, 4, 5
_HELLO, _RESTART, _POLL = 1, 3, 6
_LONG_FRAME_MS, _CATCH_UP_US = 250, 100000

if sys.implementation.name == "circuitpython":
    import memorymap
    import supervisor
    import usb_cdc

    def _peek(address):
        return struct.unpack("<I", memorymap.AddressRange(start=address, length=4)[0:4])[0]

    def _poke(address, word):
        memorymap.AddressRange(start=address, length=4)[0:4] = struct.pack("<I", word)

    def _read():
        waiting = usb_cdc.console.in_waiting
        return usb_cdc.console.read(waiting) if waiting else b""

    def _ticks_us():
        return time.monotonic_ns() // 1000 & _TICKS

    def _sleep_ms(ms):
        time.sleep(ms / 1000)

    def _print_exception(error):
        import traceback

        traceback.print_exception(error)

    def _every(period_ms, call):
        """CircuitPython has no timer that calls Python."""

    _write, _ticks_ms, _soft_reset = usb_cdc.console.write, supervisor.ticks_ms, supervisor.reload
else:
    import select

    import machine

    _stdin = select.poll()
    _stdin.register(sys.stdin, select.POLLIN)

    def _peek(address):
        return machine.mem32[address] & 0xFFFFFFFF

    def _poke(address, word):
        machine.mem32[address] = word

    def _readable():
        for _ in _stdin.ipoll(0):  # which, unlike poll(), allocates nothing
            return True

    def _read():
        data = b""
        while len(data) < _LINE_BYTES and _readable():
            data += sys.stdin.buffer.read(1)
        return data

    def _every(period_ms, call):
        return machine.Timer(period=period_ms, callback=call)

    _write, _print_exception = sys.stdout.buffer.write, sys.print_exception
    _ticks_ms, _ticks_us, _soft_reset = time.ticks_ms, time.ticks_us, machine.soft_reset
    _sleep_ms = time.sleep_ms

_agent = None


def run(game):
    """Play `game`: the name of a module to import, or a function to call."""
    global _agent
    _agent = _Agent(game if isinstance(game, str) else "game")
    try:
        _agent.resume()
        __import__(game) if isinstance(game, str) else game()
        while _agent.reporting:
            time.sleep(0.016)
            frame()
    except Exception as error:
        if not _agent.reporting:
            raise
        _agent.in_frame = False
        _print_exception(error)
        _agent.crashed = True
        _agent.serve()
    finally:
        _agent.in_frame = False
        if _agent.timer:
            _agent.timer.deinit()
        _unlatch()


def frame(screen=None, period_us=0):
    """End a frame, once it is on the display. `screen` is its buffer, or a displayio display.

    Frames fall due `period_us` apart. Returns False if the next one starts a whole period late.
    """
    return _agent.end_frame(screen, period_us) if _agent else True


def scene(name):
    """Name the part of the game that is in play."""
    if _agent and name != _agent.scene:
        _agent.scene = name
        _agent.report(b"\x01" + _text(name))


class _Refused(Exception):
    pass


def _text(name):
    data = name.encode()[:63]
    return bytes((len(data),)) + data


if hasattr(binascii, "crc32"):

    def _crc(data, start=0):
        return binascii.crc32(data, start) & 0xFFFFFFFF
else:  # some builds of CircuitPython
    _LOW, _HIGH = array("H", range(256)), array("H", bytes(512))
    for _at in range(256):
        for _ in range(8):
            _odd = _LOW[_at] & 1
            _LOW[_at] = (_LOW[_at] >> 1 | (_HIGH[_at] & 1) << 15) ^ 0x8320 * _odd
            _HIGH[_at] = _HIGH[_at] >> 1 ^ 0xEDB8 * _odd

    def _crc(data, start=0):
        """In halves, since a whole word would be an object on the heap."""
        low, high, lows, highs = ~start & 0xFFFF, ~start >> 16 & 0xFFFF, _LOW, _HIGH
        for byte in data:
            index = (low ^ byte) & 255
            low, high = (low >> 8 | (high & 255) << 8) ^ lows[index], high >> 8 ^ highs[index]
        return (high << 16 | low) ^ 0xFFFFFFFF


_KINDS = {int: b"i", float: b"f", bool: b"b"}


def _member(holder, step):
    if step.isdigit():
        return holder[int(step)]
    return holder[step] if isinstance(holder, dict) else getattr(holder, step)


def _why(error):
    text = "there is no " + str(error) if isinstance(error, KeyError) else str(error)
    return text.encode()[:200]


def _fields(layout, body):
    if len(body) != struct.calcsize(layout):
        raise _Refused(_BAD_ARGUMENT)
    return struct.unpack(layout, body)


def _cobs(packet):
    out = bytearray(b"\0\xfe")
    for piece in packet.split(b"\0"):
        while len(piece) >= 254:
            out += b"\xff" + piece[:254]
            piece = piece[254:]
        out += bytes((len(piece) + 1,)) + piece
    return out + b"\0"


# The pins' input overrides give the buttons to any code that reads them, and hold them for a frame.


def _latch(mask):
    for bit, (_, pin) in enumerate(_BUTTONS):
        control = _IO_BANK0 + 8 * pin + 4
        level = _INOVER_LOW if mask >> bit & 1 else _INOVER_HIGH
        _poke(control, _peek(control) & ~_INOVER_HIGH | level)


def _unlatch():
    for _, pin in _BUTTONS:
        control = _IO_BANK0 + 8 * pin + 4
        _poke(control, _peek(control) & ~_INOVER_HIGH)


def _pressed():
    mask = 0
    for bit, (_, pin) in enumerate(_BUTTONS):
        is_set_up = _peek(_PADS_BANK0 + 4 * pin) & (_PAD_IE | _PAD_PDE) == _PAD_IE
        if is_set_up and not _peek(_IO_BANK0 + 8 * pin) & _INFROMPAD:
            mask |= 1 << bit
    return mask


class _Agent:
    def __init__(self, game):
        self.game, self.scene, self.screen = game, "", None
        self.session = self.previous = self.sequence = self.timeout_ms = self.heard_ms = 0
        self.line, self.reply, self.poll = b"", b"", None
        self.frame, self.until, self.changes = 0, _NO_LIMIT, []
        self.options = self.picture_every = self.buttons = self.reported = self.began_us = 0
        self.events, self.offset = bytearray(), 0
        self.reporting = self.crashed = self.resetting = self.in_frame = False
        self.timer = self.seed = self.latched = None
        self.due_us = 0
        self.commands = {
            1: self.hello,
            2: self.release,
            3: self.restart,
            4: self.run,
            5: self.halt,
            6: self.wait,
            7: self.picture_checksum,
            8: self.read_picture,
            13: lambda _: struct.pack("<I", self.frame) + _text(self.scene),
            15: lambda _: struct.pack("<IH", self.frame, self.buttons),
            17: self.read_value,
            18: self.write_value,
        }

    def resume(self):
        """RESTART is a soft reset, which the session crosses in the watchdog's scratch words."""
        _unlatch()
        session, seed, state, self.timeout_ms, self.picture_every = (
            _peek(_SCRATCH + 4 * index) for index in (1, 2, 3, 5, 6)
        )
        if state >> 24 != _RESUMING:
            self.timeout_ms = self.picture_every = 0
            return
        _poke(_SCRATCH + 12, 0)
        self.session, self.sequence, self.options = session, state & 0xFFFF, state >> 16 & 0xFF
        self.reply = self.packet(_RESTART, session, self.sequence, 0, b"")
        self.until, self.reporting, self.heard_ms = 0, True, _ticks_ms()
        self.timer = _every(_LONG_FRAME_MS, self.serve_in_frame)
        self.seed = seed
        random.seed(seed)
        self.begin_frame()

    def save_is_pinned(self):
        return self.options & _PIN_STORED

    # Frames

    def report(self, event):
        if self.reporting:
            self.events += event

    def end_frame(self, screen, period_us):
        self.in_frame = False
        if screen is not None:
            self.screen = screen
        self.frame += 1
        if self.reporting:
            flags, fields = 0x80, b""
            if self.buttons != self.reported:
                flags, fields, self.reported = 0x81, struct.pack("<H", self.buttons), self.buttons
            if self.options & _REPORT_TIMES:
                flags |= 2
                fields += struct.pack("<I", min(self.spent_us(), 0xFFFFFF))[:3]
            digest = self.is_kit() and self.screen.take_sound_digest()
            if digest is not None and digest is not False:
                flags |= 4
                fields += struct.pack("<I", digest)
            if self.picture_every and not self.frame % self.picture_every and self.has_picture():
                flags |= 8
                fields += struct.pack("<I", self.checksum(0, 0, _WIDTH, _HEIGHT))
            self.events += bytes((flags,)) + fields
        on_time = not period_us or self.options & _UNPACED or self.pace(period_us)
        self.begin_frame()
        return bool(on_time or self.session)  # under a host every frame is drawn

    def pace(self, period_us):
        now_us = _ticks_us() & _TICKS
        self.due_us = self.due_us + period_us & _TICKS
        early_us = (self.due_us - now_us + _CATCH_UP_US & _TICKS) - _CATCH_UP_US
        if early_us > period_us + 1000:  # it is so late that the count has wrapped
            self.due_us, early_us = now_us, 0
        if early_us >= 1000:
            _sleep_ms(early_us // 1000)
        return early_us > -period_us

    def is_kit(self):
        return hasattr(self.screen, "take_sound_digest")

    def begin_frame(self):
        self.serve()
        if self.options & _FEED:
            if self.changes and self.changes[0][0] == self.frame:
                self.buttons = self.changes.pop(0)[1]
        elif self.session:
            self.buttons = _pressed()
        if self.reporting:
            # The kit never sets its pins up again, which would clear the overrides.
            if self.buttons != self.latched or not self.is_kit():
                _latch(self.buttons)
            self.latched = self.buttons if self.frame else None
            self.began_us, self.in_frame = _ticks_us(), True

    def spent_us(self):
        return _ticks_us() - self.began_us & _TICKS

    def serve_in_frame(self, _):
        """So that the host learns which frame hangs."""
        if self.in_frame and self.spent_us() > 1000 * _LONG_FRAME_MS:
            while self.listen():
                pass
            if self.poll:
                self.answer_poll(False)

    def listen(self):
        data = _read()
        if data:
            lines = (self.line + data).split(b"\r")
            self.line = lines.pop()[-_LINE_BYTES:]
            for line in lines:
                self.receive(line)
        return data

    def serve(self):
        """Answer the host until the next frame may begin."""
        while True:
            while self.resetting:  # CircuitPython's reload takes effect a moment later
                _soft_reset()
                time.sleep(0.01)
            data = self.listen()
            if self.timeout_ms and _ticks_ms() - self.heard_ms & _TICKS > self.timeout_ms:
                self.release(b"")
            stopped = self.crashed or self.frame >= self.until
            if self.poll:
                self.answer_poll(stopped)
            if not (stopped or self.resetting or len(self.events) > _BACKLOG_BYTES):
                return
            if not data:
                time.sleep(0.001)

    # Packets

    def packet(self, command, session, sequence, status, body):
        data = struct.pack("<BBIHB", 1, command | 0x80, session, sequence, status) + body
        return _cobs(data + struct.pack("<I", _crc(data)))

    def receive(self, line):
        try:
            data = binascii.a2b_base64(line[line.rfind(b"#") + 1 :])
        except ValueError:
            return
        if self.resetting or len(data) < 12 or data[-4:] != struct.pack("<I", _crc(data[:-4])):
            return
        version, command, session, sequence = struct.unpack("<BBIH", data[:8])
        ours = session and session == self.session
        opens = command == _HELLO and session not in (0, self.previous)
        if version != 1 or not (ours or opens):
            status = _BAD_SESSION if version == 1 else _BAD_VERSION
            _write(self.packet(command, session, sequence, status, b""))
            return
        ahead = sequence - self.sequence & 0xFFFF if ours else 1
        if ahead > 0x7FFF:
            return
        self.heard_ms = _ticks_ms()
        if ahead:
            if not ours:
                self.previous, self.session = self.session, session
            self.sequence, self.poll, status = sequence, None, 0
            try:
                if command not in self.commands:
                    raise _Refused(_UNSUPPORTED)
                body = self.commands[command](data[8:-4]) or b""
            except _Refused as refusal:
                status, body = refusal.args[0], b""
            except MemoryError:  # which is no crash of the game's
                status, body = _BUSY, b""
            self.reply = self.packet(command, session, sequence, status, body)
        if not self.poll:
            _write(self.reply)

    # Commands

    def hello(self, body):
        self.timeout_ms = min(_fields("<I", body)[0], 3600000)
        names = ",".join(name for name, _ in _BUTTONS).encode()
        features = self.has_picture() | _HAS_SOUND * self.is_kit() | _HAS_VALUES
        facts = struct.pack("<4H3I", features, _WIDTH, _HEIGHT, 0, 0, 0, 0)
        return facts + _text(_BOARD) + _text(self.game) + bytes((len(names),)) + names

    def release(self, _):
        self.resetting = self.crashed or bool(self.options & _FEED)
        self.previous, self.session, self.timeout_ms, self.options = self.session, 0, 0, 0
        self.until, self.reporting, self.events, self.poll = _NO_LIMIT, False, bytearray(), None
        _unlatch()

    def restart(self, body):
        seed, options, picture_every, sample_us, stored_size, _ = _fields("<I4HI", body)
        if options & ~_KNOWN_OPTIONS or sample_us or stored_size:
            raise _Refused(_UNSUPPORTED)
        state = _RESUMING << 24 | options << 16 | self.sequence
        words = (self.session, seed, state, self.timeout_ms, picture_every)
        for place, index in enumerate((1, 2, 3, 5, 6)):
            _poke(_SCRATCH + 4 * index, words[place])
        self.resetting = True

    def run(self, body):
        (until,) = _fields("<I", body[:4])
        changes = [_fields("<IH", body[at : at + 6]) for at in range(4, len(body), 6)]
        least = self.until
        for at, _ in changes:
            if not (self.options & _FEED and least <= at < until):
                raise _Refused(_BAD_ARGUMENT)
            least = at + 1
        if until < self.until:
            raise _Refused(_BAD_ARGUMENT)
        if len(self.changes) + len(changes) > _QUEUE:
            raise _Refused(_BUSY)
        self.until = until
        self.changes += changes

    def halt(self, _):
        self.until, self.changes = self.frame + (self.crashed or self.in_frame), []
        return struct.pack("<I", self.until)

    def wait(self, body):
        offset, most, wait_ms = _fields("<IHH", body)
        freed = offset - self.offset & 0xFFFFFFFF
        if freed > len(self.events):
            raise _Refused(_BAD_ARGUMENT)
        self.events, self.offset = self.events[freed:], offset
        self.poll = min(most, _REPLY_BYTES - 14), wait_ms, self.heard_ms

    def answer_poll(self, stopped):
        most, wait_ms, since_ms = self.poll
        if stopped or len(self.events) >= most or _ticks_ms() - since_ms & _TICKS >= wait_ms:
            state, room = 2 if self.crashed else int(stopped), _QUEUE - len(self.changes)
            end = self.offset + len(self.events) & 0xFFFFFFFF
            spent_us = self.spent_us() if self.in_frame else 0
            body = struct.pack("<BBIII", state, room, self.frame, spent_us, end)
            body += self.events[:most]
            self.reply, self.poll = self.packet(_POLL, self.session, self.sequence, 0, body), None
            _write(self.reply)

    # Variables. A value is a letter for its kind, and then text.

    def locate(self, path):
        """What holds the variable, and its name or index there."""
        steps = str(path, "utf-8").replace("[", ".").replace("]", "").split(".")
        holder = sys.modules
        for module in (__import__("__main__"), sys.modules.get(self.game)):
            holder = module if hasattr(module, steps[0]) else holder
        for step in steps[:-1]:
            holder = _member(holder, step)
        return holder, steps[-1]

    def read_value(self, path):
        try:
            value = _member(*self.locate(path))
        except Exception as error:  # a property can raise anything
            return b"!" + _why(error)
        if value is None or isinstance(value, str):
            return b"s" + str(value).encode()[: _REPLY_BYTES - 1]
        kind = _KINDS.get(type(value))
        return kind + repr(value).encode() if kind else b"?" + type(value).__name__.encode()

    def write_value(self, body):
        path, value = body.split(b"\0", 1)
        try:
            holder, step = self.locate(path)
            _member(holder, step)
            text = str(value[1:], "utf-8")
            value = {105: int, 102: float, 98: lambda text: text == "True", 115: str}[value[0]](
                text
            )
            if step.isdigit() or isinstance(holder, dict):
                holder[int(step) if step.isdigit() else step] = value
            else:
                setattr(holder, step, value)
        except Exception as error:
            return b"!" + _why(error)

    # Pictures

    def has_picture(self):
        if self.screen is None or hasattr(self.screen, "fill_row") or self.is_kit():
            return self.screen is not None
        return len(self.screen) == (_WIDTH * (_HEIGHT + 7 >> 3) if _MONO else _WIDTH * _HEIGHT * 2)

    def row(self, x, y, count):
        """As little-endian RGB565."""
        screen = self.screen
        if hasattr(screen, "read_row"):
            return bytes(screen.read_row(bytearray(2 * count), x, y))
        if hasattr(screen, "fill_row"):
            pixels, start = screen.fill_row(y, bytearray(2 * _WIDTH + 4)), 2 * x
        elif _MONO:
            start, shift = (y >> 3) * _WIDTH + x, y & 7
            lit = [0xFFFF * (screen[at] >> shift & 1) for at in range(start, start + count)]
            return bytes(array("H", lit))
        else:
            pixels, start = screen, 2 * (y * _WIDTH + x)
        return bytes(array("H", struct.unpack_from(">" + str(count) + "H", pixels, start)))

    def check_region(self, x, y, width, height):
        if not (0 < width <= _WIDTH - x and 0 < height <= _HEIGHT - y):
            raise _Refused(_BAD_ARGUMENT)
        if self.crashed or self.in_frame or not self.has_picture():
            raise _Refused(_BUSY)

    def checksum(self, x, y, width, height):
        crc = 0
        for line in range(y, y + height):
            crc = _crc(self.row(x, line, width), crc)
        return crc

    def picture_checksum(self, body):
        region = _fields("<4H", body)
        self.check_region(*region)
        return struct.pack("<II", self.frame, self.checksum(*region))

    def read_picture(self, body):
        x, y, width, height, index, most = _fields("<4HIH", body)
        self.check_region(x, y, width, height)
        if index >= width * height or most < 3:
            raise _Refused(_BAD_ARGUMENT)
        out, most = struct.pack("<I", self.frame), min(most + 4, _REPLY_BYTES)
        while index < width * height and most - len(out) >= 3:
            count = min(width - index % width, 128, most - len(out) - 1 >> 1)
            pixels = self.row(x + index % width, y + index // width, count)
            if count > 1 and pixels[2:] == pixels[:-2]:
                out += bytes((count + 126,)) + pixels[:2]
            else:
                out += bytes((count - 1,)) + pixels
            index += count
        return out
