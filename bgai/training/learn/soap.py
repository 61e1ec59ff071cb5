"""SOAP: Adam run in the eigenbases of each weight matrix's two gradient covariances."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from bgai.training.run.team import Team

_BETA1, _BETA2, _COVARIANCE_DECAY = 0.9, 0.99, 0.98
_COVARIANCE_STEPS, _REFRESH_STEPS, _WARM_UP_STEPS = 2, 20, 50
_CALL_COST = 10**6  # Python's work for any tensor, in multiplications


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


def _pieces(flat: Tensor, weights: list[Tensor]) -> list[Tensor]:
    pieces = flat.split([weight.numel() for weight in weights]) if weights else ()
    return [piece.view_as(weight) for piece, weight in zip(pieces, weights, strict=True)]


class Soap:
    """Each worker keeps the moments of its share of the weights, so the optimiser's work is split like the games."""

    def __init__(self, parameters: Mapping[str, Tensor], team: Team, *, rotated: bool) -> None:
        self._team = team
        self.steps = 0
        shares: list[dict[str, Tensor]] = [{} for _ in range(team.size)]
        loads = [0] * team.size
        for name, weight in sorted(parameters.items(), key=lambda item: -item[1].numel()):
            owner = loads.index(min(loads))
            loads[owner] += weight.numel() * sum(weight.shape) + _CALL_COST
            shares[owner][name] = weight
        self._shares = [list(share.values()) for share in shares]
        self._sizes = [sum(weight.numel() for weight in share) for share in self._shares]
        self.weights = [weight for share in self._shares for weight in share]
        self.states = {name: _first_state(weight.detach(), rotated) for name, weight in shares[team.rank].items()}

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor], rate: float, weight_decay: float = 0) -> None:
        """Descend the sum of all workers' gradients of `weights`. Each goes to its owner, who returns a direction."""
        team = self._team
        self.steps += 1
        own = team.total_share(torch.cat([gradient.reshape(-1) for gradient in gradients]), self._sizes)
        for piece, state in zip(_pieces(own, self._shares[team.rank]), self.states.values(), strict=True):
            piece.copy_(_direction(piece, state, self.steps))
        kept = 1 - min(1, rate * weight_decay)
        rate *= min(1, self.steps / _WARM_UP_STEPS) * (1 - _BETA2**self.steps) ** 0.5 / (1 - _BETA1**self.steps)
        for share, directions in zip(self._shares, team.gather(own, self._sizes), strict=True):
            for weight, direction in zip(share, _pieces(directions, share), strict=True):
                (weight.mul_(kept) if weight.ndim == 2 else weight).sub_(direction, alpha=rate)
