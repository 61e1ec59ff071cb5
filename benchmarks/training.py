"""Training's speed on one core, and where the time goes, learning in int16 and in float32.

The net is the `quick` config's.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace
from functools import partial

import torch

from bgai.net import load_net
from bgai.training.configs import load_settings
from bgai.training.run.machine import tune_process
from bgai.training.run.team import Team
from bgai.training.stages import exact_stage, td_stage
from bgai.training.trainer import Trainer

SETTLING_ROUNDS = 100  # until the games have their usual length and the pruning net works


class Stopwatch(Counter):
    def timing(self, part, function):
        def timed(*arguments):
            start = time.perf_counter()
            result = function(*arguments)
            self[part] += time.perf_counter() - start
            return result

        return timed


def measure(variants, learned, make_stage, rounds):
    """The variants take turns, round by round."""
    trainers = [Trainer(settings, Team(), torch.device("cpu")) for settings in variants]
    watches, games = [Stopwatch() for _ in variants], [0] * len(variants)
    for trainer, watch in zip(trainers, watches, strict=True):
        trainer.restore(learned)
        trainer.round(0, make_stage(trainer.settings), 5e-4, prune=True)
        trainer.learner.fit = watch.timing("learn", trainer.learner.fit)
    for number in range(rounds):
        for i, (trainer, watch) in enumerate(zip(trainers, watches, strict=True)):
            stage = make_stage(trainer.settings)
            stage = replace(stage, targets=watch.timing("label", stage.targets))
            games[i] += watch.timing("all", partial(trainer.round, prune=True))(number + 1, stage, 5e-4).games
    for trainer, watch, count in zip(trainers, watches, games, strict=True):
        parts = (watch["all"] - watch["label"] - watch["learn"], watch["label"], watch["learn"])
        shares = " | ".join(f"{seconds / watch['all']:.0%}" for seconds in parts)
        print(f"| {stage.title} | {trainer.settings.precision} | {count / watch['all']:.0f} | {shares} |", flush=True)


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
        trainer.round(
            number, td_stage(variants[0]), 1e-5 if options.shipped else variants[0].td_rate, prune=number > 20
        )
    learned = trainer.state()
    print("| Stage | Precision | Games a second | Playing and pruning | Labelling | Learning |")
    print("|---" * 6 + "|")
    if not options.shipped:
        measure(variants, learned, td_stage, options.rounds)
    measure(variants, learned, exact_stage, options.rounds // 2)


if __name__ == "__main__":
    main()
