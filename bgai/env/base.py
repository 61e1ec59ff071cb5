"""What every environment adds to the batched game state: dice, starts, rewards and restarts."""

from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from bgai.env.observations import Observations, observe
from bgai.env.starts import Starts, read_starts
from bgai.errors import InputError
from bgai.game import MAX_LENGTH, Rules
from bgai.game.state import Flags, Numbers, State, next_games, step
from bgai.rules import Boards, throw, throw_opening

Rewards = NDArray[np.float32]

MAX_BATCH = 1_000_000


class BaseEnv:
    """`count` games at once. A finished one is replaced by the next of its match, or by a new one.

    `length` is that of a match, or 0 for money. `start` is "standard", "nackgammon", or positions to draw from: IDs,
    `Position`s or an array of boards. A coin decides who begins.
    """

    _observations: Observations | None  # made when asked for

    def __init__(
        self, count: int, *, seed: int | None = None, cube: bool = False, length: int = 0, start: Starts = "standard"
    ) -> None:
        _check_number("the number of games", count, 1, MAX_BATCH)
        _check_number("the match length (0 is money play)", length, 0, MAX_LENGTH)
        self._count, self._rules = int(count), Rules(int(length), cube).first_situation((0, 0), crawford=False)
        self._starts, self._opening = read_starts(start)
        self._dice, self._choices = np.random.default_rng().spawn(2)
        self.reset(seed)

    def __len__(self) -> int:
        return self._count

    def reset(self, seed: int | None = None) -> None:
        """Begin every game, and match, anew. Without a seed the dice go on from where they are."""
        if seed is not None:
            _check_number("the seed", seed, 0, np.inf)
            self._dice, self._choices = np.random.default_rng(seed).spawn(2)
        self._used = np.zeros(len(self), np.int64)
        self.match_rewards: Rewards = np.zeros(len(self), np.float32)  # ±1 where the last step won or lost a match
        self._ended = self._state = State.of(self._rules, len(self))
        self._state = self._begun(self._state._replace(player=self._starters(len(self))), np.arange(len(self)))
        self._changed()

    @property
    def player(self) -> Numbers:
        """[N] who acts next, 0 or 1."""
        return self._state.to_act

    @property
    def boards(self) -> Boards:
        """[N, 32] the checkers as they stand, seen by the player on roll. A doubler still is."""
        return self._state.boards.copy()

    @property
    def observations(self) -> Observations:
        """[N, OBSERVATION_SIZE] seen by `player`."""
        if self._observations is None:
            self._observations = observe(self._state, self._used, self.player)
        return self._observations

    def _changed(self) -> None:
        self._observations = None

    def _advance(self, acts: Numbers, after: Boards) -> tuple[Rewards, Flags]:
        """One `Act` in each game. `after` is every game's next board, whatever its act."""
        actors, state = self.player, self._state._replace(boards=after)
        if acts.any():
            state = step(state, acts, after, throw(self._dice, len(self)))
        self._ended = self._state = state  # before any restart
        (rewards, self.match_rewards), done = np.zeros((2, len(self)), np.float32), state.over
        if len(rows := np.flatnonzero(done)):
            ended = state.take(rows)
            rewards[rows] = ended.points * (1 - 2 * actors[rows])
            if state.rules.length:
                self.match_rewards[rows] = np.sign(rewards[rows]) * ended.match_over
            self._state = self._begun(next_games(state, self._starters(len(rows))), rows)
        self._changed()
        return rewards, done

    def _starters(self, count: int) -> Numbers:
        return self._dice.integers(2, size=count)

    def _begun(self, state: State, rows: NDArray) -> State:
        """Set up the new games in `rows` of a state that nobody else holds yet, and throw their first dice."""
        state.boards[rows] = self._starts[self._dice.integers(len(self._starts), size=len(rows))]
        state.opening[rows] = self._opening
        dice = (throw_opening if self._opening else throw)(self._dice, len(rows))
        state.dice[rows] = dice if self._opening else dice * ~state.may_double[rows, None]
        return state


def _check_number(name: str, number: object, least: int, most: float) -> None:
    if not isinstance(number, Integral) or not least <= int(number) <= most:
        limit = "or more" if most == np.inf else f"to {most:,}"
        raise InputError(f"{name} must be a whole number, {least} {limit}, not {number!r}")
