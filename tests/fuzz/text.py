"""Traces, board files and a game's own files, with words and lines changed."""

import json
import re
from contextlib import suppress
from pathlib import Path

from PIL import Image

from hwgame import hal
from hwgame.emulator.machine import Machine
from hwgame.firmware.assets import convert_assets
from hwgame.firmware.game import load_game
from hwgame.hal import all_boards
from hwgame.hal.board.describe import describe_board
from hwgame.hal.board.file import BUILT_IN_FILE
from hwgame.hal.board.header import board_header
from hwgame.replay.job import Settings, target_of
from hwgame.trace import read_trace, write_trace
from support.firmware import build

from .mutate import accepts, damaged, edit_tree, put, reworded

SAMPLES = Path(__file__).with_name("samples")


class Traces:
    def __init__(self, folder):
        self.path, self.copy = folder / "a.trace", folder / "b.trace"
        self.samples = [path.read_text() for path in sorted(SAMPLES.glob("*.trace.txt"))]
        self.words = sorted(set(" ".join(self.samples).split()))
        (folder / "mine.toml").write_text((SAMPLES / "boards.toml").read_text())

    def cases(self, chance):
        while True:
            lines = chance.choice(self.samples).splitlines(keepends=True)
            text = "".join(line for line in lines if "expect" not in line or chance.random() < 0.3)
            put(self.path, reworded(chance, text, self.words))
            yield accepts(self._read, chance)

    def _read(self, chance):
        trace = read_trace(self.path)
        accepts(target_of, trace, Settings())
        if chance.random() < 0.2:
            write_trace(self.copy, trace.header, trace.clock, trace.steps)
            again = read_trace(self.copy)
            for name in ("frame_at", "frame_period_ns", "ignore", "timing", "semihosting"):
                assert getattr(again.header, name) == getattr(trace.header, name)
            for ours, theirs in zip(again.steps, trace.steps, strict=True):
                assert (ours[:2], ours.within) == (theirs[:2], theirs.within)


class Boards:
    def __init__(self, folder):
        self.path = folder / "boards.toml"
        text = BUILT_IN_FILE.read_text()
        tables = re.split(r"\n(?=\[(?:\w+|\"[^\"]*\")\]\n)", re.sub("#.*", "", text))[1:]
        self.samples = [f"hwgame-boards = 1\n{table}" for table in tables]
        self.samples.append((SAMPLES / "boards.toml").read_text())
        self.words = sorted(set(re.findall(r'"[^"\n]*"|\w+', " ".join(self.samples))))
        self.image = hal.load_image(build("toy.c"), 256 << 10)

    def cases(self, chance):
        while True:
            put(self.path, reworded(chance, chance.choice(self.samples), self.words))
            yield accepts(self._read, chance)

    def _read(self, chance):
        built_in = all_boards()
        for name, board in all_boards(self.path).items():
            if board != built_in.get(name):
                describe_board(board)
                accepts(board_header, board)
                if chance.random() < 0.1:
                    machine = Machine(self.image, board)
                    machine.listen(True)
                    with suppress(hal.FirmwareCrash):
                        machine.run_until(1_000_000)
                    machine.picture(), machine.take_sound(), machine.leds()


class Assets:
    def __init__(self, folder):
        self.folder = folder
        (folder / "main.c").touch()
        Image.linear_gradient("L").resize((16, 8)).save(folder / "tiles.png")
        names = ("game.toml", "sprites.art", "level.tmx", "level.tmj")
        self.samples = {name: (SAMPLES / name).read_text() for name in names}
        self.samples["level.tmj"] = json.dumps(json.loads(self.samples["level.tmj"]), indent=0)
        self.png = (folder / "tiles.png").read_bytes()

    def cases(self, chance):
        while True:
            name, text = chance.choice([*self.samples.items(), ("picture.png", None)])
            path = self.folder / name
            if name == "level.tmj" and chance.random() < 0.7:
                edit_tree(chance, tree := json.loads(text), 0, keep_types=False)
                put(path, json.dumps(tree).encode())
            else:
                put(path, reworded(chance, text) if text else damaged(chance, self.png))
            if name == "game.toml":
                yield accepts(load_game, self.folder)
            else:
                yield accepts(convert_assets, [path])


class Fonts:
    def __init__(self, folder):
        self.path = folder / "tiny.bdf"
        self.text = (SAMPLES.parents[1] / "kit/programs/cases/tiny.bdf").read_text()

    def cases(self, chance):
        while True:
            put(self.path, reworded(chance, self.text))
            yield accepts(convert_assets, [self.path])
