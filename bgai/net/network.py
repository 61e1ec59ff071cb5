"""A trained net, ready to evaluate boards without torch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bgai.net.architecture import OUTPUTS, Architecture, Float32s, Weights
from bgai.net.errors import only_playable
from bgai.net.files.checkpoint import PathLike, read_checkpoint, resolve_checkpoint
from bgai.net.files.onnx_file import is_onnx, read_onnx
from bgai.net.forward import IntegerForward
from bgai.net.outcomes import Outcomes, settle
from bgai.net.pruner import Pruner
from bgai.rules.board import Boards, as_boards


class Net:
    """An evaluator: [N, 32] boards to [N, 5] outcome probabilities for the side about to roll."""

    with_cube: Callable[[Boards], Outcomes] | None = None
    """If the net has learned the cube, the evaluator that gives those three outputs too, each from -1/2 to 1/2."""

    def __init__(
        self,
        architecture: Architecture,
        weights: Weights,
        info: dict[str, Any] | None = None,
        path: Path | None = None,
        forward: Callable[[Boards], Float32s] | None = None,
    ) -> None:
        self.architecture, self.weights, self.info, self.path = architecture, weights, info or {}, path
        self.pruner = Pruner(weights) if architecture.pruner else None
        self._forward = forward or IntegerForward(architecture, weights)
        if architecture.cube:
            self.with_cube = self._outputs

    def __call__(self, boards: Boards) -> Outcomes:
        return np.ascontiguousarray(self._outputs(boards)[:, :OUTPUTS])

    def _outputs(self, boards: Boards) -> Outcomes:
        boards = as_boards(boards)
        outputs = self._forward(boards)
        settle(boards, outputs)
        return outputs


class OnnxNet(Net):
    """A net that can be played, but whose layers bgai does not know."""

    def __init__(self, path: Path) -> None:
        self._forward = file = read_onnx(path)
        self.weights, self.info, self.path = file.pruner_weights, file.info, path
        self.pruner = Pruner(self.weights) if self.weights else None
        if file.has_cube:
            self.with_cube = self._outputs

    @property
    def architecture(self) -> Architecture:  # type: ignore[override]
        raise only_playable(self.path)


def load_net(path: PathLike | None = None) -> Net:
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
