"""The pieces of HTML that the report and the flash cards share."""

from collections.abc import Iterable
from html import escape

from bgai.engine.search.judgements import Option
from bgai.game import Situation
from bgai.game.drawings.svg import board_svg
from bgai.records.report import wording
from bgai.records.review.shapes import ReviewedDecision

ARROWS = "Green arrows show the best play, dashed red ones the play made."


def table(headings: Iterable[str], rows: Iterable[str], style: str = "") -> str:
    """`headings` and `rows` are HTML."""
    head = "".join(f'<th scope="col">{heading}</th>' for heading in headings)
    return f'<table class="{style}"><thead><tr>{head}</tr></thead><tbody>{"".join(rows)}</tbody></table>'


def row(first: str, *cells: str, style: str = "") -> str:
    """`first` is HTML, and `cells` are text."""
    rest = "".join(f"<td>{escape(cell)}</td>" for cell in cells)
    return f'<tr class="{style}"><th scope="row">{first}</th>{rest}</tr>'


def slug(grade: str | None) -> str:
    return (grade or "").replace(" ", "-")


def board(decision: ReviewedDecision, arrows: bool = True, shared: bool = True) -> str:
    now = Situation.from_id(decision["xgid"])
    best, made = (
        now.position.parse_play(label, now.dice).steps if now.dice and arrows else ()
        for label in (decision["best"], decision["made"])
    )
    return board_svg(now.position.points, vars(now), decision["player"], best, made, shared)


def mistake(decision: ReviewedDecision, who: str, where: str, anchor: str = "") -> str:
    """`who` and `where` are HTML."""
    style = f"card mistake p{decision['player']} {slug(decision['grade'])}"
    name = f' id="{anchor}"' if anchor else ""
    return (
        f'<article class="{style}"{name}>{board(decision)}<div><h4>{who} {wording.question(decision)}</h4>'
        f'<p class="faint">{where}</p>{judgement(decision)}<code>{escape(decision["xgid"])}</code></div></article>'
    )


def judgement(decision: ReviewedDecision) -> str:
    made = f"{(decision['grade'] or 'slip').capitalize()}: {escape(decision['made'])}"
    best = escape(decision["best"])
    parts = [f'<p><span class="verdict">{made}</span> {wording.cost(decision)}. Better: <b>{best}</b></p>']
    if xg := wording.xg_verdict(decision):
        parts.append(f'<p class="xg">{escape(xg)}</p>')
    options = (_option(option, decision["options"][0]) for option in decision["options"])
    parts.append(table(("", "Equity", "Loss", "Win", "Gammon", "Gammoned"), options))
    if cube := decision["cube"]:
        parts.append(
            f"<p>{escape(cube['verdict'])}. For the doubler: no double {cube['no_double']:+.3f}, "
            f"double/take {cube['double_take']:+.3f}, double/pass {cube['double_pass']:+.3f}.</p>"
        )
    return "".join(parts)


def _option(option: Option, best: Option) -> str:
    win, gammon, _, lose_gammon, _ = option["outcomes"]
    shallower = option["plies"] < best["plies"] or ("games" in best and "games" not in option)
    return row(
        escape(option["label"]) + (f' <span class="faint">{wording.depth(option)}</span>' if shallower else ""),
        f"{option['equity']:+.3f}",
        f"{option['loss']:.3f}" if option["loss"] else "",
        *(f"{chance:.1%}" for chance in (win, gammon, lose_gammon)),
        style="made" if option["made"] else "best" if option is best else "",
    )
