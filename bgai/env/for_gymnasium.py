"""One learner against an opponent who is part of the environment."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from bgai.arena import Agent, BotAgent, CubePlayer, GreedyAgent, RandomAgent
from bgai.env.actions import ACTIONS
from bgai.env.episode import ILLEGAL_REWARD, RENDER_MODES, Episode
from bgai.env.observations import HIGHEST, OBSERVATION_SIZE, Observations
from bgai.env.starts import Starts
from bgai.errors import InputError
from bgai.extras import needing
from bgai.game.errors import quoted
from bgai.game.state import Flags

with needing("rl"):
    import gymnasium

_OPPONENTS = {"random": RandomAgent, "greedy": GreedyAgent, "shipped": BotAgent}


class GymnasiumEnv(gymnasium.Env):
    """The learner is player 0. `opponent` is "random", "greedy", "shipped", a checkpoint, or any agent of the arena."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        opponent: str | PathLike | Agent | CubePlayer = "random",
        *,
        cube: bool = False,
        length: int = 0,
        start: Starts = "standard",
        render_mode: str | None = None,
    ) -> None:
        self.render_mode, self._episode = render_mode, Episode(cube, length, start, render_mode)
        self.opponent, self._running = _agent(opponent), False
        self.observation_space = gymnasium.spaces.Box(0, HIGHEST, (OBSERVATION_SIZE,), np.float32)
        self.action_space = gymnasium.spaces.Discrete(ACTIONS)

    def action_masks(self) -> Flags:
        """[ACTIONS] those allowed now."""
        return self._episode.mask[0] & self._running

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, dict]:
        super().reset(seed=seed)
        if hasattr(self.opponent, "reseed"):
            self.opponent.reseed(int(self.np_random.integers(2**63)))
        self._running = False
        while not self._running:  # from a given start, the opponent may win before the learner has a move
            self._episode.reset(int(self.np_random.integers(2**63)))
            self._answer()
        return self._episode.seen_by(0), self._info()

    def step(self, action: int) -> tuple[Observations, float, bool, bool, dict]:
        if not self._running:
            raise gymnasium.error.ResetNeeded("no game is running: call reset")
        if not self.action_space.contains(action):
            raise InputError(f"an action is a whole number from 0 to {ACTIONS - 1}, not {action!r}")
        if illegal := not self._episode.mask[0, action]:
            self._running = False
        else:
            self._episode.step(np.array([action]))
            self._answer()
        reward = ILLEGAL_REWARD if illegal else self._episode.result
        return self._episode.seen_by(0), reward, not self._running, False, self._info() | {"illegal": illegal}

    def render(self) -> Any:
        return self._episode.render()

    def _answer(self) -> None:
        while not self._episode.result and self._episode.player[0] == 1:
            self._episode.let_act(self.opponent)
        self._running = not self._episode.result
        if self.render_mode == "human":
            self.render()

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.action_masks().astype(np.int8)}  # the type that `Discrete.sample` takes


def _agent(opponent: str | PathLike | Agent | CubePlayer) -> Agent | CubePlayer:
    if isinstance(opponent, str) and opponent in _OPPONENTS:
        return _OPPONENTS[opponent]()
    if isinstance(opponent, str | PathLike):
        if (path := Path(opponent).expanduser()).exists():
            return BotAgent(path)
    elif callable(opponent) or isinstance(opponent, CubePlayer):
        return opponent
    raise InputError(f"the opponent {quoted(opponent)} is neither {', '.join(_OPPONENTS)}, a checkpoint nor an agent")
