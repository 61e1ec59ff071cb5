import json
import signal
from dataclasses import astuple, replace
from pathlib import Path

import pytest
from engine_examples import home, shipped_bot, table_file

from bgai import Bot, Situation
from bgai.cli import main
from bgai.engine.rollout import Settings, driver, extending, load_rollout, roll_out, save_rollout
from bgai.errors import InputError
from bgai.net import random_net

BOT = shipped_bot()
RACE = home({8: 2, 6: 2, 4: 2}, {9: 1, 6: 3, 4: 2})
RELEASED = Path(__file__).parents[2] / "fixtures" / "rollout-v1.json"


def figures(result):
    rows = [(line.games, *astuple(line.equity), *astuple(line.loss), *line.outcomes) for line in result.lines]
    return [figure for row in rows for figure in row]


def run(capsys, *words):
    status = main(["rollout", *map(str, words), "--workers", "1", "--json"])
    out, err = capsys.readouterr()
    return status, json.loads(out) if out else err


@pytest.mark.parametrize("situation", [Situation(RACE, (2, 1)), Situation(RACE, length=7, score=(1, 3))])
def test_an_extended_rollout_is_the_one_that_ran_straight_through(tmp_path, situation):
    settings = Settings(50, seed=4, workers=1)
    first = roll_out(BOT, situation, settings)
    save_rollout(tmp_path / "kept", first)
    assert load_rollout(tmp_path / "kept") == first
    *_, extended = extending(BOT, load_rollout(tmp_path / "kept"), 120, workers=1)
    assert figures(extended) == pytest.approx(figures(roll_out(BOT, situation, replace(settings, games=120))))
    assert extended != first
    assert extended.games > first.games == first.ledger.played


def test_a_clear_rollout_goes_on_only_without_the_early_stop_and_then_with_every_play():
    situation = Situation(home({6: 1, 5: 1, 2: 1, 1: 1}, {3: 2, 1: 2}), (2, 1))
    clear = roll_out(BOT, situation, Settings(500, top=3, workers=1))
    assert list(extending(BOT, clear, 600)) == [clear]
    *_, longer = extending(BOT, clear, 150, stop_early=False, workers=1)
    assert [line.games for line in longer.lines] == [150] * 3


def test_another_net_or_table_may_show_a_rollout_but_not_add_to_it():
    begun = roll_out(BOT, Situation(RACE, length=7, score=(1, 3)), Settings(4, workers=1))
    for other in (Bot(random_net()), Bot(BOT.net, met="kazaross-xg2")):
        assert list(extending(other, begun)) == [begun]
        with pytest.raises(InputError, match=r"only with the net and match equity table \(bgai\)"):
            next(extending(other, begun, 8))


def test_the_command_keeps_what_ctrl_c_cut_short_and_finishes_it(capsys, monkeypatch, tmp_path):
    def play_until_interrupted(playouts, task):
        if task[1][0].start:
            signal.default_int_handler(signal.SIGINT, None)
        return play(playouts, task)

    play, file = driver._play, tmp_path / "kept.json"
    words = [Situation(RACE, length=7).xgid, "--games", 72, "--seed", 3, "--met", "kazaross-xg2"]
    with monkeypatch.context() as patch:
        patch.setattr(driver, "_play", play_until_interrupted)
        assert run(capsys, *words, "--save", file)[0] == 130
    assert load_rollout(file).games == 36
    assert run(capsys, "--resume", file) == run(capsys, *words)
    assert run(capsys, "--resume", file, "--games", 80)[1]["games"] == load_rollout(file).games == 80


def own_table(folder):
    return table_file(folder / "mine.xml", lambda need, leader: leader / (need + leader))


def test_a_resumed_rollout_keeps_its_match_equity_table(capsys, tmp_path):
    file, table = tmp_path / "kept.json", own_table(tmp_path)
    words = [Situation(RACE, length=7, score=(4, 1)).xgid, "--met", table]
    begun, longer = run(capsys, *words, "--games", 4, "--save", file), run(capsys, *words, "--games", 8)[1]
    table.unlink()
    assert run(capsys, "--resume", file) == run(capsys, "--resume", file, "--met", "kazaross-xg2") == begun
    assert run(capsys, "--resume", file, "--games", 8)[1]["match_chance"] == pytest.approx(longer["match_chance"])


def test_a_table_that_the_first_format_only_names_gives_the_right_chance_or_none(capsys, tmp_path):
    file = RELEASED.with_name("rollout-v1-own-table.json")
    for words in ([], ["--met", "kazaross-xg2"]):
        assert run(capsys, "--resume", file, *words)[1]["match_chance"] is None
    assert main(["rollout", "--resume", str(file)]) == 0 and "--met mine.xml" in capsys.readouterr().out
    for report in (
        run(capsys, "--resume", file, "--met", own_table(tmp_path))[1],
        run(capsys, "--resume", RELEASED.with_name("rollout-v2.json"))[1],
    ):
        lost, won = 2 / 8, 3 / 8  # from 6-away 3-away
        assert report["match_chance"] == pytest.approx(lost + (won - lost) * (report["equity"] + 1) / 2)


def test_a_released_rollout_goes_on_with_its_net_though_the_rounding_differs(capsys, tmp_path):
    (file := tmp_path / "kept.json").write_text(RELEASED.with_name("rollout-v1-own-table.json").read_text())
    status, report = run(capsys, "--resume", file, "--met", own_table(tmp_path), "--games", 8, "--no-early-stop")
    assert (status, load_rollout(file).games) == (0, 8), report
    file.write_text(RELEASED.read_text())  # by an earlier shipped net, whose view of the opening is only 0.0005 away
    assert "only with the net" in run(capsys, "--resume", file, "--games", 80, "--no-early-stop")[1]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_first_format_still_opens(capsys, tmp_path, encoding):
    (file := tmp_path / "kept.json").write_text(RELEASED.read_text(), encoding, newline="\r\n")
    status, report = run(capsys, "--resume", file)
    assert (status, report["games"], report["seed"]) == (0, 40, 2)
    assert [(play["play"], round(play["equity"], 4)) for play in report["plays"]] == [
        ("5/3 1/off", -0.126),
        ("6/4 1/off", -0.1344),
    ]
    assert file.read_text(encoding) == RELEASED.read_text()  # no games were added, so it was not rewritten


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 3}, "upgrade"),
        ({"tables": "no"}, "damaged"),
        ({"format": "bgai-match"}, "not a saved bgai rollout"),
        ({"lead": []}, "damaged"),
        ({"running": []}, "damaged"),
        ({"plays": []}, "damaged"),
        ({"plain": [[1, 0, 0]]}, "damaged"),
        ({"equity": [[0, 0, 0]] * 2}, "damaged"),
        ({"sums": [[float("nan")] * 6] * 2}, "damaged"),
        ({"settings": {"games": 1.5}}, "whole numbers"),
        ({"table_entries": [[1, 1, False, 0.5], [2, 1, False, 0.5]]}, "too much"),
        ({"table_entries": [[9, 1, False, 0.1]]}, "damaged"),
        ({"situation": None}, "damaged"),
        (None, "not all of one"),
    ],
)
def test_a_bad_file_gets_one_line_and_is_left_alone(capsys, tmp_path, change, cause):
    text = RELEASED.read_text()
    (file := tmp_path / "kept.json").write_text(text := json.dumps(json.loads(text) | change) if change else text[:200])
    status, message = run(capsys, "--resume", file)
    assert (status, message.count("\n"), file.read_text()) == (1, 1, text)
    assert cause in message


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give an ID"),
        ([RACE.id, "--save", RELEASED], "exists"),
        ([RACE.id, "--resume", RELEASED], "keeps the rollout's own"),
        (["--resume", RELEASED, "--seed", 0], "keeps the rollout's own"),
        (["--resume", "nowhere.json"], "nowhere.json"),
        ([RACE.id, "--save", "no/such/folder.json"], "folder.json"),
    ],
)
def test_bad_requests_get_one_line(capsys, words, cause):
    status, message = run(capsys, *words)
    assert (status, message.count("\n")) == (1, 1)
    assert cause in message
