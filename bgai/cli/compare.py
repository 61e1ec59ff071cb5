"""`bgai compare`."""

from pathlib import Path
from typing import Annotated

import typer

from bgai.cli.columns import columns
from bgai.cli.common import JsonOption, MeasuringTablesOption, expanded, print_json
from bgai.cli.destinations import Destinations, ForceOption, Purpose
from bgai.cli.train.options import ModelsOption
from bgai.errors import InputError
from bgai.text import plain_text

app = typer.Typer()

_POINTS = Purpose(rb"group,run,seed,curve,games,cpu_minutes,value\r?\n", replaceable=True)
# A table with a word added to it is somebody's document, so the pattern runs to the end of the file.
_TABLE = Purpose(
    rb"group,seeds,games,cpu_hours,pr,pr_low,"
    rb"|\| group \| seeds \| games \| CPU minutes \|[^\n]*\n(\|[^\n]*\n)+\nBrackets hold([^\n]+\n)+\Z"
    rb"|\\begin\{table\}.{,200}group & seeds & games & CPU minutes &.*?\\end\{tabular\}\n[^\n]*\n\\end\{table\}\n\Z",
    replaceable=True,
)
# Our plots are known by their size and their maker.
_PLOT = Purpose(
    rb"\x89PNG.{12}\0\0\x04\xb0\0\0\x01\xa4.{,40}Software\0Matplotlib"
    rb'|<\?xml.{,400}width="864pt" height="302.4pt".*PR \(lower is stronger\)'
    rb"|%PDF.*/MediaBox \[ 0 0 864 302.4 \].*/Creator \(Matplotlib"
    rb"|\xff\xd8.{4}JFIF\0.{3}\0d\0d.{,200}\xff\xc0\0\x11\x08\x01\xa4\x04\xb0",
    replaceable=True,
)


@app.command()
def compare(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR", callback=expanded, help="Runs, or folders of runs such as sweeps.")
    ],
    table: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the table as .md, .tex or .csv.")] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the curves, as .png, .jpg, .svg or .pdf.")
    ] = None,
    against: Annotated[
        str, typer.Option(metavar="games|cpu", help="Plot against games or against CPU time.")
    ] = "games",
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write every point of every curve as CSV.")] = None,
    by: Annotated[
        str | None,
        typer.Option(
            metavar="pr|points",
            help="Compare by PR, or by points a game against the shipped net. Default: pr, or points below PR 1.",
        ),
    ] = None,
    games: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="Measure each net again, in N games against the shipped net.")
    ] = None,
    models: ModelsOption = None,
    tables: MeasuringTablesOption = False,
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Say which settings trained the strongest net. It tests whether the difference is more than chance."""
    if against not in ("games", "cpu"):
        raise InputError(f"--against takes games or cpu, not {against!r}")
    if table and table.suffix.lower() not in (".md", ".tex", ".csv"):
        raise InputError(f"--table {table}: its name must end in .md, .tex or .csv")

    from bgai import experiments
    from bgai.experiments.comparison import HEADS
    from bgai.experiments.plots import picture_bytes, picture_format
    from bgai.net.user_code import source_file

    if plot:
        picture_format(plot)
    with Destinations([*folders, *map(source_file, models or [])], force) as destinations:
        table_file = destinations.claim("--table", table, _TABLE) if table else None
        points_file = destinations.claim("--csv", csv, _POINTS) if csv else None
        plot_file = destinations.claim("--plot", plot, _PLOT) if plot else None
        comparison = experiments.compare(*folders, by=by, games=games, models=models or [], tables=bool(tables))
        # The result comes first, so that a file that cannot be made does not cost the games played for it.
        if as_json:
            print_json(comparison.to_dict())
        else:
            left_out = [f"Left out, since it has not finished: {folder}" for folder in comparison.unfinished]
            lines = [*columns(HEADS, comparison.cells(), left=0), "", *comparison.notes, *left_out, comparison.verdict]
            print(*map(plain_text, lines), sep="\n")
        if table_file:
            table_file.write(comparison.table_bytes(table_file.path.suffix))
        if points_file:
            points_file.write(comparison.points_bytes())
        if plot_file:
            plot_file.write(picture_bytes(comparison.plot(against=against), plot_file.path))
        for file in (table_file, points_file, plot_file):
            if file and not as_json:
                print(plain_text(f"Wrote {file.path}"))
