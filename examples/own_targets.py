"""A method of your own in bgai's trainer: n-step returns in place of TD(λ).

    python examples/own_targets.py

bgai still plays the games, takes the gradient steps, saves the run and draws its curves.
"""

import argparse

import numpy as np

from bgai.training import train

STEPS = 3


def for_the_other_side(outcomes):
    win, win_gammon, win_backgammon, lose_gammon, lose_backgammon = np.moveaxis(outcomes, -1, 0)
    return np.stack([1 - win, lose_gammon, lose_backgammon, win_gammon, win_backgammon], axis=-1)


def n_step_returns(played, net):
    """Each board learns the net's value of the best play up to STEPS plies later. Arrays are [plies, games, ...]."""
    targets = played.best
    for _ in range(STEPS - 1):
        further = played.best.copy()
        goes_on = played.follows[:-1]  # false where the game ended, or an exploring play was made
        further[:-1][goes_on] = for_the_other_side(targets[1:][goes_on])
        targets = further
    return played.boards.reshape(-1, 32), targets.reshape(-1, 5)


# The trainer's workers import this file to find the function, so the script's own work goes under this guard.
if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=10_000, help="games to learn from")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--out", default="runs/n-step", help="a new folder for the run")
    args = parser.parse_args()

    summary = train("quick", out=args.out, targets=n_step_returns, games=args.games, workers=args.workers)
    print(f"PR {summary['pr']:.1f} after {summary['games']:,} games")
