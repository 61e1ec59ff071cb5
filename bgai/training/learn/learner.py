"""The learner: a torch module, gradient steps on it, and the running average of its weights, which is what plays."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from bgai.net import BaseNet
from bgai.net.model import weights_of
from bgai.training.learn.exchange import Exchange, as_one_vector, pieces_of
from bgai.training.learn.integer_layers import body_in
from bgai.training.learn.losses import Loss, ranking_loss
from bgai.training.learn.optimisers import OPTIMISERS, Arrays, Optimiser
from bgai.training.learn.own_optimiser import OwnOptimiser
from bgai.training.rated_plays import RatedPlays
from bgai.training.run.team import Team
from bgai.training.settings import Settings

_AVERAGED_SHARE = 0.02  # of the steps so far: a young net changes too fast for a long average


class Fit(NamedTuple):
    """Means over some steps."""

    loss: float = 0
    gradient_square: float = 0  # this worker's part of the gradient's squared norm


class _Descent:
    """Weights that step together: those of the net itself, or those of its pruning net."""

    def __init__(self, exchange: Exchange, optimiser: Optimiser, average: nn.Module, averaging: int) -> None:
        self._exchange = exchange
        self._averaging = averaging
        self.optimiser = optimiser
        self.average = as_one_vector([average.get_parameter(name) for name in exchange.weights])

    def step(self, loss: Tensor, rate: float) -> Fit:
        """Descend the mean of all workers' losses."""
        exchange = self._exchange
        summed = exchange.summed(loss)
        fit = Fit(loss.item(), exchange.part_of_square(summed))
        self.optimiser.step(pieces_of(summed, exchange.owned.values()), rate)
        exchange.spread_weights()
        span = min(self._averaging, 1 + _AVERAGED_SHARE * self.optimiser.steps)
        self.average.lerp_(exchange.vector, 1 / span)
        return fit


class Learner:
    """`model` is our `Model`, or a `CustomModel` round a user's module, which may have buffers and dropout."""

    def __init__(
        self, model: Any, settings: Settings, team: Team, own_optimiser: Callable | None = None, strips: int = 1
    ) -> None:
        self._settings = settings
        self._team = team
        self._strips = strips
        self.model = model
        self.average = copy.deepcopy(model).requires_grad_(False).eval()
        model.in_bfloat16 = settings.precision == "bfloat16"  # not the average, whose values become the labels
        learned = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
        pruner = {name: learned.pop(name) for name in list(learned) if name.startswith("pruner.")}
        self._parts = {"value": self._descent(learned, own_optimiser or settings.optimiser)}
        if pruner:  # its fixed rate suits only these two
            self._parts["pruner"] = self._descent(pruner, "adam" if settings.optimiser == "adam" else "soap")

    def _descent(self, weights: Mapping[str, Tensor], kind: str | Callable) -> _Descent:
        exchange = Exchange(weights, self._team, split=not callable(kind), strips=self._strips)
        if callable(kind):
            optimiser: Optimiser = OwnOptimiser(kind, exchange.owned)
        else:
            optimiser = OPTIMISERS[kind](exchange.owned, self._settings.weight_decay)
        return _Descent(exchange, optimiser, self.average, self._settings.averaging)

    def fit(self, batches: Iterable[Any], loss: Loss, rate: float) -> Fit:
        """Take a step for each batch."""
        fits = [self._parts["value"].step(self._loss_on(batch, loss), rate) for batch in batches]
        for averaged, buffer in zip(self.average.buffers(), self.model.buffers(), strict=True):
            averaged.copy_(buffer)
        return Fit(*np.mean(fits, axis=0)) if fits else Fit()

    def _loss_on(self, batch: Any, loss: Loss) -> Tensor:
        if not len(batch.boards):  # a worker with no labels must still step with the others
            return torch.zeros((), requires_grad=True)
        return loss(self.model, body_in(self._settings.precision, self.model, batch.boards), batch)

    def fit_pruner(self, batches: Iterable[RatedPlays], rate: float) -> None:
        for batch in batches:
            self._parts["pruner"].step(ranking_loss(self.model, batch), rate)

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
            arrays |= descent.optimiser.state()
        return arrays

    @torch.no_grad()
    def restore(self, arrays: Arrays) -> None:
        for prefix, model in (("model", self.model), ("average", self.average)):
            for name, weight in model.state_dict().items():
                weight.copy_(torch.tensor(arrays[f"{prefix}/{name}"]))
        for part, descent in self._parts.items():
            descent.optimiser.steps = int(arrays[f"steps/{part}"][0])
            descent.optimiser.restore(arrays)
