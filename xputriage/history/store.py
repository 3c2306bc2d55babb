"""The rows of a history, in any database. All that they mean is worked out above this."""

import json
import os
import struct
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec

from xputriage.history.database import Access, DamagedError, Database, HistoryError
from xputriage.model.causes import Error
from xputriage.model.history import BranchRef, PastRun
from xputriage.model.ids import NodeId
from xputriage.model.platform import Platform
from xputriage.model.results import FAILING, PASSING, WEIGHTS
from xputriage.util.addresses import Location, Server
from xputriage.util.text import shorten

# JOINED history.encoding: How every store packs a run. Each test of a suite has a lasting number, its slot.

# A result has one of these bytes for each slot of its suite; 0 is no result.
CODES = WEIGHTS
# Failed after another test lost the device, which says nothing of the test itself.
FOLLOW_ON = 7
PASSED = frozenset(CODES[outcome] for outcome in PASSING)
FAILED = frozenset(CODES[outcome] for outcome in FAILING)
RAN = PASSED | FAILED
_MOST_BYTES = 1 << 26
# Of each cause in each result, enough is kept to recognise it under another id.
_MOST_ERRORS, _LONGEST_MESSAGE = 20, 4000


def storable(text: str) -> str:
    """Spell out lone surrogates, which UTF-8 cannot hold, and NUL, which PostgreSQL cannot."""
    if text.isascii() and "\0" not in text:
        return text
    return text.replace("\0", "\\x00").encode("utf-8", "backslashreplace").decode()


def inflated(blob: bytes) -> bytes:
    stream = zlib.decompressobj()
    try:
        data = stream.decompress(blob, _MOST_BYTES)
    except zlib.error as error:
        raise DamagedError(error) from error
    if not stream.eof:
        raise DamagedError("a run's data is cut short")
    return data


def pack_slots(slots: Collection[int]) -> bytes:
    return struct.pack(f"<{len(slots)}I", *sorted(slots))


def unpack_slots(blob: bytes) -> tuple[int, ...]:
    if len(blob) % 4:
        raise DamagedError("a cause's tests are cut short")
    return struct.unpack(f"<{len(blob) // 4}I", blob)


def as_stored(error: Error) -> Error:
    return replace(error, message=shorten(error.message, _LONGEST_MESSAGE), title="")


def pack_errors(errors: Mapping[int, Error]) -> bytes:
    kept = [(slot, as_stored(errors[slot])) for slot in sorted(errors)[:_MOST_ERRORS]]
    return zlib.compress(json.dumps(kept, default=msgspec.to_builtins).encode())


def moved_errors(blob: bytes, slots: Mapping[int, int]) -> bytes:
    """Put the same errors into other slots."""
    if not blob:
        return blob
    kept = [(slots[slot], error) for slot, error in json.loads(inflated(blob))]
    return zlib.compress(json.dumps(kept).encode())


def unpack_errors(blob: bytes) -> dict[int, Error]:
    return (
        dict(msgspec.convert(json.loads(inflated(blob)), list[tuple[int, Error]])) if blob else {}
    )


# JOINED history.store: The rows of a history, in any database. All that they mean is worked out above this.

TIMEOUT_VARIABLE = "XPUTRIAGE_HISTORY_TIMEOUT"
_DEFAULT_SECONDS, _MOST_SECONDS = 120.0, 86_400
_OF_SUITE = "FROM scopes JOIN tests ON tests.scope = scopes.id WHERE suite = ?"
# Old SQLite takes 999 values in one statement.
_MOST_VALUES = 900


# A run's `complete` is 0 if results were missing, 1 if none were known to be, and this if each
# suite also showed that it ran to its end.
FINISHED = 2


class RunRow(NamedTuple):
    digest: str
    commit: str
    started: str
    complete: int
    line: BranchRef


class ResultRow(NamedTuple):
    """One suite on one platform in one run."""

    id: int
    run: PastRun
    suite: str
    tests: int
    failures: int
    complete: int
    line: BranchRef


class Sighting(NamedTuple):
    """One cause in one result. Its tests' slots, and some of their errors, are packed."""

    category: str
    title: str
    slots: bytes
    errors: bytes


class Store:
    """One transaction. Each statement is a trip to a server, so none is made for each test."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def stop_writing(self) -> bool:
        """Let other writers go on if the database can. Return whether that committed."""
        return self._db.stop_writing()

    def _among(self, statement: str, wanted: Iterable[object], *values: object) -> list[Any]:
        """Run a statement that ends in `IN`."""
        rows, listed = [], list(wanted)
        for start in range(0, len(listed), _MOST_VALUES):
            part = listed[start : start + _MOST_VALUES]
            rows += self._db.run(f"{statement} (?{', ?' * (len(part) - 1)})", *values, *part)
        return rows

    def add_run(self, run: RunRow) -> int:
        """Find the run or add it. What was not given is no evidence of another run."""
        query = "SELECT commit_id, number, project, branch, base FROM runs WHERE digest = ?"
        numbers: dict[str, int] = {
            commit: number
            for commit, number, *line in self._db.run(f"{query} ORDER BY number", run.digest)
            if run.line.may_be(BranchRef(*line))
        }
        if run.commit in numbers or (numbers and not run.commit):
            return numbers.get(run.commit) or max(numbers.values())
        if "" in numbers:
            self._db.run("UPDATE runs SET commit_id = ? WHERE number = ?", run.commit, numbers[""])
            return numbers[""]
        row = {"digest": run.digest, "commit_id": run.commit, "started": run.started}
        return self._db.insert(
            "runs", "number", {**row, "complete": int(run.complete), **vars(run.line)}
        )

    def mark_finished(self, run: int) -> None:
        self._db.run("UPDATE runs SET complete = ? WHERE number = ?", FINISHED, run)

    def add_result(
        self, run: int, suite: str, on: Platform, tests: int, failures: int, outcomes: bytes
    ) -> int:
        """Find the result or add it."""
        # Version 1 did not record the system that a log names.
        query = (
            "SELECT id FROM results WHERE run = ? AND suite = ? AND device = ? AND os IN (?, '')"
        )
        if found := self._db.run(f"{query} ORDER BY os DESC", run, suite, on.device, on.os):
            return int(found[0][0])
        place = {"run": run, "suite": suite, "device": on.device, "os": on.os}
        held = {"total": tests, "failures": failures, "outcomes": zlib.compress(outcomes)}
        return self._db.insert("results", "id", place | held)

    def add_versions(self, result: int, versions: Mapping[str, str]) -> None:
        rows = ((result, storable(name), storable(value)) for name, value in versions.items())
        self._db.run_each("INSERT INTO versions VALUES (?, ?, ?) ON CONFLICT DO NOTHING", rows)

    def set_sightings(self, result: int, sightings: Mapping[str, Sighting], retitle: bool) -> None:
        """Other rules may group a run anew; the latest grouping stands."""

        def tests(these: Mapping[str, Sighting]) -> dict[str, bytes]:
            return {cause: sighting.slots for cause, sighting in these.items()}

        if tests(sightings) == tests(self.sightings([result])[result]):
            return
        self._db.run("DELETE FROM appearances WHERE result = ?", result)
        update = "UPDATE SET category = excluded.category, title = excluded.title"
        self._db.run_each(
            "INSERT INTO causes (group_id, category, title) VALUES (?, ?, ?) "
            f"ON CONFLICT (group_id) DO {update if retitle else 'NOTHING'}",
            ((cause, each.category, each.title) for cause, each in sightings.items()),
        )
        self._db.run_each(
            "INSERT INTO appearances VALUES ((SELECT id FROM causes WHERE group_id = ?), ?, ?, ?)",
            ((cause, result, each.slots, each.errors) for cause, each in sightings.items()),
        )

    def slots(self, suite: str, tests: Mapping[str, Collection[str]]) -> dict[str, dict[str, int]]:
        """Return the slot of each name in each scope. New tests get the next free ones."""
        owners = self.scopes(suite)
        if unseen := [s for s in dict.fromkeys(map(storable, tests)) if s not in owners]:
            statement = "INSERT INTO scopes (suite, scope) VALUES (?, ?)"
            self._db.run_each(statement, ((suite, scope) for scope in unseen))
            owners = self.scopes(suite)
        known: dict[int, dict[str, int]] = {owners[storable(scope)]: {} for scope in tests}
        for owner, name, slot in self._among("SELECT * FROM tests WHERE scope IN", known):
            known[owner][name] = slot
        found, added, free = {}, list[tuple[int, str, int]](), None
        for scope, names in tests.items():
            owner = owners[storable(scope)]
            stored, slots = list(map(storable, names)), known[owner]
            if new := sorted(stored - slots.keys()):
                if free is None:
                    query = f"SELECT coalesce(max(slot) + 1, 0) {_OF_SUITE}"
                    ((free,),) = self._db.run(query, suite)
                slots.update((name, slot) for slot, name in enumerate(new, free + len(added)))
                added += ((owner, name, slots[name]) for name in new)
            found[scope] = dict(zip(names, map(slots.__getitem__, stored), strict=True))
        if added:
            self._db.append("tests", added)
        return found

    def delete(self, runs: Collection[int]) -> None:
        """Delete runs, and the names that only they used."""
        doomed = self._among("SELECT id, suite FROM results WHERE run IN", runs)
        for table, column in (("versions", "result"), ("appearances", "result"), ("results", "id")):
            self._among(f"DELETE FROM {table} WHERE {column} IN", (row[0] for row in doomed))
        self._among("DELETE FROM runs WHERE number IN", runs)
        for suite in {suite for _, suite in doomed}:
            self._forget_unused_tests(suite)
        for table, users in (
            ("causes", "appearances WHERE cause = causes.id"),
            ("scopes", "tests WHERE tests.scope = scopes.id"),
        ):
            self._db.run(f"DELETE FROM {table} WHERE NOT EXISTS (SELECT 1 FROM {users})")
        self._db.reclaim_space()

    def _forget_unused_tests(self, suite: str) -> None:
        merged = 0
        for (blob,) in self._db.run("SELECT outcomes FROM results WHERE suite = ?", suite):
            merged |= int.from_bytes(inflated(blob), "little")
        used, unused = merged.to_bytes((merged.bit_length() + 7) // 8, "little"), defaultdict(list)
        for scope, slot in self._db.run(f"SELECT id, slot {_OF_SUITE}", suite):
            if slot >= len(used) or not used[slot]:
                unused[scope].append(slot)
        for scope, slots in unused.items():
            self._among("DELETE FROM tests WHERE scope = ? AND slot IN", slots, scope)

    def scopes(self, suite: str) -> dict[str, int]:
        return dict(self._db.run("SELECT scope, id FROM scopes WHERE suite = ?", suite))

    def tests(self, suite: str, slots: Collection[int] | None = None) -> dict[int, NodeId]:
        """Name these slots, or all."""
        query = f"SELECT slot, scopes.scope, name {_OF_SUITE}"
        if slots is not None and len(slots) <= _MOST_VALUES:
            rows = self._among(f"{query} AND slot IN", slots, suite)
        else:
            rows = self._db.run(query, suite)
        return {s: NodeId(scope, name) for s, scope, name in rows if slots is None or s in slots}

    def find_tests_by_name(self, name: str) -> list[tuple[str, int, NodeId]]:
        """Return the suite and slot of each test that has this name, with any parameters."""
        name = storable(name)
        rows = self._db.run(
            "SELECT suite, slot, scopes.scope, name FROM scopes JOIN tests ON tests.scope = id "
            "WHERE name = ? OR substr(name, 1, ?) = ?",
            *(name, len(name) + 1, f"{name}["),
        )
        return [(suite, slot, NodeId(*test)) for suite, slot, *test in rows]

    def runs(self) -> dict[int, RunRow]:
        """Return all runs by their numbers, in the order of recording."""
        rows = self._db.run(
            "SELECT number, digest, commit_id, started, complete, project, branch, base "
            "FROM runs ORDER BY number"
        )
        return {row[0]: RunRow._make((*row[1:5], BranchRef(*row[5:]))) for row in rows}

    def results(self) -> Sequence[ResultRow]:
        """Return all results, in the order in which their runs started."""
        rows = self._db.run(
            "SELECT id, number, started, commit_id, device, os, suite, total, failures, complete, "
            "project, branch, base FROM runs JOIN results ON run = number "
            "ORDER BY started, number, id"
        )
        return [
            ResultRow._make((r[0], PastRun(*r[1:6]), *r[6:10], BranchRef(*r[10:]))) for r in rows
        ]

    def outcomes(self, results: Collection[int]) -> dict[int, bytes]:
        """They are still compressed; see `inflated`."""
        return dict(self._among("SELECT id, outcomes FROM results WHERE id IN", results))

    def versions(self, results: Collection[int]) -> dict[int, dict[str, str]]:
        found: dict[int, dict[str, str]] = {result: {} for result in results}
        rows = self._among("SELECT * FROM versions WHERE result IN", results)
        for result, component, version in rows:
            found[result][component] = version
        return found

    def sightings(self, results: Collection[int]) -> dict[int, dict[str, Sighting]]:
        found: dict[int, dict[str, Sighting]] = {result: {} for result in results}
        rows = self._among(
            "SELECT group_id, result, category, title, slots, errors "
            "FROM appearances JOIN causes ON cause = id WHERE result IN",
            results,
        )
        for cause, result, *sighting in sorted(rows):
            found[result][cause] = Sighting(*sighting)
        return found

    def find_results_with(self, causes: Iterable[str]) -> list[tuple[str, int]]:
        """Pair each group id with each result that has it."""
        return self._among(
            "SELECT group_id, result FROM appearances JOIN causes ON cause = id WHERE group_id IN",
            causes,
        )


def time_limit(location: Location) -> float:
    """How long to wait for a file's lock, and how long one visit to a server may take."""
    try:
        seconds = float(os.environ.get(TIMEOUT_VARIABLE) or _DEFAULT_SECONDS)
    except ValueError:
        seconds = 0
    if not 0 < seconds <= _MOST_SECONDS:
        raise HistoryError(location, f"{TIMEOUT_VARIABLE} must be seconds, from 1 to 86400.")
    return seconds


@contextmanager
def open_store(location: Location, access: Access) -> Iterator[Store]:
    if isinstance(location, Server):
        from xputriage.history.postgres import connect_if_installed

        opened = connect_if_installed(location, access, time_limit(location))
    else:
        from xputriage.history.sqlite import connect

        opened = connect(location, access, time_limit(location))
    with opened as db:
        yield Store(db)
