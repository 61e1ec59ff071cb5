"""Starting or resuming a run: settle the settings, claim the folder, gather the workers."""

import os
import pickle
import shlex
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bgai.engine.bearoff.cache import load_tables
from bgai.errors import BgaiError, InputError
from bgai.files import available_cores
from bgai.net import BaseNet, Net
from bgai.net.files.checkpoint import CustomNetError, PathLike, read_checkpoint, resolve_checkpoint
from bgai.parallel.workers import THREAD_LIMITS, WorkerError
from bgai.training.run.folder import Briefing, RunFolder, copies_of, fresh_path
from bgai.training.run.size import WeightShapes, architecture_of, check_memory, gradient_bytes, out_of_memory_explained
from bgai.training.settings import DEFAULT_CONFIG, Settings, load_settings, with_changes

if TYPE_CHECKING:
    from bgai.net.custom import ModelSource


def train(
    config: PathLike | None = None,
    out: PathLike | None = None,
    *,
    init: PathLike | None = None,
    starts: PathLike | None = None,
    model: "ModelSource | None" = None,
    resume: PathLike | None = None,
    quiet: bool = False,
    **overrides: Any,
) -> dict[str, Any] | None:
    """Train as `bgai train` does, with any setting as a keyword, and return the summary that `--json` prints.

    `model` is a module of your own, as "MODULE:NAME" or the class itself, and is needed again to resume.
    `quiet` hides the progress bar. Under torchrun, all workers but the leader return None.
    """
    if resume and (config or out or init or starts):
        raise InputError(
            "--resume goes on with the run's own settings and folder: leave out --config, --out, --init and --starts"
        )
    if _torchrun_rank() is None and not is_shareable(model) and overrides.setdefault("workers", 1) != 1:
        raise InputError("other processes cannot import this model: define it at the top of a file, or use workers=1")
    if _torchrun_rank():
        _follow(model)
        return None
    if resume:
        folder = RunFolder(Path(resume).expanduser())
        with folder.held(new=False):
            return _lead(folder, overrides, model, quiet)
    config = os.fspath(config or DEFAULT_CONFIG)
    settings = load_settings(config, overrides, has_parent=bool(init), has_model=bool(model))
    _check_machine(settings, _shapes(settings, model))
    if init:
        _load_parent(resolve_checkpoint(init), model)  # or refuse it now
    copies, folder = copies_of(init, starts), RunFolder(Path(out or fresh_path(config)).expanduser())
    with folder.held(new=True):
        folder.start(settings, copies)
        return _lead(folder, {}, model, quiet)


def _torchrun_rank() -> int | None:
    launched = all(name in os.environ for name in ("RANK", "WORLD_SIZE", "MASTER_ADDR"))
    return int(os.environ["RANK"]) if launched else None


def _workers(settings: Settings, torchrun_variable: str) -> int:
    if _torchrun_rank() is None:
        return settings.workers or available_cores()
    return int(os.environ.get(torchrun_variable, 1))


def _shapes(settings: Settings, model: "ModelSource | None") -> WeightShapes:
    """Of the weights to learn. A user's module is built and tried, so that its faults show before any work."""
    if not model:
        if settings.kind == "custom":
            raise InputError(
                "this run trains a net of your own, and bgai never runs code that a file names: "
                "name it with --model MODULE:NAME"
            )
        return list(architecture_of(settings).shapes().values())
    if settings.kind != "custom":
        raise InputError("this run trains one of bgai's own nets: leave out --model")

    from bgai.net.custom import CustomModel

    return [
        tuple(weight.shape) for weight in CustomModel(model, settings.encoding, pruner=settings.pruner).parameters()
    ]


def _load_parent(file: Path, model: "ModelSource | None") -> BaseNet:
    """Not from an ONNX file, whose layers are unknown."""
    try:
        return Net(*read_checkpoint(file))
    except CustomNetError:
        if not model:
            raise
    from bgai.net.custom import load_custom

    return load_custom(file, model)


def is_shareable(model: "ModelSource | None") -> bool:
    """Whether other processes can import it, as they cannot a class from a notebook or from inside a function."""
    try:
        pickle.dumps(model)
    except (pickle.PicklingError, AttributeError, TypeError):
        return False
    return getattr(model, "__module__", "") != "__main__" or hasattr(sys.modules["__main__"], "__file__")


def _check_machine(settings: Settings, shapes: WeightShapes) -> None:
    check_memory(settings, shapes, _workers(settings, "LOCAL_WORLD_SIZE"))
    if settings.device != "cpu":  # torch takes seconds to import, and a killed run should have its settings by then
        from bgai.training.run.machine import find_device

        find_device(settings.device)


def _follow(model: "ModelSource | None") -> None:
    from bgai.training.run.loop import work
    from bgai.training.run.team import torchrun_team

    with torchrun_team() as team:
        work(team, model=model)


def _lead(folder: RunFolder, changes: Mapping[str, Any], model: "ModelSource | None", quiet: bool) -> dict[str, Any]:
    settings, progress, state = folder.read()
    settings = with_changes(settings, changes)
    progress.timed = [name for name in progress.timed if name not in changes]
    _check_machine(settings, shapes := _shapes(settings, model))
    for name in THREAD_LIMITS:
        os.environ.setdefault(name, "1")

    from bgai.net.custom import model_name
    from bgai.training.run.loop import work
    from bgai.training.run.machine import settle_formats, tuned_process
    from bgai.training.run.team import WorkerLostError, local_team, torchrun_team

    with tuned_process(), out_of_memory_explained():
        settings = replace(settle_formats(settings, progress), workers=_workers(settings, "WORLD_SIZE"))
        progress.model = model_name(model) if model else None
        folder.write_settings(settings)
        parent = folder.read_parent(partial(_load_parent, model=model))
        briefing = Briefing(settings, progress, state, parent, folder.read_starts())
        if settings.exact_share:
            load_tables()  # built once, before the workers all want them
        local, job = _torchrun_rank() is None, partial(work, model=model)
        try:
            with local_team(settings.workers, job, gradient_bytes(shapes)) if local else torchrun_team() as team:
                return {"run": str(folder.path), **job(team, briefing, folder, quiet=quiet)}
        except (WorkerLostError, WorkerError) as error:
            named = ["--model", progress.model] if progress.model else []
            command = shlex.join(["bgai", "train", "--resume", str(folder.path), *named])
            raise BgaiError(f"{error}; go on from the last save with: {command}") from error
