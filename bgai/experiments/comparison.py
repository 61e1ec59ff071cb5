"""Which groups of runs are clearly behind the best."""

import math
import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from statistics import mean
from typing import TYPE_CHECKING, Any

from bgai.errors import InputError
from bgai.estimates import Estimate, as_json
from bgai.experiments.differences import difference
from bgai.experiments.documents import as_csv, as_latex, as_markdown
from bgai.experiments.groups import Group, groups_of, notes_on
from bgai.experiments.plots import picture_bytes, plot_groups
from bgai.experiments.runs import Run, find_runs
from bgai.files import write_atomically
from bgai.net.files.checkpoint import PathLike
from bgai.net.user_code import ModelSource

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEADS = ("group", "seeds", "games", "CPU minutes", "PR", "points a game", "behind the best", "clear")
_UNITS = {"pr": (".2f", "PR"), "points": (".3f", "points a game")}
_SATURATED_PR = 1.0  # below this, PR mostly says how like its judge a net is
_TOO_FEW = "One seed is too few to tell a setting from chance: train with at least two, and better three."


class Comparison:
    """`groups`, best first `by` "pr" or "points". `behind` has the best's lead over each of the others, in order.

    `lead` is the first of those, and the comparison is `clear` if all are clearly above zero.
    """

    groups: list[Group]

    def __init__(
        self, groups: Sequence[Group], by: str | None = None, unfinished: Sequence[Path] = (), tables: bool = False
    ) -> None:
        self.by = by or ("pr" if min(mean(group.prs) for group in groups) >= _SATURATED_PR else "points")
        self.unfinished = unfinished
        self.tables = tables
        self.groups = sorted(groups, key=lambda group: -mean(self._merits(group)))
        best, *others = map(self._merits, self.groups)
        self.behind = [difference(best, other, len(groups)) for other in others]
        self.lead = self.behind[0] if self.behind else None
        self.clear = bool(self.behind) and all(gap.low > 0 for gap in self.behind)

    def _merits(self, group: Group) -> Sequence[float]:
        return [-pr for pr in group.prs] if self.by == "pr" else group.points

    def _with_gaps(self) -> Iterable[tuple[Group, Estimate | None]]:
        return zip(self.groups, [None, *self.behind], strict=True)

    @property
    def verdict(self) -> str:
        has_one_seed = any(len(group.prs) < 2 for group in self.groups)
        if self.lead is None:
            same = "These runs have the same settings, so there is nothing to compare."
            return f"{same} {_TOO_FEW}" if has_one_seed else same
        first, second = (group.label for group in self.groups[:2])
        form, unit = _UNITS[self.by]
        lead = f"{self.lead.mean:{form}} {unit} ({_bounds(self.lead, form)})"
        beaten, others = sum(gap.low > 0 for gap in self.behind), len(self.behind)
        if self.clear:
            rest = ", and every other group too" if others > 1 else ""
            return f"The difference is clear: {first} beats {second} by {lead}{rest}."
        finding = f"The difference is not clear: {first} leads {second} by {lead}."
        if beaten:
            finding = (
                f"{first} clearly beats {beaten} of the {others} other groups; its lead over the rest is not clear."
            )
        more = "More seeds" if self.by == "pr" else "More seeds or --games"
        return f"{finding} {_TOO_FEW if has_one_seed else f'{more} would narrow the intervals.'}"

    @property
    def notes(self) -> list[str]:
        """What a reader of the table must know."""
        players = "with the bearoff tables" if self.tables else "alone, without the bearoff tables"
        notes = [
            "Brackets hold 95% intervals over the seeds. Points are against the shipped net, with luck taken out.",
            f"Each net is measured {players}.",
        ]
        if self.behind:
            allowance = f", and its intervals allow for {len(self.groups)} groups" if len(self.behind) > 1 else ""
            notes.append(f"The gap behind the best is in {_UNITS[self.by][1]}{allowance}.")
        if any(mean(group.prs) < _SATURATED_PR for group in self.groups):
            notes.append(f"A PR below {_SATURATED_PR:g} mostly says how like the shipped net, its judge, a net plays.")
        return notes + notes_on(self.groups)

    def to_dict(self) -> dict[str, Any]:
        return {
            "groups": [
                group.to_dict() | ({"behind": as_json(gap), "clear": gap.low > 0} if gap else {})
                for group, gap in self._with_gaps()
            ],
            "clear": self.clear,
            "by": self.by,
            "tables": self.tables,
            "lead": self.lead and as_json(self.lead),
            "verdict": self.verdict,
            "notes": self.notes,
            "unfinished": list(map(str, self.unfinished)),
        }

    def __repr__(self) -> str:
        return "\n".join([*(f"{group.label}: PR {group.pr.mean:.2f}" for group in self.groups), self.verdict])

    def cells(self) -> list[list[str]]:
        """A row for each group, under `HEADS`."""
        rows = []
        for group, gap in self._with_gaps():
            figures = group.to_dict()
            spent = [str(figures["seeds"]), f"{figures['games']:,.0f}", f"{60 * figures['cpu_hours']:.1f}"]
            strength = [_interval(group.pr, ".2f"), _interval(group.points_per_game, "+.3f")]
            test = [_interval(gap, _UNITS[self.by][0]), "yes" if gap.low > 0 else "no"] if gap else ["", ""]
            rows.append([group.label, *spent, *strength, *test])
        return rows

    def table_bytes(self, suffix: str) -> bytes:
        """The result for a paper. In a .csv every figure has a column of its own."""
        if suffix.lower() == ".csv":
            rows = list(map(_flat, self.to_dict()["groups"]))
            return as_csv(list(rows[0]), rows).encode(errors="replace")
        written = as_latex if suffix.lower() == ".tex" else as_markdown
        return written(HEADS, self.cells(), self.notes).encode()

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

    def points_bytes(self) -> bytes:
        heads = ["group", "run", "seed", "curve", "games", "cpu_minutes", "value"]
        return as_csv(heads, self.points()).encode(errors="replace")

    def write_csv(self, path: PathLike) -> None:
        write_atomically(Path(path).expanduser(), self.points_bytes())

    def plot(self, path: PathLike | None = None, against: str = "games") -> "Figure":
        """The groups' curves against "games" or "cpu". With a `path`, the figure is also saved."""
        figure = plot_groups(self.groups, against)
        if path:
            write_atomically(Path(path).expanduser(), picture_bytes(figure, Path(path)))
        return figure


def _bounds(estimate: Estimate, form: str) -> str:
    return f"{estimate.low:{form}} to {estimate.high:{form}}" if math.isfinite(estimate.low) else "one seed"


def _interval(estimate: Estimate, form: str) -> str:
    return f"{estimate.mean:{form}} ({_bounds(estimate, form)})"


def _flat(group: dict[str, Any]) -> dict[str, Any]:
    row = {"group": group["label"]} | {name: group[name] for name in ("seeds", "games", "cpu_hours")}
    for name in ("pr", "points_per_game", "behind"):
        for part, column in (("mean", name), ("low", f"{name}_low"), ("high", f"{name}_high")):
            row[column] = group.get(name, {}).get(part)
    return row | {"clear": group.get("clear")}


def compare(
    *paths: PathLike,
    by: str | None = None,
    games: int | None = None,
    models: Sequence[ModelSource] = (),
    tables: bool = False,
) -> Comparison:
    """Compare the finished runs in these run or sweep folders, by PR unless a group is too strong for it.

    With `games` or `tables` each net is measured anew, and a module of the user's own must be among `models`.
    """
    if by and by not in _UNITS:
        raise InputError(f"runs are compared by {' or '.join(_UNITS)}, not {by!r}")
    runs = find_runs(paths)
    if not (finished := [run for run in runs if run.finished]):
        raise InputError(f"no run in {', '.join(os.fspath(path) for path in paths)} has finished yet")
    for run in finished:
        if games or tables or not run.is_measured:
            run.net(models)  # a missing module shows before any game is played
    groups = groups_of(finished, partial(Run.strength, games=games, models=models, tables=tables))
    return Comparison(groups, by, [run.folder for run in runs if not run.finished], tables)
