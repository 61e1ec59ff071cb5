"""How hard the bot thinks about a decision."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, NamedTuple

from bgai.errors import InputError

MAX_PLIES = 4
MAX_JUDGE_PLIES = 2  # for luck, which takes 21 searches a turn
MAX_GAMES = 1_000_000
MAX_SECONDS = 86_400


class Keep(NamedTuple):
    """Which plays are searched one ply deeper: the best few, if they are within the margin of the best."""

    plays: int
    margin: float
    race_margin: float


class MoveFilter(NamedTuple):
    keeps: tuple[Keep, ...]  # on the way to 1-ply, to 2-ply, and so on
    every_play: bool  # even at 0-ply, score the plays that the pruning net dislikes
    to_full_depth: bool  # go on when only one play is left
    to_rollout: Keep = Keep(4, 0.025, 0.005)


FAST = MoveFilter((Keep(8, 0.07, 0.02), Keep(3, 0.025, 0.003), *[Keep(2, 0.01, 0.002)] * 2), False, False)
REVIEW = MoveFilter(
    (Keep(8, 0.08, 0.04), Keep(4, 0.03, 0.01), Keep(3, 0.015, 0.005), Keep(2, 0.01, 0.003)), True, False
)
THOROUGH = MoveFilter(
    (Keep(12, 0.25, 0.25), Keep(6, 0.12, 0.12), Keep(3, 0.05, 0.05), Keep(3, 0.02, 0.02)),
    True,
    True,
    Keep(5, 0.04, 0.01),
)


@dataclass(frozen=True)
class Effort:
    """A search of so many plies, and then, if there are `games`, a truncated rollout of whatever is still close."""

    plies: int = 2
    games: int = 0  # the most for each play or cube action: they stop once the decision is clear
    turns: int | None = 6  # after which a game of the rollout takes the net's value; None plays it to the end
    seconds: float | None = None  # for each decision; the answer is then the deepest that was ready in time
    move_filter: MoveFilter | None = None  # by default a narrow one for playing, and a wider one for a ranking

    def __post_init__(self) -> None:
        counts = [("plies", self.plies, 0, MAX_PLIES), ("games", self.games, 0, MAX_GAMES)]
        for name, value, least, most in counts + ([] if self.turns is None else [("turns", self.turns, 1, 1000)]):
            if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
                raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}")
        if self.seconds is not None and not (isinstance(self.seconds, Real) and 0 < self.seconds <= MAX_SECONDS):
            raise InputError(f"seconds must be more than 0 and at most {MAX_SECONDS:,}, not {self.seconds!r}")
        if self.move_filter and len(self.move_filter.keeps) < self.plies:
            raise InputError(f"the move filter must say what to keep at each of {self.plies} plies")

    @classmethod
    def of(cls, plies: "int | Effort") -> "Effort":
        if type(plies) is int and 0 <= plies <= MAX_PLIES:
            return _PLAIN[plies]
        return plies if isinstance(plies, Effort) else cls(plies)

    @classmethod
    def level(cls, name: str) -> "Effort":
        if name not in LEVELS:
            raise InputError(f"the level must be one of {', '.join(LEVELS)}, not {name!r}")
        return LEVELS[name]

    @classmethod
    def within(cls, seconds: float) -> "Effort":
        """As deep as there is time for."""
        return replace(LEVELS["deepest"], plies=3, games=MAX_GAMES, seconds=seconds)

    @property
    def name(self) -> str | None:
        """Of its level, whatever the time limit."""
        return next((name for name, level in LEVELS.items() if level == replace(self, seconds=None)), None)

    @property
    def is_fixed(self) -> bool:
        """Whether it is a plain search, which can take many decisions at once."""
        return not (self.games or self.seconds)

    def batch(self, at_no_depth: int) -> int:
        """How many decisions take about as long as so many do at 0-ply."""
        return max(1, at_no_depth >> 3 * self.plies) if self.is_fixed else 1

    def to_dict(self) -> dict[str, Any]:
        return {"plies": self.plies, "level": self.name, "seconds": self.seconds}

    def __str__(self) -> str:
        if self.seconds and self == Effort.within(self.seconds):
            return f"{self.seconds:g} s a decision"
        cut = f", cut at {self.turns} turns" if self.turns else ""
        depth = f"rollouts of up to {self.games:,} games{cut}" if self.games else f"{self.plies}-ply"
        return f"{depth}, within {self.seconds:g} s" if self.seconds else depth


_PLAIN = [Effort(plies) for plies in range(MAX_PLIES + 1)]  # checking takes a tenth of a 0-ply decision

LEVELS = {
    "instant": Effort(0),
    "quick": Effort(1),
    "standard": Effort(2),
    "deep": Effort(3),
    "deeper": Effort(2, games=324),
    "deepest": Effort(2, games=972, turns=10),
}
