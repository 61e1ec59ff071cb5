"""Outcome probabilities: win, win gammon, win backgammon, lose gammon, lose backgammon, each including the bigger."""

import numpy as np
from numpy.typing import NDArray

from bgai.rules.board import Boards, board_at, in_contact, points_lost, result_of, turned
from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.simd import Vector, minimum

Outcomes = NDArray[np.float32]

MONEY = np.array([2, 1, 1, -1, -1], np.float32)  # equity is this weighted sum, less 1
_OTHER_SIDE = [0, 3, 4, 1, 2]


def equity(outcomes: Outcomes) -> NDArray[np.float32]:
    """Cubeless points a game."""
    win, gammon, backgammon, lose_gammon, lose_backgammon = (outcomes[..., i] for i in range(5))
    return 2 * win - 1 + (gammon - lose_gammon) + (backgammon - lose_backgammon)


def invert(outcomes: Outcomes) -> Outcomes:
    """The same chances as the other side sees them."""
    inverted = outcomes.take(_OTHER_SIDE, axis=-1)
    inverted[..., 0] = 1 - inverted[..., 0]
    return inverted


@inlined
def _most_to_lose(board: Vector) -> int:
    points = points_lost(board)
    return 3 if points == 2 and in_contact(board) else points


@bare_kernel
def settle(boards: Boards, outcomes: Outcomes) -> None:
    """Hold a net's outputs to the rules: exact once the game is over, in order, and zero where impossible."""
    for i in range(len(boards)):
        board = board_at(boards, i)
        result = result_of(board)
        win, gammon, backgammon = outcomes[i, 0], outcomes[i, 1], outcomes[i, 2]
        lose_gammon, lose_backgammon = outcomes[i, 3], outcomes[i, 4]
        if result:
            win, gammon, backgammon = np.float32(result > 0), np.float32(result > 1), np.float32(result > 2)
            lose_gammon, lose_backgammon = np.float32(result < -1), np.float32(result < -2)
        most_won, most_lost = _most_to_lose(turned(board)), _most_to_lose(board)
        outcomes[i, 0] = win
        outcomes[i, 1] = minimum(gammon, win) if most_won > 1 else 0
        outcomes[i, 2] = minimum(backgammon, outcomes[i, 1]) if most_won > 2 else 0
        outcomes[i, 3] = minimum(lose_gammon, 1 - win) if most_lost > 1 else 0
        outcomes[i, 4] = minimum(lose_backgammon, outcomes[i, 3]) if most_lost > 2 else 0
