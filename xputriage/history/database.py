"""What the store needs of a database, and how a database fails."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol

from xputriage.errors import XputriageError
from xputriage.util.addresses import Location

Access = Literal["read", "change", "create"]
# "XPUT": in a file's header, and the name of a server's lock.
APPLICATION_ID = 0x58505554
EMPTY = "is empty. Record a run first, with triage --history."


class HistoryError(XputriageError):
    def __init__(self, location: Location, reason: str) -> None:
        super().__init__(f"{location}: {reason}")
        self.reason = reason


class DamagedError(Exception):
    """Stored bytes fail their own check."""


def too_new(location: Location, found: int, readable: int) -> HistoryError:
    return HistoryError(
        location,
        f"a newer xputriage wrote this history (format {found}; this release reads up to "
        f"{readable}), so it was left as it is. Upgrade xputriage.",
    )


class Database(Protocol):
    """One transaction, committed when its block ends without an error. Writers take turns.

    Statements are in the SQL that SQLite and PostgreSQL share, with `?` for each value.
    """

    def run(self, statement: str, *values: object) -> list[Any]:
        """Return the rows, if it has any."""

    def run_each(self, statement: str, rows: Iterable[Sequence[object]]) -> None: ...

    def insert(self, table: str, key: str, row: Mapping[str, object]) -> int:
        """Return the number that the row got in its column `key`."""

    def append(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        """Add one or more whole rows, in the quickest way."""

    def stop_writing(self) -> bool:
        """Commit now if that lets other writers go on while we read, and say whether it did."""

    def reclaim_space(self) -> None:
        """Called after many rows were deleted."""
