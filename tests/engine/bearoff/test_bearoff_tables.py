from functools import cache

import numpy as np
import pytest
from arena_helpers import needs_gnubg
from engine_examples import DICE, bearoff, key, mean_rolls
from slow_rules import random_boards, slow_plays

from bgai.arena.opponents.gnubg import Gnubg, cube_equities
from bgai.engine.bearoff import load_tables, solved_cube, with_bearoffs
from bgai.engine.bearoff.build import HOMES, find_bearoffs, home_boards
from bgai.game import Position, Situation
from bgai.rules import START, checkers_off, results


def never(boards):
    raise AssertionError("a bearoff reached the net")


look_up = with_bearoffs(never)


def random_bearoffs(seed, count, checkers):
    rng = np.random.default_rng(seed)

    def home():
        return 1 + rng.choice(6, rng.choice(checkers), p=rng.dirichlet(np.ones(6)))

    return np.array([bearoff(home(), home()) for _ in range(count)])


@cache
def plays(board, dice):
    return slow_plays(board, dice)


@cache
def without_doubling(board, cube):
    """Plain expectimax. `cube` is None (cubeless), 0 (centred), 1 (the mover's) or -1 (the opponent's)."""
    turned = cube and -cube
    return sum(chance * max(-value(after, turned) for after in plays(board, dice)) for dice, chance in DICE)


@cache
def value(board, cube):
    if min(board) == 0:
        return -1
    if cube in (0, 1):
        return max(without_doubling(board, cube), min(1, 2 * without_doubling(board, -1)))
    return without_doubling(board, cube)


@cache
def rolls_to_reach(board, checkers_left):
    """The mean rolls until only so many checkers are left, with the other side standing still."""
    mean = 1
    for dice, chance in DICE:
        results = [tuple(-count for count in reversed(after)) for after in plays(board, dice)]
        if all(sum(result[1:7]) > checkers_left for result in results):
            mean += chance * min(rolls_to_reach(result, checkers_left) for result in results)
    return mean


def test_every_home_has_its_own_number():
    boards = home_boards()
    assert len(np.unique(boards, axis=0)) == HOMES == 54_264
    assert boards[:, 1:7].min() == 0
    assert np.array_equal(find_bearoffs(boards)[1][:, 0], np.arange(HOMES))


def test_no_distribution_is_cut_short():
    for table in load_tables()[:2]:
        assert table.sum(axis=1) == pytest.approx(1, abs=1e-6)
        assert not table[:, -1].any()


def test_the_two_sided_table_is_brute_force():
    boards = random_bearoffs(0, 30, [1, 2, 2, 3])
    rows, equities = solved_cube(boards)
    assert list(rows) == list(range(30))
    expected = np.array([[without_doubling(key(board), cube) for cube in (None, 0, 1, -1)] for board in boards])
    assert 2 * look_up(boards)[:, 0] - 1 == pytest.approx(expected[:, 0], abs=1e-6)
    assert equities == pytest.approx(expected[:, 1:], abs=1e-6)
    assert np.ptp(expected, axis=1).max() > 0.1  # the sample has positions in which the cube matters


def test_the_one_sided_table_is_brute_force():
    boards = np.array([bearoff(mine, [1]) for mine in ([6, 6, 5, 2], [1] * 15, [1] * 9 + [2, 3, 3], [4] * 4 + [1])])
    assert mean_rolls(boards)[:, 0] == pytest.approx([rolls_to_reach(key(board), 0) for board in boards], abs=1e-5)


def test_saving_the_gammon_is_brute_force():
    boards = np.array([bearoff(mine, [1]) for mine in ([4] * 15, [5] * 8 + [3] * 7, [6] * 13 + [2, 1])])
    first_off = load_tables().first_off[find_bearoffs(boards)[1][:, 0]]
    means = first_off @ np.arange(first_off.shape[1])
    assert means == pytest.approx([rolls_to_reach(key(board), 14) for board in boards], abs=1e-6)


def test_gammon_chances_respect_who_is_on_roll():
    stuck, one_roll, two_rolls = [6] * 15, [1], [1] * 3
    misses = 19 / 36  # a checker on the 6-point comes off with 17 rolls
    outcomes = look_up(np.array([bearoff(stuck, one_roll), bearoff(one_roll, stuck), bearoff(two_rolls, stuck)]))
    expected = [[0, 0, 0, misses, 0], [1, 1, 0, 0, 0], [1, 1 / 6 + 5 / 6 * misses, 0, 0, 0]]
    assert outcomes == pytest.approx(np.array(expected), abs=1e-6)
    assert list(outcomes[:, 0]) == [0, 1, 1]


def test_outcomes_are_consistent():
    boards = random_bearoffs(1, 2000, [1, 2, 4, 6, 7, 12, 15, 15])
    win, win_gammon, _, lose_gammon, _ = look_up(boards).T
    assert ((win_gammon >= 0) & (win_gammon <= win) & (win <= 1) & (lose_gammon >= 0) & (lose_gammon <= 1 - win)).all()
    off = checkers_off(boards)
    assert not win_gammon[off[:, 1] > 0].any()
    assert not lose_gammon[off[:, 0] > 0].any()


def test_only_running_bearoffs_are_taken_from_the_net():
    crossed = bearoff([3, 22], [2, 20])  # both home boards hold checkers, but not only their owners'
    boards = np.array([*random_boards(2, 300), bearoff([], [3]), bearoff([3], []), crossed, START])
    is_bearoff = [board[7:].max() <= 0 <= board[:19].min() and board.min() < 0 < board.max() for board in boards]
    outcomes = with_bearoffs(lambda asked: np.full((len(asked), 5), 0.123, np.float32))(boards)
    assert any(is_bearoff)
    assert list((outcomes[:, 0] != np.float32(0.123)) & (results(boards) == 0)) == is_bearoff
    assert list(outcomes[-4:-2, 0]) == [1, 0]
    assert np.array_equal(outcomes[is_bearoff], look_up(boards[is_bearoff]))
    assert np.isnan(mean_rolls(boards[-2:])).all()


def test_other_boards_never_load_the_tables(monkeypatch):
    monkeypatch.setattr("bgai.engine.bearoff.load_tables", lambda: pytest.fail("the tables were loaded"))
    boards = START[None].copy()
    assert with_bearoffs(lambda asked: [[0.25, 0, 0, 0, 0]])(boards)[0, 0] == 0.25
    for outside in (boards, bearoff([1] * 7, [1])[None]):
        assert solved_cube(outside)[1].shape == (0, 3)


@needs_gnubg
@pytest.mark.parametrize("checkers", [range(1, 7), range(7, 16), [2, 3, 4, 15, 15]], ids=["few", "many", "gammons"])
def test_chances_agree_with_gnubg(checkers):
    boards = random_bearoffs(3, 300, checkers)
    with Gnubg() as gnubg:
        assert look_up(boards) == pytest.approx(gnubg.evaluate(boards), abs=2e-4)


@needs_gnubg
def test_cubeful_equities_agree_with_gnubg():
    boards = random_bearoffs(4, 40, [3, 4, 5, 6])
    owners = (None, 1, 0)
    situations = [Situation(Position.from_board(board), cube_owner=owner) for board in boards for owner in owners]
    assert solved_cube(boards)[1].ravel() == pytest.approx(cube_equities(situations, plies=0)[:, 0], abs=2e-4)
