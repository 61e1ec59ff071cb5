"""`--tables` and `--no-tables`, and one strength for one checkpoint."""

import io
import json
import shutil
import sys
from dataclasses import replace

import pytest
from engine_examples import home
from game_examples import FIXTURES
from run_helpers import curves, options

from bgai import Bot, Situation
from bgai.cli import main
from bgai.engine.rollout import Settings, load_rollout, roll_out, save_rollout
from bgai.files import data_folder

WEAK = FIXTURES / "signature-net.safetensors"
BEAROFF = Situation(home({6: 2, 2: 1}, {5: 3}), on_roll=1)
RACE = Situation(home({8: 2, 6: 2, 4: 2}, {9: 1, 6: 3, 4: 2}))


@pytest.fixture
def run(capsys, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*words, typed="", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
        assert main([*map(str, words)]) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in words else out + err

    return run


@pytest.mark.parametrize(
    ("games", "model"),
    [(1, []), (100, []), (30, ["--model", f"{FIXTURES / 'own_nets.py'}:Small"])],
    ids=["untrained", "half-trained", "custom"],
)
def test_the_curve_the_summary_eval_and_compare_give_one_pr(run, tmp_path, games, model):
    settings = options(games, exact_share=0, games_at_once=16, td_batch=64, eval_share=0.01, eval_games=2)
    summary = run("train", "--out", tmp_path / "run", *settings, *model, "--json")
    evaluated = run("eval", tmp_path / "run", "--decisions", "shipped", *model, "--json")
    (group,) = run("compare", tmp_path / "run", "--games", 2, *model, "--json")["groups"]
    assert summary["pr"] == evaluated["pr"] == group["pr"]["mean"]
    assert curves(tmp_path / "run")["strength/pr"][-1][1].simple_value == pytest.approx(summary["pr"], rel=1e-6)


def test_eval_says_whether_the_tables_played_and_gives_them_to_both_sides(run):
    words = ["eval", FIXTURES / "net-v1.safetensors", "--decisions", "shipped"]
    alone, helped = run(*words, "--json"), run(*words, "--tables", "--json")
    assert (alone["tables"], helped["tables"]) == (False, True)
    assert helped["decisions"]["by_kind"]["bearoff"]["pr"] < alone["decisions"]["by_kind"]["bearoff"]["pr"] / 2
    assert "played alone" in run(*words)
    text = run("eval", WEAK, "--vs", WEAK, "--tables", "--games", 20, "--no-luck")
    assert "with the bearoff tables" in text and "+0.000 (+0.000 to +0.000)" in text


@pytest.mark.parametrize("dice", [(), ("--dice", "21")])
def test_a_hint_says_when_it_is_a_tables(run, dice):
    words = ["hint", BEAROFF.xgid, *dice, "--net", WEAK, "--plies", 0]
    assert "0-ply, table" in run(*words)
    assert "table" not in run(*words, "--no-tables")
    for switch, source in (("--tables", "table"), ("--no-tables", None)):
        answer = run(*words, switch, "--json")
        judged = answer["plays"][0] if dice else answer["cube"]
        assert (answer["tables"], judged.get("source")) == (source is not None, source)


def test_a_terminal_match_keeps_its_choice(run):
    assert "0-ply, table" in run("play", BEAROFF.xgid, "--plies", 0, typed="hint\n")
    (kept := data_folder() / "terminal" / "unfinished").mkdir(parents=True, exist_ok=True)
    shutil.copy(FIXTURES / "terminal-match-v2.json", kept)
    for switch, expected in (([], False), ([], False), (["--tables"], True)):
        out = run("play", "--resume", *switch, typed="hint\n")
        assert "0-ply" in out and ("0-ply, table" in out) == expected


def test_a_review_names_a_judge_without_tables(run):
    words = ["analyze", FIXTURES / "club-match.mat", "--net", WEAK, "--plies", 0, "--json"]
    assert run(*words, "--no-tables")["net"] == f"{run(*words)['net']} without the tables"


@pytest.mark.parametrize(("tables", "race_model"), [(False, False), (True, False), (True, True)])
def test_a_rollout_goes_on_as_it_began(run, tmp_path, tables, race_model):
    bot, settings = Bot.load(WEAK).with_tables(tables, race_model), Settings(36, stop_early=False, workers=1)
    save_rollout(file := tmp_path / "kept.json", roll_out(bot, RACE, settings))
    if race_model:  # as the first format kept any net's
        new = ("tables", "race_model", "table_entries")
        saved = {key: value for key, value in json.loads(file.read_text()).items() if key not in new}
        file.write_text(json.dumps(saved | {"version": 1}))
    words = ["rollout", "--resume", file, "--net", WEAK, "--games", 72, "--workers", 1]
    assert "must go on that way" in run(*words, "--no-tables" if tables else "--tables", status=1)
    report = run(*words, "--json")
    assert (report["tables"], report["race_model"]) == (tables, race_model)
    assert ("race model" in run(*words)) == race_model
    straight = roll_out(bot, RACE, replace(settings, games=72))
    assert load_rollout(file).lines[0].equity.mean == pytest.approx(straight.lines[0].equity.mean)
