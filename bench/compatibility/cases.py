"""Which firmware is run, and how. Paths are relative to HWGAME_CORPUS."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from hwgame import Emulator
from hwgame.emulator.timing import LATEST_TIMING
from tests.support import python_games, sprig

PICOPAD = "Pajenicko/Picopad"
SDK = "Panda381/PicoLibSDK"
TOOLCHAINS = {
    "CircuitPython": "CircuitPython",
    "PicoLibSDK": "PicoLibSDK",
    "Arduino": "Arduino",
    "32blit": "32blit",
    "TinyGo": "TinyGo",
    "Rust": "Rust",
    "TinyCircuits": "MicroPython",
    "": "pico-sdk",
}


@dataclass(frozen=True)
class Case:
    group: str
    """The heading of its table."""
    name: str
    firmware: Path
    board: str
    options: Mapping[str, object] = field(default_factory=dict)
    """Keywords for the Emulator."""
    start: Callable[[Emulator], None] | None = None
    """What a user does first, from power-on."""
    needs: str = ""
    """Outside hardware that it is written for."""
    skipped_buttons: tuple[str, ...] = ()
    """Those that quit."""

    @property
    def toolchain(self) -> str:
        where = f"{self.firmware.as_posix()} {self.group}"
        return next(name for text, name in TOOLCHAINS.items() if text in where)

    @property
    def title(self) -> str:
        return f"{self.group} {self.name}"

    def power_on(self) -> Emulator:
        """With the timing that `hwgame emulate` uses."""
        return Emulator(self.firmware, self.board, timing=LATEST_TIMING, **self.options)


NEEDS = {
    "a sensor": "COMM/* SENSORS/* *bme280 *mpu* *gpio_dht *dht_logging",
    "a USB device": "USB/EXT* USB/USBHOST USB/USBPORT",
    "a display": "Module/* DispHSTX/* PicoDVI/* *i2c_lcd1602 *pio_st7789 *pio_hub75 *7segment",
    "a press of BOOTSEL": "*picoboard_button",
    "LED strips": "*pio_apa102 *pio_ws2812*",
    "a flash chip": "*pio_spiflash *spi_flash",
    "jumper wires": "*pio_differ *pio_manchester *pio_uartrx *pwm_duty *gpio_irq",
    "a signal to measure": "MEASURE/FREQMET MEASURE/MINIANAL MEASURE/RCMETER MEASURE/PULSGRAM",
}
WITH_CARD = "CONFIG LOADER SDBOOT BOOK/* COLBOOK/* SLIDE/* VIDEO/* MP3/* PAINTER/* TEST/SDCARD"


def _matches(name: str, patterns: str) -> bool:
    return any(fnmatch(name.lower(), pattern) for pattern in patterns.lower().split())


def _folder(
    group: str, folder: Path, board: str, card: Path | None = None, needs: str = ""
) -> Iterator[Case]:
    for path in sorted(folder.rglob("*.[uU][fF]2")):
        name = path.relative_to(folder).with_suffix("").as_posix()
        with_card = card and _matches(name, WITH_CARD)
        yield Case(
            group,
            name,
            path,
            board,
            {"sd": card} if with_card else {},
            _leave_the_loader if with_card and name != "LOADER" else None,
            next((need for need, patterns in NEEDS.items() if _matches(name, patterns)), needs),
            ("y",),
        )


def _leave_the_loader(emulator: Emulator) -> None:
    """With a card in, the loader shows its menu, and Y starts the app in flash."""
    emulator.run("1s")
    emulator.press("y")


def all_cases(corpus: Path) -> Iterator[Case]:
    hyperspace = corpus / "itsmeterada/picosystem_hyperspace/hyperspace.uf2"
    yield Case("PicoSystem", "Hyperspace", hyperspace, "picosystem", start=_start_hyperspace)

    for path in sorted((corpus / "mikerr/32blit-games/uf2").glob("*.uf2")):
        yield Case("PicoSystem: 32blit", path.stem, path, "picosystem")
    for group, name, board, needs in (
        ("TinyGo", "nsr888/pico_co2/main.uf2", "pico", "a sensor"),
        ("Rust", "DerpDays/pico-car-robotics/out.uf2", "pico", "motors"),
        ("Rust", "eengamer2007/rsmk/out.uf2", "pico2", "a keyboard matrix"),
    ):
        yield Case(group, name.split("/")[1], corpus / name, board, needs=needs)

    yield Case("Sprig", "The firmware alone", corpus / sprig.FIRMWARE, "sprig")
    for game in sprig.GAMES_WITH_MUSIC:
        start = partial(sprig.upload_and_start, path=corpus / sprig.GAMES / f"{game}.js")
        yield Case("Sprig", f"With {game}", corpus / sprig.FIRMWARE, "sprig", start=start)

    yield from _python_games(corpus)

    binaries = corpus / PICOPAD / "PicoLibSDK/binaries"
    yield from _folder("PicoPad: as shipped", binaries / "UF2", "picopad", binaries / "SDCARD")
    arduino = corpus / PICOPAD / "arduino/sdcard"
    yield from _folder("PicoPad: Arduino", arduino / "ARDUINO", "picopad")
    yield from _folder("PicoPad: Arduino", arduino / "SPRIG", "picopad")
    community = corpus / PICOPAD / "PicoLibSDK/community-examples/binaries/SDCARD"
    yield from _folder("PicoPad: community", community, "picopad", needs="a sensor")
    newer = corpus / SDK / "!PicoPad10"
    yield from _folder("PicoPad: PicoLibSDK 2.10", newer, "picopad", newer)
    yield from _folder("Pico: PicoLibSDK 2.10", corpus / SDK / "!Pico", "pico")

    yield from _thumby_color(corpus)
    newer = corpus / SDK / "!PicoPad20"
    yield from _folder("PicoPad 2: PicoLibSDK 2.10", newer, "picopad2", newer)
    yield from _folder("Pico 2: PicoLibSDK 2.10", corpus / SDK / "!Pico2", "pico2")


def _thumby_color(corpus: Path) -> Iterator[Case]:
    case = partial(Case, "Thumby Color", board="thumby-color")
    yield case("ThumbyElite, in C", corpus / "austinio7116/ThumbyElite/thumbyelite.uf2")
    firmware, games = corpus / python_games.THUMBY_COLOR, python_games.thumby_color_games(corpus)
    files = {"files": corpus / python_games.THUMBY_COLOR_SYSTEM}
    yield case(
        "The launcher", firmware, options=files, start=python_games.open_thumby_color_launcher
    )
    for game in games:
        options = {"files": python_games.thumby_color_files(corpus, game)}
        load_s = python_games.THUMBY_COLOR_LOAD_S.get(game, 10)
        start = partial(python_games.start_thumby_color_game, load_s=load_s)
        yield case(game, firmware, options=options, start=start)


def _python_games(corpus: Path) -> Iterator[Case]:
    thumby = partial(
        Case,
        "Thumby: MicroPython",
        firmware=corpus / python_games.MICROPYTHON,
        board="thumby",
        options={"files": python_games.thumby_files(corpus)},
    )
    yield thumby("The menu", start=python_games.open_thumby_menu)
    for name in python_games.THUMBY_GAMES:
        yield thumby(name, start=partial(python_games.start_thumby_game, name=name))
    for name, wait in python_games.PICOPAD_WAITS.items():
        yield Case(
            "PicoPad: CircuitPython",
            name,
            corpus / python_games.CIRCUITPYTHON,
            "picopad",
            {"files": corpus / python_games.PICOPAD_GAMES / name},
            partial(Emulator.run, duration=wait),
        )


def _start_hyperspace(emulator: Emulator) -> None:
    for _ in range(2):
        emulator.run("1s")
        emulator.press("x")
