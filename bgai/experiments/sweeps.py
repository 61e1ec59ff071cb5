"""Training every combination of some settings with several seeds, one run to a core."""

import itertools
import json
import math
import os
import re
import traceback
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from bgai.errors import BgaiError, InputError
from bgai.experiments.runs import BUILTIN, for_a_module
from bgai.extras import check_can_train
from bgai.net import CheckpointError, read_info
from bgai.net.files.checkpoint import LATEST, PathLike
from bgai.net.user_code import ModelSource, name_of, same_name, short_name
from bgai.parallel.workers import WorkerError, Workers, worker_count
from bgai.training.configs import DEFAULT_CONFIG, load_settings
from bgai.training.method import Method, method_and_settings
from bgai.training.run.folder import RunFolder, copies_of
from bgai.training.run.launch import train
from bgai.training.run.signals import stop_requests
from bgai.training.settings import ARGUMENT, Settings
from bgai.training.watch.bar import Bar

MAX_RUNS = 1000
_FAILURE = "failure.txt"
_MAY_CHANGE = ("workers", "device", "checkpoint_seconds", "eval_share", "eval_games")  # when a sweep is run again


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
    method: Method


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

    Other keywords are settings for all the runs. `model`, `targets`, `loss` and `optimiser` count as settings,
    and are as for `train`; "builtin" stands for bgai's own net, targets or loss. Called again, it goes on where it was.
    """
    check_can_train()
    config, count = os.fspath(config or DEFAULT_CONFIG), worker_count(workers)
    _check_request(vary, seeds, overrides)
    folder = Path(out or Path("runs", _safe("-".join(["sweep", Path(config).stem, *vary])))).expanduser()
    if RunFolder(folder).has_run:
        raise InputError(f"{folder} holds a single run: choose another --out")
    plans = _plans(vary, seeds, folder, {"config": config, "init": init, "starts": starts}, overrides)
    _check_unedited(plans, folder)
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
) -> list[_Planned]:
    """Seed by seed, so that a sweep stopped half-way can already be compared."""
    combinations = [shared | dict(zip(vary, values, strict=True)) for values in itertools.product(*vary.values())]
    if len({_own(asked.get("model")) is None for asked in combinations}) > 1:
        fitted = list(map(_for_its_net, combinations))
        combinations = [asked for number, asked in enumerate(fitted) if asked not in fitted[:number]]
    plans = [
        _plan(asked, [name for name in sorted(vary) if name in asked], number, out, files)
        for number, asked in itertools.product(range(seeds), combinations)
    ]
    if len({plan.folder for plan in plans}) < len(plans):
        raise InputError("--vary names the same value twice")
    return plans


def _own(code: Any) -> Any:
    return None if code == BUILTIN else code or None


def _for_its_net(asked: dict[str, Any]) -> dict[str, Any]:
    """Where our net stands beside a user's, each leaves out the other's settings, and so is trained only once."""
    if _own(asked["model"]):
        return for_a_module(asked)
    return {name: value for name, value in asked.items() if not name.startswith(ARGUMENT)}


def _plan(asked: dict[str, Any], varied: list[str], number: int, out: Path, files: dict[str, Any]) -> _Planned:
    code = {part: _own(asked.get(part)) for part in ("model", "targets", "loss")}
    overrides = {name: value for name, value in asked.items() if name not in code}
    overrides["workers"] = 1
    method, values = method_and_settings(**code, **overrides)
    if not method.is_shareable:
        raise InputError("a sweep's processes cannot import your code: define it at the top of a file")
    load = partial(load_settings, files["config"], has_parent=bool(files["init"]), has_model=bool(method.model))
    seed = load(values).seed + number
    settings = load(values | {"seed": seed})
    if unused := [name for name in varied if name not in code and name not in settings.values()]:
        raise InputError(f"{unused[0]} is a size of bgai's own nets: vary an argument of yours, such as model.hidden")

    names = {part: name_of(own) for part, own in vars(method).items() if own}
    spelled = settings.values() | dict.fromkeys(code, BUILTIN) | _short(names)
    as_typed = settings.values() | dict.fromkeys(code) | names  # as earlier releases named the folder
    folder, older = (out / _safe(",".join(f"{name}={each[name]}" for name in varied)) for each in (spelled, as_typed))
    folder = older if older.is_dir() else folder
    return _Planned(folder / f"seed-{seed}", files | overrides | code | {"seed": seed}, settings, method)


def _check_unedited(plans: list[_Planned], out: Path) -> None:
    """The user's code must work, and be as it was for all its runs in the folder, asked for this time or not."""

    @cache
    def fingerprint(model: ModelSource, arguments: str, encoding: str) -> str:
        from bgai.net.custom import structure_of  # which imports torch

        return structure_of(model, json.loads(arguments), encoding, pruner=False)[1]

    for plan in (plan for plan in plans if plan.method.model):
        fingerprint(plan.method.model, json.dumps(plan.settings.arguments), plan.settings.encoding)
    methods = dict.fromkeys(plan.method for plan in plans)
    for file, method in itertools.product(sorted(out.rglob(LATEST)), methods):
        with suppress(CheckpointError):  # that run will fail by itself
            info, edited = read_info(file), None
            if method.model and info.get("fingerprint") and same_name(name_of(method.model), info["model"]):
                then = Settings.of(info["settings"])
                if fingerprint(method.model, json.dumps(then.arguments), then.encoding) != info["fingerprint"]:
                    edited = name_of(method.model)
            same_names = _short(method.names) == _short(info.get("method", {}))
            if same_names and method.fingerprint != info.get("method_fingerprint"):
                edited = " or ".join(method.names.values())
            if edited:
                raise InputError(
                    f"{edited} has been edited since {file.parent} was trained: undo that, or choose another --out"
                )


def _short(names: Mapping[str, str]) -> dict[str, str]:
    return {part: short_name(name) for part, name in names.items()}


def _check_same_run(plan: _Planned, copies: dict[str, bytes]) -> None:
    folder = RunFolder(plan.folder)
    if not folder.has_run:
        return
    with suppress(CheckpointError):  # that run will fail by itself
        settings, progress, _ = folder.read(header_only=True)
        wanted = {name: value for name, value in plan.settings.values().items() if value != "auto"}
        saved = settings.values()
        names = dict.fromkeys([*wanted, *(name for name in saved if name.startswith(ARGUMENT))])
        changed = [name for name in names if wanted.get(name) != saved.get(name) and name not in _MAY_CHANGE]
        if (plan.folder / LATEST).exists():  # before its first save, a run has used no code
            code = progress.method | {"model": progress.model or BUILTIN}
            for part, own in vars(plan.method).items():
                if not same_name(name_of(own or BUILTIN), code.get(part, BUILTIN)):
                    changed.insert(0, part)
                    saved[part] = code.get(part, BUILTIN)
        if changed or folder.copies() != copies:
            what = f"{changed[0]} = {saved.get(changed[0], 'its default')}" if changed else "another --init or --starts"
            raise InputError(f"{plan.folder} was trained with {what}: ask for the same, or choose another --out")


def _succeeded(folder: Path) -> bool:
    with suppress(CheckpointError):
        return bool(read_info(folder).get("finished")) and not (folder / _FAILURE).exists()
    return False


def _share_done(plan: _Planned) -> float:
    with suppress(CheckpointError, OSError):  # Windows may refuse a file that is just being replaced
        info = read_info(plan.folder)
        return plan.settings.budget_used(info["games"], 3600 * info["cpu_hours"])
    return 0.0


def _train_one(_: object, plan: _Planned) -> bool:
    """Whether the run finished."""
    if RunFolder(plan.folder).has_run:
        summary = train(
            resume=plan.folder,
            quiet=True,
            **vars(plan.method),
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
