"""A position and its plays, one at a time, on top of the batched rules kernel."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import ArrayLike

from bgai import rules
from bgai.errors import PositionError
from bgai.game.dice import Dice, as_dice, dice_to_play, format_dice
from bgai.game.drawings.svg import board_svg
from bgai.game.errors import IllegalPlayError
from bgai.game.ids.gnubg import position_id
from bgai.game.ids.pastes import read_id
from bgai.game.notation.matching import match_play
from bgai.game.notation.text import format_steps
from bgai.game.steps import Points, Step, steps_between, turned_round
from bgai.rules import BAR, BOARD_SIZE
from bgai.rules.arrays import as_array


def _packed(points: Points) -> bytes:
    return array("b", points).tobytes().ljust(BOARD_SIZE, b"\0")


@dataclass(frozen=True, slots=True, repr=False)
class Position:
    """Where the checkers stand, seen by the player on roll. Make one with `start`, `from_id` or `from_board`."""

    _bytes: bytes

    @classmethod
    def start(cls) -> "Position":
        return cls(rules.START.tobytes())

    @classmethod
    def nackgammon(cls) -> "Position":
        """The start of nackgammon, with four back checkers a side."""
        return cls(_packed(read_id("4Dl4ADbgOXgANg").points))

    @classmethod
    def from_id(cls, text: str) -> "Position":
        """From any text that holds one ID. `Situation.from_id` keeps the dice, cube and score too."""
        return cls.from_board(read_id(text).points)

    @classmethod
    def from_board(cls, board: ArrayLike) -> "Position":
        """From 26 counts (or a padded board): the opponent's bar, points 1 to 24, my bar. His are negative."""
        counts = _counts(board)
        rules.checked_boards(counts[None])
        return cls(counts.tobytes())

    @classmethod
    def from_boards(cls, boards: rules.Boards) -> list["Position"]:
        """From a batch as the rules kernel gives it, checked all at once."""
        rules.checked_boards(boards)
        return [cls(board) for board in board_bytes(boards)]

    @property
    def board(self) -> np.ndarray:
        """The read-only board that the rules kernel and the net take."""
        return np.frombuffer(self._bytes, np.int8)

    @property
    def points(self) -> Points:
        """The 26 counts that `from_board` takes."""
        return tuple(array("b", self._bytes[: BAR + 1]))

    @property
    def id(self) -> str:
        return position_id(self.points)

    @property
    def pips(self) -> tuple[int, int]:
        """Of the player on roll, then of the opponent."""
        mine, theirs = rules.pip_counts(self.board[None])[0].tolist()
        return mine, theirs

    @property
    def off(self) -> tuple[int, int]:
        """The checkers borne off by the player on roll, then by the opponent."""
        mine, theirs = rules.checkers_off(self.board[None])[0].tolist()
        return mine, theirs

    @property
    def result(self) -> int:
        """0 while the game runs; then 1, 2 (gammon) or 3 (backgammon), negative if the player on roll has lost."""
        return int(rules.results(self.board[None])[0])

    @property
    def has_contact(self) -> bool:
        return bool(rules.has_contact(self.board[None])[0])

    def flipped(self) -> "Position":
        """The same checkers with the other side on roll."""
        return Position(_packed(turned_round(self.points)))

    def plays(self, dice: Iterable[int] | str) -> list["Play"]:
        """One play for each distinct result, or one empty play if no checker can move."""
        roll = as_dice(dice)
        return [Play(self, roll, Position(after)) for after in _legal_results(self, roll)]

    def play_to(self, after: "Position | ArrayLike", dice: Iterable[int] | str) -> "Play":
        """The play that leads to `after`, which has the opponent on roll."""
        roll = as_dice(dice)
        result = after._bytes if isinstance(after, Position) else _counts(after).tobytes()
        if result not in _legal_results(self, roll):
            raise IllegalPlayError(f"no play of {format_dice(roll)} leads from {self.id} to that position")
        return Play(self, roll, Position(result))

    def parse_play(self, text: str, dice: Iterable[int] | str, *, any_route: bool = False) -> "Play":
        """The play that `text` means. Raises `UnreadablePlayError`, `IllegalPlayError` or `AmbiguousPlayError`.

        With `any_route`, moves that end as a legal play does are accepted even if they are no way to get there.
        """
        roll = as_dice(dice)
        result = match_play(text, self.points, roll, LegalResults(self, roll), any_route)
        return Play(self, roll, Position(_packed(turned_round(result))))

    def __repr__(self) -> str:
        return f"Position.from_id({self.id!r})"

    def _repr_svg_(self) -> str:
        """For notebooks."""
        return board_svg(self.points)


@dataclass(frozen=True, repr=False)
class Play:
    """A legal play, as a `Position` hands it out. Two routes to one result are the same play."""

    before: Position
    dice: Dice = field(compare=False)
    after: Position

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """One move for each die played, in a legal order."""
        steps = steps_between(self.before.points, turned_round(self.after.points), dice_to_play(self.dice))
        if steps is None:
            raise IllegalPlayError(f"no play of {format_dice(self.dice)} turns {self.before.id} into {self.after.id}")
        return steps

    @property
    def hits(self) -> int:
        return sum(step.hit for step in self.steps)

    def __str__(self) -> str:
        return format_steps(self.steps)

    def __repr__(self) -> str:
        return f"<Play {format_dice(self.dice)}: {str(self) or 'no move'}>"


class LegalResults:
    """What the kernel allows with a roll, seen by the mover. Turns round only the boards that are asked for."""

    def __init__(self, position: Position, dice: Dice) -> None:
        self._results = _legal_results(position, dice)

    def __contains__(self, points: object) -> bool:
        return isinstance(points, tuple) and _packed(turned_round(points)) in self._results

    def __iter__(self) -> Iterator[Points]:
        return (turned_round(array("b", after)) for after in self._results)

    def __len__(self) -> int:
        return len(self._results)


@lru_cache(maxsize=16)  # one roll is often listed, parsed and checked in turn
def _legal_results(position: Position, dice: Dice) -> tuple[bytes, ...]:
    return board_bytes(rules.legal_plays(position.board[None], np.array([dice], np.int8))[0])


def stacked_boards(positions: Iterable[Position]) -> rules.Boards:
    joined = bytearray().join([position._bytes for position in positions])
    return np.ndarray((len(joined) // BOARD_SIZE, BOARD_SIZE), np.int8, joined)


def board_bytes(boards: rules.Boards) -> tuple[bytes, ...]:
    whole = boards.tobytes()
    return tuple([whole[at : at + BOARD_SIZE] for at in range(0, len(whole), BOARD_SIZE)])


def _counts(board: ArrayLike) -> np.ndarray:
    counts = as_array(board)
    if counts.shape not in ((BAR + 1,), (BOARD_SIZE,)) or counts.dtype.kind not in "iu":
        raise PositionError(f"a board is {BAR + 1} whole numbers: the opponent's bar, points 1 to 24 and the bar")
    if max(-int(counts.min()), int(counts.max())) > rules.CHECKERS:
        raise PositionError(f"a side cannot have more than {rules.CHECKERS} checkers")
    padded = np.zeros(BOARD_SIZE, np.int8)
    padded[: len(counts)] = counts
    return padded
