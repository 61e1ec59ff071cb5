"""Short bearoffs, solved exactly for any score and cube as they are asked for.

A table for every score would take gigabytes, and a search reaches only a small part of one. So positions are found
by a depth-first search and kept in a memo. Each is solved for every state of the cube at once, one to a lane: lane
`2 * level + holder`, as in `janowski`.

A position's key is, from its high bits down: the game (its stakes), the side on roll, his home and the other's. A slot
of the memo's hash table holds a key and, below it, the number of the node that has its values.
"""

import threading
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bgai.engine.bearoff.build import FIRST_FULL_HOME, SOLVED_HOMES, home_boards, successors_of
from bgai.engine.cube.janowski import Indices, may_double
from bgai.net.architecture import Float32s
from bgai.rules import CHECKERS, HOME_POINTS, ROLL_COUNTS, simd
from bgai.rules.compiler import bare_kernel, inlined

_LANES = 16
_HOME_BITS, _NODE_BITS, _SLOT_BITS = 16, 21, 22
_CAPACITY = 1 << _NODE_BITS  # more than all positions of six checkers with either side on roll
_SIDE_SHIFT = 2 * _HOME_BITS
_GAME_SHIFT = _SIDE_SHIFT + 1
_GAMES = 1 << (63 - _NODE_BITS - _GAME_SHIFT)  # as many as keep a slot positive
_NUMBER_MASK = (1 << _HOME_BITS) - 1  # of one home's number
_NODE_MASK = _CAPACITY - 1
_SLOT_MASK = (1 << _SLOT_BITS) - 1
_SCATTER = 0x9E3779B1  # Knuth's multiplier, from the golden ratio
_COUNTS = ROLL_COUNTS.astype(np.float32)


class _Homes(NamedTuple):
    """The homes that have a checker off and lead to no more others than six checkers can, numbered in their order."""

    number: Indices  # of every home
    reach: Indices  # of every home: how many it can lead to, or _CAPACITY if it is not one of these
    successors: Indices
    offsets: Indices


@cache
def _homes() -> _Homes:
    boards = home_boards()
    # A home leads only to homes that have no more checkers on any point and those above it.
    limits = boards[:FIRST_FULL_HOME, HOME_POINTS:0:-1].cumsum(axis=1)
    ways = np.arange(CHECKERS) == 0
    for limit in limits.T:
        ways = ways.cumsum(axis=-1) * (np.arange(CHECKERS) <= limit[:, None])
    reach, small = np.full(len(boards), _CAPACITY), np.flatnonzero(ways.sum(axis=1) <= SOLVED_HOMES)
    reach[small] = ways[small].sum(axis=1)
    number, (successors, offsets) = np.cumsum(reach <= SOLVED_HOMES) - 1, successors_of(boards[small])
    return _Homes(number, reach, number[successors], offsets)


def sizes(homes: Indices) -> Indices:
    """How many positions each of [N, 2] pairs of homes can lead to. Those up to `SOLVED_HOMES ** 2` can be solved."""
    return _homes().reach[homes].prod(axis=1)


def no_double_values(homes: Indices, wins: NDArray[np.float64], access: NDArray[np.bool_], side: int) -> Float32s:
    """[N, level, holder] for `side`, who is on roll and does not double this turn. There are no gammons to win.

    `wins[level, side]` is what a side gains by a win, and `access[level, side]` whether he may double.
    """
    with _lock:
        return _memo().values(_homes().number[homes], wins, access, side)


class _Memo:
    """Solved positions of any number of games. It starts afresh when it is full. Untouched, its arrays cost nothing."""

    def __init__(self) -> None:
        self._nodes, self._stack = np.zeros((_CAPACITY, _LANES), np.float32), np.empty(1 << 16, np.int64)
        self._clear()

    def _clear(self) -> None:
        self._games: dict[bytes, int] = {}
        self._slots, self._used = np.zeros(1 << _SLOT_BITS, np.int64), np.ones(1, np.int64)

    def values(self, homes: Indices, wins: NDArray[np.float64], access: NDArray[np.bool_], side: int) -> Float32s:
        values, done = np.empty((len(homes), _LANES), np.float32), 0
        gains, access = np.array(wins, np.float32, order="C"), np.array(access, order="C")
        while done < len(homes):
            if self._used[0] == _CAPACITY or len(self._games) == _GAMES:
                self._clear()
            game = self._games.setdefault(gains.tobytes() + access.tobytes(), len(self._games))
            keys = (game << _GAME_SHIFT) | (side << _SIDE_SHIFT) | (homes[done:, 0] << _HOME_BITS) | homes[done:, 1]
            memo = self._slots, self._nodes, self._used, self._stack
            done += _solve(keys, gains, access, _homes().successors, _homes().offsets, *memo, values[done:])
        return values.reshape(len(homes), -1, 2)


_memo, _lock = cache(_Memo), threading.Lock()


@bare_kernel
def _solve(
    keys: Indices,
    wins: Float32s,
    access: NDArray[np.bool_],
    successors: Indices,
    offsets: Indices,
    slots: Indices,
    nodes: Float32s,
    used: Indices,
    stack: Indices,
    values: Float32s,
) -> int:
    """Fill `values` until the memo is full, and say how many are done. The memo has values before any double."""
    for row in range(len(keys)):
        stack[0], top = keys[row], 0
        while top >= 0:
            key, node = stack[top], used[0]
            if node == _CAPACITY:
                return row
            slot, side = _slot(slots, key), (key >> _SIDE_SHIFT) & 1
            if top and slots[slot]:
                top -= 1
                continue
            if key & _NUMBER_MASK:  # the opponent has checkers left
                waiting = _mean_of_rolls(key, successors, offsets, slots, nodes, node, stack, top)
                if waiting > top:
                    top = waiting
                    continue
            else:
                for lane in range(2 * len(wins)):
                    nodes[node, lane] = -wins[lane // 2, 1 - side]
            if top:
                _double_where_right(nodes, node, wins, access, side)
                slots[slot], used[0] = (key << _NODE_BITS) | node, node + 1
            else:
                simd.store(values, row * _LANES, simd.load(nodes, node * _LANES, _LANES))
            top -= 1
    return len(keys)


@inlined
def _slot(slots: Indices, key: int) -> int:
    """Where a position is or would go. Those that one roll can lead to lie side by side."""
    spread = ((key >> _HOME_BITS) * _SCATTER) >> 10
    stride = (spread >> 5) | 1025  # odd, so it reaches every slot, and long enough to leave those neighbours
    slot = (spread + (key & _NUMBER_MASK)) & _SLOT_MASK
    while slots[slot] and (slots[slot] >> _NODE_BITS) != key:
        slot = (slot + stride) & _SLOT_MASK
    return slot


@inlined
def _mean_of_rolls(
    key: int, successors: Indices, offsets: Indices,
    slots: Indices, nodes: Float32s, node: int, stack: Indices, top: int,
) -> int:  # fmt: skip
    """Put a position's no-double values in `node`, or else its unsolved results on the stack. Gives the new top."""
    mine, theirs = (key >> _HOME_BITS) & _NUMBER_MASK, key & _NUMBER_MASK
    game_and_other_side = (key >> _SIDE_SHIFT) ^ 1
    turned = (game_and_other_side << _SIDE_SHIFT) | (theirs << _HOME_BITS)  # a key that lacks only his next home
    total = simd.splat(np.float32(0), _LANES)
    for roll in range(len(_COUNTS)):
        least = simd.splat(np.float32(np.inf), _LANES)
        for play in range(offsets[21 * mine + roll], offsets[21 * mine + roll + 1]):
            found = slots[_slot(slots, turned | successors[play])]
            if found:
                least = simd.minimum(least, simd.load(nodes, (found & _NODE_MASK) * _LANES, _LANES))
            else:
                top += 1
                stack[top] = turned | successors[play]
        total = total - least * _COUNTS[roll]
    simd.store(nodes, node * _LANES, total / np.float32(36))
    return top


@inlined
def _double_where_right(nodes: Float32s, node: int, wins: Float32s, access: NDArray[np.bool_], side: int) -> None:
    for level in range(len(wins) - 1):
        if access[level, side]:
            taken = nodes[node, 2 * (level + 1) + (1 - side)]
            doubled = min(taken, wins[level, side])
            for holder in range(2):
                if may_double(access, level, holder, side):
                    nodes[node, 2 * level + holder] = max(nodes[node, 2 * level + holder], doubled)
