"""A closer look at some of a round's decisions, as lessons for the pruning net or for a net that copies another."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bgai.engine.choice import Shortlist, candidates, choose
from bgai.net import Pruner
from bgai.net.evaluator import Evaluator
from bgai.net.outcomes import Outcomes, equity
from bgai.rules import BOARD_SIZE, Boards, Rolls, distinct, has_contact, legal_plays
from bgai.training.selfplay import Round

_FAVOURITES, _RANDOM = 6, 2
_RACE_INTEREST = 0.25  # races are learned long before the rest


@dataclass(frozen=True)
class RatedPlays:
    """Up to eight different plays of each decision."""

    after: Boards  # [plays], distinct
    outcomes: Outcomes  # [plays], for the opponent
    plays: NDArray[np.int64]  # [decisions, 8] indices into `after`
    real: NDArray[np.bool_]  # [decisions, 8], false for padding and repeats

    @property
    def equities(self) -> NDArray[np.float32]:
        """[decisions, 8] for the mover; minus infinity for padding."""
        return np.where(self.real, -equity(self.outcomes)[self.plays], np.float32(-np.inf))

    def batches(self, count: int) -> Iterator["RatedPlays"]:
        for rows in np.array_split(np.arange(len(self.plays)), count):
            used, plays = np.unique(self.plays[rows], return_inverse=True)
            yield RatedPlays(self.after[used], self.outcomes[used], plays.reshape(len(rows), -1), self.real[rows])


def sample_decisions(played: Round, count: int, rng: np.random.Generator) -> tuple[Boards, Rolls]:
    boards, rolls = played.boards.reshape(-1, BOARD_SIZE), played.rolls.reshape(-1, 2)
    keys = rng.exponential(size=len(boards)) / np.where(has_contact(boards), 1, _RACE_INTEREST)
    picked = rng.permutation(np.argsort(keys)[:count])
    return boards[picked], rolls[picked]


def rate_plays(
    boards: Boards, rolls: Rolls, evaluate: Evaluator, pruner: Pruner | None, rng: np.random.Generator
) -> RatedPlays:
    """Evaluate the pruner's favourite plays, and a few at random so that it also meets the ones it overlooks."""
    legal, starts = legal_plays(boards, rolls)
    random_count = _RANDOM if pruner else _RANDOM + _FAVOURITES
    picks = legal[starts[:-1, None] + rng.integers(np.diff(starts)[:, None], size=(len(boards), random_count))]
    if pruner:
        liked, starts = candidates(boards, rolls, pruner, Shortlist(_FAVOURITES, np.inf))
        picks = np.hstack([liked[np.minimum(starts[:-1, None] + np.arange(_FAVOURITES), starts[1:, None] - 1)], picks])
    after, plays = distinct(picks.reshape(-1, BOARD_SIZE))
    plays = plays.reshape(len(boards), -1)
    repeats = np.tril(plays[:, :, None] == plays[:, None, :], -1).any(axis=2)
    return RatedPlays(after, evaluate(after), plays, ~repeats)


def shortlist_regret(boards: Boards, rolls: Rolls, evaluate: Evaluator, pruner: Pruner, shortlist: Shortlist) -> float:
    """The mean equity lost in a decision by looking only at the shortlist. The curves call it `pruning_loss`."""
    pruned, full = choose(evaluate, boards, rolls, pruner, shortlist)[1], choose(evaluate, boards, rolls)[1]
    return float((equity(full) - equity(pruned)).mean())
