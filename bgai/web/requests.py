"""The bodies that the API accepts, with their limits."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from bgai.engine.bot import MAX_PLIES
from bgai.errors import PositionError
from bgai.game import MAX_LENGTH, Position, Situation
from bgai.game.situation import DEFAULT_MAX_CUBE
from bgai.rules import BAR, CHECKERS
from bgai.web.opponents import LEVELS

MAX_OPTIONS = 100

Text = Annotated[str, Field(max_length=200)]
Player = Annotated[int, Field(ge=0, le=1)]
Die = Annotated[int, Field(ge=1, le=6)]
Count = Annotated[int, Field(ge=0, lt=2**15)]
Version = Annotated[int, Field(ge=0, lt=2**62)]
Side = Annotated[list[Annotated[int, Field(ge=0, le=CHECKERS)]], Field(min_length=BAR + 1, max_length=BAR + 1)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class NewMatch(Body):
    name: str = Field("You", max_length=40)
    level: Text = "full"
    checkpoint: Text | None = None
    length: int = Field(5, ge=0, le=MAX_LENGTH)
    cube: bool = True
    jacoby: bool = False
    beavers: bool = False
    position: Text | None = None  # an ID to start from, which brings its own score and rules

    @field_validator("name")
    @classmethod
    def _one_line(cls, name: str) -> str:
        return " ".join(name.split()) or "You"

    @field_validator("level")
    @classmethod
    def _known(cls, level: str) -> str:
        if level not in LEVELS:
            raise ValueError(f"should be one of {', '.join(LEVELS)}")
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

    checkers: tuple[Side, Side]
    turn: Player = 1
    dice: tuple[Die, Die] | None = None
    doubled: bool = False
    cube: Count = 1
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
        same = self.model_dump(exclude={"checkers", "turn", "has_cube"})
        limit = DEFAULT_MAX_CUBE if self.has_cube else 1
        return Situation(Position.from_board(board), on_roll=self.turn, max_cube=limit, **same)


class Place(Body):
    """An ID of any kind, or a setup. `dice` replace the position's own."""

    position: Text | None = None
    setup: Setup | None = None
    dice: tuple[Die, Die] | None = None

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.position is None) == (self.setup is None):
            raise ValueError("give either position or setup")
        return self

    def situation(self) -> Situation:
        situation = self.setup.situation() if self.setup else Situation.from_id(self.position or "")
        return situation.replace(dice=self.dice) if self.dice else situation


class Question(Place):
    plies: int = Field(2, ge=0, le=MAX_PLIES)
    most: int = Field(10, ge=1, le=MAX_OPTIONS)
    checkpoint: Text | None = None


class TypedPlay(Place):
    play: Text


class NewDrill(Place):
    made: Text
    error: float = Field(ge=0, le=100)


class Answer(Body):
    version: Version
    made: Text
