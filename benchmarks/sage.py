"""A net against Open Sage at the same depth, with the cube: the result, and the CPU time that each side took.

    python benchmarks/sage.py [CHECKPOINT] --plies 2 --games 80

Open Sage counts from 1, so its "3-ply" is --plies 2. The net also prices the luck, at the same depth.
"""

import argparse
import time
from functools import partial, partialmethod

from duels import cells

from bgai.arena import BotAgent, duel_with_cube, play_matches
from bgai.arena.sage import Sage


class Timed:
    def __init__(self, player):
        self.player, self.plies, self.seconds = player, player.plies, 0.0

    def _ask(self, question, situations):
        started = time.process_time()
        answers = getattr(self.player, question)(situations)
        self.seconds += time.process_time() - started
        return answers

    plays, doubles, takes = (partialmethod(_ask, "plays"), partialmethod(_ask, "doubles"), partialmethod(_ask, "takes"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint", nargs="?", help="default: the shipped net")
    parser.add_argument("--plies", type=int, default=0, choices=range(3))
    parser.add_argument("--games", type=int, default=1500, help="or matches")
    parser.add_argument("--length", type=int, default=0, help="of the matches; 0 is money")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    net = BotAgent(options.checkpoint, options.plies)
    duel_with_cube(net, net, 2)  # loads the kernels
    players = Timed(net), Timed(Sage(options.plies))
    play = partial(play_matches, length=options.length) if options.length else duel_with_cube
    result = play(*players, options.games, seed=options.seed, judge=net, judge_plies=options.plies)
    print("| Played | Won | Points a game | Less luck | Variance saved | CPU s each: bgai | Open Sage |")
    print("|---|---|---|---|---|---|---|")
    print("|", " | ".join([*cells(result), *(f"{each.seconds / options.games:.3f}" for each in players)]), "|")


if __name__ == "__main__":
    main()
