"""A trained net, ready to evaluate boards without torch."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bgai.net.architecture import Architecture
from bgai.net.checkpoint import PathLike, read_checkpoint, resolve_checkpoint
from bgai.net.forward import Floats, IntegerForward, Weights
from bgai.net.outcomes import Outcomes, settle
from bgai.net.pruner import Pruner
from bgai.rules.board import Boards, as_boards


class Net:
    """An evaluator: [N, 32] boards to [N, 5] outcome probabilities for the side about to roll."""

    def __init__(
        self,
        architecture: Architecture,
        weights: Weights,
        info: dict[str, Any] | None = None,
        path: Path | None = None,
        forward: Callable[[Boards], Floats] | None = None,
    ) -> None:
        self.architecture, self.weights, self.info, self.path = architecture, weights, info or {}, path
        self.pruner = Pruner(weights) if architecture.pruner else None
        self._forward = forward or IntegerForward(architecture, weights)

    def __call__(self, boards: Boards) -> Outcomes:
        boards = as_boards(boards)
        outcomes = self._forward(boards)
        settle(boards, outcomes)
        return outcomes


def load_net(path: PathLike | None = None) -> Net:
    """The net in a checkpoint, a run folder's latest, or by default the shipped one."""
    file = resolve_checkpoint(path)
    return Net(*read_checkpoint(file), path=file)


def random_net(seed: int = 0) -> Net:
    """A small untrained net."""
    architecture = Architecture("residual", "features-1", width=16, hidden=16, blocks=1, pruner=True)
    rng = np.random.default_rng(seed)
    shapes = architecture.shapes().items()
    return Net(
        architecture, {name: rng.normal(0, shape[-1] ** -0.5, shape).astype(np.float32) for name, shape in shapes}
    )
