"""Reply times of `bgai serve` on loopback, for one match and for many at once, beside the bare `Bot` calls.

A reply is timed from the player's confirmed play to the answer that holds the bot's whole turn. The bare time is that
of the same bot decisions, made again in this process. The players never pause, which no person would manage.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import httpx
import numpy as np

from bgai.engine.bot import Bot
from bgai.game import Match, Situation
from bgai.web.http.server import warm_up
from bgai.web.play.opponents import LEVELS

Reply = tuple[float, list[dict[str, Any]]]  # seconds, and the events


@contextmanager
def server() -> Iterator[str]:
    command = [sys.executable, "-m", "bgai", "serve", "--port", "0", "--no-browser"]
    with tempfile.TemporaryDirectory() as data:
        environment = os.environ | {"BGAI_DATA": data}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
            try:
                yield re.search(r"http://\S+", process.stdout.readline())[0]
            finally:
                process.terminate()


def play_match(http: httpx.Client, bot: Bot, level: str, length: int) -> list[Reply]:
    """The player makes the net's 0-ply plays, never doubles and always takes. Any error status raises."""
    state = http.post("matches", json={"level": level, "length": length}).raise_for_status().json()
    replies = []
    while not state["over"]:
        action = next(kind for kind in ("play", "roll", "take", "accept") if kind in state["allowed"])
        move = {"version": state["version"], "action": action}
        if action == "play":
            move["play"] = str(bot.choose_plays([Situation.from_id(state["position"]["xgid"])], 0)[0])
        started = time.perf_counter()
        response = http.post(f"matches/{state['id']}/actions", json=move)
        seconds = time.perf_counter() - started
        state = response.raise_for_status().json()
        if action == "play" and len(state["events"]) > 1:
            replies.append((seconds, state["events"]))
    return replies


@contextmanager
def long_work(http: httpx.Client, path: str, **wish: Any) -> Iterator[None]:
    """Keep the server at a close opening play, asking again whenever it finishes."""
    done = threading.Event()

    def ask() -> None:
        while not done.is_set():
            with http.stream("POST", path, json={"position": "4HPwATDgc/ABMA", "dice": [4, 3]} | wish) as response:
                next((line for line in response.raise_for_status().iter_lines() if done.is_set()), None)

    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask)
        try:
            yield
        finally:
            done.set()
        asking.result()


def bare_seconds(bot: Bot, events: list[dict[str, Any]], plies: int) -> float:
    situations = [Situation.from_id(event["position"]["xgid"]) for event in events if event["player"] == 0]
    matches = [Match.from_situation(situation) for situation in situations]
    started = time.perf_counter()
    for match in matches:
        bot.act(match, plies, may_resign=True)
    return time.perf_counter() - started


def print_row(title: str, seconds: list[float]) -> None:
    median, slow, worst = 1000 * np.percentile(seconds, [50, 95, 100])
    print(f"| {title} | {len(seconds)} | {median:.1f} | {slow:.1f} | {worst:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=20, help="at once")
    parser.add_argument("--alone", type=int, default=5, help="matches played one after another")
    parser.add_argument("--length", type=int, default=3)
    parser.add_argument("--level", choices=LEVELS, default="full")
    options = parser.parse_args()
    bot = Bot.load()
    warm_up(bot)
    with server() as address, httpx.Client(base_url=f"{address}api/", timeout=300, trust_env=False) as http:

        def play(_: int) -> list[Reply]:
            return play_match(http, bot, options.level, options.length)

        alone = [reply for number in range(options.alone) for reply in play(number)]
        print("| The bot's turn | Turns | Median, ms | 95%, ms | Worst, ms |\n|---|---|---|---|---|")
        print_row("Bare `Bot` calls", [bare_seconds(bot, events, LEVELS[options.level].plies) for _, events in alone])
        print_row("The same turns through the server", [seconds for seconds, _ in alone])
        beside = {"a rollout": ("rollout", {"games": 100_000}), "the deepest level": ("search", {"level": "deepest"})}
        for title, (path, wish) in beside.items():
            with long_work(http, path, **wish):
                print_row(
                    f"Beside {title}", [seconds for number in range(options.alone) for seconds, _ in play(number)]
                )
        started = time.perf_counter()
        with ThreadPoolExecutor(options.matches) as pool:
            together = [seconds for replies in pool.map(play, range(options.matches)) for seconds, _ in replies]
        rate = len(together) / (time.perf_counter() - started)
        print_row(f"{options.matches} matches at once", together)
        finished = sum(
            match["winner"] is not None for match in http.get("matches").json()["matches"][: options.matches]
        )
    print(f"\n{finished} of {options.matches} matches finished with no error, at {rate:.0f} bot turns a second.")


if __name__ == "__main__":
    main()
