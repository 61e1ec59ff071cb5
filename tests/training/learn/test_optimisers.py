"""Processors differ in the last bits of a product, so these compare with a slow reference, not with a digest."""

import numpy as np
import pytest
import torch

from bgai.training.learn.optimisers import Adam, Soap

RATE, DECAY = 0.05, 0.3


def slow_soap(weight, gradients, rotated):
    """In float64. The mean is kept unrotated, so only the squares have to follow their directions."""
    covariances = [np.zeros((size, size)) for size in weight.shape]
    bases = [np.eye(size) for size in weight.shape]
    mean = square = np.zeros_like(weight)
    for step, gradient in enumerate(gradients, 1):
        left, right = bases
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.99 * square + 0.01 * (left.T @ gradient @ right) ** 2
        direction = (left.T @ mean @ right) / (1 - 0.9**step) / np.sqrt(square / (1 - 0.99**step))
        weight = weight * (1 - RATE * DECAY) - RATE * min(1, step / 50) * left @ direction @ right.T
        if step % 2 == 0:
            covariances = [0.98 * covariances[0] + gradient @ gradient.T, 0.98 * covariances[1] + gradient.T @ gradient]
        if rotated and (step in (2, 4, 8) or step % 20 == 0):
            for axis, (covariance, basis) in enumerate(zip(covariances, bases, strict=True)):
                order = np.argsort(-np.diag(basis.T @ covariance @ basis))
                bases[axis] = np.linalg.qr(covariance @ basis[:, order]).Q
                square = square.take(order, axis)
    return weight


@pytest.mark.parametrize("kind", [Soap, Adam])
def test_the_steps_are_those_of_a_slow_reference(kind):
    rng = np.random.default_rng(0)
    first, gradients = rng.normal(size=(5, 4)), rng.normal(size=(70, 5, 4))
    gradients[:30] *= np.outer([1, 2, 3, 4, 5], [1, 2, 3, 4])
    gradients[30:] *= np.outer([9, 7, 5, 3, 1], [7, 5, 3, 1])  # so the directions change places
    weight = torch.tensor(first, dtype=torch.float32)
    optimiser = kind({"weight": weight}, DECAY)
    for gradient in torch.tensor(gradients, dtype=torch.float32):
        optimiser.step([gradient], RATE)
    assert weight.numpy() == pytest.approx(slow_soap(first, gradients, rotated=kind is Soap), abs=2e-4)


def test_soap_beats_adam_on_an_ill_conditioned_problem():
    torch.manual_seed(0)
    inputs = torch.randn(200, 12) * torch.logspace(0, -2, 12) @ torch.linalg.qr(torch.randn(12, 12)).Q
    wanted, losses = inputs @ torch.randn(12, 6), {}
    for kind in (Soap, Adam):
        weight = torch.zeros(6, 12, requires_grad=True)
        optimiser = kind({"weight": weight})
        for step in range(300):
            losses[kind] = (inputs @ weight.T - wanted).square().mean()
            optimiser.step(torch.autograd.grad(losses[kind], weight), 0.05 * (1 - step / 300))
    assert losses[Soap] < losses[Adam] / 2
