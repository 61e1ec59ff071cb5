"""The net in torch, for learning. `forward/` and `pruner.py` compute the same functions for play."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bgai.net.architecture import (
    NORM_EPSILON,
    OUTPUTS,
    PRUNER_HIDDEN,
    PRUNER_LEAK,
    PRUNER_WIDTH,
    Architecture,
    Float32s,
)
from bgai.net.files.checkpoint import checkpoint_bytes
from bgai.net.inputs.encoding import RAW, encode, input_size
from bgai.net.network import Net
from bgai.rules import ROLL_WEIGHTS, ROLLS, Boards


def weights_of(model: nn.Module) -> dict[str, Float32s]:
    return {name: weight.cpu().numpy().copy() for name, weight in model.state_dict().items()}


def products_of(inputs: Tensor, in_bfloat16: bool) -> AbstractContextManager:
    return torch.autocast(inputs.device.type, torch.bfloat16) if in_bfloat16 else nullcontext()


def _normalised(state: Tensor) -> Tensor:
    return functional.layer_norm(state, [int(state.shape[-1])], eps=NORM_EPSILON)  # a constant, for export


class _Block(nn.Module):
    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.gate, self.up, self.down = nn.Linear(width, hidden), nn.Linear(width, hidden), nn.Linear(hidden, width)
        nn.init.zeros_(self.down.weight)  # a new block changes nothing, so a trained net can grow
        nn.init.zeros_(self.down.bias)

    def forward(self, state: Tensor) -> Tensor:
        seen = _normalised(state)
        return state + self.down(self.gate(seen).relu() * self.up(seen))


class PrunerModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(RAW, PRUNER_WIDTH)
        self.second = nn.Linear(PRUNER_WIDTH, PRUNER_HIDDEN)
        self.head = nn.Linear(PRUNER_HIDDEN, 1)

    def forward(self, inputs: Tensor) -> Tensor:
        first = functional.leaky_relu(self.first(inputs), PRUNER_LEAK)
        return self.head(functional.leaky_relu(self.second(first), PRUNER_LEAK))[:, 0]


class Model(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture, self.inputs = architecture, architecture.encoding
        self.in_bfloat16 = False
        width = architecture.width
        self.stem = nn.Linear(input_size(architecture.encoding), width)
        self.blocks = nn.ModuleList(_Block(width, architecture.hidden) for _ in range(architecture.blocks))
        self.head = nn.Linear(width, architecture.outputs)
        self.luck = nn.Linear(width, len(ROLLS) * OUTPUTS)  # used only in training, and not kept in checkpoints
        if architecture.pruner:
            self.pruner = PrunerModel()
        self.roll_weights: Tensor
        self.register_buffer("roll_weights", torch.tensor(ROLL_WEIGHTS)[:, None], persistent=False)
        with torch.no_grad():
            self.head.weight.mul_(0.1)
            self.head.weight[OUTPUTS:] = self.head.bias[OUTPUTS:] = 0
            self.head.bias[:OUTPUTS] = torch.tensor([0.0, -2.0, -4.0, -2.0, -4.0])
            self.luck.weight.zero_()
            self.luck.bias.zero_()

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.head.weight.device)

    def as_net(self, *, through_torch: bool = False) -> Net:
        """An evaluator with the weights as they are now. Through torch, it follows them as they change."""
        return Net(self.architecture, weights_of(self), forward=self.outputs if through_torch else None)

    def checkpoint(self, info: dict[str, Any]) -> bytes:
        return checkpoint_bytes(self.architecture, weights_of(self), info)

    def forward(self, inputs: Tensor) -> Tensor:
        """[N, 5] logits."""
        return self.head(self.last_hidden(inputs))[:, :OUTPUTS]

    def body(self, boards: Boards) -> Tensor:
        return self.last_hidden(self.tensor(encode(boards, self.inputs)))

    def last_hidden(self, inputs: Tensor) -> Tensor:
        """It is float32 whatever the precision, as the heads need."""
        with products_of(inputs, self.in_bfloat16):
            state = self.stem(inputs).float()
            for block in self.blocks:
                state = block(state)
        return self.activated(state)

    def activated(self, state: Tensor) -> Tensor:
        return _normalised(state) if self.architecture.kind == "residual" else state.sigmoid()

    def roll_luck(self, state: Tensor) -> Tensor:
        """[N, 21, 5]: how much each roll changes the outcomes. The mean over the dice is zero by construction."""
        weight, bias = self.luck.weight.view(len(ROLLS), -1), self.luck.bias.view(len(ROLLS), -1)
        weight, bias = (each - (each * self.roll_weights).sum(0) for each in (weight, bias))
        luck = functional.linear(state, weight.view_as(self.luck.weight), bias.view(-1))
        return 0.1 * luck.view(-1, len(ROLLS), OUTPUTS)

    @torch.no_grad()
    def outputs(self, boards: Boards) -> Float32s:
        """The sigmoid outputs, in batches that suit the device."""
        size = 1024 if self.head.weight.is_cpu else 65536
        out = np.empty((len(boards), self.architecture.outputs), np.float32)
        for start in range(0, len(boards), size):
            out[start : start + size] = self.head(self.body(boards[start : start + size])).sigmoid().cpu().numpy()
        return out
