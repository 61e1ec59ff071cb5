"""How often the 95% intervals of repeated 200-game duels with the cube hold the mean of all the repeats."""

import argparse
from functools import partial

import numpy as np

from bgai.arena import BotAgent
from bgai.arena.contests import MAX_CUBE, Contest, cubeful_values
from bgai.arena.schedule import play_pairs
from bgai.estimates import Estimate
from bgai.game import Rules

PAIRS = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", help="plays the shipped net")
    parser.add_argument("--repeats", type=int, default=300)
    parser.add_argument("--max-cube", type=int, default=MAX_CUBE)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()

    players, values = (BotAgent(options.checkpoint), BotAgent()), partial(cubeful_values, BotAgent(tables=True).bot)
    contest = Contest(players, Rules(), values, options.seed, None, keep=False, max_cube=options.max_cube)
    played, _ = play_pairs(contest, 2 * PAIRS * options.repeats, 256, options.workers, until_clear=False, progress=None)
    print("| Result | Interval | Held the mean | Median width |\n|---|---|---|---|")
    for name, pairs in (("raw", played.won), ("less luck", played.lead)):
        duels = pairs.reshape(options.repeats, PAIRS, 2)
        for method, estimate in (("Student's", Estimate.of_mean), ("bgai's", Estimate.of_skewed)):
            low, high = np.array([(each.low, each.high) for each in map(estimate, duels)]).T
            held = (low <= pairs.mean()) & (pairs.mean() <= high)
            print(f"| {name} | {method} | {held.mean():.1%} | {np.median(high - low):.2f} |")


if __name__ == "__main__":
    main()
