"""The layers of the forward pass, for four boards at a time.

Two inputs in three are zero, and most gates are shut. Rows that are zero for all four boards are skipped, which changes
no sum: `up` computes only the live rows, and `stem` and `down` read only those. The state is [boards, units]; inputs
and hidden units are [rows, boards]. The `depth` is a constant in each kernel, so its tests cost nothing.
"""

import numpy as np

from bgai.net.architecture import Float32s, Int32s
from bgai.net.forward.layers import Layers, in_pairs
from bgai.net.forward.products import add_products, add_word, first_sums, span_of_units, values_of
from bgai.net.forward.rounding import (
    BYTES,
    GROUP,
    RUN,
    SHORTS,
    SPAN,
    Scaling,
    four_times,
    pack_rows,
    pack_state,
    size_of,
    steps_for,
)
from bgai.net.inputs.lanes import LANES
from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.simd import (
    ROUNDER,
    Vector,
    bits,
    item,
    join,
    load,
    maximum,
    minimum,
    quarter_totals,
    real,
    reinterpret,
    rounded,
    shuffling,
    splat,
    store,
)

Work = tuple[Float32s, Float32s, Int32s, Int32s, Int32s]  # scratch: gates, live rows' values, packed, sums, live rows

_HALF_SPAN = SPAN // 2
_SET_BITS = np.array([sorted(range(8), key=lambda bit: ~mask >> bit & 1) for mask in range(256)], np.int32)
_BIT_COUNTS = np.array([mask.bit_count() for mask in range(256)], np.int8)

_first_eight = shuffling(range(8))
_by_unit = shuffling([board * SPAN + unit for unit in range(SPAN) for board in range(GROUP)])
_for_each_board = shuffling([*range(RUN)] * GROUP)
_words_in_turn = shuffling([row * RUN + word for word in range(RUN) for row in range(4)])
_bytes_in_turn = shuffling([16 * word + 4 * row + byte for word in range(RUN) for byte in range(4) for row in range(4)])


@inlined
def _sigmoid(logit: Vector) -> Vector:
    power = minimum(maximum(logit * -1.4426950409, -60), 60)
    whole = rounded(power)
    rest = power - (reinterpret(whole, np.float32) - ROUNDER)
    series = 1 + rest * (0.69314718 + rest * (0.24022651 + rest * (0.05550411 + rest * (0.0096181 + rest * 0.0013334))))
    return 1 / (1 + series * reinterpret((whole + 127) << 23, np.float32))


@inlined
def _write_gates(gate: Layers, block: int, runs: int, scaling: Scaling, depth: int, work: Work) -> int:
    """List the rows whose gate is open for any of the boards, and return their number."""
    gates, _, packed, _, live = work
    count, units = 0, gate[1].shape[1]
    for row in range(0, units, SPAN):
        a, b, c, d = span_of_units(gate, block * units + row, runs, packed, scaling, depth)
        store(gates, row * GROUP, _by_unit(maximum(join(join(a, b), join(c, d)), 0)))
        opened = bits(maximum(maximum(a, b), maximum(c, d)) > 0)
        for eight in range(0, SPAN, 8):
            mask = opened >> eight & 255
            store(live, count, load(_SET_BITS, 8 * mask, 8) + (row + eight))
            count += item(_BIT_COUNTS, mask)
    store(live, count, splat(np.int32(0), 8))
    return count


@inlined
def _write_hidden(
    up: Layers, block: int, runs: int, count: int, scaling: Scaling, coarse: bool, depth: int, work: Work
) -> Vector:
    """Write the live rows' gates times their ups, and return the steps that suit them. The weights are `by_unit`."""
    (weights, scales, biases), (gates, rows, packed, sums, live) = up, work
    first, words = block * scales.shape[1], runs * RUN
    for i in range(0, count, 4):
        one, two = (first + item(live, i)) * words, (first + item(live, i + 1)) * words
        three, four = (first + item(live, i + 2)) * words, (first + item(live, i + 3)) * words
        a = b = c = d = splat(np.int32(0), SPAN)
        for run in range(runs):
            inputs, at = load(packed, run * SPAN, SPAN), run * RUN
            a = add_products(a, _for_each_board(load(weights, one + at, RUN)), inputs, depth)
            b = add_products(b, _for_each_board(load(weights, two + at, RUN)), inputs, depth)
            c = add_products(c, _for_each_board(load(weights, three + at, RUN)), inputs, depth)
            d = add_products(d, _for_each_board(load(weights, four + at, RUN)), inputs, depth)
        store(sums, i * GROUP, quarter_totals((a, b, c, d)) + four_times(scaling[1]))
    squares = largest = splat(np.float32(0), GROUP)
    for i in range(count):  # in a loop of its own, or the products above would wait for it
        row = item(live, i)
        ups = real(load(sums, i * GROUP, GROUP)) * scaling[0] * item(scales, first + row) + item(biases, first + row)
        values = load(gates, row * GROUP, GROUP) * ups
        store(rows, i * GROUP, values)
        squares, largest = squares + values * values, maximum(largest, size_of(values))
    return steps_for(squares, largest, coarse)


@inlined
def _word_of_rows(weights: Int32s, live: Int32s, i: int, at: int, depth: int) -> Vector:
    """Some live rows' weights for a span of units, interleaved so that each unit has one word."""
    one, two = item(live, i) + at, item(live, i + 1) + at
    if depth == SHORTS:
        both = join(load(weights, one, _HALF_SPAN), load(weights, two, _HALF_SPAN))
        return reinterpret(in_pairs(reinterpret(both, np.int16)), np.int32)
    three, four = item(live, i + 2) + at, item(live, i + 3) + at
    first_two = join(load(weights, one, RUN), load(weights, two, RUN))
    words = _words_in_turn(join(first_two, join(load(weights, three, RUN), load(weights, four, RUN))))
    return reinterpret(_bytes_in_turn(reinterpret(words, np.int8)), np.int32)


@inlined
def _add_live_rows(
    layers: Layers,
    layer: int,
    inputs: int,
    count: int,
    steps: Vector,
    depth: int,
    work: Work,
    state: Float32s,
    first: int,
) -> None:
    """Add a layer on the live rows to the state. The weights are `by_input`."""
    _, rows, packed, _, live = work
    width, scaling = state.shape[1], pack_rows(rows, count, steps, depth, packed)
    for i in range(0, count + 3, 8):
        store(live, i, (load(live, i, 8) + layer * inputs) * (width // depth))
    for span in range(width // SPAN):
        sums = first_sums(scaling)
        for word in range((count + depth - 1) // depth):
            weights = _word_of_rows(layers[0], live, word * depth, span * (SPAN // depth), depth)
            sums = add_word(sums, weights, packed, GROUP * word, 1, depth)
        at = first * width + span * SPAN
        for values in values_of(sums, scaling, layers, layer * width + span * SPAN):
            store(state, at, values + load(state, at, SPAN))
            at += width


@bare_kernel
def write_stem(inputs: Float32s, state: Float32s, residual: bool, stem: Layers, work: Work) -> None:
    _, rows, _, _, live = work
    width, size = state.shape[1], inputs.shape[1]
    for first in range(0, len(state), GROUP):
        start, count, squares = first // LANES * size * LANES + first % LANES, 0, splat(np.float32(0), GROUP)
        for row in range(size):
            values = load(inputs, start + row * LANES, GROUP)
            store(live, count, splat(np.int32(row), 1))
            store(rows, count * GROUP, values)
            count += bits(values != 0) != 0
            squares += values * values
        store(live, count, splat(np.int32(0), 8))
        span = range(first * width, (first + GROUP) * width, SPAN)
        for at in span:
            store(state, at, splat(np.float32(0), SPAN))
        _add_live_rows(stem, 0, size, count, steps_for(squares, squares, False), SHORTS, work, state, first)
        if not residual:
            for at in span:
                store(state, at, _sigmoid(load(state, at, SPAN)))


@inlined
def _add_blocks(
    state: Float32s, units: int, coarse: bool, depth: int, gate: Layers, up: Layers, down: Layers, work: Work
) -> None:
    """Block by block, so that the weights in use stay in the cache."""
    (blocks, hidden), runs = gate[1].shape, state.shape[1] // (depth * RUN)
    for block in range(blocks):
        for first in range(0, len(state), GROUP):
            scaling = pack_state(state, first, units, True, coarse, depth, work[2])
            count = _write_gates(gate, block, runs, scaling, depth, work)
            steps = _write_hidden(up, block, runs, count, scaling, coarse, depth, work)
            _add_live_rows(down, block, hidden, count, steps, depth, work, state, first)


@bare_kernel
def add_blocks(state: Float32s, units: int, coarse: bool, gate: Layers, up: Layers, down: Layers, work: Work) -> None:
    _add_blocks(state, units, coarse, SHORTS, gate, up, down, work)


@bare_kernel
def add_blocks_in_bytes(state: Float32s, units: int, gate: Layers, up: Layers, down: Layers, work: Work) -> None:
    _add_blocks(state, units, True, BYTES, gate, up, down, work)


@bare_kernel
def write_head(state: Float32s, units: int, residual: bool, head: Layers, packed: Int32s, out: Float32s) -> None:
    """`out` has a row for each of the state's, and eight columns."""
    for first in range(0, len(state), GROUP):
        scaling, at = pack_state(state, first, units, residual, False, SHORTS, packed), first * out.shape[1]
        for logits in span_of_units(head, 0, state.shape[1] // (SHORTS * RUN), packed, scaling, SHORTS):
            store(out, at, _sigmoid(_first_eight(logits)))
            at += out.shape[1]
