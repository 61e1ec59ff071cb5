"""One digest for each kind of play, from a fixture net and fixed dice.

A change that is not meant to alter play must leave them all alone. One that is meant to updates the digests that it
moves, and says so in its commit.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from bgai import Bot, Position, Situation
from bgai.arena import BotAgent, Games, GreedyAgent, NetAgent, duel, duel_with_cube, play_matches
from bgai.engine.effort import Effort
from bgai.engine.rollout import Settings, roll_out
from bgai.engine.search.doubling import margin
from bgai.net import load_net

NET = Path(__file__).parent / "fixtures" / "signature-net.safetensors"
LEARNED_CUBE_NET = NET.with_name("net-v2.safetensors")
DIGESTS = {
    "plays at 0": "8fa7f4d79c61",
    "plays at 1": "2e33baa640be",
    "plays at 2": "46f7aaa48fca",
    "money cubes": "ebb76ea276e6",
    "match cubes": "f59e7574c01f",
    "money rollout": "bdce33c5c5ee",
    "match rollout": "ffeff186e637",
    "duel": "4f3311589468",
    "duel with the cube": "cb45b096b0ec",
    "matches": "cb6777dede29",
    "truncated money plays": "2d31872c0dd6",
    "truncated match plays": "2abed4fa5c9e",
    "truncated money cubes": "4b09fefc9faf",
    "truncated match cubes": "0e6c0aec159c",
    "learned cube: plays": "b32781ce8398",
    "learned cube: cubes": "c8a29eef9828",
    "learned cube: duel": "4062ee0b6c3b",
    "learned cube: rollouts": "62a8444ce362",
    "training": "bef577e5c806",
}
MONEY = [{}, {"cube": 2, "cube_owner": 1}, {"cube": 2, "cube_owner": 0}, {"jacoby": True, "beavers": True}]
SCORES = [
    {"length": 7, "score": (2, 4)},
    {"length": 5, "score": (3, 1)},
    {"length": 5, "score": (4, 1)},
    {"length": 5, "score": (4, 2), "crawford": True},
    {"length": 11, "score": (3, 3), "cube": 2, "cube_owner": 1},
]


def check(name, *values):
    numbers = np.concatenate([np.ravel(value) for value in values]).astype(float)
    digest = hashlib.sha256(np.rint(numbers * 1e5).astype("<i8").tobytes()).hexdigest()[:12]
    assert digest == DIGESTS[name], f"{name}: {digest}"


def figures(*estimates):
    return [figure for each in estimates for figure in (each.mean, each.error)]


@pytest.fixture(scope="module")
def bot():
    """With the race model, which only the shipped net would have, so that the digests hold that too."""
    return Bot.load(NET).with_tables(True, race_model=True)


@pytest.fixture(scope="module")
def learned():
    return Bot.load(LEARNED_CUBE_NET)


@pytest.fixture(scope="module")
def turns():
    games, agent, seen = Games(4, seed=5), GreedyAgent(), []
    while not games.over:
        seen += zip(map(Position.from_board, games.boards), map(tuple, games.rolls.tolist()), strict=True)
        games.step(agent(games.boards, games.rolls))
    return seen


def situations(turns, stakes):
    return [Situation(position, dice, **stakes[i % len(stakes)]) for i, (position, dice) in enumerate(turns)]


@pytest.mark.parametrize("plies", [0, 1, 2])
def test_plays(bot, turns, plies):
    asked = situations(turns[:: 1 + 2 * plies], [{"max_cube": 1}, *MONEY, *SCORES])
    ranked = [each for ranking in bot.rank_plays_many(asked[::3], plies) for each in ranking]
    chosen = [play.after.board for play in bot.choose_plays(asked, plies)]
    check(f"plays at {plies}", chosen, [(*each.play.after.board, each.equity, each.plies) for each in ranked])


@pytest.mark.parametrize(("name", "stakes"), [("money", MONEY), ("match", SCORES)])
def test_cube_decisions(bot, turns, name, stakes):
    asked = [each.replace(dice=None) for each in situations(turns, stakes)]
    found = bot.cube_decisions(asked, 0) + bot.cube_decisions(asked[::7], 1) + bot.cube_actions(asked[::3], 2)
    check(f"{name} cubes", [(each.no_double, each.double_take, each.double, each.take, each.plies) for each in found])


@pytest.mark.parametrize(
    ("name", "position"),
    [
        ("money", "XGID=-b----E-C---eE---c-e----B-:0:0:1:43:0:0:3:0:10"),
        ("match", "XGID=--ABCCC-AB-------bcccbb---:0:0:1:00:1:2:0:7:10"),
    ],
)
def test_rollouts(bot, name, position):
    rollout = roll_out(bot, Situation.from_id(position), Settings(games=36, seed=3, workers=1))
    check(f"{name} rollout", [(*figures(line.equity, line.plain, line.loss), *line.outcomes) for line in rollout.lines])


@pytest.mark.parametrize(("name", "stakes"), [("money", MONEY), ("match", SCORES)])
def test_truncated_rollouts_of_plays(bot, turns, name, stakes):
    asked, effort = situations(turns[3:160:31], stakes), Effort(1, games=216, turns=2)
    rankings = bot.rank_plays_many(asked[::2], effort) + bot.rank_plays_many(asked[1::2], effort, thorough=False)
    ranked = [each for ranking in rankings for each in ranking]
    rows = [(*each.play.after.board, *each.outcomes, each.equity, each.games, each.error) for each in ranked]
    check(f"truncated {name} plays", rows)


@pytest.mark.parametrize(("name", "stakes"), [("money", MONEY), ("match", SCORES)])
def test_truncated_rollouts_of_cubes(bot, turns, name, stakes):
    """One of the match cubes is still open at the first look, so the test sees when a rollout stops."""
    asked, effort = [each.replace(dice=None) for each in situations(turns, stakes)], Effort(0, games=216, turns=5)
    closest = sorted(asked, key=lambda each: margin(bot.cube_decision(each, 0), each))[:4]
    found = bot.cube_actions(closest, effort) + bot.cube_decisions(asked[2:18:5], effort)
    rows = [(each.no_double, each.double_take, *each.outcomes, each.games, each.error) for each in found]
    check(f"truncated {name} cubes", rows)


def test_plays_with_a_learned_cube(learned, turns):
    asked = situations(turns[::5], [*MONEY, *SCORES])
    rankings = learned.rank_plays_many(asked, 0) + learned.rank_plays_many(asked[::4], 2)
    ranked = [each for ranking in rankings for each in ranking]
    check("learned cube: plays", [(*each.play.after.board, each.equity, each.plies) for each in ranked])


def test_cube_decisions_with_a_learned_cube(learned, turns):
    asked = [each.replace(dice=None) for each in situations(turns, [*MONEY, *SCORES])]
    found = learned.cube_decisions(asked, 0) + learned.cube_decisions(asked[::7], 2)
    check("learned cube: cubes", [(each.no_double, each.double_take, each.double, each.take) for each in found])


def test_duel_with_a_learned_cube(bot, learned):
    agent = BotAgent(learned.net)
    result = duel_with_cube(agent, BotAgent(bot.net), 24, seed=2, judge=agent)
    check("learned cube: duel", result.points_per_game, result.gammon_rate, result.adjusted.points_per_game.mean)


def test_rollouts_with_a_learned_cube(learned):
    race = Situation.from_id("XGID=--ABCCC-AB-------bcccbb---:0:0:1:00:1:2:0:7:10")
    lines = roll_out(learned, race, Settings(games=36, seed=3, workers=1)).lines
    cut = learned.cube_decision(Situation(Position.start()), Effort(0, games=36, turns=3))
    rows = [(*figures(line.equity, line.loss), *line.outcomes) for line in lines]
    check("learned cube: rollouts", rows, cut.no_double, cut.double_take)


def test_duel(bot):
    result = duel(NetAgent(bot.net), GreedyAgent(), 40, seed=2, judge=bot)
    check("duel", result.points_per_game, result.win_rate, result.adjusted.points_per_game.mean)


def test_duel_with_the_cube(bot):
    agent = BotAgent(bot)
    result = duel_with_cube(BotAgent(bot, 1), agent, 24, seed=2, judge=agent)
    check("duel with the cube", result.points_per_game, result.gammon_rate, result.adjusted.points_per_game.mean)


def test_matches(bot):
    agent = BotAgent(bot)
    result = play_matches(agent, GreedyAgent(), 4, 5, seed=2, judge=agent, keep=True)
    equals = play_matches(agent, agent, 6, 5, seed=2, keep=True)
    scores = [game.start.score for match in [*result.records, *equals.records] for game in match.games]
    check("matches", result.win_rate, result.games, result.adjusted.mean, scores)


def test_training(tmp_path):
    """Processors differ in the last bits of a product, which SOAP's bases and the pruner's weights would magnify."""
    settings = "width=8 hidden=8 blocks=1 games_at_once=8 td_batch=64 exact_batch=128 exact_share=0.7 eval_share=0"
    settings += " optimiser=adam precision=float32 actor=int16 odd_starts=0.3 td_rate=1e-4 exact_rate=1e-4"
    (config := tmp_path / "defaults.toml").touch()
    command = ["train", "--config", str(config), "--games", "12", "--workers", "1", "--out", str(tmp_path / "run")]
    subprocess.run(
        [sys.executable, "-m", "bgai", *command, *(f"--set={each}" for each in settings.split())],
        env=os.environ | {"MKL_CBWR": "COMPATIBLE", "ATEN_CPU_CAPABILITY": "default"},
        check=True,
    )
    net = load_net(tmp_path / "run")
    sums = [np.abs(net.weights[name]).sum(dtype=float).round(3) for name in ("stem.weight", "blocks.0.down.weight")]
    check("training", net.info["games"], sums)
