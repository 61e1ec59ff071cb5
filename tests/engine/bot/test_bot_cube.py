import json
from pathlib import Path

import numpy as np
import pytest
from engine_examples import game_boards, home, shipped_bot

from bgai import Position, Situation
from bgai.engine.bot import Chances, CubeDecision
from bgai.rules import ROLL_COUNTS, ROLLS

START = Position.start()
LINES = (Path(__file__).parents[2] / "fixtures" / "game-cases.jsonl").read_text().splitlines()
CASES = {case["kind"]: case for case in map(json.loads, LINES)}


def decide(position, plies=2, **stakes):
    return shipped_bot().cube_decision(Situation(position, **stakes), plies)


@pytest.mark.parametrize("plies", [0, 2])
class TestGameCases:
    def test_a_gammon_that_one_roll_in_five_fails_to_save(self, plies):
        case = CASES["gammon_not_certain"]
        outcomes = Chances(*shipped_bot().evaluate([Position.from_id(case["xgid"])], plies)[0])
        assert outcomes.win == case["p_win"]
        assert outcomes.lose_gammon == pytest.approx(case["p_lose_gammon"], abs=1e-6 if plies else 0.1)

    def test_the_cubes_owner_matters(self, plies):
        case = CASES["cube_owner_matters"]
        for owner, match_id in case["match_ids"].items():
            decision = shipped_bot().cube_decision(Situation.from_id(f"{case['position_id']}:{match_id}"), plies)
            assert decision.no_double == pytest.approx(case["gnubg_0ply_no_double_equity"][owner], abs=0.05)
            assert decision.available == (owner != "opponent")

    def test_too_good_unless_gammons_do_not_count_yet(self, plies):
        now = Situation.from_id(CASES["too_good"]["xgid"])
        decision = shipped_bot().cube_decision(now, plies)
        assert (decision.verdict, decision.double, decision.take) == ("Too good to double, pass", False, False)
        assert shipped_bot().cube_decision(now.replace(jacoby=True), plies).verdict == "Double, pass"

    def test_the_last_checkers_have_exact_chances(self, plies):
        expected = CASES["value_sanity"]["p_win"]
        wins = shipped_bot().evaluate(map(Position.from_id, expected), plies)[:, 0]
        assert wins.tolist() == pytest.approx(list(expected.values()), abs=1e-6)

    def test_no_double_in_the_crawford_game(self, plies):
        refused, allowed = (Situation.from_id(CASES["crawford"][key]) for key in ("double_refused", "double_allowed"))
        assert shipped_bot().cube_decision(refused, plies).verdict == "Cube not available"
        assert not shipped_bot().cube_decision(refused, plies).double
        assert shipped_bot().cube_decision(allowed, plies).double


@pytest.mark.parametrize(
    ("mine", "ways", "verdict"),
    [({5: 1, 2: 1}, 19, "Double, take"), ({4: 1, 3: 1}, 17, "No double, take"), ({4: 1, 1: 1}, 29, "Double, pass")],
)
def test_a_last_roll_is_doubled_with_any_edge_and_passed_under_a_quarter(mine, ways, verdict):
    decision = decide(home(mine, {1: 1}))
    assert (decision.no_double, decision.double_take) == pytest.approx((ways / 18 - 1, ways / 9 - 2), abs=1e-6)
    assert decision.verdict == verdict


def test_the_jacoby_paradox_redoubles_only_when_the_opponent_cannot_use_the_cube():
    assert decide(home({5: 1, 2: 1}, {1: 1}), cube=2, cube_owner=1).verdict == "Redouble, take"
    assert decide(home({5: 1, 2: 1}, {6: 1}), cube=2, cube_owner=1).verdict == "No redouble, take"


def test_a_bad_double_is_beavered_where_the_rules_allow():
    underdog = home({4: 1, 3: 1}, {1: 1})
    assert decide(underdog, beavers=True).verdict == "No double, beaver"
    assert decide(underdog, beavers=True).loss_of("double") == pytest.approx(3 / 18, abs=1e-6)
    assert not decide(underdog).beaver


@pytest.mark.parametrize("plies", [0, 1, 2])
@pytest.mark.parametrize("need", [2, 3, 4, 5, 9])
def test_after_crawford_the_trailer_doubles_at_once_and_the_leader_never(need, plies):
    position = START.parse_play("24/23 13/11", (2, 1)).after
    assert decide(position, plies, length=9, score=(8, 9 - need)).double
    assert not decide(position, plies, length=9, score=(9 - need, 8)).available


def test_the_leader_uses_his_free_drop_after_a_poor_start_and_only_at_an_even_score():
    behind, ahead = START.parse_play("8/5 6/5", (3, 1)).after.flipped(), START.parse_play("8/5 6/5", (3, 1)).after
    assert not decide(behind, length=5, score=(4, 3)).take
    assert decide(ahead, length=5, score=(4, 3)).take
    assert decide(behind, length=5, score=(4, 2)).take


def test_a_dead_cube_is_not_available_but_the_trailer_turns_his_at_once():
    assert not decide(START, length=7, score=(2, 5), cube=2, cube_owner=1).available
    assert decide(START, length=7, score=(5, 2), cube=2, cube_owner=1).double


def test_a_double_on_offer_and_dice_already_rolled_do_not_change_the_decision():
    assert decide(START, 1) == decide(START, 1, doubled=True) == decide(START, 1, dice=(3, 1))


def test_a_money_equity_is_per_unit_of_the_cube():
    assert decide(START, 1, cube=2, cube_owner=1).no_double == pytest.approx(
        decide(START, 1, cube=4, cube_owner=1).no_double
    )


def test_checker_play_follows_the_score():
    """Where gammons are precious the bot gives up wins for them, and where they are fatal it pays to avoid them."""
    bot, (boards, rolls) = shipped_bot(), game_boards(400)
    outcomes = {}
    for name, score in {"gammon-go": (4, 3), "neither": (4, 4), "gammon-save": (3, 4)}.items():
        now = Situation(START, length=5, score=score, crawford=score[0] != score[1])
        outcomes[name] = bot.evaluator(bot.best_boards(boards, rolls, 0, [now] * len(boards))).sum(axis=0)
    loses, loses_gammon, wins_gammon = 0, 1, 3  # the opponent is on roll after the play
    assert outcomes["neither"][loses] < min(outcomes["gammon-go"][loses], outcomes["gammon-save"][loses])
    assert outcomes["gammon-go"][wins_gammon] > outcomes["neither"][wins_gammon]
    assert outcomes["gammon-save"][loses_gammon] < outcomes["neither"][loses_gammon]


def test_checker_play_follows_the_cube():
    boards, rolls = game_boards(400)
    owned, lost = (
        shipped_bot().best_boards(boards, rolls, 0, [Situation(START, cube=2, cube_owner=owner)] * len(boards))
        for owner in (1, 0)
    )
    assert 0 < (owned != lost).any(axis=1).sum() < 40


def test_stopping_at_clear_decisions_saves_depth_and_loses_next_to_nothing():
    situations = [Situation(Position.from_board(board)) for board in game_boards(60)[0]]
    quick, full = shipped_bot().cube_actions(situations), shipped_bot().cube_decisions(situations)
    assert {each.plies for each in quick} == {1, 2}
    assert sum(f.loss_of("double" if q.double else "roll") for q, f in zip(quick, full, strict=True)) < 0.05


def test_each_action_is_priced_against_the_best():
    decision = CubeDecision(0.6, 0.8, 1.0, Chances(0.7, 0, 0, 0, 0), True, False, True, 2)
    losses = [decision.loss_of(action) for action in ("roll", "double", "take", "drop", "beaver")]
    assert losses == pytest.approx([0.2, 0, 0, 0.2, 0.8])
    with pytest.raises(ValueError, match="one of roll"):
        decision.loss_of("resign")


@pytest.mark.parametrize("stakes", [{}, {"length": 7, "score": (5, 1)}])
def test_luck_averages_zero(stakes):
    position = START.parse_play("24/18 13/9", (6, 4)).after
    luck = shipped_bot().luck_many([Situation(position, dice, **stakes) for dice in ROLLS.tolist()])
    assert ROLL_COUNTS @ luck == pytest.approx(0, abs=1e-9)
    assert ROLLS[np.argmax(luck)][0] == ROLLS[np.argmax(luck)][1]  # the best roll is a double


@pytest.mark.parametrize("stakes", [{}, {"length": 7, "score": (5, 1)}])
@pytest.mark.parametrize("start", [START, Position.nackgammon()], ids=["backgammon", "nackgammon"])
def test_the_opening_rolls_luck_counts_winning_the_throw(stakes, start):
    rolls = ROLLS[ROLL_COUNTS == 2].tolist()
    first, second = (
        shipped_bot().luck_many([Situation(start, dice, player, **stakes) for dice in rolls]) for player in (0, 1)
    )
    assert sum(first) == pytest.approx(sum(second))
    assert sum(first) > 0


def test_the_luck_of_a_last_roll():
    now = Situation(home({5: 1, 2: 1}, {1: 1}), (6, 5))
    assert shipped_bot().luck(now) == pytest.approx(1 - 1 / 18)
    assert shipped_bot().luck(now.replace(dice=(2, 1))) == pytest.approx(-1 - 1 / 18)


def test_equity_and_match_chance_follow_the_moment_of_the_game():
    bot, now = shipped_bot(), Situation(home({5: 1, 2: 1}, {1: 1}), length=5, score=(3, 3))
    won, lost = bot.equity_table.chance(1, 2), bot.equity_table.chance(2, 1)
    assert bot.match_chance(now, bot.equity(now)) == pytest.approx(19 / 36)
    assert bot.match_chance(now, bot.equity(now.replace(doubled=True))) == pytest.approx(19 / 36)
    assert bot.match_chance(now, bot.equity(now.replace(dice=(6, 5)))) == pytest.approx(won)
    assert bot.match_chance(now, np.array([1.0, -1.0])) == pytest.approx([won, lost])
    before = Situation(START, length=7, score=(1, 4), opening=True)
    assert bot.match_chance(before, bot.equity(before)) == pytest.approx(bot.equity_table.chance(3, 6))
    assert bot.equity(Situation(START, opening=True)) == 0
