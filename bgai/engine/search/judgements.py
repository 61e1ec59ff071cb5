"""What the bot says about a decision. Equities are per unit of the cube, and in a match on the money scale (EMG)."""

from dataclasses import dataclass
from typing import Any, NamedTuple, NotRequired, TypedDict

from bgai.errors import InputError
from bgai.estimates import finite
from bgai.game import Play, Situation

OPTION_DIGITS = 5
_ROUNDING = 1e-6


class Chances(NamedTuple):
    """How a game ends if it is played to the end. Each chance includes the bigger results."""

    win: float
    win_gammon: float
    win_backgammon: float
    lose_gammon: float
    lose_backgammon: float

    @property
    def equity(self) -> float:
        """Cubeless points a game."""
        return 2 * self.win - 1 + self.win_gammon + self.win_backgammon - self.lose_gammon - self.lose_backgammon

    def inverted(self) -> "Chances":
        """The opponent's."""
        return Chances(1 - self.win, self.lose_gammon, self.lose_backgammon, self.win_gammon, self.win_backgammon)


class Option(TypedDict):
    """A ranked play or a cube action, from its maker's side, as the JSON that reviews print and store."""

    label: str
    equity: float
    loss: float
    made: bool
    outcomes: list[float]  # in the order of `Chances`
    plies: int
    games: NotRequired[int]  # if it was rolled out
    error: NotRequired[float]  # the standard error of that rollout
    source: NotRequired[str]  # if that is not the net


@dataclass(frozen=True)
class RankedPlay:
    """A play, seen by the player who makes it."""

    play: Play
    outcomes: Chances
    equity: float
    loss: float  # against the best play; never negative
    plies: int  # the depth that judged it: less than was asked for if it fell behind early
    games: int = 0  # of the rollout that then judged it, if one did
    error: float = 0.0  # that rollout's standard error of `loss`, or for the best play of `equity`
    source: str | None = None  # what stood in for the net: "table", "race model" or "certain"

    @property
    def depth(self) -> str:
        return _depth(self.plies, self.games)

    def to_dict(self) -> dict[str, Any]:
        """As the command line and the server describe it."""
        figures = {"equity": self.equity, "loss": self.loss, "plies": self.plies, **_origin(self)}
        return {
            "play": str(self.play),
            "after": self.play.after.id,
            **figures,
            "probabilities": self.outcomes._asdict(),
        }

    def to_option(self, made: bool) -> Option:
        return _option(self, str(self.play) or "Cannot move", self.equity, self.loss, made, self.outcomes)


@dataclass(frozen=True)
class CubeDecision:
    """Both players' cube decisions. The equities and outcomes are those of the player on roll."""

    no_double: float
    double_take: float
    double_pass: float
    outcomes: Chances
    available: bool  # he has the cube, and it is not dead
    redouble: bool  # he owns it
    beavers: bool  # the rules allow one
    plies: int
    games: int = 0  # of the rollout that then judged it, if one did
    error: float = 0.0  # that rollout's standard error of double/take less no double
    source: str | None = None  # as in `RankedPlay`

    @property
    def depth(self) -> str:
        return _depth(self.plies, self.games)

    @property
    def take(self) -> bool:
        """The answer to a double, whether or not it should be offered. A beaver is a take too."""
        return self.double_take < self.double_pass - _ROUNDING

    @property
    def beaver(self) -> bool:
        return self.beavers and self.double_take < 0

    @property
    def answer(self) -> str:
        return "beaver" if self.beaver else "take" if self.take else "pass"

    @property
    def doubled(self) -> float:
        """The equity after a double and its best answer."""
        return 2 * self.double_take if self.beaver else min(self.double_take, self.double_pass)

    @property
    def double(self) -> bool:
        """A double that costs nothing is made: it cashes a certain win, and is the trailer's duty after Crawford."""
        return self.available and self.doubled >= self.no_double - _ROUNDING

    @property
    def too_good(self) -> bool:
        return self.available and self.no_double > self.double_pass + _ROUNDING

    @property
    def equity(self) -> float:
        """With the best action on both sides."""
        return max(self.no_double, self.doubled) if self.available else self.no_double

    @property
    def verdict(self) -> str:
        if not self.available:
            return "Cube not available"
        word = "redouble" if self.redouble else "double"
        action = f"too good to {word}" if self.too_good else word if self.double else f"no {word}"
        return f"{action}, {self.answer}".capitalize()

    def to_dict(self) -> dict[str, Any]:
        """As the command line and the server describe it."""
        answers = ("double", "take", "beaver", "too_good", "available", "verdict")
        figures = {name: getattr(self, name) for name in (*answers, "no_double", "double_take", "double_pass")}
        return figures | _origin(self)

    def loss_of(self, action: str) -> float:
        """What its maker gives up by "roll" or "double", or by the answer "take", "drop" or "beaver"."""
        offers = {"roll": self.no_double, "double": self.doubled}
        answers = {"take": self.double_take, "drop": self.double_pass, "beaver": 2 * self.double_take}
        if action in offers:
            return max(self.equity - offers[action], 0.0)
        if action in answers:
            return max(answers[action] - self.doubled, 0.0)
        raise InputError(f"a cube action is one of {', '.join(offers | answers)}, not {action!r}")

    def to_options(self, made: str) -> list[Option]:
        """The choices of whoever `made` one of the actions of `loss_of`, best first."""
        if made in ("roll", "double"):
            word, outcomes = "redouble" if self.redouble else "double", self.outcomes
            choices = [("roll", f"No {word}", self.no_double), ("double", word.capitalize(), self.doubled)]
        else:
            outcomes = self.outcomes.inverted()
            choices = [("take", "Take", -self.double_take), ("drop", "Pass", -self.double_pass)]
            choices += [("beaver", "Beaver", -2 * self.double_take)] if self.beavers or made == "beaver" else []
        options = [
            _option(self, label, equity, self.loss_of(action), action == made, outcomes)
            for action, label, equity in choices
        ]
        return sorted(options, key=lambda option: (option["loss"], not option["made"]))


Advice = list[RankedPlay] | CubeDecision  # with dice, and without


def _option(
    by: RankedPlay | CubeDecision, label: str, equity: float, loss: float, made: bool, outcomes: Chances
) -> Option:
    equity, loss, error, *chances = (round(figure, OPTION_DIGITS) for figure in (equity, loss, by.error, *outcomes))
    option = Option(label=label, equity=equity, loss=loss, made=made, outcomes=chances, plies=by.plies)
    if by.games:
        option["games"], option["error"] = by.games, error
    if by.source:
        option["source"] = by.source
    return option


def beaver_replies(situation: Situation, equity: float) -> dict[str, float]:
    """What each reply is worth to a doubler who has been beavered, and who has `equity` if he rolls."""
    raccoon = {"raccoon": 2 * equity} if situation.cube < situation.max_cube else {}
    return {"roll": equity, **raccoon, "pass": -0.5}


def best_reply(replies: dict[str, float]) -> str:
    return max(replies, key=replies.__getitem__)


def _depth(plies: int, games: int) -> str:
    return f"{games:,} games" if games else f"{plies}-ply"


def _origin(judged: RankedPlay | CubeDecision) -> dict[str, Any]:
    if judged.games:
        return {"games": judged.games, "error": finite(judged.error)}
    return {"source": judged.source} if judged.source else {}
