"""Rolls, as pairs with the higher die first."""

import operator
import re
import unicodedata
from collections.abc import Iterable

from bgai.game.errors import DiceError, quoted

Dice = tuple[int, int]

DASHES = r"\-‐‑‒–—―−"  # for a character class
_ROLL = re.compile(rf"[(\[]?\s*([1-6])\s*(?:[{DASHES},;:/x×+&]\s*)?([1-6])\s*[)\]]?", re.IGNORECASE)


def read_dice(text: str) -> tuple[int, int]:
    """Two dice in the order typed."""
    found = _ROLL.fullmatch(unicodedata.normalize("NFKC", text).strip())
    if not found:
        raise DiceError(f"{quoted(text)} is not a roll: give two dice from 1 to 6, like 31, 3-1 or '3 1'")
    return int(found[1]), int(found[2])


def parse_dice(text: str) -> Dice:
    """A roll typed as `31`, `3-1` or `3 1`."""
    return as_dice(read_dice(text))


def as_dice(roll: Iterable[int] | str) -> Dice:
    """Any two whole numbers from 1 to 6, checked and put in order."""
    if isinstance(roll, str):
        return parse_dice(roll)
    try:
        low, high = sorted(map(operator.index, roll))
    except (TypeError, ValueError):
        low = high = 0
    if low < 1 or high > 6:
        raise DiceError(f"{quoted(roll)} is not a roll: give two dice from 1 to 6")
    return high, low


def format_dice(dice: Dice) -> str:
    return f"{dice[0]}-{dice[1]}"


def dice_to_play(dice: Dice) -> tuple[int, ...]:
    """One entry for each move that the roll gives."""
    return dice * 2 if dice[0] == dice[1] else dice
