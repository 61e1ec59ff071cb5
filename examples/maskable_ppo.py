"""A policy that moves one checker at a time, learned by sb3-contrib's MaskablePPO in Gymnasium's vector environment.

pip install ".[rl]" sb3-contrib
python examples/maskable_ppo.py
tensorboard --logdir runs/ppo-example
"""

import argparse
import time

import gymnasium
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

from bgai.arena import GreedyAgent, RandomAgent, duel
from bgai.env import as_agent

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--steps", type=int, default=200_000, help="checkers to move while learning")
parser.add_argument("--opponent", default="random", help="random, greedy, shipped or a checkpoint")
parser.add_argument("--test-games", type=int, default=2000, help="games against each baseline at the end")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--out", default="runs/ppo-example", help="folder for TensorBoard and the model")
args = parser.parse_args()

torch.set_num_threads(1)


class ForStableBaselines(VecEnv):
    """Stable-Baselines3 has a vector interface of its own. Its `make_vec_env` works too, but steps games one by one."""

    def __init__(self, envs):
        self.envs = envs
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self):
        return self.envs.reset(seed=args.seed)[0]

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, ended, _, _ = self.envs.step(self.actions)
        return observations, rewards, ended, [{} for _ in ended]

    def env_method(self, method_name, *arguments, indices=None):
        return getattr(self.envs, method_name)(*arguments)  # MaskablePPO asks for action_masks

    def get_attr(self, attr_name, indices=None):
        return [getattr(self.envs, attr_name)] * self.num_envs

    def set_attr(self, attr_name, value, indices=None):
        setattr(self.envs, attr_name, value)

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False] * self.num_envs

    def close(self):
        self.envs.close()


envs = gymnasium.make_vec("bgai.env:bgai/Backgammon-v0", 64, opponent=args.opponent, autoreset_mode="SameStep")
model = MaskablePPO(
    "MlpPolicy",
    VecMonitor(ForStableBaselines(envs)),
    n_steps=32,
    batch_size=256,
    n_epochs=4,
    learning_rate=1e-3,
    gamma=1.0,  # a point is worth the same however long the game lasts
    gae_lambda=0.9,
    seed=args.seed,
    tensorboard_log=args.out,
    device="cpu",
)
model.learn(args.steps)
model.save(f"{args.out}/model.zip")
print(f"Learned from {model.num_timesteps:,} steps in {time.process_time():.0f} CPU seconds.")

agent = as_agent(model, cube=False)  # it has never met the cube
for name, opponent in ("random", RandomAgent()), ("greedy", GreedyAgent()):
    result = duel(agent, opponent, args.test_games)
    wins = result.raw.win_rate
    print(f"Against {name} in {result.games:,} games: wins {wins.mean:.1%} (95%: {wins.low:.1%} to {wins.high:.1%})")
