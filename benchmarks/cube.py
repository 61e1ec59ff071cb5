"""What the bot's doubles and takes lose in positions near a double, priced by GNU Backgammon at 2-ply.

A net with a learned cube is also shown under Janowski's model, on the same positions. They come from the net's own
games, so to compare two nets give both the same --keep folder, which also spares gnubg's time.
gnubg errs too, so --roll-out prices the largest disputes with it again, by the net's rollouts.
"""

import argparse
import json
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from sampling import played_decisions

from bgai import Bot, Position, Situation
from bgai.arena.opponents.gnubg import cube_equities
from bgai.engine.cube.model import Janowski
from bgai.engine.rollout import Settings, roll_out

NEAR_A_DOUBLE = (0.35, 1.1)  # gnubg's no-double equity
WORTH_ASKING = (0.25, 1.2)  # the bot's at 0-ply: wider, so that its misjudged positions are not left out
LARGE_DISPUTE = 0.03


def for_money(position, rng):
    owned = rng.random() < 1 / 3
    return Situation(position, cube=2 if owned else 1, cube_owner=1 if owned else None)


def in_a_match(position, rng):
    """A score in a match to 3, 5, 7 or 11, with a live cube on 1 or 2. Some are post-Crawford."""
    length = int(rng.choice([3, 5, 7, 11]))
    while True:
        score = tuple(rng.integers(length, size=2).tolist())
        situation = for_money(position, rng).replace(length=length, score=score)
        # With a cube already turned, nobody is left one point from the end: the trailer would have doubled first.
        if situation.may_double and (situation.cube == 1 or not situation.post_crawford):
            return situation


STAKES = {"money": for_money, "match": in_a_match}


def near_a_double(bot, stakes, count, seed):
    """`count` situations, each from a game of its own, and gnubg's three equities for each."""
    rng, found = np.random.default_rng(seed), []
    while len(found) < count:
        boards, _, games = played_decisions(bot, count - len(found) + 20, int(rng.integers(2**31)))
        situations = [stakes(Position.from_board(board), rng) for board in boards]
        pairs = zip(games, situations, bot.cube_decisions(situations, 0), strict=True)
        asked = list({game: now for game, now, mine in pairs if _within(mine.no_double, WORTH_ASKING)}.values())
        found += [pair for pair in zip(asked, cube_equities(asked), strict=True) if _within(pair[1][0], NEAR_A_DOUBLE)]
    situations, equities = zip(*found[:count], strict=True)
    return situations, np.array(equities)


def kept(path, draw):
    """The situations and equities in `path`, which `draw` fills the first time."""
    if not path.exists():
        situations, equities = draw()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps([[now.xgid, row] for now, row in zip(situations, equities.tolist(), strict=True)]))
    ids, equities = zip(*json.loads(path.read_text()), strict=True)
    return list(map(Situation.from_id, ids)), np.array(equities)


def _within(value, limits):
    return limits[0] <= value <= limits[1]


def repriced(decisions, equities):
    """The same decisions with gnubg's equities."""
    return [
        replace(each, no_double=no_double, double_take=take, double_pass=drop)
        for each, (no_double, take, drop) in zip(decisions, equities.tolist(), strict=True)
    ]


def losses(decisions, judged):
    """[2, N] what each double or no-double gave up, and what each take or pass did."""
    lost = [
        (judge.loss_of("double" if made.double else "roll"), judge.loss_of("take" if made.take else "drop"))
        for made, judge in zip(decisions, judged, strict=True)
    ]
    return np.reshape(lost, (-1, 2)).T


def disputes(bot, situations, equities, games):
    """What the bot at 0-ply and gnubg lose by rollouts, where gnubg charges the bot most."""
    ours = bot.cube_decisions(situations, 0)
    gnubgs = repriced(ours, equities)
    charged = losses(ours, gnubgs).sum(axis=0)
    rows = np.flatnonzero(charged > LARGE_DISPUTE).tolist()
    settings = partial(Settings, games, stop_early=False, workers=1)
    rolled = [roll_out(bot, situations[row], settings(seed=row)).cube for row in rows]
    ours_lose, gnubgs_lose = (losses([each[row] for row in rows], rolled).sum() for each in (ours, gnubgs))
    return (
        f"gnubg charges {charged.sum():.1f} in all, {charged[rows].sum():.1f} of it in {len(rows)} positions. "
        f"There, by rollouts, the bot loses {ours_lose:.1f} and gnubg {gnubgs_lose:.1f}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--net", help="a checkpoint; default: the shipped net")
    parser.add_argument("--positions", type=int, default=400, help="for money, and as many at match scores")
    parser.add_argument("--plies", type=int, nargs="+", default=[0, 2])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--stakes", nargs="+", choices=STAKES, default=list(STAKES))
    parser.add_argument("--keep", type=Path, help="a folder for the priced positions")
    parser.add_argument("--roll-out", type=int, metavar="GAMES", help="for each large dispute at 0-ply")
    options = parser.parse_args()
    bot = Bot.load(options.net)
    models = ({"learned": bot} if bot.evaluator.has_cube else {}) | {"Janowski's": Bot(bot.net, Janowski())}
    print(f"Equity lost a position, over {options.positions} positions a row, ± one standard error.\n")
    print("| Game | Plies | Cube | Doubles | Takes | Together |\n|---|---|---|---|---|---|")
    notes = []
    for name in options.stakes:
        draw = partial(near_a_double, bot, STAKES[name], options.positions, [options.seed, list(STAKES).index(name)])
        file = f"{name}-{options.positions}-{options.seed}.json"
        situations, equities = kept(options.keep / file, draw) if options.keep else draw()
        for plies, model in product(options.plies, models):
            decisions = models[model].cube_decisions(situations, plies)
            offers, answers = losses(decisions, repriced(decisions, equities))
            both = offers + answers
            together = f"{both.mean():.4f} ± {both.std(ddof=1) / np.sqrt(len(both)):.4f}"
            print(
                f"| {name} | {plies} | {model} | {offers.mean():.4f} | {answers.mean():.4f} | {together} |", flush=True
            )
        if options.roll_out:
            notes.append(f"\n{name}: {disputes(bot, situations, equities, options.roll_out)}")
    print(*notes)


if __name__ == "__main__":
    main()
