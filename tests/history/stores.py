"""Reaches behind either store, and runs the `history` command."""

import json
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
from click.testing import CliRunner

from xputriage.cli import cli
from xputriage.history.database import APPLICATION_ID

TABLES = ("runs", "results", "versions", "scopes", "tests", "causes", "appearances")


def _connect(db):
    if isinstance(db, Path):
        db.parent.mkdir(exist_ok=True)
        return closing(sqlite3.connect(db, isolation_level=None))
    return closing(psycopg.connect(db.url, autocommit=True, options="-c search_path=xputriage"))


def sql(db, *statements):
    """Return the rows of the last."""
    with _connect(db) as connection:
        cursor = [connection.execute(statement) for statement in statements][-1]
        return cursor.fetchall() if cursor.description else []


def restore(file, dump):
    with _connect(file) as connection:
        connection.executescript(dump.read_text(encoding="utf-8"))
    return file


def contents(db):
    """A file's bytes, or a server's rows."""
    if isinstance(db, Path):
        return db.read_bytes()
    return {table: sorted(sql(db, f"SELECT * FROM {table}")) for table in TABLES}


@contextmanager
def locked(db):
    """Hold the lock that a writer holds."""
    with _connect(db) as connection:
        is_file = isinstance(db, Path)
        connection.execute(
            "BEGIN IMMEDIATE" if is_file else f"SELECT pg_advisory_lock({APPLICATION_ID})"
        )
        yield


def history(*args, status=0):
    done = CliRunner().invoke(cli, ["history", *map(str, args)], env={"COLUMNS": "80"})
    assert done.exit_code == status, done.output
    return done.output


def listed(*args):
    return json.loads(history(*args, "--format", "json"))
