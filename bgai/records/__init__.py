"""Match files: reading them, writing them, and reviewing the play in them."""

from bgai.records.formats.mat.writer import write_mat
from bgai.records.formats.reading import read_match
from bgai.records.formats.transcript import RecordError
from bgai.records.identity import match_date, match_identity
from bgai.records.report.page import html_report
from bgai.records.review.judging import judge, judge_all
from bgai.records.review.reviewing import add_verdicts, join_reviews, review_game, review_match
from bgai.records.review.totals import add_totals
from bgai.records.review.weaknesses import Weaknesses, topics_of

__all__ = [
    "RecordError",
    "Weaknesses",
    "add_totals",
    "add_verdicts",
    "html_report",
    "join_reviews",
    "judge",
    "judge_all",
    "match_date",
    "match_identity",
    "read_match",
    "review_game",
    "review_match",
    "topics_of",
    "write_mat",
]
