"""The bodies that the API accepts, with their limits."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from bgai.errors import PositionError
from bgai.game import MAX_LENGTH, Position, Situation
from bgai.game.ids.pastes import MAX_PASTE_LENGTH
from bgai.game.situation import CUBE_VALUES, DEFAULT_MAX_CUBE
from bgai.rules import BAR, CHECKERS
from bgai.web.play.opponents import LEVELS

MAX_OPTIONS = 100
MAX_PLIES = 3  # a deeper search could not be stopped soon enough
MAX_ROLLOUT_GAMES = 100_000

Text = Annotated[str, Field(max_length=200)]
Paste = Annotated[str, Field(max_length=MAX_PASTE_LENGTH)]
CheckpointId = Annotated[str, Field(max_length=600)]  # two file names
CubeValue = Annotated[int, Field(ge=1, le=max(CUBE_VALUES))]
Player = Annotated[int, Field(ge=0, le=1)]
Die = Annotated[int, Field(ge=1, le=6)]
Count = Annotated[int, Field(ge=0, lt=2**15)]
Version = Annotated[int, Field(ge=0, lt=2**62)]
SideCheckers = Annotated[list[Annotated[int, Field(ge=0, le=CHECKERS)]], Field(min_length=BAR + 1, max_length=BAR + 1)]

_PROBLEMS = {
    "greater_than_equal": "must be at least {ge}",
    "greater_than": "must be more than {gt}",
    "less_than_equal": "must be at most {le}",
    "less_than": "must be less than {lt}",
    "string_too_long": "is too long: the limit is {max_length:,} characters",
    "too_long": "takes at most {max_length} values",
    "too_short": "needs at least {min_length} values",
    "literal_error": "must be {expected}",
    "missing": "is missing",
    "extra_forbidden": "is not a field of this request",
    "value_error": "{error}",
    "int": "must be a whole number",
    "float": "must be a number",
    "bool": "must be true or false",
    "string": "must be text",
}


def plain_problem(problem: Mapping[str, Any]) -> str:
    """One of pydantic's errors, in words that the page can show to a player."""
    if problem["type"] == "json_invalid" or isinstance(problem.get("input"), bytes):
        return "the body must be JSON, sent as application/json"
    field = next((part for part in reversed(problem["loc"]) if isinstance(part, str)), "body")
    words = _PROBLEMS.get(problem["type"]) or _PROBLEMS.get(problem["type"].split("_")[0], "has the wrong form")
    return f"{field[:80]} {words.format(**problem.get('ctx', {}))}"


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class NewMatch(Body):
    name: str = Field("You", max_length=40)
    level: Text = "full"
    checkpoint: CheckpointId | None = None
    length: int = Field(5, ge=0, le=MAX_LENGTH)
    cube: bool = True
    jacoby: bool = False
    beavers: bool = False
    nackgammon: bool = False
    position: Paste | None = None  # an ID to start from, which brings its own score and rules
    side: Player = 1  # the player of that position whose checkers the human takes

    @field_validator("name")
    @classmethod
    def _one_line(cls, name: str) -> str:
        return " ".join(name.split()) or "You"

    @field_validator("level")
    @classmethod
    def _known(cls, level: str) -> str:
        if level not in LEVELS:
            raise ValueError(f"must be one of {', '.join(LEVELS)}")
        return level


class Move(Body):
    version: Version
    action: Literal[
        "roll", "play", "double", "take", "drop", "beaver", "raccoon", "resign", "accept", "reject", "continue", "end"
    ]
    play: Text = ""
    level: int = Field(1, ge=1, le=3)
    tutor: float | None = Field(None, gt=0)  # stop a decision that costs this much


class Setup(Body):
    """A position as the API shows it, without what follows from the rest."""

    checkers: tuple[SideCheckers, SideCheckers]
    turn: Player = 1
    dice: tuple[Die, Die] | None = None
    doubled: bool = False
    beavered: bool = False
    cube: CubeValue = 1
    max_cube: CubeValue = DEFAULT_MAX_CUBE
    cube_owner: Player | None = None
    has_cube: bool = True
    length: Count = 0
    score: tuple[Count, Count] = (0, 0)
    crawford: bool = False
    jacoby: bool = False
    beavers: bool = False

    def situation(self) -> Situation:
        mine, theirs = self.checkers[self.turn], self.checkers[1 - self.turn]
        if any(mine[point] and theirs[BAR - point] for point in range(1, BAR)):
            raise PositionError("both sides have checkers on one point")
        if not (any(mine[1:]) and any(theirs[1:])):
            raise PositionError("each side needs a checker on the board")
        board = [-theirs[BAR], *(mine[point] - theirs[BAR - point] for point in range(1, BAR)), mine[BAR]]
        same = self.model_dump(exclude={"checkers", "turn", "has_cube", "max_cube"})
        limit = 1 if not self.has_cube else self.max_cube if self.max_cube > 1 else DEFAULT_MAX_CUBE
        situation = Situation(Position.from_board(board), on_roll=self.turn, max_cube=limit, **same)
        if problem := _cube_problem(situation):
            raise PositionError(problem)
        return situation


def _cube_problem(now: Situation) -> str | None:
    """Why no game could have this cube. A `Situation` takes it all the same, since other programs write such IDs."""
    if now.cube > now.max_cube:
        return f"the cube cannot be past its limit of {now.max_cube}"
    if now.cube == 1 and now.cube_owner is not None:
        return "a cube at 1 has no owner: centre it, or raise it"
    if now.cube > 1 and now.crawford:
        return "in the Crawford game the cube stays at 1, with no owner"
    if now.cube > 1 and now.cube_owner is None and now.length:  # for money, automatic doubles leave it centred
        return "in a match, a cube above 1 has an owner"
    if now.beavered and now.cube_owner != 1 - now.on_roll:
        return "after a beaver the cube belongs to the player who is not on roll"
    if now.doubled and (refusal := now.replace(doubled=False).cube_rule_refusal):
        return f"no double can be on offer: {refusal}"
    return None


class Place(Body):
    """An ID of any kind, or a setup. `dice` replace the position's own."""

    position: Paste | None = None
    setup: Setup | None = None
    dice: tuple[Die, Die] | None = None

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.position is None) == (self.setup is None):
            raise ValueError("must give either position or setup")
        return self

    def as_given(self) -> Situation:
        situation = self.setup.situation() if self.setup else Situation.from_id(self.position or "")
        return situation.replace(dice=self.dice) if self.dice else situation

    def situation(self) -> Situation:
        """Advice is about playing on, so it is for whoever would decide if no resignation were on offer."""
        return self.as_given().replace(resignation=0, resigner=None)


class Question(Place):
    plies: int = Field(2, ge=0, le=MAX_PLIES)
    most: int = Field(10, ge=1, le=MAX_OPTIONS)
    checkpoint: CheckpointId | None = None


class Judged(Place):
    made: Text | None = None  # a play or a cube action to judge
    checkpoint: CheckpointId | None = None


class DeepQuestion(Judged):
    level: Text = "deep"
    most: int = Field(10, ge=1, le=MAX_OPTIONS)


class RolloutWish(Judged):
    games: int = Field(1296, ge=1, le=MAX_ROLLOUT_GAMES)
    plies: int = Field(0, ge=0, le=2)


class Survey(Place):
    """Of many decisions at once, so none is searched deeply."""

    plies: int = Field(2, ge=0, le=2)
    checkpoint: CheckpointId | None = None


class TypedPlay(Place):
    play: Text


class NewDrill(Place):
    made: Text
    error: float = Field(ge=0, le=100)


class DrillAnswer(Body):
    version: Version
    made: Text


class Players(Body):
    """One person's names in imported files. The empty name is whoever played the bot here."""

    names: list[Text] = Field([""], max_length=50)
