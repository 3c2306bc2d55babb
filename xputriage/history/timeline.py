"""The recorded results of each suite on each device, in the order in which they ran."""

import sqlite3
from dataclasses import dataclass, field
from functools import cached_property

from xputriage.history.record import Place
from xputriage.history.sqlite.schema import PASSED, storable, unpack_outcomes
from xputriage.model.history import PastRun

# How many runs the counts of failures and flips look back over. At most 255; see `flips`.
RECENT_RUNS = 30


@dataclass(eq=False)
class Result:
    """One suite on one device in one run. Its bulk is read when it is first needed."""

    db: sqlite3.Connection
    id: int
    run: PastRun
    # The run's position in time among all runs.
    order: int
    place: Place

    @cached_property
    def codes(self) -> bytes:
        query = "SELECT CAST(outcomes AS BLOB) FROM results WHERE id = ?"
        return unpack_outcomes(self.db.execute(query, (self.id,)).fetchone()[0])

    @cached_property
    def versions(self) -> dict[str, str]:
        query = "SELECT component, version FROM versions WHERE result = ?"
        return dict(self.db.execute(query, (self.id,)))

    def code(self, slot: int) -> int:
        return self.codes[slot] if slot < len(self.codes) else 0


@dataclass
class Series:
    """The results of one suite on one device, oldest first."""

    results: list[Result] = field(default_factory=list)
    _first_passes: dict[int, int] = field(default_factory=dict)

    def first_pass(self, slot: int) -> int:
        """Return the index of the first result in which the test passed, or one past the last."""
        if slot not in self._first_passes:
            passes = (i for i, result in enumerate(self.results) if result.code(slot) in PASSED)
            self._first_passes[slot] = next(passes, len(self.results))
        return self._first_passes[slot]


class Timeline:
    def __init__(self, db: sqlite3.Connection, until: int | None = None) -> None:
        """Load every run, or those that started no later than run number `until`."""
        self.db = db
        self.series: dict[Place, Series] = {}
        self.results: dict[int, Result] = {}
        orders: dict[int, int] = {}
        for result_id, number, started, commit, suite, device in db.execute(
            "SELECT id, number, started, commit_id, suite, device "
            "FROM runs JOIN results ON run = number ORDER BY started, number"
        ).fetchall():
            if until in orders and number != until:
                break
            order = orders.setdefault(number, len(orders))
            run = PastRun(number, started, commit, device)
            result = self.results[result_id] = Result(db, result_id, run, order, (suite, device))
            self.series.setdefault(result.place, Series()).results.append(result)
        self.runs = len(orders)

    def appearances(self, group_id: str) -> dict[Result, bytes]:
        """Return the results in which a cause appeared, each with its tests' packed slots."""
        rows = self.db.execute(
            "SELECT result, CAST(slots AS BLOB) FROM causes JOIN appearances ON cause = id "
            "WHERE group_id = ?",
            (storable(group_id),),
        )
        return {self.results[result]: slots for result, slots in rows if result in self.results}
