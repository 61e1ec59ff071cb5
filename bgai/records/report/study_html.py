"""A player's weaknesses as a section of the report."""

from collections.abc import Iterator, Sequence
from html import escape

from bgai.records.report import wording
from bgai.records.report.markup import ARROWS, mistake, row, table
from bgai.records.review.shapes import Example, PlainEstimate, WeaknessReport


def study_section(report: WeaknessReport) -> str:
    return "\n".join(_parts(report))


def _parts(report: WeaknessReport) -> Iterator[str]:
    rating, details = map(escape, wording.standing(report))
    yield f'<h1><bdi>{escape(report["player"])}</bdi></h1><p class="rating">{rating}</p><p class="faint">{details}</p>'
    *remarks, conclusion = map(escape, report["advice"])
    yield f'<div class="card advice"><p><b>{conclusion}</b></p>{"".join(f"<p>{each}</p>" for each in remarks)}</div>'
    kinds = [(wording.topic_cells(kind, True), kind["pr"] if kind["enough"] else None) for kind in report["kinds"]]
    yield f'<h2>By kind of position</h2><div class="card">{_rated(wording.KIND_HEADINGS, kinds, report["pr"])}</div>'
    cube = table(wording.CUBE_HEADINGS, (row(*wording.topic_cells(error, False)) for error in report["cube"]))
    yield f'<h2>With the cube</h2><div class="card">{cube}</div>'
    thin = "" if all(topic["enough"] for topic in report["kinds"] + report["cube"]) else wording.THIN_NOTE
    yield f'<p class="faint">Chances are the decisions in which that error could be made. {thin}</p>'
    yield f"<h2>Trend</h2><p>{escape(wording.trend_text(report))}</p>"
    if periods := [(wording.period_cells(period), period["pr"]) for period in report["trend"]["periods"]]:
        yield f'<div class="card">{_rated(wording.TREND_HEADINGS, periods, report["pr"])}</div>'
    if report["worst"]:
        yield f'<h2>The worst decisions</h2><p class="faint">{ARROWS}</p>{_examples(report, report["worst"])}'
    topics = sorted(report["kinds"] + report["cube"], key=lambda topic: topic["topic"] != report["study_first"])
    yield "<h2>The worst of each kind</h2>" * any(topic["examples"] for topic in topics)
    for topic in topics:
        if examples := _examples(report, topic["examples"]):
            is_open = " open" if topic["topic"] == report["study_first"] else ""
            yield f"<details{is_open}><summary>{topic['topic'].capitalize()}</summary>{examples}</details>"


def _examples(report: WeaknessReport, examples: list[Example]) -> str:
    who = f"<bdi>{escape(report['player'])}</bdi>"
    return "".join(mistake(example, who, escape(wording.origin(example))) for example in examples)


def _rated(
    headings: Sequence[str], rows: list[tuple[list[str], PlainEstimate | None]], overall: PlainEstimate | None
) -> str:
    """A table whose last column draws each PR with its interval, against a line at the overall PR."""
    usual = overall["mean"] if overall else 0.0
    widest = 1.5 * max([usual, 1.0, *(pr["mean"] for _, pr in rows if pr)])

    def x(pr: float) -> str:
        return f"{min(pr / widest, 1):.1%}"

    def drawn(pr: PlainEstimate | None) -> str:
        marks = f'<line class="usual" x1="{x(usual)}" x2="{x(usual)}" y2="20"/>'
        if pr:
            marks += f'<line x1="{x(pr["low"])}" x2="{x(pr["high"])}" y1="10" y2="10"/>'
            marks += f'<circle cx="{x(pr["mean"])}" cy="10" r="4"/>'
        return f'<td><svg class="interval" aria-hidden="true">{marks}</svg></td></tr>'

    return table(
        [*headings, "Against the overall PR"], (row(*cells).removesuffix("</tr>") + drawn(pr) for cells, pr in rows)
    )
