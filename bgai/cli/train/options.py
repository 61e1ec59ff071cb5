"""The options that `train` and `sweep` share."""

from pathlib import Path
from typing import Annotated, Any

import typer

ConfigOption = Annotated[
    str | None, typer.Option(metavar="NAME_OR_FILE", help="quick (default), strong, champion, td-gammon or a file.")
]
MinutesOption = Annotated[float | None, typer.Option(help="Train this long, in place of the config's budget.")]
GamesOption = Annotated[int | None, typer.Option(help="Train this many games, in place of the config's budget.")]
DeviceOption = Annotated[str | None, typer.Option(help="cpu (default), cuda, cuda:N, or mps for Apple's GPUs.")]
ModelOption = Annotated[
    str | None, typer.Option(metavar="MODULE:NAME", help="A torch module of your own, such as mynets:Wide.")
]
ModelsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--model",
        metavar="MODULE:NAME",
        help="A torch module of your own. May be repeated: each checkpoint takes the one that it names.",
    ),
]
StartsOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Start a share of the games from these positions, one ID a line.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting. May be repeated.")
]


def overrides_of(assignments: list[str] | None, **flags: Any) -> dict[str, Any]:
    from bgai.training.configs import parse_assignments

    return parse_assignments(assignments or []) | {name: flag for name, flag in flags.items() if flag is not None}
