import numpy as np
import pytest

from bgai.arena.opponents.gnubg_process import find_gnubg
from bgai.rules import legal_plays

needs_gnubg = pytest.mark.skipif(not find_gnubg(), reason="GNU Backgammon is not installed")


def board(mine, theirs):
    """From each side's checkers by point, in its own numbering."""
    counts = np.zeros(32, np.int8)
    for point, checkers in mine.items():
        counts[point] = checkers
    for point, checkers in theirs.items():
        counts[25 - point] = -checkers
    return counts


def first_play(boards, rolls):
    after, offsets = legal_plays(boards, rolls)
    return after[offsets[:-1]]
