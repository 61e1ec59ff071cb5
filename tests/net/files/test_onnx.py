import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from slow_rules import random_boards

from bgai import Bot, rules
from bgai.cli import main
from bgai.errors import InputError
from bgai.net import CheckpointError, Net, encode, input_size, load_net, read_info
from bgai.net.architecture import Architecture
from bgai.net.custom import CustomModel, CustomNet
from bgai.net.export import export_onnx, torch_module
from bgai.net.outcomes import settle

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")
helper, FLOAT = onnx.helper, onnx.TensorProto.FLOAT

FIXTURES = Path(__file__).parents[2] / "fixtures"
BOARDS = random_boards(3, 1100)


def settled(logits):
    outcomes = logits.sigmoid().detach().numpy()
    settle(BOARDS, outcomes)
    return outcomes


def by_hand(path, width=32, outputs=5, kind=FLOAT, batch="N", last="Sigmoid", domain="", metadata=(), value=None):
    """One layer, as a user without torch or bgai might write it. Returns its weights."""
    weights = np.random.default_rng(0).normal(0, 0.1, (width, outputs)).astype(np.float32)
    weights[:] = weights if value is None else value
    nodes = [
        helper.make_node("Cast", ["x"], ["real"], to=FLOAT),
        helper.make_node("MatMul", ["real", "weights"], ["logits"]),
        helper.make_node(last, ["logits"], ["y"], domain=domain),
    ]
    ends = helper.make_tensor_value_info("x", kind, [batch, width]), helper.make_tensor_value_info("y", FLOAT, None)
    graph = helper.make_graph(nodes, "mine", ends[:1], ends[1:], [onnx.numpy_helper.from_array(weights, "weights")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, dict(metadata))
    onnx.save(model, path)
    return weights


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "shipped.onnx"
    assert main(["export", "--out", str(path)]) == 0
    return path


def test_the_shipped_nets_export_agrees_with_it_also_in_a_worker(shipped):
    net, exported = load_net(), pickle.loads(pickle.dumps(load_net(shipped)))
    assert exported(BOARDS) == pytest.approx(settled(torch_module(net)(torch.from_numpy(encode(BOARDS)))), abs=2e-5)
    assert exported(BOARDS[:0]).shape == (0, 5)
    assert exported.info == read_info(shipped) == net.info
    rolls = rules.throw(np.random.default_rng(0), len(BOARDS))
    ours, theirs = (each.pruner.shortlist(BOARDS, rolls, 3, 0.1)[0] for each in (net, exported))
    assert np.array_equal(ours, theirs)


def test_commands_take_an_export_as_their_net(shipped, capsys):
    assert main(["hint", "4HPwATDgc/ABMA", "--dice", "31", "--plies", "1", "--net", str(shipped), "--json"]) == 0
    assert "8/5 6/5" in json.dumps(json.loads(capsys.readouterr().out)["plays"][0])


def test_an_export_cannot_be_trained_or_exported_and_is_not_overwritten(shipped, tmp_path, capsys):
    before = shipped.read_bytes()
    for command, cause in (
        (["train", "--init", shipped, "--games", "1", "--out", tmp_path / "run"], "can only be played"),
        (["export", shipped, "--out", tmp_path / "again.onnx"], "ONNX file already"),
        (["export", "--out", shipped], "--force"),
        (["export", "--out", tmp_path / "net.pt"], "must end in .onnx"),
    ):
        assert main(list(map(str, command))) == 1
        assert cause in capsys.readouterr().err
    assert shipped.read_bytes() == before


def test_a_version_1_export_gives_the_values_of_its_checkpoint():
    exported, net = load_net(FIXTURES / "net-v1.onnx"), load_net(FIXTURES / "net-v1.safetensors")
    assert exported(BOARDS) == pytest.approx(net(BOARDS), abs=1e-3)
    assert exported.pruner is not None


def test_a_learned_cube_is_exported_too(tmp_path):
    architecture, rng = Architecture("residual", "raw-1", 8, 8, 1, pruner=False, cube=True), np.random.default_rng(0)
    net = Net(
        architecture, {name: rng.normal(0, 0.2, size).astype("f") for name, size in architecture.shapes().items()}
    )
    export_onnx(net, tmp_path / "cube.onnx")
    assert load_net(tmp_path / "cube.onnx").with_cube(BOARDS) == pytest.approx(net.with_cube(BOARDS), abs=1e-3)


def test_the_torch_module_is_a_copy_that_can_be_trained():
    net = load_net()
    module = torch_module(net)
    logits = module(torch.from_numpy(encode(BOARDS, module.inputs)))
    assert settled(logits) == pytest.approx(net(BOARDS), abs=2e-3)  # the kernel's 16 bits, on boards this odd
    logits.sum().backward()
    torch.optim.SGD(module.parameters(), 1).step()
    assert all(weight.grad is not None for weight in module.parameters())
    assert np.array_equal(net.weights["head.bias"], load_net().weights["head.bias"])


def test_a_bare_module_is_exported_with_named_inputs_or_a_function_in_torch(tmp_path):
    names = ["pips", "shots", "bar"]
    module = torch.nn.Linear(input_size(names), 5)
    export_onnx(module, tmp_path / "named.onnx", names)
    expected = settled(module(torch.from_numpy(encode(BOARDS, names))))
    assert load_net(tmp_path / "named.onnx")(BOARDS) == pytest.approx(expected, abs=1e-5)

    def mine(boards):
        return torch.cat([boards[:, :26].clamp(min=0) / 5, (boards[:, :26] < -1).float()], dim=1)

    export_onnx(module, tmp_path / "mine.onnx", mine)
    expected = settled(module(mine(torch.from_numpy(BOARDS))))
    assert load_net(tmp_path / "mine.onnx")(BOARDS) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("module", "inputs", "cause"),
    [
        (torch.nn.Linear(32, 5), lambda boards: np.abs(boards.numpy()), "must not pass through NumPy"),
        (torch.nn.Linear(2, 4), "pips", r"logits of shape \(\d+, 5\)"),
        (torch.nn.Linear(3, 5), "pips", "cannot export"),
        (torch.nn.Linear(2, 5), "pipz", "unknown input 'pipz'"),
    ],
)
def test_a_module_that_cannot_be_exported_leaves_no_file(tmp_path, module, inputs, cause):
    with pytest.raises(InputError, match=cause):
        export_onnx(module, tmp_path / "net.onnx", inputs)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("shape", "inputs"),
    [
        ({"kind": onnx.TensorProto.INT8}, None),
        ({}, None),
        ({"width": 198}, "raw-1"),
        ({"width": 4, "metadata": {"bgai.inputs": '["off", "pips"]'}}, ["off", "pips"]),
    ],
)
def test_anyones_file_plays(tmp_path, shape, inputs):
    weights = by_hand(tmp_path / "mine.onnx", **shape)
    bot = Bot.load(tmp_path / "mine.onnx")
    logits = (encode(BOARDS, inputs) if inputs else BOARDS) @ weights
    assert bot.net(BOARDS) == pytest.approx(settled(torch.from_numpy(logits)), abs=1e-5)
    assert bot.best_boards(rules.START[None], [(3, 1)], 1).shape == (1, 32)


def with_outside_weights(path):
    by_hand(path)
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="weights.data", size_threshold=0)


def with_outside_weights_in_a_branch(path):
    with_outside_weights(path)
    model = onnx.load(path, load_external_data=False)
    constant = helper.make_node("Constant", [], ["inner"], value=model.graph.initializer.pop())
    branch = helper.make_graph([constant], "branch", [], [helper.make_tensor_value_info("inner", FLOAT, None)])
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(True), "yes"))
    model.graph.node.insert(0, helper.make_node("If", ["yes"], ["weights"], then_branch=branch, else_branch=branch))
    path.write_bytes(model.SerializeToString())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_bytes(b""), "not an ONNX file"),
        (lambda path: path.write_bytes((FIXTURES / "net-v1.onnx").read_bytes()[:-9]), "truncated"),
        (lambda path: by_hand(path, width=26), "must be [N, 32] for boards"),
        (lambda path: by_hand(path, outputs=1), "must give floats of shape (3, 5)"),
        (lambda path: by_hand(path, batch=1), "dynamic first axis"),
        (lambda path: by_hand(path, kind=onnx.TensorProto.UINT8), "not uint8"),
        (lambda path: by_hand(path, last="Identity", width=198, value=1), "end the net with a sigmoid"),
        (lambda path: by_hand(path, value=np.nan, last="Identity"), "finite probabilities from 0 to 1, not nan"),
        (lambda path: by_hand(path, last="Unheard"), "cannot load it"),
        (lambda path: by_hand(path, last="Gelu", domain="com.microsoft"), "only ONNX's standard operators"),
        (lambda path: by_hand(path, last="Loop"), "might never end"),
        (lambda path: by_hand(path, metadata={"bgai.inputs": '["pips"]'}), "make [N, 2]"),
        (lambda path: by_hand(path, metadata={"bgai.inputs": '"os:system"'}), "unknown input"),
        (lambda path: by_hand(path, metadata={"bgai.inputs": "pips"}), "not JSON"),
        (lambda path: by_hand(path, metadata={"bgai.info": '{"parent": {"games": "many"}}'}), "numbers for any games"),
        (lambda path: by_hand(path, metadata={"bgai.version": "2"}), "upgrade bgai"),
        (lambda path: by_hand(path, metadata={"bgai.pruner": '"AAAA"'}), "pruning net is damaged"),
        (with_outside_weights, "another file"),
        (with_outside_weights_in_a_branch, "another file"),
    ],
)
def test_a_bad_file_gets_one_line_naming_the_cause(tmp_path, capfd, monkeypatch, make, cause):
    monkeypatch.chdir(tmp_path)
    make(tmp_path / "net.onnx")
    with pytest.raises(CheckpointError):
        load_net("net.onnx")
    assert main(["hint", "4HPwATDgc/ABMA", "--net", "net.onnx"]) == 1
    (line,) = capfd.readouterr().err.splitlines()
    assert cause in line


def test_a_missing_extra_is_answered_with_how_to_install_it(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert main(["hint", "4HPwATDgc/ABMA", "--net", str(FIXTURES / "net-v1.onnx")]) == 1
    assert 'pip install ".[onnx]"' in capsys.readouterr().err


def test_a_users_checkpoint_is_exported_only_with_its_module_named_again(tmp_path, capsys):
    source, out = f"{FIXTURES / 'own_nets.py'}:Small", str(tmp_path / "own.onnx")
    model = CustomModel(source, {}, "raw-1", pruner=True).eval()
    net = CustomNet(model)
    (tmp_path / "latest.safetensors").write_bytes(model.checkpoint({"games": 7}))
    assert main(["export", str(tmp_path), "--out", out]) == 1
    assert "--model MODULE:NAME" in capsys.readouterr().err
    assert main(["export", str(tmp_path), "--out", out, "--model", source, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["inputs"] == net.inputs
    exported = load_net(out)
    assert exported(BOARDS) == pytest.approx(net(BOARDS), abs=1e-5)
    assert (exported.info, exported.pruner is None) == ({"games": 7}, False)
