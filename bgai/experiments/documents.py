"""Rows as CSV, Markdown and LaTeX. Users name their modules and folders, and in each form that text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bgai.text import plain_text

_IN_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "#$%&_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # which would be an argument of the line break before them
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def as_csv(heads: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    table = csv.DictWriter(text, heads)
    table.writeheader()
    table.writerows({name: _no_formula(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _no_formula(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")) else value


def as_markdown(heads: Sequence[str], rows: Iterable[Sequence[str]], caption: Iterable[str]) -> str:
    rule = [":--", *["--:"] * (len(heads) - 1)]
    lines = [f"| {' | '.join(map(_in_markdown, cells))} |" for cells in (heads, rule, *rows)]
    return "\n".join([*lines, "", *map(_in_markdown, caption), ""])


def _in_markdown(text: str) -> str:
    """An underscore inside a word means nothing there, and so td_rate stays readable."""
    return re.sub(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", plain_text(text))


def as_latex(heads: Sequence[str], rows: Iterable[Sequence[str]], caption: Iterable[str]) -> str:
    """It needs no package."""
    head, *body = (" & ".join(map(_in_latex, cells)) + r" \\" for cells in (heads, *rows))
    tabular = [rf"\begin{{tabular}}{{l{'r' * (len(heads) - 1)}}}", r"\hline", head, r"\hline", *body, r"\hline"]
    ending = [r"\end{tabular}", rf"\caption{{{_in_latex(' '.join(caption))}}}", r"\end{table}", ""]
    return "\n".join([r"\begin{table}", r"\centering\scriptsize\setlength{\tabcolsep}{3pt}", *tabular, *ending])


def _in_latex(text: str) -> str:
    return re.sub(r"(?<![^ (])-(?=\d)", "$-$", plain_text(text).translate(_IN_LATEX))
