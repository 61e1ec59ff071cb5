"""The one loop of every rollout: play a batch of games, add it to the ledger, and ask whether that is enough."""

import copy
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from functools import partial
from itertools import chain

import numpy as np

from bgai.engine.rollout.games import GameResults, Playouts
from bgai.engine.rollout.ledger import Ledger
from bgai.parallel.threads import in_threads
from bgai.parallel.workers import Workers


def play_out(
    playouts: Playouts, ledger: Ledger, tasks: Iterable[list[range]], stop: Callable[[Ledger], bool], workers: int = 1
) -> Generator[bool, None, None]:
    """After each batch, yield what `stop` says, which may also drop starts. A task is some batches of game numbers.

    The tasks go to so many worker processes, or else to the search's threads. The ledger is the same either way.
    """
    asked = ((ledger.running, task) for task in tasks)
    threads = in_threads(partial(_play, playouts), asked, playouts.threads)
    with closing(threads), Workers(partial(copy.copy, playouts), workers) as pool:
        for results in chain.from_iterable(pool.map(_play, asked) if workers > 1 else threads):
            ledger.add(results)
            stopped = stop(ledger)
            yield stopped
            if stopped:
                return


def _play(playouts: Playouts, task: tuple[list[int], list[range]]) -> list[GameResults]:
    starts, batches = task
    _, *tables = playouts.play(starts, range(batches[0].start, batches[-1].stop))
    edges = [games.start - batches[0].start for games in batches[1:]]
    plain, luck = (np.split(table, edges, axis=1) for table in tables)
    return [GameResults(starts, *batch) for batch in zip(plain, luck, strict=True)]
