"""Options and output shared by the commands."""

import glob
import json
import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from bgai.engine.effort import LEVELS, MAX_PLIES, Effort
from bgai.errors import InputError

NetOption = Annotated[
    Path | None,
    typer.Option(
        "--net",
        metavar="CHECKPOINT",
        help="The net to use: a checkpoint, a run folder or an ONNX file. Default: the shipped net.",
    ),
]
MetOption = Annotated[
    str | None,
    typer.Option(
        "--met",
        metavar="NAME_OR_FILE",
        help="The match equity table: bgai (the default), kazaross-xg2, or a GNU Backgammon XML file.",
    ),
]
_TABLES_HELP = "Use the bearoff tables, or the net alone."
TablesOption = Annotated[
    bool | None,
    typer.Option("--tables/--no-tables", help=f"{_TABLES_HELP} Default: the tables.", show_default=False),
]
MeasuringTablesOption = Annotated[
    bool, typer.Option("--tables/--no-tables", help=f"{_TABLES_HELP} Default: the net alone.", show_default=False)
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]
PliesOption = Annotated[
    int | None,
    typer.Option(
        "--plies",
        min=0,
        max=MAX_PLIES,
        metavar="P",
        help="How many rolls to look ahead. With 0, the net judges each play directly.",
        show_default=False,
    ),
]
LevelOption = Annotated[
    str | None,
    typer.Option("--level", metavar="NAME", help=f"How hard to think, instead of --plies: {', '.join(LEVELS)}."),
]
SecondsOption = Annotated[
    float | None,
    typer.Option(
        "--seconds",
        metavar="S",
        help="A time limit for each decision. Without --plies or --level, think until it is up.",
    ),
]


def expanded(paths: list[Path] | None) -> list[Path]:
    """For an argument that takes several files: the shells of Windows leave `*` and `?` to the program."""
    paths = paths or []  # older versions of typer fail if this returns None
    patterns = [path for path in paths if re.search(r"[*?]", str(path)) and not os.path.lexists(path)]
    found = {path: sorted(glob.glob(str(path).replace("[", "[[]"), recursive=True)) for path in patterns}
    if paths and patterns == paths and not any(found.values()):
        raise InputError(f"no file matches {' or '.join(map(str, patterns))}")
    return [Path(each) for path in paths for each in found.get(path) or [str(path)]]


def chosen_effort(plies: int | None, level: str | None, seconds: float | None = None, default: int = 2) -> Effort:
    """What `--plies`, `--level` and `--seconds` ask for, or else `default` plies."""
    if level is not None:
        if plies is not None:
            raise InputError("give --plies or --level, not both")
        return replace(Effort.level(level.lower()), seconds=seconds)
    if plies is None and seconds is not None:
        return Effort.within(seconds)
    return Effort(default if plies is None else plies, seconds=seconds)


def console(*, stderr: bool = False) -> Console:
    """A console that never reads text as markup: style with `rich.text.Text`."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False), flush=True)
