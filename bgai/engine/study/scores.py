"""One play or cube decision over a grid of match scores, and for money."""

from collections import Counter
from dataclasses import dataclass
from itertools import product
from typing import Any

from bgai.engine.bot import Bot, CubeDecision, RankedPlay
from bgai.engine.effort import Effort
from bgai.engine.study.asking import without_offers
from bgai.errors import InputError
from bgai.game import Play, Situation

LONGEST_GRID = 11

_SHORTEST_GRID, _MONEY_GRID = 5, 7


@dataclass(frozen=True)
class ScoreCell:
    """The decision at one score: `cube` before the roll, and `plays` after it."""

    situation: Situation
    cube: CubeDecision | None
    plays: list[RankedPlay]  # those of the grid, best first

    @property
    def away(self) -> tuple[int, int] | None:
        """What the player on roll and his opponent need, or None for money."""
        return self.situation.away if self.situation.length else None

    def to_dict(self) -> dict[str, Any]:
        score = {
            "away": self.away and list(self.away),
            "crawford": self.situation.crawford,
            "xgid": self.situation.xgid,
        }
        if self.cube:
            return score | {"cube": self.cube.to_dict()}
        return score | {"plays": [ranked.to_dict() for ranked in self.plays]}


@dataclass(frozen=True)
class ScoreGrid:
    longest: int  # the most points that a player needs
    plays: list[Play]  # each that is best somewhere, the most often first; none before the roll
    money: ScoreCell
    scores: list[ScoreCell]  # a score with one player 1-away comes twice: in the Crawford game, and after it

    def to_dict(self) -> dict[str, Any]:
        return {
            "longest": self.longest,
            "plays": [str(play) for play in self.plays],
            "money": self.money.to_dict(),
            "scores": [cell.to_dict() for cell in self.scores],
        }


def by_score(bot: Bot, situation: Situation, plies: int | Effort = 2, longest: int | None = None) -> ScoreGrid:
    """The same checkers, dice and cube at every score up to `longest` points to go.

    By default that is the match's length, from 5 to 11, or 7 for money.
    """
    if longest is None:
        longest = min(max(situation.length or _MONEY_GRID, _SHORTEST_GRID), LONGEST_GRID)
    if not 2 <= longest <= LONGEST_GRID:
        raise InputError(f"the longest score of a grid must be from 2 to {LONGEST_GRID} points to go, not {longest}")
    asked = _situations(situation, longest)
    if not situation.dice:
        cells = [ScoreCell(each, cube, []) for each, cube in zip(asked, bot.cube_decisions(asked, plies), strict=True)]
        return ScoreGrid(longest, [], cells[0], cells[1:])
    # Whatever is chosen at one score is judged as deeply at all, so that each cell can say what the others' plays lose.
    rivals = list(dict.fromkeys(bot.choose_plays(asked, plies)))
    rankings = bot.rank_plays_many(asked, plies, [rivals] * len(asked), thorough=False)
    plays = [play for play, _ in Counter(ranking[0].play for ranking in rankings).most_common()]
    cells = [
        ScoreCell(each, None, [ranked for ranked in ranking if ranked.play in plays])
        for each, ranking in zip(asked, rankings, strict=True)
    ]
    return ScoreGrid(longest, plays, cells[0], cells[1:])


def _situations(given: Situation, longest: int) -> list[Situation]:
    """Money first, under the given situation's rules if it is a money game."""
    now = without_offers(given).replace(crawford=False)
    situations = [now.replace(length=0, score=(0, 0))]
    for away in product(range(1, longest + 1), repeat=2):
        score = (longest - away[now.on_roll], longest - away[1 - now.on_roll])
        situations.append(now.replace(length=longest, score=score, jacoby=False, beavers=False))
        if away.count(1) == 1 and now.cube == 1:
            situations.append(situations[-1].replace(crawford=True))
    return situations
