"""A net against Open Sage, with the cube: the result, and the CPU time that each side took.

    python benchmarks/sage.py [CHECKPOINT] --plies 2 --level deeper --games 360 --out deeper.jsonl

Open Sage counts from 1, so its "3-ply" is --plies 2. The net prices the luck at that depth too. With --out, every
finished batch is kept, so a run of hours can be stopped and taken up again.
"""

import argparse
import hashlib
import json
import time
from functools import partial, partialmethod
from pathlib import Path

import numpy as np

from bgai import Effort
from bgai.arena import BotAgent, duel_with_cube
from bgai.arena.contests import Contest, cubeful_values, play
from bgai.arena.opponents.sage import Sage
from bgai.arena.schedule import pairs_per_batch
from bgai.engine.effort import LEVELS
from bgai.estimates import Estimate
from bgai.game import Rules
from bgai.net.files.checkpoint import resolve_checkpoint


class Timed:
    def __init__(self, player):
        self.player, self.seconds = player, 0.0

    def _ask(self, question, situations):
        started = time.process_time()
        answers = getattr(self.player, question)(situations)
        self.seconds += time.process_time() - started
        return answers

    plays, doubles, takes = (partialmethod(_ask, "plays"), partialmethod(_ask, "doubles"), partialmethod(_ask, "takes"))


def played_batch(agents, options, pairs: range) -> dict:
    players, values = tuple(map(Timed, agents)), partial(cubeful_values, agents[0].bot, plies=options.plies)
    played = play(Contest(players, Rules(options.length), values, options.seed, None, keep=False), pairs)
    return {"won": played.won.tolist(), "lead": played.lead.tolist(), "seconds": [each.seconds for each in players]}


def points(estimate: Estimate) -> str:
    return f"{estimate.mean:+.3f} ({estimate.low:+.3f} to {estimate.high:+.3f})"


def share(estimate: Estimate) -> str:
    return f"{estimate.mean:.1%} ({estimate.low:.1%} to {estimate.high:.1%})"


def report(batches: list[dict], matches: bool) -> None:
    won, lead = (np.concatenate([batch[key] for batch in batches]) for key in ("won", "lead"))
    seconds = np.sum([batch["seconds"] for batch in batches], axis=0) / won.size
    if matches:
        results = share(Estimate.of_rate(won > 0)), share(Estimate.of_skewed(0.5 + lead))
    else:
        results = points(Estimate.of_skewed(won)), points(Estimate.of_skewed(lead))
    print("| Played | Raw | Less luck | CPU s each: bgai | Open Sage |\n|---|---|---|---|---|")
    print("|", " | ".join([f"{won.size:,}", *results, *(f"{each:.3f}" for each in seconds)]), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("checkpoint", nargs="?", help="default: the shipped net")
    parser.add_argument("--plies", type=int, default=0, choices=range(3))
    parser.add_argument("--level", choices=LEVELS, help="the net's; by default it searches as deep as Open Sage")
    parser.add_argument("--games", type=int, default=1500, help="or matches")
    parser.add_argument("--length", type=int, default=0, help="of the matches; 0 is money")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path)
    options = parser.parse_args()

    duel = {name: getattr(options, name) for name in ("plies", "level", "length", "seed")}
    duel["net"] = hashlib.sha256(resolve_checkpoint(options.checkpoint).read_bytes()).hexdigest()
    lines = options.out.read_text().splitlines() if options.out and options.out.exists() else []
    batches = [batch for batch in map(json.loads, lines) if batch["duel"] == duel]
    pairs = range(sum(len(batch["won"]) for batch in batches), (options.games + 1) // 2)
    if pairs:
        effort = Effort.level(options.level) if options.level else options.plies
        agents = BotAgent(options.checkpoint, effort, tables=True), Sage(options.plies)
        duel_with_cube(BotAgent(agents[0].bot), agents[1], 2)  # both load what they need before the clock runs
        size = pairs_per_batch(agents, 64)
        for first in range(0, len(pairs), size):
            batches.append({"duel": duel, **played_batch(agents, options, pairs[first : first + size])})
            if options.out:
                with options.out.open("a") as file:
                    print(json.dumps(batches[-1]), file=file)
    report(batches, matches=options.length > 0)


if __name__ == "__main__":
    main()
