"""Matches, their reviews and drills, in SQLite. Every change is one transaction, on disk before it is answered."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from bgai.records.review.shapes import StoredReview, Totals
from bgai.web.refusals import Missing, Stale
from bgai.web.storage.database import JSON_COLUMNS, DamagedError, StoreError, connect, is_damage, reader

FILE_NAME = "matches.sqlite3"

_JSON_COLUMNS = {name for columns in JSON_COLUMNS.values() for name in columns}

Json = dict[str, Any]


def timestamp(later: timedelta = timedelta()) -> str:
    return (datetime.now(UTC) + later).isoformat(timespec="milliseconds")


class Store:
    """Threads may share one store, and servers one file."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self._damage: Exception | None = None
        with self._guarded():
            self._database = connect(path)

    def close(self) -> None:
        with self._lock, ExitStack() as stack:
            if self._damage:  # the last connection to close would copy the log into the file, unless it cannot write
                with suppress(sqlite3.Error):
                    stack.enter_context(closing(reader(self.path))).execute("PRAGMA user_version")
            self._database.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Once damage has shown itself, the file is not used again."""
        with self._lock:
            if self._damage:
                raise DamagedError(self.path, self._damage)
            try:
                yield
            except (sqlite3.Error, UnicodeDecodeError, json.JSONDecodeError) as error:
                if not is_damage(error):
                    raise StoreError(f"cannot use the saved matches in {self.path}: {error}") from error
                self._damage = error
                raise DamagedError(self.path, error) from error

    def _read(self, statement: str, *values: Any) -> list[Json]:
        with self._guarded():
            return [
                {name: json.loads(cell) if name in _JSON_COLUMNS else cell for name, cell in dict(row).items()}
                for row in self._database.execute(statement, values).fetchall()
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

    def update_summary(self, number: int, version: int, summary: Json) -> None:
        """For a match that has not itself changed."""
        self._write("UPDATE matches SET summary = ? WHERE id = ? AND version = ?", summary, number, version)

    def update_match(self, number: int, version: int, summary: Json, details: Json, record: Json) -> None:
        changes = "version = version + 1, updated = ?, summary = ?, details = ?, record = ?"
        values = (timestamp(), summary, details, record, number, version)
        if not self._write(f"UPDATE matches SET {changes} WHERE id = ? AND version = ?", *values):
            raise Stale("the match has moved on meanwhile, perhaps in another tab")

    def delete_match(self, number: int) -> None:
        if not self._write("DELETE FROM matches WHERE id = ?", number):
            raise Missing(f"there is no match {number}")

    def add_review(self, number: int, game: int, review: StoredReview) -> None:
        """Does nothing if the match was deleted while it was being judged."""
        statement = "INSERT OR REPLACE INTO reviews SELECT id, ?, ?, ? FROM matches WHERE id = ?"
        self._write(statement, game, review["players"], review, number)

    def review(self, number: int, game: int) -> StoredReview | None:
        rows = self._read("SELECT review FROM reviews WHERE match = ? AND game = ?", number, game)
        return rows[0]["review"] if rows else None

    def review_totals(self, number: int) -> dict[int, list[Totals]]:
        """Both players' totals in each game of a match that has been reviewed."""
        rows = self._read("SELECT game, players FROM reviews WHERE match = ?", number)
        return {row["game"]: row["players"] for row in rows}

    def add_drill(self, position: str, made: str, error: float) -> Json:
        """A position that is saved again keeps its progress. `new` says whether it was added."""
        insert = "INSERT OR IGNORE INTO drills (position, made, error, due) VALUES (?,?,?,?)"
        new = self._write(insert, position, made, error, timestamp())
        return _only(self._read("SELECT * FROM drills WHERE position = ?", position), "such drill") | {"new": new}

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
