"""The stem and the blocks of a `Model` with their gradients, for learning on a CPU in 16-bit integers.

Two inputs in three are zero, and three gates in four are shut. Of a block's nine matrix products, forward and back,
only the gates' own needs every unit. Weights, the state and all gradients stay float32 between the products.
"""

from typing import Any

import torch
from torch import Tensor

from bgai.net.inputs.encoding import encode
from bgai.net.model import Model
from bgai.rules import Boards
from bgai.training.learn import sparse
from bgai.training.learn.sparse import add_product, products_at, round_matrix, taken


def sparse_body(model: Model, boards: Boards) -> Tensor:
    """`model.body`, up to rounding."""
    state = _SparseStem.apply(model.tensor(encode(boards, model.inputs)), model.stem.weight, model.stem.bias)
    for block in model.blocks:
        state = sparse_block(block, state)
    return model.activated(state)


def sparse_block(block: Any, state: Tensor) -> Tensor:
    layers = block.gate, block.up, block.down  # by name, since `parameters()` takes longer than a small batch does
    return _SparseBlock.apply(state, *(each for layer in layers for each in (layer.weight, layer.bias)))


class _SparseStem(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        state = bias.repeat(len(inputs), 1)
        entries, values = sparse.entries_of(inputs.numpy())
        add_product(entries, values, round_matrix(weight.numpy().T), state.numpy())
        context.kept = entries, values, weight.T.shape
        return state

    @staticmethod
    def backward(context: Any, of_state: Tensor) -> tuple[None, Tensor, Tensor]:
        entries, values, shape = context.kept
        (by_input, order), of_weight = sparse.transposed(entries, shape[0]), of_state.new_zeros(shape)
        add_product(by_input, taken(values, order), round_matrix(of_state.numpy()), of_weight.numpy())
        return None, of_weight.T, of_state.sum(0)


class _SparseBlock(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, state: Tensor, *parameters: Tensor) -> Tensor:
        gate, gate_bias, up, up_bias, down, _ = (each.numpy() for each in parameters)
        weights = round_matrix(gate), round_matrix(up), round_matrix(down.T)
        seen, scales = sparse.normalised(state.numpy())
        live, gates = sparse.entries_of(sparse.all_products(seen, weights[0], gate_bias), floor=0)
        ups = products_at(live, seen, weights[1]) + taken(up_bias, live.columns)
        out = state + parameters[-1]
        add_product(live, gates * ups, weights[2], out.numpy())
        context.kept = seen, scales, live, gates, ups, *weights
        return out

    @staticmethod
    def backward(context: Any, of_out: Tensor) -> tuple[Tensor, ...]:
        seen, scales, live, gates, ups, gate, up, down = vars(context).pop("kept")
        around, of_state = of_out.contiguous().numpy(), of_out.new_zeros(of_out.shape)
        of_gate, of_up, of_down = of_out.new_zeros((3, *gate.whole.shape))
        # Where the state is large its gradient is small, and the gates and ups that it meets are large.
        (by_unit, order), (arriving, steps) = sparse.transposed(live, len(of_gate)), sparse.round_rows(around, live)
        gates_by_step, ups_by_step = gates * steps, ups * steps
        add_product(by_unit, taken(gates_by_step * ups, order), arriving, of_down.numpy())
        of_hidden, gradients = products_at(live, arriving, down), []
        for other, weight, of_weight in ((ups_by_step, gate, of_gate), (gates_by_step, up, of_up)):
            of_units = of_hidden * other
            add_product(live, of_units, weight, of_state.numpy())
            of_bias = add_product(by_unit, taken(of_units, order), seen, of_weight.numpy())
            gradients += [of_weight, torch.from_numpy(of_bias)]
        sparse.through_normalising(of_state.numpy(), seen.whole, seen.step, scales, around)
        return of_state, *gradients, of_down.T, of_out.sum(0)
