"""Cube decisions for batches of situations."""

from collections.abc import Sequence

import numpy as np

from bgai.engine.cube.janowski import PRESENT, ROOT_SIDE, after_take, at_present_cube
from bgai.engine.cube.stakes import Prices
from bgai.engine.search.judgements import Chances, CubeDecision
from bgai.engine.search.lookahead import Search
from bgai.game import Situation
from bgai.rules import Boards

# A decision that is clear by more than this after 1 or 2 plies is not searched further, when time matters.
_CLEAR = {1: 0.06, 2: 0.03}
_DOUBLE_PASS = 1.0  # every ladder is scaled to make it so


def decide_cubes(
    search: Search, situations: Sequence[Situation], boards: Boards, prices: Prices, plies: int, stop_when_clear: bool
) -> list[CubeDecision]:
    decisions: dict[int, CubeDecision] = {}
    waiting = np.arange(len(situations))
    sources = search.sources(boards)
    for ply in range(min(plies, 1) if stop_when_clear else plies, plies + 1):
        outcomes, values = search.values(boards[waiting], prices.take(waiting), ply)
        no_double, double_take = at_present_cube(values).tolist(), after_take(values).tolist()
        access = prices.access[prices.ladder_of_node[waiting], PRESENT, ROOT_SIDE].tolist()
        for row, index in enumerate(waiting.tolist()):
            now = situations[index]
            available = access[row] and not now.opening and not now.position.result
            chances = Chances(*outcomes[row].tolist())
            decisions[index] = CubeDecision(
                no_double[row],
                double_take[row],
                _DOUBLE_PASS,
                chances,
                available,
                now.owns_cube,
                now.beavers,
                ply,
                source=sources[index],
            )
        margins = [margin(decisions[index], situations[index]) for index in waiting.tolist()]
        waiting = waiting[np.array(margins) < _CLEAR.get(ply, 0)]
    return list(decisions.values())


def margin(decision: CubeDecision, situation: Situation) -> float:
    """How far the equities are from changing what either player should do."""
    offer = abs(decision.doubled - decision.no_double) if decision.available else np.inf
    if not (situation.doubled or decision.double):
        return offer
    return min(
        offer,
        abs(decision.double_take - decision.double_pass),
        abs(decision.double_take) if decision.beavers else np.inf,
    )
