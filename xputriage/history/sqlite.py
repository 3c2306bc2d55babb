"""The history store in one SQLite file."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from xputriage.errors import XputriageError
from xputriage.history.database import (
    APPLICATION_ID,
    EMPTY,
    Access,
    DamagedError,
    Database,
    HistoryError,
    too_new,
)
from xputriage.migrations.sqlite import MIGRATIONS
from xputriage.model.platform import detect_system
from xputriage.util.text import fit_on_line

# JOINED history.sqlite.database: The `Database` on an open SQLite connection.


class SqliteDatabase:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.has_shrunk = False

    def run(self, statement: str, *values: object) -> list[Any]:
        return self._db.execute(statement, values).fetchall()

    def run_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._db.executemany(statement, rows)

    def insert(self, table: str, key: str, row: Mapping[str, object]) -> int:
        statement = f"INSERT INTO {table} ({', '.join(row)}) VALUES (?{', ?' * (len(row) - 1)})"
        return self._db.execute(statement, tuple(row.values())).lastrowid or 0

    def append(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        self.run_each(f"INSERT INTO {table} VALUES (?{', ?' * (len(rows[0]) - 1)})", rows)

    def stop_writing(self) -> bool:
        # A reader keeps writers out too. And a file that turns out damaged is left as it was.
        return False

    def reclaim_space(self) -> None:
        self.has_shrunk = True


# JOINED history.sqlite.connection: Opens the database, refuses what is not ours, and turns SQLite's errors into advice.

_NOT_OURS = "not an xputriage history, so it was left as it is. Name another file."
_REPLACE_IT = "Restore it from a copy, or move it aside to start a new history."


@contextmanager
def connect(path: Path, access: Access, seconds: float) -> Iterator[Database]:
    """The journal is SQLite's default, not WAL, so a history at rest is one file for a CI cache."""
    try:
        _check_path(path, access)
        with _open(path, seconds) as db:
            # Writers queue for the lock before they read.
            db.execute("BEGIN" if access == "read" else "BEGIN IMMEDIATE")
            with db, _migrated(db, path, access) as current:
                database = SqliteDatabase(current)
                yield database
            if database.has_shrunk:
                db.execute("VACUUM")
    except XputriageError:
        raise
    except Exception as error:
        if reason := _why_unusable(path, error, seconds):
            raise HistoryError(path, reason) from error
        raise


def _check_path(path: Path, access: Access) -> None:
    if path.is_dir():
        raise HistoryError(path, "is a folder. Name a file, such as history.db.")
    # SQLite takes a file of one byte for an empty one, and would write over it.
    if path.is_file() and path.stat().st_size == 1:
        raise HistoryError(path, _NOT_OURS)
    if access == "create":
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.exists():
        raise HistoryError(path, "no such file. Record a run first, with triage --history.")


def _open(path: Path | None, seconds: float = 0) -> "closing[sqlite3.Connection]":
    # An absolute path cannot be taken for `:memory:` or a URI.
    name = path.absolute() if path else ":memory:"
    db = sqlite3.connect(name, timeout=seconds, isolation_level=None)
    db.create_function("system_of", 1, detect_system)
    return closing(db)


@contextmanager
def _migrated(db: sqlite3.Connection, path: Path, access: Access) -> Iterator[sqlite3.Connection]:
    """A reader migrates a copy, so the file may be read-only."""
    version = _version(db, path)
    if not version and access != "create":
        raise HistoryError(path, EMPTY)
    with _open(None) as copy:
        if version < len(MIGRATIONS):
            if access == "read":
                db.backup(copy)
                db = copy
            _apply(db, MIGRATIONS[version:])
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        yield db


def _apply(db: sqlite3.Connection, steps: Iterable[Iterable[str]]) -> None:
    for statement in chain.from_iterable(steps):
        db.execute(statement)


def _version(db: sqlite3.Connection, path: Path) -> int:
    """Return the schema's version, which is 0 for a file that holds nothing yet."""
    application: int = db.execute("PRAGMA application_id").fetchone()[0]
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if application != APPLICATION_ID or version < 1:
        if application or version or db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise HistoryError(path, _NOT_OURS)
    elif version > len(MIGRATIONS):
        raise too_new(path, version, len(MIGRATIONS))
    return version


def _why_unusable(path: Path, error: Exception, seconds: float) -> str:
    """Return nothing where the file and its disk are sound: then the error is a bug of ours."""
    if isinstance(error, OSError):
        return f"cannot be opened ({error.strerror}). Check the path."
    # Python 3.10 does not expose SQLite's result codes, only their fixed texts.
    text = str(error) if isinstance(error, sqlite3.Error) else ""
    if "not a database" in text:
        return _NOT_OURS
    if "locked" in text:
        return f"another process kept it locked for {seconds:g} s. Try again when that ends."
    if any(word in text for word in ("readonly", "unable to open", "disk is full", "disk I/O")):
        return (
            f"cannot be used ({text}). Check free space, and that it and its folder are writable."
        )
    try:
        damage = str(error) if isinstance(error, DamagedError) else next(_damage(path, seconds), "")
    except (sqlite3.DatabaseError, UnicodeDecodeError) as failure:
        damage = str(failure)
    return damage and f"is damaged ({fit_on_line(damage, 100)}). {_REPLACE_IT}"


def _damage(path: Path, seconds: float) -> Iterator[str]:
    """SQLite keeps no checksums, so damage can also be a value of the wrong type."""
    with _open(path, seconds) as db, _open(None) as sound:
        _apply(sound, MIGRATIONS[: _version(db, path)])
        yield from {found for (found,) in db.execute("PRAGMA integrity_check")} - {"ok"}
        for (table,) in sound.execute("SELECT name FROM sqlite_master WHERE type = 'table'"):
            for _, column, kind, *_ in sound.execute(f"PRAGMA table_info({table})"):
                values = db.execute(f"SELECT {column}, typeof({column}) FROM {table}")
                if kind and any(found != kind.lower() for _, found in values):
                    yield f"a value of {table}.{column} has the wrong type"
        yield from (
            f"a row of {row[0]} is orphaned" for row in db.execute("PRAGMA foreign_key_check")
        )
