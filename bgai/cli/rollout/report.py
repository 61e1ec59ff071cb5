"""A rollout's result, as a table or as JSON."""

import math
from typing import Any

from bgai.cli.columns import columns
from bgai.cli.hint.report import CHANCE_HEADS
from bgai.engine.rollout import Rollout
from bgai.engine.rollout.ledger import RolloutLine
from bgai.estimates import Estimate, finite
from bgai.text import plain_text


def leader(result: Rollout) -> str:
    first = result.lines[0]
    return result.cube.verdict if result.cube else f"{first.play or ''} {_with_error(first.equity)}".strip()


def report(result: Rollout) -> dict[str, Any]:
    situation, settings = result.situation, result.settings

    def fields(line: RolloutLine) -> dict[str, Any]:
        data = {
            "games": line.games,
            "equity": line.equity.mean,
            "standard_error": finite(line.equity.error),
            "plain_equity": line.plain.mean,
            "plain_standard_error": finite(line.plain.error),
            "probabilities": line.outcomes._asdict(),
        }
        if settings.applied_to(situation).length:
            data["match_chance"] = result.match_chance(line.equity.mean)
        return data

    report: dict[str, Any] = {
        "id": situation.gnubg_id,
        "xgid": situation.xgid,
        "dice": situation.dice,
        "games": result.games,
        "plies": settings.plies,
        "seed": settings.seed,
        "cubeless": settings.cubeless,
        "tables": result.tables,
        "race_model": result.race_model,
        "clear": result.clear,
    }
    if situation.dice:
        report["plays"] = [
            {"play": str(line.play), "after": line.play.after.id, **fields(line)}
            | {"loss": line.loss.mean, "loss_error": finite(line.loss.error)}
            for line in result.lines
            if line.play is not None
        ]
        return report
    report |= fields(result.lines[0])
    if cube := result.cube:
        taken = result.lines[1]
        names = ("double", "take", "too_good", "beaver", "verdict", "no_double", "double_take", "double_pass")
        report["cube"] = {name: getattr(cube, name) for name in names}
        report["cube"] |= {"taken": fields(taken), "difference_error": finite(taken.loss.error)}
    return report


def summary(result: Rollout) -> list[str]:
    situation, settings = result.situation, result.settings
    kind = "cubeless money" if settings.cubeless else "match (EMG)" if situation.length else "money"
    games = f"{result.games:,} game" + "s" * (result.games != 1)
    heading = f"{games} at {settings.plies}-ply, {kind}, seed {settings.seed}; ± one standard error"
    first = result.lines[0]
    if situation.dice:
        rows = [
            (
                str(line.play) or "no move",
                _with_error(line.equity),
                _with_error(line.loss, sign="") if place else "",
                *_chances(line),
                line.games,
            )
            for place, line in enumerate(result.lines)
        ]
        lines = columns(("Play", "Equity", "Loss", *CHANCE_HEADS, "Games"), rows, left=0)
        verdict = f"Best play: {first.play}" if len(rows) > 1 else None
    else:
        names = ("No double", "Double, take") if result.cube else ("Position",)
        cells = [(n, _with_error(line.equity), *_chances(line)) for n, line in zip(names, result.lines, strict=True)]
        if result.cube:
            cells.append(("Double, pass", f"{result.cube.double_pass:+.4f}".ljust(len(cells[0][1])), *[""] * 5))
        lines = columns(("", "Equity", *CHANCE_HEADS), cells, left=0)
        verdict = result.cube.verdict if result.cube else None
    lines.append(f"Played by the net {_help_of(result)}.")
    lines.append(f"Without luck adjustment, the first row's equity is {_with_error(first.plain)}")
    if (chance := result.match_chance(first.equity.mean)) is not None:
        lines.append(f"Its match winning chance: {chance:.2%}")
    elif settings.applied_to(situation).length:
        lines.append(
            f"For its match winning chance, give the table that it began with: --met {plain_text(result.table)}"
        )
    if verdict:
        lines.append(f"{verdict} ({'clear, with 95% confidence' if result.clear else 'not yet clear'})")
    if result.clear and settings.stop_early and result.games < settings.games:
        lines.append(f"Stopped early: --no-early-stop plays all {settings.games:,} games.")
    return [heading, *lines]


def _help_of(result: Rollout) -> str:
    if not result.tables:
        return "alone"
    return "with the bearoff tables and the race model" if result.race_model else "with the bearoff tables"


def _chances(line: RolloutLine) -> list[str]:
    return [f"{100 * chance:.1f}" for chance in line.outcomes]


def _with_error(estimate: Estimate, sign: str = "+") -> str:
    error = f" ±{estimate.error:.4f}" if math.isfinite(estimate.error) else ""
    return f"{estimate.mean:{sign}.4f}{error}"
