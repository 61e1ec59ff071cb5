"""Sorts positions into the kinds that players study, so that a net's weak spots show."""

import numpy as np
from numpy.typing import NDArray

from bgai.rules import BAR, Boards, flip, has_contact, pip_counts

KINDS = ("opening", "middle game", "priming", "back game", "race", "bearoff")

_PRIME = 4  # points in a row
_BACK_GAME_DEFICIT = 40  # pips
_OPENING_PIPS = 140  # of the 167 at the start


def kinds_of(boards: Boards) -> NDArray[np.str_]:
    """The first of these that fits each board: bearoff, race, back game, priming, opening, middle game."""
    other_side = flip(boards)
    apart = ~has_contact(boards).astype(bool)
    tests = {
        "bearoff": apart & (boards[:, 7:] <= 0).all(axis=1),
        "race": apart,
        "back game": _plays_back_game(boards) | _plays_back_game(other_side),
        "priming": _primes(boards) | _primes(other_side),
        "opening": (pip_counts(boards) >= _OPENING_PIPS).all(axis=1),
    }
    return np.select(list(tests.values()), list(tests), "middle game")


def _plays_back_game(boards: Boards) -> NDArray[np.bool_]:
    pips = pip_counts(boards)
    return ((boards[:, 19:BAR] > 1).sum(axis=1) > 1) & (pips[:, 0] >= pips[:, 1] + _BACK_GAME_DEFICIT)


def _primes(boards: Boards) -> NDArray[np.bool_]:
    runs = np.lib.stride_tricks.sliding_window_view(boards[:, 1:BAR] > 1, _PRIME, axis=1).all(axis=2)
    trapped = np.logical_or.accumulate(boards[:, : runs.shape[1]] < 0, axis=1)  # on a lower point, or the bar
    return np.any(runs & trapped, axis=1)
