"""The stem and the blocks of a `Model` with their gradients, for learning on a CPU with products of whole numbers.

Weights, the state and all gradients stay float32 between the products. In 8 bits only the blocks' products are coarse.
A batch goes through each layer in tiles, so that what one product leaves is still in the cache for the next.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bgai.net.architecture import NORM_EPSILON, Float32s, Int32s
from bgai.net.forward.layers import Layers
from bgai.net.forward.rounding import GROUP, SPAN, padded
from bgai.net.inputs.encoding import write_inputs
from bgai.net.model import Model
from bgai.rules import Boards
from bgai.rules.compiler import bare_kernel
from bgai.rules.simd import aligned, load, maximum, real, splat, store, total
from bgai.training.learn.integer_products import (
    Columns,
    add_product,
    as_right,
    multiply,
    room_for_left,
    room_for_right,
    round_left,
    round_right,
)
from bgai.training.settings import INTEGER_PRECISIONS

_TILE = 128  # boards
_SUMMED = 16  # lanes in a sum of floats, the same on every processor so that all round alike

Kept = tuple[Float32s, Float32s, Float32s]  # for each tile: the normalised state, its factors, and the gates and ups
Scratch = tuple[Float32s, Float32s, Int32s, Columns, Layers]


def body_in(precision: str, model: Model, boards: Boards) -> Tensor:
    """`model.body`, through these kernels if the precision is one of theirs."""
    if precision not in INTEGER_PRECISIONS:
        return model.body(boards)
    layers: list[Any] = [model.stem]
    for block in model.blocks:  # by name, since `parameters()` takes longer than a small batch does
        layers += [block.gate, block.up, block.down]
    parameters = (each for layer in layers for each in (layer.weight, layer.bias))
    return model.activated(_Body.apply(boards, model.inputs, precision == "int8", *parameters))


@bare_kernel
def _normalise(state: Float32s, seen: Float32s, factors: Float32s) -> None:
    width = state.shape[1]
    for row in range(len(state)):
        span = range(row * width, (row + 1) * width, _SUMMED)
        sums = squares = splat(np.float32(0), _SUMMED)
        for at in span:
            sums += load(state, at, _SUMMED)
        mean = total(sums) / np.float32(width)
        for at in span:
            centred = load(state, at, _SUMMED) - mean
            squares += centred * centred
        factors[row] = 1 / np.sqrt(total(squares) / width + NORM_EPSILON)
        for at in span:
            store(seen, at, (load(state, at, _SUMMED) - mean) * factors[row])


@bare_kernel
def _add_through_normalising(of_seen: Float32s, seen: Float32s, factors: Float32s, of_state: Float32s) -> None:
    width = seen.shape[1]
    for row in range(len(seen)):
        span = range(row * width, (row + 1) * width, _SUMMED)
        sums = products = splat(np.float32(0), _SUMMED)
        for at in span:
            sums += load(of_seen, at, _SUMMED)
            products += load(of_seen, at, _SUMMED) * load(seen, at, _SUMMED)
        mean, along = total(sums) / np.float32(width), total(products) / np.float32(width)
        for at in span:
            across = load(of_seen, at, _SUMMED) - mean - load(seen, at, _SUMMED) * along
            store(of_state, at, across * factors[row] + load(of_state, at, _SUMMED))


@bare_kernel
def _gate(units: Float32s, hidden: Float32s) -> None:
    """A row of `units` has the gates and then the ups."""
    width = hidden.shape[1]
    for row in range(len(hidden)):
        for at in range(row * width, (row + 1) * width, SPAN):
            gates, ups = load(units, at + row * width, SPAN), load(units, at + (row + 1) * width, SPAN)
            store(hidden, at, maximum(gates, 0) * ups)


@bare_kernel
def _through_gates(units: Float32s, of_hidden: Float32s) -> None:
    """Replace the gates and ups by their gradients."""
    width = of_hidden.shape[1]
    for row in range(len(of_hidden)):
        for at in range(row * width, (row + 1) * width, SPAN):
            gates, ups = load(units, at + row * width, SPAN), load(units, at + (row + 1) * width, SPAN)
            arriving = load(of_hidden, at, SPAN) * real(gates > 0)
            store(units, at + row * width, arriving * ups)
            store(units, at + (row + 1) * width, arriving * gates)


@bare_kernel
def _add_block(state: Float32s, into: Layers, down: Layers, coarse: bool, kept: Kept, scratch: Scratch) -> None:
    (seen, factors, units), (hidden, _, packed, _, _) = kept, scratch
    for tile in range(len(state)):
        _normalise(state[tile], seen[tile], factors[tile])
        multiply(seen[tile], into, coarse, packed, units[tile], False)
        _gate(units[tile], hidden)
        multiply(hidden, down, coarse, packed, state[tile], True)


@bare_kernel
def _through_block(
    of_state: Float32s, into: Layers, down: Layers, coarse: bool, kept: Kept, scratch: Scratch,
    of_into: Float32s, of_into_bias: Float32s, of_down: Float32s, of_down_bias: Float32s,
) -> None:  # fmt: skip
    """Take the state's gradient back to before the block, and add up the gradients of its weights."""
    (seen, factors, units), (hidden, of_seen, packed, left, right) = kept, scratch
    for tile in range(len(of_state)):
        _gate(units[tile], hidden)
        round_left(of_state[tile], coarse, left, of_down_bias)
        round_right(hidden, coarse, right)
        add_product(left, right, _TILE, coarse, of_down)
        of_hidden, of_units = hidden, units[tile]
        multiply(of_state[tile], down, coarse, packed, of_hidden, False)
        _through_gates(of_units, of_hidden)
        round_left(of_units, coarse, left, of_into_bias)
        round_right(seen[tile], coarse, right)
        add_product(left, right, _TILE, coarse, of_into)
        multiply(of_units, into, coarse, packed, of_seen, False)
        _add_through_normalising(of_seen, seen[tile], factors[tile], of_state[tile])


@lru_cache(maxsize=4)
def _scratch(width: int, hidden: int, inputs: int) -> Scratch:
    most = padded(max(width, 2 * hidden, inputs, _TILE))
    tiles = aligned((_TILE, hidden), np.float32), aligned((_TILE, width), np.float32)
    return *tiles, aligned((GROUP * most,), np.int32), room_for_left(_TILE, most), room_for_right(_TILE, most)


def _block_matrices(parameters: list[Float32s], hidden: int) -> tuple[Float32s, Float32s, Float32s]:
    """The gates' and the ups' weights as one matrix, their biases, and the transpose of `down`, with padding."""
    gate, gate_bias, up, up_bias, down, _ = parameters
    weights, biases = np.zeros((3, hidden, gate.shape[1]), np.float32), np.zeros((2, hidden), np.float32)
    for padded_weight, weight in zip(weights, (gate, up, down.T), strict=True):
        padded_weight[: len(gate)] = weight
    biases[:, : len(gate)] = gate_bias, up_bias
    return weights[:2].reshape(2 * hidden, -1), biases.ravel(), weights[2]


class _Body(torch.autograd.Function):
    """The state is [tiles, boards, units]. Inputs come as [tiles, inputs, boards], which suits the stem's products."""

    @staticmethod
    def forward(context: Any, boards: Boards, encoding: str, coarse: bool, *parameters: Tensor) -> Tensor:
        stem, stem_bias, *of_blocks = (each.numpy() for each in parameters)
        (width, size), tiles = stem.shape, -(-len(boards) // _TILE)
        hidden = padded(len(of_blocks[0]) if of_blocks else 1)
        inputs = aligned((tiles, size + -size % GROUP, _TILE), np.float32)
        scratch = _scratch(width, hidden, size)
        state, left = aligned((tiles, _TILE, width), np.float32), scratch[3]
        right = as_right(np.pad(stem.T, [(0, -size % GROUP), (0, 0)]), False, stem_bias)
        for tile in range(tiles):
            write_inputs(boards[tile * _TILE : (tile + 1) * _TILE], (encoding,), inputs[tile : tile + 1])
            round_left(inputs[tile], False, left, np.zeros(_TILE, np.float32))
            add_product(left, right, inputs.shape[1], False, state[tile])
        context.blocks = []
        for first in range(0, len(of_blocks), 6):
            into, biases, down = _block_matrices(of_blocks[first : first + 6], hidden)
            seen, factors, units = (
                aligned((tiles, _TILE, *rest), np.float32, None) for rest in ([width], [], [2 * hidden])
            )
            kept = seen, factors, units
            rights = as_right(into.T, coarse, biases), as_right(down, coarse, of_blocks[first + 5])
            _add_block(state, *rights, coarse, kept, scratch)
            context.blocks.append((into, down, kept))
        context.rest = inputs, coarse, scratch, [each.shape for each in parameters]
        return torch.from_numpy(state.reshape(-1, width)[: len(boards)])

    @staticmethod
    def backward(context: Any, of_out: Tensor) -> tuple[Tensor | None, ...]:
        inputs, coarse, scratch, shapes = vars(context).pop("rest")
        width = of_out.shape[1]
        of_state = aligned((len(inputs), _TILE, width), np.float32)
        gradients: list[Float32s] = []
        of_state.reshape(-1, width)[: len(of_out)] = of_out.numpy()
        for into, down, kept in reversed(vars(context).pop("blocks")):
            of_into, of_down = aligned(into.shape, np.float32), aligned(down.T.shape, np.float32)
            of_into_bias, of_down_bias = np.zeros(len(into), np.float32), np.zeros(width, np.float32)
            rights = as_right(into, coarse), as_right(down.T, coarse)
            _through_block(of_state, *rights, coarse, kept, scratch, of_into, of_into_bias, of_down, of_down_bias)
            (of_gate, of_up), (of_gate_bias, of_up_bias) = np.split(of_into, 2), np.split(of_into_bias, 2)
            gradients[:0] = of_gate, of_gate_bias, of_up, of_up_bias, of_down, of_down_bias
        of_stem, (_, _, packed, _, right) = aligned((inputs.shape[1], width), np.float32), scratch
        for tile in range(len(inputs)):
            round_right(of_state[tile], False, right)
            multiply(inputs[tile], right, False, packed, of_stem, True)
        gradients[:0] = of_stem.T, of_out.new_tensor(of_state).sum((0, 1)).numpy()
        unpadded = (each[tuple(map(slice, shape))] for each, shape in zip(gradients, shapes, strict=True))
        return None, None, None, *map(torch.from_numpy, unpadded)
