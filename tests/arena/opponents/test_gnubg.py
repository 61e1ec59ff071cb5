"""The driver against the real GNU Backgammon, and against stand-ins that misbehave."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from arena_helpers import needs_gnubg
from systems import WINDOWS, needs_unix, needs_windows

from bgai.arena import Games, GreedyAgent, duel, rate, read_decisions
from bgai.arena.opponents.gnubg import Gnubg, GnubgError, cube_equities, run_script
from bgai.arena.opponents.gnubg_process import find_gnubg, run_commands
from bgai.game import Position, Situation
from bgai.rules import START

OPENING = (START[None], np.array([[3, 1]], np.int8))

STAND_IN = """\
import socket, sys
host, port = sys.stdin.read().split()[-1].split(":")
server = socket.create_server((host, int(port)))
print("Waiting for a connection", flush=True)
client, _ = server.accept()
while client.recv(999):
    client.sendall({reply!r})
"""
BEST_PLAYS = """\
answer = []
for position, cube, owner, on_roll, length, score, crawford, dice in given:
    info = gnubg.cubeinfo(cube, owner, on_roll, length, tuple(score), crawford)
    move = gnubg.findbestmove(gnubg.positionfromid(position), info, gnubg.evalcontext(1, 0, 1, 1, 0.0), tuple(dice))
    answer.append(" ".join(f"{source}/{target}" for source, target in zip(move[::2], move[1::2])))
"""


def install(tmp_path, monkeypatch, script):
    """A wrapper that runs this Python in place of gnubg."""
    (source := tmp_path / "stand_in.py").write_text(script)
    program = tmp_path / ("gnubg.cmd" if WINDOWS else "gnubg")
    program.write_text(("@" if WINDOWS else "#!/bin/sh\n") + f'"{sys.executable}" "{source}"\n')
    program.chmod(0o755)
    monkeypatch.setenv("BGAI_GNUBG", str(program))


@pytest.fixture(scope="module")
def gnubg():
    with Gnubg() as program:
        yield program


@pytest.fixture(scope="module")
def situations(gnubg):
    """Middle games at all sorts of scores and cubes, from both seats."""
    games, rng, found = Games(150, seed=2), np.random.default_rng(0), []
    while games.turn < 15:
        games.step(gnubg(games.boards, games.rolls))
    for board in games.boards:
        length = int(rng.choice([0, 5, 5, 7]))
        score = tuple(rng.integers(0, length, 2).tolist()) if length else (0, 0)
        crawford = score.count(length - 1) == 1 and rng.random() < 0.4
        owner = None if crawford else [None, None, 0, 1][rng.integers(4)]
        cube = 1 if owner is None else 2
        found.append(
            Situation(Position.from_board(board), None, int(rng.integers(2)), cube, owner, score, length, crawford)
        )
    return found


@needs_gnubg
def test_it_plays_and_evaluates_the_opening_as_gnubg_is_known_to(gnubg):
    assert Position.from_board(gnubg(*OPENING)[0]).id == "sGfwATDgc/ABMA"
    assert gnubg.evaluate(START[None])[0] == pytest.approx([0.5215, 0.1539, 0.0076, 0.1298, 0.0075], abs=0.02)


@needs_gnubg
def test_its_plies_reach_the_program(gnubg, situations):
    boards = np.array([situation.position.board for situation in situations])
    rolls = np.tile(np.int8([4, 2]), (len(boards), 1))
    with Gnubg(1) as deeper:
        assert 0 < (deeper(boards, rolls) != gnubg(boards, rolls)).any(axis=1).mean() < 0.5


@needs_gnubg
def test_whole_games_in_any_number_of_processes(gnubg):
    assert duel(gnubg, GreedyAgent(), 40).win_rate > 0.75
    assert duel(gnubg, GreedyAgent(), 10, workers=2) == duel(gnubg, GreedyAgent(), 10)


@needs_gnubg
def test_its_pr_on_the_reference_decisions_is_the_published_one(gnubg, reference_data):
    assert rate(gnubg, read_decisions(reference_data / "plays.jsonl.gz")).pr == pytest.approx(1.17, abs=0.02)


@needs_gnubg
def test_its_cube_actions_agree_with_its_own_equities(gnubg, situations):
    both_ways = situations + [situation.replace(position=situation.position.flipped()) for situation in situations]
    live = [situation for situation in both_ways if situation.may_double]
    no_double, take, drop = cube_equities(live, plies=0).T
    gain = np.minimum(take, drop) - no_double
    doubles, takes = np.array(gnubg.doubles(live)), np.array(gnubg.takes(live))
    assert 0 < doubles.sum() < len(live) and 0 < takes.sum() < len(live)
    assert (doubles == (gain > 0))[abs(gain) > 1e-4].all()
    assert (takes == (take < drop)).all()


@needs_gnubg
def test_its_plays_follow_the_cube_and_the_score(gnubg, situations):
    rolled = [situation.replace(dice=(4, 3)) for situation in situations]
    owners = {None: -1, 0: 0, 1: 1}
    rows = [
        (s.position.id, s.cube, owners[s.cube_owner], s.on_roll, s.length, s.score, int(s.crawford), s.dice)
        for s in rolled
    ]
    moves = run_script(BEST_PLAYS, rows)
    expected = [
        s.position.parse_play(move, s.dice, any_route=True).after.board for s, move in zip(rolled, moves, strict=True)
    ]
    assert (gnubg.plays(rolled) == expected).all()
    cubeless = gnubg(np.array([s.position.board for s in rolled]), np.array([s.dice for s in rolled]))
    assert (cubeless != expected).any()


@needs_gnubg
def test_commands_and_failing_scripts():
    assert "Will use the Jacoby rule" in run_commands(["set jacoby on"])
    with pytest.raises(GnubgError, match="ZeroDivisionError"):
        run_script("answer = 1 / 0")


@needs_gnubg
def test_gnubg_needs_no_home_folder_and_no_ascii_paths(tmp_path, monkeypatch):
    (not_a_folder := tmp_path / "home").touch()
    monkeypatch.setenv("HOME", str(not_a_folder))
    (temporary := tmp_path / "Zoë 棋").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    assert run_script("answer = given + 1", 1) == 2
    with Gnubg() as gnubg:
        assert Position.from_board(gnubg(*OPENING)[0]).id == "sGfwATDgc/ABMA"


def test_a_relative_path_to_gnubg_is_found_from_our_own_folder(tmp_path, monkeypatch):
    install(tmp_path, monkeypatch, "print('the stand-in ran')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BGAI_GNUBG", os.path.join(".", Path(os.environ["BGAI_GNUBG"]).name))
    assert "the stand-in ran" in run_commands([])


@needs_gnubg
@needs_unix("its signals")
@pytest.mark.parametrize(("fate", "message"), [("SIGKILL", "died: .* signal 9"), ("SIGSTOP", "hung")])
def test_a_dead_or_hung_gnubg_is_said_plainly_and_cleared_away(fate, message):
    with Gnubg() as gnubg:
        gnubg(*OPENING)
        [pid] = gnubg.pids
        gnubg.timeout = 0.5
        os.kill(pid, signal.Signals[fate])
        while psutil.Process(pid).status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_STOPPED):
            time.sleep(0.01)
        with pytest.raises(GnubgError, match=message):
            gnubg(*OPENING)
        assert not is_running(pid)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("wrapped", [pytest.param(False, marks=needs_gnubg), True])
def test_gnubg_does_not_outlive_a_killed_parent(tmp_path, monkeypatch, wrapped):
    if wrapped:
        install(tmp_path, monkeypatch, STAND_IN.format(reply=b"") + "import time; time.sleep(600)")
    source = (
        "from bgai.arena.opponents.gnubg_process import Server; s = Server([], 60); print(s.pid, flush=True); input()"
    )
    root = Path(__file__).parents[3]
    with subprocess.Popen(
        [sys.executable, "-c", source], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=root
    ) as parent:
        pid = int(parent.stdout.readline())
        pids = [pid, *(child.pid for child in psutil.Process(pid).children())]
        assert all(map(is_running, pids))
        parent.kill()
    deadline = time.monotonic() + 60
    while any(map(is_running, pids)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(is_running, pids))


@needs_windows("its folders")
def test_gnubg_is_found_where_its_installer_puts_it(tmp_path, monkeypatch):
    (program := tmp_path / "gnubg" / "gnubg-cli.exe").parent.mkdir()
    program.touch()
    monkeypatch.delenv("BGAI_GNUBG", raising=False)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("PROGRAMFILES(X86)", str(tmp_path))
    assert Path(find_gnubg()) == program


def test_a_missing_gnubg_is_said_plainly(monkeypatch, tmp_path):
    monkeypatch.setenv("BGAI_GNUBG", str(tmp_path / "absent"))
    with pytest.raises(GnubgError, match="not found"):
        Gnubg()


@pytest.mark.parametrize(
    ("script", "timeout", "message"),
    [("print('no weights'); exit(3)", 60, "exit status 3: no weights"), ("import time; time.sleep(600)", 0.3, "hung")],
)
def test_a_gnubg_that_never_gets_ready(tmp_path, monkeypatch, script, timeout, message):
    install(tmp_path, monkeypatch, script)
    with pytest.raises(GnubgError, match=message):
        Gnubg(timeout=timeout)(*OPENING)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (b"8/4 6/5\n", "broke the rules"),
        (b"\n", "broke the rules"),
        (b"Error: x\n", "no sense"),
        (b"99/5\n", "no sense"),
    ],
)
def test_every_play_is_checked(tmp_path, monkeypatch, reply, message):
    install(tmp_path, monkeypatch, STAND_IN.format(reply=reply))
    with Gnubg() as gnubg, pytest.raises(GnubgError, match=message):
        gnubg(*OPENING)
