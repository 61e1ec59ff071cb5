"""The shapes of a net, as a checkpoint names them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bgai.errors import InputError
from bgai.net.inputs.encoding import ENCODINGS, RAW, input_size

KINDS = ("residual", "sigmoid")
MAX_WIDTH, MAX_BLOCKS = 2048, 32
OUTPUTS, CUBE_OUTPUTS = 5, 3
PRUNER_WIDTH, PRUNER_HIDDEN, PRUNER_LEAK = 128, 32, 1 / 8
NORM_EPSILON = 1e-5

Float32s = NDArray[np.float32]
Int16s = NDArray[np.int16]
Int32s = NDArray[np.int32]
Weights = Mapping[str, Float32s]
Shapes = dict[str, tuple[int, ...]]


def _with_biases(layers: Mapping[str, tuple[int, int]]) -> Shapes:
    biases: Shapes = {f"{name}.bias": shape[:1] for name, shape in layers.items()}
    return biases | {f"{name}.weight": shape for name, shape in layers.items()}


_PRUNER_LAYERS = {
    "pruner.first": (PRUNER_WIDTH, RAW),
    "pruner.second": (PRUNER_HIDDEN, PRUNER_WIDTH),
    "pruner.head": (1, PRUNER_HIDDEN),
}
PRUNER_SHAPES = _with_biases(_PRUNER_LAYERS)


@dataclass(frozen=True)
class Architecture:
    """A linear layer to `width`, a body, and five sigmoid outputs.

    A "sigmoid" body is that one activation. A "residual" body has `blocks` that each add `down(relu(a) * b)`, where `a`
    and `b` are projections of the normalised state to `hidden`; the state is normalised once more for the outputs.
    """

    kind: str
    encoding: str
    width: int
    hidden: int
    blocks: int
    pruner: bool
    cube: bool = False  # three more outputs, for the learned cube

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(f"unknown kind of net {self.kind!r}; this bgai has {', '.join(KINDS)}")
        if self.encoding not in ENCODINGS:
            raise InputError(f"unknown encoding {self.encoding!r}; this bgai has {', '.join(ENCODINGS)}")
        if any(type(size) is not int or not 0 < size <= MAX_WIDTH for size in (self.width, self.hidden)):
            raise InputError(f"width and hidden must be whole numbers from 1 to {MAX_WIDTH}")
        if type(self.blocks) is not int or not 0 <= self.blocks <= (MAX_BLOCKS if self.kind == "residual" else 0):
            raise InputError(f"a {self.kind} net cannot have {self.blocks} blocks")

    @property
    def outputs(self) -> int:
        return OUTPUTS + CUBE_OUTPUTS * self.cube

    def shapes(self) -> Shapes:
        layers = {"stem": (self.width, input_size(self.encoding)), "head": (self.outputs, self.width)}
        for i in range(self.blocks):
            layers[f"blocks.{i}.gate"] = layers[f"blocks.{i}.up"] = (self.hidden, self.width)
            layers[f"blocks.{i}.down"] = (self.width, self.hidden)
        return _with_biases(layers | _PRUNER_LAYERS if self.pruner else layers)
