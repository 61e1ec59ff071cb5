"""A net against the baselines and gnubg, on one core: the results, what luck adjustment saves, and what it costs.

    python benchmarks/duels.py [CHECKPOINT] --games 4000 --cube-games 2000 --matches 500

Prints the table of docs/evaluation.md. CPU time includes gnubg's. A size of 0 leaves its row out.
"""

import argparse
import time
from functools import partial

from bgai.arena import BotAgent, Gnubg, GreedyAgent, RandomAgent, duel, duel_with_cube, play_matches
from bgai.arena.results import DuelResult
from bgai.net import total_trained


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint", nargs="?", help="default: the shipped net")
    parser.add_argument("--games", type=int, default=4000, help="cubeless, against each opponent")
    parser.add_argument("--cube-games", type=int, default=2000)
    parser.add_argument("--matches", type=int, default=500, help="to 7 points")
    parser.add_argument("--plies", type=int, default=0, help="of both the net and gnubg")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    net, seed = BotAgent(options.checkpoint, options.plies, tables=True), options.seed
    print(f"A net of {total_trained(net.bot.info):,} games, at {options.plies}-ply; ± is the 95% interval.\n")
    print("| Duel | Played | Won | Points a game | Less luck | Variance saved | CPU ms each |")
    print("|---|---|---|---|---|---|---|")
    with Gnubg(options.plies) as gnubg:
        rows = (
            ("greedy against random", options.games, partial(duel, GreedyAgent(), RandomAgent())),
            ("against random", options.games, partial(duel, net, RandomAgent())),
            ("against greedy", options.games, partial(duel, net, GreedyAgent())),
            ("against gnubg, cubeless", options.games, partial(duel, net, gnubg, judge=net)),
            ("against gnubg, with the cube", options.cube_games, partial(duel_with_cube, net, gnubg, judge=net)),
            ("against gnubg, 7-point matches", options.matches, partial(play_matches, net, gnubg, length=7, judge=net)),
        )
        for name, count, play in rows:
            if count:
                play(2, seed=seed)  # starts gnubg and loads the kernels
                started = time.process_time() + gnubg.cpu_seconds
                result = play(count, seed=seed)
                seconds = time.process_time() + gnubg.cpu_seconds - started
                print("|", " | ".join([name, *cells(result), f"{1000 * seconds / count:.1f}"]), "|", flush=True)


def points(estimate) -> str:
    return f"{estimate.mean:+.3f} ± {(estimate.high - estimate.low) / 2:.3f}"


def share(estimate) -> str:
    return f"{estimate.mean:.1%} ({estimate.low:.1%} to {estimate.high:.1%})"


def cells(result) -> list[str]:
    if isinstance(result, DuelResult):
        raw, adjusted = result.raw.points_per_game, result.adjusted and result.adjusted.points_per_game
        figures = [f"{result.games:,}", share(result.raw.win_rate), points(raw), points(adjusted) if adjusted else ""]
    else:
        raw, adjusted = result.raw, result.adjusted
        figures = [f"{result.matches:,}", share(raw), "", share(adjusted)]
    return [*figures, f"{(raw.error / adjusted.error) ** 2:.0f}×" if adjusted else ""]


if __name__ == "__main__":
    main()
