"""Takes `bgai analyze` through its files, so that a bad one does not stop the rest."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tqdm import tqdm

from bgai.cli.analyze.batch import Batch, say
from bgai.cli.analyze.outputs import Outputs
from bgai.engine.bearoff import load_tables
from bgai.engine.bot import Bot
from bgai.engine.effort import Effort
from bgai.parallel.workers import Workers
from bgai.records.formats.replay import Record
from bgai.records.formats.transcript import Note
from bgai.records.review.files import Reviewer
from bgai.text import plain_text

_QUICK_JOB = 4  # so many files below 2-ply take less time than starting a process does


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
    files = Batch(given, outputs.is_players)
    outputs.expect(len(files))
    load = partial(Bot.load, net, met, tables)
    quick = effort.plies < 2 and not mistakes and len(files) <= _QUICK_JOB
    bot, sound = load(), True
    with Workers(load, workers or (1 if quick else None)) as pool:
        reviewer = Reviewer(bot, effort, mistakes, met, pool if pool.count > 1 else None)
        for number, (path, record, original) in enumerate(files, 1):
            if not outputs.wants(record):
                continue
            if original:
                say(f"{path} is the same {'position' if record.position else 'match'} as {original}, which counts once")
            if outputs.as_json or not original:
                if record.match.games:
                    load_tables()  # here, and not in every worker
                label = f"{path.name} ({number} of {len(files)})" if len(files) > 1 else path.name
                with tqdm(desc=plain_text(label), unit=" decisions", leave=False, disable=None) as bar:
                    outputs.add(reviewer.review(record, path, original, partial(_advance, bar)))
            _complain(path, record, is_copy=bool(original))
            sound = sound and not record.error
    outputs.finish()
    return sound


def _advance(bar: tqdm, done: int, total: int) -> None:
    bar.total = total
    bar.update(done - bar.n)


def _complain(path: Path, record: Record, is_copy: bool) -> None:
    games = len(record.match.games)

    def placed(note: Note) -> str:
        is_whole_file = note.line == 1 and not games
        return f"{path}: {note.message}" if is_whole_file else f"{path}, {note}"

    for warning in () if is_copy else record.warnings:
        say(f"warning: {placed(warning)}")
    if record.error:
        say(placed(record.error) + (f" (analysed up to the end of game {games})" if games and not is_copy else ""))
    elif not games:
        say(f"warning: {path}: the match has no moves yet")
