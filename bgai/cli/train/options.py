"""The options that `train` and `sweep` share."""

from pathlib import Path
from typing import Annotated, Any

import typer

ConfigOption = Annotated[
    str | None,
    typer.Option(metavar="NAME_OR_FILE", help="What to train: quick (default), strong, champion, td-gammon or a file."),
]
MinutesOption = Annotated[
    float | None, typer.Option(metavar="M", help="Train for M minutes. Default: the config's budget.")
]
GamesOption = Annotated[int | None, typer.Option(metavar="N", help="Train for N games. Default: the config's budget.")]
DeviceOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Where the net learns: cpu (default), cuda, cuda:N, or mps for Apple's GPUs."),
]
ModelOption = Annotated[
    str | None, typer.Option(metavar="MODULE:NAME", help="Train your own torch module, such as mynets:Wide.")
]
ModelsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--model",
        metavar="MODULE:NAME",
        help="Your own torch module, for nets that were trained with it. May be repeated.",
    ),
]
StartsOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Start some of the games from these positions, with one ID on each line."),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change a setting; `bgai train --list-settings` lists them. May be repeated."
    ),
]


def overrides_of(assignments: list[str] | None, **flags: Any) -> dict[str, Any]:
    from bgai.training.configs import parse_assignments

    return parse_assignments(assignments or []) | {name: flag for name, flag in flags.items() if flag is not None}
