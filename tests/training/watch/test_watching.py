"""What a run shows while it trains and when it ends."""

import io
import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from run_helpers import ROOT, TINY, curves, options, steps

from bgai.arena import GreedyAgent, RandomAgent, rate
from bgai.arena.decisions import shipped_decisions
from bgai.cli import main
from bgai.cli.train.summary import GREEDY_PR, RANDOM_PR, print_summary
from bgai.net import list_checkpoints, read_info
from bgai.text import shell_word
from bgai.training import train
from bgai.training.watch.events import Events
from bgai.training.watch.ladder import baseline_games, rungs_between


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
    assert f"bgai play --net {shell_word(Path('runs/quick'))}\n" in printed.out and "Against greedy: won" in printed.out
    assert re.search(r"PR [\d.]+, \d+% v greedy", printed.err)
    logged = curves(Path("runs/quick"))
    assert logged.keys() >= {
        "train/loss", "train/gradient_norm", "speed/games_per_second", "games/plies", "games/gammon_share",
        "strength/pr_race", "vs_random/win_rate", "vs_greedy/gammon_rate_low", "vs_earlier/adjusted_points_per_game",
        "settings/text_summary", "_hparams_/session_start_info", "positions/opening", "positions/worst_mistake",
    }  # fmt: skip
    assert min(tag for tag in logged if tag[0].isalpha() and "/" in tag).startswith("at_a_glance/")
    assert all("adjusted" in tag for tag in logged if tag.startswith(("vs_shipped", "vs_earlier")))
    assert [step for step, _ in logged["strength/pr"]] == [0, 25, 50, 100, 200, 300, 310]
    table = logged["openings/text_summary"][-1][1].tensor.string_val[0].decode()
    assert len(re.findall(r"^\d\d\|", table, re.MULTILINE)) == 15
    assert table.count("✓") == logged["strength/openings_shared"][-1][1].simple_value
    assert Image.open(io.BytesIO(logged["positions/opening"][0][1].image.encoded_image_string)).size == (440, 372)
    assert [read_info(path)["games"] // 103 for path in list_checkpoints("runs/quick")] == [0, 1, 2, 3]
    assert read_info("runs/quick")["settings"]["precision"] in ("float32", "bfloat16", "int16", "int8")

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


def test_the_duels_against_the_baselines_grow_with_the_run():
    late = [baseline_games("greedy", rung, last=False) for rung in rungs_between(-1, 100_000)[-8:]]
    assert np.sqrt(np.mean(0.88 * 0.12 / np.array(late))) < 0.015  # so a steady win rate wanders by under 0.02
    assert sum(baseline_games("greedy", rung, last=False) for rung in rungs_between(-1, 3000)) < 3000


def test_the_last_measurement_has_1000_games_and_no_duel_against_the_untrained_net(tmp_path):
    summary = train(out=tmp_path, quiet=True, games=20, workers=1, dated_checkpoints=1, **TINY | {"eval_share": 0.05})
    opponents = summary["strength"]["opponents"]
    assert opponents["random"]["games"] == opponents["greedy"]["games"] == 1000
    assert "earlier" not in opponents


def test_the_first_chart_takes_up_the_pr_once_it_can_be_read(tmp_path, monkeypatch):
    losses = iter(pr / 500 for pr in (150, 20, 14, 30))
    monkeypatch.setattr(
        "bgai.training.watch.strength.losses_of", lambda _, decisions: np.full(len(decisions), next(losses))
    )
    small = TINY | {"eval_share": 0.01, "eval_games": 2, "exact_share": 0, "games_at_once": 8}
    train(out=tmp_path, quiet=True, games=100, workers=1, **small)
    shown = curves(tmp_path)["at_a_glance/pr_once_under_15"]
    assert [(step, round(value.simple_value)) for step, value in shown] == [(50, 14), (100, 30)]
    assert steps(tmp_path)["at_a_glance/won_vs_greedy"] == [0, 25, 50, 100]


def test_the_summary_quotes_the_true_pr_of_the_baselines():
    assert rate(GreedyAgent(), shipped_decisions()).pr == pytest.approx(GREEDY_PR, rel=0.1)
    assert rate(RandomAgent(), shipped_decisions()).pr == pytest.approx(RANDOM_PR, rel=0.1)


@pytest.mark.parametrize(
    ("low", "high", "words"), [(-0.3, -0.1, "weaker"), (-0.1, 0.3, "no clear difference"), (0.1, 0.3, "stronger")]
)
def test_the_summary_calls_a_net_stronger_or_weaker_only_if_its_interval_does(capsys, low, high, words):
    points = {"mean": (low + high) / 2, "low": low, "high": high}
    share = {"mean": 0.5, "low": 0.4, "high": 0.6}
    duel = {"games": 100, "win_rate": share, "gammon_rate": share, "points_per_game": points}
    strength = {"pr": share, "openings_shared": 9, "opponents": dict.fromkeys(("random", "greedy", "shipped"), duel)}
    run = {"run": "mine", "finished": True, "games": 9, "minutes": 1, "games_per_second": 1, "workers": 1}
    print_summary(run | {"precision": "int16", "warnings": [], "model": None, "strength": strength})
    assert f"Against the shipped net: {words}," in capsys.readouterr().out


def test_what_a_module_does_differently_is_said_before_the_bar_starts(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    model = f"{ROOT}/tests/fixtures/own_nets.py:Small"
    assert main(["train", "--out", str(tmp_path), "--model", model, *options(1, exact_share=0)]) == 0
    shown = capsys.readouterr().err
    assert shown.index("without the luck head") < shown.index("%|")
