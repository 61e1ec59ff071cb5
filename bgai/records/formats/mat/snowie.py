"""The Snowie position inside `Illegal play (...)`: the one way a .mat file has of setting the board."""

import re

from bgai.game import Situation
from bgai.records.formats.transcript import RecordError

_SLOTS = 26  # the opponent's bar, the 24 points, the bar
_FIELDS = 40


def read_snowie_board(text: str, line: int) -> tuple[int, ...]:
    """The 26 slots of the board, seen by the player who rolls next."""
    fields = [field.strip() for field in text.strip().removesuffix(";").split(";")]
    slots = fields[-_SLOTS - 2 : -2]  # counted from the end, because a name may hold a semicolon
    if len(fields) < _FIELDS or not all(re.fullmatch(r"-?\d{1,2}", slot) for slot in slots):
        raise RecordError(line, "the board given for the illegal play cannot be read")
    opponent_bar, *points, bar = map(int, slots)
    return (-abs(opponent_bar), *points, abs(bar))


def write_snowie(situation: Situation) -> str:
    """The dice are left at 0, and readers take the names from the score line."""
    mover = situation.on_roll
    owner = 0 if situation.cube_owner is None else 1 if situation.cube_owner == mover else -1
    fields = [
        *(situation.length, int(situation.jacoby), 0, int(situation.length > 0), 1 - mover, "A", "B"),
        *(int(situation.crawford), situation.score[mover], situation.score[1 - mover], situation.cube, owner),
        *situation.position.points,
        *(0, 0),
    ]
    return "".join(f"{field};" for field in fields)
