"""Cases that need no native code, so that MicroPython for the host can run them too."""

import assets
import kit


def signals_call_in_order_and_skip_what_is_disconnected_meanwhile():
    signal, heard = kit.Signal(), []

    def first(value):
        heard.append(value)
        signal.disconnect(second)
        signal.connect(heard.append)

    def second(value):
        heard.append("no")

    for listener in first, first, second:
        signal.connect(listener)
    signal.emit(1)
    signal.emit(2)
    assert heard == [1, 2, 2], heard


def a_state_is_reset_in_place():
    class Game(kit.State):
        lives = 3

        def __init__(self):
            self.bag = []

    game = Game()
    game.lives, game.extra = 0, 1
    game.bag.append(1)
    game.reset()
    assert (game.lives, game.bag, hasattr(game, "extra")) == (3, [], False)


def assets_arrive_with_their_properties():
    yard, (guard,) = assets.yard_map, assets.yard_map.find("guard")
    assert (yard.columns, yard.rows, list(yard.cells), yard.tiles.frames) == (2, 1, [1, 2], 2)
    assert yard.properties == {"gravity": 0.5}
    assert (guard.x, guard.properties["says"], guard.properties["lives"]) == (1, '"Olé"', 3)
    assert assets.room_map.tiles is assets.tiles_image
    assert (assets.odd_image.width, assets.odd_image.palette[1]) == (11, kit.rgb(255, 0, 0))
    assert assets.tiny_font.height == 5


def a_copy_of_a_map_has_its_own_cells():
    copy = assets.room_map.copy()
    copy.cells[0] = 9
    assert (assets.room_map.cells[0], copy.columns, len(copy.markers)) == (1, 10, 2)


CASES = (
    signals_call_in_order_and_skip_what_is_disconnected_meanwhile,
    a_state_is_reset_in_place,
    assets_arrive_with_their_properties,
    a_copy_of_a_map_has_its_own_cells,
)
