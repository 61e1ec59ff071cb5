"""Games a second with one worker and with several, and how much each learns from the same number of games."""

import argparse
import json
import subprocess
import sys
import tempfile

from bgai.arena import NetAgent, rate, read_decisions
from bgai.net import load_net


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", default="100000")
    parser.add_argument("--workers", nargs="+", default=["1", "2"])
    parser.add_argument("--config", default="quick")
    parser.add_argument("--decisions", help="a file of scored decisions, to rate the nets by")
    arguments = parser.parse_args()
    speeds = []
    for workers in arguments.workers:
        with tempfile.TemporaryDirectory() as run:
            options = ["--config", arguments.config, "--games", arguments.games, "--workers", workers, "--out", run]
            command = [sys.executable, "-m", "bgai", "train", "--json", "--set", "eval_share=0", *options]
            speeds.append(json.loads(subprocess.check_output(command))["games_per_second"])
            line = f"{workers} workers: {speeds[-1]:.0f} games a second, {speeds[-1] / speeds[0]:.2f} times the first"
            if arguments.decisions:
                rating = rate(NetAgent(load_net(run)), read_decisions(arguments.decisions))
                line += f"; PR {rating.pr:.2f} ± {rating.error:.2f}"
            print(line, flush=True)


if __name__ == "__main__":
    main()
