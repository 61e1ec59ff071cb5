"""Whether a game can be played on from a position. Whatever starts games, or asks about one, checks that here."""

import numpy as np
from numpy.typing import NDArray

from bgai.errors import InputError
from bgai.game.position import Position
from bgai.rules import BAR, HOME_POINTS, Boards, flip, results


def is_deadlocked(boards: Boards) -> NDArray[np.bool_]:
    """[N] whether nobody can ever move, which takes both sides on the bar against a closed board.

    Any other blockade has six points in a row, and its owner can play a 1 within them. No legal play leads to a
    deadlock, since the mover would have been shut out already. So a game need be checked only where it starts.
    """
    return _is_shut_out(boards) & _is_shut_out(flip(boards))


def _is_shut_out(boards: Boards) -> NDArray[np.bool_]:
    return (boards[:, BAR] > 0) & (boards[:, BAR - HOME_POINTS : BAR] < -1).all(axis=1)


def check_playable(boards: Boards) -> None:
    if results(boards).any():
        raise InputError("that game is over: one side has borne off every checker")
    if (stuck := is_deadlocked(boards)).any():
        position = Position.from_board(boards[stuck][0])
        raise InputError(f"a game from {position.id} would never end: both sides are on the bar against a closed board")
