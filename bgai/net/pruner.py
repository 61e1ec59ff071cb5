"""The pruning net: a tiny net on the raw inputs that scores every play inside the move kernel.

Its first layer is a table with a row for each slot and number of checkers, so a play updates only the slots it changed.
"""

import threading
from functools import cache, lru_cache
from typing import Any

import numpy as np

from bgai.net.architecture import PRUNER_HIDDEN, PRUNER_LEAK, PRUNER_WIDTH, Float32s, Int16s, Int32s, Weights
from bgai.net.forward.products import add_word
from bgai.net.forward.rounding import GROUP, SHORTS, SPAN
from bgai.net.inputs.encoding import encode_unchecked
from bgai.rules.board import BAR, BOARD_SIZE, CHECKERS, SLOTS, Boards, as_boards, board_at, turned
from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.dice import Rolls, as_rolls
from bgai.rules.plays import MAX_PLAYS, Offsets, add_plays
from bgai.rules.simd import (
    Vector,
    aligned,
    bits,
    item,
    load,
    lowest_bit,
    maximum,
    minimum,
    pair_table,
    real,
    reinterpret,
    splat,
    store,
    total,
)

_PAIRS = PRUNER_WIDTH // 2
_UNMOVED, _SUMS = GROUP * _PAIRS, (GROUP + 1) * _PAIRS  # places in the scratch, after a row for each play
_COUNTS = 2 * CHECKERS + 1
_LEAK_SHIFT = round(-np.log2(PRUNER_LEAK))
_WON: Any = np.float32(-1e9)


@inlined
def _table_row(table: Int16s, slot: int, count: int) -> Vector:
    """The table is [slot, checkers, unit]."""
    return load(table, (slot * _COUNTS + count + CHECKERS) * PRUNER_WIDTH, PRUNER_WIDTH)


@inlined
def _activate(table: Int16s, before: Boards, index: int, plays: Boards, play: int, active: Int32s, row: int) -> None:
    """Write the first layer of a play to a row of `active`, from that of the unmoved checkers."""
    first = reinterpret(load(active, _UNMOVED, _PAIRS), np.int16)
    changed = bits(board_at(plays, play) != turned(board_at(before, index)))
    while changed:
        slot = lowest_bit(changed)
        changed &= changed - 1
        was, now = -item(before, index * BOARD_SIZE + BAR - slot), item(plays, play * BOARD_SIZE + slot)
        first += _table_row(table, slot, now) - _table_row(table, slot, was)
    store(active, row * _PAIRS, reinterpret(maximum(first, first >> _LEAK_SHIFT), np.int32))


@inlined
def _score(sums: Vector, affine: Float32s, after: Vector) -> float:
    """The equity left to the opponent, give or take a constant for each decision."""
    hidden = real(sums) * load(affine, 0, PRUNER_HIDDEN) + load(affine, PRUNER_HIDDEN, PRUNER_HIDDEN)
    score = total(maximum(hidden, hidden * PRUNER_LEAK) * load(affine, 2 * PRUNER_HIDDEN, PRUNER_HIDDEN))
    return score if bits(after < 0) else _WON


@inlined
def _score_plays(
    boards: Boards, index: int, plays: Boards, count: int, layers: tuple, active: Int32s, scores: Float32s
) -> None:
    """Four plays at a time share the loads of the second layer."""
    table, second, affine = layers
    zero = splat(np.int32(0), SPAN)
    for first in range(0, count, GROUP):
        for row in range(minimum(GROUP, count - first)):
            _activate(table, boards, index, plays, first + row, active, row)
        for unit in range(0, PRUNER_HIDDEN, SPAN):
            sums = zero, zero, zero, zero
            for pair in range(_PAIRS):
                sums = add_word(sums, load(second, unit * _PAIRS + pair * SPAN, SPAN), active, pair, _PAIRS, SHORTS)
            at = _SUMS + unit
            for of_one_play in sums:
                store(active, at, of_one_play)
                at += PRUNER_HIDDEN
        for row in range(minimum(GROUP, count - first)):
            hidden = load(active, _SUMS + row * PRUNER_HIDDEN, PRUNER_HIDDEN)
            scores[first + row] = _score(hidden, affine, board_at(plays, first + row))


@bare_kernel
def _shortlist(
    boards: Boards, rolls: Rolls, table: Int16s, second: Int32s, affine: Float32s, count: int, margin: float,
    plays: Boards, scores: Float32s, active: Int32s, out: Boards, offsets: Offsets,
) -> None:  # fmt: skip
    based_on, end = -1, 0
    for i in range(len(boards)):
        found = add_plays(boards, rolls, i, plays, 0)
        scores[0] = 0
        if found > 1:
            if based_on < 0 or bits(board_at(boards, i) != board_at(boards, based_on)):
                based_on, first = i, splat(np.int16(0), PRUNER_WIDTH)
                for slot in range(SLOTS):
                    first += _table_row(table, slot, -boards[i, BAR - slot])
                store(active, _UNMOVED, reinterpret(first, np.int32))
            _score_plays(boards, i, plays, found, (table, second, affine), active, scores)
        limit = np.inf
        for _ in range(minimum(count, found)):
            best, lowest = 0, scores[0]
            for play in range(1, found):
                if item(scores, play) < lowest:
                    best, lowest = play, item(scores, play)
            if lowest > limit:
                break
            limit = minimum(limit, lowest + margin)
            store(out, end * BOARD_SIZE, board_at(plays, best))
            scores[best] = np.inf
            end += 1
        offsets[i + 1] = end


@lru_cache(maxsize=16)
def _scratch(thread: int) -> tuple[Boards, Float32s, Int32s]:
    active = aligned((_SUMS + GROUP * PRUNER_HIDDEN,), np.int32)
    return aligned((MAX_PLAYS, BOARD_SIZE), np.int8), np.empty(MAX_PLAYS, np.float32), active


@cache
def _slot_inputs() -> tuple[Float32s, Float32s]:
    """The raw inputs of an empty board, and what each number of checkers on each slot adds to them."""
    boards = np.zeros((SLOTS, _COUNTS, BOARD_SIZE), np.int8)
    for slot in range(SLOTS):
        boards[slot, :, slot] = np.arange(-CHECKERS, CHECKERS + 1)
    inputs = encode_unchecked(boards.reshape(-1, BOARD_SIZE), "raw-1")  # no game has most of these
    return inputs[CHECKERS].copy(), np.ascontiguousarray(inputs - inputs[CHECKERS])


@bare_kernel
def _sum_rows(inputs: Float32s, columns: Float32s, out: Float32s) -> None:
    """`inputs @ columns` for sparse inputs, without waking BLAS threads."""
    for i in range(len(inputs)):
        sums = splat(np.float32(0), PRUNER_WIDTH)
        for j in range(inputs.shape[1]):
            if inputs[i, j]:
                sums += load(columns, j * PRUNER_WIDTH, PRUNER_WIDTH) * inputs[i, j]
        store(out, i * PRUNER_WIDTH, sums)


class Pruner:
    def __init__(self, weights: Weights) -> None:
        empty, additions = _slot_inputs()
        first, second = weights["pruner.first.weight"], weights["pruner.second.weight"]
        table = np.empty((SLOTS, _COUNTS, PRUNER_WIDTH), np.float32)
        _sum_rows(additions, np.ascontiguousarray(first.T), table.reshape(-1, PRUNER_WIDTH))
        constant = (first * empty).sum(axis=1) + weights["pruner.first.bias"]
        # Both scales are the largest that no board can overflow.
        per_checker = (
            np.abs(table) / np.maximum(np.abs(np.arange(-CHECKERS, CHECKERS + 1, dtype=np.float32)), 1)[:, None]
        )
        first_scale = 32000 / (2 * CHECKERS * per_checker.max(axis=(0, 1)) + np.abs(constant) + 1e-9)
        table[0] += constant
        second = second / first_scale
        second_scale = 32000 / (np.abs(second).sum(axis=1) + 1e-20)
        whole = np.rint(second * second_scale[:, None]).astype(np.int16)
        affine = np.stack([1 / second_scale, weights["pruner.second.bias"], weights["pruner.head.weight"][0]])
        self.__setstate__((np.rint(table * first_scale).astype(np.int16), whole, affine.astype(np.float32)))

    def __getstate__(self) -> tuple:
        return self._state

    def __setstate__(self, state: tuple) -> None:
        """The layout is for this processor, so a copy makes its own."""
        table, second, affine = self._state = tuple(aligned(layer.shape, layer.dtype, layer) for layer in state)
        self._layers = table, pair_table(second, SPAN), affine

    def shortlist(self, boards: Boards, rolls: Rolls, count: int, margin: float) -> tuple[Boards, Offsets]:
        """Like `legal_plays`, but only the best `count` plays within `margin` of the best, in order."""
        boards, count = as_boards(boards), max(1, min(count, MAX_PLAYS))
        rolls, scratch = as_rolls(rolls, len(boards)), _scratch(threading.get_ident())
        after, offsets = np.empty((count * len(boards), BOARD_SIZE), np.int8), np.zeros(len(boards) + 1, np.int64)
        table, second, affine = self._layers
        _shortlist(boards, rolls, table, second, affine, count, float(margin), *scratch, after, offsets)
        return after[: offsets[-1]], offsets
