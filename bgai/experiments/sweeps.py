"""Training every combination of some settings with several seeds, one run to a core."""

import itertools
import math
import os
import re
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from bgai.errors import BgaiError, InputError
from bgai.net import CheckpointError, read_info
from bgai.net.files.checkpoint import PathLike
from bgai.net.user_code import name_of
from bgai.parallel.workers import WorkerError, Workers, worker_count
from bgai.training.configs import DEFAULT_CONFIG, load_settings
from bgai.training.method import Method
from bgai.training.run.folder import RunFolder, copies_of
from bgai.training.run.launch import train
from bgai.training.run.signals import stop_requests
from bgai.training.settings import Settings
from bgai.training.watch.bar import Bar

MAX_RUNS = 1000
_FAILURE = "failure.txt"
_MAY_CHANGE = ("workers", "device", "checkpoint_seconds")  # when a sweep is run again


@dataclass
class Sweep:
    """`runs` are all the folders, and `failed` says what went wrong in some. A stopped sweep is not `finished`."""

    folder: Path
    runs: list[Path]
    failed: dict[Path, str] = field(default_factory=dict)
    finished: bool = False

    def __fspath__(self) -> str:
        return str(self.folder)

    def to_dict(self) -> dict[str, Any]:
        failed = {str(run): cause for run, cause in self.failed.items()}
        return {"out": str(self.folder), "runs": list(map(str, self.runs)), "failed": failed, "finished": self.finished}


@dataclass(frozen=True)
class _Planned:
    folder: Path
    arguments: dict[str, Any]  # of `train`
    settings: Settings


def sweep(
    vary: Mapping[str, Sequence[Any]],
    seeds: int = 3,
    out: PathLike | None = None,
    config: PathLike | None = None,
    *,
    init: PathLike | None = None,
    starts: PathLike | None = None,
    workers: int | None = None,
    quiet: bool = False,
    **overrides: Any,
) -> Sweep:
    """Train every combination of `vary` with `seeds` seeds, `workers` runs at a time (default: one a core).

    Other keywords are settings for all the runs. `model` counts as a setting.
    Called again, it goes on where it was.
    """
    config, count = os.fspath(config or DEFAULT_CONFIG), worker_count(workers)
    _check_request(vary, seeds, overrides)
    folder = Path(out or Path("runs", _safe("-".join(["sweep", Path(config).stem, *vary])))).expanduser()
    if RunFolder(folder).has_run:
        raise InputError(f"{folder} holds a single run: choose another --out")
    plans = list(_plans(vary, seeds, folder, {"config": config, "init": init, "starts": starts}, overrides))
    if len({plan.folder for plan in plans}) < len(plans):
        raise InputError("--vary names the same value twice")
    copies = copies_of(init, starts)
    for plan in plans:
        _check_same_run(plan, copies)
    folder.mkdir(parents=True, exist_ok=True)
    result = Sweep(folder, sorted(plan.folder for plan in plans))
    _train_all([plan for plan in plans if not _succeeded(plan.folder)], result, count, quiet)
    return result


def _check_request(vary: Mapping[str, Sequence[Any]], seeds: int, overrides: Mapping[str, Any]) -> None:
    for name, values in vary.items():
        if name in ("seed", "workers"):
            raise InputError(f"{name} cannot be varied: --seeds gives the seeds, and every run has one worker")
        if name in overrides:
            raise InputError(f"{name} is both varied and set")
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise InputError(f"{name} needs a list of values to vary, not {values!r}")
    if not 1 <= (runs := seeds * math.prod(map(len, vary.values()))) <= MAX_RUNS:
        raise InputError(f"a sweep has from 1 to {MAX_RUNS:,} runs, and this one would have {runs:,}")


def _safe(name: str) -> str:
    return re.sub(r"[^\w.,=+-]+", "_", name)


def _plans(
    vary: Mapping[str, Sequence[Any]], seeds: int, out: Path, files: dict[str, Any], shared: dict[str, Any]
) -> Iterator[_Planned]:
    """Seed by seed, so that a sweep stopped half-way can already be compared."""
    for number, values in itertools.product(range(seeds), itertools.product(*vary.values())):
        overrides = shared | dict(zip(vary, values, strict=True)) | {"workers": 1}
        model = overrides.pop("model", None)
        load = partial(load_settings, files["config"], has_parent=bool(files["init"]), has_model=bool(model))
        overrides["seed"] = load(overrides).seed + number
        settings = load(overrides)
        shown = settings.values() | {"model": _checked_name(model)}
        label = _safe(",".join(f"{name}={shown[name]}" for name in sorted(vary)))
        yield _Planned(out / label / f"seed-{settings.seed}", files | overrides | {"model": model}, settings)


def _checked_name(model: Any) -> str | None:
    if not model:
        return None
    if not Method(model).is_shareable:
        raise InputError("a sweep's processes cannot import this model: define it at the top of a file")
    return name_of(model)


def _check_same_run(plan: _Planned, copies: dict[str, bytes]) -> None:
    folder = RunFolder(plan.folder)
    if not folder.has_run:
        return
    with suppress(CheckpointError):  # that run will fail by itself
        settings, progress, _ = folder.read(header_only=True)
        wanted = {name: value for name, value in plan.settings.values().items() if value != "auto"}
        wanted["model"] = _checked_name(plan.arguments["model"])
        saved = settings.values() | {"model": progress.model or wanted["model"]}
        changed = [name for name in wanted if wanted[name] != saved.get(name) and name not in _MAY_CHANGE]
        if changed or folder.copies() != copies:
            what = f"{changed[0]} = {saved.get(changed[0])}" if changed else "another --init or --starts"
            raise InputError(f"{plan.folder} was trained with {what}: ask for the same, or choose another --out")


def _succeeded(folder: Path) -> bool:
    with suppress(CheckpointError):
        return bool(read_info(folder).get("finished")) and not (folder / _FAILURE).exists()
    return False


def _share_done(plan: _Planned) -> float:
    with suppress(CheckpointError):
        info = read_info(plan.folder)
        return plan.settings.budget_used(info["games"], 3600 * info["cpu_hours"])
    return 0.0


def _train_one(_: object, plan: _Planned) -> bool:
    """Whether the run finished."""
    if RunFolder(plan.folder).has_run:
        summary = train(
            resume=plan.folder,
            model=plan.arguments["model"],
            quiet=True,
            **{name: getattr(plan.settings, name) for name in _MAY_CHANGE},
        )
    else:
        summary = train(out=plan.folder, quiet=True, **plan.arguments)
    (plan.folder / _FAILURE).unlink(missing_ok=True)
    return bool(summary and summary["finished"])


def _train_all(plans: list[_Planned], result: Sweep, count: int, quiet: bool) -> None:
    total, ended = len(result.runs), len(result.runs) - len(plans)
    left = dict(enumerate(plans))  # the first `count` of them are running
    with stop_requests() as signals, closing(Bar(ended / total, hidden=quiet)) as bar, Workers(object, count) as pool:
        for replies in pool.as_completed(_train_one, plans, may_begin=lambda: not signals, timeout=0.5):
            for number, (succeeded, value) in replies.items():
                folder = left.pop(number).folder
                if succeeded:
                    ended += value
                elif not (signals and isinstance(value, WorkerError)):  # or it was stopped as it started
                    ended += 1
                    result.failed[folder] = _recorded(folder, value)
            if signals:
                pool.terminate()  # the runs save first
            done = ended + sum(map(_share_done, itertools.islice(left.values(), count)))
            failures = [f"{len(result.failed)} failed"] if result.failed else []
            bar.show(done / total, [f"{ended} of {total} runs", *failures])
    result.finished = ended == total


def _recorded(folder: Path, error: Exception) -> str:
    """The cause in a line. All that is known of it stays in the run's folder."""
    if RunFolder(folder).has_run:
        with suppress(OSError):
            (folder / _FAILURE).write_text("".join(traceback.format_exception(error)), encoding="utf-8")
    return str(error) if isinstance(error, BgaiError | OSError) else repr(error)
