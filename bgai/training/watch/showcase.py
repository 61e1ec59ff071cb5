"""What a net has learned, as a player would ask: its opening plays and a few decisions, beside the shipped net's."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from bgai.arena import Agent, Decisions
from bgai.game import Play, Position
from bgai.game.drawings.picture import decision_picture
from bgai.rules import BAR, START

_OPENING_ROLLS = np.array([(high, low) for high in range(2, 7) for low in range(1, high)], np.int8)
_PICTURED_KINDS = ("opening", "middle game", "priming")
_CLEAR_LOSS = 0.05  # of the second best play, in a decision worth showing


def opening_plays(agent: Agent) -> list[Play]:
    after = agent(np.tile(START, (len(_OPENING_ROLLS), 1)), _OPENING_ROLLS)
    return [Position.start().play_to(board, roll) for board, roll in zip(after, _OPENING_ROLLS.tolist(), strict=True)]


def openings_table(own: list[Play], shipped: list[Play]) -> tuple[int, str]:
    """How many plays the two share, and a table in Markdown."""
    same = [ours.after == theirs.after for ours, theirs in zip(own, shipped, strict=True)]
    lines = [
        f"**{sum(same)} of {len(same)}** as the shipped net plays them",
        "",
        "Roll|This net|The shipped net",
        "-|-|-",
    ]
    for (high, low), ours, theirs, alike in zip(_OPENING_ROLLS, own, shipped, same, strict=True):
        lines.append(f"{high}{low}|**{ours}**|✓" if alike else f"{high}{low}|{ours}|{theirs}")
    return sum(same), "\n".join(lines)


def pictures(agent: Agent, decisions: Decisions, lost: NDArray[np.float64]) -> Iterator[tuple[str, bytes]]:
    """The same few decisions every time, and the one on which `agent` loses the most."""
    shown = {"worst mistake": int(lost.argmax())}
    for kind in _PICTURED_KINDS:
        for number in np.flatnonzero(decisions.kinds == kind).tolist():
            ranked = sorted(decisions.losses[number].values())
            if len(ranked) >= 10 and ranked[1] > _CLEAR_LOSS:
                shown[kind] = number
                break
    for name, number in shown.items():
        board, roll, losses = decisions.boards[number], decisions.rolls[number], decisions.losses[number]
        position, dice = Position.from_board(board), sorted(roll.tolist(), reverse=True)
        made = position.play_to(agent(board[None], roll[None])[0], dice)
        best = position.play_to(Position.from_id(min(losses, key=losses.__getitem__)), dice)
        title = f"White to play {dice[0]}{dice[1]}   ({position.id})"
        yield name.replace(" ", "_"), decision_picture(board[: BAR + 1].tolist(), title, made, best, lost[number])
