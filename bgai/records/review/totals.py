"""Grades, performance ratings and the sums behind them."""

from collections.abc import Iterable, Sequence

from bgai.game import Match
from bgai.records.identity import folded_name, shown_name
from bgai.records.review.shapes import Grade, Review, ReviewedDecision, Totals

PR_SCALE = 500
GRADES: dict[Grade, float] = {"very bad": 0.12, "bad": 0.06, "doubtful": 0.03}
_RATINGS = {
    "World champion": 2.5,
    "World class": 5.0,
    "Expert": 7.5,
    "Advanced": 12.5,
    "Intermediate": 17.5,
    "Casual player": 22.5,
    "Beginner": 30.0,
}


def grade(error: float) -> Grade | None:
    return next((name for name, least in GRADES.items() if error >= least), None)


def rating_of(pr: float) -> str:
    """eXtreme Gammon's word for that level of play."""
    return next((word for word, limit in _RATINGS.items() if pr < limit), "Distracted")


def error_weight(length: int) -> float:
    """What an error counts toward PR. XG adds half in a one-point match, where no gammon or cube swells the errors."""
    return 1.5 if length == 1 else 1.0


def totals_by_seat(match: Match, decisions: Sequence[ReviewedDecision]) -> list[Totals]:
    return [
        totals_of(name, [decision for decision in decisions if decision["player"] == seat], match.rules.length)
        for seat, name in enumerate(match.names)
    ]


def totals_of(name: str, decisions: Sequence[ReviewedDecision], length: int) -> Totals:
    """The sums over one player's decisions in a match of that `length`."""
    plays = [decision for decision in decisions if decision["kind"] == "play"]
    cubes = [decision for decision in decisions if decision["kind"] != "play"]
    grades, weight = [decision["grade"] for decision in decisions], error_weight(length)
    return _rated(
        name,
        errors=(sum(play["error"] for play in plays), sum(cube["error"] for cube in cubes)),
        rated=(sum(weight * play["error"] for play in plays), sum(weight * cube["error"] for cube in cubes)),
        counts=(sum(play["counted"] for play in plays), sum(cube["counted"] for cube in cubes)),
        luck=sum(play["luck"] or 0.0 for play in plays),
        rolls=len(plays),
        mistakes=(grades.count("doubtful"), grades.count("bad"), grades.count("very bad")),
    )


def add_totals(parts: Iterable[Totals], name: str | None = None) -> Totals:
    """Several games or matches as one. PR is weighted by decisions; the name is by default the first part's."""
    rows = list(parts)
    return _rated(
        name if name is not None else rows[0]["name"] if rows else "",
        errors=(sum(row["checker_error"] for row in rows), sum(row["cube_error"] for row in rows)),
        rated=(
            sum((row["checker_pr"] or 0) * row["checker_decisions"] for row in rows) / PR_SCALE,
            sum((row["cube_pr"] or 0) * row["cube_decisions"] for row in rows) / PR_SCALE,
        ),
        counts=(sum(row["checker_decisions"] for row in rows), sum(row["cube_decisions"] for row in rows)),
        luck=sum(row["luck"] for row in rows),
        rolls=sum(row["rolls"] for row in rows),
        mistakes=(
            sum(row["doubtful"] for row in rows),
            sum(row["bad"] for row in rows),
            sum(row["very_bad"] for row in rows),
        ),
    )


def totals_by_player(reviews: Iterable[Review]) -> list[tuple[Totals, int]]:
    """Each player's totals and number of matches, the most active first. Players without a name are kept apart."""
    groups: dict[str | tuple[int, int], list[Totals]] = {}
    for index, review in enumerate(reviews):
        for seat, player in enumerate(review["players"] if review["games"] and "position" not in review else ()):
            name = player["name"] or f"{shown_name(review['names'], seat)} ({review.get('file', index + 1)})"
            groups.setdefault(folded_name(player["name"]) or (index, seat), []).append(add_totals([player], name))
    rows = [(add_totals(parts), len(parts)) for parts in groups.values()]
    return sorted(rows, key=lambda row: (-row[1], row[0]["name"].casefold()))


def _pr(error: float, decisions: int) -> float | None:
    return PR_SCALE * error / decisions if decisions else None


def _rated(
    name: str,
    errors: tuple[float, float],
    rated: tuple[float, float],
    counts: tuple[int, int],
    luck: float,
    rolls: int,
    mistakes: tuple[int, int, int],
) -> Totals:
    """Each pair is for checker play and the cube; `mistakes` go from doubtful to very bad."""
    pr = _pr(sum(rated), sum(counts))
    return Totals(
        name=name,
        pr=pr,
        checker_pr=_pr(rated[0], counts[0]),
        cube_pr=_pr(rated[1], counts[1]),
        rating=None if pr is None else rating_of(pr),
        error=float(sum(errors)),
        checker_error=float(errors[0]),
        cube_error=float(errors[1]),
        decisions=sum(counts),
        checker_decisions=counts[0],
        cube_decisions=counts[1],
        luck=float(luck),
        rolls=rolls,
        doubtful=mistakes[0],
        bad=mistakes[1],
        very_bad=mistakes[2],
    )
