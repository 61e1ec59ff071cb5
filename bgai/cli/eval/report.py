"""What `bgai eval` prints."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.text import Text

from bgai.arena.agents import Agent
from bgai.arena.contests import MAX_CUBE
from bgai.arena.decisions import Rating
from bgai.arena.results import DuelResult, MatchesResult, Verdict
from bgai.cli.columns import columns
from bgai.cli.eval.plan import Plan
from bgai.engine.effort import Effort
from bgai.estimates import Estimate
from bgai.text import plain_text, shell_word

if TYPE_CHECKING:
    from bgai.experiments import Ranking

_RATE, _POINTS = "{:.1%}", "{:+.3f}"


@dataclass(frozen=True)
class Opponent:
    name: str
    agent: Agent
    effort: Effort | None = None


@dataclass
class Findings:
    """All that was measured of one net."""

    net: str
    trained_games: int | None  # with those of its parents
    run_games: int | None
    duels: list[tuple[Opponent, DuelResult | MatchesResult]] = field(default_factory=list)
    rating: Rating | None = None


def as_dict(plan: Plan, findings: Findings) -> dict[str, Any]:
    """A lone duel's figures, and PR, also stand at the top level."""
    duels = {
        opponent.name: {
            "opponent": opponent.name,
            "opponent_plies": opponent.effort and opponent.effort.plies,
            **result.to_dict(),
        }
        for opponent, result in findings.duels
    }
    report: dict[str, Any] = {
        "net": findings.net,
        "trained_games": findings.trained_games,
        "plies": plan.effort.plies,
        "level": plan.effort.name,
        "tables": plan.tables,
    }
    if findings.rating:
        report |= {"pr": findings.rating.pr, "decisions": findings.rating.to_dict()}
    if duels:
        report |= {"seed": plan.seed, "cube": plan.cube, "length": plan.length, "reroll_opening": plan.reroll_opening}
        report |= (next(iter(duels.values())) if len(duels) == 1 else {}) | {"opponents": duels}
    return report


def in_full(plan: Plan, findings: Findings) -> Text:
    net = _player(findings.net, plan.effort)
    sections = [_rating(net, findings.rating)] if findings.rating else []
    for opponent, result in findings.duels:
        rival = _player(opponent.name, opponent.effort)
        if isinstance(result, MatchesResult):
            played = f"{result.matches:,} matches to {plan.length} {'' if plan.cube else 'without the cube '}"
            played, lines = f"{played}({result.games:,} games)", _match_lines(result)
        else:
            played = f"{result.games:,} money games {_cube(plan)}"
            played += f", from {plain_text(str(plan.starts))}" if plan.starts else ""
            lines = _game_lines(result)
        if result.verdict:
            lines.append(_verdict(result.verdict, (net, rival), plan))
        sections.append(_section(f"{net} against {rival}: {played}, seed {plan.seed}", lines))
    notes = [_what_was_measured(plan)]
    if findings.duels:
        notes.append("Brackets hold 95% confidence intervals. Wins include gammons, and gammons include backgammons.")
    return Text("\n\n").join([*sections, Text("\n".join(notes), "dim")])


def in_brief(findings: Findings) -> Text:
    """One line, for a checkpoint among many."""
    parts = [f"PR {findings.rating.pr:.2f}"] if findings.rating else []
    for opponent, result in findings.duels:
        figures = f"wins {result.win_rate:6.1%}"
        if isinstance(result, DuelResult):
            figures += f", {_interval(result.raw.points_per_game, _POINTS)} a game"
        if adjusted := result.adjusted:
            less_luck = adjusted if isinstance(adjusted, Estimate) else adjusted.points_per_game
            figures += f", less luck {_interval(less_luck, _RATE if less_luck is adjusted else _POINTS)}"
        parts.append(f"{plain_text(opponent.name)}: {figures}")
    label = Path(findings.net).name if findings.trained_games is None else f"{findings.trained_games:>11,} games"
    return Text.assemble((plain_text(label), "bold"), "  ", " | ".join(parts))


def ranked(plan: Plan, opponent: Opponent, ranking: "Ranking") -> Text:
    rows = [
        (place, _interval(net.points_per_game, _POINTS), f"{net.trained_games or 0:,}", plain_text(str(net.checkpoint)))
        for place, net in enumerate(ranking.nets, 1)
    ]
    title = (
        f"{ranking.games:,} money games each against {_player(opponent.name, opponent.effort)}, "
        f"{_cube(plan)}, on the dice of seed {plan.seed}"
    )
    table = _section(title, columns(("", "points a game, less luck", "trained games", "checkpoint"), rows, left=3))
    lines = [f"Best: {plain_text(str(ranking.best))}"]
    if rivals := [str(place) for place, net in enumerate(ranking.nets, 1) if net in ranking.rivals]:
        lines.append(f"Its lead is not clear over number {', '.join(rivals)}; more --games would narrow the intervals.")
    elif ranking.clear:
        lines.append("Its lead is clear.")
    lines.append(_what_was_measured(plan))
    lines.append(
        "Brackets hold 95% confidence intervals. The best may have been lucky, so check it with another --seed."
    )
    return Text("\n\n").join([table, Text("\n".join(lines))])


def after_all(plan: Plan, folder: Path) -> Text:
    advice = f"To see the curves: tensorboard --logdir {shell_word(folder)}"
    return Text(f"{_what_was_measured(plan)}\n{advice}")


def saved(paths: list[Path]) -> Text:
    return Text(plain_text(f"Saved {paths[0]}" + (f" to {paths[-1]}" if len(paths) > 1 else "")))


def _cube(plan: Plan) -> str:
    return f"with the cube, up to {MAX_CUBE}" if plan.cube else "without the cube"


def _what_was_measured(plan: Plan) -> str:
    if plan.tables:
        return "Each net played with the bearoff tables, and the shipped net with its race model too."
    return "Each net played alone, without the bearoff tables."


def _player(name: str, effort: Effort | None) -> str:
    name = "the shipped net" if name == "shipped" else plain_text(name)
    return name if effort is None else f"{name} ({effort})"


def _section(title: str, lines: list[str]) -> Text:
    return Text.assemble((title, "bold"), *(f"\n  {line.rstrip()}" for line in lines))


def _game_lines(result: DuelResult) -> list[str]:
    raw = result.raw
    lines = [f"{'':17}{'won':>7}{'':22}{'lost':>7}"]
    for label, won, lost in (
        ("games", raw.win_rate, raw.loss_rate),
        ("gammons", raw.gammon_rate, raw.gammon_loss_rate),
        ("backgammons", raw.backgammon_rate, raw.backgammon_loss_rate),
    ):
        lines.append(f"{label:17}{_interval(won, _RATE, 7):29}{_interval(lost, _RATE, 7)}")
    lines.append(_with_error("points a game", raw.points_per_game, _POINTS))
    if result.adjusted:
        lines.append(_with_error("  less luck", result.adjusted.points_per_game, "{:+.4f}"))
        if result.adjusted.win_rate:
            lines.append(_with_error("wins less luck", result.adjusted.win_rate, _RATE))
    return lines


def _match_lines(result: MatchesResult) -> list[str]:
    lines = [_with_error("matches won", result.raw, _RATE)]
    return lines + ([_with_error("  less luck", result.adjusted, _RATE)] if result.adjusted else [])


def _verdict(verdict: Verdict, players: tuple[str, str], plan: Plan) -> str:
    if verdict.low == verdict.high == 0:
        return "No difference: every pair came out exactly even."
    finding = f"Not clear when the {plan.unit} ran out"
    if verdict.stronger is not None:
        finding = f"Clear: {players[verdict.stronger]} is the stronger"
    if not math.isfinite(verdict.low):
        return f"{finding}: too few for the test."
    bounds = f"{verdict.low:+.4f} to {verdict.high:+.4f} points a game"
    if plan.length:
        bounds = f"{0.5 + verdict.low:.1%} to {0.5 + verdict.high:.1%} of matches"
    return f"{finding}. The interval that allows for stopping early is {bounds}."


def _rating(net: str, rating: Rating) -> Text:
    rows = [
        (kind, f"{part.decisions:,}", f"{part.pr:.2f}", f"{part.error:.2f}" if math.isfinite(part.error) else "-")
        for kind, part in (*rating.by_kind.items(), ("all", rating))
    ]
    lines = columns(("", "decisions", "PR", "standard error"), rows, left=0)
    return _section(f"{net}: PR {rating.pr:.2f} (lower is better)", lines)


def _interval(estimate: Estimate, form: str, width: int = 0) -> str:
    bounds = f"{form.format(estimate.low)} to {form.format(estimate.high)}"
    return f"{form.format(estimate.mean):>{width}} ({bounds if math.isfinite(estimate.low) else 'too few to say'})"


def _with_error(label: str, estimate: Estimate, form: str) -> str:
    error = f"standard error {form.format(estimate.error).lstrip('+')}" if math.isfinite(estimate.error) else ""
    return f"{label:17}{_interval(estimate, form, 7):31} {error}"
