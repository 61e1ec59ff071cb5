import numpy as np

from bgai import Position
from bgai.rules import START, checked_boards, checkers_off, results
from bgai.training.learn.replay import Replay, label_type
from bgai.training.settings import Settings
from bgai.training.starts import Pool, hard_starts, new_games, odd_starts


def test_odd_starts_are_running_games_and_some_have_checkers_off():
    boards = odd_starts(np.random.default_rng(1), 500)
    checked_boards(boards)
    assert not results(boards).any()
    assert 0 < checkers_off(boards).any(axis=1).mean() < 0.1


def test_hard_starts_are_where_labels_and_net_differ_most():
    label = label_type(Settings(games=1))
    rng, labels, replay = np.random.default_rng(1), np.zeros(4000, label), Replay(4000, label)
    hard = Position.nackgammon().board
    labels["board"], labels["outcomes"][:, 0] = START, 0.52
    labels["board"][::10], labels["outcomes"][::10, 0] = hard, 0.4
    replay.add(labels)
    (pool,) = hard_starts(replay, lambda boards: np.tile(np.float32([0.5, 0, 0, 0, 0]), (len(boards), 1)), 0.3, rng)
    assert (pool.boards == hard).all()


def test_a_pool_gets_its_share_of_the_games():
    rng = np.random.default_rng(1)
    pool = Pool(0.3, odd_starts(rng, 2))
    boards = new_games(rng, 2000, 0, [pool])
    shares = [(boards == board).all(axis=1).mean() for board in (START, *pool.boards)]
    assert np.allclose(shares, [0.7, 0.15, 0.15], atol=0.03)
