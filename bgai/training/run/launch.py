"""Starting or resuming a run: settle the settings, claim the folder, gather the workers."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bgai.engine.bearoff.cache import load_tables
from bgai.errors import BgaiError, InputError
from bgai.extras import check_can_train
from bgai.net import BaseNet, Net
from bgai.net.architecture import Shapes
from bgai.net.files.checkpoint import LATEST, CustomNetError, PathLike, read_checkpoint, resolve_checkpoint
from bgai.net.user_code import ModelSource, name_of
from bgai.parallel.workers import THREAD_LIMITS, WorkerError
from bgai.text import shell_word
from bgai.training.configs import DEFAULT_CONFIG, load_settings, with_changes
from bgai.training.method import Callback, Method, method_and_settings
from bgai.training.run.folder import Briefing, RunFolder, RunProgress, copies_of, fresh_path
from bgai.training.run.size import (
    architecture_of,
    check_memory,
    default_workers,
    gradient_bytes,
    out_of_memory_explained,
)
from bgai.training.settings import Settings


def train(
    config: PathLike | None = None,
    out: PathLike | None = None,
    *,
    init: PathLike | None = None,
    starts: PathLike | None = None,
    model: ModelSource | None = None,
    resume: PathLike | None = None,
    quiet: bool = False,
    callback: Callback | None = None,
    targets: Callable[[Any, Any], tuple[Any, Any]] | None = None,
    loss: Callable[[Any, Any], Any] | None = None,
    optimiser: str | Callable[[Any], Any] | None = None,
    **overrides: Any,
) -> dict[str, Any] | None:
    """Train as `bgai train` does, with any setting as a keyword, and return the summary that `--json` prints.

    `model` is a module of your own, as "MODULE:NAME" or the class itself. `targets(played, net)`,
    `loss(logits, outcomes)` and `optimiser(parameters)` replace parts of the method. All are needed again to resume.
    `callback(report)` is called at each measurement, and stops the run if it returns False.
    `quiet` hides the progress bar. Under torchrun, all workers but the leader return None.
    """
    check_can_train()
    if resume and (config or out or init or starts):
        raise InputError(
            "--resume goes on with the run's own settings and folder: leave out --config, --out, --init and --starts"
        )
    method, overrides = method_and_settings(model, targets, loss, optimiser, **overrides)
    if _torchrun_rank() is None and not method.is_shareable and overrides.setdefault("workers", 1) != 1:
        raise InputError("other processes cannot import your code: define it at the top of a file, or use workers=1")
    if _torchrun_rank():
        _follow(method)
        return None
    if resume:
        folder = RunFolder(Path(resume).expanduser())
        with folder.held(new=False):
            return _lead(folder, overrides, method, callback, quiet)
    config = os.fspath(config or DEFAULT_CONFIG)
    settings = load_settings(config, overrides, has_parent=bool(init), has_model=bool(model))
    shapes = _check_run(settings, method, callback).shapes
    if init:
        _check_parent(resolve_checkpoint(init), model, shapes)
    copies, folder = copies_of(init, starts), RunFolder(Path(out or fresh_path(config)).expanduser())
    with folder.held(new=True):
        folder.start(settings, copies)
        return _lead(folder, {}, method, callback, quiet)


def _torchrun_rank() -> int | None:
    launched = all(name in os.environ for name in ("RANK", "WORLD_SIZE", "MASTER_ADDR"))
    return int(os.environ["RANK"]) if launched else None


class _Checked(NamedTuple):
    shapes: Shapes  # of the weights
    fingerprint: str | None  # of a user's module
    workers: int  # on all machines


def _check_run(settings: Settings, method: Method, callback: Callback | None) -> _Checked:
    """Refuse what can be seen to be wrong before any work."""
    if callback is not None and not (callable(callback) and settings.eval_share):
        raise InputError("callback must be a function, and is called at each measurement, so eval_share cannot be 0")
    if settings.optimiser == "custom" and not method.optimiser:
        raise InputError("this run has an optimiser of your own: give it to `bgai.training.train`, from Python")
    if settings.kind == "custom" and not method.model:
        raise InputError(
            "this run trains a net of your own, and bgai never runs code that a file names: "
            "name it with --model MODULE:NAME"
        )
    if settings.kind != "custom" and method.model:
        raise InputError("this run trains one of bgai's own nets: leave out --model")
    if method.model:
        from bgai.net.custom import structure_of

        shapes, fingerprint = structure_of(method.model, settings.arguments, settings.encoding, pruner=settings.pruner)
    else:
        shapes, fingerprint = architecture_of(settings).shapes(), None
    gpus = []
    if settings.device != "cpu":  # torch takes seconds to import, and a killed run should have its settings by then
        from bgai.training.run.machine import gpu_memories

        gpus = gpu_memories(settings.device)
    if _torchrun_rank() is None:
        workers = here = settings.workers or default_workers(settings, shapes, gpus)
    else:
        workers, here = int(os.environ["WORLD_SIZE"]), int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    check_memory(settings, shapes, here, gpus)
    return _Checked(shapes, fingerprint, workers)


def _load_parent(file: Path, model: ModelSource | None) -> BaseNet:
    """Not from an ONNX file, whose layers are unknown."""
    try:
        return Net(*read_checkpoint(file))
    except CustomNetError:
        if not model:
            raise
    from bgai.net.custom import load_custom

    return load_custom(file, model)


def _check_parent(file: Path, model: ModelSource | None, shapes: Shapes) -> None:
    """One of our nets can teach a net of any shape, but a user's module can only hand on its weights."""
    parent = _load_parent(file, model)
    own = {name: weight.shape for name, weight in parent.weights.items() if not name.startswith("pruner.")}
    if parent.architecture is None and any(shapes.get(name) != shape for name, shape in own.items()):
        raise InputError(f"the weights in {file} do not fit this run: give the module the arguments that it had then")


def _check_same_code(folder: RunFolder, progress: RunProgress, method: Method, fingerprint: str | None) -> None:
    method.check_same(progress.method)
    if method.model and (folder.path / LATEST).exists():
        _load_parent(folder.path / LATEST, method.model)  # which refuses a module that gives other answers
    if progress.fingerprint not in (None, fingerprint):
        raise InputError(
            f"this is not the module that the run began with ({progress.model}), or it has been edited since: "
            "undo that, or start a new run from this one with --init"
        )


def _follow(method: Method) -> None:
    from bgai.training.run.loop import work
    from bgai.training.run.torchrun import torchrun_team

    with torchrun_team() as team:
        work(team, method=method)


def _lead(
    folder: RunFolder, changes: Mapping[str, Any], method: Method, callback: Callback | None, quiet: bool
) -> dict[str, Any]:
    settings, progress, state = folder.read()
    settings = with_changes(settings, changes)
    progress.timed = [name for name in progress.timed if name not in changes]
    shapes, fingerprint, workers = _check_run(settings, method, callback)
    if state:
        _check_same_code(folder, progress, method, fingerprint)
    progress.model = name_of(method.model) if method.model else None
    progress.fingerprint = fingerprint
    progress.method = method.names
    if progress.method_fingerprint in (None, method.fingerprint):
        progress.method_fingerprint = method.fingerprint
    else:  # the run may go on, but is no seed of either version
        progress.method_fingerprint = f"{progress.method_fingerprint}+{method.fingerprint}"
    for name in THREAD_LIMITS:
        os.environ.setdefault(name, "1")

    from bgai.training.run.local_team import local_team
    from bgai.training.run.loop import work
    from bgai.training.run.machine import settle_formats, tuned_process
    from bgai.training.run.team import WorkerLostError
    from bgai.training.run.torchrun import torchrun_team

    with tuned_process(), out_of_memory_explained():
        settings = settle_formats(replace(settings, workers=workers), progress)
        folder.write_settings(settings)
        parent = folder.read_parent(partial(_load_parent, model=method.model))
        briefing = Briefing(settings, progress, state, parent, folder.read_starts())
        if settings.exact_share and settings.table_targets:
            load_tables()  # built once, before the workers all want them
        local, job = _torchrun_rank() is None, partial(work, method=method)
        try:
            with local_team(settings.workers, job, gradient_bytes(shapes)) if local else torchrun_team() as team:
                return {"run": str(folder.path), **job(team, briefing, folder, callback=callback, quiet=quiet)}
        except (WorkerLostError, WorkerError) as error:
            named = f" --model {shell_word(progress.model)}" if progress.model else ""
            command = f"bgai train --resume {shell_word(folder.path)}{named}"
            raise BgaiError(f"{error}; go on from the last save with: {command}") from error
