"""The learner: a torch module, gradient steps on it, and the running average of its weights, which is what plays."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from bgai.net import BaseNet
from bgai.net.model import weights_of
from bgai.rules import Boards
from bgai.training.learn.exchange import Exchange, as_one_vector
from bgai.training.learn.losses import Loss, ranking_loss
from bgai.training.learn.optimisers import OPTIMISERS
from bgai.training.learn.sparse_layers import sparse_body
from bgai.training.rated_plays import RatedPlays
from bgai.training.run.team import Team
from bgai.training.settings import Settings

Arrays = dict[str, NDArray]

_AVERAGED_SHARE = 0.02  # of the steps so far: a young net changes too fast for a long average


class _Descent:
    """Weights that step together: those of the net itself, or those of its pruning net."""

    def __init__(self, weights: Mapping[str, Tensor], average: nn.Module, settings: Settings, team: Team) -> None:
        self._settings = settings
        self._workers = team.size
        self._exchange = Exchange(weights, team)
        self.average = as_one_vector([average.get_parameter(name) for name in self._exchange.weights])
        self.optimiser = OPTIMISERS[settings.optimiser](self._exchange.owned, settings.weight_decay)

    def step(self, loss: Tensor, rate: float) -> float:
        """Descend the mean of all workers' losses."""
        weights = list(self._exchange.weights.values())
        gradients = torch.autograd.grad(loss / self._workers, weights, materialize_grads=True)
        self.optimiser.step(self._exchange.summed(gradients), rate)
        self._exchange.spread_weights()
        span = min(self._settings.averaging, 1 + _AVERAGED_SHARE * self.optimiser.steps)
        self.average.lerp_(self._exchange.vector, 1 / span)
        return loss.item()


class Learner:
    """`model` is our `Model`, or a `CustomModel` round a user's module, which may have buffers and dropout."""

    def __init__(self, model: Any, settings: Settings, team: Team) -> None:
        self._settings = settings
        model.in_bfloat16 = settings.precision == "bfloat16"
        self.model = model
        self.average = copy.deepcopy(model).requires_grad_(False).eval()
        parts: dict[str, dict[str, Tensor]] = {}
        for name, weight in model.named_parameters():
            if weight.requires_grad:
                parts.setdefault("pruner" if name.startswith("pruner.") else "value", {})[name] = weight
        self._parts = {part: _Descent(weights, self.average, settings, team) for part, weights in parts.items()}

    def fit(self, batches: Iterable[Any], loss: Loss, rate: float) -> float:
        """Take a step for each batch, and return the mean loss."""
        descent = self._parts["value"]
        losses = [descent.step(loss(self.model, self._hidden(batch.boards), batch), rate) for batch in batches]
        for averaged, buffer in zip(self.average.buffers(), self.model.buffers(), strict=True):
            averaged.copy_(buffer)
        return float(np.mean(losses)) if losses else 0.0

    def fit_pruner(self, batches: Iterable[RatedPlays], rate: float) -> None:
        for batch in batches:
            self._parts["pruner"].step(ranking_loss(self.model, batch), rate)

    def _hidden(self, boards: Boards) -> Tensor:
        return sparse_body(self.model, boards) if self._settings.precision == "int16" else self.model.body(boards)

    def net(self, *, as_saved: bool = False) -> BaseNet:
        """The averaged weights as an evaluator: the one for self-play, or the one that a checkpoint would give."""
        return self.average.as_net(through_torch=self._settings.actor == "torch" and not as_saved)

    def is_finite(self) -> bool:
        return all(descent.average.sum().isfinite() for descent in self._parts.values())

    @torch.no_grad()
    def adopt(self, weights: Mapping[str, NDArray]) -> None:
        """Start from another net's weights. Where ours are larger, theirs fill a corner."""
        for model in (self.model, self.average):
            for name, weight in model.state_dict().items():
                if name in weights:
                    corner = tuple(map(slice, np.minimum(weight.shape, weights[name].shape)))
                    weight[corner] = torch.tensor(weights[name][corner])

    def state(self) -> Arrays:
        """The weights, and this worker's share of the optimisers' moments."""
        arrays = {f"model/{name}": array for name, array in weights_of(self.model).items()}
        arrays |= {f"average/{name}": array for name, array in weights_of(self.average).items()}
        for part, descent in self._parts.items():
            arrays[f"steps/{part}"] = np.array([descent.optimiser.steps])
            for name, moments in descent.optimiser.moments.items():
                arrays |= {f"moments/{name}/{kind}": moment.cpu().numpy() for kind, moment in moments.items()}
        return arrays

    @torch.no_grad()
    def restore(self, arrays: Arrays) -> None:
        for prefix, model in (("model", self.model), ("average", self.average)):
            for name, weight in model.state_dict().items():
                weight.copy_(torch.tensor(arrays[f"{prefix}/{name}"]))
        for part, descent in self._parts.items():
            descent.optimiser.steps = int(arrays[f"steps/{part}"][0])
            for name, moments in descent.optimiser.moments.items():
                for kind, moment in moments.items():
                    moment.copy_(torch.tensor(arrays[f"moments/{name}/{kind}"]))
