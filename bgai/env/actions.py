"""A turn as one checker at a time: the actions, which of them are allowed, and what each does.

In the middle of a turn, a `State` holds the checkers as they stand and the whole roll. Beside it, `used` [N] is the sum
of the dice played so far, which tells those that are left.
"""

import numpy as np
from numpy.typing import ArrayLike

from bgai.errors import InputError
from bgai.game import IllegalPlayError
from bgai.game.state import Act, Flags, Numbers, State
from bgai.rules.arrays import as_array
from bgai.rules.board import BAR, BOARD_SIZE, Boards, board_at, turned
from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.dice import Rolls
from bgai.rules.plays import MAX_PLAYS, add_plays, moved, open_points, sources_of
from bgai.rules.simd import Vector, bits, lowest_bit, store

# Action 6 * (point - 1) + die - 1 moves a checker from `point` by `die`. The bar is point 25.
PASS, ROLL, DOUBLE, TAKE, DROP = range(6 * BAR, 6 * BAR + 5)
ACTIONS = DROP + 1

_ACTS = np.array([Act.PLAY, Act.ROLL, Act.DOUBLE, Act.TAKE, Act.DROP])


@inlined
def dice_left(dice: Rolls, used: Numbers, i: int) -> tuple[int, int, int]:
    """Two dice, which differ only if both are still to be played, and how many moves they have left."""
    first, second = dice[i, 0], dice[i, 1]
    if first == second:
        return first, first, 4 - (used[i] >= first) - (used[i] >= 2 * first) - (used[i] >= 3 * first)
    if used[i]:
        return first + second - used[i], first + second - used[i], 1
    return first, second, 2


@inlined
def _is_among(board: Vector, plays: Boards, count: int) -> bool:
    found = False
    for play in range(count):
        found |= bits(board_at(plays, play) != board) == 0
    return found


@bare_kernel
def _allow(boards: Boards, dice: Rolls, used: Numbers, plays: Boards, mask: Flags) -> None:
    for i in range(len(boards)):
        if not dice[i, 0]:
            continue
        board = board_at(boards, i)
        unblocked, count, stuck = open_points(board), 0, True
        first, second, _ = dice_left(dice, used, i)
        for order in range(1 + (first != second)):
            die, other = (second, first) if order else (first, second)
            sources = sources_of(board, die, unblocked)
            while sources:
                source = lowest_bit(sources)
                sources &= sources - 1
                # A move of a double never takes another away. Of two dice, one alone must make a legal play.
                after = moved(board, source, die)
                if die != other and sources_of(after, other, unblocked) == 0:
                    if count == 0:
                        count = add_plays(boards, dice, i, plays, 0)
                    if not _is_among(turned(after), plays, count):
                        continue
                mask[i, 6 * (source - 1) + die - 1], stuck = True, False
        mask[i, PASS] = stuck


@bare_kernel
def _move(boards: Boards, dice: Rolls, used: Numbers, actions: Numbers, after: Boards, acts: Numbers) -> None:
    for i in range(len(boards)):
        board = board_at(boards, i)
        if actions[i] < PASS:
            source, die = actions[i] // 6 + 1, actions[i] % 6 + 1
            first, second, moves = dice_left(dice, used, i)
            board = moved(board, source, die)
            goes_on = moves > 1 and sources_of(board, first + second - die, open_points(board)) != 0
            acts[i], used[i] = (Act.WAIT.value, used[i] + die) if goes_on else (Act.PLAY.value, 0)
        else:
            acts[i] = _ACTS[actions[i] - PASS]
        store(after, i * BOARD_SIZE, turned(board) if acts[i] == Act.PLAY.value else board)


def allowed(state: State, used: Numbers) -> Flags:
    """[N, ACTIONS] the steps that can still become a legal play, or else a pass or the two answers about the cube."""
    mask = np.zeros((len(used), ACTIONS), np.bool_)
    _allow(state.boards, state.dice, used, np.empty((MAX_PLAYS, BOARD_SIZE), np.int8), mask)
    if state.rules.has_cube:
        mask[:, ROLL] = mask[:, DOUBLE] = state.may_double
        mask[:, TAKE] = mask[:, DROP] = state.doubled
    return mask


def apply(state: State, used: Numbers, actions: Numbers) -> tuple[Numbers, Boards, Numbers]:
    """What allowed actions come to: an `Act` (`WAIT` while the turn goes on), the board, and the dice now used."""
    acts, after, used = np.empty_like(used), np.empty_like(state.boards), used.copy()
    _move(state.boards, state.dice, used, actions, after, acts)
    return acts, after, used


def describe(action: int) -> str:
    """An action in a player's words, such as "13/8 with a 5", "bar/22 with a 3" or "double"."""
    action = int(known_actions([action], 1)[0])
    if action >= PASS:
        return ("pass", "roll", "double", "take", "drop")[action - PASS]
    source, die = action // 6 + 1, action % 6 + 1
    return f"{'bar' if source == BAR else source}/{source - die if source > die else 'off'} with a {die}"


def whole_numbers(actions: ArrayLike, count: int) -> Numbers:
    given = as_array(actions)
    if given.shape != (count,) or given.dtype.kind not in "iu":
        raise InputError(f"expected whole numbers of shape ({count},), one a game, not {given.dtype} {given.shape}")
    return given.astype(np.int64)


def known_actions(actions: ArrayLike, count: int) -> Numbers:
    given = whole_numbers(actions, count)
    if (unknown := (given < 0) | (given >= ACTIONS)).any():
        raise InputError(f"an action is a number from 0 to {ACTIONS - 1}, not {given[unknown][0]}")
    return given


def checked_actions(actions: ArrayLike, mask: Flags) -> Numbers:
    given = known_actions(actions, len(mask))
    if not (fine := mask.take(np.arange(0, mask.size, ACTIONS) + given)).all():
        game = fine.argmin()
        raise IllegalPlayError(f"the mask of game {game} does not allow action {given[game]} ({describe(given[game])})")
    return given


def random_actions(mask: Flags, rng: np.random.Generator) -> Numbers:
    """One action of each row, evenly among those allowed."""
    places = np.flatnonzero(mask)
    counts = np.bincount(places // ACTIONS, minlength=len(mask))
    return places[counts.cumsum() - 1 - (rng.random(len(mask)) * counts).astype(np.int64)] % ACTIONS
