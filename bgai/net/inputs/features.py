"""The table of inputs. To add one, add an entry: it can then be asked for by name, and no encoding changes.

Each is written for one player, in his own numbering, and is computed for both. Checkpoints and ONNX files hold these
names, so an entry never changes its values. All are scaled to about unit size.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from bgai.net.inputs.lanes import Lanes, where
from bgai.net.inputs.side import BAR_BIT, Side, total
from bgai.rules.board import BAR, CHECKERS
from bgai.rules.plays import HOME_MASK

_THEIR_HOME = 0b111111 << 19
_ANCHOR_POINTS = 0b1111111 << 18
_POINTS_TO_MAKE = (2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 18, 20, 21, 22, 23)


class Feature(NamedTuple):
    meaning: str
    compute: Callable[[Side], Lanes | Sequence[Lanes]]
    size: int = 1  # values for each player


def _point_units(me: Side) -> list[Lanes]:
    return [unit for count in me.on[1:BAR] for unit in (count > 0, count > 1, count > 2, (count - 3).clip(0) * 0.5)]


def _rear_escapes(me: Side) -> Lanes:
    escapes: Lanes | int = 36
    for point in range(7, BAR + 1):
        escapes = where(me.on[point] > 0, me.escapes[point], escapes)
    return (36 - escapes) / 18  # type: ignore[return-value]


def _lead(me: Side) -> Lanes:
    return ((me.other.pips - me.pips) / (me.other.pips + me.pips + 1).root()).clip(-6, 6) / 2


def _gammon_race(me: Side) -> Lanes:
    margin = (me.other.checkers - me.crossovers - 1) / (me.other.checkers + me.crossovers + 1).root()
    return where(me.checkers == CHECKERS, margin.clip(-2, 2), 2) / 2


def _spare_pips(me: Side) -> Lanes:
    outside = me.sum(lambda point: point - 4 if 6 < point < 18 else 0)
    return (outside + total((me.on[point] - 2).clip(0) * (point - 1) for point in range(1, 7))) / 60


def _longest_run(points: Lanes) -> Lanes:
    runs = [points]
    while len(runs) < 6:
        runs.append(runs[-1] & runs[-1] >> 1)
    return total(where(run != 0, 1, 0) for run in runs)


def _buried(me: Side) -> Lanes:
    return (2 * me.on[1] + me.on[2] + total((count - 3).clip(0) for count in me.on[1:])) / 8


def _shots(me: Side) -> list[Lanes]:
    return [rolls * (1 / 24) for rolls in me.tally(lambda roll: roll.reach)[1:BAR]]


def _makes(me: Side) -> list[Lanes]:
    rolls = me.tally(me.made)
    return [rolls[point] * (1 / 18) for point in _POINTS_TO_MAKE]


# TD-Gammon's inputs, which are so cheap that they are computed apart from the rest.
PLAIN = {
    "points": Feature(
        "Points 1 to 24, four units each: 1, 2, 3 checkers or more, half of any over 3", _point_units, 96
    ),
    "bar": Feature("Checkers on the bar / 2", lambda me: me.on[BAR] * 0.5),
    "off": Feature("Checkers borne off / 15", lambda me: (CHECKERS - me.checkers) * (1 / CHECKERS)),
    "on_roll": Feature("1 for the player on roll, so it never varies", lambda me: me.on_roll),
}
# "Rolls" are counted of 36. With nobody on the bar, a double is credited with a fifth move: nets have learned it so.
FEATURES = PLAIN | {
    "hits": Feature("Rolls that hit / 18", lambda me: me.hits / 18),
    "double_hits": Feature("Rolls that hit two blots / 9", lambda me: me.count_rolls(lambda roll: roll.hits_two) / 9),
    "strong_hits": Feature(
        "Rolls that hit outside his home, or point on a blot / 18",
        lambda me: me.count_rolls(lambda roll: (roll.reach & me.targets & (roll.built | ~HOME_MASK)) != 0) / 18,
    ),
    "pips_hit": Feature(
        "The most pips that each roll can take from the opponent by one hit, summed / 250",
        lambda me: total((roll.reach & me.targets).highest_bit() * roll.ways for roll in me.rolls) / 250,
    ),
    "stuck": Feature(
        "Rolls that cannot move, unless he is bearing off / 24",
        lambda me: where(me.held > HOME_MASK, me.count_rolls(lambda roll: roll.reach == 0), 0) / 24,
    ),
    "safe_rolls": Feature(
        "Rolls with a way to move spares or a pair to safety / 36",
        lambda me: me.count_rolls(lambda roll: roll.safe) / 36,
    ),
    "making_rolls": Feature(
        "Rolls that make a new point / 24", lambda me: me.count_rolls(lambda roll: me.made(roll) != 0) / 24
    ),
    "hit_threat": Feature("Rolls that hit × home points² / 300", lambda me: me.hits * me.closed * me.closed / 300),
    "rear_blocked": Feature("Rolls that his last checker outside home cannot play in full / 18", _rear_escapes),
    "worst_blocked": Feature(
        "The same for the worst place from the 16-point to the bar, taken or not / 18",
        lambda me: (36 - reduce(lambda least, rolls: least.clip(high=rolls), me.escapes[16:])) / 18,
    ),
    "mobility": Feature(
        "For each checker, the rolls that it can play in full × its pips to home, summed / 2400",
        lambda me: me.sum(lambda point: me.escapes[point] * (point - 6) if point > 6 else 0) / 2400,
    ),
    "pips": Feature("The pip count / 120", lambda me: me.pips / 120),
    "lead": Feature("His lead in pips / √(both counts + 1), within ±6, / 2", _lead),
    "rearmost": Feature("The point of his last checker / 20", lambda me: me.held.highest_bit() / 20),
    "crossovers_off": Feature("Crossovers to bear all off / 30", lambda me: (me.crossovers + me.checkers) / 30),
    "crossovers_home": Feature("Crossovers to bring all home, up to 8, / 8", lambda me: me.crossovers.clip(high=8) / 8),
    "pips_home": Feature("Pips to bring all home / 60", lambda me: me.sum(lambda point: max(point - 6, 0)) / 60),
    "none_off": Feature("1 until he has borne off a checker", lambda me: me.checkers == CHECKERS),
    "odd_checkers": Feature("1 if he has an odd number of checkers left", lambda me: me.checkers & 1),
    "gammon_race": Feature("His lead in the race to save the gammon, within ±1; 1 once it is saved", _gammon_race),
    "spare_pips": Feature("Timing: pips that he can play without his back checkers or home points / 60", _spare_pips),
    "contact_pips": Feature(
        "Pips to pass the opponent's last checker / 120",
        lambda me: me.sum(lambda point: (point + 1 - me.their_rear).clip(0)) / 120,
    ),
    "home_board": Feature("Home points² / 18", lambda me: me.closed * me.closed / 18),
    "prime": Feature("His longest row of points, up to 6, / 4", lambda me: _longest_run(me.points) / 4),
    "blocking_prime": Feature(
        "The same in front of the opponent's last checker / 4", lambda me: _longest_run(me.points & me.exposed) / 4
    ),
    "home_blots": Feature("Blots in his home / 2", lambda me: (me.blots & HOME_MASK).bit_count() / 2),
    "exposed_blots": Feature(
        "Blots in front of the opponent's last checker / 3", lambda me: (me.blots & me.exposed).bit_count() / 3
    ),
    "anchors": Feature("Points in the opponent's home", lambda me: (me.points & _THEIR_HOME).bit_count()),
    "best_anchor": Feature(
        "His most advanced point from the 24 (1) to the 18 (7), or 0, / 5",
        lambda me: (BAR - (me.points & _ANCHOR_POINTS | BAR_BIT).lowest_bit()) / 5,
    ),
    "attack": Feature(
        "The opponent's checkers on the bar, up to 4, × home points² / 25",
        lambda me: me.other.on[BAR].clip(high=4) * me.closed * me.closed / 25,
    ),
    "zone": Feature("Checkers on points 3 to 11 / 10", lambda me: total(me.on[3:12]) / 10),
    "buried": Feature("Checkers on the 1-point (twice), on the 2-point, and over 3 in any stack / 8", _buried),
    "back_checkers": Feature("Checkers from the 18-point to the bar / 3", lambda me: total(me.on[18:]) / 3),
    "overlap": Feature(
        "Points between the two last checkers, while there is contact / 20",
        lambda me: (me.held.highest_bit() - me.their_rear).clip(0) / 20,
    ),
    "shots": Feature("For points 1 to 24, the rolls that land there / 24", _shots, 24),
    "makes": Feature("For points 2 to 11, 18 and 20 to 23, the rolls that make it anew / 18", _makes, 15),
}
