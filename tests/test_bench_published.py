from pathlib import Path

from contextual_bench import Results, board

FOLDER = Path(__file__).parents[1] / "leaderboard"


def test_the_published_leaderboard_is_fresh():
    published = Results.load(FOLDER)
    assert not published.failures
    assert board.staleness(published) == [], "Run `contextual-bench leaderboard` and commit it."
