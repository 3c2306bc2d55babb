"""The recorded results of each suite on each platform, in the order in which they ran.

`Timeline` serves the questions about causes and flips. `load_recorded_suites` serves the gate,
which asks which tests a suite has had lately.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from xputriage.grouping.same_cause import is_same_cause
from xputriage.grouping.unknown import list_released_ids
from xputriage.history.branches import filter_by_branch
from xputriage.history.database import HistoryError
from xputriage.history.encoding import (
    decompress,
    list_used_slots,
    make_storable,
    trim_error,
    unpack_errors,
    unpack_slots,
)
from xputriage.history.record import find_start_time
from xputriage.history.store import (
    FINISHED,
    NO_RESULT,
    PASSED,
    Appearance,
    ResultRow,
    Store,
    open_store,
)
from xputriage.model.causes import Error
from xputriage.model.history import BranchRef, PastRun
from xputriage.model.matching import match_scopes
from xputriage.model.platform import Platform
from xputriage.model.report import Report
from xputriage.model.results import Outcome, Suite, SuiteKey
from xputriage.util.addresses import Location

# How many runs the counts of failures and flips look back over. At most 255, as a count of flips
# is one byte.
RECENT_RUNS = 30
_RESULTS_IN_BLOCK = 64


class SuitePlace(NamedTuple):
    """A suite on a platform."""

    suite: str
    platform: Platform


@dataclass(eq=False)
class _ResultBlock:
    """Neighbouring results. They are read together, to spare trips to a server."""

    store: Store
    ids: list[int] = field(default_factory=list)

    @cached_property
    def outcomes(self) -> dict[int, bytes]:
        return self.store.load_outcomes(self.ids)

    @cached_property
    def versions(self) -> dict[int, dict[str, str]]:
        return self.store.load_versions(self.ids)

    @cached_property
    def appearances(self) -> dict[int, dict[str, Appearance]]:
        return self.store.load_appearances(self.ids)


@dataclass(eq=False)
class RecordedResult:
    """One suite on one platform in one run. Its bulk is read when it is first needed."""

    block: _ResultBlock
    row: ResultRow
    # The run's position in time among all runs.
    order: int
    place: SuitePlace

    @property
    def run(self) -> PastRun:
        return self.row.run

    @cached_property
    def codes(self) -> bytes:
        return decompress(self.block.outcomes[self.row.id])

    @cached_property
    def versions(self) -> dict[str, str]:
        return self.block.versions[self.row.id]

    @cached_property
    def appearances(self) -> dict[str, Appearance]:
        return self.block.appearances[self.row.id]

    @cached_property
    def cause_by_slot(self) -> dict[int, str]:
        return {slot: cause for cause in self.appearances for slot in self.get_slots(cause)}

    def get_code(self, slot: int) -> int:
        """Return a test's outcome code. A test that was added later has none."""
        if slot < len(self.codes):
            return self.codes[slot]
        return NO_RESULT

    def get_slots(self, cause: str) -> tuple[int, ...]:
        """Return the tests that failed with this cause."""
        if cause not in self.appearances:
            return ()
        return unpack_slots(self.appearances[cause].slots)

    def get_errors(self, cause: str) -> dict[int, Error]:
        """Return each test's error. Where its own was not kept, the cause's first stands for it."""
        kept = unpack_errors(self.appearances[cause].errors)
        return dict.fromkeys(self.get_slots(cause), _get_first_error(cause, kept)) | kept

    def find_similar_failures(
        self, cause: str, errors: Mapping[int, Error], members: "Members | None" = None
    ) -> list[int]:
        """Return the tests that failed here with a cause that gave these errors in another run.

        A test that failed both times is judged as the gate would judge it, whatever the ids.
        """
        # The tests that failed both times, by their cause here.
        repeated = defaultdict(list)
        for slot in self.cause_by_slot.keys() & errors.keys():
            repeated[self.cause_by_slot[slot]].append(slot)

        similar: list[int] = []
        if cause not in repeated:
            similar += self.get_slots(cause)
        for cause_here, slots in repeated.items():
            kept = unpack_errors(self.appearances[cause_here].errors)
            if cause_here != cause:
                first = _get_first_error(cause_here, kept)
                similar += [
                    slot for slot in slots if _is_same_error(errors[slot], kept.get(slot, first))
                ]
            elif any(
                slot not in kept or _is_same_error(errors[slot], kept[slot]) for slot in slots
            ):
                similar += self.get_slots(cause)

        if cause in self.appearances:
            return similar

        # It may have been here in parts, or in other tests under the id that a release gave it.
        members = members or Members.from_errors(errors)
        seen = {errors[slot].name for slot in similar}
        for cause_here in (self.appearances.keys() & members.by_id.keys()) - repeated.keys():
            member = members.by_id[cause_here]
            if member == cause_here or not self._has_signatures(cause_here):
                seen.add(member)
                similar += self.get_slots(cause_here)
        # A few tests that had such an error before do not make a wider cause old.
        is_old = 2 * len(similar) >= len(errors) or 2 * len(seen) >= members.total > 1
        if is_old:
            return similar
        return []

    def _has_signatures(self, cause: str) -> bool:
        errors = unpack_errors(self.appearances[cause].errors)
        return any(error.signature.version for error in errors.values())


class Members(NamedTuple):
    """The causes that a cause's failures would have if nothing had been merged."""

    total: int
    # Each one's own id, under that and under the id that release ff12330 gave it.
    by_id: dict[str, str]

    @classmethod
    def from_errors(cls, errors: Mapping[int, Error]) -> "Members":
        by_id: dict[str, str] = {}
        for error in errors.values():
            if error.signature.has_line_in_id and error.aliases:
                by_id.setdefault((error.cause, *error.aliases)[-2], error.name)
            if error.is_named_by_rule and error.name not in by_id:
                by_id.update(dict.fromkeys(list_released_ids(error)[-1:], error.name))
            by_id[error.name] = error.name
        return cls(len(set(by_id.values())), by_id)


def _get_first_error(cause: str, errors: Mapping[int, Error]) -> Error:
    return next(iter(errors.values()), Error(cause))


def _is_same_error(error: Error, stored: Error) -> bool:
    # Format 1 kept no errors, so there the id alone decides.
    if not (error.message and stored.message) and error.cause == stored.cause:
        return True
    return is_same_cause(trim_error(error), stored)


@dataclass
class Series:
    """The results of one suite on one platform, oldest first."""

    results: list[RecordedResult] = field(default_factory=list)
    _first_passes: dict[int, int] = field(default_factory=dict)

    def find_first_pass(self, slot: int) -> int:
        """Return the index of the first result in which the test passed, or one past the last."""
        if slot not in self._first_passes:
            index = 0
            while index < len(self.results) and self.results[index].get_code(slot) not in PASSED:
                index += 1
            self._first_passes[slot] = index
        return self._first_passes[slot]


class Timeline:
    """Recorded results, by their ids and as one series for each suite on each platform."""

    def __init__(self, store: Store, rows: Sequence[ResultRow], until: int | None = None) -> None:
        """Take all these results, or those that started no later than run number `until`."""
        self.store = store
        self.series: dict[SuitePlace, Series] = {}
        self.results: dict[int, RecordedResult] = {}
        order_by_run: dict[int, int] = {}
        blocks: dict[tuple[SuitePlace, int], _ResultBlock] = defaultdict(
            lambda: _ResultBlock(store)
        )
        platforms = _merge_platforms(rows)
        for row in rows:
            if until in order_by_run and row.run.number != until:
                break
            order = order_by_run.setdefault(row.run.number, len(order_by_run))
            place = SuitePlace(row.suite, platforms[row.run.platform])
            series = self.series.setdefault(place, Series())
            block = blocks[place, len(series.results) // _RESULTS_IN_BLOCK]
            block.ids.append(row.id)
            result = RecordedResult(block, row, order, place)
            self.results[row.id] = result
            series.results.append(result)
        self.run_count = len(order_by_run)

    def find_results_by_cause(self, causes: Iterable[str]) -> dict[str, list[RecordedResult]]:
        """Return the results that have each of these causes, oldest first."""
        causes_by_result = defaultdict(list)
        for cause, result_id in self.store.find_result_ids(causes):
            causes_by_result[result_id].append(cause)
        results_by_cause = defaultdict(list)
        for result_id, result in self.results.items():
            for cause in causes_by_result.get(result_id, ()):
                results_by_cause[cause].append(result)
        return results_by_cause


def _merge_platforms(rows: Sequence[ResultRow]) -> dict[Platform, Platform]:
    """Map each recorded platform to the fullest name among those that mean the same one.

    Platforms are merged if they fit each other, and none of them fits a third that differs.
    """
    suite_runs = defaultdict(set)
    for row in rows:
        suite_runs[row.run.platform].add((row.run.number, row.suite))

    def is_compatible(one: Platform, other: Platform) -> bool:
        # Two that ran one suite in one run are two platforms, whatever their names.
        return one == other or (one.fits(other) and suite_runs[one].isdisjoint(suite_runs[other]))

    compatible = {}
    for platform in suite_runs:
        compatible[platform] = {other for other in suite_runs if is_compatible(platform, other)}
    unambiguous = set()
    for platform, others in compatible.items():
        if all(others <= compatible[other] for other in others):
            unambiguous.add(platform)

    merged = {}
    for platform, others in compatible.items():
        if platform in unambiguous:
            same = others & unambiguous
        else:
            same = {other for other in others if other.key == platform.key}
        longest = max(same, key=lambda other: (len(other.device), other))
        merged[platform] = Platform(longest.device, max(other.os for other in same))
    return merged


def load_recorded_suites(
    report: Report, location: Location, branch_ref: BranchRef
) -> dict[SuiteKey, Suite]:
    """Return, for each open-ended suite, the tests that it has had since it last finished.

    Their outcomes mean nothing. If no recorded run finished, the result is open-ended too.
    """
    started = find_start_time(report)
    recorded_suites = {}
    try:
        with open_store(location, "read") as store:
            branch_rows = filter_by_branch(store.load_results(), branch_ref)
            earlier_rows = [row for row in branch_rows if row.run.started <= started]
            for suite in report.suites:
                if not suite.open_ended:
                    continue
                rows = _select_since_last_finished(_filter_by_suite(earlier_rows, suite))
                if rows:
                    recorded_suites[suite.key] = _load_suite(store, suite, rows)
    except HistoryError:
        # Recording the run warns of it.
        return {}
    return recorded_suites


def _filter_by_suite(rows: Sequence[ResultRow], suite: Suite) -> list[ResultRow]:
    name = make_storable(suite.name)
    same_name = [row for row in rows if row.suite == name]
    platforms = suite.platform.find_closest({row.run.platform for row in same_name})
    return [row for row in same_name if row.run.platform in platforms]


def _select_since_last_finished(rows: Sequence[ResultRow]) -> Sequence[ResultRow]:
    """Return the last result that finished, if any did, and the recent ones after it."""
    for index in reversed(range(len(rows))):
        if _has_finished(rows[index]):
            later = rows[index + 1 :]
            return [rows[index], *later[-RECENT_RUNS:]]
    return rows[-RECENT_RUNS:]


def _has_finished(row: ResultRow) -> bool:
    # Only a failure can stop a run unseen.
    return row.complete == FINISHED or bool(row.complete and not row.failures)


def _load_suite(store: Store, suite: Suite, rows: Sequence[ResultRow]) -> Suite:
    """Return a suite with every test of these results, spelled as `suite` spells them."""
    blobs = store.load_outcomes([row.id for row in rows]).values()
    slots = set(list_used_slots(map(decompress, blobs)))
    recorded_tests = store.load_tests(rows[0].suite, slots).values()
    spellings = match_scopes({test.scope for test in recorded_tests}, suite.tests)
    tests: dict[str, dict[str, Outcome]] = defaultdict(dict)
    for test in recorded_tests:
        if test.name and not test.is_placeholder:
            tests[spellings.get(test.scope, test.scope)][test.name] = "passed"
    # A quiet log only counts its passes, and copies of a suite are recorded as one.
    unnamed = max(0, rows[0].tests - sum(map(len, tests.values())))
    open_ended: tuple[str, ...] = ()
    if not _has_finished(rows[0]):
        open_ended = ("the history",)
    return Suite(suite.name, tests=tests, unnamed={"passed": unnamed}, open_ended=open_ended)
