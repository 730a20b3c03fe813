"""48 sprites of 16x16 pixels, moved from Python, over a full-screen map and under a score."""

import gc
import time

import kit
from assets import art_image

SPRITES, FRAMES = 48, 120


class Dirty(kit.Scene):
    scrolls = False

    def init(self) -> None:
        ground = kit.Map(art_image, kit.WIDTH // 16, kit.HEIGHT // 16)
        for at in range(len(ground.cells)):
            ground.cells[at] = kit.random(2, 3)
        self.ground = kit.Sprite(map=ground, layer=-1, style=kit.WRAP_X | kit.WRAP_Y).add()
        self.balls = kit.Pool(kit.Sprite, SPRITES)
        for _ in range(SPRITES):
            self.balls.spawn(
                image=art_image,
                x=kit.random(0, kit.WIDTH - 16),
                y=kit.random(0, kit.HEIGHT - 16),
                vx=kit.random(1, 2) * (kit.random(0, 1) * 2 - 1),
                vy=kit.random(1, 2) * (kit.random(0, 1) * 2 - 1),
            )
        self.began_us = self.used_bytes = 0

    def update(self) -> None:
        right, bottom = kit.WIDTH - 16, kit.HEIGHT - 16
        for ball in self.balls:
            ball.x += ball.vx
            ball.y += ball.vy
            if not 0 <= ball.x <= right:
                ball.vx = -ball.vx
            if not 0 <= ball.y <= bottom:
                ball.vy = -ball.vy
        self.ground.x -= self.scrolls
        if kit.scene_frames() == 5:
            self.used_bytes, self.began_us = gc.mem_alloc(), time.ticks_us()
        elif kit.scene_frames() == 5 + FRAMES:
            self.report()

    def report(self) -> None:
        spent_us = time.ticks_diff(time.ticks_us(), self.began_us)
        garbage = gc.mem_alloc() - self.used_bytes
        gc.collect()
        print(type(self).__name__, FRAMES * 1_000_000 // spent_us, garbage, gc.mem_free())
        kit.switch(kit.Scene if self.scrolls else Full)

    def draw(self) -> None:
        kit.draw_layer(kit.HUD)
        kit.draw_text("SCORE {}", 2, 2, value=kit.scene_frames())


class Full(Dirty):
    scrolls = True


kit.run(Dirty, fps=None)
