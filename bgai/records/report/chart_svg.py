"""The course of a match as an SVG chart: player 0's winning chances, with a dot for each mistake."""

from collections.abc import Callable
from html import escape

from bgai.records.identity import shown_name
from bgai.records.report.markup import slug
from bgai.records.review.shapes import GameReview, Review, ReviewedDecision

_WIDTH, _HEIGHT = 1000, 260
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 990, 12, 234
_LABEL_ROOM = 56
_DOT_SIZES = {"doubtful": 3.5, "bad": 4.5, "very bad": 6}


def chart_svg(review: Review, anchor: Callable[[GameReview, ReviewedDecision], str]) -> str:
    """`anchor` gives the id of the element that a mistake's dot links to."""
    games = [(game, _shown(game)) for game in review["games"]]
    stride = (_RIGHT - _LEFT) / max(1, sum(len(decisions) + 1 for _, decisions in games))
    parts, dots = _scale(), []
    x, free_from = float(_LEFT), 0.0
    for game, decisions in games:
        parts.append(f'<path class="grid" d="M{x:.1f} {_TOP}V{_BOTTOM + 6}"/>')
        if free_from <= x <= _WIDTH - _LABEL_ROOM:
            parts.append(f'<text x="{x + 4:.1f}" y="{_BOTTOM + 18}">Game {game["number"]}</text>')
            free_from = x + _LABEL_ROOM
        start, corners = x, [f"{x:.1f},{_y(game['chance'])}"]
        for decision in decisions:
            x += stride
            corners.append(f"{x:.1f},{_y(decision['chance'])}")
            if decision["grade"]:
                dots.append(_dot(review, decision, x, anchor(game, decision)))
        x += stride
        corners.append(f"{x:.1f},{_y(_final_chance(review, game))}")
        curve = " ".join(corners)
        parts.append(f'<polygon class="area" points="{start:.1f},{_y(0.5)} {curve} {x:.1f},{_y(0.5)}"/>')
        parts.append(f'<polyline class="curve" points="{curve}"/>')
    return (
        f'<svg class="chart" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="group" aria-label="Winning chances, move by move">'
        f"{''.join(parts + dots)}</svg>"
    )


def _shown(game: GameReview) -> list[ReviewedDecision]:
    return [decision for decision in game["decisions"] if decision["kind"] != "no_double" or decision["grade"]]


def _final_chance(review: Review, game: GameReview) -> float:
    winner, length = game["winner"], review["length"]
    if winner is not None and game["score"][winner] + game["points"] >= length:
        return 1.0 - winner
    if following := review["games"][game["number"] : game["number"] + 1] if length else None:
        return following[0]["chance"]
    return game["decisions"][-1]["chance"] if game["decisions"] else game["chance"]


def _y(chance: float) -> str:
    return f"{_BOTTOM - chance * (_BOTTOM - _TOP):.1f}"


def _scale() -> list[str]:
    return [
        f'<path class="{"even" if chance == 0.5 else "grid"}" d="M{_LEFT} {_y(chance)}H{_RIGHT}"/>'
        f'<text x="{_LEFT - 6}" y="{_y(chance)}" dy="4" text-anchor="end">{chance:.0%}</text>'
        for chance in (0, 0.25, 0.5, 0.75, 1)
    ]


def _dot(review: Review, decision: ReviewedDecision, x: float, anchor: str) -> str:
    grade = decision["grade"] or ""
    tip = f"{shown_name(review['names'], decision['player'])}: {decision['made']} ({grade}, −{decision['error']:.3f})"
    return (
        f'<a href="#{anchor}" class="{slug(grade)}"><title>{escape(tip)}</title>'
        f'<circle cx="{x:.1f}" cy="{_y(decision["chance"])}" r="{_DOT_SIZES[grade]}"/></a>'
    )
