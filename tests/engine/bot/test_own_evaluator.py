"""A user's own evaluator or cube model gets all that the bot can do."""

import threading
from contextlib import suppress

import numpy as np
import pytest

from bgai import BgaiError, Bot, Position, Situation
from bgai.arena import BotAgent, NetAgent, RandomAgent, duel, play_matches
from bgai.engine.cube.model import Efficiency, Janowski
from bgai.engine.rollout import Settings, roll_out
from bgai.net.evaluator import as_evaluator
from bgai.parallel.threads import in_threads
from bgai.rules import pip_counts


def race_and_points(boards):
    mine, theirs = pip_counts(boards).T
    points = (boards[:, 1:25] > 1).sum(axis=1) - (boards[:, 1:25] < -1).sum(axis=1)
    win = 1 / (1 + np.exp((mine - theirs - 4 - 4 * points) / 15))
    return np.column_stack([win, win**2 / 4, 0 * win, (1 - win) ** 2 / 4, 0 * win])


def test_it_plays_a_match_with_the_cube_at_one_ply():
    result = play_matches(BotAgent(Bot(race_and_points), plies=1), RandomAgent(), 2, 5, seed=1, keep=True)
    assert [match.winner for match in result.records] == [0, 0]
    assert any(action.kind == "double" for match in result.records for game in match.games for action in game.actions)


def test_it_is_rolled_out():
    far_ahead = Situation.from_id("XGID=--BCCCBB-------aabbccc----:0:0:1:00:0:0:0:0:10")
    rollout = roll_out(Bot(race_and_points), far_ahead, Settings(games=36, workers=1))
    assert not rollout.cube.take
    assert rollout.cube.no_double == pytest.approx(1, abs=0.1)
    assert rollout.lines[0].outcomes.win > 0.85


def test_a_cube_model_of_ones_own_decides_the_take():
    def quarter_to_lose(boards):
        return np.tile([0.77, 0, 0, 0, 0], (len(boards), 1))

    dead, live = (Janowski(Efficiency((share,) * 5, (share,) * 5)) for share in (0, 1))
    takes = [Bot(quarter_to_lose, model).cube_decision(Situation(Position.start()), 0).take for model in (dead, live)]
    assert takes == [False, True]


@pytest.mark.parametrize("player", [NetAgent, BotAgent])
@pytest.mark.parametrize(
    ("evaluator", "message"),
    [
        (lambda boards: np.zeros(len(boards)), r"shape \(\d+, 5\), five probabilities a board, not float64"),
        (lambda boards: None, "not object of shape"),
        (lambda boards: np.full((len(boards), 5), np.nan), "finite probabilities, not nan"),
        (lambda boards: np.tile([0.1, -1.7, -4.9, -1.9, -5], (len(boards), 1)), "from 0 to 1, not -1.7 .for logits"),
        (lambda boards: np.tile([52, 15, 1, 13, 1], (len(boards), 1)), "from 0 to 1, not 52 .*percentages"),
    ],
)
def test_a_malformed_answer_is_told_what_was_expected(player, evaluator, message):
    with pytest.raises(BgaiError, match=message):
        duel(player(evaluator), RandomAgent(), 2)


def test_threads_take_turns_at_a_function_that_keeps_a_buffer():
    buffer, both_inside = np.zeros((1, 5)), threading.Barrier(2)

    def by_pips(boards):
        buffer[:, 0] = pip_counts(boards)[:, 0] / 1000
        with suppress(threading.BrokenBarrierError):
            both_inside.wait(0.2)
        return buffer

    boards = [position.board[None] for position in (Position.start(), Position.nackgammon())]
    wins = [outcomes[0, 0] for outcomes in in_threads(as_evaluator(by_pips), boards, 2)]
    assert wins == pytest.approx([0.167, 0.194])
