"""Make bgai's match equity table from self-play games at each score, and compare it with Kazaross XG2.

A game at one score leads to another, so an entry is the mean, over its games, of the entry that each led to, less the
luck of its dice. That is a triangular system of equations, which also gives the standard errors. Games are played in
rounds, each by a bot that uses the table so far, and go to the scores where they lower the errors most.

    python benchmarks/match_equity.py games.npy --minutes 15 --out bgai/engine/cube/tables/bgai.xml
"""

import argparse
import dataclasses
import time
from pathlib import Path

import numpy as np

from bgai import Bot, Position, Situation
from bgai.arena.contests import cubeful_values
from bgai.engine.choice import Shortlist
from bgai.engine.cube.equity_table import EquityTable
from bgai.engine.cube.table_files import load_equity_table
from bgai.engine.dice import DiceStreams
from bgai.engine.luck import luck
from bgai.game.state import Act, State, step

LONGEST = 11
STORED = 25
SCORES = [(need, 1, True) for need in range(2, LONGEST + 1)]
SCORES += [(need, leader, False) for need in range(2, LONGEST + 1) for leader in range(1, need)]
# Every entry rests on these few, and a net that learned for money plays for gammons better with a lookahead.
PLIES = np.array([int(leader == 1 and need <= 4) for need, leader, _ in SCORES])
GAME = np.dtype([("score", int), ("points", int), ("luck", float)])  # the trailer's; luck is in match winning chance
ROUND = 2000
LUCK_SHORTLIST = Shortlist(2, 0.03)  # luck is zero on average however roughly it is judged
CLOSE_CUBE = 0.12


def cube_decisions(bot, situations):
    """At 0-ply, and at 1-ply where that might change an action."""
    decisions = bot.cube_decisions(situations, 0)
    close = [
        row
        for row, each in enumerate(decisions)
        if each.doubled > each.no_double - CLOSE_CUBE and each.no_double < 1 + CLOSE_CUBE
    ]
    for row, decision in zip(close, bot.cube_decisions([situations[row] for row in close], 1), strict=True):
        decisions[row] = decision
    return decisions


def play(bot, judge, scores, first_number, plies):
    """One game at each of these scores. The trailer is player 0. A pair has the same dice, with the seats changed."""
    games, running, dice = np.zeros(len(scores), GAME), np.arange(len(scores)), DiceStreams(1)
    games["score"], (need, leader, post_crawford) = scores, np.array(SCORES)[scores].T
    state = State.of(Situation(Position.start(), length=LONGEST, opening=True), len(scores))._replace(
        player=running % 2, away=np.column_stack([need, leader]), crawford=(leader == 1) & (post_crawford == 0)
    )
    turn = 0
    while len(running):
        acts, free = np.full(len(running), Act.ROLL), np.flatnonzero(state.may_double)
        for row, decision in zip(free, cube_decisions(bot, state.take(free).situations()), strict=True):
            if decision.double:
                acts[row] = Act.TAKE if decision.take else Act.DROP
        numbers = (first_number + running) // 2
        state = step(state, acts, dice=dice.throw(numbers, turn) if turn else dice.opening(numbers))
        after = state.boards.copy()
        if (rolled := state.rolled).any():
            now = state.take(rolled)
            gained = luck(cubeful_values(judge, now)[..., 0], now.dice, now.opening)
            games["luck"][running[rolled]] += gained * (1 - 2 * now.player)
            after[rolled] = bot.best_boards(now.boards, now.dice, plies, now.situations())
        state = step(state, Act.PLAY, after)
        games["points"][running] = state.points
        running, state, turn = running[~state.over], state.take(~state.over), turn + 1
    return games


def solve(games):
    """For each score the trailer's chance and one game's deviation; and how its error carries to the others."""
    count, number = len(SCORES), {score: index for index, score in enumerate(SCORES)}
    chances, deviations, carried = np.zeros(count), np.zeros(count), np.eye(count)
    for index in sorted(range(count), key=lambda index: (sum(SCORES[index][:2]), not SCORES[index][2])):
        (need, leader, _), played = SCORES[index], games[games["score"] == index]
        results = -played["luck"]
        for points in np.unique(played["points"]).tolist():
            rows, mine, theirs = played["points"] == points, need - max(points, 0), leader + min(points, 0)
            if min(mine, theirs) <= 0 or mine == theirs:
                results[rows] += 0.5 if mine == theirs else mine <= 0
                continue
            later, sign = number[max(mine, theirs), min(mine, theirs), leader == 1], np.sign(mine - theirs)
            results[rows] += 0.5 + sign * (chances[later] - 0.5)
            carried[index] += sign * rows.mean() * carried[later]
        chances[index], deviations[index] = results.mean(), (results.reshape(-1, 2).mean(axis=1)).std(ddof=1) * 2**0.5
        if SCORES[index] == (3, 1, True):  # with the cube on 2, this is the Crawford game at 2-away over again
            twins = [index, number[2, 1, False]]
            chances[twins], carried[twins] = chances[twins].mean(), carried[twins].mean(axis=0)
    return chances, deviations, carried


def table_of(games):
    return EquityTable.from_entries("bgai", dict(zip(SCORES, solve(games)[0].tolist(), strict=True)))


def next_scores(games):
    """A round's games, in pairs, shared out so that the sum of the entries' variances falls fastest."""
    if not len(games):
        return np.repeat(np.arange(len(SCORES)), 2 * (ROUND // len(SCORES) // 2))
    _, deviations, carried = solve(games)
    wanted = deviations * np.linalg.norm(carried, axis=0)
    short = np.maximum(wanted / wanted.sum() * (len(games) + ROUND) - np.bincount(games["score"]), 0)
    return np.repeat(np.arange(len(SCORES)), 2 * np.rint(short / short.sum() * ROUND / 2).astype(int))


def play_rounds(path, minutes):
    games = np.load(path) if path.exists() else np.zeros(0, GAME)
    while time.process_time() < 60 * minutes:
        table = table_of(games) if len(games) > 3 * ROUND else EquityTable.from_entries("model", {})
        bot, judge = Bot.load(met=table), Bot.load(met=table)
        judge.search = dataclasses.replace(judge.search, inner=LUCK_SHORTLIST)
        scores = next_scores(games)
        for plies in np.unique(PLIES[scores]).tolist():
            games = np.concatenate([games, play(bot, judge, scores[PLIES[scores] == plies], len(games), plies)])
        np.save(path, games)
        print(f"{len(games):,} games, {time.process_time():.0f} CPU seconds", flush=True)
    return games


def standard_errors(games):
    _, deviations, carried = solve(games)
    return dict(zip(SCORES, np.sqrt(carried**2 @ (deviations**2 / np.bincount(games["score"]))), strict=True))


def grid(figures, form):
    """A row for each trailer's score: after the Crawford game, and then against 1-away, 2-away and so on."""
    lines = ["away  post" + "".join(f"{leader:>6}" for leader in range(1, LONGEST))]
    for need in range(2, LONGEST + 1):
        lines.append(f"{need:>4}" + "".join(f"{figures[score]:>{form}}" for score in SCORES if score[0] == need))
    return "\n".join(lines)


def as_xml(table, notes):
    def row(chances):
        return f"    <row>{''.join(f'<me>{chance:.6f}</me>' for chance in chances)}</row>"

    away = range(1, STORED + 1)
    main = "\n".join(row(table.chance(need, other) for other in away) for need in away)
    return f"""\
<?xml version="1.0"?>
<!DOCTYPE met PUBLIC "-//GNU Backgammon//DTD Match Equity Tables//EN" "met.dtd">
<!--
{notes}
-->
<met>
  <info>
    <name>bgai</name>
    <description>From bgai's self-play games to {LONGEST}-away, and extended by Janowski's cube model</description>
    <length>{STORED}</length>
  </info>
  <pre-crawford-table type="explicit">
{main}
  </pre-crawford-table>
  <post-crawford-table type="explicit" player="both">
{row(table.chance(need, 1, post_crawford=True) for need in away)}
  </post-crawford-table>
</met>
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("games", type=Path, help="a .npy file that keeps the games; a later run adds to it")
    parser.add_argument("--minutes", type=float, default=15, help="of CPU time to play for")
    parser.add_argument("--out", type=Path, help="where to write the table, in GNU Backgammon's format")
    options = parser.parse_args()
    games = play_rounds(options.games, options.minutes)
    table, errors = table_of(games), {score: 100 * error for score, error in standard_errors(games).items()}
    notes = f"Made by benchmarks/match_equity.py from {len(games):,} games. Standard errors, in percent:\n\n"
    notes += grid(errors, "6.2f")
    if options.out:
        options.out.write_text(as_xml(table, notes))
    kazaross = load_equity_table("kazaross-xg2")
    gaps = {score: 100 * (table.chance(*score) - kazaross.chance(*score)) for score in SCORES}
    print(f"{notes}\n\nThe trailer's chance less Kazaross XG2's, in percent:\n\n{grid(gaps, '+6.2f')}")


if __name__ == "__main__":
    main()
