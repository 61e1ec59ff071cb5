"""`--model`: the user's own module in our trainer."""

import json
import sys
from importlib.metadata import version

import numpy as np
import pytest
import torch
from run_helpers import ROOT, TINY, options, steps, summary_of, wait_for_games, weights
from systems import kill_all

from bgai.cli import main
from bgai.errors import InputError
from bgai.net import load_net, read_info
from bgai.net.custom import load_custom, structure_of
from bgai.net.export import export_onnx
from bgai.net.user_code import imported
from bgai.rules import START
from bgai.training import train
from bgai.training.configs import read_config

FIXTURES = ROOT / "tests" / "fixtures"
SMALL, COUNTS, SIZED, SAME_SHAPES, PLANES = (
    f"{FIXTURES / 'own_nets.py'}:{name}" for name in ("Small", "Counts", "Sized", "SameShapes", "Planes")
)
BRIEF = TINY | {"games": 1, "workers": 1, "exact_share": 0, "games_at_once": 8, "quiet": True}


@pytest.fixture(autouse=True)
def own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_a_module_with_dropout_resumes_to_the_bit_after_a_kill(tmp_path, launch, capsys):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    asked = ["--model", "own_nets:Small", *options(400, td_rate=0.01, td_batch=128, exact_share=0.3, pruner=False)]
    process = launch("--out", broken, *asked, cwd=FIXTURES)
    wait_for_games(process, broken, 100)
    kill_all(process)
    assert main(["train", "--resume", str(broken)]) == 1
    assert "--model MODULE:NAME" in capsys.readouterr().err
    assert main(["train", "--resume", str(broken), "--model", SMALL]) == 0
    assert main(["train", "--out", str(whole), *asked, "--model", SMALL]) == 0
    assert weights(broken) == weights(whole)
    capsys.readouterr()
    assert main(["eval", str(whole), "--model", SMALL, "--vs", "random", "--games", "100", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["win_rate"] > 0.65


def test_two_workers_train_and_measure_a_module_with_its_own_inputs_and_buffers(tmp_path, launch):
    asked = options(30, workers=2, eval_share=0.05, eval_games=2, exact_share=0)
    summary = summary_of(launch("--out", tmp_path, "--model", COUNTS, *asked))
    assert summary["strength"]["opponents"].keys() == {"random", "greedy", "shipped", "earlier"}
    assert steps(tmp_path)["vs_greedy/win_rate"] == [0, 25, 30]
    first, last = (load_custom(path, COUNTS).module for path in (min(tmp_path.glob("checkpoints/*")), tmp_path))
    assert last[0].running_mean.any() and not last.training
    assert torch.equal(first[1].bias, last[1].bias) and not torch.equal(first[1].weight, last[1].weight)


def test_a_class_from_a_notebook_is_taught_by_a_net_and_goes_on_from_its_own_run(tmp_path):
    class Local(torch.nn.Linear):
        def __init__(self, inputs):
            super().__init__(inputs, 5)

    tiny = TINY | {"games": 5, "model": Local, "encoding": "raw-1", "exact_share": 0}
    assert train(out=tmp_path / "a", init=FIXTURES / "signature-net.safetensors", **tiny)["workers"] == 1
    train(out=tmp_path / "b", init=tmp_path / "a", **tiny)
    parent, child = (load_custom(path, Local) for path in (tmp_path / "a", min(tmp_path.glob("b/checkpoints/*"))))
    assert parent.module.in_features == 198 and np.array_equal(parent(START[None]), child(START[None]))
    with pytest.raises(InputError, match="workers=1"):
        train(out=tmp_path / "c", workers=2, **tiny)
    with pytest.raises(InputError, match="other inputs"):
        load_custom(tmp_path / "a", SMALL)
    with pytest.raises(InputError, match=r"0.weight is absent in the file and \[5, 198\] in"):
        load_custom(tmp_path / "a", lambda inputs: torch.nn.Sequential(Local(inputs)))


def test_no_file_causes_an_import(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "marker.py").write_text("import torch\nopen('imported', 'w')\nNet = lambda n: torch.nn.Linear(n, 5)")
    assert main(["train", "--out", "run", "--model", "marker:Net", *options(1, exact_share=0)]) == 0
    assert "bgai export run --model marker:Net" in capsys.readouterr().out
    assert read_info("run")["model"] == "marker:Net"
    del sys.modules["marker"]
    (tmp_path / "imported").unlink()
    (tmp_path / "sly.toml").write_text("games = 1\nmodel = 'marker:Net'")
    for words in (
        "train --resume run", "train --init run", "train --config run/settings.toml", "train --config sly.toml",
        "eval run", "compare run", "hint --net run 4HPwATDgc/ABMA",
    ):  # fmt: skip
        assert main(words.split()) == 1
        message = capsys.readouterr().err
        assert "--model" in message or "no setting 'model'" in message
    assert not (tmp_path / "imported").exists()


def test_a_version_1_checkpoint_of_a_module_loads():
    net = load_custom(FIXTURES / "custom-net-v1.safetensors", COUNTS)
    assert net(START[None])[0, 0] == pytest.approx(0.6321, abs=1e-4)
    with pytest.raises(InputError, match=r"trained with .*Counts, not"):
        load_custom(FIXTURES / "custom-net-v1.safetensors", type("Other", (imported(COUNTS),), {}))


def test_a_version_2_checkpoint_of_a_module_loads_with_its_arguments():
    net = load_custom(FIXTURES / "custom-net-v2.safetensors", SIZED)
    assert net.module.first.out_features == 3
    assert net(START[None])[0, 0] == pytest.approx(0.3839, abs=1e-4)


def test_another_module_with_the_same_shapes_is_refused_everywhere(tmp_path, capsys):
    run = str(tmp_path / "run")
    train(out=run, model=SIZED, **BRIEF)
    before = {path: path.read_bytes() for path in (tmp_path / "run").rglob("*.*")}
    for words in (
        ["eval", run], ["train", "--resume", run, "--games=9"], ["train", "--init", run, "--out", f"{run}-2"],
        ["export", run, "--out", f"{run}.onnx"],
    ):  # fmt: skip
        assert main([*words, "--model", SAME_SHAPES]) == 1
        assert "Sized" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in (tmp_path / "run").rglob("*.*")} == before


def test_the_fingerprint_follows_what_a_module_computes_and_a_resumed_run_keeps_it(tmp_path):
    sized = imported(SIZED)

    class Renamed(sized):
        pass

    def with_dropout(inputs):
        return sized(inputs, dropout=0.5)

    with_dropout.inputs = sized.inputs
    same, renamed, *others = (
        structure_of(model, {}, "raw-1", pruner=False)[1] for model in (SIZED, Renamed, SAME_SHAPES, with_dropout)
    )
    assert same == renamed and len({same, *others}) == 3
    train(out=tmp_path, model=SIZED, seed=5, **BRIEF)
    assert read_info(tmp_path)["fingerprint"] == same and read_info(tmp_path)["bgai"] == version("bgai")
    with pytest.raises(InputError, match="edited since"):  # though it answers as the other does
        train(resume=tmp_path, model=with_dropout, games=9)


def test_a_modules_arguments_are_settings_and_our_sizes_are_not(tmp_path, capsys):
    run = str(tmp_path / "run")
    asked = ["--model", SIZED, "--set=model.hidden=7", "--set=model.dropout=.25"]
    assert main(["train", "--out", run, *asked, *options(1, exact_share=0, games_at_once=8)]) == 0
    assert "without the luck head" in capsys.readouterr().out
    assert load_custom(run, SIZED).module.first.out_features == 7
    for settings in (read_info(run)["settings"], read_config(f"{run}/settings.toml")):
        assert (settings["model.hidden"], settings["model.dropout"]) == (7, 0.25) and "width" not in settings
    assert main(["train", "--resume", run, "--model", SIZED, "--set=model.hidden=8"]) == 1
    assert main(["train", "--init", run, "--model", SIZED, "--out", f"{run}-2"]) == 1
    assert main(["train", "--resume", run, "--model", SIZED, "--games=3"]) == 0


def test_a_module_on_planes_trains_and_exports(tmp_path):
    train(out=tmp_path, model=PLANES, **BRIEF)
    net = load_custom(tmp_path, PLANES)
    export_onnx(net, tmp_path / "net.onnx")
    assert load_net(tmp_path / "net.onnx")(START[None]) == pytest.approx(net(START[None]), abs=1e-5)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("own_nets", "MODULE:NAME"),
        ("absent:Net", "No module named 'absent'"),
        ("absent.py:Net", "no file absent.py"),
        ("own_nets:Absent", "has no Absent"),
        ("own_nets:four_outputs", "logits of shape [3, 5], but gave torch.float32 of shape [3, 4]"),
        ("own_nets:wrong_size", "on float32 inputs of shape [3, 344]"),
        ("own_nets:NoArgument", "one argument, the number of inputs (344)"),
        ("own_nets:Infinite", "logits of own_nets:Infinite must be finite"),
        ("own_nets:Misspelt", "unknown input 'pipz'"),
        ("own_nets:FlatInputs", "shape [3, K]"),
        ("own_nets:NanInputs", "inputs of own_nets:NanInputs must be finite"),
        ("own_nets:Sized --set model.hiden=3", "unexpected keyword argument 'hiden'"),
        ("own_nets:Small --set cube_weight=1", "cube_weight is for bgai's own nets"),
    ],
)
def test_a_faulty_module_gets_one_line_before_any_work(tmp_path, monkeypatch, capsys, model, cause):
    monkeypatch.chdir(FIXTURES)
    assert main(["train", "--out", str(tmp_path / "run"), "--model", *model.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and not list(tmp_path.iterdir())


def test_a_value_that_is_not_finite_is_named_in_mid_run_too(tmp_path, capsys):
    assert main(["train", "--out", str(tmp_path), "--model", SMALL.replace("Small", "InfiniteInRaces"), *options(50)])
    assert "must be finite numbers" in capsys.readouterr().err
