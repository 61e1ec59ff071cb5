"""Rule-derived inputs for one side: what its 21 rolls can do, and the shape of its position.

Every value is a vector over a tile of boards, so the code has no branches. Sets of points are bit masks in the side's
own numbering, where moving a die is a shift to the right. Inputs are scaled to about unit size.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bgai.rules.board import BAR, CHECKERS
from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.dice import ROLL_COUNTS, ROLLS
from bgai.rules.plays import HOME, POINTS
from bgai.rules.simd import (
    Vector,
    count_bits,
    load,
    maximum,
    minimum,
    real,
    reinterpret,
    splat,
    square_root,
    store,
    where,
)

Tile = NDArray[Any]  # [rows, LANES]
LANES = 16

# Rows of a side's scratch tile: checkers per slot, five masks, three masks per roll, and rolls counted per point.
COUNT_ROWS = 0
BAR_ROW = COUNT_ROWS + BAR
MASK_ROWS = 26
_REACH_ROWS = MASK_ROWS + 5
_MAKE_ROWS = _REACH_ROWS + 21
_ESCAPE_ROWS = _MAKE_ROWS + 21
_TALLY_ROWS = _ESCAPE_ROWS + 21
SCRATCH_ROWS = _TALLY_ROWS + 32

# Where each group starts among a side's features.
_HITTING, _MOBILITY, _RACE, _SHAPE, _SHOTS, _MAKES = 0, 8, 11, 20, 34, 58
_POINTS_TO_MAKE = (2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 18, 20, 21, 22, 23)
FEATURES = _MAKES + len(_POINTS_TO_MAKE)

_BAR_BIT = 1 << BAR
_THEIR_HOME = 0b111111 << 19
_ANCHOR_POINTS = 0b1111111 << 18


@inlined
def row(tile: Tile, index: int) -> Vector:
    return load(tile, index * LANES, LANES)


@inlined
def put(tile: Tile, index: int, value: Vector) -> None:
    store(tile, index * LANES, value)


@inlined
def _highest(mask: Vector) -> Vector:
    """The highest set bit, or 0, read from the exponent of the mask as a float."""
    return maximum((reinterpret(real(mask), np.int32) >> 23) - 127, 0)


@inlined
def _lowest(mask: Vector) -> Vector:
    return _highest(mask & (0 - mask))


@inlined
def _several(mask: Vector) -> Vector:
    return (mask & (mask - 1)) != 0


@inlined
def _longest_run(mask: Vector) -> Vector:
    length = mask & 0
    for _ in range(6):
        length += where(mask != 0, 1, 0)
        mask &= mask >> 1
    return length


@inlined
def _write_hitting(side: Tile, out: Tile) -> None:
    """Play every roll on masks, respecting blocks and the bar. Keeps the points reached and made for `_tally`."""
    mine, points, triples = row(side, MASK_ROWS), row(side, MASK_ROWS + 1) & POINTS, row(side, MASK_ROWS + 2)
    unblocked = (row(side, MASK_ROWS + 4) ^ -1) & POINTS
    targets = row(side, MASK_ROWS + 3) & unblocked
    on_bar = row(side, BAR_ROW)
    rest = mine & POINTS
    blots = rest ^ points
    spares = (blots | triples) & POINTS
    pairs = points & (triples ^ -1)
    front = where(on_bar > 0, _BAR_BIT, rest)
    first_builders = where(on_bar > 0, _BAR_BIT, spares)
    second_builders = where(on_bar > 1, _BAR_BIT, spares)
    bearing_off = mine <= HOME
    hits = doubles = strong = pips = stuck = safe = making = mine & 0
    for roll in range(21):
        a, b, weight = ROLLS[roll, 0], ROLLS[roll, 1], ROLL_COUNTS[roll]
        by_a, by_b = (front >> a) & unblocked, (front >> b) & unblocked
        safe_from = where(bearing_off, (2 << a) - 2, 0) | (rest << a)  # lands on a checker of mine, or bears off
        if a == b:
            reach, sources = by_a, where((on_bar == 0) | (by_a != 0), rest | by_a, 0)
            for move in range(4):
                sources = where(on_bar + move < 4, (sources >> a) & unblocked, 0)
                reach |= sources
            pair_once = where((on_bar == 0) | ((on_bar < 3) & (by_a != 0)), points >> a, 0) & unblocked
            built = pair_once | where(on_bar == 0, (pair_once >> a) & unblocked, 0) | where(on_bar > 1, by_a, 0)
            hits_two = _several(reach & targets)
            is_safe = ((pair_once | (spares & safe_from)) != 0) | (bearing_off & ((points & safe_from) != 0))
            escape = ((unblocked << a) | ((2 << a) - 1)) & ((unblocked << 2 * a) | ((2 << 2 * a) - 1))
        else:
            then_b = (where(by_a != 0, where(on_bar > 1, _BAR_BIT, rest | by_a), 0) >> b) & unblocked
            then_a = (where(by_b != 0, where(on_bar > 1, _BAR_BIT, rest | by_b), 0) >> a) & unblocked
            reach = by_a | by_b | then_a | then_b
            built = (first_builders >> a) & (second_builders >> b) | (first_builders >> b) & (second_builders >> a)
            built &= unblocked
            hits_two = ((by_a & targets) != 0) & ((then_b & targets) != 0) & _several((by_a | then_b) & targets)
            hits_two |= ((by_b & targets) != 0) & ((then_a & targets) != 0) & _several((by_b | then_a) & targets)
            also_safe_from = where(bearing_off, (2 << b) - 2, 0) | (rest << b)
            is_safe = ((spares & safe_from) != 0) & ((spares & also_safe_from) != 0)
            is_safe |= (built | (pairs & safe_from & also_safe_from) | (spares >> (a + b)) & rest & reach) != 0
            escape = ((unblocked << a) | (unblocked << b) | ((2 << a) - 1)) & (
                (unblocked << a + b) | ((2 << a + b) - 1)
            )
        made = (built | reach & blots) & (points ^ -1)
        hit = reach & targets
        hits += where(hit != 0, weight, 0)
        doubles += where(hits_two, weight, 0)
        strong += where((hit & (built | ~HOME)) != 0, weight, 0)
        pips += _highest(hit) * weight
        stuck += where((reach == 0) & (mine > HOME), weight, 0)
        safe += where(is_safe, weight, 0)
        making += where(made != 0, weight, 0)
        put(side, _REACH_ROWS + roll, reach)
        put(side, _MAKE_ROWS + roll, made)
        put(side, _ESCAPE_ROWS + roll, escape)
    closed = count_bits(points & HOME)
    for i, (value, scale) in enumerate(
        ((hits, 18), (doubles, 9), (strong, 18), (pips, 250), (stuck, 24), (safe, 36), (making, 24))
    ):
        put(out, _HITTING + i, real(value) / scale)
    put(out, _HITTING + 7, real(hits * closed * closed) / 300)


@inlined
def _tally(side: Tile, masks: int) -> None:
    """For each point, count the rolls whose mask holds it: four points at a time, one in each byte."""
    for bit in range(8):
        counts = splat(np.int32(0), LANES)
        for roll in range(21):
            counts += ((row(side, masks + roll) >> bit) & 0x01010101) << (ROLL_COUNTS[roll] - 1)
        for byte in range(4):
            put(side, _TALLY_ROWS + bit + 8 * byte, (counts >> 8 * byte) & 255)


@inlined
def _write_per_point(side: Tile, out: Tile) -> None:
    _tally(side, _REACH_ROWS)
    for point in range(1, BAR):
        put(out, _SHOTS + point - 1, real(row(side, _TALLY_ROWS + point)) * (1 / 24))
    _tally(side, _MAKE_ROWS)
    for i in range(len(_POINTS_TO_MAKE)):
        put(out, _MAKES + i, real(row(side, _TALLY_ROWS + _POINTS_TO_MAKE[i])) * (1 / 18))
    _tally(side, _ESCAPE_ROWS)
    rear, worst, mobility = splat(np.int32(36), LANES), splat(np.int32(36), LANES), splat(np.int32(0), LANES)
    for point in range(7, BAR + 1):
        escapes, count = row(side, _TALLY_ROWS + point), row(side, COUNT_ROWS + point)
        rear = where(count > 0, escapes, rear)
        mobility += escapes * count * (point - 6)
        if point >= 16:
            worst = minimum(worst, escapes)
    for i, (value, scale) in enumerate(((36 - rear, 18), (36 - worst, 18), (mobility, 2400))):
        put(out, _MOBILITY + i, real(value) / scale)


@inlined
def _write_race(side: Tile, other: Tile, out: Tile) -> None:
    pips = their_pips = crossovers = pips_home = count = their_count = splat(np.int32(0), LANES)
    for point in range(1, BAR + 1):
        here, theirs = row(side, COUNT_ROWS + point), row(other, COUNT_ROWS + point)
        count += here
        their_count += theirs
        pips += here * point
        their_pips += theirs * point
        crossovers += here * ((point - 1) // 6)
        pips_home += here * max(point - 6, 0)
    lead = real(their_pips - pips) / square_root(real(their_pips + pips + 1))
    # Rolls that I need to bear off one checker, against those that the opponent needs for all: the gammon race.
    gammon_race = real(their_count - crossovers - 1) / square_root(real(their_count + crossovers + 1))
    for i, (value, scale) in enumerate(
        (
            (real(pips), 120),
            (minimum(maximum(lead, -6), 6), 2),
            (real(_highest(row(side, MASK_ROWS))), 20),
            (real(crossovers + count), 30),
            (real(minimum(crossovers, 8)), 8),
            (real(pips_home), 60),
            (real(count == CHECKERS), 1),
            (real(count & 1), 1),
            (where(count == CHECKERS, minimum(maximum(gammon_race, -2), 2), 2), 2),
        )
    ):
        put(out, _RACE + i, value / scale)


@inlined
def _write_shape(side: Tile, other: Tile, out: Tile) -> None:
    mine, points = row(side, MASK_ROWS), row(side, MASK_ROWS + 1) & POINTS
    their_rear = _lowest(row(side, MASK_ROWS + 3) | (1 << 26))
    exposed = 0 - (splat(np.int32(2), LANES) << their_rear)  # the points that they have yet to pass
    blots = mine & POINTS ^ points
    spare_pips = to_break_contact = zone = stacked = back = mine & 0
    for point in range(1, BAR + 1):
        here = row(side, COUNT_ROWS + point)
        to_break_contact += here * maximum(point + 1 - their_rear, 0)
        stacked += maximum(here - 3, 0)
        if point >= 18:
            back += here
        elif point > 6:
            spare_pips += here * (point - 4)
        else:
            spare_pips += maximum(here - 2, 0) * (point - 1)
        if 3 <= point <= 11:
            zone += here
    closed = count_bits(points & HOME)
    for i, (value, scale) in enumerate(
        (
            (spare_pips, 60),
            (to_break_contact, 120),
            (closed * closed, 18),
            (_longest_run(points), 4),
            (_longest_run(points & exposed), 4),
            (count_bits(blots & HOME), 2),
            (count_bits(blots & exposed), 3),
            (count_bits(points & _THEIR_HOME), 1),
            (BAR - _lowest(points & _ANCHOR_POINTS | _BAR_BIT), 5),
            (minimum(row(other, BAR_ROW), 4) * closed * closed, 25),
            (zone, 10),
            (2 * row(side, COUNT_ROWS + 1) + row(side, COUNT_ROWS + 2) + stacked, 8),
            (back, 3),
            (maximum(_highest(mine) - their_rear, 0), 20),
        )
    ):
        put(out, _SHAPE + i, real(value) / scale)


@bare_kernel
def write_features(side: Tile, other: Tile, out: Tile) -> None:
    _write_hitting(side, out)
    _write_per_point(side, out)
    _write_race(side, other, out)
    _write_shape(side, other, out)
