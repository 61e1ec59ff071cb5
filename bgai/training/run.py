"""The training loop, as every worker runs it."""

import math
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, astuple, dataclass, replace
from typing import Any

import torch

from bgai.errors import BgaiError
from bgai.net import CheckpointError, Net
from bgai.net.architecture import Architecture
from bgai.training.learner import architecture_of
from bgai.training.machine import find_device, tune_process
from bgai.training.monitor import Monitor
from bgai.training.run_folder import Parent, Progress, RunFolder
from bgai.training.schedule import Moment, moment_at
from bgai.training.settings import Settings
from bgai.training.team import Team
from bgai.training.trainer import Figures, Trainer

_PRUNING_MEMORY = 0.1


class DivergedError(BgaiError):
    """The loss or the weights are no longer finite."""


@dataclass
class Start:
    """What the leader tells the other workers."""

    settings: Settings
    progress: Progress
    state: dict[str, Any]
    parent: Parent | None


def _grows_into(small: Architecture, large: Architecture) -> bool:
    same = (small.kind, small.encoding, small.width) == (large.kind, large.encoding, large.width)
    return same and small.hidden <= large.hidden and small.blocks <= large.blocks


def _make_trainer(start: Start, team: Team) -> Trainer:
    """A parent's weights are taken over where they fit. Otherwise the parent teaches."""
    settings, device = start.settings, find_device(start.settings.device, team.local_rank)
    parent = Net(start.parent.architecture, start.parent.weights) if start.parent else None
    fits = parent is not None and _grows_into(parent.architecture, architecture_of(settings))
    trainer = Trainer(settings, team, device, teacher=None if fits else parent)
    if start.state:
        try:
            trainer.restore(start.state)
        except (KeyError, ValueError, RuntimeError) as error:
            raise CheckpointError(f"the run's saved state does not fit its settings ({error})") from error
        start.state.clear()
        return trainer
    if parent:
        trainer.learner.adopt({name: w for name, w in parent.weights.items() if fits or name.startswith("pruner.")})
    if not (parent and parent.pruner):
        start.progress.pruning_loss = 2 * settings.pruning_limit  # a new pruning net must first prove itself
    return trainer


def _warm_up(settings: Settings) -> None:
    """Compile or load every kernel before the clock starts."""
    tiny = replace(settings, games_at_once=2, plies_per_round=1, exact_batch=2, replay_size=1000, width=4, hidden=4)
    trainer = Trainer(tiny, Team(), torch.device("cpu"))
    trainer.round(0, "td", 1e-3, prune=False)
    trainer.round(1, "exact", 1e-3, prune=True)


@contextmanager
def _stop_requests() -> Iterator[list[int]]:
    """Ctrl-C and SIGTERM are noted, and obeyed at the end of the round."""
    received: list[int] = []
    numbers = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda number, _: received.append(number)) for number in numbers]
    try:
        yield received
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


class _Run:
    def __init__(self, team: Team, start: Start, folder: RunFolder | None) -> None:
        self.team, self.folder, self.settings, self.progress = team, folder, start.settings, start.progress
        self.trainer = _make_trainer(start, team)
        self.parent = start.parent.record if start.parent else None
        self._grow_if_due()

    @property
    def moment(self) -> Moment:
        return moment_at(self.settings, self.trainer.is_taught, self.progress.games, self.progress.seconds)

    @property
    def finished(self) -> bool:
        return self.moment.done == 1

    def _grow_if_due(self) -> None:
        if self.moment.stage == "grown":
            self.trainer.grow()

    def net(self) -> Net:
        net = self.trainer.learner.net(integer=True)
        net.info = {
            "games": self.progress.games,
            "cpu_hours": self.progress.cpu_seconds / 3600,
            "settings": asdict(self.settings),
            "parent": self.parent,
        }
        return net

    @property
    def dated_checkpoint_due(self) -> bool:
        return self.moment.done * self.settings.dated_checkpoints >= self.progress.dated_checkpoints

    def save(self) -> None:
        dated = self.dated_checkpoint_due
        self.progress.dated_checkpoints = int(self.moment.done * self.settings.dated_checkpoints) + 1
        state = self.trainer.state()
        if self.folder:
            self.folder.save(self.settings, self.progress, state, self.net(), dated=dated)

    def train(self, monitor: Monitor | None, stop_requests: list[int]) -> None:
        settings, progress, leads = self.settings, self.progress, self.team.rank == 0
        clock, cpu_clock = time.perf_counter(), time.process_time()
        saved_at, longest_round, stop = progress.seconds, 0.0, False
        while not self.finished and not stop:
            stage, rate, _ = self.moment
            own = self.trainer.round(progress.rounds, stage, rate, prune=progress.pruning_loss < settings.pruning_limit)

            # One exchange keeps all workers on the leader's clock and on the same decisions.
            now, cpu_now = time.perf_counter(), time.process_time()
            shared = [(now - clock) * leads, cpu_now - cpu_clock, len(stop_requests), *astuple(own)]
            seconds, cpu_seconds, stop, *sums = self.team.total(torch.tensor(shared, dtype=torch.float64)).tolist()
            clock, cpu_clock, figures = now, cpu_now, Figures(*sums)
            if not (math.isfinite(figures.loss) and self.trainer.learner.is_finite()):
                raise DivergedError(
                    f"the loss is not finite after {progress.games:,} games, so the run stopped without saving; "
                    "try a lower learning rate"
                )
            progress.rounds += 1
            progress.games += int(figures.games)
            progress.seconds += seconds
            progress.cpu_seconds += cpu_seconds
            progress.pruning_loss += _PRUNING_MEMORY * (figures.pruning_loss / figures.rounds - progress.pruning_loss)
            self._grow_if_due()

            longest_round = max(seconds, 0.98 * longest_round)
            late = progress.seconds + 1.5 * longest_round - saved_at >= settings.checkpoint_seconds
            if stop or late or self.finished or self.dated_checkpoint_due:
                self.save()
                saved_at = progress.seconds
            if monitor:
                monitor.after_round(progress, self.moment, figures, self.net)


def work(team: Team, start: Start | None = None, folder: RunFolder | None = None) -> dict[str, Any]:
    """Train until the budget is spent or a signal comes. Only the leader is given `start` and `folder`."""
    tune_process()
    with ExitStack() as stack:
        stop_requests = stack.enter_context(_stop_requests())
        run = _Run(team, team.from_leader(start), folder)
        run.save()
        _warm_up(run.settings)
        monitor = Monitor(run.settings, folder.path, run.progress, run.moment) if folder else None
        if monitor:
            stack.callback(monitor.close)
        team.total(torch.zeros(1))  # start the clock together
        run.train(monitor, stop_requests)
        if monitor and run.finished:
            monitor.finish(run.progress, run.net())
    progress = run.progress
    return {
        "finished": run.finished,
        "games": progress.games,
        "games_per_second": progress.games / progress.seconds if progress.seconds else 0.0,
        "minutes": progress.seconds / 60,
        "cpu_hours": progress.cpu_seconds / 3600,
        "evaluation_seconds": sum(progress.measuring_seconds.values()),
        "workers": team.size,
        "precision": run.settings.precision,
        "actor": run.settings.actor,
        **(monitor.strength if monitor else {}),
    }
