"""A batch of games as plain arrays, and the one function that steps them.

Self-play, duels, matches, rollouts and the environment all go through `step`. It is handed its dice, knows no player
and checks nothing: `Match` is the referee for one game, and a property test holds the two together.
"""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bgai.game.position import Position
from bgai.game.situation import Situation
from bgai.rules import Boards, Rolls, results

Flags = NDArray[np.bool_]
Numbers = NDArray[np.int64]

CENTRED = -1
_CUBELESS = Situation(Position.start(), on_roll=0, max_cube=1)


class Act(IntEnum):
    WAIT = 0
    ROLL = 1
    PLAY = 2
    DOUBLE = 3
    TAKE = 4
    DROP = 5
    BEAVER = 6


_WAIT, _ROLL, _PLAY, _DOUBLE, _TAKE, _DROP, _BEAVER = map(int, Act)  # NumPy is slow with an enum


class State(NamedTuple):
    """N games under the rules of one situation. Arrays are shared between states, so never write to one."""

    rules: Situation  # gives the start position, the match length, the cube's limit and the Jacoby rule
    boards: Boards  # seen by `player`
    player: Numbers  # who is on roll, 0 or 1; a doubler still is
    dice: Rolls  # zeros before the roll
    opening: Flags  # the game's first play is still to come
    doubled: Flags  # a double awaits its answer
    cube: Numbers
    owner: Numbers  # a player, or CENTRED
    away: Numbers  # [N, 2] each player's points to go when the game began; zeros for money
    crawford: Flags
    level: Numbers  # 0 while a game runs, then player 0's result: ±1 single or dropped, ±2 gammon, ±3 backgammon

    @classmethod
    def of(cls, now: Situation, count: int) -> "State":
        """`count` games that stand as `now` does."""
        return cls(now, *(np.full((count, *value.shape), value) for value in _fields(now)))

    @classmethod
    def of_each(cls, situations: Sequence[Situation]) -> "State":
        """A game for each of these situations, which have the same rules."""
        return cls(situations[0], *(np.array(column) for column in zip(*map(_fields, situations), strict=True)))

    @classmethod
    def cubeless(cls, boards: Boards) -> "State":
        """A money game without the cube from each board, with player 0 about to roll."""
        return cls.of(_CUBELESS, len(boards))._replace(boards=boards)

    def take(self, rows: NDArray | slice) -> "State":
        rows = np.arange(len(self.boards))[rows]
        return State(self.rules, *(column.take(rows, axis=0) for column in self.columns))

    def put(self, rows: NDArray, games: "State") -> "State":
        """The same, with `games` in place of those in `rows`."""
        columns = [column.copy() for column in self.columns]
        for column, new in zip(columns, games.columns, strict=True):
            column[rows] = new
        return State(self.rules, *columns)

    @property
    def columns(self) -> Sequence[NDArray]:
        return self[1:]

    @property
    def over(self) -> Flags:
        return self.level != 0

    @property
    def rolled(self) -> Flags:
        return self.dice[:, 0] != 0

    @property
    def to_act(self) -> Numbers:
        return self.player ^ self.doubled

    @property
    def may_double(self) -> Flags:
        """Whether the player on roll may double now. A cube that already wins him the match is dead."""
        if not self.rules.has_cube:
            return np.zeros(len(self.boards), bool)
        allowed = (self.owner != 1 - self.player) & (self.cube < self.rules.max_cube)
        if self.rules.length:
            allowed &= np.choose(self.player, self.away.T) > self.cube
        return allowed & ~(self.crawford | self.opening | self.doubled | self.rolled | self.over)

    @property
    def points(self) -> Numbers:
        """Won by player 0, or 0 while a game runs."""
        return self.cube * np.where(self.rules.jacoby & (self.owner == CENTRED), np.sign(self.level), self.level)

    @property
    def away_after(self) -> Numbers:
        """[N, 2] the points to go with a finished game counted. Zero or less: the match, or a money game, is over."""
        return self.away - np.maximum(self.points[:, None] * [1, -1], 0)

    @property
    def match_over(self) -> Flags:
        return self.over & (self.away_after.min(axis=1) <= 0)

    def situations(self) -> list[Situation]:
        """The same games, for whoever takes them one at a time."""
        columns = self.player, self.dice, self.opening, self.doubled, self.cube, self.owner, self.away, self.crawford
        return [
            self.rules.replace(
                position=Position(board.tobytes()),
                on_roll=player,
                dice=dice if dice[0] else None,
                opening=opening and not dice[0],
                doubled=doubled,
                beavered=False,
                cube=cube,
                cube_owner=None if owner == CENTRED else owner,
                score=(self.rules.length - away[0], self.rules.length - away[1]),
                crawford=crawford,
            )
            for board, player, dice, opening, doubled, cube, owner, away, crawford in zip(
                self.boards, *(column.tolist() for column in columns), strict=True
            )
        ]


@lru_cache(maxsize=64)
def _fields(now: Situation) -> list[NDArray]:
    owner = CENTRED if now.cube_owner is None else now.cube_owner
    away = [now.length - points if now.length else 0 for points in now.score]
    turn = now.position.board, now.on_roll, np.array(now.dice or (0, 0), np.int8), now.opening, now.doubled
    return [np.asarray(each) for each in (*turn, now.cube, owner, away, now.crawford, 0)]


def step(state: State, acts: Act | NDArray, after: Boards | None = None, dice: Rolls | None = None) -> State:
    """Do one act in every running game: the same in all, or [N] of them.

    `after` [N, 32] holds the board after each play. `dice` [N, 2], if given, are thrown wherever a roll comes next with
    no double to consider. A game is not restarted: see `next_games`.
    """
    acts = ~state.over * (int(acts) if isinstance(acts, Act) else acts)
    if after is not None:
        played = acts == _PLAY
        if played.all():
            boards, unrolled = after, np.zeros_like(state.dice)
        else:
            boards, unrolled = np.where(played[:, None], after, state.boards), state.dice * ~played[:, None]
        level = state.level + played * results(boards) * (2 * state.player - 1)
        state = state._replace(
            boards=boards, player=state.player ^ played, dice=unrolled, opening=state.opening & ~played, level=level
        )
    if (acts >= _DOUBLE).any():
        taken = (acts == _TAKE) | (acts == _BEAVER)
        state = state._replace(
            doubled=np.where(acts == _WAIT, state.doubled, acts == _DOUBLE),
            cube=state.cube << taken << (acts == _BEAVER),
            owner=np.where(taken, 1 - state.player, state.owner),
            level=np.where(acts == _DROP, 1 - 2 * state.player, state.level),
        )
    if dice is not None:
        due = ~(state.rolled | state.doubled | state.over)
        if state.rules.has_cube:  # after a take the doubler no longer may
            due &= (acts == _ROLL) | ~state.may_double
        thrown = dice.astype(np.int8) if due.all() else np.where(due[:, None], dice, state.dice)
        state = state._replace(dice=thrown)
    return state


def next_games(state: State, starters: ArrayLike, boards: Boards | None = None) -> State:
    """Replace each finished game by the next of its match, or else by a new start. Its first roll is still to come.

    `starters`, and `boards` if the games are not to begin from `rules.position`, have one entry for each finished game.
    """
    over = np.flatnonzero(state.over)
    fresh = State(state.rules, *_fields(state.rules))  # one game's values, which stand for all
    fresh = fresh._replace(player=np.asarray(starters), boards=fresh.boards if boards is None else boards)
    if state.rules.length:
        ended = state.take(over)
        goes_on, away = ~ended.match_over, ended.away_after
        crawford = (away.min(axis=1) == 1) & (ended.away.min(axis=1) > 1) & state.rules.has_cube
        fresh = fresh._replace(
            away=np.where(goes_on[:, None], away, fresh.away), crawford=np.where(goes_on, crawford, fresh.crawford)
        )
    return state.put(over, fresh)
