"""Writes one run. The caller holds the transaction."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from xputriage.history.identity import commit_of, digest_of, merge_versions, started_at
from xputriage.history.slots import Slots
from xputriage.history.sqlite.schema import CODES, FOLLOW_ON, pack_outcomes, pack_slots, storable
from xputriage.model.causes import Failure, Group
from xputriage.model.report import Report
from xputriage.model.results import PASSING, Outcome, Suite, Totals, split_node_id

# A suite's name and its device. Folders are named anew every night, so they are merged.
Place = tuple[str, str]


@dataclass(frozen=True)
class Recorded:
    run: int
    # Where each failing test's outcomes are kept, by node id.
    slots: dict[Place, dict[str, int]]


def place_of(failure: Failure) -> Place:
    return storable(failure.suite), storable(failure.device)


def record(db: sqlite3.Connection, report: Report, commit: str) -> Recorded:
    run = _run(db, report, storable(commit or commit_of(report)))
    suites: dict[Place, list[Suite]] = defaultdict(list)
    for suite in report.suites:
        suites[storable(suite.name), storable(suite.device)].append(suite)
    # Each failing test, and whether all of its failures follow another test's.
    failing: dict[Place, dict[str, bool]] = defaultdict(dict)
    for failure in report.failures():
        tests = failing[place_of(failure)]
        tests[failure.id] = tests.get(failure.id, True) and failure.follows is not None
    results, slots = {}, {}
    for place in sorted({*suites, *failing}):
        slots[place] = _slots_of(db, place, failing[place])
        follows = {slot: failing[place][test_id] for test_id, slot in slots[place].items()}
        results[place] = _result(db, run, place, suites[place], follows)
    recorded = Recorded(run, slots)
    _store_causes(db, report.groups, recorded, results)
    return recorded


def _run(db: sqlite3.Connection, report: Report, commit: str) -> int:
    """Find the run or add it. A commit that was not given is no evidence of another run."""
    digest = digest_of(report)
    numbers: dict[str, int] = dict(
        db.execute("SELECT commit_id, number FROM runs WHERE digest = ?", (digest,))
    )
    if commit in numbers:
        return numbers[commit]
    if numbers and not commit:
        return max(numbers.values())
    if "" in numbers:
        db.execute("UPDATE runs SET commit_id = ? WHERE number = ?", (commit, numbers[""]))
        return numbers[""]
    complete = all(problem.step == "known" for problem in report.problems) and not any(
        suite.failures_only for suite in report.suites
    )
    return _insert(
        db,
        "INSERT INTO runs (digest, commit_id, started, complete) VALUES (?, ?, ?, ?)",
        (digest, commit, started_at(report), complete),
    )


def _result(
    db: sqlite3.Connection,
    run: int,
    place: Place,
    suites: Sequence[Suite],
    failing: Mapping[int, bool],
) -> int:
    query = "SELECT id FROM results WHERE run = ? AND suite = ? AND device = ?"
    if found := db.execute(query, (run, *place)).fetchone():
        return int(found[0])
    totals = Totals.of(suites)
    outcomes = pack_outcomes(_codes(Slots(db, place[0]), suites, failing))
    result = _insert(
        db,
        "INSERT INTO results (run, suite, device, total, failures, outcomes) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        (run, *place, totals.total, totals.failed + totals.errors, outcomes),
    )
    versions = merge_versions(suite.versions for suite in suites)
    db.executemany(
        "INSERT OR IGNORE INTO versions VALUES (?, ?, ?)",
        ((result, storable(name), storable(value)) for name, value in versions.items()),
    )
    return result


def _codes(slots: Slots, suites: Iterable[Suite], failing: Mapping[int, bool]) -> bytearray:
    codes = bytearray(slots.count)
    for slot, follows in failing.items():
        codes[slot] = FOLLOW_ON if follows else CODES["error"]
    for suite in suites:
        for scope, outcomes in (*suite.tests.items(), *_imported_modules(suite).items()):
            assigned = slots.assign(scope, outcomes)
            codes.extend(bytes(slots.count - len(codes)))
            for slot, outcome in zip(assigned, outcomes.values(), strict=True):
                codes[slot] = max(codes[slot], CODES[outcome])
    return codes


def _imported_modules(suite: Suite) -> dict[str, dict[str, Outcome]]:
    """Pass each module in which a test passed, so that an import error has a last good run."""
    return {
        scope.partition("::")[0]: {"": "passed"}
        for scope, outcomes in suite.tests.items()
        if scope and not PASSING.isdisjoint(outcomes.values())
    }


def _slots_of(db: sqlite3.Connection, place: Place, test_ids: Iterable[str]) -> dict[str, int]:
    by_scope: dict[str, dict[str, str]] = defaultdict(dict)
    for test_id in sorted(test_ids):
        scope, name = split_node_id(test_id)
        by_scope[scope][test_id] = name
    slots = Slots(db, place[0])
    found: dict[str, int] = {}
    for scope, names in by_scope.items():
        found.update(zip(names, slots.assign(scope, names.values()), strict=True))
    return found


def _store_causes(
    db: sqlite3.Connection, groups: Sequence[Group], run: Recorded, results: dict[Place, int]
) -> None:
    """Store who failed with what. Other rules may group a run anew; the latest grouping stands."""
    tests: dict[tuple[str, int], set[int]] = defaultdict(set)
    for group in groups:
        for failure in group.failures:
            place = place_of(failure)
            tests[storable(group.id), results[place]].add(run.slots[place][failure.id])
    wanted = {(*key, pack_slots(slots)) for key, slots in tests.items()}
    of_run = "result IN (SELECT id FROM results WHERE run = ?)"
    stored = db.execute(
        f"SELECT group_id, result, slots FROM appearances JOIN causes ON id = cause WHERE {of_run}",
        (run.run,),
    )
    if wanted == set(stored):
        return
    db.execute(f"DELETE FROM appearances WHERE {of_run}", (run.run,))
    db.executemany(
        "INSERT INTO causes (group_id, category, title) VALUES (?, ?, ?) ON CONFLICT (group_id) "
        "DO UPDATE SET category = excluded.category, title = excluded.title",
        ((storable(group.id), group.category, storable(group.title)) for group in groups),
    )
    db.executemany(
        "INSERT INTO appearances VALUES ((SELECT id FROM causes WHERE group_id = ?), ?, ?)",
        sorted(wanted),
    )


def _insert(db: sqlite3.Connection, statement: str, values: Sequence[object]) -> int:
    row = db.execute(statement, values).lastrowid
    assert row is not None
    return row
