"""Matches outlive the server, and a database of any schema version opens or is refused untouched."""

import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from record_examples import random_match
from web_helpers import OPENING_31, SHORT_MATCH, Site, client, serving, xgid

from bgai.cli import main
from bgai.files import data_folder
from bgai.game import Rules
from bgai.records import write_mat
from bgai.web.http.server import listen
from bgai.web.play import playing
from bgai.web.storage.database import SCHEMA_VERSION
from bgai.web.storage.store import FILE_NAME, Store

FIXTURE = Path(__file__).parents[2] / "fixtures/web-schema-1.sqlite3"


@contextmanager
def real_server(folder, *options):
    command = [sys.executable, "-m", "bgai", "serve", "--port", "0", "--no-browser", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=folder) as process:
        try:
            address = re.search(r"http://\S+", process.stdout.readline())[0]
            with client(address) as http:
                yield Site(address, http, None)
        finally:
            process.kill()


def test_a_killed_server_loses_no_confirmed_turn(tmp_path):
    path = data_folder() / FILE_NAME
    path.parent.mkdir(parents=True)
    path.write_text("damaged " * 100)
    with real_server(tmp_path, "--fresh", "--met", "kazaross-xg2") as site:
        (kept,) = path.parent.glob("matches-damaged-*")
        assert kept.read_text() == "damaged " * 100
        doubled = xgid({1: 2}, {2: 2}, on_roll=0, doubled=True, length=2)
        assert "after a pass 32.3%" in site.post("analysis", position=doubled)["reasons"][-1]  # that table's figure
        state = site.post("matches", length=1, level="master")
        for _ in range(9):
            state = site.step(state)
        assert "bgai" in site.http.get(site.address).text
    del state["events"]
    with real_server(tmp_path, "--fresh") as site:  # which leaves a sound file where it is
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
        assert site.upload(SHORT_MATCH.replace("8/5 6/5", "6/5 8/5"))["id"] == imported["id"]
        assert site.post("weaknesses", names=["[BOLD]ZOË"])["mistakes"][0]["made"] == "6/4 6/2"


def test_opening_a_database_of_schema_1_changes_no_match_decision_or_drill(tmp_path, nets):
    def content():
        queries = ("id, version, created, updated, details, record FROM matches", "* FROM drills")
        with closing(sqlite3.connect(tmp_path / "old")) as database:
            reviews = [json.loads(row[0])["decisions"] for row in database.execute("SELECT review FROM reviews")]
            return sorted(reviews, key=str), [database.execute(f"SELECT {query}").fetchall() for query in queries]

    (tmp_path / "old").write_bytes(FIXTURE.read_bytes())
    before = content()
    with serving(tmp_path / "old", nets) as site:
        assert len(site.get("matches")["matches"]) == 3
    assert content() == before and before[0]


CUT_SHORT = SHORT_MATCH[: SHORT_MATCH.index("  3)")]
DAMAGED = SHORT_MATCH.replace("13/9 13/10", "13/9 14/11")


@pytest.mark.parametrize("order", [1, -1])
def test_the_fullest_copy_counts_in_any_order_of_import(site, order):
    answers = [site.upload(text) for text in [DAMAGED, CUT_SHORT, SHORT_MATCH][::order]]
    whole = answers[::order][-1]["id"]
    assert [answer["new"] for answer in answers] == [True, order == 1, order == 1]
    entries = site.get("matches")["matches"]
    assert [entry["id"] for entry in entries if entry["same_as"] != whole] == [whole]
    for entry in entries:
        site.post(f"matches/{entry['id']}/games/1/review")
    assert site.post("weaknesses", names=["[bold]Zoë"])["matches"] == 1
    site.http.delete(f"matches/{whole}")
    assert [entry["same_as"] for entry in site.get("matches")["matches"]] == ([None, 2] if order == 1 else [])


def test_a_fuller_copy_keeps_the_names_and_the_date_that_the_history_has(site):
    text = write_mat(random_match(Rules(7), seed=0, actions=100))
    site.upload('; [EventDate "2024.05.11"]\n' + "\n".join(text.splitlines()[:-3]))
    whole = site.upload(text.replace("Bob", "Cyd"))
    assert (whole["new"], whole["names"], whole["date"]) == (True, ["Ann", "Bob"], "2024-05-11")


def test_a_download_of_a_running_match_is_that_match(site):
    state = site.step(site.step(site.start()))
    text = site.http.get("matches/1/mat").text
    site.step(state)
    assert (site.upload(text)["id"], len(site.get("matches")["matches"])) == (1, 1)


def test_a_released_database_that_holds_a_match_twice_counts_it_once(tmp_path, nets):
    path = tmp_path / "old"
    path.write_bytes(FIXTURE.read_bytes())
    columns = "created, updated, summary, details"
    cut = "json_remove(record, '$.games[0].actions[#-1]', '$.games[0].actions[#-1]')"
    write_database(path, f"INSERT INTO matches ({columns}, record) SELECT {columns}, record FROM matches WHERE id = 3")
    write_database(path, f"UPDATE matches SET record = {cut} WHERE id = 3")
    with serving(path, nets) as site:
        assert [entry["same_as"] for entry in site.get("matches")["matches"]] == [None, 4, None, None]


def test_one_match_that_cannot_be_replayed_hides_no_other(tmp_path, nets):
    (tmp_path / "old").write_bytes(FIXTURE.read_bytes())
    write_database(tmp_path / "old", "UPDATE matches SET record = '{}' WHERE id = 3")
    with serving(tmp_path / "old", nets) as site:
        assert [entry["damaged"] for entry in site.get("matches")["matches"]] == [True, False, False]


def with_damage(old, new):
    assert old in FIXTURE.read_bytes()
    return lambda path: path.write_bytes(FIXTURE.read_bytes().replace(old, new))


def write_database(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: write_database(path, f"PRAGMA user_version = {SCHEMA_VERSION + 1}"), "upgrade bgai"),
        (lambda path: write_database(path, "CREATE TABLE recipes (name)"), "another program's database"),
        (lambda path: path.write_text("not a database " * 100), "not a database"),
        (lambda path: path.write_bytes(FIXTURE.read_bytes()[:-4096] + bytes(4096)), "serve --fresh"),
        (lambda path: path.write_bytes(FIXTURE.read_bytes()[:-5000]), "serve --fresh"),
        (with_damage(b'"games": [', b'"games"; ['), "serve --fresh"),
        (with_damage(b'"Ann"', b'"A\xffn"'), "serve --fresh"),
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
    assert list(path.parent.iterdir()) == [path]


def test_damage_that_shows_while_the_server_runs_ends_all_writing(tmp_path, nets):
    path = tmp_path / "old"
    path.write_bytes(FIXTURE.read_bytes())
    with serving(path, nets) as site:
        write_database(path, "UPDATE matches SET record = '{' WHERE id = 1")
        before = path.read_bytes()
        for response in (site.http.get("matches/1"), site.http.post("matches", json={})):
            assert str(path) in response.json()["error"] and "--fresh" in response.json()["error"]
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
