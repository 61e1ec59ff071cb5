"""`bgai eval`: measure a net against an opponent, or on a file of scored decisions."""

from pathlib import Path
from typing import Annotated

import typer

from bgai.cli.common import JsonOption, LevelOption, MetOption, PliesOption, chosen_effort
from bgai.cli.train.options import ModelOption
from bgai.engine.effort import MAX_JUDGE_PLIES, MAX_PLIES

app = typer.Typer()


@app.command()
def evaluate(
    checkpoint: Annotated[
        list[Path] | None,
        typer.Argument(
            help="A checkpoint or run folder, or with --rank several. Default: the shipped net.", show_default=False
        ),
    ] = None,
    vs: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OPPONENT",
            help="random, greedy, gnubg, sage, shipped, or a checkpoint. May be repeated. Default: random and greedy.",
        ),
    ] = None,
    games: Annotated[
        int | None,
        typer.Option(
            "--games",
            "--matches",
            min=1,
            max=10_000_000,
            metavar="N",
            help="Games, or with --length matches, rounded up to an even number. Default: 1,000 games or 100 matches, "
            "and at most 100 times that with --until-clear.",
        ),
    ] = None,
    plies: PliesOption = None,
    level: LevelOption = None,
    vs_plies: Annotated[
        int | None,
        typer.Option(min=0, max=MAX_PLIES, help="An opposing checkpoint's lookahead. Default: the same as the net's."),
    ] = None,
    gnubg_plies: Annotated[int | None, typer.Option(min=0, max=4, help="gnubg's lookahead. Default: 0.")] = None,
    sage_plies: Annotated[
        int | None, typer.Option(min=0, max=3, help="Open Sage's lookahead; 0, the default, is what it calls 1-ply.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="S", help="The same seed gives the same dice.")] = 0,
    cube: Annotated[
        bool | None, typer.Option("--cube/--no-cube", help="Play with the doubling cube. Default: only in matches.")
    ] = None,
    length: Annotated[int, typer.Option(min=0, max=25, help="Play matches to this many points; 0 is money.")] = 0,
    model: ModelOption = None,
    met: MetOption = None,
    reroll_opening: Annotated[
        bool, typer.Option("--reroll-opening", help="The starter throws afresh, and so may open with a double.")
    ] = False,
    luck: Annotated[
        bool | None,
        typer.Option(
            "--luck/--no-luck", help="Also give the result less the dice's luck. Default: except against the baselines."
        ),
    ] = None,
    judge: Annotated[
        Path | None, typer.Option(metavar="CHECKPOINT", help="The net that prices luck. Default: the shipped net.")
    ] = None,
    judge_plies: Annotated[
        int,
        typer.Option(min=0, max=MAX_JUDGE_PLIES, help="The judge's lookahead, which pays when the players are slow."),
    ] = 0,
    until_clear: Annotated[
        bool, typer.Option("--until-clear", help="Stop as soon as one side is clearly the stronger.")
    ] = False,
    decisions: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Give PR on this file of scored plays, or with `shipped` as the shipped net judges it. "
            "No games are played without --vs.",
        ),
    ] = None,
    every: Annotated[
        bool, typer.Option("--all", help="Evaluate every checkpoint of a run folder, and write TensorBoard curves.")
    ] = False,
    rank: Annotated[
        bool, typer.Option("--rank", help="Order a run's checkpoints, or several nets, by games on the same dice.")
    ] = False,
    starts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Start money games from these positions, one ID a line.")
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE.mat", help="Save the games; matches get one numbered file each.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, help="Processes. Default: one a core, if the duel is long enough.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Measure a net, by default at 0-ply, against baselines, other nets or engines, or on scored decisions."""
    from bgai.cli.eval.plan import Plan

    plan = Plan(
        checkpoints=checkpoint or [],
        opponents=list(dict.fromkeys(vs or (["shipped"] if rank else [] if decisions else ["random", "greedy"]))),
        games=games,
        effort=chosen_effort(plies, level, default=0),
        vs_plies=vs_plies,
        gnubg_plies=gnubg_plies,
        sage_plies=sage_plies,
        seed=seed,
        cube=length > 0 if cube is None else cube,
        length=length,
        met=met,
        model=model,
        reroll_opening=reroll_opening,
        luck=luck,
        judge=judge,
        judge_plies=judge_plies,
        until_clear=until_clear,
        decisions=decisions,
        every=every,
        rank=rank,
        starts=starts,
        save=save,
        workers=workers,
    )
    from bgai.cli.eval.run import run

    run(plan, as_json)
