import json
import subprocess
import sys
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
import pytest

from bgai.cli import main
from bgai.engine import odds
from bgai.game import Position

THROWS = list(product(range(1, 7), repeat=2))


@pytest.fixture
def ask(capsys):
    def run(*words):
        assert main(["odds", *map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return run


def position_id(checkers):
    board = np.zeros(32, np.int8)
    board[list(checkers)] = list(checkers.values())
    return Position.from_board(board).id


def moves(a, b):
    return [a] * 4 if a == b else [a, b]


@pytest.mark.parametrize(
    ("question", "fraction"),
    [
        ("hit 6", "17/36"),
        ("hit 7", "6/36"),
        ("hit 12", "3/36"),
        ("hit 15", "1/36"),
        ("hit 13", "0/36"),
        ("enter 4", "20/36"),
        ("enter 0", "36/36"),
        ("enter 6", "0/36"),
        ("enter 5 --rolls 2", "671/1296"),
        ("bearoff 2 5", "19/36"),
        ("bearoff 5 2", "19/36"),
        ("bearoff 6 6", "4/36"),
        ("bearoff 6", "27/36"),
    ],
)
def test_textbook_figures(ask, capsys, question, fraction):
    answer = ask(*question.split())
    assert (answer["fraction"], answer["probability"]) == (fraction, float(Fraction(fraction)))
    assert main(["odds", *question.split()]) == 0
    assert f"{fraction} = " in capsys.readouterr().out


def test_the_table_of_shots_agrees_with_adding_dice(ask):
    reach = [{a, b, *np.cumsum(moves(a, b))} for a, b in THROWS]
    expected = {distance: f"{sum(distance in spots for spots in reach)}/36" for distance in range(1, 25)}
    assert {row["distance"]: row["fraction"] for row in ask("hit")["table"]} == expected


@pytest.mark.parametrize(
    ("checkers", "ways"),
    [
        ({20: 1, 12: -1, 16: -2}, 4),  # 8 away: 44 and 22 are blocked
        ({20: 1, 13: -1, 14: -2, 19: -2}, 4),  # 7 away: 61 is blocked both ways
        ({20: 1, 13: -1, 14: -2}, 6),  # but one way is enough
        ({25: 2, 10: 1, 4: -1}, 2),  # both must enter first: only 33 and 66 have the moves to spare
        ({25: 1, 10: 1, 9: -1} | dict.fromkeys(range(19, 25), -2), 0),  # closed out
        ({6: 1, 13: -2}, 0),
    ],
)
def test_shots_in_a_position_obey_blocks_and_the_bar(ask, checkers, ways):
    assert ask("hit", position_id(checkers))["fraction"] == f"{ways}/36"


def test_a_double_shot_counts_each_roll_once(ask):
    answer = ask("hit", position_id({20: 1, 19: -1, 14: -1}))
    assert [(blot["point"], blot["fraction"]) for blot in answer["blots"]] == [(19, "11/36"), (14, "17/36")]
    assert answer["fraction"] == "24/36"
    assert answer["two_blots"]["fraction"] == "2/36"  # 51; with 61 the one checker cannot hit both


def test_an_xgid_is_read_with_or_without_its_prefix(ask):
    xgid = "--------a-----A-----h-----:0:0:1:00:0:0:0:0:10"
    assert ask("hit", xgid)["fraction"] == ask("hit", f"XGID={xgid}")["fraction"] == "17/36"


def test_two_on_the_bar(ask):
    split = {name: chance["fraction"] for name, chance in ask("enter", 2)["two_on_bar"].items()}
    assert split == {"both": "16/36", "one": "16/36", "none": "4/36"}


@pytest.mark.parametrize(
    ("closed", "certainty", "rolls"),
    [(5, "99%", 13), (5, "99", 13), (5, "0.99", 13), (3, "75%", 1), (3, "93,75", 2), (0, "100", 1), (1, "100", None)],
)
def test_rolls_needed(ask, closed, certainty, rolls):
    assert ask("enter", closed, "--certainty", certainty)["rolls_needed"] == rolls


def test_entering_in_a_position_counts_points_and_not_blots(ask):
    answer = ask("enter", position_id({25: 1, 23: 2, 24: -1, 21: -2, 19: -5, 18: -2}))
    assert (answer["closed_points"], answer["fraction"]) == (2, "32/36")


def test_whole_tables_of_entering_and_bearing_off(ask):
    assert [row["fraction"] for row in ask("enter")["table"]] == [f"{36 - closed**2}/36" for closed in range(7)]
    ways = [int(row["fraction"].split("/")[0]) for row in ask("bearoff")["table"]]
    assert ways == [36, 36, 34, 29, 23, 15, 26, 25, 23, 19, 13, 17, 17, 14, 10, 11, 10, 8, 6, 6, 4]


def test_an_even_race_exactly_and_by_simulation(ask):
    answer = ask("race", 101, 101, "--simulate", 150_000)
    assert answer["probability"] == pytest.approx(0.5759361377, abs=5e-11)
    simulation = answer["simulation"]
    assert simulation["standard_error"] == pytest.approx(0.00128, abs=1e-5)
    assert 0 < abs(simulation["probability"] - answer["probability"]) < 4 * simulation["standard_error"]


def test_races_agree_with_plain_recursion(ask):
    @cache
    def wins(mine, theirs):
        return sum(1 - wins(theirs, mine - sum(moves(*throw))) for throw in THROWS) / Fraction(36) if theirs > 0 else 0

    for mine, theirs in product([1, 3, 4, 9, 25], repeat=2):
        assert Fraction(*odds.race(mine, theirs)) == wins(mine, theirs)
    table = {tuple(row["pips"]): Fraction(row["fraction"]) for row in ask("race")["table"]}
    assert table[20, 16] == wins(20, 16)


def test_the_pips_of_a_roll(ask):
    answer = ask("dice")
    assert (answer["mean"], answer["mean_fraction"], round(answer["sd"], 4)) == (49 / 6, "49/6", 4.2979)
    totals = [sum(moves(*throw)) for throw in THROWS]
    assert {row["pips"]: row["fraction"] for row in answer["table"]} == {n: f"{totals.count(n)}/36" for n in totals}


@pytest.mark.parametrize(
    ("question", "shown"),
    [
        ("hit", "17/36  47.22%"),
        ("enter", "never"),
        ("enter 5 --rolls 1000", ">99.99%"),
        ("bearoff", "19/36"),
        ("race", "57.6%"),
        ("race 101 101", "0.5759361377"),
        ("dice", "49/6 = 8.1667 pips, standard deviation 4.2979"),
        ("", "bearoff"),
    ],
)
def test_text_output(capsys, question, shown):
    assert main(["odds", *question.split()]) == 0
    assert shown in capsys.readouterr().out


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("hit 0", "from 1 to 24"),
        ("hit -3", "from 1 to 24"),
        ("hit 2.5", "whole number"),
        ("hit " + "9" * 5000, "whole number"),
        ("hit six", "ID"),
        ("hit --jsno", "No such option"),
        ("enter 7", "from 0 to 6"),
        ("enter 3 --rolls 1000000000", "from 1 to 1,000"),
        ("enter 3 --certainty 101", "at most 100%"),
        ("enter 3 --certainty 1e-999999999", "like 99%"),
        ("bearoff 2 7", "from 1 to 6"),
        ("race 100", "both pip counts"),
        ("race 0 5", "from 1 to 1,000"),
        ("race 5 1000000000", "from 1 to 1,000"),
        ("race 5 5 --simulate 1000000000", "from 1 to 10,000,000"),
    ],
    ids=lambda text: text[:40],
)
def test_bad_questions_get_one_line(capsys, question, cause):
    assert main(["odds", *question.split()]) != 0
    out, err = capsys.readouterr()
    assert not out
    assert cause in err
    assert err.count("\n") == 1


def test_odds_load_neither_torch_nor_a_net():
    script = "import sys, bgai.cli; bgai.cli.main(['odds', 'hit', '4HPwATDgc/ABMA']); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "bgai.engine.odds" in modules
    assert not {"torch", "bgai.net"} & set(modules)
