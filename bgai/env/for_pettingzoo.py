"""Two players, as in PettingZoo's own board games."""

from typing import Any

import numpy as np

from bgai.env.actions import ACTIONS
from bgai.env.episodes import ILLEGAL_REWARD, METADATA, PLAYERS, Episodes, Frame
from bgai.env.observations import HIGHEST, OBSERVATION_SIZE
from bgai.env.starts import Starts
from bgai.extras import needing

with needing("rl"):
    from gymnasium import spaces
    from pettingzoo import AECEnv
    from pettingzoo.utils import wrappers

_API_TEST_OPTIONS = {"options": 1}  # PettingZoo's own check requires that `reset` takes these


def wrapped(**options: Any) -> AECEnv:
    env = wrappers.TerminateIllegalWrapper(PettingZooEnv(**options), illegal_reward=ILLEGAL_REWARD)
    return wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(env))


class PettingZooEnv(AECEnv):
    """A player stays selected until he has played his whole roll."""

    metadata = METADATA | {"name": "backgammon_v0", "is_parallelizable": False}

    def __init__(
        self,
        *,
        cube: bool | None = None,
        length: int | None = None,
        start: Starts = "standard",
        render_mode: str | None = None,
    ) -> None:
        super().__init__()
        self._episode = Episodes(1, render_mode, cube, length, start)
        self.render_mode = render_mode
        self.possible_agents = list(PLAYERS)
        self.action_spaces = {agent: spaces.Discrete(ACTIONS) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, HIGHEST, (OBSERVATION_SIZE,), np.float32),
                action_mask=spaces.Box(0, 1, (ACTIONS,), np.int8),
            )
            for agent in self.possible_agents
        }

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._episode.begin(seed, None if options == _API_TEST_OPTIONS else options)
        self.agents = list(self.possible_agents)
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))
        self.infos: dict[str, dict] = {agent: {} for agent in self.agents}
        self._select()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        acts = agent == self.agent_selection and not self.terminations.get(agent, True)
        return {
            "observation": self._episode.seen_by(np.array([self.possible_agents.index(agent)]))[0],
            "action_mask": (self._episode.mask[0] & acts).astype(np.int8),
        }

    def step(self, action: int | None) -> None:
        if self.terminations[self.agent_selection] or self.truncations[self.agent_selection]:
            self._was_dead_step(action)
            return
        self._episode.step(np.array([action]))
        if result := float(self._episode.results[0]):
            self.rewards = dict(zip(self.agents, (result, -result), strict=True))
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()
        self._select()

    def render(self) -> Frame:
        return self._episode.frame(0)

    def close(self) -> None:
        """Nothing is held open."""

    def _select(self) -> None:
        self.agent_selection = self.possible_agents[self._episode.player[0]]
        if self.render_mode == "human":
            self.render()
