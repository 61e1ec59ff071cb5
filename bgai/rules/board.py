"""Boards, and what can be read off them.

A board is 32 int8 values, seen by the player on roll: his points 1 to 24 (his checkers positive, the opponent's
negative), his bar at 25, and the opponent's bar at 0. The last six are zero, so that a board fills one SIMD register.
"""

import numpy as np
from numpy.typing import NDArray

from bgai.errors import PositionError
from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.simd import Vector, bits, lane, load, maximum, real, reinterpret, shuffling, store, total

Boards = NDArray[np.int8]

BOARD_SIZE = 32
SLOTS = 26
OPPONENT_BAR = 0
BAR = 25
CHECKERS = 15
HOME_POINTS = 6

START = np.zeros(BOARD_SIZE, np.int8)
START[[24, 13, 8, 6]] = 2, 5, 3, 5
START[[1, 12, 17, 19]] = -2, -5, -3, -5
START.flags.writeable = False

_INT8 = np.dtype(np.int8)
_HOME_AND_BAR = 0b1111111 << 19  # where a loser's checker makes it a backgammon
_mirrored = shuffling([*reversed(range(SLOTS)), *range(SLOTS, BOARD_SIZE)])


def as_boards(boards: Boards) -> Boards:
    """Boards as the kernels need them. One type of array means one compilation. See also `checked_boards`."""
    if not isinstance(boards, np.ndarray) or boards.dtype != _INT8 or boards.shape[1:] != (BOARD_SIZE,):
        raise PositionError(f"boards must be an int8 array of shape (N, {BOARD_SIZE})")
    return boards if boards.flags.carray else boards.copy()


@inlined
def board_at(boards: Boards, index: int) -> Vector:
    return load(boards, index * BOARD_SIZE, BOARD_SIZE)


@inlined
def turned(board: Vector) -> Vector:
    return 0 - _mirrored(board)


@inlined
def points_lost(board: Vector) -> int:
    if total(maximum(board, 0)) < CHECKERS:
        return 1
    return 3 if bits(board > 0) & _HOME_AND_BAR else 2


@inlined
def result_of(board: Vector) -> int:
    if bits(board < 0) == 0:
        return -points_lost(board)
    if bits(board > 0) == 0:
        return points_lost(turned(board))
    return 0


@bare_kernel
def _flip(boards: Boards, out: Boards) -> None:
    for i in range(len(boards)):
        store(out, i * BOARD_SIZE, turned(board_at(boards, i)))


@bare_kernel
def _results(boards: Boards, out: NDArray[np.int8]) -> None:
    for i in range(len(boards)):
        out[i] = result_of(board_at(boards, i))


@bare_kernel
def _tally(boards: Boards, pips: NDArray[np.int64], off: NDArray[np.int64]) -> None:
    for i in range(len(boards)):
        my_pips = their_pips = mine = theirs = 0
        for point in range(SLOTS):
            count = boards[i, point]
            my_pips += maximum(count, 0) * point
            their_pips += maximum(-count, 0) * (BAR - point)
            mine += maximum(count, 0)
            theirs += maximum(-count, 0)
        pips[i, 0], pips[i, 1] = my_pips, their_pips
        off[i, 0], off[i, 1] = CHECKERS - mine, CHECKERS - theirs


@inlined
def in_contact(board: Vector) -> bool:
    theirs = bits(board < 0)
    return theirs != 0 and bits(board > 0) > theirs & -theirs


@bare_kernel
def _contact(boards: Boards, out: NDArray[np.bool_]) -> None:
    for i in range(len(boards)):
        out[i] = in_contact(board_at(boards, i))


@bare_kernel
def _races(boards: Boards) -> int:
    count = 0
    for i in range(len(boards)):
        count += not in_contact(board_at(boards, i))
    return count


@bare_kernel
def _first_copies(
    boards: Boards, table: NDArray[np.int32], first: NDArray[np.int64], inverse: NDArray[np.int64]
) -> int:
    """`table` starts as all -1, and its size is a power of two."""
    count = 0
    for i in range(len(boards)):
        board, key = board_at(boards, i), np.uint64(0)
        for word in range(4):
            key = (key ^ lane(reinterpret(board, np.uint64), word)) * np.uint64(0x9E3779B97F4A7C15)
            key ^= key >> np.uint64(32)
        slot = np.int64(key) & (len(table) - 1)
        while table[slot] >= 0 and bits(board_at(boards, first[table[slot]]) != board):
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot], first[count] = count, i
            count += 1
        inverse[i] = table[slot]
    return count


@bare_kernel
def _faults(boards: Boards) -> tuple[bool, bool, bool, int]:
    """Whether any board has padding in use, a checker on the wrong bar, or no checkers; and the most of any side."""
    padding = wrong_bar = empty = False
    most = 0
    for i in range(len(boards)):
        counts = real(board_at(boards, i))  # int8 sums would wrap
        padding |= bits(counts != 0) >> SLOTS != 0
        wrong_bar |= (boards[i, BAR] < 0) | (boards[i, OPPONENT_BAR] > 0)
        empty |= bits(counts != 0) == 0
        most = maximum(most, np.int64(maximum(total(maximum(counts, 0)), total(maximum(0 - counts, 0)))))
    return padding, wrong_bar, empty, most


def flip(boards: Boards) -> Boards:
    """The same checkers with the other player on roll."""
    boards = as_boards(boards)
    out = np.empty_like(boards)
    _flip(boards, out)
    return out


def results(boards: Boards) -> NDArray[np.int8]:
    """[N] points won by the side on roll: 0 while the game runs, then ±1, ±2 (gammon) or ±3 (backgammon)."""
    out = np.empty(len(boards), np.int8)
    _results(as_boards(boards), out)
    return out


def _pips_and_off(boards: Boards) -> NDArray[np.int64]:
    both = np.empty((2, len(boards), 2), np.int64)
    _tally(boards, both[0], both[1])
    return both


def pip_counts(boards: Boards) -> NDArray[np.int64]:
    """[N, 2] pips to go for the side on roll and for the opponent."""
    return _pips_and_off(checked_boards(boards))[0]


def checkers_off(boards: Boards) -> NDArray[np.int64]:
    """[N, 2] checkers borne off by the side on roll and by the opponent."""
    return _pips_and_off(as_boards(boards))[1]


def has_contact(boards: Boards) -> NDArray[np.bool_]:
    """[N] whether some checker has yet to pass an opposing one."""
    out = np.empty(len(boards), np.bool_)
    _contact(as_boards(boards), out)
    return out


def any_race(boards: Boards) -> bool:
    """`not has_contact(boards).all()`, without the array that costs a single decision more than the test."""
    return _races(as_boards(boards)) > 0


def distinct(boards: Boards) -> tuple[Boards, NDArray[np.int64]]:
    """Each board once, in order of first appearance, and indices such that `unique[inverse]` is `boards`."""
    boards = as_boards(boards)
    first, inverse = np.empty(len(boards), np.int64), np.empty(len(boards), np.int64)
    table = np.full(1 << (2 * len(boards)).bit_length(), -1, np.int32)
    return boards.take(first[: _first_copies(boards, table, first, inverse)], axis=0), inverse


def checked_boards(boards: Boards) -> Boards:
    """The door for users' boards: kernels check no bounds, and 19 checkers have more plays than fit their buffers."""
    boards = np.asarray(as_boards(boards))  # numba refuses subclasses
    padding, wrong_bar, empty, most = _faults(boards)
    if padding:
        raise PositionError(f"a board must be zero from index {SLOTS} on")
    if wrong_bar:
        raise PositionError("a checker stands on the other player's bar")
    if most > CHECKERS:
        raise PositionError(f"a side has {most} checkers; the most is {CHECKERS}")
    if empty:
        raise PositionError("neither side has a checker on the board")
    return boards
