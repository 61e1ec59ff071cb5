"""Starting positions that self-play rarely reaches and people often do."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from bgai.rules import BAR, BOARD_SIZE, CHECKERS, START, Boards

# A style wishes for groups of checkers, as (point, count), and names the points for the rest.
Wish = tuple[list[tuple[int, int]], list[int]]


def _stragglers(rng: Generator, most: int) -> list[tuple[int, int]]:
    return [(int(rng.integers(19, 25)), 1) for _ in range(rng.integers(most + 1))]


def _back_game(rng: Generator) -> Wish:
    anchors = rng.choice([24, 23, 22, 21, 20], rng.choice([2, 2, 2, 3]), replace=False)
    return [(point, 2) for point in anchors] + [(6, 2)], [*anchors, *range(3, 9), *range(4, 19), 13, 20]


def _prime(rng: Generator) -> Wish:
    length = rng.integers(4, 7)
    front = rng.choice([2, 3, 3, 4, 4, 5, int(rng.integers(6, 17))])
    return [(front + i, 2) for i in range(length)] + _stragglers(rng, 3), list(range(front + 1, front + length + 3))


def _crashed(rng: Generator) -> Wish:
    return [(int(rng.integers(20, 25)), int(rng.integers(1, 4)))], list(range(1, rng.integers(4, 7)))


def _stacks(rng: Generator) -> Wish:
    return _stragglers(rng, 2), list(rng.choice([1, 2, 3, 4, 6, 6, 6, 8, 8, 13], rng.integers(2, 5)))


def _bearing_in(rng: Generator) -> Wish:
    return [(6, 2), (5, 2), (8, 2), *_stragglers(rng, 1)], [4, 4, 5, 6, 7, 7, 8, 9, 10, 11, 13, 13]


def _scattered(rng: Generator) -> Wish:
    return [], list(range(1, rng.integers(8, 26)))


_STYLES: tuple[Callable[[Generator], Wish], ...] = (_back_game, _prime, _crashed, _stacks, _bearing_in, _scattered)
_PAIRINGS = ((0, 4), (0, 4), (0, 1), (1, 1), (2, 1), (2, 4), (3, 4), (3, 3), (3, 1), (5, 5), (5, 1))


def odd_starts(rng: Generator, count: int) -> Boards:
    """Back games, primes, crashed boards, a beginner's stacks and scattered checkers, with 15 a side."""
    boards = np.zeros((count, BOARD_SIZE), np.int8)
    for board in boards:
        for style in rng.permutation(_PAIRINGS[rng.integers(len(_PAIRINGS))]):
            groups, others = _STYLES[style](rng)
            wanted = [point for point, checkers in groups for _ in range(checkers) if board[point] >= 0]
            free = [point for point in others if board[point] >= 0] or [p for p in range(1, BAR) if board[p] >= 0]
            np.add.at(board, [*wanted, *rng.choice(free, CHECKERS)][:CHECKERS], 1)
            board[: BAR + 1] = -board[BAR::-1]
    return boards


def new_games(rng: Generator, count: int, odd_share: float) -> Boards:
    boards = np.tile(START, (count, 1))
    odd = rng.binomial(count, odd_share)
    boards[:odd] = odd_starts(rng, odd)
    return boards
