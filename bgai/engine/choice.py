"""Choosing plays with an evaluator. Self-play, duels, lookahead and hints all come through here."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bgai.net import Pruner
from bgai.net.evaluator import Evaluation, Evaluator
from bgai.net.outcomes import Outcomes, equity
from bgai.rules import BOARD_SIZE, ROLLS, Boards, Offsets, Rolls, distinct, legal_plays
from bgai.rules.compiler import bare_kernel

_CHUNK = 21 * 1024  # decisions at a time, which bounds memory


class Shortlist(NamedTuple):
    """The plays that the pruning net passes on: its best `size`, within `margin` of its best."""

    size: int
    margin: float


WIDE = Shortlist(12, 0.15)
NARROW = Shortlist(3, 0.06)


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


@bare_kernel
def _add_prices(outcomes: Outcomes, rows: NDArray[np.int64], offsets: Offsets, weights: NDArray, out: NDArray) -> None:
    """Each play's row of outcomes, by the weights of its decision."""
    for decision in range(len(weights)):
        for play in range(offsets[decision], offsets[decision + 1]):
            for column in range(5):
                out[play] += outcomes[rows[play], column] * weights[decision, column]


def candidates(
    boards: Boards, rolls: Rolls, pruner: Pruner | None = None, shortlist: Shortlist = WIDE
) -> tuple[Boards, Offsets]:
    """The plays worth evaluating: all the legal ones, unless there is a pruner."""
    return legal_plays(boards, rolls) if pruner is None else pruner.shortlist(boards, rolls, *shortlist)


def best_plays_evaluated(
    evaluator: Evaluator,
    boards: Boards,
    rolls: Rolls,
    pruner: Pruner | None,
    shortlist: Shortlist,
    weights: NDArray[np.floating] | None = None,
) -> tuple[Boards, Evaluation]:
    """The board after each best play, with the mover's outcomes. [N, 5] `weights` price them, by default for money."""
    after, offsets = candidates(boards, rolls, pruner, shortlist)
    unique, inverse = distinct(after)
    found = evaluator.evaluation(unique).inverted()
    if weights is None:
        scores = equity(found.outcomes).take(inverse)
    else:
        scores = np.zeros(len(after), np.float32)
        _add_prices(found.outcomes, inverse, offsets, weights.reshape(len(boards), 5), scores)
    best = best_of(scores, offsets)
    return after.take(best, axis=0), found.take(inverse[best])


def choose(
    evaluator: Evaluator, boards: Boards, rolls: Rolls, pruner: Pruner | None = None, shortlist: Shortlist = WIDE
) -> tuple[Boards, Outcomes]:
    """The board after each best play for cubeless money, and its outcomes for the mover, for any number of boards."""
    chunks = [slice(start, start + _CHUNK) for start in range(0, max(len(boards), 1), _CHUNK)]
    parts = [best_plays_evaluated(evaluator, boards[chunk], rolls[chunk], pruner, shortlist) for chunk in chunks]
    return np.concatenate([after for after, _ in parts]), np.concatenate([found.outcomes for _, found in parts])


def with_every_roll(boards: Boards) -> tuple[Boards, Rolls]:
    """Each board 21 times, once for each roll."""
    return np.repeat(boards, len(ROLLS), axis=0), np.tile(ROLLS, (len(boards), 1))


def expand(
    evaluator: Evaluator, boards: Boards, pruner: Pruner | None = None, shortlist: Shortlist = NARROW
) -> tuple[Boards, Outcomes]:
    """`choose` for all 21 rolls of each board: [N, 21, 32] boards and [N, 21, 5] outcomes for the mover."""
    after, outcomes = choose(evaluator, *with_every_roll(boards), pruner, shortlist)
    return after.reshape(-1, len(ROLLS), BOARD_SIZE), outcomes.reshape(-1, len(ROLLS), 5)
