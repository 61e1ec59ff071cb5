"""CPU time and peak memory of `bgai hint -` on a short and a long list of IDs from the bot's own games."""

import argparse
import os
import subprocess
import sys
import tempfile

from sampling import unforced_decisions

from bgai import Bot, Position


def questions(count: int) -> list[str]:
    """Lines with an ID and a roll."""
    boards, rolls = unforced_decisions(Bot.load(), count, seed=0)
    return [f"{position.id} {a}{b}\n" for position, (a, b) in zip(Position.from_boards(boards), rolls, strict=True)]


def measure(lines: list[str], plies: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes. The peak is the child's own: `ru_maxrss` would include this process's."""
    script = (
        "import sys; from bgai.cli import main; status = main(sys.argv[1:]);"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0], file=sys.stderr); sys.exit(status)"
    )
    with tempfile.TemporaryFile("w+") as file:
        file.writelines(lines)
        file.seek(0)
        command = [sys.executable, "-c", script, "hint", "-", "--json", "--plies", str(plies)]
        before = os.times()
        done = subprocess.run(command, stdin=file, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
        after = os.times()
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return seconds, int(done.stderr.split()[-1]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ids", type=int, default=10_000)
    parser.add_argument("--plies", type=int, default=0)
    options = parser.parse_args()
    lines = questions(options.ids)
    for count in options.ids // 10, options.ids:
        seconds, megabytes = measure(lines[:count], options.plies)
        print(f"{count:>7,} IDs at {options.plies}-ply: {seconds:5.1f} CPU s with start-up, peak {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
