"""`bgai engine`: the bot for other programs to call, by UBGI or by GNU Backgammon's external player protocol."""

import sys
from typing import Annotated

import typer

from bgai.cli.common import LevelOption, MetOption, NetOption, PliesOption, SecondsOption, TablesOption, chosen_effort

app = typer.Typer()

_PORT_HELP = "Play for GNU Backgammon on this port of 127.0.0.1, instead of using UBGI. Use 0 for any free port."
_JACOBY_HELP = "With --port, use the Jacoby rule in money play, as GNU Backgammon does by default."


@app.command()
def engine(
    port: Annotated[int | None, typer.Option(min=0, max=65535, metavar="N", help=_PORT_HELP)] = None,
    jacoby: Annotated[bool, typer.Option(help=_JACOBY_HELP)] = True,
    plies: PliesOption = None,
    level: LevelOption = None,
    seconds: SecondsOption = None,
    met: MetOption = None,
    net: NetOption = None,
    tables: TablesOption = None,
) -> None:
    """Play for another program, such as GNU Backgammon.

    Without --port, it speaks the UBGI protocol on standard input and output. It looks 2 plies ahead by default.
    """
    from bgai.engine.bot import Bot
    from bgai.protocols import external, ubgi

    effort, bot = chosen_effort(plies, level, seconds), Bot.load(net, met, tables)
    if port is None:
        ubgi.serve(ubgi.UbgiEngine(bot, effort), sys.stdin.buffer)
    else:
        external.serve(bot, effort, jacoby, port)
