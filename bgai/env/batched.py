"""The two ways to act in a batch of games: one checker at a time, or a whole play at once."""

import numpy as np
from numpy.typing import ArrayLike

from bgai.engine.choice import best_of
from bgai.env.actions import allowed, apply, checked_actions, random_actions, whole_numbers
from bgai.env.base import BaseEnv, Rewards
from bgai.errors import InputError
from bgai.game import IllegalPlayError, Situation
from bgai.game.state import Act, Flags, Numbers, State
from bgai.rules import Boards, Offsets, Rolls, legal_plays
from bgai.rules.arrays import as_array, read_only


class Env(BaseEnv):
    """For policy learners: each step moves one checker by one die, or passes, or answers about the cube."""

    _mask: Flags | None

    @property
    def mask(self) -> Flags:
        """[N, ACTIONS] the actions allowed. There is always one."""
        if self._mask is None:
            self._mask = allowed(self._state, self._used)
        return read_only(self._mask)

    def sample(self) -> Numbers:
        """[N] allowed actions, at random. Asking does not change the dice."""
        return random_actions(self.mask, self._choices)

    def step(self, actions: ArrayLike, dice: ArrayLike | None = None) -> tuple[Rewards, Flags]:
        """The points that each player who acted has won, and whether his game ended. A refusal changes nothing.

        `dice` [N, 2] are what each game throws next, if it throws in this step.
        """
        acts, after, used = apply(self._state, self._used, checked_actions(actions, self.mask))
        outcome = self._advance(acts, after, dice)
        self._used = used
        return outcome

    def _changed(self) -> None:
        super()._changed()
        self._mask = None


class PlayEnv(BaseEnv):
    """For value learners: game i chooses one of the options from `offsets[i]` up to `offsets[i + 1]`.

    An option is the board `after` a legal play, with the opponent on roll. With the cube, `acts` tells plays from the
    pairs roll and double, and take and drop, whose boards are those of the game as it stands.
    """

    @property
    def after(self) -> Boards:
        return read_only(self._after)

    @property
    def offsets(self) -> Offsets:
        return read_only(self._offsets)

    @property
    def acts(self) -> Numbers:
        return read_only(self._acts)

    @property
    def dice(self) -> Rolls:
        """[N, 2], or zeros where the decision is about the cube."""
        return self._state.dice.copy()

    def situations(self) -> list[Situation]:
        """Each game with its dice, cube and score, as a `Bot` takes it."""
        return self._state.situations()

    def best(self, scores: ArrayLike) -> Numbers:
        """[N] each game's option with the highest of the [M] scores."""
        given = as_array(scores)
        if given.shape != self.acts.shape or given.dtype.kind not in "fiub":
            raise InputError(f"expected a score for each of {len(self.acts)} options, not {given.dtype} {given.shape}")
        if np.isnan(given).any():
            raise InputError("a score is not a number (NaN)")
        return best_of(given, self._offsets)

    def sample(self) -> Numbers:
        """[N] options, at random. Asking does not change the dice."""
        return self._choices.integers(self.offsets[:-1], self.offsets[1:])

    def step(self, options: ArrayLike, dice: ArrayLike | None = None) -> tuple[Rewards, Flags]:
        """As `Env.step`, for [N] indices into `after`."""
        chosen = whole_numbers(options, len(self))
        if (wrong := (chosen < self.offsets[:-1]) | (chosen >= self.offsets[1:])).any():
            game = wrong.argmax()
            first, end = self.offsets[game : game + 2]
            raise IllegalPlayError(f"game {game} has the options {first} to {end - 1}, not {chosen[game]}")
        return self._advance(self.acts[chosen], self.after.take(chosen, axis=0), dice)

    def _changed(self) -> None:
        super()._changed()
        self._after, self._offsets, self._acts = _options(self._state)


def _options(state: State) -> tuple[Boards, Offsets, Numbers]:
    rolled = state.rolled
    plays, offsets = legal_plays(state.boards[rolled], state.dice[rolled])
    if rolled.all():
        return plays, offsets, np.full(len(plays), Act.PLAY)
    counts = np.full(len(rolled), 2)
    counts[rolled] = np.diff(offsets)
    is_play = rolled.repeat(counts)
    after = state.boards.repeat(counts, axis=0)
    after[is_play] = plays
    acts = np.full(len(after), Act.PLAY)
    acts[~is_play] = np.where(state.doubled[~rolled, None], [Act.TAKE, Act.DROP], [Act.ROLL, Act.DOUBLE]).ravel()
    return after, np.append(0, counts.cumsum()), acts
