"""One game, or one match, from its start to its end: what the adapters for other libraries share."""

import numpy as np

from bgai.arena.agents import Agent, CubePlayer
from bgai.arena.games import checked_plays
from bgai.env.batched import Env
from bgai.env.observations import Observations, observe
from bgai.env.starts import Starts
from bgai.errors import InputError
from bgai.game.drawings.text import board_text
from bgai.game.state import Act, State

ILLEGAL_REWARD = -1.0  # as in PettingZoo's board games, where it also ends the episode
PLAYERS = ("player_0", "player_1")
RENDER_MODES = ["ansi", "human"]


class Episode(Env):
    def __init__(self, cube: bool, length: int, start: Starts, render_mode: str | None) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise InputError(f"render_mode is {' or '.join(RENDER_MODES)}, not {render_mode!r}")
        self._render_mode = render_mode
        super().__init__(1, cube=cube, length=length, start=start)

    @property
    def result(self) -> float:
        """For player 0: the points of a money game, ±1 for a match, and 0 until the end."""
        if not self._ended.level[0] or not self._ended.match_over[0]:
            return 0.0
        return float(np.sign(self._ended.points[0]) if self._rules.length else self._ended.points[0])

    def seen_by(self, player: int) -> Observations:
        return observe(self._shown, self._used, np.array([player]))[0]

    def let_act(self, agent: Agent | CubePlayer) -> None:
        """A whole play, or an answer about the cube. As in a duel, a plain agent never doubles and always takes."""
        state, after = self._state, self._state.boards
        plain = callable(agent) and not self._rules.has_cube and not self._rules.length
        thinker = agent if not plain and isinstance(agent, CubePlayer) else None
        if state.rolled[0]:
            answer = thinker.plays(state.situations()) if thinker else agent(state.boards, state.dice)  # type: ignore[operator]
            act, after = Act.PLAY, checked_plays(state.boards, state.dice, answer)
        elif state.doubled[0]:
            act = Act.TAKE if not thinker or thinker.takes(state.situations())[0] else Act.DROP
        else:
            act = Act.DOUBLE if thinker and thinker.doubles(state.situations())[0] else Act.ROLL
        self._advance(np.array([act]), after)

    def render(self) -> str | None:
        """In the middle of a turn, it shows the checkers as they stand with the whole roll."""
        text = board_text(self._shown.situations()[0], bottom=0, names=PLAYERS).plain
        if self._render_mode == "human":
            print(text)
        return text if self._render_mode == "ansi" else None

    @property
    def _shown(self) -> State:
        return self._ended if self.result else self._state
