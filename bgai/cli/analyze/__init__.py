"""`bgai analyze`: review match files."""

from pathlib import Path
from typing import Annotated

import typer

from bgai.cli.common import (
    JsonOption,
    LevelOption,
    MetOption,
    NetOption,
    PliesOption,
    TablesOption,
    chosen_effort,
    expanded,
)
from bgai.cli.destinations import Destinations, ForceOption
from bgai.engine.effort import MAX_GAMES, Effort
from bgai.errors import InputError

app = typer.Typer()


@app.command()
def analyze(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE",
            readable=False,
            callback=expanded,
            help="Match files (.mat, .txt, .sgf, .xg, .xgp), or folders of them.",
        ),
    ],
    player: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Report this player's weaknesses. Repeat it for each name that the player uses."
        ),
    ] = None,
    worst: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="With --player, list the N worst decisions. Default: 10.")
    ] = None,
    cards: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the mistakes as flash cards for Anki.")
    ] = None,
    plies: PliesOption = None,
    level: LevelOption = None,
    rollout: Annotated[
        bool, typer.Option("--rollout", help="Judge each mistake again by a short rollout, as --level deepest does.")
    ] = False,
    rollout_games: Annotated[
        int | None,
        typer.Option(
            min=2, max=MAX_GAMES, metavar="N", help="Judge each mistake again by a full rollout of up to N games."
        ),
    ] = None,
    net: NetOption = None,
    tables: TablesOption = None,
    met: MetOption = None,
    html: Annotated[
        Path | None, typer.Option(metavar="PAGE", help="Also write a self-contained page with boards and a chart.")
    ] = None,
    force: ForceOption = False,
    as_json: JsonOption = False,
    boards: Annotated[
        int | None,
        typer.Option(
            min=0,
            metavar="N",
            help="Draw only the N worst mistakes. "
            "By default all are drawn for a single file, unless you give --html or --player.",
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many processes to use. Default: one for each core.")
    ] = None,
) -> None:
    """Find the mistakes in match files, and rate the players.

    It gives each player's performance rating (PR, where lower is better) and luck. It looks 2 plies ahead by default.
    """
    from bgai.cli.analyze.outputs import CARDS, PAGE, Outputs
    from bgai.cli.analyze.run import run

    if worst is not None and not player:
        raise InputError("--worst lists one player's decisions: name the player with --player")
    mistakes = (
        Effort(games=rollout_games, turns=None) if rollout_games else Effort.level("deepest") if rollout else None
    )
    effort = chosen_effort(plies, level)
    with Destinations([*files, net, met], force) as destinations:
        page = destinations.claim("--html", html, PAGE) if html else None
        deck = destinations.claim("--cards", cards, CARDS) if cards else None
        with Outputs(player or [], 10 if worst is None else worst, page, deck, as_json, boards) as outputs:
            if not run(files, outputs, net, met, tables, effort, mistakes, workers):
                raise typer.Exit(1)
