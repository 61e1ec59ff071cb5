"""`bgai train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from bgai.cli.common import JsonOption, print_json
from bgai.cli.train.options import (
    ConfigOption,
    DeviceOption,
    GamesOption,
    MinutesOption,
    ModelOption,
    SetOption,
    StartsOption,
    overrides_of,
)

app = typer.Typer()


@app.command()
def train(
    config: ConfigOption = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A new or empty folder for the run. Default: runs/CONFIG, numbered if that is taken."
        ),
    ] = None,
    minutes: MinutesOption = None,
    games: GamesOption = None,
    workers: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Processes to train with. Default: one for each core, or fewer for a small run."
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="S", help="The seed for the initial weights and the dice.")
    ] = None,
    device: DeviceOption = None,
    assignments: SetOption = None,
    init: Annotated[Path | None, typer.Option(metavar="CHECKPOINT", help="Start a new run from a trained net.")] = None,
    starts: StartsOption = None,
    model: ModelOption = None,
    resume: Annotated[Path | None, typer.Option(metavar="DIR", help="Continue a run that was stopped.")] = None,
    list_settings: Annotated[
        bool, typer.Option("--list-settings", help="Print and explain the run's settings, without training.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Train a net by self-play. Ctrl-C saves the run and stops it."""
    overrides = overrides_of(assignments, minutes=minutes, games=games, workers=workers, seed=seed, device=device)
    if list_settings:
        print(_listed(config, overrides, init, model, resume), end="")
        return

    from bgai.cli.train.summary import print_summary
    from bgai.training.run import launch

    if summary := launch.train(config, out, init=init, starts=starts, model=model, resume=resume, **overrides):
        (print_json if as_json else print_summary)(summary)


def _listed(
    config: str | None, overrides: dict[str, Any], init: Path | None, model: str | None, resume: Path | None
) -> str:
    from bgai.training.configs import DEFAULT_CONFIG, as_toml, run_values, with_changes

    if not resume:
        return as_toml(run_values(config or DEFAULT_CONFIG, overrides, has_parent=bool(init), has_model=bool(model)))
    from bgai.training.run.folder import RunFolder

    return as_toml(with_changes(RunFolder(resume.expanduser()).read(header_only=True)[0], overrides).values())
