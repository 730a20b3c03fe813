"""C++ sources, fonts from outlines, and `build --checked`."""

import shutil

import pytest
from PIL import ImageFont

from hwgame import Emulator
from hwgame.firmware import build_game
from hwgame.firmware.assets import convert_assets
from hwgame.hal import FirmwareCrash, InputError, find_board

PICOPAD = find_board("picopad")
needs_gcc = pytest.mark.skipif(not shutil.which("arm-none-eabi-gcc"), reason="no arm-none-eabi-gcc")
CPP = """#include "kit.h"
struct Shape {
    virtual ~Shape() = default;
    virtual int sides() const = 0;
};
template <int count> struct Regular : Shape {
    int extra;
    Regular() : extra(kit_sqrt(100)) {}
    int sides() const override { return count + extra; }
};
static Regular<5> pentagon;
static Shape *volatile shape = &pentagon;
static const kit_scene scene = {.name = "cpp", .init = [] { hal_log("%d", shape->sides()); }};
int main() {
    static const kit_game game = {.first_scene = &scene};
    kit_run(&game);
}
"""
FAULTY = """#include "hal.h"
volatile int n = 4, zero, result;
int table[4], *volatile nowhere;
int main(void) {
    result = %s;
    hal_log("survived");
    for (;;) hal_frame(1000);
}
"""


def test_a_game_in_cpp_runs_its_constructors_and_virtual_calls(game):
    (game / "main.c").unlink()
    (game / "main.cpp").write_text(CPP)
    build = build_game(game, PICOPAD)
    emulator = Emulator(build.uf2, "picopad", strict=True)
    emulator.run("300ms")
    assert (build.warnings, emulator.serial_text) == ((), "15\n")


@pytest.mark.parametrize(
    ("expression", "message", "compiler"),
    [
        ("table[n]", "index 4 is out of bounds", "zig"),
        pytest.param("table[n]", "index 4 is out of bounds", "gcc", marks=needs_gcc),
        ("n / zero", "a division by zero", "zig"),
        ("1 << n * 8", "a shift's count", "zig"),
        ("*nowhere", "a null pointer", "zig"),
        ("(nowhere = (int *)((int)table + 2), *nowhere)", "a pointer is misaligned", "zig"),
    ],
)
def test_a_checked_build_names_the_line(game, expression, message, compiler):
    (game / "main.c").write_text(FAULTY % expression)
    emulator = Emulator(build_game(game, PICOPAD, checked=True, compiler=compiler).uf2, "picopad")
    with pytest.raises(FirmwareCrash):
        emulator.run("300ms")
    assert f"main.c:5: {message}" in emulator.serial_text


def test_a_checked_build_lies_apart_and_lets_sound_code_run(game, hwgame):
    (game / "main.c").write_text(FAULTY % "table[n - 1] + 0x7fffffff + n")
    assert hwgame("build", "my game", "-b", "picopad", "--checked").exit_code == 0
    emulator = Emulator(game / "build/picopad/checked/my game.uf2", "picopad")
    emulator.run("300ms")
    assert emulator.serial_text == "survived\n"


def test_an_outline_font_is_drawn_at_the_size_in_its_name(game):
    (game / "Plain_20.TTF").write_bytes(ImageFont.load_default(10).font_bytes)
    (game / "main.c").write_text('"世"', encoding="utf-8")
    converted = convert_assets(sorted(game.iterdir()))
    (font,) = converted.assets
    widths = {chr(glyph.code): glyph.advance for glyph in font.glyphs}
    assert 20 <= font.height <= 28 and widths["W"] > 2 * widths["i"] > 0
    assert "PLAIN_FONT_HEIGHT" in converted.header
    assert "lacks 世" in converted.warnings[0]


@pytest.mark.parametrize("name", ["a_12.ttf", "a.bdf"])
def test_a_damaged_font_is_named(game, name):
    (game / name).write_bytes(b"\0\1junk")
    with pytest.raises(InputError, match=f"{name}: this is not a readable"):
        convert_assets([game / name])
