import json
import re
import signal
from dataclasses import replace

import numpy as np
import pytest
from arena_helpers import needs_gnubg

from bgai.arena.opponents.gnubg_process import run_commands
from bgai.cli import main
from bgai.engine.bearoff import solved_cube
from bgai.engine.bot import Bot
from bgai.engine.rollout import Settings, driver, roll_out
from bgai.engine.rollout import games as rollout_games
from bgai.game import Position, Situation
from bgai.net import random_net
from bgai.rules import results

START = "4HPwATDgc/ABMA"
SIX_EACH = "2AYAAGwDAAAAAA"
ALL = Settings(games=144, stop_early=False, workers=1)


def position(checkers):
    board = np.zeros(32, np.int8)
    board[list(checkers)] = list(checkers.values())
    return Position.from_board(board)


LAST_ROLL = position({5: 1, 2: 1, 24: -1})  # 19 rolls win, and the rest lose
SHORT_RACE = position({8: 2, 6: 2, 4: 2, 16: -1, 19: -3, 21: -2})


@pytest.fixture(scope="module")
def bot():
    return Bot.load()


@pytest.fixture
def to_the_last_checker(monkeypatch):
    """Play bearoffs out instead of looking them up, so that the tables can check the rollout."""
    monkeypatch.setattr(rollout_games, "_known", lambda boards, _: results(boards) != 0)


def assert_near(estimate, expected):
    assert abs(estimate.mean - expected) <= 4 * estimate.error + 1e-5


@pytest.mark.parametrize(("owner", "column"), [(None, 0), (1, 1), (0, 2)])
def test_cubeful_games_reach_the_exact_equities(bot, to_the_last_checker, owner, column):
    situation = Situation(Position.from_id(SIX_EACH), cube=1 if owner is None else 4, cube_owner=owner)
    exact = solved_cube(situation.position.board[None])[1][0]
    lines = roll_out(bot, situation, replace(ALL, games=360)).lines
    assert len(lines) == (1 if owner == 0 else 2)
    for line, expected in zip(lines, [exact[column], 2 * exact[2]], strict=False):
        assert line.equity.error < 0.003 < line.plain.error
        assert_near(line.equity, expected)
        assert_near(line.plain, expected)


@needs_gnubg
@pytest.mark.parametrize(
    "fields", [{}, {"length": 7, "score": (2, 1), "cube": 2, "cube_owner": 1}], ids=["money", "match"]
)
def test_a_cubeful_rollout_agrees_with_gnubg_s(bot, fields):
    """A long bearoff, so that the net plays no part but in the match equity table."""
    situation = Situation(position({6: 2, 5: 3, 4: 3, 2: 2, 19: -3, 20: -3, 21: -2, 23: -2}), **fields)
    settings = ["trials 324", "seed 1", "chequerplay plies 0", "cubedecision plies 0", "bearofftruncation onesided off"]
    commands = ["set jacoby off", f"set gnubgid {situation.gnubg_id}", *(f"set rollout {each}" for each in settings)]
    printed = run_commands([*commands, "hint", "cmark cube set rollout", "analyse rollout cube", "hint"])
    theirs = [float(equity) for equity in re.findall(r" CF ([+-][\d.]+)", printed)[-2:]]
    ours = [line.equity.mean for line in roll_out(bot, situation, replace(ALL, games=216)).lines]
    assert ours == pytest.approx(theirs, abs=0.04 if situation.length else 0.02)  # the tables differ


@pytest.mark.parametrize("plies", [1, 2])
def test_players_may_look_ahead(bot, to_the_last_checker, plies):
    situation = Situation(position({5: 2, 2: 2, 20: -2, 23: -2}))
    line = roll_out(bot, situation, replace(ALL, games=24, plies=plies)).lines[0]
    assert_near(line.equity, solved_cube(situation.position.board[None])[1][0, 0])


def test_the_tables_end_a_game_at_once(bot):
    result = roll_out(bot, Situation.from_id(SIX_EACH), ALL)
    assert (result.cube.no_double, result.cube.double_take) == pytest.approx((0.4775, 0.4638), abs=1e-4)
    assert result.lines[0].plain.error == pytest.approx(0, abs=1e-9)
    assert result.cube.verdict == "No double, take"


@pytest.mark.parametrize(("score", "on_roll"), [((0, 0), 1), ((1, 4), 1), ((1, 4), 0), ((5, 3), 1)])
def test_a_last_roll_double_is_priced_by_the_match_equity_table(bot, score, on_roll):
    situation = Situation(LAST_ROLL, on_roll=on_roll, score=score, length=7)
    mine, theirs = situation.away

    def match_chance(cube):
        table = bot.equity_table
        win = table.chance(mine - cube, theirs) if mine > cube else 1
        return 19 / 36 * win + 17 / 36 * (table.chance(mine, theirs - cube) if theirs > cube else 0)

    cube = roll_out(bot, situation, replace(ALL, games=36)).cube
    assert bot.match_chance(situation, cube.no_double) == pytest.approx(match_chance(1), abs=1e-5)
    assert bot.match_chance(situation, cube.double_take) == pytest.approx(match_chance(2), abs=1e-5)


def test_the_opponent_uses_the_cube_after_a_play_except_in_the_crawford_game(bot):
    before = position({3: 1, 2: 1, 1: 1, 20: -1, 23: -1})  # 65 leaves him a last roll with 19 winners

    def equity(board, **fields):
        return roll_out(bot, Situation(board, (6, 5), **fields), replace(ALL, games=36)).lines[0].equity.mean

    assert equity(before) == pytest.approx(-4 / 36, abs=1e-5)
    assert equity(before, cube=2, cube_owner=1) == pytest.approx(-2 / 36, abs=1e-5)
    assert equity(before, score=(1, 4), length=5, crawford=True) == pytest.approx(-2 / 36, abs=1e-5)
    assert equity(before, score=(3, 4), length=5) == pytest.approx(-1, abs=1e-5)  # he doubles: the free drop


@pytest.mark.parametrize(
    ("fields", "cubeless", "equity"),
    [({}, False, 2), ({"jacoby": True}, False, 1), ({"jacoby": True}, True, 2), ({"length": 1}, False, 1)],
)
def test_a_gammon_counts_as_the_rules_say(bot, fields, cubeless, equity):
    situation = Situation(position({1: 3, 12: -15}), **fields)
    result = roll_out(bot, situation, replace(ALL, games=36, cubeless=cubeless))
    assert result.lines[0].plain.mean == pytest.approx(equity, abs=1e-5)
    assert result.lines[0].outcomes.win_gammon == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("trained", [True, False], ids=["shipped net", "untrained net"])
@pytest.mark.parametrize("cubeless", [True, False], ids=["cubeless", "cubeful"])
def test_the_luck_adjusted_mean_agrees_with_the_plain_one(bot, trained, cubeless):
    judge = bot if trained else Bot(random_net())
    line = roll_out(judge, Situation(SHORT_RACE), replace(ALL, games=720, cubeless=cubeless)).lines[0]
    assert 0 < abs(line.equity.mean - line.plain.mean) < 3 * np.hypot(line.equity.error, line.plain.error)
    if cubeless:
        assert line.outcomes.equity == pytest.approx(line.equity.mean, abs=1e-4)


def test_luck_adjustment_saves_most_of_the_variance_of_a_whole_game(bot):
    line = roll_out(bot, Situation.from_id(START), replace(ALL, games=72, cubeless=True)).lines[0]
    assert abs(line.equity.mean - line.plain.mean) < 3 * np.hypot(line.equity.error, line.plain.error)
    assert line.equity.error < line.plain.error / 2


def test_a_play_s_result_depends_on_the_seed_but_not_on_workers_or_rivals(bot):
    situation, settings = Situation(SHORT_RACE, (2, 1)), Settings(games=200, top=4, workers=1)
    alone = roll_out(bot, situation, settings)
    assert roll_out(bot, situation, replace(settings, workers=2)) == alone
    plays = situation.position.plays((2, 1))

    def second_play(rival, seed):
        lines = roll_out(bot, situation, replace(ALL, games=40, seed=seed), [rival, plays[1]]).lines
        return next(line.equity for line in lines if line.play == plays[1])

    assert second_play(plays[0], 0) == second_play(plays[2], 0) != second_play(plays[0], 1)


def test_shared_dice_make_a_difference_more_precise_than_either_play(bot):
    best, second = roll_out(Bot(random_net()), Situation(SHORT_RACE, (2, 1)), replace(ALL, top=2)).lines
    assert second.loss.mean == pytest.approx(best.equity.mean - second.equity.mean)
    assert second.loss.error < np.hypot(best.equity.error, second.equity.error)


def test_it_stops_when_the_best_play_is_clear(bot):
    situation = Situation(position({6: 1, 5: 1, 2: 1, 1: 1, 22: -2, 24: -2}), (2, 1))
    plays = situation.position.plays((2, 1))
    result = roll_out(bot, situation, Settings(games=5000, workers=1), plays)
    assert (result.clear, result.games) == (True, 108)
    assert result.lines[0].play == bot.rank_plays(situation, 0)[0].play


def test_equal_plays_are_never_told_apart_and_a_beaten_one_is_dropped(bot, monkeypatch):
    def play(_, starts, games):
        noise = np.random.default_rng(games.start).normal(size=(3, len(games), 6))
        return rollout_games.GameResults(
            starts, (noise + np.array([0, -1, 0])[:, None, None])[starts], np.zeros_like(noise)[starts]
        )

    monkeypatch.setattr(rollout_games.Playouts, "play", play)
    situation = Situation.from_id(START).replace(dice=(3, 1))
    plays = situation.position.plays((3, 1))[:3]
    result = roll_out(bot, situation, Settings(games=3000, workers=1), plays)
    assert not result.clear
    assert [line.games for line in result.lines] == [3000, 3000, 108]
    assert result.lines[2].play == plays[1]
    assert_near(result.lines[2].loss, 1)


def run(capsys, *words):
    status = main(["rollout", *words, "--workers", "1"])
    return status, *capsys.readouterr()


def test_the_command_rolls_out_named_plays(capsys):
    words = [SHORT_RACE.id, "--dice", "2-1", "--games", "40", "--play", "8/6 8/7", "--play", "4/1"]
    status, out, _ = run(capsys, *words, "--json")
    best, worse = json.loads(out)["plays"]
    assert (status, best["play"], worse["play"], best["games"]) == (0, "8/7 8/6", "4/1", 40)
    assert worse["loss"] > 2 * worse["loss_error"] > 0
    status, out, _ = run(capsys, *words)
    assert f"{best['equity']:+.4f} ±{best['standard_error']:.4f}" in out
    assert "Best play: 8/7 8/6 (not yet clear)" in out


def test_the_command_gives_a_cube_verdict(capsys):
    situation = Situation(LAST_ROLL, length=7)
    report = json.loads(run(capsys, situation.xgid.removeprefix("XGID="), "--json")[1])
    assert (report["cube"]["double"], report["cube"]["take"], report["clear"]) == (True, True, True)
    assert 0.5 < report["match_chance"] < report["cube"]["taken"]["match_chance"]
    assert "Double, take (clear" in run(capsys, situation.gnubg_id)[1]
    report = json.loads(run(capsys, situation.xgid, "--json", "--cubeless", "--games", "1")[1])
    assert (report["equity"], report["standard_error"]) == (pytest.approx(2 / 36, abs=1e-6), None)
    assert "cube" not in report


def test_ctrl_c_shows_the_games_so_far(capsys, monkeypatch):
    play = driver._play

    def play_until_interrupted(playouts, task):
        if task[1][0].start:
            signal.default_int_handler(signal.SIGINT, None)
        return play(playouts, task)

    monkeypatch.setattr(driver, "_play", play_until_interrupted)
    status, out, _ = run(capsys, SHORT_RACE.id, "--json")
    assert (status, json.loads(out)["games"], json.loads(out)["interrupted"]) == (130, 36, True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([START, "--games", "0"], "from 1 to 1,000,000"),
        ([START, "--games", "1000000000"], "from 1 to 1,000,000"),
        ([START, "--plies", "5"], "from 0 to 4"),
        ([START, "--dice", "71"], "71"),
        ([START, "--top", "3"], "give the dice"),
        ([START, "--dice", "31", "--top", "99"], "from 1 to 30"),
        ([START, "--play", "8/5 6/5"], "--dice"),
        ([START, "--dice", "31", "--play", "24/13"], "24/13"),
        ([position({5: 1}).id], "game is over"),
        (["nonsense"], "ID"),
    ],
)
def test_bad_requests_get_one_line(capsys, words, cause):
    status, out, err = run(capsys, *words)
    assert (status != 0, out, err.count("\n")) == (True, "", 1)
    assert cause in err
