"""Getting running firmware to leave for the boot drive, by each way that some firmware knows."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import suppress

from hwgame.hal import LinkError
from hwgame.hal.device.link_client import MS, Identity
from hwgame.hal.device.link_packets import Feature
from hwgame.hal.device.serial import NoAgentOnPort, greet
from hwgame.hal.device.serial_port import (
    BOOT_BAUD,
    MICROPYTHON_IDS,
    PortMissing,
    SerialPort,
    UsbPort,
)

AGENT_PATIENCE_NS = 1000 * MS
TOUCH_S, PROMPT_S, PROMPT_TRIES = 0.1, 1.5, 2  # a Ctrl-C is lost while Python restarts
REOPEN_S = 1.0
STOP_AND_PROMPT = b"\r\x03\x03\x02"  # Ctrl-C twice, then Ctrl-B to leave the raw REPL


def identify(port: UsbPort, patience_s: float = 0) -> Identity | None:
    """What the link agent says, if there is one. A port that cannot be opened raises LinkError."""
    with SerialPort(port.name, patience_s=patience_s) as serial, suppress(NoAgentOnPort):
        link, identity = greet(serial, AGENT_PATIENCE_NS)
        with suppress(LinkError):
            link.release()
        return identity
    return None


def attempts(port: UsbPort, identity: Identity | None) -> Iterator[str]:
    """Try one way at each turn, and name it. The caller looks for the drive in between."""
    ways: dict[str, Callable[[str], bool]] = {}
    if identity and Feature.USB_BOOT in identity.features:
        ways["the link"] = _ask_agent
    if port.ids == MICROPYTHON_IDS:
        ways["MicroPython's REPL"] = _ask_python
    ways |= {"a 1200-baud touch": _touch, "MicroPython's REPL": _ask_python}
    tried = None
    for name, way in ways.items():
        if tried and _is_gone(port.name):  # it did reboot, and the system is slow to show the drive
            yield tried
            continue
        # A port that goes is what a reboot looks like.
        with suppress(PortMissing, NoAgentOnPort):
            if not way(port.name):
                continue
        yield (tried := name)


def _is_gone(name: str) -> bool:
    try:
        SerialPort(name).close()
    except LinkError as error:
        return isinstance(error, PortMissing)
    return False


def _ask_agent(name: str) -> bool:
    with SerialPort(name, patience_s=REOPEN_S) as port:
        link, _ = greet(port)
        with suppress(LinkError):
            link.usb_boot()
    return True


def _touch(name: str) -> bool:
    """pico-sdk reboots when the rate is set. Arduino and CircuitPython also want DTR low."""
    try:
        with SerialPort(name, patience_s=REOPEN_S, baud=BOOT_BAUD) as port:
            time.sleep(TOUCH_S)
            port.drop_dtr()
    except LinkError:
        pass  # a board that reboots at once fails the rest of the open
    return True


def has_prompt(name: str) -> bool:
    """Whether Ctrl-C brings a Python prompt, or a reset, as it does in the Thumby's games."""
    with SerialPort(name, patience_s=REOPEN_S) as port:
        try:
            return any(_stop_at_prompt(port) for _ in range(PROMPT_TRIES))
        except PortMissing:
            return True


def _stop_at_prompt(port: SerialPort) -> bool:
    port.write(STOP_AND_PROMPT)
    heard, give_up_s = b"", time.monotonic() + PROMPT_S
    while b">>> " not in heard:
        # CircuitPython spends a key on leaving its "press any key".
        if b"any key" in heard:
            port.write(STOP_AND_PROMPT)
            heard = b""
        if time.monotonic() > give_up_s:
            return False
        heard = heard[-8:] + port.read()
    return True


def _ask_python(name: str) -> bool:
    with SerialPort(name, patience_s=REOPEN_S) as port:
        if not _stop_at_prompt(port):
            return False
        port.write(b"import machine; machine.bootloader()\r")
        time.sleep(TOUCH_S)
    return True
