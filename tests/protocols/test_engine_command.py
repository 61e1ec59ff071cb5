"""`bgai engine`, driven as a controller and as GNU Backgammon drive it."""

import random
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from arena_helpers import needs_gnubg

from bgai import Bot, Effort, Position, Situation
from bgai.arena import NetAgent
from bgai.arena.games import turns_of_play
from bgai.arena.opponents.gnubg_board import board_line, read_board_line
from bgai.arena.opponents.gnubg_process import run_commands
from bgai.cli import main
from bgai.protocols.external import answer
from bgai.protocols.ubgi import UbgiEngine
from bgai.records.formats.reading import read_match_file

LAST_ROLL = "XGID=--A--A------------------a-:0:0:1:{}:0:0:0:0:10"  # double, take
# As gnubg sent them: player 1 to play 31, leading 3-1 to 7; and a beaver of his double.
POINTS = "0:-2:0:0:0:0:5:0:3:0:0:0:-5:5:0:0:0:-3:0:-5:0:0:0:0:2:0"
TO_PLAY = f"board:gnubg:bgai:7:1:3:{POINTS}:1:3:1:3:1:1:1:1:0:1:-1:0:25:0:0:0:0:0:0:0:1"
BEAVERED = f"board:gnubg:bgai:0:0:0:{POINTS}:1:0:0:0:0:2:0:1:1:1:-1:0:25:0:0:0:0:0:0:0:1"
BAD_DICE = ["dice 7 1", "dice 65", "dice", "dice 6 5 4", "DICE 6 5"]
BAD_POSITIONS = [
    "position gnubgid oops",
    "position",
    "position ogid x",
    "position xgid a b",
    "positon xgid a",
    "newgame 2",
]
GAMMONISH = "XGID=cBBBBBBC----------bbbbbb--:0:0:1:00:0:0:0:0:10"  # too good to double, but for Jacoby


@pytest.fixture(scope="module")
def bot():
    return Bot.load()


@contextmanager
def engine(*arguments):
    command = [sys.executable, "-m", "bgai", "engine", "--plies", "0", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        deadline = threading.Timer(300, process.kill)
        deadline.start()
        try:
            yield process
        finally:
            deadline.cancel()
            process.kill()


@pytest.fixture(scope="module")
def port():
    with engine("--port", "0") as process:
        yield int(re.search(rb"127\.0\.0\.1:(\d+)", process.stdout.readline())[1])


def test_whole_games_over_ubgi(bot):
    with engine() as process:

        def ask(text, replies=1):
            process.stdin.write(text + b"\r\n")
            process.stdin.flush()
            return [process.stdout.readline().decode().strip() for _ in range(replies)][-1]

        assert ask(b"\xef\xbb\xbfubgi", 10) == "ubgiok"
        assert ask(b"\xff\x1b[2J").startswith("error bad_command") and "4096" in ask(b"x" * 100_000)
        assert "no position" in ask(b"newgame\ndice 3 1\nposition xgid " + b"-" * 5000 + b"\ngo", 2)
        assert ask(b"set engine.ply 1\n\nisready") == "readyok"
        dice, payloads = random.Random(1), []
        for _ in range(3):
            position = Position.start()
            while not position.result:
                roll = dice.randint(1, 6), dice.randint(1, 6)
                word, payload = ask(f"position gnubgid {position.id}\ndice {roll[0]} {roll[1]}\ngo".encode()).split(
                    " ", 1
                )
                assert word == "bestmove" and re.fullmatch(r"pass|((bar|\d+)/(off|\d+) ?){1,4}", payload)
                play = position.parse_play(payload.replace("pass", ""), roll)
                assert play == bot.choose_plays([Situation(position, roll, max_cube=1)], 0)[0]
                assert payload.count("/") == len(play.steps)
                position = play.after
                payloads.append(payload)
        assert all(word in " ".join(payloads) for word in ("pass", "bar/", "/off"))
        process.stdin.write(b"quit\n")
        process.stdin.flush()
        assert process.wait(60) == 0


@pytest.mark.parametrize(
    ("script", "last"),
    [
        ("newgame; dice 1 3; go chequer", "bestmove 8/5 6/5"),
        ("newgame; go cube", "bestcube nodouble"),
        (f"position xgid {LAST_ROLL.format('00')}; go cube", "bestcube double"),
        (f"position xgid {LAST_ROLL.format('D')}; go cube", "bestcube take"),
        (f"position xgid {LAST_ROLL.format('00')}; dice 5 2; go turn", "bestturn cube=double move=5/off 2/off"),
        ("get engine.ply", "value engine.ply 1"),
        ("setoption name engine.ply value 3; get engine.level", "value engine.level standard"),
        ("set engine.level deep; set engine.time_ms 50; get engine.ply", "value engine.ply 4"),
        ("set engine.met kazaross-xg2; get engine.met", "value engine.met kazaross-xg2"),
        ("set engine.ply 6; get engine.ply", "value engine.ply 1"),
        ("set engine.ply 2; keys", "key game.cube bool false"),
        ("set game.cube true; get game.cube", "value game.cube true"),
        ("set game.cube 2", "error bad_value game.cube must be bool"),
        ("position gnubgid 4HPwATDgc/ABMA; dice 3 1; setturn p0; go role chequer", "bestmove 8/5 6/5"),
        ("newgame; go role cube", "bestcube nodouble"),
        ("set engine.ply ²", "error bad_value engine.ply must be int 1..5"),
        ("set engine.met nowhere", "error bad_value no match equity table"),
        ("set engine.colour red", "error unsupported"),
        ("position ogid x", "error unsupported"),
        ("go", "error bad_state no position"),
        ("newgame; go", "error bad_state no dice"),
        *[(f"newgame; dice 3 1; {bad}; go", "error bad_state no dice") for bad in BAD_DICE],
        *[(f"newgame; dice 3 1; {bad}; go", "error bad_state no position") for bad in BAD_POSITIONS],
        ("position xgid -A------------------------:0:0:1:31:0:0:0:0:10; go", "error bad_state that game is over"),
        ("newgame; dice 0 1", "error bad_value"),
        ("GO", "error bad_command"),
    ],
)
def test_ubgi_commands(bot, script, last):
    session = UbgiEngine(bot, Effort(0))
    assert [reply for line in script.split("; ") for reply in session.answer(line)][-1].startswith(last)


def test_the_keys_are_listed_before_ubgiok(bot):
    session = UbgiEngine(bot, Effort(0))
    assert session.answer("ubgi")[3:] == [*session.answer("keys"), "ubgiok"]


def test_a_play_is_cubeless_unless_the_id_or_a_key_gives_a_cube(bot):
    def play(*lines):
        session = UbgiEngine(bot, Effort(0))
        (reply,) = [reply for line in [*lines, "dice {} {}".format(*now.dice), "go"] for reply in session.answer(line)]
        return now.position.parse_play(reply.removeprefix("bestmove "), now.dice)

    boards, rolls = turns_of_play(NetAgent(bot.net), 4)
    turns = [Situation(*turn) for turn in zip(Position.from_boards(boards), rolls.tolist(), strict=True)]
    both = bot.choose_plays(turns, 0), bot.choose_plays([each.replace(max_cube=1) for each in turns], 0)
    now, cubeful, cubeless = next(each for each in zip(turns, *both, strict=True) if each[1] != each[2])
    bare, whole = f"position gnubgid {now.position.id}", f"position gnubgid {now.gnubg_id}"
    assert play(bare) == play(whole, bare) == cubeless
    assert play(whole) == play("set game.cube true", bare) == play(f"position xgid {now.xgid}") == cubeful


@needs_gnubg
def test_gnubg_and_the_engine_agree_on_the_jacoby_rule_by_default(bot, port):
    position = Position.from_id(GAMMONISH)
    assert [bot.cube_decision(Situation(position, jacoby=rule), 0).double for rule in (False, True)] == [False, True]
    setup = ["set automatic game off", "set player 0 human", "new match 0", "set turn 1", f"set board {position.id}"]
    said = run_commands([*setup, "show jacoby", f"set player 1 external 127.0.0.1:{port}", "play"])
    assert "played with the Jacoby rule" in said and " doubles" in said


@needs_gnubg
@pytest.mark.parametrize("seat", [0, 1])
def test_gnubg_plays_a_whole_match_against_it(bot, port, tmp_path, seat):
    """gnubg forfeits a bad move silently, so the record is replayed, and each decision is held against the bot's."""
    weak = [f"set player {1 - seat} {kind} evaluation plies 0" for kind in ("chequerplay", "cubedecision")]
    players = [f"set player {1 - seat} gnubg", *weak, f"set player {seat} external 127.0.0.1:{port}"]
    commands = ["set rng mersenne", "set seed 3", "set display off", "set automatic game on", *players, "new match 7"]
    run_commands([*commands, f'export match mat "{tmp_path / "match.mat"}"'])
    record = read_match_file(tmp_path / "match.mat")
    assert record.error is None and record.match.is_over
    kinds = set()
    for game in record.match.games:
        for now, action in game.walk():
            if action.player == seat and action.kind == "play":
                assert action.play == bot.choose_plays([now], 0)[0]
            elif action.player == seat and action.kind in ("take", "drop"):
                assert (action.kind == "take") == bot.cube_decision(now, 0).take
            elif action.player == seat and now.may_double and action.kind in ("roll", "double"):
                assert (action.kind == "double") == bot.cube_decision(now, 0).double
            kinds.add(action.kind)
    assert "double" in kinds


def test_a_bad_line_gets_an_error_and_the_server_goes_on(port):
    bad = ["hello", TO_PLAY[:-2], TO_PLAY.replace(":5:", ":55:"), TO_PLAY.replace(":7:1:3:", ":2:1:3:"), "x" * 9000]
    with socket.create_connection(("127.0.0.1", port), 120) as link, link.makefile() as replies:
        link.sendall("".join(f"{line}\n\0" for line in [*bad, TO_PLAY]).encode())
        assert [replies.readline()[:7] for _ in range(len(bad) + 1)] == ["Error: "] * len(bad) + ["8/5 6/5"]


def test_a_port_in_use_is_said_plainly(port, capsys):
    assert main(["engine", "--port", str(port)]) == 1
    assert f"cannot listen on port {port}" in capsys.readouterr().err


def test_board_lines_as_gnubg_sends_them(bot):
    assert read_board_line(TO_PLAY) == Situation(Position.start(), (3, 1), length=7, score=(1, 3))
    assert (read_board_line(BEAVERED).cube, answer(bot, Effort(0), False, BEAVERED)) == (4, "take")


@pytest.mark.parametrize(
    "stakes",
    [
        {"cube": 2, "cube_owner": 0},
        {"length": 5, "score": (4, 1), "crawford": True},
        {"length": 5, "score": (2, 1), "doubled": True},
    ],
)
def test_a_board_line_reads_back(stakes):
    now = Situation(Position.from_id("sGfwATDgc/ABMA"), **stakes)
    assert read_board_line(board_line(now.position.points, situation=now, doubled=now.doubled)) == now
