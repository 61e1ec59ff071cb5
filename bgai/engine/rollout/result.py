"""What a full rollout was asked, how far it has come, and what that shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Integral

from bgai.engine.cube.equity_table import EquityTable
from bgai.engine.cube.stakes import Ladder, Stakes
from bgai.engine.effort import MAX_GAMES, Effort
from bgai.engine.rollout.ledger import Ledger, RolloutLine
from bgai.engine.rollout.stopping import is_clear
from bgai.engine.search.judgements import CubeDecision
from bgai.errors import InputError
from bgai.game import Play, Situation

MAX_CANDIDATES = 30


@dataclass(frozen=True)
class Settings:
    games: int = 1296
    plies: int = 0
    seed: int = 0
    cubeless: bool = False  # a money game without the cube, whatever the situation says
    stop_early: bool = True
    top: int | None = None  # how many of the bot's best plays; by default the few that are close
    workers: int | None = None

    def __post_init__(self) -> None:
        Effort(self.plies)
        if not isinstance(self.games, Integral) or not isinstance(self.seed, Integral):
            raise InputError(f"the games and the seed must be whole numbers, not {self.games!r} and {self.seed!r}")
        if not 1 <= self.games <= MAX_GAMES:
            raise InputError(f"the number of games must be from 1 to {MAX_GAMES:,}, not {self.games}")
        if self.top is not None and not 1 <= self.top <= MAX_CANDIDATES:
            raise InputError(f"the number of plays must be from 1 to {MAX_CANDIDATES}, not {self.top}")

    def applied_to(self, now: Situation) -> Situation:
        return Situation(now.position, now.dice, now.on_roll, max_cube=1) if self.cubeless else now

    def new_ledger(self, situation: Situation, plays: Sequence[Play]) -> Ledger:
        now = self.applied_to(situation)
        return Ledger(now, plays, doubling=now.doubled or now.replace(resignation=0, resigner=None).may_double)


@dataclass(frozen=True, eq=False)
class Rollout:
    """A rollout at one moment: all that is needed to show it, save it or extend it."""

    situation: Situation
    settings: Settings
    table: str  # the name of the match equity table
    fingerprint: list[float] = field(repr=False)  # of the net and that table, so that no other adds games
    ledger: Ledger = field(repr=False)
    equity_table: EquityTable | None = field(repr=False)  # None where an old file only names it
    tables: bool  # whether its players have the bearoff tables
    race_model: bool

    @property
    def lines(self) -> list[RolloutLine]:
        """The plays, best first; or no double and double/take, with `cube`; or just the position."""
        return self.ledger.lines()

    @property
    def cube(self) -> CubeDecision | None:
        if self.ledger.plays or len(self.ledger.starts) == 1:
            return None
        return self.ledger.cube_decision(self.situation, self.settings.plies)

    @property
    def clear(self) -> bool:
        """Whether the sequential test has settled the decision."""
        return is_clear(self.ledger, self.situation.beavers)

    @property
    def games(self) -> int:
        return self.lines[0].games

    def match_chance(self, equity: float) -> float | None:
        """By the table that the games were played with. None for money, or if that table is not at hand."""
        if not self.settings.applied_to(self.situation).length or self.equity_table is None:
            return None
        ladder = Ladder.of(Stakes.of(self.situation), self.equity_table)
        return min(max(float(ladder.even + ladder.swing * equity), 0.0), 1.0)

    def __eq__(self, other: object) -> bool:
        """Rollouts are equal if they show the same, whatever their workers or their limit of games."""
        return isinstance(other, Rollout) and (self.lines, self.clear) == (other.lines, other.clear)
