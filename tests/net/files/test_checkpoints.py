import json
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file
from slow_rules import random_boards

from bgai import Bot, Situation
from bgai.cli import main
from bgai.net import CheckpointError, load_net, read_info, shipped_path

FIXTURES = Path(__file__).parents[2] / "fixtures"
VERSION_1 = FIXTURES / "net-v1.safetensors"


def test_a_version_1_checkpoint_gives_the_values_it_always_gave():
    """This also pins the meaning of every input in the encoding `features-1`."""
    stored = json.loads((FIXTURES / "net-v1.json").read_text())
    boards = np.zeros((len(stored), 32), np.int8)
    boards[:, :26] = [board for board, _ in stored]
    assert load_net(VERSION_1)(boards) == pytest.approx(np.array([outcomes for _, outcomes in stored]), abs=2e-4)


def test_a_version_2_checkpoint_gives_its_learned_cube_the_meaning_that_it_always_had():
    """This also pins the cube efficiencies, to which its three further outputs are corrections."""
    bot = Bot.load(FIXTURES / "net-v2.safetensors")
    decision = bot.cube_decision(Situation.from_id("sGfwATDgc/ABMA"), 0)
    assert (decision.no_double, decision.double_take) == pytest.approx((-1.1649, -2.4186), abs=5e-4)


def test_the_shipped_net_is_small_and_says_how_it_was_trained():
    assert shipped_path().stat().st_size < 10_000_000
    assert read_info(None).keys() >= {"games", "cpu_hours", "settings", "parent"}
    assert np.isfinite(load_net()(random_boards(0, 200))).all()


def altered(path, metadata=(), weights=()):
    with safe_open(VERSION_1, "numpy") as file:
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        save_file(tensors | dict(weights), path, file.metadata() | dict(metadata))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: None, "no checkpoint"),
        (lambda path: path.mkdir(), "not a run folder"),
        (lambda path: path.write_bytes(b""), "truncated"),
        (lambda path: path.write_bytes(VERSION_1.read_bytes()[:-9]), "truncated"),
        (lambda path: path.write_bytes(b"PK\x03\x04 a pickle in a zip"), "not a bgai checkpoint"),
        (lambda path: save_file({"weight": np.zeros(3)}, path), "not a bgai-net checkpoint"),
        (lambda path: altered(path, {"version": "3"}), "upgrade bgai"),
        (lambda path: altered(path, {"encoding": '"features-9"'}), "unknown encoding"),
        (lambda path: altered(path, {"architecture": "[]"}), "cannot build"),
        (lambda path: altered(path, {"info": "{"}), "damaged"),
        (lambda path: altered(path, weights={"head.bias": np.zeros(6, np.float32)}), "do not fit"),
        (lambda path: altered(path, weights={"head.bias": np.full(5, np.nan, np.float32)}), "finite"),
    ],
)
def test_a_bad_checkpoint_gets_one_line_naming_the_cause(tmp_path, capsys, damage, cause):
    path = tmp_path / "net.safetensors"
    damage(path)
    with pytest.raises(CheckpointError, match=cause):
        load_net(path)
    assert main(["eval", str(path)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
