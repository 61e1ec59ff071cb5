"""Training's speed on one core, where the time goes, and the limit that matrix multiplication sets.

The net is the `quick` config's. Matrix multiplication is timed between the rounds, so that both feel the same noise.
"""

import argparse
import resource
import time

import torch

from bgai.training.machine import tune_process
from bgai.training.settings import load_settings
from bgai.training.team import Team
from bgai.training.trainer import Trainer

SETTLING_ROUNDS = 100  # until the games have their usual length and the pruning net works


def matmul_gflops(left=torch.randn(2048, 384), right=torch.randn(384, 256)):  # noqa: B008
    start = time.perf_counter()
    left @ right
    return 2 * left.numel() * right.shape[1] / (time.perf_counter() - start) / 1e9


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(settings, learned, stage, rounds):
    trainer = Trainer(settings, Team(), torch.device("cpu"))
    trainer.restore(learned)
    trainer.round(0, stage, 5e-4, prune=True)
    trainer.seconds_in.clear()
    games = plies = labels = 0
    speeds, memory = [], []
    for number in range(rounds):
        figures = trainer.round(number + 1, stage, 5e-4, prune=True)
        games, plies, labels = games + figures.games, plies + figures.plies, labels + figures.labels
        speeds.append(matmul_gflops())
        memory.append(peak_megabytes())
    seconds, gflops = sum(trainer.seconds_in.values()), sum(speeds) / rounds
    print(f"{stage}, {settings.actor} actor: {games / seconds:.0f} games a second", end="")
    print(f", {labels / seconds:.0f} labels a second" if labels else "", f"at {gflops:.0f} GFLOP/s", end="")
    print(f" = {games / seconds / gflops:.2f} games per GFLOP")
    print("  time:", ", ".join(f"{part} {spent / seconds:.0%}" for part, spent in trainer.seconds_in.items()))
    print(f"  peak memory: {memory[rounds // 4]:.0f} MB after a quarter of the rounds, {memory[-1]:.0f} MB at the end")
    if stage == "td":
        weights = sum(array.size for name, array in trainer.learner.net().weights.items() if "pruner" not in name)
        limit = gflops * 1e9 / (plies / games * 4 * 2 * weights)
        print(
            f"  one float32 evaluation and one gradient a ply, at that speed, would allow {limit:.0f} games a second:"
        )
        print(f"  this is {games / seconds / limit:.0%} of that limit")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=60)
    rounds = parser.parse_args().rounds
    tune_process()
    integer, floating = (
        load_settings("quick", {"precision": "float32", "actor": actor}) for actor in ("int16", "torch")
    )
    trainer = Trainer(integer, Team(), torch.device("cpu"))
    for number in range(SETTLING_ROUNDS):
        trainer.round(number, "td", integer.td_rate, prune=number > 20)
    learned = trainer.state()
    measure(integer, learned, "td", rounds)
    measure(floating, learned, "td", rounds)
    measure(integer, learned, "exact", rounds // 2)


if __name__ == "__main__":
    main()
