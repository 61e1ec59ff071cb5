"""What a duel found, with its errors. The two games that share a dice sequence count as one sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from numpy.typing import NDArray

from bgai.estimates import Estimate, as_json
from bgai.game import Match

Pairs = NDArray[Any]  # [pairs, 2]: the first player's result in the game he started, and in the one he did not


@dataclass(frozen=True)
class RawResult:
    """The first player's results as shares of all games. Wins include gammons, and gammons include backgammons."""

    win_rate: Estimate
    gammon_rate: Estimate
    backgammon_rate: Estimate
    loss_rate: Estimate
    gammon_loss_rate: Estimate
    backgammon_loss_rate: Estimate
    points_per_game: Estimate

    @classmethod
    def of(cls, levels: Pairs, points: Pairs) -> "RawResult":
        """`levels` are ±1, 2 or 3, and `points` are those times the cube."""
        win, gammon, backgammon = (Estimate.of_rate(levels >= level) for level in (1, 2, 3))
        losses = [Estimate.of_rate(levels <= -level) for level in (1, 2, 3)]
        return cls(win, gammon, backgammon, losses[0], losses[1], losses[2], Estimate.of_skewed(points))


@dataclass(frozen=True)
class Adjusted:
    """The first player's results with the luck of the dice taken out. With the cube, only points are adjusted."""

    points_per_game: Estimate
    win_rate: Estimate | None = None


@dataclass(frozen=True)
class Verdict:
    """Where a sequential test stopped. Its interval, of the lead over an even result, allows for the stopping."""

    stronger: int | None  # 0 for the first player, 1 for the second, None if neither was shown to be
    low: float
    high: float


@dataclass(frozen=True)
class DuelResult:
    """Money games from the first player's side. `record` holds the games, if they were kept."""

    games: int
    raw: RawResult
    adjusted: Adjusted | None = None
    verdict: Verdict | None = None
    record: Match | None = field(default=None, repr=False, compare=False)

    @property
    def win_rate(self) -> float:
        return self.raw.win_rate.mean

    @property
    def gammon_rate(self) -> float:
        return self.raw.gammon_rate.mean

    @property
    def points_per_game(self) -> float:
        return self.raw.points_per_game.mean

    def to_dict(self) -> dict[str, Any]:
        plain = {name: estimate.mean for name, estimate in vars(self.raw).items()}
        return {"games": self.games, **plain, **_parts(raw=self.raw, adjusted=self.adjusted, verdict=self.verdict)}


@dataclass(frozen=True)
class MatchesResult:
    """Matches from the first player's side: the share won, raw and with the luck taken out."""

    length: int
    matches: int
    games: int
    raw: Estimate
    adjusted: Estimate | None = None
    verdict: Verdict | None = None
    records: Sequence[Match] = field(default=(), repr=False, compare=False)

    @property
    def win_rate(self) -> float:
        return self.raw.mean

    def to_dict(self) -> dict[str, Any]:
        counts = {"length": self.length, "matches": self.matches, "games": self.games, "win_rate": self.win_rate}
        return counts | _parts(raw=self.raw, adjusted=self.adjusted, verdict=self.verdict)


class ScalarWriter(Protocol):
    def add_scalar(self, tag: str, value: float, step: int, /) -> object: ...


def log_duel(writer: ScalarWriter, name: str, result: DuelResult, step: int) -> None:
    """Write the main figures to TensorBoard as `name/...`, each between the two ends of its interval."""
    curves = {figure: getattr(result.raw, figure) for figure in ("win_rate", "gammon_rate", "points_per_game")}
    if result.adjusted:
        curves["adjusted_points_per_game"] = result.adjusted.points_per_game
    for figure, estimate in curves.items():
        log_estimate(writer, f"{name}/{figure}", estimate, step)


def log_estimate(writer: ScalarWriter, tag: str, estimate: Estimate, step: int) -> None:
    for suffix, value in (("", estimate.mean), ("_low", estimate.low), ("_high", estimate.high)):
        if math.isfinite(value):
            writer.add_scalar(tag + suffix, value, step)


def _parts(**records: Any) -> dict[str, Any]:
    return {name: None if record is None else as_json(record) for name, record in records.items()}
