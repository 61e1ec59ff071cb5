"""The situation that is asked about: an ID, with whatever the options change in it."""

import re
from dataclasses import dataclass
from typing import Any

from bgai.engine.study.asking import running
from bgai.errors import InputError
from bgai.game import Situation
from bgai.game.dice import Dice
from bgai.game.errors import quoted

_SCORE = re.compile(r"(\d{1,3}) ?(a|-?away)? ?(?:[-–:,/ ] ?|(?<=[ay]))(\d{1,3}) ?(a|-?away)?")
_OWNERS = {"roller": 0, "me": 0, "opponent": 1, "opp": 1} | dict.fromkeys(["centre", "center", "centred", "centered"])


@dataclass(frozen=True)
class Changes:
    """As the options give them. `score` and `owner` are seen by the player on roll."""

    dice: Dice | None = None
    length: int | None = None
    score: str | None = None
    cube: int | None = None
    owner: str | None = None
    crawford: bool | None = None

    def __post_init__(self) -> None:
        if self.score is not None:
            _read_score(self.score)
        if self.owner is not None and self.owner.lower() not in _OWNERS:
            raise InputError(f"the cube's owner is roller, opponent or centre, not {quoted(self.owner)}")

    def applied(self, given: Situation) -> Situation:
        running(given)
        fields: dict[str, Any] = {"dice": self.dice, "beavered": False} if self.dice else {}
        if (self.length, self.score, self.cube, self.owner, self.crawford) == (None,) * 5:
            return given.replace(**fields) if fields else given
        fields |= self._match(given) | self._cube(given)
        if fields["crawford"] and fields["cube"] > 1:
            raise InputError("the cube stays on 1 in the Crawford game: give --cube 1 or --no-crawford")
        return given.replace(**fields | {"beavered": False})

    def _match(self, given: Situation) -> dict[str, Any]:
        length = given.length if self.length is None else self.length
        score = given.score if bool(length) == bool(given.length) else (0, 0)
        if self.score is not None:
            points, away = _read_score(self.score)
            if away and self.length is None:
                length = max(length, *points)
            if not length:
                raise InputError("money play has no score: give --length, or points to go, like 3a-4a")
            if away:
                if not 1 <= min(points) <= max(points) <= length:
                    raise InputError(f"in a match to {length} a player is from 1 to {length} points away")
                points = length - points[0], length - points[1]
            score = points[::-1] if given.on_roll else points
        crawford = given.crawford and max(score) == length - 1 if self.crawford is None else self.crawford
        money_rules = {"jacoby": False, "beavers": False} if length else {}
        return {"length": length, "score": score, "crawford": crawford, **money_rules}

    def _cube(self, given: Situation) -> dict[str, Any]:
        cube, owner = self.cube, given.cube_owner
        if self.owner is not None:
            side = _OWNERS[self.owner.lower()]
            owner = None if side is None else given.on_roll ^ side
            cube = cube or (1 if owner is None else max(given.cube, 2))
            if cube == 1 and owner is not None:
                raise InputError("nobody owns a cube on 1: give --cube 2 or more")
        elif cube == 1:
            owner = None
        elif cube and owner is None:
            raise InputError(f"say who owns the cube on {cube}: --owner roller, opponent or centre")
        if cube and cube > given.max_cube:
            raise InputError(f"the cube's limit in that ID is {given.max_cube}, so it cannot be on {cube}")
        return {"cube": cube or given.cube, "cube_owner": owner}


def _read_score(text: str) -> tuple[tuple[int, int], bool]:
    """Two numbers, and whether they are points to go."""
    found = _SCORE.fullmatch(text.strip().lower())
    if not found or bool(found[2]) != bool(found[4]):
        raise InputError(f"a score is points won, like 2-4, or points to go, like 3a-4a, not {quoted(text)}")
    return (int(found[1]), int(found[3])), bool(found[2])
