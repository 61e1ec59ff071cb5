"""Choosing plays with an evaluator. Self-play, duels, lookahead and hints all come through here.

The three further columns of `Net.with_cube` ride along with the outcomes, for the cube model to read.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bgai.errors import InputError
from bgai.net import Net, Pruner
from bgai.net.outcomes import MONEY, Outcomes, equity, invert, settle
from bgai.rules import BOARD_SIZE, ROLLS, Boards, Offsets, Rolls, distinct, legal_plays
from bgai.rules.board import as_boards
from bgai.rules.compiler import bare_kernel

__all__ = [
    "MONEY", "NARROW", "WIDE", "Evaluator", "Outcomes", "Shortlist", "best_of", "candidates", "choose", "equity",
    "expand", "invert",
]  # fmt: skip

Evaluator = Callable[[Boards], Outcomes]

_CHUNK = 21 * 1024  # decisions at a time, which bounds memory


class Shortlist(NamedTuple):
    """The plays that the pruning net passes on: its best `size`, within `margin` of its best."""

    size: int
    margin: float


WIDE = Shortlist(12, 0.15)
NARROW = Shortlist(3, 0.06)


def checked(evaluate: Evaluator) -> Evaluator:
    """Anyone's evaluator, refused if its answer is malformed, and held to the rules: a finished game is exact."""
    if not callable(evaluate):
        raise InputError(f"expected an evaluator, not a {type(evaluate).__name__}: Bot.load takes a path")
    return evaluate if isinstance(evaluate, Net) else partial(_evaluate_checked, evaluate)


def _evaluate_checked(evaluate: Evaluator, boards: Boards) -> Outcomes:
    boards = as_boards(boards)
    given = np.asarray(evaluate(boards) if len(boards) else np.empty((0, 5)))
    if given.shape != (len(boards), 5) or given.dtype.kind not in "fiub":
        wanted = f"numbers of shape ({len(boards)}, 5), five probabilities a board"
        raise InputError(f"an evaluator must give {wanted}, not {given.dtype} of shape {given.shape}")
    if not np.isfinite(given).all():
        raise InputError(f"an evaluator must give finite probabilities, not {given[~np.isfinite(given)][0]}")
    outcomes = np.array(given, np.float32, order="C")
    settle(boards, outcomes)
    return outcomes


@bare_kernel
def _best_of(scores: NDArray[np.float64], offsets: Offsets, best: NDArray[np.int64]) -> None:
    for i in range(len(best)):
        best[i] = offsets[i]
        for play in range(offsets[i] + 1, offsets[i + 1]):
            if scores[play] > scores[best[i]]:
                best[i] = play


def best_of(scores: NDArray, offsets: Offsets) -> NDArray[np.int64]:
    """For each decision, the index of its first highest score."""
    if len(scores) < offsets[-1]:
        raise ValueError(f"{len(scores)} scores for {offsets[-1]} plays")
    best = np.empty(len(offsets) - 1, np.int64)
    _best_of(np.array(scores, np.float64), np.array(offsets, np.int64), best)
    return best


def candidates(
    boards: Boards, rolls: Rolls, pruner: Pruner | None = None, shortlist: Shortlist = WIDE
) -> tuple[Boards, Offsets]:
    """The plays worth evaluating: all the legal ones, unless there is a pruner."""
    return legal_plays(boards, rolls) if pruner is None else pruner.shortlist(boards, rolls, *shortlist)


def choose(
    evaluate: Evaluator,
    boards: Boards,
    rolls: Rolls,
    pruner: Pruner | None = None,
    shortlist: Shortlist = WIDE,
    weights: NDArray[np.floating] | None = None,
) -> tuple[Boards, Outcomes]:
    """The board after each best play, and its outcomes for the mover. `weights`, [5] or [N, 5], price his outcomes."""
    chosen, values = [], []
    for start in range(0, max(len(boards), 1), _CHUNK):
        part = slice(start, start + _CHUNK)
        after, offsets = candidates(boards[part], rolls[part], pruner, shortlist)
        unique, inverse = distinct(after)
        outcomes = invert(evaluate(unique)).take(inverse, axis=0)
        if weights is None:
            scores = equity(outcomes)
        else:
            prices = weights if np.ndim(weights) == 1 else np.repeat(weights[part], np.diff(offsets), axis=0)
            scores = (outcomes[:, :5] * prices).sum(axis=1)
        best = best_of(scores, offsets)
        chosen.append(after.take(best, axis=0))
        values.append(outcomes.take(best, axis=0))
    return np.concatenate(chosen), np.concatenate(values, dtype=np.float32)


def expand(
    evaluate: Evaluator,
    boards: Boards,
    pruner: Pruner | None = None,
    shortlist: Shortlist = NARROW,
    weights: NDArray[np.floating] | None = None,
) -> tuple[Boards, Outcomes]:
    """`choose` for all 21 rolls of each board: [N, 21, 32] boards and [N, 21, 5] outcomes for the mover."""
    if weights is not None and np.ndim(weights) == 2:
        weights = np.repeat(weights, len(ROLLS), axis=0)
    repeated, rolls = np.repeat(boards, len(ROLLS), axis=0), np.tile(ROLLS, (len(boards), 1))
    after, outcomes = choose(evaluate, repeated, rolls, pruner, shortlist, weights)
    return after.reshape(-1, len(ROLLS), BOARD_SIZE), outcomes.reshape(-1, len(ROLLS), outcomes.shape[1])
