"""What a run says when it ends."""

from pathlib import Path
from typing import Any

from bgai.text import shell_word

GREEDY_PR = 32
RANDOM_PR = 125


def print_summary(summary: dict[str, Any]) -> None:
    print(
        f"{'Trained' if summary['finished'] else 'Stopped and saved after'} {summary['games']:,} games "
        f"in {summary['minutes']:.1f} minutes: {summary['games_per_second']:,.0f} games a second "
        f"on {summary['workers']} worker{'s' * (summary['workers'] > 1)}, in {summary['precision']}."
    )
    for warning in summary["warnings"]:
        print(warning)
    if summary["finished"] and "strength" in summary:
        print("", *_strength_lines(summary["strength"]), sep="\n")
    print("\nNext:")
    steps = _next_steps(summary)
    width = max(map(len, steps.values())) + 1
    for command, purpose in steps.items():  # the command comes last, since cmd and zsh read no comment after it
        print(f"  {purpose + ':':{width}}  {command}")


def _strength_lines(strength: dict[str, Any]) -> list[str]:
    opponents = strength["opponents"]
    lines = ["How it plays without the cube or any lookahead, with 95% intervals:"]
    for name in ("random", "greedy"):
        result = opponents[name]
        lines.append(
            f"  Against {name}: won {_interval(result['win_rate'], '.1%')} of {result['games']:,} games, "
            f"{result['gammon_rate']['mean']:.0%} with a gammon."
        )
    if shipped := opponents.get("shipped"):
        points = shipped["points_per_game"]
        lines.append(
            f"  Against the shipped net: {_standing(points)}, at {_interval(points, '+.2f')} points a game "
            f"in {shipped['games']:,} games with the luck taken out."
        )
    return [
        *lines,
        f"  It plays {strength['openings_shared']} of the 15 opening rolls as the shipped net does.",
        f"  Its PR is {_interval(strength['pr'], '.1f')}. Lower is better: "
        f"greedy has about {GREEDY_PR}, and random about {RANDOM_PR}.",
        "  PR is the average points lost by a play, times 500, here as judged by the shipped net.",
    ]


def _standing(points: dict[str, Any]) -> str:
    if points["low"] is None or points["low"] <= 0 <= points["high"]:
        return "no clear difference"
    return "stronger" if points["mean"] > 0 else "weaker"


def _interval(estimate: dict[str, Any], form: str) -> str:
    bounds = "" if estimate["low"] is None else f" ({estimate['low']:{form}} to {estimate['high']:{form}})"
    return f"{estimate['mean']:{form}}{bounds}"


def _next_steps(summary: dict[str, Any]) -> dict[str, str]:
    run = net = shell_word(summary["run"])
    named = f"{run} --model {shell_word(summary['model'])}" if summary["model"] else run
    steps = {} if summary["finished"] else {f"bgai train --resume {named}": "Continue training"}
    if summary["model"]:
        net = shell_word(Path(summary["run"], "net.onnx"))
        steps[f"bgai export {named} --out {net}"] = "Make a file that plays without your code"
    return steps | {
        f"bgai play --net {net}": "Play it in the terminal",
        f"bgai serve --net {net}": "Play it in the browser",
        f"bgai eval {named}": "Measure it more closely",
        f"tensorboard --logdir {run}": "See how it learned",
    }
