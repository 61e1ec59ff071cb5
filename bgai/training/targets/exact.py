"""Exact targets: TD(λ) in which each step is the exact mean over all 21 rolls, and not the one roll thrown."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from bgai.engine.bearoff import with_bearoffs
from bgai.engine.choice import WIDE, Shortlist, choose
from bgai.engine.cube.learned import LearnedCube, money_equities, money_prices
from bgai.engine.cube.model import Janowski
from bgai.engine.cube.solved import SolvedBearoffs
from bgai.engine.search.lookahead import Search
from bgai.net import Pruner
from bgai.net.architecture import OUTPUTS, Float32s
from bgai.net.evaluator import Evaluation, Evaluator
from bgai.net.outcomes import Outcomes, equity
from bgai.rules import BOARD_SIZE, Boards, Rolls, has_contact
from bgai.training.learn.replay import label_type
from bgai.training.selfplay import Round
from bgai.training.settings import Settings
from bgai.training.targets.lessons import Experience, LabelBatch, Lessons, step_count
from bgai.training.targets.td import lambda_returns

_RACES_LABELLED = 0.25  # races are learned long before the rest
_LABELLED_SHARE = 0.8  # of a round's boards, roughly
_SURPRISE_STRIDE = 8  # labels, of which one is compared with the net for the curves


def exact_targets(seen: Experience) -> Lessons:
    """The round's labels go into the replay buffer, and the batches are drawn from there."""
    settings, replay = seen.settings, seen.replay
    labels = exact_labels(seen.played, seen.net, seen.pruner, settings, seen.rng)
    replay.add(labels)
    replay.unlearned += seen.team_boards
    steps = 0
    # The tiny rounds that time a stage are too few labels to learn from, so their steps are saved up.
    if seen.is_whole or replay.unlearned * settings.replay_uses >= settings.exact_batch:
        steps = step_count(_LABELLED_SHARE * replay.unlearned * settings.replay_uses, settings.exact_batch)
        replay.unlearned = 0
    batch_size = seen.team.share(settings.exact_batch)
    batches = (batch_of(replay.sample(batch_size, seen.rng), settings) for _ in range(steps))
    some = labels[::_SURPRISE_STRIDE]
    surprise = np.abs(equity(some["outcomes"]) - equity(seen.net(some["board"]))).mean()
    return Lessons(batches, len(labels), float(surprise))


def batch_of(labels: NDArray, settings: Settings) -> LabelBatch:
    has_cube = settings.cube_weight > 0
    if not settings.rival_weight:
        return LabelBatch(labels["board"], labels["outcomes"].copy(), has_cube)
    rivalled = np.flatnonzero(labels["rival"].any(axis=1))
    boards = np.concatenate([labels["board"], labels["rival"][rivalled]])
    targets = np.concatenate([labels["outcomes"], labels["rival_outcomes"][rivalled]])
    return LabelBatch(boards, targets, has_cube, rivalled)


def searched_outputs(search: Search, boards: Boards, *, cube: bool) -> Float32s:
    """What a net should give, by a 1-ply search. A learned cube's targets are its money equities, less Janowski's."""
    if not cube:
        return search.outcomes(boards, plies=1)
    prices = money_prices(len(boards))
    outcomes, no_double = search.values(boards, prices, plies=1)
    corrections = money_equities(no_double - Janowski()(boards, Evaluation.plain(outcomes), prices))
    return np.hstack([outcomes, corrections], dtype=np.float32)


def overlooked(search: Search, boards: Boards, rolls: Rolls) -> Outcomes:
    """What the search's short list of plays loses on these rolls, which are a fair sample of all 21.

    Without this, labels undervalue a side with many plays of much the same look, as when it contains a checker.
    """
    wide, narrow = (
        choose(search.evaluator.coarse, boards, rolls, search.pruner, each)[1] for each in (WIDE, search.last)
    )
    return wide - narrow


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
    search = Search(evaluate, pruner, LearnedCube(), last=shortlist, knows_endings=False)
    if settings.table_targets:
        search = replace(search, evaluator=with_bearoffs(evaluate), cube=SolvedBearoffs(LearnedCube()))
    together = searched_outputs(search, np.concatenate([boards, rivals[paired]]), cube=settings.cube_weight > 0)
    values, rival_values = np.split(together, [len(boards)])
    means[wanted] = values[:, :OUTPUTS]
    if pruner and settings.mend_labels:
        means[wanted] += overlooked(search, boards, played.rolls[wanted])
    continues = (played.points == 0) & np.roll(wanted, -1, axis=0)
    returns = lambda_returns(means, played.made, continues, None, settings.exact_lambda)[wanted]
    # A rival gets the same correction, so that the two differ by their 1-ply values alone.
    rival_values[:, :OUTPUTS] += (returns - values[:, :OUTPUTS])[paired]
    values[:, :OUTPUTS] = returns
    labels = np.zeros(len(boards), label_type(settings))
    labels["board"], labels["outcomes"] = boards, values
    if settings.rival_weight:
        labels["rival"][paired], labels["rival_outcomes"][paired] = rivals[paired], rival_values
    return labels
