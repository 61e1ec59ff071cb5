"""Moving one checker by one die.

The rules kernel alone decides which plays are legal, and gives only their results. This module finds the steps that
lead to a result, and says why a step cannot be made.
"""

import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from bgai.rules import BAR, HOME_POINTS, OPPONENT_BAR

OFF = 0

# The first 26 entries of a board, seen by the mover.
Points = tuple[int, ...]
# All else that an ID says, as keyword arguments of Situation.
Fields = dict[str, Any]


class Step(NamedTuple):
    """One die's move, in the mover's numbering: 25 is the bar and 0 is off."""

    source: int
    target: int
    die: int
    hit: bool


def turned_round(points: Sequence[int]) -> Points:
    return tuple(map(operator.neg, points[BAR::-1]))


def point_name(point: int) -> str:
    return "bar" if point == BAR else "off" if point == OFF else str(point)


def move_name(source: int, target: int) -> str:
    return f"{point_name(source)}/{point_name(target)}"


def step_refusal(points: Points, source: int, die: int) -> str | None:
    """Why no checker can move `die` pips from `source`, or None if one can."""
    if points[source] <= 0:
        return "there is no checker to move " + ("from the bar" if source == BAR else f"from point {source}")
    if points[BAR] and source != BAR:
        return "a checker on the bar must enter first"
    target = source - die
    if target > OFF:
        return f"point {target} is blocked" if points[target] < -1 else None
    if max(points[HOME_POINTS + 1 :]) > 0:
        return "bearing off needs every checker in the home board"
    if target < OFF and max(points[source + 1 :]) > 0:
        return f"a {die} cannot bear off from point {source} while a checker stands on a higher point"
    return None


def move_checker(points: Points, source: int, target: int) -> Points:
    """With one checker moved, and a blot where it lands put on the bar. Whether it may move is not checked."""
    after = list(points)
    after[source] -= 1
    if target != OFF:
        after[OPPONENT_BAR] += min(after[target], 0)
        after[target] = max(after[target], 0) + 1
    return tuple(after)


def take_step(points: Points, source: int, die: int) -> tuple[Points, Step]:
    target = max(source - die, OFF)
    return move_checker(points, source, target), Step(source, target, die, target != OFF and points[target] == -1)


def each_die(dice: tuple[int, ...]) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Each different die, with the dice that are left after it."""
    for die in dict.fromkeys(dice):
        at = dice.index(die)
        yield die, dice[:at] + dice[at + 1 :]


def steps_between(points: Points, goal: Points, dice: tuple[int, ...]) -> tuple[Step, ...] | None:
    """Steps in a legal order that turn `points` into `goal` with as many dice as can be, or None if none do."""
    if points == goal:
        return ()
    # Moving the rearmost checker first never makes a later step illegal, so only the order of the dice is open.
    source = next((point for point in range(BAR, OFF, -1) if points[point] > 0 and points[point] > goal[point]), None)
    if source is None:
        return None
    best = None
    for die, rest in each_die(dice):
        if step_refusal(points, source, die) is None:
            after, step = take_step(points, source, die)
            later = steps_between(after, goal, rest)
            if later is not None and (best is None or len(later) >= len(best)):
                best = (step, *later)
    return best
