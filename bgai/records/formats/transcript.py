"""What a match file says, before any of it has been checked against the rules."""

from dataclasses import dataclass, field
from enum import Enum

from bgai.errors import InputError
from bgai.game import Position, Rules, Situation
from bgai.records.review.shapes import XgVerdict

SECOND_MATCH = "a second match starts here; save each match in a file of its own"
SET_BY_HAND = "the position was set by hand here, so the rest of the game is shown as a game of its own"


@dataclass(frozen=True)
class Note:
    """A remark on one line of a file. Line 1 stands for the file as a whole; in an .xg file, lines are records."""

    line: int
    message: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}"


class RecordError(InputError):
    """A file that is no match record, or the point from which a record cannot be true."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(line, message)
        self.line = line
        self.message = message

    @property
    def note(self) -> Note:
        return Note(self.line, self.message)

    def __str__(self) -> str:
        return str(self.note)


class NoMatchError(RecordError):
    """Text that is about something else."""


class Kind(Enum):
    ROLL = "roll"
    DOUBLE = "double"
    BEAVER = "beaver"
    RACCOON = "raccoon"
    TAKE = "take"
    DROP = "drop"


@dataclass(frozen=True)
class Entry:
    """One turn or cube action."""

    kind: Kind
    line: int
    player: int | None = None  # None where the layout does not say; then it is whoever must act
    dice: tuple[int, int] | None = None
    play: str | None = None  # the moves; "" claims that none is legal, and None that none was written
    marked_illegal: bool = False
    board_after: tuple[int, ...] | None = None  # seen by the next player
    cube: int | None = None  # the value that a double turns the cube to
    verdicts: dict[str, XgVerdict] = field(default_factory=dict)  # by the kind of action


@dataclass
class Claim:
    """A claim that the game is over."""

    line: int
    winner: int | None = None
    points: int | None = None
    ends_match: bool = False


@dataclass
class GameText:
    line: int
    score: tuple[int, int] | None = None  # before the game
    crawford: bool | None = None  # None where the format does not mark it
    start: Situation | None = None  # if not the usual one; the score and the rules are not taken from it
    resumes: bool = False  # all else in `start` holds too, such as dice already rolled or a double on offer
    entries: list[Entry] = field(default_factory=list)
    result: Claim | None = None
    fault: Note | None = None  # where reading stopped; no game follows this one


@dataclass
class Transcript:
    names: tuple[str, str] = ("", "")
    length: int = 0
    crawford_rule: bool = True
    jacoby: bool | None = None
    beavers: bool = False
    max_cube: int = Rules.max_cube
    start: Position | None = None  # of every game; None where the file does not say
    is_position: bool = False  # the file holds one position, not a match
    position_verdict: XgVerdict | None = None
    tags: dict[str, str] = field(default_factory=dict)
    games: list[GameText] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)


def may_be_galaxy_money(site: str, transcript: Transcript) -> bool:
    """Backgammon Galaxy writes the cube limit of money play where the length of a match goes."""
    is_limit = transcript.length > 0 and transcript.length % 2 == 0
    return site.replace(" ", "") == "BackgammonGalaxy" and is_limit and transcript.crawford_rule


def cited(text: str, limit: int = 48) -> str:
    """A piece of the file, short enough for a one-line message."""
    text = " ".join(text.split())
    return f'"{text if len(text) <= limit else text[: limit - 3] + "..."}"'
