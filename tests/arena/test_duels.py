import json

import numpy as np
import pytest
from arena_helpers import board, first_play

from bgai.arena import Games, GreedyAgent, NetAgent, RandomAgent, duel, log_duel
from bgai.errors import InputError
from bgai.estimates import Estimate
from bgai.game import IllegalPlayError, Position
from bgai.net import load_net, random_net
from bgai.rules import START, flip


@pytest.mark.parametrize("reroll_opening", [False, True])
def test_an_agent_scores_exactly_zero_against_itself(reroll_opening):
    result = duel(GreedyAgent(), GreedyAgent(), 20, 7, NetAgent(random_net()), reroll_opening=reroll_opening)
    assert (result.points_per_game, result.win_rate) == (0, 0.5)
    assert result.raw.gammon_rate == result.raw.gammon_loss_rate
    assert result.adjusted.points_per_game == Estimate(0, 0, 0, 0)


def test_greedy_beats_random_soundly_from_either_side():
    assert duel(GreedyAgent(), RandomAgent(), 400).win_rate > 0.97
    assert duel(RandomAgent(), GreedyAgent(), 400).raw.loss_rate.mean > 0.97


def test_the_shipped_net_beats_both_baselines():
    net = NetAgent(load_net())
    assert duel(net, RandomAgent(), 200).win_rate >= 0.99
    assert duel(net, GreedyAgent(), 200).win_rate >= 0.75


@pytest.mark.parametrize(
    ("mine", "theirs", "dice", "best"),
    [
        ({24: 2, 13: 5, 8: 3, 6: 5}, {24: 2, 13: 5, 8: 3, 6: 5}, (3, 1), "8/5 6/5"),
        ({24: 1, 6: 5}, {10: 1, 6: 5}, (6, 3), "24/15*"),
        ({6: 2, 2: 1, 1: 1}, {6: 5}, (2, 1), "2/off 1/off"),
    ],
)
def test_greedy_makes_points_hits_and_bears_off(mine, theirs, dice, best):
    position = Position.from_board(board(mine, theirs))
    after = GreedyAgent()(position.board[None], np.array([dice]))
    assert position.play_to(after[0], dice) == position.parse_play(best, dice)


def test_a_gammon_and_a_backgammon_are_counted_for_the_right_side():
    starts = np.array([board({1: 1}, {6: 14}), board({1: 1}, {6: 15}), board({1: 1}, {6: 14, 23: 1})])
    games = Games(3, starts=starts)
    games.step(first_play(games.boards, games.rolls))
    assert games.over and games.points.tolist() == [1, 2, 3]
    games = Games(1, starts=board({13: 15}, {1: 1})[None])
    while not games.over:
        games.step(first_play(games.boards, games.rolls))
    assert games.points.tolist() == [-2]
    raw = duel(first_play, first_play, 6, starts=starts).raw
    assert [raw.win_rate.mean, raw.gammon_rate.mean, raw.backgammon_rate.mean] == pytest.approx([3 / 6, 2 / 6, 1 / 6])


def test_only_a_rerolled_opening_can_be_a_double():
    assert not (np.diff(Games(300).rolls) == 0).any()
    assert 30 < (np.diff(Games(300, reroll_opening=True).rolls) == 0).sum() < 70


def test_the_seed_decides_the_result_and_the_workers_do_not():
    alone = duel(RandomAgent(), RandomAgent(), 1100, seed=3)
    assert alone == duel(RandomAgent(5), RandomAgent(6), 1100, seed=3, workers=2)
    assert alone == duel(RandomAgent(), RandomAgent(), 1100, seed=3, workers=None)
    assert alone != duel(RandomAgent(), RandomAgent(), 1100, seed=4)


@pytest.mark.parametrize(
    "cheat",
    [
        lambda boards, rolls: flip(boards),
        lambda boards, rolls: flip(first_play(boards, rolls)),
        lambda boards, rolls: first_play(boards, np.full_like(rolls, 6)),
        lambda boards, rolls: (rolls.fill(6), first_play(boards, rolls))[1],
        lambda boards, rolls: first_play(boards, rolls)[:1],
        lambda boards, rolls: first_play(boards, rolls) + 0.25,
        lambda boards, rolls: first_play(boards, rolls).astype(int) + 256,
        lambda boards, rolls: None,
    ],
    ids=["passes", "wrong side", "other dice", "changes the dice", "too few", "floats", "wraps", "nothing"],
)
def test_an_illegal_play_is_refused(cheat):
    with pytest.raises(IllegalPlayError):
        duel(GreedyAgent(), cheat, 8)


def test_a_refused_step_names_the_position_and_changes_nothing():
    games = Games(3)
    after = first_play(games.boards, games.rolls)
    after[2] = START
    with pytest.raises(IllegalPlayError, match="4HPwATDgc/ABMA"):
        games.step(after)
    assert games.turn == 0 and (games.boards == START).all()


@pytest.mark.parametrize(
    "options",
    [
        {"games": 0},
        {"games": 10**9},
        {"seed": -1},
        {"workers": 0},
        {"starts": START},
        {"starts": 2 * START[None]},
        {"starts": board({1: 1}, {})[None]},
        {"workers": 2, "b": lambda boards, rolls: boards},
    ],
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(InputError):
        duel(**{"a": GreedyAgent(), "b": GreedyAgent(), "games": 2} | options)


def test_a_single_pair_has_no_error_to_give_but_is_still_json():
    result = duel(GreedyAgent(), RandomAgent(), 1)
    figures = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert figures["games"] == 2 and figures["raw"]["points_per_game"]["error"] is None


def test_kept_games_are_the_ones_played():
    result = duel(GreedyAgent(), first_play, 10, keep=True)
    assert [game.start.on_roll for game in result.record.games] == [0, 1] * 5
    assert result.record.score[0] - result.record.score[1] == pytest.approx(10 * result.points_per_game)


def test_log_duel_writes_each_figure_with_its_interval():
    class Writer(dict):
        def add_scalar(self, tag, value, step):
            self[tag, step] = value

    writer, result = Writer(), duel(GreedyAgent(), first_play, 50)
    log_duel(writer, "vs", result, 9)
    assert writer["vs/gammon_rate_low", 9] < writer["vs/gammon_rate", 9] < writer["vs/gammon_rate_high", 9]
    assert writer["vs/points_per_game", 9] == result.points_per_game


@pytest.mark.parametrize(("pairs", "chance"), [(5, 0.5), (200, 0.5), (200, 0.01)])
def test_intervals_hold_the_truth_about_95_times_in_100(pairs, chance):
    rng = np.random.default_rng(1)
    means = [Estimate.of_mean(rng.normal(size=(pairs, 1)) + rng.normal(size=(pairs, 2))) for _ in range(1000)]
    assert 0.93 < np.mean([estimate.low < 0 < estimate.high for estimate in means]) < 0.97
    # Both games of a pair end alike, so intervals that counted them as independent would be too narrow.
    rates = [Estimate.of_rate(np.repeat(rng.random((pairs, 1)) < chance, 2, axis=1)) for _ in range(1000)]
    assert np.mean([estimate.low <= chance <= estimate.high for estimate in rates]) > 0.92


def test_until_clear_stops_early_only_where_there_is_a_difference():
    clear = duel(RandomAgent(), GreedyAgent(), 100_000, until_clear=True)
    assert clear.games < 1000 and clear.verdict.stronger == 1
    assert clear.verdict.low < clear.raw.points_per_game.low < clear.verdict.high < 0
    level = duel(RandomAgent(), RandomAgent(), 2000, until_clear=True)
    assert level.games == 2000 and level.verdict.stronger is None
    alike = duel(GreedyAgent(), GreedyAgent(), 100_000, until_clear=True)
    assert alike.games < 2000 and alike.verdict.stronger is None
