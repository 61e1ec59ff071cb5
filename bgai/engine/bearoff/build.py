"""Numbering the home boards, and computing the bearoff tables from the rules."""

import multiprocessing
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from bgai.rules import BOARD_SIZE, CHECKERS, HOME_POINTS, ROLL_COUNTS, ROLLS, Boards, legal_plays
from bgai.rules.compiler import bare_kernel, kernel
from bgai.rules.simd import maximum

SOLVED_CHECKERS = 6
HOMES = comb(CHECKERS + HOME_POINTS, HOME_POINTS)
SOLVED_HOMES = comb(SOLVED_CHECKERS + HOME_POINTS, HOME_POINTS)
FIRST_FULL_HOME = comb(CHECKERS - 1 + HOME_POINTS, HOME_POINTS)  # from this number on, no checker is off
ROLLS_TO_FINISH = 32
ROLLS_TO_FIRST_OFF = 12
CUBELESS, CENTRED, MINE, OPPONENTS = range(4)

# A home's number is the sum, over its points, of _RANKS[point - 1, checkers on that point or higher]. So homes with
# fewer checkers come first, and every play lowers the number: one pass in order fills a table.
_RANKS = np.array(
    [[comb(count + above, above + 1) for count in range(CHECKERS + 1)] for above in reversed(range(HOME_POINTS))]
)
_HOMES_A_STEP = 512
_WEIGHTS = ROLL_COUNTS / 36  # in double precision


class Tables(NamedTuple):
    finish: NDArray[np.float32]  # [home, n]: the chance of needing exactly n rolls to bear off
    first_off: NDArray[np.float32]  # [home, n]: the same for the first checker, played to save the gammon
    solved: NDArray[np.float32]  # [home on roll, other home, cube]: money equity without doubling this turn


def find_bearoffs(boards: Boards) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The K rows in which both sides are home, and [K, 2] their homes' numbers, the side on roll first."""
    rows, homes = np.empty(len(boards), np.int64), np.empty((len(boards), 2), np.int64)
    found = _number_homes(boards, rows, homes)
    return rows[:found], homes[:found]


@bare_kernel
def _number_homes(boards: Boards, rows: NDArray[np.int64], homes: NDArray[np.int64]) -> int:
    found = 0
    for row in range(len(boards)):
        outside = boards[row, 0] | boards[row, 25]
        for point in range(HOME_POINTS + 1, 25 - HOME_POINTS):
            outside |= boards[row, point]
        if outside:
            continue
        mine = theirs = my_home = their_home = 0
        for point in range(HOME_POINTS, 0, -1):
            mine += boards[row, point]
            theirs -= boards[row, 25 - point]
            if boards[row, point] < 0 or boards[row, 25 - point] > 0 or maximum(mine, theirs) > CHECKERS:
                break
            my_home += _RANKS[point - 1, mine]
            their_home += _RANKS[point - 1, theirs]
        else:
            rows[found] = row
            homes[found, 0] = my_home
            homes[found, 1] = their_home
            found += 1
    return found


def home_boards() -> Boards:
    """Every home in the order of its number, on roll against a single checker."""
    boards = np.zeros((HOMES, BOARD_SIZE), np.int8)
    boards[:, 24] = -1
    rest = np.arange(HOMES)
    for point in range(1, HOME_POINTS + 1):
        here_or_higher = np.searchsorted(_RANKS[point - 1], rest, side="right") - 1
        rest -= _RANKS[point - 1, here_or_higher]
        boards[:, point] = here_or_higher
        if point > 1:
            boards[:, point - 1] -= boards[:, point]
    return boards


def build_tables() -> Tables:
    finish = np.zeros((HOMES, ROLLS_TO_FINISH))
    first_off = np.zeros((HOMES, ROLLS_TO_FIRST_OFF))
    solved = np.zeros((SOLVED_HOMES, SOLVED_HOMES, 4))
    finish[0, 0] = first_off[:FIRST_FULL_HOME, 0] = 1
    solved[0], solved[:, 0] = 1, -1
    mean_finish, mean_first_off = np.zeros((2, HOMES))
    boards = home_boards()
    quiet = True if multiprocessing.parent_process() else None  # None: only on a terminal
    with tqdm(total=HOMES - 1, desc="Computing the bearoff tables", unit=" homes", leave=False, disable=quiet) as bar:
        _fill_solved(solved, *successors_of(boards[:SOLVED_HOMES]), _WEIGHTS)
        for first in range(1, HOMES, _HOMES_A_STEP):
            step = boards[first : first + _HOMES_A_STEP]
            successors, offsets = successors_of(step)
            _fill_rolls(finish, mean_finish, first, successors, offsets, _WEIGHTS)
            _fill_rolls(first_off, mean_first_off, first, successors, offsets, _WEIGHTS)
            bar.update(len(step))
    return Tables(*(table.astype(np.float32) for table in (finish, first_off, solved)))


def successors_of(boards: Boards) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The homes that each board can reach: with roll r, board i owns the slice from offsets[21 * i + r]."""
    after, offsets = legal_plays(np.repeat(boards, len(ROLLS), axis=0), np.tile(ROLLS, (len(boards), 1)))
    return find_bearoffs(after)[1][:, 1].copy(), offsets


@kernel
def _fill_rolls(
    chances: NDArray[np.float64],
    means: NDArray[np.float64],
    first: int,
    successors: NDArray[np.int64],
    offsets: NDArray[np.int64],
    weights: NDArray[np.float64],
) -> None:
    """The distribution of the rolls that homes from `first` on need, each roll played for the lowest mean."""
    for pair in range(len(offsets) - 1):
        home, weight = first + pair // len(weights), weights[pair % len(weights)]
        if chances[home, 0]:
            continue
        best = successors[offsets[pair]]
        for play in range(offsets[pair] + 1, offsets[pair + 1]):
            if means[successors[play]] < means[best]:
                best = successors[play]
        means[home] += weight * (1 + means[best])
        for rolls in range(1, chances.shape[1]):
            chances[home, rolls] += weight * chances[best, rolls - 1]


@kernel
def _fill_solved(
    equities: NDArray[np.float64],
    successors: NDArray[np.int64],
    offsets: NDArray[np.int64],
    weights: NDArray[np.float64],
) -> None:
    """Both sides play perfectly for each position of the cube. Both have a checker off, so there are no gammons."""
    size = len(equities)
    for total in range(2, 2 * size - 1):
        for mine in range(max(1, total - size + 1), min(total, size)):
            theirs = total - mine
            for roll in range(len(weights)):
                pair = mine * len(weights) + roll
                cubeless = centred = owned = unowned = 1.0  # the least that the opponent can be held to
                for play in range(offsets[pair], offsets[pair + 1]):
                    left = successors[play]
                    doubled = min(1.0, 2 * equities[theirs, left, OPPONENTS])
                    cubeless = min(cubeless, equities[theirs, left, CUBELESS])
                    centred = min(centred, max(equities[theirs, left, CENTRED], doubled))
                    owned = min(owned, max(equities[theirs, left, MINE], doubled))
                    unowned = min(unowned, equities[theirs, left, OPPONENTS])
                equities[mine, theirs, CUBELESS] -= weights[roll] * cubeless
                equities[mine, theirs, CENTRED] -= weights[roll] * centred
                equities[mine, theirs, MINE] -= weights[roll] * unowned
                equities[mine, theirs, OPPONENTS] -= weights[roll] * owned
