"""What a search needs: copies, given dice, and starts in the middle of a game."""

import copy
import pickle

import numpy as np
import pytest

from bgai.env import DOUBLE, DROP, ROLL, TAKE, Env, PlayEnv
from bgai.errors import InputError
from bgai.game import Position, Situation, read_positions

GAMMON = Position.from_board([0, 1, *[0] * 11, -15, *[0] * 12])
MIDGAME = Situation(Position.nackgammon(), dice=(5, 5), on_roll=1, cube=2, cube_owner=0, length=7, score=(1, 3))


def future(env, steps=12):
    """[steps, N, 6] the dice that are shown when the first allowed action is always taken."""
    seen = []
    for _ in range(steps):
        env.step(env.offsets[:-1] if isinstance(env, PlayEnv) else env.mask.argmax(axis=1))
        seen.append(env.observations[:, 202:208])
    return np.array(seen)


@pytest.mark.parametrize("kind", [Env, PlayEnv])
@pytest.mark.parametrize("duplicate", [lambda env: env.copy(), lambda env: env.copy(seed=1), copy.copy, copy.deepcopy])
def test_a_copy_has_the_same_games_and_a_future_of_its_own(kind, duplicate):
    env, twin = kind(8, seed=1), kind(8, seed=1)
    future(env, 3), future(twin, 3)
    other = duplicate(env)
    assert np.array_equal(other.observations, env.observations)
    imagined, real = future(other), future(env)
    assert np.array_equal(real, future(twin))
    assert not np.array_equal(imagined, real)


def test_a_copy_with_the_originals_seed_does_not_follow_its_dice():
    env = PlayEnv(1, seed=1)
    assert not np.isin(env.copy(seed=1)._dice.integers(2**63, size=50), env._dice.integers(2**63, size=50)).any()


def test_copies_follow_from_the_seeds_and_a_pickle_goes_on_exactly():
    env, twin = PlayEnv(8, seed=1), PlayEnv(8, seed=1)
    first = future(env.copy())
    assert np.array_equal(first, future(twin.copy())) and not np.array_equal(first, future(env.copy()))
    assert np.array_equal(future(env.copy(seed=2)), future(env.copy(seed=2)))
    assert not np.array_equal(future(env.copy(seed=2)), future(env.copy(seed=3)))
    assert np.array_equal(future(pickle.loads(pickle.dumps(env))), future(env))


def test_given_dice_are_thrown_only_where_a_game_throws():
    env = Env(2, start=Situation(Position.start(), dice=(3, 1)), cube=False)
    env.step(env.sample(), dice=[[6, 6], [2, 1]])
    assert env.observations[:, 202:208].sum() == 2
    env.step(env.sample(), dice=[[4, 4], [2, 6]])
    assert env.observations[:, 202:208].tolist() == [[0, 0, 0, 4, 0, 0], [0, 1, 0, 0, 0, 1]]

    env = PlayEnv(2, start=Situation(Position.start()))
    env.step([0, 3], dice=[[5, 2], [5, 2]])  # roll, and double
    assert env.dice.tolist() == [[5, 2], [0, 0]]


def test_given_dice_open_the_next_game_unless_they_are_a_double():
    env = PlayEnv(2, seed=1, start=Situation(GAMMON, dice=(2, 1), length=5, max_cube=1))
    assert env.step(env.sample(), dice=[[4, 2], [3, 3]])[1].all()
    assert env.dice[0].tolist() == [4, 2] and env.dice[1, 0] != env.dice[1, 1]


@pytest.mark.parametrize("kind", [Env, PlayEnv])
@pytest.mark.parametrize("dice", [[3, 1], [[3, 1]], [[3, 1], [0, 7]], [[3, 1], [2.0, 1]], [[3, 1], [257, 1]]], ids=str)
def test_bad_dice_are_refused_and_change_nothing(kind, dice):
    env, twin = kind(2, seed=1), kind(2, seed=1)
    with pytest.raises(InputError, match=r"dice|die"):
        env.step(env.sample(), dice=dice)
    assert np.array_equal(future(env), future(twin))


def test_situations_are_started_whole():
    starts = [MIDGAME, MIDGAME.replace(dice=None, on_roll=0, doubled=True)]
    starts += [Situation(GAMMON, dice=(2, 1), length=7, score=(6, 2), crawford=True)]
    assert set(PlayEnv(30, seed=1, start=starts).situations()) == set(starts)


def test_a_match_goes_on_from_the_opening_and_the_next_match_from_the_situation():
    now = Situation(GAMMON, dice=(2, 1), cube=2, cube_owner=0, length=7, score=(3, 2))
    env = PlayEnv(1, seed=1, start=now)
    assert env.step(env.sample())[0] == 4
    second = env.situations()[0]
    assert (second.position, second.score, second.cube, second.crawford) == (Position.start(), (3, 6), 1, True)
    while not env.match_rewards[0]:
        env.step(env.sample())
    assert env.situations() == [now]


def test_a_situation_brings_its_cube_and_its_jacoby_rule():
    env = Env(2, start=Situation(GAMMON, jacoby=True))
    env.step([ROLL, DOUBLE])
    assert env.mask[1, [TAKE, DROP]].all()
    assert env.step([env.sample()[0], TAKE])[0].tolist() == [1, 0]
    assert env.step([ROLL, env.sample()[1]])[0].tolist() == [0, 4]


def test_of_ids_and_files_only_the_checkers_count(tmp_path):
    (tmp_path / "starts.txt").write_text(MIDGAME.gnubg_id, encoding="utf-8")
    expected = PlayEnv(9, seed=1, start=MIDGAME.position).situations()
    for start in MIDGAME.gnubg_id, read_positions(tmp_path / "starts.txt"):
        assert PlayEnv(9, seed=1, start=start).situations() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": MIDGAME, "length": 5}, "has length=7"),
        ({"start": [MIDGAME, Situation(GAMMON)]}, "has length=0"),
        ({"start": MIDGAME, "cube": False}, "needs cube=True"),
        ({"start": Situation(GAMMON, max_cube=1), "cube": True}, "needs cube=False"),
        ({"start": [Situation(GAMMON), Situation(GAMMON, jacoby=True)]}, "same Jacoby rule"),
        ({"start": MIDGAME.replace(resignation=1, resigner=0)}, "resignation"),
        ({"start": [MIDGAME, GAMMON]}, "not some of each"),
        ({"start": Situation(Position.from_board([0, 1, *[0] * 24]))}, "game is over"),
    ],
)
def test_a_situation_that_does_not_fit_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Env(1, **options)
