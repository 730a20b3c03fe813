"""`hwgame emulate --gdb`, driven by a real gdb and by a client that sends anything."""

import random
import re
import socket
import subprocess
import sys

import pytest

from hwgame import Emulator
from support.gdb import assert_in_order, needs_gdb, serve

SET_CRASH = "set *(int *)0x20040060 = {}".format
IN_A_CALL, AT_BKPT = 1, 6


@pytest.fixture(scope="module")
def undisturbed(debugee):
    emulator = Emulator(debugee, "pico", timing=3)
    emulator.run("50ms")
    assert "done" in emulator.serial_text
    return emulator.serial_text


@needs_gdb
@pytest.mark.parametrize("engine", ["native", "unicorn"])
def test_a_break_a_watch_and_a_backtrace_leave_the_run_as_it_was(debugee, undisturbed, engine):
    with serve(debugee, "--for", "50ms", "--engine", engine) as served:
        text = served.gdb(
            *("break add_points if points == 30", "continue", "backtrace", "info threads"),
            *("delete", "watch score", "continue", "delete", "finish"),
            *("watch lives[2]", "continue", "delete", "rwatch ticks", "continue", "delete"),
            *("break on_tick", "continue", "backtrace", "delete"),
            *("break lap", "ignore $bpnum 50", "continue", "backtrace", "delete", "stepi 300"),
            *("thread 1", "stepi 300", "continue"),
        )
        assert_in_order(
            text,
            r"Breakpoint 1, add_points \(points=30\)",
            r"^#1 .* play_round \(round=3\)",
            r"^#2 .* main ",
            r'^\* 1 .*"core 0" \(running\) +add_points',
            r'^  2 .*"core 1" \(running\) .*(lap|second_core)',
            r"Old value = 30\nNew value = 60",
            r"Old value = 0\nNew value = 3\n.*play_round \(round=7\)",
            r"read watchpoint 4: ticks\n\nValue = \d+",
            r"^#0 +on_tick.*\n#1 +<signal handler called>\n(#.*\n)*#\d .* main ",
            r'Thread 2 "core 1" hit Breakpoint 6, lap',
            r"^#1 .* second_core",
            "exited normally",
        )
        assert (served.finish(), served.out) == (0, undisturbed)


@needs_gdb
def test_steps_take_their_cycles_and_pass_over_interrupts(debugee):
    with serve(debugee) as served:
        steps = ["stepi 50", "print $xpsr & 63"] * 20
        text = served.gdb(
            *("break *add_points", "ignore 1 3", "continue", "delete", *steps),
            *("set $sp = $sp - 8", "set *(int *)$sp = 0xbf00bf00", "set $pc = $sp"),
            *("set $primask = 1", "monitor cycles", "stepi 2", "monitor cycles", "kill"),
        )
        assert re.findall(r"^\$\d+ = (\d+)", text, re.M) == ["0"] * 20
        assert_in_order(text, r"^cycle \d+", r"^cycle \d+ \(\+2\), .* \(\+0\.016\)")
        assert (served.finish(), served.out) == (0, "")


@needs_gdb
def test_memory_and_peripherals(debugee):
    scratch, cpuid = "*(int *)0x4005800c", "*(int *)0xd0000000"
    with serve(debugee) as served:
        text = served.gdb(
            *("break add_points", "continue", "set var score = 1000", "continue", "print score"),
            *(f"set {scratch} = 77", f"print {scratch}", f"print {cpuid}", "thread 2"),
            *(f"print {cpuid}", "print *(int *)0x30000000", "print *(char *)0x10", "kill"),
        )
    values = ("= 1000", "= 77", "= 0", "= 1", "Cannot access memory at address 0x30000000", "'M'")
    assert_in_order(text, *values)


@needs_gdb
def test_load_replaces_the_program(debugee, firmware):
    newer = firmware("debugee.c", flags=("-DVERSION=2", "-O1"))
    with serve(debugee) as served:
        commands = ("load", "compare-sections", "break main", "continue")
        text = served.gdb(*commands, "monitor reset", "continue", "continue", image=newer)
        assert_in_order(text, r"\.text.*matched", *["Breakpoint 1, main"] * 2, "exited normally")
        assert served.finish() == 0
        assert served.out.startswith("version 2")


@needs_gdb
def test_a_crash_stops_in_gdb_and_then_ends_the_run(debugee):
    with serve(debugee) as served:
        text = served.gdb(SET_CRASH(IN_A_CALL), "continue", "backtrace", "continue")
        stages = ("write to an invalid address", "SIGSEGV", "#0 .*poke", "#2 .* play_round")
        assert_in_order(text, *stages, "exited with code 03")
        assert served.finish() == 3
        assert "in play_round" in served.err


@needs_gdb
def test_the_firmware_goes_on_after_a_bkpt_and_after_gdb_has_left(debugee):
    with serve(debugee) as served:
        assert_in_order(served.gdb(SET_CRASH(AT_BKPT), "continue"), "SIGTRAP", "bkpt", "detached")
        assert served.finish() == 0
        assert served.out.endswith("done\n")


def frame(content):
    return b"$%s#%02x" % (content, sum(content) % 256)


def reply(client):
    data = b""
    while not re.search(rb"\$[^O][^#]*#..$|\$(OK)?#..$", data):
        data += (more := client.recv(1 << 16))
        assert more
    return re.findall(rb"\$([^#]*)#", data)[-1]


def ask(client, content):
    client.sendall(frame(content))
    return reply(client)


def is_dropped(client, data):
    try:
        client.sendall(data)
        return client.recv(1) == b""
    except ConnectionError:
        return True


def test_ctrl_c_halts_and_a_second_gdb_can_come_later(debugee):
    with serve(debugee, "--for", "1000s") as served:
        for _ in range(2):
            with served.connect() as client:
                assert ask(client, b"?").startswith(b"T05")
                with served.connect() as intruder:
                    assert is_dropped(intruder, frame(b"?"))
                client.sendall(frame(b"c") + b"\x03")
                assert reply(client).startswith(b"T02")
                assert ask(client, b"D") == b"OK"
                assert client.recv(1) == b""


def test_bad_packets_are_refused_and_change_nothing(debugee, undisturbed):
    with serve(debugee) as served:
        for junk in (b"POST / HTTP/1.1\r\n\r\n" + frame(b"k"), b"$" + b"m" * 100_000):
            with served.connect() as client:
                assert is_dropped(client, junk)
        with served.connect() as client:
            client.sendall(b"$g#00")
            assert client.recv(1) == b"-"
            for bad in (
                *(b"m", b"m-1,4", b"m100000000,4", b"mzz,1", b"m30000000,4", b"p15", b"P0=1"),
                *(b"G00", b"Hg3", b"T9", b"M20000000,4:00", b"M0,4:00000000", b"X20000000,1:}}}}"),
                *(b"Mffffffff,4:00000000", b"z0,100,2", b"Z2,20000000,0", b"vCont;x", b"vCont;s:7"),
                *(b"vFlashErase:10000000,ffffffff", b"vFlashWrite:20000000:a", b"qRcmd,\xff"),
            ):
                assert ask(client, bad) == b"E01", bad
            assert ask(client, b"qNoSuchThing") == ask(client, b"") == b""
            assert len(ask(client, b"m10000000,ffffffff")) == 0x4000
            answers = [ask(client, b"Z0,%x,2" % (0x3000_0000 + 2 * n)) for n in range(257)]
            assert answers == [b"OK"] * 256 + [b"E01"]
            rng = random.Random(1)
            starts = (b"m2", b"p", b"H", b"T", b"qXfer:threads:read::", b"z", b"vFlashErase:2")
            for _ in range(500):
                tail = rng.choices(b"0123456789abcdef,,,:;-=}*\0\xff", k=rng.randrange(12))
                ask(client, rng.choice(starts) + bytes(tail))
        assert (served.finish(), served.out) == (0, undisturbed)


def test_a_port_in_use_is_one_line(debugee):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        command = ["emulate", debugee, "--board", "pico", "--headless", "--gdb", port]
        result = subprocess.run(
            [sys.executable, "-m", "hwgame", *command], capture_output=True, text=True, check=False
        )
    assert result.returncode == 2
    assert re.fullmatch(f"hwgame: cannot listen on port {port}: .*\n", result.stderr)
