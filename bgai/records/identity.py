"""Which match a record is of, who played it, and when it was played."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date

from bgai.game import Match

FEWEST_TELLING = 30  # plays; two shorter matches may well go the same way


def match_identity(match: Match) -> str:
    """The same for one match in any format, from either seat and however its players' names are spelled."""
    story: list[object] = [match.rules.length]
    plays = 0
    for game in match.games:
        # Formats differ on turns without a move and on a roll that was never played.
        moved = [
            each.play.after.id for each in game.actions if each.play and each.play.after != each.play.before.flipped()
        ]
        answers = [each.kind for each in game.actions if each.kind in ("take", "drop", "beaver")]
        story += [sorted(game.start.score), game.start.position.id, moved, answers] if moved or game.result else []
        plays += len(moved)
    if plays < FEWEST_TELLING:
        story.append(sorted(zip((name.casefold() for name in match.names), match.score, strict=True)))
    if match.games and not plays:  # a file of one position
        story.append(match.games[0].situation.xgid)
    return hashlib.sha256(repr(story).encode(errors="replace")).hexdigest()


def match_date(tags: Mapping[str, str]) -> str | None:
    """As YYYY-MM-DD. None if the headers give no date, or one like 01/02/2024 that reads two ways."""
    for key, value in tags.items():
        if key.lower().replace(" ", "") in ("eventdate", "date") and (
            found := re.search(r"(\d{1,4})\D(\d\d?)\D(\d{1,4})", value)
        ):
            first, second, third = map(int, found.groups())
            readings = set()
            for parts in [(first, second, third)] if first > 31 else [(third, second, first), (third, first, second)]:
                with suppress(ValueError):
                    readings.add(date(*parts))
            if len(readings) == 1 and (day := readings.pop()).year > 1900:
                return day.isoformat()
    return None


def shown_name(names: Sequence[str], player: int) -> str:
    return names[player] or f"Player {player + 1}"


def folded_name(name: str) -> str:
    """What the spellings of one player's name have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
