"""bgai and GNU Backgammon on the same scored decisions: decisions per CPU second, and PR, at each depth.

python benchmarks/engine.py plays.jsonl.gz
"""

import argparse
import os
import time

import numpy as np

from bgai import Bot, Position
from bgai.arena import rate, read_decisions
from bgai.arena.decisions import Decisions
from bgai.arena.opponents.gnubg import run_script

# Only gnubg's own search is timed: no start-up, no socket, and CPU time, so none of its sleep. It sleeps 10 ms
# whenever its worker thread has not finished at once, which an idle main thread on the same core prevents.
GNUBG_SCRIPT = """\
import os, time
gnubg.command("set threads 1")
if given["idle"]:
    os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
info = gnubg.cubeinfo(1, -1, 1, 0, (0, 0), 0)
context = gnubg.evalcontext(0, given["plies"], 1, 1, 0.0)
questions = [(gnubg.positionfromid(position), tuple(dice)) for position, dice in given["decisions"]]
start = time.process_time()
moves = [gnubg.findbestmove(board, info, context, dice) for board, dice in questions]
answer = moves, time.process_time() - start
"""


def gnubg_plays(positions, rolls, plies, idle):
    decisions = [(position.id, dice) for position, dice in zip(positions, rolls, strict=True)]
    given = {"decisions": decisions, "plies": plies, "idle": idle}
    moves, seconds = run_script(GNUBG_SCRIPT, given, timeout=600 + len(positions) * 10.0 ** (plies - 2))
    texts = [" ".join(f"{start}/{end}" for start, end in zip(move[::2], move[1::2], strict=True)) for move in moves]
    plays = zip(positions, texts, rolls, strict=True)
    return [position.parse_play(text, dice, any_route=True) for position, text, dice in plays], seconds


def bgai_plays(bot, positions, rolls, plies, batch):
    start, plays = time.process_time(), []
    for first in range(0, len(positions), batch):
        plays += bot.best_plays(positions[first : first + batch], rolls[first : first + batch], plies)
    return plays, time.process_time() - start


def rating(plays, decisions):
    made = iter(plays)
    return rate(lambda boards, _: np.array([next(made).after.board for _ in boards]), decisions)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("decisions", help="a file of scored plays, as `bgai eval --decisions` reads")
    parser.add_argument("--net", help="a checkpoint; default: the shipped net")
    parser.add_argument("--count", type=int, help="use only so many decisions, spread evenly over the file")
    parser.add_argument("--plies", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument(
        "--busy", action="store_true", help="let gnubg sleep: its idle thread would starve on a busy core"
    )
    options = parser.parse_args()
    linux = hasattr(os, "sched_setaffinity")
    if linux and not options.busy:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # gnubg inherits this

    every = read_decisions(options.decisions)
    rows = np.linspace(0, len(every) - 1, min(options.count or len(every), len(every))).astype(int)
    decisions = Decisions(every.boards[rows], every.rolls[rows], [every.losses[row] for row in rows])
    positions, rolls = [Position.from_board(board) for board in decisions.boards], decisions.rolls.tolist()
    bot = Bot.load(options.net)
    for plies, batch in (1, 100), (0, 1):  # loads the kernels and the bearoff tables
        bgai_plays(bot, positions[::20][:100], rolls[::20][:100], plies, batch)

    print(f"{len(decisions):,} decisions. Decisions per CPU second, and PR ± one standard error.\n")
    print("| Plies | bgai | gnubg | Ratio | bgai, one at a time | bgai PR | gnubg PR |\n|---|---|---|---|---|---|---|")
    for plies in options.plies:
        ours, our_seconds = bgai_plays(bot, positions, rolls, plies, len(positions))
        theirs, their_seconds = gnubg_plays(positions, rolls, plies, linux and not options.busy)
        step = 5 if plies > 1 else 1
        singles, single_seconds = bgai_plays(bot, positions[::step], rolls[::step], plies, 1)
        speeds = [len(ours) / our_seconds, len(theirs) / their_seconds, len(singles) / single_seconds]
        ratings = " | ".join(
            f"{r.pr:.2f} ± {r.error:.2f}" for r in (rating(ours, decisions), rating(theirs, decisions))
        )
        ratio = speeds[0] / speeds[1]
        print(
            f"| {plies} | {speeds[0]:,.0f} | {speeds[1]:,.0f} | {ratio:.1f} | {speeds[2]:,.0f} | {ratings} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
