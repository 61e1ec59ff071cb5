"""`bgai analyze` beside GNU Backgammon and eXtreme Gammon, and how its cost grows with the number of files."""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from bgai.arena.opponents.gnubg_process import run_commands
from bgai.game import Match, Rules
from bgai.records import read_match, write_mat
from bgai.records.review.totals import GRADES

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


def beside_xg(files: list[Path], plies: int, net: str | None) -> None:
    print("| Match | Player | Error: bgai | Error: XG | Mistakes: bgai | Mistakes: XG | Both |\n|---|---|" + "--:|" * 5)
    for file, review in zip(files, bgai_reviews(files, plies, net), strict=True):
        for seat in (0, 1):
            own = [each for game in review["games"] for each in game["decisions"] if each["player"] == seat]
            errors = np.array([(each["error"], each["xg"]["error"]) for each in own if "xg" in each])
            mistakes = errors >= GRADES["doubtful"]
            cells = [
                *(f"{total:.3f}" for total in errors.sum(axis=0)),
                *mistakes.sum(axis=0),
                mistakes.all(axis=1).sum(),
            ]
            print(f"| `{file.name}` | {seat + 1} | {' | '.join(map(str, cells))} |")


def as_session(match: Match, lead: int) -> str:
    """Its games as a money session. Each `lead` at the start makes another match of it."""
    session = Match(Rules(), ("Ann", "Bob"), (lead, 0))
    for game in match.games:
        session.start_game(game.start.on_roll)
        for action in game.actions:
            session.apply(action)
    return write_mat(session)


def growth(file: Path, times: int, plies: int, net: str | None) -> None:
    match = read_match(file.read_bytes()).match
    print("| Files | CPU seconds, with start-up | Peak memory |\n|--:|--:|--:|")
    for count in (1, times, times**2):
        with tempfile.TemporaryDirectory() as folder:
            for lead in range(count):
                Path(folder, f"{lead}.mat").write_text(as_session(match, lead), encoding="utf-8")
            options = f". --player Ann --html out.html --cards cards.csv --workers 1 --plies {plies}".split()
            command = [sys.executable, "-m", "bgai", "analyze", *options, *(["--net", net] if net else [])]
            child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            _, status, used = os.wait4(child.pid, 0)
        if status:
            sys.exit("bgai analyze failed")
        print(f"| {count} | {used.ru_utime + used.ru_stime:.1f} | {used.ru_maxrss / 1024:.0f} MB |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="default: five matches under BGAI_REFERENCE_DATA")
    parser.add_argument("--matches", type=int, help="use only the first so many")
    parser.add_argument("--plies", type=int, default=2)
    parser.add_argument("--growth-plies", type=int, default=0)
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--only", choices=["gnubg", "xg", "growth"])
    parser.add_argument("--net")
    options = parser.parse_args()
    folder = os.environ.get("BGAI_REFERENCE_DATA")
    if not options.files and not folder:
        parser.error("name some match files, or set BGAI_REFERENCE_DATA")
    files = (options.files or [Path(folder, "matches", name) for name in REFERENCE_MATCHES])[: options.matches]
    if options.only in (None, "gnubg"):
        compare(files, options.plies, options.net)
    if options.only == "xg":
        beside_xg(options.files or sorted(Path(folder, "xg").glob("*.xg")), options.plies, options.net)
    if options.only in (None, "growth"):
        growth(files[0], options.times, options.growth_plies, options.net)


if __name__ == "__main__":
    main()
