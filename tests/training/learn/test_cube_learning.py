"""The learned cube: its targets, its learning, and its use by the bot."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from run_helpers import small_trainer

from bgai import Bot, Position, Situation
from bgai.engine.bearoff import solved_cube, with_bearoffs
from bgai.engine.cube.learned import LearnedCube, money_equities, money_prices
from bgai.engine.cube.model import Janowski
from bgai.engine.cube.solved import SolvedBearoffs
from bgai.engine.search.lookahead import Search
from bgai.net import Net, load_net
from bgai.net.evaluator import Evaluation
from bgai.training.stages import exact_stage
from bgai.training.starts import odd_starts
from bgai.training.targets.exact import searched_outputs

SMALL = load_net(Path(__file__).parents[2] / "fixtures" / "signature-net.safetensors")
BOARDS = odd_starts(np.random.default_rng(0), 60)


def with_cube_outputs(centred, owned, unowned):
    weights = dict(SMALL.weights)
    weights["head.weight"] = np.pad(weights["head.weight"], ((0, 3), (0, 0)))
    weights["head.bias"] = np.append(weights["head.bias"], np.float32([centred, owned, unowned]))
    return Net(replace(SMALL.architecture, cube=True), weights)


def searched(evaluator, boards):
    return searched_outputs(
        Search(evaluator, None, SolvedBearoffs(LearnedCube()), knows_endings=False), boards, cube=True
    )


def cubeful_targets(net, boards):
    targets = searched(with_bearoffs(net), boards)
    plain = Evaluation.plain(targets[:, :5].copy())
    return money_equities(Janowski()(boards, plain, money_prices(len(boards)))) + targets[:, 5:]


def test_targets_are_the_exact_equities_where_a_table_has_them():
    boards = np.zeros((2, 32), np.int8)
    boards[0, [2, 4, 5, 20, 21, 23]], boards[1, [1, 3, 6, 19, 22]] = (1, 2, 1, -1, -2, -1), (2, 2, 1, -3, -2)
    assert cubeful_targets(with_cube_outputs(1, 1, 1), boards) == pytest.approx(solved_cube(boards)[1], abs=1e-3)


def test_targets_are_what_the_bot_sees_one_ply_ahead():
    net = with_cube_outputs(0.1, 0.3, -0.2)
    search = replace(Bot(net).search, evaluator=with_bearoffs(net), pruner=None)
    seen = money_equities(search.values(BOARDS, money_prices(len(BOARDS)), 1).no_double)
    assert cubeful_targets(net, BOARDS) == pytest.approx(seen, abs=1e-4)


@pytest.mark.parametrize("stakes", [{}, {"length": 7, "score": (1, 2)}])
def test_each_output_moves_its_own_state_of_the_cube(stakes):
    position = Position.from_id("4HPwATDgc/ABMA").parse_play("8/5 6/5", (3, 1)).after
    cubes = [{}, {"cube": 2, "cube_owner": 1}, {"cube": 2, "cube_owner": 0}]
    situations = [Situation(position, **cube, **stakes) for cube in cubes]

    def equities(bot):
        return np.array([decision.no_double for decision in bot.cube_decisions(situations, 0)])

    plain = equities(Bot(SMALL))
    assert equities(Bot(with_cube_outputs(0, 0, 0))) == pytest.approx(plain, abs=1e-5)
    assert equities(Bot(with_cube_outputs(1, 1, 1), Janowski())) == pytest.approx(plain, abs=1e-5)
    for raised in np.eye(3):
        assert list(equities(Bot(with_cube_outputs(*0.1 * raised))) > plain + 1e-4) == list(raised == 1)


def test_a_function_may_offer_a_pruning_net_and_a_learned_cube():
    net = with_cube_outputs(0.1, 0.3, -0.2).coarse  # like a function, it has only one precision
    situation = Situation(Position.start())

    def wrapped(boards):
        return net(boards)

    assert Bot(wrapped).cube_decision(situation, 1) != Bot(net).cube_decision(situation, 1)
    wrapped.pruner = net.pruner
    wrapped.with_cube = net.with_cube
    assert Bot(wrapped).cube_decision(situation, 1) == Bot(net).cube_decision(situation, 1)


def test_a_finished_game_is_worth_its_points_whatever_the_outputs():
    lost = np.zeros((1, 32), np.int8)
    lost[0, 3] = 2
    values = LearnedCube()(lost, with_cube_outputs(2, 2, 2).evaluation(lost), money_prices(1))
    assert money_equities(values) == pytest.approx(-1)


def test_training_brings_the_cubeful_equities_nearer_to_their_targets():
    trainer = small_trainer(cube_weight=5, odd_starts=1, hard_starts=0.2, exact_batch=256, td_batch=2048)
    trainer.learner.adopt(with_cube_outputs(0.5, -0.5, 0.5).weights)

    def error():
        net = trainer.learner.net()
        own = money_equities(LearnedCube()(BOARDS, net.evaluation(BOARDS), money_prices(len(BOARDS))))
        plain = money_equities(Janowski()(BOARDS, net.evaluation(BOARDS), money_prices(len(BOARDS))))
        return np.abs(own - plain - searched(net, BOARDS)[:, 5:]).mean()

    before = error()
    for number in range(12):
        trainer.round(number, exact_stage(trainer.settings), 5e-3, prune=True)
    assert error() < before / 2
