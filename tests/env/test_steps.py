"""One checker at a time must reach the legal plays, all of them and no others."""

import numpy as np
import pytest
from slow_rules import random_boards, slow_plays

from bgai.env import ACTIONS, PASS, describe
from bgai.env.actions import allowed, apply
from bgai.game import PartialPlay, Position
from bgai.game.state import Act, State
from bgai.rules import ROLLS, distinct, flip


def state_of(boards, dice):
    return State.cubeless(boards)._replace(dice=np.tile(np.array(dice, np.int8), (len(boards), 1)))


def every_ending(board, dice):
    """Follow each allowed action until the turn is over."""
    boards, used, endings = board[None], np.zeros(1, np.int64), set()
    while len(boards):
        mask = allowed(state_of(boards, dice), used)
        assert mask.any(axis=1).all()
        rows, actions = (each.copy() for each in mask.nonzero())
        acts, after, used = apply(state_of(boards[rows], dice), used[rows], actions)
        endings |= {tuple(each[:26]) for each in after[acts == Act.PLAY].tolist()}
        boards, used = after[acts == Act.WAIT], used[acts == Act.WAIT]
        if dice[0] == dice[1] and len(boards):
            boards = distinct(boards)[0]
            used = used[: len(boards)]
    return endings


@pytest.mark.parametrize("seed", range(3))
def test_the_masked_steps_reach_exactly_the_legal_plays(seed):
    for number, board in enumerate(random_boards(seed, 60)):
        for dice in (ROLLS if number % 2 else ROLLS[:, ::-1]).tolist():
            assert every_ending(board, dice) == slow_plays(board, dice), (board, dice)


def test_every_mask_on_the_way_holds_the_steps_that_a_person_is_offered():
    rng = np.random.default_rng(0)
    for board in random_boards(7, 1500):
        dice = rng.integers(1, 7, 2).tolist()
        partial, boards, used = PartialPlay(Position.from_board(board), dice), board[None], np.zeros(1, np.int64)
        acts = [Act.WAIT]
        while acts[0] == Act.WAIT:
            steps = {6 * (step.source - 1) + step.die - 1: step for step in partial.next_steps}
            actions = np.flatnonzero(allowed(state_of(boards, dice), used))
            assert set(actions) == (set(steps) or {PASS}), (board, dice, partial.steps)
            action = rng.choice(actions)
            acts, boards, used = apply(state_of(boards, dice), used, np.array([action]))
            partial = PartialPlay(partial.before, dice, [*partial.steps, *([steps[action]] if steps else [])])
        assert partial.complete
        assert Position.from_board(flip(boards)[0]) == partial.position


@pytest.mark.parametrize(
    ("checkers", "dice", "expected"),
    [
        ({24: 1, 13: -2}, (6, 5), ["24/18 with a 6"]),
        ({24: 1, 10: 1, 19: -2, 13: -2, 5: -2}, (6, 5), ["24/18 with a 6", "10/4 with a 6"]),
        ({24: 1, 10: 1, 19: -2, 5: -2}, (6, 5), ["24/18 with a 6"]),
        ({25: 1, 8: 1, 22: -2}, (3, 1), ["bar/24 with a 1"]),
        ({25: 1, 8: 1, 22: -2}, (3, 3), ["pass"]),
        ({3: 1, 2: -1}, (6, 1), ["3/2 with a 1"]),
        ({3: 1, 24: -1}, (6, 1), ["3/off with a 6", "3/2 with a 1"]),
    ],
    ids=["higher die", "either six", "both dice", "bar", "shut out", "a forced hit", "last checker"],
)
def test_first_steps(checkers, dice, expected):
    board = np.zeros((1, 32), np.int8)
    board[0, list(checkers)] = list(checkers.values())
    mask = allowed(state_of(board, dice), np.zeros(1, np.int64))[0]
    assert [describe(action) for action in reversed(range(ACTIONS)) if mask[action]] == expected
