import numpy as np
import pytest
from engine_examples import by_race_and_blots, lone_checker_race

from bgai import Situation
from bgai.engine.cube.stakes import Ladder
from bgai.engine.dice import DiceStreams
from bgai.engine.rollout.branching import Branches
from bgai.engine.rollout.games import Playouts, StartingPoint
from bgai.engine.search.lookahead import Search
from bgai.net.evaluator import as_evaluator


def test_branches_keep_their_expected_weight_and_never_share_dice():
    count, rng = 4000, np.random.default_rng(0)
    branches, seen = Branches.of(np.arange(count)), set()
    for _ in range(8):
        importance = np.exp(rng.normal(0, 1.5, len(branches.games)))
        branches, _ = branches.rebalanced(np.ones(len(importance), bool), importance, DiceStreams(1))
        seen |= set(branches.weights)
    totals = np.bincount(branches.games, branches.weights, count)
    assert seen == {1 / 8, 1 / 4, 1 / 2, 1, 2, 4}
    assert abs(totals.mean() - 1) < 4 * totals.std() / count**0.5
    assert len(set(branches.streams)) == len(branches.streams)


@pytest.mark.parametrize("pips", [(23, 23), (9, 23)], ids=["even", "lopsided"])
def test_a_wrong_evaluator_leaves_the_mean_true_and_the_error_honest(monkeypatch, pips):
    """Lone checkers that never meet a choice, so the truth is known. The evaluator is far too sure of itself."""

    def cocksure(boards):
        outcomes = by_race_and_blots(boards)
        win = outcomes[:, 0] ** 6
        return np.column_stack([win / (win + (1 - outcomes[:, 0]) ** 6), np.zeros((len(boards), 4), np.float32)])

    def counted(self, *arguments):
        branches, parents = rebalanced(self, *arguments)
        weights.update(branches.weights)
        return branches, parents

    weights, rebalanced = set(), Branches.rebalanced
    monkeypatch.setattr(Branches, "rebalanced", counted)
    position, win = lone_checker_race(pips[0] // 2, pips[1] // 2)
    search, start = Search(as_evaluator(cocksure), knows_endings=False), StartingPoint(position.board)
    playouts = Playouts(search, Ladder.of, Situation(position, max_cube=1), [start], 0, 5)
    _, plain, luck = playouts.play([0], range(60 * 108))
    rollouts = (plain - luck)[0, :, 0].reshape(60, 108)
    assert len(weights) > 1
    assert abs(rollouts.mean() - (2 * win - 1)) < 4 * rollouts.std() / rollouts.size**0.5
    assert rollouts.mean(axis=1).std() < 1.25 * rollouts.std() / 108**0.5
