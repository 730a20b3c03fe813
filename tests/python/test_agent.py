"""The board's Python agent under this Python, with the chip's registers in a dictionary."""

import binascii
import builtins
import queue
import struct
import threading
import time
import traceback
import zlib
from collections import defaultdict
from contextlib import suppress
from types import SimpleNamespace

import pytest

from hwgame.hal import FirmwareCrash, find_board
from hwgame.hal.device import Change, Clock, Device, Region, Start
from hwgame.hal.device.agent import LinkConnection
from hwgame.hal.device.link_client import Refused
from hwgame.python.files import agent_source
from hwgame.python.port import PythonAgent, PythonPort

BOARD = find_board("thumby")
A_CONTROL = 0x40014004 + 8 * BOARD.buttons["a"]


class SoftReset(BaseException):
    pass


class Host:
    """MicroPython as far as the agent uses it, and the port that leads there."""

    name = "the test's port"
    now_ns = staticmethod(time.monotonic_ns)

    def __init__(self, game, has_crc):
        self.to_board, self.to_host = queue.SimpleQueue(), queue.SimpleQueue()
        self.game, self.registers, self.running, self.drops = game, defaultdict(int), True, 0
        poll = SimpleNamespace(register=lambda *_: None, ipoll=self._waiting)
        self.modules = {
            "binascii": binascii if has_crc else SimpleNamespace(a2b_base64=binascii.a2b_base64),
            "machine": SimpleNamespace(
                mem32=self.registers, soft_reset=self._soft_reset, Timer=lambda **_: None
            ),
            "select": SimpleNamespace(poll=lambda: poll, POLLIN=1),
            "random": SimpleNamespace(seed=lambda seed: setattr(self, "seed", seed)),
            "sys": SimpleNamespace(
                implementation=SimpleNamespace(name="micropython"),
                stdin=SimpleNamespace(buffer=SimpleNamespace(read=lambda _: self.to_board.get())),
                stdout=SimpleNamespace(buffer=SimpleNamespace(write=self._print)),
                print_exception=lambda e: self._print(
                    "".join(traceback.format_exception(e)).encode()
                ),
            ),
            "time": SimpleNamespace(
                sleep=time.sleep,
                sleep_ms=lambda ms: time.sleep(ms / 1000),
                ticks_ms=lambda: time.monotonic_ns() // 10**6,
                ticks_us=lambda: time.monotonic_ns() // 10**3,
            ),
        }
        self.thread = threading.Thread(target=self._boot, daemon=True)
        self.thread.start()

    def write(self, data):
        assert data.decode().removesuffix("\r").isprintable()
        for byte in data:
            self.to_board.put(bytes([byte]))

    def read(self, timeout_ns):
        with suppress(queue.Empty):
            return self.to_host.get(timeout=0.005)
        return b""

    def _print(self, data):
        self.drops -= 1
        if self.drops < 0:
            self.to_host.put(bytes(data))

    def _waiting(self, _):
        if not self.running:
            raise SoftReset
        return [] if self.to_board.empty() else [()]

    def _soft_reset(self):
        raise SoftReset

    def _boot(self):
        def load(name, *rest):
            return self.modules.get(name) or __import__(name, *rest)

        while self.running:
            names = {"__builtins__": vars(builtins) | {"__import__": load}}
            exec(agent_source(BOARD), names)
            with suppress(SoftReset):
                agent = SimpleNamespace(**names)
                agent.run(lambda agent=agent: self.game(agent, self))


def count_presses(hwlink, host):
    """Lights a column for each frame that sees A down, and crashes at the hundredth."""
    screen, presses = bytearray(360), 0
    hwlink.scene("play")
    while True:
        if host.registers[A_CONTROL] >> 16 & 3 == 2:
            screen[presses] = 0x81
            presses += 1
        if presses == 100:
            raise ValueError("too many")
        time.sleep(0)
        hwlink.frame(screen)


@pytest.fixture(params=[True, False], ids=["crc32", "no crc32"])
def board(request):
    host = Host(count_presses, request.param)
    device = Device(LinkConnection(PythonAgent(PythonPort(host)), BOARD), Clock.FRAMES)
    device.start(Start(seed=0xFEDC_BA98, frame_times=True))
    yield device, host
    host.running = False
    host.thread.join()


def play(device, until, *frames):
    changes = [Change(at, frozenset("a" * (1 - turn % 2))) for turn, at in enumerate(frames)]
    return list(device.run(until, changes))


def test_buttons_land_on_their_frames(board):
    device, host = board
    assert (device.connection.agent.identity.board, host.seed) == ("thumby", 0xFEDC_BA98)
    frames = list(range(600, 760))  # more changes than the agent's queue holds
    reports = play(device, 2000, *frames)
    assert [change.at for report in reports for change in report.changes] == frames
    assert (device.position, device.scene) == (2000, "play")
    picture = device.picture()
    assert picture[:, :, 0].sum() == 255 * 2 * 80 and picture[7, 71].all() and picture[8, 7].all()
    row = struct.pack("<3H", 0xFFFF, 0xFFFF, 0)
    assert device.picture_checksum(Region(6, 8, 3, 1)) == zlib.crc32(row)


def test_a_request_whose_reply_is_lost_acts_once(board):
    device, host = board
    host.drops = 1
    play(device, 10, 2, 5)
    assert device.picture()[0, :, 0].sum() == 3 * 255 and device.steps.link.state.retries


def test_a_crash_has_its_frame_and_traceback(board):
    device, _ = board
    with pytest.raises(FirmwareCrash, match=r"(?s)uncaught.*count_presses.*ValueError: too many"):
        play(device, 500, 20)
    assert (device.position, device.last_buttons()) == (119, {"a"})


def test_release_gives_the_buttons_back(board):
    device, host = board
    play(device, 5, 1)
    with pytest.raises(Refused, match="arguments"):
        device.steps.link.run(4)
    with pytest.raises(Refused, match="cannot do READ_MEMORY"):
        device.steps.link.read_memory(0x2000_0000, 4)
    device.close()
    assert host.registers[A_CONTROL] >> 16 & 3 == 0
