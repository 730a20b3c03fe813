"""The hero, the sparks that she throws, and the creatures of the night."""

import kit
from assets import bat_image, hero_image, lamp_image, slime_image, spark_image
from world import GOLD, SCALE, SPEED, TILE

RUN, JUMP, GRAVITY, FASTEST_FALL = 13 * SPEED, 38 * SPEED, 3 * SPEED, 40 * SPEED
LATE_JUMP_FRAMES = 3
WALK, FLICKER, WOBBLE = kit.Animation(1, 2, 3), kit.Animation(0, 2, 3), kit.Animation(0, 2, 7)


class Hero(kit.Sprite):
    image, scale, layer = hero_image, SCALE, 1
    hitbox = (SCALE, SCALE, 6 * SCALE, 7 * SCALE)
    facing, air_frames = 1, 0

    def __init__(self, x: int, y: int) -> None:
        super().__init__(x=x, y=y)
        self.lamp = kit.Sprite(image=lamp_image, scale=SCALE, parent=self, animation=FLICKER)
        self.lamp.add().y = 4 * SCALE

    def update(self, level: kit.Sprite) -> None:
        way = kit.direction_x()
        self.facing = way or self.facing
        self.vx += kit.clamp(way * RUN - self.vx, -4 * SPEED, 4 * SPEED)
        # Letting go early makes a lower jump.
        heavy = self.vy < 0 and not kit.held(kit.A)
        self.vy = min(self.vy + GRAVITY * (2 if heavy else 1), FASTEST_FALL)
        self.air_frames = 0 if self.on_ground else self.air_frames + 1
        if kit.pressed(kit.A) and self.air_frames <= LATE_JUMP_FRAMES:
            self.vy, self.air_frames = -JUMP, LATE_JUMP_FRAMES
            kit.JUMP.play()
        self.drop_through = kit.held(kit.DOWN)
        self.move(level)
        self.x = max(self.x, 0)

        self.style = kit.FLIP_X if self.facing < 0 else 0
        self.lamp.x = (7 if self.facing > 0 else -2) * SCALE
        self.animation = WALK if way and self.on_ground else None
        if not self.animation:
            self.frame = 0 if self.on_ground else 3


class Spark(kit.Sprite):
    image, scale, animation = spark_image, SCALE, FLICKER
    frames_left = 18

    def update(self, level: kit.Sprite) -> None:
        self.frames_left -= 1
        if self.move(level) or not self.frames_left:
            kit.particles(self.middle_x(), self.middle_y(), GOLD, count=3, frames=6, size=SCALE)
            self.remove()


class Creature(kit.Sprite):
    scale, animation = SCALE, WOBBLE
    strength, points, colour = 1, 0, 0

    def update(self, level: kit.Sprite, hero: Hero) -> None:
        pass


class Slime(Creature):
    """It walks its ledge, and turns at walls and edges."""

    image, hitbox = slime_image, (0, 2 * SCALE, TILE, 6 * SCALE)
    strength, points, colour = 2, 50, kit.rgb(120, 224, 112)
    way = -1

    def update(self, level: kit.Sprite, hero: Hero) -> None:
        self.vx, self.vy = self.way * 4 * SPEED, self.vy + GRAVITY
        self.move(level)
        ahead = level.column_at(self.middle_x() + self.way * TILE // 2)
        floor = level.map and level.map.flags(ahead, level.row_at(self.y + TILE)) & kit.SOLID
        if self.hit_x or (self.on_ground and not floor):
            self.way = -self.way


class Bat(Creature):
    """It flutters towards the light."""

    image, hitbox, animation = bat_image, (SCALE, SCALE, 6 * SCALE, 4 * SCALE), FLICKER
    points, colour = 100, kit.rgb(168, 120, 224)

    def update(self, level: kit.Sprite, hero: Hero) -> None:
        chase = 4 * SPEED if self.near(hero, 8 * TILE) else 0
        self.vx = kit.sign(hero.x - self.x) * chase
        self.vy = kit.sign(hero.y - self.y) * chase + kit.sin(kit.scene_frames() * 15) * SCALE
        self.move()
