"""A policy that moves one checker at a time, as a player for the arena."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bgai.arena.agents import Agent
from bgai.env.actions import DOUBLE, TAKE, allowed, apply, checked_actions
from bgai.env.observations import Observations, observe
from bgai.errors import InputError
from bgai.game import Situation
from bgai.game.state import Act, Flags, Numbers, State
from bgai.rules import Boards, Rolls, checked_turns
from bgai.rules.arrays import as_array

Policy = Callable[[Observations, Flags], ArrayLike]


def as_agent(policy: Policy | Any, *, cube: bool = True) -> Agent:
    """A player for `duel`, `duel_with_cube` and `play_matches`.

    `policy(observations, mask)` gives [N] actions, or [N, ACTIONS] scores of which the best allowed is taken. A model
    of sb3-contrib will do as it is. For one trained without the cube, `cube=False` never doubles and always takes.
    """
    if not callable(policy) and not hasattr(policy, "predict"):
        raise InputError(f"a policy is a function of observations and a mask, not a {type(policy).__name__}")
    return _CubePolicyAgent(policy) if cube else _PolicyAgent(policy)


class _PolicyAgent:
    def __init__(self, policy: Policy | Any) -> None:
        self.policy = policy

    def __call__(self, boards: Boards, rolls: Rolls) -> Boards:
        boards, rolls = checked_turns(boards, rolls)
        return self._plays(State.cubeless(boards)._replace(dice=rolls))

    def _plays(self, state: State) -> Boards:
        played, rows = np.empty_like(state.boards), np.arange(len(state.boards))
        used = np.zeros(len(rows), np.int64)
        while len(rows):
            acts, after, used = apply(state, used, self._actions(state, used))
            played[rows], goes_on = after, acts == Act.WAIT
            rows, used, state = rows[goes_on], used[goes_on], state._replace(boards=after).take(goes_on)
        return played

    def _actions(self, state: State, used: Numbers) -> Numbers:
        observations, mask = observe(state, used, state.to_act), allowed(state, used)
        if hasattr(self.policy, "predict"):
            answer = self.policy.predict(observations, action_masks=mask.copy(), deterministic=True)[0]
        else:
            answer = self.policy(observations, mask.copy())
        given = as_array(answer.detach().cpu() if hasattr(answer, "detach") else answer)
        if given.ndim == 2:
            if given.shape != mask.shape:
                raise InputError(f"expected scores of shape {mask.shape}, one for each action, not {given.shape}")
            if np.isnan(given[mask]).any():
                raise InputError("the policy's score for an allowed action is not a number (NaN)")
            given = np.where(mask, np.nan_to_num(given), -np.inf).argmax(axis=1)
        return checked_actions(given, mask)


class _CubePolicyAgent(_PolicyAgent):
    def plays(self, situations: Sequence[Situation]) -> Boards:
        return self._plays(State.of_each(situations))

    def doubles(self, situations: Sequence[Situation]) -> list[bool]:
        return self._chooses(DOUBLE, situations)

    def takes(self, situations: Sequence[Situation]) -> list[bool]:
        return self._chooses(TAKE, [now.replace(doubled=True) for now in situations])

    def _chooses(self, action: int, situations: Sequence[Situation]) -> list[bool]:
        return (self._actions(State.of_each(situations), np.zeros(len(situations), np.int64)) == action).tolist()
