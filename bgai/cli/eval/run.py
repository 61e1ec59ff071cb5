"""Carries out a `bgai eval` plan."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from bgai.arena import BotAgent, GreedyAgent, RandomAgent, duel, duel_with_cube, play_matches, rate, read_decisions
from bgai.arena.agents import Progress
from bgai.arena.decisions import Decisions, shipped_decisions
from bgai.arena.opponents.gnubg import Gnubg
from bgai.arena.opponents.sage import Sage
from bgai.arena.results import DuelResult, MatchesResult
from bgai.cli.common import console, print_json
from bgai.cli.destinations import MATCH, Destination, Destinations
from bgai.cli.eval import report
from bgai.cli.eval.plan import Plan
from bgai.cli.eval.report import Findings, Opponent
from bgai.engine.bot import Bot
from bgai.engine.effort import Effort
from bgai.errors import InputError
from bgai.net import list_checkpoints, load_net, total_trained
from bgai.net.evaluator import Evaluator


def run(plan: Plan) -> None:
    with Destinations(plan.inputs, plan.force) as destinations, ExitStack() as stack:
        files = [destinations.claim("--save", path, MATCH) for path in plan.saved_paths]
        opponents = [_opponent(plan, name, stack) for name in plan.opponents]
        decisions = _decisions(plan.decisions) if plan.decisions else None
        judge = _judge(plan) if any(map(plan.adjusts, plan.opponents)) else None
        if plan.rank:
            _rank(plan, opponents[0], judge)
            return
        if plan.every:
            _evaluate_run(plan, opponents, decisions, judge)
            return
        findings = _evaluate(plan, plan.checkpoint, opponents, decisions, judge)
        if plan.as_json:
            print_json(report.as_dict(plan, findings))
        else:
            console().print(report.in_full(plan, findings), soft_wrap=True)
        if files:
            _save(files, findings)


def _decisions(path: Path) -> Decisions:
    return shipped_decisions() if str(path) == "shipped" else read_decisions(path)


def _net(plan: Plan, path: Path | None) -> Evaluator:
    if not plan.models:
        return load_net(path)
    from bgai.net.custom import load_either

    return load_either(path, *plan.models)


def _agent(plan: Plan, path: Path | None) -> BotAgent:
    return BotAgent(Bot(_net(plan, path), met=plan.met, tables=plan.tables), plan.effort)


def _judge(plan: Plan) -> BotAgent:
    """Its tables can only narrow the intervals, since luck is zero on average whoever prices it."""
    return BotAgent(Bot(_net(plan, plan.judge), met=plan.met, tables=True))


def _opponent(plan: Plan, name: str, stack: ExitStack) -> Opponent:
    if name == "random":
        return Opponent(name, RandomAgent())
    if name == "greedy":
        return Opponent(name, GreedyAgent())
    if name == "gnubg":
        return Opponent(name, stack.enter_context(Gnubg(plan.gnubg_plies or 0)), Effort(plan.gnubg_plies or 0))
    if name == "sage":
        return Opponent(name, Sage(plan.sage_plies or 0), Effort(plan.sage_plies or 0))
    effort = plan.effort if plan.vs_plies is None else Effort(plan.vs_plies)
    return Opponent(name, BotAgent(_net(plan, None if name == "shipped" else Path(name)), effort, plan.tables), effort)


def _evaluate(
    plan: Plan, path: Path | None, opponents: list[Opponent], decisions: Decisions | None, judge: BotAgent | None
) -> Findings:
    agent = _agent(plan, path)
    info = agent.bot.info
    findings = Findings(str(path or "shipped"), total_trained(info) if "games" in info else None, info.get("games"))
    if decisions:
        with _progress("decisions", len(decisions), "decisions") as progress:
            findings.rating = rate(agent, decisions, progress)
    for opponent in opponents:
        with _progress(f"against {_short(opponent.name)}", plan.count, plan.unit) as progress:
            findings.duels.append((opponent, _duel(plan, agent, opponent, judge, progress)))
    return findings


def _game_options(plan: Plan, judge: BotAgent | None) -> dict[str, Any]:
    options: dict[str, Any] = {"seed": plan.seed, "reroll_opening": plan.reroll_opening, "workers": plan.workers}
    options |= {"judge": judge, "judge_plies": plan.judge_plies} if judge else {}
    return options | ({"starts": plan.start_boards} if plan.starts else {})


def _rank(plan: Plan, opponent: Opponent, judge: BotAgent | None) -> None:
    from bgai.experiments.ranking import checkpoints_of, rank

    with _progress("ranking", plan.count * len(checkpoints_of(plan.checkpoints)), plan.unit) as progress:
        ranking = rank(
            *plan.checkpoints,
            games=plan.count,
            opponent=opponent.agent,
            agent_of=partial(_agent, plan),
            cube=plan.cube,
            progress=progress,
            **_game_options(plan, judge),
        )
    if plan.as_json:
        conditions = {"opponent": opponent.name, "seed": plan.seed, "cube": plan.cube, "tables": plan.tables}
        print_json(ranking.to_dict() | conditions)
    else:
        console().print(report.ranked(plan, opponent, ranking), soft_wrap=True)


def _duel(
    plan: Plan, agent: BotAgent, opponent: Opponent, judge: BotAgent | None, progress: Progress
) -> DuelResult | MatchesResult:
    options = _game_options(plan, judge if plan.adjusts(opponent.name) else None)
    options |= {"until_clear": plan.until_clear, "keep": plan.save is not None, "progress": progress}
    if plan.length:
        return play_matches(agent, opponent.agent, plan.count, plan.length, cube=plan.cube, **options)
    return (duel_with_cube if plan.cube else duel)(agent, opponent.agent, plan.count, **options)


def _evaluate_run(plan: Plan, opponents: list[Opponent], decisions: Decisions | None, judge: BotAgent | None) -> None:
    from bgai.arena.curves import Curves, numbered_folder

    assert plan.checkpoint is not None
    paths = list_checkpoints(plan.checkpoint)
    if not paths:
        raise InputError(f"{plan.checkpoint} holds no checkpoints")
    rows = []
    curves = Curves(numbered_folder(plan.checkpoint / "eval"))
    for number, path in enumerate(paths):
        findings = _evaluate(plan, path, opponents, decisions, judge)
        step = number if findings.run_games is None else findings.run_games
        for opponent, result in findings.duels:
            curves.add_result(_curve_name(plan, opponent), result, step)
        if findings.rating:
            name = f"eval_decisions_{_depth(plan.effort) or '0ply'}"
            curves.add_rating(f"{name}_tables" if plan.tables else name, findings.rating, step)
        rows.append(report.as_dict(plan, findings))
        if not plan.as_json:
            console().print(report.in_brief(findings), soft_wrap=True)
    if plan.as_json:
        print_json({"checkpoints": rows, "tensorboard": str(curves.folder)})
    else:
        console().print(report.after_all(plan, plan.checkpoint), soft_wrap=True)


def _depth(effort: Effort | None) -> str:
    if effort is None or not effort.plies:
        return ""
    return effort.name if effort.games and effort.name else f"{effort.plies}ply"


def _curve_name(plan: Plan, opponent: Opponent) -> str:
    """Differs wherever the figures cannot be compared."""
    parts = (
        "eval",
        _depth(plan.effort),
        "vs",
        re.sub(r"[^\w.-]+", "_", opponent.name.removesuffix(".safetensors")).strip("_"),
        _depth(opponent.effort),
        f"to_{plan.length}" if plan.length else "",
        _short(plan.met) if plan.met else "",
        "cube" if plan.cube else "",
        "tables" if plan.tables else "",
        f"from_{_short(str(plan.starts))}" if plan.starts else "",
    )
    return "_".join(filter(None, parts))


def _save(files: list[Destination], findings: Findings) -> None:
    from bgai.records import write_mat

    [(opponent, result)] = findings.duels
    names = [_short(name) for name in (findings.net, opponent.name)]
    if names[0] == names[1]:
        names = [f"{names[0]}-{seat}" for seat in "AB"]
    records = result.records if isinstance(result, MatchesResult) else [result.record]
    files = files[: len(records)]
    for file, record in zip(files, records, strict=True):
        assert record is not None
        record.names = (names[0], names[1])
        file.write(write_mat(record).encode())
    console(stderr=True).print(report.saved([file.path for file in files]), soft_wrap=True)


def _short(name: str) -> str:
    return "bgai" if name == "shipped" else re.sub(r"[^\w.-]+", "_", Path(name).resolve().stem)


@contextmanager
def _progress(label: str, total: int, unit: str) -> Iterator[Progress]:
    with tqdm(desc=label, total=total, unit=f" {unit}", leave=False, disable=None, smoothing=0) as bar:
        yield bar.update
