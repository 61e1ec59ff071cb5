"""Takes `bgai analyze` through its files, so that a bad one does not stop the rest."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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
from bgai.records import Note, Record, RecordError, Review, add_verdicts, match_identity, review_match
from bgai.records.formats.reading import read_match_file
from bgai.records.formats.transcript import NoMatchError
from bgai.records.review.shapes import Answer, Remark
from bgai.text import plain_text

_QUICK_JOB = 4  # so many files below 2-ply take less time than starting a process does
_SUFFIXES = (".mat", ".txt", ".sgf", ".xg", ".xgp")


@dataclass(frozen=True)
class Judge:
    net: Path | None
    met: str | None
    effort: Effort
    mistakes: Effort | None
    workers: int | None


def run(given: Sequence[Path], judge: Judge, outputs: Outputs) -> bool:
    """Returns whether every file was sound."""
    files = [file for path in given for file in _files_at(path)]
    outputs.expect(len(files))
    load = partial(Bot.load, judge.net, judge.met)
    quick = judge.effort.plies < 2 and not judge.mistakes and len(files) <= _QUICK_JOB
    bot, sound = load(), True
    named = set(given)
    first_file: dict[str, Path] = {}  # of each match
    with Workers(load, judge.workers or (1 if quick else None)) as pool:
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
            label = f"{path.name} ({number} of {len(files)})" if len(files) > 1 else path.name
            review = _review(bot, record, judge, pool if pool.count > 1 else None, plain_text(label))
            review["file"] = str(path)
            if earlier:
                review["duplicate_of"] = str(earlier)
            outputs.add(review)
            _complain(review)
            sound = sound and "error" not in review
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


def _review(bot: Bot, record: Record, judge: Judge, pool: Workers[Bot] | None, label: str) -> Review:
    if record.match.games:
        load_tables()  # once here, and not in every worker
    with tqdm(desc=label, unit=" decisions", leave=False, disable=None) as bar:

        def advance(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        review = review_match(bot, record.match, judge.effort, advance, pool, judge.mistakes)
    for game in review["games"]:
        add_verdicts(game, record.verdicts)
    review["tags"], review["warnings"] = record.tags, [_remark(note) for note in record.warnings]
    if record.error:
        review["error"] = _remark(record.error)
    if judge.met:
        review["met"] = judge.met
    if now := record.position:
        best = (
            str(bot.rank_plays(now, judge.effort)[0].play) if now.dice else bot.cube_decision(now, judge.effort).verdict
        )
        review["position"] = Answer(xgid=now.xgid, best=best or "Cannot move", xg=record.position_verdict)
    return review


def _remark(note: Note) -> Remark:
    return Remark(line=note.line, message=note.message)


def _complain(review: Review) -> None:
    messages = [f"warning: {_place(review, remark)}: {remark['message']}" for remark in review["warnings"]]
    if error := review.get("error"):
        rest = f" (analysed up to the end of game {len(review['games'])})" if review["games"] else ""
        messages.append(f"{_place(review, error)}: {error['message']}{rest}")
    elif not review["games"]:
        messages.append(f"warning: {review['file']}: the match has no moves yet")
    for message in messages:
        _say(message)


def _say(message: str) -> None:
    print(f"bgai: {plain_text(message)}", file=sys.stderr)


def _place(review: Review, remark: Remark) -> str:
    is_whole_file = remark["line"] == 1 and not review["games"]
    return review["file"] if is_whole_file else f"{review['file']}, line {remark['line']}"
