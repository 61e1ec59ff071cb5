"""`bgai odds`: exact chances of hitting, entering, bearing off and winning a race."""

import math
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bgai.cli.columns import columns
from bgai.cli.common import JsonOption, print_json
from bgai.cli.hint import IdCommand
from bgai.errors import InputError
from bgai.text import counted

if TYPE_CHECKING:
    from bgai.engine.odds import Chance
    from bgai.rules import Boards

app = typer.Typer(
    help="Give the exact odds of hits, entries, bearoffs and races.\n\n"
    "A question that is given no numbers prints its whole table."
)

_TABLE_ROLLS = (1, 2, 3, 5, 10)
_TABLE_PIPS = (*range(10, 130, 10), 140, 167)
_TABLE_LEADS = (-12, -8, -4, 0, 4, 8, 12, 16, 20)
_LONGEST_FRACTION = 36**7  # a larger denominator is left to the JSON
_NEGATIVE_NUMBERS = {"ignore_unknown_options": True}  # are arguments, to be refused for what they are


@app.callback(invoke_without_command=True)
def _list_questions(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        print(context.get_help())


@app.command(cls=IdCommand, context_settings=_NEGATIVE_NUMBERS)
def hit(
    target: Annotated[
        str | None, typer.Argument(metavar="N|ID", help="The blot's distance (1 to 24 pips), or a position.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """The chance of hitting a blot. Give its distance in pips, or a position for the player on roll."""
    from bgai.engine import odds

    if target is None:
        table = {distance: odds.open_shots(distance) for distance in range(1, odds.MAX_DISTANCE + 1)}
        data = [{"distance": n, **_fields(shots.any_blot), "rolls": shots.rolls} for n, shots in table.items()]
        rows = [(n, *_cells(shots.any_blot), _rolls(shots.rolls)) for n, shots in table.items()]
        return _show(as_json, {"table": data}, columns(("Pips", "Shots", "Chance", "Rolls"), rows, left=3))
    asked = _number_or_board(target)
    shots = odds.open_shots(asked) if isinstance(asked, int) else odds.shots(asked)
    answer = {**_fields(shots.any_blot), "rolls": shots.rolls}
    what = f"a blot {counted(asked, 'pip')} away" if isinstance(asked, int) else "any blot"
    lines = [f"Hitting {what}: {_words(shots.any_blot)}", f"Rolls: {_rolls(shots.rolls)}"]
    if isinstance(asked, int):
        return _show(as_json, {"distance": asked, **answer}, lines)
    answer["two_blots"] = _fields(shots.two_blots)
    answer["blots"] = [{"point": point, **_fields(chance)} for point, chance in shots.by_point.items()]
    lines += [f"The blot on the shooter's {point}-point: {_words(chance)}" for point, chance in shots.by_point.items()]
    if len(shots.by_point) > 1:
        lines.append(f"Two or more at once: {_words(shots.two_blots)}")
    _show(as_json, answer, lines if shots.by_point else ["The opponent has no blot: 0/36 = 0%"])


@app.command(cls=IdCommand, context_settings=_NEGATIVE_NUMBERS)
def enter(
    target: Annotated[
        str | None, typer.Argument(metavar="K|ID", help="The number of closed points (0 to 6), or a position.")
    ] = None,
    rolls: Annotated[
        int, typer.Option(metavar="N", help="Give the chance of entering within N rolls, up to 1,000.")
    ] = 1,
    certainty: Annotated[
        str, typer.Option(metavar="P", help="Count the rolls needed to be this sure of entering: 99%, 99 or 0.99.")
    ] = "99%",
    as_json: JsonOption = False,
) -> None:
    """The chance of entering from the bar. Give the number of closed points, or a position for the player on roll."""
    from bgai.engine import odds

    sure = _parse_certainty(certainty)
    percent = f"{float(100 * sure):.15g}%"

    def answer(board: "Boards") -> dict[str, Any]:
        return {
            "closed_points": odds.closed_points(board),
            "rolls": rolls,
            **_fields(odds.entering(board, rolls)),
            "two_on_bar": {name: _fields(chance) for name, chance in odds.entering_two(board)._asdict().items()},
            "certainty": float(sure),
            "rolls_needed": odds.rolls_to_enter(board, sure),
        }

    if target is None:
        boards = [odds.closed_home(points) for points in range(odds.HOME_POINTS + 1)]
        counts = sorted({*_TABLE_ROLLS, rolls})
        heads = ("Closed", "Enters", *(counted(count, "roll") for count in counts), "Both", "One", "None", percent)
        rows = [
            (
                odds.closed_points(board),
                _fraction(odds.entering(board)),
                *(_percent(odds.entering(board, count)) for count in counts),
                *map(_fraction, odds.entering_two(board)),
                odds.rolls_to_enter(board, sure) or "never",
            )
            for board in boards
        ]
        key = f"Both, One, None: two checkers on the bar, one roll. {percent}: the rolls needed to be that sure."
        return _show(as_json, {"table": [answer(board) for board in boards]}, [*columns(heads, rows), key])
    asked = _number_or_board(target)
    board = odds.closed_home(asked) if isinstance(asked, int) else asked
    data, two = answer(board), odds.entering_two(board)
    against = f"against {counted(data['closed_points'], 'closed point')} in {counted(rolls, 'roll')}"
    lines = [
        f"Entering {against}: {_words(odds.entering(board, rolls))}",
        f"Two on the bar, one roll: both {_words(two.both)}, one {_words(two.one)}, none {_words(two.none)}",
        f"Rolls needed to be {percent} sure of entering: {data['rolls_needed'] or 'no number is enough'}",
    ]
    _show(as_json, data, lines)


@app.command(context_settings=_NEGATIVE_NUMBERS)
def bearoff(
    first: Annotated[int | None, typer.Argument(metavar="A", help="One checker's point, 1 to 6.")] = None,
    second: Annotated[
        int | None, typer.Argument(metavar="B", help="The other checker's point, if there are two.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """The chance of taking the last two checkers off in one roll."""
    from bgai.engine import odds

    if first is None:
        home = range(1, odds.HOME_POINTS + 1)
        table = {(a, b): odds.bearing_off(a, b) for a in home for b in home}
        data = [{"points": points, **_fields(chance)} for points, chance in table.items() if points[0] <= points[1]]
        rows = [(a, *(f"{_fraction(table[a, b])} {table[a, b].probability:4.0%}" for b in home)) for a in home]
        return _show(as_json, {"table": data}, columns(("Points", *map(str, home)), rows))
    points = [first] if second is None else [first, second]
    chance = odds.bearing_off(*points)
    where = " and ".join(f"the {point}-point" for point in points)
    _show(as_json, {"points": points, **_fields(chance)}, [f"Off in one roll from {where}: {_words(chance)}"])


@app.command(context_settings=_NEGATIVE_NUMBERS)
def race(
    mine: Annotated[
        int | None, typer.Argument(metavar="A", help="The pip count of the player on roll, up to 1,000.")
    ] = None,
    theirs: Annotated[int | None, typer.Argument(metavar="B", help="The opponent's pip count.")] = None,
    simulate: Annotated[
        int | None, typer.Option(metavar="N", help="Also run N races with random dice (up to 10,000,000).")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="S", help="The seed of the simulation's dice.")] = 0,
    as_json: JsonOption = False,
) -> None:
    """The chance of winning a race. The player on roll has A pips against B, and no pips are wasted."""
    from bgai.engine import odds

    if mine is None and simulate is None:
        table = {(a, a + lead): odds.race(a, a + lead) for a in _TABLE_PIPS for lead in _TABLE_LEADS if a + lead > 0}
        data = [{"pips": pips, **_fields(chance)} for pips, chance in table.items()]
        rows = [
            (a, *(f"{table[a, a + lead].probability:.1%}" if a + lead > 0 else "" for lead in _TABLE_LEADS))
            for a in _TABLE_PIPS
        ]
        title = "The chance of the player on roll, by his pips and his lead before the roll"
        heads = ("Pips", *(f"{lead:+}" if lead else "0" for lead in _TABLE_LEADS))
        return _show(as_json, {"table": data}, [title, *columns(heads, rows)])
    if mine is None or theirs is None:
        raise InputError("a race needs both pip counts, as in: bgai odds race 101 101")
    chance = odds.race(mine, theirs)
    answer = {"pips": [mine, theirs], **_fields(chance)}
    lines = [f"On roll with {counted(mine, 'pip')} against {theirs}: {_words(chance)} ({chance.probability:.10g})"]
    if simulate is not None:
        trial = odds.simulate_race(mine, theirs, simulate, seed)
        error = math.sqrt(chance.probability * (1 - chance.probability) / simulate)
        answer["simulation"] = {"races": simulate, "seed": seed, **_fields(trial), "standard_error": error}
        lines.append(f"Simulated: {_words(trial)}, with a standard error of {error:.2%}")
    _show(as_json, answer, lines)


@app.command()
def dice(as_json: JsonOption = False) -> None:
    """The chance of each number of pips in a roll. Doubles are played four times."""
    from bgai.engine import odds

    chances = odds.pip_distribution()
    mean, deviation = odds.pip_mean_and_deviation()
    at_least = {pips: odds.Chance(sum(c.ways for other, c in chances.items() if other >= pips)) for pips in chances}
    data = [{"pips": pips, **_fields(chance), "at_least": _fields(at_least[pips])} for pips, chance in chances.items()]
    rows = [(pips, *_cells(chance), *_cells(at_least[pips])) for pips, chance in chances.items()]
    lines = columns(("Pips", "Rolls", "Chance", "At least", "Chance"), rows)
    lines.append(f"Mean {mean} = {float(mean):.4f} pips, standard deviation {deviation:.4f}")
    _show(as_json, {"mean": float(mean), "mean_fraction": str(mean), "sd": deviation, "table": data}, lines)


def _number_or_board(text: str) -> "int | Boards":
    if re.fullmatch(r"\s*[+-]?[0-9]{1,13}\s*", text):  # a Position ID has 14 characters
        return int(text)
    if re.fullmatch(r"[-+.,0-9]*", text):
        raise InputError(f"expected a small whole number or a position's ID, not {text[:40]!r}")
    if text.startswith("--"):
        raise InputError(f"No such option: {text[:40]}")
    from bgai.game import Situation
    from bgai.rules import results

    board = Situation.from_id(text).position.board
    if results(board[None])[0]:
        raise InputError("the game is over in that position")
    return board


def _parse_certainty(text: str) -> Fraction:
    found = re.fullmatch(r"\s*([0-9]{1,3}|[0-9]{0,3}[.,][0-9]{1,12})\s*(%?)\s*", text)
    if not found:
        raise InputError(f"write the certainty like 99%, 99 or 0.99, with at most 12 decimals, not {text[:40]!r}")
    number = Fraction(found[1].replace(",", "."))
    return number / 100 if found[2] or number > 1 else number


def _show(as_json: bool, data: dict[str, Any], lines: Sequence[str]) -> None:
    if as_json:
        print_json(data)
    else:
        print("\n".join(lines))


def _fields(chance: "Chance") -> dict[str, Any]:
    return {"probability": chance.probability, "fraction": _fraction(chance)}


def _fraction(chance: "Chance") -> str:
    return f"{chance.ways}/{chance.total}"


def _percent(chance: "Chance") -> str:
    """Never rounded to a certainty that is not there."""
    if chance.ways in (0, chance.total):
        return f"{chance.probability:.0%}"
    text = f"{chance.probability:.2%}"
    return {"0.00%": "<0.01%", "100.00%": ">99.99%"}.get(text, text)


def _cells(chance: "Chance") -> tuple[str, str]:
    return _fraction(chance), _percent(chance)


def _words(chance: "Chance") -> str:
    return " = ".join(_cells(chance)) if chance.total <= _LONGEST_FRACTION else _percent(chance)


def _rolls(rolls: Iterable[tuple[int, int]]) -> str:
    return " ".join(f"{high}{low}" for high, low in rolls) or "none"
