"""`bgai hint -`: answers whatever lines are at hand as one batch, and never waits for more while it owes an answer."""

import json
import re
import sys
from dataclasses import replace
from typing import Any

from bgai.cli.hint.lines import batches
from bgai.cli.hint.question import Changes
from bgai.cli.hint.report import Studies, advice_json, advice_line, advise
from bgai.engine.bot import Bot
from bgai.engine.effort import Effort
from bgai.errors import InputError
from bgai.game import Situation, id_note
from bgai.game.dice import parse_dice
from bgai.text import plain_text

_BATCH = 512  # at 0-ply: enough to keep the net busy, and few enough that answers flow
_ROLL_AFTER_ID = re.compile(r"(.{14,}?)[\s,;]+[(\[]?(\d\W?\d*)[)\]]?(?:\s*#.*)?")


def answer_stream(
    bot: Bot, source: Any, changes: Changes, effort: Effort, top: int | None, as_json: bool, scores: bool, rolls: bool
) -> bool:
    """Answer each line of a binary stream, in order. Says whether all could be read."""
    all_good, noted = True, False
    for batch in batches(source, effort.batch(_BATCH)):
        questions = {number: _question(line, changes) for number, line in batch}
        situations = [each[0] for each in questions.values() if not isinstance(each, InputError)]
        answers = iter(advise(bot, situations, effort))
        for number, question in questions.items():
            if isinstance(question, InputError):
                all_good = False
                _report(number, plain_text(str(question)), as_json)
                continue
            (situation, note), advice = question, next(answers)
            if note and not noted:
                print(f"bgai: line {number}: {note}", file=sys.stderr)
                noted = True
            if not as_json:
                print(advice_line(situation, advice, top or 1))
                continue
            answer = {"line": number} | advice_json(bot, situation, advice, effort, top)
            if scores or rolls:
                answer |= Studies.of(bot, situation, advice, effort, scores, rolls).to_dict()
            print(json.dumps(answer | {"note": note} if note else answer))
        sys.stdout.flush()
    return all_good


def _question(line: str, changes: Changes) -> tuple[Situation, str | None] | InputError:
    """The situation, and any note on how its ID was read."""
    try:
        if found := _ROLL_AFTER_ID.fullmatch(line):
            line, changes = found[1], replace(changes, dice=parse_dice(found[2]))
        return changes.applied(Situation.from_id(line)), id_note(line)
    except InputError as error:
        return error


def _report(number: int, message: str, as_json: bool) -> None:
    """The bad line keeps its place in the output, for a program that waits for one answer to each question."""
    if as_json:
        print(json.dumps({"line": number, "error": {"line": number, "message": message}}))
    elif not sys.stdout.isatty():
        print(f"error\tline {number}\t{message}")
    sys.stdout.flush()
    print(f"bgai: line {number}: {message}", file=sys.stderr)
