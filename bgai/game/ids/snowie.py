"""Snowie's position line: 40 fields between semicolons, with the score, the cube and the board seen by the mover."""

import re

from bgai.game.dice import as_dice
from bgai.game.errors import IdError, quoted
from bgai.game.steps import Fields, Points

# The length, the Jacoby rule, two unused fields, who is on roll, and the names, which may hold semicolons.
SNOWIE = re.compile(r"(?<![\d;-])(?:\d{1,5};){5}.{0,130}?(?:;-?\d{1,5}){33,}+", re.ASCII)

_FIELDS = 40
_SLOTS = 26  # the opponent's bar, the 24 points, the bar
_TAIL = 33  # after the names: the Crawford game, two scores, the cube, its owner, the slots and the dice


def read_snowie_board(text: str) -> Points:
    fields = [field.strip() for field in text.strip().removesuffix(";").split(";")]
    slots = fields[-_SLOTS - 2 : -2]
    if len(fields) < _FIELDS or not all(re.fullmatch(r"-?\d{1,2}", slot) for slot in slots):
        raise IdError(f"{quoted(text)} is not a Snowie position, which has {_FIELDS} fields between semicolons")
    opponent_bar, *points, bar = map(int, slots)
    return (-abs(opponent_bar), *points, abs(bar))


def read_snowie(text: str) -> tuple[Points, Fields]:
    """`text` is a match of `SNOWIE`."""
    points, parts = read_snowie_board(text), text.split(";")
    length, jacoby, _, _, on_roll = map(int, parts[:5])
    crawford, mine, theirs, cube, owner, *_, first, second = map(int, parts[-_TAIL:])
    if not {jacoby, on_roll, crawford, abs(owner)} <= {0, 1}:
        raise IdError(f"the Snowie position {quoted(text)} has a bad rule, player or cube owner, or a field too many")
    return points, {
        "dice": as_dice((first, second)) if first or second else None,
        "on_roll": on_roll,
        "cube": cube,
        "cube_owner": {0: None, 1: on_roll, -1: 1 - on_roll}[owner],
        "score": (theirs, mine) if on_roll else (mine, theirs),
        "length": length,
        "crawford": bool(length and crawford),
        "jacoby": bool(jacoby and not length),
    }


def write_snowie(points: Points, now: Fields) -> str:
    """The dice are left at 0, and the players are called A and B."""
    mover, length, score = now["on_roll"], now["length"], now["score"]
    owner = 0 if now["cube_owner"] is None else 1 if now["cube_owner"] == mover else -1
    fields = [
        *(length, int(now["jacoby"]), 0, int(length > 0), 1 - mover, "A", "B"),
        *(int(now["crawford"]), score[mover], score[1 - mover], now["cube"], owner),
        *points,
        *(0, 0),
    ]
    return "".join(f"{field};" for field in fields)
