"""Runs that differ only in seed form a group, and the settings in which groups differ give them their labels."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import mean
from typing import Any

from bgai.estimates import Estimate, as_json
from bgai.experiments.runs import FINGERPRINTS, Run
from bgai.net.user_code import same_name, short_name
from bgai.training.settings import ARGUMENT, Settings

_METHOD = ("targets", "loss", "optimiser")
_CODE = ("model", *_METHOD)
_MOST_IN_A_LABEL = 3

Asked = dict[str, Any]  # as `Run.settings` gives it


@dataclass(frozen=True)
class Group:
    """`settings` are those in which the groups differ. `prs` and `points` have one figure for each seed."""

    settings: dict[str, Any]
    runs: Sequence[Run]
    prs: Sequence[float]
    points: Sequence[float]
    unlabelled: Sequence[str] = ()  # the settings that would only lengthen the label

    def _words(self, *, in_label: bool) -> str:
        names = [name for name in self.settings if (name not in self.unlabelled) == in_label]
        return " ".join(f"{name}={_shown(name, self.settings[name])}" for name in names)

    @property
    def label(self) -> str:
        return self._words(in_label=True) or "all runs"

    @property
    def rest_of_label(self) -> str:
        return self._words(in_label=False)

    @property
    def pr(self) -> Estimate:
        return Estimate.of_mean(self.prs)

    @property
    def points_per_game(self) -> Estimate:
        return Estimate.of_mean(self.points)

    def to_dict(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "settings": self.settings,
            "runs": [str(run.folder) for run in self.runs],
            "seeds": len(self.prs),
            "games": mean(run.info["games"] for run in self.runs),
            "cpu_hours": mean(run.info["cpu_hours"] for run in self.runs),
            "pr": as_json(self.pr),
            "points_per_game": as_json(self.points_per_game),
        }


def _shown(name: str, value: Any) -> str:
    if value is None:
        return "unknown" if name in FINGERPRINTS else "default"
    return short_name(value) if name in _CODE else str(value)


def groups_of(runs: Sequence[Run], strength_of: Callable[[Run], tuple[float, float]]) -> list[Group]:
    asked = _comparable([run.settings for run in runs])
    names = dict.fromkeys(
        ["model", "kind", *_METHOD, *FINGERPRINTS, *(name for settings in asked for name in settings)]
    )
    differing = [name for name in names if _count_unlike([each for each in asked if name in each], [name]) > 1]
    needed = differing if len(differing) <= _MOST_IN_A_LABEL else _enough_to_tell_apart(asked, differing)
    unlabelled = [name for name in differing if name not in needed]
    alike: dict[str, list[Run]] = {}
    for run, settings in zip(runs, asked, strict=True):
        alike.setdefault(json.dumps({name: settings[name] for name in differing if name in settings}), []).append(run)
    return [Group(json.loads(key), each, *_by_seed(each, strength_of), unlabelled) for key, each in alike.items()]


def _comparable(asked: list[Asked]) -> list[Asked]:
    """Each module gets one name and all its arguments."""
    modules: dict[str, list[Asked]] = {}
    for settings in asked:
        settings["model"] = next((name for name in modules if same_name(name, settings["model"])), settings["model"])
        modules.setdefault(settings["model"], []).append(settings)
    for uses in modules.values():
        arguments = sorted({name for settings in uses for name in settings if name.startswith(ARGUMENT)})
        for settings in uses:
            settings |= {name: settings.get(name) for name in arguments}
        _drop_if_explained(uses, "fingerprint", ["encoding", *arguments])
    _drop_if_explained(asked, "method_fingerprint", _METHOD)
    return asked


def _drop_if_explained(asked: list[Asked], fingerprint: str, causes: Sequence[str]) -> None:
    """A fingerprint says nothing new, unless it differs where its `causes` are the same."""
    if _count_unlike(asked, [*causes, fingerprint]) == _count_unlike(asked, causes):
        for settings in asked:
            del settings[fingerprint]


def _count_unlike(asked: Iterable[Asked], names: Sequence[str]) -> int:
    return len({json.dumps([settings.get(name) for name in names]) for settings in asked})


def _enough_to_tell_apart(asked: list[Asked], names: list[str]) -> list[str]:
    needed: list[str] = []
    for name in names:
        if _count_unlike(asked, [*needed, name]) > _count_unlike(asked, needed):
            needed.append(name)
    return needed


def _by_seed(runs: list[Run], strength_of: Callable[[Run], tuple[float, float]]) -> tuple[list[float], list[float]]:
    """PR and points. Runs with the same seed are copies of each other, or nearly, and count once."""
    by_seed: dict[int, list[tuple[float, float]]] = {}
    for run in runs:
        by_seed.setdefault(run.seed, []).append(strength_of(run))
    prs, points = ([mean(pair[part] for pair in pairs) for pairs in by_seed.values()] for part in range(2))
    return prs, points


def notes_on(groups: Sequence[Group]) -> list[str]:
    """How the groups differ, beyond what their labels say."""
    notes = [f"{group.label} also has {group.rest_of_label}." for group in groups if group.rest_of_label]
    if any(name in group.settings for group in groups for name in FINGERPRINTS):
        notes.append(
            "Runs with different fingerprints are not pooled as seeds: "
            "your code was edited between them, or an older bgai recorded no fingerprint."
        )
    for info in (group.runs[0].info for group in groups):
        notes += Settings.of(info["settings"]).differences if info.get("model") else []
    return list(dict.fromkeys(notes))
