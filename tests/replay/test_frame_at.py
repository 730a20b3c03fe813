"""Frames in firmware that has neither the HAL nor the agent."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from hwgame.hal import load_image
from hwgame.hal.image.uf2 import write_uf2
from support.firmware import build, symbol_address
from support.lab import write_trace

PERIOD = ("--frame-period", "20ms")
PRESENT = "frame-at present\nframe-period 20ms"
PLAY = ("--press", "right@400ms+200ms", "--press", "a@700ms")


def game(*flags):
    return build("bare_game.c", flags=flags)


@pytest.fixture
def record(hwgame):
    def run(*flags, firmware=None):
        usual = ("-b", "picopad", "-o", "t.trace", "--headless", "--for", "1s")
        every = ("--every", "7f") if "--frame-at" in flags else ()
        result = hwgame("record", firmware or game(), *usual, *every, *PLAY, *flags)
        assert result.exit_code == 0, result.stderr
        return result.stderr

    return run


@pytest.fixture
def replay(hwgame):
    def run(steps, header=PRESENT, *flags):
        return hwgame("replay", write_trace(steps, game(), header=header), "--strict", *flags)

    return run


@pytest.mark.parametrize("place", ["present", "display"])
def test_a_trace_survives_a_rebuild_but_not_one_pixel(hwgame, record, place):
    record("--frame-at", place, *PERIOD)
    text = Path("t.trace").read_text()
    assert f"frame-at {place}\nframe-period 20ms\ntiming 3\n" in text
    assert len(set(re.findall(r"crc (\w+)", text))) >= 5
    for level in ("-O0", "-Os"):
        assert hwgame("replay", "t.trace", "--firmware", game(level)).exit_code == 0
    changed = hwgame("replay", "t.trace", "--firmware", game("-DSTRAY_PIXEL"))
    assert changed.exit_code == 1 and "1 pixel differs: at 0,0" in changed.stderr


def test_without_a_period_the_clock_shows_the_rebuild(hwgame, record):
    assert "record with --frame-period 20ms" in record("--frame-at", "present")
    assert hwgame("replay", "t.trace").exit_code == 0
    assert hwgame("replay", "t.trace", "--firmware", game("-O0")).exit_code == 1


def test_an_address_and_the_other_engine_give_the_same_frames(hwgame, record):
    record("--frame-at", hex(symbol_address(game(), "present") + 1), *PERIOD)
    assert hwgame("replay", "t.trace", "--frame-at", "present").exit_code == 0
    assert hwgame("replay", "t.trace", "--engine", "unicorn").exit_code == 0
    assert hwgame("replay", "t.trace", "--frame-period", "21ms").exit_code == 1


@pytest.mark.parametrize("poller", ["", "0f press up; ", "0f press down; "])
def test_a_press_is_seen_from_the_next_frame_wherever_it_is_polled(replay, poller):
    steps = (
        "5f press right; 5f expect value x == 100; 6f expect value x == 101; 8f release right; "
        "20f expect value x == 103; 20f expect value frames == 19"
    )
    result = replay(poller + steps)
    assert result.exit_code == 0, result.stderr


def test_the_clock_moves_by_the_period_and_alarms_keep_up(replay):
    def value(name, frame):
        failure = replay(f"2f press b; {frame}f expect value {name} == 1").stderr
        return int(re.search(r"it is (\d+)", failure)[1])

    assert value("now_us", 15) - value("now_us", 5) == 200_000
    assert value("ticks", 15) - value("ticks", 5) == 200


def test_text_and_sound_are_checked(replay):
    steps = "9f expect sound silent; 10f press a; 20f expect text beep; 20f expect sound {}"
    assert replay(steps.format("playing")).exit_code == 0
    assert "the speaker plays" in replay(steps.format("silent")).stderr


def test_a_budget_measures_real_cycles(replay):
    steps = "2f budget frame-time 3ms; 10f press {}; 20f end"
    assert replay(steps.format("left")).exit_code == 0
    slow = replay(steps.format("b"))
    assert slow.exit_code == 1 and "frame 10 took" in slow.stderr


def test_a_menu_that_draws_nothing_is_played_by_time(hwgame):
    steps = "5f press x; 7f release x; 30f press y; 40f expect value menus == 1"
    trace = write_trace(steps, game(), header=PRESENT)
    for level in ("-O2", "-O0"):
        result = hwgame("replay", trace, "--firmware", game(level))
        assert result.exit_code == 0 and "as in a menu" in result.output


def test_a_hang_says_what_was_missed(replay):
    result = replay("5f press y b; 9f end", PRESENT + "\nhang-limit 500ms")
    assert result.exit_code == 1
    assert "at 5f: the game hangs: present was not entered in 500ms" in result.stderr


@pytest.mark.parametrize(
    ("header", "steps", "said"),
    [
        ("frame-at presnt", "1f end", "did you mean present?"),
        ("frame-at 0xfoo", "1f end", "is not an address"),
        ("frame-at present", "1s end", "t.trace:4: `frame-at` is for a trace in frames"),
        ("frame-period 20ms", "1f end", "t.trace:4: `frame-period` needs frames to count"),
        ("frame-at present\nframe-period 5us", "1f end", "use 1ms to 10s"),
        ("frame-at present", "1f expect scene play", "`frame-at` does not use"),
        ("frame-at present", "1f wait value x == 1 within 2f tolerance 1", "must come last"),
        ("timing 99", "1s end", "upgrade hwgame"),
    ],
)
def test_mistakes_are_named(hwgame, header, steps, said):
    result = hwgame("replay", write_trace(steps, game(), header=header))
    assert result.exit_code == 2 and said in result.stderr


def test_record_suggests_the_function_and_the_period(record):
    assert "record with --frame-at present --frame-period 20ms" in record()
    Path("bare.uf2").write_bytes(write_uf2(load_image(game(), 1 << 21).segments))
    assert "record with --frame-at display --frame-period 20ms" in record(firmware="bare.uf2")
    assert "--frame-at" not in record("--clock", "time")


@pytest.mark.parametrize(
    ("place", "doubt"), [("main", "hardly ever runs"), ("on_alarm", "runs more often than")]
)
def test_record_names_a_better_function(record, place, doubt):
    said = record("--frame-at", place, "--for", "1500ms", "--every", "999f")
    assert f"warning: {place} {doubt}" in said
    assert "record with --frame-at present --frame-period 20ms" in said


def test_a_function_that_never_runs_is_doubted(hwgame, replay):
    header = "frame-at poll_for_ever\nhang-limit 500ms"
    assert "it has never been entered" in replay("2f end", header).output
    assert "never" not in replay("5f press x; 7f end").output


def test_update_writes_the_frames_that_it_ran_with(hwgame):
    header = "frame-at draw  # for now\nframe-period 20ms"
    trace = write_trace("9f expect screen crc ?", game(), header=header)
    result = hwgame("replay", trace, "--update", "--frame-at", "present", "--frame-period", "21ms")
    assert "moved to frame-period 21ms" in result.output
    assert "\nframe-at present\nframe-period 21ms\n" in trace.read_text()
    assert "\n# for now\n9f" in trace.read_text()
    assert hwgame("replay", trace).exit_code == 0


@pytest.mark.parametrize(
    ("header", "steps", "flags"),
    [("stored 01", "1f end", ()), ("", "1f expect scene play", ("--update",))],
)
def test_frame_at_does_not_drop_what_is_for_the_agent(hwgame, header, steps, flags):
    trace = write_trace(steps, game(), header=header)
    result = hwgame("replay", trace, "--frame-at", "present", *flags)
    assert result.exit_code == 2 and "leave out --frame-at" in result.stderr


def test_update_moves_a_trace_to_the_latest_timing(hwgame):
    trace = write_trace("1ms end", game())
    before = trace.read_text()
    assert hwgame("replay", trace, "--timing", "latest").exit_code == 0
    assert hwgame("replay", trace, "--update").exit_code == 0
    assert trace.read_text() == before
    assert "moved to timing 3" in hwgame("replay", trace, "--update", "--timing", "latest").output
    assert trace.read_text() == before.replace("picopad\n", "picopad\ntiming 3\n", 1)


def test_explore_finds_a_hang_and_a_slow_frame(hwgame):
    usual = ("explore", game(), "-b", "picopad", "--frame-at", "present", *PERIOD, "--for", "30f")
    slow = hwgame(*usual, "--buttons", "b,left", "--budget", "3ms")
    assert slow.exit_code == 1 and "took" in slow.stderr
    assert "frame-at present" in (text := Path("found.trace").read_text())
    assert "press b" in text and "press left" not in text
    assert hwgame(*usual, "--buttons", "a,left", "--budget", "3ms", "--runs", "2").exit_code == 0


def test_explore_does_not_rule_out_a_hang_that_still_polls(hwgame):
    usual = ("explore", game(), "-b", "picopad", "--frame-at", "present", "--runs", "1")
    stuck = hwgame(*usual, "--buttons", "x", "--for", "320f")
    assert stuck.exit_code == 0 and "Found no crash in" in stuck.stdout
    assert "in a menu or hangs" in stuck.stderr and "press x" in Path("found.trace").read_text()
    assert "no crash or hang" in hwgame(*usual, "--buttons", "left", "--for", "20f").stdout


def test_profile_gives_the_frame_times_that_a_budget_judges(hwgame, replay):
    failure = replay("2f budget frame-time 3ms; 10f press b; 11f release b; 20f end").stderr
    took_ms = float(re.search(r"took ([\d.]+)ms", failure)[1])
    assert hwgame("profile", "--trace", "t.trace", "--report", "r.json").exit_code == 1
    report = json.loads(Path("r.json").read_text())
    assert (report["frames"]["source"], report["frames"]["count"]) == ("frame-at", 20)
    assert report["frames"]["per_second"] == pytest.approx(50, abs=1)
    worst = report["worst_frame"]
    assert worst["number"] == 10
    assert max(worst["functions"], key=lambda each: each["executing_cycles"])["name"] == "update"
    assert worst["time_ns"] / 1e6 == pytest.approx(took_ms, rel=0.02)

    flags = ("-b", "picopad", "--frame-at", "present", "--for", "1s", "--press", "b@600ms+1ms")
    assert hwgame("profile", game(), *flags, "--report", "r.json").exit_code == 0
    frames = json.loads(Path("r.json").read_text())["frames"]
    assert sum(time_ns > 3e6 for time_ns in frames["times_ns"][2:]) == 1


def test_the_fixture_counts_frames(tmp_path):
    (tmp_path / "test_game.py").write_text(f"""
def test_moves(handheld):
    game = handheld({str(game())!r}, frame_at="present", frame_period="20ms")
    game.wait("200ms")
    assert game.frame == 10
    game.press("left", duration="3f")
    assert game.value("x") == 97 and 0 < game.worst_frame_ms < 3
""")
    command = [sys.executable, "-m", "pytest", "-q"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "1 passed" in result.stdout
