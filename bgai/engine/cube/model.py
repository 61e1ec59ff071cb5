"""Cube models, which give the cubeful values of boards without lookahead."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from bgai.engine.cube import janowski
from bgai.engine.cube.janowski import SEARCH_LEVELS, Flags, Floats, Indices, may_double
from bgai.engine.cube.stakes import Prices
from bgai.net.evaluator import Evaluation
from bgai.net.outcomes import Outcomes
from bgai.rules import Boards, has_contact, pip_counts
from bgai.rules.compiler import bare_kernel

RACE_PIPS = (5, 20, 50, 100)


class CubeModel(Protocol):
    def __call__(self, boards: Boards, evaluation: Evaluation, prices: Prices, /) -> Floats:
        """[N, level, holder] equities of the side on roll, if he does not double this turn. See `janowski`."""


class Efficiency(NamedTuple):
    """How much of a perfectly timed cube's worth a real one has: 0 is a dead cube, 1 a fully live one.

    Each field has a figure for contact, and then one for races at each of `RACE_PIPS` of the side on roll.
    """

    favourite: tuple[float, ...]  # in the hands of a player who wins 75% or more
    underdog: tuple[float, ...]  # of one who wins 25% or less: he turns it late in the game, when swings are large

    def of(self, boards: Boards, outcomes: Outcomes) -> Floats:
        """[N, 3] for a centred cube, which counts as the favourite's, for his own and for the opponent's."""
        contact, pips = has_contact(boards), pip_counts(boards)[:, 0]
        favourite, underdog = (np.where(contact, row[0], np.interp(pips, RACE_PIPS, row[1:])) for row in self)
        lead = (favourite - underdog) * np.clip(2 * outcomes[:, 0] - 0.5, 0, 1)
        mine, theirs = underdog + lead, favourite - lead
        return np.column_stack([np.maximum(mine, theirs), mine, theirs])


# Fitted to self-play by benchmarks/cube_efficiency.py. Nets store their learned cube as corrections to these figures.
EFFICIENCY = Efficiency(favourite=(0.76, 0.33, 0.82, 0.85, 0.86), underdog=(0.70, 0.22, 0.32, 0.51, 0.64))


@dataclass(frozen=True)
class Janowski:
    efficiency: Efficiency = EFFICIENCY

    def __call__(self, boards: Boards, evaluation: Evaluation, prices: Prices) -> Floats:
        outcomes = evaluation.outcomes
        shares = self.efficiency.of(boards, outcomes) if prices.access.any() else np.zeros((len(boards), 3))
        return with_efficiency(outcomes, shares, prices)


def with_efficiency(outcomes: Outcomes, shares: Floats, prices: Prices) -> Floats:
    """Janowski's values for [N, 3] cube efficiencies."""
    return janowski.no_double_values(
        outcomes, shares, prices.payoffs, prices.access, prices.ladder_of_node, prices.side
    )


def by_cube_state(equities: NDArray[np.floating], prices: Prices, dead: float) -> Floats:
    """[N, 3] money equities, for a centred cube, his own and the opponent's, spread to [N, level, holder]."""
    values = np.empty((len(equities), SEARCH_LEVELS, 2))
    _spread(np.array(equities, np.float64, order="C"), dead, prices.access, prices.ladder_of_node, prices.side, values)
    return values


@bare_kernel
def _spread(equities: Floats, dead: float, access: Flags, ladders: Indices, side: int, values: Floats) -> None:
    for node in range(len(values)):
        allowed = access[ladders[node]]
        for level in range(SEARCH_LEVELS):
            for holder in range(2):
                mine, theirs = may_double(allowed, level, holder, side), may_double(allowed, level, holder, 1 - side)
                column = janowski.OPPONENT_TURNS if not mine else janowski.EITHER_TURNS if theirs else janowski.HE_TURNS
                worth = equities[node, column] if mine or theirs else dead
                values[node, level, holder] = worth * (1 << level)


def after_cube_action(values: Floats, prices: Prices) -> Floats:
    """No-double values, raised wherever the side on roll does better to double, against the best answer."""
    best = values.copy()
    janowski.raise_by_doubling(values, prices.payoffs, prices.access, prices.ladder_of_node, prices.side, best)
    return best
