import csv
import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib.collections import PolyCollection

from bgai.arena.curves import Curves
from bgai.cli import main
from bgai.experiments import Comparison, compare
from bgai.experiments.groups import Group
from bgai.net import random_net
from bgai.net.files.checkpoint import checkpoint_bytes
from bgai.training.settings import FOR_CUSTOM, Settings


def share_called_clear(seeds, spreads, gap=0.0, trials=1500):
    """Of the trials in which any group is said to be clearly behind the best."""
    rng, clear = np.random.default_rng(0), 0
    for _ in range(trials):
        prs = [rng.normal(5 + gap * i, spreads[i], count).tolist() for i, count in enumerate(seeds)]
        behind = Comparison([Group({"i": i}, [], each, each) for i, each in enumerate(prs)], "pr").behind
        clear += any(each.low > 0 for each in behind)
    return clear / trials


@pytest.mark.parametrize(
    ("seeds", "spreads"),
    [
        ((2, 2), (1, 1)),
        ((3, 3), (1, 1)),
        ((3, 3), (1, 4)),
        ((2, 8), (3, 1)),
        ((8, 8), (1, 1)),
        ((3,) * 6, (1,) * 6),
        ((5,) * 4, (1, 1, 2, 4)),
    ],
)
def test_equal_groups_are_called_different_about_one_time_in_twenty_at_most(seeds, spreads):
    assert share_called_clear(seeds, spreads) < 0.062  # 5% and two standard errors


def test_a_real_difference_is_found():
    assert share_called_clear((3, 3), (1, 1), gap=5, trials=200) > 0.9


def fake_run(folder, pr, finished=True, recorded=None, **settings):
    folder.mkdir(parents=True)
    strength = {"games": 100, "pr": {"mean": pr}, "points_per_game": {"mean": pr / 100}}
    info = {"games": 100, "cpu_hours": 1.0, "finished": finished, "timed": ["precision"], "strength": strength}
    info |= {"settings": Settings.of({"games": 100} | settings).values()} | (recorded or {})
    net = random_net()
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
    assert report["clear"] and report["unfinished"] == [str(Path("narrow/9"))]
    rows = list(csv.DictReader((runs / "all.csv").read_text(encoding="utf-8").splitlines()))
    assert len(rows) == 18
    assert list(rows[1].values()) == ["width=128", f"'{Path('=wide/0')}", "0", "strength/pr", "50", "30.0", "6.0"]
    assert "width=16" in (runs / "all.svg").read_text(encoding="utf-8")
    assert compare(runs, by="points").groups[0].settings == {"width": 16}


def test_the_plot_draws_each_groups_mean_against_games_or_time(runs):
    for against, xs in (("games", [0, 50, 100]), ("cpu", [0, 30, 60])):
        line = compare(runs).plot(against=against).axes[0].lines[1]
        assert line.get_xdata() == pytest.approx(xs)
        assert line.get_ydata()[-1] == pytest.approx((6 * 7 * 8) ** (1 / 3))


def test_a_few_seeds_are_drawn_one_by_one_and_many_as_a_band(runs):
    for seed in range(3, 6):
        fake_run(runs / "narrow" / str(seed), 7, seed=seed, width=16)
    seeds, band = compare(runs).plot().axes[0].collections
    assert [line[-1, 1] for line in seeds.get_segments()] == pytest.approx([3, 3.1, 3.2])
    assert isinstance(band, PolyCollection)


def test_every_group_is_tested_against_the_best(runs):
    for seed in range(3):
        fake_run(runs / "near" / str(seed), 3.1 + seed / 10, seed=seed, width=64)
    report = compare(runs).to_dict()
    best, near, narrow = report["groups"]
    assert "behind" not in best and [near["clear"], narrow["clear"], report["clear"]] == [False, True, False]
    assert [near["behind"]["mean"], narrow["behind"]["mean"]] == pytest.approx([0.1, 3.9])
    assert "beats 1 of the 2 other groups" in report["verdict"]


def test_a_net_too_like_its_judge_for_pr_is_compared_by_points(runs):
    fake_run(runs / "copy-of-shipped", 0.1, width=64)
    assert compare(runs).by == "points" and compare(runs, by="pr").groups[0].settings == {"width": 64}


def test_a_run_that_another_shipped_net_judged_is_measured_again(tmp_path, monkeypatch):
    monkeypatch.setattr("bgai.experiments.runs._GAMES_IF_UNMEASURED", 2)
    fake_run(tmp_path / "run", 3, recorded={"judge": "another"})
    assert compare(tmp_path).groups[0].pr.mean > 30


def test_the_tables_help_only_when_asked_and_the_report_says_so(runs, capsys):
    prs = []
    for words, note in (([], "measured alone"), (["--tables"], "with the bearoff tables")):
        assert main(["compare", "narrow/0", "--games=2", "--json", *words]) == 0
        report = json.loads(capsys.readouterr().out)
        assert note in " ".join(report["notes"])
        prs.append(report["groups"][0]["pr"]["mean"])
    assert prs[1] < prs[0]


def test_an_older_run_with_the_measuring_of_its_day_is_a_seed_like_any_other(runs):
    fake_run(runs / "narrow" / "3", 7, seed=3, width=16, eval_share=0.05, eval_games=100)
    assert [len(group.prs) for group in compare("narrow").groups] == [4]


def test_a_label_holds_only_what_tells_its_group_apart(runs):
    fake_run(runs / "classic", 9, kind="sigmoid", blocks=0, encoding="raw-1", width=80, pruner=False)
    result = compare("=wide", "classic")
    assert [group.label for group in result.groups] == ["kind=residual", "kind=sigmoid"]
    assert "kind=sigmoid also has encoding=raw-1 width=80 blocks=0 pruner=False." in result.notes


def fake_module_run(folder, pr, model, fingerprint="aaa", **settings):
    fake_run(folder, pr, recorded={"model": model, "fingerprint": fingerprint}, **FOR_CUSTOM | settings)


def test_a_module_is_one_group_however_it_is_named_and_two_once_it_is_edited(runs):
    for seed, name in enumerate(["nets/mine.py:Net", "mine:Net", "nets.mine:Net"]):
        fake_module_run(runs / "own" / str(seed), 9, name, seed=seed)
    result = compare(runs)
    assert [group.label for group in result.groups] == [
        "model=builtin width=128", "model=builtin width=16", "model=mine:Net",
    ]  # fmt: skip
    assert len(result.groups[2].prs) == 3 and "luck head" in " ".join(result.notes)
    assert "edited" not in " ".join(result.notes)

    fake_module_run(runs / "own" / "3", 10, "mine:Net", "bbb", seed=3)
    result = compare("own")
    assert [group.label for group in result.groups] == ["fingerprint=aaa", "fingerprint=bbb"]
    assert "edited" in " ".join(result.notes)


def test_the_table_keeps_a_users_text_as_text_and_replaces_only_itself(runs):
    for seed, word in enumerate(["plain", "a|b_ <i>\\input{x}\n50%"]):
        fake_module_run(runs / "own" / str(seed), 4 + seed, "mine:Net", str(seed), **{"model.word": word})
    for name in ("t.md", "t.tex", "t.csv") * 2:
        assert main(["compare", "own", "--table", name]) == 0
    assert r"| model.word=a\|b\_ \<i\>\\input{x}?50% | 1 | 100 | 60.0 | 5.00 (one" in (runs / "t.md").read_text(
        encoding="utf-8"
    )
    escaped = r"a\textbar{}b\_ \textless{}i\textgreater{}\textbackslash{}input\{x\}?50\% & 1 & 100 &"
    assert escaped in (runs / "t.tex").read_text(encoding="utf-8")
    with (runs / "t.csv").open(newline="") as file:
        best, other = csv.DictReader(file)
    assert (best["behind"], other["behind"], other["clear"], other["group"]) == (
        "",
        "1.0",
        "False",
        f"model.word={word}",
    )
    for path in (runs / "t.md", runs / "t.tex"):
        path.write_text(path.read_text(encoding="utf-8") + "\nMy conclusions.\n")
        assert main(["compare", "own", "--table", path.name]) == 1


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf", "a.jpg"])
def test_a_plot_replaces_an_earlier_one(runs, name):
    assert [main(["compare", "narrow/0", "--plot", name]) for _ in range(2)] == [0, 0]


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
        ("narrow --plot absent/a.png", "no folder"),
        ("narrow --plot a.doc", "must end in"),
        ("narrow --table a.doc", ".md, .tex or .csv"),
        ("narrow --table a.csv --csv a.csv", "as its --table"),
        ("narrow --by luck", "pr or points"),
        ("narrow --against time", "games or cpu"),
    ],
)
def test_a_mistake_gets_one_line(runs, capsys, words, cause):
    (runs / "empty").mkdir()
    assert main(["compare", *words.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
