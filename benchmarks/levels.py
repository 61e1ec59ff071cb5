"""The checker-play PR of each of the browser's levels, in games against itself, judged by the same net."""

import argparse
import statistics

import numpy as np

from bgai.engine.bot import Bot
from bgai.game import Match, Rules
from bgai.records import judge_all
from bgai.records.review.totals import PR_SCALE
from bgai.rules import throw, throw_opening
from bgai.web.play.opponents import LEVELS, Level


def errors_in_a_game(bot: Bot, level: Level, plies: int, rng: np.random.Generator) -> list[float]:
    match, choices = Match(Rules(cube=False)), []
    match.open(rng.permutation(throw_opening(rng, 1)[0]).tolist())
    while match.phase != "opening":
        if match.phase == "roll":
            match.roll(throw(rng, 1)[0].tolist())
        choices.append((match.situation, level.choose_play(bot, match.situation, rng)))
        match.play(choices[-1][1])
    return [decision["error"] for decision in judge_all(bot, choices, plies) if decision["counted"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=20, help="for each level")
    parser.add_argument("--plies", type=int, default=2, help="of the judge")
    parser.add_argument("--net")
    options = parser.parse_args()
    bot, rng = Bot.load(options.net), np.random.default_rng(0)
    print("| Level | Noise | PR | Decisions |\n|---|---|---|---|")
    for level in LEVELS.values():
        if level.plies < options.plies:
            errors = [error for _ in range(options.games) for error in errors_in_a_game(bot, level, options.plies, rng)]
            mean, margin = statistics.mean(errors), 1.96 * statistics.stdev(errors) / len(errors) ** 0.5
            print(f"| {level.name} | {level.noise} | {PR_SCALE * mean:.1f} ± {PR_SCALE * margin:.1f} | {len(errors)} |")


if __name__ == "__main__":
    main()
