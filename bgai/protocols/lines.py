"""What the two protocols share: lines in, and a play as one step for each die."""

from collections.abc import Iterator
from io import BufferedIOBase
from typing import BinaryIO

from bgai.game import Play
from bgai.game.steps import move_name

LONGEST_LINE = 4096  # bytes


class CutLine(str):
    """The beginning of a line that is too long."""


def lines_of(source: BinaryIO | BufferedIOBase) -> Iterator[str]:
    """Each line that is not blank. gnubg puts a NUL after every line's end."""
    while line := source.readline(LONGEST_LINE + 1):
        text = line.decode("utf-8-sig", "replace").strip("\0 \t\r\n")
        if len(line) > LONGEST_LINE:
            while line and not line.endswith(b"\n"):
                line = source.readline(LONGEST_LINE)
            yield CutLine(text)
        elif text:
            yield text


def steps_text(play: Play) -> str:
    return " ".join(move_name(step.source, step.target) for step in play.steps)
