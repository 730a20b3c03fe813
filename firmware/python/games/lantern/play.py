"""A level: carry the flame to the beacon."""

import kit
from actors import JUMP, Bat, Creature, Hero, Slime, Spark
from assets import glade_map, heart_image, ridge_map
from world import CENTRED, GOLD, MIDDLE, SCALE, SPEED, TILE, Night, game

LEVELS = (("THE GLADE", glade_map), ("THE RIDGE", ridge_map))
EMBER, THORNS, BEACON = 4, 8, 16  # the tiles' flags, from world.art
LIT_BEACON, CHEER_FRAMES, BLOOD = 8, 60, kit.rgb(224, 72, 80)
TUNE = "A4 . C5 E5 D5 - C5 . | B4 . G4 B4 A4 - - . | F4 . A4 C5 E5 - D5 C5 | B4 - G#4 - A4 - . ."
BASS = "A2 - E3 - A2 - E3 - | G2 - D3 - A2 - E3 - | F2 - C3 - F2 - C3 - | E2 - B2 - A2 - E3 -"

finished = kit.Signal()
"""With whether the last beacon was lit."""


class Play(Night):
    pause_buttons = kit.X | kit.button("menu")

    def init(self) -> None:
        super().init()
        self.title, original = LEVELS[game.level]
        self.cells = original.copy()
        self.level = kit.Sprite(map=self.cells, scale=SCALE).add()
        start = original.find("hero")[0]
        self.safe_x, self.safe_y = start.x * SCALE, start.y * SCALE
        self.hero = Hero(self.safe_x, self.safe_y).add()
        self.sparks = kit.Pool(Spark, 3)
        self.creatures = (kit.Pool(Slime, 8), kit.Pool(Bat, 4))
        for marker in original.markers:
            if marker.name != "hero":
                self.creatures[marker.name == "bat"].spawn(x=marker.x * SCALE, y=marker.y * SCALE)
        self.lit_frames = 0
        kit.camera.limit(0, 0, original.columns * TILE, kit.HEIGHT)
        kit.camera.follow(self.hero, TILE)
        kit.play_tune(TUNE, 0, step_ms=170, wave=kit.TRIANGLE, volume=110, loop=True)
        kit.play_tune(BASS, 1, step_ms=170, volume=45, loop=True)

    def update(self) -> None:
        hero, level = self.hero, self.level
        if self.lit_frames:
            self.cheer()
            return
        hero.update(level)
        if kit.pressed(kit.B):
            x, y = hero.x + 2 * SCALE, hero.y + 3 * SCALE
            if self.sparks.spawn(x=x, y=y, vx=hero.facing * 32 * SPEED):
                kit.SHOT.play()
        for spark in self.sparks:
            spark.update(level)
        for pool in self.creatures:
            for creature in pool:
                if abs(creature.x - hero.x) < kit.WIDTH:
                    creature.update(level, hero)
                    self.meet(creature)
        self.step_on_tiles()

    def meet(self, creature: Creature) -> None:
        hero, spark = self.hero, creature.first_touching(self.sparks)
        if spark:
            spark.remove()
            self.strike(creature, 1)
        elif hero.touches(creature):
            if hero.vy > 0 and hero.y + TILE // 2 < creature.y:
                hero.vy = -JUMP
                self.strike(creature, creature.strength)
            else:
                self.hurt()

    def strike(self, creature: Creature, force: int) -> None:
        creature.strength -= force
        creature.flash_frames = 3
        kit.hit_stop(2)
        if creature.strength <= 0:
            x, y = creature.middle_x(), creature.middle_y()
            kit.particles(x, y, creature.colour, 12, 16 * SPEED, SPEED, size=2 * SCALE)
            kit.EXPLOSION.play()
            game.score += creature.points
            creature.remove()

    def hurt(self) -> None:
        if self.hero.hurt(45):
            game.hearts -= 1
            self.hero.vy = -JUMP // 2
            kit.flash(BLOOD, 2)
            kit.shake(3 * SCALE)
            kit.HURT.play()
            if not game.hearts:
                finished.emit(False)

    def step_on_tiles(self) -> None:
        hero = self.hero
        x, y = hero.middle_x(), hero.middle_y()
        column, row = x // TILE, y // TILE
        flags = self.cells.flags(column, row)
        if flags & EMBER:
            self.cells.set_cell(column, row, 0)
            game.score += 10
            kit.particles(x, y, GOLD, count=5, frames=10, size=SCALE)
            kit.COIN.play()
        elif flags & THORNS:
            self.hurt()
        elif column >= self.cells.columns - 4 and hero.on_ground:
            self.light_beacon()
        elif y > kit.HEIGHT + 2 * TILE:
            hero.mercy_frames = 0
            self.hurt()
            hero.x, hero.y, hero.vx, hero.vy = self.safe_x, self.safe_y, 0, 0
        elif self.cells.flags(column, row + 1) & kit.SOLID and hero.on_ground:
            self.safe_x, self.safe_y = column * TILE, hero.y

    def light_beacon(self) -> None:
        for row in range(self.cells.rows):
            for column in range(self.cells.columns - 6, self.cells.columns):
                if self.cells.flags(column, row) & BEACON:
                    self.cells.set_cell(column, row, LIT_BEACON)
                    self.beacon_x, self.beacon_y = column * TILE + TILE // 2, row * TILE
        self.hero.animation, self.lit_frames = None, 1
        self.sparks.clear()
        game.score += 200 * game.hearts
        kit.flash(GOLD)
        kit.play_tune("A4 C#5 E5 A5 - E5 A5 - - -", 0, step_ms=110, volume=140)
        kit.play_tune(None, 1)

    def cheer(self) -> None:
        self.lit_frames += 1
        if self.lit_frames % 6 == 0:
            kit.particles(self.beacon_x, self.beacon_y, GOLD, 6, gravity=-SPEED, size=2 * SCALE)
        if self.lit_frames == CHEER_FRAMES:
            game.level += 1
            if game.level == len(LEVELS):
                finished.emit(True)
            else:
                kit.switch(type(self))

    def draw(self) -> None:
        super().draw()
        for n in range(3):
            kit.draw_image(heart_image, (2 + 7 * n) * SCALE, 2 * SCALE, n >= game.hearts, 0, SCALE)
        kit.draw_text("{:05}", kit.WIDTH - SCALE, SCALE, style=kit.ALIGN_RIGHT, value=game.score)
        frames = kit.scene_frames()
        if frames < 60:
            y = kit.ease(-TILE, 3 * TILE, min(frames, 60 - frames), 12, kit.EASE_OUT)
            kit.draw_text(self.title, MIDDLE, y, GOLD, CENTRED)
