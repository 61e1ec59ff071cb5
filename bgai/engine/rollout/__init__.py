"""Rollouts: judging a position, a cube decision or some plays by playing many games from them."""

import copy
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from bgai.engine.bearoff import load_tables
from bgai.engine.bot import Bot
from bgai.engine.effort import MAX_GAMES
from bgai.engine.playouts.games import Playouts, Results
from bgai.engine.playouts.ledger import Average, Line
from bgai.engine.rollout.progress import MAX_CANDIDATES, Progress, Rollout, Settings
from bgai.engine.rollout.saved import load_rollout, save_rollout
from bgai.errors import InputError
from bgai.game import Play, Situation
from bgai.parallel.workers import Workers, worker_count

__all__ = [
    "MAX_GAMES", "MAX_PLAYS", "Estimate", "Line", "Rollout", "Settings", "extending", "load_rollout", "roll_out",
    "rolling_out", "save_rollout",
]  # fmt: skip

Estimate, MAX_PLAYS = Average, MAX_CANDIDATES  # their released names

_FIRST_BATCHES, _LATER_BATCHES = 36, 108  # games at 0-ply
_BATCHES_A_TASK = 4
_SHORTLIST_PLIES = 2
_SHORTLIST_SIZE = 4
_SHORTLIST_MARGIN = 0.1


def roll_out(bot: Bot, situation: Situation, settings: Settings, plays: Sequence[Play] = ()) -> Rollout:
    """Roll out `plays`, or the best plays if `situation` has dice, or else the position and its cube decision."""
    for rollout in rolling_out(bot, situation, settings, plays):
        last = rollout
    return last


def rolling_out(
    bot: Bot, situation: Situation, settings: Settings, plays: Sequence[Play] = ()
) -> Generator[Rollout, None, None]:
    """`roll_out`, giving the result so far every few games. No result depends on the number of workers."""
    if situation.position.result:
        raise InputError("the game is over in that position, so there is nothing to roll out")
    plays = _candidates(bot, settings.applied_to(situation), plays, settings.top)
    yield from _going_on(bot, Progress.begun(bot, situation, settings, plays))


def extending(
    bot: Bot, rollout: Rollout, games: int | None = None, stop_early: bool | None = None, workers: int | None = None
) -> Generator[Rollout, None, None]:
    """Give `rollout`, then go on with it as `rolling_out` would have, up to `games` in all.

    Without `stop_early`, plays that were dropped come back for the games to come.
    """
    progress = rollout.so_far
    settings = replace(
        progress.settings,
        games=progress.settings.games if games is None else games,
        stop_early=progress.settings.stop_early if stop_early is None else stop_early,
        workers=workers,
    )
    progress = replace(progress, settings=settings, ledger=copy.deepcopy(progress.ledger))
    if not settings.stop_early:
        progress.ledger.running = list(range(len(progress.ledger.equity)))
    rollout = progress.judged()
    more = progress.ledger.played < settings.games and not (rollout.clear and settings.stop_early)
    if more and not progress.was_begun_by(bot):
        table = f" and match equity table ({progress.table})" if progress.situation.length else ""
        raise InputError(f"a rollout can go on only with the net{table} that it began with")
    yield rollout
    if more:
        yield from _going_on(bot, progress)


def _going_on(bot: Bot, progress: Progress) -> Generator[Rollout, None, None]:
    settings, ledger = progress.settings, progress.ledger
    workers = worker_count(settings.workers)
    load_tables()
    situation = settings.applied_to(progress.situation)
    playouts = Playouts(bot.search, bot.ladder, situation, progress.starts, settings.plies, settings.seed)
    tasks = list(_tasks(list(_batches(ledger.played, settings)), workers))
    with Workers(partial(copy.copy, playouts), min(workers, len(tasks))) as pool:
        for results in chain.from_iterable(pool.map(_play, ((ledger.running, task) for task in tasks))):
            ledger.add(results)
            rollout = progress.judged()
            yield rollout
            if rollout.clear and settings.stop_early:
                return


def _batches(first: int, settings: Settings) -> Iterator[range]:
    """The games from one judgement to the next. They end alike wherever a rollout is taken up."""
    while first < settings.games:
        size = max(1, (_FIRST_BATCHES if first < _LATER_BATCHES else _LATER_BATCHES) // 3**settings.plies)
        yield range(first, first := min(first + size - first % size, settings.games))


def _tasks(batches: list[range], workers: int) -> Iterator[list[range]]:
    """A few batches played at once are faster, but must leave no worker idle, nor waste much at an early stop."""
    done = 0
    while done < len(batches):
        together = max(1, min(_BATCHES_A_TASK, done // 2, (len(batches) - done) // workers))
        yield batches[done : (done := done + together)]


def _play(playouts: Playouts, task: tuple[list[int], list[range]]) -> list[Results]:
    starts, batches = task
    _, *tables = playouts.play(starts, range(batches[0].start, batches[-1].stop))
    edges = [games.start - batches[0].start for games in batches[1:]]
    return [
        Results(starts, *parts) for parts in zip(*(np.split(table, edges, axis=1) for table in tables), strict=True)
    ]


def _candidates(bot: Bot, situation: Situation, named: Sequence[Play], top: int | None) -> list[Play]:
    if not situation.dice:
        if named or top:
            raise InputError("plays can be rolled out only after a roll: give the dice")
        return []
    if any((play.before, play.dice) != (situation.position, situation.dice) for play in named):
        raise InputError("a play to roll out is for another position or roll")
    best = []
    if top or len(set(named)) < 2:  # a single named play is compared with the bot's
        ranked = bot.rank_plays(situation, _SHORTLIST_PLIES)
        close = [each for each in ranked[:_SHORTLIST_SIZE] if each.loss <= _SHORTLIST_MARGIN]
        best = [each.play for each in ranked[: top or max(len(close), 2)]]
    plays = list(dict.fromkeys([*best, *named]))
    if len(plays) > MAX_CANDIDATES:
        raise InputError(f"at most {MAX_CANDIDATES} plays can be rolled out at once, not {len(plays)}")
    return plays
