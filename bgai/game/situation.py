"""One moment of a game: the checkers, dice, cube and score. And the rules that hold for a whole match."""

from dataclasses import dataclass, field
from typing import Any

from bgai.errors import InputError, PositionError
from bgai.game.dice import Dice, as_dice
from bgai.game.drawings.svg import board_svg
from bgai.game.ids import gnubg, xg
from bgai.game.ids.pastes import read_id
from bgai.game.playable import check_playable
from bgai.game.position import Position

MAX_LENGTH = 25  # of the matches that bgai offers to play
MAX_RECORDED_LENGTH = 64  # of those in IDs and files, as in GNU Backgammon
DEFAULT_MAX_CUBE = 1024
CUBE_VALUES = frozenset(2**power for power in range(16))
LEVEL_NAMES = {1: "single game", 2: "gammon", 3: "backgammon"}


@dataclass(frozen=True)
class Situation:
    """All that a decision depends on. `position` is seen by `on_roll`; `score` and `cube_owner` go by player number."""

    position: Position
    dice: Dice | None = None
    on_roll: int = 1
    cube: int = 1
    cube_owner: int | None = None
    score: tuple[int, int] = (0, 0)
    length: int = 0  # 0 is money play
    crawford: bool = False  # this is the Crawford game
    jacoby: bool = False
    beavers: bool = False
    max_cube: int = DEFAULT_MAX_CUBE  # 1 is play without a cube
    doubled: bool = False  # the player on roll has doubled, and `cube` is still the old value
    beavered: bool = False  # his double was beavered, `cube` includes that, and he has not yet rolled
    resignation: int = 0  # on offer: 1 single, 2 gammon, 3 backgammon
    resigner: int | None = None
    opening: bool = False  # the game's first roll is still to come

    def __post_init__(self) -> None:
        if self.dice is not None:
            object.__setattr__(self, "dice", as_dice(self.dice))
        object.__setattr__(self, "score", tuple(self.score))
        if problem := self._score_problem() or self._turn_problem():
            raise PositionError(problem)

    def _score_problem(self) -> str | None:
        if not 0 <= self.length <= MAX_RECORDED_LENGTH:
            return f"a match is at most {MAX_RECORDED_LENGTH} points long (0 is money play), not {self.length}"
        if len(self.score) != 2 or min(self.score) < 0:
            return f"a score is two numbers, neither negative, not {self.score}"
        if 0 < self.length <= max(self.score):
            return f"at {self.score[0]}-{self.score[1]} a match to {self.length} is already over"
        if self.crawford and max(self.score) != self.length - 1:
            return "a Crawford game needs a player who is one point from winning the match"
        if self.length and (self.jacoby or self.beavers):
            return "the Jacoby rule and beavers belong to money play, not to matches"
        return None

    def _turn_problem(self) -> str | None:
        if self.on_roll not in (0, 1) or self.cube_owner not in (None, 0, 1) or self.resigner not in (None, 0, 1):
            return "the players are numbered 0 and 1"
        if self.cube not in CUBE_VALUES or self.max_cube not in CUBE_VALUES:
            return f"the cube's value and limit are powers of two, at most {max(CUBE_VALUES)}"
        if self.doubled and (self.dice or self.crawford or self.cube_owner == 1 - self.on_roll):
            return "no double can be on offer after the roll, in the Crawford game or from the side without the cube"
        if self.beavered and (self.dice or self.doubled or not self.beavers or self.cube < 4):
            return "a beaver needs money play with beavers, and a cube of at least 4 before the roll"
        if self.resignation not in range(4) or bool(self.resignation) == (self.resigner is None):
            return "a resignation has a player, and is worth 1 (single), 2 (gammon) or 3 (backgammon)"
        return None

    @classmethod
    def from_id(cls, text: str) -> "Situation":
        """From any text that holds one ID. A bare Position ID stands for money play with a centred cube."""
        found = read_id(text)
        return cls(Position.from_board(found.points), **found.fields)

    @property
    def gnubg_id(self) -> str:
        return f"{self.position.id}:{gnubg.match_id(vars(self), self.to_act, bool(self.position.result))}"

    @property
    def xgid(self) -> str:
        return xg.xgid(self.position.points, vars(self))

    def _repr_svg_(self) -> str:
        """For notebooks."""
        return board_svg(self.position.points, vars(self), self.on_roll)

    def replace(self, **changes: Any) -> "Situation":
        return Situation(**(vars(self) | changes))

    @property
    def to_act(self) -> int:
        """Who must decide next: the player on roll, unless an offer awaits its answer."""
        if self.resigner is not None:
            return 1 - self.resigner
        return 1 - self.on_roll if self.doubled else self.on_roll

    @property
    def away(self) -> tuple[int, int]:
        """The points that the player on roll and his opponent need to win the match."""
        return self.length - self.score[self.on_roll], self.length - self.score[1 - self.on_roll]

    @property
    def post_crawford(self) -> bool:
        return self.length > 0 and not self.crawford and min(self.away) == 1

    @property
    def has_cube(self) -> bool:
        return self.max_cube > 1

    @property
    def owns_cube(self) -> bool:
        return self.cube_owner == self.on_roll

    @property
    def cube_is_dead(self) -> bool:
        """Whether a single game already wins the match for the player on roll, so that a double could only hurt him."""
        return self.length > 0 and self.away[0] <= self.cube

    @property
    def gammons_count(self) -> bool:
        return not (self.jacoby and self.cube_owner is None)

    def points(self, level: int) -> int:
        """What a single game (1), gammon (2) or backgammon (3) is worth now."""
        return self.cube * level if self.gammons_count else self.cube

    @property
    def may_double(self) -> bool:
        return self.cube_refusal is None

    @property
    def cube_refusal(self) -> str | None:
        """Why the player on roll may not double now, or None if he may."""
        dead = "the cube is dead: this game already wins the match" if self.cube_is_dead else None
        return self.cube_rule_refusal or dead

    @property
    def cube_rule_refusal(self) -> str | None:
        """The same, except that a dead cube is no obstacle: the rules allow that pointless double."""
        if not self.has_cube:
            return "this game is played without the cube"
        if self.crawford:
            return "there is no doubling in the Crawford game"
        if self.cube_owner == 1 - self.on_roll:
            return "the opponent owns the cube"
        if self.dice:
            return "a double must come before the roll"
        if self.opening:
            return "there is no doubling before the opening roll"
        if self.doubled or self.resignation:
            return "an offer is waiting for its answer"
        if self.cube >= self.max_cube:
            return f"the cube is at its limit of {self.max_cube}"
        return None


@dataclass(frozen=True)
class Rules:
    length: int = 0  # 0 is a money session, which never ends
    cube: bool = True
    crawford: bool = True
    jacoby: bool = False
    beavers: bool = False  # and raccoons
    reroll_opening: bool = False  # the opening throw only picks the starter, who then rolls afresh
    max_cube: int = DEFAULT_MAX_CUBE
    start: Position = field(default_factory=Position.start)  # of every game, seen by whoever starts it

    def __post_init__(self) -> None:
        if not isinstance(self.start, Position) or self.start.result:
            raise InputError("games start from a Position in which both sides have checkers")
        check_playable(self.start.board[None])
        if not self.cube and (self.jacoby or self.beavers):
            raise InputError("the Jacoby rule and beavers need the cube")
        self.first_situation((0, 0), crawford=False)  # checks the rest

    def first_situation(self, score: tuple[int, int], crawford: bool, on_roll: int = 0) -> Situation:
        return Situation(
            self.start,
            on_roll=on_roll,
            score=score,
            length=self.length,
            crawford=crawford,
            jacoby=self.jacoby,
            beavers=self.beavers,
            max_cube=self.max_cube if self.cube else 1,
            opening=True,
        )
