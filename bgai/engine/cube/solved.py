"""The cube model of the last few rolls, which are solved: in a table for money, and otherwise as needed."""

from dataclasses import dataclass

import numpy as np

from bgai.engine.bearoff import load_tables, running_bearoffs, solver
from bgai.engine.bearoff.build import CENTRED, SOLVED_HOMES
from bgai.engine.cube.janowski import OTHER_SIDE, PRESENT, ROOT_SIDE, SEARCH_LEVELS, SINGLE, Flags, Floats, Indices
from bgai.engine.cube.learned import money_equities, money_prices
from bgai.engine.cube.model import CubeModel, by_cube_state
from bgai.engine.cube.stakes import Prices
from bgai.net.evaluator import Evaluation
from bgai.net.outcomes import Outcomes
from bgai.rules import Boards

SHORT = 40_000  # positions that a bearoff may lead to, if it is to be solved at a leaf: about 15 ms of work
_OPEN = 0.45  # beyond six checkers, its winning chance must also be this close to a half


@dataclass(frozen=True)
class SolvedBearoffs:
    """Solved in short bearoffs, and for money in all of up to six checkers a side."""

    elsewhere: CubeModel

    def __call__(self, boards: Boards, evaluation: Evaluation, prices: Prices) -> Floats:
        values = self.elsewhere(boards, evaluation, prices)
        write_solved(values, boards, evaluation.outcomes, prices)
        return values


def write_solved(values: Floats, boards: Boards, outcomes: Outcomes, prices: Prices, long_too: bool = False) -> None:
    """Write the solved values of bearoffs over those in [N, level, holder] `values`.

    `long_too` takes in every position of six checkers a side. One may take a second: too much for a search's leaves.
    """
    if not prices.access.any():
        return
    rows, homes = running_bearoffs(boards)
    if not len(rows):
        return
    ladders, small = prices.ladder_of_node[rows], homes.max(axis=1) < SOLVED_HOMES
    alive, endless = _alive(prices)[ladders], _as_stored(prices)[ladders]
    if (stored := small & endless).any():
        equities = load_tables().solved[homes[stored, 0], homes[stored, 1], CENTRED:]
        values[rows[stored]] = by_cube_state(equities, prices.take(rows[stored]), dead=np.nan)
    wanted = alive & ~stored & (small | (abs(outcomes[rows, 0] - 0.5) < _OPEN))
    if wanted.any():
        wanted &= (solver.sizes(homes) <= SHORT) | (small & long_too)
    if (these := wanted & endless).any():  # one solution holds every place of such a cube
        solved = money_equities(_solved(homes[these], money_prices(1), 0))
        values[rows[these]] = by_cube_state(solved, prices.take(rows[these]), dead=np.nan)
    for ladder in np.unique(ladders[wanted & ~endless]):
        these = wanted & (ladders == ladder)
        values[rows[these]] = _solved(homes[these], prices, ladder)


def _solved(homes: Indices, prices: Prices, ladder: int) -> Floats:
    values = solver.no_double_values(homes, prices.payoffs[ladder, :, :, SINGLE], prices.access[ladder], prices.side)
    return values[:, :SEARCH_LEVELS].astype(np.float64)


def is_solved(boards: Boards, prices: Prices) -> Flags:
    """[N] where the bearoff tables and `SolvedBearoffs` have both solved it, so that playing on can add nothing."""
    solved, (rows, homes) = np.zeros(len(boards), bool), running_bearoffs(boards)
    if len(rows):
        small, known = (
            homes.max(axis=1) < SOLVED_HOMES,
            (_as_stored(prices) | ~_alive(prices))[prices.ladder_of_node[rows]],
        )
        solved[rows] = small if known[small].all() else small & (known | (solver.sizes(homes) <= SHORT))
    return solved


def _alive(prices: Prices) -> Flags:
    """For each ladder. With a dead cube, any model is as good as its outcomes."""
    return prices.access[:, PRESENT, ROOT_SIDE] | prices.access[:, PRESENT, OTHER_SIDE]


def _as_stored(prices: Prices) -> Flags:
    """The ladders that the table is for: money, with the cube far from its limit."""
    return _alive(prices) & prices.money & prices.access[:, SEARCH_LEVELS, ROOT_SIDE]
