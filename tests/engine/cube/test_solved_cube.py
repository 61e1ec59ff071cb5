"""Short bearoffs at a score, against a solver that knows nothing of ladders, lanes or homes."""

from functools import cache

import numpy as np
import pytest
from engine_examples import DICE, bearoff, key, shipped_bot
from slow_rules import slow_plays

from bgai import Bot, Position, Situation
from bgai.engine.bearoff import running_bearoffs, solver
from bgai.engine.cube.equity_table import EquityTable
from bgai.engine.cube.solved import is_solved

plays = cache(slow_plays)

BEAROFFS = [
    ([1, 2, 4, 4], [4, 5, 6]),
    ([1, 1, 2, 2, 2, 3], [1, 1, 1, 1, 2, 3]),
    ([1, 1, 1, 1, 2, 6], [1, 2, 2, 2, 2, 2]),
    ([6, 6], [5, 4]),
    ([2, 5], [6]),
    ([1, 1, 1, 1, 1, 1], [2, 3, 3, 4]),
]
STAKES = [
    {"length": 7, "score": (0, 3), "cube": 2, "cube_owner": 1},
    {"length": 7, "score": (5, 3)},
    {"length": 5, "score": (4, 1)},
    {"length": 5, "score": (4, 1), "crawford": True},
    {"length": 25, "score": (2, 9), "cube": 2, "cube_owner": 0},
    {"length": 17, "score": (0, 0)},
    {"max_cube": 2},
]


@cache
def won(needs, points):
    """The chance to win the match, or for money the points."""
    if needs is None:
        return points
    return 2 * shipped_bot().equity_table.chance(needs[0] - points, needs[1], min(needs) == 1) - 1


@cache
def rolling(board, needs, cube, owner, limit):
    """`owner` is 1 for the player on roll, -1 for the other and 0 for neither."""
    turned = needs and needs[::-1], cube, -owner, limit
    return sum(chance * max(-deciding(after, *turned) for after in plays(board, dice)) for dice, chance in DICE)


@cache
def deciding(board, needs, cube, owner, limit):
    if min(board) == 0:
        return -won(needs and needs[::-1], cube)
    value = rolling(board, needs, cube, owner, limit)
    if owner >= 0 and cube < limit and (needs is None or cube < needs[0]):
        return max(value, min(won(needs, cube), rolling(board, needs, 2 * cube, -1, limit)))
    return value


def brute_force(now):
    """No double and double/take, as the bot gives them."""
    needs, owner = now.away if now.length else None, {None: 0, 1: 1, 0: -1}[now.cube_owner]
    board, limit = key(now.position.board), 1 if now.crawford else now.max_cube
    values = np.array([rolling(board, needs, now.cube, owner, limit), rolling(board, needs, 2 * now.cube, -1, limit)])
    win, loss = won(needs, now.cube), -won(needs and needs[::-1], now.cube)
    return (2 * values - win - loss) / (win - loss)


@pytest.mark.parametrize("stakes", STAKES, ids=str)
def test_cube_decisions_are_brute_force(stakes):
    for mine, theirs in BEAROFFS:
        now = Situation(Position.from_board(bearoff(mine, theirs)), **stakes)
        no_double, taken = brute_force(now)
        for decision in (shipped_bot().cube_decision(now, plies) for plies in (0, 2)):
            assert decision.no_double == pytest.approx(no_double, abs=1e-5)
            assert not now.may_double or decision.double_take == pytest.approx(taken, abs=1e-5)


def test_plays_are_brute_force_for_the_other_side_too():
    now = Situation(Position.from_board(bearoff([1, 2, 4, 4], [4, 5, 6])), (2, 1), length=7, score=(5, 3))
    for ranked in shipped_bot().rank_plays(now, 0):
        value = -deciding(key(ranked.play.after.board), (2, 4), 1, 0, now.max_cube)
        assert 2 * shipped_bot().match_chance(now, ranked.equity) - 1 == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize("plies", [0, 1, 2])
def test_two_redoubles_that_janowskis_model_gets_wrong(plies):
    """The first is so close that the table decides it, so the four entries that it depends on are fixed here."""
    entries = {(6, 3, False): 0.28508, (5, 4, False): 0.42305, (6, 1, False): 0.11091, (5, 2, False): 0.25237}
    bot = Bot(shipped_bot().net, met=EquityTable.from_entries("fixed", entries))
    many = bot.cube_decision(Situation.from_id("XGID=-EE----------------a-b-da-:1:1:1:00:2:1:0:7:10"), plies)
    assert (many.no_double, many.double_take) == pytest.approx((0.677, 0.668), abs=1e-3)
    now = Situation.from_id("XGID=-AA-B--------------aaa----:1:1:1:00:3:0:0:7:10")
    few = shipped_bot().cube_decision(now, plies)
    assert few.verdict == "No redouble, take"
    assert (few.no_double, few.double_take) == pytest.approx(brute_force(now), abs=1e-5)


@pytest.mark.parametrize("plies", [0, 2])
def test_a_long_bearoff_is_solved_at_the_root(plies):
    """Money with a distant limit on the cube goes to the solver, and must all but agree with the stored table."""
    bot, money = shipped_bot(), Situation(Position.from_board(bearoff([2, 3, 4, 5, 5, 6], [3, 3, 4, 4, 5])))
    limited = money.replace(max_cube=32)
    assert not is_solved(money.position.board[None].copy(), bot.prices([limited]))[0]
    solved, stored = bot.cube_decision(limited, plies), bot.cube_decision(money, 0)
    assert (solved.no_double, solved.double_take) == pytest.approx((stored.no_double, stored.double_take), abs=5e-4)


def test_a_full_memo_starts_afresh():
    homes = running_bearoffs(np.array([bearoff(*each) for each in BEAROFFS]))[1]
    wins, access = np.outer(2.0 ** np.arange(7), [1, 0.9]), np.ones((7, 2), bool)
    roomy, crowded = solver._Memo(), solver._Memo()
    crowded._used[0] = solver._CAPACITY - 500
    assert (crowded.values(homes, wins, access, 0) == roomy.values(homes, wins, access, 0))[:, :7].all()
    assert crowded._used[0] < solver._CAPACITY - 500
