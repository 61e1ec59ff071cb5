"""The net's forward pass in whole numbers, which gives the same bits on every processor and in any batch.

It is fine, in 16 bits, or coarse, with the blocks in 8. The coarse pass errs by about 0.003 in a board's equity, and is
twice as fast where the processor multiplies bytes.
"""

import threading
from functools import lru_cache

import numpy as np

from bgai.net.architecture import CUBE_OUTPUTS, OUTPUTS, Architecture, Float32s, Weights
from bgai.net.forward.kernels import Work, add_blocks, add_blocks_in_bytes, write_head, write_stem
from bgai.net.forward.layers import Layers, Layout, balanced, by_input, by_span, by_unit, centred, rounded_layers
from bgai.net.forward.rounding import GROUP, SPAN, padded
from bgai.net.inputs.encoding import write_inputs
from bgai.net.inputs.lanes import LANES
from bgai.rules.board import Boards
from bgai.rules.simd import MULTIPLIES_BYTES, aligned

_CHUNK = 512  # boards that go through one layer before the next


@lru_cache(maxsize=16)
def _scratch(thread: int, inputs: int, width: int, hidden: int) -> tuple[Float32s, Float32s, Work]:
    """Kept between calls, since fresh memory would cost an eighth of the time in page faults."""
    size = GROUP * (padded(max(inputs, width, hidden)) + SPAN)
    gates, rows = aligned((2, size), np.float32)
    packed, sums, live = aligned((3, size), np.int32)
    work = gates, rows, packed, sums, live
    return aligned((_CHUNK // LANES, inputs, LANES), np.float32), aligned((_CHUNK, width), np.float32), work


class IntegerForward:
    """Boards to the net's sigmoid outputs."""

    def __init__(self, architecture: Architecture, weights: Weights, coarse: bool = False) -> None:
        self._architecture, self._weights, self._coarse = architecture, weights, coarse
        self._in_bytes = coarse and MULTIPLIES_BYTES
        inputs, width, hidden = weights["stem.weight"].shape[1], architecture.width, architecture.hidden
        self._sizes = inputs, padded(width), padded(hidden)
        blocks = [f"blocks.{i}" for i in range(architecture.blocks)]
        if architecture.kind == "residual":
            weights = centred(weights, ["stem", *(f"{block}.down" for block in blocks)])
        if coarse:
            weights = balanced(weights, blocks)

        def of_blocks(part: str, units: int, inputs: int, layout: Layout) -> Layers:
            names = [f"{block}.{part}" for block in blocks]
            return rounded_layers(weights, names, units, padded(inputs), layout, coarse, self._in_bytes)

        self._stem = rounded_layers(weights, ["stem"], width, inputs, by_input, False, False)
        self._blocks = (
            of_blocks("gate", hidden, width, by_span),
            of_blocks("up", hidden, width, by_unit),
            of_blocks("down", width, hidden, by_input),
        )
        self._head = rounded_layers(weights, ["head"], architecture.outputs, padded(width), by_span, False, False)

    def __reduce__(self) -> tuple:
        """The layout is for this processor, so a copy makes its own."""
        return IntegerForward, (self._architecture, self._weights, self._coarse)

    def __call__(self, boards: Boards) -> Float32s:
        shape, residual = self._architecture, self._architecture.kind == "residual"
        inputs, states, work = _scratch(threading.get_ident(), *self._sizes)
        out = np.empty((len(boards) + -len(boards) % GROUP, OUTPUTS + CUBE_OUTPUTS), np.float32)
        for start in range(0, len(boards), _CHUNK):
            part, state = slice(start, start + _CHUNK), states[: len(out) - start]
            write_inputs(boards[part], (shape.encoding,), inputs)
            write_stem(inputs, state, residual, self._stem, work)
            if self._in_bytes:
                add_blocks_in_bytes(state, shape.width, *self._blocks, work)
            else:
                add_blocks(state, shape.width, self._coarse, *self._blocks, work)
            write_head(state, shape.width, residual, self._head, work[2], out[part])
        return out[: len(boards), : shape.outputs]
