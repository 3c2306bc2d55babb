"""Connects within a time limit, and refuses what is not ours."""

import logging
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import Any

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from xputriage.history.database import EMPTY, Access, DamagedError, Database, HistoryError, too_new
from xputriage.history.postgres import malformed
from xputriage.history.postgres.database import PostgresDatabase
from xputriage.history.postgres.deadline import Deadline
from xputriage.history.postgres.reasons import explain_failure, explain_refusal
from xputriage.history.postgres.schema import FORMATS_BEFORE, MIGRATIONS, SCHEMA
from xputriage.support.addresses import Server
from xputriage.support.text import fit_on_line

CONNECT_SECONDS = 10

# Otherwise Python prints psycopg's notes on a lost connection, beside our own warning.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


@contextmanager
def connect(server: Server, access: Access, seconds: float) -> Iterator[Database]:
    """Errors are raised without their causes, which could quote the address."""
    parameters, deadline, connection = _parameters(server), Deadline(seconds), None
    try:
        # Prepared statements would not survive a pool that hands out a connection per transaction.
        connection = deadline.call(
            lambda: psycopg.connect(autocommit=True, prepare_threshold=None, **parameters)
        )
        # Closing rolls back, and waits for nothing.
        with closing(connection), deadline.cutting(connection.fileno()):
            db = PostgresDatabase(connection, deadline.left)
            db.begin(writes=access != "read")
            _migrate(db, server, access)
            yield db
            db.run("COMMIT")
    except DamagedError as error:
        reason = f"is damaged ({fit_on_line(str(error), 100)}). Restore it from a backup."
        raise HistoryError(server, reason) from None
    except (psycopg.Error, TimeoutError, UnicodeError) as error:
        if isinstance(error, errors.LockNotAvailable):
            reason = f"another session kept it locked for up to {seconds:g} s. Try again later."
        elif deadline.has_struck or not deadline.left:
            reason = f"the server did not finish within {seconds:g} s. Check it, and the network."
        elif connection is None:
            reason = explain_refusal(error, parameters)
        elif isinstance(error, psycopg.Error):
            reason = explain_failure(error, parameters)
        else:
            raise
        raise HistoryError(server, reason) from None


def _parameters(server: Server) -> dict[str, Any]:
    try:
        given = conninfo_to_dict(server.url)
    except (psycopg.Error, ValueError):
        raise malformed() from None
    defaults = {
        "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT") or CONNECT_SECONDS,
        "fallback_application_name": "xputriage",
    }
    return {**defaults, **given, "client_encoding": "UTF8"}


def _migrate(db: Database, server: Server, access: Access) -> None:
    found = db.run(
        "SELECT relname::text FROM pg_namespace LEFT JOIN pg_class "
        "ON relnamespace = pg_namespace.oid WHERE nspname = ?",
        SCHEMA,
    )
    tables, done = {name for (name,) in found if name}, 0
    if "xputriage_format" in tables:
        # In full, so that a user who may not use the schema is told so.
        ((version,),) = db.run(f"SELECT coalesce(max(version), 0) FROM {SCHEMA}.xputriage_format")
        done = version - FORMATS_BEFORE
    if tables and done < 1:
        raise HistoryError(
            server,
            f"its schema '{SCHEMA}' is not an xputriage history, so it was left as it is. "
            "Name another database.",
        )
    if done > len(MIGRATIONS):
        raise too_new(server, FORMATS_BEFORE + done, FORMATS_BEFORE + len(MIGRATIONS))
    if not done and access != "create":
        raise HistoryError(server, EMPTY)
    if not found:
        db.run(f"CREATE SCHEMA {SCHEMA}")
    if done < len(MIGRATIONS):
        for statement in chain.from_iterable(MIGRATIONS[done:]):
            db.run(statement)
        db.run("UPDATE xputriage_format SET version = ?", FORMATS_BEFORE + len(MIGRATIONS))
