"""OpenGammon's OGID. White is player 1, as an XGID's bottom player is."""

import re

from bgai.game.dice import as_dice
from bgai.game.errors import IdError, quoted
from bgai.game.steps import Fields, Points, turned_round
from bgai.rules import BAR, CHECKERS

_FIELDS = re.compile(
    r"(?P<white>[0-9a-oq]*):(?P<black>[1-9a-q]*):(?P<owner>[WBND?])(?P<cube>\d|1[0-4])(?P<action>[NOTP])"
    r":(?P<dice>[1-6]{2}|00|):(?P<last>[WB]?):[A-Z]*:(?P<white_score>\d{0,5}):(?P<black_score>\d{0,5})"
    r":(?P<length>\d{0,5})(?P<suffix>[CL]|G\d*)?:\d*:(?P<checkers>\d{0,2}):*",
    re.ASCII,
)
_PLAYERS = {"B": 0, "W": 1}
_OPTIONAL_FIELDS = 8
_BORNE_OFF = "q"
_NO_COLOUR = "This OGID has no colour, and was read with White on roll. Its fifth field, W or B, is who acted last."


def read_ogid(text: str) -> tuple[Points, Fields, str | None]:
    """The fields after the cube may be missing. The third value is a note, if the colour is."""
    said = _FIELDS.fullmatch(text + ":" * _OPTIONAL_FIELDS)
    if not said:
        raise IdError(f"{quoted(text)} is not an OGID, which is white:black:cube:dice:colour:state:scores:length")
    if int(said["checkers"] or CHECKERS) != CHECKERS:
        raise IdError(f"that OGID is of a game with {said['checkers']} checkers a side, not {CHECKERS}")
    white, black = said["white"], said["black"]
    if shared := set(white) & set(black) - {_BORNE_OFF}:
        raise IdError(f"that OGID is impossible: both sides have checkers on point {int(min(shared), BAR + 1)}")
    points = tuple(white.count(mark) - black.count(mark) for mark in "ponmlkjihgfedcba9876543210")
    last = _PLAYERS[said["last"] or ("W" if said["action"] == "O" else "B")]
    cube, owner = 2 ** int(said["cube"]), _PLAYERS.get(said["owner"])
    if said["action"] == "T" and (owner != last or cube == 1):  # the cube is still as it was before the double
        cube, owner = 2 * cube, last
    # The colour is of whoever acted last. A double that was passed is read as still on offer.
    on_roll = last if said["action"] == "O" else 1 - last
    length, crawford = int(said["length"] or 0), said["suffix"] == "C"
    fields = {
        "dice": as_dice(said["dice"]) if said["dice"].strip("0") else None,
        "on_roll": on_roll,
        "cube": cube,
        "cube_owner": owner,
        "score": (int(said["black_score"] or 0), int(said["white_score"] or 0)),
        "length": length,
        "crawford": crawford,
        "doubled": said["action"] in "OP",
    }
    if said["owner"] == "D" and not crawford:
        fields["max_cube"] = cube
    return points if on_roll else turned_round(points), fields, None if said["last"] else _NO_COLOUR
