"""Matches, their reviews and drills, in SQLite. Every change is one transaction, on disk before it is answered."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from bgai.errors import BgaiError
from bgai.web.refusals import Missing, Stale

SCHEMA_VERSION = 1
FILE_NAME = "matches.sqlite3"

_SCHEMA = (
    """CREATE TABLE matches (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        version INTEGER NOT NULL DEFAULT 0,  -- counts the changes, so that a stale one can be refused
        created TEXT NOT NULL,
        updated TEXT NOT NULL,
        digest TEXT UNIQUE,                  -- of an imported file
        summary TEXT NOT NULL,               -- JSON: what a list of matches shows
        details TEXT NOT NULL,               -- JSON: opponent and dice, or notes on the file
        record TEXT NOT NULL                 -- JSON: Match.to_dict
    )""",
    """CREATE TABLE reviews (
        match INTEGER NOT NULL REFERENCES matches ON DELETE CASCADE,
        game INTEGER NOT NULL,
        players TEXT NOT NULL,               -- JSON: both players' totals
        review TEXT NOT NULL,
        PRIMARY KEY (match, game)
    )""",
    """CREATE TABLE drills (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        version INTEGER NOT NULL DEFAULT 0,
        position TEXT NOT NULL UNIQUE,       -- XGID
        made TEXT NOT NULL,
        error REAL NOT NULL,
        streak INTEGER NOT NULL DEFAULT 0,   -- right answers in a row
        due TEXT NOT NULL
    )""",
)
_JSON_COLUMNS = ("summary", "details", "record", "players", "review")

Json = dict[str, Any]


class StoreError(BgaiError):
    """The database cannot be opened, read or written."""


def timestamp(later: timedelta = timedelta()) -> str:
    return (datetime.now(UTC) + later).isoformat(timespec="milliseconds")


class Store:
    """Threads may share one store, and servers one file."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        path.parent.mkdir(parents=True, exist_ok=True)
        with self._guarded():
            self._database = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
            self._database.row_factory = sqlite3.Row
            self._prepare()

    def _prepare(self) -> None:
        database = self._database
        with database:
            database.execute("BEGIN IMMEDIATE")
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > SCHEMA_VERSION:
                raise StoreError(f"{self.path} has schema version {version}, which is too new: upgrade bgai to open it")
            if version == 0:
                if database.execute("SELECT 1 FROM sqlite_master").fetchone():
                    raise StoreError(f"{self.path} is another program's database: move it away")
                for statement in (*_SCHEMA, f"PRAGMA user_version = {SCHEMA_VERSION}"):
                    database.execute(statement)
        for setting in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
            database.execute(f"PRAGMA {setting}")

    def close(self) -> None:
        with self._guarded():
            self._database.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                raise StoreError(f"cannot use the saved matches in {self.path}: {error}") from error

    def _read(self, statement: str, *values: Any) -> list[Json]:
        with self._guarded():
            rows = [dict(row) for row in self._database.execute(statement, values)]
        return [
            {name: json.loads(cell) if name in _JSON_COLUMNS else cell for name, cell in row.items()} for row in rows
        ]

    def _write(self, statement: str, *values: Any) -> bool:
        """Whether any row was changed."""
        cells = [json.dumps(value) if isinstance(value, dict | list) else value for value in values]
        with self._guarded():
            return self._database.execute(statement, cells).rowcount > 0

    def add_match(self, summary: Json, details: Json, record: Json, digest: str | None = None) -> int:
        """The new match's number, or that of the match already imported with this digest."""
        values = (timestamp(), timestamp(), digest, *map(json.dumps, (summary, details, record)))
        columns = "created, updated, digest, summary, details, record"
        with self._guarded():
            added = self._database.execute(f"INSERT OR IGNORE INTO matches ({columns}) VALUES (?,?,?,?,?,?)", values)
            if added.rowcount and added.lastrowid:
                return added.lastrowid
            return self._database.execute("SELECT id FROM matches WHERE digest = ?", [digest]).fetchone()[0]

    def match(self, number: int) -> Json:
        return _only(self._read("SELECT * FROM matches WHERE id = ?", number), f"match {number}")

    def matches(self) -> list[Json]:
        """Newest first, without their records."""
        return self._read("SELECT id, created, updated, summary FROM matches ORDER BY id DESC")

    def update_match(self, number: int, version: int, summary: Json, details: Json, record: Json) -> None:
        changes = "version = version + 1, updated = ?, summary = ?, details = ?, record = ?"
        values = (timestamp(), summary, details, record, number, version)
        if not self._write(f"UPDATE matches SET {changes} WHERE id = ? AND version = ?", *values):
            raise Stale("the match has moved on meanwhile, perhaps in another tab")

    def delete_match(self, number: int) -> None:
        if not self._write("DELETE FROM matches WHERE id = ?", number):
            raise Missing(f"there is no match {number}")

    def add_review(self, number: int, game: int, review: Json) -> None:
        """Does nothing if the match was deleted while it was being judged."""
        statement = "INSERT OR REPLACE INTO reviews SELECT id, ?, ?, ? FROM matches WHERE id = ?"
        self._write(statement, game, review["players"], review, number)

    def review(self, number: int, game: int) -> Json | None:
        rows = self._read("SELECT review FROM reviews WHERE match = ? AND game = ?", number, game)
        return rows[0]["review"] if rows else None

    def review_totals(self, number: int) -> dict[int, list[Any]]:
        """Both players' totals in each game of a match that has been reviewed."""
        rows = self._read("SELECT game, players FROM reviews WHERE match = ?", number)
        return {row["game"]: row["players"] for row in rows}

    def add_drill(self, position: str, made: str, error: float) -> Json:
        """A position that is saved again is due at once."""
        again = "made = excluded.made, error = excluded.error, due = excluded.due, streak = 0"
        insert = "INSERT INTO drills (position, made, error, due) VALUES (?,?,?,?)"
        self._write(f"{insert} ON CONFLICT (position) DO UPDATE SET {again}", position, made, error, timestamp())
        return _only(self._read("SELECT * FROM drills WHERE position = ?", position), "such drill")

    def drill(self, number: int) -> Json:
        return _only(self._read("SELECT * FROM drills WHERE id = ?", number), f"drill {number}")

    def drills(self) -> list[Json]:
        """The one that is due first comes first."""
        return self._read("SELECT * FROM drills ORDER BY due, id")

    def update_drill(self, number: int, version: int, streak: int, due: str) -> None:
        statement = "UPDATE drills SET version = version + 1, streak = ?, due = ? WHERE id = ? AND version = ?"
        if not self._write(statement, streak, due, number, version):
            raise Stale("that drill has already been answered")

    def delete_drill(self, number: int) -> None:
        if not self._write("DELETE FROM drills WHERE id = ?", number):
            raise Missing(f"there is no drill {number}")


def _only(rows: list[Json], what: str) -> Json:
    if not rows:
        raise Missing(f"there is no {what}")
    return rows[0]
