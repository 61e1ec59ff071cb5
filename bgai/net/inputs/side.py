"""What the features know of one player: his checkers, and what each of his 21 rolls can do.

Sets of points are bit masks in his own numbering, where moving a die is a shift to the right.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple, cast

from bgai.net.inputs.lanes import Lanes, where
from bgai.rules.board import BAR, SLOTS
from bgai.rules.dice import ROLLS
from bgai.rules.plays import ALL_POINTS, HOME_MASK

BAR_BIT = 1 << BAR


def total(values: Iterable[Lanes]) -> Lanes:
    return cast(Lanes, sum(values))


def _several(mask: Lanes) -> Lanes:
    return (mask & (mask - 1)) != 0


class Roll(NamedTuple):
    """Blocks and the bar are respected, but not the rule that as much of a roll as possible must be played."""

    ways: int  # of 36
    reach: Lanes  # the points that a checker can land on
    built: Lanes  # those that two can land on together
    escape: Lanes  # those from which a checker could play both dice
    hits_two: Lanes
    safe: Lanes


class Side:
    def __init__(self, slots: list[Lanes], on_roll: Lanes) -> None:
        """`slots` are the board as this player sees it."""
        self._slots, self.on_roll = slots, on_roll
        self.on = [count.clip(0) for count in slots]  # his checkers on each point, and on the bar

    @cached_property
    def other(self) -> "Side":
        return Side([-count for count in reversed(self._slots)], 1 - self.on_roll)

    def sum(self, weight: Callable[[int], Lanes | int]) -> Lanes:
        """Over his checkers, the weight of the point that each stands on."""
        return total(self.on[point] * weight(point) for point in range(1, SLOTS))

    def _mask(self, test: Callable[[Lanes], Lanes]) -> Lanes:
        return total(where(test(count), 1 << slot, 0) for slot, count in enumerate(self._slots))

    checkers = cached_property(lambda self: self.sum(lambda point: 1))
    pips = cached_property(lambda self: self.sum(lambda point: point))
    crossovers = cached_property(lambda self: self.sum(lambda point: (point - 1) // 6))  # to bring all home
    held = cached_property(lambda self: self._mask(lambda count: count > 0))  # the bar too
    theirs = cached_property(lambda self: self._mask(lambda count: count < 0))
    points = cached_property(lambda self: self._mask(lambda count: count > 1) & ALL_POINTS)
    stacks = cached_property(lambda self: self._mask(lambda count: count > 2) & ALL_POINTS)
    unblocked = cached_property(lambda self: ~self._mask(lambda count: count < -1) & ALL_POINTS)
    blots = cached_property(lambda self: self.held & ALL_POINTS ^ self.points)
    targets = cached_property(lambda self: self.theirs & self.unblocked)
    closed = cached_property(lambda self: (self.points & HOME_MASK).bit_count())
    their_rear = cached_property(lambda self: (self.theirs | 1 << SLOTS).lowest_bit())
    exposed = cached_property(lambda self: -(2 << self.their_rear))  # the points that they have yet to pass
    hits = cached_property(lambda self: self.count_rolls(lambda roll: (roll.reach & self.targets) != 0))
    escapes = cached_property(lambda self: self.tally(lambda roll: roll.escape))

    def made(self, roll: Roll) -> Lanes:
        """The new points that a roll can make, by two checkers or by covering a blot."""
        return (roll.built | roll.reach & self.blots) & ~self.points

    def count_rolls(self, test: Callable[[Roll], Lanes]) -> Lanes:
        return total(where(test(roll), roll.ways, 0) for roll in self.rolls)

    def tally(self, points: Callable[[Roll], Lanes]) -> list[Lanes]:
        """For each point, the rolls of 36 whose set holds it. Eight points are counted at once, in four bits each."""
        doubles, others = ([points(roll) for roll in self.rolls if roll.ways == ways] for ways in (1, 2))
        counts = {}
        for bit in range(4):
            once, twice = (total(mask >> bit & 0x11111111 for mask in masks) for masks in (doubles, others))
            for point in range(bit, SLOTS, 4):
                counts[point] = (once >> point - bit & 15) + 2 * (twice >> point - bit & 15)
        return [counts[point] for point in range(SLOTS)]

    @cached_property
    def rolls(self) -> list[Roll]:
        on_bar, unblocked, points, targets = self.on[BAR], self.unblocked, self.points, self.targets
        entered, one_on_bar, two_on_bar = on_bar == 0, on_bar > 0, on_bar > 1
        rest, spares, pairs = self.held & ALL_POINTS, self.blots | self.stacks, points & ~self.stacks
        bearing_off = self.held <= HOME_MASK
        first_builders, second_builders = where(one_on_bar, BAR_BIT, spares), where(two_on_bar, BAR_BIT, spares)
        dice = range(1, 7)
        by = {die: where(one_on_bar, BAR_BIT, rest) >> die & unblocked for die in dice}
        after = {die: where(by[die] != 0, where(two_on_bar, BAR_BIT, rest | by[die]), 0) for die in dice}
        # From these points a die lands on a checker of his, or bears off.
        safe_from = {die: where(bearing_off, (2 << die) - 2, 0) | rest << die for die in dice}
        has_safe = {die: (spares & safe_from[die]) != 0 for die in dice}
        free_from = {pips: unblocked << pips | (2 << pips) - 1 for pips in range(1, 13)}

        def double(a: int) -> Roll:
            reach, sources = by[a], where(entered | (by[a] != 0), rest | by[a], 0)
            for move in range(4):  # one too many from `by[a]`, unless that was an entry; see `features`
                sources = where(on_bar < 4 - move, sources >> a & unblocked, 0)
                reach |= sources
            pair_once = where(entered | (on_bar < 3) & (by[a] != 0), points >> a, 0) & unblocked
            built = pair_once | where(entered, pair_once >> a & unblocked, 0) | where(two_on_bar, by[a], 0)
            safe = (pair_once != 0) | has_safe[a] | bearing_off & ((points & safe_from[a]) != 0)
            return Roll(1, reach, built, free_from[a] & free_from[2 * a], _several(reach & targets), safe)

        def hits_twice(first: Lanes, second: Lanes) -> Lanes:
            return ((first & targets) != 0) & ((second & targets) != 0) & _several((first | second) & targets)

        def two_dice(a: int, b: int) -> Roll:
            then_b, then_a = after[a] >> b & unblocked, after[b] >> a & unblocked
            reach = by[a] | by[b] | then_a | then_b
            built = (
                first_builders >> a & second_builders >> b | first_builders >> b & second_builders >> a
            ) & unblocked
            together = built | pairs & safe_from[a] & safe_from[b] | spares >> a + b & rest & reach
            escape = (free_from[a] | unblocked << b) & free_from[a + b]
            hits_two = hits_twice(by[a], then_b) | hits_twice(by[b], then_a)
            return Roll(2, reach, built, escape, hits_two, has_safe[a] & has_safe[b] | (together != 0))

        return [double(a) if a == b else two_dice(a, b) for a, b in ROLLS.tolist()]
