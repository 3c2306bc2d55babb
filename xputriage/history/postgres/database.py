"""The `Database` on an open PostgreSQL connection."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import psycopg

from xputriage.history.database import APPLICATION_ID
from xputriage.history.postgres.schema import SCHEMA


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
