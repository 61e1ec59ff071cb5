"""Options and output shared by the commands."""

import json
import unicodedata
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

NetOption = Annotated[
    Path | None,
    typer.Option("--net", metavar="CHECKPOINT", help="A checkpoint or run folder. Default: the shipped net."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON on standard output.")]


def console(*, stderr: bool = False) -> Console:
    """A console that never reads text as markup: style with `rich.text.Text`."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def plain_text(text: str) -> str:
    """`text` without the control characters that a terminal would obey."""
    return "".join("?" if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in text)


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False), flush=True)
