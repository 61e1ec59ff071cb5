"""`bgai compare`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bgai.cli.columns import columns
from bgai.cli.common import JsonOption, print_json
from bgai.errors import InputError
from bgai.text import plain_text

if TYPE_CHECKING:
    from bgai.estimates import Estimate
    from bgai.experiments import Comparison

app = typer.Typer()


@app.command()
def compare(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Runs, or folders of runs such as sweeps.")],
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the curves, as .png, .svg or .pdf.")] = None,
    against: Annotated[str, typer.Option(metavar="games|cpu", help="The plot's x axis.")] = "games",
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write every point of every curve.")] = None,
    by: Annotated[
        str, typer.Option(metavar="pr|points", help="Order and test by PR, or by points against the shipped net.")
    ] = "pr",
    games: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="Measure each net again, in N games against the shipped net.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Group runs that differ only in seed, and say whether one group is clearly the strongest."""
    for path in filter(None, (plot, csv)):
        if path.is_dir() or not path.expanduser().parent.is_dir():
            raise InputError(f"cannot write {path}: name a file in a folder that exists")
    if against not in ("games", "cpu"):
        raise InputError(f"--against takes games or cpu, not {against!r}")

    from bgai import experiments

    comparison = experiments.compare(*folders, by=by, games=games)
    if csv:
        comparison.write_csv(csv)
    if plot:
        comparison.plot(plot, against)
    if as_json:
        print_json(comparison.to_dict())
    else:
        lines = [*_lines(comparison), *(f"Wrote {path}" for path in (plot, csv) if path)]
        print(*map(plain_text, lines), sep="\n")


def _lines(comparison: "Comparison") -> list[str]:
    rows = []
    for group in comparison.groups:
        figures = group.to_dict()
        spent = f"{figures['games']:,.0f}", f"{60 * figures['cpu_hours']:.1f}"
        strength = _interval(group.pr, ".2f"), _interval(group.points_per_game, "+.3f")
        rows.append((group.label, figures["seeds"], *spent, *strength))
    return [
        *columns(("", "seeds", "games", "CPU minutes", "PR", "points a game"), rows, left=0),
        "",
        "Brackets hold 95% intervals over the seeds. Points are against the shipped net, less luck.",
        *(f"Left out, since it has not finished: {folder}" for folder in comparison.unfinished),
        comparison.verdict,
    ]


def _interval(estimate: "Estimate", form: str) -> str:
    bounds = f"{estimate.low:{form}} to {estimate.high:{form}}" if math.isfinite(estimate.low) else "one seed"
    return f"{estimate.mean:{form}} ({bounds})"
