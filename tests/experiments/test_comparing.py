import csv
import json
from dataclasses import asdict

import numpy as np
import pytest

from bgai.arena.curves import Curves
from bgai.cli import main
from bgai.experiments import Comparison, compare
from bgai.experiments.comparison import Group
from bgai.net import random_net
from bgai.net.files.checkpoint import checkpoint_bytes
from bgai.training.settings import Settings


def share_called_clear(seeds, spreads, gap=0.0, trials=1500):
    rng, clear = np.random.default_rng(0), 0
    for _ in range(trials):
        prs = [rng.normal(5 + gap * i, spreads[i], count).tolist() for i, count in enumerate(seeds)]
        clear += Comparison([Group({"i": i}, [], each, each) for i, each in enumerate(prs)]).clear
    return clear / trials


@pytest.mark.parametrize(
    ("seeds", "spreads"),
    [((2, 2), (1, 1)), ((3, 3), (1, 1)), ((3, 3), (1, 4)), ((2, 8), (3, 1)), ((8, 8), (1, 1)), ((3,) * 6, (1,) * 6)],
)
def test_equal_groups_are_called_different_about_one_time_in_twenty_at_most(seeds, spreads):
    assert share_called_clear(seeds, spreads) < 0.062  # 5% and two standard errors


def test_a_real_difference_is_found():
    assert share_called_clear((3, 3), (1, 1), gap=5, trials=200) > 0.9


def fake_run(folder, pr, finished=True, **settings):
    folder.mkdir(parents=True)
    strength = {"games": 100, "pr": {"mean": pr}, "points_per_game": {"mean": pr / 100}}
    info = {"games": 100, "cpu_hours": 1.0, "finished": finished, "timed": ["precision"], "strength": strength}
    info["settings"], net = asdict(Settings(games=100, **settings)), random_net()
    (folder / "latest.safetensors").write_bytes(checkpoint_bytes(net.architecture, net.weights, info))
    curves = Curves(folder)
    for step, value in ((0, 150), (50, 2 * pr), (100, pr)):
        curves.add_scalar("strength/pr", value, step)


@pytest.fixture
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, precision in enumerate(["float32", "bfloat16", "float32"]):
        fake_run(tmp_path / "=wide" / str(seed), 3 + seed / 10, seed=seed, precision=precision)
        fake_run(tmp_path / "narrow" / str(seed), 6 + seed, seed=seed, width=16)
    return tmp_path


def test_runs_that_differ_only_in_seed_are_one_group(runs, capsys):
    fake_run(runs / "narrow" / "9", 90, finished=False, seed=9, width=16)
    assert main(["compare", "narrow", "=wide", "narrow/1", "--json", "--csv", "all.csv", "--plot", "all.svg"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert [(group["settings"], len(group["runs"])) for group in report["groups"]] == [
        ({"width": 128}, 3), ({"width": 16}, 3),
    ]  # fmt: skip
    assert report["groups"][1]["pr"] == pytest.approx({"mean": 7, "error": 0.57735, "low": 4.516, "high": 9.484}, 1e-3)
    assert report["clear"] and report["unfinished"] == ["narrow/9"]
    rows = list(csv.DictReader((runs / "all.csv").read_text().splitlines()))
    assert len(rows) == 18
    assert list(rows[1].values()) == ["width=128", "'=wide/0", "0", "strength/pr", "50", "30.0", "6.0"]
    assert "width=16" in (runs / "all.svg").read_text()
    assert compare(runs, by="points").groups[0].settings == {"width": 16}


def test_the_plot_draws_each_groups_mean_against_games_or_time(runs):
    for against, xs in (("games", [0, 50, 100]), ("cpu", [0, 30, 60])):
        line = compare(runs).plot(against=against).axes[0].lines[1]
        assert line.get_xdata() == pytest.approx(xs)
        assert line.get_ydata()[-1] == pytest.approx((6 * 7 * 8) ** (1 / 3))


def test_one_seed_is_too_few_even_if_it_was_run_twice(runs, capsys):
    fake_run(runs / "copy", 6, seed=0, width=16)
    assert main(["compare", "=wide", "narrow/0", "copy"]) == 0
    text = capsys.readouterr().out
    assert "not clear" in text and "One seed is too few" in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("absent", "not a folder"),
        ("empty", "no run in"),
        ("narrow --plot absent/a.png", "cannot write"),
        ("narrow --plot a.doc", "must end in"),
        ("narrow --by luck", "pr or points"),
        ("narrow --against time", "games or cpu"),
    ],
)
def test_a_mistake_gets_one_line(runs, capsys, words, cause):
    (runs / "empty").mkdir()
    assert main(["compare", *words.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
