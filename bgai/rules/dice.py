"""The 21 distinct rolls, and throwing them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bgai.errors import InputError
from bgai.rules.arrays import as_array, read_only

Rolls = NDArray[np.int8]

ROLLS = read_only(np.array([(high, low) for high in range(1, 7) for low in range(1, high + 1)], np.int8))
ROLL_COUNTS = np.where(ROLLS[:, 0] == ROLLS[:, 1], 1, 2)
ROLL_WEIGHTS = read_only((ROLL_COUNTS / 36).astype(np.float32))
ROLL_INDEX = np.zeros((7, 7), np.int64)
ROLL_INDEX[ROLLS[:, 0], ROLLS[:, 1]] = ROLL_INDEX[ROLLS[:, 1], ROLLS[:, 0]] = np.arange(len(ROLLS))

_OPENING_ROLLS = ROLLS[ROLL_COUNTS == 2]


def throw(rng: np.random.Generator, count: int) -> Rolls:
    return rng.integers(1, 7, (count, 2), dtype=np.int8)


def throw_opening(rng: np.random.Generator, count: int) -> Rolls:
    """Each player throws one die and ties are thrown again, so an opening roll is never a double."""
    return _OPENING_ROLLS[rng.integers(len(_OPENING_ROLLS), size=count)]


def as_rolls(rolls: ArrayLike, count: int) -> Rolls:
    """`count` rolls as the kernels need them."""
    given = as_array(rolls)
    if count == 0 and given.size == 0:
        return np.empty((0, 2), np.int8)
    if given.shape != (count, 2) or given.dtype.kind not in "iu":
        raise InputError(f"expected {count} rolls of two dice each, one for every board")
    dice = given.ravel().tolist() if count < 16 else (given.min(), given.max())  # NumPy is slow to start
    if min(dice) < 1 or max(dice) > 6:
        raise InputError("a die shows a number from 1 to 6")
    return np.array(given, np.int8, order="C")
