"""Efforts beyond a fixed search: deepening until time is up, and truncated rollouts of whatever is still close."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from statistics import NormalDist

from bgai.engine.bearoff import exact_cube
from bgai.engine.effort import Effort, MoveFilter
from bgai.engine.playouts.games import Ladders, Playouts, Start
from bgai.engine.playouts.ledger import Ledger
from bgai.engine.search.decided import is_decided
from bgai.engine.search.doubling import margin
from bgai.engine.search.judgements import CubeDecision, RankedPlay
from bgai.engine.search.lookahead import OutOfTimeError, Search
from bgai.estimates import MIN_SAMPLES, Tally
from bgai.game import Play, Situation
from bgai.parallel.threads import in_threads, thread_count
from bgai.rules import has_contact

_GAMES_A_TASK = 36
_BETTER_THAN_SEARCH = 324  # games; under a time limit, fewer are noisier than the search that they would replace
_REGRET = 5e-5  # the equity that one can expect to lose by leaving a comparison as it stands
_CLEAR_CUBE = 0.08
_LONGEST_SOLVE = 1  # seconds that an exact match bearoff may take, with no look at the clock
_SHOWN_SHARE = 6  # equities that are to be read, and not just compared, get at least this part of the games
_SEED = 0x7E57  # so that a rollout with the default seed is an independent check
_NORMAL = NormalDist()


class Deepening:
    """One decision's answers, each deeper than the last. The time limit runs from its making."""

    def __init__(self, search: Search, ladders: Ladders, situation: Situation, effort: Effort) -> None:
        deadline = time.monotonic() + effort.seconds if effort.seconds else math.inf
        exact_roots = (effort.seconds or math.inf) >= _LONGEST_SOLVE
        self._search = replace(search, threads=thread_count(), deadline=deadline, exact_roots=exact_roots)
        self._games = 0 if exact_roots and len(exact_cube(situation.position.board[None])[0]) else effort.games
        self._ladders, self._situation, self._effort = ladders, situation, effort

    def plays(
        self, rank: Callable[[Search, int], list[RankedPlay]], move_filter: MoveFilter, include: Sequence[Play]
    ) -> Iterator[list[RankedPlay]]:
        with suppress(OutOfTimeError):
            for plies in range(self._effort.plies + 1):
                yield (ranked := rank(self._search, plies))
            if self._games and (close := self._close(ranked, move_filter, include)):
                plays = [each.play for each in close]
                settled = partial(_drop_losers, least=self._least_games(shown=move_filter.to_full_depth))
                for ledger in self._rolling([Start(play.after.board) for play in plays], settled):
                    yield _reranked(ranked, ledger, plays)

    def cube(self, decide: Callable[[Search, int], CubeDecision], stop_when_clear: bool) -> Iterator[CubeDecision]:
        now = self._situation
        with suppress(OutOfTimeError):
            for plies in range(self._effort.plies + 1):
                yield (decision := decide(self._search, plies))
            clear = stop_when_clear and margin(decision, now) > _CLEAR_CUBE
            if self._games and not (clear or now.opening or now.position.result):
                starts = [Start(now.position.board, taken) for taken in (False, True)[: 1 + decision.available]]
                settled = partial(_cube_is_settled, least=self._least_games(not stop_when_clear), beavers=now.beavers)
                for ledger in self._rolling(starts, settled):
                    yield _redecided(decision, ledger)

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

    def _rolling(self, starts: list[Start], settled: Callable[[Ledger], bool]) -> Iterator[Ledger]:
        games, ledger = self._effort.games, Ledger(len(starts))
        budget = games * max(2, len(starts) / 2)  # over all starts, or a tie of many plays would take far the longest
        playouts = Playouts(self._search, self._ladders, self._situation, starts, 0, _SEED, self._effort.turns)
        tasks = (
            (ledger.running, range(first, min(first + _GAMES_A_TASK, games)))
            for first in range(0, games, _GAMES_A_TASK)
        )
        with closing(in_threads(lambda task: playouts.play(*task), tasks, self._search.threads)) as batches:
            for results in batches:
                ledger.add(results)
                exact = all(tally.standard_error < _REGRET for tally in ledger.equity)
                spent = sum(tally.count for tally in ledger.equity) >= budget
                done = ledger.played >= MIN_SAMPLES and (exact or settled(ledger) or spent)
                if done or not self._effort.seconds or ledger.played >= min(games, _BETTER_THAN_SEARCH):
                    yield ledger
                if done:
                    return

    def _least_games(self, shown: bool) -> int:
        return self._effort.games // _SHOWN_SHARE if shown else 0


def _regret(tally: Tally, value: float) -> float:
    """The mean cost of trusting the side of `value` on which the tally now lies."""
    gap, error = abs(tally.mean - value), tally.standard_error
    return error * _NORMAL.pdf(gap / error) - gap * _NORMAL.cdf(-gap / error) if error else 0.0


def _cube_is_settled(ledger: Ledger, least: int, beavers: bool) -> bool:
    questions = ledger.cube_questions(beavers) if len(ledger.running) > 1 else []
    return ledger.played >= least and all(_regret(*question) < _REGRET for question in questions)


def _drop_losers(ledger: Ledger, least: int) -> bool:
    """Whether the choice is settled. The runner-up stays for at least so many games."""
    best = ledger.leader()
    regrets = {each: _regret(ledger.lead[best, each], 0) for each in ledger.running if each != best}
    rivals = [each for each in regrets if regrets[each] > _REGRET]
    if ledger.played < least and not rivals:
        rivals = sorted(regrets, key=lambda each: ledger.lead[best, each].mean)[:1]
    ledger.running = sorted([best, *rivals])
    return ledger.played >= least and not rivals


def _reranked(ranked: list[RankedPlay], ledger: Ledger, plays: list[Play]) -> list[RankedPlay]:
    """The rolled-out plays first. The rest keep their distance from the play that the search liked best."""
    searched, lines = {each.play: each for each in ranked}, ledger.ranking(plays, ledger.leader())
    top, rolled = lines[0].equity, {}
    for line in lines:
        assert line.play is not None
        loss, error = max(line.loss.mean, 0.0), top.error if line is lines[0] else line.loss.error
        plies = searched.pop(line.play).plies
        rolled[line.play] = RankedPlay(line.play, line.outcomes, top.mean - loss, loss, plies, line.games, error)
    behind = rolled[ranked[0].play].loss
    rest = (replace(each, equity=top.mean - behind - each.loss, loss=behind + each.loss) for each in searched.values())
    return [*rolled.values(), *rest]


def _redecided(decision: CubeDecision, ledger: Ledger) -> CubeDecision:
    kept, last = ledger.line(0, 0), ledger.line(ledger.running[-1], 0)
    decision = replace(decision, no_double=kept.equity.mean, outcomes=kept.outcomes, games=kept.games)
    if decision.available:
        return replace(decision, double_take=last.equity.mean, error=last.loss.error)
    return replace(decision, error=kept.equity.error)
