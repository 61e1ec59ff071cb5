"""Starting positions that self-play rarely reaches and people often do, and those that the net finds hard."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from bgai.net.evaluator import Evaluator
from bgai.net.outcomes import equity
from bgai.rules import BAR, BOARD_SIZE, CHECKERS, START, Boards, has_contact
from bgai.training.learn.replay import Replay

_SEARCHED, _HARDEST = 4096, 96  # labels looked at in a round, and kept
_BORNE_OFF_SHARE = 0.25  # of sides with a trapped checker: they were hit while bearing off

# A style wishes for groups of checkers, as (point, count), and names the points for the rest.
Wish = tuple[list[tuple[int, int]], list[int]]


def _stragglers(rng: Generator, most: int) -> list[tuple[int, int]]:
    return [(int(rng.integers(19, 25)), 1) for _ in range(rng.integers(most + 1))]


def _back_game(rng: Generator) -> Wish:
    anchors = rng.choice([24, 23, 22, 21, 20], rng.choice([2, 2, 2, 3]), replace=False)
    return [(point, 2) for point in anchors] + [(6, 2)], [*anchors, *range(3, 9), *range(4, 19), 13, 20]


def _massive_back_game(rng: Generator) -> Wish:
    anchors = rng.choice([24, 24, 23, 23, 22, 22, 21, 21, 20, 20, 19, 18], rng.integers(3, 7), replace=False)
    return [(point, 2) for point in anchors], [*anchors, BAR, 6, 6, 6, 5, 8, 8, *range(12, 19)]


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


def _coming_home(rng: Generator) -> Wish:
    return [(6, 2), (8, 2), *_stragglers(rng, 1)], [4, 5, 6, 7, *range(5, 15), 13, 13, 13]


def _far_prime(rng: Generator) -> Wish:
    length, front = int(rng.integers(4, 8)), int(rng.integers(7, 19))
    spares = range(max(front - rng.choice([2, 4, 12]), 1), min(front + length + 2, BAR))
    return [(front + i, 2) for i in range(length)], list(spares)


def _trapped(rng: Generator) -> Wish:
    stragglers = [(int(rng.integers(14, BAR + 1)), 1) for _ in range(rng.choice([1, 1, 2]))]
    return stragglers, list(range(1, rng.integers(3, 6)))


def _scattered(rng: Generator) -> Wish:
    return [], list(range(1, rng.integers(8, 26)))


_PAIRINGS: tuple[tuple[Callable[[Generator], Wish], ...], ...] = (
    (_back_game, _bearing_in), (_back_game, _bearing_in), (_back_game, _prime), (_prime, _prime), (_crashed, _prime),
    (_crashed, _bearing_in), (_stacks, _bearing_in), (_stacks, _stacks), (_stacks, _prime), (_scattered, _scattered),
    (_scattered, _prime), (_trapped, _scattered), (_massive_back_game, _bearing_in), (_massive_back_game, _prime),
    # Most often those with the longest plans, which the net is slowest to learn.
    *[(_massive_back_game, _coming_home)] * 3, *[(_trapped, _far_prime)] * 7,
)  # fmt: skip


class Pool(NamedTuple):
    """Boards from which a share of the games start."""

    share: float
    boards: Boards


def odd_starts(rng: Generator, count: int) -> Boards:
    """Back games, primes near and far, crashed boards, trapped checkers, a beginner's stacks and scattered checkers."""
    boards = np.zeros((count, BOARD_SIZE), np.int8)
    for board in boards:
        for style in _PAIRINGS[rng.integers(len(_PAIRINGS))][:: rng.choice([1, -1])]:
            groups, others = style(rng)
            off = rng.integers(11) if style is _trapped and rng.random() < _BORNE_OFF_SHARE else 0
            wanted = [point for point, checkers in groups for _ in range(checkers) if board[point] >= 0]
            free = [point for point in others if board[point] >= 0] or [p for p in range(1, BAR) if board[p] >= 0]
            np.add.at(board, [*wanted, *rng.choice(free, CHECKERS)][: CHECKERS - off], 1)
            board[: BAR + 1] = -board[BAR::-1]
    return boards


def hard_starts(replay: Replay, evaluate: Evaluator, share: float, rng: Generator) -> list[Pool]:
    """The boards with contact whose labels the net is furthest from, although it has been learning them."""
    if not (share and len(replay)):
        return []
    labels = replay.sample(min(_SEARCHED, len(replay)), rng)
    boards = labels["board"]
    gaps = np.abs(equity(labels["outcomes"]) - equity(evaluate(boards))) * has_contact(boards)
    return [Pool(share, boards[np.argsort(-gaps, kind="stable")[:_HARDEST]])]


def new_games(rng: Generator, count: int, odd_share: float, pools: Sequence[Pool] = ()) -> Boards:
    """A later pool takes its share from all the others."""
    boards = np.tile(START, (count, 1))
    odd = rng.binomial(count, odd_share)
    boards[:odd] = odd_starts(rng, odd)
    for pool in pools:
        rows = rng.random(count) < pool.share
        boards[rows] = rng.choice(pool.boards, rows.sum())
    return boards
