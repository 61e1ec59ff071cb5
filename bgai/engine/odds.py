"""Exact answers to a learner's questions about the dice, counted by playing every roll with the rules engine."""

import math
from collections import Counter
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bgai.errors import InputError
from bgai.rules import (
    BAR,
    BOARD_SIZE,
    HOME_POINTS,
    OPPONENT_BAR,
    ROLL_COUNTS,
    ROLL_INDEX,
    ROLLS,
    Boards,
    flip,
    legal_plays,
    pip_counts,
    throw,
)

MAX_DISTANCE = 24
MAX_ROLLS = 1000
MAX_PIPS = 1000
MAX_RACES = 10_000_000
THROWS = 36

_RACES_A_BATCH = 100_000


class Chance(NamedTuple):
    """So many of the equally likely throws. Players say 6/36, so it is never reduced."""

    ways: int
    total: int = THROWS

    @property
    def probability(self) -> float:
        return self.ways / self.total


class Shots(NamedTuple):
    any_blot: Chance
    two_blots: Chance
    by_point: dict[int, Chance]  # in the shooter's numbering
    rolls: list[tuple[int, int]]


class Entries(NamedTuple):
    """What one roll does for two checkers on the bar."""

    both: Chance
    one: Chance
    none: Chance


def shots(board: Boards) -> Shots:
    """The rolls with which the side on roll can legally hit a blot."""
    after, starts = _play_every_roll(board)
    blots = np.flatnonzero(board[1:BAR] == -1)[::-1] + 1
    hit = after[:, blots] >= 0
    most_hit = np.maximum.reduceat(hit.sum(axis=1), starts)
    by_blot = np.logical_or.reduceat(hit, starts)
    return Shots(
        any_blot=_count(most_hit >= 1),
        two_blots=_count(most_hit >= 2),
        by_point={int(point): _count(rolls) for point, rolls in zip(blots, by_blot.T, strict=True)},
        rolls=[(high, low) for high, low in ROLLS[most_hit >= 1].tolist()],
    )


def open_shots(distance: int) -> Shots:
    """The shots at a blot `distance` pips away, with nothing in between."""
    _require("the distance", distance, 1, MAX_DISTANCE)
    return shots(_board({BAR: 1, BAR - distance: -1}))


def closed_home(points: int) -> Boards:
    """A board on which the opponent holds so many of his home points."""
    _require("the number of closed points", points, 0, HOME_POINTS)
    return _board({1: -1} | {BAR - HOME_POINTS + point: -2 for point in range(points)})


def closed_points(board: Boards) -> int:
    return int((board[BAR - HOME_POINTS : BAR] <= -2).sum())


def entering(board: Boards, rolls: int = 1) -> Chance:
    """That a checker of the side on roll comes in from the bar within `rolls` rolls, if the opponent's home stays."""
    _require("the number of rolls", rolls, 1, MAX_ROLLS)
    misses = _count(_entered(board, 1) == 0).ways
    return Chance(THROWS**rolls - misses**rolls, THROWS**rolls)


def entering_two(board: Boards) -> Entries:
    entered = _entered(board, 2)
    return Entries(*(_count(entered == checkers) for checkers in (2, 1, 0)))


def rolls_to_enter(board: Boards, certainty: Fraction) -> int | None:
    """The fewest rolls that enter a checker with at least that chance, or None if no number of rolls does."""
    if not 0 < certainty <= 1:
        raise InputError("the certainty must be above 0% and at most 100%")
    miss = 1 - Fraction(*entering(board))
    if miss == 1 or (miss and certainty == 1):
        return None
    rolls, still_out = 1, miss
    while still_out > 1 - certainty:
        rolls, still_out = rolls + 1, still_out * miss
    return rolls


def bearing_off(*points: int) -> Chance:
    """That one roll takes off the last checkers, which stand on `points`."""
    for point in points:
        _require("a home point", point, 1, HOME_POINTS)
    after, starts = _play_every_roll(_board({BAR - 1: -1} | Counter(points)))
    return _count(np.logical_or.reduceat((after <= 0).all(axis=1), starts))


def pip_distribution() -> dict[int, Chance]:
    """The chance of each number of pips that a roll can be worth."""
    return {pips: _count(_roll_pips() == pips) for pips in sorted(set(_roll_pips().tolist()))}


def pip_mean_and_deviation() -> tuple[Fraction, float]:
    chances = {pips: Fraction(*chance) for pips, chance in pip_distribution().items()}
    mean = sum((pips * chance for pips, chance in chances.items()), Fraction())
    return mean, math.sqrt(sum((pips - mean) ** 2 * chance for pips, chance in chances.items()))


def race(mine: int, theirs: int) -> Chance:
    """That the player on roll counts down `mine` pips before the other does `theirs`. No pip is wasted."""
    _require_race(mine, theirs)
    my_short, their_short = _short_of(mine), _short_of(theirs)
    turns = min(len(my_short) - 1, len(their_short))
    ways = 0
    for turn in range(turns):
        finishing = my_short[turn] * THROWS - my_short[turn + 1]
        ways = ways * THROWS**2 + finishing * their_short[turn]
    return Chance(ways, THROWS ** (2 * turns - 1))


def simulate_race(mine: int, theirs: int, races: int, seed: int) -> Chance:
    """How many of `races` such races the player on roll won with random dice."""
    _require_race(mine, theirs)
    _require("the number of simulated races", races, 1, MAX_RACES)
    rng = np.random.default_rng(seed)
    wins = 0
    for done in range(0, races, _RACES_A_BATCH):
        on_roll, waiting = (np.full(min(_RACES_A_BATCH, races - done), pips) for pips in (mine, theirs))
        my_turn = True
        while len(on_roll):
            dice = throw(rng, len(on_roll))
            on_roll = on_roll - _roll_pips()[ROLL_INDEX[dice[:, 0], dice[:, 1]]]
            running = on_roll > 0
            wins += int((~running).sum()) if my_turn else 0
            on_roll, waiting, my_turn = waiting[running], on_roll[running], not my_turn
    return Chance(wins, races)


@cache
def _short_of(pips: int) -> list[int]:
    """For n = 0, 1, 2...: how many sequences of n throws total less than `pips`, up to the first n with none."""
    steps = [(step, chance.ways) for step, chance in pip_distribution().items() if step < pips]
    ways = np.zeros(pips, object)  # Python's integers, which never overflow
    ways[0] = 1
    short = [1]
    while short[-1]:
        before, ways = ways, np.zeros(pips, object)
        for step, count in steps:
            ways[step:] += count * before[:-step]
        short.append(ways.sum())
    return short


@cache
def _roll_pips() -> NDArray[np.int64]:
    """[21] how far each roll carries a checker down an empty board."""
    after, starts = _play_every_roll(_board({BAR: 1, OPPONENT_BAR: -1}))
    return BAR - pip_counts(after[starts])[:, 0]


def _entered(board: Boards, on_bar: int) -> NDArray[np.int8]:
    """[21] how many of `on_bar` checkers each roll brings in. The side's other checkers make no difference."""
    alone = np.minimum(board, 0)
    alone[BAR] = on_bar
    after, starts = _play_every_roll(alone)
    return on_bar - after[starts, BAR]


def _play_every_roll(board: Boards) -> tuple[Boards, NDArray[np.int64]]:
    """The results of all plays, still seen by the mover, and where those of each of the 21 rolls start."""
    after, offsets = legal_plays(np.tile(board, (len(ROLLS), 1)), ROLLS)
    return flip(after), offsets[:-1]


def _board(checkers: dict[int, int]) -> Boards:
    board = np.zeros(BOARD_SIZE, np.int8)
    board[list(checkers)] = list(checkers.values())
    return board


def _count(rolls: NDArray[np.bool_]) -> Chance:
    return Chance(int(ROLL_COUNTS[rolls].sum()))


def _require_race(*counts: int) -> None:
    for pips in counts:
        _require("a pip count", pips, 1, MAX_PIPS)


def _require(what: str, number: int, least: int, most: int) -> None:
    if not least <= number <= most:
        raise InputError(f"{what} must be from {least} to {most:,}, not {number}")
