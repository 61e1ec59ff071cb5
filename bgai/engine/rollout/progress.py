"""What a rollout was asked, how far it has come, and what that shows."""

import copy
from dataclasses import dataclass, field, replace
from numbers import Integral

import numpy as np

from bgai.engine.bot import Bot, CubeDecision
from bgai.engine.effort import MAX_GAMES, Effort
from bgai.engine.playouts.games import Start
from bgai.engine.playouts.ledger import ROUNDING, Ledger, Line
from bgai.errors import InputError
from bgai.estimates import Tally
from bgai.game import Play, Position, Situation

MAX_CANDIDATES = 30
RISK = 0.05  # of an early stop on the wrong verdict

_TUNED_FOR = 400  # the number of games at which the sequential test is keenest
_SAME_NET = 1e-5  # processors may differ in the last bits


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


@dataclass(frozen=True)
class Rollout:
    """`lines` are the plays, best first; or no double and double/take, with `cube`; or just the position."""

    lines: list[Line]
    cube: CubeDecision | None
    clear: bool  # the sequential test has settled the decision
    progress: "Progress | None" = field(default=None, compare=False, repr=False)  # to save or extend it

    @property
    def games(self) -> int:
        return self.lines[0].games

    @property
    def so_far(self) -> "Progress":
        if self.progress is None:
            raise InputError("only a rollout that was played or loaded can be saved or extended")
        return self.progress


@dataclass(frozen=True)
class Progress:
    situation: Situation
    settings: Settings
    plays: list[Play]
    table: str  # the name of the match equity table
    fingerprint: list[float]  # of the net and that table, so that no other adds games
    ledger: Ledger

    @classmethod
    def begun(cls, bot: Bot, situation: Situation, settings: Settings, plays: list[Play]) -> "Progress":
        fingerprint = _fingerprint(bot, settings.applied_to(situation))
        progress = cls(situation, settings, plays, bot.equity_table.name, fingerprint, Ledger(0))
        return replace(progress, ledger=Ledger(len(progress.starts)))

    def was_begun_by(self, bot: Bot) -> bool:
        now = _fingerprint(bot, self.settings.applied_to(self.situation))
        return len(now) == len(self.fingerprint) and np.allclose(now, self.fingerprint, atol=_SAME_NET)

    @property
    def starts(self) -> list[Start]:
        if self.plays:
            return [Start(play.after.board) for play in self.plays]
        now = self.settings.applied_to(self.situation)
        doubling = now.doubled or now.replace(resignation=0, resigner=None).may_double
        return [Start(now.position.board, taken) for taken in (False, True)[: 1 + doubling]]

    def judged(self) -> Rollout:
        """The result so far. With the early stop, this also drops the plays that are beaten."""
        rollout = self._judge_plays() if self.plays else self._judge_cube()
        return replace(rollout, progress=replace(self, ledger=copy.deepcopy(self.ledger)))

    def _judge_plays(self) -> Rollout:
        """The truly best play can be dropped only by one of its rivals' tests, so they share the risk."""
        ledger, rivals = self.ledger, len(self.plays) - 1
        best = ledger.leader()
        unbeaten = [each for each in ledger.running if each == best or not _differs(ledger.lead[best, each], 0, rivals)]
        if self.settings.stop_early:
            ledger.running = unbeaten
        return Rollout(ledger.ranking(self.plays, best), None, rivals > 0 and len(unbeaten) == 1)

    def _judge_cube(self) -> Rollout:
        now, lines = self.situation, [self.ledger.line(start, 0) for start in range(len(self.ledger.equity))]
        if len(lines) == 1:
            return Rollout(lines, None, False)
        no_double, taken = (line.equity.mean for line in lines)
        cube = CubeDecision(
            no_double, taken, 1.0, lines[0].outcomes, True, now.owns_cube, now.beavers, self.settings.plies
        )
        clear = all(_differs(tally, value, tests=4) for tally, value in self.ledger.cube_questions(now.beavers))
        return Rollout(lines, cube, clear and not (cube.beaver and taken > no_double))  # no test covers that


def _fingerprint(bot: Bot, situation: Situation) -> list[float]:
    outcomes = bot.evaluate([Position.start()])
    return [*outcomes.ravel().tolist(), *bot.prices([situation]).payoffs[0, :2].ravel().tolist()]


def _differs(tally: Tally, value: float, tests: int) -> bool:
    """Whether the true mean is clearly not `value`, with the risk shared between so many tests."""
    return abs(tally.mean - value) > tally.radius(RISK / tests, _TUNED_FOR) + ROUNDING
