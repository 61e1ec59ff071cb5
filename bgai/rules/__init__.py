"""Boards as int8 arrays seen by the player on roll, and compiled kernels over batches of them."""

# ruff: noqa: F401  (`__all__` is for users; the other names are for the rest of bgai)
from bgai.errors import PositionError
from bgai.rules.board import (
    BAR,
    BOARD_SIZE,
    CHECKERS,
    HOME_POINTS,
    OPPONENT_BAR,
    START,
    Boards,
    checked_boards,
    checkers_off,
    distinct,
    flip,
    has_contact,
    pip_counts,
    results,
)
from bgai.rules.dice import ROLL_COUNTS, ROLL_INDEX, ROLL_WEIGHTS, ROLLS, Rolls, throw, throw_opening
from bgai.rules.plays import MAX_PLAYS, Offsets, checked_turns, legal_plays

__all__ = ["ROLLS", "ROLL_WEIGHTS", "START", "legal_plays", "pip_counts"]
