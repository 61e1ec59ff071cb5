"""The match equity table: given entries, and a model of the game for every score beyond them."""

from collections.abc import Callable, Mapping

import numpy as np

from bgai.engine.cube.janowski import LADDER_LEVELS, Flags, Floats, at_present_cube, no_double_values
from bgai.errors import InputError
from bgai.net.outcomes import Outcomes

LONGEST_MATCH = 64

AwayScore = tuple[int, int, bool]  # what the trailer and the leader need, and whether the Crawford game is past

_LEVELS = 2 ** np.arange(LADDER_LEVELS)

# The shipped net's view after every opening roll and reply, boiled down to a good start and a bad one.
_GAMMONS, _BACKGAMMONS, _HEAD_START, _EFFICIENCY = 0.28, 0.0125, 0.027, 0.76
_OPENINGS = np.array(
    [
        [win, win * _GAMMONS, win * _BACKGAMMONS, (1 - win) * _GAMMONS, (1 - win) * _BACKGAMMONS]
        for win in (0.5 - _HEAD_START, 0.5 + _HEAD_START)
    ],
    np.float32,
)


class EquityTable:
    """Match winning chances between equal players, before a game. Missing entries are computed when asked for."""

    name = "model"

    def __init__(self, openings: Outcomes, weights: Floats, efficiency: float = 1.0) -> None:
        """`openings` [N, 5] are a player's prospects at his first chance to double, which occur with `weights`.

        `efficiency` is that of the centred cube at the start of a game.
        """
        self._efficiency = np.full((1, 3), efficiency)
        self._openings, self._weights = openings.astype(np.float64), weights / weights.sum()
        mean = self._weights @ self._openings
        self.gammon_rate = float(mean[1] + mean[3])
        """The share of games that end in a gammon or a backgammon if played to the end."""
        self.backgammon_rate = float(mean[2] + mean[4])
        self.given: Mapping[AwayScore, float] = {}
        self._known: dict[AwayScore, float] = {}
        self._known_without_cube: dict[AwayScore, float] = {}

    @classmethod
    def from_entries(cls, name: str, entries: Mapping[AwayScore, float]) -> "EquityTable":
        """A table with these chances of the trailer. The model goes on from them to longer matches."""
        table = cls(_OPENINGS, np.ones(len(_OPENINGS)), _EFFICIENCY)
        table.name, table.given = name, dict(entries)
        return table

    def chance(self, need: int, opponent_needs: int, post_crawford: bool = False, cube: bool = True) -> float:
        """The chance of a player who needs `need` points. One point from the end means the Crawford game, unless
        `post_crawford`. With `cube` false the whole match is played without one.
        """
        if max(need, opponent_needs) > LONGEST_MATCH:
            raise InputError(f"the match equity table ends at {LONGEST_MATCH} points")
        if need <= 0 or opponent_needs <= 0:
            return float(need <= 0)
        if need == opponent_needs:
            return 0.5
        if need < opponent_needs:
            return 1 - self.chance(opponent_needs, need, post_crawford, cube)
        rule: Callable[[int, int], float]
        if not cube:
            rule = self._without_cube
        elif opponent_needs > 1:
            rule = self._before_crawford
        else:
            rule = self._after_crawford if post_crawford else self._crawford_game
        known = self._known if cube else self._known_without_cube
        score = (need, opponent_needs, post_crawford and cube and opponent_needs == 1)
        if score not in known:
            known[score] = self.given[score] if cube and self._is_usable(score) else rule(need, opponent_needs)
        return known[score]

    def ladder(self, need: int, opponent_needs: int, value: int = 1, cube: bool = True) -> tuple[Floats, Flags]:
        """The ladder (see `janowski`) of a game with the cube on `value`, in units of twice the chance, less one."""
        post_crawford = min(need, opponent_needs) == 1
        payoffs = [
            [
                [2 * self.chance(mine - points * stake, theirs, post_crawford, cube) - 1 for points in (1, 2, 3)]
                for mine, theirs in ((need, opponent_needs), (opponent_needs, need))
            ]
            for stake in (value * _LEVELS).tolist()
        ]
        return np.array(payoffs), value * _LEVELS[:, None] < np.array([need, opponent_needs])

    def _is_usable(self, score: AwayScore) -> bool:
        """Tables with few decimals repeat a figure at lopsided scores, where a game would then be for nothing."""
        if not self.given.get(score):  # a 0 is rounding too
            return False
        need, leader, post_crawford = score
        if leader == 1:
            return self.given[score] < self.chance(need - 2, leader, post_crawford)
        return self.chance(need, leader - 1) < self.given[score] < self.chance(need - 1, leader)

    @property
    def _win_shares(self) -> list[tuple[int, float]]:
        return [(1, 1 - self.gammon_rate), (2, self.gammon_rate - self.backgammon_rate), (3, self.backgammon_rate)]

    def _without_cube(self, need: int, opponent_needs: int) -> float:
        total = 0.0
        for points, share in self._win_shares:
            total += share * self.chance(need - points, opponent_needs, cube=False)
            total += share * self.chance(need, opponent_needs - points, cube=False)
        return total / 2

    def _crawford_game(self, need: int, opponent_needs: int) -> float:
        return sum(share * self.chance(need - points, opponent_needs, True) for points, share in self._win_shares) / 2

    def _after_crawford(self, need: int, opponent_needs: int) -> float:
        """The trailer doubles at once. The leader drops if his start was bad enough: the free drop."""
        dropped, *won = (self.chance(need - points, opponent_needs, True) for points in (1, 2, 4, 6))
        taken = self._openings[:, :3] @ np.diff(won, prepend=0.0)
        return float(self._weights @ np.minimum(taken, dropped))

    def _before_crawford(self, need: int, opponent_needs: int) -> float:
        """An even game with a centred cube, valued as the search values its leaves."""
        gammon, backgammon = self.gammon_rate / 2, self.backgammon_rate / 2
        even = np.array([[0.5, gammon, backgammon, gammon, backgammon]], np.float32)
        payoffs, access = self.ladder(need, opponent_needs)
        values = no_double_values(even, self._efficiency, payoffs[None], access[None], np.zeros(1, np.int64), 0)
        return float(at_present_cube(values)[0] + 1) / 2
