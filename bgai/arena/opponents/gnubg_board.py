"""The FIBS board line of gnubg's `external` protocol, written to ask gnubg and read to answer it.

Positive checkers are player 1's, and the points have his numbers. While a double awaits its answer, the scores change
places.
"""

from collections.abc import Sequence

from bgai.errors import InputError
from bgai.game import Position, Situation
from bgai.game.errors import quoted
from bgai.game.situation import DEFAULT_MAX_CUBE
from bgai.rules import BAR

_NUMBERS = 50  # after the word and the two names


def board_line(
    board: Sequence[int], dice: Sequence[int] = (0, 0), situation: Situation | None = None, doubled: bool = False
) -> str:
    """A FIBS board on which the player on roll is gnubg's player 1. The score of whoever is asked comes second."""
    match, cube, crawford = "0:0:0", "1:1:1", "0:1"
    if situation is not None:
        refuse_jacoby(situation)
        asked = situation.on_roll ^ doubled
        if situation.length:
            match = f"{situation.length}:{situation.score[1 - asked]}:{situation.score[asked]}"
        cube = f"{situation.cube}:{situation.cube_owner != 1 - situation.on_roll:d}:{not situation.owns_cube:d}"
        crawford = f"{situation.post_crawford:d}:{not situation.crawford:d}"
    points, roll = ":".join(map(str, board[: BAR + 1])), f"{dice[0]}:{dice[1]}"
    return f"board:a:b:{match}:{points}:1:{roll}:{roll}:{cube}:{doubled:d}:1:-1:0:25:0:0:0:0:0:0:{crawford}"


def read_board_line(line: str, jacoby: bool = False) -> Situation:
    """The line does not say whether money is played by the Jacoby rule."""
    fields = line.strip().split(":")
    try:
        length, *score = map(int, fields[-_NUMBERS:][:3])
        *points, turn, first, second, _, _, cube, access_1, access_0, doubled = map(int, fields[3 - _NUMBERS : -12])
        crawford = length > 0 and not int(fields[-1])
    except ValueError:
        fields = []
    if len(fields) < _NUMBERS + 3 or fields[0] != "board":
        raise InputError(f"expected board, two names and {_NUMBERS} numbers, with colons between, not {quoted(line)}")
    if turn not in (1, -1):
        raise InputError(f"the player on roll is 1 or -1, not {turn}")
    position, on_roll = Position.from_board(points), int(turn == 1)
    owner = None if bool(access_1) == bool(access_0) else int(bool(access_1))
    beavered = bool(doubled) and owner == 1 - on_roll  # sent as a double by the side without the cube
    return Situation(
        position if turn == 1 else position.flipped(),
        (first, second) if first or second else None,
        on_roll=on_roll,
        cube=cube << beavered,
        cube_owner=owner,
        score=(score[bool(doubled)], score[not doubled]) if length else (0, 0),
        length=length,
        crawford=crawford,
        jacoby=jacoby and not length,
        max_cube=DEFAULT_MAX_CUBE if access_1 or access_0 else 1,
        doubled=bool(doubled) and not beavered,
        beavers=beavered,
        beavered=beavered,
    )


def refuse_jacoby(situation: Situation) -> None:
    if situation.jacoby:
        raise InputError("gnubg is asked without the Jacoby rule")
