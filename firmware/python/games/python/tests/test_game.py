"""Run these, and the traces, with `pytest`."""


def test_walking_into_the_gem_scores(handheld):
    game = handheld(seed=1)
    game.hold("right")
    game.wait_until(lambda: game.value("game.score") == 1, timeout="3s")
    assert game.worst_frame_ms < 1000 / 60
