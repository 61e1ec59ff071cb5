"""Positions and evaluators shared by the tests of the search, the cube and the bot."""

from functools import cache

import numpy as np

from bgai import Bot, Position
from bgai.arena import Games, GreedyAgent
from bgai.engine.bearoff import load_tables
from bgai.engine.bearoff.build import ROLLS_TO_FINISH, find_bearoffs
from bgai.net.outcomes import settle
from bgai.rules import ROLL_COUNTS, ROLLS, pip_counts


@cache
def shipped_bot():
    return Bot.load()


def home(mine, theirs):
    """Each side as {point: checkers}, in his own numbering."""
    assert not any(theirs.get(25 - point) for point, count in mine.items() if count)
    return Position.from_board([mine.get(point, 0) - theirs.get(25 - point, 0) for point in range(26)])


def by_race_and_blots(boards):
    """A smooth, sensible evaluator that needs no training. It hardly ever gives two plays the same value."""
    pips = pip_counts(boards)
    shape = (np.sin(boards * np.arange(1.0, 33.0)) * 0.03).sum(axis=1)
    win = 1 / (1 + np.exp(-(pips[:, 1] - pips[:, 0] + 4) / 12 - shape))
    outcomes = np.column_stack([win, 0.3 * win**2, 0.02 * win**2, 0.3 * (1 - win) ** 2, 0.02 * (1 - win) ** 2])
    outcomes = np.ascontiguousarray(outcomes, np.float32)
    settle(boards, outcomes)
    return outcomes


def game_boards(count, seed=0):
    """Boards and rolls from every stage of a few games."""
    games, agent, boards, rolls = Games(count // 20 + 2, seed=seed), GreedyAgent(), [], []
    while not games.over:
        boards.append(games.boards)
        rolls.append(games.rolls)
        games.step(agent(games.boards, games.rolls))
    boards, rolls = np.concatenate(boards), np.concatenate(rolls)
    rows = np.random.default_rng(seed).choice(len(boards), count, replace=False)
    return boards[rows], rolls[rows]


@cache
def lone_checker_rolls(pips):
    """The chance of needing exactly n rolls to bear one checker off."""
    if pips <= 0:
        return np.eye(32)[0]
    moved = [4 * a if a == b else a + b for a in range(1, 7) for b in range(1, 7)]
    return np.roll(np.mean([lone_checker_rolls(pips - each) for each in moved], axis=0), 1)


def lone_checker_race(mine, theirs):
    """The position, and the exact chance of the side on roll."""
    return home({mine: 1}, {theirs: 1}), lone_checker_rolls(mine).cumsum() @ lone_checker_rolls(theirs)


def mean_rolls(boards):
    """[N, 2] mean rolls to bear off, for the side on roll and the opponent. NaN unless both sides are home."""
    means = np.full((len(boards), 2), np.nan, np.float32)
    rows, homes = find_bearoffs(boards)
    means[rows] = load_tables().finish[homes] @ np.arange(ROLLS_TO_FINISH)
    return means


DICE = [(tuple(roll), count / 36) for roll, count in zip(ROLLS.tolist(), ROLL_COUNTS.tolist(), strict=True)]


def bearoff(mine, theirs):
    board = np.zeros(32, np.int8)
    np.add.at(board, np.array(mine, int), 1)
    np.add.at(board, 25 - np.array(theirs, int), -1)
    return board


def key(board):
    return tuple(board[:26].tolist())


def table_file(path, trailer, size=7):
    """A match equity table in which the player who is behind has the chance `trailer(his need, the leader's)`."""

    def chance(mine, theirs):
        return 0.5 if mine == theirs else trailer(mine, theirs) if mine > theirs else 1 - trailer(theirs, mine)

    def row(chances):
        return "<row>" + "".join(f"<me>{each}</me>" for each in chances) + "</row>"

    away = range(1, size + 1)
    main = "".join(row(chance(mine, theirs) for theirs in away) for mine in away)
    after = row(chance(mine, 1) for mine in away)
    path.write_text(
        f"<met><pre-crawford-table>{main}</pre-crawford-table><post-crawford-table>{after}</post-crawford-table></met>"
    )
    return path
