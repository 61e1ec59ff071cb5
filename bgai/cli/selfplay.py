"""`bgai selfplay`: games as arrays, for learning offline.

By default the net plays at 0-ply, with the bearoff tables.
"""

from pathlib import Path
from typing import Annotated

import typer

from bgai.cli.common import JsonOption, NetOption, PliesOption, TablesOption, print_json
from bgai.cli.destinations import Destinations, ForceOption, Purpose
from bgai.errors import InputError
from bgai.text import plain_text

app = typer.Typer()

MAX_GAMES = 200_000  # they wait in memory, at about 5 kB each
_GAMES = Purpose(rb"PK\x03\x04.{26}version\.npy.*plays\.npy")


@app.command()
def selfplay(
    out: Annotated[Path, typer.Option(metavar="FILE.npz", help="The file to write.", show_default=False)],
    games: Annotated[
        int,
        typer.Option(
            min=1,
            max=MAX_GAMES,
            metavar="N",
            help="How many games to play. For more, write several files with different seeds.",
        ),
    ] = 1000,
    net: NetOption = None,
    tables: TablesOption = None,
    plies: PliesOption = 0,
    seed: Annotated[int, typer.Option(min=0, metavar="S", help="The same seed gives the same dice.")] = 0,
    starts: Annotated[
        str,
        typer.Option(
            metavar="NAME_OR_FILE", help="Where games start: standard, nackgammon, or a file with one ID a line."
        ),
    ] = "standard",
    force: ForceOption = False,
    as_json: JsonOption = False,
) -> None:
    """Save a net's games against itself as NumPy arrays.

    They are meant for learning offline. By default the net plays at 0-ply, with the bearoff tables.
    """
    if out.suffix.lower() != ".npz":
        raise InputError(f"--out {out}: the name must end in .npz")

    from tqdm import tqdm

    from bgai.engine.bot import Bot
    from bgai.env.offline import games_bytes, self_play
    from bgai.env.starts import OPENINGS, read_starts
    from bgai.game import read_positions

    starts_file = None if starts in OPENINGS else Path(starts).expanduser()
    with Destinations([net, starts_file], force) as destinations:
        destination = destinations.claim("--out", out, _GAMES)
        boards, opening = read_starts(read_positions(starts_file) if starts_file else starts)
        bot = Bot.load(net, tables=tables)
        with tqdm(total=games, unit=" games", disable=None, leave=False) as bar:
            turns = self_play(
                bot, games, plies=plies or 0, seed=seed, starts=boards, opening=opening, progress=bar.update
            )
        destination.write(games_bytes(turns))
    written = str(destination.path)
    if as_json:
        print_json({"out": written, "games": games, "turns": len(turns["game"]), "plies": plies, "seed": seed})
    else:
        print(f"Wrote {len(turns['game']):,} turns of {games:,} game{'s' * (games > 1)} to {plain_text(written)}.")
