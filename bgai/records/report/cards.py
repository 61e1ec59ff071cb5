"""Mistakes as flash cards, in the text format that Anki imports."""

import csv
import hashlib
import io
from html import escape

from bgai.records.identity import shown_name
from bgai.records.report import markup, wording
from bgai.records.review.shapes import Review
from bgai.records.review.weaknesses import topics_of

CARDS_HEADER = (
    "#separator:Comma\n#html:true\n#notetype:Basic\n#columns:Front,Back,Tags,GUID\n#tags column:3\n#guid column:4\n"
)

# Anki would take these for the start of a sound, a formula or a cloze.
_INERT = str.maketrans({"[": "&#91;", "\\": "&#92;", "{": "&#123;"})


def cards(review: Review, seat: int | None = None) -> str:
    """The lines that follow `CARDS_HEADER`: one for each mistake of the player in that `seat`, or of both."""
    mistakes = [pair for pair in wording.mistakes(review) if seat in (None, pair[1]["player"])]
    lines = io.StringIO()
    writer = csv.writer(lines, quoting=csv.QUOTE_ALL, lineterminator="\n")
    for (game, decision), topics in zip(mistakes, topics_of([each for _, each in mistakes]), strict=True):
        colour = ("White", "Black")[decision["player"]]
        question = f"<p>{colour} {wording.question(decision)}</p><small>{escape(decision['xgid'])}</small>"
        name = shown_name(review["names"], decision["player"])
        origin = f"{name} in {wording.headline(review)}, game {game['number']}, move {decision['move']}"
        origin = escape("".join(filter(str.isprintable, f"{origin} · {wording.description(review)}"))).translate(_INERT)
        arrows = markup.board(decision, shared=False) if decision["dice"] else ""
        answer = markup.judgement(decision).replace("<table ", '<table cellpadding="4" style="margin:auto" ')
        back = f"<h3>{escape(decision['best'])}</h3>{arrows}{answer}<p><small>{origin}</small></p>"
        tags = " ".join(f"bgai::{markup.slug(tag)}" for tag in (*topics, decision["grade"]))
        guid = "bgai-" + hashlib.sha256(decision["xgid"].encode()).hexdigest()[:16]  # a second import adds no twins
        writer.writerow([markup.board(decision, arrows=False, shared=False) + question, back, tags, guid])
    return lines.getvalue()
