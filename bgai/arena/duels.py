"""Cubeless money games between two agents, with every dice sequence played from both seats."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from bgai.arena.agents import Agent, Progress
from bgai.arena.games import Games, as_answer, checked_starts
from bgai.arena.luck import Judge, roll_luck
from bgai.arena.results import Adjusted, DuelResult, Estimate, Pairs, Score
from bgai.arena.schedule import pairs_per_batch, play_pairs, reseed
from bgai.engine.choice import MONEY
from bgai.game import Match, Position, Rules, Situation
from bgai.rules import Boards, Rolls


@dataclass(frozen=True)
class _Table:
    players: tuple[Agent, Agent]
    judge: Judge | None
    seed: int
    reroll_opening: bool
    starts: Boards | None
    keep: bool


@dataclass(frozen=True)
class _Batch:
    points: Pairs
    luck: NDArray[np.float64]  # [pairs, 2, 2]: the first player's, in points and in winning chance
    turns: list[list[tuple[Rolls, Boards]]] = field(default_factory=list)  # of each game, if kept

    @property
    def lead(self) -> Pairs:
        return self.points - self.luck[..., 0]


def duel(
    a: Agent,
    b: Agent,
    games: int,
    seed: int = 0,
    judge: Judge | None = None,
    *,
    reroll_opening: bool = False,
    starts: Boards | None = None,
    until_clear: bool = False,
    workers: int | None = 1,
    keep: bool = False,
    progress: Progress | None = None,
) -> DuelResult:
    """Play `games` games, rounded up to an even number, and give the result from the side of `a`.

    A `judge` prices the luck of every roll, for the adjusted result. The pairs take turns at the `starts`, if given.
    With `until_clear`, play stops as soon as one agent is clearly the stronger. `workers=None` uses all cores if the
    duel is long enough to gain by it. `keep` keeps the games, and `progress` is told how many have just finished.
    """
    table = _Table((a, b), judge, seed, reroll_opening, None if starts is None else checked_starts(starts), keep)
    size = pairs_per_batch(table.players, 256 if judge is None else 64)
    batches, verdict = play_pairs(table, _play, games, size, workers, until_clear, progress)
    points = np.concatenate([batch.points for batch in batches])
    adjusted = None
    if judge is not None:
        luck = np.concatenate([batch.luck for batch in batches])
        adjusted = Adjusted(Estimate.of_mean(points - luck[..., 0]), Estimate.of_mean((points > 0) - luck[..., 1]))
    record = _as_session(table, batches) if keep else None
    return DuelResult(points.size, Score.of(points, points), adjusted, verdict, record)


def _play(table: _Table, pairs: range) -> _Batch:
    """The first player starts the even games, and the second the odd ones."""
    reseed(table.players, table.seed, pairs)
    streams = np.repeat(pairs, 2)
    starts = None if table.starts is None else table.starts[streams % len(table.starts)]
    games = Games(len(streams), seed=table.seed, reroll_opening=table.reroll_opening, starts=starts, streams=streams)
    luck = np.zeros((len(streams), 2))  # the starter's
    turns: list[list[tuple[Rolls, Boards]]] = [[] for _ in streams] if table.keep else []
    while not games.over:
        if table.judge is not None:
            gained = roll_luck(table.judge, games.boards, games.rolls, games.opening)
            priced = np.stack([(gained * MONEY).sum(axis=1), gained[:, 0]], axis=1)
            luck[games.running] += -priced if games.player else priced
        after = np.empty_like(games.boards)
        for seat, agent in enumerate(table.players):
            if (on_roll := (games.running + games.player) % 2 == seat).any():
                boards = games.boards[on_roll]
                after[on_roll] = as_answer(boards, agent(boards, games.rolls[on_roll]))
        if table.keep:
            for number, roll, board in zip(games.running, games.rolls, after, strict=True):
                turns[number].append((roll, board))
        games.step(after)
    for_first = np.array([1, -1], np.int8)
    return _Batch(games.points.reshape(-1, 2) * for_first, luck.reshape(-1, 2, 2) * for_first[:, None], turns)


def _as_session(table: _Table, batches: list[_Batch]) -> Match:
    session = Match(Rules(cube=False, reroll_opening=table.reroll_opening))
    for number, turns in enumerate(game for batch in batches for game in batch.turns):
        if table.starts is None:
            session.start_game(number % 2)
        else:
            position = Position.from_board(table.starts[number // 2 % len(table.starts)])
            session.start_game_at(Situation(position, on_roll=number % 2, score=session.score, max_cube=1))
        for roll, board in turns:
            session.roll((int(roll[0]), int(roll[1])))
            session.play(board)
    return session
