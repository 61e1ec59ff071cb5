"""Positions, plays, their notation and IDs, and the state of a game and a match."""

from bgai.game.dice import Dice, as_dice, format_dice, parse_dice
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
from bgai.game.ids.pastes import MAX_PASTE_LENGTH, id_note
from bgai.game.lists import read_positions
from bgai.game.match import Match
from bgai.game.partial import PartialPlay
from bgai.game.position import Play, Position
from bgai.game.situation import LEVEL_NAMES, MAX_LENGTH, Rules, Situation
from bgai.game.steps import Step

__all__ = [
    "LEVEL_NAMES",
    "MAX_LENGTH",
    "MAX_PASTE_LENGTH",
    "Action",
    "ActionError",
    "AmbiguousPlayError",
    "Dice",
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
    "Step",
    "UnreadablePlayError",
    "as_dice",
    "format_dice",
    "id_note",
    "parse_dice",
    "read_positions",
]
