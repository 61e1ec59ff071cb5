"""TD(λ): each board learns from the best play that followed it, and with weight λ from the boards after that."""

import numpy as np
from numpy.typing import NDArray

from bgai.net.outcomes import Outcomes, invert
from bgai.rules import BOARD_SIZE
from bgai.training.selfplay import Round
from bgai.training.targets.lessons import Experience, Lessons, step_count


def lambda_returns(
    one_step: Outcomes, next_values: Outcomes, continues: NDArray, later: Outcomes | None, decay: float
) -> Outcomes:
    """Each ply's `one_step` target, plus `decay` times how far the next ply's return corrects the net's value there.

    `next_values` are those values, for the mover. `later` holds the returns of the ply after the last, if any.
    """
    returns = one_step.copy()
    for ply in reversed(range(len(returns))):
        if later is not None:
            returns[ply] += decay * continues[ply, :, None] * (invert(later) - next_values[ply])
        later = returns[ply]
    return returns


class TdBatch:
    """Some consecutive plies of all the games. Its returns build on those of the `later` batch, learned just before."""

    def __init__(self, played: Round, plies: NDArray[np.int64], decay: float, later: "TdBatch | None") -> None:
        self.boards = played.boards[plies].reshape(-1, BOARD_SIZE)
        self.rolls = played.rolls[plies]
        self.best = played.best[plies]
        self._follows = played.follows[plies]
        self._decay = decay
        self._later = later

    def returns_less(self, luck: Outcomes) -> Outcomes:
        later = self._later.returns[0] if self._later else None
        self.returns: Outcomes = lambda_returns(self.best - luck, self.best, self._follows, later, self._decay)
        return self.returns


def td_targets(seen: Experience) -> Lessons:
    """The round is learned once, from its last plies to its first. The loss finishes each batch's returns."""
    plies = np.arange(len(seen.played.boards))
    steps = step_count(seen.team_boards, seen.settings.td_batch, most=len(plies))
    batches: list[TdBatch] = []
    for some in reversed(np.array_split(plies, steps)):
        batches.append(TdBatch(seen.played, some, seen.settings.td_lambda, batches[-1] if batches else None))
    return Lessons(batches)
