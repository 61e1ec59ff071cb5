"""Learning the gap between a play and the next best."""

import numpy as np
import pytest
from run_helpers import small_trainer

from bgai import rules
from bgai.engine.search.lookahead import Search
from bgai.net import load_net
from bgai.net.outcomes import equity
from bgai.training.selfplay import play_round
from bgai.training.settings import Settings
from bgai.training.stages import exact_stage
from bgai.training.targets.exact import batch_of, exact_labels

NET = load_net()
SETTINGS = Settings(games=1, exploration=0.05, rival_weight=1, rival_margin=0.04)


def a_round(games):
    return play_round(
        np.repeat([rules.START], games, axis=0), 6, NET, None, SETTINGS, np.random.default_rng(0), with_rivals=True
    )


def test_a_rival_is_the_best_other_play_if_that_is_close():
    played, seen = a_round(8), set()
    for ply, game in np.ndindex(5, 8):
        after = rules.legal_plays(played.boards[ply, game][None], played.rolls[ply, game][None])[0]
        equities, made = -equity(NET(after)), (after == played.boards[ply + 1, game]).all(axis=1)
        others = np.where(made, -np.inf, equities)
        close = abs(equities[made].item() - others.max()) <= SETTINGS.rival_margin
        assert (played.rivals[ply + 1, game] == after[others.argmax()] * close).all()
        seen.add(close)
    assert seen == {True, False}


def test_the_labels_of_a_pair_differ_by_their_one_ply_values():
    labels = exact_labels(a_round(4), NET, None, SETTINGS, np.random.default_rng(0))
    pairs = labels[labels["rival"].any(axis=1)]
    own, rivals = (Search(NET).outcomes(pairs[name].copy(), 1) for name in ("board", "rival"))
    assert 0 < len(pairs) < len(labels)
    assert pairs["outcomes"] != pytest.approx(own, abs=1e-4)
    assert pairs["outcomes"] - pairs["rival_outcomes"] == pytest.approx(own - rivals, abs=1e-5)


def test_the_weight_is_spent_on_the_gaps():
    labels = exact_labels(a_round(40), NET, None, SETTINGS, np.random.default_rng(0))
    pairs = labels[labels["rival"].any(axis=1)]

    def gap_error(weight):
        trainer = small_trainer(rival_weight=weight)
        trainer.learner.fit([batch_of(labels, trainer.settings)] * 40, exact_stage(trainer.settings).loss, 3e-3)
        net = trainer.learner.net()
        gaps = equity(net(pairs["board"].copy())) - equity(net(pairs["rival"].copy()))
        return np.abs(gaps - equity(pairs["outcomes"]) + equity(pairs["rival_outcomes"])).mean()

    assert gap_error(100) < 0.7 * gap_error(1e-9)
