import inspect
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from slow_rules import random_boards

from bgai import rules
from bgai.engine.choice import WIDE, Shortlist, best_plays_evaluated, choose, expand
from bgai.engine.cube.stakes import Prices
from bgai.engine.search.lookahead import INNER, Search
from bgai.net import Net, load_net, random_net
from bgai.net.architecture import Architecture
from bgai.net.evaluator import as_evaluator
from bgai.net.forward import IntegerForward
from bgai.net.inputs.encoding import RAW, encode
from bgai.net.model import Model
from bgai.net.outcomes import equity, invert
from bgai.rules.simd import REGISTER_BYTES

BOARDS = random_boards(5, 400)
ROLLS = rules.throw(np.random.default_rng(6), len(BOARDS))


def noisy_model(architecture):
    torch.manual_seed(1)
    model = Model(architecture).requires_grad_(False)
    for weight in model.parameters():
        weight += torch.randn_like(weight) * 0.1
    return model, {name: weight.numpy() for name, weight in model.named_parameters()}


@pytest.mark.parametrize(
    "architecture",
    [
        Architecture("residual", "features-1", 36, 20, 3, True),
        Architecture("residual", "raw-1", 4, 4, 2, False),  # so narrow that all gates are often shut
        Architecture("sigmoid", "raw-1", 80, 4, 0, False),
        Architecture("sigmoid", "raw-1", 31, 1, 0, False),
        Architecture("residual", "raw-1", 33, 7, 2, False),
    ],
)
def test_the_integer_kernel_agrees_with_torch(architecture):
    model, weights = noisy_model(architecture)
    expected = model.outputs(BOARDS)
    assert expected[:, 0].std() > 0.01
    assert IntegerForward(architecture, weights)(BOARDS) == pytest.approx(expected, abs=5e-4)
    assert IntegerForward(architecture, weights, coarse=True)(BOARDS) == pytest.approx(expected, abs=0.02)


def test_the_coarse_twin_is_a_few_thousandths_from_the_net():
    net = load_net()
    boards = choose(net, rules.START[None].repeat(len(ROLLS), axis=0), ROLLS)[0]
    for turn in range(12):
        boards = choose(net, boards, np.roll(ROLLS, turn + 1, axis=0), net.pruner)[0]
    errors = np.abs(equity(net.coarse(boards)) - equity(net(boards)))
    assert 0.001 < errors.mean() < 0.004
    assert errors.max() < 0.02
    assert net.coarse.coarse is net.coarse


def test_only_what_is_averaged_is_judged_coarsely():
    net, boards = load_net(), BOARDS[:8]
    search, coarse = Search(net, net.pruner), Search(net.coarse, net.pruner)
    assert (search.outcomes(boards, 0) == net(boards)).all()
    assert (search.outcomes(boards, 1) == coarse.outcomes(boards, 1)).all()
    assert search.after_rolls(boards, Prices.cubeless(8))[0] == pytest.approx(expand(net, boards, net.pruner, INNER)[1])


def values_of_the_kernels(net):
    boards = random_boards(5, 20)
    plays = net.pruner.shortlist(boards, np.tile([4, 2], (len(boards), 1)), 3, 0.1)[0]
    return net(boards).tobytes(), net.coarse(boards).tobytes(), plays.tobytes()


@pytest.mark.parametrize("features", ["", "+avx2"])
def test_narrower_instructions_give_the_same_values_for_a_pickled_net(features):
    if features and REGISTER_BYTES == 32:
        pytest.skip("this processor has nothing wider than AVX2")
    code = (
        f"import pickle, sys, numpy as np; from slow_rules import random_boards\n"
        f"{inspect.getsource(values_of_the_kernels)}\n"
        "pickle.dump(values_of_the_kernels(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)"
    )
    processor = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    environment, net = os.environ | processor | {"PYTHONPATH": os.pathsep.join(sys.path)}, load_net()
    command = [sys.executable, "-c", code]
    answer = subprocess.run(command, input=pickle.dumps(net), env=environment, capture_output=True, check=True)
    assert pickle.loads(answer.stdout) == values_of_the_kernels(net)


def test_the_pruning_kernel_ranks_plays_as_torch_does():
    architecture = Architecture("residual", "features-1", 4, 4, 0, True)
    model, weights = noisy_model(architecture)
    pruner = Net(architecture, weights).pruner
    boards, rolls = (each[rules.checkers_off(BOARDS)[:, 0] < 10] for each in (BOARDS, ROLLS))
    legal, legal_starts = rules.legal_plays(boards, rolls)
    kept, starts = pruner.shortlist(boards, rolls, 4, 0.1)
    legal_scores, scores = (model.pruner(torch.from_numpy(encode(each, "raw-1"))).numpy() for each in (legal, kept))
    for i in range(len(boards)):
        wanted = np.sort(legal_scores[legal_starts[i] : legal_starts[i + 1]])[:4]
        found = scores[starts[i] : starts[i + 1]]
        assert found == pytest.approx(wanted[: len(found)], abs=0.01)
        assert (wanted < wanted[0] + 0.09).sum() <= len(found) <= (wanted < wanted[0] + 0.11).sum()


def test_the_pruner_never_drops_a_win():
    board = np.zeros((1, 32), np.int8)
    board[0, [6, 1, 20]] = 1, 1, -15
    for seed in range(10):
        net = random_net(seed)
        assert rules.results(choose(net, board, [(6, 1)], net.pruner, Shortlist(1, 0))[0]).tolist() == [-2]


@pytest.mark.parametrize("coarse", [False, True])
def test_a_value_does_not_depend_on_its_batch(coarse):
    net = load_net().coarse if coarse else load_net()
    assert (np.concatenate([net(BOARDS[i : i + 7]) for i in range(0, len(BOARDS), 7)]) == net(BOARDS)).all()
    assert (net(np.tile(BOARDS, (3, 1)))[-len(BOARDS) :] == net(BOARDS)).all()  # across chunks
    assert net(BOARDS[:0]).shape == (0, 5)


def test_threads_may_share_a_net_and_its_pruner():
    net, parts = load_net(), [random_boards(seed, 300) for seed in range(4)]

    def work(boards):
        return net(net.pruner.shortlist(boards, ROLLS[:300], 4, 0.2)[0]).tobytes()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, parts * 3)) == list(map(work, parts)) * 3


def test_outcomes_obey_the_rules_even_for_an_untrained_net():
    outcomes, off = random_net()(BOARDS), rules.checkers_off(BOARDS)
    for view in (outcomes, invert(outcomes)):
        assert (np.diff(view[:, :3]) <= 1e-7).all()
    assert not outcomes[off[:, 0] > 0, 3:].any()
    assert not outcomes[off[:, 1] > 0, 1:3].any()
    lost = np.zeros((1, 32), np.int8)
    lost[0, [24, 6]] = 1, 14
    assert random_net()(np.concatenate([lost, rules.flip(lost)])).tolist() == [[0, 0, 0, 1, 1], [1, 1, 1, 0, 0]]


def test_raw_inputs_are_td_gammons():
    inputs = encode(rules.START[None], "raw-1")[0]
    assert inputs.shape == (198,)
    assert inputs[20:24].tolist() == [1, 1, 1, 1]  # five on the 6-point
    assert inputs[92:98].tolist() == [1, 1, 0, 0, 0, 0]  # two on the 24-point, none on the bar, none off
    assert (inputs[:98] == inputs[98:196]).all()


def test_the_two_sides_are_encoded_alike():
    seen, turned = encode(BOARDS, "features-1"), encode(rules.flip(BOARDS), "features-1")
    assert (seen[:, RAW : RAW + 73] == turned[:, RAW + 73 :]).all()
    assert np.abs(seen).max() < 15


def test_the_shot_count_input_agrees_with_the_rules():
    """Masks ignore that both dice must be played, and give a double a fifth move: a rare count is too high."""
    boards = BOARDS[rules.checkers_off(BOARDS)[:, 0] == 0]
    after, offsets = rules.legal_plays(boards.repeat(21, axis=0), np.tile(rules.ROLLS, (len(boards), 1)))
    hits = np.maximum.reduceat(after[:, rules.BAR], offsets[:-1]).reshape(-1, 21) > -boards[:, :1]
    counted, exact = np.rint(encode(boards, "features-1")[:, RAW] * 18), hits @ rules.ROLL_COUNTS
    assert exact.std() > 5
    assert (counted >= exact).all()
    assert (counted == exact).mean() > 0.97


def test_choose_takes_the_best_legal_play_at_the_given_prices():
    net = random_net()
    legal, offsets = rules.legal_plays(BOARDS, ROLLS)
    outcomes = invert(net(legal))
    assert (equity(choose(net, BOARDS, ROLLS)[1]) == np.maximum.reduceat(equity(outcomes), offsets[:-1])).all()
    only_wins = np.tile([1.0, 0, 0, 0, 0], (len(BOARDS), 1))
    chosen = best_plays_evaluated(net, BOARDS, ROLLS, None, WIDE, only_wins)[1].outcomes
    assert (chosen[:, 0] == np.maximum.reduceat(outcomes[:, 0], offsets[:-1])).all()


def test_expand_gives_the_exact_chance_in_a_last_roll_position():
    board = np.zeros((1, 32), np.int8)
    board[0, [5, 2, 24]] = 1, 1, -1

    def opponent_wins_unless_over(boards):
        return np.float32(rules.results(boards) == 0)[:, None] * np.float32([1, 0, 0, 0, 0])

    assert expand(as_evaluator(opponent_wins_unless_over), board)[1][0, :, 0] @ rules.ROLL_COUNTS == 19
