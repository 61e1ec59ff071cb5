from dataclasses import replace

import numpy as np
import pytest
import torch
from run_helpers import small_trainer

from bgai import rules
from bgai.arena import GreedyAgent, NetAgent, RandomAgent, duel
from bgai.engine.bearoff import with_bearoffs
from bgai.engine.search.lookahead import Search
from bgai.net import load_net, random_net
from bgai.net.model import Model
from bgai.net.outcomes import equity, invert
from bgai.training.learn.replay import Replay, label_type
from bgai.training.run.size import architecture_of
from bgai.training.run.team import Team
from bgai.training.selfplay import play_round
from bgai.training.settings import Settings
from bgai.training.stages import exact_stage, grown_stage, td_stage, teaching_stage
from bgai.training.starts import odd_starts
from bgai.training.targets.exact import exact_labels
from bgai.training.targets.lessons import Experience
from bgai.training.targets.td import lambda_returns, td_targets


def bearoffs(seed, count):
    """Up to eight checkers a side, so that games are short and the tables know every answer."""
    rng, boards = np.random.default_rng(seed), np.zeros((count, 32), np.int8)
    for board in boards:
        checkers = rng.integers(3, 8)
        np.add.at(board, rng.integers(1, 7, checkers), 1)
        np.add.at(board, rng.integers(19, 25, checkers + rng.integers(2)), -1)
    return boards


def table_wins(boards):
    return with_bearoffs(random_net())(boards)[:, 0]


def bearoff_trainer(**settings):
    return small_trainer(starts=bearoffs(0, 2000), given_starts=1, odd_starts=0, plies_per_round=8, **settings)


def learn_round(trainer, played, steps):
    settings = replace(trainer.settings, td_batch=played.points.size // steps)
    lessons = td_targets(Experience(played, True, None, None, None, None, settings, Team(), None))
    assert len(lessons.batches) == steps
    trainer.learner.fit(lessons.batches, td_stage(settings).loss, 1e-9)


def watch_returns(monkeypatch):
    """Collects what the learner gives `lambda_returns`, and the targets that it gets."""
    calls = []

    def watched(*arguments):
        calls.append((arguments, lambda_returns(*arguments)))
        return calls[-1][1]

    monkeypatch.setattr("bgai.training.targets.td.lambda_returns", watched)
    return calls


@pytest.mark.parametrize("make_stage", [td_stage, exact_stage, grown_stage])
def test_each_stage_brings_the_net_close_to_the_bearoff_tables(make_stage):
    grows = {"first_blocks": 1, "blocks": 2, "exact_share": 1} if make_stage is grown_stage else {}
    trainer, boards = (
        bearoff_trainer(pruner=False, games_at_once=32, td_batch=32, exact_batch=256, **grows),
        bearoffs(1, 300),
    )

    def error():
        return np.abs(trainer.learner.net()(boards)[:, 0] - table_wins(boards)).mean()

    stage = make_stage(trainer.settings)
    trainer.grow_to(stage.blocks)
    before = error()
    for number in range(30):
        trainer.round(number, stage, 1e-2 * (1 - number / 30), prune=False)
    assert before > 0.25
    assert error() < 0.08


def test_exact_targets_teach_positions_with_contact_too():
    """No table helps here, so all must flow back from the ends of games."""
    trainer = small_trainer(pruner=False, games_at_once=16, exact_batch=128, exact_lambda=0.7)
    for number in range(16):
        trainer.round(number, exact_stage(trainer.settings), 5e-3, prune=False)
    result = duel(NetAgent(trainer.learner.net()), RandomAgent(), 200)
    assert result.win_rate > 0.9


def test_taking_off_the_luck_brings_the_targets_nearer_the_truth(monkeypatch):
    trainer = bearoff_trainer(pruner=False)
    for number in range(60):
        trainer.round(number, td_stage(trainer.settings), 1e-2, prune=False)
    settings = Settings(games=1)
    played, calls = (
        play_round(bearoffs(1, 500), 1, trainer.learner.net(), None, settings, np.random.default_rng(0)),
        watch_returns(monkeypatch),
    )
    learn_round(trainer, played, steps=1)
    ((_, targets),) = calls
    with_luck, without = (
        np.square(each[0, :, 0] - table_wins(played.boards[0])).mean() for each in (played.best, targets)
    )
    assert without < 0.6 * with_luck


def test_a_round_is_what_a_slow_player_would_record():
    net, settings = load_net(), Settings(games=1, exploration=0.1)
    played = play_round(
        np.concatenate([bearoffs(0, 6), odd_starts(np.random.default_rng(0), 6)]),
        12,
        net,
        None,
        settings,
        np.random.default_rng(0),
    )
    seen = set()
    for ply, game in np.ndindex(11, 12):
        after = rules.legal_plays(played.boards[ply, game][None], played.rolls[ply, game][None])[0]
        win, gammon, backgammon, lose_gammon, lose_backgammon = net(after).T  # the opponent's
        mine = np.column_stack([1 - win, lose_gammon, lose_backgammon, gammon, backgammon])
        best = equity(mine).argmax()
        assert played.best[ply, game] == pytest.approx(mine[best])
        if played.points[ply, game]:
            assert -played.points[ply, game] in rules.results(after)
            assert not played.follows[ply, game]
            seen.add("ended")
        else:
            (made,) = np.flatnonzero((after == played.boards[ply + 1, game]).all(axis=1))
            assert played.made[ply, game] == pytest.approx(mine[made])
            assert played.follows[ply, game] == (made == best)
            seen.add("followed" if made == best else "strayed")
    assert seen == {"ended", "followed", "strayed"}


def test_the_learners_returns_run_across_its_batches_and_stop_where_the_game_does(monkeypatch):
    trainer, settings = (
        small_trainer(luck_weight=0, td_lambda=0.7),
        Settings(games=1, exploration=0.1),
    )
    played, calls = (
        play_round(bearoffs(0, 20), 9, load_net(), None, settings, np.random.default_rng(0)),
        watch_returns(monkeypatch),
    )
    learn_round(trainer, played, steps=3)

    def slow_return(ply, game):
        value = equity(played.best[ply, game])
        return 0.3 * value - 0.7 * slow_return(ply + 1, game) if ply < 8 and played.follows[ply, game] else value

    targets = np.concatenate([targets for _, targets in reversed(calls)])
    assert equity(targets).ravel() == pytest.approx([slow_return(*at) for at in np.ndindex(9, 20)], abs=1e-5)


def test_an_exact_label_owes_nothing_to_the_next_game():
    last_roll = np.zeros((1, 32), np.int8)
    last_roll[0, [1, 24]] = 1, -1
    settings = Settings(games=1, exact_lambda=1, odd_starts=0)
    played = play_round(last_roll, 2, random_net(), None, settings, np.random.default_rng(0))
    labels = exact_labels(played, random_net(), None, settings, np.random.default_rng(0))
    assert len(labels) == 2
    assert labels["outcomes"][0] == pytest.approx([1, 0, 0, 0, 0], abs=1e-6)


def test_td_lambda_learns_to_beat_the_baselines():
    trainer = small_trainer()
    for number in range(120):
        trainer.round(number, td_stage(trainer.settings), 5e-3, prune=number > 60)
    agent = NetAgent(trainer.learner.net())
    assert duel(agent, RandomAgent(), 200).win_rate > 0.95
    assert duel(agent, GreedyAgent(), 400).win_rate > 0.5


def test_a_taught_net_and_its_pruner_come_close_to_the_teacher():
    teacher, boards = load_net(), odd_starts(np.random.default_rng(0), 300)
    trainer = small_trainer(odd_starts=0.5)
    rounds = [
        trainer.round(number, teaching_stage(trainer.settings, teacher), 5e-3, prune=True) for number in range(40)
    ]
    first, last = (np.mean([each.pruning_loss for each in part]) for part in (rounds[:2], rounds[-10:]))
    assert last < first / 3
    assert np.corrcoef(equity(trainer.learner.net()(boards)), equity(teacher(boards)))[0, 1] > 0.9


def test_a_net_grows_without_changing_its_values():
    small, boards = small_trainer(), odd_starts(np.random.default_rng(0), 50)
    for number in range(5):
        small.round(number, td_stage(small.settings), 1e-2, prune=False)
    large = small_trainer(hidden=24, blocks=3, seed=1)
    large.learner.adopt(small.learner.net().weights)
    assert large.learner.net()(boards) == pytest.approx(small.learner.net()(boards), abs=1e-3)


def test_blocks_added_in_a_run_change_nothing_at_first_and_then_learn():
    trainer, boards = small_trainer(first_blocks=1, blocks=3, exact_share=1), odd_starts(np.random.default_rng(0), 50)
    for number in range(5):
        trainer.round(number, td_stage(trainer.settings), 1e-2, prune=False)
    small = trainer.learner.net()
    trainer.grow_to(3)
    assert small.architecture.blocks == 1
    assert trainer.learner.net()(boards) == pytest.approx(small(boards), abs=1e-6)
    trainer.round(5, grown_stage(trainer.settings), 1e-2, prune=True)
    assert trainer.learner.net().weights["blocks.2.down.weight"].any()


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_torch_can_act_in_either_precision(precision):
    trainer = small_trainer(actor="torch", precision=precision, games_at_once=8, exact_batch=32)
    for number, stage in enumerate([td_stage(trainer.settings), exact_stage(trainer.settings)]):
        assert 0 < trainer.round(number, stage, 1e-2, prune=True).loss < 10
    boards = odd_starts(np.random.default_rng(0), 50)
    assert trainer.learner.net()(boards) == pytest.approx(trainer.learner.net(as_saved=True)(boards), abs=0.01)


def test_returns_follow_the_game_and_stop_where_it_strays():
    best = np.random.default_rng(0).random((3, 2, 5), np.float32)
    follows = np.array([[True, True], [True, False], [False, False]])
    targets = lambda_returns(best, best, follows, None, 1.0)
    assert targets[0, 0] == pytest.approx(best[2, 0], abs=1e-6)  # two plies on, the same player's view
    assert targets[0, 1] == pytest.approx(invert(best[1, 1]), abs=1e-6)
    assert lambda_returns(best * 0.75, best, follows, None, 0.0) == pytest.approx(best * 0.75)


def test_predicted_luck_has_mean_zero_whatever_the_weights():
    model = Model(architecture_of(Settings(games=1, width=32))).requires_grad_(False)
    for weight in model.luck.parameters():
        weight.normal_()
    luck = model.roll_luck(torch.randn(9, 32)).numpy()
    assert luck.std() > 0.1
    assert np.einsum("nro,r->no", luck, rules.ROLL_WEIGHTS) == pytest.approx(0, abs=1e-5)


def test_an_exact_label_is_the_mean_over_the_dice():
    net, boards = load_net(), odd_starts(np.random.default_rng(1), 2)
    for board, label in zip(boards, Search(net).outcomes(boards, 1), strict=True):
        dice = [(a, b) for a in range(1, 7) for b in range(1, 7)]
        best = [-equity(net.coarse(rules.legal_plays(board[None], [roll])[0])).min() for roll in dice]
        assert equity(label) == pytest.approx(np.mean(best), abs=1e-5)


def test_exact_labels_add_the_corrections_that_follow():
    net, rng = load_net(), np.random.default_rng(0)
    settings = Settings(games=1, exact_lambda=0.5, exploration=0.2)
    played = play_round(rules.START[None].copy(), 3, net, None, settings, rng)
    boards = played.boards[:, 0]
    means = equity(Search(net).outcomes(boards, 1))
    corrections = means - equity(net(boards))
    labels = exact_labels(played, net, None, settings, rng)
    assert (labels["board"] == boards).all()
    expected = [means[0] - corrections[1] / 2 + corrections[2] / 4, means[1] - corrections[2] / 2, means[2]]
    assert equity(labels["outcomes"]) == pytest.approx(expected, abs=1e-5)


def test_mended_labels_make_up_for_a_short_list_of_plays():
    net, rng = load_net(), np.random.default_rng(0)
    hasty = Settings(games=1, exact_lambda=0, label_count=1)
    played = play_round(odd_starts(rng, 600), 1, net, None, hasty, rng)

    def mean_label(settings):
        labels = exact_labels(played, net, net.pruner, settings, np.random.default_rng(1))
        return float(equity(labels["outcomes"]).mean())

    thorough = mean_label(replace(hasty, label_count=12, label_margin=0.15))
    lost = thorough - mean_label(hasty)
    assert lost > 0.003
    assert mean_label(replace(hasty, mend_labels=True)) == pytest.approx(thorough, abs=lost / 4)


def test_replay_keeps_the_newest_labels():
    label = label_type(Settings(games=1))
    replay, labels = Replay(5, label), np.zeros(8, label)
    labels["outcomes"][:, 0] = range(8)
    replay.add(labels[:3])
    replay.add(labels[3:])
    assert replay.oldest_first()["outcomes"][:, 0].tolist() == [3, 4, 5, 6, 7]
    assert set(replay.sample(99, np.random.default_rng(0))["outcomes"][:, 0]) == {3, 4, 5, 6, 7}


def test_odd_starts_are_legal_positions():
    boards = odd_starts(np.random.default_rng(0), 2000)
    rules.checked_boards(boards)
    assert 0 < rules.checkers_off(boards).any(axis=1).mean() < 0.2  # hit while bearing off
    assert 0 < boards[:, [rules.OPPONENT_BAR, rules.BAR]].any(axis=1).mean() < 0.2
    assert (boards[:, 18:].clip(min=0).sum(axis=1) >= 9).mean() > 0.05  # massive back games
    assert ((boards[:, 19:25] >= 2).sum(axis=1) >= 2).mean() > 0.05  # back games
    assert (boards.max(axis=1) >= 7).mean() > 0.05  # stacks
