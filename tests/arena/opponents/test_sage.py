import importlib.util
import pickle
import sys

import numpy as np
import pytest
from slow_rules import random_boards

from bgai import Position, Situation, rules
from bgai.arena import GreedyAgent, duel, play_matches
from bgai.arena.opponents.sage import Sage
from bgai.errors import InputError
from bgai.extras import MissingExtraError

needs_sage = pytest.mark.skipif(importlib.util.find_spec("bgsage") is None, reason='needs pip install ".[sage]"')


def position(mine, theirs):
    board = np.zeros(26, np.int8)
    board[list(mine)], board[list(theirs)] = list(mine.values()), [-count for count in theirs.values()]
    return Position.from_board(board)


def test_bad_plies_and_a_missing_package_are_explained(monkeypatch):
    with pytest.raises(InputError, match="from 0 to 3"):
        Sage(4)
    monkeypatch.setitem(sys.modules, "bgsage", None)
    with pytest.raises(MissingExtraError, match=r"\[sage\]"):
        Sage()


@needs_sage
@pytest.mark.parametrize("plies", [0, 1])
def test_it_makes_the_five_point_also_in_a_worker(plies):
    start, sage = Position.start(), pickle.loads(pickle.dumps(Sage(plies)))
    wanted = start.parse_play("8/5 6/5", (3, 1)).after.board
    assert (sage(rules.START[None], np.int8([(3, 1)])) == wanted).all()
    assert (sage.plays([Situation(start, (3, 1), length=7, score=(2, 4))]) == wanted).all()


@needs_sage
def test_it_plays_legally_from_the_bar_and_in_bearoffs_and_wins():
    boards = random_boards(2, 150)
    assert Sage()(boards, rules.throw(np.random.default_rng(0), len(boards))).shape == boards.shape
    assert duel(Sage(), GreedyAgent(), 20, seed=1).points_per_game > 0.5
    assert play_matches(Sage(), GreedyAgent(), 4, 3, seed=1).win_rate >= 0.75


@needs_sage
@pytest.mark.parametrize("on_roll", [0, 1])
def test_it_knows_whose_score_is_whose(on_roll):
    """With 19 rolls of 36 to win on the last roll, a money double is a take. Six of 36 is a double only from behind."""
    close, poor = position({5: 1, 2: 1}, {24: 1}), position({6: 1, 5: 1}, {24: 1})
    assert Sage(1).doubles([Situation(each, on_roll=on_roll) for each in (close, poor)]) == [True, False]
    sure = position({1: 1, 2: 1}, {24: 1})
    assert Sage(1).takes([Situation(each, on_roll=on_roll) for each in (close, sure)]) == [True, False]
    behind, ahead = (score[:: -1 if on_roll else 1] for score in ((0, 5), (5, 0)))
    owned = {"on_roll": on_roll, "length": 7, "cube": 2, "cube_owner": on_roll}
    assert Sage(1).doubles([Situation(poor, score=score, **owned) for score in (behind, ahead)]) == [True, False]


@needs_sage
def test_a_batch_of_cube_questions_gets_the_answers_of_single_ones():
    stakes = [{}, {"cube": 2, "cube_owner": 1, "on_roll": 1}, {"length": 7, "score": (2, 4)}, {"jacoby": True}]
    positions = [*Position.from_boards(random_boards(4, 19)), position({5: 1, 2: 1}, {24: 1})]
    asked = [Situation(each, **stakes[i % 4]) for i, each in enumerate(reversed(positions))]
    for batched, single in zip(Sage()._cube_actions(asked), map(Sage()._cube_action, asked), strict=True):
        assert (batched.should_double, batched.should_take) == (single.should_double, single.should_take)
        assert (batched.equity_nd, batched.equity_dt) == pytest.approx((single.equity_nd, single.equity_dt), abs=1e-4)
