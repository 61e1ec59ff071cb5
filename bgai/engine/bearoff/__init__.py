"""Table values for positions in which both sides are bearing off, and the wrapper that gives an evaluator them."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from bgai.engine.bearoff.build import CENTRED, CUBELESS, SOLVED_HOMES, find_bearoffs
from bgai.engine.bearoff.cache import load_tables
from bgai.net.architecture import OUTPUTS, Float32s
from bgai.net.evaluator import Evaluation, Evaluator, EvaluatorLike, as_evaluator
from bgai.net.outcomes import Outcomes
from bgai.rules import Boards
from bgai.rules.board import any_race, as_boards
from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.simd import maximum, minimum

__all__ = ["with_bearoffs"]

_NO_EQUITIES = np.empty((0, 3), np.float32)


class WithTables(Evaluator):
    """Looks bearoffs up, and hands every other board, finished games too, to the evaluator inside.

    Each of `race_rules` then overwrites what it knows better in the outcomes of those other boards that are races.
    """

    def __init__(self, inner: Evaluator, race_rules: Sequence[Callable[[Boards, Outcomes], None]] = ()) -> None:
        super().__init__(inner.pruner, inner.has_cube, inner.info, inner.path)
        self._inner = inner
        self._race_rules = race_rules

    @property
    def coarse(self) -> Evaluator:
        return WithTables(self._inner.coarse, self._race_rules)

    def evaluation(self, boards: Boards) -> Evaluation:
        boards = as_boards(boards)
        if not any_race(boards):
            return self._inner.evaluation(boards)
        rows, homes = running_bearoffs(boards)
        if not len(rows):
            return self._outside_the_tables(boards)
        found = Evaluation.plain(np.zeros((len(boards), OUTPUTS), np.float32))
        _look_up(rows, homes, *load_tables(), found.outcomes)
        if len(rows) < len(boards):
            others = np.delete(np.arange(len(boards)), rows)
            found.outcomes[others], found.corrections[others] = self._outside_the_tables(boards[others])
        return found

    def _outside_the_tables(self, boards: Boards) -> Evaluation:
        found = self._inner.evaluation(boards)
        for rule in self._race_rules:
            rule(boards, found.outcomes)
        return found


def with_bearoffs(evaluate: EvaluatorLike) -> Evaluator:
    """An evaluator that looks bearoffs up, and hands every other board to `evaluate`."""
    return WithTables(as_evaluator(evaluate))


def solved_cube(boards: Boards) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    """The K rows that the two-sided table holds, and [K, 3] their exact money equities for the side on roll.

    The columns are for a centred cube, his own and the opponent's. Each is per unit of the cube, and if he does not
    double this turn: double/take is twice the last column.
    """
    rows, homes = running_bearoffs(boards)
    if len(rows):
        small = homes.max(axis=1) < SOLVED_HOMES
        rows, homes = rows[small], homes[small]
    return rows, load_tables().solved[homes[:, 0], homes[:, 1], CENTRED:] if len(rows) else _NO_EQUITIES


def running_bearoffs(boards: Boards) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    rows, homes = find_bearoffs(as_boards(boards))
    if not len(rows):
        return rows, homes
    running = homes.all(axis=1)
    return rows[running], homes[running]


@bare_kernel
def _look_up(
    rows: NDArray[np.int64],
    homes: NDArray[np.int64],
    finish: Float32s,
    first_off: Float32s,
    solved: Float32s,
    outcomes: Float32s,
) -> None:
    for i in range(len(rows)):
        row, mine, theirs = rows[i], homes[i, 0], homes[i, 1]
        if maximum(mine, theirs) < SOLVED_HOMES:
            outcomes[row, 0] = (1 + solved[mine, theirs, CUBELESS]) / 2
            continue
        win = _gets_there_first(finish[mine], finish[theirs], 0)
        outcomes[row, 0] = win
        outcomes[row, 1] = minimum(_gets_there_first(finish[mine], first_off[theirs], 0), win)
        outcomes[row, 3] = minimum(_gets_there_first(finish[theirs], first_off[mine], 1), 1 - outcomes[row, 0])


@inlined
def _gets_there_first(ours: NDArray[np.float32], theirs: NDArray[np.float32], handicap: int) -> float:
    """The chance that we need fewer rolls, from the two distributions. We win a tie unless `handicap` is 1."""
    first = second = done = total = 0.0
    for chance in ours:
        total += chance
    for rolls in range(len(theirs)):
        if rolls >= handicap:
            done += ours[rolls - handicap]
        first += theirs[rolls] * done
        second += theirs[rolls] * (total - done)
    return first / (first + second)  # exactly 0 or 1 in a decided race, whatever the rounding of the table
