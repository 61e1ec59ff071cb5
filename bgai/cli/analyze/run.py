"""Takes `bgai analyze` through its files, so that a bad one does not stop the rest."""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from tqdm import tqdm

from bgai.cli.analyze.outputs import Outputs
from bgai.engine.bearoff import load_tables
from bgai.engine.bot import Bot
from bgai.engine.effort import Effort
from bgai.errors import InputError
from bgai.game import Match
from bgai.parallel.workers import Workers
from bgai.records import RecordError, match_identity
from bgai.records.formats.reading import read_match_file
from bgai.records.formats.replay import Record
from bgai.records.formats.transcript import NoMatchError, Note
from bgai.records.review.files import Reviewer
from bgai.text import plain_text

_QUICK_JOB = 4  # so many files below 2-ply take less time than starting a process does
_SUFFIXES = (".mat", ".txt", ".sgf", ".xg", ".xgp")


def run(
    given: Sequence[Path],
    outputs: Outputs,
    net: Path | None,
    met: str | None,
    tables: bool | None,
    effort: Effort,
    mistakes: Effort | None,
    workers: int | None,
) -> bool:
    """Returns whether every file was sound."""
    files = [file for path in given for file in _files_at(path)]
    outputs.expect(len(files))
    load = partial(Bot.load, net, met, tables)
    quick = effort.plies < 2 and not mistakes and len(files) <= _QUICK_JOB
    bot, sound = load(), True
    named = set(given)
    first_file: dict[str, Path] = {}  # of each match
    with Workers(load, workers or (1 if quick else None)) as pool:
        reviewer = Reviewer(bot, effort, mistakes, met, pool if pool.count > 1 else None)
        for number, path in enumerate(files, 1):
            record = _read(path, path in named)
            if record is None or not outputs.wants(record):
                continue
            identity = match_identity(record.match) if record.match.games else None
            if earlier := first_file.get(identity or ""):
                _say(f"{path} is the same match as {earlier}, which counts once")
                if not outputs.as_json:
                    continue
            elif identity:
                first_file[identity] = path
                load_tables()  # once here, and not in every worker
            label = f"{path.name} ({number} of {len(files)})" if len(files) > 1 else path.name
            with tqdm(desc=plain_text(label), unit=" decisions", leave=False, disable=None) as bar:
                review = reviewer.review(record, path, earlier, partial(_advance, bar))
            outputs.add(review)
            _complain(path, record)
            sound = sound and not record.error
    outputs.finish()
    return sound


def _files_at(path: Path) -> Iterator[Path]:
    """A folder's match files at any depth, without hidden ones, such as macOS leaves beside each file."""
    if not os.path.isdir(path):
        yield path
        return
    found = (
        Path(folder, name)
        for folder, _, names in os.walk(
            path, onerror=lambda error: _say(f"warning: {error.filename}: {error.strerror}")
        )
        for name in names
        if name.lower().endswith(_SUFFIXES)
    )
    files = [
        file for file in found if not any(part[0] == "." for part in file.relative_to(path).parts) and file.is_file()
    ]
    if not files:
        raise InputError(f"the folder {path} holds no match files ({', '.join(_SUFFIXES)})")
    # Of two files of one match the first counts, and an .xg has more to show.
    yield from sorted(files, key=lambda file: (file.suffix.lower() != ".xg", file))


def _read(path: Path, named: bool) -> Record | None:
    """None for a text in a folder that is about something else."""
    try:
        return read_match_file(path)
    except RecordError as error:
        if isinstance(error, NoMatchError) and not named and path.suffix.lower() == ".txt":
            _say(f"{path} is no match, and is left out")
            return None
        return Record(Match(), {}, error=error.note)


def _advance(bar: tqdm, done: int, total: int) -> None:
    bar.total = total
    bar.update(done - bar.n)


def _complain(path: Path, record: Record) -> None:
    games = len(record.match.games)

    def placed(note: Note) -> str:
        is_whole_file = note.line == 1 and not games
        return f"{path}: {note.message}" if is_whole_file else f"{path}, {note}"

    for warning in record.warnings:
        _say(f"warning: {placed(warning)}")
    if record.error:
        _say(placed(record.error) + (f" (analysed up to the end of game {games})" if games else ""))
    elif not games:
        _say(f"warning: {path}: the match has no moves yet")


def _say(message: str) -> None:
    print(f"bgai: {plain_text(message)}", file=sys.stderr)
