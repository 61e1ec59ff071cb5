"""Money games with the cube, and matches."""

import numpy as np
import pytest
from arena_helpers import first_play, needs_gnubg

from bgai import Bot
from bgai.arena import BotAgent, Gnubg, GreedyAgent, RandomAgent, duel, duel_with_cube, duels, play_matches
from bgai.arena.agents import boards_and_rolls
from bgai.arena.contests import cubeful_values
from bgai.engine.luck import luck
from bgai.errors import InputError
from bgai.game import IllegalPlayError, Position, Situation
from bgai.game.state import State
from bgai.net import random_net
from bgai.rules import ROLL_COUNTS, ROLLS, flip


class Scripted:
    """Moves greedily, and always gives the same cube answers."""

    def __init__(self, double, take):
        self.double, self.take = double, take

    def plays(self, situations):
        return GreedyAgent()(*boards_and_rolls(situations))

    def doubles(self, situations):
        return [self.double] * len(situations)

    def takes(self, situations):
        return [self.take] * len(situations)


@pytest.fixture(scope="module")
def bot():
    return BotAgent()


@pytest.mark.parametrize("reroll_opening", [False, True])
def test_with_an_unturned_cube_the_games_are_those_of_a_plain_duel(reroll_opening):
    players = (GreedyAgent(), first_play, 20, 5)
    with_cube = duel_with_cube(*players, reroll_opening=reroll_opening)
    assert with_cube == duel(*players, reroll_opening=reroll_opening)
    assert with_cube.raw.points_per_game.error > 0


def test_a_taken_double_doubles_the_points_and_a_dropped_one_wins_one():
    taken = duel_with_cube(Scripted(True, True), RandomAgent(), 10, keep=True)
    assert all(game.result.points == 2 * game.result.level for game in taken.record.games)
    assert taken.record.score[0] - taken.record.score[1] == pytest.approx(10 * taken.points_per_game)
    dropped = duel_with_cube(Scripted(False, False), Scripted(True, True), 10)
    assert (dropped.points_per_game, dropped.win_rate, dropped.raw.gammon_loss_rate.mean) == (-1, 0, 0)


@pytest.mark.parametrize(("options", "highest"), [({}, 16), ({"max_cube": 64}, 64)])
def test_a_money_cube_stops_at_its_limit(options, highest):
    reckless = Scripted(True, True)
    record = duel_with_cube(reckless, reckless, 2, keep=True, **options).record
    assert {game.result.points // game.result.level for game in record.games} == {highest}


def test_a_match_has_no_such_limit_and_a_limit_is_a_value_of_the_cube():
    reckless = Scripted(True, True)
    assert play_matches(reckless, reckless, 2, 25).games == 2
    with pytest.raises(InputError, match="max_cube must be a value of the cube"):
        duel_with_cube(reckless, reckless, 2, max_cube=10)


def test_the_crawford_game_is_played_out():
    result = play_matches(Scripted(True, True), Scripted(False, False), 4, 3, keep=True)
    assert result.games == sum(len(match.games) for match in result.records)
    for match in result.records:
        assert [game.result.how for game in match.games[:3]] == ["dropped", "dropped", "played"]


def test_the_bot_scores_exactly_even_against_itself(bot):
    money = duel_with_cube(bot, bot, 8, judge=bot)
    assert money.points_per_game == money.adjusted.points_per_game.mean == 0
    result = play_matches(bot, bot, 4, 3, judge=bot)
    assert (result.win_rate, result.adjusted.mean) == pytest.approx((0.5, 0.5))


@pytest.mark.parametrize(
    ("situation", "opening"),
    [
        (Situation(Position.start(), on_roll=0, opening=True), True),
        (Situation(Position.start(), on_roll=0, opening=True), False),
        (Situation(Position.from_id("sGfwATDgc/ABMA"), cube=4, cube_owner=0), False),
        (Situation(Position.from_id("sGfwATDgc/ABMA"), cube=2, cube_owner=1, score=(4, 1), length=7), False),
    ],
)
def test_luck_sums_to_zero_over_the_dice_even_with_a_poor_judge(situation, opening):
    throws = np.repeat(ROLLS, ROLL_COUNTS, axis=0)
    throws = throws[throws[:, 0] != throws[:, 1]] if opening else throws
    gained = luck(cubeful_values(Bot(random_net()), State.of(situation, len(throws))), throws, opening)
    assert gained.std() > 1e-4 and abs(gained.mean()) < 1e-9


def test_an_illegal_play_or_a_missing_answer_is_refused():
    with pytest.raises(IllegalPlayError):
        play_matches(GreedyAgent(), lambda boards, rolls: flip(boards), 2, 3)
    silent = Scripted(True, True)
    silent.doubles = lambda situations: []
    with pytest.raises(InputError, match="0 answers"):
        duel_with_cube(GreedyAgent(), silent, 2)


@needs_gnubg
def test_seven_point_matches_against_gnubg_run_to_the_end(bot):
    with Gnubg() as gnubg:
        result = play_matches(bot, gnubg, 12, 7, judge=bot, keep=True)
    assert all(max(match.score) >= 7 > min(match.score) for match in result.records)
    assert result.win_rate == np.mean([match.winner == 0 for match in result.records])
    actions = {(a.kind, a.player) for match in result.records for game in match.games for a in game.actions}
    assert {("double", 0), ("double", 1), ("take", 0), ("take", 1)} <= actions
    assert result.adjusted.error < 0.7 * 0.5 / np.sqrt(12)  # well under that of as many coin tosses


def test_workers_do_not_change_a_cubeful_result(bot, monkeypatch):
    monkeypatch.setattr(duels, "pairs_per_batch", lambda *_: 2)
    options = {"a": bot, "b": RandomAgent(), "games": 8, "judge": bot}
    assert duel_with_cube(**options) == duel_with_cube(**options, workers=2)
