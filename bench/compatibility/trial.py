"""Runs one case, and notes what a user would have seen and heard."""

import math
import time
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from hwgame.emulator import snapshot
from hwgame.hal import HwgameError

from .cases import Case

STEP_S, WAIT_STEPS, PLAY_STEPS = 0.2, 15, 20
BUTTONS = ("a", "right", "down", "a", "left", "up", "b", "x", "y")
TYPED = "1 a\r"
HOST_LIMIT_S, PIECES = 10, 10
AUDIBLE = 200


@dataclass
class Result:
    failure: str = ""
    draws: bool = False
    takes_input: bool = False
    sounds: bool = False
    prints: bool = False
    drives_pins: bool = False
    speed: float | None = None
    notices: list[str] = field(default_factory=list)
    ending: str = ""
    cut_short: str = ""

    @property
    def works(self) -> bool:
        alive = self.draws or self.prints or self.sounds or self.drives_pins or bool(self.ending)
        unmodelled = any("not modelled" in notice for notice in self.notices)
        return alive and not self.failure and not unmodelled


class Trial:
    def __init__(self, case: Case) -> None:
        self.case, self.result = case, Result()
        self._picture = self._levels = None
        self._deadline_s = math.inf

    def run(self, picture: Path | None = None) -> Result:
        try:
            self._emulator = self.case.power_on()
        except HwgameError as error:
            return Result(failure=str(error).replace(str(self.case.firmware), "the file"))
        try:
            self._play()
        except HwgameError as error:
            self.result.failure = str(error).splitlines()[0]
        self.result.notices = list(dict.fromkeys(self._emulator.notices))
        if picture and self._picture is not None:
            Image.fromarray(self._picture).save(picture)
        return self.result

    def _play(self) -> None:
        emulator, result = self._emulator, self.result
        if self.case.start:
            self.case.start(emulator)
        start_ns, start_s = emulator.time_ns, time.process_time()
        self._deadline_s = start_s + HOST_LIMIT_S
        list(self._steps(WAIT_STEPS, with_input=False))
        waited = snapshot.capture(emulator.machine)
        played = list(self._steps(PLAY_STEPS, with_input=True))
        ran_s = (emulator.time_ns - start_ns) / 1e9
        result.speed = ran_s / (time.process_time() - start_s)
        if len(played) < PLAY_STEPS and not result.ending:
            result.cut_short = f"too slow to run for more than {ran_s:.1f} s"
        # A run is repeatable, so any difference from here on comes from the input.
        picture, self._deadline_s = self._picture, math.inf
        snapshot.restore(emulator.machine, waited)
        untouched = self._steps(PLAY_STEPS, with_input=False)
        result.takes_input = any(a != b for a, b in zip(played, untouched, strict=False))
        self._picture = picture

    def _steps(self, count: int, *, with_input: bool) -> Iterator[object]:
        emulator, machine = self._emulator, self._emulator.machine
        usable = set(machine.board.buttons) - set(self.case.skipped_buttons)
        buttons = [button for button in BUTTONS if button in usable]
        for step in range(count):
            if machine.usb_boot:
                self.result.ending = "enters USB boot"
                return
            if with_input and step % 2:
                emulator.release(*buttons)
            elif with_input and buttons:
                emulator.hold(buttons[step // 2 % len(buttons)])
            elif with_input:
                emulator.send_serial(TYPED[step // 2 % len(TYPED)])
            for _ in range(PIECES):
                if time.process_time() > self._deadline_s:
                    self._observe()
                    return
                emulator.run(STEP_S / PIECES)
            yield self._observe()

    def _observe(self) -> object:
        emulator, result, machine = self._emulator, self.result, self._emulator.machine
        picture, text = machine.picture(), emulator.take_serial()
        sound = emulator.take_sound()
        loud = bool(len(sound) and sound.std() > AUDIBLE)
        result.sounds |= loud
        result.prints |= bool(text.strip())
        if picture is not None and (picture != picture[0, 0]).any():
            result.draws, self._picture = True, picture
        levels = list(emulator.leds().values())
        if picture is None:  # a screen's own wires would count
            gpio = machine.chip.state.gpio
            levels = [machine.chip.pin_level(pin) for pin in range(30) if gpio.driven >> pin & 1]
            result.drives_pins |= bool(gpio.edge_low & gpio.edge_high & gpio.driven)
        result.drives_pins |= any(0 < level < 1 for level in levels)
        result.drives_pins |= self._levels not in (None, levels)
        self._levels = levels
        return picture is not None and zlib.crc32(picture), text, loud, emulator.leds()
