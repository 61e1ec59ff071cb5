"""The legal plays of a roll. Sets of points are bit masks: bit p is point p, and bit 25 the bar."""

import numpy as np
from numpy.typing import NDArray

from bgai.rules.board import BAR, BOARD_SIZE, OPPONENT_BAR, Boards, board_at, checked_boards, turned
from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.dice import Rolls, as_rolls
from bgai.rules.simd import Vector, bits, highest_bit, lowest_bit, maximum, minimum, store

Offsets = NDArray[np.int64]

MAX_PLAYS = 3060  # four moves shared among 15 checkers: C(18, 4)
ALL_POINTS = (1 << 25) - 2
HOME_MASK = (1 << 7) - 2  # one bit for each point from 1 to 6

# What leaving a point takes from a board, and what arriving adds: row 0 bears off, and rows from 32 on hit a blot.
_LEAVE = np.eye(BOARD_SIZE, dtype=np.int8)
_ARRIVE = np.concatenate([_LEAVE, 2 * _LEAVE - _LEAVE[OPPONENT_BAR]])
_ARRIVE[[0, BOARD_SIZE]] = 0


@inlined
def open_points(board: Vector) -> int:
    return bits(board >= -1) & ALL_POINTS


@inlined
def sources_of(board: Vector, die: int, unblocked: int) -> int:
    """The points from which `die` may be played."""
    mine = bits(board > 0)
    if mine >> BAR:
        return (1 << BAR) & (unblocked << die)
    sources = mine & (unblocked << die)
    if 0 < mine <= HOME_MASK:
        sources |= mine & (1 << minimum(die, highest_bit(mine)))
    return sources


@inlined
def moved(board: Vector, source: int, die: int) -> Vector:
    target = maximum(source - die, 0)
    hit = (bits(board == -1) >> target) & 1
    return board - board_at(_LEAVE, source) + board_at(_ARRIVE, target + hit * BOARD_SIZE)


@inlined
def _add(board: Vector, out: Boards, end: int) -> int:
    store(out, end * BOARD_SIZE, turned(board))
    return end + 1


@inlined
def _add_if_new(board: Vector, out: Boards, start: int, end: int) -> int:
    after = turned(board)
    for i in range(start, end):
        if bits(board_at(out, i) != after) == 0:
            return end
    return _add(board, out, end)


@inlined
def _add_each(board: Vector, sources: int, die: int, out: Boards, end: int) -> int:
    while sources:
        end = _add(moved(board, lowest_bit(sources), die), out, end)
        sources &= sources - 1
    return end


@inlined
def _add_two_dice(board: Vector, high: int, low: int, unblocked: int, out: Boards, start: int) -> int:
    highs, lows = sources_of(board, high, unblocked), sources_of(board, low, unblocked)
    end = start
    for order in range(2):
        die, other, firsts = (low, high, lows) if order else (high, low, highs)
        while firsts:
            first = lowest_bit(firsts)
            firsts &= firsts - 1
            between = moved(board, first, die)
            seconds = sources_of(between, other, unblocked)
            if order and first > 6 and first != BAR:
                seconds &= ~highs  # these were found with the high die first
            while seconds:
                second = lowest_bit(seconds)
                seconds &= seconds - 1
                after = moved(between, second, other)
                # Only one checker's two moves, or bearing off, can reach the same board in two ways.
                if order or second == first - die or first == second - other or minimum(first, second) <= other:
                    end = _add_if_new(after, out, start, end)
                else:
                    end = _add(after, out, end)
    if end > start:
        return end
    return _add_each(board, highs if highs else lows, high if highs else low, out, end)


@inlined
def _add_doubles(board: Vector, die: int, unblocked: int, out: Boards, end: int) -> int:
    """Moving from back to front reaches each result exactly once."""
    moves, probe = 0, board
    while moves < 4 and sources_of(probe, die, unblocked):
        probe = moved(probe, highest_bit(sources_of(probe, die, unblocked)), die)
        moves += 1
    firsts = sources_of(board, die, unblocked)
    if moves < 2:
        return _add_each(board, firsts, die, out, end)
    while firsts:
        first = lowest_bit(firsts)
        firsts &= firsts - 1
        one = moved(board, first, die)
        seconds = sources_of(one, die, unblocked) & ((2 << first) - 1)
        if moves == 2:
            end = _add_each(one, seconds, die, out, end)
            continue
        while seconds:
            second = lowest_bit(seconds)
            seconds &= seconds - 1
            two = moved(one, second, die)
            thirds = sources_of(two, die, unblocked) & ((2 << second) - 1)
            if moves == 3:
                end = _add_each(two, thirds, die, out, end)
                continue
            while thirds:
                third = lowest_bit(thirds)
                thirds &= thirds - 1
                three = moved(two, third, die)
                end = _add_each(three, sources_of(three, die, unblocked) & ((2 << third) - 1), die, out, end)
    return end


@inlined
def add_plays(boards: Boards, rolls: Rolls, index: int, out: Boards, start: int) -> int:
    """Write one board's plays from `out[start]` on, where `MAX_PLAYS` must fit, and return where they end."""
    board = board_at(boards, index)
    high, low = maximum(rolls[index, 0], rolls[index, 1]), minimum(rolls[index, 0], rolls[index, 1])
    unblocked = open_points(board)
    end = start
    if bits(board < 0):  # nobody moves once the game is over
        if high == low:
            end = _add_doubles(board, high, unblocked, out, start)
        else:
            end = _add_two_dice(board, high, low, unblocked, out, start)
    return end if end > start else _add(board, out, start)


@bare_kernel
def _fill(boards: Boards, rolls: Rolls, first: int, out: Boards, offsets: Offsets) -> int:
    """Add the plays of `boards[first:]` while there is room, and return the first board left to do."""
    for i in range(first, len(boards)):
        if offsets[i] + MAX_PLAYS > len(out):
            return i
        offsets[i + 1] = add_plays(boards, rolls, i, out, offsets[i])
    return len(boards)


def checked_turns(boards: Boards, rolls: Rolls) -> tuple[Boards, Rolls]:
    """The door for whatever plays: sound boards, and a roll for each."""
    boards = checked_boards(boards)
    return boards, as_rolls(rolls, len(boards))


def legal_plays(boards: Boards, rolls: Rolls) -> tuple[Boards, Offsets]:
    """Every distinct result of each board's roll, with the opponent on roll.

    Board i owns `after[offsets[i]:offsets[i + 1]]`, which holds the unmoved checkers if nothing can be played.
    """
    boards, rolls = checked_turns(boards, rolls)
    after = np.empty((28 * len(boards) + MAX_PLAYS, BOARD_SIZE), np.int8)
    offsets = np.zeros(len(boards) + 1, np.int64)
    done = 0
    while (done := _fill(boards, rolls, done, after, offsets)) < len(boards):
        after = np.concatenate([after, np.empty_like(after)])
    used = after[: offsets[-1]]
    return (used.copy() if len(used) < MAX_PLAYS else used), offsets  # a small result must not pin the buffer
