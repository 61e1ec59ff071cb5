"""Money games or whole matches that stay ended until they are begun again: what the adapters share."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bgai.env.batched import Env
from bgai.env.observations import Observations, observe
from bgai.env.starts import StartPool, Starts
from bgai.errors import InputError
from bgai.game.drawings.picture import situation_picture
from bgai.game.drawings.text import board_text
from bgai.game.errors import quoted
from bgai.game.state import Flags, Numbers, State
from bgai.rules import Rolls

Frame = str | NDArray[np.uint8] | None

ILLEGAL_REWARD = -1.0  # as in PettingZoo's board games, where it also ends the episode
PLAYERS = ("player_0", "player_1")
RENDER_MODES = ["ansi", "human", "rgb_array"]
METADATA = {"render_modes": RENDER_MODES, "render_fps": 1}


class Episodes(Env):
    def __init__(
        self, count: int, render_mode: str | None, cube: bool | None, length: int | None, start: Starts
    ) -> None:
        if render_mode not in (None, *RENDER_MODES):
            raise InputError(f"render_mode is one of {', '.join(RENDER_MODES)}, not {render_mode!r}")
        super().__init__(count, cube=cube, length=length, start=start)
        self._render_mode = render_mode
        self._usual_starts = self._starts

    def begin(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        """An adapter's `reset`. The option "start" holds until the next one."""
        options = options or {}
        if not isinstance(options, Mapping) or set(options) - {"start"}:
            raise InputError(f"reset takes only the option 'start', not {quoted(options)}")
        rules = self._usual_starts.games.rules
        self._starts = StartPool.of(options["start"], rules.has_cube, rules.length) if options else self._usual_starts
        self.reset(seed)

    @property
    def over(self) -> Flags:
        return self._state.over

    @property
    def results(self) -> Numbers:
        """[N] for player 0: the points of a money game, ±1 for a match, and 0 until the end."""
        return np.sign(self._state.points) if self._state.rules.length else self._state.points

    def seen_by(self, players: Numbers) -> Observations:
        return observe(self._state, self._used, players)

    def frame(self, row: int, bottom: int = 0) -> Frame:
        """In the middle of a turn, it shows the checkers as they stand with the whole roll."""
        now = self._state.take(slice(row, row + 1)).situations()[0]
        if self._render_mode == "rgb_array":
            return np.array(situation_picture(now, bottom))
        text = board_text(now, bottom=bottom, names=PLAYERS).plain
        if self._render_mode == "human":
            print(text)
        return text if self._render_mode == "ansi" else None

    def _go_on(self, rows: NDArray, ended: State, given: Rolls | None) -> None:
        if (goes_on := ~ended.match_over).any():
            super()._go_on(rows[goes_on], ended.take(goes_on), given)
