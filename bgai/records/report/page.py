"""Reviews as one self-contained HTML page, which has no script and loads nothing."""

from collections.abc import Iterator, Sequence
from functools import partial
from html import escape
from importlib.resources import files

from bgai.game import Situation
from bgai.game.drawings.svg import board_definitions
from bgai.records.identity import shown_name
from bgai.records.report import wording
from bgai.records.report.chart_svg import chart_svg
from bgai.records.report.markup import ARROWS, mistake, row, slug, table
from bgai.records.report.study_html import study_section
from bgai.records.review.shapes import GameReview, Review, ReviewedDecision, WeaknessReport
from bgai.records.review.totals import GRADES, totals_by_player

_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
PAGE_END = "</main></body></html>\n"


def html_report(reviews: Sequence[Review]) -> str:
    """A page with a section for each match, after a table of totals if there are several."""
    sections = (match_section(review, number) for number, review in enumerate(reviews, 1))
    return "".join([page_start(reviews, None), *sections, PAGE_END])


def match_section(review: Review, number: int) -> str:
    return "\n".join(['<section class="match">', *_match(review, f"m{number}"), "</section>\n"])


def page_start(reviews: Sequence[Review], weaknesses: WeaknessReport | None) -> str:
    """All that comes before the sections of the matches. It needs none of their decisions."""
    title = wording.headline(reviews[0]) if len(reviews) == 1 else f"{len(reviews)} matches"
    sections = [_overview(reviews)] if len(reviews) > 1 else []
    if weaknesses:
        title, sections = weaknesses["player"], [study_section(weaknesses), *sections]
    style = files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    body = "\n".join(f"<section>{section}</section>" for section in sections)
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}"><link rel="icon" href="data:,">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)} · bgai</title><style>{style}</style></head>\n"
        f"<body>{board_definitions()}<main>{body}\n"
    )


def _player(review: Review, player: int) -> str:
    return f'<span class="chip p{player}"></span><bdi>{escape(shown_name(review["names"], player))}</bdi>'


def _anchor(prefix: str, game: GameReview, decision: ReviewedDecision) -> str:
    return f"{prefix}-g{game['number']}-{decision['step']}"


def _overview(reviews: Sequence[Review]) -> str:
    totals = [wording.totals_cells(*each) for each in totals_by_player(reviews)]
    players = table(wording.TOTALS_HEADINGS, (row(escape(name), *cells) for name, *cells in totals))
    matches = (
        row(
            f'<a href="#m{number}">{escape(_title(review))}</a> <span class="faint">{_file_note(review)}</span>',
            " – ".join(wording.pr_text(player["pr"]) for player in review["players"] if review["games"]),
        )
        for number, review in enumerate(reviews, 1)
    )
    return (
        f'<h1>{len(reviews)} matches</h1><h2>Totals</h2><div class="card">{players}</div>'
        f'<h2>Matches</h2><div class="card">{table(("Match", "PR"), matches)}</div>'
    )


def _title(review: Review) -> str:
    return wording.headline(review) if review["games"] or "file" not in review else review["file"]


def _file_note(review: Review) -> str:
    return (escape(review.get("file", "")) if review["games"] else "") + (" (damaged)" if "error" in review else "")


def _match(review: Review, prefix: str) -> Iterator[str]:
    yield f'<h1 id="{prefix}">{escape(_title(review))}</h1>'
    if review["games"]:
        yield f'<p class="faint">{escape(wording.description(review))}<br>{escape(wording.judged_by(review))}</p>'
    if error := review.get("error"):
        yield f'<p class="note error">Reading stopped at line {error["line"]}: {escape(error["message"])}</p>'
    for warning in review.get("warnings", ()):
        yield f'<p class="note">Line {warning["line"]}: {escape(warning["message"])}</p>'
    if answer := review.get("position"):
        lines = "".join(f"<p>{escape(line)}</p>" for line in wording.answer_lines(answer))
        yield f'<div class="card mistake">{Situation.from_id(answer["xgid"])._repr_svg_()}<div>{lines}</div></div>'
    if answer or not review["games"]:
        return
    yield f'<div class="pair"><div class="card">{_players(review)}</div><div class="card">{_games(review, prefix)}'
    stake = "the match" if review["length"] else "each game"
    yield f"</div></div><h2>{_player(review, 0)}’s chances of winning {stake}</h2>"
    yield f'<div class="card">{chart_svg(review, partial(_anchor, prefix))}</div>'
    if disputed := [escape(line) for line in wording.disputed(review)]:
        yield f'<h2>Mistakes for XG only</h2><div class="card"><p>{"</p><p>".join(disputed)}</p></div>'
    yield f"<h2>Mistakes</h2>{_filters(review)}"
    for game in review["games"]:
        summary = escape(f"{wording.game_score(game)} · {wording.game_result(review, game)}")
        yield f'<h3 id="{prefix}-g{game["number"]}">Game {game["number"]} <span>{summary}</span></h3>'
        cards = [
            mistake(made, _player(review, made["player"]), f"Move {made['move']}", _anchor(prefix, game, made))
            for made in game["decisions"]
            if made["grade"]
        ]
        yield from cards or ['<p class="faint">No mistakes.</p>']


def _players(review: Review) -> str:
    rows = (row(label, *map(cell, review["players"])) for label, cell in wording.PLAYER_ROWS.items())
    return table(("", _player(review, 0), _player(review, 1)), rows, "players")


def _games(review: Review, prefix: str) -> str:
    rows = (
        row(
            f'<a href="#{prefix}-g{game["number"]}">{game["number"]}</a>. {escape(wording.game_result(review, game))}',
            *(wording.pr_text(player["pr"]) for player in game["players"]),
        )
        for game in review["games"]
    )
    return table(("Game", *(f'<span class="chip p{player}"></span>PR' for player in (0, 1))), rows)


def _filters(review: Review) -> str:
    labels = {f"p{player}": _player(review, player) for player in (0, 1)}
    labels |= {slug(grade): f"{grade} (from {least})" for grade, least in GRADES.items()}
    boxes = "\n".join(
        f'<label class="{name}"><input type="checkbox" class="show-{name}" checked> {label}</label>'
        for name, label in labels.items()
    )
    return f'<p class="filters">{boxes}</p><p class="faint">{ARROWS}</p>'
