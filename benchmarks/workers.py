"""Games a second with one worker and with several, or on the processor and on a GPU, and how much each run learns.

    python benchmarks/workers.py --workers 1 2
    python benchmarks/workers.py --devices cpu cuda --games 30000    # does my GPU pay?

The runs take turns, with a new seed for each repeat, so that a machine's changing speed falls on all of them alike.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import namedtuple
from itertools import product
from statistics import harmonic_mean, mean

from bgai.arena import NetAgent, rate, read_decisions
from bgai.arena.decisions import shipped_decisions
from bgai.net import load_net

Run = namedtuple("Run", ["workers", "speed", "pr"])


def train(options, decisions):
    with tempfile.TemporaryDirectory() as run:
        command = [sys.executable, "-m", "bgai", "train", "--json", "--set", "eval_share=0", "--out", run, *options]
        summary = json.loads(subprocess.check_output(command))
        return Run(summary["workers"], summary["games_per_second"], rate(NetAgent(load_net(run)), decisions).pr)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--games", help="by default those of the config")
    parser.add_argument("--workers", nargs="+", default=["0"], help="0, the default, is as many as bgai would choose")
    parser.add_argument("--devices", nargs="+", default=["cpu"])
    parser.add_argument("--config", default="quick")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--decisions", help="a file of scored decisions; by default the shipped net judges")
    arguments = parser.parse_args()
    decisions = read_decisions(arguments.decisions) if arguments.decisions else shipped_decisions()
    budget = [f"--games={arguments.games}"] if arguments.games else []
    runs = {setup: [] for setup in product(arguments.devices, arguments.workers)}
    for seed in range(arguments.repeats):
        for device, workers in list(runs)[:: -1 if seed % 2 else 1]:
            options = [f"--config={arguments.config}", *budget, f"--seed={seed}"]
            run = train([*options, f"--device={device}", f"--workers={workers}"], decisions)
            runs[device, workers].append(run)
            print(f"seed {seed}, {device}, workers: {run.workers}, {run.speed:.0f} games a second, PR {run.pr:.2f}")
    print("\n| Device | Workers | Games a second | Ratio | PR |\n|---|---|---|---|---|")
    speeds = [harmonic_mean([run.speed for run in repeats]) for repeats in runs.values()]
    for ((device, _), repeats), speed in zip(runs.items(), speeds, strict=True):
        pr = mean(run.pr for run in repeats)
        print(f"| {device} | {repeats[0].workers} | {speed:.0f} | {speed / speeds[0]:.2f} | {pr:.2f} |")


if __name__ == "__main__":
    main()
