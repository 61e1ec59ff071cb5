import numpy as np
import pytest
import torch
from slow_rules import random_boards

from bgai.net.architecture import Architecture
from bgai.net.model import Model
from bgai.training.learn import integer_products as products
from bgai.training.learn.integer_layers import body_in

RESIDUAL = Architecture("residual", "features-1", 128, 44, 2, False)


def noisy_model(architecture):
    torch.manual_seed(1)
    model = Model(architecture)
    with torch.no_grad():
        for weight in model.parameters():
            weight += torch.randn_like(weight) * 0.1
    return model


def values_and_gradients(model, state):
    logits = model.head(state)
    weights = [*model.stem.parameters(), *model.blocks.parameters()]
    return [logits.detach(), *torch.autograd.grad(logits.sigmoid().sum(), weights)]


@pytest.mark.parametrize(("precision", "value_error", "gradient_error"), [("int16", 0.001, 0.02), ("int8", 0.03, 0.15)])
@pytest.mark.parametrize(
    ("architecture", "count"),
    [
        (RESIDUAL, 1),
        (RESIDUAL, 401),
        (Architecture("sigmoid", "raw-1", 64, 4, 0, False), 30),
        (Architecture("residual", "raw-1", 32, 7, 1, False), 30),
    ],
)
def test_values_and_gradients_are_torchs(architecture, count, precision, value_error, gradient_error):
    """Rounding opens or shuts a few gates that are next to zero, which is most of the difference."""
    model, boards = noisy_model(architecture), random_boards(3, 401)[:count]
    found, wanted = (values_and_gradients(model, body_in(each, model, boards)) for each in (precision, "float32"))
    errors = [((ours - torchs).norm() / torchs.norm()).item() for ours, torchs in zip(found, wanted, strict=True)]
    assert 0 < errors[0] < value_error
    assert max(errors) < gradient_error


@pytest.mark.parametrize("precision", ["int16", "int8"])
def test_a_block_with_every_gate_shut_learns_only_its_last_bias(precision):
    model = noisy_model(RESIDUAL)
    model.blocks[1].gate.bias.data.fill_(-100)
    *shut, last_bias = values_and_gradients(model, body_in(precision, model, random_boards(3, 9)))[-6:]
    assert not any(gradient.any() for gradient in shut)
    assert last_bias.all()


def both_products(left, right, coarse):
    """`left @ right` by each of the two kernels."""
    by_rows, by_columns = np.zeros((2, len(left), right.shape[1]), np.float32)
    rounded, columns = products.as_right(right, coarse), products.room_for_left(*left.T.shape)
    products.multiply(left, rounded, coarse, np.zeros(left.size, np.int32), by_rows, False)
    products.round_left(left.T.copy(), coarse, columns, np.zeros(len(left), np.float32))
    products.add_product(columns, rounded, len(right), coarse, by_columns)
    return by_rows, by_columns


@pytest.mark.parametrize("coarse", [False, True])
@pytest.mark.parametrize("size", [1e-6, -1.0, 1e12])
def test_no_sum_overflows_when_every_product_is_as_large_as_can_be(size, coarse):
    for product in both_products(np.full((32, 2048), -2, np.float32), np.full((2048, 32), size, np.float32), coarse):
        assert product == pytest.approx(-4096 * size, rel=0.002)


@pytest.mark.parametrize(("coarse", "error"), [(False, 0.001), (True, 0.02)])
def test_a_board_with_a_small_gradient_learns_as_well_beside_one_with_a_large(coarse, error):
    """A net whose state grows large in races has small gradients there, and must still get them right."""
    rng = np.random.default_rng(0)
    left = rng.standard_normal((32, 128), np.float32) * np.logspace(0, -6, 32, dtype=np.float32)[:, None]
    right = rng.standard_normal((128, 64), np.float32)
    for product in both_products(left, right, coarse):
        assert (np.linalg.norm(product - left @ right, axis=1) < error * np.linalg.norm(left @ right, axis=1)).all()


def test_coarse_products_of_whole_bytes_are_exact():
    rng = np.random.default_rng(0)
    left, right = (rng.integers(-127, 128, shape).astype(np.float32) for shape in ((32, 96), (96, 64)))
    left[:, 0], right[0] = -127, 127  # so that every step is 1
    for product in both_products(left, right, True):
        assert product == pytest.approx(left @ right, rel=1e-6)
