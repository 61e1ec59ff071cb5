"""The most that several workers could gain, measured on one core: each worker's share of a round, timed alone.

Exchanges cost nothing here, and the slowest worker sets the pace. `workers.py` times real workers.
"""

import argparse
import time
from statistics import median

import torch

from bgai.training.configs import load_settings
from bgai.training.learn.exchange import strips_for
from bgai.training.run.machine import tune_process
from bgai.training.run.team import Team
from bgai.training.stages import stages_of, td_stage
from bgai.training.trainer import Trainer

SETTLING_ROUNDS = 50  # until the games have their usual length and the pruning net works
ROUNDS_A_TURN = 5  # so that each turn holds a refresh of SOAP's bases


class Alone(Team):
    """One worker of several. The others' gradients are zero, and he copies their weights without a change."""

    def __init__(self, rank, size):
        super().__init__(rank, size)
        self.others = {}

    def total_share(self, vector, sizes):
        return vector.split(list(sizes))[self.rank]

    def gather(self, own, sizes):
        return self.others[tuple(sizes)]


def worker(settings, rank, size, first):
    """With the games and the net of `first`, and an optimiser that is past its first steps."""
    team = Alone(rank, size) if size > 1 else Team()
    trainer = Trainer(settings, team, torch.device("cpu"), strips=strips_for(size))
    state = first.state()
    trainer.restore(trainer.learner.state() | {name: state[name] for name in state if not name.startswith("moments/")})
    for part in trainer.learner._parts.values() if size > 1 else ():
        shares = part._exchange._shares
        team.others[tuple(map(len, shares))] = [share.clone() for share in shares]
    return trainer


def seconds_a_round(trainer, stage, turn):
    start = time.process_time()
    for number in range(ROUNDS_A_TURN):
        trainer.round(turn * ROUNDS_A_TURN + number, stage, stage.rate / 100, prune=True)
    return (time.process_time() - start) / ROUNDS_A_TURN


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", default="quick")
    parser.add_argument("--workers", type=int, nargs="+", default=[2, 4, 8, 16])
    parser.add_argument("--precision", default="int16")
    parser.add_argument("--turns", type=int, default=5)
    options = parser.parse_args()
    tune_process()
    settings = load_settings(options.config, {"precision": options.precision, "actor": "int16"})
    first = Trainer(settings, Team(), torch.device("cpu"))
    for number in range(SETTLING_ROUNDS):
        first.round(number, td_stage(settings), settings.td_rate, prune=number > 20)
    places = [(1, 0), *((size, rank) for size in options.workers for rank in range(size))]
    trainers = {(size, rank): worker(settings, rank, size, first) for size, rank in places}
    stage, times = stages_of(settings)[-1], {place: [] for place in places}
    for turn in range(options.turns):
        for place, trainer in trainers.items():
            times[place].append(seconds_a_round(trainer, stage, turn))
    print("| Workers | Milliseconds a round | Most speed-up |\n|---|---|---|")
    for size in [1, *options.workers]:
        slowest = max(median(seconds) for (among, _), seconds in times.items() if among == size)
        print(f"| {size} | {1000 * slowest:.0f} | {median(times[1, 0]) / slowest:.1f} |")


if __name__ == "__main__":
    main()
