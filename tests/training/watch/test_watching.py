"""What a run shows while it trains and when it ends."""

import io
import json
import re
from pathlib import Path

import pytest
from PIL import Image
from run_helpers import curves, options

from bgai.cli import main
from bgai.net import list_checkpoints, read_info
from bgai.training.watch.events import Events
from bgai.training.watch.ladder import rungs_between


def test_the_ladder_is_dense_at_first_and_does_not_depend_on_the_budget():
    ladder = rungs_between(-1, 10**7)
    assert ladder[0] == 0 and ladder == sorted(set(ladder))
    assert len(rungs_between(-1, 20_000)) >= 20
    assert rungs_between(-1, 777) + rungs_between(777, 10**7) == ladder


def test_a_run_leaves_curves_checkpoints_and_advice(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    asked = options(310, eval_share=0.05, eval_games=4, precision="auto", dated_checkpoints=3, exact_share=0)
    assert main(["train", *asked]) == 0
    printed = capsys.readouterr()
    assert "bgai play --net runs/quick" in printed.out and "Against greedy: won" in printed.out
    assert re.search(r"PR [\d.]+, \d+% v greedy", printed.err)
    logged = curves(Path("runs/quick"))
    assert logged.keys() >= {
        "train/loss", "speed/games_per_second", "games/plies", "games/gammon_share", "strength/pr_race",
        "vs_random/win_rate", "vs_greedy/gammon_rate_low", "vs_earlier/adjusted_points_per_game",
        "settings/text_summary", "_hparams_/session_start_info", "boards/opening", "boards/worst_mistake",
    }  # fmt: skip
    assert [step for step, _ in logged["strength/pr"]] == [0, 25, 50, 100, 200, 300, 310]
    table = logged["openings/text_summary"][-1][1].tensor.string_val[0].decode()
    assert len(re.findall(r"^\d\d\|", table, re.MULTILINE)) == 15
    assert table.count("✓") == logged["strength/openings_shared"][-1][1].simple_value
    assert Image.open(io.BytesIO(logged["boards/opening"][0][1].image.encoded_image_string)).size == (440, 372)
    assert [read_info(path)["games"] // 103 for path in list_checkpoints("runs/quick")] == [0, 1, 2, 3]
    assert read_info("runs/quick")["settings"]["precision"] in ("float32", "bfloat16", "int16")

    assert main(["train", "--resume", "runs/quick", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    greedy = summary["strength"]["opponents"]["greedy"]
    assert (
        greedy["games"] == 4 and greedy["win_rate"]["low"] <= summary["win_rate_vs_greedy"] < greedy["win_rate"]["high"]
    )
    assert summary["pr"] == pytest.approx(logged["strength/pr"][-1][1].simple_value)

    assert main(["train", "--init", "runs/quick", *options(100, width=8)]) == 0
    info = read_info("runs/quick-2")
    assert info["parent"]["games"] == read_info("runs/quick")["games"]
    assert info["cpu_hours"] > 0


def test_events_after_the_last_save_are_cut_off_on_resuming(tmp_path):
    killed = Events(tmp_path, 0, {})
    killed.add_scalar("curve", 1, 100)
    saved = killed.lengths()
    killed.add_scalar("curve", 2, 200)
    Events(tmp_path, 150, saved).add_scalar("curve", 3, 200)
    assert [value.simple_value for _, value in curves(tmp_path)["curve"]] == [1, 3]
