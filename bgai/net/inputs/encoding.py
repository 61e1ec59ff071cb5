"""Boards as a net's inputs: features chosen by name, and the encodings that checkpoints name."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from bgai.errors import InputError
from bgai.net.inputs.features import FEATURES, PLAIN
from bgai.net.inputs.lanes import LANES, Lanes, traced
from bgai.net.inputs.side import Side
from bgai.rules.board import BAR, SLOTS, Boards, checked_boards
from bgai.rules.compiler import bare_kernel
from bgai.rules.simd import load, minimum, store

Inputs = str | Sequence[str]

# Groups of features. Each is laid out for the player on roll and then for his opponent. An encoding never changes.
ENCODINGS = {"raw-1": ["points bar off", "on_roll"]}
ENCODINGS["features-1"] = [
    *ENCODINGS["raw-1"],
    """hits double_hits strong_hits pips_hit stuck safe_rolls making_rolls hit_threat rear_blocked worst_blocked
    mobility pips lead rearmost crossovers_off crossovers_home pips_home none_off odd_checkers gammon_race spare_pips
    contact_pips home_board prime blocking_prime home_blots exposed_blots anchors best_anchor attack zone buried
    back_checkers overlap shots makes""",
]

# The kernel fills a tile with every feature, a row for each value, and copies out the rows that were asked for.
*_starts, _SIDE_ROWS = accumulate((feature.size for feature in FEATURES.values()), initial=0)
_FIRST_ROW = dict(zip(FEATURES, _starts, strict=True))
_PLAIN_ROWS = sum(feature.size for feature in PLAIN.values())


def _rows_of(names: Iterable[str], given: list[Lanes]) -> Iterator[tuple[int, Lanes]]:
    side = Side(given[:SLOTS], on_roll=given[SLOTS])
    for name in names:
        values = FEATURES[name].compute(side)
        rows = range(_FIRST_ROW[name], _FIRST_ROW[name] + FEATURES[name].size)
        yield from zip(rows, [values] if isinstance(values, Lanes) else values, strict=True)


_write_plain = traced(partial(_rows_of, PLAIN), SLOTS + 1)
_write_rest = traced(partial(_rows_of, [name for name in FEATURES if name not in PLAIN]), SLOTS + 1)


@bare_kernel
def _encode(
    boards: Boards,
    rows: NDArray[np.int64],
    all_plain: bool,
    sides: NDArray[np.int32],
    tile: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None:
    """Lanes past the last board repeat it."""
    for start in range(0, len(boards), LANES):
        for lane in range(LANES):
            index = minimum(start + lane, len(boards) - 1)
            for slot in range(SLOTS):
                sides[0, slot, lane], sides[1, BAR - slot, lane] = boards[index, slot], -boards[index, slot]
            sides[0, SLOTS, lane], sides[1, SLOTS, lane] = 1, 0
        for side in range(len(sides)):
            _write_plain(sides[side], tile[side])
            if not all_plain:
                _write_rest(sides[side], tile[side])
        width = out.shape[2]
        first = start // width * len(rows) * width + start % width
        for i in range(len(rows)):
            store(out, first + i * width, load(tile, rows[i] * LANES, LANES))


@lru_cache(maxsize=256)
def _layout(names: tuple[str, ...]) -> tuple[NDArray[np.int64], bool]:
    if not names:
        raise InputError("a net needs at least one input")
    for name in names:
        if name not in ENCODINGS and name not in FEATURES:
            raise InputError(f"unknown input {name!r}; this bgai has {', '.join([*ENCODINGS, *FEATURES])}")
    rows = np.array(
        [
            side * _SIDE_ROWS + _FIRST_ROW[feature] + i
            for name in names
            for group in ENCODINGS.get(name, [name])
            for side in range(2)
            for feature in group.split()
            for i in range(FEATURES[feature].size)
        ],
        np.int64,
    )
    return rows, bool((rows % _SIDE_ROWS < _PLAIN_ROWS).all())


def input_names(inputs: Inputs) -> tuple[str, ...]:
    if isinstance(inputs, str):
        return (inputs,)
    if not isinstance(inputs, Sequence) or not all(isinstance(name, str) for name in inputs):
        raise InputError("inputs are given as a name or a list of names")
    return tuple(inputs)


def input_size(inputs: Inputs) -> int:
    """The number of columns that `encode` gives."""
    return len(_layout(input_names(inputs))[0])


def write_inputs(boards: Boards, names: tuple[str, ...], out: NDArray[np.float32]) -> None:
    """Fill `out`, [parts, inputs, boards in a part], where a part is a multiple of `LANES`."""
    rows, all_plain = _layout(names)
    sides, tile = np.empty((2, SLOTS + 1, LANES), np.int32), np.empty((2, _SIDE_ROWS, LANES), np.float32)
    _encode(boards, rows, all_plain, sides, tile, out)


def encode(boards: Boards, inputs: Inputs = "features-1") -> NDArray[np.float32]:
    """[N, 32] boards as float32 [N, input_size(inputs)], stored column by column.

    `inputs` is a name or a list of names, each of an encoding or of an entry of `FEATURES`. A feature gives its values
    for the player on roll, then those for his opponent.
    """
    return encode_unchecked(checked_boards(boards), inputs)


def encode_unchecked(boards: Boards, inputs: Inputs) -> NDArray[np.float32]:
    lines = -(-len(boards) // 16) | 1  # a row length with many factors of two would thrash the cache
    out = np.empty((1, input_size(inputs), 16 * lines), np.float32)
    write_inputs(boards, input_names(inputs), out)
    return out[0].T[: len(boards)]


RAW = input_size("raw-1")
