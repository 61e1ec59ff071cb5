"""Matrix products in 16-bit integers that skip zeros: the kernels of `sparse_layers.py`.

Dense matrices are C-contiguous, and their rows are a multiple of `STRIP` long. One is rounded so that its longest row
(or with `round_rows`, every row) has the length 32,000, and a row of a sparse one so that its sizes add up to that.
No sum can then overflow.
"""

from typing import NamedTuple

import numpy as np

from bgai.net.architecture import NORM_EPSILON, Float32s, Int16s, Int32s
from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.simd import (
    REGISTER_BYTES,
    Vector,
    aligned,
    item,
    join,
    load,
    maximum,
    minimum,
    multiply_add,
    pair_table,
    pairing,
    real,
    reinterpret,
    rounded,
    shuffling,
    splat,
    store,
    total,
    totals,
)
from bgai.training.settings import STRIP

_HALF = STRIP // 2
_TILE = 192  # rows of which a strip fits the nearest cache
_LENGTH = 32000
_LANES = REGISTER_BYTES // 4
_SPAN = 2 * _LANES
_PLACES = np.arange(_LANES, dtype=np.int32)

_in_pairs, _PAIRED_ORDER = pairing(_HALF)
_in_order = shuffling(_PAIRED_ORDER.argsort().tolist())
_low_halves = shuffling(range(0, _SPAN, 2))


class Rounded(NamedTuple):
    """A dense matrix, as `whole * step`."""

    whole: Int16s
    step: float


class Entries(NamedTuple):
    """Where a matrix is not zero: row i has `columns[starts[i]:starts[i + 1]]`.

    Kernels read a whole register, so `columns` and any values go on for `_LANES` past the last entry.
    """

    starts: Int32s
    columns: Int32s


@inlined
def _shorts(values: Vector) -> Vector:
    return _low_halves(reinterpret(rounded(values), np.int16))


@inlined
def _step_for(dense: Float32s, row: int) -> float:
    squares = splat(np.float32(0), STRIP)
    for at in range(row * dense.shape[1], (row + 1) * dense.shape[1], STRIP):
        squares += load(dense, at, STRIP) * load(dense, at, STRIP)
    return np.sqrt(total(squares) + 1e-30) / _LENGTH


@bare_kernel
def _round(dense: Float32s, whole: Int16s) -> float:
    step = 0.0
    for row in range(len(dense)):
        step = maximum(step, _step_for(dense, row))
    for at in range(0, dense.size, _LANES):
        store(whole, at, _shorts(load(dense, at, _LANES) * (1 / step)))
    return step


def round_matrix(dense: Float32s) -> Rounded:
    whole = aligned(dense.shape, np.int16, None)
    return Rounded(whole, _round(np.ascontiguousarray(dense), whole))


@bare_kernel
def _round_rows(dense: Float32s, starts: Int32s, whole: Int16s, steps: Float32s) -> None:
    for row in range(len(dense)):
        step = _step_for(dense, row)
        for at in range(row * dense.shape[1], (row + 1) * dense.shape[1], _LANES):
            store(whole, at, _shorts(load(dense, at, _LANES) * (1 / step)))
        for entry in range(starts[row], starts[row + 1], _LANES):
            store(steps, entry, splat(np.float32(step), _LANES))


def round_rows(dense: Float32s, entries: Entries) -> tuple[Rounded, Float32s]:
    """For rows of very different lengths: each gets its own step, which is given for each of that row's entries."""
    whole, steps = aligned(dense.shape, np.int16, None), np.zeros(len(entries.columns), np.float32)
    _round_rows(dense, entries.starts, whole, steps)
    return Rounded(whole, 1.0), steps


@bare_kernel
def _normalise(state: Float32s, step: float, whole: Int16s, scales: Float32s) -> None:
    width = state.shape[1]
    for row in range(len(state)):
        start, end = row * width, (row + 1) * width
        sums = squares = splat(np.float32(0), STRIP)
        for at in range(start, end, STRIP):
            sums += load(state, at, STRIP)
        mean = total(sums) / width
        for at in range(start, end, STRIP):
            centred = load(state, at, STRIP) - mean
            squares += centred * centred
        scales[row] = scale = 1 / np.sqrt(total(squares) / width + NORM_EPSILON)
        for at in range(start, end, _LANES):
            store(whole, at, _shorts((load(state, at, _LANES) - mean) * (scale / step)))


def normalised(state: Float32s) -> tuple[Rounded, Float32s]:
    """Each row at mean 0 and variance 1, and the factor that this took."""
    seen = Rounded(aligned(state.shape, np.int16, None), state.shape[1] ** 0.5 / _LENGTH)
    _normalise(state, seen.step, seen.whole, scales := np.empty(len(state), np.float32))
    return seen, scales


@bare_kernel
def through_normalising(gradient: Float32s, seen: Int16s, step: float, scales: Float32s, around: Float32s) -> None:
    """Turn a gradient of `normalised` into that of the state, in place, and add the gradient that went `around`."""
    width = seen.shape[1]
    for row in range(len(seen)):
        span = range(row * width, (row + 1) * width, _SPAN)
        sums = products = splat(np.float32(0), _SPAN)
        for at in span:
            sums += load(gradient, at, _SPAN)
            products += load(gradient, at, _SPAN) * real(load(seen, at, _SPAN))
        mean, along = total(sums) / width, total(products) * step * step / width
        for at in span:
            across = load(gradient, at, _SPAN) - mean - real(load(seen, at, _SPAN)) * along
            store(gradient, at, across * scales[row] + load(around, at, _SPAN))


@bare_kernel
def _all_products(rows: Int32s, table: Int32s, step: float, bias: Float32s, out: Float32s) -> None:
    """Two rows at a time. `table` is a `pair_table`."""
    pairs, units = rows.shape[1], out.shape[1]
    for first in range(0, len(rows), _TILE):
        for unit in range(0, units, _HALF):
            for row in range(first, minimum(first + _TILE, len(rows)), 2):
                other = minimum(row + 1, len(rows) - 1)
                a = b = splat(np.int32(0), _HALF)
                for pair in range(pairs):
                    weights = load(table, unit * pairs + pair * _HALF, _HALF)
                    a = multiply_add(a, weights, item(rows, row * pairs + pair))
                    b = multiply_add(b, weights, item(rows, other * pairs + pair))
                store(out, row * units + unit, real(a) * step + load(bias, unit, _HALF))
                store(out, other * units + unit, real(b) * step + load(bias, unit, _HALF))


def all_products(rows: Rounded, table: Rounded, bias: Float32s) -> Float32s:
    """`rows @ table.T + bias`."""
    count = len(bias)
    units = -(-count // _HALF) * _HALF
    grouped = pair_table(np.resize(table.whole, (units, table.whole.shape[1])), _HALF)
    out = aligned((len(rows.whole), units), np.float32, None)
    _all_products(rows.whole.view(np.int32), grouped, rows.step * table.step, np.resize(bias, units), out)
    return out[:, :count]


@bare_kernel
def _list_entries(dense: Float32s, floor: float, starts: Int32s, columns: Int32s, values: Float32s) -> None:
    count = 0
    for row in range(len(dense)):
        for column in range(dense.shape[1]):
            value = dense[row, column]
            store(columns, count, splat(np.int32(column), 1))
            store(values, count, splat(value, 1))
            count += (value != 0) & (value > floor)
        starts[row + 1] = count
    store(columns, count, splat(np.int32(0), _LANES))
    store(values, count, splat(np.float32(0), _LANES))


def entries_of(dense: Float32s, floor: float = -np.inf) -> tuple[Entries, Float32s]:
    """The entries that are above `floor` and not zero, and their values."""
    starts, columns = np.zeros(len(dense) + 1, np.int32), np.empty(dense.size + _LANES, np.int32)
    _list_entries(dense, float(floor), starts, columns, values := np.empty(len(columns), np.float32))
    return Entries(starts, columns[: starts[-1] + _LANES]), values[: starts[-1] + _LANES]


@bare_kernel
def _products_at(starts: Int32s, columns: Int32s, rows: Int32s, table: Int32s, step: float, out: Float32s) -> None:
    """Four entries at a time. Those past the end of a row are written again with the next."""
    pairs = rows.shape[1]
    for row in range(len(rows)):
        for entry in range(starts[row], starts[row + 1], 4):
            one, two = item(columns, entry) * pairs, item(columns, entry + 1) * pairs
            three, four = item(columns, entry + 2) * pairs, item(columns, entry + 3) * pairs
            a = b = c = d = splat(np.int32(0), 16)
            for part in range(pairs >> 4):
                at = part << 4
                given = load(rows, row * pairs + at, 16)
                a = multiply_add(a, given, load(table, one + at, 16))
                b = multiply_add(b, given, load(table, two + at, 16))
                c = multiply_add(c, given, load(table, three + at, 16))
                d = multiply_add(d, given, load(table, four + at, 16))
            store(out, entry, real(totals((a, b, c, d))) * step)
    store(out, starts[len(rows)], splat(np.float32(0), _LANES))


def products_at(entries: Entries, rows: Rounded, table: Rounded) -> Float32s:
    """The values of `rows @ table.T` at the entries."""
    out = np.empty(len(entries.columns), np.float32)
    _products_at(*entries, rows.whole.view(np.int32), table.whole.view(np.int32), rows.step * table.step, out)
    return out


@bare_kernel
def _transpose(starts: Int32s, columns: Int32s, width: int, ends: Int32s, rows: Int32s, order: Int32s) -> None:
    """A counting sort. `ends` counts from two places on, then moves up one place, and so ends as the new starts."""
    for row in range(len(starts) - 1):
        first = row // _TILE * width + 2
        for entry in range(starts[row], starts[row + 1]):
            place = first + item(columns, entry)
            store(ends, place, load(ends, place, 1) + 1)
    for place in range(1, len(ends)):
        ends[place] += ends[place - 1]
    for row in range(len(starts) - 1):
        first = row // _TILE * width + 1
        for entry in range(starts[row], starts[row + 1]):
            place = first + item(columns, entry)
            end = item(ends, place)
            store(ends, place, splat(end, 1) + 1)
            store(rows, end, splat(np.int32(row), 1))
            store(order, end, splat(np.int32(entry), 1))


def transposed(entries: Entries, width: int) -> tuple[Entries, Int32s]:
    """The transposes of the matrix's tiles, one below another, and the order in which they take its values."""
    ends = np.zeros(-(-(len(entries.starts) - 1) // _TILE) * width + 2, np.int32)
    rows, order = np.zeros((2, len(entries.columns)), np.int32)
    _transpose(*entries, width, ends, rows, order)
    return Entries(ends[:-1], rows), order


@bare_kernel
def _take(values: Float32s, places: Int32s, out: Float32s) -> None:
    for i in range(len(out)):
        out[i] = item(values, item(places, i))


def taken(values: Float32s, places: Int32s) -> Float32s:
    """`values[places]`, where NumPy would first widen and check them."""
    _take(values, places, out := np.empty(len(places), np.float32))
    return out


@inlined
def _masked(values: Float32s, at: int, end: int) -> Vector:
    return load(values, at, _LANES) * real(load(_PLACES, 0, _LANES) < end - at)


@inlined
def _round_row(values: Float32s, start: int, end: int, out: Int16s, first: int) -> tuple[float, float]:
    """Write a row's values and then zeros, and return their step and their sum."""
    sums = sizes = splat(np.float32(0), _LANES)
    for at in range(start, end, _LANES):
        some = _masked(values, at, end)
        sums, sizes = sums + some, sizes + maximum(some, 0 - some)
    step = (total(sizes) + 1e-30) / _LENGTH
    for at in range(start, end, _LANES):
        store(out, first + at - start, _shorts(_masked(values, at, end) * (1 / step)))
    return step, total(sums)


@inlined
def _paired(table: Int16s, one: int, other: int) -> Vector:
    return reinterpret(_in_pairs(join(load(table, one, _HALF), load(table, other, _HALF))), np.int32)


@bare_kernel
def _add_product(
    starts: Int32s, columns: Int32s, values: Float32s, table: Int16s, step: float, out: Float32s, sums: Float32s,
    shorts: Int16s, pairs: Int32s, steps: Float32s,
) -> None:  # fmt: skip
    """As many rows at a time as there are `steps`, strip by strip. `pairs` is a view of `shorts`."""
    width, count = out.shape[1], len(starts) - 1
    for first in range(0, count, len(steps)):
        rows, target, at = minimum(len(steps), count - first), first % len(out), 0
        for i in range(rows):
            steps[i], added = _round_row(values, starts[first + i], starts[first + i + 1], shorts, at)
            sums[target + i] += added
            at += (starts[first + i + 1] - starts[first + i] + 1) & -2
        for strip in range(0, width, STRIP):
            at = 0
            for i in range(rows):
                start, end = item(starts, first + i), item(starts, first + i + 1)
                low = high = splat(np.int32(0), _HALF)
                for pair in range((end - start + 1) >> 1):
                    one = item(columns, start + 2 * pair) * width + strip
                    other = item(columns, start + 2 * pair + 1) * width + strip
                    low = multiply_add(low, _paired(table, one, other), item(pairs, at + pair))
                    high = multiply_add(high, _paired(table, one + _HALF, other + _HALF), item(pairs, at + pair))
                at += (end - start + 1) >> 1
                place, whole = (target + i) * width + strip, join(_in_order(low), _in_order(high))
                store(out, place, load(out, place, STRIP) + real(whole) * (item(steps, i) * step))


def add_product(entries: Entries, values: Float32s, table: Rounded, out: Float32s) -> Float32s:
    """`out += sparse @ table`, and the sums of the sparse rows. The tiles of a `transposed` matrix are added up."""
    rows = len(out) if len(entries.starts) - 1 > len(out) else _TILE
    shorts, sums = np.empty((len(values) + rows) & -2, np.int16), np.zeros(len(out), np.float32)
    _add_product(*entries, values, *table, out, sums, shorts, shorts.view(np.int32), np.empty(rows, np.float32))
    return sums
