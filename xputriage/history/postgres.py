"""A history on a PostgreSQL server: connects within a time limit, migrates, and explains errors.

This module needs psycopg, which is optional. No message of it may give a password away.
"""

import logging
import os
import re
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from xputriage.history.database import (
    APPLICATION_ID,
    Access,
    DamagedError,
    Database,
    EmptyHistoryError,
    HistoryError,
    MalformedAddressError,
    NewerFormatError,
    make_insert,
)
from xputriage.migrations.postgres import FORMATS_BEFORE, MIGRATIONS, SCHEMA
from xputriage.util.addresses import Server
from xputriage.util.text import fit_on_line

_Value = TypeVar("_Value")

_CONNECT_SECONDS = 10

_STATEMENT_FIXES: dict[type[psycopg.Error], str] = {
    errors.InsufficientPrivilege: f"Let the user create the schema '{SCHEMA}', or use its tables.",
    errors.ReadOnlySqlTransaction: "Name a server and a user that can write.",
    errors.UntranslatableCharacter: "Use a database whose encoding is UTF8.",
}
# A failed connection has no SQLSTATE, so these go by libpq's words. The first match counts.
_TLS_FIXES = {
    "does not match host name": "Put a name that the certificate has into the address.",
    "root certificate file|certificate verify failed": (
        "Set sslrootcert in the address, or PGSSLROOTCERT, to the file of the CA that signed "
        "the server's certificate, and check that neither has expired."
    ),
    "private key|client certificate|certificate file|certificate auth|alert .*(certificate| ca)": (
        "Set sslcert and sslkey to a client certificate that the server trusts and its key, "
        "with mode 0600. An encrypted key needs sslpassword."
    ),
    "does not support SSL": "Turn on ssl in the server's settings, or change sslmode.",
    "no encryption|SSL off": "Set sslmode=require, or allow this client in pg_hba.conf.",
    "SSL error|sslmode": "Check sslmode and the other ssl parameters, and the server's log.",
}
_MESSAGE_PREFIX = r"^(?:connection [a-z ]+: )?(?:connection to server .*? failed: )?(?:FATAL: +)?"
# psycopg lists these after its first line where a host has several addresses.
_CONNECTION_ATTEMPT = r"(?m)^- host: .*?, hostaddr: \S+: (connection .*)"
_WRONG_HOST = (
    r'server certificate for "[^"]*"(?: \(and \d+ other names?\))? does not match host name'
)

# Otherwise Python prints psycopg's notes on a lost connection, beside our own warning.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


@contextmanager
def connect_to_server(server: Server, access: Access, seconds: float) -> Iterator[Database]:
    """Connect for one transaction, which may take up to `seconds`.

    Errors are raised without their causes, which could quote the address.
    """
    parameters = _parse_address(server)
    deadline = _ServerDeadline(seconds)
    connection = None
    try:
        # Prepared statements would not survive a pool that hands out a connection per transaction.
        connection = deadline.call(
            partial(psycopg.connect, autocommit=True, prepare_threshold=None, **parameters)
        )
        # Closing rolls back, and waits for nothing.
        with closing(connection), deadline.watch_socket(connection.fileno()):
            db = PostgresDatabase(connection, deadline.seconds_left)
            db.begin(is_writer=access != "read")
            _migrate(db, server, access)
            yield db
            db.execute("COMMIT")
    except DamagedError as error:
        reason = f"is damaged ({fit_on_line(str(error), 100)}). Restore it from a backup."
        raise HistoryError(server, reason) from None
    except (psycopg.Error, TimeoutError, UnicodeError) as error:
        if isinstance(error, errors.LockNotAvailable):
            reason = f"another session kept it locked for up to {seconds:g} s. Try again later."
        elif deadline.has_expired:
            reason = f"the server did not finish within {seconds:g} s. Check it, and the network."
        elif connection is None:
            reason = _explain_connection_error(error, parameters)
        elif isinstance(error, psycopg.Error):
            reason = _explain_statement_error(error, parameters)
        else:
            raise
        raise HistoryError(server, reason) from None


def _parse_address(server: Server) -> dict[str, Any]:
    """Return libpq's parameters, with our defaults."""
    try:
        parameters = conninfo_to_dict(server.url)
    except (psycopg.Error, ValueError):
        raise MalformedAddressError from None
    defaults = {
        "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT") or _CONNECT_SECONDS,
        "fallback_application_name": "xputriage",
    }
    return {**defaults, **parameters, "client_encoding": "UTF8"}


def _migrate(db: Database, server: Server, access: Access) -> None:
    """Bring the schema to the latest format. Refuse one that is not a history."""
    # No row if there is no schema, and one NULL if it is empty.
    relations = db.execute(
        "SELECT relname::text FROM pg_namespace LEFT JOIN pg_class "
        "ON relnamespace = pg_namespace.oid WHERE nspname = ?",
        SCHEMA,
    )
    tables = {name for (name,) in relations if name}
    latest_version = FORMATS_BEFORE + len(MIGRATIONS)
    steps_done = 0
    if "xputriage_format" in tables:
        # Named with its schema, so that a user who may not use the schema is told so.
        rows = db.execute(f"SELECT coalesce(max(version), 0) FROM {SCHEMA}.xputriage_format")
        steps_done = rows[0][0] - FORMATS_BEFORE
    if tables and steps_done < 1:
        raise HistoryError(
            server,
            f"its schema '{SCHEMA}' is not an xputriage history, so it was left as it is. "
            "Name another database.",
        )
    if steps_done > len(MIGRATIONS):
        raise NewerFormatError(server, FORMATS_BEFORE + steps_done, latest_version)
    if not steps_done and access != "create":
        raise EmptyHistoryError(server)
    if not relations:
        db.execute(f"CREATE SCHEMA {SCHEMA}")
    if steps_done < len(MIGRATIONS):
        for statement in chain.from_iterable(MIGRATIONS[steps_done:]):
            db.execute(statement)
        db.execute("UPDATE xputriage_format SET version = ?", latest_version)


class PostgresDatabase:
    """The `Database` on an open PostgreSQL connection."""

    def __init__(self, connection: psycopg.Connection[Any], seconds: float) -> None:
        self._connection = connection
        self._seconds = seconds

    def begin(self, is_writer: bool) -> None:
        """Start a transaction. No setting or lock outlasts it, so a pool may share connections."""
        if is_writer:
            # It must see what was committed while it waited.
            isolation = "READ COMMITTED"
            # A runner that freezes with the lock loses it before the others give up.
            idle_seconds = self._seconds / 2
        else:
            isolation = "REPEATABLE READ READ ONLY"
            idle_seconds = self._seconds
        settings = {
            "search_path": SCHEMA,
            "jit": "off",
            "statement_timeout": _convert_to_timeout(self._seconds),
            # Early enough for the server's answer to beat our own deadline.
            "lock_timeout": _convert_to_timeout(0.9 * self._seconds),
            "idle_in_transaction_session_timeout": _convert_to_timeout(idle_seconds),
        }
        statements = [f"BEGIN ISOLATION LEVEL {isolation}"]
        statements += [f"SET LOCAL {name} = {value}" for name, value in settings.items()]
        self._connection.execute("; ".join(statements))
        if is_writer:
            self.execute(f"SELECT pg_advisory_xact_lock({APPLICATION_ID})")

    def execute(self, statement: str, *values: object) -> list[Any]:
        cursor = self._connection.execute(statement.replace("?", "%s"), values, binary=True)
        if not cursor.description:
            return []
        return cursor.fetchall()

    def execute_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.cursor().executemany(statement.replace("?", "%s"), rows)

    def insert(self, table: str, key: str, row: Mapping[str, object]) -> int:
        rows = self.execute(f"{make_insert(table, list(row))} RETURNING {key}", *row.values())
        return int(rows[0][0])

    def insert_many(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        with self._connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def stop_writing(self) -> bool:
        self.execute("COMMIT")
        self.begin(is_writer=False)
        return True

    def reclaim_space(self) -> None:
        """Leave it to the server's autovacuum."""


def _convert_to_timeout(seconds: float) -> int:
    """Return whole milliseconds, and never 0, which would turn the limit off."""
    return max(round(1000 * seconds), 1)


class _ServerDeadline:
    """Bounds the time spent on a server. The server's own limits work only while it is alive."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self._has_fired = False

    @property
    def seconds_left(self) -> float:
        return max(self._end - time.monotonic(), 0)

    @property
    def has_expired(self) -> bool:
        return self._has_fired or not self.seconds_left

    def call(self, function: Callable[[], _Value]) -> _Value:
        """Return the function's result, or raise `TimeoutError`.

        Nothing can interrupt the look-up of a host's name, so it runs in a thread that may be left.
        """
        future: Future[_Value] = Future()

        def run() -> None:
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=run, daemon=True).start()
        if not wait([future], self.seconds_left).done:
            self._has_fired = True
            raise TimeoutError
        return future.result()

    @contextmanager
    def watch_socket(self, descriptor: int) -> Iterator[None]:
        """Shut a socket down when the time is up, which fails whatever waits on it."""
        # A duplicate, as the number may be another file's once libpq has closed its own.
        with socket.socket(fileno=socket.dup(descriptor)) as duplicate:

            def shut_down() -> None:
                self._has_fired = True
                with suppress(OSError):
                    duplicate.shutdown(socket.SHUT_RDWR)

            timer = threading.Timer(self.seconds_left, shut_down)
            timer.daemon = True
            timer.start()
            try:
                yield
            finally:
                timer.cancel()
                timer.join()


def _explain_connection_error(error: Exception, parameters: Mapping[str, Any]) -> str:
    fix = "Check the address, the password and that the server runs."
    if not isinstance(error, psycopg.Error):
        return f"cannot connect (a name or password is not valid text). {fix}"
    messages = [str(error), *re.findall(_CONNECTION_ATTEMPT, str(error))]
    reasons = [_strip_quoted_values(message) for message in messages]
    # An address that got as far as TLS says more than one at which nothing listens.
    reason = next(filter(_find_tls_fix, reasons), reasons[0])
    fix = _find_tls_fix(reason) or fix
    return f"cannot connect ({_hide_passwords(reason, error, parameters)}). {fix}"


def _explain_statement_error(error: psycopg.Error, parameters: Mapping[str, Any]) -> str:
    reason = _strip_quoted_values(str(error))
    fix = _STATEMENT_FIXES.get(type(error), "Check the server's log.")
    return f"cannot be used ({_hide_passwords(reason, error, parameters)}). {fix}"


def _find_tls_fix(reason: str) -> str | None:
    for pattern, fix in _TLS_FIXES.items():
        if re.search(pattern, reason):
            return fix
    return None


def _strip_quoted_values(message: str) -> str:
    """Return a message's first line, without the values that it quotes from the address."""
    line = re.sub(_MESSAGE_PREFIX, "", message.partition("\n")[0])
    # The certificate's name comes from the server.
    wrong_host = re.match(_WRONG_HOST, line)
    if wrong_host:
        return wrong_host[0]
    # A mistyped separator puts the password into the user's name, or into another quoted value.
    return re.sub(r":? ?[\"'«»](?:.*[\"'«»]|.*)", "", line)


def _hide_passwords(reason: str, error: Exception, parameters: Mapping[str, Any]) -> str:
    """Return the reason, or only the error's type if the reason holds a password."""
    passwords = [value for name, value in parameters.items() if "password" in name]
    passwords.append(os.environ.get("PGPASSWORD"))
    if any(password and password in reason for password in passwords):
        return type(error).__name__
    return fit_on_line(reason, 150)
