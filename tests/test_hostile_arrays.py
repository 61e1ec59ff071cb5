"""Kernels check no bounds, so every documented way to hand in boards or dice must refuse bad ones first."""

from contextlib import nullcontext

import numpy as np
import pytest

from bgai import Bot, Position
from bgai.arena import BotAgent, Games, Gnubg, GreedyAgent, NetAgent, RandomAgent, duel, judge_decisions
from bgai.arena.opponents.gnubg_process import find_gnubg
from bgai.engine.bearoff import with_bearoffs
from bgai.env import ACTIONS, Env, PlayEnv, as_agent, describe
from bgai.errors import InputError
from bgai.net import encode
from bgai.net.network import random_net
from bgai.rules import ROLL_WEIGHTS, ROLLS, START, legal_plays, pip_counts

NET = random_net()
GOOD_BOARDS, GOOD_ROLLS = np.tile(START, (2, 1)), np.array([[3, 1], [1, 1]])


def ending_in(checkers):
    """A good board and then a bad one, so that a check of the first row alone fails."""
    boards = np.stack([START, np.zeros_like(START)])
    boards[1, list(checkers)] = list(checkers.values())
    return boards


def halves(boards):
    return np.full((len(boards), 5), 0.5)


NOT_ARRAYS = {"None": None, "a number": 3, "text": "4HPwATDgc/ABMA", "ragged": [[1, 2], [3]]}
BAD_BOARDS = NOT_ARRAYS | {
    "19 checkers": ending_in(dict.fromkeys(range(6, 25), 1) | {1: -1}),
    "16 of the opponent": ending_in({6: 1, 19: -8, 20: -8}),
    "a sum that wraps round": ending_in({5: 127, 6: 127, 7: 3, 19: -1}),
    "the least int8": ending_in({6: 1, 19: -128}),
    "padding": ending_in({6: 1, 19: -1, 31: 1}),
    "on the opponent's bar": ending_in({0: 1, 19: -1}),
    "the opponent on my bar": ending_in({6: 1, 25: -1}),
    "no checkers": ending_in({}),
    "too narrow": GOOD_BOARDS[:, :25],
    "three axes": GOOD_BOARDS[:, None],
    "numbers that wrap to a board": GOOD_BOARDS.astype(int) + 256,
    "fractions": GOOD_BOARDS + 0.5,
    "NaN": GOOD_BOARDS * np.nan,
    "masked": np.ma.masked_greater(ending_in({6: 19, 19: -1}), 15),
}
BAD_ROLLS = NOT_ARRAYS | {
    "a zero": [[3, 1], [0, 1]],
    "a seven": np.array([[3, 1], [7, 1]], np.int8),
    "a number that wraps to a die": [[3, 1], [257, 1]],
    "fractions": GOOD_ROLLS + 0.5,
    "too few": GOOD_ROLLS[:1],
    "too many": np.tile(GOOD_ROLLS, (2, 1)),
    "three dice": np.ones((2, 3), int),
}

TAKE_BOARDS_AND_ROLLS = {
    "legal_plays": lambda: legal_plays,
    "RandomAgent": RandomAgent,
    "GreedyAgent": GreedyAgent,
    "NetAgent": lambda: NetAgent(NET),
    "NetAgent of a function": lambda: NetAgent(halves),
    "BotAgent": lambda: BotAgent(NET),
    "Bot.best_boards": lambda: Bot(NET).best_boards,
    "as_agent": lambda: as_agent(lambda _, mask: mask.argmax(axis=1)),
    "judge_decisions": lambda: lambda boards, rolls: judge_decisions(NET, boards, rolls),
    "Gnubg": lambda: Gnubg(0) if find_gnubg() else pytest.skip("needs gnubg"),
}
TAKE_BOARDS = {
    "pip_counts": pip_counts,
    "encode": encode,
    "a net": NET,
    "with_bearoffs": with_bearoffs(halves),
    "Position.from_board": lambda boards: Position.from_board(boards[-1] if hasattr(boards, "shape") else boards),
    "Games": lambda boards: Games(2, starts=[None] if boards is None else boards),
    "duel": lambda boards: duel(RandomAgent(), RandomAgent(), 2, starts=[None] if boards is None else boards),
    "Env": lambda boards: Env(2, start=boards if hasattr(boards, "shape") else [boards, None]),
}


def accepted(function, arguments):
    """The names of those that it does not refuse."""
    names = []
    for name, argument in arguments.items():
        try:
            function(argument)
        except InputError:
            continue
        names.append(name)
    return names


@pytest.mark.parametrize("name", TAKE_BOARDS_AND_ROLLS)
def test_whatever_plays_refuses_bad_boards_and_rolls(name):
    made = TAKE_BOARDS_AND_ROLLS[name]()
    with made if isinstance(made, Gnubg) else nullcontext(made) as function:
        assert accepted(lambda boards: function(boards, GOOD_ROLLS), BAD_BOARDS) == []
        assert accepted(lambda rolls: function(GOOD_BOARDS, rolls), BAD_ROLLS) == []
        function(np.asfortranarray(GOOD_BOARDS), GOOD_ROLLS.tolist())


@pytest.mark.parametrize("name", TAKE_BOARDS)
def test_whatever_takes_boards_refuses_bad_ones(name):
    assert accepted(TAKE_BOARDS[name], BAD_BOARDS | {"good": GOOD_BOARDS}) == ["good"]


def test_bad_plays_dice_and_actions_are_refused():
    env, plays = Env(2), PlayEnv(2)
    assert accepted(Games(2).step, BAD_BOARDS) == []
    assert accepted(lambda boards: duel(lambda *_: boards, RandomAgent(), 4), BAD_BOARDS) == []
    assert accepted(lambda rolls: env.step(env.sample(), dice=rolls), BAD_ROLLS) == ["None"]
    for function in env.step, plays.step, plays.best:
        assert accepted(function, BAD_ROLLS) == []
    assert accepted(describe, {"below": -1, "above": ACTIONS, "a fraction": 1.5, "last": ACTIONS - 1}) == ["last"]


def test_shared_arrays_cannot_be_written_to():
    games = Games(2)
    assert not any(array.flags.writeable for array in (START, ROLLS, ROLL_WEIGHTS, games.boards, games.rolls))
