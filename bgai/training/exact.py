"""Exact targets: TD(λ) with no dice noise, because every step is a mean over all 21 rolls."""

import numpy as np
from numpy.typing import NDArray

from bgai.engine.choice import Evaluator, Outcomes, Shortlist, expand
from bgai.net import Pruner
from bgai.rules import BOARD_SIZE, ROLL_WEIGHTS, has_contact
from bgai.training.replay import LABEL
from bgai.training.selfplay import Round, lambda_returns
from bgai.training.settings import Settings

_RACES_LABELLED = 0.25  # races are learned long before the rest


def one_ply(boards: NDArray, evaluate: Evaluator, pruner: Pruner | None, shortlist: Shortlist) -> Outcomes:
    """Each board's mean, over the rolls, of the outcomes after its best play."""
    return np.einsum("nro,r->no", expand(evaluate, boards, pruner, shortlist)[1], ROLL_WEIGHTS)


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
    means[wanted] = one_ply(boards, evaluate, pruner, Shortlist(settings.label_count, settings.label_margin))
    follows = (played.points == 0) & np.roll(wanted, -1, axis=0)
    labels = np.empty(len(boards), LABEL)
    labels["board"] = boards
    labels["outcomes"] = lambda_returns(played.made, played.made - means, follows, None, settings.exact_lambda)[wanted]
    return labels
