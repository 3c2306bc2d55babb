"""Reads and writes the rows of a history, in either database. Other modules interpret them."""

import os
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

from xputriage.history.database import (
    Access,
    Database,
    HistoryError,
    MalformedAddressError,
    make_placeholders,
)
from xputriage.history.encoding import decompress, list_used_slots, make_storable
from xputriage.model.history import BranchRef, PastRun
from xputriage.model.ids import NodeId
from xputriage.model.platform import Platform
from xputriage.model.results import FAILING, PASSING, Outcome
from xputriage.util.addresses import Location, Server

# The byte that a result holds for each test. Stored histories depend on these values: never
# change or reuse one. Where a run has two outcomes of one test, the greater code is kept.
NO_RESULT = 0
CODES: Mapping[Outcome, int] = {
    "skipped": 1,
    "xfailed": 2,
    "passed": 3,
    "flaky": 4,
    "error": 5,
    "failed": 6,
}
# Failed on a device that was lost or unhealthy, which says nothing of the test itself.
FOLLOW_ON = 7

PASSED = frozenset(CODES[outcome] for outcome in PASSING)
FAILED = frozenset(CODES[outcome] for outcome in FAILING)
RAN = PASSED | FAILED

# A run's `complete` is 0 if results were missing, 1 if none were known to be, and this if each
# suite also showed that it ran to its end.
FINISHED = 2

_TIMEOUT_VARIABLE = "XPUTRIAGE_HISTORY_TIMEOUT"
_DEFAULT_SECONDS = 120.0
_MAX_SECONDS = 86_400
# Old SQLite takes 999 values in one statement.
_MAX_VALUES = 900
_FROM_SUITE_TESTS = "FROM scopes JOIN tests ON tests.scope = scopes.id WHERE suite = ?"


class RunRow(NamedTuple):
    """One recorded run."""

    digest: str
    commit: str
    started: str
    complete: int
    branch_ref: BranchRef


class ResultRow(NamedTuple):
    """One suite on one platform in one run."""

    id: int
    run: PastRun
    suite: str
    tests: int
    failures: int
    complete: int
    branch_ref: BranchRef


class Appearance(NamedTuple):
    """One cause in one result. Its tests' slots, and some of their errors, are packed."""

    category: str
    title: str
    slots: bytes
    errors: bytes


@contextmanager
def open_store(location: Location, access: Access) -> Iterator["Store"]:
    """Open a history for one transaction. Raise `HistoryError` if it cannot be used."""
    with _connect(location, access) as db:
        yield Store(db)


def _connect(location: Location, access: Access) -> AbstractContextManager[Database]:
    seconds = get_time_limit(location)
    if not isinstance(location, Server):
        from xputriage.history.sqlite import connect_to_file

        return connect_to_file(location, access, seconds)
    if location.place is None:
        raise MalformedAddressError
    try:
        from xputriage.history.postgres import connect_to_server
    except ImportError:
        raise HistoryError(
            location,
            "needs psycopg. Install xputriage with its extra, as 'xputriage[postgres]', "
            "or run: pip install 'psycopg[binary]'.",
        ) from None
    return connect_to_server(location, access, seconds)


def get_time_limit(location: Location) -> float:
    """Return the seconds to wait for a file's lock, or to spend on one connection to a server."""
    try:
        seconds = float(os.environ.get(_TIMEOUT_VARIABLE) or _DEFAULT_SECONDS)
    except ValueError:
        seconds = 0
    if not 0 < seconds <= _MAX_SECONDS:
        raise HistoryError(
            location, f"{_TIMEOUT_VARIABLE} must be seconds, from 1 to {_MAX_SECONDS}."
        )
    return seconds


class Store:
    """One transaction. Each statement is a trip to a server, so none is made for each test."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def _execute_in(self, statement: str, members: Iterable[object], *values: object) -> list[Any]:
        """Run a statement that ends in `IN`, for any number of members."""
        all_members = list(members)
        rows = []
        for start in range(0, len(all_members), _MAX_VALUES):
            batch = all_members[start : start + _MAX_VALUES]
            placeholders = make_placeholders(len(batch))
            rows += self._db.execute(f"{statement} {placeholders}", *values, *batch)
        return rows

    # Reading

    def load_runs(self) -> dict[int, RunRow]:
        """Return all runs by their numbers, in the order of recording."""
        rows = self._db.execute(
            "SELECT number, digest, commit_id, started, complete, project, branch, base "
            "FROM runs ORDER BY number"
        )
        return {
            number: RunRow(digest, commit, started, complete, BranchRef(*ref))
            for number, digest, commit, started, complete, *ref in rows
        }

    def load_results(self) -> Sequence[ResultRow]:
        """Return all results, in the order in which their runs started."""
        rows = self._db.execute(
            "SELECT id, suite, total, failures, complete, project, branch, base, "
            "number, started, commit_id, device, os "
            "FROM runs JOIN results ON run = number ORDER BY started, number, id"
        )
        results = []
        for result_id, suite, tests, failures, complete, project, branch, base, *run in rows:
            ref = BranchRef(project, branch, base)
            results.append(
                ResultRow(result_id, PastRun(*run), suite, tests, failures, complete, ref)
            )
        return results

    def load_scopes(self, suite: str) -> dict[str, int]:
        """Return the id of each file and class of a suite."""
        return dict(self._db.execute("SELECT scope, id FROM scopes WHERE suite = ?", suite))

    def load_tests(self, suite: str, slots: Collection[int] | None = None) -> dict[int, NodeId]:
        """Return the test in each of these slots, or in all."""
        query = f"SELECT slot, scopes.scope, name {_FROM_SUITE_TESTS}"
        if slots is None:
            rows = self._db.execute(query, suite)
        elif len(slots) <= _MAX_VALUES:
            rows = self._execute_in(f"{query} AND slot IN", slots, suite)
        else:
            rows = [row for row in self._db.execute(query, suite) if row[0] in slots]
        return {slot: NodeId(scope, name) for slot, scope, name in rows}

    def find_tests_by_name(self, name: str) -> list[tuple[str, int, NodeId]]:
        """Return the suite, slot and id of each test that has this name, with any parameters."""
        name = make_storable(name)
        prefix = f"{name}["
        rows = self._db.execute(
            "SELECT suite, slot, scopes.scope, name FROM scopes JOIN tests ON tests.scope = id "
            "WHERE name = ? OR substr(name, 1, ?) = ?",
            name,
            len(prefix),
            prefix,
        )
        return [(suite, slot, NodeId(*test)) for suite, slot, *test in rows]

    def load_outcomes(self, result_ids: Collection[int]) -> dict[int, bytes]:
        """Return each result's outcome codes, still compressed."""
        return dict(self._execute_in("SELECT id, outcomes FROM results WHERE id IN", result_ids))

    def load_versions(self, result_ids: Collection[int]) -> dict[int, dict[str, str]]:
        """Return each result's versions by component."""
        versions: dict[int, dict[str, str]] = {result_id: {} for result_id in result_ids}
        rows = self._execute_in("SELECT * FROM versions WHERE result IN", result_ids)
        for result_id, component, version in rows:
            versions[result_id][component] = version
        return versions

    def load_appearances(self, result_ids: Collection[int]) -> dict[int, dict[str, Appearance]]:
        """Return each result's causes by their ids."""
        appearances: dict[int, dict[str, Appearance]] = {result_id: {} for result_id in result_ids}
        rows = self._execute_in(
            "SELECT group_id, result, category, title, slots, errors "
            "FROM appearances JOIN causes ON cause = id WHERE result IN",
            result_ids,
        )
        for cause, result_id, *fields in sorted(rows):
            appearances[result_id][cause] = Appearance(*fields)
        return appearances

    def find_result_ids(self, causes: Iterable[str]) -> list[tuple[str, int]]:
        """Pair each cause's id with the id of each result that has it."""
        return self._execute_in(
            "SELECT group_id, result FROM appearances JOIN causes ON cause = id WHERE group_id IN",
            causes,
        )

    # Writing

    def add_run(self, run: RunRow) -> int:
        """Return the run's number, and add the run unless it is there.

        A commit, project or branch that one side leaves out does not make it another run.
        """
        rows = self._db.execute(
            "SELECT commit_id, number, project, branch, base FROM runs WHERE digest = ? "
            "ORDER BY number",
            run.digest,
        )
        number_by_commit: dict[str, int] = {}
        for commit, number, *ref in rows:
            if run.branch_ref.may_be(BranchRef(*ref)):
                number_by_commit[commit] = number
        if run.commit in number_by_commit:
            return number_by_commit[run.commit]
        if number_by_commit and not run.commit:
            return max(number_by_commit.values())
        if "" in number_by_commit:
            statement = "UPDATE runs SET commit_id = ? WHERE number = ?"
            self._db.execute(statement, run.commit, number_by_commit[""])
            return number_by_commit[""]
        row = {
            "digest": run.digest,
            "commit_id": run.commit,
            "started": run.started,
            "complete": int(run.complete),
            "project": run.branch_ref.project,
            "branch": run.branch_ref.branch,
            "base": run.branch_ref.base,
        }
        return self._db.insert("runs", "number", row)

    def mark_finished(self, run: int) -> None:
        """Record that each suite of the run showed that it ran to its end."""
        self._db.execute("UPDATE runs SET complete = ? WHERE number = ?", FINISHED, run)

    def add_result(
        self, run: int, suite: str, platform: Platform, tests: int, failures: int, codes: bytes
    ) -> int:
        """Return the result's id, and add the result unless it is there."""
        # Format 1 did not record the system that a log names.
        existing = self._db.execute(
            "SELECT id FROM results WHERE run = ? AND suite = ? AND device = ? AND os IN (?, '') "
            "ORDER BY os DESC",
            run,
            suite,
            platform.device,
            platform.os,
        )
        if existing:
            return int(existing[0][0])
        row = {
            "run": run,
            "suite": suite,
            "device": platform.device,
            "os": platform.os,
            "total": tests,
            "failures": failures,
            "outcomes": zlib.compress(codes),
        }
        return self._db.insert("results", "id", row)

    def add_versions(self, result_id: int, versions: Mapping[str, str]) -> None:
        """Add the versions of the components that the result has none for."""
        rows = [
            (result_id, make_storable(component), make_storable(version))
            for component, version in versions.items()
        ]
        self._db.execute_many("INSERT INTO versions VALUES (?, ?, ?) ON CONFLICT DO NOTHING", rows)

    def set_appearances(
        self, result_id: int, appearances: Mapping[str, Appearance], update_titles: bool
    ) -> None:
        """Replace a result's causes. Other rules may group a run anew, and the latest stands."""
        stored = self.load_appearances([result_id])[result_id]
        stored_slots = {cause: appearance.slots for cause, appearance in stored.items()}
        new_slots = {cause: appearance.slots for cause, appearance in appearances.items()}
        if new_slots == stored_slots:
            return
        on_conflict = "NOTHING"
        if update_titles:
            on_conflict = "UPDATE SET category = excluded.category, title = excluded.title"
        self._db.execute("DELETE FROM appearances WHERE result = ?", result_id)
        self._db.execute_many(
            "INSERT INTO causes (group_id, category, title) VALUES (?, ?, ?) "
            f"ON CONFLICT (group_id) DO {on_conflict}",
            [(cause, row.category, row.title) for cause, row in appearances.items()],
        )
        self._db.execute_many(
            "INSERT INTO appearances VALUES ((SELECT id FROM causes WHERE group_id = ?), ?, ?, ?)",
            [(cause, result_id, row.slots, row.errors) for cause, row in appearances.items()],
        )

    def assign_slots(
        self, suite: str, tests: Mapping[str, Collection[str]]
    ) -> dict[str, dict[str, int]]:
        """Return the slot of each name in each scope. New tests get the next free ones."""
        scope_ids = self._add_scopes(suite, tests)
        stored: dict[int, dict[str, int]] = {scope_id: {} for scope_id in scope_ids.values()}
        for scope_id, name, slot in self._execute_in("SELECT * FROM tests WHERE scope IN", stored):
            stored[scope_id][name] = slot

        assigned = {}
        new_rows: list[tuple[int, str, int]] = []
        next_slot = 0
        for scope, names in tests.items():
            scope_id = scope_ids[scope]
            slots = stored[scope_id]
            stored_names = list(map(make_storable, names))
            for name in sorted(stored_names - slots.keys()):
                # Asking reads all of the suite's tests, and most nights have no new one.
                if not new_rows:
                    next_slot = self._find_free_slot(suite)
                slots[name] = next_slot
                new_rows.append((scope_id, name, next_slot))
                next_slot += 1
            assigned[scope] = dict(zip(names, map(slots.__getitem__, stored_names), strict=True))
        if new_rows:
            self._db.insert_many("tests", new_rows)
        return assigned

    def _add_scopes(self, suite: str, scopes: Collection[str]) -> dict[str, int]:
        """Return the id of each scope, and add those that are new."""
        ids = self.load_scopes(suite)
        stored_scopes = dict.fromkeys(map(make_storable, scopes))
        new_rows = [(suite, scope) for scope in stored_scopes if scope not in ids]
        if new_rows:
            self._db.execute_many("INSERT INTO scopes (suite, scope) VALUES (?, ?)", new_rows)
            ids = self.load_scopes(suite)
        return {scope: ids[make_storable(scope)] for scope in scopes}

    def _find_free_slot(self, suite: str) -> int:
        rows = self._db.execute(f"SELECT coalesce(max(slot) + 1, 0) {_FROM_SUITE_TESTS}", suite)
        return int(rows[0][0])

    def stop_writing(self) -> bool:
        """Let other writers go on if the database can, and return whether that committed."""
        return self._db.stop_writing()

    # Deleting

    def delete_runs(self, runs: Collection[int]) -> None:
        """Delete runs, and the tests and causes that only they had."""
        suite_by_result = dict(self._execute_in("SELECT id, suite FROM results WHERE run IN", runs))
        self._execute_in("DELETE FROM versions WHERE result IN", suite_by_result)
        self._execute_in("DELETE FROM appearances WHERE result IN", suite_by_result)
        self._execute_in("DELETE FROM results WHERE id IN", suite_by_result)
        self._execute_in("DELETE FROM runs WHERE number IN", runs)
        for suite in set(suite_by_result.values()):
            self._delete_unused_tests(suite)
        self._db.execute(
            "DELETE FROM causes "
            "WHERE NOT EXISTS (SELECT 1 FROM appearances WHERE cause = causes.id)"
        )
        self._db.execute(
            "DELETE FROM scopes "
            "WHERE NOT EXISTS (SELECT 1 FROM tests WHERE tests.scope = scopes.id)"
        )
        self._db.reclaim_space()

    def _delete_unused_tests(self, suite: str) -> None:
        rows = self._db.execute("SELECT outcomes FROM results WHERE suite = ?", suite)
        used = set(list_used_slots(decompress(blob) for (blob,) in rows))
        unused_by_scope = defaultdict(list)
        for scope_id, slot in self._db.execute(f"SELECT id, slot {_FROM_SUITE_TESTS}", suite):
            if slot not in used:
                unused_by_scope[scope_id].append(slot)
        for scope_id, slots in unused_by_scope.items():
            self._execute_in("DELETE FROM tests WHERE scope = ? AND slot IN", slots, scope_id)
