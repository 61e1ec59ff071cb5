"""Runs in groups that differ only in seed, and whether the best group is clearly the best."""

import csv
import io
import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING, Any

from bgai.errors import InputError
from bgai.estimates import Estimate, as_json
from bgai.experiments.plots import plot_groups
from bgai.experiments.runs import Run, find_runs
from bgai.files import write_atomically
from bgai.net.files.checkpoint import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MEASURES = ("pr", "points")
_SATURATED_PR = 1.0  # below this, PR mostly says how like its judge a net is


@dataclass(frozen=True)
class Group:
    """`settings` are those in which the groups differ. `prs` and `points` have one figure for each seed."""

    settings: dict[str, Any]
    runs: Sequence[Run]
    prs: Sequence[float]
    points: Sequence[float]

    @property
    def label(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.settings.items()) or "all runs"

    @property
    def pr(self) -> Estimate:
        return Estimate.of_mean(self.prs)

    @property
    def points_per_game(self) -> Estimate:
        return Estimate.of_mean(self.points)

    def to_dict(self) -> dict[str, Any]:
        return {
            "settings": self.settings,
            "runs": [str(run.folder) for run in self.runs],
            "seeds": len(self.prs),
            "games": mean(run.info["games"] for run in self.runs),
            "cpu_hours": mean(run.info["cpu_hours"] for run in self.runs),
            "pr": as_json(self.pr),
            "points_per_game": as_json(self.points_per_game),
        }


class Comparison:
    """`groups`, best first `by` "pr" or "points". `lead` is the first's over the second, and `clear` if above zero."""

    groups: list[Group]

    def __init__(self, groups: Iterable[Group], by: str = "pr", unfinished: Sequence[Path] = ()) -> None:
        self.by, self.unfinished = by, unfinished
        self.groups = sorted(groups, key=lambda group: -mean(self._merits(group)))
        self.lead = Estimate.of_difference(*map(self._merits, self.groups[:2])) if len(self.groups) > 1 else None
        self.clear = self.lead is not None and self.lead.low > 0

    def _merits(self, group: Group) -> Sequence[float]:
        return [-pr for pr in group.prs] if self.by == "pr" else group.points

    @property
    def verdict(self) -> str:
        alone = any(len(group.prs) < 2 for group in self.groups[:2])
        too_few = "One seed is too few to tell a setting from chance: train with at least two, and better three."
        if self.lead is None:
            return f"These runs have the same settings, so there is nothing to compare. {too_few * alone}".strip()
        first, second = (group.label for group in self.groups[:2])
        form, unit = (".2f", "PR") if self.by == "pr" else (".3f", "points a game")
        lead = f"{self.lead.mean:{form}} {unit}"
        if alone:
            return f"The difference is not clear: {first} leads {second} by {lead}. {too_few}"
        lead += f" ({self.lead.low:{form}} to {self.lead.high:{form}})"
        verdict = f"The difference is not clear: {first} leads {second} by {lead}. More seeds would narrow that."
        if self.clear:
            verdict = f"The difference is clear: {first} beats {second} by {lead}."
        if self.by == "pr" and self.groups[0].pr.mean < _SATURATED_PR:
            verdict += " Nets this strong are better compared with --by points and --games."
        return verdict

    def to_dict(self) -> dict[str, Any]:
        return {
            "groups": [group.to_dict() for group in self.groups],
            "clear": self.clear,
            "by": self.by,
            "lead": self.lead and as_json(self.lead),
            "verdict": self.verdict,
            "unfinished": list(map(str, self.unfinished)),
        }

    def __repr__(self) -> str:
        return "\n".join([*(f"{group.label}: PR {group.pr.mean:.2f}" for group in self.groups), self.verdict])

    def points(self) -> list[dict[str, Any]]:
        """Every point of every curve, as rows that `pandas.DataFrame` takes."""
        return [
            {"group": group.label, "run": str(run.folder), "seed": run.seed, "curve": tag}
            | {"games": int(games), "cpu_minutes": round(float(minutes), 4), "value": float(f"{value:.7g}")}
            for group in self.groups
            for run in group.runs
            for tag, curve in run.curves().items()
            for games, minutes, value in zip(curve.games, curve.cpu_minutes, curve.values, strict=True)
        ]

    def write_csv(self, path: PathLike) -> None:
        text = io.StringIO()
        table = csv.DictWriter(text, ["group", "run", "seed", "curve", "games", "cpu_minutes", "value"])
        table.writeheader()
        table.writerows({name: _as_cell(value) for name, value in row.items()} for row in self.points())
        write_atomically(Path(path).expanduser(), text.getvalue().encode(errors="replace"))

    def plot(self, path: PathLike | None = None, against: str = "games") -> "Figure":
        """The groups' curves inside their 95% bands, against "games" or "cpu". With a `path`, it is also saved."""
        return plot_groups([(group.label, group.runs) for group in self.groups], path, against)


def _as_cell(value: Any) -> Any:
    """Text that a spreadsheet will not take for a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def compare(*paths: PathLike, by: str = "pr", games: int | None = None) -> Comparison:
    """Compare the finished runs in these run or sweep folders. With `games`, each net plays that many anew."""
    if by not in _MEASURES:
        raise InputError(f"runs are compared by {' or '.join(_MEASURES)}, not {by!r}")
    runs, alike = find_runs(paths), dict[str, list[Run]]()
    for run in runs:
        if run.finished:
            alike.setdefault(json.dumps(run.settings, sort_keys=True), []).append(run)
    if not alike:
        raise InputError(f"no run in {', '.join(os.fspath(path) for path in paths)} has finished yet")
    asked = [members[0].settings for members in alike.values()]
    names = dict.fromkeys(name for settings in asked for name in settings)
    differing = [name for name in names if any(each.get(name) != asked[0].get(name) for each in asked)]
    groups = [_group(members, differing, games) for members in alike.values()]
    return Comparison(groups, by, [run.folder for run in runs if not run.finished])


def _group(runs: list[Run], differing: list[str], games: int | None) -> Group:
    """Runs with the same seed are copies of each other, or nearly, and count once."""
    by_seed: dict[int, list[tuple[float, float]]] = {}
    for run in runs:
        by_seed.setdefault(run.seed, []).append(run.strength(games))
    prs, points = ([mean(pair[part] for pair in pairs) for pairs in by_seed.values()] for part in range(2))
    return Group({name: runs[0].settings.get(name) for name in differing}, runs, prs, points)
