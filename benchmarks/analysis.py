"""`bgai analyze` beside GNU Backgammon on the same matches, and how its cost grows with the number of games."""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from bgai import Bot
from bgai.arena.gnubg import run_commands
from bgai.game import Match, Rules
from bgai.records import html_report, read_match, review_match, write_mat

REFERENCE_MATCHES = (
    "gnubg_export_7pt.mat",
    "galaxy_5pt.txt",
    "studio_cannot_move_7pt.txt",
    "xg_txt_resign_match_7pt.txt",
    "plain_unplayed_last_roll_7pt.mat",
)
Answer = TypeVar("Answer")


def in_child_processes(work: Callable[[], Answer]) -> tuple[Answer, float]:
    """The answer, and the CPU seconds of the programs that `work` ran, with their start-up."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return work(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def bgai_reviews(files: list[Path], plies: int, net: str | None) -> list[dict]:
    command = [sys.executable, "-m", "bgai", "analyze", "--json", "--workers", "1", "--plies", str(plies)]
    output = subprocess.run([*command, *(["--net", net] if net else []), *files], capture_output=True, check=True)
    return [json.loads(line) for line in output.stdout.splitlines()]


def gnubg_errors(files: list[Path], plies: int) -> list[list[float]]:
    """Each player's total error in each match, with gnubg's default analysis settings."""
    commands = ["set confirm new off", "set threads 1"]
    commands += [f"set analysis {part} evaluation plies {plies}" for part in ("chequerplay", "cubedecision")]
    with tempfile.TemporaryDirectory() as folder:
        for number, file in enumerate(files):
            copy = Path(folder, f"{number}.mat")  # gnubg does not read every dialect
            copy.write_text(write_mat(read_match(file.read_bytes()).match), encoding="utf-8")
            commands += [f'import mat "{copy}"', "analyse match", "show statistics match"]
        output = run_commands(commands, timeout=3600)
    totals = re.findall(r"Overall statistics\s+Error total EMG \S+ +(\S+) \(.*?\) +(\S+)", output)
    return [[abs(float(total)) for total in pair] for pair in totals]


def compare(files: list[Path], plies: int, net: str | None) -> None:
    bgai_reviews(files[:1], 0, net)  # compiles the kernels and builds the tables
    reviews, our_time = in_child_processes(lambda: bgai_reviews(files, plies, net))
    theirs, their_time = in_child_processes(lambda: gnubg_errors(files, plies))
    print(f"Total error at {plies}-ply, by {reviews[0]['net']}\n")
    print("| Match | Left: bgai | Left: gnubg | Right: bgai | Right: gnubg |\n|---|--:|--:|--:|--:|")
    ours = [[player["error"] for player in review["players"]] for review in reviews]
    for file, mine, other in zip(files, ours, theirs, strict=True):
        print(f"| `{file.name}` | {mine[0]:.3f} | {other[0]:.3f} | {mine[1]:.3f} | {other[1]:.3f} |")
    print(f"\nSums: bgai {np.sum(ours):.2f}, gnubg {np.sum(theirs):.2f}", end="; ")
    print(f"correlation {np.corrcoef(np.ravel(ours), np.ravel(theirs))[0, 1]:.3f}")
    print(
        f"CPU seconds with start-up: bgai {our_time:.1f}, gnubg {their_time:.1f}, ratio {our_time / their_time:.2f}\n"
    )


def repeated(match: Match, times: int) -> bytes:
    """Its games again and again, as a money session, since no match is that long."""
    session = Match(Rules(), match.names)
    for game in match.games * times:
        session.start_game(game.start.on_roll)
        for action in game.actions:
            session.apply(action)
    return write_mat(session).encode()


def growth(file: Path, times: int, plies: int, net: str | None) -> None:
    bot, match = Bot.load(net), read_match(file.read_bytes()).match

    def analyse(content: bytes) -> None:
        html_report([review_match(bot, read_match(content).match, plies)])

    analyse(repeated(match, 1))
    print(f"Reading, reviewing at {plies}-ply and reporting `{file.name}`\n")
    print("| Games | CPU seconds | Peak MB allocated |\n|--:|--:|--:|")
    for count in (1, times):
        content, began = repeated(match, count), time.process_time()
        for _ in range(times // count):  # both sizes are timed for equally long
            analyse(content)
        seconds = (time.process_time() - began) / (times // count)
        tracemalloc.start()  # it slows everything down, so it gets a run of its own
        analyse(content)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"| {count * len(match.games)} | {seconds:.2f} | {peak / 1e6:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: five matches under BGAI_REFERENCE_DATA")
    parser.add_argument("--matches", type=int, help="use only the first so many")
    parser.add_argument("--plies", type=int, default=2)
    parser.add_argument("--growth-plies", type=int, default=2)
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--only", choices=["gnubg", "growth"])
    parser.add_argument("--net")
    options = parser.parse_args()
    folder = os.environ.get("BGAI_REFERENCE_DATA")
    if not options.files and not folder:
        parser.error("name some match files, or set BGAI_REFERENCE_DATA")
    files = (options.files or [Path(folder, "matches", name) for name in REFERENCE_MATCHES])[: options.matches]
    if options.only != "growth":
        compare(files, options.plies, options.net)
    if options.only != "gnubg":
        growth(files[0], options.times, options.growth_plies, options.net)


if __name__ == "__main__":
    main()
