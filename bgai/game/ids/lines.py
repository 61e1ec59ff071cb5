"""A list of IDs, one a line, as people make them."""

import re
from collections.abc import Iterator

from bgai.game.errors import IdError, NoIdError
from bgai.game.ids.pastes import MATCH_LABEL, POSITION_LABEL, XG_PLAYERS, Found, read_id

NumberedLine = tuple[int, str]

_HALF = re.compile(
    rf"(?:(?P<position>{POSITION_LABEL})|(?P<match>{MATCH_LABEL}))\s*[:=]\s*[A-Za-z0-9+/=]{{12,16}}+(?!:)", re.I
)
_DIAGRAM = re.compile(r"[>\sv^]*+(?:\|.*\|.*\||\+-?\d\d-\d\d-)")
_XG_BEGINS = re.compile(rf"[>\s]*+{XG_PLAYERS}")
_XG_ENDS = re.compile(r"[>\s]*+(?:eXtreme Gammon Version|(?:GNU Backgammon +)?Position ID|\S{14,}?:\S++$)")


class IdLines:
    """Is fed lines as they arrive, and gives those that should each hold one position, with their numbers.

    A Position ID and a Match ID on two labelled lines become one. Blank lines and comments are left out. Once a board
    diagram has shown that this is a paste, so are its other words, and its second ID for the same position. So is
    the body of XG's text, where a note may quote another position.
    """

    def __init__(self) -> None:
        self.waiting: NumberedLine | None = None  # half of a GNUbg ID
        self._count = 0
        self._pasted = False
        self._in_xg_text = False
        self._previous: Found | None = None

    def feed(self, lines: list[str]) -> list[NumberedLine]:
        self._pasted = self._pasted or any(_DIAGRAM.match(line) or _XG_BEGINS.match(line) for line in lines)
        return [line for line in self._joined(lines) if self._is_wanted(line[1])]

    def flush(self) -> list[NumberedLine]:
        """Stop waiting for the other half."""
        half, self.waiting = self.waiting, None
        return [half] if half and self._is_wanted(half[1]) else []

    def _joined(self, lines: list[str]) -> Iterator[NumberedLine]:
        for line in lines:
            self._count += 1
            text = line.strip().strip("\ufeff,;")
            if not text or text.startswith("#"):
                continue
            earlier, self.waiting = self.waiting, None
            if earlier and _halves(text) == {"position", "match"} - _halves(earlier[1]):
                yield earlier[0], f"{earlier[1]} {text}"
                continue
            if earlier:
                yield earlier
            if len(_halves(text)) == 1:
                self.waiting = self._count, text
            else:
                yield self._count, text

    def _is_wanted(self, text: str) -> bool:
        self._in_xg_text = bool(self._in_xg_text or _XG_BEGINS.match(text)) and not _XG_ENDS.match(text)
        if self._in_xg_text:
            return False
        if not self._pasted:
            return True
        try:
            previous, self._previous = self._previous, read_id(text)
        except IdError as error:
            return not isinstance(error, NoIdError)
        return not (previous and previous.agrees_with(self._previous))


def _halves(text: str) -> set[str | None]:
    return {found.lastgroup for found in _HALF.finditer(text)}
