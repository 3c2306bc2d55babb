"""What the store needs of a database, and the errors that SQLite and PostgreSQL share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol

from xputriage.errors import XputriageError
from xputriage.util.addresses import Location, Server

Access = Literal["read", "change", "create"]
# "XPUT": in a file's header, and the name of a server's lock.
APPLICATION_ID = 0x58505554


class Database(Protocol):
    """One transaction, committed when its block ends without an error. Writers take turns.

    Statements are in the SQL that SQLite and PostgreSQL share, with `?` for each value.
    """

    def execute(self, statement: str, *values: object) -> list[Any]:
        """Run a statement, and return its rows if it has any."""

    def execute_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        """Run a statement once for each row of values."""

    def insert(self, table: str, key: str, row: Mapping[str, object]) -> int:
        """Add a row, and return the number that it got in its column `key`."""

    def insert_many(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        """Add one or more whole rows, in the quickest way."""

    def stop_writing(self) -> bool:
        """Commit if that lets other writers go on while we read, and return whether it did."""

    def reclaim_space(self) -> None:
        """Give back the space of deleted rows."""


def make_placeholders(count: int) -> str:
    """Return `(?, ?, ?)` for this many values."""
    return f"({', '.join('?' * count)})"


def make_insert(table: str, columns: Sequence[str]) -> str:
    """Return the statement that adds one row with these columns."""
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES {make_placeholders(len(columns))}"


class HistoryError(XputriageError):
    """A history cannot be used, or lacks what was asked for."""

    def __init__(self, location: Location, reason: str) -> None:
        super().__init__(f"{location}: {reason}")
        self.reason = reason


class EmptyHistoryError(HistoryError):
    """The database has no tables yet."""

    def __init__(self, location: Location) -> None:
        super().__init__(location, "is empty. Record a run first, with triage --history.")


class NewerFormatError(HistoryError):
    """A later release wrote the database."""

    def __init__(self, location: Location, version: int, readable: int) -> None:
        super().__init__(
            location,
            f"a newer xputriage wrote this history (format {version}; this release reads up to "
            f"{readable}), so it was left as it is. Upgrade xputriage.",
        )


class MalformedAddressError(HistoryError):
    """A server's address cannot be parsed. None of it is shown, as any part may be the password."""

    def __init__(self) -> None:
        super().__init__(
            Server(""),
            "not a usable address. Write postgresql://USER@HOST:PORT/DATABASE with libpq's "
            "parameters, and put the password in PGPASSWORD or percent-encode it (@ is %40).",
        )


class DamagedError(Exception):
    """Stored bytes fail their own check. The open connection turns this into a `HistoryError`."""
