"""One learner against an opponent who is part of the environment: in one game, or in many at once."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bgai.env.actions import ACTIONS
from bgai.env.episodes import METADATA
from bgai.env.observations import HIGHEST, OBSERVATION_SIZE, Observations
from bgai.env.starts import Starts
from bgai.env.versus import Opponent, Versus
from bgai.errors import InputError
from bgai.extras import needing
from bgai.game.state import Flags

with needing("rl"):
    import gymnasium
    from gymnasium.vector import AutoresetMode
    from gymnasium.vector.utils import batch_space

_AUTORESET_MODES = AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP


class GymnasiumEnv(gymnasium.Env):
    """`opponent` is "random", "greedy", "shipped", a checkpoint, or any agent of the arena."""

    metadata = METADATA

    def __init__(
        self,
        opponent: Opponent = "random",
        *,
        cube: bool | None = None,
        length: int | None = None,
        start: Starts = "standard",
        render_mode: str | None = None,
    ) -> None:
        self._games = Versus(1, opponent, render_mode, cube, length, start)
        self.render_mode = render_mode
        self.observation_space, self.action_space = _spaces()

    def action_masks(self) -> Flags:
        """[ACTIONS] those allowed now."""
        return self._games.action_masks()[0]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, dict]:
        super().reset(seed=seed)
        self._games.begin(seed, options)
        return self._report()

    def step(self, action: int) -> tuple[Observations, float, bool, bool, dict]:
        if not self._games.running[0]:
            raise gymnasium.error.ResetNeeded("no game is running: call reset")
        if not self.action_space.contains(action):
            raise InputError(f"an action is a whole number from 0 to {ACTIONS - 1}, not {action!r}")
        rewards, ended, illegal = self._games.play([int(action)])
        seen, info = self._report()
        return seen, float(rewards[0]), bool(ended[0]), False, info | {"illegal": bool(illegal[0])}

    def render(self) -> Any:
        return self._games.frame(0, int(self._games.seats[0]))

    def _report(self) -> tuple[Observations, dict]:
        if self.render_mode == "human":
            self.render()
        mask = self.action_masks().astype(np.int8)  # the type that `Discrete.sample` takes
        return self._games.seen_by(self._games.seats)[0], {"action_mask": mask}


class GymnasiumVectorEnv(gymnasium.vector.VectorEnv):
    """`num_envs` of `GymnasiumEnv`'s games in one batch, in which the opponent too plays them all at once."""

    def __init__(
        self,
        num_envs: int,
        opponent: Opponent = "random",
        *,
        cube: bool | None = None,
        length: int | None = None,
        start: Starts = "standard",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        if autoreset_mode not in (*_AUTORESET_MODES, *(mode.value for mode in _AUTORESET_MODES)):
            raise InputError(f"autoreset_mode is 'NextStep' or 'SameStep', not {autoreset_mode!r}")
        self._games = Versus(num_envs, opponent, render_mode, cube, length, start)
        self._was_reset = False
        self.num_envs = num_envs
        self.render_mode = render_mode
        self.metadata = METADATA | {"autoreset_mode": AutoresetMode(autoreset_mode)}
        self.single_observation_space, self.single_action_space = _spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def action_masks(self) -> Flags:
        """[N, ACTIONS] those allowed now."""
        return self._games.action_masks()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, dict]:
        self._games.begin(seed, options)
        super().reset(seed=seed)
        self._was_reset = True
        return self._report()

    def step(self, actions: ArrayLike) -> tuple[Observations, NDArray, Flags, Flags, dict]:
        if not self._was_reset:
            raise gymnasium.error.ResetNeeded("no game is running: call reset")
        games = self._games
        rewards, ended, illegal = games.play(actions)
        extra = _infos(np.ones_like(ended), illegal=illegal)
        if self.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP:
            games.restart(~games.running & ~ended)
        elif ended.any():
            last = np.fromiter(games.seen_by(games.seats), object)
            final_info = _infos(ended, illegal=illegal)
            extra |= _infos(ended, final_obs=np.where(ended, last, np.array(None)), final_info=final_info)
            games.restart(ended)
        seen, infos = self._report()
        return seen, rewards, ended, np.zeros_like(ended), infos | extra

    def render(self) -> Any:
        return tuple(self._games.frame(row, seat) for row, seat in enumerate(self._games.seats.tolist()))

    def _report(self) -> tuple[Observations, dict]:
        if self.render_mode == "human":
            self.render()
        infos = _infos(np.ones(self.num_envs, bool), action_mask=self.action_masks().astype(np.int8))
        return self._games.seen_by(self._games.seats), infos


def _spaces() -> tuple[gymnasium.Space, gymnasium.Space]:
    return gymnasium.spaces.Box(0, HIGHEST, (OBSERVATION_SIZE,), np.float32), gymnasium.spaces.Discrete(ACTIONS)


def _infos(present: Flags, **entries: Any) -> dict[str, Any]:
    """Gymnasium's form for a batch: beside each entry, "_NAME" tells which games have it."""
    return entries | {f"_{name}": present.copy() for name in entries}
