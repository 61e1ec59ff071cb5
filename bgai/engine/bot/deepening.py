"""Efforts beyond a fixed search: deepening until time is up, and truncated rollouts of whatever is still close."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from bgai.engine.bearoff import solved_cube
from bgai.engine.cube.stakes import Prices, Stakes
from bgai.engine.effort import Effort, MoveFilter
from bgai.engine.rollout.driver import play_out
from bgai.engine.rollout.games import Ladders, Playouts
from bgai.engine.rollout.ledger import Ledger
from bgai.engine.rollout.stopping import stop_if_settled
from bgai.engine.search.decided import is_decided
from bgai.engine.search.doubling import decide_cubes, margin
from bgai.engine.search.judgements import CubeDecision, RankedPlay
from bgai.engine.search.lookahead import OutOfTimeError, Search
from bgai.engine.search.ranking import rank_plays
from bgai.game import Play, Situation
from bgai.game.playable import is_deadlocked
from bgai.game.position import stacked_boards
from bgai.parallel.threads import thread_count
from bgai.rules import has_contact

_GAMES_A_TASK = 36
_BETTER_THAN_SEARCH = 324  # games; under a time limit, fewer are noisier than the search that they would replace
_CLEAR_CUBE = 0.08
_LONGEST_SOLVE = 1  # seconds that an exact match bearoff may take, with no look at the clock
_SEED = 0x7E57  # so that a rollout with the default seed is an independent check


class Deepening:
    """One decision's answers, each deeper than the last. The time limit runs from its making."""

    def __init__(self, search: Search, ladders: Ladders, situation: Situation, effort: Effort) -> None:
        deadline = time.monotonic() + effort.seconds if effort.seconds else math.inf
        solve_roots = (effort.seconds or math.inf) >= _LONGEST_SOLVE
        self._search = replace(search, threads=thread_count(), deadline=deadline, solve_roots=solve_roots)
        solved = search.knows_endings and solve_roots and len(solved_cube(situation.position.board[None])[0])
        self._games = 0 if solved or is_deadlocked(situation.position.board[None])[0] else effort.games
        self._ladders = ladders
        self._prices = Prices.of([Stakes.of(situation)], ladders)
        self._situation = situation
        self._effort = effort

    def plays(self, move_filter: MoveFilter, include: Sequence[Play]) -> Iterator[list[RankedPlay]]:
        with suppress(OutOfTimeError):
            for plies in range(self._effort.plies + 1):
                (ranked,) = rank_plays(self._search, [self._situation], self._prices, plies, move_filter, [include])
                yield ranked
            if self._games and (close := self._close(ranked, move_filter, include)):
                ledger = Ledger(self._situation, [each.play for each in close], doubling=False)
                for _ in self._rolling(self._situation, ledger, shown=move_filter.to_full_depth):
                    yield _reranked(ranked, ledger.ranked_plays(self._effort.plies))

    def cube(self, stop_when_clear: bool) -> Iterator[CubeDecision]:
        now = self._situation.replace(dice=None)
        boards = stacked_boards([now.position])
        with suppress(OutOfTimeError):
            for plies in range(self._effort.plies + 1):
                (decision,) = decide_cubes(self._search, [now], boards, self._prices, plies, stop_when_clear)
                yield decision
            clear = stop_when_clear and margin(decision, now) > _CLEAR_CUBE
            if self._games and not (clear or now.opening or now.position.result):
                ledger = Ledger(now, [], doubling=decision.available)
                for _ in self._rolling(now, ledger, shown=not stop_when_clear):
                    rolled = ledger.cube_decision(now, decision.plies)
                    if not decision.available:  # no take was rolled out, so the search's stands
                        rolled = replace(rolled, double_take=decision.double_take, beavers=decision.beavers)
                    yield rolled

    def _close(self, ranked: list[RankedPlay], move_filter: MoveFilter, include: Sequence[Play]) -> list[RankedPlay]:
        """The plays to roll out. In a decided race there are none: the noise would only spoil the natural play."""
        keep, best = move_filter.to_rollout, ranked[0]
        race = not has_contact(self._situation.position.board[None])[0]
        if race and is_decided(best.outcomes):
            return []
        widest, shown = keep.race_margin if race else keep.margin, 2 if move_filter.to_full_depth else 1
        close = [
            each
            for place, each in enumerate(ranked)
            if place < shown or each.play in include or (place < keep.plays and each.loss <= widest)
        ]
        return close if len(close) > 1 or move_filter.to_full_depth else []

    def _rolling(self, now: Situation, ledger: Ledger, shown: bool) -> Iterator[None]:
        """Fill the ledger, and pause whenever it holds a better answer than the last."""
        games = self._effort.games
        playouts = Playouts(self._search, self._ladders, now, ledger.starts, 0, _SEED, self._effort.turns)
        tasks = ([range(first, min(first + _GAMES_A_TASK, games))] for first in range(0, games, _GAMES_A_TASK))
        stop = partial(stop_if_settled, beavers=now.beavers, games=games, shown=shown)
        with closing(play_out(playouts, ledger, tasks, stop)) as batches:
            for settled in batches:
                if settled or not self._effort.seconds or ledger.played >= min(games, _BETTER_THAN_SEARCH):
                    yield None


def _reranked(searched: list[RankedPlay], rolled: list[RankedPlay]) -> list[RankedPlay]:
    """The rolled-out plays first. The rest keep their distance from the play that the search liked best."""
    depths = {each.play: each.plies for each in searched}
    losses = {each.play: each.loss for each in rolled}
    behind = losses[searched[0].play]
    rest = [replace(each, loss=behind + each.loss) for each in searched if each.play not in losses]
    return [replace(each, equity=rolled[0].equity - each.loss, plies=depths[each.play]) for each in rolled + rest]
