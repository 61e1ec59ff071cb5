"""Spending a rollout's time where its variance is, by splitting and Russian roulette.

A game that has come to matter more goes on as two branches of half the weight. One that matters little is ended by the
toss of a coin, or else goes on with twice the weight. Neither changes the weight that can be expected to reach any
position, so the mean stays put, and the games, each the sum of its branches, stay independent.
"""

from typing import NamedTuple

import numpy as np

from bgai.engine.cube.janowski import Flags, Floats
from bgai.engine.dice import DiceStreams
from bgai.engine.search.ranking import Indices
from bgai.net.outcomes import Outcomes
from bgai.rules import Boards, has_contact

_SPLIT_ABOVE, _TOSS_BELOW = 1.6, 0.55  # weight times importance
_LIGHTEST, _HEAVIEST = 1 / 8, 4
_GAME_BITS, _MOST_SPLITS = 32, 30  # a stream is its game's number, and above that a bit for each split
_COIN_TURNS = 1 << 20  # later than any game lasts

# How the net's errors scale, as measured in rollouts of the opening and of a holding game.
_FULL_DOUBT, _LEAST_ERROR = 0.2, 0.1
_RACE_WITH_CUBE, _RACE = 0.7, 0.25
_LEVERAGE = np.array([1, 1.25, 1.8])  # of a dead, an owned and a centred cube: how fast equity moves with the chances


def likely_error(boards: Boards, outcomes: Outcomes | Floats, may_double: Indices) -> Floats:
    """[N] how far off the net may be from here on, per unit of the cube, where 1 is as in a close fight.

    `may_double` counts the players who can still turn the cube.
    """
    doubts = np.minimum(outcomes, 1 - outcomes)
    doubt = np.minimum(np.maximum(doubts[:, 0], (doubts[:, 1] + doubts[:, 3]) / 4) / _FULL_DOUBT, 1).clip(min=0)
    race = np.maximum(doubt, _LEAST_ERROR) * np.where(may_double, _RACE_WITH_CUBE, _RACE)
    return np.where(has_contact(boards), np.maximum(np.sqrt(doubt), _LEAST_ERROR), race) * _LEVERAGE[may_double]


class Branches(NamedTuple):
    """Streams and coins go by a branch's history and not by the turn, so that rival plays share them."""

    games: Indices  # the row of the results to which each one adds
    streams: Indices  # of dice
    weights: Floats
    splits: Indices
    tosses: Indices

    @classmethod
    def of(cls, numbers: Indices) -> "Branches":
        none = np.zeros(len(numbers), np.int64)
        return cls(np.arange(len(numbers)), numbers.astype(np.int64), np.ones(len(numbers)), none, none)

    def rebalanced(self, running: Flags, importance: Floats, dice: DiceStreams) -> tuple["Branches", Indices]:
        """The branches that go on, and the parent of each. `importance` is 1 where the games began."""
        share = self.weights * importance
        split = (share > _SPLIT_ABOVE) & (self.weights > _LIGHTEST) & (self.splits < _MOST_SPLITS)
        tossed = (share < _TOSS_BELOW) & (self.weights < _HEAVIEST)
        lost = tossed & (dice.throw(self.streams, _COIN_TURNS + self.tosses)[:, 0] <= 3)
        children = running * (1 + split - lost)
        parents = np.repeat(np.arange(len(share)), children)
        is_second_twin = (np.diff(parents, prepend=-1) == 0).astype(np.int64)
        bit_of_split = 1 << (_GAME_BITS + self.splits[parents])  # set in the second twin, to give it dice of its own
        return Branches(
            self.games[parents],
            self.streams[parents] | (is_second_twin * bit_of_split),
            (self.weights * (1 + tossed) / (1 + split))[parents],
            (self.splits + split)[parents],
            (self.tosses + tossed)[parents],
        ), parents
