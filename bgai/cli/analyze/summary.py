"""A review as the terminal shows it."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from bgai.cli.board import render_board
from bgai.cli.common import console
from bgai.game import Situation
from bgai.records.identity import shown_name
from bgai.records.report import wording
from bgai.records.review.shapes import Review, ReviewedDecision, WeaknessReport
from bgai.records.review.totals import totals_by_player
from bgai.text import plain_text

_GRADE_STYLES = {"doubtful": "yellow", "bad": "dark_orange", "very bad": "bold red"}


def show_review(review: Review, boards: int | None) -> None:
    """The mistakes come first, with boards for the `boards` worst, so that the ratings end up on the screen."""
    out = console()
    out.rule(_text(review.get("file", ""), "bold"), style="dim")
    if answer := review.get("position"):
        out.print(render_board(Situation.from_id(answer["xgid"]), names=review["names"]), crop=False)
        out.print(
            *map(_text, wording.answer_lines(answer)), _text(wording.judged_by(review), "dim"), sep="\n", soft_wrap=True
        )
        return
    mistakes = list(wording.mistakes(review))
    worst = sorted(range(len(mistakes)), key=lambda index: -mistakes[index][1]["error"])[:boards]
    for index, (game, decision) in enumerate(mistakes):
        names = _names(review)
        place = (
            f"Game {game['number']}, move {decision['move']}: {names[decision['player']]} {wording.question(decision)}"
        )
        _show_mistake(out, place, names, decision, with_board=index in worst)
    if disputed := list(wording.disputed(review)):
        out.print()
        out.print(_text("Mistakes for XG only", "bold"))
        out.print(*map(_text, disputed), sep="\n", soft_wrap=True)
    out.print()
    out.print(_text(wording.headline(review), "bold"))
    out.print(_text(wording.description(review), "dim"))
    for table in (_games_table(review), _players_table(review)):
        out.print()
        out.print(table)
    out.print()
    out.print(_text(wording.judged_by(review), "dim"), soft_wrap=True)
    out.print()


def show_totals(reviews: Sequence[Review], files: int) -> None:
    read = sum(bool(review["games"]) for review in reviews)
    if not read:
        return
    table = _table(*wording.TOTALS_HEADINGS)
    for row in totals_by_player(reviews):
        table.add_row(*map(_text, wording.totals_cells(*row)))
    out = console()
    out.rule(_text(f"Totals of {read} of {files} files", "bold"), style="dim")
    out.print(table)
    out.print(_text("Mistakes are doubtful / bad / very bad.", "dim"))


def show_weaknesses(report: WeaknessReport, any_review: Review, boards: int) -> None:
    """The worst decisions come first, so that the tables and the advice end up on the screen."""
    out = console()
    for rank, example in enumerate(report["worst"], 1):
        names = [report["player"], example["opponent"]][:: -1 if example["player"] else 1]
        place = f"{rank}. {wording.origin(example)}: {report['player']} {wording.question(example)}"
        _show_mistake(out, place, names, example, with_board=rank <= boards)
    out.print()
    out.rule(_text(report["player"], "bold"), style="dim")
    out.print(*map(_text, wording.standing(report), ("bold", "")), sep="\n", soft_wrap=True)
    out.print(_text(wording.judged_by(any_review), "dim"), soft_wrap=True)
    _show_table(out, wording.TREND_HEADINGS, map(wording.period_cells, report["trend"]["periods"]))
    out.print(_text(wording.trend_text(report)))
    _show_table(out, wording.KIND_HEADINGS, (wording.topic_cells(kind, True) for kind in report["kinds"]))
    _show_table(out, wording.CUBE_HEADINGS, (wording.topic_cells(error, False) for error in report["cube"]))
    if not all(topic["enough"] for topic in report["kinds"] + report["cube"]):
        out.print(_text(wording.THIN_NOTE, "dim"))
    out.print()
    for sentence in report["advice"]:
        out.print(_text(sentence, "bold" if sentence is report["advice"][-1] else ""))


def _show_table(out: Console, headings: Sequence[str], rows: Iterable[list[str]]) -> None:
    table = _table(*headings)
    for cells in rows:
        table.add_row(*map(_text, cells))
    out.print()
    if table.rows:
        out.print(table)


def _text(words: str, style: str = "") -> Text:
    return Text(plain_text(words), style)


def _table(first: str, *headings: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(_text(first), overflow="fold")
    for heading in headings:
        table.add_column(_text(heading), justify="right", overflow="fold")
    return table


def _names(review: Review) -> list[str]:
    return [shown_name(review["names"], player) for player in (0, 1)]


def _games_table(review: Review) -> Table:
    table = _table("Game", "Score", *(f"PR {name}" for name in _names(review)))
    for game in review["games"]:
        ratings = (wording.pr_text(player["pr"]) for player in game["players"])
        result = f"{game['number']}. {wording.game_result(review, game)}"
        table.add_row(*map(_text, (result, wording.game_score(game), *ratings)))
    return table


def _players_table(review: Review) -> Table:
    table = _table("", *_names(review))
    for label, cell in wording.PLAYER_ROWS.items():
        cells = (_text(cell(player)) for player in review["players"])
        table.add_row(_text(label), *cells, style="bold" if label == "PR" else "")
    return table


def _show_mistake(out: Console, place: str, names: list[str], decision: ReviewedDecision, with_board: bool) -> None:
    grade = decision["grade"] or "slip"
    out.print()
    out.print(_text(place, "bold"), soft_wrap=True)
    if with_board:
        out.print(render_board(Situation.from_id(decision["xgid"]), bottom=decision["player"], names=names), crop=False)
    verdict = Text.assemble(
        (f"  {grade.capitalize()}: {decision['made']}", _GRADE_STYLES.get(grade, "")),
        f" {wording.cost(decision)}. Better: ",
        (decision["best"], "green"),
    )
    out.print(verdict, soft_wrap=True)
    if xg := wording.xg_verdict(decision):
        out.print(_text(f"  {xg}"), soft_wrap=True)
    out.print(_text(f"  {decision['xgid']}", "dim"), soft_wrap=True)
