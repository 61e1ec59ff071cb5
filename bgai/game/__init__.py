"""Positions, plays, their notation and IDs, and the state of a game and a match."""

# ruff: noqa: F401  (`__all__` is for users; the other names are for the rest of bgai)
from bgai.game.errors import (
    ActionError,
    AmbiguousPlayError,
    DiceError,
    IdError,
    IllegalPlayError,
    MatchFormatError,
    UnreadablePlayError,
)
from bgai.game.game import Action, Game, Result
from bgai.game.ids.pastes import id_note
from bgai.game.lists import read_positions
from bgai.game.match import Match
from bgai.game.partial import PartialPlay
from bgai.game.position import Play, Position
from bgai.game.situation import MAX_LENGTH, Rules, Situation

__all__ = [
    "ActionError",
    "AmbiguousPlayError",
    "DiceError",
    "IdError",
    "IllegalPlayError",
    "Match",
    "MatchFormatError",
    "PartialPlay",
    "Play",
    "Position",
    "Result",
    "Rules",
    "Situation",
    "UnreadablePlayError",
    "id_note",
    "read_positions",
]
