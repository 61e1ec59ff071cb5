"""Rounding a layer's inputs to whole numbers, with a step for each board, so that no value depends on its batch.

A fine step gives the inputs the length 32,000: no sum can then overflow, and the error is near one part in 10,000.
A coarse step makes the largest input 127. The numbers are packed in words of 32 bits: two to a word, or four if they
are coarse and the processor multiplies bytes. That count is the `depth`.
"""

from typing import Any

import numpy as np

from bgai.net.architecture import NORM_EPSILON, Float32s, Int32s
from bgai.rules.compiler import inlined
from bgai.rules.simd import (
    BYTE_OFFSET,
    REGISTER_BYTES,
    Vector,
    join,
    lane,
    load,
    maximum,
    multiply_add_bytes,
    quarter_totals,
    reinterpret,
    rounded,
    shuffling,
    splat,
    square_root,
    store,
)

Scaling = Any  # for each of four boards, the size of its step, and the number from which its sums start

LENGTH, LARGEST_BYTE = 32000, 127
SHORTS, BYTES = 2, 4  # depths
GROUP = 4  # boards computed together
SPAN = REGISTER_BYTES // 2  # int16 values in a register: layers are padded to a multiple
RUN = SPAN // GROUP  # a packed state has so many words of one board, then as many of the next
OFFSETS = np.full(4, BYTE_OFFSET, np.uint8).view(np.int32)[0]

four_times = shuffling([*range(GROUP)] * 4)
_first_four = shuffling(range(4))
_low_halves, _low_bytes = shuffling(range(0, 2 * SPAN, 2)), shuffling(range(0, 4 * SPAN, 4))
_first_run, _second_run = shuffling(range(RUN)), shuffling(range(RUN, 2 * RUN))
# From four rows of four boards.
_shorts_by_board = shuffling([2 * (4 * row + 4 * i + board) for row in (0, 2) for board in range(4) for i in range(2)])
_bytes_by_board = shuffling([4 * (4 * row + board) for board in range(4) for row in range(4)])
# The two halves of each board's 16, 8, 4 or 2 lanes.
_lows_16, _highs_16, _lows_8, _highs_8, _lows_4, _highs_4, _lows_2, _highs_2 = (
    shuffling([at for at in range(GROUP * lanes) if at % lanes // (lanes // 2) == half])
    for lanes in (16, 8, 4, 2)
    for half in range(2)
)


def padded(size: int) -> int:
    return -(-size // SPAN) * SPAN


@inlined
def size_of(values: Vector) -> Vector:
    return reinterpret(reinterpret(values, np.int32) & 0x7FFFFFFF, np.float32)


@inlined
def steps_for(squares: Vector, largest: Vector, coarse: bool) -> Vector:
    return (largest + 1e-20) * (1 / LARGEST_BYTE) if coarse else square_root(squares + 1e-20) * (1 / LENGTH)


@inlined
def _measure(state: Float32s, first: int) -> tuple[Vector, Vector]:
    """Each board's sum of squares, and its largest size. Every processor adds in 16 lanes, so that all round alike."""
    width = state.shape[1]
    squares = largest = splat(np.float32(0), 64)
    for at in range(first * width, (first + 1) * width, 16):
        a, b = load(state, at, 16), load(state, at + width, 16)
        some = join(join(a, b), join(load(state, at + 2 * width, 16), load(state, at + 3 * width, 16)))
        squares, largest = squares + some * some, maximum(largest, size_of(some))
    sums_8, most_8 = _lows_16(squares) + _highs_16(squares), maximum(_lows_16(largest), _highs_16(largest))
    sums_4, most_4 = _lows_8(sums_8) + _highs_8(sums_8), maximum(_lows_8(most_8), _highs_8(most_8))
    sums_2, most_2 = _lows_4(sums_4) + _highs_4(sums_4), maximum(_lows_4(most_4), _highs_4(most_4))
    return _lows_2(sums_2) + _highs_2(sums_2), maximum(_lows_2(most_2), _highs_2(most_2))


@inlined
def pack_state(
    state: Float32s, first: int, units: int, normalise: bool, coarse: bool, depth: int, packed: Int32s
) -> Scaling:
    """Round four rows of [boards, units]. A state that is normalised must have the mean 0."""
    squares, largest = _measure(state, first)
    width, steps = state.shape[1], steps_for(squares, largest, coarse)
    scales, offsets, starts = 1 / steps, splat(np.int32(0), SPAN), splat(np.int32(0), GROUP)
    for span in range(width // SPAN):
        for board in range(GROUP):
            whole = rounded(load(state, (first + board) * width + span * SPAN, SPAN) * lane(scales, board))
            if depth == BYTES:
                store(packed, span * SPAN + board * RUN, reinterpret(_low_bytes(reinterpret(whole, np.int8)), np.int32))
            else:
                words = reinterpret(_low_halves(reinterpret(whole, np.int16)), np.int32)
                store(packed, 2 * span * SPAN + board * RUN, _first_run(words))
                store(packed, (2 * span + 1) * SPAN + board * RUN, _second_run(words))
    if depth == BYTES and BYTE_OFFSET:
        for at in range(0, width, SPAN):
            offsets = multiply_add_bytes(offsets, splat(OFFSETS, SPAN), load(packed, at, SPAN))
        starts -= _first_four(quarter_totals((offsets, offsets, offsets, offsets)))
    return steps / square_root(squares * (1 / units) + NORM_EPSILON) if normalise else steps, starts


@inlined
def pack_rows(rows: Float32s, count: int, steps: Vector, depth: int, packed: Int32s) -> Scaling:
    """Round the first rows of [rows, boards] to [words, boards], with zeros up to a multiple of four rows."""
    store(rows, count * GROUP, splat(np.float32(0), 16))
    scales, starts = four_times(1 / steps), splat(np.int32(0), GROUP)
    for four in range((count + 3) >> 2):
        whole = rounded(load(rows, 16 * four, 16) * scales)
        if depth == BYTES:
            words = reinterpret(_bytes_by_board(reinterpret(whole, np.int8)), np.int32)
            store(packed, GROUP * four, words)
            starts -= multiply_add_bytes(splat(np.int32(0), GROUP), splat(OFFSETS, GROUP), words)
        else:
            store(packed, 2 * GROUP * four, reinterpret(_shorts_by_board(reinterpret(whole, np.int16)), np.int32))
    return steps, starts
