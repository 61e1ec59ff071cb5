import numpy as np
import pytest
import torch
from slow_rules import random_boards

from bgai.net.architecture import Architecture
from bgai.net.model import Model
from bgai.training.learn import sparse
from bgai.training.learn.sparse_layers import sparse_block, sparse_body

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


@pytest.mark.parametrize(
    ("architecture", "count"),
    [
        (RESIDUAL, 1),
        (RESIDUAL, 401),
        (Architecture("sigmoid", "raw-1", 64, 4, 0, False), 30),
        (Architecture("residual", "raw-1", 64, 7, 1, False), 30),
    ],
)
def test_values_and_gradients_are_torchs(architecture, count):
    """Rounding opens or shuts a few gates that are next to zero, which is most of the difference."""
    model, boards = noisy_model(architecture), random_boards(3, 401)[:count]
    found, wanted = (values_and_gradients(model, state) for state in (sparse_body(model, boards), model.body(boards)))
    errors = [((ours - torchs).norm() / torchs.norm()).item() for ours, torchs in zip(found, wanted, strict=True)]
    assert errors[0] < 0.003
    assert max(errors) < 0.03


def test_a_block_with_every_gate_shut_learns_only_its_last_bias():
    model = noisy_model(RESIDUAL)
    model.blocks[1].gate.bias.data.fill_(-100)
    *shut, last_bias = values_and_gradients(model, sparse_body(model, random_boards(3, 9)))[-6:]
    assert not any(gradient.any() for gradient in shut)
    assert last_bias.all()


@pytest.mark.parametrize("size", [1e-12, 1.0, 1e12])
def test_no_sum_overflows_when_all_of_a_row_is_in_one_place(size):
    table = np.zeros((300, 64), np.float32)
    table[:, 5] = size
    (entries, values), out = sparse.entries_of(np.full((3, 300), -2, np.float32)), np.zeros((3, 64), np.float32)
    rounded = sparse.round_matrix(table)
    assert sparse.add_product(entries, values, rounded, out).tolist() == [-600] * 3
    assert out[:, 5] / size == pytest.approx(-600, rel=0.01)
    assert sparse.all_products(rounded, rounded, np.zeros(300, np.float32)) / size**2 == pytest.approx(1, rel=0.001)


def test_a_board_with_a_small_gradient_learns_as_well_beside_one_with_a_large():
    """A net whose state grows large in races has small gradients there, and must still get them right."""
    block, state = noisy_model(RESIDUAL).blocks[0], torch.randn(40, RESIDUAL.width, requires_grad=True)
    arriving = torch.randn_like(state) * torch.logspace(0, -6, len(state))[:, None]
    found, wanted = (torch.autograd.grad(out, state, arriving)[0] for out in (sparse_block(block, state), block(state)))
    assert ((found - wanted).norm(dim=1) / wanted.norm(dim=1)).quantile(0.9) < 0.003


def test_the_products_are_those_of_the_rounded_matrices():
    """Far closer than the comparison with torch can be, since the rounding is the same on both sides."""
    rng = np.random.default_rng(0)
    rows, table = (sparse.round_matrix(rng.standard_normal((count, 128), np.float32)) for count in (401, 44))
    bias = rng.standard_normal(44, np.float32)
    dense = rows.whole.astype(np.int64) @ table.whole.T.astype(np.int64) * rows.step * table.step
    products = sparse.all_products(rows, table, bias)
    assert products == pytest.approx(dense + bias, abs=2e-5)

    live, values = sparse.entries_of(products, floor=0)
    count = live.starts[-1]
    assert np.array_equal(values[:count], products[products > 0])
    assert sparse.products_at(live, rows, table)[:count] == pytest.approx(dense[products > 0], abs=2e-5)

    # Whole numbers whose sizes add up to a divisor of 32,000 lose nothing in rounding.
    weights = (rng.multinomial(20, np.full(44, 1 / 44), 401) * rng.choice([-1, 1], (401, 44))).astype(np.float32)
    out = np.ones((401, 128), np.float32)
    sparse.add_product(*sparse.entries_of(weights), table, out)
    assert out == pytest.approx(1 + weights.astype(float) @ table.whole * table.step, abs=2e-5)
