import builtins
import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading

import pytest
from game_examples import FIXTURES
from systems import needs_unix

from bgai.cli import main
from bgai.cli.play.session import last_left
from bgai.files import data_folder
from bgai.game import Situation
from bgai.records import read_match

OPENING = "XGID=-b----E-C---eE---c-e----B-:0:0:1:31:0:0:0:5:10"
ON_ROLL = "XGID=-b----E-C---eE---c-e----B-:0:0:1:00:0:0:0:0:10"
WINNING_RACE = "XGID=-BBB---------------dd-----:0:0:1:00:0:0:0:0:10"
BEING_GAMMONED = "XGID=-----------O------------b-:0:0:1:00:0:0:0:0:10"


@pytest.fixture
def play(capsys, monkeypatch):
    """Runs the game on typed lines, and gives what it printed."""

    def run(arguments, *lines, status=0):
        typed = "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
        assert main(["play", "--plies", "0", *arguments.split()]) == status
        out, err = capsys.readouterr()
        return out + err

    return run


def situations(out):
    return [Situation.from_id(text) for text in re.findall("XGID=.*", out)]


def test_nackgammon_the_level_and_the_table_are_kept_with_the_match(play, capsys, monkeypatch):
    play("--nackgammon --seed 1 --met kazaross-xg2", "", "moves", "1", "quit")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"undo\n")))
    assert main(["play", "--resume", "--level", "QUICK"]) == 0
    left = last_left()
    assert (left.match.games[0].start.position.id, left.effort.plies, left.met) == ("4Dl4ADbgOXgANg", 1, "kazaross-xg2")


def test_an_id_with_two_readings_says_how_it_was_read(play):
    assert 'read as "no cube"' in play(OPENING.removesuffix("10") + "0")


def kept_actions():
    return [action.kind for game in last_left().match.games for action in game.actions]


@pytest.mark.parametrize("options", ["--length 3", "--length 2 --no-cube --reroll-opening"])
def test_a_whole_match_is_played_and_recorded(play, monkeypatch, tmp_path, options):
    script = []

    def answer(prompt):
        if not script:
            script.extend(["moves", "1"] if prompt.startswith("Your") else [re.match("take|accept|", prompt)[0]])
        return script.pop(0)

    monkeypatch.setattr(builtins, "input", answer)
    out = play(f"{options} --seed 5 --name [bold]Zoë --save {tmp_path / 'match.mat'}")
    record = read_match((tmp_path / "match.mat").read_bytes())
    assert record.error is None and record.match.is_over
    assert record.match.names == ("bgai", "[bold]Zoë") and "X [bold]Zoë" in out
    assert f"the match, {max(record.match.score)}-{min(record.match.score)}." in out
    assert "on your board" in out and "(O)" in out and "\x1b" not in out
    assert ("--no-cube" in options) == ("Cube 1, centred" not in out)
    assert last_left() is None


def test_a_typo_never_costs_a_turn(play):
    typos = [
        "",
        "8/5",
        "8/4 6/5",
        "hnit",
        "7",
        "take",
        "double",
        "roll",
        "resign all",
        "undo",
        "\udcff\x1b",
        "9" * 9999,
    ]
    out = play(OPENING, "id", *typos, "save /no/such/folder/x.mat", "save a\0b", "id", "8-5, 6-5")
    assert situations(out) == [Situation.from_id(OPENING)] * 2
    for reason in "both dice", "Did you mean hint?", "no double is on offer", "before the roll", "nothing to undo":
        assert reason in out
    assert "You play 8/5 6/5." in out and "\x1b" not in out


def test_nothing_is_rolled_by_a_mistyped_double(play):
    out = play(ON_ROLL, "doubel", "8/5 6/5", "hint", "id")
    assert "Did you mean double?" in out and "No double, take" in out
    assert situations(out) == [Situation.from_id(ON_ROLL)]


def test_hint_and_moves_give_lists_to_choose_from(play):
    assert "You play 8/5 6/5." in play(OPENING, "hint", "1")
    assert len(re.findall(r"\d+\. \d+/", play(OPENING, "moves"))) == 16
    assert all(word in play(OPENING, "help") for word in ("hint", "undo", "moves", "resign", "quit"))


def test_undo_goes_back_a_whole_turn_and_keeps_the_dice(play):
    first, second, third, fourth = situations(play(OPENING, "id", "8/5 6/5", "", "id", "u", "id", "8/5 6/5", "", "id"))
    assert first == third != second == fourth


def test_a_seed_fixes_the_dice(play):
    runs = [play(f"--seed {seed} --no-cube", "hint", "1", "hint", "1") for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_manual_dice_are_typed_for_both_sides_and_can_be_taken_back(play):
    out = play("--manual-dice", "44", "71", "31", "8/5 6/5", "66", "undo", "4 2", "6-5", "id")
    assert "thrown again" in out and "not a roll" in out and "You throw 3 and bgai 1. You start." in out
    assert "bgai rolls 4-2 and plays 8/4 6/4, which is 17/21 19/21 on your board." in out
    assert situations(out)[0].dice == (6, 5)
    assert kept_actions() == ["roll", "play", "roll", "play", "roll"]


def test_with_reroll_opening_the_starter_may_open_with_a_double(play):
    out = play("--manual-dice --reroll-opening", "16", "undo", "61", "double", "55", "id")
    assert "no doubling before the opening roll" in out
    assert (situations(out)[0].dice, situations(out)[0].on_roll) == ((5, 5), 1)


def test_the_bot_answers_doubles(play):
    assert "bgai takes." in play(ON_ROLL, "double")
    assert "bgai passes.\nYou win 1 point." in play(WINNING_RACE, "double")
    behind = "XGID=-BBBBB-------------bb-----:0:0:1:00:0:0:0:0:10"
    out = play(f"{behind} --beavers --jacoby", "double", "raccoon", "id")
    assert "bgai beavers: the cube is at 4." in out
    assert (situations(out)[0].cube, situations(out)[0].jacoby) == (8, True)


@pytest.mark.parametrize(("answer", "outcome"), [("take", "You take."), ("drop", "bgai wins 1 point.")])
def test_the_player_answers_a_double(play, answer, outcome):
    out = play("XGID=-b----E-C---eE---c-e----B-:0:0:-1:D:0:0:0:5:10", "", "beaver", "hint", answer)
    assert "Answer take or pass." in out and "not allowed" in out and "on offer: take" in out and outcome in out


def test_the_bot_judges_a_resignation(play):
    out = play(BEING_GAMMONED, "resign", "resign gammon")
    assert "bgai declines.\nIt would accept: resign gammon" in out
    assert "bgai accepts.\nbgai wins a gammon and 2 points." in out


def test_the_bot_resigns_a_lost_game_and_may_be_refused(play):
    won = "XGID=-C-----------------dd-----:0:0:1:21:0:0:0:1:10"
    out = play(won, "", "hint", "reject", "")
    assert "is forced: Enter for 1/off(2)" in out and "bgai offers to resign a single game." in out
    assert "Accept:" in out and "You win the match, 1-0." in out


def test_an_unplayable_roll_passes_by_itself(play):
    assert "You roll 6-4 and cannot move." in play("tm3AA0C2bcADQA:cAkTAAAAAAAE --manual-dice")


def test_a_match_left_and_picked_up_goes_as_if_never_left(play):
    turns = ["hint", "1"] * 2
    whole = situations(play("--seed 4 --no-cube", *turns, *turns, "id"))
    assert "bgai play --resume" in play("--seed 4 --no-cube", *turns, "quit", "never read")
    play("--seed 9", "quit")  # untouched, so not kept
    assert situations(play("--resume", *turns, "id")) == whole
    assert len(list(data_folder().rglob("*.json"))) == 2


def test_a_match_kept_in_format_1_still_opens_and_a_newer_or_damaged_one_is_refused(play):
    kept = data_folder() / "terminal" / "unfinished" / "left.json"
    kept.parent.mkdir(parents=True)
    shutil.copy(FIXTURES / "terminal-match-v1.json", kept)
    out = play("--resume", "id")
    assert "bgai's dice" in out and situations(out)[0].position.id == "sGfwATDgc/ABMA"
    saved = json.loads(kept.read_text())
    kept.write_text(json.dumps(saved | {"version": 3}))
    assert "upgrade bgai" in play("--resume", status=1)
    for damaged in json.dumps(saved)[:99], json.dumps(saved | {"seed": "x"}):
        kept.write_text(damaged)
        assert "left.json: the saved match is damaged" in play("--resume", status=1)


def test_the_game_goes_on_if_it_cannot_be_kept(play, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("BGAI_DATA", str(tmp_path / "file"))
    out = play(OPENING, "8/5 6/5")
    assert out.count("cannot be kept") == 1 and "bgai rolls" in out and "--resume" not in out


def test_save_writes_the_match_so_far_and_overwrites_nothing_else(play, tmp_path):
    other, mine = tmp_path / "other.mat", tmp_path / "my match.mat"
    other.write_text("precious")
    out = play("--manual-dice", "31", f"save {other}", f"save {mine}", "8/5 6/5", "save")
    assert "already exists" in out and other.read_text() == "precious"
    assert str(read_match(mine.read_bytes()).match.games[0].actions[1].play) == "8/5 6/5"


def plays_in(path):
    return [str(action.play) for action in read_match(path.read_bytes()).match.games[0].actions if action.play]


@pytest.mark.parametrize("is_behind", [False, True], ids=["left", "killed"])
def test_a_match_that_is_picked_up_goes_on_in_its_own_file(play, tmp_path, is_behind):
    path = tmp_path / "match.mat"
    play(f"--manual-dice --save {path}", "31", "8/5 6/5")
    earlier = path.read_bytes()
    play("--resume", "42")
    if is_behind:
        path.write_bytes(earlier)
    play(f"--resume --save {path}" if is_behind else "--resume", "65", "24/13")
    assert plays_in(path)[::2] == ["8/5 6/5", "24/13"]


def test_a_match_that_is_picked_up_leaves_another_match_in_its_file_alone(play, tmp_path):
    path, other = tmp_path / "match.mat", tmp_path / "other.mat"
    play(f"--manual-dice --save {other}", "65", "24/13")
    play(f"--manual-dice --save {path}", "31", "8/5 6/5")
    other.replace(path)
    assert "no longer this match's file" in play("--resume", "42")
    assert "already exists" in play(f"--resume --save {path}", status=1)
    assert plays_in(path) == ["24/13"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--length 26", "--length"),
        ("--length 5 --jacoby", "money play"),
        ("--no-cube --beavers", "need the cube"),
        ("--resume", "no unfinished match"),
        ("--resume --length 3", "keeps the match's own rules"),
        ("nonsense", "not a Position ID"),
        ("XGID=-A------------------------:0:0:1:00:0:0:0:0:10", "already over"),
        ("4HPwATDgc/ABMA:QYkqASAAIAAA --no-cube", "has been turned"),
        ("--save /no/such/folder/x.mat", "no folder"),
    ],
)
def test_bad_options_get_one_line(capsys, monkeypatch, arguments, cause):
    monkeypatch.setattr(sys, "stdin", io.StringIO())
    assert main(["play", *arguments.split()]) != 0
    out, err = capsys.readouterr()
    assert out == "" and cause in err and err.count("\n") == 1


@needs_unix("a pseudo-terminal")
def test_on_a_real_terminal_a_left_match_is_offered_in_colour_and_survives_a_kill(play):
    import pty

    play("--manual-dice", "31")
    keyboard, device = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    environment |= {"TERM": "xterm-256color", "PYTHONUTF8": "1"}
    command = [sys.executable, "-m", "bgai", "play"]
    with subprocess.Popen(command, stdin=device, stdout=device, stderr=device, env=environment) as process:
        os.close(device)
        deadline = threading.Timer(300, process.kill)
        deadline.start()
        try:
            screen = b""
            for prompt, line in (b"new match> ", b"\n"), (b"Your 3-1> ", b"8/5 6/5\n"), (b"bgai's dice> ", b""):
                while prompt not in screen:
                    screen += os.read(keyboard, 4096)
                os.write(keyboard, line)
        finally:
            deadline.cancel()
            process.send_signal(signal.SIGKILL)
    os.close(keyboard)
    assert "●".encode() in screen and b"\x1b[" in screen
    assert kept_actions() == ["roll", "play"]
