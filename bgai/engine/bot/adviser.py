"""Judging positions, plays and cubes: an evaluator, with lookahead, bearoff tables and a match equity table on top."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import compress
from typing import Any, Self, TypeVar

import numpy as np

from bgai.engine.bot.deepening import Deepening
from bgai.engine.choice import choose
from bgai.engine.cube.janowski import Floats
from bgai.engine.cube.model import CubeModel
from bgai.engine.cube.stakes import Ladder, Prices, Stakes
from bgai.engine.cube.table_files import TableChoice, load_equity_table
from bgai.engine.effort import FAST, REVIEW, THOROUGH, Effort
from bgai.engine.luck import expected, luck
from bgai.engine.search import ranking
from bgai.engine.search.doubling import decide_cubes
from bgai.engine.search.judgements import CubeDecision, RankedPlay
from bgai.engine.search.lookahead import Search
from bgai.errors import InputError
from bgai.game import Play, Position, Situation
from bgai.game.dice import Dice, as_dice
from bgai.game.position import board_bytes, stacked_boards
from bgai.net.evaluator import Evaluator, EvaluatorLike, as_evaluator
from bgai.net.outcomes import Outcomes
from bgai.parallel.threads import thread_count
from bgai.rules import Boards, Rolls, checked_turns

Item = TypeVar("Item")
Equity = TypeVar("Equity", float, Floats)

_THREADS_FROM = 3  # plies


class Adviser:
    """All that a `Bot` knows about situations, apart from any match in progress."""

    def __init__(
        self, net: EvaluatorLike, cube: CubeModel | None = None, met: TableChoice = None, tables: bool | None = None
    ) -> None:
        """`net` is any evaluator. If it has a `pruner`, that speeds up the search. `cube` replaces its cube model.

        `met` names the match equity table, or its file. With `tables=False` every answer is the net's own. By default
        the bearoff tables serve in play and advice, but not when a `BotAgent` measures this bot.
        """
        evaluator = as_evaluator(net)
        self.net = net
        self.pruner = evaluator.pruner
        self.path = evaluator.path
        self.info = evaluator.info
        self.tables_asked = tables
        self.search = Search.of(evaluator, cube, tables=tables is None or tables)
        self._cube = cube
        self.equity_table = load_equity_table(met)
        self.ladder = lru_cache(maxsize=4096)(partial(Ladder.of, table=self.equity_table))

    @property
    def tables(self) -> bool:
        return self.search.knows_endings

    @property
    def evaluator(self) -> Evaluator:
        """The net, with any tables."""
        return self.search.evaluator

    def with_tables(self, tables: bool, race_model: bool | None = None) -> Self:
        """A copy that differs only in these. `race_model` is for going on with a rollout as it began."""
        other = object.__new__(type(self))  # `copy` would go by `__reduce__`, and forget a user's subclass
        vars(other).update(vars(self))
        other.tables_asked = tables
        other.search = Search.of(as_evaluator(self.net), self._cube, tables=tables, race_model=race_model)
        return other

    def evaluate(self, positions: Iterable[Position], plies: int | Effort = 0) -> Outcomes:
        """[N, 5] for the side about to roll: win, win gammon, win backgammon, lose gammon, lose backgammon."""
        positions, effort = listed(positions, Position), Effort.of(plies)
        if effort.is_fixed:
            return self._search_for(effort).outcomes(stacked_boards(positions), effort.plies)
        decisions = self.cube_decisions([Situation(each, max_cube=1) for each in positions], effort)
        return np.array([each.outcomes for each in decisions], np.float32).reshape(-1, 5)

    def best_plays(self, positions: Iterable[Position], rolls: Iterable[Any], plies: int | Effort = 0) -> list[Play]:
        """One play for each position and its roll, for cubeless money play."""
        positions, dice = listed(positions, Position), [as_dice(roll) for roll in listed(rolls)]
        if len(dice) != len(positions):
            raise InputError(f"{len(positions)} positions need as many rolls, not {len(dice)}")
        after = self._best(stacked_boards(positions), np.array(dice, np.int8), None, Effort.of(plies))
        return _plays(positions, dice, after)

    def best_boards(
        self, boards: Boards, rolls: Rolls, plies: int | Effort = 0, situations: Sequence[Situation] | None = None
    ) -> Boards:
        """`best_plays` on arrays. With one situation for each board, play follows its cube and score."""
        boards, rolls = checked_turns(boards, rolls)
        situations = None if situations is None else listed(situations, Situation)
        if situations is not None and len(situations) != len(boards):
            raise InputError(f"{len(boards)} boards need as many situations, not {len(situations)}")
        return self._best(boards, rolls, situations, Effort.of(plies))

    def choose_plays(self, situations: Iterable[Situation], plies: int | Effort = 2) -> list[Play]:
        """The play that the bot makes in each situation, given its dice, cube and score."""
        situations = listed(situations, Situation)
        positions, dice = [each.position for each in situations], ranking.dice_of(situations)
        after = self._best(stacked_boards(positions), np.array(dice, np.int8), situations, Effort.of(plies))
        return _plays(positions, dice, after)

    def rank_plays(
        self, situation: Situation, plies: int | Effort = 2, include: Iterable[Play] = (), thorough: bool = True
    ) -> list[RankedPlay]:
        """Every legal play, best first. Those in `include` are judged as deeply as the best.

        Unless `thorough`, the search stops as soon as the best play is clear, which is several times faster.
        """
        return self.rank_plays_many([situation], plies, [include], thorough)[0]

    def rank_plays_many(
        self,
        situations: Iterable[Situation],
        plies: int | Effort = 2,
        include: Iterable[Iterable[Play]] | None = None,
        thorough: bool = True,
    ) -> list[list[RankedPlay]]:
        """`rank_plays` for a batch. `include` has some plays for each situation."""
        situations, effort = listed(situations, Situation), Effort.of(plies)
        move_filter, wanted = effort.move_filter or (THOROUGH if thorough else REVIEW), _included(situations, include)
        if effort.is_fixed:
            search, prices = self._search_for(effort), self.prices(situations)
            return ranking.rank_plays(search, situations, prices, effort.plies, move_filter, wanted)
        return [
            _last(self._deepening(now, effort).plays(move_filter, plays))
            for now, plays in zip(situations, wanted, strict=True)
        ]

    def deepening(
        self, situation: Situation, effort: int | Effort = 2, include: Iterable[Play] = ()
    ) -> Iterator[list[RankedPlay]] | Iterator[CubeDecision]:
        """Ever deeper answers, from 0-ply up to that of `rank_plays`, or without dice of `cube_decision`.

        Leave the loop to stop.
        """
        effort = Effort.of(effort)
        if not listed([situation], Situation)[0].dice:
            return self._deepening(situation, effort).cube(stop_when_clear=False)
        (wanted,) = _included([situation], [include])
        return self._deepening(situation, effort).plays(effort.move_filter or THOROUGH, wanted)

    def cube_decision(self, situation: Situation, plies: int | Effort = 2) -> CubeDecision:
        """Whether the player on roll should double, and the answer if he does. Any dice are ignored."""
        return self.cube_decisions([situation], plies)[0]

    def cube_decisions(self, situations: Iterable[Situation], plies: int | Effort = 2) -> list[CubeDecision]:
        return self._decide_cubes(situations, plies, stop_when_clear=False)

    def cube_actions(self, situations: Iterable[Situation], plies: int | Effort = 2) -> list[CubeDecision]:
        """The same, but only close decisions are searched beyond 1-ply, which is several times faster."""
        return self._decide_cubes(situations, plies, stop_when_clear=True)

    def equity(self, situation: Situation, plies: int | Effort = 2) -> float:
        """Of the situation as it stands: before the game, before the roll, after it, or with a double on offer."""
        stakes, plies = Stakes.of(listed([situation], Situation)[0]), Effort.of(plies)
        if situation.opening:
            if stakes.needs is None:
                return 0.0
            ladder = self.ladder(stakes)
            chance = self.equity_table.chance(*stakes.needs, situation.post_crawford, situation.has_cube)
            return (chance - ladder.even) / ladder.swing
        if situation.dice and not situation.position.result:
            return self.rank_plays(situation, plies)[0].equity
        decision = self.cube_decision(situation, plies)
        return decision.doubled if situation.doubled else decision.equity

    def match_chance(self, situation: Situation, equity: Equity) -> Equity:
        """The chance of the player on roll to win the match, if that is his equity."""
        if not listed([situation], Situation)[0].length:
            raise InputError("money play has no match winning chance")
        ladder = self.ladder(Stakes.of(situation))
        chance = np.clip(ladder.even + ladder.swing * equity, 0, 1)
        return chance if isinstance(equity, np.ndarray) else float(chance)

    def roll_equities(self, situations: Iterable[Situation], plies: int = 0) -> Floats:
        """[N, 21] equities at `plies` after the best 0-ply play of each roll, in the order of `bgai.rules.ROLLS`."""
        situations = listed(situations, Situation)
        return self.search.after_rolls(_boards_of(situations), self.prices(situations), Effort(plies).plies)[1]

    def luck(self, situation: Situation) -> float:
        """What the dice gained the player on roll, against the mean of all that he might have rolled."""
        return self.luck_many([situation])[0]

    def luck_many(self, situations: Iterable[Situation]) -> list[float]:
        situations = listed(situations, Situation)
        dice, equities = np.array(ranking.dice_of(situations), np.int8).reshape(-1, 2), self.roll_equities(situations)
        starts = (Position.start(), Position.nackgammon())
        opening = np.array([each.position in starts for each in situations], bool) & (dice[:, 0] != dice[:, 1])
        gained = luck(equities, dice, opening)
        # The opening throw might also have made the opponent the starter.
        turned = [each.replace(on_roll=1 - each.on_roll) for each in compress(situations, opening)]
        gained[opening] += expected(equities[opening] + self.roll_equities(turned), opening=True) / 2
        return gained.tolist()

    def prices(self, situations: Sequence[Situation]) -> Prices:
        """Their cubes and scores, as `search` takes them."""
        return Prices.of([Stakes.of(each) for each in situations], self.ladder)

    def _search_for(self, effort: Effort) -> Search:
        return replace(self.search, threads=thread_count()) if effort.plies >= _THREADS_FROM else self.search

    def _best(self, boards: Boards, rolls: Rolls, situations: Sequence[Situation] | None, effort: Effort) -> Boards:
        """The situations give only the stakes. Without them, play is for cubeless money."""
        if effort.is_fixed:
            plain = situations is None and not (effort.plies or effort.move_filter)
            if plain and not self.tables:  # as in self-play and `NetAgent`, to the last bit
                return choose(self.evaluator, boards, rolls, self.pruner)[0]
            if plain and len(boards) == 1:
                return ranking.best_of_one(self.search, boards, rolls)
            prices = Prices.cubeless(len(boards)) if situations is None else self.prices(situations)
            search, move_filter = self._search_for(effort), effort.move_filter or FAST
            return ranking.best_plays(search, boards, rolls, prices, effort.plies, move_filter)
        stakes = situations or [Situation(Position.start(), max_cube=1)] * len(boards)
        asked = [
            each.replace(position=Position(board.tobytes()), dice=roll, doubled=False, beavered=False)
            for each, board, roll in zip(stakes, boards, rolls.tolist(), strict=True)
        ]
        return stacked_boards([ranked[0].play.after for ranked in self.rank_plays_many(asked, effort, thorough=False)])

    def _deepening(self, situation: Situation, effort: Effort) -> Deepening:
        return Deepening(self.search, self.ladder, situation, effort)

    def _decide_cubes(
        self, situations: Iterable[Situation], plies: int | Effort, stop_when_clear: bool
    ) -> list[CubeDecision]:
        situations, effort = listed(situations, Situation), Effort.of(plies)
        if not effort.is_fixed:
            return [_last(self._deepening(now, effort).cube(stop_when_clear)) for now in situations]
        boards, prices = _boards_of(situations), self.prices(situations)
        return decide_cubes(self._search_for(effort), situations, boards, prices, effort.plies, stop_when_clear)


def _last(answers: Iterator[Item]) -> Item:
    return deque(answers, maxlen=1)[0]


def listed(items: Iterable[Item], kind: type = object) -> list[Item]:
    if type(items) is not list and (isinstance(items, str) or not isinstance(items, Iterable)):
        raise InputError(f"expected a list, not one {type(items).__name__}")
    found = list(items)
    for item in found:
        if not isinstance(item, kind):
            raise InputError(f"expected a {kind.__name__}, not a {type(item).__name__}")
    return found


def _boards_of(situations: Sequence[Situation]) -> Boards:
    return stacked_boards([each.position for each in situations])


def _included(situations: Sequence[Situation], include: Iterable[Any] | None) -> list[list[Play]]:
    include = [()] * len(situations) if include is None else listed(include)
    if len(include) != len(situations):
        raise InputError(f"{len(situations)} situations need as many lists of plays to include, not {len(include)}")
    wanted = [listed(plays, Play) for plays in include]
    for now, plays in zip(situations, wanted, strict=True):
        if any((play.before, play.dice) != (now.position, now.dice) for play in plays):
            raise InputError("a play to include is for another position or roll")
    return wanted


def _plays(positions: Sequence[Position], dice: Sequence[Dice], after: Boards) -> list[Play]:
    return list(map(Play, positions, dice, map(Position, board_bytes(after))))
