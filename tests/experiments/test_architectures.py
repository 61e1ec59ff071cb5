"""Modules of the user's own in duels, rankings, sweeps and comparisons."""

import json
import sys
from functools import partial
from pathlib import Path

import pytest
import torch
from run_helpers import ROOT, TINY

from bgai.cli import main
from bgai.errors import InputError
from bgai.experiments import compare, sweep
from bgai.net import read_info
from bgai.net.user_code import fingerprint_of, imported
from bgai.training import train

NETS = ROOT / "tests" / "fixtures" / "own_nets.py"
SIZED, SAME_SHAPES = f"{NETS}:Sized", f"{NETS}:SameShapes"
BOTH = ["--model", SAME_SHAPES, "--model", SIZED]
BRIEF = TINY | {"games": 1, "exact_share": 0, "games_at_once": 8, "quiet": True}


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def report_of(capsys):
    def run(*words):
        assert main([*words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_two_architectures_duel_and_are_ranked(report_of, capsys):
    train(out="relu", model=SIZED, workers=1, **BRIEF)
    train(out="tanh", model=SAME_SHAPES, workers=1, **BRIEF)
    duel = ["eval", "relu", "--vs", "tanh", "--games=2", "--no-luck"]
    assert report_of(*duel, *BOTH)["games"] == 2
    assert len(report_of(*duel, *BOTH, "--all")["checkpoints"]) == 2
    assert len(report_of("eval", "relu", "tanh", "--rank", "--games=2", *BOTH)["ranking"]) == 2
    assert len(report_of("compare", "relu", "tanh", "--games=2", *BOTH)["groups"]) == 2
    assert main([*duel, "--model", SIZED]) == 1
    assert f"tanh needs --model for {SAME_SHAPES}" in capsys.readouterr().err


def test_our_net_and_a_module_share_a_sweep_until_the_module_is_edited(monkeypatch):
    shared = {name: value for name, value in BRIEF.items() if name != "width"} | {"out": "out", "workers": 1}
    vary = {"model": ["builtin", SIZED], "model.hidden": [2, 3], "width": [4, 8]}
    result = sweep(vary, seeds=1, **shared)
    assert result.finished and not result.failed
    assert [run.parent.name for run in result.runs] == [
        "model=builtin,width=4", "model=builtin,width=8",
        "model=own_nets_Sized,model.hidden=2", "model=own_nets_Sized,model.hidden=3",
    ]  # fmt: skip
    assert {group.label for group in compare(result, games=2, models=[SIZED]).groups} == {
        "model=builtin width=4", "model=builtin width=8",
        "model=own_nets:Sized model.hidden=2", "model=own_nets:Sized model.hidden=3",
    }  # fmt: skip
    assert sweep(vary | {"model": [None, "own_nets:Sized"]}, seeds=1, **shared).runs == result.runs

    monkeypatch.setattr(imported(SIZED), "activation", staticmethod(torch.sigmoid))
    with pytest.raises(InputError, match="Sized has been edited since"):
        sweep(vary | {"model.hidden": [5]}, seeds=1, **shared)
    assert len(list(Path("out").iterdir())) == 4


def test_a_sweep_varies_functions_and_knows_when_one_is_edited(monkeypatch):
    Path("own_losses.py").write_text("POWER = 2\ndef power(x, y): return (x.sigmoid() - y).abs().pow(POWER).mean()")
    power, rmsprop = imported("own_losses.py:power"), partial(torch.optim.RMSprop, lr=0.01)
    shared = BRIEF | {"out": "out", "workers": 1, "loss": power}
    result = sweep({"optimiser": ["adam", rmsprop]}, seeds=1, **shared)
    assert not result.failed and [list(read_info(run)["method"]) for run in result.runs] == [
        ["loss"], ["loss", "optimiser"],
    ]  # fmt: skip
    assert sweep({"optimiser": ["adam", rmsprop]}, seeds=1, **shared).finished
    with pytest.raises(InputError, match="trained with loss = own_losses:power"):
        sweep({"optimiser": ["adam"]}, seeds=1, **shared | {"loss": "builtin"})

    monkeypatch.setattr("own_losses.POWER", 3)
    with pytest.raises(InputError, match="power has been edited since"):
        sweep({"optimiser": ["adam"]}, seeds=2, **shared)
    train(optimiser="adam", seed=1, **shared | {"out": "later"})
    assert len(compare(result.runs[0], "later", games=2).groups) == 2


def test_a_functions_fingerprint_follows_its_helpers_but_not_its_comments():
    def of(source):
        exec(source, names := {"__name__": "mine"})
        return fingerprint_of(names["loss"])

    source = "def scale(): return 2\ndef loss(x, floor=0):\n    return max(floor, x * scale())"
    assert of(source) == of("# A note.\n" + source + "  # another\ndef unused(): pass")
    edits = [("2", "3"), ("=0", "=1"), ("max", "min"), ("*", "+")]
    assert len({of(source), *(of(source.replace(*edit)) for edit in edits)}) == 5
