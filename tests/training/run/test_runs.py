"""Whole runs, with real processes and real signals."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from run_helpers import GROWING, PATIENCE, ROOT, error_of, options, steps, summary_of, wait_for_games, weights
from safetensors.numpy import load_file
from systems import WINDOWS, ask_to_stop, descendants_of, kill_all, needs_unix, needs_windows, press_ctrl_c

from bgai.cli import main
from bgai.net import Net, list_checkpoints, load_net, read_info, shipped_path
from bgai.text import shell_word
from bgai.training import train
from bgai.training.run.divergence import DivergedError, check_result
from bgai.training.run.folder import RunProgress
from bgai.training.run.signals import stop_requests
from bgai.training.settings import Settings
from bgai.training.stages import stages_of
from bgai.training.watch.ladder import rungs_between


def followers_of(process):
    return [each for each in descendants_of(process) if "spawn_main" in " ".join(each.cmdline())]


def test_a_run_killed_in_each_stage_ends_with_the_same_weights(tmp_path, launch):
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    reference = launch("--out", whole, *options(1500, **GROWING, rival_weight=5))
    watched = {"checkpoint_seconds": 0.05, "eval_share": 0.09, "eval_games": 4}
    process = launch("--out", broken, *options(1500, **GROWING, rival_weight=5, **watched))
    for games, blow in ((200, kill_all), (600, press_ctrl_c), (1100, kill_all)):
        wait_for_games(process, broken, games)
        blow(process)
        if blow is press_ctrl_c:
            assert summary_of(process)["games"] == read_info(broken)["games"]
        process.wait()
        assert read_info(broken)["games"] < 1500
        process = launch("--resume", broken)
    assert summary_of(process)["games"] == summary_of(reference)["games"]
    assert weights(broken) == weights(whole)
    logged = steps(broken)
    assert logged["strength/pr"] == logged["vs_greedy/win_rate"] == rungs_between(-1, 1500)
    assert logged["vs_shipped/adjusted_points_per_game"] == [0, 1000, 1500]
    assert logged["train/loss"] == sorted(set(logged["train/loss"]))
    blocks = [load_net(path).architecture.blocks for path in list_checkpoints(whole)]
    assert blocks == sorted(blocks)
    assert set(blocks) == {1, 2}


def test_default_training_on_two_workers_is_interrupted_and_resumed(tmp_path, launch):
    process = launch("--out", tmp_path, "--games", 50_000, "--workers", 2, "--set", "checkpoint_seconds=0.05")
    wait_for_games(process, tmp_path, 1)
    press_ctrl_c(process)
    stopped = summary_of(process)
    assert not stopped["finished"] and stopped["workers"] == 2 and stopped["games"] == read_info(tmp_path)["games"]
    before = weights(tmp_path)
    resumed = summary_of(launch("--resume", tmp_path, "--games", stopped["games"] + 1, "--set", "eval_share=0"))
    assert resumed["finished"] and resumed["workers"] == 2 and resumed["games"] > stopped["games"]
    assert weights(tmp_path) != before


def test_a_dead_worker_ends_the_run_which_resumes_as_torchrun_would_have_gone(tmp_path, launch):
    local, nodes = tmp_path / "local", tmp_path / "nodes"
    process = launch("--out", local, *options(400, workers=2, checkpoint_seconds=0.05, **GROWING))
    wait_for_games(process, local, 270)
    [follower] = followers_of(process)
    follower.kill()
    cause = "exit status 15" if WINDOWS else "signal 9"
    advice = f"use fewer workers; go on from the last save with: bgai train --resume {shell_word(local)}"
    assert f"{cause}; if memory is short, {advice}" in error_of(process)
    shutil.copytree(local, tmp_path / "alone")
    assert summary_of(launch("--resume", local))["workers"] == 2
    assert main(["train", "--resume", str(tmp_path / "alone"), "--workers", "1"]) == 0
    assert read_info(tmp_path / "alone")["games"] >= 400
    if sys.platform != "linux":  # the rest keeps gloo on Linux's loopback
        return

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = ["-m", "torch.distributed.run", "--nnodes=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    leader, follower = (
        launch(
            "--out",
            nodes,
            *options(400, **GROWING),
            command=[*torchrun, f"--node-rank={rank}", "-m", "bgai", "train"],
            env=loopback,
        )
        for rank in range(2)
    )
    assert summary_of(leader)["workers"] == 2
    assert follower.wait(PATIENCE) == 0
    assert weights(nodes) == weights(local)


def test_a_folder_has_one_owner_who_saves_when_told_to_stop(tmp_path, launch, capsys):
    folder = tmp_path / "run"
    process = launch("--out", folder, *options(10**6, dated_checkpoints=10**3))
    wait_for_games(process, folder, 1)
    assert main(["train", "--resume", str(folder)]) == 1
    assert "another process is training" in capsys.readouterr().err
    ask_to_stop(process)
    assert summary_of(process)["finished"] is False

    before = weights(folder)
    assert main(["train", "--out", str(folder)]) == 1
    assert main(["train", "--resume", str(folder), "--set", "width=32"]) == 1
    assert "already holds a run" in capsys.readouterr().err
    assert weights(folder) == before


@needs_unix("a limit on the size of files")
def test_a_full_disk_leaves_the_last_save_whole(tmp_path, launch):
    import resource

    folder = tmp_path / "run"
    assert main(["train", "--out", str(folder), *options(1, exact_share=0)]) == 0
    before = weights(folder)
    limit = (folder / "state.safetensors").stat().st_size // 2
    cramped = launch("--resume", folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
    assert "state.safetensors: File too large" in error_of(cramped)
    assert weights(folder) == before
    assert not list(folder.glob(".*.partial"))


@needs_unix("a pseudo-terminal")
def test_a_closed_terminal_saves_the_run(tmp_path):
    import pty
    import termios

    words = ["train", "--out", str(tmp_path), *options(50_000, dated_checkpoints=1)]
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 120))

    def open_terminal():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests themselves may run under nohup
        os.login_tty(theirs)

    process = subprocess.Popen([sys.executable, "-m", "bgai", *words], preexec_fn=open_terminal)
    os.close(theirs)
    try:
        shown = b""
        while not re.search(rb"[1-9]\d* games", shown):
            shown += os.read(ours, 1000)
        assert read_info(tmp_path)["games"] == 0
        os.close(ours)
        process.wait(PATIENCE)
    finally:
        process.kill()
    assert 0 < read_info(tmp_path)["games"] < 50_000


CLOSED_CONSOLE = """
import ctypes, signal, threading, time
from bgai.training.run.signals import stop_requests

with stop_requests() as received:
    signal.raise_signal(signal.SIGBREAK)
    print("break", len(received), flush=True)
    closing = threading.Thread(target=ctypes.windll.kernelbase.CtrlRoutine, args=[2], daemon=True)  # as Windows does
    closing.start()
    while len(received) < 2:
        time.sleep(0.01)
    closing.join(0.2)
    print("still time to save", closing.is_alive(), flush=True)
"""


@needs_windows("its console")
def test_ctrl_break_and_a_closed_console_leave_time_to_save(launch):
    printed, _ = launch(command=["-c", CLOSED_CONSOLE]).communicate(timeout=PATIENCE)
    assert printed.splitlines() == ["break 1", "still time to save True"]


@needs_unix("SIGHUP")
def test_nohup_keeps_a_run_going():
    before = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with stop_requests() as received:
        signal.raise_signal(signal.SIGHUP)
    signal.signal(signal.SIGHUP, before)
    assert received == []


@pytest.mark.parametrize(("rate", "sign"), [(1e38, "not finite"), (3, "ended at PR")])
def test_a_run_that_diverges_says_so_and_names_the_setting(tmp_path, capsys, rate, sign):
    assert main(["train", "--out", str(tmp_path), *options(100, td_rate=rate, exact_share=0)]) == 1
    message = capsys.readouterr().err.splitlines()[-1]
    assert "diverged" in message and sign in message and f"td_rate = {rate:g}" in message
    load_net(tmp_path)  # which refuses weights that are not finite


def test_a_run_that_loses_what_it_had_has_diverged():
    def check(stages_done, best_pr=3.0, **given):
        settings = Settings(games=1, exact_share=0.5, first_blocks=1, **given)
        progress = RunProgress(games=9000, best_pr=best_pr, strength={"pr": {"mean": 55.0}})
        check_result(settings, stages_of(settings)[:stages_done], progress, None)

    with pytest.raises(DivergedError, match=r"after reaching 3\.0.*exact_rate = 0\.01"):
        check(2, exact_rate=0.01, grown_rate=1)
    for name in ("rival_weight", "cube_weight"):
        with pytest.raises(DivergedError, match=f"{name} = 9000"):
            check(2, exact_rate=0.01, **{name: 9000})
        with pytest.raises(DivergedError, match="td_rate"):
            check(1, **{name: 9000})
    check(2, best_pr=50.0)


@pytest.mark.parametrize("settings", [{}, {"least_td_games": 0}, {"games_at_once": 16384, "exact_share": 0.5}])
def test_a_budget_in_minutes_is_kept_however_long_a_round_would_be(tmp_path, monkeypatch, settings):
    """On a clock that counts the boards evaluated: a whole round of exact targets would take many times the budget."""
    clock, evaluate = SimpleNamespace(seconds=0), Net.evaluation

    def counted(net, boards):
        clock.seconds += len(boards) / 4000
        return evaluate(net, boards)

    monkeypatch.setattr(Net, "evaluation", counted)
    monkeypatch.setattr(
        "bgai.training.run.tracker.time", SimpleNamespace(perf_counter=lambda: clock.seconds, process_time=time.time)
    )
    small = {"width": 8, "hidden": 8, "exact_batch": 64, "precision": "float32", "eval_share": 0}
    summary = train("champion", tmp_path, minutes=1, workers=1, **small | settings)
    assert 1 <= summary["minutes"] <= 1.1
    assert ("too short for exact targets" in str(summary["warnings"])) == (not settings)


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


def test_a_run_starts_from_the_shipped_net_by_name_unless_a_run_has_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["train", "--init", "shipped", "--out", "shipped", *options(4)]) == 0
    assert Path("shipped/parent.safetensors").read_bytes() == shipped_path().read_bytes()
    assert main(["train", "--init", "shipped", "--out", "child", *options(4)]) == 0
    assert Path("child/parent.safetensors").read_bytes() == Path("shipped/latest.safetensors").read_bytes()


def test_the_td_gammon_config_trains_the_classic_net_with_the_settings_that_were_listed(tmp_path, capsys):
    asked = ["train", "--config", "td-gammon", "--games", "20", "--workers", "1"]
    assert main([*asked, "--list-settings"]) == 0
    listed = tomllib.loads(capsys.readouterr().out)
    assert main([*asked, "--out", str(tmp_path), "--set", "eval_share=0"]) == 0
    used = read_info(tmp_path)["settings"]
    assert {name for name in used if used[name] != listed[name]} == {"precision", "actor", "eval_share"}  # two `auto`
    capsys.readouterr()
    assert main(["train", "--resume", str(tmp_path), "--list-settings"]) == 0
    assert tomllib.loads(capsys.readouterr().out) == used | {"version": 1}
    shapes = {name: weight.shape for name, weight in load_net(tmp_path).weights.items() if name.endswith("weight")}
    assert shapes == {"stem.weight": (80, 198), "head.weight": (5, 80)}


def test_a_run_keeps_its_starting_positions_for_resuming(tmp_path):
    """Every game is one roll long, so the count of games shows where they began."""
    starts, run = tmp_path / "mine.txt", tmp_path / "run"
    starts.write_text("XGID=-A----------------------a-:0:0:1:00:0:0:0:0:10\n")
    assert main(["train", "--out", str(run), "--starts", str(starts), *options(1, given_starts=1, exact_share=0)]) == 0
    assert read_info(run)["games"] == 64 * 16
    starts.unlink()
    assert train(resume=run, games=1025)["games"] == 2 * 64 * 16


def test_a_version_1_run_resumes(tmp_path):
    folder = shutil.copytree(ROOT / "tests/fixtures/run-v1", tmp_path / "run")
    assert main(["train", "--resume", str(folder), "--games", "40"]) == 0
    assert read_info(folder)["games"] >= 40
    assert read_info(folder)["settings"]["seed"] == 7
