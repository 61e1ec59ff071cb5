"""The reference points of a cube decision: take points, the doubling window and gammon prices."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from bgai.engine.bot import Bot, Chances, CubeDecision
from bgai.engine.cube.janowski import Floats, after_take, at_present_cube
from bgai.engine.cube.model import EFFICIENCY, with_efficiency
from bgai.engine.cube.stakes import Prices
from bgai.game import Situation
from bgai.net.outcomes import Outcomes

_WINS = np.linspace(0, 1, 1001)
_GAMMONLESS = Chances(0.5, 0, 0, 0, 0)
_ROUNDING = 1e-6


@dataclass(frozen=True)
class TakePoint:
    """The winning chance that the opponent needs to take."""

    here: float  # with this position's gammons, and what the cube would be worth to him
    dead: float  # without gammons, if he could never redouble
    live: float  # without gammons, if his redoubles were perfectly timed


@dataclass(frozen=True)
class Window:
    """Winning chances of the player on roll, if his gammons and the opponent's keep their share of the wins."""

    opens: float  # below this a double loses even on the last roll
    cash: float  # above this the opponent passes
    too_good: float | None  # above this he plays on for a gammon; None if he never does


@dataclass(frozen=True)
class GammonPrices:
    """What turning a win into a gammon, or a gammon into a backgammon, is worth. Turning a loss into a win is 1."""

    cube: int
    gammon: float  # for the player on roll
    backgammon: float
    opponent_gammon: float
    opponent_backgammon: float


@dataclass(frozen=True)
class CubePoints:
    """Only the gammon prices at the present cube, unless the player on roll may double."""

    take_point: TakePoint | None
    window: Window | None
    gammon_prices: list[GammonPrices]  # at the present cube, then after a take

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def cube_points(bot: Bot, situation: Situation, decision: CubeDecision) -> CubePoints:
    """For the bot's `decision` on that situation. They agree with its take or pass, however deeply it was judged."""
    prices = bot.prices([situation])
    gammon_prices = [_gammon_prices(prices.payoffs[0, level], situation.cube << level) for level in range(2)]
    if not decision.available:
        return CubePoints(None, None, gammon_prices[:1])
    varied, plain = _with_any_wins(decision.outcomes), _with_any_wins(_GAMMONLESS)
    curves = _equities(varied, prices, EFFICIENCY.of(np.tile(situation.position.board, (len(_WINS), 1)), varied))
    no_double = _bent_through(curves[0], decision.outcomes.win, decision.no_double)
    taken = _bent_through(curves[1], decision.outcomes.win, decision.double_take)
    last_roll = _equities(varied, prices, 0.0)
    opens, cash = _reaching(last_roll[1] - last_roll[0], 0), _reaching(taken, 1)
    too_good = max(_reaching(no_double, 1), cash) if decision.too_good or no_double[-1] > 1.01 else None
    dead, live = (1 - _reaching(_equities(plain, prices, efficiency)[1], 1) for efficiency in (0.0, 1.0))
    return CubePoints(TakePoint(1 - cash, dead, live), Window(min(opens, cash), cash, too_good), gammon_prices)


def _gammon_prices(payoffs: Floats, cube: int) -> GammonPrices:
    return GammonPrices(cube, *(np.diff(payoffs) / payoffs[:, 0].sum()).ravel().tolist())


def _with_any_wins(chances: Chances) -> Outcomes:
    wins = np.array(chances[1:3]) / max(chances.win, _ROUNDING)
    losses = np.array(chances[3:]) / max(1 - chances.win, _ROUNDING)
    return np.column_stack([_WINS, np.outer(_WINS, wins), np.outer(1 - _WINS, losses)]).astype(np.float32)


def _equities(outcomes: Outcomes, prices: Prices, efficiency: Floats | float) -> Floats:
    """[2, N] no double, and double/take."""
    shares = efficiency * np.ones((len(outcomes), 3))
    values = with_efficiency(outcomes, shares, prices.take(np.zeros(len(outcomes), np.int64)))
    return np.array([at_present_cube(values), after_take(values)])


def _bent_through(curve: Floats, win: float, equity: float) -> Floats:
    """The model's curve, moved to pass through what the search found. Its ends, a sure loss and a sure win, stay."""
    return curve + np.interp(_WINS, [0, win, 1], [0, equity - np.interp(win, _WINS, curve), 0])


def _reaching(curve: Floats, height: float) -> float:
    """The least winning chance at which the curve is that high, or 1."""
    high = np.flatnonzero(curve >= height - _ROUNDING)
    if not len(high):
        return 1.0
    around = slice(max(high[0] - 1, 0), high[0] + 1)
    return float(np.interp(height, curve[around], _WINS[around]))
