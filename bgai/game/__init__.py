"""Positions, plays, their notation and IDs, and the state of a game and a match."""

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
    "MAX_LENGTH",
    "Action",
    "ActionError",
    "AmbiguousPlayError",
    "DiceError",
    "Game",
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
