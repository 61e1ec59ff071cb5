"""`bgai eval`: measure a net against an opponent, or on a file of scored decisions."""

from functools import wraps
from typing import Any

import typer

from bgai.cli.eval.plan import Plan

app = typer.Typer()


@app.command()
@wraps(Plan, updated=())  # so that typer takes the plan's fields for the options, and its docstring for the help
def evaluate(**options: Any) -> None:
    plan = Plan(**options)
    from bgai.cli.eval.run import run

    run(plan)
