"""The history store on a PostgreSQL server, through the optional psycopg."""

import logging
import os
import re
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from itertools import chain
from typing import Any, TypeVar

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict

from xputriage.history.database import (
    APPLICATION_ID,
    EMPTY,
    Access,
    DamagedError,
    Database,
    HistoryError,
    too_new,
)
from xputriage.migrations.postgres import FORMATS_BEFORE, MIGRATIONS, SCHEMA
from xputriage.util.addresses import Server
from xputriage.util.text import fit_on_line

# JOINED history.postgres.__init__: The history store on a PostgreSQL server, through the optional psycopg.


def connect_if_installed(
    server: Server, access: Access, seconds: float
) -> AbstractContextManager[Database]:
    if server.place is None:
        raise malformed()
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise HistoryError(
            server,
            "needs psycopg. Install xputriage with its extra, as 'xputriage[postgres]', "
            "or run: pip install 'psycopg[binary]'.",
        ) from None

    return connect(server, access, seconds)


def malformed() -> HistoryError:
    """No part of such an address is shown, as any part could be of the password."""
    return HistoryError(
        Server(""),
        "not a usable address. Write postgresql://USER@HOST:PORT/DATABASE with libpq's "
        "parameters, and put the password in PGPASSWORD or percent-encode it (@ is %40).",
    )


# JOINED history.postgres.database: The `Database` on an open PostgreSQL connection.


class PostgresDatabase:
    def __init__(self, connection: psycopg.Connection[Any], seconds: float) -> None:
        self._connection, self._seconds = connection, seconds

    def begin(self, writes: bool) -> None:
        """Nothing outlasts the transaction, so the connection may come from a pool."""
        # A writer must see what was committed while it waited. A reader sees one moment.
        mode = "READ COMMITTED" if writes else "REPEATABLE READ READ ONLY"
        limit = 1000 * self._seconds
        settings = {
            "search_path": SCHEMA,
            "jit": "off",
            "statement_timeout": round(limit) or 1,
            # Early enough for the server's answer to beat our own deadline.
            "lock_timeout": round(0.9 * limit) or 1,
            # A runner that freezes with the lock loses it before the others give up.
            "idle_in_transaction_session_timeout": round(limit / 2 if writes else limit) or 1,
        }
        statements = [f"BEGIN ISOLATION LEVEL {mode}"]
        statements += (f"SET LOCAL {name} = {value}" for name, value in settings.items())
        self._connection.execute("; ".join(statements))
        if writes:
            self.run(f"SELECT pg_advisory_xact_lock({APPLICATION_ID})")

    def run(self, statement: str, *values: object) -> list[Any]:
        cursor = self._connection.execute(statement.replace("?", "%s"), values, binary=True)
        return cursor.fetchall() if cursor.description else []

    def run_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._connection.cursor().executemany(statement.replace("?", "%s"), rows)

    def insert(self, table: str, key: str, row: Mapping[str, object]) -> int:
        statement = f"INSERT INTO {table} ({', '.join(row)}) VALUES (?{', ?' * (len(row) - 1)})"
        return int(self.run(f"{statement} RETURNING {key}", *row.values())[0][0])

    def append(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        with self._connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    def stop_writing(self) -> bool:
        self.run("COMMIT")
        self.begin(writes=False)
        return True

    def reclaim_space(self) -> None:
        """The server's autovacuum does."""


# JOINED history.postgres.deadline: Bounds the time spent on a server, whatever it does. Its own time limits need it to be alive.

_Value = TypeVar("_Value")


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self.has_struck = False

    @property
    def left(self) -> float:
        return max(self._end - time.monotonic(), 0)

    def call(self, function: Callable[[], _Value]) -> _Value:
        """Nothing can interrupt the look-up of a host's name, so a thread is left to it."""
        future: Future[_Value] = Future()

        def work() -> None:
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        if not wait([future], self.left).done:
            self.has_struck = True
            raise TimeoutError
        return future.result()

    @contextmanager
    def cutting(self, descriptor: int) -> Iterator[None]:
        """Shut a socket down when the time is up, which fails whatever waits on it."""
        # A copy, as the number may be another file's once libpq has closed its own.
        with socket.socket(fileno=socket.dup(descriptor)) as line:

            def cut() -> None:
                self.has_struck = True
                with suppress(OSError):
                    line.shutdown(socket.SHUT_RDWR)

            timer = threading.Timer(self.left, cut)
            timer.daemon = True
            timer.start()
            try:
                yield
            finally:
                timer.cancel()
                timer.join()


# JOINED history.postgres.reasons: Turns libpq's errors into a reason and a fix, which give no password away.

_PREAMBLE = r"^(?:connection [a-z ]+: )?(?:connection to server .*? failed: )?(?:FATAL: +)?"
_FIXES: dict[type[psycopg.Error], str] = {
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
# psycopg lists these after its first line where a host has several addresses.
_ATTEMPT = r"(?m)^- host: .*?, hostaddr: \S+: (connection .*)"
_WRONG_HOST = (
    r'server certificate for "[^"]*"(?: \(and \d+ other names?\))? does not match host name'
)


def explain_refusal(error: Exception, parameters: Mapping[str, Any]) -> str:
    """Say why no connection was made."""
    fix = "Check the address, the password and that the server runs."
    if not isinstance(error, psycopg.Error):
        return f"cannot connect (a name or password is not valid text). {fix}"
    reasons = [_unquote(text) for text in (str(error), *re.findall(_ATTEMPT, str(error)))]
    # An address that got as far as TLS says more than one at which nothing listens.
    reason = next(filter(_find_tls_fix, reasons), reasons[0])
    return f"cannot connect ({_screen(reason, error, parameters)}). {_find_tls_fix(reason) or fix}"


def explain_failure(error: psycopg.Error, parameters: Mapping[str, Any]) -> str:
    """Say why a statement failed."""
    fix = _FIXES.get(type(error), "Check the server's log.")
    return f"cannot be used ({_screen(_unquote(str(error)), error, parameters)}). {fix}"


def _find_tls_fix(reason: str) -> str | None:
    return next((fix for words, fix in _TLS_FIXES.items() if re.search(words, reason)), None)


def _unquote(message: str) -> str:
    """Return a message's first line, without the values that it quotes from the address."""
    line = re.sub(_PREAMBLE, "", message.partition("\n")[0])
    # The certificate's name comes from the server.
    if wrong_host := re.match(_WRONG_HOST, line):
        return wrong_host[0]
    # A mistyped separator puts the password into the user's name, or into another quoted value.
    return re.sub(r":? ?[\"'«»](?:.*[\"'«»]|.*)", "", line)


def _screen(reason: str, error: Exception, parameters: Mapping[str, Any]) -> str:
    """Return the reason, or only the error's type if it holds a password."""
    secrets = [value for name, value in parameters.items() if "password" in name]
    if any(secret and secret in reason for secret in (*secrets, os.environ.get("PGPASSWORD"))):
        return type(error).__name__
    return fit_on_line(reason, 150)


# JOINED history.postgres.connection: Connects within a time limit, and refuses what is not ours.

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
