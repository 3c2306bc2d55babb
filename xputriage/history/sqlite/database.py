"""The `Database` on an open SQLite connection."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any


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
