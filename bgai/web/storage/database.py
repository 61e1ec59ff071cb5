"""The SQLite file: its schema, opening it, and keeping every hand off one that is damaged."""

import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

from bgai.errors import BgaiError

SCHEMA_VERSION = 1
JSON_COLUMNS = {"matches": ("summary", "details", "record"), "reviews": ("players", "review")}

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
_COMPANIONS = ("-wal", "-shm", "-journal")


class StoreError(BgaiError):
    """The database cannot be opened, read or written."""


class DamagedError(StoreError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(
            f"the saved matches in {path} are damaged ({' '.join(str(cause).split())[:100]}), so the file is left as "
            "it is. Put a backup in its place, or run `bgai serve --fresh` to keep it under another name and start anew"
        )


def is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or isinstance(error, ValueError)


def connect(path: Path) -> sqlite3.Connection:
    """Nothing is written until the whole file has been found sound."""
    path.parent.mkdir(parents=True, exist_ok=True)
    check(path)
    database = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
    database.row_factory, database.text_factory = sqlite3.Row, bytes.decode
    with database:
        database.execute("BEGIN IMMEDIATE")
        if not database.execute("PRAGMA user_version").fetchone()[0]:
            for statement in (*_SCHEMA, f"PRAGMA user_version = {SCHEMA_VERSION}"):
                database.execute(statement)
    for setting in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
        database.execute(f"PRAGMA {setting}")
    return database


def reader(path: Path) -> sqlite3.Connection:
    """A connection that cannot write. Unless there is a log to read, it leaves no files of its own either."""
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    return sqlite3.connect(f"{path.resolve().as_uri()}?{mode}", uri=True, timeout=30)


def check(path: Path) -> None:
    if not path.exists():
        return
    try:
        with closing(reader(path)) as database:
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > SCHEMA_VERSION:
                raise StoreError(f"{path} has schema version {version}, which is too new: upgrade bgai to open it")
            if database.execute("SELECT 1 FROM sqlite_master").fetchone() and not version:
                raise StoreError(f"{path} is another program's database: move it away")
            if version and (fault := _fault(database)):
                raise DamagedError(path, fault)
    except (sqlite3.Error, ValueError) as error:
        if is_damage(error) or str(error).startswith(("no such table", "no such column")):
            raise DamagedError(path, error) from error
        raise StoreError(f"cannot use the saved matches in {path}: {error}") from error


def _fault(database: sqlite3.Connection) -> str | None:
    """SQLite checks its pages, but not the text in them."""
    if (verdict := database.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
        return verdict
    for table, columns in JSON_COLUMNS.items():
        # json_valid lets bytes pass that are not UTF-8, and all that we write is ASCII.
        sound = " AND ".join(f"json_valid({name}) AND {name} NOT GLOB '*[^ -~]*'" for name in columns)
        if database.execute(f"SELECT 1 FROM {table} WHERE NOT ({sound})").fetchone():
            return f"one of its {table} cannot be read"
    return None


def set_aside_if_damaged(path: Path) -> Path | None:
    """Where the file is now, if it had to move."""
    try:
        check(path)
    except DamagedError:
        kept = path.with_stem(f"{path.stem}-damaged-{datetime.now():%Y%m%d-%H%M%S}")
        for ending in (*_COMPANIONS, ""):
            if (part := Path(f"{path}{ending}")).exists():
                part.rename(f"{kept}{ending}")
        return kept
    return None
