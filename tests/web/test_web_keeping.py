"""Matches outlive the server, and a database of any schema version opens or is refused untouched."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from web_helpers import OPENING_31, Site, client, serving

from bgai.cli import main
from bgai.files import data_folder
from bgai.web import playing
from bgai.web.server import listen
from bgai.web.store import FILE_NAME, SCHEMA_VERSION, Store

FIXTURE = Path(__file__).parents[1] / "fixtures/web-schema-1.sqlite3"


@contextmanager
def real_server(folder):
    command = [sys.executable, "-m", "bgai", "serve", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())[0]
            with client(address) as http:
                yield Site(address, http, None)
        finally:
            process.kill()


def test_a_killed_server_loses_no_confirmed_turn(tmp_path):
    with real_server(tmp_path) as site:
        state = site.post("matches", length=1, level="master")
        for _ in range(9):
            state = site.step(state)
        assert "bgai" in site.http.get(site.address).text
    del state["events"]
    with real_server(tmp_path) as site:
        assert site.get("matches/1") == state
        finished = site.finish(state)
    assert finished["log"][: len(state["log"])] == state["log"]
    assert finished["dice"]["hash"] == state["dice"]["hash"]


def test_a_turn_is_kept_if_the_bot_never_answers_it(site, monkeypatch):
    def die(*_):
        raise RuntimeError("cut off")

    undisturbed = site.step(site.start(position=OPENING_31))
    state = site.start(position=OPENING_31)
    with monkeypatch.context() as patch:
        patch.setattr(playing, "_reply", die)
        move = {"version": 0, "action": "play", "play": undisturbed["log"][0]["text"]}
        assert site.http.post("matches/2/actions", json=move, headers={"Connection": "close"}).status_code == 500
    state = site.get("matches/2")
    assert (state["log"], state["allowed"]) == (undisturbed["log"][:1], ["continue", "end"])
    assert site.act(state, "continue")["log"] == undisturbed["log"]


def test_a_database_of_schema_1_opens(tmp_path, nets):
    (tmp_path / "old").write_bytes(FIXTURE.read_bytes())
    with serving(tmp_path / "old", nets) as site:
        imported, running, finished = site.get("matches")["matches"]
        assert (finished["score"], finished["over"], finished["names"][1]) == ([0, 1], True, "Ann")
        assert (imported["names"][1], imported["unreviewed"]) == ("[bold]Zoë", [])
        assert site.post("matches/3/games/1/review")["decisions"][2]["made"] == "6/4 6/2"
        assert site.get("drills/next")["drill"]["made"] == "6/2"
        state = site.get(f"matches/{running['id']}")
        assert state["log"][0]["text"] == "8/5 6/5"
        assert site.step(state)["position"]["dice"] == [6, 5]


def write_database(path, statement):
    with closing(sqlite3.connect(path)) as database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: write_database(path, f"PRAGMA user_version = {SCHEMA_VERSION + 1}"), "upgrade bgai"),
        (lambda path: write_database(path, "CREATE TABLE recipes (name)"), "another program's database"),
        (lambda path: path.write_text("not a database " * 100), "not a database"),
    ],
)
def test_a_database_that_cannot_be_used_is_left_alone(capsys, spoil, cause):
    path = data_folder() / FILE_NAME
    path.parent.mkdir(parents=True)
    spoil(path)
    before = path.read_bytes()
    assert main(["serve", "--port", "0", "--no-browser"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and str(path) in line
    assert path.read_bytes() == before


def test_a_port_in_use_and_a_missing_folder_are_one_line_errors(capsys, tmp_path):
    with listen(0) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1]), "--no-browser"]) == 1
    assert main(["serve", "--runs", str(tmp_path / "none"), "--no-browser"]) == 1
    port, folder = capsys.readouterr().err.splitlines()
    assert "--port" in port and "there is no folder" in folder


def test_deleting_a_match_deletes_its_reviews(tmp_path):
    with closing(Store(tmp_path / "new")) as store:
        number = store.add_match({}, {}, {})
        store.add_review(number, 1, {"players": []})
        assert store.review(number, 1) == {"players": []}
        store.delete_match(number)
        store.add_review(number, 2, {"players": []})
        assert store.review_totals(number) == {}
