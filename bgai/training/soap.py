"""SOAP: Adam run in the eigenbases of each weight matrix's two gradient covariances."""

from collections.abc import Mapping

import torch
from torch import Tensor

from bgai.training.team import Team

_BETA1, _BETA2, _COVARIANCE_DECAY = 0.9, 0.99, 0.98
_COVARIANCE_STEPS, _REFRESH_STEPS, _WARM_UP_STEPS = 2, 20, 50


def _first_state(weight: Tensor, rotated: bool) -> dict[str, Tensor]:
    state = {"mean": torch.zeros_like(weight), "square": torch.zeros_like(weight)}
    if rotated and weight.ndim == 2 and len(weight) > 1:
        for side, size in zip(("left", "right"), weight.shape, strict=True):
            state[f"{side}_covariance"] = weight.new_zeros(size, size)
            state[f"{side}_basis"] = torch.eye(size, device=weight.device)
    return state


def _refresh_bases(state: dict[str, Tensor]) -> None:
    """One step of power iteration for each basis. The moments follow their directions."""
    mean = state["left_basis"] @ state["mean"] @ state["right_basis"].T
    for axis, side in enumerate(("left", "right")):
        covariance, basis = state[f"{side}_covariance"], state[f"{side}_basis"]
        stretched = covariance @ basis / (covariance.trace() + 1e-30) + 1e-7 * basis
        order = (basis * stretched).sum(0).argsort(descending=True, stable=True)
        state[f"{side}_basis"] = torch.linalg.qr(stretched[:, order]).Q.contiguous()
        state["square"] = state["square"].index_select(axis, order)
    state["mean"] = state["left_basis"].T @ mean @ state["right_basis"]


def _direction(gradient: Tensor, state: dict[str, Tensor], step: int) -> Tensor:
    rotated = "left_basis" in state
    seen = state["left_basis"].T @ gradient @ state["right_basis"] if rotated else gradient
    state["mean"].lerp_(seen, 1 - _BETA1)
    state["square"].mul_(_BETA2).addcmul_(seen, seen, value=1 - _BETA2)
    direction = state["mean"] / state["square"].sqrt().add_(1e-9)
    if rotated:
        direction = state["left_basis"] @ direction @ state["right_basis"].T
        if step % _COVARIANCE_STEPS == 0:
            state["left_covariance"].addmm_(gradient, gradient.T, beta=_COVARIANCE_DECAY)
            state["right_covariance"].addmm_(gradient.T, gradient, beta=_COVARIANCE_DECAY)
        if step % _REFRESH_STEPS == 0 or step in (2, 4, 8):
            _refresh_bases(state)
    return direction


class Soap:
    """Each worker keeps the moments of its share of the weights, so the optimiser's work is split like the games."""

    def __init__(self, parameters: Mapping[str, Tensor], team: Team, *, rotated: bool) -> None:
        self._parameters, self._team = parameters, team
        self._sizes = [weight.numel() for weight in parameters.values()]
        self.steps = 0
        self.states: dict[str, dict[str, Tensor]] = {}
        loads = [0] * team.size
        for name, weight in sorted(parameters.items(), key=lambda item: -item[1].numel()):
            owner = loads.index(min(loads))
            loads[owner] += weight.numel() * sum(weight.shape) + 10**6
            if owner == team.rank:
                self.states[name] = _first_state(weight.detach(), rotated)

    def _pieces(self, flat: Tensor) -> dict[str, Tensor]:
        pieces = zip(self._parameters.items(), flat.split(self._sizes), strict=True)
        return {name: piece.view_as(weight) for (name, weight), piece in pieces}

    def step(self, loss: Tensor, rate: float, weight_decay: float = 0) -> None:
        """Descend the mean of all workers' losses."""
        weights = list(self._parameters.values())
        own = torch.autograd.grad(loss / self._team.size, weights, materialize_grads=True)
        with torch.no_grad():
            flat = self._team.total(torch.cat([gradient.reshape(-1) for gradient in own]))
            self.steps += 1
            for name, piece in self._pieces(flat).items():
                if name in self.states:
                    piece.copy_(_direction(piece, self.states[name], self.steps))
                else:
                    piece.zero_()
            kept = 1 - min(1, rate * weight_decay)
            rate *= min(1, self.steps / _WARM_UP_STEPS) * (1 - _BETA2**self.steps) ** 0.5 / (1 - _BETA1**self.steps)
            for weight, direction in zip(weights, self._pieces(self._team.total(flat)).values(), strict=True):
                weight.mul_(kept if weight.ndim == 2 else 1).sub_(direction, alpha=rate)
