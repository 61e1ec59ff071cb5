"""What each move filter costs and gives up at 2-ply, against a wide 2-ply search by the same net.

The decisions come from the bot's own games. This is the measure by which the filters and shortlists were chosen.
"""

import argparse
import time
from dataclasses import replace

import numpy as np
from sampling import unforced_decisions

from bgai import Bot
from bgai.engine import effort
from bgai.engine.choice import Shortlist
from bgai.engine.cube.stakes import Prices
from bgai.engine.search import ranking

WIDE_FILTER = effort.MoveFilter(
    (effort.Keep(12, 0.2, 0.2), effort.Keep(5, 0.05, 0.02), effort.Keep(1, 0, 0)), True, False
)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--net", help="a checkpoint; default: the shipped net")
    parser.add_argument("--decisions", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    bot = Bot.load(options.net)
    boards, rolls = unforced_decisions(bot, options.decisions, options.seed)
    prices = Prices.cubeless(len(boards))

    players = {"0-ply": (0, effort.FAST), "1-ply": (1, effort.FAST), "2-ply": (2, effort.FAST)}
    players["2-ply, `thorough=False`"] = (2, effort.REVIEW)
    chosen, speeds = {}, {}
    for name, (plies, move_filter) in players.items():
        start = time.process_time()
        chosen[name] = ranking.best_plays(bot.search, boards, rolls, prices, plies, move_filter)
        speeds[name] = len(boards) / (time.process_time() - start)

    wide, lost = replace(bot.search, inner=Shortlist(8, 0.16), last=Shortlist(4, 0.1)), {name: [] for name in players}
    include = list(zip(*chosen.values(), strict=True))
    for batch in ranking.rank(wide, boards, rolls, prices, 2, WIDE_FILTER, include):
        for decision, first, end in zip(batch.decisions, batch.offsets, batch.offsets[1:], strict=False):
            for name in players:
                place = (batch.after[first:end] == chosen[name][decision]).all(axis=1).argmax()
                lost[name].append(500 * max(batch.equities[first] - batch.equities[first + place], 0))

    print(f"{len(boards):,} decisions. PR against the wide search, ± one standard error.\n")
    print("| Search | Decisions per CPU second | PR |\n|---|---|---|")
    for name, losses in lost.items():
        print(f"| {name} | {speeds[name]:,.0f} | {np.mean(losses):.3f} ± {np.std(losses) / len(losses) ** 0.5:.3f} |")


if __name__ == "__main__":
    main()
