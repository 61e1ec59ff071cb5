"""Splits a row of a .mat file into cells by their opening tokens, and reads each cell."""

import re
from dataclasses import dataclass

from bgai.game.errors import IdError
from bgai.game.ids.snowie import read_snowie_board
from bgai.records.formats.transcript import Entry, Kind, RecordError, cited

_WORDS = {
    "double": r"(?:re)?doubles?",
    "beaver": r"beavers?",
    "raccoon": r"rac+oons?",
    "take": r"takes?|accepts?",
    "drop": r"drops?|pass(?:es)?|rejects?|declines?|refuses?",
    "wins": r"wins?|won",
    "loses": r"loss?es",
    "resigns": r"resigns?|resigned|concedes?|forfeits?",
}
_DICE = r"(?<![\w/-])(?P<high>\d)[-,]?(?P<low>\d)\s*:(?!\d+\b(?!\s*[/-]))"
_OPENING = re.compile(
    "|".join([f"(?P<roll>{_DICE})", *(rf"\b(?P<{word}>{spellings})\b" for word, spellings in _WORDS.items())]), re.I
)
# A Snowie position holds names, which could pass for tokens.
_POSITION = re.compile(r"(?<=\()\s*+\d++\s*+;.*?;\s*+-?\d++\s*+;\s*+\d\s*+;\s*+\d\s*+;?\s*+(?=\))")
_ILLEGAL = re.compile(r"[(\[]?illegal(?:\s+(?:play|move))?[)\]]?", re.I)
_CANNOT_MOVE = re.compile(
    r"\W*(?:(?:can\s*not|can.?t|unable\s+to)\s+(?:move|play|enter)|no\s+(?:legal\s+|possible\s+)?(?:move|play)s?"
    r"(?:\s+possible)?|dances?|fans?|0/0)\W*|-+",
    re.I,
)
_ANNOTATION = re.compile(r"[?!]+(?=\s|$)|\s(?:#|//|\{).*")
_NUMBER = re.compile(r"\d{1,9}")
CLOSING_WORDS = ("wins", "loses", "resigns")


@dataclass
class RowCell:
    word: str  # "roll" or a key of _WORDS
    text: str
    line: int
    column: int
    player: int | None = None

    @property
    def number(self) -> int | None:
        found = _NUMBER.search(self.text)
        return int(found[0]) if found else None


def split_cells(text: str, start: int, line: int) -> tuple[str, list[RowCell]]:
    """The cells of `text[start:]`, and whatever stands before the first of them."""
    masked = _POSITION.sub(lambda found: "_" * len(found[0]), text) if _ILLEGAL.search(text) else text
    openings = list(_OPENING.finditer(masked, start))
    edges = [found.start() for found in openings] + [len(text)]
    cells = [
        RowCell(str(found.lastgroup), text[found.start() : end].strip(), line, found.start())
        for found, end in zip(openings, edges[1:], strict=True)
    ]
    return text[start : edges[0]].strip(), cells


def read_entry(cell: RowCell) -> Entry:
    """The turn or cube action in a cell."""
    if cell.word != "roll":
        return Entry(Kind(cell.word), cell.line, cell.player, cube=cell.number)
    roll, _, moves = (part.strip() for part in cell.text.partition(":"))
    dice = int(roll[0]), int(roll[-1])
    if not all(1 <= die <= 6 for die in dice):
        raise RecordError(cell.line, f"{cited(roll)} is not a roll: dice go from 1 to 6")
    if _ILLEGAL.search(moves):
        if position := _POSITION.search(moves):
            try:
                board = read_snowie_board(position[0])
            except IdError:
                raise RecordError(cell.line, "the board given for the illegal play cannot be read") from None
            return Entry(Kind.ROLL, cell.line, cell.player, dice, marked_illegal=True, board_after=board)
        if "/" in moves and ";" not in moves:
            return Entry(Kind.ROLL, cell.line, cell.player, dice, _ILLEGAL.sub("", moves).strip(" :"), True)
        raise RecordError(cell.line, "the play is marked as illegal, but the board after it is missing or cut short")
    moves = _ANNOTATION.sub("", moves).strip()
    play = "" if _CANNOT_MOVE.fullmatch(moves) else moves or None
    return Entry(Kind.ROLL, cell.line, cell.player, dice, play)
