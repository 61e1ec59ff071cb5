import pytest
import torch
from run_helpers import TINY, weights
from safetensors.numpy import load_file

from bgai.net.model import Model
from bgai.training import train
from bgai.training.learn.exchange import Exchange, strips_for
from bgai.training.run.size import architecture_of
from bgai.training.run.team import Team
from bgai.training.settings import Settings


@pytest.mark.parametrize("workers", [1, 2, 5, 8, 16, 40])
def test_every_number_has_one_owner_and_the_work_is_shared_evenly(workers):
    owned, loads = [], []
    for rank in range(workers):
        model = Model(architecture_of(Settings(games=1, pruner=False)))
        exchange = Exchange(dict(model.named_parameters()), Team(rank, workers), strips=strips_for(workers))
        exchange.vector.copy_(torch.arange(len(exchange.vector)))
        owned += [weight.detach().reshape(-1) for weight in exchange.owned.values()]
        loads.append(sum(weight.numel() for weight in exchange.owned.values()))
    assert torch.equal(torch.cat(owned), exchange.vector)
    assert max(loads) < 2.7 * sum(loads) / min(workers, 16)


def test_a_run_keeps_the_strips_that_it_began_with(tmp_path, monkeypatch):
    run = TINY | {"width": 64, "exact_share": 0, "workers": 1, "quiet": True, "schedule": "constant", "games": 30}
    with monkeypatch.context() as many_workers:
        many_workers.setattr("bgai.training.run.loop.strips_for", lambda workers: 4)
        train(out=tmp_path / "whole", **run)
        train(out=tmp_path / "broken", **run | {"games": 1})
    train(resume=tmp_path / "broken", games=30, quiet=True)
    assert load_file(tmp_path / "broken" / "state.safetensors")["moments/stem.weight.3/mean"].shape == (16, 344)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")
