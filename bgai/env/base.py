"""What every environment adds to the batched game state: dice, starts, rewards, restarts and copies."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bgai.env.observations import Observations, observe
from bgai.env.starts import StartPool, Starts
from bgai.errors import InputError
from bgai.game import MAX_LENGTH
from bgai.game.state import Act, Flags, Numbers, State, next_games, step
from bgai.rules import Boards, Rolls, throw, throw_opening
from bgai.rules.arrays import read_only
from bgai.rules.dice import as_rolls

Rewards = NDArray[np.float32]

MAX_BATCH = 1_000_000
_COPY_KEY = (2,)  # `reset(seed)` takes the seed's children 0 and 1, so a copy with that seed still has other dice


class BaseEnv:
    """`count` games at once. A finished one is replaced by the next of its match, or by a new one.

    `length` is that of a match, or 0 for money. `start` is "standard", "nackgammon", or what to draw from: positions
    (IDs, `Position`s or an array of boards), at which a coin decides who begins, or whole `Situation`s. Unless these
    say otherwise, the default is money play without the cube.
    """

    # Arrays are replaced and never written to, so that copies can share them.
    _observations: Observations | None  # made when asked for

    def __init__(
        self,
        count: int,
        *,
        seed: int | None = None,
        cube: bool | None = None,
        length: int | None = None,
        start: Starts = "standard",
    ) -> None:
        _check_number("the number of games", count, 1, MAX_BATCH)
        if length is not None:
            _check_number("the match length (0 is money play)", length, 0, MAX_LENGTH)
        self._count = int(count)
        self._starts = StartPool.of(start, cube, None if length is None else int(length))
        self._dice, self._choices = np.random.default_rng().spawn(2)
        self.reset(seed)

    def __len__(self) -> int:
        return self._count

    def reset(self, seed: int | None = None) -> None:
        """Begin every game, and match, anew. Without a seed the dice go on from where they are."""
        if seed is not None:
            self._dice, self._choices = _generator(seed).spawn(2)
        self._used = np.zeros(len(self), np.int64)
        self._match_rewards: Rewards = np.zeros(len(self), np.float32)
        self._state = self._new_games(len(self))
        self._changed()

    def copy(self, seed: int | None = None) -> Self:
        """The same games, with dice of their own from here on. This environment's dice stay as they would have been.

        Without a seed each copy gets other dice, which follow from this environment's seed.
        """
        source = self._dice if seed is None else _generator(seed, _COPY_KEY)
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        other._dice, other._choices = source.spawn(2)
        return other

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: dict) -> Self:
        return self.copy()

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
        return read_only(self._observations)

    @property
    def match_rewards(self) -> Rewards:
        """[N] ±1 for the player who acted, where the last step won or lost a match."""
        return read_only(self._match_rewards)

    def _changed(self) -> None:
        self._observations = None

    def _advance(self, acts: Numbers, after: Boards, dice: ArrayLike | None = None) -> tuple[Rewards, Flags]:
        """One `Act` in each game. `after` is every game's next board, whatever its act."""
        given = None if dice is None else as_rolls(dice, len(self))
        actors = self.player
        state = self._state._replace(boards=after)
        if acts.any():
            state = step(state, acts, after, throw(self._dice, len(self)) if given is None else given)
        self._state = state
        rewards, self._match_rewards = np.zeros((2, len(self)), np.float32)
        if len(rows := np.flatnonzero(state.over)):
            ended = state.take(rows)
            rewards[rows] = ended.points * (1 - 2 * actors[rows])
            if state.rules.length:
                self._match_rewards[rows] = np.sign(rewards[rows]) * ended.match_over
            self._go_on(rows, ended, given)
        self._changed()
        return rewards, state.over

    def _go_on(self, rows: NDArray, ended: State, given: Rolls | None) -> None:
        """Follow the games that have `ended`, in `rows`, with new ones."""
        games = next_games(ended, self._dice.integers(2, size=len(rows)))
        games = self._begun(games, ended.match_over, None if given is None else given[rows])
        self._state = self._state.put(rows, games)

    def _new_games(self, count: int) -> State:
        games = State.of(self._starts.games.rules, count)._replace(player=self._dice.integers(2, size=count))
        return self._begun(games, np.ones(count, bool), None)

    def _begun(self, games: State, anew: Flags, given: Rolls | None) -> State:
        """`games` at their starts, with their first dice. A `given` double cannot open a game, and is thrown again."""
        games = self._starts.dealt(games, anew, self._dice)
        opening = games.opening
        dice = np.empty_like(games.dice)
        dice[opening] = throw_opening(self._dice, int(opening.sum()))
        if not opening.all():
            dice[~opening] = throw(self._dice, int((~opening).sum()))
        if given is not None:
            dice = np.where((opening & (given[:, 0] == given[:, 1]))[:, None], dice, given)
        return step(games, Act.WAIT, dice=dice)


def _generator(seed: int, key: tuple[int, ...] = ()) -> np.random.Generator:
    _check_number("the seed", seed, 0, np.inf)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def _check_number(name: str, number: object, least: int, most: float) -> None:
    if not isinstance(number, Integral) or not least <= int(number) <= most:
        limit = "or more" if most == np.inf else f"to {most:,}"
        raise InputError(f"{name} must be a whole number, {least} {limit}, not {number!r}")
