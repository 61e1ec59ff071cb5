"""Fit the cube efficiency to the bot's own money games.

The checkers are played without a cube, so one game serves every state of the cube. Going back from its end gives what
each position really earned with the cube centred, owned, or the opponent's, when both sides double and take at 1-ply,
less the luck of every roll. The efficiency is the one with which the model best predicts what the cube added, by least
squares. It changes the cube actions in turn, so the fit is repeated until it settles.
"""

import argparse
from functools import partial
from typing import NamedTuple

import numpy as np

from bgai import Bot, Position, Situation
from bgai.arena import Games
from bgai.engine.choice import expand
from bgai.engine.cube import janowski
from bgai.engine.cube.model import EFFICIENCY, RACE_PIPS, Efficiency, Janowski
from bgai.engine.cube.solved import SolvedBearoffs
from bgai.net.evaluator import Evaluation
from bgai.net.outcomes import equity, invert
from bgai.rules import BOARD_SIZE, ROLL_INDEX, ROLL_WEIGHTS

CENTRED, MINE, THEIRS, DEAD = range(4)
OTHER_SIDE = [CENTRED, THEIRS, MINE, DEAD]
STEP = 0.01
GROUPS = 20  # of games, for a jackknife


class Turn(NamedTuple):
    games: np.ndarray
    boards: np.ndarray
    rolled: np.ndarray  # which of the 21
    children: np.ndarray  # [N * 21] boards after the best play of each roll
    outcomes: np.ndarray  # of the children, for the side on roll there


def play(bot, games, seed):
    table, turns = Games(games, seed=seed, reroll_opening=True), []
    while not table.over:
        after, outcomes = expand(bot.evaluator, table.boards, bot.pruner, bot.search.last)
        rolled = ROLL_INDEX[table.rolls[:, 0], table.rolls[:, 1]]
        turns.append(
            Turn(table.running, table.boards, rolled, after.reshape(-1, BOARD_SIZE), invert(outcomes.reshape(-1, 5)))
        )
        table.step(after[np.arange(len(after)), rolled])
    return turns


def by_owner(values):
    return np.column_stack([values[:, 0, 0], values[:, 1] / 2])


def after_cube_action(judged, earned):
    """What is `earned` in each state if the players act on the no-double equities `judged`."""
    take = 2 * judged[:, THEIRS] < 1
    expected, paid = (np.where(take, 2 * each[:, THEIRS], 1) for each in (judged, earned))
    result = earned.copy()
    for state in (CENTRED, MINE):
        result[:, state] = np.where(expected > judged[:, state], paid, earned[:, state])
    return result


def earnings(turns, money, efficiency):
    """For each turn, last first: [N, 4] luck-adjusted equities of the player on roll, in each state."""
    later = np.zeros((len(turns[0].games), 4))  # what each game went on to earn its next player, beyond his 0-ply value
    ended = np.ones(len(later), bool)
    for turn in reversed(turns):
        prices = money.take(np.zeros(len(turn.children), np.int64))
        values = by_owner(SolvedBearoffs(Janowski(efficiency))(turn.children, Evaluation.plain(turn.outcomes), prices))
        values = np.column_stack([values, equity(turn.outcomes)])
        by_roll = after_cube_action(values, values).reshape(len(turn.games), -1, 4)
        judged = -np.einsum("r,nrs->ns", ROLL_WEIGHTS, by_roll)[:, OTHER_SIDE]
        surprise = later[turn.games] - by_roll[np.arange(len(by_roll)), turn.rolled]
        earned = judged - np.where(ended[turn.games, None], 0, surprise)[:, OTHER_SIDE]
        later[turn.games], ended[turn.games] = after_cube_action(judged, earned), False
        yield later[turn.games]


def predicted_gains(boards, outcomes, money, parameters):
    """[N, 3] what the model says that the cube adds in each state. The exact bearoff table is left out of it."""
    prices, shares = money.take(np.zeros(len(boards), np.int64)), as_efficiency(parameters).of(boards, outcomes)
    values = by_owner(
        janowski.no_double_values(outcomes, shares, prices.payoffs, prices.access, prices.ladder_of_node, 0)
    )
    return after_cube_action(values, values) - equity(outcomes)[:, None]


def as_efficiency(parameters):
    return Efficiency(*map(tuple, parameters.reshape(2, -1)))


def least_squares(inputs, gains):
    inputs = inputs.reshape(-1, inputs.shape[-1])
    return np.linalg.solve(inputs.T @ inputs, inputs.T @ gains.ravel())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--net", help="a checkpoint; default: the shipped net")
    parser.add_argument("--games", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    bot = Bot.load(options.net)
    money = bot.prices([Situation(Position.start())])
    turns = play(bot, options.games, options.seed)
    boards = np.concatenate([turn.boards for turn in reversed(turns)])
    groups = np.concatenate([turn.games for turn in reversed(turns)]) % GROUPS
    predict = partial(predicted_gains, boards, bot.evaluator(boards), money)

    fitted = np.full(np.size(EFFICIENCY), 0.6)
    for number in range(1, options.rounds + 1):  # of Gauss-Newton
        earned, predicted = np.concatenate(list(earnings(turns, money, as_efficiency(fitted)))), predict(fitted)
        missed = earned[:, :DEAD] - earned[:, DEAD:] - predicted
        slopes = np.stack([(predict(fitted + step) - predicted) / STEP for step in STEP * np.eye(len(fitted))], axis=-1)
        fitted += least_squares(slopes, missed)
        print(f"round {number}: RMS error {np.sqrt((missed**2).mean()):.4f}, now", *(f"{x:.3f}" for x in fitted))

    left_out = [least_squares(slopes[groups != group], missed[groups != group]) for group in range(GROUPS)]
    errors = np.std(left_out, axis=0) * np.sqrt(GROUPS - 1)
    cells = [
        f"{x:.2f} ± {error:.2f} ({used})" for x, error, used in zip(fitted, errors, np.ravel(EFFICIENCY), strict=True)
    ]
    names = ["Contact", *(f"Race, {pips} pips" for pips in RACE_PIPS)]
    print(f"\n{options.games:,} games, {len(boards):,} positions. Fitted ± one standard error (in use).\n")
    print("| Position | Favourite's cube | Underdog's cube |\n|---|---|---|")
    for name, favourite, underdog in zip(names, cells, cells[len(names) :], strict=False):
        print(f"| {name} | {favourite} | {underdog} |")


if __name__ == "__main__":
    main()
