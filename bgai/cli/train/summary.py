"""What a run says when it ends."""

import shlex
from pathlib import Path
from typing import Any

from bgai.records.review.totals import rating_of
from bgai.text import plain_text

_GREEDY_PR = 35


def print_summary(summary: dict[str, Any]) -> None:
    print(
        f"{'Trained' if summary['finished'] else 'Stopped and saved after'} {summary['games']:,} games "
        f"in {summary['minutes']:.1f} minutes: {summary['games_per_second']:,.0f} a second "
        f"on {summary['workers']} worker{'s' * (summary['workers'] > 1)}, in {summary['precision']}."
    )
    for warning in summary["warnings"]:
        print(warning)
    if summary["finished"] and "strength" in summary:
        print("", *_strength_lines(summary["strength"]), sep="\n")
    print("\nNext:")
    steps = _next_steps(summary)
    for command, purpose in steps.items():
        print(f"  {plain_text(command):{max(map(len, steps))}}  # {purpose}")


def _strength_lines(strength: dict[str, Any]) -> list[str]:
    pr = strength["pr"]["mean"]
    level = f'On the scale used for people, its checker play is "{rating_of(pr)}"'
    if pr > _GREEDY_PR:
        level = "It has learned little so far, and plays worse than a beginner"
    lines = [f"{level}: PR {_interval(strength['pr'], '.1f')}, as judged by the shipped net."]
    for name, result in sorted(strength["opponents"].items(), key=lambda item: item[0] == "shipped"):
        if name == "shipped":
            points = _interval(result["points_per_game"], "+.2f")
            lines.append(f"  Against the shipped net: {points} points a game less luck, in {result['games']:,} games")
        elif name != "earlier":
            lines.append(f"  Against {name}: won {_interval(result['win_rate'], '.0%')} of {result['games']:,} games")
    return [*lines, f"  It plays {strength['openings_shared']} of the 15 opening rolls as the shipped net does"]


def _interval(estimate: dict[str, Any], form: str) -> str:
    bounds = "" if estimate["low"] is None else f" ({estimate['low']:{form}} to {estimate['high']:{form}})"
    return f"{estimate['mean']:{form}}{bounds}"


def _next_steps(summary: dict[str, Any]) -> dict[str, str]:
    run = net = shlex.quote(summary["run"])
    named = f"{run} --model {shlex.quote(summary['model'])}" if summary["model"] else run
    steps = {} if summary["finished"] else {f"bgai train --resume {named}": "go on"}
    if summary["model"]:
        net = shlex.quote(str(Path(summary["run"], "net.onnx")))
        steps[f"bgai export {named} --out {net}"] = "make a file that plays without your code"
    return steps | {
        f"bgai play --net {net}": "play it in the terminal",
        f"bgai serve --net {net}": "or in the browser",
        f"bgai eval {named}": "measure it more closely",
        f"tensorboard --logdir {run}": "see how it learned",
    }
