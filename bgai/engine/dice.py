"""Dice that depend only on a seed, the game's number and the turn: never on the batch, the worker or the plays."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bgai.errors import InputError

_THROWS = np.array([(first, second) for first in range(1, 7) for second in range(1, 7)], np.int8)
_OPENING_THROWS = _THROWS[_THROWS[:, 0] != _THROWS[:, 1]]
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


class DiceStreams:
    """One endless stream of throws for each game number, any of which can be read at any turn."""

    def __init__(self, seed: int) -> None:
        if seed < 0:
            raise InputError(f"the seed must be 0 or more, not {seed}")
        self._keys = np.random.SeedSequence(seed).generate_state(3, np.uint64)

    def throw(self, games: ArrayLike, turns: ArrayLike) -> NDArray[np.int8]:
        """[N, 2] dice, in the order thrown, for [N] game numbers at one turn or at [N] turns."""
        return _THROWS[self._bits(self._keys[0], games, turns) % np.uint64(len(_THROWS))]

    def stratified(self, games: ArrayLike, turn: int) -> NDArray[np.int8]:
        """`throw`, except that each 36 games have every first throw once, and each 1,296 every pair of first throws.

        The throws are shuffled for each 1,296, so any one game's dice are still fair and independent.
        """
        if turn > 1:
            return self.throw(games, turn)
        count = len(_THROWS)
        blocks, places = np.divmod(np.atleast_1d(games), count**2)
        shuffles = self._bits(self._keys[2], blocks[:, None], turn * count + np.arange(count)).argsort(axis=1)
        return _THROWS[shuffles[np.arange(len(places)), (places + turn * (places // count)) % count]]

    def opening(self, games: ArrayLike) -> NDArray[np.int8]:
        """[N, 2] opening throws, which are never doubles: one die for each player. Independent of every `throw`."""
        return _OPENING_THROWS[self._bits(self._keys[1], games, 0) % np.uint64(len(_OPENING_THROWS))]

    @staticmethod
    def _bits(key: np.uint64, games: ArrayLike, turns: ArrayLike) -> NDArray[np.uint64]:
        return _split_mix(_split_mix(key, games), turns)


def _split_mix(seeds: NDArray[np.uint64] | np.uint64, steps: ArrayLike) -> NDArray[np.uint64]:
    """Output number `steps` of the SplitMix64 generator, which can jump ahead where NumPy's cannot in bulk."""
    bits = seeds + (np.atleast_1d(steps).astype(np.uint64) + np.uint64(1)) * _GOLDEN_RATIO
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
