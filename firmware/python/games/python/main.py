"""Collect gems before the time runs out. The pictures are in sprites.art."""

import kit
from assets import gem_image, hero_image

SCALE = 1 + kit.HEIGHT // 120
SIZE, TOP, FPS = 8 * SCALE, kit.LINE_HEIGHT + 2, 60


class Game(kit.State):
    score = 0
    frames_left = 20 * FPS


game = Game()


class Play(kit.Scene):
    background = kit.rgb(16, 24, 48)

    def init(self) -> None:
        y = kit.HEIGHT // 2
        self.hero = kit.Sprite(image=hero_image, scale=SCALE, y=y).add()
        self.gem = kit.Sprite(image=gem_image, scale=SCALE, x=kit.WIDTH // 2, y=y).add()
        self.gem.animation = kit.Animation(0, gem_image.frames, step_frames=15)

    def update(self) -> None:
        if game.frames_left == 0:
            if kit.pressed(kit.A):
                kit.restart(Play)
            return
        game.frames_left -= 1
        hero, gem = self.hero, self.gem
        hero.x = kit.clamp(hero.x + kit.direction_x() * SCALE, 0, kit.WIDTH - SIZE)
        hero.y = kit.clamp(hero.y + kit.direction_y() * SCALE, TOP, kit.HEIGHT - SIZE)
        if hero.touches(gem):
            game.score += 1
            kit.COIN.play()
            kit.particles(gem.middle_x(), gem.middle_y(), size=SCALE)
            gem.x = kit.random(0, kit.WIDTH - SIZE)
            gem.y = kit.random(TOP, kit.HEIGHT - SIZE)

    def draw(self) -> None:
        kit.draw_layer(kit.HUD)
        kit.draw_text("GEMS {}", 1, 1, value=game.score)
        seconds = (game.frames_left + FPS - 1) // FPS
        kit.draw_text(seconds, kit.WIDTH - 1, 1, style=kit.ALIGN_RIGHT)
        if game.frames_left == 0:
            kit.draw_text("TIME UP\nPRESS A", kit.WIDTH // 2, kit.HEIGHT // 3, style=kit.CENTER)


kit.run(Play, game, fps=FPS)
