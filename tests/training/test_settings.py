import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from bgai.cli import main
from bgai.errors import BgaiError
from bgai.net import random_net
from bgai.training.configs import as_toml, config_names, load_settings, parse_assignments, read_config, with_changes
from bgai.training.run.folder import RunProgress
from bgai.training.run.machine import settle_formats
from bgai.training.run.size import out_of_memory_explained
from bgai.training.schedule import moment_at
from bgai.training.settings import Settings
from bgai.training.stages import affordable_exact_share, stages_of


def test_every_shipped_config_loads():
    assert config_names() == ["champion", "quick", "strong", "td-gammon"]
    assert {load_settings(name, {}).kind for name in config_names()} == {"residual", "sigmoid"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--set", "td_lamda=0.5"], "did you mean td_lambda"),
        (["--set", "td_lambda=2"], "at most 1"),
        (["--set", "td_rate=nan"], "must be a number"),
        (["--set", "width=wide"], "whole number"),
        (["--set", "width=0"], "at least 1"),
        (["--set", "model.hidden=3"], "needs --model"),
        (["--set", "model.a.b=3"], "not the name of an argument"),
        (["--set", "precision=bfloat"], "did you mean bfloat16"),
        (["--set", "precision=int16", "--set", "width=100"], "a width that is a multiple of 32"),
        (["--set", "width"], "key=value"),
        (["--config", "quik"], "did you mean quick"),
        (["--games", "0"], "needs a budget"),
        (["--games", "-5"], "at least 0"),
        (["--games", "many"], "--games"),
        (["--device", "tpu"], "cpu, cuda"),
        (["--device", f"cuda:{torch.cuda.device_count()}"], "is not there"),
        (["--set", "games=true"], "whole number"),
        (
            ["--set=width=2048", "--set=hidden=2048", "--set=blocks=32", "--workers=999"],
            "weights on 999 workers needs about",
        ),
        (["--init", "missing.safetensors"], "no checkpoint"),
        (["--resume", "nowhere"], "no run to resume"),
        (["--resume", "nowhere", "--config", "quick"], "leave out"),
    ],
)
def test_a_bad_setting_is_refused_in_one_line_before_any_work(tmp_path, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(tmp_path)
    assert main(["train", *arguments]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("widht = 64", "did you mean width"),
        ("games = = 3", "line 1"),
        ("version = 2", "upgrade"),
        ("version = 'one'", "must be 1"),
        ("version = 0", "must be 1"),
    ],
)
def test_a_bad_config_file_is_named(tmp_path, capsys, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    assert main(["train", "--config", str(tmp_path / "mine.toml")]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "mine.toml" in line
    assert cause in line


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_config_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "mine.toml").write_bytes("# café\r\ngames = 1e5\r\nminutes = 2\r\n".encode(encoding))
    assert read_config(str(tmp_path / "mine.toml")) == {"games": 100_000, "minutes": 2.0}


def test_listed_settings_are_a_config(tmp_path):
    settings = load_settings(
        "champion", parse_assignments(["td-rate = .00001", "pruner=False", "device=cuda:1", "games=1e6"])
    )
    assert (settings.td_rate, settings.pruner, settings.games_at_once) == (1e-5, False, 4096)
    (tmp_path / "all.toml").write_text(as_toml(settings.values()), encoding="utf-8")
    assert load_settings(str(tmp_path / "all.toml"), {}) == settings


@pytest.mark.parametrize("version", ['"1"', "1.0"])
def test_numbers_and_the_version_may_be_in_quotes(tmp_path, version):
    (tmp_path / "mine.toml").write_text(f"version = {version}\ngames = '5'")
    assert read_config(str(tmp_path / "mine.toml")) == {"games": 5}


def test_the_manual_gives_each_configs_true_sizes_on_a_gpu():
    manual = (Path(__file__).parents[2] / "docs" / "training.md").read_text(encoding="utf-8")
    for name in config_names():
        used = load_settings(name, {"device": "cuda"})
        assert f"| `{name}` | {used.games_at_once:,} | {used.td_batch:,} | {used.exact_batch:,} |" in manual


def test_formats_are_timed_again_only_on_another_kind_of_processor():
    progress = RunProgress()
    settle_formats(Settings(games=1, width=4, hidden=4, actor="torch"), progress)
    assert progress.timed == ["precision"]
    progress.timed = ["actor"]
    slow = Settings(games=1, precision="float32", actor="torch")  # on a CPU, no timing would choose this
    assert settle_formats(slow, progress).actor == "torch"
    assert settle_formats(slow, replace(progress, timed_on="NVIDIA H100")).actor == "int16"
    assert settle_formats(slow, replace(progress, timed_on="NVIDIA H100", timed=[])).actor == "torch"


@pytest.mark.parametrize(("multiplies_bytes", "integers"), [(False, "int16"), (True, "int8")])
def test_integers_are_chosen_only_where_they_can_run(monkeypatch, multiplies_bytes, integers):
    monkeypatch.setattr("bgai.training.run.machine.MULTIPLIES_BYTES", multiplies_bytes)
    monkeypatch.setattr("bgai.training.run.machine._seconds", lambda work: 1.0)
    chosen = [settle_formats(Settings(games=1, width=width), RunProgress()) for width in (64, 68)]
    assert [settings.precision for settings in chosen] == [integers, "float32"]
    assert with_changes(chosen[0], {"device": "cuda"}).precision == "auto"
    assert with_changes(chosen[0], {"device": "cpu"}).precision == integers


def test_running_out_of_memory_all_the_same_is_no_traceback():
    with pytest.raises(BgaiError, match="ran out of memory"), out_of_memory_explained():
        torch.empty(2**55)


def moment(settings, games, seconds, **more):
    """The stage's title, the rate, and the share of the run that is done."""
    found = moment_at(stages_of(settings, **more), settings, games, seconds)
    return found.stage.title, found.rate, found.done


def stages(settings, games_a_second):
    """The stage after each 100 games."""
    found, games = [], 0
    while not found or found[-1][2] < 1:
        seconds = games / games_a_second
        share = affordable_exact_share(settings, games, min(games, settings.least_td_games) / games_a_second)
        found.append(moment(settings, games, seconds, exact_share=share))
        games += 100
    return [title for title, _, _ in found]


@pytest.mark.parametrize("config", ["strong", "champion"])
@pytest.mark.parametrize("budget", [{"games": 3000}, {"games": 30_000}, {"minutes": 0.1}, {"minutes": 3}])
def test_no_budget_skips_td_lambda(config, budget):
    found = stages(load_settings(config, budget), games_a_second=300)
    assert set(found[:100]) == {"TD(λ)"}
    assert (found[-1] != "TD(λ)") == (len(found) > 200)


def test_the_floor_on_td_lambda_leaves_long_runs_and_trained_parents_alone():
    for config in config_names():
        settings = load_settings(config, {})
        assert stages(settings, 300) == stages(replace(settings, least_td_games=0), 300)
    assert "exact targets" in stages(load_settings("strong", {"games": 3000}, has_parent=True), 300)


def test_the_installed_tensorboard_and_typer_are_new_enough(capsys):
    """Older ones need pkg_resources, and take a missing argument for None."""
    assert subprocess.run([sys.executable, "-c", "import tensorboard.main"], capture_output=True).returncode == 0
    assert main(["compare"]) == 2
    assert "Missing argument" in capsys.readouterr().err


def test_a_budget_replaces_the_configs():
    settings = load_settings("quick", {"minutes": 2})
    assert (settings.games, settings.minutes) == (0, 2)


def test_a_small_budget_gets_smaller_rounds_but_for_the_sizes_that_are_set():
    sizes = [
        load_settings("quick", given) for given in ({}, {"games": 6000}, {"games": 9}, {"games": 9, "td_batch": 8})
    ]
    assert [(each.games_at_once, each.td_batch) for each in sizes] == [(512, 2048), (128, 512), (64, 256), (64, 8)]


def test_the_schedule_scales_to_the_budget():
    settings = Settings(minutes=10, exact_share=0.75, teach_share=0.2)
    stages = [moment(settings, 0, seconds, teacher=random_net())[0] for seconds in (0, 119, 121, 239, 241, 600)]
    assert stages == ["copying", "copying", "TD(λ)", "TD(λ)", "exact targets", "exact targets"]
    assert moment(settings, 0, 420, teacher=random_net())[1] == pytest.approx(settings.exact_rate / 2, rel=0.02)
    assert moment(Settings(games=100), 100, 5) == ("TD(λ)", pytest.approx(Settings.td_rate / 100), 1)


def test_rivals_finish_a_run_without_a_break_in_the_rate():
    plain = Settings(minutes=10, exact_share=0.8, first_blocks=1, grown_share=0.75, rival_weight=9)
    finished = replace(plain, rival_share=0.25)
    assert [stage.has_rivals for stage in stages_of(plain)] == [False, True, True]
    assert [stage.has_rivals for stage in stages_of(finished)] == [False, False, False, True]
    assert [moment(finished, 0, seconds)[0] for seconds in (509, 511)] == [
        "exact targets, grown",
        "exact targets, with rivals",
    ]
    for seconds in range(5, 600, 10):
        assert moment(finished, 0, seconds)[1:] == pytest.approx(moment(plain, 0, seconds)[1:])


def test_the_rate_falls_before_the_net_grows_and_starts_again():
    settings = Settings(minutes=10, exact_share=0.8, first_blocks=1, grown_share=0.75)
    before, after = (moment(settings, 0, seconds)[:2] for seconds in (239.999, 240.001))
    assert before == ("exact targets", pytest.approx(settings.exact_rate / 100, rel=0.01))
    assert after == ("exact targets, grown", pytest.approx(settings.grown_rate, rel=0.01))
    for same_size in ({"first_blocks": 0}, {"first_blocks": 3}, {"blocks": 1}):
        assert moment(replace(settings, **same_size), 0, 599)[0] == "exact targets"


def test_progress_allows_for_exact_targets_being_slower():
    settings = Settings(games=600, exact_share=0.5)
    assert [moment(settings, games, 0)[2] for games in (250, 500, 550)] == pytest.approx([0.25, 0.5, 0.75])


@pytest.mark.parametrize("arguments", [["--help"], ["train", "--gmes", "5"], ["train", "--set", "gmes=5"]])
def test_help_and_typos_import_nothing_heavy(arguments):
    code = (
        f"import sys, bgai.cli; bgai.cli.main({arguments}); sys.exit('torch' in sys.modules or 'numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
