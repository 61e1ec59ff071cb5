import numpy as np
import pytest
from slow_rules import random_boards, slow_plays

from bgai import rules
from bgai.errors import InputError, PositionError
from bgai.rules.board import any_race


def board(mine, theirs):
    """Each side's checkers by its own point numbers."""
    boards = np.zeros((1, 32), np.int8)
    for point, count in mine.items():
        boards[0, point] = count
    for point, count in theirs.items():
        boards[0, 25 - point] = -count
    return boards


def test_plays_equal_the_slow_generators_on_random_boards():
    boards = random_boards(1, 6000)
    rolls = rules.throw(np.random.default_rng(2), len(boards))
    after, offsets = rules.legal_plays(boards, rolls)
    rules.checked_boards(after)
    for i, roll in enumerate(rolls.tolist()):
        found = [tuple(row[:26]) for row in after[offsets[i] : offsets[i + 1]].tolist()]
        assert sorted(found) == sorted(slow_plays(boards[i], roll)), (boards[i], roll)


def test_the_buffer_grows_for_boards_with_thousands_of_plays():
    spread = board(dict.fromkeys([*range(2, 24, 2), 24, 23, 21, 19], 1), {25: 1})
    after, offsets = rules.legal_plays(spread.repeat(5, axis=0), [(1, 1)] * 5)
    assert np.diff(offsets).tolist() == [len(slow_plays(spread[0], (1, 1)))] * 5
    assert offsets[1] > 1500
    assert (after[: offsets[1]] == after[offsets[4] :]).all()


def test_nobody_moves_in_a_finished_game():
    lost = board({6: 15}, {})
    assert (rules.legal_plays(lost, [(6, 5)])[0] == rules.flip(lost)).all()


@pytest.mark.parametrize(("loser", "points"), [({6: 14}, 1), ({18: 15}, 2), ({19: 1, 6: 14}, 3), ({25: 15}, 3)])
def test_results(loser, points):
    assert rules.results(np.concatenate([board(loser, {}), board({}, loser)])).tolist() == [-points, points]


def test_counts_of_the_start_and_of_a_race():
    boards = np.concatenate([rules.START[None], board({12: 2}, {12: 1, 3: 2}), board({13: 1}, {13: 1})])
    assert rules.pip_counts(boards).tolist() == [[167, 167], [24, 18], [13, 13]]
    assert rules.checkers_off(boards).tolist() == [[0, 0], [13, 12], [14, 14]]
    assert rules.has_contact(boards).tolist() == [True, False, True]
    assert [any_race(part) for part in (boards, boards[1:2], boards[::2], boards[:0])] == [True, True, False, False]
    assert not rules.results(boards).any()


def test_distinct_keeps_each_board_once():
    boards = random_boards(3, 300)[np.random.default_rng(0).integers(300, size=2000)]
    unique, inverse = rules.distinct(boards)
    assert len(unique) == len(np.unique(boards, axis=0))
    assert (unique[inverse] == boards).all()


def test_opening_rolls_are_the_fifteen_without_doubles():
    rolls = rules.throw_opening(np.random.default_rng(0), 500).tolist()
    assert {tuple(roll) for roll in rolls} == {(high, low) for high in range(1, 7) for low in range(1, high)}


@pytest.mark.parametrize("rolls", [[(0, 1)], [(7, 1)], [(257, 1)], [(1.0, 2.0)], [(1, 2), (3, 4)], []])
def test_bad_rolls_are_refused(rolls):
    with pytest.raises(InputError):
        rules.legal_plays(rules.START[None], rolls)


@pytest.mark.parametrize("boards", [board({6: 16}, {6: 1}), board({}, {}), board({0: 1}, {6: 1}), np.zeros((1, 26))])
def test_impossible_boards_are_refused(boards):
    with pytest.raises(PositionError):
        rules.checked_boards(boards)


@pytest.mark.parametrize("count", [-128, -16, 16, 127])
def test_a_count_that_would_wrap_a_sum_is_refused(count):
    board = np.zeros((1, 32), np.int8)
    board[0, [5, 7]] = count
    with pytest.raises(rules.PositionError, match=f"a side has {2 * abs(count)} checkers"):
        rules.checked_boards(board)
