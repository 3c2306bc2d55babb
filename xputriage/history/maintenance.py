"""Copies the runs of one history that another lacks."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

from xputriage.history.branches import select_project
from xputriage.history.database import DamagedError, HistoryError
from xputriage.history.listing import ANY, RunFilter
from xputriage.history.store import (
    ResultRow,
    RunRow,
    Sighting,
    Store,
    inflated,
    moved_errors,
    open_store,
    pack_slots,
    storable,
    time_limit,
    unpack_slots,
)
from xputriage.history.timeline import Timeline
from xputriage.model.history import BranchRef
from xputriage.model.ids import NodeId, match_scopes
from xputriage.model.platform import Platform
from xputriage.util.addresses import Location

# JOINED history.copying: Copies the runs of one history that another lacks.

# A copy works in batches, each of whole runs, so that runners can record in between.
_RESULTS_IN_BATCH = 200
_SHARE_OF_TIME_LIMIT = 1 / 24


@dataclass
class Copied:
    added: int = 0
    present: int = 0
    # Of those that were added.
    without_project: int = 0


class _Result(NamedTuple):
    row: ResultRow
    codes: bytes
    versions: dict[str, str]
    sightings: dict[str, Sighting]


class _Batch(NamedTuple):
    runs: list[tuple[int, RunRow, list[_Result]]]
    # By suite, the test in each of the source's slots.
    names: dict[str, dict[int, NodeId]]


def copy_runs(source: Location, target: Location, project: str = "", branch: str = "") -> Copied:
    """Copy all runs, or those of a project and a branch. Runs that name none get these."""
    if source == target:
        raise HistoryError(target, "is both the source and the target. Name two histories.")
    copied, last = Copied(), 0
    while True:
        with open_store(source, "read") as store:
            batch = _read(store, last, BranchRef(project, branch))
        if not batch.runs:
            return copied
        with open_store(target, "create") as store:
            last = _write(store, batch, copied, _SHARE_OF_TIME_LIMIT * time_limit(target))


def _read(store: Store, after: int, wanted: BranchRef) -> _Batch:
    of_run = defaultdict(list)
    for row in store.results():
        of_run[row.run.number].append(row)
    runs, ids = {}, list[int]()
    for number, run in store.runs().items():
        line = replace(
            run.line,
            project=run.line.project or wanted.project,
            branch=run.line.branch or wanted.branch,
        )
        is_wanted = wanted.project in ("", line.project) and wanted.branch in ("", line.branch)
        if number > after and is_wanted and len(ids) < _RESULTS_IN_BATCH:
            runs[number] = run._replace(commit=storable(run.commit), line=line)
            ids += (row.id for row in of_run[number])
    outcomes, versions, sightings = store.outcomes(ids), store.versions(ids), store.sightings(ids)
    names = {suite: store.tests(suite) for suite in {r.suite for n in runs for r in of_run[n]}}

    def whole(row: ResultRow) -> _Result:
        result = _Result(row, inflated(outcomes[row.id]), versions[row.id], sightings[row.id])
        used = set(_used(result.codes))
        failing = (unpack_slots(sighting.slots) for sighting in result.sightings.values())
        if not (used <= names[row.suite].keys() and all(map(used.issuperset, failing))):
            raise DamagedError("a run has a test that has no name")
        return result

    return _Batch([(n, run, list(map(whole, of_run[n]))) for n, run in runs.items()], names)


def _used(codes: bytes) -> Iterable[int]:
    return compress(range(len(codes)), codes)


def _write(store: Store, batch: _Batch, copied: Copied, seconds: float) -> int:
    """Return the source's number of the last run that there was time for."""
    end, present = time.monotonic() + seconds, set(store.runs())
    slots = {suite: _Slots(store, suite, names) for suite, names in batch.names.items()}
    for number, run, results in batch.runs:  # noqa: B007
        if (own := store.add_run(run)) in present:
            copied.present += 1
            continue
        for result in results:
            _add(store, own, result, slots[result.row.suite].of(result.codes))
        present.add(own)
        copied.added += 1
        copied.without_project += not run.line.project
        if time.monotonic() > end:
            break
    return number


class _Slots:
    """Each history numbers its tests in its own way, and may spell their paths in its own way."""

    def __init__(self, store: Store, suite: str, names: Mapping[int, NodeId]) -> None:
        self._store, self._suite, self._names = store, storable(suite), names
        scopes = {test.scope for test in names.values()}
        self._spellings = match_scopes(scopes, store.scopes(self._suite))
        self._moved: dict[int, int] = {}

    def of(self, codes: bytes) -> Mapping[int, int]:
        """Map each of the source's slots that these results use to the target's."""
        tests: dict[str, dict[str, int]] = defaultdict(dict)
        for slot in (slot for slot in _used(codes) if slot not in self._moved):
            scope, name = self._names[slot]
            tests[self._spellings.get(scope, scope)][name] = slot
        for scope, slots in self._store.slots(self._suite, tests).items() if tests else ():
            self._moved.update((tests[scope][name], slot) for name, slot in slots.items())
        return self._moved


def _add(store: Store, run: int, result: _Result, moved: Mapping[int, int]) -> None:
    row, codes = result.row, bytearray(1 + max(moved.values(), default=0))
    for slot in _used(result.codes):
        codes[moved[slot]] = result.codes[slot]
    on = Platform(storable(row.run.device), row.run.os)
    own = store.add_result(run, storable(row.suite), on, row.tests, row.failures, bytes(codes))
    store.add_versions(own, result.versions)
    sightings = {
        storable(cause): Sighting(
            each.category,
            storable(each.title),
            pack_slots([moved[slot] for slot in unpack_slots(each.slots)]),
            moved_errors(each.errors, moved),
        )
        for cause, each in result.sightings.items()
    }
    store.set_sightings(own, sightings, retitle=False)


# JOINED history.prune: Deletes old runs, and the names that only they used.


@dataclass(frozen=True)
class Pruned:
    deleted: int
    kept: int


def prune_runs(
    location: Location,
    keep: int = 0,
    before: str | None = None,
    dry_run: bool = False,
    wanted: RunFilter = ANY,
) -> Pruned:
    """Delete a project's runs that started `before` a time in UTC, or any time where that is None.

    The newest `keep` runs of each suite on each device and branch stay, however old they are.
    All pull requests count as one branch.
    """
    with open_store(location, "read" if dry_run else "change") as store:
        rows = select_project(location, store.results(), wanted.project, wanted.nearby_project)
        doomed = {row.run.number for row in rows if before is None or row.run.started < before}
        branches = defaultdict(list)
        for row in rows:
            line = row.line
            branches[None if line.base else "" if line.is_main else line.branch].append(row)
        for of_branch in branches.values():
            for series in Timeline(store, of_branch).series.values():
                doomed -= {result.run.number for result in series.results[::-1][:keep]}
        if doomed and not dry_run:
            store.delete(doomed)
    return Pruned(len(doomed), len({row.run.number for row in rows}) - len(doomed))
