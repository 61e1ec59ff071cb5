"""Where games begin."""

from collections.abc import Sequence

import numpy as np

from bgai.arena.games import checked_starts
from bgai.errors import InputError
from bgai.game import Position, Situation
from bgai.game.errors import IdError, quoted
from bgai.game.state import Flags
from bgai.rules import BAR, Boards, flip

Starts = str | Position | Situation | Sequence[str | Position | Situation] | Boards

OPENINGS = {"standard": Position.start, "nackgammon": Position.nackgammon}


def read_starts(start: Starts) -> tuple[Boards, bool]:
    """The boards, and whether games from them open as usual: with no double of either kind."""
    if isinstance(start, str) and start in OPENINGS:
        return OPENINGS[start]().board[None], True
    given = start if isinstance(start, list | tuple | np.ndarray) else [start]
    if isinstance(given, np.ndarray) and given.dtype.kind in "iu":
        boards = checked_starts(np.atleast_2d(given))
    else:
        boards = checked_starts([_position(each).board for each in given])
    if (stuck := _shut_out(boards) & _shut_out(flip(boards))).any():
        position = Position.from_board(boards[stuck][0])
        raise InputError(f"a game from {position.id} would never end: both sides are on the bar against a closed board")
    return boards, False


def _shut_out(boards: Boards) -> Flags:
    return (boards[:, BAR] > 0) & (boards[:, BAR - 6 : BAR] < -1).all(axis=1)


def _position(start: object) -> Position:
    if isinstance(start, Position | Situation):
        return start if isinstance(start, Position) else start.position
    if isinstance(start, np.ndarray):
        return Position.from_board(start)
    wanted = f"{quoted(start)} is no start: give {', '.join(OPENINGS)}, or one or more IDs, Positions or boards"
    if not isinstance(start, str):
        raise InputError(wanted)
    try:
        return Position.from_id(start)
    except IdError as error:
        raise IdError(f"{wanted} ({error})") from None
