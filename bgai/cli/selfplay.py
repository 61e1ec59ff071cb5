"""`bgai selfplay`: games as arrays, for learning offline."""

import os
from pathlib import Path
from typing import Annotated

import typer

from bgai.cli.common import JsonOption, NetOption, PliesOption, print_json
from bgai.errors import InputError
from bgai.text import plain_text

app = typer.Typer()

MAX_GAMES = 200_000  # they wait in memory, at about 5 kB each


@app.command()
def selfplay(
    out: Annotated[Path, typer.Option(metavar="FILE.npz", help="A new file.", show_default=False)],
    games: Annotated[int, typer.Option(min=1, max=MAX_GAMES, help="For more, write files with other seeds.")] = 1000,
    net: NetOption = None,
    plies: PliesOption = 0,
    seed: Annotated[int, typer.Option(min=0, help="Of the dice.")] = 0,
    starts: Annotated[
        str, typer.Option(metavar="NAME_OR_FILE", help="standard, nackgammon, or a file with one ID a line.")
    ] = "standard",
    as_json: JsonOption = False,
) -> None:
    """Write a net's games against itself as NumPy arrays: boards, dice, plays, values and results."""
    out = out.expanduser()
    if out.suffix.lower() != ".npz":
        raise InputError(f"--out {out}: the name must end in .npz")
    if out.exists():
        raise InputError(f"{out} already exists: give --out another name")
    if not out.parent.is_dir() or not os.access(out.parent, os.W_OK):
        raise InputError(f"--out {out}: {out.parent} is not a folder that can be written to")

    from tqdm import tqdm

    from bgai.engine.bot import Bot
    from bgai.env.offline import self_play, write_games
    from bgai.env.starts import OPENINGS, read_starts
    from bgai.game import read_positions

    boards, opening = read_starts(starts if starts in OPENINGS else read_positions(Path(starts).expanduser()))
    bot = Bot.load(net)
    with tqdm(total=games, unit=" games", disable=None, leave=False) as bar:
        turns = self_play(bot, games, plies=plies or 0, seed=seed, starts=boards, opening=opening, progress=bar.update)
    write_games(out, turns)
    if as_json:
        print_json({"out": str(out), "games": games, "turns": len(turns["game"]), "plies": plies, "seed": seed})
    else:
        print(f"Wrote {len(turns['game']):,} turns of {games:,} game{'s' * (games > 1)} to {plain_text(str(out))}.")
