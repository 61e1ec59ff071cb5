"""Lookahead: the mean over the 21 rolls of the best play, with a cube decision before every roll.

0-ply is the bare evaluator, and each ply looks one roll further. Plays inside the tree are chosen at 0-ply,
and they and the leaves are judged by the evaluator's coarse twin.

A 2-ply cube decision goes `doubling.decide_cubes`, `values`, and then twice `_expanded`: the best play of each roll,
the opponent's values there (at the last ply from the cube model), his own cube action, and the mean over the rolls.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bgai.engine.bearoff import WithTables
from bgai.engine.bearoff.build import find_bearoffs
from bgai.engine.choice import WIDE, Shortlist, best_plays_evaluated, with_every_roll
from bgai.engine.cube.janowski import SEARCH_LEVELS, Floats, at_present_cube
from bgai.engine.cube.learned import LearnedCube
from bgai.engine.cube.model import CubeModel, Janowski, after_cube_action
from bgai.engine.cube.solved import SolvedBearoffs, write_solved
from bgai.engine.cube.stakes import Prices
from bgai.engine.race import apply_race_model, is_shipped_net
from bgai.engine.search.decided import apply_certainties, is_certain
from bgai.net import Pruner
from bgai.net.evaluator import Evaluation, Evaluator
from bgai.net.outcomes import Outcomes, invert
from bgai.parallel.threads import in_threads
from bgai.rules import CHECKERS, ROLL_COUNTS, ROLLS, Boards, checkers_off, distinct, has_contact
from bgai.rules.board import any_race

# Nodes expanded at once. Each ply holds one such batch and its children, which bounds the memory.
BATCH = 512
_SHARED_BATCH = 64  # in the last ply, where threads share the work or a time limit must be noticed

# What the pruning net passes on. A wrong inner play misleads a whole subtree; the last ply is nearly all the work.
INNER = Shortlist(6, 0.12)
LAST = Shortlist(2, 0.04)

_LAST_CHECKERS = 4
_CUBE = SolvedBearoffs(Janowski())


class Values(NamedTuple):
    """What the search knows of N nodes, for the side on roll."""

    outcomes: Outcomes  # [N, 5]
    no_double: Floats  # [N, level, holder], as in `janowski`


class OutOfTimeError(Exception):
    """A search has passed its deadline."""


@dataclass(frozen=True)
class Search:
    """An evaluator, and how to look ahead with it. It keeps no state, so threads may share one."""

    evaluator: Evaluator
    pruner: Pruner | None = None
    cube: CubeModel = _CUBE
    inner: Shortlist = INNER
    last: Shortlist = LAST
    root: Shortlist = WIDE  # where a play is chosen at 0-ply
    solve_roots: bool = True  # solve the match bearoffs that take too long for a leaf
    threads: int = 1
    deadline: float = math.inf  # by `time.monotonic`; 0-ply ignores it
    prune_endings: bool = False  # for speed alone, where they are not in the bearoff tables
    knows_endings: bool = True  # if not, no root is solved, and races are pruned and played like any other position
    race_model: bool = False  # whether `evaluator` has it

    @classmethod
    def of(
        cls, evaluator: Evaluator, cube: CubeModel | None = None, *, tables: bool = True, race_model: bool | None = None
    ) -> "Search":
        """The search of a bot. Here alone it gets all that stands in for the evaluator near the end of a game.

        With the tables comes the race model, by default for the shipped net only.
        """
        cube = cube or (LearnedCube() if evaluator.has_cube else Janowski())
        if not tables:
            return cls(evaluator, evaluator.pruner, cube, knows_endings=False)
        race_model = is_shipped_net(evaluator) if race_model is None else race_model
        race_rules = [apply_race_model, apply_certainties] if race_model else [apply_certainties]
        return cls(WithTables(evaluator, race_rules), evaluator.pruner, SolvedBearoffs(cube), race_model=race_model)

    def sources(self, boards: Boards) -> list[str | None]:
        """For each board, what stands in for the evaluator there, if anything does."""
        sources = np.full(len(boards), None)
        if self.knows_endings and any_race(boards):
            if self.race_model:
                sources[~has_contact(boards)] = "race model"
            sources[is_certain(boards)] = "certain"
            sources[find_bearoffs(boards)[0]] = "table"
        return sources.tolist()

    def outcomes(self, boards: Boards, plies: int) -> Outcomes:
        """[N, 5] probabilities for the side on roll, in a cubeless money game. No cube model is asked."""
        outcomes, step = np.empty((len(boards), 5), np.float32), BATCH * len(ROLLS)
        for start in range(0, len(boards), step):
            outcomes[start : start + step] = self._distinct_outcomes(boards[start : start + step], plies)
        return outcomes

    def _distinct_outcomes(self, boards: Boards, plies: int) -> Outcomes:
        unique, inverse = distinct(boards)
        outcomes = np.empty((len(unique), 5), np.float32)

        def fill(batch: slice) -> None:
            outcomes[batch] = self._mean_outcomes(unique[batch], plies) if plies else self.evaluator(unique[batch])

        self._in_batches(fill, len(unique), plies)
        return outcomes[inverse]

    def values(self, boards: Boards, prices: Prices, plies: int) -> Values:
        found = self._values(boards, prices, plies)
        if self.solve_roots and self.knows_endings:
            write_solved(found.no_double, boards, found.outcomes, prices, long_too=True)
        return found

    def after_play(self, after: Boards, prices: Prices, plies: int) -> tuple[Outcomes, Floats]:
        """[N, 5] outcomes and [N] equities for the side that has just played, whose `prices` these are."""
        turned = prices.turned()
        outcomes, no_double = self.values(after, turned, plies)
        return invert(outcomes), -at_present_cube(after_cube_action(no_double, turned))

    def after_rolls(self, boards: Boards, prices: Prices, plies: int = 0) -> tuple[Outcomes, Floats]:
        """[N, 21, 5] outcomes and [N, 21] equities of the side on roll, after his best 0-ply play of each roll."""
        outcomes, equities = np.empty((len(boards), len(ROLLS), 5), np.float32), np.empty((len(boards), len(ROLLS)))
        for start in range(0, len(boards), BATCH):
            batch = slice(start, start + BATCH)
            nodes, priced = boards[batch], prices.take(batch)
            first, inverse = _distinct_choices(nodes, priced)
            after, mover = self._best_of_each_roll(nodes[first], priced.take(first), self.inner, coarse=bool(plies))
            rows = (len(ROLLS) * inverse[:, None] + np.arange(len(ROLLS))).ravel()
            replies, with_cube_action = self._children(after[rows], mover.take(rows), priced, plies + 1)
            outcomes[batch] = invert(replies).reshape(-1, len(ROLLS), 5)
            equities[batch] = -at_present_cube(with_cube_action).reshape(-1, len(ROLLS))
        return outcomes, equities

    def _mean_outcomes(self, boards: Boards, plies: int) -> Outcomes:
        after, mover = self._best_of_each_roll(boards, Prices.cubeless(len(boards)), self._shortlist(plies))
        replies = invert(mover.outcomes) if plies == 1 else self.outcomes(after, plies - 1)
        return invert(_mean_of_rolls(replies).astype(np.float32))

    def _values(self, boards: Boards, prices: Prices, plies: int) -> Values:
        if plies == 0:
            unique, inverse = distinct(boards)
            return self._leaves(boards, self.evaluator.evaluation(unique).take(inverse), prices)
        first, inverse = _distinct_nodes(boards, prices)
        outcomes, no_double = np.empty((len(first), 5), np.float32), np.empty((len(first), SEARCH_LEVELS, 2))

        def fill(batch: slice) -> None:
            outcomes[batch], no_double[batch] = self._expanded(boards[first[batch]], prices.take(first[batch]), plies)

        self._in_batches(fill, len(first), plies)
        return Values(outcomes[inverse], no_double[inverse])

    def _in_batches(self, fill: Callable[[slice], None], nodes: int, plies: int) -> None:
        size = BATCH if plies else BATCH * len(ROLLS)
        if plies == 1 and (self.threads > 1 or self.deadline < math.inf):
            size = _SHARED_BATCH
        batches = [slice(start, start + size) for start in range(0, nodes, size)]
        list(in_threads(fill, batches, self.threads if plies == 1 and len(batches) > 1 else 1))

    def _shortlist(self, plies: int) -> Shortlist:
        return self.last if plies == 1 else self.inner

    def _expanded(self, boards: Boards, prices: Prices, plies: int) -> Values:
        after, mover = self._best_of_each_roll(boards, prices, self._shortlist(plies))
        outcomes, with_cube_action = self._children(after, mover, prices, plies)
        return Values(invert(_mean_of_rolls(outcomes).astype(np.float32)), -_mean_of_rolls(with_cube_action))

    def _children(self, after: Boards, mover: Evaluation, prices: Prices, plies: int) -> tuple[Outcomes, Floats]:
        """The opponent's outcomes and values after the best play of each roll, with his best cube action included."""
        turned = prices.turned(len(ROLLS))
        below = self._leaves(after, mover.inverted(), turned) if plies == 1 else self._values(after, turned, plies - 1)
        return below.outcomes, after_cube_action(below.no_double, turned)

    def _best_of_each_roll(
        self, boards: Boards, prices: Prices, shortlist: Shortlist, coarse: bool = True
    ) -> tuple[Boards, Evaluation]:
        """21 rows for each board: the board after the best 0-ply play, and its evaluation for the mover."""
        if time.monotonic() > self.deadline:
            raise OutOfTimeError
        evaluator = self.evaluator.coarse if coarse else self.evaluator

        def best(rows: NDArray[np.bool_] | slice, pruner: Pruner | None) -> tuple[Boards, Evaluation]:
            weights = prices.weights[prices.ladder_of_node[rows], prices.side].repeat(len(ROLLS), axis=0)
            return best_plays_evaluated(evaluator, *with_every_roll(boards[rows]), pruner, shortlist, weights)

        if not self.knows_endings or not (ending := _endings(boards, self.prune_endings)).any():
            return best(slice(None), self.pruner)
        parts = [best(~ending, self.pruner), best(ending, None)]
        order = ending.repeat(len(ROLLS)).argsort(kind="stable").argsort()
        after = np.concatenate([after for after, _ in parts])
        return after[order], Evaluation.joined(found for _, found in parts).take(order)

    def _leaves(self, boards: Boards, evaluation: Evaluation, prices: Prices) -> Values:
        return Values(evaluation.outcomes, self.cube(boards, evaluation, prices))


def _endings(boards: Boards, tables_only: bool) -> NDArray[np.bool_]:
    """Races in their last rolls. The evaluator knows them exactly, so the pruning net could only do harm."""
    ending = ~has_contact(boards) & (checkers_off(boards).max(axis=1) >= CHECKERS - _LAST_CHECKERS) & (not tables_only)
    ending[find_bearoffs(boards)[0]] = True
    return ending


def _distinct_nodes(boards: Boards, prices: Prices) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """One node of each kind, and the kind of every node. The same checkers for other stakes are another kind."""
    keys = distinct(boards)[1] * len(prices.payoffs) + prices.ladder_of_node
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first, inverse


def _distinct_choices(boards: Boards, prices: Prices) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """`_distinct_nodes`, where stakes count as the same if they price the gammons alike, and so choose alike."""
    alike: dict[bytes, int] = {}
    kinds = np.array([alike.setdefault(row.tobytes(), len(alike)) for row in prices.weights[:, prices.side]])
    return _distinct_nodes(boards, prices._replace(ladder_of_node=kinds[prices.ladder_of_node]))


def _mean_of_rolls(children: Outcomes | Floats) -> Floats:
    """Whole counts keep a certainty exact, and a plain sum gives the same bits in any batch, as BLAS would not."""
    by_roll = children.reshape(-1, len(ROLLS), children[0].size)
    return ((by_roll * ROLL_COUNTS[:, None]).sum(axis=1) / 36).reshape(-1, *children.shape[1:])
