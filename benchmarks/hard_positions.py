"""How far 2-ply is from the same net's own rollout, in positions that self-play rarely reaches.

    python benchmarks/hard_positions.py [CHECKPOINT] --games 144

The positions are model-written, and no training starts from them: containment games with either side on roll, and
the other kinds with the first.
"""

import argparse

import numpy as np

from bgai import Bot, Position, Situation
from bgai.engine.rollout import Settings, roll_out
from bgai.rules import Boards, flip

# One side's checkers, then the other's, each as point:count in its own numbering. 25 is the bar.
POSITIONS = {
    "deep back games": [
        "24:2 23:2 13:3 8:2 6:3 5:3 / 11:2 9:2 8:3 7:2 6:2 5:2 4:2",
        "24:3 22:3 16:1 13:2 8:2 6:2 5:2 / 13:2 10:2 8:3 7:2 6:2 5:2 4:2",
        "23:3 22:2 21:2 15:2 8:2 6:4 / 14:1 13:3 9:2 8:3 7:2 6:2 5:2",
        "25:2 24:3 23:3 22:2 13:1 6:4 / 18:2 13:3 8:3 7:2 6:3 5:2",
        "24:2 21:2 7:2 6:3 5:2 4:2 3:2 / 8:2 7:2 6:3 5:3 3:3 2:2",
        "25:1 24:4 23:3 21:3 20:2 6:2 / 23:1 13:4 9:2 8:3 7:2 6:3",
        "23:2 22:2 9:1 8:2 7:2 6:2 5:2 4:2 / 7:3 6:4 5:4 4:4",
        "24:2 23:2 22:2 21:2 20:2 18:2 14:3 / 13:3 12:2 10:2 9:2 8:2 6:4",
    ],
    "primes": [
        "23:2 9:2 8:2 7:2 6:3 5:2 4:2 / 23:2 9:2 8:2 7:2 6:3 5:2 4:2",
        "22:1 13:2 8:2 7:2 6:2 5:2 4:2 3:2 / 24:3 10:2 8:2 7:2 6:2 5:2 4:2",
        "14:2 13:2 12:3 11:3 10:3 9:2 / 24:1 6:2 5:2 4:2 3:3 2:3 1:2",
        "18:2 17:3 16:3 15:2 14:3 13:2 / 25:1 3:4 2:5 1:5",
        "11:3 10:2 9:3 8:2 7:3 6:2 / 24:2 21:1 6:3 5:3 4:2 3:2 2:2",
        "24:2 12:2 11:2 10:2 9:2 8:3 6:2 / 20:2 18:1 7:2 6:3 5:3 4:2 3:2",
        "24:1 22:2 8:3 7:2 6:3 5:2 4:2 / 25:1 23:2 9:2 8:2 7:2 6:2 5:2 4:2",
        "16:3 15:2 14:2 13:3 12:2 11:3 / 25:1 20:1 2:3 1:4",
    ],
    "crashed boards": [
        "24:2 4:2 3:3 2:4 1:4 / 13:2 9:2 8:2 7:2 6:3 5:2 4:2",
        "21:2 3:3 2:5 1:5 / 20:2 3:4 2:4 1:5",
        "25:1 23:1 5:2 2:6 1:5 / 21:1 11:2 8:3 6:3 5:2 4:2 3:2",
        "24:3 6:1 3:3 2:3 1:5 / 21:1 20:1 8:2 6:3 5:2 4:2 3:2 2:2",
        "25:1 2:4 1:4 / 18:1 13:2 10:2 8:2 6:2 5:2 4:2 3:2",
        "21:2 20:2 3:2 2:4 1:5 / 20:2 13:3 7:2 6:4 3:2 2:2",
        "25:2 3:2 2:3 1:3 / 21:2 16:1 14:1 8:3 6:2 5:2 4:2 3:2",
        "23:2 18:1 4:1 2:5 1:6 / 20:1 9:1 6:2 5:1 4:2 3:3 1:5",
    ],
    "a beginner's stacks": [
        "24:2 13:2 8:2 6:9 / 24:2 13:3 8:2 7:2 6:2 5:2 4:2",
        "24:2 8:6 6:7 / 24:1 20:1 13:4 8:2 6:3 5:2 3:2",
        "24:2 6:7 2:2 1:4 / 21:2 13:3 9:2 8:2 6:2 5:2 4:2",
        "24:2 13:7 6:6 / 24:2 13:2 8:5 6:6",
        "24:2 8:4 6:4 3:5 / 23:1 18:2 13:2 8:2 7:2 6:2 5:2 4:2",
        "13:8 6:5 2:2 / 24:2 20:2 13:2 8:2 6:3 5:2 4:2",
        "24:2 6:13 / 24:2 11:2 10:2 8:3 6:4 5:2",
        "25:1 24:1 8:3 6:5 1:5 / 23:2 13:5 6:4 2:4",
    ],
}
CONTAINMENT = [
    "21:2 20:2 19:2 18:3 17:3 16:2 12:1 / 25:1 2:6 1:8",
    "19:2 18:2 17:2 16:3 15:3 14:2 9:1 / 22:1 3:3 2:5 1:6",
    "20:3 19:2 18:2 17:2 16:2 10:2 6:2 / 18:1 3:2 2:6 1:6",
    "22:2 21:2 20:2 19:2 18:2 15:3 8:2 / 25:1 2:5 1:7",
    "16:2 15:2 14:2 13:3 12:3 11:2 4:1 / 25:1 23:1 2:6 1:7",
    "23:2 18:2 16:2 15:2 14:2 13:2 6:3 / 24:1 4:2 3:4 1:8",
    "13:3 12:2 11:2 10:2 9:2 8:2 20:2 / 25:1 2:3 1:4",
    "21:2 17:2 14:1 10:2 9:2 8:2 7:2 6:2 / 25:2 3:3 2:4 1:4",
    "22:3 20:2 18:2 17:2 15:2 12:2 5:2 / 16:1 2:7 1:7",
]


def read(text: str) -> Boards:
    counts = np.zeros((2, 26), np.int8)
    for side, checkers in zip(counts, text.split("/"), strict=True):
        for point, count in (word.split(":") for word in checkers.split()):
            side[int(point)] = int(count)
    mine, theirs = counts[0], counts[1, ::-1]
    assert not (mine * theirs).any(), f"both sides are on one point in {text}"
    return Position.from_board(mine - theirs).board


def gap(bot, position, settings):
    """2-ply's cubeless equity, the rollout's, and its standard error."""
    situation = Situation(position, max_cube=1)
    rolled = roll_out(bot, situation, settings).lines[0].equity
    return bot.equity(situation, 2), rolled.mean, rolled.error


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint", nargs="?", help="default: the shipped net")
    parser.add_argument("--games", type=int, default=144, help="of each rollout")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    bot = Bot.load(options.checkpoint)
    trapped = np.array([read(text) for text in CONTAINMENT])
    print("| Kind | Positions | Mean gap | Mean standard error |\n|---|---|---|---|")
    kinds = {kind: [read(text) for text in texts] for kind, texts in POSITIONS.items()}
    every = []
    for kind, boards in (kinds | {"containment": [*trapped, *flip(trapped)], "all": []}).items():
        found = [
            gap(bot, Position.from_board(each), Settings(options.games, workers=options.workers)) for each in boards
        ]
        every += found
        seen, rolled, errors = np.transpose(found or every)
        print(f"| {kind} | {len(seen)} | {np.abs(seen - rolled).mean():.3f} | {errors.mean():.3f} |", flush=True)


if __name__ == "__main__":
    main()
