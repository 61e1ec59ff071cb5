import json
import re
import sys
from pathlib import Path

import pytest
from arena_helpers import needs_gnubg
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from bgai.arena.opponents.gnubg_process import run_commands
from bgai.cli import main
from bgai.net import load_net, shipped_path
from bgai.net.files.checkpoint import HISTORY, checkpoint_bytes
from bgai.records import read_match

ROOT = Path(__file__).parents[2]
DECISIONS = ROOT / "tests" / "fixtures" / "decisions.jsonl"
WEAK = ROOT / "tests" / "fixtures" / "signature-net.safetensors"


@pytest.fixture
def evaluate(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        assert main(["eval", *map(str, words)]) == 0
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in words else printed

    return run


@pytest.fixture
def run_folder(tmp_path):
    folder, net = tmp_path / "[bold]run", load_net()
    (folder / HISTORY).mkdir(parents=True)
    for name, games in ((f"{HISTORY}/1", 100), (f"{HISTORY}/2", 200), ("latest", 250)):
        (folder / f"{name}.safetensors").write_bytes(checkpoint_bytes(net.architecture, net.weights, {"games": games}))
    return folder


def test_by_default_the_shipped_net_plays_both_baselines(evaluate):
    report = evaluate("--games", 20, "--json")
    assert list(report["opponents"]) == ["random", "greedy"]
    assert report["opponents"]["random"]["win_rate"] > 0.9


def test_one_opponents_figures_stand_at_the_top(evaluate):
    report = evaluate("--vs", "greedy", "--games", 41, "--json")
    assert report["games"] == 42 and report["win_rate"] + report["loss_rate"] == pytest.approx(1)
    won = sum(report[f"{name}_rate"] for name in ("win", "gammon", "backgammon"))
    lost = sum(report[f"{name}_rate"] for name in ("loss", "gammon_loss", "backgammon_loss"))
    assert report["points_per_game"] == pytest.approx(won - lost)
    assert report["raw"]["win_rate"]["low"] < report["win_rate"] <= report["raw"]["win_rate"]["high"]


@pytest.mark.parametrize("options", [(), ("--plies", 1), ("--cube",), ("--reroll-opening",)])
def test_a_net_scores_exactly_zero_against_itself(evaluate, run_folder, options):
    report = evaluate(run_folder, "--vs", shipped_path(), "--games", 4, *options, "--json")
    assert report["points_per_game"] == report["adjusted"]["points_per_game"]["mean"] == 0


def test_lookahead_changes_the_games(evaluate):
    report = evaluate("--vs", "shipped", "--plies", 1, "--vs-plies", 0, "--games", 10, "--json")
    assert report["adjusted"]["points_per_game"]["error"] > 0


def test_the_text_gives_both_sides_and_keeps_names_as_text(evaluate, run_folder):
    text = evaluate(run_folder.name, "--vs", "random", "--until-clear", "--games", 200)
    assert "Clear: [bold]run (0-ply) is the stronger" in text
    assert re.search(r"backgammons +[\d.]+% \([\d.]+% to [\d.]+%\) +0.0% \(0.0% to [\d.]+%\)", text)


def test_decisions_alone_play_no_games(evaluate):
    report = evaluate("--decisions", DECISIONS, "--json")
    assert report["decisions"]["by_kind"]["bearoff"]["decisions"] == 2 and "opponents" not in report
    assert re.search(rf"bearoff +2 +{report['pr']:.2f}", evaluate("--decisions", DECISIONS))


def test_all_writes_a_point_for_every_checkpoint(evaluate, run_folder):
    report = evaluate(run_folder, "--all", "--vs", "greedy", "--decisions", DECISIONS, "--games", 4, "--json")
    events = EventAccumulator(report["tensorboard"]).Reload()
    curve = [(point.step, point.value) for point in events.Scalars("eval_vs_greedy/points_per_game")]
    assert curve == [(row["trained_games"], row["points_per_game"]) for row in report["checkpoints"]]
    assert [point.step for point in events.Scalars("eval_decisions_0ply/pr")] == [100, 200, 250]
    assert "250 games" in evaluate(run_folder, "--all", "--vs", "greedy", "--length", 1, "--games", 2, "--luck")
    assert sorted(path.name for path in (run_folder / "eval").iterdir()) == ["1", "2"]


def test_the_shipped_nets_own_decisions_need_no_file(evaluate):
    report = evaluate(WEAK, "--decisions", "shipped", "--json")
    assert 4 < report["pr"] < 15 and report["decisions"]["decisions"] > 1000
    assert evaluate("--decisions", "shipped", "--level", "instant", "--json")["pr"] < 0.2


def test_a_net_is_credited_with_its_parents_games(evaluate, run_folder):
    net, info = load_net(), {"games": 250, "parent": {"games": 30, "parent": {"games": 4, "parent": None}}}
    (run_folder / "latest.safetensors").write_bytes(checkpoint_bytes(net.architecture, net.weights, info))
    assert evaluate(run_folder, "--decisions", DECISIONS, "--json")["trained_games"] == 284


def test_a_ranking_puts_the_strongest_first_and_says_when_it_cannot_tell(evaluate, run_folder):
    report = evaluate(WEAK, "shipped", "--rank", "--games", 16, "--json")
    best, weak = report["ranking"]
    assert (best["checkpoint"], weak["checkpoint"]) == (str(shipped_path()), str(WEAK))
    assert best["points_per_game"]["mean"] == 0 > weak["points_per_game"]["high"] and report["clear"]
    text = evaluate(run_folder, "--rank", "--games", 2, "--vs", "greedy")  # three copies of one net, on the same dice
    assert len(set(re.findall(r"\d +([+-][\d.]+) \(", text))) == 1
    assert "not clear over number 2, 3" in text


def test_a_judge_that_looks_ahead_prices_the_same_games_anew(evaluate):
    near, far = (
        evaluate("--vs", "greedy", "--games", 2, *asked, "--json") for asked in (["--luck"], ["--judge-plies", 1])
    )
    assert near["raw"] == far["raw"] and far["adjusted"] not in (None, near["adjusted"])


@pytest.mark.parametrize("cube", ["--cube", "--no-cube"])
def test_games_start_from_the_positions_in_a_file(evaluate, cube):
    Path("starts.txt").write_text("# the last roll\nXGID=-A----------------------a-:0:0:1:00:0:0:0:0:10\n")
    report = evaluate("--vs", "random", "--starts", "starts.txt", "--games", 20, cube, "--json")
    assert report["win_rate"] == 0.5 and report["gammon_rate"] == 0


@needs_gnubg
@pytest.mark.parametrize("options", [(), ("--cube",), ("--reroll-opening",)])
def test_saved_games_have_the_reported_score_here_and_in_gnubg(evaluate, options):
    report = evaluate("--vs", "gnubg", "--games", 8, "--no-luck", "--save", "games.mat", *options, "--json")
    record = read_match(Path("games.mat").read_bytes())
    ours, theirs = record.match.score
    assert record.error is None and ours - theirs == 8 * report["points_per_game"]
    imported = run_commands(["set jacoby off", f'import mat "{Path.cwd() / "games.mat"}"', "show score"])
    assert re.search(rf"after 8 games\) is: bgai {ours}, gnubg {theirs}\b", imported)


@pytest.mark.parametrize("options", [(), ("--no-cube",)])
def test_each_saved_match_gets_a_file(evaluate, options):
    report = evaluate("--vs", "greedy", "--length", 3, "--games", 2, "--save", "m.mat", *options, "--json")
    matches = [read_match(Path(name).read_bytes()).match for name in ("m-1.mat", "m-2.mat")]
    assert all(match.is_over and match.names == ("bgai", "greedy") for match in matches)
    assert sum(match.winner == 0 for match in matches) == 2 * report["win_rate"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--vs gready", "neither random"),
        ("--vs gnubg", "gnubg was not found"),
        ("absent.safetensors", "absent.safetensors"),
        ("--vs taken.mat", "taken.mat"),
        ("--games 0", "--games"),
        ("--plies 5", "--plies"),
        ("--length 26", "--length"),
        ("--gnubg-plies 1", "needs --vs gnubg"),
        ("--all", "needs a run folder"),
        ("--decisions absent.jsonl", "absent.jsonl"),
        ("--decisions taken.mat", "line 1"),
        ("--decisions taken.mat --games 5", "plays no games"),
        ("--level deepish", "one of instant"),
        ("--met kazaross-xg2", "needs --length"),
        ("--met absent --length 3", "absent"),
        ("--judge-plies 3", "--judge-plies"),
        ("--judge-plies 1 --no-luck", "--judge-plies prices luck"),
        ("--sage-plies 1", "needs --vs sage"),
        ("--vs sage", ".[sage]"),
        ("--rank", "needs a run folder"),
        ("a b", "need --rank"),
        ("taken.mat --rank --length 3", "leave out --length"),
        ("--starts taken.mat", "line 1"),
        ("--starts taken.mat --length 3", "money games"),
        ("--save new.mat", "one opponent"),
        ("--vs greedy --save taken.mat", "already exists"),
        ("--vs greedy --save absent/new.mat", "there is no folder"),
        ("--vs greedy --save new.mat --games 5000", "at most"),
    ],
)
def test_a_mistake_gets_one_line_before_any_work(capsys, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BGAI_GNUBG", "absent")
    monkeypatch.setitem(sys.modules, "bgsage", None)
    Path("taken.mat").write_text("precious")
    assert main(["eval", *words.split()]) != 0
    printed = capsys.readouterr()
    assert not printed.out and printed.err.count("\n") == 1 and cause in printed.err
    assert Path("taken.mat").read_text() == "precious"


def test_the_examples_in_the_manual_run(capsys):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "evaluation.md").read_text("utf-8"), re.DOTALL)
    assert len(examples) >= 2
    for example in examples:
        exec(example, {})
        claimed = re.findall(r"^print\(.*\)  # (.*)$", example, re.MULTILINE)
        assert claimed and capsys.readouterr().out.splitlines() == claimed
