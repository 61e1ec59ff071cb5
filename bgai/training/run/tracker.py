"""A run's bookkeeping: how far it has come, when to save, and when to stop. Every worker keeps an equal copy."""

import time
from dataclasses import astuple
from importlib.metadata import version
from typing import Any

import torch

from bgai.net import Net
from bgai.training.method import Method
from bgai.training.run.folder import RunProgress, judge_digest
from bgai.training.run.team import Team
from bgai.training.schedule import Moment, moment_at
from bgai.training.settings import Settings
from bgai.training.stages import affordable_exact_share, stages_of
from bgai.training.trainer import Figures
from bgai.training.watch.strength import BASELINES

_PRUNING_MEMORY = 0.1
_ROUND_SHARE, _OVERRUN = 0.03, 0.005  # of a budget in minutes: the longest round, and how late the last may end
_LEAST_BOARDS, _ROUND_GROWTH = 8, 4
_CUT_SHORT = "This run was too short for exact targets, its second stage, so it used only TD(λ)."


class Tracker:
    def __init__(
        self, settings: Settings, progress: RunProgress, team: Team, method: Method, teacher: Net | None
    ) -> None:
        self._settings = settings
        self._progress = progress
        self._team = team
        self._method = method
        self._teacher = teacher
        self._saved_at = progress.seconds
        self._longest_round = 0.0
        self._paces: dict[tuple[int, bool], tuple[float, float]] = {}  # by kind of round: the last size and its seconds
        self.stopped = False
        self.moment = self._find_moment()

    def _find_moment(self) -> Moment:
        """The stages are made anew each time, since the time that TD(λ) needs is known only as it goes."""
        progress = self._progress
        self._exact_share = affordable_exact_share(self._settings, progress.games, progress.td_seconds)
        stages = stages_of(self._settings, self._method, self._teacher, self._exact_share)
        return moment_at(stages, self._settings, progress.games, progress.seconds)

    @property
    def _kind_of_round(self) -> tuple[int, bool]:
        return len(self.moment.stages), self.prunes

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
            size, seconds = self._paces.get(self._kind_of_round, (0, 1))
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
        figures = Figures(*sums)
        self._clock, self._cpu_clock = now, cpu_now
        self.stopped = stops > 0
        self._paces[self._kind_of_round] = self._size, round_seconds
        if progress.games < self._settings.least_td_games:
            progress.td_seconds = progress.seconds + seconds
        progress.rounds += 1
        progress.games += int(figures.games)
        progress.seconds += seconds
        progress.cpu_seconds += cpu_seconds
        progress.pruning_loss += _PRUNING_MEMORY * (figures.pruning_loss / figures.rounds - progress.pruning_loss)
        self._longest_round = max(seconds, 0.98 * self._longest_round)
        self.moment = self._find_moment()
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
            "settings": self._settings.values(),
            "model": progress.model,
            "fingerprint": progress.fingerprint,
            "method": progress.method,
            "method_fingerprint": progress.method_fingerprint,
            "judge": judge_digest(),
            "bgai": version("bgai"),
            "timed": progress.timed,
            "finished": self.finished,
            "strength": progress.strength or None,
        }

    def summary(self) -> dict[str, Any]:
        progress, strength = self._progress, self._progress.strength
        cut_short = self.finished and self._settings.exact_share and not self._exact_share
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
            "warnings": [*self._settings.differences, *([_CUT_SHORT] if cut_short else [])],
        }
        if strength:
            rates = {f"win_rate_vs_{name}": strength["opponents"][name]["win_rate"]["mean"] for name in BASELINES}
            summary |= {"pr": strength["pr"]["mean"], **rates, "strength": strength}
        return summary
