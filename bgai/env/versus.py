"""Episodes of a learner against an opponent, in a batch. Gymnasium's single environment is a batch of one."""

from collections.abc import Mapping
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bgai.arena import Agent, BotAgent, CubePlayer, GreedyAgent, RandomAgent
from bgai.arena.contests import ask
from bgai.arena.games import checked_plays
from bgai.env.actions import PASS, ROLL, apply, known_actions
from bgai.env.episodes import ILLEGAL_REWARD, Episodes
from bgai.env.starts import Starts
from bgai.errors import InputError
from bgai.game.errors import quoted
from bgai.game.state import Act, Flags, Numbers

Opponent = str | PathLike | Agent | CubePlayer

_OPPONENTS = {"random": RandomAgent, "greedy": GreedyAgent, "shipped": BotAgent}


class Versus(Episodes):
    """Between calls, the learner is to act in every episode that is `running`."""

    def __init__(
        self,
        count: int,
        opponent: Opponent,
        render_mode: str | None,
        cube: bool | None,
        length: int | None,
        start: Starts,
    ) -> None:
        super().__init__(count, render_mode, cube, length, start)
        self._opponent: Any = _agent(opponent)
        self._knows_cube = isinstance(self._opponent, CubePlayer)
        self.running: Flags = np.zeros(count, bool)
        self.seats: Numbers = np.zeros(count, np.int64)  # the learner's: 0, or whoever must act in a situation

    def begin(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        super().begin(seed, options)
        self._reseed_opponent()
        self.restart(np.ones(len(self), bool))

    def restart(self, chosen: Flags) -> None:
        while chosen.any():  # from a position, the opponent may win before the learner has a move
            self._state = self._state.put(chosen, self._new_games(int(chosen.sum())))
            self._used = self._used * ~chosen
            self._changed()
            self.seats = np.where(chosen, self.player * self._starts.whole, self.seats)
            self.running = self.running | chosen
            self._answer()
            chosen = chosen & ~self.running

    def copy(self, seed: int | None = None) -> Self:
        other = super().copy(seed)
        if hasattr(self._opponent, "reseed"):  # its random choices are part of the future too
            other._opponent = deepcopy(self._opponent)
            other._reseed_opponent()
        return other

    def action_masks(self) -> Flags:
        """[N, ACTIONS]. An ended episode allows a pass, so that a masked policy always has something to draw."""
        masks = self.mask & self.running[:, None]
        masks[:, PASS] |= ~self.running
        return masks

    def play(self, actions: ArrayLike) -> tuple[NDArray[np.float64], Flags, Flags]:
        """The learner's rewards, which episodes have just ended, and which of those by an action outside the mask."""
        given = known_actions(actions, len(self))
        was_running = self.running
        illegal = was_running & ~self.mask[np.arange(len(self)), given]
        self.running = was_running & ~illegal
        acts, after, self._used = apply(self._state, self._used, np.where(self.running, given, ROLL))  # moves nothing
        self._advance(acts * self.running, after)
        self._answer()
        rewards = np.where(illegal, ILLEGAL_REWARD, self.results * (1 - 2 * self.seats) * was_running)
        return rewards, was_running & ~self.running, illegal

    def _answer(self) -> None:
        while (turns := self.running & ~self.over & (self.player != self.seats)).any():
            self._let_opponent_act(turns)
        self.running = self.running & ~self.over

    def _let_opponent_act(self, turns: Flags) -> None:
        """A whole play, or an answer about the cube. As in a duel, a plain agent never doubles and always takes."""
        state, opponent = self._state, self._opponent
        acts = np.where(state.rolled, Act.PLAY, np.where(state.doubled, Act.TAKE, Act.ROLL)) * turns
        if self._knows_cube and (asked := acts == Act.TAKE).any():
            acts[asked] = np.where(ask(opponent, "takes", state.take(asked)), Act.TAKE, Act.DROP)
        if self._knows_cube and (asked := acts == Act.ROLL).any():
            acts[asked] = np.where(ask(opponent, "doubles", state.take(asked)), Act.DOUBLE, Act.ROLL)
        after = state.boards.copy()
        if (asked := acts == Act.PLAY).any():
            plain = callable(opponent) and not state.rules.has_cube and not state.rules.length
            if self._knows_cube and not plain:
                answer = ask(opponent, "plays", state.take(asked))
            else:
                answer = opponent(state.boards[asked], state.dice[asked])
            after[asked] = checked_plays(state.boards[asked], state.dice[asked], answer)
        self._advance(acts, after)

    def _reseed_opponent(self) -> None:
        if hasattr(self._opponent, "reseed"):
            self._opponent.reseed(int(self._choices.integers(2**63)))


def _agent(opponent: Opponent) -> Agent | CubePlayer:
    if isinstance(opponent, str) and opponent in _OPPONENTS:
        return _OPPONENTS[opponent]()
    if isinstance(opponent, str | PathLike):
        if (path := Path(opponent).expanduser()).exists():
            return BotAgent(path)
    elif callable(opponent) or isinstance(opponent, CubePlayer):
        return opponent
    raise InputError(f"the opponent {quoted(opponent)} is neither {', '.join(_OPPONENTS)}, a checkpoint nor an agent")
