"""Janowski's cube model, as kernels. Money and matches differ only in the numbers on a ladder.

The two players are sides 0 and 1. Level k is the cube after k more doubles. A ladder has two arrays:

- `payoffs[level, side, 3]`: what that side gains by a single, gammon and backgammon win, which the other side loses;
- `access[level, side]`: whether that side may double from there. Above level 0 he must also hold the cube.

A node's `values[level, holder]` are the equities of the side on roll if he does not double now, in each state that the
cube may have reached. They are in units of the root's cube, so those of level 1 are already doubled.
Level 0 is the cube as it lies at the root, whoever the holder. The root's cube decision compares three equities:
`at_present_cube(values)` for no double, `after_take(values)`, and 1 for a pass.
"""

import numpy as np
from numpy.typing import NDArray

from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.simd import maximum, minimum

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]

ROOT_SIDE, OTHER_SIDE = 0, 1  # the player on roll at the root of a search, and his opponent
PRESENT, DOUBLED = 0, 1  # the first two levels
SINGLE = 0  # the first of a side's three payoffs
EITHER_TURNS, HE_TURNS, OPPONENT_TURNS = range(3)  # the columns of efficiencies and of money equities

LADDER_LEVELS = 7  # from a 1-cube to one that is dead in a 64-point match
SEARCH_LEVELS = 5  # a double at the root, at each of two inner plies and at the leaves

_TINY = 1e-12


def at_present_cube(values: Floats) -> Floats:
    """[N] equities with the cube where it lies at the root."""
    return values[:, PRESENT, ROOT_SIDE]


def after_take(values: Floats) -> Floats:
    """[N] equities once the root's side has doubled, and the other has taken."""
    return values[:, DOUBLED, OTHER_SIDE]


@inlined
def may_double(access: Flags, level: int, holder: int, side: int) -> bool:
    return access[level, side] and (level == PRESENT or holder == side)


@inlined
def _mean_wins(outcome: NDArray[np.float32], side: int, payoffs: Floats, wins: Floats) -> None:
    """Fill `wins[level, side]`: what each side gains on average when he wins."""
    for player in range(2):
        chance = maximum(outcome[0] if player == side else 1.0 - outcome[0], _TINY)
        first = 1 if player == side else 3
        gammon, backgammon = minimum(outcome[first] / chance, 1.0), minimum(outcome[first + 1] / chance, 1.0)
        for level in range(LADDER_LEVELS):
            one, two, three = payoffs[level, player, 0], payoffs[level, player, 1], payoffs[level, player, 2]
            wins[level, player] = one + gammon * (two - one) + backgammon * (three - two)


@inlined
def _cash_points(wins: Floats, payoffs: Floats, access: Flags, cash: Floats) -> None:
    """Fill `cash[level, side]`: the winning chance from which a double is passed, or 1 where he cannot double."""
    top = LADDER_LEVELS - 1
    for side in range(2):  # only a money cube is still alive here, and its ladder repeats for ever
        unit, win, loss = payoffs[top, side, SINGLE], wins[top, side], wins[top, 1 - side]
        cash[top, side] = (loss + unit) / (win + loss + unit / 2) if access[top, side] else 1.0
    for level in range(top - 1, -1, -1):
        for side in range(2):
            cash[level, side] = 1.0
            if access[level, side]:
                # After a take his equity falls in a line from a win to the taker's own cash point, or to a loss,
                # whichever is steeper.
                taker, win = 1 - side, wins[level + 1, side]
                slope = win + wins[level + 1, taker]
                if access[level + 1, taker]:
                    slope = maximum(
                        slope, (win + payoffs[level + 1, taker, SINGLE]) / maximum(cash[level + 1, taker], _TINY)
                    )
                cash[level, side] -= (win - payoffs[level, side, SINGLE]) / maximum(slope, _TINY)


@inlined
def _live_value(
    chance: float, loss: float, take_point: float, passed: float, cash_point: float, cashed: float, win: float
) -> float:
    """Equity runs in straight lines from a loss to the take point, the cash point and a win."""
    left, low, right, high = take_point, passed, cash_point, cashed
    # At some scores a player is too good before he is good enough, and never cashes. Owning the cube cannot hurt him.
    if high < _on_line(right, left, low, 1.0, win):
        right, high = 1.0, win
    if low > _on_line(left, 0.0, loss, right, high):
        left, low = 0.0, loss
    if chance < left:
        return _on_line(chance, 0.0, loss, left, low)
    return _on_line(chance, right, high, 1.0, win) if chance > right else _on_line(chance, left, low, right, high)


@inlined
def _on_line(x: float, left: float, low: float, right: float, high: float) -> float:
    return low + (high - low) * (x - left) / maximum(right - left, _TINY)


def no_double_values(
    outcomes: NDArray[np.float32],
    efficiency: Floats,
    payoffs: Floats,
    access: Flags,
    ladders: Indices,
    side: int,
) -> Floats:
    """[N, SEARCH_LEVELS, 2] values of [N, 5] outcomes if `side`, who is on roll, does not double this turn.

    `efficiency` [N, 3] is that of a cube that both may turn, that he alone may, and that only the opponent may.
    """
    values = np.empty((len(outcomes), SEARCH_LEVELS, 2))
    wins, cash = np.empty((LADDER_LEVELS, 2)), np.empty((LADDER_LEVELS, 2))
    _fill_values(outcomes, efficiency, payoffs, access, ladders, side, wins, cash, values)
    return values


@bare_kernel
def _fill_values(
    outcomes: NDArray[np.float32], efficiency: Floats, payoffs: Floats, access: Flags, ladders: Indices,
    side: int, wins: Floats, cash: Floats, values: Floats,
) -> None:  # fmt: skip
    other = 1 - side
    for node in range(len(outcomes)):
        pays, allowed, chance = payoffs[ladders[node]], access[ladders[node]], np.float64(outcomes[node, 0])
        _mean_wins(outcomes[node], side, pays, wins)
        _cash_points(wins, pays, allowed, cash)
        for level in range(SEARCH_LEVELS):
            win, loss = wins[level, side], -wins[level, other]
            dead = loss + chance * (win - loss)
            for holder in range(2):
                left, low, right, high, share = 0.0, loss, 1.0, win, 0.0
                theirs = may_double(allowed, level, holder, other)
                if theirs:
                    left, low = 1.0 - cash[level, other], -pays[level, other, SINGLE]
                    share = efficiency[node, OPPONENT_TURNS]
                if may_double(allowed, level, holder, side):
                    right, high = cash[level, side], pays[level, side, SINGLE]
                    share = efficiency[node, EITHER_TURNS if theirs else HE_TURNS]
                live = _live_value(chance, loss, left, low, right, high, win)
                value = dead + share * (live - dead)
                if theirs and pays[level + 1, side, SINGLE] <= pays[level, side, SINGLE]:
                    value = minimum(value, maximum(live, low))  # a loss costs him the match anyway: he may double now
                values[node, level, holder] = value


@bare_kernel
def raise_by_doubling(
    values: Floats, payoffs: Floats, access: Flags, ladders: Indices, side: int, best: Floats
) -> None:
    """A double is worth the lesser of a take and a pass, and is made where that beats not doubling."""
    for node in range(len(values)):
        ladder = ladders[node]
        for level in range(SEARCH_LEVELS - 1):
            taken, passed = values[node, level + 1, 1 - side], payoffs[ladder, level, side, SINGLE]
            for holder in range(2):
                if may_double(access[ladder], level, holder, side):
                    best[node, level, holder] = maximum(values[node, level, holder], minimum(taken, passed))
