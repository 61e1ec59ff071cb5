"""The course of a run, as every worker goes it: a round, then measuring and saving, until the budget is spent."""

import math
import sys
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from bgai.errors import BgaiError
from bgai.net import CheckpointError, Net
from bgai.net.architecture import Architecture
from bgai.text import plain_text
from bgai.training.learn.exchange import strips_for
from bgai.training.method import OURS, Callback, Method
from bgai.training.run.divergence import blaming_high_rates, check_result, not_finite
from bgai.training.run.folder import Briefing, RunFolder
from bgai.training.run.machine import find_device, tune_process
from bgai.training.run.signals import stop_requests
from bgai.training.run.size import architecture_of
from bgai.training.run.team import Team
from bgai.training.run.tracker import Tracker
from bgai.training.settings import INTEGER_PRECISIONS, STRIP, Settings
from bgai.training.stages import stages_of, td_stage
from bgai.training.trainer import Trainer
from bgai.training.watch.monitor import Monitor

_LAST_SAVE_TRIES = 30  # of about two seconds each


def work(
    team: Team,
    briefing: Briefing | None = None,
    folder: RunFolder | None = None,
    *,
    method: Method = OURS,
    callback: Callback | None = None,
    quiet: bool = False,
) -> dict[str, Any]:
    """Train until the budget is spent or told to stop. Only the leader is given `briefing`, `folder` and `callback`."""
    tune_process()
    with stop_requests() as signals:
        briefing = team.from_leader(briefing)
        settings, progress = briefing.settings, briefing.progress
        teacher = _teacher(briefing)
        trainer = _make_trainer(briefing, team, method, taught=teacher is not None)
        tracker = Tracker(settings, progress, team, method, teacher)
        with closing(Monitor(briefing, team, folder, method.model, callback, quiet=quiet)) as monitor:
            trainer.grow_to(tracker.moment.stage.blocks)
            _save(briefing, trainer, tracker, monitor, folder)
            _warm_up(settings)
            monitor.prepare(tracker.moment)
            tracker.start_clock()
            tracker.stopped = monitor.measure(trainer.learner, last=False)
            while not (tracker.finished or tracker.stopped):
                now, size = tracker.moment, tracker.begin_round()
                with blaming_high_rates(settings, now.stages, progress.games):
                    own = trainer.round(progress.rounds, now.stage, now.rate, prune=tracker.prunes, size=size)
                figures = tracker.count(own, stop=bool(signals))
                if not (math.isfinite(figures.loss) and trainer.learner.is_finite()):
                    raise not_finite(settings, now.stages, progress.games)
                trainer.grow_to(tracker.moment.stage.blocks)
                tracker.stopped |= monitor.measure(trainer.learner, last=tracker.finished)
                monitor.show_round(tracker.moment, figures)
                if tracker.save_due:
                    _save(briefing, trainer, tracker, monitor, folder)
    if folder and tracker.finished:
        check_result(settings, tracker.moment.stages, progress, trainer.learner.net())
    return tracker.summary()


def _grows_into(small: Architecture, large: Architecture) -> bool:
    same = (small.kind, small.encoding, small.width) == (large.kind, large.encoding, large.width)
    return same and small.hidden <= large.hidden and small.blocks <= large.blocks


def _teacher(briefing: Briefing) -> Net | None:
    """A parent's weights are taken over where they fit. Otherwise the parent teaches."""
    settings, parent = briefing.settings, briefing.parent
    if not (parent and parent.architecture):
        return None
    if settings.kind != "custom" and _grows_into(parent.architecture, architecture_of(settings)):
        return None
    return Net(parent.architecture, parent.weights)


def _make_trainer(briefing: Briefing, team: Team, method: Method, *, taught: bool) -> Trainer:
    """From the last save, or else from the parent's weights, or else from random ones."""
    settings = briefing.settings
    if not briefing.state:
        briefing.progress.strips = strips_for(team.size)
    device = find_device(settings.device, team.local_rank)
    trainer = Trainer(settings, team, device, briefing.boards, method, briefing.progress.strips)
    if briefing.state:
        try:
            trainer.restore(briefing.state)
        except (KeyError, ValueError, RuntimeError) as error:
            raise CheckpointError(f"the run's saved state does not fit its settings ({error})") from error
        briefing.state.clear()
        return trainer
    weights = briefing.parent.weights if briefing.parent else {}
    pruner = {name: weight for name, weight in weights.items() if name.startswith("pruner.")}
    trainer.learner.adopt(pruner if taught else weights)
    if not pruner:
        briefing.progress.pruning_loss = 2 * settings.pruning_limit  # a new pruning net must first prove itself
    return trainer


def _warm_up(settings: Settings) -> None:
    """Compile or load every kernel before the clock starts."""
    tiny = replace(
        settings,
        kind="residual",
        arguments={},
        optimiser="soap",
        games_at_once=2,
        plies_per_round=1,
        exact_batch=2,
        replay_size=1000,
        width=STRIP if settings.precision in INTEGER_PRECISIONS else 4,
        hidden=4,
    )
    trainer = Trainer(tiny, Team(), torch.device("cpu"))
    trainer.round(0, td_stage(tiny), 1e-3, prune=False)
    trainer.round(1, stages_of(tiny)[-1], 1e-3, prune=True)


def _save(briefing: Briefing, trainer: Trainer, tracker: Tracker, monitor: Monitor, folder: RunFolder | None) -> None:
    dated, state = tracker.dated_checkpoint_due, trainer.state()
    tracker.note_save()
    if folder:
        monitor.note_save()
        checkpoint = trainer.learner.average.checkpoint(tracker.info() | briefing.origins())
        save = partial(folder.save, briefing.settings, briefing.progress, state, checkpoint)
        try:
            save(dated=dated)
        except PermissionError as error:  # as on Windows, while another program has the file open
            is_last = tracker.finished or tracker.stopped
            plan = "Close any program that has it open" if is_last else "Training goes on, and will save later"
            with suppress(OSError):
                print(plain_text(f"bgai: cannot save {error.filename}: {error.strerror}. {plan}."), file=sys.stderr)
            if is_last:
                _insist(partial(save, dated=True), folder)


def _insist(save: Callable[[], None], folder: RunFolder) -> None:
    """There is no later save. A dated checkpoint has a new name, so that at least the net is kept."""
    for _ in range(_LAST_SAVE_TRIES):
        with suppress(PermissionError):
            return save()
    raise BgaiError(f"the last save in {folder.path} failed: close what has its files open, and go on with --resume")
