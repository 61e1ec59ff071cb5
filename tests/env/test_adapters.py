import copy
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test
from stable_baselines3.common.env_util import make_vec_env

import bgai.env
from bgai.arena import GreedyAgent
from bgai.arena.agents import boards_and_rolls
from bgai.env import ACTIONS, DOUBLE, DROP, ROLL, TAKE
from bgai.errors import InputError
from bgai.game import IllegalPlayError, Position, Situation

NAME = "bgai.env:bgai/Backgammon-v0"
OPTIONS = [{}, {"cube": True}, {"cube": True, "length": 3, "start": "nackgammon"}]
GAMMON = Position.from_board([0, 1, *[0] * 11, -15, *[0] * 12])
CHECKPOINT = Path(__file__).parents[1] / "fixtures" / "signature-net.safetensors"


@pytest.mark.filterwarnings("ignore:Observation (space|is not a)")  # said of every board game but PettingZoo's own
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_pettingzoos_own_checks(options):
    api_test(bgai.env.pettingzoo_env(**options), num_cycles=500)
    seed_test(lambda: bgai.env.pettingzoo_env(**options), num_cycles=200)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_gymnasiums_own_checks(options):
    check_env(gymnasium.make(NAME, **options))


def final_rewards(env, choose):
    rewards = {}
    for agent in env.agent_iter():
        seen, rewards[agent], terminated, truncated, _ = env.last()
        env.step(None if terminated or truncated else choose(seen["action_mask"]))
    return rewards


@pytest.mark.parametrize(("options", "prize"), [({}, 2), ({"cube": True}, 4), ({"length": 2}, 1)], ids=str)
@pytest.mark.parametrize("seed", range(4))
def test_two_players_end_with_the_points_or_the_match(options, prize, seed):
    env = bgai.env.pettingzoo_env(start=GAMMON, **options)
    env.reset(seed=seed)
    winner, loser = sorted(env.agents, key=lambda agent: agent != env.agent_selection)
    assert not env.observe(loser)["action_mask"].any()
    assert env.observe(loser)["observation"][200:208].tolist() == pytest.approx([0, 14 / 15, *[0] * 6])
    assert final_rewards(env, lambda mask: DOUBLE if mask[DOUBLE] else mask.argmax()) == {winner: prize, loser: -prize}


def test_an_illegal_action_ends_the_game_and_costs_a_point():
    env = bgai.env.pettingzoo_env()
    env.reset(seed=1)
    offender = env.agent_selection
    assert final_rewards(env, lambda _: TAKE) == {"player_0": 0, "player_1": 0, offender: -1}

    env = gymnasium.make(NAME)
    env.reset(seed=1)
    with pytest.raises(InputError, match="from 0 to"):
        env.step(ACTIONS)
    _, reward, terminated, truncated, info = env.step(TAKE)
    assert (reward, terminated, truncated, info["illegal"]) == (-1, True, False, True)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(TAKE)


def episode(env, seed):
    env.action_space.seed(seed)
    (_, info), terminated, rewards = env.reset(seed=seed), False, []
    while not terminated:
        assert np.array_equal(info["action_mask"], env.action_masks())
        seen, reward, terminated, _, info = env.step(env.action_space.sample(info["action_mask"]))
        assert seen in env.observation_space
        rewards.append(reward)
    assert not any(rewards[:-1])
    return rewards[-1], len(rewards), seen


@pytest.mark.parametrize(
    "opponent", ["greedy", "shipped", CHECKPOINT, GreedyAgent()], ids=["greedy", "shipped", "checkpoint", "agent"]
)
def test_random_moves_lose_to_any_real_opponent(opponent):
    env = gymnasium.make(NAME, opponent=opponent)
    rewards, _, last = zip(*(episode(env, seed) for seed in range(4)), strict=True)
    assert sum(rewards) <= -4
    assert [seen[201] == 1 for seen in last] == [reward < 0 for reward in rewards]  # the last board, not a new one


def test_a_seed_repeats_the_random_opponent_too():
    env = gymnasium.make(NAME, opponent="random", length=2)
    assert episode(env, 3)[:2] == episode(env, 3)[:2] != episode(env, 4)[:2]


def test_the_learner_always_gets_a_move():
    env = gymnasium.make(NAME, start=GAMMON)
    assert [episode(env, seed)[:2] for seed in range(6)] == [(2, 1)] * 6


class Bully:
    def plays(self, situations):
        return GreedyAgent()(*boards_and_rolls(situations))

    def doubles(self, situations):
        return [True]

    def takes(self, situations):
        return [False]


def test_the_opponent_handles_the_cube():
    env, ends = gymnasium.make(NAME, opponent=Bully(), cube=True), set()
    for seed in range(6):
        env.reset(seed=seed)
        while not env.action_masks()[ROLL:].any():
            env.step(env.action_masks().argmax())
        action = DOUBLE if env.action_masks()[DOUBLE] else DROP
        ends.add((action, *env.step(action)[1:3]))
    assert ends == {(DOUBLE, 1, True), (DROP, -1, True)}


def test_a_bad_opponent_is_named():
    for opponent in ("gready", 5, None):
        with pytest.raises(InputError, match="neither random, greedy"):
            gymnasium.make(NAME, opponent=opponent)
    with pytest.raises(IllegalPlayError):
        episode(gymnasium.make(NAME, opponent=lambda boards, rolls: boards), 0)


def test_both_draw_the_board(capsys):
    env = gymnasium.make(NAME, render_mode="ansi")
    env.reset(seed=1)
    assert "player_0" in env.render()
    bgai.env.pettingzoo_env(render_mode="human").reset(seed=1)
    assert "167" in capsys.readouterr().out


def test_a_picture_shows_the_first_players_checkers_light_whoever_is_on_roll():
    def picture(on_roll):
        env = bgai.env.pettingzoo_env(render_mode="rgb_array", start=Situation(GAMMON, on_roll=on_roll))
        env.reset()
        return env.render()[20:295]  # without the numbers and the caption

    few, many = ((picture(player) > 235).all(axis=2).sum() for player in (0, 1))
    assert picture(0).dtype == np.uint8 and many > 3 * few > 0


@pytest.mark.filterwarnings("error")
def test_stable_baselines_makes_it_by_name():
    envs = make_vec_env(NAME, 2, seed=1, env_kwargs={"opponent": "greedy"})
    assert envs.reset().shape == (2, 216)
    assert not envs.step(np.argmax(envs.env_method("action_masks"), axis=1))[2].any()
    assert envs.render().ndim == 3


def test_reset_honours_a_start_and_refuses_other_options():
    now = Situation(GAMMON, dice=(6, 5), on_roll=1, cube=2, cube_owner=0)
    one, both = gymnasium.make(NAME, cube=True), bgai.env.pettingzoo_env(cube=True)
    seen, info = one.reset(options={"start": now})
    assert seen[202:210].tolist() == [0, 0, 0, 0, 1, 1, 0, 1]  # the learner is whoever must act
    assert one.step(info["action_mask"].argmax())[1:3] == (4, True)
    assert one.reset()[0][200] == 0
    both.reset(options={"start": now})
    assert final_rewards(both, np.argmax) == {"player_0": -4, "player_1": 4}
    for env in one, both:
        with pytest.raises(InputError, match="only the option 'start'"):
            env.reset(options={"dice": (3, 1)})
        with pytest.raises(InputError, match="has length=5"):
            env.reset(options={"start": now.replace(length=5)})


def gymnasium_future(env):
    return [env.step(env.action_masks().argmax(axis=-1))[0] for _ in range(8)]


def pettingzoo_future(env):
    for _ in range(8):
        env.step(env.last()[0]["action_mask"].argmax())
    return env.last()[0]["observation"]


@pytest.mark.parametrize(
    ("make", "future"),
    [
        (lambda: gymnasium.make(NAME), gymnasium_future),
        (lambda: gymnasium.make(NAME), lambda env: [env.reset()[0] for _ in range(4)]),
        (lambda: gymnasium.make_vec(NAME, 2), gymnasium_future),
        (bgai.env.pettingzoo_env, pettingzoo_future),
    ],
    ids=["gymnasium", "later episodes", "vector", "pettingzoo"],
)
def test_a_deep_copy_neither_sees_nor_changes_the_future(make, future):
    env, twin = make(), make()
    env.reset(seed=1), twin.reset(seed=1)
    imagined, real = future(copy.deepcopy(env)), future(env)
    assert np.array_equal(real, future(twin)) and not np.array_equal(real, imagined)


def test_a_deep_copy_does_not_know_the_random_opponents_choices():
    env = gymnasium.make(NAME)
    env.reset(seed=1)
    boards, rolls = np.tile(Position.start().board, (20, 1)), np.tile([3, 1], (20, 1))
    imagined, real = (each._games._opponent(boards, rolls) for each in (copy.deepcopy(env), env))
    assert not np.array_equal(imagined, real)


def test_gymnasium_finds_it_by_name_alone():
    subprocess.run([sys.executable, "-c", f"import gymnasium; gymnasium.make({NAME!r}).action_masks()"], check=True)
