"""How far 2-ply is from the same net's own rollout, in positions that self-play rarely reaches.

    python benchmarks/hard_positions.py [CHECKPOINT] --games 144

The positions are model-written, and no training starts from them: those of odd_positions.py with the first side on
roll, and the snakes and containment games below with either.
"""

import argparse

import numpy as np
from odd_positions import POSITIONS, read

from bgai import Bot, Position, Situation
from bgai.engine.rollout import Settings, roll_out
from bgai.rules import flip

SNAKE = "XGID=------a------A---CCBBBBei-:0:0:1:00:0:0:0:0:10"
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


def gap(bot, position, settings):
    """2-ply's cubeless equity, the rollout's, and its standard error."""
    situation = Situation(position, max_cube=1)
    rolled = roll_out(bot, situation, settings).lines[0].equity
    return bot.equity(situation, 2), rolled.mean, rolled.error


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint", nargs="?", help="default: the shipped net")
    parser.add_argument("--games", type=int, default=144, help="of each rollout; the snake gets four times as many")
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    bot, trapped = Bot.load(options.checkpoint), np.array([read(text) for text in CONTAINMENT])
    snake = gap(bot, Situation.from_id(SNAKE).position, Settings(4 * options.games, workers=options.workers))
    print("The snake: {:+.3f} at 2-ply, {:+.3f} ± {:.3f} by rollout".format(*snake))
    print("\n| Kind | Positions | Mean gap | Mean standard error |\n|---|---|---|---|")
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
