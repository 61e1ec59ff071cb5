"""Short duels with the cube, drawn from the pairs of two long ones, whose intervals must hold the long duel's mean.

The fixture has each pair's mean, raw and less luck. In `unequal` the signature net played the shipped net. In `alike`
it played itself with the tables, so most pairs cancel and a few make the whole result.
"""

import numpy as np
import pytest
from game_examples import FIXTURES

from bgai.arena import BotAgent, GreedyAgent, duel_with_cube, schedule
from bgai.arena.contests import Scorecard
from bgai.estimates import Estimate
from bgai.net import random_net

REPEATS = 1000


@pytest.fixture
def replay(monkeypatch):
    """Duels in which the pairs are drawn from [N, 2] results instead of being played."""

    def duels(pool, games, repeats, **options):
        def play(contest, pairs):
            won, lead = rng.choice(pool, len(pairs)).T[..., None].repeat(2, axis=2)
            return Scorecard(won, won - lead, 0 * won, np.sign(won), np.ones_like(won), [])

        rng, judge = np.random.default_rng(0), BotAgent(random_net())
        monkeypatch.setattr(schedule, "play", play)
        return [duel_with_cube(GreedyAgent(), GreedyAgent(), games, judge=judge, **options) for _ in range(repeats)]

    return duels


def measured(name):
    with np.load(FIXTURES / "cube-duel-pairs.npz") as file:
        return file[name].astype(float)


@pytest.mark.parametrize(("name", "widest"), [("unequal", 1.5), ("alike", 2)])
def test_intervals_of_200_games_hold_the_mean_and_are_not_uselessly_wide(replay, name, widest):
    pool = measured(name)
    found = [(each.raw.points_per_game, each.adjusted.points_per_game) for each in replay(pool, 200, REPEATS)]
    for truth, estimates in zip(pool.mean(axis=0), zip(*found, strict=True), strict=True):
        assert 0.93 <= np.mean([each.low <= truth <= each.high for each in estimates]) < 0.98
        assert np.median([(each.high - each.low) / (4 * each.error) for each in estimates if each.error]) < widest


def test_until_clear_seldom_names_a_winner_between_equals_with_a_long_tail(replay):
    pool = measured("alike")
    results = replay(pool - pool.mean(axis=0), 2000, 300, until_clear=True)
    assert np.mean([each.verdict.stronger is not None for each in results]) <= 0.05


def test_normal_samples_keep_about_students_interval():
    samples = np.random.default_rng(0).normal(size=500)
    plain, stretched = Estimate.of_mean(samples), Estimate.of_skewed(samples)
    assert (stretched.mean, stretched.error) == (plain.mean, plain.error)
    assert 1 <= (stretched.high - stretched.low) / (plain.high - plain.low) < 1.03
