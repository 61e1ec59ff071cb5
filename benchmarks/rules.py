"""The rules kernel against gnubg's C move generator (`pip install gnubg-nn`), on the same positions, on one core."""

import argparse
import time

import gnubg_nn
import numpy as np

from bgai import rules
from bgai.arena import NetAgent
from bgai.arena.games import turns_of_play
from bgai.net import load_net


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=400, help="games of the shipped net that supply the positions")
    boards, rolls = turns_of_play(NetAgent(load_net()), parser.parse_args().games)
    sides = np.stack([rules.flip(boards), boards], axis=1)[:, :, 1:26].clip(min=0).tolist()
    questions = [(board, *roll) for board, roll in zip(sides, rolls.tolist(), strict=True)]
    # With both sides closed out there is nothing to generate, which times the binding alone.
    closed = [2] * 6 + [0] * 18 + [1]
    contenders = {
        "bgai": lambda: [
            rules.legal_plays(boards[i : i + 1024], rolls[i : i + 1024]) for i in range(0, len(boards), 1024)
        ],
        "gnubg": lambda: sum(len(gnubg_nn.moves(*question)) for question in questions),
        "binding": lambda: sum(len(gnubg_nn.moves([closed, closed], 6, 5)) for _ in questions),
    }
    best = dict.fromkeys(contenders, np.inf)
    for _ in range(7):
        for name, work in contenders.items():
            start = time.process_time()
            work()
            best[name] = min(best[name], (time.process_time() - start) / len(boards) * 1e6)

    counts = np.diff(rules.legal_plays(boards, rolls)[1])
    agreed = np.mean(counts == [max(1, len(gnubg_nn.moves(*question))) for question in questions])
    print(f"{len(boards):,} positions, {counts.mean():.1f} plays each; the counts agree on {agreed:.2%}")
    print(
        f"bgai {best['bgai']:.2f} µs a position, gnubg {best['gnubg']:.2f} µs: "
        f"{best['gnubg'] / best['bgai']:.1f} times as fast"
    )
    print(
        f"less an empty call's {best['binding']:.2f} µs: {(best['gnubg'] - best['binding']) / best['bgai']:.1f} times"
    )


if __name__ == "__main__":
    main()
