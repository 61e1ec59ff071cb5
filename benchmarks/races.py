"""How far the bot's winning chances in races are from cubeless rollouts, at each depth.

The races are from its own games, short of the bearoff tables, and won 5% to 95% of the time. A bias is the mean error
for the player on roll, and overconfidence the mean error for the favourite.
"""

import argparse

import numpy as np
from sampling import played_decisions

from bgai import Bot, Position, Situation
from bgai.engine.bearoff.build import find_bearoffs
from bgai.engine.rollout import Settings, roll_out
from bgai.rules import has_contact


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("nets", nargs="*", default=[None], help="the first plays the rollouts; default: the shipped")
    parser.add_argument("--positions", type=int, default=100)
    parser.add_argument("--games", type=int, default=36)
    options = parser.parse_args()
    bots = [Bot.load(net) for net in options.nets]
    boards, _, games = played_decisions(bots[0], 5 * options.positions, seed=1)
    races = np.setdiff1d(np.flatnonzero(~has_contact(boards)), find_bearoffs(boards)[0])
    races = races[np.abs(bots[0].evaluator(boards[races])[:, 0] - 0.5) < 0.45]
    one_a_game = races[np.unique(games[races], return_index=True)[1]][: options.positions]
    positions = [Position.from_board(board) for board in boards[one_a_game]]
    settings = Settings(options.games, cubeless=True, workers=1)
    lines = [roll_out(bots[0], Situation(position), settings).lines[0] for position in positions]
    truth, noise = np.array([(line.outcomes.win, line.equity.error / 2) for line in lines]).T
    print(f"{len(positions)} races, in percentage points. The rollouts' own error is {100 * rms(noise):.2f}.\n")
    print("| Net | Plies | Bias | Overconfidence | Root mean square | Largest |\n" + "|---" * 6 + "|")
    for net, bot in zip(options.nets, bots, strict=True):
        judged = {"the net alone": bot.net(boards[one_a_game])}
        for plies, outcomes in (judged | {plies: bot.evaluate(positions, plies) for plies in range(3)}).items():
            errors = 100 * (outcomes[:, 0] - truth)
            means = [
                f"{each.mean():+.2f} ± {each.std() / len(each) ** 0.5:.2f}"
                for each in (errors, errors * np.sign(truth - 0.5))
            ]
            print(
                f"| {net or 'shipped'} | {plies} | {' | '.join(means)} | {rms(errors):.2f} | {abs(errors).max():.2f} |"
            )


def rms(values):
    return np.sqrt(np.mean(values**2))


if __name__ == "__main__":
    main()
