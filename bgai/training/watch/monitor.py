"""Watching a run: when to measure it, and what the leader shows in TensorBoard and on the progress bar."""

import copy
import time
from dataclasses import astuple

import numpy as np

from bgai.arena import NetAgent
from bgai.arena.decisions import shipped_decisions
from bgai.arena.results import log_estimate
from bgai.net import BaseNet, read_info
from bgai.net.custom import load_either
from bgai.net.user_code import ModelSource
from bgai.training.configs import as_toml
from bgai.training.learn.learner import Learner
from bgai.training.method import Callback
from bgai.training.run.folder import Briefing, RunFolder
from bgai.training.run.team import Team
from bgai.training.schedule import Moment
from bgai.training.trainer import Figures
from bgai.training.watch.bar import Bar, strength_words
from bgai.training.watch.events import Events
from bgai.training.watch.ladder import has_costly_duels, rungs_between
from bgai.training.watch.showcase import pictures
from bgai.training.watch.strength import BASELINES, Measurement, Strength

_CURVE_POINTS = 500
_LONGEST_SILENCE = 30  # seconds between points on the training curves
_GLANCE = "at_a_glance"  # TensorBoard opens on the group of tags that comes first in the alphabet
_READABLE_PR = 15  # an untrained net's 150 would flatten the rest of the curve
_RESULTS = ("strength/pr", "vs_shipped/adjusted_points_per_game", "vs_greedy/win_rate", "speed/cpu_hours")
_INTERVAL_CURVES = (
    "strength/pr",
    *(f"vs_{name}/adjusted_points_per_game" for name in ("shipped", "earlier")),
    *(f"vs_{name}/{figure}" for name in BASELINES for figure in ("win_rate", "gammon_rate")),
)


class Monitor:
    """Every worker has one, and helps to measure. Only the leader's, which has the folder, writes anything."""

    def __init__(
        self,
        briefing: Briefing,
        team: Team,
        folder: RunFolder | None,
        model: ModelSource | None,
        callback: Callback | None,
        *,
        quiet: bool,
    ) -> None:
        self._settings = settings = briefing.settings
        self._progress = progress = briefing.progress
        self._folder = folder
        self._team = team
        self._model = model
        self._callback = callback
        self._strength = Strength(settings, progress, team) if settings.eval_share else None
        self._unlogged: list[tuple[float, ...]] = []
        self._speed = 0.0
        self._events = None
        if folder:
            self._events = Events(folder.path, progress.games, progress.event_bytes)
            self._events.add_text("settings", f"```\n{as_toml(settings.values())}```", progress.games)
            self._events.add_settings(settings.values() | {"model": progress.model or ""} | progress.method, _RESULTS)
            self._events.add_interval_charts(_INTERVAL_CURVES)
        self._bar = Bar(0, hidden=True)
        self._hidden = quiet or not folder

    def prepare(self, moment: Moment) -> None:
        """The bar starts only now, or its estimate of the time left would count the start-up."""
        if self._strength:
            self._strength.prepare()
        self._logged_at = (moment.done, self._progress.seconds, self._progress.games)
        self._bar = Bar(moment.done, self._settings.differences, hidden=self._hidden)

    def measure(self, learner: Learner, *, last: bool) -> bool:
        """Measure the net if the run has passed a rung of the ladder, or has ended. The last step is its budget.

        Returns whether the user's callback asks the run to stop.
        """
        progress, began = self._progress, time.perf_counter()
        games = min(progress.games, self._settings.games or progress.games)
        steps = rungs_between(progress.measured, games)
        if last and games > max([progress.measured, *steps]):
            steps.append(games)
        if not steps:
            return False
        progress.measured = steps[-1]
        if self._events:
            for step in steps:
                self._events.add_scalar("speed/cpu_hours", progress.cpu_seconds / 3600, step)
        if not self._strength:
            return False
        costly = [step for step in steps if has_costly_duels(step) or (last and step == games)]
        net = learner.net(as_saved=True)
        found = self._strength.measure(net, steps[-1], self._earlier, costly=bool(costly), last=last)
        if found:
            progress.strength = found.record(progress.games, progress.strength)
            progress.best_pr = min(found.rating.pr, np.inf if progress.best_pr is None else progress.best_pr)
            for step in steps:
                self._log_glance(found, progress.best_pr, step)
                self._log_strength(net, found, step, costly=step in costly)
            spent = progress.measuring_seconds
            spent["all"] = spent.get("all", 0) + time.perf_counter() - began
        return self._team.from_leader(self._asked_to_stop(net))

    def _asked_to_stop(self, net: BaseNet) -> bool:
        if not self._callback:
            return False
        kept = copy.deepcopy(net)  # a module's net would otherwise go on learning in the user's hands
        report = {"games": self._progress.games, "strength": copy.deepcopy(self._progress.strength), "net": kept}
        answer = self._callback(report)
        return answer is not None and not answer

    def _earlier(self) -> BaseNet | None:
        """The net of about half as many games, if one was kept. The nearest may be the untrained one, or this one."""
        half = self._progress.games / 2
        path = self._folder and self._folder.checkpoint_nearest(half)
        if not path or abs(read_info(path)["games"] - half) > half / 2:
            return None
        return load_either(path, self._model)

    def _log_glance(self, found: Measurement, best_pr: float, step: int) -> None:
        assert self._events is not None
        greedy = found.duels["greedy"]
        self._events.add_scalar(f"{_GLANCE}/won_vs_greedy", greedy.win_rate, step)
        self._events.add_scalar(f"{_GLANCE}/won_with_gammon_vs_greedy", greedy.gammon_rate, step)
        if best_pr < _READABLE_PR:  # by the best, so that a relapse shows
            self._events.add_scalar(f"{_GLANCE}/pr_once_under_{_READABLE_PR}", found.rating.pr, step)

    def _log_strength(self, net: BaseNet, found: Measurement, step: int, *, costly: bool) -> None:
        assert self._events is not None
        self._events.add_rating("strength", found.rating, step)
        self._events.add_scalar("strength/openings_shared", found.openings_shared, step)
        self._events.add_text("openings", found.openings, step)
        for name, result in found.duels.items():
            if name in BASELINES:
                self._events.add_result(f"vs_{name}", result, step)
            elif costly and result.adjusted:  # these duels are so short that their raw results are all luck
                log_estimate(self._events, f"vs_{name}/adjusted_points_per_game", result.adjusted.points_per_game, step)
        if costly:
            for name, png in pictures(NetAgent(net), shipped_decisions(), found.lost):
                self._events.add_picture(f"positions/{name}", png, step)

    def show_round(self, moment: Moment, figures: Figures) -> None:
        if not self._events:
            return
        progress, (done, seconds, games) = self._progress, self._logged_at
        self._unlogged.append(astuple(figures))
        waited = progress.seconds - seconds
        due = moment.done == 1 or waited > _LONGEST_SILENCE or (moment.done - done > 1 / _CURVE_POINTS and waited > 1)
        if due and progress.games > games:
            for tag, value in self._curves(moment.rate, Figures(*np.sum(self._unlogged, axis=0)), waited).items():
                self._events.add_scalar(tag, value, progress.games)
            self._unlogged, self._logged_at = [], (moment.done, progress.seconds, progress.games)
        words = [f"{progress.games:,} games", f"{self._speed:,.0f}/s", moment.stage.title]
        self._bar.show(moment.done, words + strength_words(progress.strength))

    def _curves(self, rate: float, sums: Figures, seconds: float) -> dict[str, float]:
        self._speed = sums.games / seconds
        curves = {
            "train/loss": sums.loss / sums.rounds,
            "train/gradient_norm": (sums.gradient_square * self._team.size / sums.rounds) ** 0.5,
            "train/learning_rate": rate,
            "speed/games_per_second": self._speed,
            "games/plies": sums.plies / sums.games,
            "games/gammon_share": sums.gammons / sums.games,
        }
        if self._settings.pruner:
            curves["train/pruning_loss"] = sums.pruning_loss / sums.rounds
        if sums.labels:
            curves["speed/labels_per_second"] = sums.labels / seconds
            curves["train/label_surprise"] = sums.label_surprise / sums.rounds
        return curves

    def note_save(self) -> None:
        if self._events:
            self._progress.event_bytes = self._events.lengths()

    def close(self) -> None:
        self._bar.close()
