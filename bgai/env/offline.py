"""Games of a bot against itself, as arrays in a file, for learning offline."""

import io
import zipfile
import zlib
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bgai.arena.agents import Progress
from bgai.arena.games import Games
from bgai.engine.bot import Bot
from bgai.errors import InputError
from bgai.net.outcomes import invert
from bgai.rules import Boards

Turns = dict[str, NDArray]

VERSION = 1
ARRAYS = ("game", "boards", "dice", "plays", "values", "results")


def self_play(
    bot: Bot,
    games: int,
    *,
    plies: int = 0,
    seed: int = 0,
    starts: Boards | None = None,
    opening: bool = True,
    progress: Progress | None = None,
) -> Turns:
    """Cubeless money games, a row for each turn. They take turns at the `starts`. An `opening` roll is no double."""
    size, parts = max(4, 1024 >> 3 * plies), []
    for first in range(0, games, size):
        numbers = np.arange(first, min(first + size, games), dtype=np.int32)
        boards = None if starts is None else starts[numbers % len(starts)]
        batch = Games(len(numbers), seed=seed, starts=boards, streams=numbers)
        if opening and starts is not None:
            batch.rolls = Games(len(numbers), seed=seed, streams=numbers).rolls
        parts.append(_played(bot, plies, batch, numbers))
        if progress:
            progress(len(numbers))
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in ARRAYS}


def _played(bot: Bot, plies: int, batch: Games, numbers: NDArray) -> Turns:
    turns = []
    while not batch.over:
        after = bot.best_boards(batch.boards, batch.rolls, plies)
        values, signs = invert(bot.search.outcomes(after, plies)), np.full(len(after), 1 - 2 * batch.player, np.int8)
        turns.append((batch.running, batch.boards, batch.rolls, after, values, signs))
        batch.step(after)
    game, *columns, signs = (np.concatenate(column) for column in zip(*turns, strict=True))
    order = np.argsort(game, kind="stable")
    arrays = numbers[game], *columns, batch.points[game] * signs
    return {name: array[order] for name, array in zip(ARRAYS, arrays, strict=True)}


def games_bytes(turns: Turns) -> bytes:
    content = io.BytesIO()
    np.savez_compressed(content, version=VERSION, **turns)  # type: ignore[arg-type]
    return content.getvalue()


def read_games(path: str | PathLike[str]) -> Turns:
    """The arrays of a file that `bgai selfplay` wrote. `numpy.load` reads it too, but does not check its version."""
    try:
        with Path(path).expanduser().open("rb") as file, np.lib.npyio.NpzFile(file) as arrays:
            if (version := int(arrays["version"])) <= VERSION:
                return {name: arrays[name] for name in ARRAYS}
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (KeyError, ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(f"{path} is not a file of games from bgai selfplay, or is damaged") from None
    raise InputError(f"{path} has version {version}, from a newer bgai; this one reads up to version {VERSION}")
