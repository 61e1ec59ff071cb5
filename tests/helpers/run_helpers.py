"""Tiny runs, in this process or in others."""

import json
import time
from pathlib import Path

import torch
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from bgai.net import read_info
from bgai.training.run.team import Team
from bgai.training.settings import Settings
from bgai.training.trainer import Trainer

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


def small_trainer(starts=None, **settings):
    torch.set_num_threads(1)
    small = {"games": 1, "width": 32, "hidden": 16, "blocks": 1, "games_at_once": 64, "td_batch": 256, "actor": "int16"}
    return Trainer(Settings(**small | settings), Team(), torch.device("cpu"), starts)


def options(games, workers=1, **settings):
    words = [f"--set={name}={value}" for name, value in (TINY | settings).items()]
    return ["--games", str(games), "--workers", str(workers), *words]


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


def curves(folder):
    """Every point in the files, as (step, value): TensorBoard itself would hide some that are there twice."""
    found = {}
    for path in sorted(folder.glob("events.*")):
        for event in LegacyEventFileLoader(str(path)).Load():
            for value in event.summary.value:
                found.setdefault(value.tag, []).append((event.step, value))
    return found


def steps(folder):
    return {tag: [step for step, _ in points] for tag, points in curves(folder).items()}
