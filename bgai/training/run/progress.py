"""A run's bookkeeping: how far it has come, when to save, and when to stop. Every worker keeps an equal copy."""

import time
from dataclasses import asdict, astuple, dataclass
from typing import Any

import torch

from bgai.training.run.folder import Progress
from bgai.training.run.team import Team
from bgai.training.schedule import Moment, TrainingStage, affordable_exact_share, moment_at
from bgai.training.settings import Settings
from bgai.training.watch.strength import BASELINES

_PRUNING_MEMORY = 0.1
_ROUND_SHARE, _OVERRUN = 0.03, 0.005  # of a budget in minutes: the longest round, and how late the last may end
_LEAST_BOARDS, _ROUND_GROWTH = 8, 4


@dataclass
class Figures:
    """One worker's round. Every field can be summed over workers and rounds."""

    rounds: float = 1
    games: float = 0
    gammons: float = 0
    plies: float = 0
    labels: float = 0
    loss: float = 0
    pruning_loss: float = 0
    label_surprise: float = 0  # the mean gap in equity between fresh labels and the net


class Tracker:
    def __init__(self, settings: Settings, progress: Progress, team: Team, *, taught: bool) -> None:
        self._settings, self._progress, self._team, self._taught = settings, progress, team, taught
        self._saved_at, self._longest_round = progress.seconds, 0.0
        self._paces: dict[tuple[TrainingStage, bool], tuple[float, float]] = {}  # the last size, and its seconds
        self.stopped = False

    @property
    def moment(self) -> Moment:
        progress = self._progress
        exact_share = affordable_exact_share(self._settings, progress.games, progress.td_seconds)
        return moment_at(self._settings, self._taught, progress.games, progress.seconds, exact_share)

    @property
    def prunes(self) -> bool:
        return self._progress.pruning_loss < self._settings.pruning_limit

    @property
    def finished(self) -> bool:
        return self.moment.done == 1

    def start_clock(self) -> None:
        self._team.total(torch.zeros(1))  # together
        self._clock, self._cpu_clock = time.perf_counter(), time.process_time()

    def begin_round(self) -> float:
        """The share of a whole round to play now. Against a budget in minutes, each kind of round feels its way up
        from a tiny one, since kinds differ in cost a thousandfold."""
        self._began, self._size, budget = time.perf_counter(), 1.0, 60 * self._settings.minutes
        if budget:
            allowed = min(_ROUND_SHARE * budget, (1 + _OVERRUN) * budget - self._progress.seconds)
            size, seconds = self._paces.get((self.moment.stage, self.prunes), (0, 1))
            least = _LEAST_BOARDS / (self._settings.games_at_once * self._settings.plies_per_round)
            self._size = min(1.0, max(least, size * min(_ROUND_GROWTH, allowed / seconds)))
        return self._size

    def count(self, own: Figures, *, stop: bool) -> Figures:
        """Add up the workers' round. One exchange keeps all on the leader's clock and on the same decisions."""
        progress, now, cpu_now = self._progress, time.perf_counter(), time.process_time()
        leads = self._team.rank == 0
        shared = [(now - self._clock) * leads, (now - self._began) * leads, cpu_now - self._cpu_clock, stop]
        totals = self._team.total(torch.tensor([*shared, *astuple(own)], dtype=torch.float64))
        seconds, round_seconds, cpu_seconds, stops, *sums = totals.tolist()
        self._clock, self._cpu_clock, self.stopped, figures = now, cpu_now, stops > 0, Figures(*sums)
        self._paces[self.moment.stage, self.prunes] = self._size, round_seconds
        if progress.games < self._settings.least_td_games:
            progress.td_seconds = progress.seconds + seconds
        progress.rounds += 1
        progress.games += int(figures.games)
        progress.seconds += seconds
        progress.cpu_seconds += cpu_seconds
        progress.pruning_loss += _PRUNING_MEMORY * (figures.pruning_loss / figures.rounds - progress.pruning_loss)
        self._longest_round = max(seconds, 0.98 * self._longest_round)
        return figures

    @property
    def dated_checkpoint_due(self) -> bool:
        return self.moment.done * self._settings.dated_checkpoints >= self._progress.dated_checkpoints

    @property
    def save_due(self) -> bool:
        late = self._progress.seconds + 1.5 * self._longest_round - self._saved_at >= self._settings.checkpoint_seconds
        return self.stopped or late or self.finished or self.dated_checkpoint_due

    def note_save(self) -> None:
        self._saved_at = self._progress.seconds
        self._progress.dated_checkpoints = int(self.moment.done * self._settings.dated_checkpoints) + 1

    def info(self) -> dict[str, Any]:
        """What a checkpoint records of the run."""
        progress = self._progress
        return {
            "games": progress.games,
            "cpu_hours": progress.cpu_seconds / 3600,
            "settings": asdict(self._settings),
            "model": progress.model,
            "timed": progress.timed,
            "finished": self.finished,
            "strength": progress.strength or None,
        }

    def summary(self) -> dict[str, Any]:
        progress, strength = self._progress, self._progress.strength
        cut_short = self.finished and self._settings.exact_share and self.moment.stage == "td"
        summary: dict[str, Any] = {
            "finished": self.finished,
            "games": progress.games,
            "games_per_second": progress.games / progress.seconds if progress.seconds else 0.0,
            "minutes": progress.seconds / 60,
            "cpu_hours": progress.cpu_seconds / 3600,
            "evaluation_seconds": sum(progress.measuring_seconds.values()),
            "model": progress.model,
            "workers": self._team.size,
            "precision": self._settings.precision,
            "actor": self._settings.actor,
            "warnings": ["The budget was too short for exact targets, so all of it went to TD(λ)."]
            if cut_short
            else [],
        }
        if strength:
            rates = {f"win_rate_vs_{name}": strength["opponents"][name]["win_rate"]["mean"] for name in BASELINES}
            summary |= {"pr": strength["pr"]["mean"], **rates, "strength": strength}
        return summary
