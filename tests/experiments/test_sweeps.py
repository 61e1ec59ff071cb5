import json

import pytest
from run_helpers import options, steps, summary_of, wait_for_games, weights
from systems import ask_to_stop, kill_all

from bgai.cli import main
from bgai.experiments import compare
from bgai.net import read_info


def test_a_killed_sweep_goes_on_where_it_was_and_outlives_a_failed_run(tmp_path, launch, capsys):
    asked = ["--out", str(tmp_path), "--vary", "td_rate=1e38, 0.003", "--seeds", "2", *options(200, exact_share=0)]
    first, second = (tmp_path / "td_rate=0.003" / f"seed-{seed}" for seed in range(2))
    process = launch(*asked, command=["-m", "bgai", "sweep"])
    wait_for_games(process, second, 1)
    kill_all(process)
    saved_at = (first / "latest.safetensors").stat().st_mtime_ns

    assert main(["sweep", *asked, "--json"]) == 1
    printed = capsys.readouterr()
    report = json.loads(printed.out)
    assert len(report["runs"]) == 4 and report["finished"] and "2 of 4 runs failed" in printed.err
    assert all("td_rate=1e+38" in run and "diverged" in cause for run, cause in report["failed"].items())
    assert (first / "latest.safetensors").stat().st_mtime_ns == saved_at
    assert read_info(second)["finished"] and weights(first) != weights(second)
    assert steps(first)["speed/cpu_hours"] == steps(second)["speed/cpu_hours"] == [0, 25, 50, 100, 200]

    [group] = compare(tmp_path, games=2).groups  # unmeasured runs are measured now
    assert [run.folder for run in group.runs] == [first, second] and group.pr.mean > 5

    assert main(["sweep", *asked, "--set", "td_lambda=0.5"]) == 1
    assert "was trained with td_lambda = 0.7" in capsys.readouterr().err


def test_a_sweep_that_is_told_to_stop_saves_its_runs(tmp_path, launch):
    process = launch("--out", tmp_path, *options(50_000, dated_checkpoints=1000), command=["-m", "bgai", "sweep"])
    wait_for_games(process, tmp_path / "seed-0", 1)
    seen = read_info(tmp_path / "seed-0")["games"]
    ask_to_stop(process)
    report = summary_of(process)
    assert not report["finished"] and not report["failed"] and not (tmp_path / "seed-1").exists()
    assert read_info(tmp_path / "seed-0")["games"] > seen


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--vary td_rate", "key=a,b"),
        ("--vary td_rat=1,2", "did you mean td_rate"),
        ("--vary width=16,0", "at least 1"),
        ("--vary td_rate=0.1,1e-1", "same value twice"),
        ("--vary seed=1,2", "--seeds"),
        ("--vary games=1,2 --games 5", "both varied and set"),
        ("--vary width=4,8 --seeds 999999999", "1,000 runs"),
        ("--vary model.hidden=2,4", "needs --model"),
        ("--vary model=builtin,absent:Net", "No module named 'absent'"),
        ("--vary model=mine:Net,mine.py:Net", "same value twice"),
        ("--vary width=4,8 --model mine:Net", "width is a size of bgai's own nets"),
        ("--set workers=2", "one worker"),
    ],
)
def test_a_mistake_gets_one_line_before_any_work(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    assert main(["sweep", *words.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and not list(tmp_path.iterdir())
