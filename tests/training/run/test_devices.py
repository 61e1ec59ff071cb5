"""Fitting a run to its cores, its memory and its GPU. The GPUs are stand-ins, which show nothing about speed."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from run_helpers import ROOT, TINY, small_trainer
from stand_in_gpu import StandInGpu

from bgai.errors import InputError
from bgai.net import load_net
from bgai.training import train
from bgai.training.configs import load_settings
from bgai.training.run import machine, size
from bgai.training.run.folder import RunProgress
from bgai.training.settings import Settings
from bgai.training.starts import odd_starts

FIXTURES = ROOT / "tests" / "fixtures"
RUN = TINY | {"games": 12, "workers": 1, "games_at_once": 8, "td_batch": 64, "exact_batch": 64, "quiet": True}
GB = 10**9


@pytest.fixture(params=["cuda", "mps"])
def gpu(request, monkeypatch):
    card = {"is_available": True, "device_count": 1, "get_device_name": "Stand-in", "is_bf16_supported": False}
    for name, answer in (card | {"get_device_properties": SimpleNamespace(total_memory=8 * GB)}).items():
        monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    with StandInGpu(request.param) as stand_in:
        yield stand_in


def test_the_stand_in_refuses_what_a_gpu_would(gpu):
    there = torch.ones(2).to(gpu.device) * 2
    with pytest.raises(RuntimeError, match="same device"):
        there + torch.ones(2)
    with pytest.raises(TypeError):
        there.numpy()
    assert there.cpu().numpy().tolist() == [2, 2]


def test_every_stage_runs_on_a_gpu_and_resumes_on_the_processor(tmp_path, gpu):
    own = {"cube_weight": 1, "rival_weight": 5, "actor": "torch", "precision": "auto", "device": gpu.device.type}
    train(out=tmp_path / "a", **RUN | own | {"first_blocks": 1, "blocks": 2, "exact_share": 0.9})
    assert gpu.operations > 1000 and load_net(tmp_path / "a").architecture.blocks == 2
    assert train(resume=tmp_path / "a", games=20, quiet=True)["finished"]
    assert train(resume=tmp_path / "a", games=30, device="cpu", quiet=True)["finished"]
    taught = {"init": FIXTURES / "signature-net.safetensors", "teach_share": 0.5, "games": 4, "exact_share": 0}
    assert train(out=tmp_path / "b", model=f"{FIXTURES / 'own_nets.py'}:Small", device=own["device"], **RUN | taught)


@pytest.mark.parametrize(("seconds", "actor"), [([1, 1], "int16"), ([1, 0.5], "torch")])
def test_the_actor_is_timed_on_a_gpu_as_on_a_processor(gpu, monkeypatch, seconds, actor):
    for device in (gpu.device.type, "cpu"):
        times = iter(seconds)
        monkeypatch.setattr(machine, "_seconds", lambda work, times=times: (work(), next(times))[1])
        settings = Settings(games=1, width=8, device=device, precision="float32")
        assert machine.settle_formats(settings, RunProgress()).actor == actor


def test_learning_in_bfloat16_leaves_the_labels_exact():
    learner, boards = (
        small_trainer(actor="torch", precision="bfloat16").learner,
        odd_starts(np.random.default_rng(0), 50),
    )
    learner.adopt({"head.weight": np.random.default_rng(0).normal(0, 0.3, (5, 32))})
    assert learner.net()(boards) == pytest.approx(learner.net(as_saved=True)(boards), abs=5e-4)


@pytest.mark.parametrize(
    ("cores", "memory", "overrides", "gpus", "workers"),
    [
        (8, 16 * GB, {}, [], 8),
        (64, 256 * GB, {}, [], 16),
        (8, 2 * GB, {}, [], 3),
        (8, 16 * GB, {"games": 500}, [], 2),
        (16, 64 * GB, {"device": "cuda"}, [24 * GB], 4),
        (16, 64 * GB, {"device": "cuda"}, [24 * GB] * 2, 8),
        (16, 64 * GB, {"device": "cuda"}, [2 * GB], 2),
        (16, 8 * GB, {"device": "cuda"}, [24 * GB], 2),
    ],
)
def test_the_default_workers_are_those_that_help_and_fit(monkeypatch, cores, memory, overrides, gpus, workers):
    monkeypatch.setattr(size, "available_cores", lambda: cores)
    monkeypatch.setattr(size, "memory_limit", lambda: memory)
    settings = load_settings("quick", overrides)
    assert size.default_workers(settings, size.architecture_of(settings).shapes(), gpus) == workers


def test_each_worker_counts_against_the_gpus_memory(monkeypatch):
    monkeypatch.setattr(size, "memory_limit", lambda: 64 * GB)
    settings = load_settings("quick", {"device": "cuda"})
    with pytest.raises(InputError, match=r"16 workers needs about 9\.7 GB of memory, and the GPU has 8\.0"):
        size.check_memory(settings, size.architecture_of(settings).shapes(), 16, [8 * GB])
