"""Training's speed on one core, and where the time goes, learning in int16 and in float32.

The net is the `quick` config's. Matrix multiplication is timed between the rounds, as a measure of the machine.
"""

import argparse
import time

import torch

from bgai.net import load_net
from bgai.training.run.machine import tune_process
from bgai.training.run.team import Team
from bgai.training.settings import load_settings
from bgai.training.trainer import Trainer

PARTS = ("play", "prune", "label", "learn")
SETTLING_ROUNDS = 100  # until the games have their usual length and the pruning net works


def matmul_gflops(left=torch.randn(2048, 384), right=torch.randn(384, 256)):  # noqa: B008
    start = time.perf_counter()
    left @ right
    return 2 * left.numel() * right.shape[1] / (time.perf_counter() - start) / 1e9


def measure(variants, learned, stage, rounds):
    """The variants take turns, round by round."""
    trainers = [Trainer(settings, Team(), torch.device("cpu")) for settings in variants]
    for trainer in trainers:
        trainer.restore(learned)
        trainer.round(0, stage, 5e-4, prune=True)
        trainer.seconds_in.clear()
    games, speeds = [0] * len(trainers), []
    for number in range(rounds):
        for i, trainer in enumerate(trainers):
            games[i] += trainer.round(number + 1, stage, 5e-4, prune=True).games
        speeds.append(matmul_gflops())
    for trainer, count in zip(trainers, games, strict=True):
        seconds = sum(trainer.seconds_in.values())
        shares = " | ".join(f"{trainer.seconds_in[part] / seconds:.0%}" for part in PARTS)
        print(f"| {stage} | {trainer.settings.precision} | {count / seconds:.0f} | {shares} |", end=" ")
        print(f"{trainer.seconds_in['learn'] / rounds:.2f} | {sum(speeds) / rounds:.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--shipped", action="store_true", help="train on from the shipped net, with `champion`")
    options = parser.parse_args()
    tune_process()
    config = "champion" if options.shipped else "quick"
    variants = [
        load_settings(config, {"precision": precision, "actor": "int16"}, has_parent=options.shipped)
        for precision in ("int16", "float32")
    ]
    trainer = Trainer(variants[0], Team(), torch.device("cpu"))
    if options.shipped:
        trainer.learner.adopt(load_net().weights)
    for number in range(SETTLING_ROUNDS // (10 if options.shipped else 1)):
        trainer.round(number, "td", 1e-5 if options.shipped else variants[0].td_rate, prune=number > 20)
    learned = trainer.state()
    print(f"| Stage | Precision | Games a second | {' | '.join(PARTS)} | Seconds of learning a round | GFLOP/s |")
    print("|---" * (len(PARTS) + 5) + "|")
    if not options.shipped:
        measure(variants, learned, "td", options.rounds)
    measure(variants, learned, "exact", options.rounds // 2)


if __name__ == "__main__":
    main()
