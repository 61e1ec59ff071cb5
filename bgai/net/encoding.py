"""The net's inputs, computed for a tile of 16 boards at once, one board to a SIMD lane.

Rows 0 to 197 are TD-Gammon's: per side four units a point, the bar and checkers off, then two for whose turn it is.
The "features" encoding adds 73 rule-derived rows a side. Any change of meaning needs a new name in `ENCODINGS`.
"""

import numpy as np
from numpy.typing import NDArray

from bgai.net.features import (
    BAR_ROW,
    COUNT_ROWS,
    FEATURES,
    LANES,
    MASK_ROWS,
    SCRATCH_ROWS,
    Tile,
    put,
    row,
    write_features,
)
from bgai.rules.board import BAR, CHECKERS, Boards, as_boards, board_at, turned
from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.simd import Vector, bits, load, maximum, real, splat, store

RAW_SIDE = 98
RAW = 2 * RAW_SIDE + 2
ENCODINGS = {"raw-1": RAW, "features-1": RAW + 2 * FEATURES}


@inlined
def _write_masks(board: Vector, lane: int, side: Tile) -> None:
    side[MASK_ROWS, lane] = bits(board > 0)
    side[MASK_ROWS + 1, lane] = bits(board > 1)
    side[MASK_ROWS + 2, lane] = bits(board > 2)
    side[MASK_ROWS + 3, lane] = bits(board < 0)
    side[MASK_ROWS + 4, lane] = bits(board < -1)


@inlined
def _write_raw(side: Tile, out: Tile, first: int) -> None:
    on_board = row(side, BAR_ROW)
    for point in range(1, BAR):
        count = row(side, COUNT_ROWS + point)
        on_board += count
        for unit in range(3):
            put(out, first + 4 * (point - 1) + unit, real(count > unit))
        put(out, first + 4 * (point - 1) + 3, real(maximum(count - 3, 0)) * 0.5)
    put(out, first + 96, real(row(side, BAR_ROW)) * 0.5)
    put(out, first + 97, real(CHECKERS - on_board) * (1 / CHECKERS))


@bare_kernel
def encode_tile(boards: Boards, start: int, sides: Tile, out: Tile) -> None:
    """Fill `out`, [inputs, LANES], from `boards[start:]`. Lanes past the last board repeat it."""
    for lane in range(LANES):
        index = min(start + lane, len(boards) - 1)
        _write_masks(board_at(boards, index), lane, sides[0])
        _write_masks(turned(board_at(boards, index)), lane, sides[1])
        for slot in range(BAR + 1):
            sides[0, COUNT_ROWS + slot, lane] = boards[index, slot]
    for slot in range(BAR + 1):
        count = row(sides[0], COUNT_ROWS + slot)
        put(sides[0], COUNT_ROWS + slot, maximum(count, 0))
        put(sides[1], COUNT_ROWS + BAR - slot, maximum(0 - count, 0))
    put(out, RAW - 2, splat(np.float32(1), LANES))  # the board is always seen by the player whose turn it is
    put(out, RAW - 1, splat(np.float32(0), LANES))
    for side in range(2):
        _write_raw(sides[side], out, side * RAW_SIDE)
        if len(out) > RAW:
            write_features(sides[side], sides[1 - side], out[RAW + side * FEATURES :])


def new_sides() -> Tile:
    return np.empty((2, SCRATCH_ROWS, LANES), np.int32)


@bare_kernel
def _encode(boards: Boards, sides: Tile, tile: Tile, out: Tile) -> None:
    for start in range(0, len(boards), LANES):
        encode_tile(boards, start, sides, tile)
        for i in range(len(tile)):
            store(out, i * out.shape[1] + start, load(tile, i * LANES, LANES))


def encode(boards: Boards, encoding: str) -> NDArray[np.float32]:
    """[N, inputs], stored column by column."""
    inputs = ENCODINGS[encoding]
    tiles = -(-len(boards) // LANES) | 1  # a row length with many factors of two would thrash the cache
    out = np.empty((inputs, tiles * LANES), np.float32)
    _encode(as_boards(boards), new_sides(), np.empty((inputs, LANES), np.float32), out)
    return out.T[: len(boards)]
