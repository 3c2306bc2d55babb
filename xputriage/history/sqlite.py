"""A history in one SQLite file: opens and migrates it, and turns SQLite's errors into advice."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from xputriage.errors import XputriageError
from xputriage.history.database import (
    APPLICATION_ID,
    Access,
    DamagedError,
    Database,
    EmptyHistoryError,
    HistoryError,
    NewerFormatError,
    make_insert,
    make_placeholders,
)
from xputriage.migrations.sqlite import MIGRATIONS
from xputriage.model.platform import detect_system
from xputriage.util.text import fit_on_line

_NOT_A_HISTORY = "not an xputriage history, so it was left as it is. Name another file."
_DISK_ERRORS = ("readonly", "unable to open", "disk is full", "disk I/O")


class SqliteDatabase:
    """The `Database` on an open SQLite connection."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self.needs_vacuum = False

    def execute(self, statement: str, *values: object) -> list[Any]:
        return self._connection.execute(statement, values).fetchall()

    def execute_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.executemany(statement, rows)

    def insert(self, table: str, key: str, row: Mapping[str, object]) -> int:
        cursor = self._connection.execute(make_insert(table, list(row)), tuple(row.values()))
        return cursor.lastrowid or 0

    def insert_many(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        self.execute_many(f"INSERT INTO {table} VALUES {make_placeholders(len(rows[0]))}", rows)

    def stop_writing(self) -> bool:
        # A reader keeps writers out too. And a file that turns out damaged is left as it was.
        return False

    def reclaim_space(self) -> None:
        # VACUUM cannot run inside the transaction.
        self.needs_vacuum = True


@contextmanager
def connect_to_file(path: Path, access: Access, seconds: float) -> Iterator[Database]:
    """Open the file for one transaction, waiting up to `seconds` for its lock.

    The journal is SQLite's default, not WAL, so a history at rest is one file for a CI cache.
    """
    try:
        _prepare_path(path, access)
        with _open(path, seconds) as connection:
            if access == "read":
                connection.execute("BEGIN")
            else:
                # Writers queue for the lock before they read.
                connection.execute("BEGIN IMMEDIATE")
            with connection, _migrate(connection, path, access) as migrated:
                db = SqliteDatabase(migrated)
                yield db
            if db.needs_vacuum:
                connection.execute("VACUUM")
    except XputriageError:
        raise
    except Exception as error:
        reason = _explain_error(path, error, seconds)
        if not reason:
            raise
        raise HistoryError(path, reason) from error


def _prepare_path(path: Path, access: Access) -> None:
    if path.is_dir():
        raise HistoryError(path, "is a folder. Name a file, such as history.db.")
    # SQLite takes a file of one byte for an empty one, and would write over it.
    if path.is_file() and path.stat().st_size == 1:
        raise HistoryError(path, _NOT_A_HISTORY)
    if access == "create":
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.exists():
        raise HistoryError(path, "no such file. Record a run first, with triage --history.")


def _open(path: Path | None, seconds: float = 0) -> "closing[sqlite3.Connection]":
    """Open a file, or without one a database in memory."""
    name = ":memory:"
    if path:
        # An absolute path cannot be taken for `:memory:` or a URI.
        name = str(path.absolute())
    connection = sqlite3.connect(name, timeout=seconds, isolation_level=None)
    # A migration calls this function.
    connection.create_function("system_of", 1, detect_system)
    return closing(connection)


@contextmanager
def _migrate(
    connection: sqlite3.Connection, path: Path, access: Access
) -> Iterator[sqlite3.Connection]:
    """Yield the database in the latest format. A reader migrates a copy, and writes no file."""
    version = _read_version(connection, path)
    if not version and access != "create":
        raise EmptyHistoryError(path)
    with _open(None) as copy:
        if version < len(MIGRATIONS):
            if access == "read":
                connection.backup(copy)
                connection = copy
            _apply_migrations(connection, MIGRATIONS[version:])
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        yield connection


def _apply_migrations(connection: sqlite3.Connection, steps: Iterable[Iterable[str]]) -> None:
    for statement in chain.from_iterable(steps):
        connection.execute(statement)


def _read_version(connection: sqlite3.Connection, path: Path) -> int:
    """Return the format's version, or 0 for an empty file. Refuse any other program's file."""
    application: int = connection.execute("PRAGMA application_id").fetchone()[0]
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if application != APPLICATION_ID or version < 1:
        if application or version or connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise HistoryError(path, _NOT_A_HISTORY)
    elif version > len(MIGRATIONS):
        raise NewerFormatError(path, version, len(MIGRATIONS))
    return version


def _explain_error(path: Path, error: Exception, seconds: float) -> str:
    """Say what is wrong with the file or its disk. If nothing is, the error is a bug of ours."""
    if isinstance(error, OSError):
        return f"cannot be opened ({error.strerror}). Check the path."
    if isinstance(error, sqlite3.Error):
        # Python 3.10 does not expose SQLite's result codes, only their fixed texts.
        text = str(error)
        if "not a database" in text:
            return _NOT_A_HISTORY
        if "locked" in text:
            return f"another process kept it locked for {seconds:g} s. Try again when that ends."
        if any(words in text for words in _DISK_ERRORS):
            fix = "Check free space, and that it and its folder are writable."
            return f"cannot be used ({text}). {fix}"
    if isinstance(error, DamagedError):
        return _describe_damage(str(error))
    damage = _find_damage(path, seconds)
    if damage:
        return _describe_damage(damage)
    return ""


def _describe_damage(damage: str) -> str:
    fix = "Restore it from a copy, or move it aside to start a new history."
    return f"is damaged ({fit_on_line(damage, 100)}). {fix}"


def _find_damage(path: Path, seconds: float) -> str:
    """Describe the first damage in the file, or return nothing."""
    try:
        with _open(path, seconds) as connection:
            return next(_iter_damage(connection, _read_version(connection, path)), "")
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        return str(error)


def _iter_damage(connection: sqlite3.Connection, version: int) -> Iterator[str]:
    for (finding,) in connection.execute("PRAGMA integrity_check").fetchall():
        if finding != "ok":
            yield finding
    # SQLite keeps no checksums, so damage can also be a value of the wrong type.
    for table, column, expected_type in _list_columns(version):
        # Fetching the value too finds text that is not UTF-8.
        rows = connection.execute(f"SELECT {column}, typeof({column}) FROM {table}")
        if expected_type and any(actual_type != expected_type for _, actual_type in rows):
            yield f"a value of {table}.{column} has the wrong type"
    for table, *_ in connection.execute("PRAGMA foreign_key_check").fetchall():
        yield f"a row of {table} is orphaned"


def _list_columns(version: int) -> list[tuple[str, str, str]]:
    """Return the table, name and type of each column that this format has."""
    with _open(None) as empty:
        _apply_migrations(empty, MIGRATIONS[:version])
        return empty.execute(
            "SELECT t.name, c.name, lower(c.type) "
            "FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        ).fetchall()
