"""The examples and the page that leads through them, each run on a tiny budget."""

import doctest
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from bgai import Bot, Position

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run_example(tmp_path, monkeypatch, capsys):
    def run(name, *options):
        monkeypatch.setattr(sys, "argv", [name, *options, "--test-games", "20", "--out", str(tmp_path / "run")])
        found = runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        assert "Against greedy in 20 games" in capsys.readouterr().out
        return found, tmp_path / "run"

    threads = torch.get_num_threads()
    yield run
    torch.set_num_threads(threads)


def test_td_gammon_is_short_and_learns(run_example):
    found, out = run_example("td_gammon.py", "--games", "300")
    assert len((ROOT / "examples" / "td_gammon.py").read_text(encoding="utf-8").splitlines()) < 120
    assert EventAccumulator(str(out)).Reload().Scalars("train/loss")
    ahead = Position.from_board([0, 2, *[0] * 17, -5, -5, -5, 0, 0, 0, 0])
    winning, losing = found["evaluate"](np.array([ahead.board, ahead.flipped().board]))[:, 0]
    assert winning - losing > 0.2  # an untrained net cannot tell them apart


def test_own_net_is_trained_and_exported(run_example):
    _, out = run_example("own_net.py", "--games", "20")
    assert Bot.load(out / "net.onnx").best_plays([Position.start()], [(3, 1)])


def test_maskable_ppo_learns_with_the_mask_and_duels(run_example):
    found, out = run_example("maskable_ppo.py", "--steps", "1")
    assert (out / "model.zip").exists()
    buffer = found["model"].rollout_buffer
    assert 0 < buffer.action_masks.mean() < 0.2


def test_expectimax_beats_its_own_evaluation(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["expectimax.py", "--games", "60", "--width", "2"])
    assert runpy.run_path(str(ROOT / "examples" / "expectimax.py"))["wins"] > 0.6


def test_the_page_runs_as_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testfile(str(ROOT / "docs" / "environments.md"), module_relative=False, encoding="utf-8")
    assert outcome.attempted > 20
    assert outcome.failed == 0
