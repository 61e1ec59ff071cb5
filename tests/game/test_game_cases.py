"""Scoring, the Crawford rule, IDs and the cube, on positions where other programs have gone wrong."""

from functools import cache

import pytest
from game_examples import read_cases

from bgai import Bot
from bgai.errors import PositionError
from bgai.game import ActionError, Match, Position, Situation

CASES = read_cases("game-cases.jsonl")
bot = cache(Bot.load)


def after_its_play(case):
    match = Match.from_situation(Situation.from_id(case["xgid"]))
    match.play(match.situation.position.parse_play(case["play"], match.situation.dice))
    return match


def scoring(case):
    match = after_its_play(case)
    assert (match.games[0].result.winner, match.games[0].result.points) == (1, case["points"])
    assert match.score == (0, case["points"])


def match_not_over(case):
    match = after_its_play(case)
    assert not match.is_over
    assert list(reversed(match.score)) == case["score_after"]  # an XGID's bottom player is player 1
    match.open((3, 1))
    assert match.situation.crawford == case["next_game_crawford"]


def gammon_not_certain(case):
    situation = Situation.from_id(case["xgid"])
    win, _, _, lose_gammon, _ = bot().evaluate([situation.position], plies=2)[0]
    assert (win, lose_gammon) == pytest.approx((case["p_win"], case["p_lose_gammon"]), abs=1e-4)
    assert bot().resignation(situation) == 0


def same_position_either_side(case):
    situations = [Situation.from_id(xgid) for xgid in case["xgids"]]
    assert {situation.on_roll for situation in situations} == {0, 1}
    for situation, xgid in zip(situations, case["xgids"], strict=True):
        assert (situation.position.id, situation.xgid) == (case["position_id"], xgid)
        assert situation.score[situation.on_roll] == case["mover_score"]
        assert situation.score[1 - situation.on_roll] == case["opponent_score"]
    assert bot().rank_plays(situations[0], 0) == bot().rank_plays(situations[1], 0)


def cube_owner_matters(case):
    equities = {}
    for owner, match_id in case["match_ids"].items():
        situation = Situation.from_id(f"{case['position_id']}:{match_id}")
        mover = situation.on_roll
        assert situation.cube_owner == {"centred": None, "mover": mover, "opponent": 1 - mover}[owner]
        equities[owner] = bot().cube_decision(situation, 0).no_double
    assert equities == pytest.approx(case["gnubg_0ply_no_double_equity"], abs=0.05)
    assert equities["mover"] > equities["centred"] > equities["opponent"]


def too_good(case):
    decision = bot().cube_decision(Situation.from_id(case["xgid"]))
    assert decision.verdict.lower().replace(" to double", "") == case["decision"]
    assert (decision.double, decision.take) == (False, False)


def illegal_position_ids(case):
    for text in case["position_ids"]:
        with pytest.raises(PositionError, match="impossible"):
            Position.from_id(text)


def value_sanity(case):
    wins = bot().evaluate([Position.from_id(text) for text in case["p_win"]])[:, 0]
    assert wins.tolist() == pytest.approx(list(case["p_win"].values()), abs=1e-4)


def crawford(case):
    with pytest.raises(ActionError, match="Crawford"):
        Match.from_situation(Situation.from_id(case["double_refused"])).double()
    match = Match.from_situation(Situation.from_id(case["double_allowed"]))
    match.double()
    assert match.phase == "doubled"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_game_case(case):
    globals()[case["kind"]](case)
