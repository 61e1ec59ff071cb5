"""The board as text: in colour, or as plain ASCII."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text

from bgai.game.dice import format_dice
from bgai.game.position import Play
from bgai.game.situation import LEVEL_NAMES, Situation
from bgai.rules import BAR
from bgai.text import counted

HEIGHT = 5  # of a point; a taller stack shows its count
NAME_WIDTH = 20


@dataclass(frozen=True)
class _Look:
    checkers: tuple[str, str]  # the bottom player's, the top player's
    frame: tuple[str, str, str, str]  # the top edge's corners and joint, the bottom's, the level line, the upright
    points: tuple[str, str]  # empty, in the upper and the lower half
    vacated: str


_PLAIN = _Look(("X", "O"), ("+++", "+++", "-", "|"), (" ", " "), ".")
_DRAWN = _Look(("●", "◉"), ("┌┬┐", "└┴┘", "─", "│"), ("▾", "▴"), "◌")
_FELT = "on color(22)"
_FRAME = "color(137)"
_CHECKER_STYLES = (f"bold color(231) {_FELT}", f"bold color(208) {_FELT}")
_POINT_STYLES = (f"color(28) {_FELT}", f"color(65) {_FELT}")
_MARK = f"bold color(226) {_FELT}"


def board_text(
    situation: Situation,
    *,
    bottom: int | None = None,
    names: Sequence[str] | None = None,
    marks: Play | None = None,
    colour: bool = False,
) -> Text:
    """The board in the numbering of the `bottom` player (by default the one on roll), with score and cube beside it.

    `marks` is the play that led here: its checkers are bracketed, and the places they left are dotted.
    """
    bottom = situation.on_roll if bottom is None else bottom
    drawing = _Drawing(situation, bottom, marks, _DRAWN if colour else _PLAIN)
    notes = _notes(situation, bottom, names, drawing)
    lines = [Text.assemble(line, "  ", notes.get(row, "")) for row, line in enumerate(drawing.lines())]
    for line in lines:
        line.rstrip()
    board = Text("\n", no_wrap=True, overflow="crop").join(lines)
    return board if colour else Text(board.plain, no_wrap=True, overflow="crop")


class _Drawing:
    def __init__(self, situation: Situation, bottom: int, marks: Play | None, look: _Look) -> None:
        self.look = look
        self.counts = (situation.position if bottom == situation.on_roll else situation.position.flipped()).points
        self.moved: Counter[int] = Counter()  # checkers that arrived on each point, less those that left
        if marks and marks.after == situation.position:
            for step in marks.steps:
                for point, change in ((step.source, -1), (step.target, 1)):
                    if point:
                        self.moved[BAR - point if bottom == situation.on_roll else point] += change

    def lines(self) -> list[Text]:
        upper, lower = range(13, 25), range(12, 0, -1)
        top, foot, _, _ = self.look.frame
        gap = Text(" " * 18, _FELT)
        return [
            _numbers(upper),
            self._edge(top),
            *(self._row(upper, BAR, level) for level in range(HEIGHT)),
            self._framed(gap, Text("BAR", f"{_FRAME} {_FELT}"), gap),
            *(self._row(lower, 0, level) for level in reversed(range(HEIGHT))),
            self._edge(foot),
            _numbers(lower),
        ]

    def checker(self, side: int) -> Text:
        return Text(self.look.checkers[side], _CHECKER_STYLES[side])

    def _edge(self, corners: str) -> Text:
        left, joint, right = list(corners)
        line = self.look.frame[2]
        return Text(f"{left}{line * 18}{joint}{line * 3}{joint}{line * 18}{right}", f"{_FRAME} {_FELT}")

    def _framed(self, *parts: Text) -> Text:
        upright = (self.look.frame[3], f"{_FRAME} {_FELT}")
        return Text.assemble(upright, *(piece for part in parts for piece in (part, upright)))

    def _row(self, points: range, bar: int, level: int) -> Text:
        """A player's bar is drawn beside the quarter that he enters, stacked from the middle."""
        left, right = (Text().join(self._cell(point, level) for point in half) for half in (points[:6], points[6:]))
        return self._framed(left, self._cell(bar, HEIGHT - 1 - level), right)

    def _cell(self, point: int, level: int) -> Text:
        count, side = abs(self.counts[point]), int(self.counts[point] < 0)
        if level >= count:
            if level < count - self.moved[point]:
                return Text(f" {self.look.vacated} ", _MARK)
            empty = " " if point in (0, BAR) else self.look.points[point <= 12]
            return Text(f" {empty} ", _POINT_STYLES[point % 2])
        face = self.checker(side)
        if level == HEIGHT - 1 and count > HEIGHT:
            face.plain = str(count)
        arrived = level >= min(count, HEIGHT) - self.moved[point]
        before, after = ("(", ")") if arrived else (" ", " ")
        return Text.assemble((before if len(face) == 1 else "", _MARK), face, (after, _MARK))


def _numbers(points: range) -> Text:
    left, right = ("".join(f"{point:>2} " for point in half) for half in (points[:6], points[6:]))
    return Text(f" {left}     {right} ", "dim")


def _notes(situation: Situation, bottom: int, names: Sequence[str] | None, drawing: _Drawing) -> dict[int, Text]:
    """What stands beside the board, by row."""
    notes = {7: Text(_stakes(situation)), 8: Text(_house_rules(situation), "dim")}
    if situation.has_cube and situation.cube_owner is None:
        notes[6] = Text("Crawford game: no cube" if situation.crawford else f"Cube {situation.cube}, centred")
    pips, off = situation.position.pips, situation.position.off
    for side, (player, first_row) in enumerate(((bottom, 11), (1 - bottom, 1))):
        view = int(player != situation.on_roll)
        name = Text(names[player] if names and names[player] else ("On roll", "Opponent")[view], "bold")
        name.truncate(NAME_WIDTH, overflow="crop")
        score = situation.score[player]
        has_score = situation.length or any(situation.score)
        notes[first_row] = Text.assemble(drawing.checker(side), " ", name, f", score {score}" if has_score else "")
        counts = counted(pips[view], "pip") + (f", {off[view]} off" if off[view] else "")
        notes[first_row + 1] = Text(counts + (f", owns the {situation.cube}-cube" * (situation.cube_owner == player)))
        notes[first_row + 2] = Text(doing(situation, player), "bold")
    return notes


def _stakes(situation: Situation) -> str:
    return f"Match to {situation.length}" if situation.length else "Money play"


def _house_rules(situation: Situation) -> str:
    rules = {
        "no cube": not situation.has_cube,
        "post-Crawford": situation.has_cube and situation.post_crawford and situation.length > 1,
        "Jacoby rule": situation.jacoby,
        "beavers": situation.beavers,
    }
    return ", ".join(name for name, applies in rules.items() if applies)


def doing(situation: Situation, player: int) -> str:
    if situation.resigner == player:
        return f"Resigns a {LEVEL_NAMES[situation.resignation]}"
    if player != situation.on_roll or situation.position.result:
        return ""
    if situation.doubled:
        return f"Doubles to {2 * situation.cube}"
    return f"To play {format_dice(situation.dice)}" if situation.dice else "To roll"
