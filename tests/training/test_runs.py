"""Whole runs, with real processes and real signals."""

import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from bgai.cli import main
from bgai.net import list_checkpoints, load_net, read_info

ROOT = Path(__file__).parents[2]
TINY = {"width": 16, "hidden": 8, "blocks": 1, "games_at_once": 64, "td_batch": 512, "exact_batch": 256}
TINY |= {
    "exact_share": 0.7,
    "label_count": 1,
    "replay_uses": 1,
    "replay_size": 2000,
    "precision": "float32",
    "eval_share": 0,
}
GROWING = {
    "first_blocks": 1,
    "blocks": 2,
    "exact_share": 0.94,
    "grown_share": 0.6,
}  # at about 390 and 870 of 1,500 games
PATIENCE = 300


def options(games, workers=1, **settings):
    words = [f"--set={name}={value}" for name, value in (TINY | settings).items()]
    return ["--games", str(games), "--workers", str(workers), *words]


@pytest.fixture
def launch():
    started = []

    def start(*arguments, command=(str(ROOT / "train.py"),), **more):
        words = [sys.executable, *command, "--json", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(words, text=True, start_new_session=True, **pipes, **more))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()


def wait_for_games(process, folder, games):
    deadline = time.monotonic() + PATIENCE
    while not (folder / "latest.safetensors").exists() or read_info(folder)["games"] < games:
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.02)


def summary_of(process):
    out, err = process.communicate(timeout=PATIENCE)
    assert process.returncode == 0, err
    return json.loads(out)


def error_of(process):
    _, err = process.communicate(timeout=PATIENCE)
    assert process.returncode == 1
    assert "Traceback" not in err
    return err.splitlines()[-1]


def weights(folder):
    return {name: array.tobytes() for name, array in load_file(folder / "latest.safetensors").items()}


def followers_of(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    return [int(pid) for pid in children if "spawn_main" in Path(f"/proc/{pid}/cmdline").read_text()]


def test_a_run_killed_in_each_stage_ends_with_the_same_weights(tmp_path, launch):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    reference = launch("--out", whole, *options(1500, **GROWING))
    watched = {"checkpoint_seconds": 0.05, "eval_share": 0.09, "eval_games": 4}
    process = launch("--out", broken, *options(1500, **GROWING, **watched))
    for games, blow in ((200, signal.SIGKILL), (600, signal.SIGINT), (1100, signal.SIGKILL)):
        wait_for_games(process, broken, games)
        os.killpg(process.pid, blow)
        if blow == signal.SIGINT:
            assert summary_of(process)["games"] == read_info(broken)["games"]
        process.wait()
        assert read_info(broken)["games"] < 1500
        process = launch("--resume", broken)
    assert summary_of(process)["games"] == summary_of(reference)["games"]
    assert weights(broken) == weights(whole)
    blocks = [load_net(path).architecture.blocks for path in list_checkpoints(whole)]
    assert blocks == sorted(blocks)
    assert set(blocks) == {1, 2}


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")
def test_a_dead_worker_ends_the_run_which_resumes_as_torchrun_would_have_gone(tmp_path, launch):
    local, nodes = tmp_path / "local", tmp_path / "nodes"
    process = launch("--out", local, *options(1200, workers=2, checkpoint_seconds=0.05, **GROWING))
    wait_for_games(process, local, 800)
    os.kill(*followers_of(process), signal.SIGKILL)
    assert (
        f"a worker died or lost its connection; go on from the last save with: bgai train --resume {local}"
        in error_of(process)
    )
    shutil.copytree(local, tmp_path / "alone")
    assert summary_of(launch("--resume", local))["workers"] == 2
    assert main(["train", "--resume", str(tmp_path / "alone"), "--workers", "1"]) == 0
    assert read_info(tmp_path / "alone")["games"] >= 1200

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = ["-m", "torch.distributed.run", "--nnodes=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    leader, follower = (
        launch(
            "--out",
            nodes,
            *options(1200, **GROWING),
            command=[*torchrun, f"--node-rank={rank}", "-m", "bgai", "train"],
            env=loopback,
        )
        for rank in range(2)
    )
    assert summary_of(leader)["workers"] == 2
    assert follower.wait(PATIENCE) == 0
    assert weights(nodes) == weights(local)


def test_a_folder_has_one_owner_and_survives_sigterm_and_a_full_disk(tmp_path, launch, capsys):
    folder = tmp_path / "run"
    process = launch("--out", folder, *options(10**6, dated_checkpoints=10**3))
    wait_for_games(process, folder, 1)
    assert main(["train", "--resume", str(folder)]) == 1
    assert "another process is training" in capsys.readouterr().err
    process.terminate()
    assert summary_of(process)["finished"] is False

    before = weights(folder)
    assert main(["train", "--out", str(folder)]) == 1
    assert main(["train", "--resume", str(folder), "--set", "width=32"]) == 1
    assert "already holds a run" in capsys.readouterr().err
    limit = (folder / "state.safetensors").stat().st_size // 2
    cramped = launch("--resume", folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert "state.safetensors: File too large" in error_of(cramped)
    assert weights(folder) == before
    assert not list(folder.glob(".*.partial"))


def test_a_run_that_diverges_stops_before_saving(tmp_path, capsys):
    assert main(["train", "--out", str(tmp_path), *options(5000, td_rate=1e38, checkpoint_seconds=0.01)]) == 1
    assert "not finite" in capsys.readouterr().err
    assert load_net(tmp_path).info["games"] < 5000  # loading refuses weights that are not finite


def test_a_run_leaves_curves_checkpoints_and_advice(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["train", *options(300, eval_share=0.05, precision="auto", dated_checkpoints=3, exact_share=0)]) == 0
    assert "bgai play --net runs/quick" in capsys.readouterr().out
    events = EventAccumulator("runs/quick").Reload()
    assert "settings/text_summary" in events.Tags()["tensors"]
    assert set(events.Tags()["scalars"]) >= {
        "train/loss", "speed/games_per_second", "games/plies", "games/gammon_share", "strength/pr",
        "vs_random/win_rate", "vs_greedy/gammon_rate_low", "vs_earlier/adjusted_points_per_game",
    }  # fmt: skip
    assert [read_info(path)["games"] // 100 for path in list_checkpoints("runs/quick")] == [0, 1, 2, 3]
    assert read_info("runs/quick")["settings"]["precision"] in ("float32", "bfloat16")

    assert main(["train", "--init", "runs/quick", *options(100, width=8)]) == 0
    info = read_info("runs/quick-2")
    assert info["parent"]["games"] == read_info("runs/quick")["games"]
    assert info["cpu_hours"] > 0


def test_a_grown_net_stays_grown_when_its_run_is_lengthened_or_is_a_parent(tmp_path):
    first, second = str(tmp_path / "first"), str(tmp_path / "second")
    assert main(["train", "--out", first, *options(20, **GROWING)]) == 0
    assert main(["train", "--resume", first, "--games", "150"]) == 0
    assert main(["train", "--init", first, "--out", second, *options(20, **GROWING)]) == 0
    assert load_net(first).architecture.blocks == 2
    assert (
        load_file(list_checkpoints(second)[0])["blocks.1.up.weight"].tobytes()
        == weights(Path(first))["blocks.1.up.weight"]
    )


def test_the_td_gammon_config_trains_the_classic_net(tmp_path):
    assert main(["train", "--config", "td-gammon", "--out", str(tmp_path), "--games", "20", "--workers", "1"]) == 0
    shapes = {name: weight.shape for name, weight in load_net(tmp_path).weights.items() if name.endswith("weight")}
    assert shapes == {"stem.weight": (80, 198), "head.weight": (5, 80)}


def test_a_version_1_run_resumes(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/run-v1", tmp_path / "run")
    assert main(["train", "--resume", str(folder), "--games", "40"]) == 0
    assert read_info(folder)["games"] >= 40
    assert read_info(folder)["settings"]["seed"] == 7
