"""Luck adjustment must leave the mean alone whoever judges it, and cut the error when a good net does."""

from functools import partial

import numpy as np
import pytest

from bgai.arena import BotAgent, GreedyAgent, NetAgent, RandomAgent, duel, duel_with_cube, play_matches
from bgai.arena.contests import cubeless_values
from bgai.engine.choice import expand
from bgai.engine.luck import luck
from bgai.errors import InputError
from bgai.game import Position, Situation
from bgai.game.state import State
from bgai.net import load_net, random_net
from bgai.net.evaluator import as_evaluator
from bgai.rules import ROLL_COUNTS, ROLLS, START, legal_plays, results

THROWS = np.repeat(ROLLS, ROLL_COUNTS, axis=0)


def wild_guesses(boards):
    """A judge worse than any net: numbers that have nothing to do with who is winning."""
    return (np.sin(boards @ np.arange(160.0).reshape(32, 5) ** 1.5) / 2 + 0.5).astype(np.float32)


def last_play(boards, rolls):
    after, offsets = legal_plays(boards, rolls)
    return after[offsets[1:] - 1]


POOR_JUDGES = pytest.mark.parametrize("make", [random_net, lambda: wild_guesses], ids=["untrained", "wild"])


@POOR_JUDGES
@pytest.mark.parametrize("opening", [False, True])
def test_luck_sums_to_zero_over_the_possible_throws(make, opening):
    throws = THROWS[THROWS[:, 0] != THROWS[:, 1]] if opening else THROWS
    gained = luck(expand(as_evaluator(make()), np.tile(START, (len(throws), 1)))[1], throws, opening)
    assert np.abs(gained).max() > 0.001
    assert np.abs(gained.mean(axis=0)).max() < 1e-12


def exact_value(board, mover, other, known):
    """The mover's points a game, by following every roll to the end."""
    key = (board.tobytes(), mover)
    if key not in known:
        after = mover(np.tile(board, (len(ROLLS), 1)), ROLLS)
        values = [
            end or exact_value(next_, other, mover, known) for next_, end in zip(after, results(after), strict=True)
        ]
        known[key] = -np.dot(values, ROLL_COUNTS) / 36
    return known[key]


@POOR_JUDGES
def test_a_poor_judge_leaves_the_mean_at_its_exact_value(make):
    race = np.zeros(32, np.int8)
    race[[1, 2, 3, 6]], race[[24, 23, 22, 19]] = 1, -1
    a, b, known = GreedyAgent(), last_play, {}
    truth = (exact_value(race, a, b, known) - exact_value(race, b, a, known)) / 2
    adjusted = duel(a, b, 6000, 1, NetAgent(make()), starts=race[None]).adjusted.points_per_game
    assert abs(truth) > 8 * adjusted.error, "the test could not tell the truth from zero"
    assert abs(adjusted.mean - truth) < 3 * adjusted.error


def test_a_poor_net_leaves_the_mean_of_whole_games_alone():
    adjusted = duel(GreedyAgent(), RandomAgent(), 60, 1, NetAgent(random_net())).adjusted.points_per_game
    plain = duel(GreedyAgent(), RandomAgent(), 2000, 2).raw.points_per_game
    assert abs(adjusted.mean - plain.mean) < 3 * np.hypot(adjusted.error, plain.error)


def test_a_good_judge_cuts_the_error_and_agrees_with_the_raw_result():
    net = NetAgent(load_net())
    careless = NetAgent(lambda boards: (net.evaluator(boards) + 0.01 * wild_guesses(boards)).clip(0, 1), net.pruner)
    result = duel(net, careless, 80, 1, net)
    raw, adjusted = result.raw.points_per_game, result.adjusted.points_per_game
    assert adjusted.error < raw.error / 2
    assert abs(adjusted.mean - raw.mean) < 3 * raw.error
    assert result.adjusted.win_rate.error < result.raw.win_rate.error / 2


def test_any_judge_that_looks_to_the_end_of_the_game_is_exact():
    race = np.zeros(32, np.int8)
    race[6], race[19] = 1, -1  # 27 throws of 36 bear off, and a second throw always does
    state, judge = State.of(Situation(Position.from_board(race)), 1), NetAgent(wild_guesses)
    chances = [cubeless_values(judge, state, plies)[0, :, 1] @ ROLL_COUNTS / 36 for plies in (0, 1, 2)]
    assert [chance == pytest.approx(3 / 4 + 1 / 4 / 4) for chance in chances] == [False, False, True]


@pytest.mark.parametrize("play", [duel, duel_with_cube, partial(play_matches, length=1)])
def test_a_deep_judge_of_fast_players_still_reports_progress_often(play):
    bot, greedy = BotAgent(random_net()), GreedyAgent()
    counts = {0: [], 1: []}
    for plies, finished in counts.items():
        play(greedy, greedy, 18, judge=bot, judge_plies=plies, progress=finished.append)
    assert counts == {0: [18], 1: [16, 2]}


@pytest.mark.parametrize("play", [duel, duel_with_cube, partial(play_matches, length=2)])
def test_the_judges_lookahead_changes_the_luck_and_not_the_games(play):
    bot = BotAgent()
    near, far = (play(bot, GreedyAgent(), 4, judge=bot, judge_plies=plies).to_dict() for plies in (0, 1))
    assert near.pop("adjusted") != far.pop("adjusted") and near == far
    for wrong in ({"judge": bot, "judge_plies": 3}, {"judge": bot, "judge_plies": 0.5}, {"judge_plies": 1}):
        with pytest.raises(InputError, match="judge_plies"):
            play(bot, bot, 2, **wrong)
