"""Decides whose a cell is. Tokens decide where they can; columns only where the file has kept them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from statistics import median

from bgai.records.formats.mat.cells import CLOSING_WORDS, RowCell

_LEAST_GAP = 8  # no writer puts the two columns closer than this
_PAST_TWO_TABS = 17  # a tab on each side of the row number is still the left column
_USUAL_COLUMNS = (5.0, 33.0)


@dataclass
class Row:
    numbered: bool
    cells: list[RowCell] = field(default_factory=list)


class Layout:
    """Where a file's two columns are, as learned from its rows that have two cells."""

    def __init__(self, rows: Iterable[Row], has_tabs: bool) -> None:
        pairs: list[list[RowCell]] = []
        lone: list[RowCell] = []
        for row in rows:
            if len(row.cells) == 2:
                pairs.append(row.cells)
            elif len(row.cells) == 1:
                lone += row.cells
        left, right = [median(pair[side].column for pair in pairs) for side in (0, 1)] if pairs else _USUAL_COLUMNS
        self._divide = max((left + right) / 2, left + _LEAST_GAP, _PAST_TWO_TABS * has_tabs)
        in_line = sum(abs(second.column - right) <= 1 for _, second in pairs)
        padded = sum(second.column - first.column - len(first.text) > _LEAST_GAP for first, second in pairs)
        self._aligned = not has_tabs and in_line >= 0.7 * len(pairs) and padded > 0
        shows_right = any(cell.column >= self._divide and cell.word != "roll" for cell in lone)
        as_usual = all(cell.column - (cell.word != "roll") in _USUAL_COLUMNS for cell in chain(lone, *pairs))
        self._keeps_columns = self._aligned or shows_right or (as_usual and not has_tabs)

    def side(self, cell: RowCell) -> int | None:
        """The column of a lone cell; None if mail, a web page or an editor has squeezed the evidence away."""
        if cell.column >= self._divide:
            return 1
        return 0 if self._keeps_columns and cell.column > 0 else None

    def assign(self, rows: list[Row]) -> None:
        """Give the cells of one game their players, where the layout tells."""
        playing = [row for row in rows if any(cell.word not in CLOSING_WORDS for cell in row.cells)]
        for row in rows:
            cells = row.cells
            if len(cells) == 1 or not row.numbered:
                for cell in cells:
                    if cell.word in CLOSING_WORDS and cell.player is None:
                        cell.player = self.side(cell)
            elif cells:
                cells[0].player, cells[1].player = 0, 1
                if self._aligned and cells[1].word == "wins":  # gnubg forgets the line end after an unplayed roll
                    cells[1].player = self.side(cells[1])
        if playing and playing[0].cells[0].player is None:
            playing[0].cells[0].player = self._starter(playing)

    def _starter(self, rows: list[Row]) -> int:
        side = self.side(rows[0].cells[0])
        if side is not None and (side or self._aligned):
            return side
        return int(len(rows) > 1 and rows[1].numbered)  # a full first row would have had a second cell
