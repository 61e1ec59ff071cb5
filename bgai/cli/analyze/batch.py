"""The files of one `bgai analyze`: finding them, reading them, and choosing which copy of a match counts."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from bgai.errors import InputError
from bgai.game import Match
from bgai.records.copies import Story, names_as_in, originals, position_story, story_of
from bgai.records.formats.reading import UNREAD_SUFFIXES, read_match_file
from bgai.records.formats.replay import Record
from bgai.records.formats.transcript import NoMatchError, RecordError
from bgai.records.identity import match_date
from bgai.text import plain_text

_SUFFIXES = (".mat", ".txt", ".sgf", ".xg", ".xgp")


class MatchFile(NamedTuple):
    path: Path
    record: Record
    original: Path | None  # the file that counts in its place


class Batch:
    """Reads each file twice, first for its story alone, so that a large folder is never in memory."""

    def __init__(self, given: Sequence[Path], is_players: Callable[[Sequence[str]], bool]) -> None:
        """`is_players` tells whether a match with these names is one of the player who is asked about."""
        self._paths = [file for path in given for file in _files_at(path)]
        self._named = set(given)
        self._is_players = is_players

    def __len__(self) -> int:
        return len(self._paths)

    def __iter__(self) -> Iterator[MatchFile]:
        stories: dict[int, Story] = {}
        piped: dict[int, Record] = {}  # which cannot be read again
        players_names: dict[int, tuple[str, str]] = {}
        for index, path in enumerate(self._paths):
            if record := self._read(path):
                is_players = self._is_players(record.match.names)
                stories[index] = _story(record, is_players)
                if is_players:
                    players_names[index] = record.match.names
                if not os.path.isfile(path):
                    piped[index] = record
        original_of = originals(stories)
        # The fullest copy may have the player under a name that was not given.
        renamed = {
            whole: names_as_in(stories[part], players_names[part], stories[whole])
            for part, whole in original_of.items()
            if part in players_names and whole not in players_names
        }
        for index in stories:
            if record := piped.get(index) or self._read(self._paths[index]):
                record.match.names = renamed.get(index, record.match.names)
                original = self._paths[original_of[index]] if index in original_of else None
                yield MatchFile(self._paths[index], record, original)

    def _read(self, path: Path) -> Record | None:
        """None for a file in a folder that is about something else, or in a format that is not read."""
        try:
            return read_match_file(path)
        except RecordError as error:
            if isinstance(error, NoMatchError) and path not in self._named and path.suffix.lower() == ".txt":
                say(f"{path} is no match, and is left out")
                return None
            if path not in self._named and path.suffix.lower() in UNREAD_SUFFIXES:
                say(f"{path} is left out: {error.message}")
                return None
            return Record(Match(), {}, error=error.note)


def _story(record: Record, is_players: bool) -> Story:
    """Of the games that are analysed. Between equal copies, the one with more to show counts."""
    if record.position:
        return position_story(record.position)._replace(fullness=[0, bool(record.position_verdict)])
    story = story_of(record.match, match_date(record.tags))
    merits = [not record.error, len(record.verdicts), is_players, bool(story.date), -len(record.warnings)]
    return story._replace(fullness=[*story.fullness, *merits])


def _files_at(path: Path) -> Iterator[Path]:
    """A folder's match files at any depth, without hidden ones, such as macOS leaves beside each file."""
    if not os.path.isdir(path):
        yield path
        return
    found = (
        Path(folder, name)
        for folder, _, names in os.walk(path, onerror=lambda error: say(f"warning: {error.filename}: {error.strerror}"))
        for name in names
        if name.lower().endswith(_SUFFIXES + UNREAD_SUFFIXES)
    )
    files = [
        file for file in found if not any(part[0] == "." for part in file.relative_to(path).parts) and file.is_file()
    ]
    if not files:
        raise InputError(f"the folder {path} holds no match files ({', '.join(_SUFFIXES)})")
    yield from sorted(files)


def say(message: str) -> None:
    print(f"bgai: {plain_text(message)}", file=sys.stderr)
