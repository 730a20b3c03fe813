"""What the game's modules share: sizes, the state, and the night sky."""

import kit
from assets import hills_image, pines_image

SCALE = kit.TEXT_SCALE
TILE = 8 * SCALE
SPEED = kit.PIXEL * SCALE // 8  # an eighth of a pixel of art in each frame
MIDDLE = kit.WIDTH // 2
NIGHT, GOLD, MIST = kit.rgb(16, 16, 44), kit.rgb(255, 216, 80), kit.rgb(144, 160, 200)
MOONLIGHT, HILL, PINE = kit.rgb(232, 232, 208), kit.rgb(40, 36, 80), kit.rgb(28, 28, 60)
CENTRED = kit.CENTER | kit.SHADOW
STARS = tuple(((n * 97 + 13) % kit.WIDTH, (n * n * 31 + 7) % (kit.HEIGHT // 2)) for n in range(20))


class Game(kit.State):
    level = 0
    score = 0
    hearts = 3


game = Game()


class Night(kit.Scene):
    """A scene with the sky behind it."""

    background = NIGHT

    def init(self) -> None:
        for layer, image, percent, rows in (-3, hills_image, 20, 8), (-2, pines_image, 50, 6):
            top = kit.HEIGHT - rows * TILE
            kit.Sprite(image=image, y=top, layer=layer, scale=SCALE, style=kit.WRAP_X).add()
            kit.camera.parallax(layer, percent)
        kit.camera.parallax(-4, 0)

    def draw(self) -> None:
        kit.draw_layer(-4)
        for x, y in STARS:
            kit.draw_rect(x, y, SCALE, SCALE, MIST)
        x, y = kit.WIDTH - 2 * TILE, 5 * TILE
        kit.draw_circle(x, y, TILE, MOONLIGHT)
        kit.draw_circle(x + TILE // 2, y - TILE // 4, TILE - SCALE, NIGHT)
        kit.draw_rect(0, kit.HEIGHT - 5 * TILE, kit.WIDTH, 5 * TILE, HILL)
        kit.draw_rect(0, kit.HEIGHT - 3 * TILE, kit.WIDTH, 3 * TILE, PINE)
        kit.draw_layer(kit.HUD)
