"""What the bearoff tables cost, how far they are from GNU Backgammon's, and what being one-sided loses."""

import argparse
import time
from collections.abc import Callable

import numpy as np

from bgai.arena.opponents.gnubg import Gnubg
from bgai.engine.bearoff import load_tables, with_bearoffs
from bgai.engine.bearoff.build import CUBELESS, HOMES, SOLVED_HOMES, build_tables, home_boards
from bgai.net import load_net
from bgai.rules import ROLLS, START, flip, legal_plays
from bgai.rules.board import any_race


def cpu_seconds(work: Callable[[], object], repeats: int = 1) -> float:
    work()  # compiles the kernels
    began = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - began) / repeats


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--positions", type=int, default=10_000)
    parser.add_argument("--net")
    options = parser.parse_args()
    net = load_net(options.net)
    evaluate, homes, rng = with_bearoffs(net), home_boards(), np.random.default_rng(0)
    homes[:, 24] = 0

    def random_bearoffs(below: int) -> np.ndarray:
        mine, theirs = homes[rng.integers(1, below, (2, options.positions))]
        return mine + flip(theirs)

    print(f"Building both tables: {cpu_seconds(build_tables):.1f} CPU seconds")
    openings, bearoffs = legal_plays(np.tile(START, (len(ROLLS), 1)), ROLLS)[0], random_bearoffs(HOMES)
    net_time = cpu_seconds(lambda: net(openings), 50) / len(openings)
    check_time = cpu_seconds(lambda: any_race(openings), 2000) / len(openings)
    table_time = cpu_seconds(lambda: evaluate(bearoffs), 20) / len(bearoffs)
    print(f"Against the net's time a board: passing one on {check_time / net_time:.1%}, ", end="")
    print(f"looking one up {table_time / net_time:.1%}")

    with Gnubg() as gnubg:
        for name, boards in (("two-sided", random_bearoffs(SOLVED_HOMES)), ("one-sided", bearoffs)):
            gaps = np.abs(evaluate(boards) - gnubg.evaluate(boards))
            print(f"Largest gap to gnubg in {len(boards):,} {name} positions: {gaps.max():.5f}")

    tables = load_tables()
    finish = tables.finish[1:SOLVED_HOMES].astype(np.float64)
    gaps = np.abs(finish.cumsum(axis=1) @ finish.T - (1 + tables.solved[1:, 1:, CUBELESS]) / 2)
    print(f"One-sided against exact winning chances, {gaps.size:,} positions: ", end="")
    print(f"mean gap {gaps.mean():.5f}, largest {gaps.max():.4f}")


if __name__ == "__main__":
    main()
