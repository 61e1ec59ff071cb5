"""Cubeless games for a user to step, and the checks on what he and any agent hand in."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bgai.arena.agents import Agent
from bgai.engine.dice import DiceStreams
from bgai.errors import InputError
from bgai.game import IllegalPlayError, Position
from bgai.game.playable import check_playable
from bgai.game.state import Act, State, step
from bgai.rules import BOARD_SIZE, START, Boards, Rolls, checked_boards, legal_plays
from bgai.rules.arrays import as_array, read_only

MAX_TURNS = 100_000  # agents that never make progress can keep a game going for very long


class Games:
    """`count` games, each started by player 0. `boards` and `rolls` hold the unfinished ones, numbered by `running`.

    The dice of a game depend only on `seed` and its entry in `streams` (default: its number). With `starts`, one board
    for each game, the first roll may be a double, as it may with `reroll_opening`.
    """

    def __init__(
        self,
        count: int,
        *,
        seed: int = 0,
        reroll_opening: bool = False,
        starts: Boards | None = None,
        streams: ArrayLike | None = None,
    ) -> None:
        if count < 1:
            raise InputError(f"the number of games must be 1 or more, not {count}")
        boards = np.tile(START, (count, 1)) if starts is None else checked_starts(starts)
        self._streams = np.arange(count) if streams is None else np.asarray(streams)
        if len(boards) != count or self._streams.shape != (count,):
            raise InputError(f"give one start and one stream for each of the {count} games")
        self._dice = DiceStreams(seed)
        self._state = State.cubeless(boards)
        self.turn = 0
        self.running: NDArray[np.intp] = np.arange(count)
        self.points = np.zeros(count, np.int8)  # won by player 0; zero until the game is over
        opening = starts is None and not reroll_opening  # then the first roll is no double
        self.rolls = read_only(self._dice.opening(self._streams) if opening else self._dice.throw(self._streams, 0))

    @property
    def boards(self) -> Boards:
        return read_only(self._state.boards)

    @property
    def player(self) -> int:
        """Who is on roll, in every running game."""
        return self.turn % 2

    @property
    def over(self) -> bool:
        return not len(self.running)

    def legal_plays(self) -> tuple[Boards, NDArray[np.integer]]:
        """Running game i may go to any board of `after[offsets[i]:offsets[i + 1]]`."""
        return legal_plays(self.boards, self.rolls)

    def step(self, after: ArrayLike) -> None:
        """Make one play in every running game and roll again. If a play is illegal, nothing changes."""
        if self.over:
            raise InputError("all the games are over")
        check_turns(self.turn)
        state = step(self._state, Act.PLAY, checked_plays(self.boards, self.rolls, after))
        self.points[self.running] = state.points
        self.turn += 1
        self.running, self._state = self.running[~state.over], state.take(~state.over)
        self.rolls = read_only(self._dice.throw(self._streams[self.running], self.turn))


def turns_of_play(agent: Agent, games: int) -> tuple[Boards, Rolls]:
    """Every board and roll that `agent` meets in some games against itself."""
    batch, boards, rolls = Games(games), [], []
    while not batch.over:
        boards.append(batch.boards)
        rolls.append(batch.rolls)
        batch.step(agent(batch.boards, batch.rolls))
    return np.concatenate(boards), np.concatenate(rolls)


def check_turns(turns: int) -> None:
    if turns >= MAX_TURNS:
        raise InputError(f"a game has not ended after {MAX_TURNS:,} turns")


def checked_starts(starts: ArrayLike) -> Boards:
    given = as_array(starts)
    if given.shape[1:] != (BOARD_SIZE,) or not len(given) or given.dtype.kind not in "iu":
        raise InputError(f"starts must be one or more boards: whole numbers of shape (N, {BOARD_SIZE})")
    boards = checked_boards(_narrowed(given).copy())
    check_playable(boards)
    return boards


def checked_plays(boards: Boards, rolls: Rolls, after: ArrayLike) -> Boards:
    """`after` as boards, if each is the result of a legal play."""
    given = as_answer(boards, after)
    legal, offsets = legal_plays(boards, rolls)
    # Compared as four 64-bit words a board, which is many times faster than byte by byte.
    words = legal.view(np.uint64) ^ np.repeat(given.view(np.uint64), np.diff(offsets), axis=0)
    same = (words[:, 0] | words[:, 1] | words[:, 2] | words[:, 3]) == 0
    found = np.logical_or.reduceat(same, offsets[:-1])
    if not found.all():
        first = int(found.argmin())
        dice = "".join(str(die) for die in sorted(rolls[first], reverse=True))
        raise IllegalPlayError(
            f"an illegal play of {dice} was made in position {Position.from_board(boards[first]).id}: "
            "the answer must be one of the boards that legal_plays gives, with the opponent on roll"
        )
    return given


def as_answer(boards: Boards, after: ArrayLike) -> Boards:
    given = as_array(after)
    if given.shape != boards.shape or given.dtype.kind not in "iu":
        raise IllegalPlayError(f"plays must be integer boards of shape {boards.shape}, not {given.dtype} {given.shape}")
    return _narrowed(given)


def _narrowed(given: NDArray[np.integer]) -> Boards:
    if given.dtype != np.int8:
        given = given.astype(np.int64).clip(-128, 127)  # a wrapped number might pass for a legal one
    return np.ascontiguousarray(given, np.int8)
