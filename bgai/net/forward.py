"""The net's forward pass in 16-bit integers, for four boards at a time.

Each layer scales every board's inputs and every unit's weights to the length 32,000. No sum can then overflow, the
rounding error is near one part in 10,000, and a board's value does not depend on the rest of its batch.

Two inputs in three are zero, and three gates in four are shut. Rows that are zero for all four boards are skipped,
which changes no sum: `up` computes only the live rows, and `stem` and `down` read only those. The processor cannot
foresee which, so they are prefetched. The state is [boards, units]; inputs and hidden units are [rows, boards].
"""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from bgai.net.architecture import NORM_EPSILON, Architecture, Float32s, Int16s, Int32s, Weights
from bgai.net.inputs.encoding import write_inputs
from bgai.net.inputs.lanes import LANES
from bgai.rules.board import Boards
from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.simd import (
    REGISTER_BYTES,
    ROUNDER,
    Vector,
    aligned,
    bits,
    item,
    join,
    lane,
    load,
    maximum,
    minimum,
    multiply_add,
    pair_table,
    pairing,
    prefetch,
    real,
    reinterpret,
    rounded,
    shuffling,
    splat,
    square_root,
    store,
    totals,
)

Layers = tuple[Int16s, Float32s, Float32s]  # some layers of one shape, and each unit's step and bias

_LENGTH = 32000
_GROUP = 4  # boards computed together
_SPAN = REGISTER_BYTES // 2  # int16 values in a register: layers are padded to a multiple
_HALF_SPAN, _TWO_SPANS = _SPAN // 2, 2 * _SPAN
_CHUNK = 1024  # boards encoded at a time

_FIRST_OF_EACH = np.tile(np.array([1, 0], np.float32), _GROUP)

_neighbours = shuffling([1, 0, 3, 2, 5, 4, 7, 6])
_evens = shuffling([0, 2, 4, 6])
_first_half, _second_half = shuffling(range(4)), shuffling(range(4, 8))
_low_halves = shuffling(range(0, 2 * _SPAN, 2))
_by_unit = shuffling([board * _SPAN + unit for unit in range(_SPAN) for board in range(_GROUP)])
_in_pairs, _PAIRED_ORDER = pairing(_SPAN)


@inlined
def _sigmoid(logit: Vector) -> Vector:
    power = minimum(maximum(logit * -1.4426950409, -60), 60)
    whole = rounded(power)
    rest = power - (reinterpret(whole, np.float32) - ROUNDER)
    series = 1 + rest * (0.69314718 + rest * (0.24022651 + rest * (0.05550411 + rest * (0.0096181 + rest * 0.0013334))))
    return 1 / (1 + series * reinterpret((whole + 127) << 23, np.float32))


@inlined
def _list_live(rows: Float32s, column: int, live: Int32s) -> int:
    """List the rows that are not zero, the last of them twice, and return their number."""
    count = 0
    for row in range(len(rows)):
        store(live, count, splat(np.int32(row), 1))
        count += bits(load(rows, row * rows.shape[1] + column, _GROUP) != 0) != 0
    live[count] = item(live, maximum(count - 1, 0))
    return count


@inlined
def _pack_rows(rows: Float32s, column: int, live: Int32s, count: int, packed: Int32s) -> Vector:
    """Round the live rows to int16, two to an int32, and return the size of each board's step."""
    stride = rows.shape[1]
    squares = splat(np.float32(0), 8)
    for pair in range(len(rows) >> 1):
        at = 2 * pair * stride + column
        both = join(load(rows, at, _GROUP), load(rows, at + stride, _GROUP))
        squares += both * both
    steps = square_root(_first_half(squares) + _second_half(squares) + 1e-20) / _LENGTH
    scales = 1 / steps
    for pair in range((count + 1) >> 1):
        low = rounded(load(rows, item(live, 2 * pair) * stride + column, _GROUP) * scales)
        high = rounded(load(rows, item(live, 2 * pair + 1) * stride + column, _GROUP) * scales)
        store(packed, pair * _GROUP, low & 0xFFFF | high << 16 & -(2 * pair + 1 < count))
    return steps


@inlined
def _two_of_each(state: Float32s, at: int) -> Vector:
    width = state.shape[1]
    return join(
        join(load(state, at, 2), load(state, at + width, 2)),
        join(load(state, at + 2 * width, 2), load(state, at + 3 * width, 2)),
    )


@inlined
def _pack_state(state: Float32s, first: int, units: int, normalise: bool, packed: Int32s) -> Vector:
    """Round four boards' states to int16, and return the size of each one's step."""
    width = state.shape[1]
    start = first * width
    means = squares = splat(np.float32(0), 8)  # for each board, over its even units and over its odd ones
    if normalise:
        for pair in range((units + 1) >> 1):  # the padding is zero
            means += _two_of_each(state, start + 2 * pair)
        means = (means + _neighbours(means)) / units
    for pair in range(units >> 1):
        centred = _two_of_each(state, start + 2 * pair) - means
        squares += centred * centred
    if units & 1:
        centred = (_two_of_each(state, start + units - 1) - means) * load(_FIRST_OF_EACH, 0, 8)
        squares += centred * centred
    squares += _neighbours(squares)
    steps = square_root(squares + 1e-20) / _LENGTH
    scales = 1 / steps
    for board in range(_GROUP):
        mean, scale = lane(means, 2 * board), lane(scales, 2 * board)
        for at in range(board * width, (board + 1) * width, _SPAN):
            whole = rounded((load(state, start + at, _SPAN) - mean) * scale)
            store(packed, at >> 1, reinterpret(_low_halves(reinterpret(whole, np.int16)), np.int32))
    return _evens(steps / square_root(squares / units + NORM_EPSILON) if normalise else steps)


@inlined
def _add_products(sums: Any, weights: Vector, packed: Int32s, at: int, stride: int) -> Any:
    """Add one pair of inputs of each board to its sums for a span of units."""
    pairs = reinterpret(weights, np.int32)
    return (
        multiply_add(sums[0], pairs, item(packed, at)),
        multiply_add(sums[1], pairs, item(packed, at + stride)),
        multiply_add(sums[2], pairs, item(packed, at + 2 * stride)),
        multiply_add(sums[3], pairs, item(packed, at + 3 * stride)),
    )


@inlined
def _values(sums: Any, steps: Vector, layers: Layers, unit: int) -> Any:
    scale, bias = load(layers[1], unit, _SPAN), load(layers[2], unit, _SPAN)
    return (
        real(sums[0]) * lane(steps, 0) * scale + bias,
        real(sums[1]) * lane(steps, 1) * scale + bias,
        real(sums[2]) * lane(steps, 2) * scale + bias,
        real(sums[3]) * lane(steps, 3) * scale + bias,
    )


@inlined
def _add_live_rows(
    layers: Layers, layer: int, live: Int32s, count: int, packed: Int32s, steps: Vector, state: Float32s, first: int
) -> None:
    """Add a layer to the state. Its weights are [inputs, units]."""
    weights, width, zero = layers[0], state.shape[1], splat(np.int32(0), _SPAN)
    for i in range(count + 1):
        live[i] = (layer * weights.shape[1] + live[i]) * width
    for unit in range(0, width, _SPAN):
        sums = zero, zero, zero, zero
        for pair in range((count + 1) >> 1):
            one, other = item(live, 2 * pair) + unit, item(live, 2 * pair + 1) + unit
            both = _in_pairs(join(load(weights, one, _SPAN), load(weights, other, _SPAN)))
            prefetch(weights, (other if unit & _SPAN else one) + _TWO_SPANS)
            sums = _add_products(sums, both, packed, _GROUP * pair, 1)
        at = first * width + unit
        for values in _values(sums, steps, layers, layer * width + unit):
            store(state, at, values + load(state, at, _SPAN))
            at += width


@inlined
def _write_all_rows(layers: Layers, layer: int, packed: Int32s, steps: Vector, floor: float, out: Float32s) -> None:
    """A layer on the state, raised to `floor`. Its weights are a `pair_table`."""
    weights, zero = layers[0], splat(np.int32(0), _SPAN)
    units, pairs = weights.shape[1], weights.shape[2] >> 1
    for row in range(0, units, _SPAN):
        sums, unit = (zero, zero, zero, zero), layer * units + row
        for pair in range(pairs):
            sums = _add_products(
                sums, load(weights, 2 * (unit * pairs + pair * _SPAN), _TWO_SPANS), packed, pair, pairs
            )
        a, b, c, d = _values(sums, steps, layers, unit)
        store(out, row * _GROUP, _by_unit(maximum(join(join(a, b), join(c, d)), floor)))


@inlined
def _scale_live_rows(
    layers: Layers, layer: int, live: Int32s, count: int, packed: Int32s, steps: Vector, sums: Int32s, rows: Float32s
) -> None:
    """Multiply the live rows by a layer on the state. Its weights are [units, inputs]."""
    weights, scales, biases = layers
    first, pairs = layer * weights.shape[1], weights.shape[2] >> 1
    for i in range(0, count, 2):
        one, other = (first + item(live, i)) * pairs, (first + item(live, i + 1)) * pairs
        ahead = minimum(i + 2, count - 1)
        next_one, next_other = (first + item(live, ahead)) * pairs, (first + item(live, ahead + 1)) * pairs
        a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = splat(np.int32(0), _HALF_SPAN)
        for part in range(pairs // _HALF_SPAN):
            at = _HALF_SPAN * part
            prefetch(weights, 2 * (next_one + at))
            prefetch(weights, 2 * (next_other + at))
            a = reinterpret(load(weights, 2 * (one + at), _SPAN), np.int32)
            b = reinterpret(load(weights, 2 * (other + at), _SPAN), np.int32)
            board = load(packed, at, _HALF_SPAN)
            a0, b0 = multiply_add(a0, board, a), multiply_add(b0, board, b)
            board = load(packed, at + pairs, _HALF_SPAN)
            a1, b1 = multiply_add(a1, board, a), multiply_add(b1, board, b)
            board = load(packed, at + 2 * pairs, _HALF_SPAN)
            a2, b2 = multiply_add(a2, board, a), multiply_add(b2, board, b)
            board = load(packed, at + 3 * pairs, _HALF_SPAN)
            a3, b3 = multiply_add(a3, board, a), multiply_add(b3, board, b)
        store(sums, i * _GROUP, totals((a0, a1, a2, a3, b0, b1, b2, b3)))
    for i in range(count):  # in a loop of its own, or the products above would wait for it
        row = item(live, i)
        values = real(load(sums, i * _GROUP, _GROUP)) * steps * item(scales, first + row) + item(biases, first + row)
        store(rows, row * _GROUP, load(rows, row * _GROUP, _GROUP) * values)


@bare_kernel
def _forward(
    inputs: Float32s, out: Float32s, units: int, residual: bool,
    stem: Layers, gate: Layers, up: Layers, down: Layers, head: Layers,
    state: Float32s, hidden: Float32s, packed: Int32s, sums: Int32s, live: Int32s,
) -> None:  # fmt: skip
    """Layer by layer, so that the weights in use stay in the cache."""
    width = state.shape[1]
    for first in range(0, len(out), _GROUP):
        tile, column = inputs[first // LANES], first % LANES
        span = range(first * width, (first + _GROUP) * width, _SPAN)
        for at in span:
            store(state, at, splat(np.float32(0), _SPAN))
        count = _list_live(tile, column, live)
        _add_live_rows(stem, 0, live, count, packed, _pack_rows(tile, column, live, count, packed), state, first)
        if not residual:
            for at in span:
                store(state, at, _sigmoid(load(state, at, _SPAN)))
    for block in range(len(gate[0])):
        for first in range(0, len(out), _GROUP):
            steps = _pack_state(state, first, units, residual, packed)
            _write_all_rows(gate, block, packed, steps, 0.0, hidden)
            count = _list_live(hidden, 0, live)
            _scale_live_rows(up, block, live, count, packed, steps, sums, hidden)
            _add_live_rows(down, block, live, count, packed, _pack_rows(hidden, 0, live, count, packed), state, first)
    for first in range(0, len(out), _GROUP):
        _write_all_rows(head, 0, packed, _pack_state(state, first, units, residual, packed), -np.inf, hidden)
        for unit in range(out.shape[1]):
            chances = _sigmoid(load(hidden, unit * _GROUP, _GROUP))
            for board in range(minimum(_GROUP, len(out) - first)):
                out[first + board, unit] = lane(chances, board)


def _padded(size: int) -> int:
    return -(-size // _SPAN) * _SPAN


def _by_pair(whole: Int16s) -> Int16s:
    return pair_table(whole.reshape(-1, whole.shape[2]), _SPAN).view(np.int16).reshape(whole.shape)


def _by_input(whole: Int16s) -> Int16s:
    """[layers, inputs, units], with the units so placed that `_in_pairs` puts them back in order."""
    layers, units, inputs = whole.shape
    spans = whole.reshape(layers, units // _SPAN, _SPAN, inputs)[:, :, _PAIRED_ORDER.argsort()]
    return spans.reshape(whole.shape).transpose(0, 2, 1)


def _layers(
    weights: Weights, names: list[str], units: int, inputs: int, layout: Callable[[Int16s], Int16s] | None = None
) -> Layers:
    whole = np.zeros((len(names), units, inputs), np.int16)
    steps, biases = np.zeros((2, len(names), units), np.float32)
    for i, name in enumerate(names):
        weight = weights[f"{name}.weight"]
        scale = (_LENGTH / np.sqrt((weight * weight).sum(axis=1, dtype=np.float64) + 1e-30)).astype(np.float32)
        whole[i, : len(weight), : weight.shape[1]] = np.rint(weight * scale[:, None])
        steps[i, : len(weight)], biases[i, : len(weight)] = 1 / scale, weights[f"{name}.bias"]
    stored = layout(whole) if layout else whole
    return aligned(stored.shape, np.int16, stored), steps, biases


@lru_cache(maxsize=16)
def _scratch(thread: int, inputs: int, width: int, hidden: int) -> tuple[Float32s, tuple]:
    """Kept between calls, since fresh memory would cost an eighth of the time in page faults."""
    state, rows = aligned((_CHUNK, width), np.float32), aligned((hidden, _GROUP), np.float32)
    words = aligned((3, _GROUP * _padded(max(inputs, width, hidden))), np.int32)
    return aligned((_CHUNK // LANES, inputs, LANES), np.float32), (state, rows, *words)


class IntegerForward:
    """Boards to the net's sigmoid outputs."""

    def __init__(self, architecture: Architecture, weights: Weights) -> None:
        self._architecture, self._weights, self._outputs = architecture, weights, architecture.outputs
        inputs, width, hidden = (
            weights["stem.weight"].shape[1],
            _padded(architecture.width),
            _padded(architecture.hidden),
        )
        blocks = [f"blocks.{i}" for i in range(architecture.blocks)]
        self._net: tuple = (
            _layers(weights, ["stem"], width, inputs, _by_input),
            _layers(weights, [f"{block}.gate" for block in blocks], hidden, width, _by_pair),
            _layers(weights, [f"{block}.up" for block in blocks], hidden, width),
            _layers(weights, [f"{block}.down" for block in blocks], width, hidden, _by_input),
            _layers(weights, ["head"], _padded(self._outputs), width, _by_pair),
        )
        self._sizes = inputs, width, hidden

    def __reduce__(self) -> tuple:
        """The layout is for this processor, so a copy makes its own."""
        return IntegerForward, (self._architecture, self._weights)

    def __call__(self, boards: Boards) -> Float32s:
        shape, out = self._architecture, np.empty((len(boards), self._outputs), np.float32)
        inputs, scratch = _scratch(threading.get_ident(), *self._sizes)
        for start in range(0, len(boards), _CHUNK):
            part = slice(start, start + _CHUNK)
            write_inputs(boards[part], (shape.encoding,), inputs)
            _forward(inputs, out[part], shape.width, shape.kind == "residual", *self._net, *scratch)
        return out
