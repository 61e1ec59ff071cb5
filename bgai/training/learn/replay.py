"""The replay buffer: the newest labelled boards, kept so that each is learned several times."""

import numpy as np
from numpy.typing import NDArray

from bgai.net.architecture import CUBE_OUTPUTS, OUTPUTS
from bgai.rules import BOARD_SIZE
from bgai.training.settings import Settings


def label_type(settings: Settings) -> np.dtype:
    """A run's saved state holds labels as these bytes. A label without a rival has an empty board there."""
    columns = OUTPUTS + (CUBE_OUTPUTS if settings.cube_weight else 0)
    own = [("board", np.int8, BOARD_SIZE), ("outcomes", "<f4", columns)]
    rival = [("rival", np.int8, BOARD_SIZE), ("rival_outcomes", "<f4", columns)]
    return np.dtype(own + rival if settings.rival_weight else own)


class Replay:
    def __init__(self, size: int, label: np.dtype) -> None:
        self.label = label
        self.unlearned = 0  # boards played by all workers since the last steps
        self._ring = np.zeros(size, label)
        self._added = 0

    def __len__(self) -> int:
        return min(self._added, len(self._ring))

    def add(self, labels: NDArray) -> None:
        labels = labels[-len(self._ring) :]
        self._ring[(self._added + np.arange(len(labels))) % len(self._ring)] = labels
        self._added += len(labels)

    def _by_age(self, ages: NDArray[np.int64]) -> NDArray:
        return self._ring.take((self._added - 1 - ages) % len(self._ring))

    def sample(self, count: int, rng: np.random.Generator) -> NDArray:
        return self._by_age(rng.integers(len(self), size=count))

    def oldest_first(self) -> NDArray:
        return self._by_age(np.arange(len(self))[::-1])
