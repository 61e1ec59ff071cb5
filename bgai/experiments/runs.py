"""What a run folder says of its run: the settings, the final strength and the curves."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bgai.arena import BotAgent, duel, rate
from bgai.arena.decisions import shipped_decisions
from bgai.errors import InputError
from bgai.net import BaseNet, CheckpointError, load_net, read_info
from bgai.net.files.checkpoint import LATEST, PathLike
from bgai.net.user_code import ModelSource, short_name
from bgai.training.run.folder import judge_digest
from bgai.training.settings import FIELDS, FOR_CUSTOM, in_use

BUILTIN = "builtin"  # bgai's own net, targets or loss, among the user's
FINGERPRINTS = ("fingerprint", "method_fingerprint")  # of a user's module, and of his targets, loss and optimiser
_UNRECORDED_JUDGE = "49d499ad3f09"  # the net that was shipped until runs began to record it
_OLDER_DEFAULTS = {"eval_share": 0.05, "eval_games": 100}  # which only measure, and so part no seeds from newer ones
_GAMES_IF_UNMEASURED = 100
_CPU_CURVE = "speed/cpu_hours"


def for_a_module(values: Mapping[str, Any]) -> dict[str, Any]:
    """Without the settings that only our own nets have."""
    return {name: value for name, value in in_use({**values, **FOR_CUSTOM}).items() if name not in FOR_CUSTOM}


@dataclass(frozen=True)
class Curve:
    games: NDArray[np.int64]
    cpu_minutes: NDArray[np.float64]
    values: NDArray[np.float64]


@dataclass(frozen=True)
class Run:
    folder: Path
    info: dict[str, Any]

    @property
    def seed(self) -> int:
        return self.info["settings"].get("seed", 0)

    @property
    def finished(self) -> bool:
        return self.info.get("finished", self.info["games"] >= self.info["settings"].get("games", 0))

    @property
    def settings(self) -> dict[str, Any]:
        """All that was asked of the run but its seed. A number format that a timing chose counts as `auto`.

        A user's module has none of the settings that are for our own nets.
        """
        asked = {name: each.default for name, each in FIELDS.items()} | self.info["settings"]
        asked |= dict.fromkeys(self.info.get("timed", ("precision", "actor")), "auto")
        del asked["seed"]
        if "bgai" not in self.info:
            asked |= {name: FIELDS[name].default for name, then in _OLDER_DEFAULTS.items() if asked[name] == then}
        digests = {"init": (self.info.get("parent") or {}).get("sha256"), "starts": self.info.get("starts_sha256")}
        method = self.info.get("method", {})
        return (
            (for_a_module(asked) if self.info.get("model") else asked)
            | {"model": self.info.get("model") or BUILTIN}
            | {name: self.info.get(name) for name in FINGERPRINTS}
            | dict.fromkeys(("targets", "loss"), BUILTIN)
            | {part: short_name(name) for part, name in method.items()}
            | {name: sha and sha[:8] for name, sha in digests.items()}
        )

    @property
    def is_measured(self) -> bool:
        """Whether the run measured its last net, and by today's shipped net."""
        last = self.info.get("strength")
        same_judge = self.info.get("judge", _UNRECORDED_JUDGE) == judge_digest()
        return bool(last and last["games"] == self.info["games"] and same_judge)

    def net(self, models: Sequence[ModelSource]) -> BaseNet:
        if not self.info.get("model"):
            return load_net(self.folder)
        from bgai.net.custom import load_either  # which imports torch

        return load_either(self.folder, *models)

    def strength(self, games: int | None, models: Sequence[ModelSource], tables: bool) -> tuple[float, float]:
        """PR, and points a game less luck against the shipped net: the run's own figures, or from `games` more."""
        if self.is_measured and not games and not tables:
            return self.info["strength"]["pr"]["mean"], self.info["strength"]["points_per_game"]["mean"]
        agent, shipped = BotAgent(self.net(models), tables=tables), BotAgent(tables=tables)
        result = duel(agent, shipped, games or _GAMES_IF_UNMEASURED, self.seed, judge=shipped, workers=None)
        assert result.adjusted is not None
        return rate(agent, shipped_decisions()).pr, result.adjusted.points_per_game.mean

    def curves(self) -> dict[str, Curve]:
        """Every curve that TensorBoard shows, by its tag."""
        from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

        events = EventAccumulator(str(self.folder), size_guidance={"scalars": 0}).Reload()
        points = {tag: events.Scalars(tag) for tag in sorted(events.Tags()["scalars"])}
        clock = {0: 0.0, self.info["games"]: self.info["cpu_hours"]}
        clock |= {point.step: point.value for point in points.get(_CPU_CURVE, [])}
        known, hours = np.array(sorted(clock.items())).T
        curves = {}
        for tag, found in points.items():
            games, values = np.array([point.step for point in found]), np.array([point.value for point in found])
            curves[tag] = Curve(games, 60 * np.interp(games, known, hours), values)
        return curves


def find_runs(paths: Iterable[PathLike]) -> list[Run]:
    """The runs in these folders, at any depth, each once."""
    runs: dict[Path, Run] = {}
    for path in (Path(os.fspath(each)).expanduser() for each in paths):
        if not path.is_dir():
            raise InputError(f"{path} is not a folder: name runs or sweeps, or rank checkpoints with bgai eval --rank")
        files = [path / LATEST] if (path / LATEST).is_file() else sorted(path.rglob(LATEST))
        if not files:
            raise InputError(f"there is no run in {path}: no folder there has a {LATEST}")
        for file in files:
            info = read_info(file)
            if not (isinstance(info.get("settings"), dict) and {"games", "cpu_hours"} <= info.keys()):
                raise CheckpointError(f"{file} does not say how it was trained")
            runs.setdefault(file.resolve(), Run(file.parent, info))
    return list(runs.values())
