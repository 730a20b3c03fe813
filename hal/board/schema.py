"""What a handheld is made of, and how it is wired. Pins are GPIO numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from ..errors import InputError
from .chips import CHIPS, ChipModel

# file.py reads these annotations to check a board file.
Pin = Annotated[int, 0, 29]
Byte = Annotated[int, 0, 255]
Side = Annotated[int, 1, 320]
Offset = Annotated[int, 0, 319]

FIRST_ADC_PIN = 26
ADC_REFERENCE_VOLTS = 3.3
TEMPERATURE_CHANNEL = 4
ROOM_TEMPERATURE_VOLTS = 0.706  # the sensor at 27 degrees C

CONTROLLER_RAM = {
    "st7789": (240, 320),
    "st7735": (132, 162),
    "gc9107": (128, 160),
    "ssd1306": (128, 64),
}
"""Columns and rows of each controller's memory."""


def spi_of(pin: int) -> int:
    """Which of the two SPI blocks can reach the pin."""
    return pin >> 3 & 1


@dataclass(frozen=True)
class Display:
    """A panel, on SPI (`sck`, `mosi`, `dc`) or on I2C (`sda`, `scl`).

    `madctl`, the offsets and `inverted` say how the glass is mounted: with those settings, a
    window of `width` by `height` at the offsets fills the screen, upright and in true colours.
    An SSD1306 has no MADCTL: `mirror_x` and `mirror_y` stand for its commands 0xA1 and 0xC8.
    """

    controller: Literal["st7789", "st7735", "gc9107", "ssd1306"]
    width: Side
    height: Side
    sck: Pin | None = None
    mosi: Pin | None = None
    cs: Pin | None = None
    dc: Pin | None = None
    sda: Pin | None = None
    scl: Pin | None = None
    i2c_address: Annotated[int, 0x08, 0x77] = 0x3C
    reset: Pin | None = None
    backlight: Pin | None = None
    tearing: Pin | None = None
    spi_mode: Annotated[int, 0, 3] = 0
    madctl: Byte = 0
    mirror_x: bool = False
    mirror_y: bool = False
    x_offset: Offset = 0
    y_offset: Offset = 0
    inverted: bool = False
    bus_khz: Annotated[int, 10, 62500] | None = None
    """The fastest clock for the HAL to use, where that is not the controller's rated one."""
    max_contrast: Byte = 255
    """The highest contrast for the HAL to set on an SSD1306."""
    setup: tuple[tuple[Byte, ...], ...] = ()
    """Commands, each with its parameters, by which the HAL tunes the controller to the glass."""
    miso: Pin | None = None
    """Without it, a colour controller answers reads on `mosi`."""

    @property
    def bus(self) -> Literal["spi", "i2c"]:
        return "spi" if self.sda is None else "i2c"

    @property
    def spi(self) -> int | None:
        return None if self.sck is None else spi_of(self.sck)

    @property
    def i2c(self) -> int | None:
        return None if self.sda is None else self.sda >> 1 & 1


@dataclass(frozen=True)
class Speaker:
    """A filtered PWM output, a bare piezo, or an I2S amplifier whose data line is `pin`."""

    kind: Literal["pwm", "piezo", "i2s"]
    pin: Pin
    bclk: Pin | None = None
    lrclk: Pin | None = None
    enable: Pin | None = None
    """The amplifier is silent unless this pin is high."""


@dataclass(frozen=True)
class Led:
    pin: Pin
    active_low: bool = False


@dataclass(frozen=True)
class Rumble:
    """A motor that shakes the board while its pin is high."""

    pin: Pin


@dataclass(frozen=True)
class Battery:
    """The supply as the ADC sees it: `volts` = `divider` x the pin's volts + `drop_volts`."""

    pin: Annotated[int, 26, 29]
    volts: Annotated[float, 0, 24]
    divider: Annotated[float, 1, 100] = 1.0
    drop_volts: Annotated[float, 0, 24] = 0.0


@dataclass(frozen=True)
class UsbPower:
    """A pin that is high on USB power, and whether the emulated board has that power."""

    pin: Pin
    present: bool = False


@dataclass(frozen=True)
class Strap:
    """A pin that the board ties high or low."""

    pin: Pin
    high: bool


@dataclass(frozen=True)
class SdSlot:
    sck: Pin
    mosi: Pin
    miso: Pin
    cs: Pin

    @property
    def spi(self) -> int:
        return spi_of(self.sck)


@dataclass(frozen=True)
class Uart:
    """The pins left free for a serial port."""

    tx: Pin = 0
    rx: Pin = 1
    echoes: bool = False
    """Whether the two pins share a wire, so that all that is sent is also received."""


@dataclass(frozen=True)
class Board:
    """One handheld. Its buttons are active low."""

    name: str
    title: str = ""
    flash_kib: Annotated[int, 256, 16384] = 2048
    buttons: Mapping[str, Pin] = field(default_factory=dict, hash=False)
    display: Display | None = None
    speaker: Speaker | None = None
    leds: Mapping[str, Led] = field(default_factory=dict, hash=False)
    battery: Battery | None = None
    usb_power: UsbPower | None = None
    straps: Mapping[str, Strap] = field(default_factory=dict, hash=False)
    sd: SdSlot | None = None
    sd_loader: bool = False
    """Whether the board comes with the PicoPad's loader, which starts games from the card."""
    uart: Uart = Uart()
    button_pull_ups: bool = False
    """Whether resistors on the board hold released buttons high, with no help from the chip."""

    boot_button: str = "BOOTSEL"
    """The button that is held at power-on to reach the USB boot drive."""
    chip: Literal["rp2040", "rp2350"] = "rp2040"
    rumble: Rumble | None = None

    @property
    def chip_model(self) -> ChipModel:
        return CHIPS[self.chip]

    @property
    def flash_bytes(self) -> int:
        return self.flash_kib * 1024

    @property
    def fixed_levels(self) -> dict[int, bool]:
        """The pins that the board holds at one level: its straps and its USB power sense."""
        levels = {strap.pin: strap.high for strap in self.straps.values()}
        if self.usb_power:
            levels[self.usb_power.pin] = self.usb_power.present
        return levels

    def adc_volts(self, channel: int) -> float:
        """The voltage at an ADC input. One that is wired to nothing reads 0."""
        if channel == TEMPERATURE_CHANNEL:
            return ROOM_TEMPERATURE_VOLTS
        pin, battery = FIRST_ADC_PIN + channel, self.battery
        if battery and battery.pin == pin:
            volts = (battery.volts - battery.drop_volts) / battery.divider
            return min(max(volts, 0.0), ADC_REFERENCE_VOLTS)
        return ADC_REFERENCE_VOLTS if self.fixed_levels.get(pin) else 0.0

    def button(self, name: str) -> str:
        """The board's own spelling of a button's name."""
        if name.lower() in self.buttons:
            return name.lower()
        choice = f"choose from {', '.join(self.buttons)}" if self.buttons else "it has none"
        raise InputError(f"{self.name} has no button {name!r}; {choice}")
