"""`bgai engine`: the bot for other programs to call, by UBGI or by GNU Backgammon's external player protocol."""

import sys
from typing import Annotated

import typer

from bgai.cli.common import LevelOption, MetOption, NetOption, PliesOption, SecondsOption, TablesOption, chosen_effort

app = typer.Typer()

_PORT_HELP = "Serve GNU Backgammon's external player protocol on 127.0.0.1. 0 picks a free port."
_JACOBY_HELP = "With --port: play money by the Jacoby rule, as GNU Backgammon does by default."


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
    """Play for another program: UBGI on standard input and output, or gnubg's protocol. By default at 2-ply."""
    from bgai.engine.bot import Bot
    from bgai.protocols import external, ubgi

    effort, bot = chosen_effort(plies, level, seconds), Bot.load(net, met, tables)
    if port is None:
        ubgi.serve(ubgi.UbgiEngine(bot, effort), sys.stdin.buffer)
    else:
        external.serve(bot, effort, jacoby, port)
