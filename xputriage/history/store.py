"""What a history store is. It keeps rows; all that they mean is worked out above it."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from xputriage.errors import XputriageError
from xputriage.model.history import PastRun
from xputriage.model.ids import NodeId
from xputriage.model.platform import Platform
from xputriage.model.results import Totals

Access = Literal["read", "change", "create"]


class HistoryError(XputriageError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.reason = reason


class DamagedError(Exception):
    """Stored bytes fail their own check."""


class ResultRow(NamedTuple):
    """One suite on one platform in one run."""

    id: int
    run: PastRun
    suite: str
    tests: int
    failures: int
    complete: bool


class Sighting(NamedTuple):
    """One cause in one result. Its tests' slots, and some of their errors, are packed."""

    category: str
    title: str
    slots: bytes
    errors: bytes


class Store(Protocol):
    """One transaction. It is committed when the block that opened it ends without an error."""

    def add_run(self, digest: str, commit: str, started: str, complete: bool) -> int:
        """Find the run or add it. A commit that was not given is no evidence of another run."""

    def add_result(
        self, run: int, suite: str, on: Platform, totals: Totals, outcomes: bytes
    ) -> int:
        """Find the result or add it."""

    def add_versions(self, result: int, versions: Mapping[str, str]) -> None: ...

    def set_sightings(self, result: int, sightings: Mapping[str, Sighting]) -> None:
        """Other rules may group a run anew; the latest grouping stands."""

    def slots(self, suite: str, tests: Mapping[str, Collection[str]]) -> dict[str, dict[str, int]]:
        """Return the slot of each name in each scope. New tests get the next free ones."""

    def delete(self, runs: Collection[int]) -> None:
        """Delete runs, and the names that only they used."""

    def scopes(self, suite: str) -> list[str]: ...

    def tests(self, suite: str, slots: Collection[int]) -> dict[int, NodeId]: ...

    def results(self) -> Sequence[ResultRow]:
        """Return all results, in the order in which their runs started."""

    def outcomes(self, result: int) -> bytes: ...

    def versions(self, result: int) -> dict[str, str]: ...

    def sightings(self, result: int) -> dict[str, Sighting]: ...


def open_store(location: Path, access: Access) -> AbstractContextManager[Store]:
    from xputriage.history.sqlite.connection import connect

    return connect(location, access)
