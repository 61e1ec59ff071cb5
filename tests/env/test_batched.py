import subprocess
import sys

import numpy as np
import pytest

import bgai
from bgai.env import ACTIONS, DOUBLE, DROP, ROLL, TAKE, Act, Env, PlayEnv
from bgai.env.actions import apply
from bgai.errors import InputError
from bgai.game import IllegalPlayError, Match, Position, Rules
from bgai.rules import START, flip

RACE = Position.from_board([0, 1, 0, 0, 1, 0, 1, *[0] * 12, -1, 0, 0, -2, 0, 0, 0])
GAMMON = Position.from_board([0, 1, *[0] * 11, -15, *[0] * 12])


def slow_observation(board, dice, now, player):
    """From the table in the docs."""
    sides = [np.maximum(board[1:26], 0), np.maximum(-board[24::-1], 0)]
    planes = [plane for side in sides for plane in (side > 0, side > 1, side > 2, np.maximum(side - 3, 0) / 2)]
    cube = [now.cube_owner == player, now.cube_owner == 1 - player, np.log2(now.cube) / 4, now.may_double, now.doubled]
    score = [1 / (now.length - now.score[each]) if now.length else 0 for each in (player, 1 - player)]
    off, dice = [1 - side.sum() / 15 for side in sides], [dice.count(face) for face in range(1, 7)]
    return np.concatenate([*planes, off, dice, cube, score, [now.crawford]])


def deal(match, starter, dice):
    if match.phase == "opening":
        assert dice[0] != dice[1]
        match.start_game(starter)
    if match.phase == "roll" and dice:
        match.roll(dice)


@pytest.mark.parametrize("options", [{}, {"cube": True}, {"cube": True, "length": 3}, {"length": 2}], ids=str)
def test_a_referee_agrees_with_all_that_the_learner_sees_and_earns(options):
    rules, rng, seen = Rules(options.get("length", 0), "cube" in options), np.random.default_rng(0), set()
    env, matches, left = Env(3, seed=2, **options), [Match(rules) for _ in range(3)], [[], [], []]
    for _ in range(900):
        players, boards, actions = env.player, env.boards, env.sample()
        actions[(actions == DOUBLE) & (rng.random(3) < 0.95)] = ROLL
        for i, match in enumerate(matches):
            if not left[i]:
                left[i] = np.repeat(range(1, 7), env.observations[i, 202:208].astype(int)).tolist()
                deal(match, int(players[i]), left[i][:2])
            now = match.situation
            board = flip(boards)[i] if now.doubled else boards[i]
            assert players[i] == match.to_act
            np.testing.assert_allclose(env.observations[i], slow_observation(board, left[i], now, players[i]), 1e-6)
            assert env.mask[i, ROLL:].tolist() == [now.may_double] * 2 + [now.doubled] * 2
            seen |= {"crawford"} if now.crawford else set()
        after = apply(env._state, env._used, actions)[1]
        rewards, done = env.step(actions)
        for i, match in enumerate(matches):
            if actions[i] > ROLL:
                {DOUBLE: match.double, TAKE: match.take, DROP: match.drop}[actions[i]]()
            elif actions[i] < ROLL and (done[i] or env.player[i] != players[i]):
                match.play(after[i])
                left[i] = []
            elif actions[i] < ROLL:
                left[i].remove(actions[i] % 6 + 1)
            result = match.games[-1].result
            assert done[i] == (result is not None)
            sign = 0 if result is None else 1 if result.winner == players[i] else -1
            assert rewards[i] == (sign and sign * result.points)
            assert env.match_rewards[i] == sign * match.is_over
            if match.is_over or (done[i] and not rules.length):
                matches[i] = Match(rules)
                seen.add("an end")
    assert seen == {"an end", *["crawford"] * (rules.length == 3)}


def test_the_arrays_are_as_documented_and_stay_the_callers():
    env = bgai.env.Env(5, seed=1)
    observations, mask = env.observations, env.mask
    assert (observations.shape, observations.dtype) == ((5, 216), np.float32)
    assert (mask.shape, mask.dtype) == ((5, ACTIONS), bool)
    kept, actions = (observations.copy(), mask.copy()), env.sample()
    env.boards[:], env.player[:] = 0, 7
    env.step(actions)
    assert (env.mask != mask).any() and env.boards.any() and set(env.player) <= {0, 1}
    assert np.array_equal(observations, kept[0]) and np.array_equal(mask, kept[1])


@pytest.mark.parametrize(("kind", "names"), [(Env, "mask"), (PlayEnv, "after offsets acts")])
def test_its_own_arrays_are_read_only(kind, names):
    env = kind(2, seed=1)
    for name in ["observations", "match_rewards", *names.split()]:
        with pytest.raises(ValueError, match="read-only"):
            getattr(env, name)[0] = 1
        with pytest.raises(AttributeError):
            setattr(env, name, None)


def history(env, samples=0):
    seen = []
    for _ in range(60):
        for _ in range(samples):
            env.sample()
        seen.append(env.observations)
        env.step(env.mask.argmax(axis=1))
    return np.array(seen)


def test_the_seed_alone_decides_the_dice():
    env = Env(4, seed=5)
    first = history(env)
    env.reset(5)
    assert np.array_equal(first, history(env, samples=2))
    assert not np.array_equal(first, history(Env(4, seed=6)))
    assert not np.array_equal(history(Env(4)), history(Env(4)))


def test_dice_starters_and_samples_are_fair():
    env = PlayEnv(6000, seed=1)
    assert (env.dice[:, 0] != env.dice[:, 1]).all() and abs(env.player.mean() - 0.5) < 0.03
    env.step(env.sample())
    assert abs((env.dice[:, 0] == env.dice[:, 1]).mean() - 1 / 6) < 0.02
    env = Env(6000, seed=1, start=GAMMON, cube=True)
    assert abs((env.sample() == DOUBLE).mean() - 0.5) < 0.03


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("nackgammon", [Position.nackgammon()]),
        (RACE.id, [RACE]),
        (RACE.board, [RACE]),
        ([RACE, GAMMON.id], [RACE, GAMMON]),
        (np.array([RACE.board, GAMMON.board], np.int64), [RACE, GAMMON]),
    ],
)
def test_games_begin_and_begin_again_at_the_starts(start, expected):
    env = PlayEnv(40, seed=1, start=start)
    assert set(Position.from_boards(env.boards)) == set(expected)
    while not (done := env.step(env.sample())[1]).any():
        pass
    assert set(Position.from_boards(env.boards[done])) <= set(expected)


def test_a_gammon_with_the_cube_turned_is_worth_four():
    env = Env(2, seed=1, start=GAMMON, cube=True)
    env.step([DOUBLE, DOUBLE])
    rewards, done = env.step([TAKE, DROP])
    assert (rewards.tolist(), done.tolist()) == ([0, -1], [False, True])
    assert env.step(env.sample())[0][0] == 4


def test_whole_plays_are_the_legal_ones_and_cube_decisions_are_pairs():
    env, seen = PlayEnv(6, seed=3, cube=True, length=5), set()
    for _ in range(60):
        for now, first, end in zip(env.situations(), env.offsets[:-1], env.offsets[1:], strict=True):
            options = list(zip(env.acts[first:end], Position.from_boards(env.after[first:end]), strict=True))
            if now.dice:
                assert options == [(Act.PLAY, play.after) for play in now.position.plays(now.dice)]
            else:
                acts = (Act.TAKE, Act.DROP) if now.doubled else (Act.ROLL, Act.DOUBLE)
                assert options == [(act, now.position) for act in acts]
        chosen = env.sample()
        acts, after = env.acts[chosen], env.after[chosen]
        rewards, done = env.step(chosen)
        assert np.array_equal(env.boards[~done], after[~done])
        assert np.array_equal(rewards < 0, acts == Act.DROP)
        seen |= set(acts)
    assert len(seen) == 5


def test_best_picks_within_each_game():
    env = PlayEnv(3, seed=1)
    assert np.array_equal(env.best(np.arange(len(env.after))), env.offsets[1:] - 1)
    with pytest.raises(InputError, match="a score for each of"):
        env.best([1, 2, 3])
    with pytest.raises(InputError, match="NaN"):
        env.best(np.full(len(env.after), np.nan))


@pytest.mark.parametrize("kind", [Env, PlayEnv])
def test_a_refused_step_changes_nothing(kind):
    env, twin = kind(2, seed=1), kind(2, seed=1)
    good = env.sample()
    for bad in ([good[0], 0], [good[0], -1], [good[0], 10**6], good[:1], good * 1.0, None):
        with pytest.raises(InputError):
            env.step(bad)
    with pytest.raises(IllegalPlayError, match="game 1"):
        env.step([good[0], 0])
    env.step(good), twin.step(good)
    assert np.array_equal(env.observations, twin.observations)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 0}, "number of games"),
        ({"count": 10**9}, "number of games"),
        ({"count": 2.5}, "number of games"),
        ({"seed": -1}, "seed"),
        ({"length": 26}, "match length"),
        ({"start": "nack"}, "standard, nackgammon"),
        ({"start": []}, "one or more"),
        ({"start": 5}, "is no start"),
        ({"start": START.clip(min=0)}, "game is over"),
        ({"start": np.array([-1, *[2] * 6, *[0] * 12, *[-2] * 6, 1, *[0] * 6])}, "never end"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Env(**{"count": 1} | options)


def test_it_needs_neither_torch_nor_the_extras():
    script = """
import sys
sys.modules.update(torch=None, gymnasium=None, pettingzoo=None)
import bgai
env = bgai.env.Env(2)
env.step(env.sample())
try:
    bgai.env.pettingzoo_env()
except bgai.BgaiError as error:
    print(error)
"""
    assert 'pip install ".[rl]"' in subprocess.check_output([sys.executable, "-c", script], text=True)
