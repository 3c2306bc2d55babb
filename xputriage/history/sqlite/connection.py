"""Opens the database, refuses what is not ours, and turns SQLite's errors into advice."""

import sqlite3
import struct
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.history.sqlite.schema import APPLICATION_ID, MIGRATIONS

LOCK_SECONDS = 120.0
_NOT_OURS = "not an xputriage history, so it was left as it is. Name another file."
_REPLACE_IT = "Restore it from a copy, or move it aside to start a new history."


class HistoryError(XputriageError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.reason = reason


@contextmanager
def connect(path: Path, create: bool = False) -> Iterator[sqlite3.Connection]:
    """Open a history at the current version.

    The journal is SQLite's default, not WAL, so the history at rest is one file that a CI cache
    can carry.
    """
    with explained_errors(path):
        if path.is_dir():
            raise HistoryError(path, "is a folder. Name a file, such as history.db.")
        # SQLite takes a file of one byte for an empty one, and would write over it.
        if path.is_file() and path.stat().st_size == 1:
            raise HistoryError(path, _NOT_OURS)
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.exists():
            raise HistoryError(path, "no such file. Record a run first, with triage --history.")
        # An absolute path cannot be taken for `:memory:` or a URI.
        opened = sqlite3.connect(path.absolute(), timeout=LOCK_SECONDS, isolation_level=None)
        with closing(opened) as db:
            _migrate(db, path, create)
            db.execute("PRAGMA foreign_keys = ON")
            yield db


@contextmanager
def explained_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HistoryError(path, f"cannot be opened ({error.strerror}). Check the path.") from error
    except (sqlite3.DatabaseError, zlib.error, struct.error) as error:
        raise HistoryError(path, _advice(error)) from error
    except (TypeError, ValueError, LookupError, AttributeError) as error:
        # SQLite keeps no checksums, so damage can surface as a value of the wrong kind.
        raise HistoryError(path, f"seems damaged ({error!r}). {_REPLACE_IT}") from error


@contextmanager
def transaction(db: sqlite3.Connection, write: bool = False) -> Iterator[None]:
    """See one state of the database throughout. Writers queue for the lock before they read."""
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with db:
        yield


def _migrate(db: sqlite3.Connection, path: Path, create: bool) -> None:
    with transaction(db):
        version = _version(db, path)
    if version == len(MIGRATIONS):
        return
    if not version and not create:
        raise HistoryError(path, "is empty. Record a run first, with triage --history.")
    with transaction(db, write=True):
        # Another process may have done it in the meantime.
        for step in MIGRATIONS[_version(db, path) :]:
            for statement in step:
                db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


def _version(db: sqlite3.Connection, path: Path) -> int:
    """Return the schema's version, which is 0 for a file that holds nothing yet."""
    application: int = db.execute("PRAGMA application_id").fetchone()[0]
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if application != APPLICATION_ID or version < 1:
        if application or version or db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise HistoryError(path, _NOT_OURS)
    elif version > len(MIGRATIONS):
        raise HistoryError(
            path,
            f"a newer xputriage wrote this history (format {version}; this release reads up to "
            f"{len(MIGRATIONS)}), so it was left as it is. Upgrade xputriage.",
        )
    return version


def _advice(error: Exception) -> str:
    # Python 3.10 does not expose SQLite's result codes.
    text = str(error)
    if "not a database" in text:
        return _NOT_OURS
    if "locked" in text:
        return f"another process kept it locked for {LOCK_SECONDS:g} s. Try again when that ends."
    if any(word in text for word in ("readonly", "unable to open", "disk is full", "disk I/O")):
        return (
            f"cannot be used ({text}). Check free space, and that it and its folder are writable."
        )
    return f"is damaged ({text}). {_REPLACE_IT}"
