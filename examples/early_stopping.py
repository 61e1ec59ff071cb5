"""Stop a run as soon as its net is good enough.

    python examples/early_stopping.py --pr 10

The run is saved when it stops, and `bgai train --resume runs/early` would take it on to its full budget.
"""

import argparse

from bgai.training import train

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pr", type=float, default=10, help="the PR to reach; lower is better")
    parser.add_argument("--games", type=int, default=100_000, help="the most games to play")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--out", default="runs/early", help="a new folder for the run")
    args = parser.parse_args()

    def go_on(report):
        pr = report["strength"]["pr"]["mean"]
        print(f"{report['games']:>7,} games: PR {pr:.1f}")
        return pr > args.pr

    summary = train("quick", out=args.out, callback=go_on, games=args.games, workers=args.workers, quiet=True)
    print("The budget ran out first." if summary["finished"] else f"Stopped early, after {summary['games']:,} games.")
