"""`bgai play`: a match or money session against the bot, in the terminal."""

import os
import secrets
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bgai.cli.common import LevelOption, MetOption, NetOption, PliesOption, TablesOption, chosen_effort
from bgai.cli.destinations import ForceOption
from bgai.cli.hint import IdCommand
from bgai.errors import InputError

if TYPE_CHECKING:
    from bgai.game import Match

app = typer.Typer()

DEFAULT_LENGTH = 5


@app.command(cls=IdCommand)
def play(
    start: Annotated[
        str | None,
        typer.Argument(
            metavar="ID", help="Start from this position: an ID, text containing an ID, or an .xgp or .sgf file."
        ),
    ] = None,
    length: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=25,
            metavar="N",
            help="The match's length, or 0 for money play. Default: 5, or the length in the ID.",
        ),
    ] = None,
    no_cube: Annotated[bool, typer.Option("--no-cube", help="Play without the doubling cube.")] = False,
    jacoby: Annotated[
        bool, typer.Option("--jacoby", help="Play for money, with gammons counting only after a double.")
    ] = False,
    beavers: Annotated[bool, typer.Option("--beavers", help="Play for money, with beavers and raccoons.")] = False,
    reroll_opening: Annotated[
        bool,
        typer.Option("--reroll-opening", help="Whoever wins the opening throw rolls again, instead of playing it."),
    ] = False,
    nackgammon: Annotated[bool, typer.Option("--nackgammon", help="Start each game with four back checkers.")] = False,
    plies: PliesOption = None,
    level: LevelOption = None,
    seed: Annotated[int | None, typer.Option(min=0, metavar="S", help="The seed of the dice. Default: random.")] = None,
    manual_dice: Annotated[bool, typer.Option("--manual-dice", help="Type both sides' dice yourself.")] = False,
    resume: Annotated[bool, typer.Option("--resume", help="Continue the match that you left last.")] = False,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the match to this new .mat file.")] = None,
    force: ForceOption = False,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Your name on the board and in the saved match.")
    ] = None,
    net: NetOption = None,
    tables: TablesOption = None,
    met: MetOption = None,
) -> None:
    """Play against the bot in the terminal.

    The bot looks 2 plies ahead by default. The match is saved as you play.
    """
    from bgai.cli.play.loop import run
    from bgai.cli.play.recorder import Recorder
    from bgai.cli.play.session import Session, last_left
    from bgai.cli.play.table import GameTable
    from bgai.cli.play.terminal import Terminal
    from bgai.engine.bot import Bot

    effort, terminal = chosen_effort(plies, level), Terminal()
    switches = no_cube, jacoby, beavers, reroll_opening, nackgammon, manual_dice
    describes_a_match = any(switches) or any(value is not None for value in (start, length, seed, name))
    if resume and describes_a_match:
        raise InputError("--resume keeps the match's own rules and dice: only the bot's options and --save go with it")
    if resume:
        session: Session | None = last_left()
        if session is None:
            raise InputError("there is no unfinished match to pick up")
    else:
        session = terminal.offer_to_resume() if sys.stdin.isatty() and not describes_a_match else None
    if session is None:
        rules = {"cube": not no_cube, "jacoby": jacoby, "beavers": beavers, "reroll_opening": reroll_opening}
        match = _new_match(start, length, rules, nackgammon, name or "You", terminal.say)
        human = 1 if start is None else match.to_act
        seed = secrets.randbits(32) if seed is None else seed
        session = Session(match=match, human=human, seed=seed, manual_dice=manual_dice)
    if plies is not None or level is not None:
        session.plies, session.level = effort.plies, level and effort.name
    if met is not None:
        session.met = os.path.abspath(met) if os.path.isfile(met) else met
    if net is not None:
        path = os.path.expanduser(net)
        session.net = os.path.abspath(path) if os.path.exists(path) else path
    if tables is not None:
        session.tables = tables
    recorder = Recorder(session, [start and start.strip(), session.net, session.met, session.kept_at])
    if save is not None:
        recorder.choose("--save", save, force)
    elif session.record:
        try:
            recorder.choose("--save", Path(session.record), force)
        except (InputError, OSError):
            terminal.complain(f"{session.record} is no longer this match's file; type save FILE to choose another")
            recorder.forget()
    table = GameTable(session, Bot.load(session.net, session.met, session.tables), terminal, recorder)
    if save is not None:
        recorder.write()  # at once, so that no other match can take the name
    run(table)
    if recorder.diverted:
        raise typer.Exit(1)


def _new_match(
    start: str | None,
    length: int | None,
    rules: dict[str, Any],
    nackgammon: bool,
    name: str,
    say: Callable[[str], None],
) -> "Match":
    from bgai.cli.play.session import BOT_NAME
    from bgai.game import Match, Position, Rules
    from bgai.records.formats.reading import read_situation

    first = Position.nackgammon() if nackgammon else Position.start()
    if start is None:
        if length is None:
            length = 0 if rules["jacoby"] or rules["beavers"] else DEFAULT_LENGTH
        return Match(Rules(length, **rules, start=first), (BOT_NAME, name))
    given, note = read_situation(start, with_verdict=False)  # which would give the answer away
    if note:
        say(note)
    length = given.length if length is None else length
    chosen = Rules(length, **rules)  # refuses options that do not go together
    if not chosen.cube and (given.cube > 1 or given.doubled):
        raise InputError("--no-cube does not fit that ID, where the cube has been turned")
    money_cube = chosen.cube and not length
    situation = given.replace(
        length=length,
        crawford=given.crawford and length == given.length,
        jacoby=money_cube and (given.jacoby or chosen.jacoby),
        beavers=money_cube and (given.beavers or chosen.beavers),
        max_cube=given.max_cube if chosen.cube else 1,
    )
    names = (BOT_NAME, name) if situation.to_act else (name, BOT_NAME)
    match = Match.from_situation(situation, names, reroll_opening=chosen.reroll_opening)
    if nackgammon:
        match.rules = replace(match.rules, start=first)
    return match
