"""Optimisers turn gradients into changes of the weights. They know nothing of workers."""

from collections.abc import Mapping, Sequence

import torch
from numpy.typing import NDArray
from torch import Tensor

_BETA1, _BETA2, _COVARIANCE_DECAY = 0.9, 0.99, 0.98
_COVARIANCE_STEPS, _REFRESH_STEPS, _WARM_UP_STEPS = 2, 20, 50

Arrays = dict[str, NDArray]
Moments = dict[str, Tensor]


class Optimiser:
    """Plain gradient descent, with decoupled weight decay on the matrices. The others change its direction."""

    def __init__(self, weights: Mapping[str, Tensor], weight_decay: float = 0) -> None:
        self._weights = list(weights.values())
        self._weight_decay = weight_decay
        self._moments = {name: self._first_moments(weight) for name, weight in weights.items()}
        self.steps = 0

    @torch.no_grad()
    def step(self, gradients: Sequence[Tensor], rate: float) -> None:
        self.steps += 1
        self._update(gradients, rate)

    def _update(self, gradients: Sequence[Tensor], rate: float) -> None:
        kept = 1 - min(1, rate * self._weight_decay)
        rate *= self._rate_factor()
        for weight, gradient, moments in zip(self._weights, gradients, self._moments.values(), strict=True):
            if weight.ndim == 2:
                weight.mul_(kept)
            weight.sub_(self._direction(gradient, moments), alpha=rate)

    def _rate_factor(self) -> float:
        return 1

    def _first_moments(self, weight: Tensor) -> Moments:
        return {}

    def _direction(self, gradient: Tensor, moments: Moments) -> Tensor:
        return gradient

    def _named_moments(self) -> Moments:
        return {f"moments/{name}/{kind}": each[kind] for name, each in self._moments.items() for kind in each}

    def state(self) -> Arrays:
        return {name: moment.cpu().numpy() for name, moment in self._named_moments().items()}

    def restore(self, arrays: Arrays) -> None:
        for name, moment in self._named_moments().items():
            moment.copy_(torch.tensor(arrays[name]))


class Adam(Optimiser):
    def _rate_factor(self) -> float:
        """A warm-up, and the correction for moments that began at zero."""
        return min(1, self.steps / _WARM_UP_STEPS) * (1 - _BETA2**self.steps) ** 0.5 / (1 - _BETA1**self.steps)

    def _first_moments(self, weight: Tensor) -> Moments:
        return {"mean": torch.zeros_like(weight), "square": torch.zeros_like(weight)}

    def _direction(self, gradient: Tensor, moments: Moments) -> Tensor:
        moments["mean"].lerp_(gradient, 1 - _BETA1)
        moments["square"].mul_(_BETA2).addcmul_(gradient, gradient, value=1 - _BETA2)
        return moments["mean"] / moments["square"].sqrt().add_(1e-9)


class Soap(Adam):
    """Adam run in the eigenbases of each weight matrix's two gradient covariances."""

    def _first_moments(self, weight: Tensor) -> Moments:
        moments = super()._first_moments(weight)
        if weight.ndim == 2 and len(weight) > 1:
            for side, size in zip(("left", "right"), weight.shape, strict=True):
                moments[f"{side}_covariance"] = weight.new_zeros(size, size)
                moments[f"{side}_basis"] = torch.eye(size, device=weight.device)
        return moments

    def _direction(self, gradient: Tensor, moments: Moments) -> Tensor:
        if "left_basis" not in moments:
            return super()._direction(gradient, moments)
        left, right = moments["left_basis"], moments["right_basis"]
        direction = left @ super()._direction(left.T @ gradient @ right, moments) @ right.T
        if self.steps % _COVARIANCE_STEPS == 0:
            moments["left_covariance"].addmm_(gradient, gradient.T, beta=_COVARIANCE_DECAY)
            moments["right_covariance"].addmm_(gradient.T, gradient, beta=_COVARIANCE_DECAY)
        if self.steps % _REFRESH_STEPS == 0 or self.steps in (2, 4, 8):
            _refresh_bases(moments)
        return direction


def _refresh_bases(moments: Moments) -> None:
    """One step of power iteration for each basis. The moments follow their directions."""
    mean = moments["left_basis"] @ moments["mean"] @ moments["right_basis"].T
    for axis, side in enumerate(("left", "right")):
        covariance, basis = moments[f"{side}_covariance"], moments[f"{side}_basis"]
        stretched = covariance @ basis / (covariance.trace() + 1e-30) + 1e-7 * basis
        order = (basis * stretched).sum(0).argsort(descending=True, stable=True)
        ordered = stretched[:, order].cpu() if stretched.is_mps else stretched[:, order]  # Apple's GPUs have no QR
        moments[f"{side}_basis"] = torch.linalg.qr(ordered).Q.to(basis.device).contiguous()
        moments["square"] = moments["square"].index_select(axis, order)
    moments["mean"] = moments["left_basis"].T @ mean @ moments["right_basis"]


OPTIMISERS = {"soap": Soap, "adam": Adam, "sgd": Optimiser}
