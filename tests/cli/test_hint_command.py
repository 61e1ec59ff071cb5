import io
import itertools
import json
import re
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
from game_examples import read_cases

from bgai.cli import main
from bgai.game import Position

START = "4HPwATDgc/ABMA"
TOO_GOOD = "XGID=cBBBCCC-----d------dd-----:0:0:1:00:0:0:0:0:10"
LAST_ROLL = "XGID=--A--A------------------a-:{cube}:1:{dice}:0:0:0:0:10"  # wins 19 times in 36: double, take


@pytest.fixture
def hint(capsys, monkeypatch):
    def run(*arguments, stdin=b"", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        assert main(["hint", "--plies", "0", *arguments]) == status
        return capsys.readouterr()

    return run


def test_the_board_comes_first_and_then_the_ranked_plays(hint):
    out = hint(START, "--dice", "3-1", "--top", "3").out
    assert out.isascii() and "\x1b" not in out
    assert out.index("167 pips") < out.index("1. 8/5 6/5") < out.index("and 13 more")


def test_the_manual_shows_what_the_commands_print(capsys):
    page = (Path(__file__).parents[2] / "docs" / "hints.md").read_text(encoding="utf-8")
    examples = re.findall(r"^\$ bgai (.*?)\n(?:\.\.\.\n)?(.*?)```", page, re.DOTALL | re.MULTILINE)
    assert len(examples) == 2
    for command, shown in examples:
        assert main(command.split()) == 0
        assert capsys.readouterr().out.endswith(shown)


def test_the_word_shipped_names_the_shipped_net(hint):
    assert hint(START, "--dice", "31", "--net", "shipped").out == hint(START, "--dice", "31").out


def test_json_lists_every_play_best_first(hint):
    plays = json.loads(hint(START, "--dice", "3 1", "--json").out)["plays"]
    assert {play["after"] for play in plays} == {play.after.id for play in Position.start().plays((3, 1))}
    assert (plays[0]["play"], plays[0]["loss"]) == ("8/5 6/5", 0)
    assert [play["loss"] for play in plays] == pytest.approx([plays[0]["equity"] - play["equity"] for play in plays])
    assert 0.5 < plays[0]["probabilities"]["win"] < 0.6


def test_the_dice_come_from_the_id_unless_given(hint):
    xgid = "-b----E-C---eE---c-e----B-:0:0:1:61:0:0:0:5:10"  # without its prefix, it looks like an option
    assert json.loads(hint(xgid, "--json").out)["dice"] == [6, 1]
    assert json.loads(hint(xgid, "--dice", "24", "--json").out)["dice"] == [4, 2]


@pytest.mark.parametrize(
    ("text", "double", "take", "words"),
    [
        (START, False, True, "No double, take"),
        (TOO_GOOD, False, False, "Too good to double, pass"),
        (LAST_ROLL.format(cube="0:0", dice="00"), True, True, "Double, take"),
        (LAST_ROLL.format(cube="0:0", dice="D"), True, True, "The double is on offer: take"),
        (LAST_ROLL.format(cube="1:-1", dice="00"), False, True, "the opponent owns the cube"),
    ],
)
def test_the_cube_before_the_roll(hint, text, double, take, words):
    cube = json.loads(hint(text, "--json").out)["cube"]
    assert cube["double"] is double and cube["take"] is take
    assert words in hint(text).out.splitlines()[-1]


@pytest.mark.parametrize(("board", "reply"), [("--B---", "raccoon"), ("----B-", "roll"), ("-----C", "pass")])
def test_the_reply_to_a_beaver(hint, board, reply):
    assert f"The double was beavered: {reply}" in hint(f"XGID={board}{'-' * 18}b-:0:0:1:B:0:0:2:0:10").out


def test_an_unplayable_roll(hint):
    assert "1. no move" in hint("tm3AA0C2bcADQA", "--dice", "64").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nonsense"], "not a Position ID"),
        (["YAAAgH//AAAAAA"], "impossible"),
        ([START, "--dice", "71"], "not a roll"),
        (["-", "--dice", "3"], "not a roll"),
        (["XGID=-A------------------------:0:0:1:00:0:0:0:0:10"], "game is over"),
        ([START, "--net", "no-such-net"], "no-such-net"),
    ],
)
def test_bad_input_gets_one_line(hint, arguments, cause):
    out, err = hint(*arguments, status=1)
    assert out == "" and cause in err and err.count("\n") == 1


def test_a_bad_line_is_reported_by_number_and_the_rest_are_answered(hint):
    lines = [f"{START} 61", "", "# a comment", "\x1b[2J\udcff", "x" * 200_000, f"{START} 77", TOO_GOOD, START]
    out, err = hint("-", "--json", stdin="\n".join(lines).encode(errors="surrogateescape"), status=1)
    answers = [json.loads(line) for line in out.splitlines()]
    kinds = [(answer["line"], *{"plays", "cube", "error"} & set(answer)) for answer in answers]
    assert kinds == [(1, "plays"), (4, "error"), (5, "error"), (6, "error"), (7, "cube"), (8, "cube")]
    assert [line[:13] for line in err.splitlines()] == ["bgai: line 4:", "bgai: line 5:", "bgai: line 6:"]
    assert "\x1b" not in err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_list_reads_the_same_however_it_was_saved_or_arrives(capsys, monkeypatch, encoding, line_end):
    content = io.BytesIO(f"{START}{line_end}{line_end}{START},6-1{line_end}".encode(encoding))
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=SimpleNamespace(read1=lambda _: content.read(5))))
    assert main(["hint", "-", "--plies", "0", "--dice", "31", "--json"]) == 0
    answers = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(answer["line"], answer["dice"]) for answer in answers] == [(1, [3, 1]), (3, [6, 1])]


@pytest.mark.parametrize("paste", read_cases("pastes.jsonl"), ids=lambda paste: paste["kind"])
def test_a_paste_is_one_question(hint, paste):
    for out, _ in (hint(paste["text"], "--json"), hint("-", "--json", stdin=paste["text"].encode())):
        assert [json.loads(line)["id"] for line in out.splitlines()] == [paste["gnubg_id"]]


def test_the_two_id_lines_of_gnubg_are_one_position(hint):
    position, match = f"Position ID: {START}", "Match ID   : cImlAAAAAAAE"
    out, _ = hint("-", "--json", stdin="\n".join([position, match, match, position, position, START]).encode())
    answers = [json.loads(line) for line in out.splitlines()]
    assert [(answer["line"], answer["dice"]) for answer in answers] == [(1, [3, 1]), (3, [3, 1]), (5, None), (6, None)]


def test_a_program_gets_each_answer_before_it_asks_again():
    command = [sys.executable, "-m", "bgai", "hint", "-", "--plies", "0"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes) as process:
        deadline = threading.Timer(300, process.kill)
        deadline.start()
        try:
            for question, expected in (
                (f"{START} 31", "8/5 6/5"),
                ("oops", "line 2"),
                (f"Position ID: {START}", "No double, take"),
            ):
                print(question, file=process.stdin, flush=True)
                assert expected in process.stdout.readline()
        finally:
            deadline.cancel()
    assert process.returncode == 1


def test_ten_thousand_ids_stream_in_flat_memory(monkeypatch):
    first = Position.start().plays((2, 1))
    second = (play.after for each in first for dice in ((3, 3), (4, 2), (2, 2)) for play in each.after.plays(dice))
    ids = [position.id for position in second]
    blocks = (itertools.islice(itertools.cycle(ids), start, start + 1000) for start in range(0, 10_000, 1000))
    answered, held = itertools.count(), []

    def read1(_):
        held.append(sys.getallocatedblocks())
        return "".join(f"{text}{' 65' * (number % 4 == 0)}\n" for number, text in enumerate(next(blocks, []))).encode()

    sink = SimpleNamespace(write=lambda text: text == "\n" and next(answered), flush=lambda: None)
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=SimpleNamespace(read1=read1)))
    monkeypatch.setattr(sys, "stdout", sink)
    assert main(["hint", "-", "--plies", "0"]) == 0
    assert next(answered) == 10_000
    assert held[-1] - held[2] < 4000  # keeping anything for each line would add 8,000 or more


TOP_ON_ROLL = "XGID=-b----E-C---eE---c-e----B-:0:0:-1:00:1:3:0:7:10"
RACE = "XGID=--ABCCC-AB-------bcccbb---:0:0:1:00:0:0:0:0:10"


@pytest.mark.parametrize(
    ("text", "options", "fields"),
    [
        (START, "--length 7 --score 2-4", "0:0:1:00:2:4:0:7"),
        (START, "--score 3a-1a --crawford", "0:0:1:00:0:2:1:3"),
        (START, "--cube 4 --owner opponent", "2:-1:1:00:0:0:0:0"),
        (TOP_ON_ROLL, "--score 2a5a --owner roller", "1:-1:-1:00:2:5:0:7"),
        (TOP_ON_ROLL, "--length 11", "0:0:-1:00:1:3:0:11"),
        (TOP_ON_ROLL, "--length 0 --dice 31", "0:0:-1:31:0:0:0:0"),
        ("XGID=-b----E-C---eE---c-e----B-:1:1:1:00:0:0:3:0:10", "--length 5 --cube 1", "0:0:1:00:0:0:0:5"),
        ("XGID=-b----E-C---eE---c-e----B-:0:0:1:00:4:0:1:5:10", "--length 7", "0:0:1:00:4:0:0:7"),
    ],
)
def test_options_set_the_score_and_the_cube(hint, text, options, fields):
    for out, _ in (hint(text, "--json", *options.split()), hint("-", "--json", *options.split(), stdin=text.encode())):
        assert json.loads(out)["xgid"].endswith(f"B-:{fields}:10")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--score 2-4", "give --length"),
        ("--score 2a-4", "points to go"),
        ("--length 3 --score 3-0", "already over"),
        ("--length 3 --score 5a-2a", "from 1 to 3 points away"),
        ("--cube 2", "--owner"),
        ("--cube 3 --owner roller", "powers of two"),
        ("--cube 1 --owner roller", "nobody owns"),
        ("--owner Ann", "roller, opponent or centre"),
        ("--length 5 --crawford", "one point from winning"),
        ("--score 1a-3a --crawford --owner roller", "stays on 1"),
        ("--met nowhere", "kazaross-xg2"),
    ],
)
def test_impossible_stakes_are_refused(hint, options, cause):
    assert cause in hint(START, *options.split(), status=1).err


def test_the_published_take_point_at_four_away_three_away(hint):
    points = json.loads(hint(RACE, "--score", "3a-4a", "--met", "kazaross-xg2", "--json").out)["cube_points"]
    assert points["take_point"]["dead"] == pytest.approx(0.352, abs=5e-4)
    assert points["gammon_prices"][1]["opponent_gammon"] == pytest.approx((1 - 0.59947) / (0.59947 - 0.18564), abs=1e-4)
    assert "35.2% dead cube" in hint(RACE, "--score", "3a-4a", "--met", "kazaross-xg2").out


def test_the_cube_points_for_money(hint):
    race, too_good = (json.loads(hint(text, "--json").out) for text in (RACE, TOO_GOOD))
    take_point, window, prices = race["cube_points"].values()
    assert (take_point["dead"], take_point["live"], window["opens"]) == pytest.approx((0.25, 0.2, 0.5), abs=1e-3)
    assert 0.2 < take_point["here"] < 0.25 and window["too_good"] is None and prices[0]["gammon"] == 0.5
    assert too_good["cube_points"]["window"]["too_good"] <= too_good["probabilities"]["win"]


@pytest.mark.parametrize("dice", [[], ["--dice", "43"]])
def test_each_cell_of_the_grid_is_the_hint_at_that_score(hint, dice):
    text = TOP_ON_ROLL if dice else RACE
    grid = json.loads(hint(text, *dice, "--length", "5", "--by-score", "--json").out)["by_score"]
    assert len(grid["scores"]) == 25 + 8 and grid["money"]["away"] is None
    for cell in grid["scores"][::4]:
        score = ["--length", "5", "--score", "{}a-{}a".format(*cell["away"]), *["--crawford"] * cell["crawford"]]
        alone = json.loads(hint(text, *dice, *score, "--json").out)
        assert alone["xgid"] == cell["xgid"]
        assert alone["plays"][0] == cell["plays"][0] if dice else alone["cube"] == cell["cube"]
    assert len(grid["plays"]) > 1 or not dice
    assert ("A  " if dice else "D/T") in hint(text, *dice, "--by-score").out


def test_the_temperature_map_of_a_last_roll(hint):
    text = LAST_ROLL.format(cube="0:0", dice="00")
    rolls = json.loads(hint(text, "--rolls", "--json").out)["rolls"]
    assert (rolls["mean"], rolls["market_loss"]) == pytest.approx((2 / 36, 19 / 36))
    assert len(rolls["rolls"]) == 21 and all(roll["loses_market"] == (roll["equity"] == 1) for roll in rolls["rolls"])
    assert "lost after 52.8%" in hint(text, "--rolls").out
    assert "Market" not in hint(LAST_ROLL.format(cube="1:-1", dice="00"), "--rolls").out


def test_only_the_best_rolls_of_a_race_lose_the_market(hint):
    rolls = json.loads(hint(RACE, "--rolls", "--json").out)["rolls"]["rolls"]
    lost = {tuple(roll["dice"]) for roll in rolls if roll["loses_market"]}
    assert {(6, 6), (5, 5)} <= lost and not {(2, 1), (4, 3)} & lost


def test_levels_time_limits_and_pastes_that_start_with_a_dash(capsys):
    for options in (["--level", "quick"], ["--seconds", "0.05"]):
        assert main(["hint", f"-- a position --\n{RACE}", "--json", *options]) == 0
    quick, timed = map(json.loads, capsys.readouterr().out.splitlines())
    assert (quick["level"], quick["plies"], timed["seconds"]) == ("quick", 1, 0.05)
