"""The losses. Each takes the model, its last hidden layer on a batch's boards, and the batch."""

from collections.abc import Callable
from typing import Any

import numpy as np
from torch import Tensor
from torch.nn import functional

from bgai.engine.cube.learned import doubt
from bgai.errors import InputError
from bgai.net.architecture import OUTPUTS
from bgai.net.inputs.encoding import encode
from bgai.net.model import Model
from bgai.net.outcomes import MONEY
from bgai.rules import ROLL_INDEX
from bgai.training.rated_plays import RatedPlays
from bgai.training.settings import Settings
from bgai.training.targets.lessons import LabelBatch
from bgai.training.targets.td import TdBatch

Loss = Callable[[Model, Tensor, Any], Tensor]
OwnLoss = Callable[[Tensor, Tensor], Tensor]  # a user's, which stands in for the part that is about the five outcomes

_RANKING_TEMPERATURE = 0.06
_SURE_MISTAKE = 0.03  # an error in the gap between close plays costs its square up to about here, and then its size


def cross_entropy(logits: Tensor, outcomes: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, outcomes, reduction="sum") / len(logits)


def _own_loss(own: OwnLoss, logits: Tensor, outcomes: Tensor) -> Tensor:
    loss = own(logits, outcomes)
    if not (isinstance(loss, Tensor) and loss.numel() == 1 and loss.requires_grad):
        raise InputError("loss must return one number, as a tensor computed from the logits")
    return loss.reshape(())


def td_loss(settings: Settings, own: OwnLoss | None, model: Model, hidden: Tensor, batch: TdBatch) -> Tensor:
    """The cross-entropy to the λ-returns, and the luck head's error in guessing what each roll changed.

    The returns are finished here, since they need that guess, and one forward pass gives it with the logits.
    """
    logits = model.head(hidden)[:, :OUTPUTS]
    luck, luck_loss = np.zeros_like(batch.best), hidden.new_zeros(())
    if settings.luck_weight:
        rolls = model.tensor(ROLL_INDEX[batch.rolls[..., 0], batch.rolls[..., 1]])
        guess = model.roll_luck(hidden).gather(1, rolls.view(-1, 1, 1).expand(-1, 1, OUTPUTS))[:, 0]
        surprise = model.tensor(batch.best.reshape(-1, OUTPUTS)) - logits.detach().sigmoid()
        luck_loss = settings.luck_weight * (guess - surprise).square().sum(1).mean()
        luck = guess.detach().cpu().numpy().reshape(luck.shape)
    returns = model.tensor(batch.returns_less(luck).reshape(-1, OUTPUTS))
    return luck_loss + (_own_loss(own, logits, returns) if own else cross_entropy(logits, returns))


def label_loss(settings: Settings, own: OwnLoss | None, model: Model, hidden: Tensor, batch: LabelBatch) -> Tensor:
    """The cross-entropy and the squared error in equity; and where the labels have them, the cube's and the rivals'."""
    outputs, targets = model.head(hidden), model.tensor(batch.targets)
    logits, outcomes = outputs[:, :OUTPUTS], targets[:, :OUTPUTS]
    errors = (logits.sigmoid() - outcomes) @ model.tensor(MONEY)
    if own:
        loss = _own_loss(own, logits, outcomes)
    else:
        loss = cross_entropy(logits, outcomes) + settings.equity_weight * errors.square().mean()
    if batch.has_cube:
        corrections = (outputs[:, OUTPUTS:].sigmoid() - 0.5) * model.tensor(doubt(batch.targets))
        loss = loss + settings.cube_weight * (corrections - targets[:, OUTPUTS:]).square().sum(1).mean()
    if len(batch.rivalled):
        # A play is chosen by a difference, in which an error that both boards share does no harm.
        made, rivals = errors[model.tensor(batch.rivalled)], errors[-len(batch.rivalled) :]
        misjudged = 2 * functional.huber_loss(made, rivals, reduction="sum", delta=_SURE_MISTAKE) / len(errors)
        loss = loss + settings.rival_weight * misjudged
    return loss


def ranking_loss(model: Model, rated: RatedPlays) -> Tensor:
    """For the pruning net: match the big net's preferences as a softmax, which spends it on the plays near the top."""
    scores = -model.pruner(model.tensor(encode(rated.after, "raw-1")))
    logits = scores[model.tensor(rated.plays)] / _RANKING_TEMPERATURE
    wanted = (model.tensor(rated.equities) / _RANKING_TEMPERATURE).softmax(1)
    return functional.cross_entropy(logits.masked_fill(model.tensor(~rated.real), -1e9), wanted)
