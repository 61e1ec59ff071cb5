"""Games whose result is beyond doubt: how to play them as a person would, and when a loss is certain."""

import numpy as np
from numpy.typing import NDArray

from bgai.rules import BAR, CHECKERS, Boards, flip, has_contact

_POINTS = np.arange(1, BAR + 1)
_CROSSOVERS = (_POINTS + 5) // 6  # quadrants to leave, the home board included
_WORK = 3.0 * _CROSSOVERS + np.maximum(_POINTS - 6, 0) + 0.01 * _POINTS
_STACK_COST = 0.001
_OPPONENTS_HOME = 19


def work_left(after: Boards) -> NDArray[np.float64]:
    """[N] how far the side that has just played is from finishing. The play that leaves least looks natural.

    It wastes no pips on the way home and crosses over where it can, then takes checkers off, then fills gaps.
    """
    checkers = _own_checkers(flip(after))
    return (checkers * (_WORK + _STACK_COST * checkers)).sum(axis=1)


def certain_loss(board: Boards) -> tuple[int, int]:
    """The least and the most that the side on roll can lose, if no dice can save him; otherwise the least is 0.

    The opponent is trusted to bear off, and the loser to do nothing in particular.
    """
    if has_contact(board[None])[0]:
        return 0, 3
    mine, theirs = _own_checkers(np.stack([board, flip(board[None])[0]]))
    # Counting a checker as half a pip, even 2-1 takes three pips off, so the opponent is done within this many rolls.
    turns_left = np.ceil((theirs @ (_POINTS + 0.5)) / 3)
    moves_left = 4 * turns_left
    stragglers = mine[_OPPONENTS_HOME - 1 :] @ (_CROSSOVERS[_OPPONENTS_HOME - 1 :] - 3)
    most = 1 if mine.sum() < CHECKERS else 3 if stragglers else 2
    to_bear_off, to_save_gammon = mine @ _CROSSOVERS, mine @ (_CROSSOVERS - 1) + 1
    least = sum(moves > moves_left for moves in (to_bear_off, to_save_gammon, stragglers)[:most])
    return int(least), most


def _own_checkers(boards: Boards) -> NDArray[np.int64]:
    return np.maximum(boards[:, 1 : BAR + 1], 0).astype(np.int64)
