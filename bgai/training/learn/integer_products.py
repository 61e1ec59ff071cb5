"""Matrix products in whole numbers, for learning. They round as the forward pass does, finely or coarsely.

Matrices are C-contiguous float32. Their rows are a multiple of `SPAN` long, and a multiple of four in number.
"""

import numpy as np

from bgai.net.architecture import Float32s, Int32s
from bgai.net.forward.layers import Layers
from bgai.net.forward.products import add_word, first_sums, span_of_units, values_of
from bgai.net.forward.rounding import BYTES, GROUP, OFFSETS, RUN, SHORTS, SPAN, pack_state, size_of, steps_for
from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.simd import (
    MULTIPLIES_BYTES,
    Vector,
    aligned,
    as_pairs,
    load,
    maximum,
    multiply_add_bytes,
    rounded,
    splat,
    store,
)

Columns = tuple[Int32s, Float32s, Int32s]  # a left factor: its words, and each column's step and first sum


@inlined
def _depth(coarse: bool) -> int:
    return BYTES if coarse and MULTIPLIES_BYTES else SHORTS


@inlined
def _measure_columns(matrix: Float32s, column: int, coarse: bool) -> tuple[Vector, Vector]:
    """The steps and the sums of a span of columns."""
    width = matrix.shape[1]
    sums = squares = largest = splat(np.float32(0), SPAN)
    for at in range(column, matrix.size, 2 * width):
        one, other = load(matrix, at, SPAN), load(matrix, at + width, SPAN)
        sums += one + other
        if coarse:
            largest = maximum(largest, maximum(size_of(one), size_of(other)))
        else:
            squares += one * one + other * other
    return steps_for(squares, largest, coarse), sums


@inlined
def _word_of_columns(matrix: Float32s, at: int, scales: Vector, depth: int) -> Vector:
    """For each of a span of columns, the next few rows in one word."""
    width = matrix.shape[1]
    one, two = rounded(load(matrix, at, SPAN) * scales), rounded(load(matrix, at + width, SPAN) * scales)
    if depth == SHORTS:
        return one & 0xFFFF | two << 16
    three = rounded(load(matrix, at + 2 * width, SPAN) * scales)
    return (
        one & 255 | (two & 255) << 8 | (three & 255) << 16 | rounded(load(matrix, at + 3 * width, SPAN) * scales) << 24
    )


@bare_kernel
def round_right(matrix: Float32s, coarse: bool, right: Layers) -> None:
    """Round a matrix as the right factor of a product, with a step for each column. The biases are left alone."""
    depth, width = _depth(coarse), matrix.shape[1]
    words = len(matrix) // depth
    for column in range(0, width, SPAN):
        steps, _ = _measure_columns(matrix, column, coarse)
        store(right[1], column, steps)
        for word in range(words):
            whole = _word_of_columns(matrix, word * depth * width + column, 1 / steps, depth)
            store(right[0], column * words + word * SPAN, whole ^ OFFSETS if depth == BYTES else as_pairs(whole))


@bare_kernel
def round_left(matrix: Float32s, coarse: bool, left: Columns, sums: Float32s) -> None:
    """Round a matrix whose transpose is the left factor of a product, and add its columns' sums to `sums`."""
    depth, width = _depth(coarse), matrix.shape[1]
    words = len(matrix) // depth
    for column in range(0, width, SPAN):
        (steps, added), starts = _measure_columns(matrix, column, coarse), splat(np.int32(0), SPAN)
        for word in range(words):
            whole = _word_of_columns(matrix, word * depth * width + column, 1 / steps, depth)
            store(left[0], column * words + word * SPAN, whole)
            if depth == BYTES:
                starts -= multiply_add_bytes(splat(np.int32(0), SPAN), splat(OFFSETS, SPAN), whole)
        store(left[1], column, steps)
        store(left[2], column, starts)
        store(sums, column, load(sums, column, SPAN) + added)


@inlined
def _put(values: tuple, out: Float32s, at: int, add: bool) -> None:
    for row in values:
        store(out, at, row + load(out, at, SPAN) if add else row)
        at += out.shape[1]


@inlined
def _multiply(
    matrix: Float32s, right: Layers, coarse: bool, depth: int, packed: Int32s, out: Float32s, add: bool
) -> None:
    for first in range(0, len(matrix), GROUP):
        scaling = pack_state(matrix, first, 1, False, coarse, depth, packed)
        for column in range(0, out.shape[1], SPAN):
            values = span_of_units(right, column, matrix.shape[1] // (depth * RUN), packed, scaling, depth)
            _put(values, out, first * out.shape[1] + column, add)


@bare_kernel
def multiply(matrix: Float32s, right: Layers, coarse: bool, packed: Int32s, out: Float32s, add: bool) -> None:
    """`matrix @ right`, with its biases, written to `out` or added to it. `packed` is scratch for four rows."""
    if _depth(coarse) == BYTES:
        _multiply(matrix, right, coarse, BYTES, packed, out, add)
    else:
        _multiply(matrix, right, coarse, SHORTS, packed, out, add)


@inlined
def _add_product(left: Columns, right: Layers, words: int, depth: int, out: Float32s) -> None:
    for first in range(0, len(out), GROUP):
        scaling, start = (load(left[1], first, GROUP), load(left[2], first, GROUP)), first // SPAN * SPAN * words
        for column in range(0, out.shape[1], SPAN):
            sums = first_sums(scaling)
            for word in range(words):
                weights = load(right[0], column * words + word * SPAN, SPAN)
                sums = add_word(sums, weights, left[0], start + word * SPAN + first % SPAN, 1, depth)
            _put(values_of(sums, scaling, right, column), out, first * out.shape[1] + column, True)


@bare_kernel
def add_product(left: Columns, right: Layers, rows: int, coarse: bool, out: Float32s) -> None:
    """`out += left.T @ right`, where both were rounded from so many rows."""
    if _depth(coarse) == BYTES:
        _add_product(left, right, rows // BYTES, BYTES, out)
    else:
        _add_product(left, right, rows // SHORTS, SHORTS, out)


def room_for_right(rows: int, columns: int) -> Layers:
    steps, biases = aligned((2, 1, columns), np.float32)
    return aligned((rows * columns // SHORTS,), np.int32, None), steps, biases


def room_for_left(rows: int, columns: int) -> Columns:
    words, steps, _ = room_for_right(rows, columns)
    return words, steps, aligned((columns,), np.int32)


def as_right(matrix: Float32s, coarse: bool, biases: Float32s | float = 0) -> Layers:
    right = room_for_right(*matrix.shape)
    round_right(np.ascontiguousarray(matrix), coarse, right)
    right[2][:] = biases
    return right
