"""The board for the terminal: in colour where it can show that, with names that cannot command it."""

from collections.abc import Sequence
from typing import Any

from rich.text import Text

from bgai.cli.common import console
from bgai.game import Situation
from bgai.game.drawings.text import board_text
from bgai.text import plain_text


def render_board(situation: Situation, *, names: Sequence[str] | None = None, **options: Any) -> Text:
    screen = console()
    options.setdefault(
        "colour", bool(screen.color_system) and not screen.no_color and screen.encoding.startswith("utf")
    )
    return board_text(situation, names=names and [*map(plain_text, names)], **options)
