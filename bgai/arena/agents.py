"""What a duel asks of its players and its judge, the two baselines, and a net."""

from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from bgai.engine.choice import WIDE, Shortlist, best_of, choose
from bgai.game import Situation
from bgai.net import Pruner
from bgai.net.evaluator import Evaluator, EvaluatorLike, as_evaluator
from bgai.rules import BAR, Boards, Rolls, checked_turns, checkers_off, flip, legal_plays, pip_counts
from bgai.rules.compiler import bare_kernel

Progress = Callable[[int], object]


class Agent(Protocol):
    """Any function from [N, 32] boards and [N, 2] dice to the [N, 32] boards after its plays, opponent on roll.

    An agent that draws random numbers may have a `reseed(seed)` method. Duels call it before each batch of games, so
    that their results do not depend on which process played which batch.
    """

    def __call__(self, boards: Boards, rolls: Rolls, /) -> Boards: ...


@runtime_checkable
class CubePlayer(Protocol):
    """Answers a batch of situations at once, with one answer for each."""

    def plays(self, situations: Sequence[Situation], /) -> Boards:
        """The boards after its plays, opponent on roll."""

    def doubles(self, situations: Sequence[Situation], /) -> Sequence[bool]:
        """Asked only where a double is allowed."""

    def takes(self, situations: Sequence[Situation], /) -> Sequence[bool]:
        """Its answers to doubles. The positions are still seen by the doubler."""


class Judge(Protocol):
    """What prices the rolls: a `NetAgent`, a `BotAgent` or a `Bot`."""

    @property
    def evaluator(self) -> Evaluator: ...

    @property
    def pruner(self) -> Pruner | None: ...


class RandomAgent:
    """Picks evenly among the distinct legal plays."""

    def __init__(self, seed: int = 0) -> None:
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def __call__(self, boards: Boards, rolls: Rolls) -> Boards:
        after, offsets = legal_plays(boards, rolls)
        return after[self._rng.integers(offsets[:-1], offsets[1:])]


class GreedyAgent:
    """Makes the play that looks best at once: hit, make points, leave no blots, escape, come home and bear off."""

    POINT = 4  # all prices are in pips
    BLOT = -4
    BACK = -8
    HOME = 1
    OFF = 10

    def __call__(self, boards: Boards, rolls: Rolls) -> Boards:
        after, offsets = legal_plays(boards, rolls)
        return after[best_of(self._scores(flip(after)), offsets)]

    def _scores(self, boards: Boards) -> NDArray[np.int64]:
        pips = pip_counts(boards)
        scores = pips[:, 1] - pips[:, 0] + self.OFF * checkers_off(boards)[:, 0]
        _add_point_prices(boards, self.POINT, self.BLOT, self.BACK, self.HOME, scores)
        return scores


@bare_kernel
def _add_point_prices(boards: Boards, made: int, blot: int, back: int, home: int, scores: NDArray[np.int64]) -> None:
    for i in range(len(boards)):
        in_range, score = False, 0
        for point in range(BAR + 1):
            count = boards[i, point]
            in_range |= count < 0  # an opposing checker is yet to pass
            score += (in_range & (point < BAR)) * (made * (count > 1) + blot * (count == 1))
            score += max(count, 0) * (back * (point >= 19) + home * (point <= 6))
        scores[i] += score


class NetAgent:
    """A bare net, or any other evaluator, at 0-ply. It can also be a duel's judge of luck."""

    def __init__(self, evaluator: EvaluatorLike, pruner: Pruner | None = None, shortlist: Shortlist = WIDE) -> None:
        self.evaluator = as_evaluator(evaluator)
        self.pruner = pruner or self.evaluator.pruner
        self.shortlist = shortlist

    def __call__(self, boards: Boards, rolls: Rolls) -> Boards:
        return choose(self.evaluator, *checked_turns(boards, rolls), self.pruner, self.shortlist)[0]


def boards_and_rolls(situations: Sequence[Situation]) -> tuple[Boards, Rolls]:
    """What an `Agent` is given of situations after the roll."""
    boards = np.array([situation.position.board for situation in situations])
    return boards, np.array([situation.dice for situation in situations], np.int8)
