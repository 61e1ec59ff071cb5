"""What a learner sees: the checkers, the dice to play, the cube and the score. docs/environments.md has the table."""

import numpy as np
from numpy.typing import NDArray

from bgai.env.actions import dice_left
from bgai.game.state import Numbers, State
from bgai.rules.board import BAR, BOARD_SIZE, CHECKERS, Boards, board_at, turned
from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.dice import Rolls
from bgai.rules.simd import Vector, maximum, real, shuffling, store, total

Observations = NDArray[np.float32]

_PLANE = BAR  # points 1 to 24, and the bar
_OFF = 8 * _PLANE
_DICE = _OFF + 2
_CUBE = _DICE + 6
_SCORE = _CUBE + 5
OBSERVATION_SIZE = _SCORE + 3
HIGHEST = (CHECKERS - 3) / 2  # of any feature

_from_point_one = shuffling([*range(1, BOARD_SIZE), 0])


@inlined
def _write_side(board: Vector, out: Observations, at: int) -> None:
    """Each store spills over into the next plane, which is written after it."""
    for checkers in range(3):
        store(out, at + checkers * _PLANE, real(board > checkers))
    store(out, at + 3 * _PLANE, real(maximum(board - 3, 0)) * 0.5)


@bare_kernel
def _observe(boards: Boards, dice: Rolls, used: Numbers, waiting: Numbers, out: Observations) -> None:
    for i in range(len(boards)):
        mine = turned(board_at(boards, i)) if waiting[i] else board_at(boards, i)
        theirs = turned(mine)
        _write_side(_from_point_one(mine), out, i * OBSERVATION_SIZE)
        _write_side(_from_point_one(theirs), out, i * OBSERVATION_SIZE + 4 * _PLANE)
        out[i, _OFF] = (CHECKERS - total(maximum(mine, 0))) / CHECKERS
        out[i, _OFF + 1] = (CHECKERS - total(maximum(theirs, 0))) / CHECKERS
        for feature in range(_DICE, OBSERVATION_SIZE):
            out[i, feature] = 0
        if dice[i, 0] and not waiting[i]:
            first, second, moves = dice_left(dice, used, i)
            out[i, _DICE + first - 1] = out[i, _DICE + second - 1] = moves if first == second else 1


def observe(state: State, used: Numbers, players: Numbers) -> Observations:
    """[N, OBSERVATION_SIZE] each game as one of its players sees it."""
    out = np.empty((len(used), OBSERVATION_SIZE), np.float32)
    waiting = state.player ^ players
    _observe(state.boards, state.dice, used, waiting, out)
    if state.rules.has_cube:
        offers = state.may_double & (waiting == 0), state.doubled
        out[:, _CUBE:_SCORE].T[:] = state.owner == players, state.owner == 1 - players, np.log2(state.cube) / 4, *offers
    if state.rules.length:
        mine, theirs = np.where(players, state.away.T[::-1], state.away.T)
        out[:, _SCORE:].T[:] = 1 / mine, 1 / theirs, state.crawford
    return out
