"""The way of a run, as every worker goes it: play a round, make targets, learn, measure, save."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from bgai.engine.choice import Shortlist, equity
from bgai.net import BaseNet, CheckpointError, Net, Pruner
from bgai.net.architecture import Architecture
from bgai.net.custom import ModelSource
from bgai.rules import Boards
from bgai.training.exact import exact_labels
from bgai.training.learn.custom_learner import CustomLearner
from bgai.training.learn.learner import Arrays, Learner, weights_of
from bgai.training.learn.replay import Replay, label_type
from bgai.training.rated_plays import RatedPlays, pruning_loss, rate_plays, sample_decisions
from bgai.training.run.divergence import blaming_high_rates, check_result, not_finite
from bgai.training.run.folder import RunFolder, Start
from bgai.training.run.machine import find_device, tune_process
from bgai.training.run.progress import Figures, Tracker
from bgai.training.run.signals import stop_requests
from bgai.training.run.size import architecture_of
from bgai.training.run.team import Team
from bgai.training.schedule import TrainingStage, first_rate
from bgai.training.selfplay import Round, play_round
from bgai.training.settings import STRIP, Settings
from bgai.training.starts import Pool, hard_starts, new_games
from bgai.training.watch.monitor import Monitor

_LEAST_GAMES = 32  # for a worker: below this, Python's overhead outweighs the kernels
_RATED_SHARE = {"teach": 0.5, "td": 0.06, "exact": 0.2, "grown": 0.2}  # of a round's decisions
_PRUNER_BATCH_SHARE, _PRUNER_RATE = 1 / 8, 4e-3  # its batch is this share of `td_batch`
_LABELLED_SHARE = 0.8  # of a round's boards, roughly
_AUDITED_DECISIONS = 16


def work(
    team: Team,
    start: Start | None = None,
    folder: RunFolder | None = None,
    *,
    model: ModelSource | None = None,
    quiet: bool = False,
) -> dict[str, Any]:
    """Train until the budget is spent or a signal comes. Only the leader is given `start` and `folder`."""
    tune_process()
    with stop_requests() as signals:
        start = team.from_leader(start)
        settings, progress, trainer = start.settings, start.progress, _make_trainer(start, team, model)
        tracker = Tracker(settings, progress, team, taught=trainer.is_taught)
        with closing(Monitor(start, team, folder, tracker.moment, quiet=quiet)) as monitor:
            trainer.enter(tracker.moment.stage)
            _save(start, trainer, tracker, monitor, folder)
            _warm_up(settings)
            monitor.prepare()
            tracker.start_clock()
            monitor.measure(trainer.learner, last=False)
            while not (tracker.finished or tracker.stopped):
                stage, rate, _ = tracker.moment
                with blaming_high_rates(settings, stage, progress.games):
                    own = trainer.round(progress.rounds, stage, rate, prune=tracker.prunes, size=tracker.begin_round())
                figures = tracker.count(own, stop=bool(signals))
                if not (math.isfinite(figures.loss) and trainer.learner.is_finite()):
                    raise not_finite(settings, stage, progress.games)
                trainer.enter(tracker.moment.stage)
                monitor.measure(trainer.learner, last=tracker.finished)
                monitor.show_round(tracker.moment, figures)
                if tracker.save_due:
                    _save(start, trainer, tracker, monitor, folder)
    if folder and tracker.finished:
        check_result(settings, tracker.moment.stage, progress, trainer.learner.net())
    return tracker.summary()


class Trainer:
    """One worker's games, labels and copy of the net."""

    def __init__(
        self,
        settings: Settings,
        team: Team,
        device: torch.device,
        teacher: BaseNet | None = None,
        starts: Boards | None = None,
        model: ModelSource | None = None,
    ) -> None:
        self._given = [] if starts is None else [Pool(settings.given_starts, starts)]
        self.settings, self._team, self._device, self._teacher = settings, team, device, teacher
        blocks = settings.first_blocks if settings.grows else settings.blocks
        self.learner = (
            CustomLearner(settings, team, device, model)
            if model
            else Learner(replace(settings, blocks=blocks), team, device)
        )
        self._unlearned = 0  # boards
        self.seconds_in: defaultdict[str, float] = defaultdict(float)
        games = team.share(settings.games_at_once, _LEAST_GAMES)
        self._boards = new_games(self._rng(0), games, settings.odd_starts, self._given)
        self._replay = Replay(team.share(settings.replay_size), label_type(settings))

    @property
    def is_taught(self) -> bool:
        return self._teacher is not None

    def enter(self, stage: TrainingStage) -> None:
        if stage == "grown":
            self.grow()

    def grow(self) -> None:
        """Add any blocks that the net still lacks. It keeps its values, and the optimiser starts afresh."""
        if self.learner.model.architecture.blocks < self.settings.blocks:
            weights = weights_of(self.learner.average)
            self.learner = Learner(self.settings, self._team, self._device)
            self.learner.adopt(weights)

    def _rng(self, number: int) -> np.random.Generator:
        """Chance depends on the round's number alone, so a resumed run has no generator to restore."""
        return np.random.default_rng([self.settings.seed, self._team.rank, number])

    @contextmanager
    def _timed(self, part: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds_in[part] += time.perf_counter() - start

    def _steps(self, samples: float, batch: float, most: float = np.inf) -> int:
        return int(max(1, min(round(samples / batch), most)))

    def round(self, number: int, stage: TrainingStage, rate: float, *, prune: bool, size: float = 1) -> Figures:
        """Play `size` of a whole round, make targets and learn. All workers take the same number of steps, together."""
        plies = size * self.settings.plies_per_round  # less than one: a ply of some of the games
        settings, rng = self.settings, self._rng(number + 1)
        if settings.kind == "custom":  # for its dropout
            torch.manual_seed(self._rng(number + 1).integers(2**63))
        if size < 1:
            settings = replace(settings, plies_per_round=max(1, round(plies)))
        with self._timed("play"):
            own = self.learner.net()
            net = self._teacher if self._teacher and stage == "teach" else own
            pruner = net.pruner if prune or net is not own else None
            pools = [*hard_starts(self._replay, net, settings.hard_starts, rng), *self._given]
            played = play_round(self._boards[: math.ceil(plies * len(self._boards))], net, pruner, settings, rng, pools)
        figures = Figures(games=int(np.count_nonzero(played.points)), plies=played.points.size)
        figures.gammons = int(np.count_nonzero(played.points > 1))
        if stage != "td" or own.pruner:
            with self._timed("prune"):
                boards, rolls = sample_decisions(played, int(np.ceil(_RATED_SHARE[stage] * played.points.size)), rng)
                rated = rate_plays(boards, rolls, net, net.pruner, rng)
                if own.pruner:
                    audited = slice(self._team.share(_AUDITED_DECISIONS))
                    shortlist = Shortlist(settings.play_count, settings.play_margin)
                    figures.pruning_loss = pruning_loss(boards[audited], rolls[audited], net, own.pruner, shortlist)
                    steps = self._steps(
                        len(boards) * self._team.size, _PRUNER_BATCH_SHARE * settings.td_batch, len(boards)
                    )
                    self.learner.fit_pruner(rated, steps, _PRUNER_RATE * rate / first_rate(settings, stage))
        team_boards = played.points.size * self._team.size
        if stage == "td":
            figures.loss = self._learn_round(played, team_boards, rate)
        elif stage == "teach":
            figures.loss = self._learn_teacher(rated, team_boards, rate, rng)
        else:
            figures.labels, figures.label_surprise = self._label(played, net, pruner, rng)
            # The tiny rounds that time a stage are too few labels to learn from, so their steps are saved up.
            self._unlearned += team_boards
            if size == 1 or self._unlearned * settings.replay_uses >= settings.exact_batch:
                figures.loss, self._unlearned = self._learn_labels(self._unlearned, rate, rng), 0
        return figures

    def _learn_round(self, played: Round, team_boards: int, rate: float) -> float:
        with self._timed("learn"):
            steps = self._steps(team_boards, self.settings.td_batch, len(played.boards))
            return self.learner.fit_round(played, steps, rate)

    def _learn_teacher(self, rated: RatedPlays, team_boards: int, rate: float, rng: np.random.Generator) -> float:
        with self._timed("learn"):
            steps = self._steps(2 * team_boards, self.settings.td_batch)
            batches = np.resize(rng.permutation(len(rated.after)), (steps, self._team.share(self.settings.td_batch)))
            losses = [self.learner.fit_outcomes(rated.after[rows], rated.outcomes[rows], rate) for rows in batches]
            return float(np.mean(losses))

    def _label(self, played: Round, net: BaseNet, pruner: Pruner | None, rng: np.random.Generator) -> tuple[int, float]:
        with self._timed("label"):
            labels = exact_labels(played, net, pruner, self.settings, rng)
            self._replay.add(labels)
            some = labels[::8]
            return len(labels), float(np.abs(equity(some["outcomes"]) - equity(net(some["board"]))).mean())

    def _learn_labels(self, team_boards: int, rate: float, rng: np.random.Generator) -> float:
        with self._timed("learn"):
            batch, losses = self.settings.exact_batch, []
            for _ in range(self._steps(_LABELLED_SHARE * team_boards * self.settings.replay_uses, batch)):
                losses.append(self.learner.fit_labels(self._replay.sample(self._team.share(batch), rng), rate))
            return float(np.mean(losses))

    def state(self) -> Arrays:
        """For the leader, all that the run needs to go on exactly; nothing for the other workers."""
        labels = self._replay.oldest_first().view(np.uint8).reshape(-1, self._replay.label.itemsize)
        own = self.learner.state() | {f"boards/{self._team.rank}": self._boards, f"labels/{self._team.rank}": labels}
        return {name: array for part in self._team.to_leader(own) for name, array in part.items()}

    def restore(self, arrays: Arrays) -> None:
        """Take this worker's games and labels back, or its share of them all if the number of workers has changed."""
        if any(name.startswith(f"model/blocks.{self.settings.blocks - 1}.") for name in arrays):
            self.grow()
        self.learner.restore(arrays)
        rank, size = self._team.rank, self._team.size
        earlier = range(sum(name.startswith("boards/") for name in arrays))
        if len(earlier) == size:
            boards, labels = arrays[f"boards/{rank}"], arrays[f"labels/{rank}"]
        else:
            boards = np.concatenate([arrays[f"boards/{worker}"] for worker in earlier])[rank::size]
            parts = [arrays[f"labels/{worker}"] for worker in earlier]
            order = np.concatenate([np.arange(-len(part), 0) for part in parts]).argsort(kind="stable")
            labels = np.concatenate(parts)[order[rank::size]]
        self._boards[: len(boards)] = boards[: len(self._boards)]
        self._replay.add(labels.reshape(-1).view(self._replay.label))


def _grows_into(small: Architecture, large: Architecture) -> bool:
    same = (small.kind, small.encoding, small.width) == (large.kind, large.encoding, large.width)
    return same and small.hidden <= large.hidden and small.blocks <= large.blocks


def _make_trainer(start: Start, team: Team, model: ModelSource | None) -> Trainer:
    """A parent's weights are taken over where they fit. Otherwise the parent teaches."""
    settings, parent, teacher = start.settings, start.parent, None
    if parent and parent.architecture and (model or not _grows_into(parent.architecture, architecture_of(settings))):
        teacher = Net(parent.architecture, parent.weights)
    trainer = Trainer(settings, team, find_device(settings.device, team.local_rank), teacher, start.boards, model)
    if start.state:
        try:
            trainer.restore(start.state)
        except (KeyError, ValueError, RuntimeError) as error:
            raise CheckpointError(f"the run's saved state does not fit its settings ({error})") from error
        start.state.clear()
        return trainer
    weights = parent.weights if parent else {}
    trainer.learner.adopt({name: w for name, w in weights.items() if not teacher or name.startswith("pruner.")})
    if not any(name.startswith("pruner.") for name in weights):
        start.progress.pruning_loss = 2 * settings.pruning_limit  # a new pruning net must first prove itself
    return trainer


def _warm_up(settings: Settings) -> None:
    """Compile or load every kernel before the clock starts."""
    tiny = replace(
        settings,
        kind="residual",
        games_at_once=2,
        plies_per_round=1,
        exact_batch=2,
        replay_size=1000,
        width=STRIP if settings.precision == "int16" else 4,
        hidden=4,
    )
    trainer = Trainer(tiny, Team(), torch.device("cpu"))
    trainer.round(0, "td", 1e-3, prune=False)
    trainer.round(1, "exact" if settings.exact_share else "td", 1e-3, prune=True)


def _save(start: Start, trainer: Trainer, tracker: Tracker, monitor: Monitor, folder: RunFolder | None) -> None:
    dated, state = tracker.dated_checkpoint_due, trainer.state()
    tracker.note_save()
    if folder:
        monitor.note_save()
        checkpoint = trainer.learner.checkpoint(tracker.info() | start.origins())
        folder.save(start.settings, start.progress, state, checkpoint, dated=dated)
