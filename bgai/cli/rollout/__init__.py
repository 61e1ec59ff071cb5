"""`bgai rollout`: play a position, its cube decision or its best plays out many times."""

from pathlib import Path
from typing import Annotated

import typer

from bgai.cli.common import JsonOption, MetOption, NetOption, TablesOption
from bgai.cli.destinations import Destinations, ForceOption, Purpose
from bgai.cli.hint import IdCommand
from bgai.errors import InputError

app = typer.Typer()

_ROLLOUT = Purpose(rb'\{"format": "bgai-rollout"')


@app.command(cls=IdCommand)
def rollout(
    position_id: Annotated[
        str | None,
        typer.Argument(metavar="ID", help="The position: an ID, text containing an ID, or an .xgp or .sgf file."),
    ] = None,
    dice: Annotated[
        str | None, typer.Option(metavar="31", help="The roll to play. Default: the roll in the ID, if it has one.")
    ] = None,
    games: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most games for each play or cube action, up to 1,000,000. Default: 1,296."),
    ] = None,
    plies: Annotated[
        int | None, typer.Option(metavar="P", help="How many rolls the players look ahead, from 0 to 4. Default: 0.")
    ] = None,
    top: Annotated[
        int | None, typer.Option(metavar="N", help="Roll out the N best plays. Default: the 2 to 4 that are close.")
    ] = None,
    play: Annotated[
        list[str] | None, typer.Option(metavar="PLAY", help='A play to roll out, such as "8/5 6/5". May be repeated.')
    ] = None,
    cubeless: Annotated[
        bool | None, typer.Option("--cubeless", help="Play money games without the cube, whatever the ID says.")
    ] = None,
    early_stop: Annotated[
        bool | None,
        typer.Option(help="Drop plays that are clearly behind, and stop once the decision is clear. Default: on."),
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, metavar="S", help="The seed of the dice. Default: 0.")] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the rollout in this new file, so that --resume can continue it."),
    ] = None,
    resume: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Finish this saved rollout, or extend it to a total of --games. Give no ID."),
    ] = None,
    force: ForceOption = False,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="How many processes to use. Default: one for each core.")
    ] = None,
    net: NetOption = None,
    tables: TablesOption = None,
    met: MetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Judge a position by playing many games from it. This gives its value, its cube decision or its best play."""
    from bgai.cli.rollout import run
    from bgai.engine.rollout import Settings

    if resume and any(each is not None for each in (position_id, dice, plies, top, play or None, cubeless, seed)):
        raise InputError("--resume keeps the rollout's own ID, --dice, --play, --top, --plies, --cubeless and --seed")
    in_place = resume is not None and (save is None or (save.exists() and save.samefile(resume)))
    with Destinations([position_id and position_id.strip(), resume, net, met], force) as destinations:
        if resume and in_place:
            file = destinations.adopt(save or resume)
        elif save:
            file = destinations.claim("--save", save, _ROLLOUT)
        else:
            file = None
        if resume:
            results = run.resumed(resume, games, early_stop, workers, net, met, tables)
        elif position_id is None:
            raise InputError("give an ID to roll out, or --resume FILE")
        else:
            most = Settings.games if games is None else games
            settings = Settings(most, plies or 0, seed or 0, bool(cubeless), early_stop is not False, top, workers)
            results = run.begun(position_id, dice, play or [], settings, net, met, tables)
        run.follow(results, file, in_place, as_json)
