"""Rollouts: judging a position, a cube decision or some plays by playing many games from them.

These are the full ones. An effort's truncated rollouts (`bot/deepening.py`) use the same driver and ledger.
"""

import copy
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Protocol

import numpy as np

from bgai.engine.bearoff import load_tables
from bgai.engine.cube.equity_table import EquityTable
from bgai.engine.cube.stakes import Prices
from bgai.engine.rollout.driver import play_out
from bgai.engine.rollout.games import Ladders, Playouts
from bgai.engine.rollout.ledger import Ledger
from bgai.engine.rollout.result import MAX_CANDIDATES, Rollout, Settings
from bgai.engine.rollout.saved import load_rollout, save_rollout
from bgai.engine.rollout.stopping import stop_if_clear
from bgai.engine.search.judgements import RankedPlay
from bgai.engine.search.lookahead import Search
from bgai.errors import InputError
from bgai.game import Play, Position, Situation
from bgai.game.playable import check_playable
from bgai.net.architecture import OUTPUTS
from bgai.parallel.workers import worker_count

__all__ = ["Settings", "extending", "load_rollout", "roll_out", "rolling_out", "save_rollout"]

_FIRST_BATCHES, _LATER_BATCHES = 36, 108  # games at 0-ply
_BATCHES_A_TASK = 4
_SHORTLIST_PLIES = 2
_SHORTLIST_SIZE = 4
_SHORTLIST_MARGIN = 0.1
_SAME_NET = 2e-4  # versions of bgai round a net differently, by up to about 1e-4
_PAYOFFS = slice(OUTPUTS, None)  # the part of a fingerprint that comes from the match equity table


class BotLike(Protocol):
    """What a rollout needs of a `Bot`, which is itself built on this package."""

    search: Search

    @property
    def ladder(self) -> Ladders: ...
    @property
    def equity_table(self) -> EquityTable: ...
    def with_tables(self, tables: bool, race_model: bool) -> "BotLike": ...
    def prices(self, situations: Sequence[Situation]) -> Prices: ...
    def rank_plays(self, situation: Situation, plies: int) -> list[RankedPlay]: ...


def roll_out(bot: BotLike, situation: Situation, settings: Settings, plays: Sequence[Play] = ()) -> Rollout:
    """Roll out `plays`, or the best plays if `situation` has dice, or else the position and its cube decision."""
    for rollout in rolling_out(bot, situation, settings, plays):
        last = rollout
    return last


def rolling_out(
    bot: BotLike, situation: Situation, settings: Settings, plays: Sequence[Play] = ()
) -> Generator[Rollout, None, None]:
    """`roll_out`, giving the result so far every few games. No result depends on the number of workers."""
    check_playable(situation.position.board[None])
    now = settings.applied_to(situation)
    ledger = settings.new_ledger(situation, _candidates(bot, now, plays, settings.top))
    table = bot.equity_table
    aids = bot.search.knows_endings, bot.search.race_model
    yield from _going_on(bot, Rollout(situation, settings, table.name, _fingerprint(bot, now), ledger, table, *aids))


def extending(
    bot: BotLike, rollout: Rollout, games: int | None = None, stop_early: bool | None = None, workers: int | None = None
) -> Generator[Rollout, None, None]:
    """Give `rollout`, then go on with it as `rolling_out` would have, up to `games` in all.

    Without `stop_early`, plays that were dropped come back for the games to come. The tables and the race model
    are those that it began with, whatever `bot` has.
    """
    settings = replace(
        rollout.settings,
        games=rollout.settings.games if games is None else games,
        stop_early=rollout.settings.stop_early if stop_early is None else stop_early,
        workers=workers,
    )
    ledger = copy.deepcopy(rollout.ledger)
    rollout = replace(rollout, settings=settings, ledger=ledger)
    if rollout.equity_table is None and _was_begun_by(bot, rollout, _PAYOFFS):
        rollout = replace(rollout, equity_table=bot.equity_table)
    if not settings.stop_early:
        ledger.running = list(range(len(ledger.starts)))
    more = not _stop(rollout, ledger) and ledger.played < settings.games
    if more and not _was_begun_by(bot, rollout):
        table = f" and match equity table ({rollout.table})" if rollout.situation.length else ""
        raise InputError(f"a rollout can go on only with the net{table} that it began with")
    yield rollout
    if more:
        yield from _going_on(bot.with_tables(rollout.tables, rollout.race_model), rollout)


def _going_on(bot: BotLike, rollout: Rollout) -> Generator[Rollout, None, None]:
    settings, ledger = rollout.settings, copy.deepcopy(rollout.ledger)
    workers = worker_count(settings.workers)
    if rollout.tables:
        load_tables()  # here, or every worker might build them
    now = settings.applied_to(rollout.situation)
    playouts = Playouts(bot.search, bot.ladder, now, ledger.starts, settings.plies, settings.seed)
    tasks = list(_tasks(list(_batches(ledger.played, settings)), workers))
    with closing(play_out(playouts, ledger, tasks, partial(_stop, rollout), min(workers, len(tasks)))) as batches:
        for _ in batches:
            yield replace(rollout, ledger=copy.deepcopy(ledger))


def _stop(rollout: Rollout, ledger: Ledger) -> bool:
    return rollout.settings.stop_early and stop_if_clear(ledger, rollout.situation.beavers)


def _fingerprint(bot: BotLike, now: Situation) -> list[float]:
    outcomes = bot.search.outcomes(Position.start().board[None], 0)
    return [*outcomes.ravel().tolist(), *bot.prices([now]).payoffs[0, :2].ravel().tolist()]


def _was_begun_by(bot: BotLike, rollout: Rollout, part: slice = slice(None)) -> bool:
    found, kept = _fingerprint(bot, rollout.settings.applied_to(rollout.situation))[part], rollout.fingerprint[part]
    return len(found) == len(kept) and np.allclose(found, kept, atol=_SAME_NET)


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


def _candidates(bot: BotLike, situation: Situation, named: Sequence[Play], top: int | None) -> list[Play]:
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
