"""The counts of games at which every run is measured, whatever its seed, budget or machine."""

from collections.abc import Iterator
from itertools import takewhile

_EARLY = (0, 25, 50, 100, 200, 300, 400, 600, 800, 1000, 1500, 2000, 3000, 4000, 5000, 6000, 8000)
_EARLY_DUELS = (0, 1000, 3000, 6000, 10_000)
_LAST_DUEL = 1000  # games: a win rate near 90% then has a standard error of 0.01
_DUEL_GAMES = {"random": (100, 100), "greedy": (200, 640)}  # the least and the most before that
_TRAINED_PER_DUEL_GAME = 80


def _rungs() -> Iterator[int]:
    yield from _EARLY
    yield from range(10_000, 20_000, 2500)
    yield from range(20_000, 50_000, 5000)
    yield from range(50_000, 10**6, 10_000)
    for power in range(6, 13):
        yield from range(10**power, 10 ** (power + 1), 10 ** (power - 1))


def rungs_between(measured: int, games: int) -> list[int]:
    """Those after `measured`, up to and with `games`."""
    return [rung for rung in takewhile(lambda rung: rung <= games, _rungs()) if rung > measured]


def baseline_games(baseline: str, rung: int, *, last: bool) -> int:
    """A young net gains more between two rungs than a short duel can blur, and soon wins every game against random."""
    if last:
        return _LAST_DUEL
    least, most = _DUEL_GAMES[baseline]
    return min(max(least, rung // _TRAINED_PER_DUEL_GAME), most)


def has_costly_duels(rung: int) -> bool:
    """A game with its luck priced costs as much as twenty against a baseline, so fewer rungs have them."""
    return rung in _EARLY_DUELS or rung % 20_000 == 0
