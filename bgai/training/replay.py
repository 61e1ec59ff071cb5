"""Exact labels: a board's outcomes as the mean, over the 21 rolls, of the net's value after its best play."""

import numpy as np
from numpy.typing import NDArray

from bgai.engine.choice import Evaluator, Shortlist, equity, expand
from bgai.net import Pruner
from bgai.rules import BOARD_SIZE, ROLL_WEIGHTS, ROLLS, Boards

# A row is a pair of rival plays.
LABEL = np.dtype(
    [("boards", np.int8, (2, BOARD_SIZE)), ("outcomes", np.float32, (2, 5)), ("luck", np.float16, (2, 21))]
)
_CHUNK = 2048


def exact_labels(pairs: Boards, evaluate: Evaluator, pruner: Pruner | None, shortlist: Shortlist) -> NDArray:
    labels = np.empty(len(pairs), LABEL)
    labels["boards"] = pairs
    for start in range(0, len(pairs), _CHUNK):
        part = labels[start : start + _CHUNK]
        outcomes = expand(evaluate, part["boards"].reshape(-1, BOARD_SIZE), pruner, shortlist)[1]
        mean = np.einsum("nro,r->no", outcomes, ROLL_WEIGHTS)
        part["outcomes"] = mean.reshape(-1, 2, 5)
        part["luck"] = (equity(outcomes) - equity(mean)[:, None]).reshape(-1, 2, len(ROLLS))
    return labels


class Replay:
    """The newest labelled pairs."""

    def __init__(self, pairs: int) -> None:
        self._ring = np.zeros(pairs, LABEL)
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, len(self._ring))

    def add(self, labels: NDArray) -> None:
        labels = labels[-len(self._ring) :]
        self._ring[(self._added + np.arange(len(labels))) % len(self._ring)] = labels
        self._added += len(labels)

    def _by_age(self, ages: NDArray[np.int64]) -> NDArray:
        return self._ring.take((self._added - 1 - ages) % len(self._ring))

    def sample(self, pairs: int, rng: np.random.Generator) -> NDArray:
        return self._by_age(rng.integers(len(self), size=pairs))

    def oldest_first(self) -> NDArray:
        return self._by_age(np.arange(len(self))[::-1])
