"""Gymnasium's vector environment, held to the single one."""

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from bgai.arena import BotAgent, GreedyAgent
from bgai.env import ACTIONS, PASS, TAKE
from bgai.errors import InputError
from bgai.game import Position, Situation

NAME = "bgai.env:bgai/Backgammon-v0"
GAMMON = Position.from_board([0, 1, *[0] * 11, -15, *[0] * 12])
RACE = Position.from_board([0, 1, 0, 0, 1, 0, 2, *[0] * 12, -2, 0, 0, -2, 0, 0, 0])


def first_allowed(info):
    return info["action_mask"].argmax(axis=1)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_it_restarts_and_reports_as_gymnasiums_own_vector_does(mode):
    start = Situation(Position.from_board([0, 3, *[0] * 11, -15, *[0] * 12]), dice=(1, 1), max_cube=1)
    ours = gymnasium.make_vec(NAME, 3, start=start, autoreset_mode=mode)
    theirs = gymnasium.make_vec(NAME, 3, "sync", {"autoreset_mode": mode}, start=start)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    info, ends = ours.reset(seed=1)[1], 0
    theirs.reset(seed=1)
    for number in range(9):
        actions = first_allowed(info)
        actions[0] = TAKE if number == 1 else actions[0]
        (*got, info), (*expected, wanted) = ours.step(actions), theirs.step(actions)
        for mine, other in zip(got, expected, strict=True):
            np.testing.assert_array_equal(mine, other, strict=True)
        np.testing.assert_array_equal(info["action_mask"], wanted["action_mask"], strict=True)
        assert ("final_obs" in info) == ("final_obs" in wanted)
        for mine, other in zip(info.get("final_obs", []), wanted.get("final_obs", []), strict=True):
            np.testing.assert_array_equal(mine, other)
        assert info["illegal"].tolist() == [number == 1, False, False]
        ends += got[2].sum()
    assert ends >= 6


@pytest.mark.parametrize("options", [{}, {"cube": True, "length": 3, "opponent": "shipped"}], ids=str)
def test_the_learner_is_always_to_act_and_is_paid_only_at_the_end(options):
    envs = RecordEpisodeStatistics(gymnasium.make_vec(NAME, 16, start=RACE, **options))
    info, rng, paid = envs.reset(seed=1)[1], np.random.default_rng(0), set()
    for _ in range(60):
        actions = (info["action_mask"] * (1 + rng.random((16, ACTIONS)))).argmax(axis=1)
        seen, rewards, ended, _, info = envs.step(actions)
        assert seen in envs.observation_space and not info["illegal"].any()
        assert np.array_equal(rewards != 0, ended)
        assert seen[~ended][:, [*range(202, 208), 211, 212]].any(axis=1).all()  # dice to play, or a cube question
        assert (info["action_mask"][ended] == (np.arange(ACTIONS) == PASS)).all()
        assert np.array_equal(info["action_mask"], envs.unwrapped.action_masks())
        if not options:
            assert np.array_equal(rewards > 0, ended & (seen[:, 200] == 1))
        paid |= set(rewards)
    assert paid == {-1, 0, 1} and len(envs.return_queue) > 16


def test_the_opponent_plays_its_games_in_one_call():
    sizes = []

    def opponent(boards, rolls):
        sizes.append(len(boards))
        return GreedyAgent()(boards, rolls)

    envs = gymnasium.make_vec(NAME, 64, opponent=opponent)
    envs.reset(seed=1)
    assert len(sizes) == 1 and 16 < sizes[0] < 48


def test_a_batch_of_one_is_the_single_environment():
    one, envs = gymnasium.make(NAME, opponent=BotAgent()), gymnasium.make_vec(NAME, 1, opponent=BotAgent())
    one.reset(seed=4)
    info = envs.reset(seed=4)[1]
    for _ in range(20):
        action = first_allowed(info)
        seen, *_, info = envs.step(action)
        assert np.array_equal(seen[0], one.step(action[0])[0])


def test_the_start_of_a_reset_holds_until_the_next():
    envs = gymnasium.make_vec(NAME, 4)
    info = envs.reset(seed=1, options={"start": GAMMON})[1]
    for reward in 2, 0, 2:
        _, rewards, _, _, info = envs.step(first_allowed(info))
        assert (rewards == reward).all()
    assert not envs.reset()[0][:, 200:202].any()


def test_misuse_is_named():
    with pytest.raises(InputError, match="autoreset_mode"):
        gymnasium.make_vec(NAME, 2, autoreset_mode="Disabled")
    envs = gymnasium.make_vec(NAME, 2)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step([0, 0])
    with pytest.raises(InputError, match="only the option 'start'"):
        envs.reset(options={"reset_mask": np.ones(2, bool)})
    envs.reset()
    for actions in [0], [0, ACTIONS], [0, -1], [0.0, 1.0]:
        with pytest.raises(InputError):
            envs.step(actions)
