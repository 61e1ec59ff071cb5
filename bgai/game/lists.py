"""Files of positions, one ID a line."""

import os
from pathlib import Path

from bgai.errors import InputError
from bgai.files import decode_text
from bgai.game.ids.lines import IdLines
from bgai.game.playable import check_playable
from bgai.game.situation import Situation

MAX_LIST_BYTES = 50_000_000


class PositionList(list[Situation]):
    """A file's situations. Wherever games start from a file, only its checkers count."""


def read_positions(path: str | os.PathLike[str]) -> PositionList:
    """Blank lines and lines that start with `#` are skipped. Raises `InputError` with the first line that is bad."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_LIST_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MAX_LIST_BYTES:
        raise InputError(f"{path} is over {MAX_LIST_BYTES // 10**6} MB, too large for a list of positions")
    lines, situations = IdLines(), PositionList()
    for number, text in lines.feed(decode_text(content).split("\n")) + lines.flush():
        try:
            situations.append(Situation.from_id(text))
            check_playable(situations[-1].position.board[None])
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not situations:
        raise InputError(f"{path} holds no positions: write one ID a line")
    return situations
