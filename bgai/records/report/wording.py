"""The phrases and table cells that the terminal summary and the HTML report share."""

from collections.abc import Callable, Iterator

from bgai.engine.search.judgements import Option
from bgai.records.identity import shown_name
from bgai.records.review.shapes import (
    Example,
    GameReview,
    Period,
    PlainEstimate,
    PositionReview,
    Review,
    ReviewedDecision,
    Topic,
    Totals,
    WeaknessReport,
)
from bgai.records.review.totals import grade
from bgai.text import counted

_ENDINGS = {"dropped": " (pass)", "resigned": " (resignation)"}


def pr_text(pr: float | None) -> str:
    return "–" if pr is None else f"{pr:.2f}"


PLAYER_ROWS: dict[str, Callable[[Totals], str]] = {
    "PR": lambda row: pr_text(row["pr"]),
    "Level": lambda row: row["rating"] or "–",
    "Checker play PR": lambda row: pr_text(row["checker_pr"]),
    "Cube PR": lambda row: pr_text(row["cube_pr"]),
    "Equity lost (plays + cube)": lambda row: f"{row['checker_error']:.3f} + {row['cube_error']:.3f}",
    "Decisions (plays + cube)": lambda row: f"{row['checker_decisions']} + {row['cube_decisions']}",
    "Doubtful / bad / very bad": lambda row: mistake_counts(row),
    "Luck": lambda row: f"{row['luck']:+.3f}",
}
TOTALS_HEADINGS = ("Player", "Matches", "Decisions", "PR", "Checker", "Cube", "Luck", "Mistakes")


def mistake_counts(row: Totals) -> str:
    return f"{row['doubtful']} / {row['bad']} / {row['very_bad']}"


def totals_cells(row: Totals, matches: int) -> list[str]:
    ratings = [pr_text(pr) for pr in (row["pr"], row["checker_pr"], row["cube_pr"])]
    return [row["name"], str(matches), str(row["decisions"]), *ratings, f"{row['luck']:+.2f}", mistake_counts(row)]


def headline(review: Review) -> str:
    names, score = review["names"], review["score"]
    return f"{shown_name(names, 0)} {score[0]} – {score[1]} {shown_name(names, 1)}"


def description(review: Review) -> str:
    """Such as "7-point match, 4 games · Club final · 2024.05.11"."""
    length, games = review["length"], review["games"]
    kind = f"{length}-point match" if length else "Money session"
    state = ", unfinished" if max(review["score"]) < length else ""
    tags = {key.lower(): value for key, value in review.get("tags", {}).items()}
    details = [tags.get(key) for key in ("event", "site", "eventdate")]
    return " · ".join([f"{kind}, {counted(len(games), 'game')}{state}", *filter(None, details)])


def judged_by(review: Review) -> str:
    effort = review["effort"]
    table = f", with the match equity table {review['met']}" if "met" in review else ""
    return f"Judged {'at' if effort.endswith('-ply') else 'with'} {effort} by {review['net']}{table}"


def game_result(review: Review, game: GameReview) -> str:
    if game["winner"] is None:
        return "unfinished"
    ending = _ENDINGS.get(game["ending"] or "", "")
    return f"{shown_name(review['names'], game['winner'])} wins {counted(game['points'], 'point')}{ending}"


def game_score(game: GameReview) -> str:
    return f"{game['score'][0]}–{game['score'][1]}{' Crawford' if game['crawford'] else ''}"


def question(decision: ReviewedDecision) -> str:
    """What the player had to decide."""
    if dice := decision["dice"]:
        return f"to play {dice[0]}{dice[1]}"
    return "on roll: cube action?" if decision["kind"] in ("no_double", "double") else "is doubled: take or pass?"


def mistakes(review: Review) -> Iterator[tuple[GameReview, ReviewedDecision]]:
    return ((game, decision) for game in review["games"] for decision in game["decisions"] if decision["grade"])


def xg_verdict(decision: ReviewedDecision) -> str:
    """Empty unless the match came with eXtreme Gammon's analysis."""
    if not (xg := decision.get("xg")):
        return ""
    if xg["error"] < 0.0005:
        return f"XG ({xg['level']}) finds no error."
    return f"XG ({xg['level']}): costs {xg['error']:.3f}. Better: {xg['best']}"


def answer_lines(answer: PositionReview) -> list[str]:
    xg = answer["xg"]
    return [f"Best: {answer['best']}", *([f"XG ({xg['level']}): {xg['best']}"] if xg else []), answer["xgid"]]


def disputed(review: Review) -> Iterator[str]:
    """The decisions that are mistakes by XG's stored analysis, and not by ours."""
    for game in review["games"]:
        for decision in game["decisions"]:
            if "xg" in decision and grade(decision["xg"]["error"]) and not decision["grade"]:
                who = shown_name(review["names"], decision["player"])
                place = f"Game {game['number']}, move {decision['move']}: {who}, {decision['made']}"
                yield f"{place}. For bgai it {cost(decision)}. {xg_verdict(decision)}. {decision['xgid']}"


def depth(option: Option) -> str:
    if "games" in option:
        return f"{option['games']:,} games, ±{option['error']:.3f}"
    return f"{option['plies']}-ply"


def cost(decision: ReviewedDecision) -> str:
    made = next(option for option in decision["options"] if option["made"])
    return f"costs {decision['error']:.3f}" + (f" (rolled out: {depth(made)})" if "games" in made else "")


KIND_HEADINGS = ("Position", "Decisions", "Mistakes", "Lost", "Share", "PR", "95% interval")
CUBE_HEADINGS = ("Cube error", "Chances", "Mistakes", "Lost", "Share")
TREND_HEADINGS = ("Played", "Matches", "Decisions", "PR", "95% interval")
THIN_NOTE = "* Too few decisions to judge by."


def interval_cells(pr: PlainEstimate | None) -> list[str]:
    return [f"{pr['mean']:.1f}", f"{pr['low']:.1f} to {pr['high']:.1f}"] if pr else ["–", "–"]


def topic_cells(row: Topic, with_pr: bool) -> list[str]:
    name = row["topic"].capitalize() + ("" if row["enough"] else " *")
    cells = [name, str(row["decisions"]), str(row["mistakes"]), f"{row['error']:.3f}", f"{row['share']:.0%}"]
    return cells + interval_cells(row["pr"] if row["enough"] else None) * with_pr


def period_cells(period: Period) -> list[str]:
    return [period["label"], str(period["matches"]), str(period["decisions"]), *interval_cells(period["pr"])]


def standing(report: WeaknessReport) -> list[str]:
    totals, matches = report["totals"], report["matches"]
    pr, interval = interval_cells(report["pr"])
    return [
        f"PR {pr} (95% interval {interval}): {totals['rating']}" if report["pr"] else "No decision counted",
        f"Checker play {pr_text(totals['checker_pr'])}, cube {pr_text(totals['cube_pr'])}. "
        f"{totals['decisions']:,} decisions in {matches} {'match' if matches == 1 else 'matches'}.",
    ]


def trend_text(report: WeaknessReport) -> str:
    undated = report["trend"]["undated"]
    return report["trend"]["text"] + (f" Matches without a date: {undated}." if undated else "")


def origin(example: Example) -> str:
    """Such as "Against Bob · 2024-05-11 · final.mat · game 2, move 7 · priming"."""
    match = [example["opponent"] and f"Against {example['opponent']}", example["date"], example["source"]]
    place = f"game {example['game']}, move {example['move']}"
    return " · ".join(filter(None, [*match, place, ", ".join(example["topics"])]))
