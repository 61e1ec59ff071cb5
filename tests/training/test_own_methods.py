"""`train` with a user's callback, targets, loss and optimiser, and the settings that change the method."""

import re
import runpy
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from own_methods import ClippedAdam, last_rolls, squared_error
from run_helpers import ROOT, TINY, weights

from bgai.cli import main
from bgai.errors import InputError
from bgai.net import load_net, read_info
from bgai.rules import START
from bgai.training import train
from bgai.training.configs import load_settings
from bgai.training.schedule import moment_at
from bgai.training.settings import Settings
from bgai.training.stages import stages_of

RUN = TINY | {"games": 40, "workers": 1, "exact_share": 0, "quiet": True}
MEASURED = {"eval_share": 0.01, "eval_games": 2}


def test_all_parts_work_on_two_workers_and_resume_to_the_bit(tmp_path):
    method = {"targets": last_rolls, "loss": squared_error, "optimiser": ClippedAdam}
    run = RUN | {"workers": 2, "games": 70, "plies_per_round": 4, "pruner": False}
    reports = []

    def until_25_games(report):
        reports.append(report)
        return report["games"] < 25

    stopped = train(out=tmp_path / "broken", callback=until_25_games, **method, **run | MEASURED)
    assert not stopped["finished"]
    assert 25 <= stopped["games"] == reports[-1]["games"] == read_info(tmp_path / "broken")["games"] < 70
    assert reports[-1]["strength"] == stopped["strength"]
    assert np.array_equal(reports[-1]["net"](START[None]), load_net(tmp_path / "broken")(START[None]))
    assert not np.array_equal(reports[0]["net"](START[None]), reports[-1]["net"](START[None]))

    for part in method:
        with pytest.raises(InputError, match=part):
            train(resume=tmp_path / "broken", **{other: method[other] for other in method if other != part})
    assert train(resume=tmp_path / "broken", quiet=True, eval_share=0, **method)["finished"]
    train(out=tmp_path / "whole", **method, **run)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")
    assert read_info(tmp_path / "whole")["method"]["loss"] == "own_methods:squared_error"


def test_a_run_that_goes_on_with_an_edited_loss_is_marked(tmp_path):
    before, after = (lambda logits, _: logits.square().mean()), (lambda logits, _: logits.abs().mean())
    train(out=tmp_path, loss=before, **RUN | {"games": 1})
    first = read_info(tmp_path)["method_fingerprint"]
    train(resume=tmp_path, loss=before, games=2, quiet=True)
    assert read_info(tmp_path)["method_fingerprint"] == first
    train(resume=tmp_path, loss=after, games=3, quiet=True)
    assert read_info(tmp_path)["method_fingerprint"].startswith(f"{first}+")


def test_the_net_learns_what_the_targets_say(tmp_path):
    wanted = [0.9, 0.6, 0.3, 0.05, 0.02]

    def constant(played, net):
        return played.boards[0], np.tile(wanted, (played.boards.shape[1], 1))

    train("strong", tmp_path, targets=constant, **RUN | {"td_batch": 8, "td_rate": 0.03, "games": 80})
    assert load_net(tmp_path)(START[None])[0] == pytest.approx(wanted, abs=0.05)


@pytest.mark.parametrize("exact_share", [0, 1])
def test_the_loss_and_the_optimisers_own_rate_are_what_counts(tmp_path, exact_share):
    def trained(name, rate):
        def optimiser(parameters):
            return torch.optim.SGD(parameters, lr=rate)

        run = RUN | {"exact_share": exact_share, "games": 1, "games_at_once": 4, "pruner": False}
        train(out=tmp_path / name, loss=lambda logits, _: -logits[:, 0].mean(), optimiser=optimiser, **run)
        return load_net(tmp_path / name)(START[None])[0, 0]

    assert trained("still", 0.0) == pytest.approx(0.5, abs=0.1)
    assert trained("moving", 0.5) > 0.99


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"targets": lambda played, net: played.boards}, "must return int8 boards"),
        ({"targets": lambda played, net: (played.boards[0] * 3, played.best[0])}, "45 checkers"),
        ({"targets": lambda played, net: (played.boards[0], played.best)}, "not (16, 64, 5) for 64 boards"),
        ({"targets": lambda played, net: (played.boards[0], played.best[0] * np.nan)}, "all finite"),
        ({"targets": last_rolls, "exact_share": 0.5}, "leave out exact_share"),
        ({"targets": "os:system"}, "targets must be a function"),
        ({"loss": lambda logits, outcomes: logits - outcomes}, "one number"),
        ({"loss": lambda logits, outcomes: logits.sum(), "workers": 2}, "workers=1"),
        ({"optimiser": list}, "torch.optim.Optimizer, not a list"),
        ({"optimiser": "custom"}, "from Python"),
        ({"callback": print}, "eval_share cannot be 0"),
    ],
)
def test_a_faulty_part_is_named(tmp_path, given, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        train(out=tmp_path, **RUN | given)


@pytest.mark.parametrize(("schedule", "rates"), [("linear", [1, 0.7525]), ("cosine", [1, 0.855]), ("constant", [1, 1])])
def test_the_schedules(schedule, rates):
    settings = Settings(games=100, td_rate=1, schedule=schedule)
    found = [moment_at(stages_of(settings), settings, games, 0).rate for games in (0, 25, 100)]
    assert found == pytest.approx([*rates, 1 if schedule == "constant" else 0.01], abs=1e-3)


def test_sgd_has_rates_of_its_own_unless_they_are_given(tmp_path):
    fitted = load_settings("td-gammon", {"optimiser": "sgd"})
    assert fitted.td_rate > 5 * load_settings("td-gammon", {}).td_rate and fitted.weight_decay == 0
    assert load_settings("quick", {"optimiser": "sgd", "td_rate": 0.002}).td_rate == 0.002
    (tmp_path / "mine.toml").write_text("games = 1\noptimiser = 'sgd'\ntd_rate = 0.002")
    assert load_settings(str(tmp_path / "mine.toml"), {}) == replace(
        load_settings(str(tmp_path / "mine.toml"), {"td_rate": 1}), td_rate=0.002, weight_decay=0
    )


def test_a_net_of_ten_units_trains_by_sgd_and_resumes(tmp_path):
    asked = ["--config=td-gammon", "--set=width=10", "--set=optimiser=sgd", "--set=eval_share=0", "--workers=1"]
    assert main(["train", "--out", str(tmp_path), "--games=5", *asked]) == 0
    assert main(["train", "--resume", str(tmp_path), "--games=30"]) == 0
    assert load_net(tmp_path).weights["stem.weight"].shape == (10, 198)


def test_without_table_targets_no_table_is_read(tmp_path, monkeypatch):
    for module in [module for name, module in sys.modules.items() if name.startswith("bgai.")]:
        if "load_tables" in vars(module):
            monkeypatch.setattr(module, "load_tables", lambda: pytest.fail("the tables were loaded"))
    (starts := tmp_path / "starts.txt").write_text("XGID=-BAA------------------aab-:0:0:1:00:0:0:0:0:10\n")
    run = RUN | {"exact_share": 1, "cube_weight": 1, "given_starts": 1, "starts": starts, "games": 1}
    assert train(out=tmp_path / "without", table_targets=False, **run)["finished"]
    with pytest.raises(pytest.fail.Exception):
        train(out=tmp_path / "with", **run)


@pytest.mark.parametrize(
    ("example", "words", "said"),
    [
        ("own_targets", ["--games=300"], r"PR [1-5]?\d\.\d after 3\d\d games"),
        ("early_stopping", ["--games=3000", "--pr=70"], r"Stopped early, after \d{2,3} games"),
    ],
)
def test_the_examples(tmp_path, monkeypatch, capsys, example, words, said):
    monkeypatch.setattr(sys, "argv", [example, "--out", str(tmp_path), *words])
    runpy.run_path(str(ROOT / "examples" / f"{example}.py"), run_name="__main__")
    assert re.search(said, capsys.readouterr().out)
