"""`bgai hint`: the ranked plays or the cube decision, for one ID or a stream of them."""

import re
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from bgai.cli.common import (
    JsonOption,
    LevelOption,
    MetOption,
    NetOption,
    PliesOption,
    SecondsOption,
    TablesOption,
    chosen_effort,
    console,
    print_json,
)
from bgai.errors import InputError
from bgai.text import plain_text

app = typer.Typer()

_ID_HELP = (
    "The position: an ID such as 4HPwATDgc/ABMA or an XGID, text containing an ID, or an .xgp or .sgf file. "
    "Use - to read one ID a line from standard input."
)
_SCORE_HELP = "The score as points won (2-4) or points to go (3a-4a). The player on roll comes first."


class IdCommand(TyperCommand):
    """A command that takes an ID. A bare XGID or a paste may start with a dash, and would pass for options."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = [re.sub(r"^(?=-[-a-oA-O]{25}:)", "XGID=", word) for word in args]
        return super().parse_args(ctx, [re.sub(r"^(?=-[^=\s]*\s)", " ", word) for word in words])


@app.command(cls=IdCommand)
def hint(
    position: Annotated[str, typer.Argument(metavar="ID", help=_ID_HELP)],
    dice: Annotated[
        str | None, typer.Option(metavar="31", help="The roll to play. Default: the roll in the ID, if it has one.")
    ] = None,
    length: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="The match's length, or 0 for money play.")
    ] = None,
    score: Annotated[str | None, typer.Option(metavar="2-4", help=_SCORE_HELP)] = None,
    cube: Annotated[int | None, typer.Option(min=1, metavar="N", help="The cube's value.")] = None,
    owner: Annotated[
        str | None, typer.Option(metavar="WHO", help="Who owns the cube: roller, opponent or centre.")
    ] = None,
    crawford: Annotated[bool | None, typer.Option(help="Whether this is the Crawford game.")] = None,
    scores: Annotated[
        bool, typer.Option("--by-score", help="Also show the decision at other match scores, and for money.")
    ] = False,
    rolls: Annotated[
        bool,
        typer.Option(
            "--rolls", help="Also show each roll's equity, and mark those after which a double would be passed."
        ),
    ] = False,
    plies: PliesOption = None,
    level: LevelOption = None,
    seconds: SecondsOption = None,
    top: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Show only the best N plays. Default: 8, and all in JSON.")
    ] = None,
    met: MetOption = None,
    net: NetOption = None,
    tables: TablesOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the best plays or the cube decision in a position.

    With a roll it ranks the plays, and without one it judges the cube. It looks 2 plies ahead by default.
    """
    from bgai.cli.board import render_board
    from bgai.cli.hint.question import Changes
    from bgai.cli.hint.report import SHOWN_PLAYS, Studies, advice_json, advice_text, advise
    from bgai.cli.hint.stream import answer_stream
    from bgai.engine.bot import Bot
    from bgai.game.dice import parse_dice
    from bgai.records.formats.reading import read_situation

    effort = chosen_effort(plies, level, seconds)
    changes = Changes(None if dice is None else parse_dice(dice), length, score, cube, owner, crawford)
    if position == "-":
        if (scores or rolls) and not as_json:
            raise InputError("with a list of IDs, --by-score and --rolls need --json: their tables do not fit a line")
        bot = Bot.load(net, met, tables)
        if not answer_stream(bot, sys.stdin.buffer, changes, effort, top, as_json, scores, rolls):
            raise typer.Exit(1)
        return
    given, note = read_situation(position)
    situation, bot = changes.applied(given), Bot.load(net, met, tables)
    if note:
        print(f"bgai: {plain_text(note)}", file=sys.stderr)
    (advice,) = advise(bot, [situation], effort)
    studies = Studies.of(bot, situation, advice, effort, scores, rolls)
    if as_json:
        answer = advice_json(bot, situation, advice, effort, top) | studies.to_dict()
        print_json(answer | {"note": note} if note else answer)
        return
    screen = console()
    screen.print(render_board(situation))
    screen.print(f"GNUbg ID {situation.gnubg_id}\n{situation.xgid}\n", style="dim", soft_wrap=True)
    screen.print(advice_text(situation, advice, top or SHOWN_PLAYS, studies.cube_points), soft_wrap=True)
    for text in studies.texts(situation.dice):
        screen.print()
        screen.print(text, soft_wrap=True)
