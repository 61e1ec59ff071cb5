"""Exact targets: TD(λ) with no dice noise, because every step is a mean over all 21 rolls."""

import numpy as np
from numpy.typing import NDArray

from bgai.engine.bearoff import with_bearoffs
from bgai.engine.choice import Evaluator, Outcomes, Shortlist, expand, invert
from bgai.engine.cube.exact import ExactBearoffs
from bgai.engine.cube.learned import LearnedCube, money_equities, money_prices
from bgai.engine.cube.model import Janowski, after_cube_action
from bgai.engine.luck import expected
from bgai.net import Pruner
from bgai.net.architecture import OUTPUTS
from bgai.rules import BOARD_SIZE, ROLL_WEIGHTS, ROLLS, Boards, has_contact
from bgai.training.learn.replay import label_type
from bgai.training.selfplay import Round, lambda_returns
from bgai.training.settings import Settings

_RACES_LABELLED = 0.25  # races are learned long before the rest


def one_ply(boards: Boards, evaluate: Evaluator, pruner: Pruner | None, shortlist: Shortlist) -> Outcomes:
    """Each board's mean, over the rolls, of the outcomes after its best play.

    An evaluator with a learned cube gets three more columns: the money equities of rolling, less Janowski's.
    """
    after, outcomes = expand(evaluate, boards, pruner, shortlist)
    means = np.einsum("nro,r->no", outcomes, ROLL_WEIGHTS)
    if means.shape[1] > OUTPUTS:
        prices = money_prices(len(boards))
        replies, turned = invert(outcomes).reshape(-1, means.shape[1]), prices.turned(len(ROLLS))
        values = after_cube_action(ExactBearoffs(LearnedCube())(after.reshape(-1, BOARD_SIZE), replies, turned), turned)
        rolling = -expected(money_equities(values).reshape(len(boards), len(ROLLS), -1))
        means[:, OUTPUTS:] = rolling - money_equities(Janowski()(boards, means, prices))
    return means


def exact_labels(
    played: Round, evaluate: Evaluator, pruner: Pruner | None, settings: Settings, rng: np.random.Generator
) -> NDArray:
    """Label a round's boards: each one's 1-ply value, plus what 1-ply corrects in the boards that followed it.

    Those corrections have mean zero once the net is right, so the trace may run on through an exploring play.
    """
    shape = played.points.shape
    wanted = has_contact(played.boards.reshape(-1, BOARD_SIZE)).reshape(shape) | (rng.random(shape) < _RACES_LABELLED)
    wanted[0, 0] = True  # even the smallest round has something to learn
    boards, means = played.boards[wanted], np.zeros_like(played.made)
    rivals = np.zeros_like(boards) if played.rivals is None else played.rivals[wanted]
    paired, shortlist = has_contact(rivals), Shortlist(settings.label_count, settings.label_margin)
    evaluate = with_bearoffs(evaluate, cube=settings.cube_weight > 0)
    together = one_ply(np.concatenate([boards, rivals[paired]]), evaluate, pruner, shortlist)
    values, rival_values = np.split(together, [len(boards)])
    means[wanted] = values[:, :OUTPUTS]
    follows = (played.points == 0) & np.roll(wanted, -1, axis=0)
    returns = lambda_returns(played.made, played.made - means, follows, None, settings.exact_lambda)[wanted]
    # A rival gets the same correction, so that the two differ by their 1-ply values alone.
    rival_values[:, :OUTPUTS] += (returns - means[wanted])[paired]
    values[:, :OUTPUTS] = returns
    labels = np.zeros(len(boards), label_type(settings))
    labels["board"], labels["outcomes"] = boards, values
    if settings.rival_weight:
        labels["rival"][paired], labels["rival_outcomes"][paired] = rivals[paired], rival_values
    return labels
