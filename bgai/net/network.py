"""A trained net, ready to evaluate boards without torch."""

import copy
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bgai.net.architecture import OUTPUTS, PRUNER_SHAPES, Architecture, Float32s, Weights
from bgai.net.evaluator import Evaluation, Evaluator
from bgai.net.files.checkpoint import PathLike, read_checkpoint, resolve_checkpoint
from bgai.net.files.onnx_file import is_onnx, read_onnx
from bgai.net.forward import IntegerForward
from bgai.net.outcomes import settle
from bgai.net.pruner import Pruner
from bgai.rules.board import Boards, as_boards

Forward = Callable[[Boards], Float32s]  # to a net's outputs, each from 0 to 1


class BaseNet(Evaluator):
    """What the built-in net, a user's module and an ONNX file share. Each brings its own forward pass."""

    architecture: Architecture | None = None  # where bgai knows the layers

    def __init__(
        self, forward: Forward, weights: Weights, has_cube: bool, info: dict[str, Any] | None, path: Path | None
    ) -> None:
        super().__init__(Pruner(weights) if PRUNER_SHAPES.keys() <= weights.keys() else None, has_cube, info, path)
        self.weights = weights
        self._forward = forward

    def evaluation(self, boards: Boards) -> Evaluation:
        boards = as_boards(boards)
        outputs = self._forward(boards)
        outcomes = np.ascontiguousarray(outputs[:, :OUTPUTS])
        settle(boards, outcomes)
        return Evaluation(outcomes, outputs[:, OUTPUTS:] - 0.5) if self.has_cube else Evaluation.plain(outcomes)


class Net(BaseNet):
    """The built-in net: [N, 32] boards to [N, 5] outcome probabilities for the side about to roll."""

    architecture: Architecture

    def __init__(
        self,
        architecture: Architecture,
        weights: Weights,
        info: dict[str, Any] | None = None,
        path: Path | None = None,
        forward: Forward | None = None,
    ) -> None:
        super().__init__(forward or IntegerForward(architecture, weights), weights, architecture.cube, info, path)
        self.architecture = architecture

    @cached_property
    def coarse(self) -> Evaluator:
        if not isinstance(self._forward, IntegerForward):  # torch has one width only
            return self
        twin = copy.copy(self)
        twin._forward, twin.coarse = IntegerForward(self.architecture, self.weights, coarse=True), twin
        return twin


class OnnxNet(BaseNet):
    """A net that can be played, but whose layers bgai does not know."""

    def __init__(self, path: Path) -> None:
        file = read_onnx(path)
        super().__init__(file, file.pruner_weights, file.has_cube, file.info, path)


def load_net(path: PathLike | None = None) -> BaseNet:
    """The net in a checkpoint, a run folder's latest, an ONNX file, or by default the shipped one."""
    file = resolve_checkpoint(path)
    return OnnxNet(file) if is_onnx(file) else Net(*read_checkpoint(file), path=file)


def random_net(seed: int = 0) -> Net:
    """A small untrained net."""
    architecture = Architecture("residual", "features-1", width=16, hidden=16, blocks=1, pruner=True)
    rng = np.random.default_rng(seed)
    shapes = architecture.shapes().items()
    return Net(
        architecture, {name: rng.normal(0, shape[-1] ** -0.5, shape).astype(np.float32) for name, shape in shapes}
    )
