"""The learned cube: a net's corrections to Janowski's money equities, which it gives beside its five outcomes."""

from dataclasses import dataclass

import numpy as np

from bgai.engine.cube.janowski import DOUBLED, Floats, at_present_cube
from bgai.engine.cube.model import EFFICIENCY, Janowski, by_cube_state, with_efficiency
from bgai.engine.cube.stakes import Ladder, Prices, Stakes
from bgai.game.situation import DEFAULT_MAX_CUBE
from bgai.net.evaluator import Evaluation
from bgai.net.outcomes import Outcomes, equity
from bgai.rules import Boards

_CENTRED_MONEY = Stakes(max_cube=DEFAULT_MAX_CUBE, access=(True, True))
_MONEY = Prices.of([_CENTRED_MONEY], Ladder.of)
_TELLING_GAIN = 0.08  # where a live cube adds less for money, its correction says little of its efficiency


def money_prices(count: int) -> Prices:
    return _MONEY.take(np.zeros(count, np.int64))


def money_equities(values: Floats) -> Floats:
    """[N, 3] per unit of the cube, for a centred one, side 0's and side 1's, from values at `money_prices`."""
    return np.column_stack([at_present_cube(values), values[:, DOUBLED] / 2])


def doubt(outcomes: Outcomes) -> Outcomes:
    """[N, 1] what a net's three outputs are multiplied by, so that the cube gains nothing in a decided game."""
    return 2 * np.sqrt((outcomes[:, :1] * (1 - outcomes[:, :1])).clip(min=0))


@dataclass(frozen=True)
class LearnedCube:
    """For money the corrections are added. In a match they give each position cube efficiencies of its own."""

    def __call__(self, boards: Boards, evaluation: Evaluation, prices: Prices) -> Floats:
        if not prices.access.any():
            return Janowski()(boards, evaluation, prices)
        outcomes = evaluation.outcomes
        corrections = evaluation.corrections * doubt(outcomes)
        shares, money = EFFICIENCY.of(boards, outcomes), prices.money[prices.ladder_of_node]
        if not money.all():
            live = money_equities(with_efficiency(outcomes, np.ones_like(shares), money_prices(len(boards))))
            gain = live - equity(outcomes)[:, None]
            shares += ~money[:, None] * corrections * gain / (gain**2 + _TELLING_GAIN**2)
        values = with_efficiency(outcomes, shares.clip(0, 1), prices)
        if money.any():
            values += by_cube_state(corrections * money[:, None], prices, dead=0.0)
        return values
