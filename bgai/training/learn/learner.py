"""The torch side of training: the losses, the optimisers, and the averaged weights that play."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from bgai.engine.choice import MONEY, Outcomes
from bgai.engine.cube.learned import doubt
from bgai.net import BaseNet, Net, load_net
from bgai.net.architecture import OUTPUTS
from bgai.net.files.checkpoint import checkpoint_bytes
from bgai.net.inputs.encoding import encode
from bgai.net.model import Model
from bgai.rules import BOARD_SIZE, ROLL_INDEX, Boards
from bgai.training.learn.soap import Soap
from bgai.training.learn.sparse_layers import sparse_body
from bgai.training.rated_plays import RatedPlays
from bgai.training.run.size import architecture_of
from bgai.training.run.team import Team
from bgai.training.selfplay import Round, lambda_returns
from bgai.training.settings import Settings

Arrays = dict[str, NDArray]

_AVERAGED_SHARE = 0.02  # of the steps so far: a young net changes too fast for a long average
_RANKING_TEMPERATURE = 0.06
_SURE_MISTAKE = 0.03  # an error in the gap between close plays costs its square up to about here, and then its size


def _cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum") / len(logits)


def weights_of(model: nn.Module) -> Arrays:
    return {name: weight.cpu().numpy().copy() for name, weight in model.state_dict().items()}


class Learner:
    def __init__(self, settings: Settings, team: Team, device: torch.device) -> None:
        self._settings, self._workers = settings, team.size
        torch.manual_seed(settings.seed)
        self.model = self._new_model().to(device)
        self.model.in_bfloat16 = settings.precision == "bfloat16"
        self.average = copy.deepcopy(self.model).requires_grad_(False).eval()
        self._money = self.model.tensor(MONEY)
        groups: dict[str, dict[str, Tensor]] = {"value": {}, "pruner": {}}
        self._averaged: dict[str, list[tuple[Tensor, Tensor]]] = {group: [] for group in groups}
        for (name, weight), averaged in zip(self.model.named_parameters(), self.average.parameters(), strict=True):
            group = "pruner" if name.startswith("pruner.") else "value"
            if weight.requires_grad:
                groups[group][name] = weight
                self._averaged[group].append((averaged, weight.detach()))
        rotated = settings.optimiser == "soap"
        self._optimisers = {group: Soap(weights, team, rotated=rotated) for group, weights in groups.items()}

    def _new_model(self) -> Any:
        return Model(architecture_of(self._settings))

    def net(self, *, integer: bool = False) -> BaseNet:
        """The averaged weights as an evaluator."""
        forward = None if integer or self._settings.actor == "int16" else self.average.outputs
        return Net(self.model.architecture, weights_of(self.average), forward=forward)

    def checkpoint(self, info: dict[str, Any]) -> bytes:
        return checkpoint_bytes(self.model.architecture, weights_of(self.average), info)

    def load(self, path: Path) -> BaseNet:
        """One of this run's checkpoints."""
        return load_net(path)

    def is_finite(self) -> bool:
        return bool(torch.stack([weight.sum() for weight in self.average.parameters()]).isfinite().all())

    def _body(self, boards: Boards) -> Tensor:
        return sparse_body(self.model, boards) if self._settings.precision == "int16" else self.model.body(boards)

    def _step(self, group: str, loss: Tensor, rate: float) -> float:
        optimiser = self._optimisers[group]
        gradients = torch.autograd.grad(loss / self._workers, optimiser.weights, materialize_grads=True)
        optimiser.step(gradients, rate, self._settings.weight_decay)
        span = min(self._settings.averaging, 1 + _AVERAGED_SHARE * optimiser.steps)
        for averaged, weight in self._averaged[group]:
            averaged.lerp_(weight, 1 / span)
        return loss.item()

    def fit_round(self, played: Round, steps: int, rate: float) -> float:
        """TD(λ). Batches run from the last plies to the first, so one forward pass also gives the returns' luck."""
        later, losses = None, []
        for plies in reversed(np.array_split(np.arange(len(played.boards)), steps)):
            best = played.best[plies]
            state = self._body(played.boards[plies].reshape(-1, BOARD_SIZE))
            logits = self.model.head(state)[:, :5]
            luck, loss = np.zeros_like(best), state.new_zeros(())
            if self._settings.luck_weight:
                rolls = self.model.tensor(ROLL_INDEX[played.rolls[plies, :, 0], played.rolls[plies, :, 1]])
                guess = self.model.roll_luck(state).gather(1, rolls.view(-1, 1, 1).expand(-1, 1, 5))[:, 0]
                surprise = self.model.tensor(best.reshape(-1, 5)) - logits.detach().sigmoid()
                loss = self._settings.luck_weight * (guess - surprise).square().sum(1).mean()
                luck = guess.detach().cpu().numpy().reshape(best.shape)
            targets = lambda_returns(best, luck, played.follows[plies], later, self._settings.td_lambda)
            later = targets[0]
            loss = loss + _cross_entropy(logits, self.model.tensor(targets.reshape(-1, 5)))
            losses.append(self._step("value", loss, rate))
        return float(np.mean(losses))

    def fit_labels(self, labels: NDArray, rate: float) -> float:
        if not self._settings.rival_weight:
            return self.fit_outcomes(labels["board"], labels["outcomes"].copy(), rate)
        paired = np.flatnonzero(labels["rival"].any(axis=1))
        boards = np.concatenate([labels["board"], labels["rival"][paired]])
        outcomes = np.concatenate([labels["outcomes"], labels["rival_outcomes"][paired]])
        loss, errors = self._outcomes_loss(boards, outcomes)
        # A play is chosen by a difference, in which an error that both boards share does no harm.
        own, rivals = errors[self.model.tensor(paired)], errors[len(labels) :]
        misjudged = 2 * functional.huber_loss(own, rivals, reduction="sum", delta=_SURE_MISTAKE) / len(boards)
        return self._step("value", loss + self._settings.rival_weight * misjudged, rate)

    def fit_outcomes(self, boards: Boards, outcomes: Outcomes, rate: float) -> float:
        """`outcomes` may have three more columns, for the learned cube."""
        return self._step("value", self._outcomes_loss(boards, outcomes)[0], rate)

    def _outcomes_loss(self, boards: Boards, outcomes: Outcomes) -> tuple[Tensor, Tensor]:
        """The loss, and each board's error in equity."""
        outputs, targets = self.model.head(self._body(boards)), self.model.tensor(outcomes)
        logits, chances = outputs[:, :OUTPUTS], targets[:, :OUTPUTS]
        errors = (logits.sigmoid() - chances) @ self._money
        loss = _cross_entropy(logits, chances) + self._settings.equity_weight * errors.square().mean()
        if outcomes.shape[1] > OUTPUTS:
            corrections = (outputs[:, OUTPUTS:].sigmoid() - 0.5) * self.model.tensor(doubt(outcomes))
            loss = loss + self._settings.cube_weight * (corrections - targets[:, OUTPUTS:]).square().sum(1).mean()
        return loss, errors

    def fit_pruner(self, rated: RatedPlays, steps: int, rate: float) -> None:
        """Match the big net's preferences as a softmax, which spends the small net on the plays near the top."""
        equities = rated.equities
        for rows in np.array_split(np.arange(len(equities)), steps):
            used, plays = np.unique(rated.plays[rows], return_inverse=True)
            scores = -self.model.pruner(self.model.tensor(encode(rated.after[used], "raw-1")))
            logits = scores[self.model.tensor(plays.reshape(len(rows), -1))] / _RANKING_TEMPERATURE
            logits = logits.masked_fill(self.model.tensor(~rated.real[rows]), -1e9)
            wanted = (self.model.tensor(equities[rows]) / _RANKING_TEMPERATURE).softmax(1)
            self._step("pruner", functional.cross_entropy(logits, wanted), rate)

    @torch.no_grad()
    def adopt(self, weights: Mapping[str, NDArray]) -> None:
        """Start from another net's weights. Where ours are larger, theirs fill a corner."""
        for model in (self.model, self.average):
            for name, weight in model.state_dict().items():
                if name in weights:
                    corner = tuple(map(slice, np.minimum(weight.shape, weights[name].shape)))
                    weight[corner] = torch.tensor(weights[name][corner])

    def state(self) -> Arrays:
        """The weights, and this worker's share of the moments."""
        arrays = {f"model/{name}": array for name, array in weights_of(self.model).items()}
        arrays |= {f"average/{name}": array for name, array in weights_of(self.average).items()}
        for group, optimiser in self._optimisers.items():
            arrays[f"steps/{group}"] = np.array([optimiser.steps])
            for name, state in optimiser.states.items():
                arrays |= {f"moments/{name}/{part}": tensor.cpu().numpy() for part, tensor in state.items()}
        return arrays

    @torch.no_grad()
    def restore(self, arrays: Arrays) -> None:
        for prefix, model in (("model", self.model), ("average", self.average)):
            for name, weight in model.state_dict().items():
                weight.copy_(torch.tensor(arrays[f"{prefix}/{name}"]))
        for group, optimiser in self._optimisers.items():
            optimiser.steps = int(arrays[f"steps/{group}"][0])
            for name, state in optimiser.states.items():
                for part, tensor in state.items():
                    tensor.copy_(torch.tensor(arrays[f"moments/{name}/{part}"]))
