"""A real server in a thread, loaded dice for it, and a player who uses the page by clicks."""

import itertools
import os
import re
import shutil
import threading
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

import httpx
import pytest
from playwright.sync_api import expect

from bgai.game import Position, Situation
from bgai.web.http.server import create_app, create_server, listen
from bgai.web.play import dice
from bgai.web.storage.store import Store

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
FIREFOX = os.environ.get("BGAI_BROWSER") == "firefox"
chromium_only = pytest.mark.skipif(FIREFOX, reason="only Chromium can be driven like this")
PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
BAR, OFF = 25, 0
START = {24: 2, 13: 5, 8: 3, 6: 5}


def installed(*names):
    """The first of these programs that is on PATH. The test skips if there is none."""
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not on PATH")


def chromium():
    """The headless shell is preferred: it builds no browser window for each test, and so is much quicker."""
    return installed("chromium-headless-shell", "chromium", "chromium-browser")


def xgid(me, bot, dice=None, **fields):
    """Each side's checkers by its own numbering. The human is on roll unless `on_roll=0`."""
    assert not any(me[point] and bot.get(25 - point) for point in me if point < 25)
    board = [me.get(point, 0) - bot.get(25 - point, 0) for point in range(26)]
    position = Position.from_board(board)
    return Situation(position if fields.get("on_roll", 1) else position.flipped(), dice, **fields).xgid


def seed_that_throws(*throws):
    seeds = (f"seed {number}" for number in itertools.count())
    return next(seed for seed in seeds if all(dice.throw(seed, n) == wanted for n, wanted in enumerate(throws)))


@dataclass
class Site:
    address: str
    http: httpx.Client
    store: Store
    seeds: list = field(default_factory=list)  # for the next matches; after them, always the same one

    def get(self, path):
        return self.http.get(path).raise_for_status().json()

    def post(self, path, **body):
        response = self.http.post(path, json=body)
        assert response.is_success, response.text
        return response.json()

    def upload(self, text):
        return self.http.post("imports", content=text.encode()).raise_for_status().json()

    def start(self, *throws, **wish):
        self.seeds.append(seed_that_throws(*throws))
        return self.post("matches", **{"level": "master"} | wish)

    def act(self, state, action, **details):
        return self.post(f"matches/{state['id']}/actions", version=state["version"], action=action, **details)

    def step(self, state):
        """One legal action for a player who never doubles, always takes, and moves the rearmost checker."""
        if state["turn"]:
            return self.act(state, "play", play=notation(first_play(state["turn"])))
        return self.act(
            state, next(kind for kind in ("continue", "roll", "take", "accept") if kind in state["allowed"])
        )

    def finish(self, state):
        while not state["over"]:
            state = self.step(state)
        return state


def first_play(graph):
    steps, node = [], graph[0]
    while node:
        steps.append(node[0])
        node = graph[node[0][3]]
    return steps


def notation(steps):
    return " ".join(f"{source}/{target}" for source, target, *_ in steps)


def client(address):
    return httpx.Client(base_url=f"{address}api/", timeout=120, trust_env=False)


@contextmanager
def serving(database, nets):
    with listen(0) as listener, closing(Store(database)) as store:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        site = Site(address, client(address), store)
        server = create_server(create_app(store, nets, lambda: site.seeds.pop(0) if site.seeds else "a fixed seed"))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield site
        finally:
            site.http.close()
            server.should_exit = True
            thread.join()


class Player:
    """Uses the page as a person does."""

    def __init__(self, page, site):
        self.page, self.site = page, site

    def visit(self, address):
        self.page.goto(f"{self.site.address}#/{address}")

    def sit_down(self, *throws, **wish):
        self.match = self.site.start(*throws, **wish)["id"]
        self.visit(f"match/{self.match}")
        self.page.wait_for_selector(".table[data-waiting]")

    @property
    def state(self):
        return self.site.get(f"matches/{self.match}")

    @property
    def status(self):
        return self.page.locator(".status")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def place(self, number):
        return self.page.locator(f'[data-place="{number}"]')

    def click(self, *places):
        for number in places:
            self.place(number).click()

    def drag(self, source, target):
        self.place(source).drag_to(self.place(target))

    def press(self, name):
        """Press a button that sends an action, and wait until the page has shown the reply."""
        with self.replied():
            self.push(name)

    def push(self, name):
        """The mouse comes from elsewhere, so that this is never the second half of a double click."""
        self.page.mouse.move(0, 0)
        self.button(name).click()

    def click_once(self, spot):
        """The first half of a double click. Firefox's driver cannot count clicks, so there the clock stops."""
        if FIREFOX:
            self.set_clock(0)
        self.page.mouse.move(0, 0)
        self.page.mouse.click(*spot)

    def click_again(self, spot):
        """The second half of a double click, however late."""
        self.page.mouse.move(*spot)
        self.page.mouse.down(click_count=2)
        self.page.mouse.up(click_count=2)

    def set_clock(self, seconds):
        """The page's time stands still until it is set again, so that no test depends on the machine's speed."""
        self.page.evaluate("time => void (Date.now = () => time)", 1000 * seconds)

    def copied(self, label):
        """What a Copy button hands to the clipboard, which a test is not allowed to read in every browser."""
        spy = "new Promise((done) => (navigator.clipboard.writeText = async (text) => done(text)))"
        self.page.evaluate(f"() => void (window.copy = {spy})")
        self.push(f"Copy {label}")
        return self.page.evaluate("copy")

    def centre(self, locator):
        box = locator.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def expect_checkers(self, place, words):
        expect(self.place(place)).to_have_attribute("aria-label", re.compile(f": {words}"))

    @property
    def plays(self):
        return [entry["text"] for entry in self.state["log"] if entry["player"] == 1]

    def expect_no_action(self, version):
        """Whatever the page sent before has been answered by the time that this request is."""
        self.page.evaluate("fetch('/api/drills').then((answer) => answer.text())")
        assert self.page.get_attribute(".table", "data-waiting") != "server"
        assert self.state["version"] == version

    @contextmanager
    def replied(self):
        version = self.page.get_attribute(".table", "data-version")
        yield
        self.page.wait_for_selector(f'.table:not([data-version="{version}"], [data-waiting="server"])')

    def places(self, kind):
        """The places marked "can-move" or "can-land"."""
        return set(self.page.locator(f".place.{kind}").evaluate_all("all => all.map(each => +each.dataset.place)"))


# Positions in which any decent net agrees on what is right.
OPENING_31 = xgid(START, START, (3, 1))
DEADLOCK = "XGID=aBBBBBB------------bbbbbbA:0:0:1:00:0:0:0:0:10"
LAST_ROLL = xgid({1: 2}, {1: 2}, (2, 1), length=1)
A_CLEAR_PASS = xgid({6: 5, 5: 5, 4: 4}, {3: 2, 2: 2, 1: 2}, on_roll=0, doubled=True)
# The human has doubled and been beavered, and wins 26 rolls of 36.
A_CLEAR_RACCOON = xgid({2: 2}, {1: 2}, beavers=True, beavered=True, cube=4, cube_owner=0)
SHORT_MATCH = """\
 3 point match

 Game 1
 <script>alert(1)</script> : 0   [bold]Zoë : 0
  1) 31: 8/5 6/5                 42: 6/2 6/4
  2) 61: 13/7 8/7                43: 13/9 13/10
  3)  Doubles => 2                Drops
      Wins 1 point
"""
TWO_GAMES = """\
; [EventDate "2024.05.11"]

 3 point match

 Game 1
 Ann : 0                         Bob : 0
  1) 31: 8/5 6/5                 42: 6/2 6/4
  2) 61: 8/2 5/4                 43: 13/9 13/10
  3)  Doubles => 2                Drops
      Wins 1 point

 Game 2
 Ann : 1                         Bob : 0
  1) 42: 24/22 6/2               31: 6/2
"""
