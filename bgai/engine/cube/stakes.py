"""What a game is played for: the cube, the score and the rules, turned into prices for the search."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bgai.engine.cube.equity_table import EquityTable
from bgai.engine.cube.janowski import LADDER_LEVELS, OTHER_SIDE, PRESENT, ROOT_SIDE, SINGLE, Flags, Floats
from bgai.engine.cube.table_files import load_equity_table
from bgai.game import Situation


class Stakes(NamedTuple):
    """Everything but the checkers that bears on a decision of the player on roll. The default is cubeless money."""

    needs: tuple[int, int] | None = None  # his points to go and the opponent's; None for money
    cube: int = 1
    max_cube: int = 1
    access: tuple[bool, bool] = (False, False)  # whether the cube and the Crawford rule let each of them double
    jacoby: bool = False  # gammons do not count until the cube is turned

    @classmethod
    def of(cls, situation: Situation) -> "Stakes":
        owner, me = situation.cube_owner, situation.on_roll
        access = (owner in (None, me) and not situation.crawford, owner != me and not situation.crawford)
        if situation.length:
            needs = (situation.length - situation.score[me], situation.length - situation.score[1 - me])
            return cls(needs, situation.cube, situation.max_cube, access)
        return cls(None, situation.cube, situation.max_cube, access, not situation.gammons_count)


class Ladder(NamedTuple):
    """One game's payoffs and rights to double (see `janowski`), scaled so that a single game is worth ±1 (EMG)."""

    payoffs: Floats
    access: Flags
    weights: NDArray[np.float32]  # [side, 5] prices of the outcomes, for choosing plays inside the search
    money: bool
    even: float = 0.0  # in a match, the winning chance is even + swing * equity
    swing: float = 1.0

    @classmethod
    def of(cls, stakes: Stakes, table: EquityTable | None = None) -> "Ladder":
        """`table` is the match equity table, by default bgai's own."""
        levels = 2 ** np.arange(LADDER_LEVELS)
        access = np.repeat(stakes.cube * levels[:, None] < stakes.max_cube, 2, axis=1)
        access[PRESENT] &= stakes.access
        if stakes.needs is None:
            payoffs = levels[:, None, None] * np.array([[1.0, 2.0, 3.0]] * 2)
            weights = _weights(payoffs[PRESENT])  # the cube is turned in most games, so gammons keep their price
            if stakes.jacoby:
                payoffs[PRESENT] = 1.0
            return cls(payoffs, access, weights, money=True)
        payoffs, alive = load_equity_table(table).ladder(*stakes.needs, stakes.cube, cube=stakes.max_cube > 1)
        win, loss = payoffs[PRESENT, ROOT_SIDE, SINGLE], -payoffs[PRESENT, OTHER_SIDE, SINGLE]
        middle, half = (win + loss) / 2, max((win - loss) / 2, np.finfo(float).tiny)
        payoffs = (payoffs - np.array([[middle], [-middle]])) / half
        return cls(payoffs, access & alive, _weights(payoffs[PRESENT]), False, (middle + 1) / 2, half / 2)


def _weights(payoffs: Floats) -> NDArray[np.float32]:
    gammons = np.diff(payoffs, axis=1)
    return np.column_stack([np.full(2, payoffs[:, SINGLE].sum()), gammons, -gammons[::-1]]).astype(np.float32)


class Prices(NamedTuple):
    """The ladders of a batch of nodes, at all of which the same side is on roll. Side 0 is on roll at the root."""

    payoffs: Floats  # [ladders, level, side, 3]
    access: Flags  # [ladders, level, side]
    weights: NDArray[np.float32]  # [ladders, side, 5]
    money: Flags  # [ladders]
    ladder_of_node: NDArray[np.int64]  # [nodes] an index into the arrays above
    side: int = 0

    @classmethod
    def of(cls, stakes: Sequence[Stakes], ladder: Callable[[Stakes], Ladder]) -> "Prices":
        numbers: dict[Stakes, int] = {}
        ladders = np.array([numbers.setdefault(each, len(numbers)) for each in stakes], np.int64)
        payoffs, access, weights, money, *_ = zip(*map(ladder, numbers or [CUBELESS]), strict=True)
        return cls(np.array(payoffs), np.array(access), np.array(weights), np.array(money), ladders)

    @classmethod
    def cubeless(cls, count: int) -> "Prices":
        return _CUBELESS_PRICES._replace(ladder_of_node=np.zeros(count, np.int64))

    def take(self, nodes: NDArray[np.int64] | slice) -> "Prices":
        return self._replace(ladder_of_node=self.ladder_of_node[nodes])

    def turned(self, children: int = 1) -> "Prices":
        """The prices one play later, where each node has become `children` nodes."""
        return self._replace(ladder_of_node=self.ladder_of_node.repeat(children), side=1 - self.side)


CUBELESS = Stakes()
_CUBELESS_PRICES = Prices.of([], Ladder.of)
