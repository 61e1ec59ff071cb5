"""Games whose result is beyond doubt: when it is certain, and how to play them as a person would."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bgai.net.outcomes import Outcomes
from bgai.rules import BAR, CHECKERS, Boards, has_contact
from bgai.rules.board import as_boards
from bgai.rules.compiler import bare_kernel, inlined
from bgai.rules.simd import maximum, minimum

_POINTS = np.arange(1, BAR + 1)
_CROSSOVERS = (_POINTS + 5) // 6  # quadrants to leave, the home board included
_WORK = 3000 * _CROSSOVERS + 1000 * np.maximum(_POINTS - 6, 0) + 10 * _POINTS  # of a checker; stacking it costs 1 more
_OPPONENTS_HOME = 19
_NEGLIGIBLE = np.array([0.01, 0.02, 0.02, 0.02, 0.02])  # an outcome's chance, or the chance against it, in a race
_NET_NOISE = 0.002

ROUNDING = 1e-6


@inlined
def _work_of(after: Boards, play: int) -> int:
    work = 0
    for point in range(1, BAR + 1):
        checkers = maximum(-after[play, BAR - point], 0)
        work += checkers * (_WORK[point - 1] + checkers)
    return work


@bare_kernel
def _fill_work(after: Boards, out: NDArray[np.int64]) -> None:
    for play in range(len(after)):
        out[play] = _work_of(after, play)


def work_left(after: Boards) -> NDArray[np.int64]:
    """[N] how far the side that has just played is from finishing. The play that leaves least looks natural.

    It wastes no pips on the way home and crosses over where it can, then takes checkers off, then fills gaps.
    """
    _fill_work(as_boards(after), out := np.empty(len(after), np.int64))
    return out


@inlined
def _noise_of(outcomes: Outcomes, row: int) -> float:
    noise = _NET_NOISE
    for column in range(len(_NEGLIGIBLE)):
        doubt = minimum(outcomes[row, column], 1 - outcomes[row, column])
        if doubt < _NEGLIGIBLE[column]:
            noise += 2 * doubt
        elif column == 0:
            return ROUNDING
    return noise


@bare_kernel
def _fill_noise(leaders: Outcomes, out: NDArray[np.float64]) -> None:
    for row in range(len(leaders)):
        out[row] = _noise_of(leaders, row)


def race_noise(leaders: Outcomes) -> NDArray[np.float64]:
    """The difference of equity that says nothing. In a decided race, the net's last doubts are mostly noise."""
    _fill_noise(leaders, out := np.empty(len(leaders)))
    return out


def is_decided(outcomes: Sequence[float]) -> bool:
    """Whether a race with these chances has next to nothing left in doubt."""
    return bool((np.minimum(outcomes, np.subtract(1, outcomes)) < _NEGLIGIBLE).all())


@inlined
def _movers_equity(replies: Outcomes, play: int) -> float:
    return 1 - 2.0 * replies[play, 0] - replies[play, 1] - replies[play, 2] + replies[play, 3] + replies[play, 4]


@bare_kernel
def natural_best(after: Boards, replies: Outcomes, noisy: bool) -> int:
    """The most natural of the plays with the best cubeless equity, or -1 if rounding would decide which those are."""
    best = 0
    for play in range(len(after)):
        if _movers_equity(replies, play) > _movers_equity(replies, best):
            best = play
    least = _movers_equity(replies, best) - (_noise_of(replies, best) if noisy else ROUNDING)
    for play in range(len(after)):
        equity = _movers_equity(replies, play)
        if equity > least - ROUNDING / 2:
            if equity < least + ROUNDING / 2:
                return -1
            saved = _work_of(after, best) - _work_of(after, play)
            if saved > 0 or (saved == 0 and equity > _movers_equity(replies, best)):
                best = play
    return best


def certain_loss(board: Boards) -> tuple[int, int]:
    """The points that the side on roll will lose whatever the dice (0 if he might win), and the most that he can."""
    boards = board[None].copy()
    if has_contact(boards)[0]:
        return 0, 3
    most = 1 if board.clip(min=0).sum() < CHECKERS else 3 if (board[_OPPONENTS_HOME:] > 0).any() else 2
    losing = np.full(5, 0.5, np.float32)
    apply_certainties(boards, losing[None])
    return int(losing[0] == 0) + int((losing[3:] == 1).sum()), most


def is_certain(boards: Boards) -> NDArray[np.bool_]:
    """[N] the races whose winner no dice can change."""
    outcomes = np.full((len(boards), 5), 0.5, np.float32)
    apply_certainties(boards, outcomes)
    return outcomes[:, 0] != 0.5


def apply_certainties(boards: Boards, outcomes: Outcomes) -> None:
    """Overwrite with exactly 0 or 1 what no dice can change in a race, where a net only comes close."""
    _settle_races(as_boards(boards), has_contact(boards), outcomes)


@bare_kernel
def _settle_races(boards: Boards, contact: NDArray[np.bool_], outcomes: Outcomes) -> None:
    for row in range(len(boards)):
        if contact[row]:
            continue
        for on_roll in (True, False):
            points = _sure_to_lose(boards[row], on_roll)
            if points:
                losses, wins = (3, 1) if on_roll else (1, 3)
                outcomes[row, 0] = not on_roll
                outcomes[row, wins] = outcomes[row, wins + 1] = 0
                for bigger in range(points - 1):
                    outcomes[row, losses + bigger] = 1


@inlined
def _sure_to_lose(board: Boards, on_roll: bool) -> int:
    """What one side of a race loses even if he rolls nothing but 6-6, and the other, bearing off, nothing but 2-1."""
    checkers = crossovers = to_escape = winners_half_pips = 0
    for point in range(1, BAR + 1):
        near, far = board[point], -board[BAR - point]
        losers, winners = (maximum(near, 0), maximum(far, 0)) if on_roll else (maximum(far, 0), maximum(near, 0))
        checkers += losers
        crossovers += losers * ((point + 5) // 6)
        to_escape += losers * maximum((point + 5) // 6 - 3, 0)
        winners_half_pips += winners * (2 * point + 1)
    # If a checker counts as half a pip more, even 2-1 takes three pips off, whatever it wastes.
    winners_rolls = (winners_half_pips + 5) // 6
    moves = 4 * maximum(winners_rolls if on_roll else winners_rolls - 1, 0)
    if crossovers <= moves:
        return 0
    if checkers < CHECKERS or crossovers - checkers + 1 <= moves:
        return 1
    return 2 if to_escape <= moves else 3
