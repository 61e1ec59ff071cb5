"""Ranking the plays of a roll. Each ply is searched only for the plays that were close one ply earlier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from bgai.engine.bearoff.build import find_bearoffs
from bgai.engine.choice import best_of, candidates
from bgai.engine.cube.janowski import Floats, Indices
from bgai.engine.cube.stakes import Prices
from bgai.engine.effort import FAST, Keep, MoveFilter
from bgai.engine.search.decided import ROUNDING, natural_best, race_noise, work_left
from bgai.engine.search.judgements import Chances, RankedPlay
from bgai.engine.search.lookahead import BATCH, Search
from bgai.errors import InputError
from bgai.game import Play, Position, Situation
from bgai.game.dice import Dice
from bgai.game.position import stacked_boards
from bgai.net.outcomes import Outcomes, equity
from bgai.rules import Boards, Offsets, Rolls, has_contact
from bgai.rules.board import any_race


@dataclass(frozen=True)
class RankedBatch:
    """The plays of some decisions, best first: `decisions[i]` owns the rows `offsets[i]:offsets[i + 1]`."""

    decisions: Indices
    offsets: Offsets
    after: Boards
    outcomes: Outcomes  # for the mover
    equities: Floats
    plies: Indices


def rank(
    search: Search,
    boards: Boards,
    rolls: Rolls,
    prices: Prices,
    plies: int,
    move_filter: MoveFilter = FAST,
    include: Sequence[Sequence[Boards]] | None = None,
) -> Iterator[RankedBatch]:
    """Rank every decision, a batch at a time. `include` gives each one results to search as deep as its best."""
    contact = has_contact(boards)
    for race in (False, True):
        group = np.flatnonzero(contact != race)
        for start in range(0, len(group), BATCH):
            batch = group[start : start + BATCH]
            # Pruning saves little beside a lookahead, and in a race it might drop the natural play.
            pruner = None if plies or (race and search.knows_endings) or move_filter.every_play else search.pruner
            after, offsets = candidates(boards[batch], rolls[batch], pruner, search.root)
            plays = _Plays(search, after, offsets, prices.take(batch), race)
            if include is not None:
                plays.include([include[decision] for decision in batch])
            for ply, keep in enumerate(move_filter.keeps[:plies], 1):
                plays.deepen(ply, keep, move_filter.to_full_depth)
            if move_filter.to_full_depth:
                plays.check_rivals(plies)
            order = plays.order()
            yield RankedBatch(
                batch, offsets, after[order], plays.outcomes[order], plays.equities[order], plays.plies[order]
            )


def rank_plays(
    search: Search,
    situations: Sequence[Situation],
    prices: Prices,
    plies: int,
    move_filter: MoveFilter,
    include: Sequence[Sequence[Play]],
) -> list[list[RankedPlay]]:
    """`rank`, in the player's terms."""
    dice, boards = dice_of(situations), stacked_boards([each.position for each in situations])
    wanted = [[play.after.board for play in plays] for plays in include]
    ranked: list[list[RankedPlay]] = [[] for _ in situations]
    for batch in rank(search, boards, np.array(dice, np.int8), prices, plies, move_filter, wanted):
        outcomes, equities, depths = batch.outcomes.tolist(), batch.equities.tolist(), batch.plies.tolist()
        sources = search.sources(batch.after)
        for index, (best, end) in zip(batch.decisions, pairwise(batch.offsets.tolist()), strict=True):
            for row in range(best, end):
                play = Play(situations[index].position, dice[index], Position(batch.after[row].tobytes()))
                loss = max(equities[best] - equities[row], 0.0)
                chances = Chances(*outcomes[row])
                ranked[index].append(RankedPlay(play, chances, equities[row], loss, depths[row], source=sources[row]))
    return ranked


def dice_of(situations: Sequence[Situation]) -> list[Dice]:
    dice = [each.dice for each in situations if each.dice]
    if len(dice) < len(situations):
        raise InputError("the dice have not been rolled")
    return dice


def best_plays(
    search: Search, boards: Boards, rolls: Rolls, prices: Prices, plies: int, move_filter: MoveFilter = FAST
) -> Boards:
    """The board after each decision's best play."""
    after = np.empty_like(boards)
    for ranking in rank(search, boards, rolls, prices, plies, move_filter):
        after[ranking.decisions] = ranking.after[ranking.offsets[:-1]]
    return after


def best_of_one(search: Search, boards: Boards, rolls: Rolls) -> Boards:
    """`best_plays` for one cubeless decision at 0-ply, where its many small arrays would cost more than the net."""
    race = any_race(boards)
    after, _ = candidates(boards, rolls, None if race else search.pruner, search.root)
    if len(after) == 1:
        return after
    noisy = race and len(find_bearoffs(after)[0]) < len(after)
    best = natural_best(after, search.evaluator(after), noisy)
    return after[best : best + 1] if best >= 0 else best_plays(search, boards, rolls, Prices.cubeless(1), 0)


class _Plays:
    """The plays of a batch of decisions, each with its value at the depth that it has reached."""

    def __init__(self, search: Search, after: Boards, offsets: Offsets, prices: Prices, race: bool) -> None:
        self._search, self._after, self._offsets, self._race = search, after, offsets, race
        self._owner = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
        self._prices = prices.take(self._owner)
        self._included = np.zeros(len(after), bool)
        self.outcomes, self.equities = search.after_play(after, self._prices, 0)
        self.plies = np.zeros(len(after), np.int64)

    def include(self, wanted: Sequence[Sequence[Boards]]) -> None:
        for start, end, boards in zip(self._offsets, self._offsets[1:], wanted, strict=False):
            for board in boards:
                self._included[start:end] |= (self._after[start:end] == board).all(axis=1)

    def deepen(self, ply: int, keep: Keep, alone_too: bool) -> None:
        running = self.plies == ply - 1
        if not running.any():
            return
        place = np.empty_like(self.plies)
        place[self.order()] = np.arange(len(place)) - self._offsets[self._owner]
        behind = self._best(self.equities, running) - self.equities
        close = (place < keep.plays) & (behind <= (keep.race_margin if self._race else keep.margin))
        chosen = running & (close | self._included | (place == 0))
        if not alone_too:
            chosen &= np.add.reduceat(chosen.astype(np.int64), self._offsets[:-1])[self._owner] > 1
        self._judge(chosen, ply)

    def check_rivals(self, plies: int) -> None:
        """Search any play that was dropped early and would now be listed with more equity than the best."""
        self._judge(self.equities > self._best(self.equities, self.plies == plies) + ROUNDING, plies)

    def order(self) -> Indices:
        """Deepest first, then by equity. Among equals the gammons decide, as for money, and then natural play."""
        money = equity(self.outcomes)
        if not self._search.knows_endings:  # natural play would hide what the net gets wrong
            return np.lexsort((-money, -self.equities, -self.plies, self._owner))
        tolerance = self._tolerance()
        tied = self.plies == np.maximum.reduceat(self.plies, self._offsets[:-1])[self._owner]
        tied &= self.equities >= self._best(self.equities, tied) - tolerance
        work = np.where(tied, 0.0, np.inf)
        if np.count_nonzero(tied) >= len(self._offsets):  # some decision has more than one
            tied &= money >= self._best(money, tied) - tolerance
            work[:] = np.inf
            work[tied] = work_left(self._after[tied])
        return np.lexsort((-money, -self.equities, work, -self.plies, self._owner))

    def _tolerance(self) -> Floats | float:
        if not self._race:
            return ROUNDING
        noise = race_noise(self.outcomes[best_of(self.equities, self._offsets)])
        in_table = np.bincount(self._owner[find_bearoffs(self._after)[0]], minlength=len(noise))
        return np.where(in_table < np.diff(self._offsets), noise, ROUNDING)[self._owner]

    def _best(self, scores: NDArray[np.floating], among: NDArray[np.bool_]) -> Floats:
        """For each play, the highest score in its decision."""
        return np.maximum.reduceat(np.where(among, scores, -np.inf), self._offsets[:-1])[self._owner]

    def _judge(self, chosen: NDArray[np.bool_], ply: int) -> None:
        rows = np.flatnonzero(chosen)
        if len(rows):
            self.outcomes[rows], self.equities[rows] = self._search.after_play(
                self._after[rows], self._prices.take(rows), ply
            )
            self.plies[rows] = ply
