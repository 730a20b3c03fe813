"""pico-sdk's self-tests and the pico-examples that need no wiring, built for the Pico."""

from itertools import groupby

import pytest

from hwgame import Emulator

TESTS, EXAMPLES = "raspberrypi/pico-sdk/build/test/", "raspberrypi/pico-examples/build/"
SUCCESS, PASSED = ": Success", "PASSED"

# Each program, and text that it prints when all is well.
SELF_TESTS = {
    "cmsis_test/cmsis_test": PASSED,
    "hardware_irq_test/hardware_irq_test": SUCCESS,
    "hardware_pwm_test/hardware_pwm_test": SUCCESS,
    "hardware_sync_spin_lock_test/hardware_sync_spin_lock_test": "All tests passed.",
    "pico_divider_test/pico_divider_nesting_test_with_dirty_check": PASSED,
    "pico_divider_test/pico_divider_nesting_test_with_disable_irq": PASSED,
    "pico_float_test/custom_double_funcs_test_compiler": PASSED,
    "pico_float_test/custom_double_funcs_test_pico": PASSED,
    "pico_float_test/custom_float_funcs_test_compiler": PASSED,
    "pico_float_test/custom_float_funcs_test_pico": PASSED,
    "pico_float_test/pico_double_test": PASSED,
    "pico_float_test/pico_float_test": PASSED,
    "pico_sem_test/pico_sem_test": SUCCESS,
    "pico_stdio_test/pico_stdio_test_rtt": SUCCESS,
    "pico_stdio_test/pico_stdio_test_uart": SUCCESS,
    "pico_stdio_test/pico_stdio_test_usb": SUCCESS,
    "pico_stdlib_test/pico_stdlib_test": "DONE",
    "pico_time_test/pico_time_test": SUCCESS,
}
EXAMPLES_THAT_EXIT = {
    "clocks/detached_clk_peri/clocks_detached_clk_peri": "counter:13300 kHz",
    "clocks/hello_48MHz/hello_48MHz": "clk_sys  = 48000kHz",
    "clocks/hello_gpout/hello_gpout": "Hello gpout",
    "clocks/hello_resus/hello_resus": "Resus event fired",
    "cmake/build_variants/build_variant1": "local thing is 456",
    "cmake/build_variants/build_variant2": "A little extra",
    "divider/hello_divider": "Result 123456 should equal 123456!",
    "dma/control_blocks/dma_control_blocks": "Transferring one word at a time.\nDMA finished.",
    "dma/hello_dma/hello_dma": "Hello, world! (from DMA)",
    "dma/sniff_crc/sniff_crc": "CRC32 check is good",
    "flash/cache_perfctr/flash_cache_perfctr": "Hit/miss check passed",
    "flash/program/flash_program": "Programming successful!",
    "flash/ssi_dma/flash_ssi_dma": "Data check ok",
    "flash/xip_stream/flash_xip_stream": "Data check OK",
    "i2c/bus_scan/i2c_bus_scan": "Done.",
    "interp/hello_interp/hello_interp": "125\t(75% between -1000 and 500)",
    "multicore/hello_multicore/hello_multicore": "all gone well on core 0!",
    "multicore/multicore_runner/multicore_runner": "Fibonacci 10 is 55",
    "multicore/multicore_runner_queue/multicore_runner_queue": "Fibonacci 10 is 55",
    "pio/addition/pio_addition": "33 + 43 = 76",
    "pio/logic_analyser/pio_logic_analyser": "____________----____________----",
    "pio/pio_blink/pio_blink": "All leds should be flashing",
    "pio/spi/pio_spi_loopback": "OK\nCPHA = 1, CPOL = 1",
    "pio/squarewave/pio_squarewave": "",
    "pwm/hello_pwm/hello_pwm": "",
    "reset/hello_reset/hello_reset": "Hello, reset!",
    "rtc/rtc_alarm/rtc_alarm": "Alarm Fired At Wednesday 13 January 11:20:05 2020",
    "system/narrow_io_write/narrow_io_write": "Should be 0xf00df00d: 0xf00df00d",
    "system/rand/rand": "All done",
    "system/unique_board_id/unique_board_id": "Unique identifier: e6",
    "timer/periodic_sampler/periodic_sampler": "Got remaining 6100\nDone",
    "uart/hello_uart/hello_uart": "AB Hello, UART!",
    "watchdog/hello_watchdog/hello_watchdog": "Rebooted by Watchdog!",
}
EXAMPLES_THAT_LOOP = {
    "adc/adc_console/adc_console": "Commands:",
    "adc/hello_adc/hello_adc": "Raw value: 0x00",
    "adc/onboard_temperature/onboard_temperature": "Onboard temperature = 2",
    "adc/read_vsys/read_vsys": "Power POWERED, 4.",
    "binary_info/hello_anything/hello_anything": "Hello, world!",
    "dma/channel_irq/dma_channel_irq": "",
    "hello_world/serial/hello_serial": "Hello, world!\n" * 3,
    "hello_world/usb/hello_usb": "Hello, world!\n" * 3,
    "multicore/multicore_fifo_irqs/multicore_fifo_irqs": "core 0 got 123, core 1 got 321!",
    "picoboard/button/picoboard_button": "",
    "pio/pwm/pio_pwm": "Level = 255\nLevel = 0",
    "pio/squarewave/pio_squarewave_div_sync": "",
    "pio/uart_tx/pio_uart_tx": "",
    "pwm/led_fade/pwm_led_fade": "",
    "rtc/hello_rtc/hello_rtc": "Friday 5 June 15:45:02 2020",
    "rtc/rtc_alarm_repeat/rtc_alarm_repeat": "RTC Alarm Repeat!",
    "timer/hello_timer/hello_timer": "fired!\nRepeat at",
    "timer/timer_lowlevel/timer_lowlevel": "Alarm IRQ fired",
    "uart/uart_advanced/uart_advanced": "Hello, uart interrupts",
}
EXAMPLES_THAT_BLINK = [
    "binary_info/blink_any/blink_any",
    "blink/blink",
    "blink_simple/blink_simple",
    "picoboard/blinky/picoboard_blinky",
    "pio/hello_pio/hello_pio",
    "status_led/status_blink/status_blink",
    "system/hello_double_tap/hello_double_tap",
]
WARNINGS = {
    "hello_gpout": "GPOUT",
    "flash_cache_perfctr": "read before it was cleared",
    "hello_watchdog": "its watchdog ran out",
}


@pytest.fixture
def elf(corpus):
    def find(name):
        if not (path := corpus / f"{name}.elf").exists():
            pytest.skip(f"{path} has not been built")
        return path

    return find


@pytest.fixture
def emulate(hwgame, elf):
    """Also checks that the program gets just the warning that it should."""

    def run(name, *options):
        result = hwgame("emulate", elf(name), "-b", "pico", "--headless", *options)
        warnings = [line for line in result.stderr.splitlines() if "warning:" in line]
        expected = WARNINGS.get(name.rpartition("/")[2])
        assert [expected and expected in line for line in warnings] == [True] * bool(expected)
        return result

    return run


def under(folder, programs):
    return [
        pytest.param(folder + name, text, id=name.rpartition("/")[2])
        for name, text in programs.items()
    ]


@pytest.mark.parametrize(
    ("name", "text"), under(TESTS, SELF_TESTS) + under(EXAMPLES, EXAMPLES_THAT_EXIT)
)
def test_it_exits_with_status_0(emulate, name, text):
    result = emulate(name, "--until-exit", "--for", "20s", "--fail-text", "Failed")
    assert result.exit_code == 0, result.stderr
    assert text in result.stdout


@pytest.mark.parametrize(("name", "text"), under(EXAMPLES, EXAMPLES_THAT_LOOP))
def test_it_runs_on(emulate, name, text):
    result = emulate(name, "--for", "3s")
    assert result.exit_code == 0, result.stderr
    assert "exited" not in result.stderr
    assert text in result.stdout


@pytest.mark.parametrize("name", EXAMPLES_THAT_BLINK)
def test_it_blinks(elf, name):
    chip, levels = Emulator(elf(EXAMPLES + name), "pico", strict=True), []
    for _ in range(40):
        chip.run("50ms")
        levels += [round(level) for level in chip.leds().values()]
    assert "101" in "".join(str(level) for level, _ in groupby(levels))


def test_flash_nuke_erases_the_flash_and_leaves_for_the_boot_drive(elf):
    chip = Emulator(elf(EXAMPLES + "flash/nuke/flash_nuke"), "pico")
    chip.write(0x1010_0000, b"kept")
    chip.run("30s")
    assert (chip.machine.usb_boot, chip.read(0x1010_0000, 4)) == (True, b"\xff" * 4)


def test_the_endless_divider_test_finds_no_wrong_result(emulate):
    """It prints a line for each, after `begin`."""
    result = emulate(TESTS + "pico_divider_test/pico_divider_test", "--for", "30s")
    assert result.exit_code == 0
    assert result.stdout.endswith("begin\n")


@pytest.mark.parametrize("kind", ["", "_copy_to_ram", "_cpp", "_no_flash"])
def test_the_kitchen_sink_faults_at_its_last_line(emulate, kind):
    """That line is an SVC, whose default handler is a breakpoint."""
    result = emulate(f"{TESTS}kitchen_sink/kitchen_sink{kind}", "--until-exit")
    assert result.exit_code == 3
    assert result.stdout.endswith("3.380000\n")
    assert " in isr_svcall " in result.stderr.splitlines()[1]
