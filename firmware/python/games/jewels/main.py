"""Jewels: line up three of a kind, any way. The view, score and sound each listen to the well."""

import kit
import well
from assets import jewel_image, wallpaper_image

SCALE = kit.TEXT_SCALE
CELL = 8 * SCALE
WIDE, HIGH = well.COLUMNS * CELL, well.ROWS * CELL
LEFT, TOP = kit.WIDTH // 2 - WIDE - CELL // 2, (kit.HEIGHT - HIGH) // 2
SIDE, MIDDLE = kit.WIDTH // 2 + CELL // 2, kit.WIDTH // 2
GOLD, DIM, DARK = kit.rgb(248, 216, 72), kit.rgb(130, 140, 170), kit.rgb(8, 8, 20)
JEWELS_A_LEVEL = 20
TUNE = (
    "D5 A4 F4 A4 D5 A4 E5 F5 | E5 C5 G4 C5 E5 C5 G5 E5 | D5 Bb4 F4 Bb4 D5 F5 E5 D5 | C#5 A4 E4 A4"
)
THUD, CLICK = kit.Tone(140, 70, 60, kit.TRIANGLE, 220), kit.Tone(520, 20, volume=70)
CHIMES = tuple(kit.Tone(hz, 260, 2 * hz, kit.TRIANGLE, 230) for hz in (523, 659, 784, 1047))


class Game(kit.State):
    score = jewels = 0
    level = 1


game = Game()


def add_wallpaper() -> None:
    style = kit.WRAP_X | kit.WRAP_Y
    kit.Sprite(image=wallpaper_image, layer=kit.BACK - 1, scale=SCALE, style=style).add()


class Title(kit.Scene):
    def init(self) -> None:
        add_wallpaper()
        self.best = kit.load(0)

    def update(self) -> None:
        if kit.pressed(kit.A):
            kit.CONFIRM.play()
            kit.restart(Play)

    def draw(self) -> None:
        frames, style = kit.scene_frames(), kit.CENTER | kit.SHADOW
        kit.draw_text("JEWELS", MIDDLE, 2 * CELL, GOLD, style, scale=3 * SCALE)
        for n in range(well.KINDS):
            wave = kit.sin(frames * 4 + n * 50)
            x, y = MIDDLE + (5 * n - 11) * CELL // 2, 7 * CELL + wave * CELL // 2 // kit.PIXEL
            kit.draw_image(jewel_image, x, y, n, 0, SCALE, degrees=wave // 12, zoom=384)
        if frames % 60 < 45:
            kit.draw_text("PRESS A", MIDDLE, 11 * CELL, style=style)
        if self.best:
            kit.draw_text("BEST {}", MIDDLE, 13 * CELL, DIM, style, value=self.best)


class Play(kit.Scene):
    pause_buttons = kit.X | kit.button("menu")

    def init(self) -> None:
        self.well = well.Well()
        self.add_layers()
        well.dealt.connect(self.show_piece)
        well.landed.connect(self.hide_piece)
        well.vanished.connect(self.sparkle)
        well.matched.connect(self.score)
        well.overflowed.connect(lambda: kit.switch(Over))
        well.moved.connect(CLICK.play)
        well.turned.connect(kit.BLIP.play)
        well.landed.connect(THUD.play)
        well.matched.connect(self.chime)
        kit.set_repeat(12, 4)
        kit.play_tune(TUNE + " C#5 - E5 -", step_ms=190, wave=kit.TRIANGLE, volume=70, loop=True)
        self.well.deal()

    def add_layers(self) -> None:
        """Only what changes in a layer is sent to the screen, so the wallpaper costs nothing."""
        add_wallpaper()
        frame = kit.Sprite(x=LEFT, y=TOP, layer=kit.BACK, width=WIDE, height=HIGH, color=DARK).add()
        rim = kit.Sprite(parent=frame, x=-SCALE, y=-SCALE, color=DIM, style=kit.OUTLINE).add()
        rim.width, rim.height, rim.scale = WIDE + 2 * SCALE, HIGH + 2 * SCALE, SCALE
        kit.Sprite(parent=frame, layer=2, map=self.well.grid, scale=SCALE).add()
        self.falling = False
        panel = kit.Sprite(x=SIDE, y=TOP, layer=kit.HUD, width=WIDE + CELL, height=HIGH).add()
        panel.color, panel.style = DARK, kit.TRANSLUCENT
        coming = kit.Sprite(parent=panel, map=self.well.coming, scale=SCALE).add()
        coming.x, coming.y = 5 * CELL, CELL // 2

    def show_piece(self) -> None:
        self.falling = True

    def hide_piece(self) -> None:
        self.falling = False

    def sparkle(self, at: int) -> None:
        x, y = LEFT + at % well.COLUMNS * CELL, TOP + at // well.COLUMNS * CELL
        kit.particles(x + CELL // 2, y + CELL // 2, GOLD, 5, gravity=10 * SCALE, size=SCALE + 1)

    def score(self, count: int) -> None:
        game.score += 10 * count * self.well.chain * game.level
        game.jewels += count
        game.level = 1 + game.jewels // JEWELS_A_LEVEL
        self.well.fall_frames = max(44 - 4 * game.level, 6)

    def chime(self, count: int) -> None:
        CHIMES[min(self.well.chain, len(CHIMES)) - 1].play()
        if count > well.LINE or self.well.chain > 1:
            kit.shake(SCALE * self.well.chain, 8)

    def update(self) -> None:
        self.well.step()

    def draw(self) -> None:
        shaft = self.well
        if self.falling:
            kit.draw_clip(LEFT, TOP, WIDE, HIGH)
            y = TOP + (shaft.row - well.LINE + 1) * CELL
            kit.draw_map(shaft.piece, LEFT + shaft.column * CELL, y, 0, SCALE)
            kit.draw_unclip()
        kit.draw_layer(kit.HUD)
        kit.draw_text("NEXT", SIDE + CELL // 2, TOP + CELL // 2, DIM)
        draw_figure("SCORE", game.score, TOP + 5 * CELL)
        draw_figure("LEVEL", game.level, TOP + 8 * CELL)
        if shaft.chain > 1:
            kit.draw_text("CHAIN {}", SIDE + CELL // 2, TOP + 11 * CELL, GOLD, value=shaft.chain)


def draw_figure(label: str, figure: int, y: int) -> None:
    kit.draw_text(label, SIDE + CELL // 2, y, DIM)
    kit.draw_text(figure, SIDE + CELL // 2, y + kit.LINE_HEIGHT)


class Over(kit.Scene):
    keep_stage = True

    def init(self) -> None:
        self.is_best = game.score > kit.load(0)
        if self.is_best:
            kit.save(game.score)
        kit.shake(3 * SCALE, 20)
        kit.play_tune("A4 F4 D4 C#4 D4 - - -", step_ms=160, wave=kit.SAW, volume=90)

    def update(self) -> None:
        if kit.pressed(kit.A) and kit.scene_frames() > 40:
            kit.switch(Title)

    def draw(self) -> None:
        kit.draw_layer(kit.OVERLAY)
        y = kit.ease(-6 * CELL, 5 * CELL, kit.scene_frames(), 40, kit.BOUNCE)
        kit.draw_panel(MIDDLE - 6 * CELL, y, 12 * CELL, 5 * CELL)
        words = "A NEW BEST!" if self.is_best else "GAME OVER"
        kit.draw_text(words, MIDDLE, y + CELL, GOLD, kit.CENTER)
        kit.draw_text("SCORE {}", MIDDLE, y + 3 * CELL, style=kit.CENTER, value=game.score)


kit.run(Title, game, fps=60)
