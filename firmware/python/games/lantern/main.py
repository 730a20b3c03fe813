"""Lantern: run, jump and throw sparks, to light the beacons. This file has the menus."""

import kit
import play
from actors import Hero
from assets import ground_image
from world import CENTRED, GOLD, MIDDLE, MIST, SCALE, TILE, Night, game

HELP = "A  JUMP\nB  THROW\nDOWN  DROP\n\nLIGHT THE\nBEACONS!"
CREDITS = (
    "LANTERN\n\nAN EXAMPLE FOR\nTHE HWGAME KIT\n\nCODE, ART, MUSIC\nTHE HWGAME\nPROJECT\n\n"
    "RUNS ON\nMICROPYTHON\n\nTHANK YOU\nFOR PLAYING"
)


class Stroll(Night):
    """The hero walks on for ever, behind a menu."""

    def init(self) -> None:
        super().init()
        top = kit.HEIGHT - TILE
        kit.Sprite(image=ground_image, y=top, scale=SCALE, style=kit.WRAP_X).add()
        self.hero = Hero(0, top - TILE).add()
        self.hero.animation, self.hero.lamp.x = kit.Animation(1, 2, 4), 7 * SCALE

    def update(self) -> None:
        self.hero.x += SCALE
        kit.camera.move(self.hero.x - 2 * TILE, 0)


class Title(Stroll):
    def init(self) -> None:
        super().init()
        self.menu = kit.Menu("PLAY", "HELP", "CREDITS")
        self.best = kit.load(0)
        kit.play_tune(play.TUNE, 0, step_ms=260, wave=kit.TRIANGLE, volume=90, loop=True)
        kit.play_tune(None, 1)

    def update(self) -> None:
        super().update()
        choice = self.menu.update()
        if choice == "PLAY":
            kit.restart(Level)
        elif choice:
            kit.switch(Help if choice == "HELP" else Credits)

    def draw(self) -> None:
        super().draw()
        y = kit.ease(-3 * TILE, 2 * TILE, kit.scene_frames(), 24, kit.BOUNCE)
        kit.draw_text("LANTERN", MIDDLE, y, GOLD, CENTRED, scale=2 * SCALE)
        self.menu.draw(MIDDLE, 6 * TILE)
        if self.best:
            kit.draw_text("BEST {}", MIDDLE, 11 * TILE, MIST, CENTRED, value=self.best)


class Page(Stroll):
    def update(self) -> None:
        super().update()
        if kit.pressed(kit.A | kit.B) and kit.scene_frames() > 10:
            kit.switch(Title)


class Help(Page):
    def draw(self) -> None:
        super().draw()
        kit.draw_panel(MIDDLE - 5 * TILE, 2 * TILE, 10 * TILE, 9 * TILE)
        kit.draw_text(HELP, MIDDLE, 3 * TILE, style=kit.CENTER)


class Credits(Page):
    def draw(self) -> None:
        super().draw()
        bottom = kit.HEIGHT - 3 * TILE
        risen = kit.scene_frames() * SCALE // 2 % (bottom + 15 * kit.LINE_HEIGHT)
        kit.draw_clip(0, 0, kit.WIDTH, bottom)
        kit.draw_text(CREDITS, MIDDLE, bottom - risen, style=CENTRED)


class Ending(Page):
    def __init__(self, won: bool) -> None:
        self.name, self.words = ("won", "DAWN IS NEAR") if won else ("lost", "THE FLAME DIES")

    def init(self) -> None:
        super().init()
        self.is_best = game.score > kit.load(0)
        if self.is_best:
            kit.save(game.score)
        if self.name == "lost":
            kit.play_tune("E4 - C4 - B3 - A3 - - -", 0, step_ms=180, wave=kit.TRIANGLE)
            kit.play_tune(None, 1)

    def draw(self) -> None:
        super().draw()
        kit.draw_text(self.words, MIDDLE, 5 * TILE, GOLD, CENTRED)
        kit.draw_text("SCORE {}", MIDDLE, 7 * TILE, style=CENTRED, value=game.score)
        if self.is_best and kit.scene_frames() % 20 < 14:
            kit.draw_text("A NEW BEST!", MIDDLE, 9 * TILE, MIST, CENTRED)


class Level(play.Play):
    name = "play"

    def init(self) -> None:
        super().init()
        play.finished.connect(lambda won: kit.switch(Ending(won)))


kit.run(Title, game)
