"""Decisions from the bot's own games, for the benchmarks of the engine."""

import numpy as np

from bgai.arena import Games
from bgai.rules import legal_plays


def played_decisions(bot, games, seed):
    """The boards, rolls and game numbers of every turn of cubeless 0-ply games, shuffled."""
    table, turns = Games(games, seed=seed), []
    while not table.over:
        turns.append((table.boards, table.rolls, table.running))
        table.step(bot.best_boards(table.boards, table.rolls))
    columns = [np.concatenate(column) for column in zip(*turns, strict=True)]
    order = np.random.default_rng(seed).permutation(len(columns[0]))
    return tuple(column[order] for column in columns)


def unforced_decisions(bot, count, seed):
    """`count` boards and rolls with a choice of plays, about five from each game."""
    boards, rolls, _ = played_decisions(bot, count // 5 + 1, seed)
    chosen = np.flatnonzero(np.diff(legal_plays(boards, rolls)[1]) > 1)[:count]
    return boards[chosen], rolls[chosen]
