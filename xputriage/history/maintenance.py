"""`history copy` adds the runs of another history, and `history prune` deletes old ones."""

import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from xputriage.history.branches import select_project
from xputriage.history.database import DamagedError, HistoryError
from xputriage.history.encoding import (
    decompress,
    list_used_slots,
    make_storable,
    pack_slots,
    renumber_errors,
    unpack_slots,
)
from xputriage.history.listing import DEFAULT_FILTER, RunFilter
from xputriage.history.store import (
    Appearance,
    ResultRow,
    RunRow,
    Store,
    get_time_limit,
    open_store,
)
from xputriage.history.timeline import Timeline
from xputriage.model.history import BranchRef
from xputriage.model.ids import NodeId
from xputriage.model.matching import match_scopes
from xputriage.model.platform import Platform
from xputriage.util.addresses import Location

# A copy works in batches, each of whole runs, so that runners can record in between.
_RESULTS_IN_BATCH = 200
_SHARE_OF_TIME_LIMIT = 1 / 24


@dataclass
class CopyCounts:
    """How many runs a copy added, and how many the target had already."""

    added: int = 0
    present: int = 0
    # Of those that were added.
    without_project: int = 0


class _SourceResult(NamedTuple):
    row: ResultRow
    codes: bytes
    versions: dict[str, str]
    appearances: dict[str, Appearance]


class _SourceRun(NamedTuple):
    number: int
    row: RunRow
    results: list[_SourceResult]


class _CopyBatch(NamedTuple):
    runs: list[_SourceRun]
    # By suite, the test in each of the source's slots.
    tests: dict[str, dict[int, NodeId]]


def copy_runs(
    source: Location, target: Location, project: str = "", branch: str = ""
) -> CopyCounts:
    """Copy all runs, or those of a project and a branch. Runs that name none get these."""
    if source == target:
        raise HistoryError(target, "is both the source and the target. Name two histories.")
    counts = CopyCounts()
    last_copied = 0
    while True:
        with open_store(source, "read") as store:
            batch = _read_batch(store, last_copied, BranchRef(project, branch))
        if not batch.runs:
            return counts
        with open_store(target, "create") as store:
            seconds = _SHARE_OF_TIME_LIMIT * get_time_limit(target)
            last_copied = _write_batch(store, batch, counts, seconds)


def _read_batch(store: Store, after: int, wanted: BranchRef) -> _CopyBatch:
    """Read the wanted runs that follow run number `after`, until the batch is full."""
    rows_by_run = defaultdict(list)
    for row in store.load_results():
        rows_by_run[row.run.number].append(row)
    runs = {}
    rows: list[ResultRow] = []
    for number, run in store.load_runs().items():
        project = run.branch_ref.project or wanted.project
        branch = run.branch_ref.branch or wanted.branch
        is_wanted = wanted.project in ("", project) and wanted.branch in ("", branch)
        if number > after and is_wanted and len(rows) < _RESULTS_IN_BATCH:
            branch_ref = replace(run.branch_ref, project=project, branch=branch)
            run = run._replace(commit=make_storable(run.commit), branch_ref=branch_ref)
            runs[number] = _SourceRun(number, run, [])
            rows += rows_by_run[number]

    ids = [row.id for row in rows]
    outcomes = store.load_outcomes(ids)
    versions = store.load_versions(ids)
    appearances = store.load_appearances(ids)
    suites = {row.suite for row in rows}
    tests = {suite: store.load_tests(suite) for suite in suites}
    for row in rows:
        codes = decompress(outcomes[row.id])
        result = _SourceResult(row, codes, versions[row.id], appearances[row.id])
        _check_slots(result, tests[row.suite])
        runs[row.run.number].results.append(result)
    return _CopyBatch(list(runs.values()), tests)


def _check_slots(result: _SourceResult, tests: Mapping[int, NodeId]) -> None:
    """Find damage while the source is open, so that the error names the source."""
    used = set(list_used_slots([result.codes]))
    failing: set[int] = set()
    for appearance in result.appearances.values():
        failing.update(unpack_slots(appearance.slots))
    if not failing <= used <= tests.keys():
        raise DamagedError("a run has a test that has no name")


def _write_batch(store: Store, batch: _CopyBatch, counts: CopyCounts, seconds: float) -> int:
    """Write runs for about this long, and return the source's number of the last one."""
    end = time.monotonic() + seconds
    present = set(store.load_runs())
    slot_maps = {suite: _SlotMap(store, suite, tests) for suite, tests in batch.tests.items()}
    for run in batch.runs:
        target_number = store.add_run(run.row)
        if target_number in present:
            counts.present += 1
            continue
        for result in run.results:
            new_slots = slot_maps[result.row.suite].translate(result.codes)
            _write_result(store, target_number, result, new_slots)
        present.add(target_number)
        counts.added += 1
        if not run.row.branch_ref.project:
            counts.without_project += 1
        if time.monotonic() > end:
            return run.number
    return batch.runs[-1].number


class _SlotMap:
    """Maps one suite's slots in the source to those in the target.

    Each history numbers its tests in its own way, and may spell their paths in its own way.
    """

    def __init__(self, target: Store, suite: str, source_tests: Mapping[int, NodeId]) -> None:
        self._target = target
        self._suite = make_storable(suite)
        self._source_tests = source_tests
        source_scopes = {test.scope for test in source_tests.values()}
        self._spellings = match_scopes(source_scopes, target.load_scopes(self._suite))
        self._new_slots: dict[int, int] = {}

    def translate(self, codes: bytes) -> Mapping[int, int]:
        """Return the target's slot for each test of this result. The target gets those it lacks."""
        old_slots: dict[str, dict[str, int]] = defaultdict(dict)
        for slot in list_used_slots([codes]):
            if slot not in self._new_slots:
                scope, name = self._source_tests[slot]
                old_slots[self._spellings.get(scope, scope)][name] = slot
        if old_slots:
            for scope, slots in self._target.assign_slots(self._suite, old_slots).items():
                for name, slot in slots.items():
                    self._new_slots[old_slots[scope][name]] = slot
        return self._new_slots


def _write_result(
    store: Store, run: int, result: _SourceResult, new_slots: Mapping[int, int]
) -> None:
    codes = bytearray(1 + max(new_slots.values(), default=0))
    for slot in list_used_slots([result.codes]):
        codes[new_slots[slot]] = result.codes[slot]
    row = result.row
    platform = Platform(make_storable(row.run.device), row.run.os)
    result_id = store.add_result(
        run, make_storable(row.suite), platform, row.tests, row.failures, bytes(codes)
    )
    store.add_versions(result_id, result.versions)
    appearances = {}
    for cause, appearance in result.appearances.items():
        appearances[make_storable(cause)] = Appearance(
            appearance.category,
            make_storable(appearance.title),
            pack_slots([new_slots[slot] for slot in unpack_slots(appearance.slots)]),
            renumber_errors(appearance.errors, new_slots),
        )
    store.set_appearances(result_id, appearances, update_titles=False)


@dataclass(frozen=True)
class PruneCounts:
    """How many of a project's runs were deleted, and how many are left."""

    deleted: int
    kept: int


def prune_runs(
    location: Location,
    keep: int = 0,
    before: str | None = None,
    dry_run: bool = False,
    wanted: RunFilter = DEFAULT_FILTER,
) -> PruneCounts:
    """Delete a project's runs that started `before` a time in UTC, or any time where that is None.

    The newest `keep` runs of each suite on each device and branch stay, however old they are.
    """
    with open_store(location, "read" if dry_run else "change") as store:
        rows = select_project(location, store.load_results(), wanted.project, wanted.nearby_project)
        old_runs = {row.run.number for row in rows if before is None or row.run.started < before}
        rows_by_branch = defaultdict(list)
        for row in rows:
            rows_by_branch[_get_branch_key(row.branch_ref)].append(row)
        for branch_rows in rows_by_branch.values():
            for series in Timeline(store, branch_rows).series.values():
                newest_first = series.results[::-1]
                old_runs -= {result.run.number for result in newest_first[:keep]}
        if old_runs and not dry_run:
            store.delete_runs(old_runs)
    all_runs = {row.run.number for row in rows}
    return PruneCounts(len(old_runs), len(all_runs - old_runs))


def _get_branch_key(branch_ref: BranchRef) -> str | None:
    """All pull requests count as one branch, and so do all names of the main one."""
    if branch_ref.base:
        return None
    if branch_ref.is_main:
        return ""
    return branch_ref.branch
