"""Lookahead: the mean over the 21 rolls of the best play, with a cube decision before every roll.

0-ply is the bare evaluator, and each ply looks one roll further. Plays inside the tree are chosen at 0-ply.
"""

import math
import time
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bgai.engine.bearoff.build import find_bearoffs
from bgai.engine.choice import WIDE, Evaluator, Outcomes, Shortlist, expand, invert
from bgai.engine.cube.exact import ExactBearoffs, make_exact
from bgai.engine.cube.janowski import SEARCH_LEVELS, Floats
from bgai.engine.cube.model import CubeModel, Janowski, after_cube_action
from bgai.engine.cube.stakes import Prices
from bgai.net import Pruner
from bgai.parallel.threads import in_threads
from bgai.rules import BOARD_SIZE, CHECKERS, ROLL_COUNTS, ROLLS, Boards, checkers_off, distinct, has_contact

# Nodes expanded at once. Each ply holds one such batch and its children, which bounds the memory.
BATCH = 512
_SHARED_BATCH = 64  # in the last ply, where threads share the work or a time limit must be noticed

# What the pruning net passes on. A wrong inner play misleads a whole subtree; the last ply is nearly all the work.
INNER = Shortlist(6, 0.12)
LAST = Shortlist(2, 0.04)

_LAST_CHECKERS = 4
_CUBE = ExactBearoffs(Janowski())


class Values(NamedTuple):
    """What the search knows of N nodes, for the side on roll."""

    outcomes: Outcomes  # [N, 5]
    no_double: Floats  # [N, level, holder], as in `janowski`


class OutOfTimeError(Exception):
    """A search has passed its deadline."""


@dataclass(frozen=True)
class Search:
    """An evaluator, and how to look ahead with it. It keeps no state, so threads may share one."""

    evaluate: Evaluator
    pruner: Pruner | None = None
    cube: CubeModel = _CUBE
    inner: Shortlist = INNER
    last: Shortlist = LAST
    root: Shortlist = WIDE  # where a play is chosen at 0-ply
    exact_roots: bool = True  # solve the match bearoffs that take too long for a leaf
    threads: int = 1
    deadline: float = math.inf  # by `time.monotonic`; 0-ply ignores it
    prune_endings: bool = False  # for speed alone, where they are not in the bearoff tables

    def outcomes(self, boards: Boards, plies: int) -> Outcomes:
        """[N, 5] probabilities for the side on roll, in a cubeless money game."""
        outcomes = np.empty((len(boards), 5), np.float32)
        step = BATCH * len(ROLLS)
        for start in range(0, len(boards), step):
            batch = boards[start : start + step]
            outcomes[start : start + step] = (
                self.values(batch, Prices.cubeless(len(batch)), plies).outcomes
                if plies
                else self._scored_once(batch)[:, :5]
            )
        return outcomes

    def values(self, boards: Boards, prices: Prices, plies: int) -> Values:
        found = self._values(boards, prices, plies)
        if self.exact_roots:
            make_exact(found.no_double, boards, found.outcomes, prices, long_too=True)
        return found

    def after_play(self, after: Boards, prices: Prices, plies: int) -> tuple[Outcomes, Floats]:
        """[N, 5] outcomes and [N] equities for the side that has just played, whose `prices` these are."""
        turned = prices.turned()
        outcomes, no_double = self.values(after, turned, plies)
        return invert(outcomes), -after_cube_action(no_double, turned)[:, 0, 0]

    def after_rolls(self, boards: Boards, prices: Prices, plies: int = 0) -> tuple[Outcomes, Floats]:
        """[N, 21, 5] outcomes and [N, 21] equities of the side on roll, after his best 0-ply play of each roll."""
        outcomes, equities = np.empty((len(boards), len(ROLLS), 5), np.float32), np.empty((len(boards), len(ROLLS)))
        for start in range(0, len(boards), BATCH):
            batch = slice(start, start + BATCH)
            nodes, priced = boards[batch], prices.take(batch)
            first, inverse = _distinct_choices(nodes, priced)
            after, mover = self._best_of_each_roll(nodes[first], priced.take(first), self.inner)
            replies, values = self._children(after[inverse], mover[inverse], priced, plies + 1)
            outcomes[batch] = invert(replies).reshape(-1, len(ROLLS), 5)
            equities[batch] = -values[:, 0, 0].reshape(-1, len(ROLLS))
        return outcomes, equities

    def _values(self, boards: Boards, prices: Prices, plies: int) -> Values:
        if plies == 0:
            return self._leaves(boards, self._scored_once(boards), prices)
        first, inverse = _distinct_nodes(boards, prices)
        outcomes, no_double = np.empty((len(first), 5), np.float32), np.empty((len(first), SEARCH_LEVELS, 2))
        size = _SHARED_BATCH if plies == 1 and (self.threads > 1 or self.deadline < math.inf) else BATCH

        def fill(start: int) -> None:
            batch = slice(start, start + size)
            outcomes[batch], no_double[batch] = self._expanded(boards[first[batch]], prices.take(first[batch]), plies)

        starts = range(0, len(first), size)
        list(in_threads(fill, starts, self.threads if plies == 1 and len(starts) > 1 else 1))
        return Values(outcomes[inverse], no_double[inverse])

    def _expanded(self, boards: Boards, prices: Prices, plies: int) -> Values:
        after, mover = self._best_of_each_roll(boards, prices, self.last if plies == 1 else self.inner)
        outcomes, values = self._children(after, mover, prices, plies)
        return Values(invert(_mean_of_rolls(outcomes).astype(np.float32)), -_mean_of_rolls(values))

    def _children(self, after: Boards, mover: Outcomes, prices: Prices, plies: int) -> tuple[Outcomes, Floats]:
        """The opponent's outcomes and values after the best play of each roll, before his cube decision."""
        children, turned = after.reshape(-1, BOARD_SIZE), prices.turned(len(ROLLS))
        if plies == 1:
            below = self._leaves(children, invert(mover.reshape(len(children), -1)), turned)
        else:
            below = self._values(children, turned, plies - 1)
        return below.outcomes, after_cube_action(below.no_double, turned)

    def _best_of_each_roll(self, boards: Boards, prices: Prices, shortlist: Shortlist) -> tuple[Boards, Outcomes]:
        if time.monotonic() > self.deadline:
            raise OutOfTimeError
        weights, ending = prices.weights[prices.ladders, prices.side], _endings(boards, self.prune_endings)
        if not ending.any():
            return expand(self.evaluate, boards, self.pruner, shortlist, weights)
        parts = [
            expand(self.evaluate, boards[rows], pruner, shortlist, weights[rows])
            for rows, pruner in ((~ending, self.pruner), (ending, None))
        ]
        order = ending.argsort(kind="stable").argsort()
        after, outcomes = (np.concatenate(part)[order] for part in zip(*parts, strict=True))
        return after, outcomes

    def _leaves(self, boards: Boards, evaluation: Outcomes, prices: Prices) -> Values:
        return Values(np.ascontiguousarray(evaluation[:, :5], np.float32), self.cube(boards, evaluation, prices))

    def _scored_once(self, boards: Boards) -> Outcomes:
        unique, inverse = distinct(boards)
        return self.evaluate(unique)[inverse]


def _endings(boards: Boards, tables_only: bool) -> NDArray[np.bool_]:
    """Races in their last rolls. The evaluator knows them exactly, so the pruning net could only do harm."""
    ending = ~has_contact(boards) & (checkers_off(boards).max(axis=1) >= CHECKERS - _LAST_CHECKERS) & (not tables_only)
    ending[find_bearoffs(boards)[0]] = True
    return ending


def _distinct_nodes(boards: Boards, prices: Prices) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """One node of each kind, and the kind of every node. The same checkers for other stakes are another kind."""
    keys = distinct(boards)[1] * len(prices.payoffs) + prices.ladders
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first, inverse


def _distinct_choices(boards: Boards, prices: Prices) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """`_distinct_nodes`, where stakes count as the same if they price the gammons alike, and so choose alike."""
    alike: dict[bytes, int] = {}
    kinds = np.array([alike.setdefault(row.tobytes(), len(alike)) for row in prices.weights[:, prices.side]])
    return _distinct_nodes(boards, prices._replace(ladders=kinds[prices.ladders]))


def _mean_of_rolls(children: Outcomes | Floats) -> Floats:
    """Whole counts keep a certainty exact, and a plain sum gives the same bits in any batch, as BLAS would not."""
    by_roll = children.reshape(-1, len(ROLLS), children[0].size)
    return ((by_roll * ROLL_COUNTS[:, None]).sum(axis=1) / 36).reshape(-1, *children.shape[1:])
