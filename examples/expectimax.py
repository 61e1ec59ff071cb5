"""Search in the environment: 1-ply expectimax against the same crude evaluation without lookahead.

    python examples/expectimax.py

The evaluation knows nothing of blots. The search finds their danger by trying the opponent's 21 rolls in copies.
"""

import argparse

import numpy as np

from bgai.env import PlayEnv
from bgai.rules import ROLL_WEIGHTS, ROLLS, pip_counts

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--games", type=int, default=200)
parser.add_argument("--width", type=int, default=6, help="plays to search in each position")
parser.add_argument("--seed", type=int, default=1)
args = parser.parse_args()

POINT, WIN = 4, 1000  # in pips


def evaluate(after):
    """The lead of the player who has just moved. His checkers are the negative ones."""
    theirs, mine = pip_counts(after).T
    points = after[:, 1:25]
    return theirs - mine + POINT * ((points < -1).sum(axis=1) - (points > 1).sum(axis=1)) + WIN * (mine == 0)


def value_of(env, plays):
    """What each game's play is worth on average, after the opponent's best reply to each roll."""
    value = np.zeros(len(env))
    for roll, weight in zip(ROLLS, ROLL_WEIGHTS, strict=True):
        future = env.copy()
        _, won = future.step(plays, dice=np.tile(roll, (len(env), 1)))
        replies = evaluate(future.after)
        value += weight * np.where(won, WIN, -replies[future.best(replies)])
    return value


def expectimax(env):
    """Search the plays that look best at first sight."""
    scores, candidates = evaluate(env.after).astype(float), []
    for _ in range(args.width):
        candidates.append(env.best(scores))
        scores[candidates[-1]] = -np.inf
    values = [value_of(env, plays) for plays in candidates]
    return np.array(candidates)[np.argmax(values, axis=0), np.arange(len(env))]


env = PlayEnv(args.games, seed=args.seed)
results = np.zeros(args.games)  # the searcher's points in each row's first game
while not results.all():
    searching = env.player == 0
    rewards, _ = env.step(np.where(searching, expectimax(env), env.best(evaluate(env.after))))
    results = np.where(results == 0, np.where(searching, rewards, -rewards), results)

wins = (results > 0).mean()
margin = 1.96 * np.sqrt(wins * (1 - wins) / args.games)
print(f"With lookahead it wins {wins:.1%} of {args.games:,} games (95%: {wins - margin:.1%} to {wins + margin:.1%}).")
