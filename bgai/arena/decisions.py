"""Checker plays whose every alternative has a known cost, and an agent's PR on them."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bgai.arena.agents import Agent, NetAgent, Progress
from bgai.arena.games import checked_plays, turns_of_play
from bgai.arena.kinds import KINDS, kinds_of
from bgai.arena.schedule import pairs_per_batch
from bgai.errors import InputError
from bgai.estimates import Estimate, Tally, as_json
from bgai.files import decode_text
from bgai.game import Position
from bgai.game.dice import parse_dice
from bgai.net import load_net
from bgai.net.evaluator import Evaluator
from bgai.net.outcomes import equity
from bgai.rules import Boards, Rolls, checked_turns, legal_plays

MAX_FILE_BYTES = 100_000_000  # after unpacking
_GZIP_MAGIC = b"\x1f\x8b"
_MAX_LOSS = 6  # from winning a backgammon to losing one
_PR_SCALE = 500
_SHIPPED_GAMES = 40


@dataclass(frozen=True)
class Decisions:
    """Unforced decisions: boards, dice, and the equity lost by each legal play, keyed by the Position ID after it."""

    boards: Boards
    rolls: Rolls
    losses: Sequence[Mapping[str, float]]
    sources: Sequence[str] = ()  # where each was read, for messages

    def __len__(self) -> int:
        return len(self.boards)

    @cached_property
    def kinds(self) -> NDArray[np.str_]:
        return kinds_of(self.boards)


@dataclass(frozen=True)
class Rating:
    """PR, which is 500 times the mean equity lost, with its standard error. Lower is better."""

    pr: float
    error: float
    decisions: int
    by_kind: Mapping[str, "Rating"]

    @property
    def estimate(self) -> Estimate:
        return Estimate.around(self.pr, self.error, self.decisions - 1)

    def to_dict(self) -> dict[str, Any]:
        figures = as_json(self)
        for kind in figures["by_kind"].values():
            del kind["by_kind"]
        return figures


def rate(agent: Agent, decisions: Decisions, progress: Progress | None = None) -> Rating:
    return rating_of_losses(decisions, losses_of(agent, decisions, progress))


def losses_of(agent: Agent, decisions: Decisions, progress: Progress | None = None) -> NDArray[np.float64]:
    """The equity that `agent` loses on each decision."""
    lost = np.empty(len(decisions))
    size = pairs_per_batch([agent], 4096)
    for first in range(0, len(decisions), size):
        boards, rolls = decisions.boards[first : first + size], decisions.rolls[first : first + size]
        after = checked_plays(boards, rolls, agent(boards.copy(), rolls.copy()))
        for number, played in enumerate((position.id for position in Position.from_boards(after)), first):
            if played not in decisions.losses[number]:
                source = decisions.sources[number] if decisions.sources else f"decision {number + 1}"
                raise InputError(f"{source}: no loss is given for the legal play to {played}")
            lost[number] = decisions.losses[number][played]
        if progress:
            progress(len(boards))
    return lost


def rating_of_losses(decisions: Decisions, lost: NDArray[np.float64]) -> Rating:
    kinds = decisions.kinds
    return _rating(lost, {kind: _rating(lost[kinds == kind], {}) for kind in KINDS if kind in kinds})


def judge_decisions(evaluator: Evaluator, boards: Boards, rolls: Rolls) -> Decisions:
    """The unforced ones among these decisions, with every play priced by `evaluator`."""
    boards, rolls = checked_turns(boards, rolls)
    unforced = np.diff(legal_plays(boards, rolls)[1]) > 1
    if not unforced.any():
        raise InputError("none of these decisions has a choice of plays")
    boards, rolls = boards[unforced], rolls[unforced]
    after, offsets = legal_plays(boards, rolls)
    left = equity(evaluator(after))  # to the opponent
    lost = (left - np.repeat(np.minimum.reduceat(left, offsets[:-1]), np.diff(offsets))).tolist()
    ids = [position.id for position in Position.from_boards(after)]
    return Decisions(boards, rolls, [dict(zip(ids[a:b], lost[a:b], strict=True)) for a, b in pairwise(offsets)])


@cache
def shipped_decisions() -> Decisions:
    """The decisions of some games that the shipped net plays against itself, priced by it at 0-ply."""
    judge = load_net()
    return judge_decisions(judge, *turns_of_play(NetAgent(judge), _SHIPPED_GAMES))


def read_decisions(path: str | Path) -> Decisions:
    """Read JSON lines or a JSON array, gzipped or not, each with `id`, `dice` and `loss`. Forced plays are left out."""
    rows, sources = [], []
    for place, row in _entries(_read_text(Path(path))):
        sources.append(f"{path}, {place}")
        try:
            rows.append(_read_row(row))
        except InputError as error:
            raise InputError(f"{sources[-1]}: {error}") from None
    if not rows:
        raise InputError(f"{path} holds no decisions")
    boards, rolls = np.array([row[0] for row in rows]), np.array([row[1] for row in rows], np.int8)
    counts = np.concatenate(
        [np.diff(legal_plays(boards[at : at + 4096], rolls[at : at + 4096])[1]) for at in range(0, len(rows), 4096)]
    )
    for source, (_, _, losses), count in zip(sources, rows, counts, strict=True):
        if len(losses) != count:
            raise InputError(f"{source}: there are {count} legal plays, but losses for {len(losses)}")
    unforced = np.flatnonzero(counts > 1)
    if not len(unforced):
        raise InputError(f"{path} holds only forced plays")
    return Decisions(boards[unforced], rolls[unforced], [rows[i][2] for i in unforced], [sources[i] for i in unforced])


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_MAGIC) else file
        try:
            content = source.read(MAX_FILE_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{path} is a damaged gzip file: {error}") from None
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path} holds more than {MAX_FILE_BYTES // 10**6} MB of text")
    return decode_text(content)


def _entries(text: str) -> Iterator[tuple[str, Any]]:
    """Each JSON value, or None for a line that is not one, with its place in the file."""
    if isinstance(whole := _parsed(text), list):
        yield from ((f"item {number}", row) for number, row in enumerate(whole, 1))
        return
    for number, line in enumerate(io.StringIO(text), 1):
        if line.strip() and not line.lstrip().startswith(("#", "//")):
            yield f"line {number}", _parsed(line)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _read_row(row: Any) -> tuple[Boards, tuple[int, int], dict[str, float]]:
    if not isinstance(row, dict) or not isinstance(row.get("id"), str) or not {"dice", "loss"} <= row.keys():
        raise InputError('expected one JSON object a line, with "id", "dice" and "loss"')
    position = Position.from_id(row["id"])
    if position.result:
        raise InputError("the game is already over")
    written = row["dice"] if isinstance(row["dice"], list) else [row["dice"]]
    dice = parse_dice(" ".join(str(die).removesuffix(".0") for die in written))
    losses = row["loss"]
    if not isinstance(losses, dict) or not all(
        type(loss) in (int, float) and 0 <= loss <= _MAX_LOSS for loss in losses.values()
    ):
        raise InputError(f'"loss" must give a number from 0 to {_MAX_LOSS} for the Position ID after each play')
    return position.board, dice, losses


def _rating(lost: NDArray[np.float64], by_kind: Mapping[str, Rating]) -> Rating:
    tally = Tally.of(_PR_SCALE * lost)
    return Rating(tally.mean, tally.standard_error, tally.count, by_kind)
