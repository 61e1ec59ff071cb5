"""Where games begin, and under which rules."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bgai.arena.games import checked_starts
from bgai.errors import InputError
from bgai.game import Position, Rules, Situation
from bgai.game.errors import IdError, quoted
from bgai.game.lists import PositionList
from bgai.game.state import Flags, State
from bgai.rules import Boards

Starts = str | Position | Situation | Sequence[str | Position] | Sequence[Situation] | Boards

OPENINGS = {"standard": Position.start, "nackgammon": Position.nackgammon}


class StartPool(NamedTuple):
    """The starts to draw from."""

    games: State
    whole: bool  # they are situations, and not only checkers

    @classmethod
    def of(cls, start: Starts, cube: bool | None, length: int | None) -> "StartPool":
        """Where `cube` or `length` is None, situations decide it. For other starts that means cubeless money."""
        given = start if isinstance(start, list | tuple) and not isinstance(start, PositionList) else [start]
        if situations := [each for each in given if isinstance(each, Situation)]:
            if len(situations) < len(given):
                raise InputError("the starts must be all Situations or all positions, not some of each")
            return cls(_situations(situations, cube, length), whole=True)
        boards, opening = read_starts(start)
        rules = Rules(length or 0, bool(cube)).first_situation((0, 0), crawford=False)
        return cls(State.of(rules, len(boards))._replace(boards=boards, opening=np.full(len(boards), opening)), False)

    def dealt(self, games: State, anew: Flags, rng: np.random.Generator) -> State:
        """`games`, each at a start. A situation begins only those that are `anew`, and not a match's next game."""
        drawn = self.games.take(rng.integers(len(self.games.boards), size=len(anew)))
        if self.whole:
            return games.put(anew, drawn.take(anew))
        return games._replace(boards=drawn.boards, opening=drawn.opening)


def _situations(situations: Sequence[Situation], cube: bool | None, length: int | None) -> State:
    first = situations[0]
    cube = first.has_cube if cube is None else cube
    length = first.length if length is None else length
    for now in situations:
        if now.length != length:
            raise InputError(f"the start {now.gnubg_id} has length={now.length}, but these games have length={length}")
        if not cube and (now.cube > 1 or now.cube_owner is not None or now.doubled):
            raise InputError(f"the start {now.gnubg_id} needs cube=True")
        if cube and not now.has_cube:
            raise InputError(f"the start {now.gnubg_id} needs cube=False")
        if cube and (now.jacoby, now.max_cube) != (first.jacoby, first.max_cube):
            raise InputError("the starts must all have the same Jacoby rule and the same limit for the cube")
        if now.resignation:
            raise InputError(f"the start {now.gnubg_id} has a resignation on offer, which no action answers")
    read_starts([now.position for now in situations])
    rules = Rules(length, cube, jacoby=cube and first.jacoby, max_cube=first.max_cube)
    return State.of_each(situations)._replace(rules=rules.first_situation((0, 0), crawford=False))


def read_starts(start: Starts) -> tuple[Boards, bool]:
    """The boards, and whether games from them open as usual: with no double of either kind."""
    if isinstance(start, str) and start in OPENINGS:
        return OPENINGS[start]().board[None], True
    given = start if isinstance(start, list | tuple | np.ndarray) else [start]
    if isinstance(given, np.ndarray) and given.dtype.kind in "iu":
        boards = checked_starts(np.atleast_2d(given))
    else:
        boards = checked_starts([_position(each).board for each in given])
    return boards, False


def _position(start: object) -> Position:
    if isinstance(start, Position | Situation):
        return start if isinstance(start, Position) else start.position
    if isinstance(start, np.ndarray):
        return Position.from_board(start)
    wanted = f"{quoted(start)} is no start: give {', '.join(OPENINGS)}, IDs, Positions, boards or Situations"
    if not isinstance(start, str):
        raise InputError(wanted)
    try:
        return Position.from_id(start)
    except IdError as error:
        raise IdError(f"{wanted} ({error})") from None
