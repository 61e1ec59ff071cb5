"""What the server refuses. Foreign names are only ever headers, sent to the test's own server."""

import json
import multiprocessing
import shutil
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from web_helpers import DEADLOCK, OPENING_31, SHORT_MATCH, client, serving

from bgai.net import shipped_path
from bgai.parallel.cancelling import check_cancelled, until
from bgai.records.formats.reading import MAX_FILE_BYTES
from bgai.web.http import api, long_work
from bgai.web.http.guards import MAX_BODY_BYTES
from bgai.web.play import tutor


def refusal(response):
    assert "\n" not in response.json()["error"]
    return response.status_code, response.json()["error"]


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Host", "other.example"),
        ("Host", "localhost.other.example:80"),
        ("Host", "127.0.0.1@other.example"),
        ("Origin", "http://other.example"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
    ],
)
def test_a_foreign_host_or_origin_is_refused(site, header, value):
    for response in (
        site.http.post("matches", json={}, headers={header: value}),
        site.http.get(site.address, headers={header: value}),
    ):
        status, message = refusal(response)
        assert status == 403 and f"foreign {header}" in message
    assert site.get("matches") == {"matches": []}


def test_the_page_is_served_under_every_local_name(site):
    for host in ("localhost:9000", "127.0.0.1:8642", "[::1]:80"):
        response = site.http.get(site.address, headers={"Host": host, "Origin": f"http://{host}"})
        assert response.status_code == 200
        assert "default-src 'self'" in response.headers["content-security-policy"]


def test_a_repeated_action_is_refused_and_rolls_nothing(site):
    before = site.start((1, 3))
    after = site.act(before, "roll")
    status, message = refusal(site.http.post("matches/1/actions", json={"version": 0, "action": "roll"}))
    assert status == 409 and "stale or repeated" in message
    assert site.get("matches/1") | {"events": after["events"]} == after


def test_of_simultaneous_actions_exactly_one_is_taken(site):
    site.start(position=OPENING_31)
    plays = ["8/5 6/5", "24/20", "13/9", "8/4", "24/23 13/10", "6/2"]

    def send(play):
        return site.http.post("matches/1/actions", json={"version": 0, "action": "play", "play": play}).status_code

    with ThreadPoolExecutor(len(plays)) as pool:
        statuses = list(pool.map(send, plays))
    assert sorted(statuses) == [200] + [409] * 5
    assert site.get("matches/1")["log"][0]["text"] == plays[statuses.index(200)]


@pytest.mark.parametrize(
    ("move", "cause"),
    [
        ({"action": "play", "play": "8/2"}, "8/2"),
        ({"action": "play", "play": "8/5"}, "8/5"),
        ({"action": "play"}, "a checker can move"),
        ({"action": "roll"}, "cannot roll now"),
        ({"action": "double"}, "cannot double now"),
        ({"action": "continue"}, "cannot continue now"),
        ({"action": "play", "play": "8/5 6/5", "dice": [6, 6]}, "dice"),
        ({"action": "concede"}, "action"),
    ],
)
def test_the_server_decides_what_is_legal(site, move, cause):
    before = site.start(position=OPENING_31)
    status, message = refusal(site.http.post("matches/1/actions", json={"version": 0} | move))
    assert status == 422 and cause in message
    assert site.get("matches/1") == before


def test_an_oversized_body_is_refused_whether_or_not_it_declares_its_length(site):
    body = b" " * (MAX_BODY_BYTES + 1)
    for content in (body, iter([body[:9000], body[9000:]])):
        status, message = refusal(site.http.post("matches", content=content))
        assert status == 413 and "16,384 bytes" in message
    assert site.http.post("imports", content=body + SHORT_MATCH.encode()).status_code == 201


def test_an_oversized_file_is_refused_before_it_is_sent(site):
    with socket.create_connection(("127.0.0.1", urlsplit(site.address).port), timeout=60) as connection:
        head = f"POST /api/imports HTTP/1.1\r\nHost: localhost\r\nContent-Length: {MAX_FILE_BYTES + 1}\r\n\r\n"
        connection.sendall(head.encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def test_bad_requests_get_one_line_that_names_the_cause(site):
    side = [13, 2] + [0] * 24
    cases = [
        ("analysis", {"position": OPENING_31, "plies": 4}, "plies must be at most 3"),
        ("analysis", {"position": OPENING_31, "plies": 1.5}, "plies must be a whole number"),
        ("position", {"position": "x" * 50_001}, "position is too long: the limit is 50,000 characters"),
        ("search", {"position": OPENING_31, "level": "abyss"}, "deepest"),
        ("search", {"position": OPENING_31, "made": "8/2"}, "8/2"),
        *[(path, {"position": DEADLOCK}, "would never end") for path in ("rollout", "search", "matches")],
        ("rollout", {"position": OPENING_31, "games": 10**6}, "games must be at most"),
        ("rolls", {"position": OPENING_31, "plies": 3}, "plies must be at most 2"),
        ("analysis", {"position": OPENING_31, "plies": -1}, "plies"),
        ("analysis", {"position": OPENING_31, "most": 101}, "most"),
        ("analysis", {"position": OPENING_31, "dice": [7, 1]}, "dice"),
        ("analysis", {"position": "what"}, "what"),
        ("analysis", {}, "either position or setup"),
        ("position", {"setup": {"checkers": [[0] * 24 + [2, 0], side]}}, "both sides"),
        ("position", {"setup": {"checkers": [[0, 15, 15] + [0] * 23, side]}}, "15"),
        ("position", {"setup": {"checkers": [side, side], "cube": 3}}, "powers of two"),
        ("play", {"position": "4HPwATDgc/ABMA", "play": "8/5"}, "needs dice"),
        ("matches", {"length": 26}, "length"),
        ("matches", {"name": "x" * 41}, "name"),
        ("matches", {"level": "god"}, "beginner"),
        ("matches", {"length": 5, "jacoby": True}, "money"),
        ("drills", {"position": OPENING_31, "made": "Take", "error": 1}, "Take"),
        ("drills", {"position": "4HPwATDgc/ABMA", "made": "Take", "error": 1}, "no double, double"),
        (f"matches/{10**30}/actions", {"version": 0, "action": "roll"}, "number"),
    ]
    for path, body, cause in cases:
        status, message = refusal(site.http.post(path, json=body))
        assert status == 422 and cause in message, (body, message)
    for content in (b"{", b"[" * 9000, b"\xff\xfe", b'{"name": "\\ud800"}', b'{"\\ud800": 1}', b'{"length": NaN}', b""):
        for kind in ("application/json", "text/plain"):
            response = site.http.post("matches", content=content, headers={"Content-Type": kind})
            assert refusal(response)[0] in (400, 422)
    assert refusal(site.http.get("matches/7")) == (404, "there is no match 7")


def test_checkpoints_are_picked_from_the_list_and_never_by_path(site, runs_folder, tmp_path):
    outside = shutil.copy(shipped_path(), tmp_path / "latest.safetensors")
    for name in (str(outside), str(tmp_path), f"../{tmp_path.name}/latest", str(shipped_path())):
        for path, body in (("matches", {}), ("analysis", {"position": OPENING_31})):
            status, message = refusal(site.http.post(path, json=body | {"checkpoint": name}))
            assert status == 404 and "not among the checkpoints" in message


class Caller:
    """Hangs up once the work has begun, and holds the work until the server has noticed."""

    def __init__(self, site, monkeypatch):
        self.link = HTTPConnection(urlsplit(site.address).netloc)
        self.begun, self.noticed, self.ended = threading.Event(), threading.Event(), threading.Event()
        monkeypatch.setattr(long_work, "until", self.noting)

    @contextmanager
    def noting(self, gone):
        threading.Thread(target=lambda: gone.wait(60) and self.noticed.set()).start()
        with until(gone):
            yield

    @contextmanager
    def held(self):
        self.begun.set()
        try:
            self.noticed.wait(60)
            yield
        finally:
            self.ended.set()

    def ask_and_hang_up(self, path, **wish):
        body = json.dumps({"position": "4HPwATDgc/ABMA"} | wish)
        self.link.request("POST", f"/api/{path}", body, {"Content-Type": "application/json"})
        assert self.begun.wait(60)
        self.link.close()
        assert self.ended.wait(120)


@pytest.mark.parametrize(
    ("path", "wish", "cores"),
    [("rollout", {"plies": 2}, 1), ("rollout", {"plies": 2}, 3), ("search", {"level": "deepest"}, 1)],
)
def test_a_closed_connection_ends_long_work_before_its_first_answer(site, monkeypatch, path, wish, cores):
    caller, answers = Caller(site, monkeypatch), []
    name = {"rollout": "rolling", "search": "searching"}[path]

    def watched(*arguments):
        with caller.held():
            for answer in getattr(long_work, name)(*arguments):
                answers.append(answer)
                yield answer

    monkeypatch.setattr(api, name, watched)
    monkeypatch.setattr(long_work, "available_cores", lambda: cores)
    caller.ask_and_hang_up(path, **wish)
    assert not answers and not multiprocessing.active_children()


@pytest.mark.parametrize(("path", "name"), [("by-score", "by_score"), ("rolls", "roll_map")])
def test_a_closed_connection_ends_a_survey(site, monkeypatch, path, name):
    caller, answers, survey = Caller(site, monkeypatch), [], getattr(api, name)

    def watched(*arguments):
        with caller.held():
            answers.append(survey(*arguments))

    monkeypatch.setattr(api, name, watched)
    caller.ask_and_hang_up(path)
    assert not answers


def test_a_server_that_is_stopped_ends_its_rollouts_quietly(tmp_path, nets, monkeypatch, capfd):
    begun, ended = threading.Event(), threading.Event()

    def endless(*_):
        begun.set()
        try:
            while not ended.wait(0.01):
                check_cancelled()
            yield {}
        finally:
            ended.set()

    monkeypatch.setattr(api, "rolling", endless)
    with serving(tmp_path / "stopped.db", nets) as site:
        link = HTTPConnection(urlsplit(site.address).netloc)
        link.request("POST", "/api/rollout", json.dumps({"position": OPENING_31}), {"Content-Type": "application/json"})
        assert begun.wait(60)
    link.close()
    by_itself = ended.is_set()
    ended.set()
    assert by_itself and not capfd.readouterr().err


def test_long_searches_hold_up_nothing_and_too_many_are_refused(site, monkeypatch):
    running, release, search = threading.Semaphore(0), threading.Event(), tutor.analysis

    def slow_search(bot, situation, plies, most):
        running.release()
        assert release.wait(120)
        return search(bot, situation, 0, most)

    def ask(plies):
        return http.post("analysis", json={"position": OPENING_31, "plies": plies})

    def begin(count, plies):
        futures = [pool.submit(ask, plies) for _ in range(count)]
        assert all(running.acquire(timeout=120) for _ in futures)
        return futures

    monkeypatch.setattr(tutor, "analysis", slow_search)
    with client(site.address) as http, ThreadPoolExecutor(api.MAX_SEARCHES) as pool:
        try:
            waiting = begin(api.MAX_DEEP_SEARCHES, 3)
            assert refusal(ask(3)) == (429, "2 3-ply searches are already running: ask again in a moment")
            assert site.step(site.start(position=OPENING_31))["version"] == 2
            waiting += begin(api.MAX_SEARCHES - api.MAX_DEEP_SEARCHES, 2)
            assert refusal(ask(0))[0] == 429
            assert site.get("matches/1")["version"] == 2
        finally:
            release.set()
        assert {future.result().status_code for future in waiting} == {200}
        assert ask(3).status_code == 200
