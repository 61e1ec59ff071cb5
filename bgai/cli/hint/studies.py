"""The grid of scores, the temperature map and the cube's reference points, as text."""

from rich.text import Text

from bgai.cli.columns import columns
from bgai.engine.search.doubling import margin
from bgai.engine.study.rolls import RollMap
from bgai.engine.study.scores import ScoreCell, ScoreGrid
from bgai.engine.study.window import CubePoints
from bgai.game import Play
from bgai.game.dice import Dice, format_dice

_PLAY_STYLES = ("green", "yellow", "cyan", "magenta", "blue", "red")
_CUBE_STYLES = {"ND": "", "D/T": "green", "D/B": "cyan", "D/P": "red", "TG": "magenta", "-": "dim"}
_HEAT = ((0.3, "bold green"), (0.08, "green"), (-0.08, ""), (-0.3, "red"), (-float("inf"), "bold red"))  # by luck


def play_text(play: Play) -> str:
    return str(play) or "no move"


def points_lines(points: CubePoints) -> list[Text]:
    rows = []
    if (take := points.take_point) and (window := points.window):
        too_good = "" if window.too_good is None else f"; too good from {window.too_good:.1%}"
        rows += [
            ("Take point", f"{take.here:.1%}; without gammons {take.dead:.1%} dead cube, {take.live:.1%} live"),
            ("Doubling window", f"{window.opens:.1%} to {window.cash:.1%}{too_good}"),
        ]
    for label, prices in zip(("Gammon prices", "  after a take"), points.gammon_prices, strict=False):
        rows.append((label, f"{prices.gammon:z.2f} on roll, {prices.opponent_gammon:z.2f} opponent"))
    return [Text(f"{label:<17}{figures}") for label, figures in rows]


def grid_text(grid: ScoreGrid) -> Text:
    """The player on roll has the rows."""
    labels = ["1P", "1C", *map(str, range(2, grid.longest + 1))]
    cells = {_place(cell): _cell_text(grid, cell) for cell in grid.scores}
    labels = [label for label in labels if any(label in place for place in cells)]
    width = 2 + max(map(len, cells.values()))
    lines = [
        Text("Rows are the roller's points to go, and columns the opponent's.", "dim"),
        Text("1C is the Crawford game, and 1P a game after it.", "dim"),
        Text(" " * 7 + "".join(label.ljust(width) for label in labels).rstrip(), "dim"),
    ]
    for row in labels:
        found = [cells.get((row, column), Text()) for column in labels]
        lines.append(Text.assemble((f"{row:>5}  ", "dim"), *(cell + " " * (width - len(cell)) for cell in found)))
        lines[-1].rstrip()
    lines.append(Text.assemble(("Money  ", "dim"), _cell_text(grid, grid.money)))
    if grid.plays:
        lines += [Text.assemble(_letter(grid, play), f"  {play_text(play)}") for play in grid.plays]
        key = "Each figure is the best play's lead over the next." if grid.plays[1:] else "It is best at every score."
    else:
        key = (
            "ND is no double, D/T double and take, D/P double and pass, TG too good, and - no cube.\n"
            "Each figure is how far the equities are from another verdict."
        )
    return Text("\n").join([*lines, Text(key, "dim")])


def _place(cell: ScoreCell) -> tuple[str, ...]:
    return tuple(str(need) if need > 1 else "1C" if cell.situation.crawford else "1P" for need in cell.situation.away)


def _letter(grid: ScoreGrid, play: Play) -> Text:
    number = grid.plays.index(play)
    return Text(chr(ord("A") + number), _PLAY_STYLES[number % len(_PLAY_STYLES)])


def _cell_text(grid: ScoreGrid, cell: ScoreCell) -> Text:
    if not (cube := cell.cube):
        return _letter(grid, cell.plays[0].play) + "".join(f" {second.loss:.3f}" for second in cell.plays[1:2])
    if not cube.available:
        return Text("-", _CUBE_STYLES["-"])
    answer = "D/B" if cube.beaver else "D/T" if cube.take else "D/P"
    code = "TG" if cube.too_good else answer if cube.double else "ND"
    return Text(f"{code} {margin(cube, cell.situation):.2f}", _CUBE_STYLES[code])


def rolls_text(rolls: RollMap, thrown: Dice | None) -> Text:
    """A map of the 36 throws, and then the 21 rolls from best to worst."""
    by_dice = {roll.play.dice: roll for roll in rolls.rolls}
    lines = [Text("   " + "".join(f"{die:>7} " for die in range(1, 7)).rstrip(), "dim")]
    for first in range(1, 7):
        lines.append(Text.assemble((f"{first:>3}", "dim")))
        for roll in (by_dice[max(first, second), min(first, second)] for second in range(1, 7)):
            style = next(style for least, style in _HEAT if roll.luck >= least)
            lines[-1].append(f"{roll.equity:>+z7.3f}{'*' if roll.loses_market else ' '}", style)
        lines[-1].rstrip()
    ranked, with_market = sorted(rolls.rolls, key=lambda roll: -roll.equity), rolls.market_loss is not None
    rows = [
        [format_dice(roll.play.dice), play_text(roll.play), f"{roll.equity:+z.3f}", f"{roll.luck:+z.3f}"]
        + ([] if roll.market_loss is None else [f"{roll.market_loss:.0%}"])
        for roll in ranked
    ]
    head, *table = columns(["Roll", "Play", "Equity", "Luck", *["Market lost"] * with_market], rows, left=1)
    lines += [Text(), Text(head, "dim")]
    lines += [Text(row, "bold" if roll.play.dice == thrown else "") for row, roll in zip(table, ranked, strict=True)]
    lines.append(Text(f"Mean {rolls.mean:+z.3f}, volatility {rolls.volatility:.3f}"))
    if with_market:
        losers = " ".join(format_dice(roll.play.dice) for roll in ranked if roll.loses_market) or "none"
        lines.append(Text(f"Market losers (*): {losers}"))
        lines.append(Text(f"The market is lost after {rolls.market_loss:.1%} of all rolls and replies."))
    return Text("\n").join(lines)
