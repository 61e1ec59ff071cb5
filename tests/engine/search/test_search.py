import tracemalloc

import numpy as np
import pytest
from engine_examples import by_race_and_blots, game_boards, home

from bgai import Bot, Position, Situation
from bgai.engine.bearoff import solved_cube, with_bearoffs
from bgai.engine.cube.model import Janowski
from bgai.engine.cube.stakes import Prices
from bgai.engine.search import lookahead as search_module
from bgai.engine.search.lookahead import Search
from bgai.net import random_net
from bgai.net.evaluator import as_evaluator
from bgai.net.outcomes import equity, invert
from bgai.rules import ROLL_COUNTS, ROLLS, START, distinct, legal_plays, results

SEARCH = Search(as_evaluator(by_race_and_blots))
BOT = Bot(random_net(0))
SMALL = home({13: 1, 6: 1, 3: 1}, {20: 1, 4: 2})


def best_child(board, roll, weights):
    after = legal_plays(board[None], roll[None])[0]
    return after[(invert(by_race_and_blots(after)) * weights).sum(axis=1).argmax()]


def slow_outcomes(board, plies):
    if plies == 0 or results(board[None])[0]:
        return by_race_and_blots(board[None])[0].astype(float)
    children = [best_child(board, roll, np.float32([2, 1, 1, -1, -1])) for roll in ROLLS]
    return invert(ROLL_COUNTS @ np.array([slow_outcomes(child, plies - 1) for child in children]) / 36)


def slow_no_double(now, plies, root):
    """In points or match winning chances, one state of the cube at a time. Plays are chosen at the root's cube."""
    board = now.position.board[None].copy()
    if plies == 0 or now.position.result:
        return absolute(now, SEARCH.cube(board, SEARCH.evaluator.evaluation(board), BOT.prices([now]))[0, 0, 0])
    weights, total = BOT.prices([root]).weights[0, int(now.on_roll != root.on_roll)], 0.0
    for roll, count in zip(ROLLS, ROLL_COUNTS, strict=True):
        child = now.replace(position=Position.from_board(best_child(board[0], roll, weights)), on_roll=1 - now.on_roll)
        value = slow_no_double(child, plies - 1, root)
        if child.may_double:
            taken = slow_no_double(child.replace(cube=2 * now.cube, cube_owner=now.on_roll), plies - 1, root)
            value = max(value, min(taken, absolute(child, 1.0)))
        total -= count * value / 36
    return total


def absolute(now, value):
    return 2 * BOT.match_chance(now, value) - 1 if now.length else now.cube * value


@pytest.mark.parametrize("plies", [0, 1, 2])
def test_lookahead_is_the_mean_over_the_rolls_of_the_best_play(plies):
    boards = np.concatenate([game_boards(3)[0], SMALL.board[None], home({1: 1}, {2: 15}).board[None]])
    expected = np.array([slow_outcomes(board, plies) for board in boards])
    assert SEARCH.outcomes(boards, plies) == pytest.approx(expected, abs=1e-6)


def test_three_plies_are_two_plies_after_each_roll():
    children = np.array([best_child(SMALL.board.copy(), roll, np.float32([2, 1, 1, -1, -1])) for roll in ROLLS])
    expected = invert(ROLL_COUNTS @ SEARCH.outcomes(children, 2) / 36)
    assert SEARCH.outcomes(SMALL.board[None], 3)[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "stakes",
    [
        {},
        {"jacoby": True},
        {"cube": 2, "cube_owner": 1},
        {"cube": 2, "cube_owner": 0, "max_cube": 4},
        {"length": 7, "score": (1, 4)},
        {"length": 7, "score": (6, 2)},
        {"length": 7, "score": (6, 2), "crawford": True},
    ],
)
def test_the_cubeful_search_tries_every_double_on_the_way(stakes):
    now = Situation(home({13: 1, 9: 2, 6: 3, 2: 1}, {20: 1, 6: 3, 4: 4}), **stakes)
    values = SEARCH.values(now.position.board[None], BOT.prices([now]), 2).no_double[0]
    assert absolute(now, values[0, 0]) == pytest.approx(slow_no_double(now, 2, now), abs=1e-5)
    if now.may_double:
        taken = now.replace(cube=2 * now.cube, cube_owner=0)
        assert absolute(now, values[1, 1]) == pytest.approx(slow_no_double(taken, 2, now), abs=1e-5)


@pytest.mark.parametrize("plies", [0, 1, 2, 3])
def test_the_last_rolls_have_their_exact_cube_values_at_any_depth(plies):
    position = home({5: 1, 3: 1, 2: 1}, {6: 1, 2: 2})
    boards = np.tile(position.board, (3, 1))
    states = [Situation(position), *(Situation(position, cube=2, cube_owner=owner) for owner in (1, 0))]
    values = Search(with_bearoffs(by_race_and_blots)).values(boards, BOT.prices(states), plies).no_double
    exact = solved_cube(boards)[1][0]
    assert values[:, 0, 0] == pytest.approx(exact, abs=2e-3 if plies else 1e-6)
    assert values[0, 1, 1] == pytest.approx(2 * exact[2], abs=2e-3)


def test_without_a_cube_the_value_is_the_cubeless_equity():
    boards = game_boards(10)[0]
    outcomes, values = SEARCH.values(boards, Prices.cubeless(10), 1)
    assert values[:, 0, 0] == pytest.approx(equity(outcomes), abs=1e-6)


def test_a_value_does_not_depend_on_its_batch(monkeypatch):
    positions = [Position.from_board(board) for board in game_boards(6)[0]]
    situations = [Situation(each, length=length) for each in positions for length in (0, 3)]
    together = BOT.cube_decisions(situations, 2)
    monkeypatch.setattr(search_module, "BATCH", 5)
    assert [BOT.cube_decision(each, 2) for each in situations] == together == BOT.cube_decisions(situations, 2)


def scored(boards, plies):
    seen = []
    Search(as_evaluator(lambda batch: seen.append(batch) or by_race_and_blots(batch))).outcomes(boards, plies)
    return seen


@pytest.mark.parametrize("plies", [0, 1, 2])
def test_repeated_positions_are_scored_once(plies):
    once, repeated = scored(START[None], plies), scored(np.tile(START, (50, 1)), plies)
    assert list(map(len, repeated)) == list(map(len, once)) == [len(distinct(batch)[0]) for batch in once]


def test_memory_does_not_grow_with_the_number_of_positions(monkeypatch):
    monkeypatch.setattr(search_module, "BATCH", 8)
    boards, peaks = game_boards(800)[0], []
    BOT.search.outcomes(boards, 1)  # whatever is loaded on first use must not count
    for count in (200, 800):
        tracemalloc.start()
        BOT.search.outcomes(boards[:count], 1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_the_tables_and_the_race_model_can_each_be_left_out():
    net, boards = BOT.net, np.array([home({6: 2, 2: 1}, {5: 3}).board, home({12: 8}, {11: 8}).board])
    for options, expected in [({"race_model": True}, [0, 0]), ({}, [0, 1]), ({"tables": False}, [1, 1])]:
        from_the_net = Search.of(net, **options).outcomes(boards, 0)[:, 0] == net(boards)[:, 0]
        assert from_the_net.tolist() == expected
    prices = BOT.prices([Situation(Position.start(), length=5)] * 2)
    unsolved = Search.of(net, tables=False).values(boards, prices, 0).no_double
    assert np.array_equal(unsolved, Janowski()(boards, net.evaluation(boards), prices))
