"""How much better each roll was than an average one. Whoever judges it, luck is zero on average over the dice."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from bgai.engine.choice import NARROW, Evaluator, expand
from bgai.net import Pruner
from bgai.rules import ROLL_COUNTS, ROLL_INDEX, ROLLS, Boards, Rolls, distinct

_ANY_ROLL = ROLL_COUNTS / 36
_OPENING_ROLL = (ROLLS[:, 0] != ROLLS[:, 1]) / 15


class Judge(Protocol):
    """What prices the rolls: a `NetAgent`, a `BotAgent` or a `Bot`."""

    @property
    def evaluator(self) -> Evaluator: ...

    @property
    def pruner(self) -> Pruner | None: ...


def above_average(values: NDArray[np.floating], rolls: Rolls, opening: bool | NDArray[np.bool_]) -> NDArray[np.float64]:
    """[N, 21, ...] values of every roll -> [N, ...] that of the roll thrown, less the mean of those possible."""
    chances = np.where(np.broadcast_to(opening, len(values))[:, None], _OPENING_ROLL, _ANY_ROLL)
    # Summed roll by roll, so that a game's luck is the same to the last bit in any batch.
    mean = sum((values[:, roll].T * chances[:, roll]).T for roll in range(len(ROLLS)))
    return values[np.arange(len(values)), ROLL_INDEX[rolls[:, 0], rolls[:, 1]]] - mean


def roll_luck(judge: Judge, boards: Boards, rolls: Rolls, opening: bool = False) -> NDArray[np.float64]:
    """[N, 5] what each roll added to the mover's five outcome probabilities."""
    unique, inverse = distinct(boards)  # the two games of a pair are one until the players first disagree
    _, outcomes = expand(judge.evaluator, unique, judge.pruner, NARROW)
    return above_average(outcomes[inverse], rolls, opening)
