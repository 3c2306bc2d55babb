"""The `Store` on an open SQLite connection."""

import sqlite3
import zlib
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from xputriage.history.encoding import inflated, storable
from xputriage.history.store import ResultRow, Sighting
from xputriage.model.history import PastRun
from xputriage.model.ids import NodeId
from xputriage.model.platform import Platform
from xputriage.model.results import Totals

_OF_SUITE = "FROM scopes JOIN tests ON tests.scope = scopes.id WHERE suite = ?"


class SqliteStore:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.has_shrunk = False

    def _one(self, query: str, *values: object) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row and row[0]

    def _insert(self, table: str, **row: object) -> int:
        statement = f"INSERT INTO {table} ({', '.join(row)}) VALUES (?{', ?' * (len(row) - 1)})"
        return self._db.execute(statement, tuple(row.values())).lastrowid or 0

    def add_run(self, digest: str, commit: str, started: str, complete: bool) -> int:
        query = "SELECT commit_id, number FROM runs WHERE digest = ?"
        numbers: dict[str, int] = dict(self._db.execute(query, (digest,)))
        if commit in numbers or (numbers and not commit):
            return numbers.get(commit) or max(numbers.values())
        if "" in numbers:
            self._db.execute(
                "UPDATE runs SET commit_id = ? WHERE number = ?", (commit, numbers[""])
            )
            return numbers[""]
        return self._insert(
            "runs", digest=digest, commit_id=commit, started=started, complete=complete
        )

    def add_result(
        self, run: int, suite: str, on: Platform, totals: Totals, outcomes: bytes
    ) -> int:
        # Version 1 did not record the system that a log names.
        query = (
            "SELECT id FROM results WHERE run = ? AND suite = ? AND device = ? AND os IN (?, '')"
        )
        found = self._one(f"{query} ORDER BY os DESC", run, suite, on.device, on.os)
        counts = {"total": totals.total, "failures": totals.failed + totals.errors}
        place = {"run": run, "suite": suite, "device": on.device, "os": on.os}
        return found or self._insert("results", **place, **counts, outcomes=zlib.compress(outcomes))

    def add_versions(self, result: int, versions: Mapping[str, str]) -> None:
        rows = ((result, storable(name), storable(value)) for name, value in versions.items())
        self._db.executemany("INSERT OR IGNORE INTO versions VALUES (?, ?, ?)", rows)

    def set_sightings(self, result: int, sightings: Mapping[str, Sighting]) -> None:
        def tests(these: Mapping[str, Sighting]) -> dict[str, bytes]:
            return {cause: sighting.slots for cause, sighting in these.items()}

        if tests(sightings) == tests(self.sightings(result)):
            return
        self._db.execute("DELETE FROM appearances WHERE result = ?", (result,))
        self._db.executemany(
            "INSERT INTO causes (group_id, category, title) VALUES (?, ?, ?) ON CONFLICT "
            "(group_id) DO UPDATE SET category = excluded.category, title = excluded.title",
            ((cause, each.category, each.title) for cause, each in sightings.items()),
        )
        self._db.executemany(
            "INSERT INTO appearances VALUES ((SELECT id FROM causes WHERE group_id = ?), ?, ?, ?)",
            ((cause, result, each.slots, each.errors) for cause, each in sightings.items()),
        )

    def slots(self, suite: str, tests: Mapping[str, Collection[str]]) -> dict[str, dict[str, int]]:
        free = self._one(f"SELECT coalesce(max(slot) + 1, 0) {_OF_SUITE}", suite)
        found = {}
        for scope, names in tests.items():
            key = {"suite": suite, "scope": storable(scope)}
            owner = self._one("SELECT id FROM scopes WHERE suite = ? AND scope = ?", *key.values())
            owner = owner or self._insert("scopes", **key)
            known = dict(self._db.execute("SELECT name, slot FROM tests WHERE scope = ?", (owner,)))
            stored = list(map(storable, names))
            new = {name: slot for slot, name in enumerate(sorted(stored - known.keys()), free)}
            rows = ((owner, *test) for test in new.items())
            self._db.executemany("INSERT INTO tests VALUES (?, ?, ?)", rows)
            free += len(new)
            found[scope] = dict(zip(names, map((known | new).__getitem__, stored), strict=True))
        return found

    def delete(self, runs: Collection[int]) -> None:
        db, self.has_shrunk = self._db, True
        db.executemany("DELETE FROM runs WHERE number = ?", ((run,) for run in runs))
        db.execute("DELETE FROM results WHERE run NOT IN (SELECT number FROM runs)")
        for table in ("versions", "appearances"):
            db.execute(f"DELETE FROM {table} WHERE result NOT IN (SELECT id FROM results)")
        db.execute("DELETE FROM causes WHERE id NOT IN (SELECT cause FROM appearances)")
        for (suite,) in db.execute("SELECT DISTINCT suite FROM scopes").fetchall():
            merged = 0
            for (blob,) in db.execute("SELECT outcomes FROM results WHERE suite = ?", (suite,)):
                merged |= int.from_bytes(inflated(blob), "little")
            db.execute(
                "DELETE FROM tests WHERE scope IN (SELECT id FROM scopes WHERE suite = ?) "
                "AND hex(substr(?, slot + 1, 1)) IN ('', '00')",
                (suite, merged.to_bytes((merged.bit_length() + 7) // 8, "little")),
            )
        db.execute("DELETE FROM scopes WHERE id NOT IN (SELECT scope FROM tests)")

    def scopes(self, suite: str) -> list[str]:
        return [
            s for (s,) in self._db.execute("SELECT scope FROM scopes WHERE suite = ?", (suite,))
        ]

    def tests(self, suite: str, slots: Collection[int]) -> dict[int, NodeId]:
        listed = ",".join(f"{slot:d}" for slot in slots)
        query = f"SELECT slot, scopes.scope, name {_OF_SUITE} AND slot IN ({listed})"
        return {slot: NodeId(*test) for slot, *test in self._db.execute(query, (suite,))}

    def results(self) -> Sequence[ResultRow]:
        rows = self._db.execute(
            "SELECT id, number, started, commit_id, device, os, suite, total, failures, complete "
            "FROM runs JOIN results ON run = number ORDER BY started, number, id"
        )
        return [ResultRow(row[0], PastRun(*row[1:6]), *row[6:]) for row in rows]

    def outcomes(self, result: int) -> bytes:
        return inflated(self._one("SELECT outcomes FROM results WHERE id = ?", result))

    def versions(self, result: int) -> dict[str, str]:
        query = "SELECT component, version FROM versions WHERE result = ?"
        return dict(self._db.execute(query, (result,)))

    def sightings(self, result: int) -> dict[str, Sighting]:
        rows = self._db.execute(
            "SELECT group_id, category, title, slots, errors "
            "FROM appearances JOIN causes ON cause = id WHERE result = ?",
            (result,),
        )
        return {cause: Sighting(*sighting) for cause, *sighting in rows}
