"""The recorded results of each suite on each platform, in the order in which they ran."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from xputriage.grouping.same_cause import is_same_cause
from xputriage.history.branches import filter_by_branch
from xputriage.history.database import HistoryError
from xputriage.history.record import started_at
from xputriage.history.store import (
    FINISHED,
    PASSED,
    ResultRow,
    Sighting,
    Store,
    as_stored,
    inflated,
    open_store,
    storable,
    unpack_errors,
    unpack_slots,
)
from xputriage.model.causes import Error
from xputriage.model.history import BranchRef, PastRun
from xputriage.model.ids import match_scopes
from xputriage.model.platform import Platform
from xputriage.model.report import Report
from xputriage.model.results import Outcome, Suite, SuiteKey
from xputriage.util.addresses import Location

# JOINED history.timeline: The recorded results of each suite on each platform, in the order in which they ran.

# How many runs the counts of failures and flips look back over. At most 255; see `flips`.
RECENT_RUNS = 30
_RESULTS_IN_BLOCK = 64


class Place(NamedTuple):
    suite: str
    platform: Platform


@dataclass(eq=False)
class _Block:
    """Neighbouring results. They are read together, to spare trips to a server."""

    store: Store
    ids: list[int] = field(default_factory=list)

    @cached_property
    def outcomes(self) -> dict[int, bytes]:
        return self.store.outcomes(self.ids)

    @cached_property
    def versions(self) -> dict[int, dict[str, str]]:
        return self.store.versions(self.ids)

    @cached_property
    def sightings(self) -> dict[int, dict[str, Sighting]]:
        return self.store.sightings(self.ids)


@dataclass(eq=False)
class RecordedResult:
    """One suite on one platform in one run. Its bulk is read when it is first needed."""

    block: _Block
    row: ResultRow
    # The run's position in time among all runs.
    order: int
    place: Place

    @property
    def run(self) -> PastRun:
        return self.row.run

    @cached_property
    def codes(self) -> bytes:
        return inflated(self.block.outcomes[self.row.id])

    @cached_property
    def versions(self) -> dict[str, str]:
        return self.block.versions[self.row.id]

    @cached_property
    def sightings(self) -> dict[str, Sighting]:
        return self.block.sightings[self.row.id]

    @cached_property
    def causes(self) -> dict[int, str]:
        return {slot: cause for cause in self.sightings for slot in self.get_slots(cause)}

    def code(self, slot: int) -> int:
        return self.codes[slot] if slot < len(self.codes) else 0

    def get_slots(self, cause: str) -> tuple[int, ...]:
        return unpack_slots(self.sightings[cause].slots) if cause in self.sightings else ()

    def get_errors(self, cause: str) -> dict[int, Error]:
        """Where a test's own error was not kept, its group's first stands for it."""
        kept = unpack_errors(self.sightings[cause].errors)
        return dict.fromkeys(self.get_slots(cause), next(iter(kept.values()), Error(cause))) | kept

    def find_failing_like(self, cause: str, errors: Mapping[int, Error]) -> list[int]:
        """Return the tests that had a cause here, which elsewhere gave these errors.

        A test that failed both times is judged as the gate would judge it, whatever the ids.
        """
        shared = defaultdict(list)
        for slot in self.causes.keys() & errors.keys():
            shared[self.causes[slot]].append(slot)
        found = [] if cause in shared else list(self.get_slots(cause))
        for other, slots in shared.items():
            kept = unpack_errors(self.sightings[other].errors)
            if other == cause:
                alike = any(s not in kept or _alike(errors[s], kept[s]) for s in slots)
                found += self.get_slots(cause) if alike else ()
            else:
                first = next(iter(kept.values()), Error(other))
                found += (s for s in slots if _alike(errors[s], kept.get(s, first)))
        # A few tests that had such an error before do not make a wider cause old.
        return found if cause in self.sightings or 2 * len(found) >= len(errors) else []


def _alike(now: Error, before: Error) -> bool:
    # Version 1 kept no errors.
    if not (now.message and before.message) and now.cause == before.cause:
        return True
    return is_same_cause(as_stored(now), before)


@dataclass
class Series:
    """The results of one suite on one platform, oldest first."""

    results: list[RecordedResult] = field(default_factory=list)
    _first_passes: dict[int, int] = field(default_factory=dict)

    def first_pass(self, slot: int) -> int:
        """Return the index of the first result in which the test passed, or one past the last."""
        if slot not in self._first_passes:
            passes = (i for i, result in enumerate(self.results) if result.code(slot) in PASSED)
            self._first_passes[slot] = next(passes, len(self.results))
        return self._first_passes[slot]


class Timeline:
    def __init__(self, store: Store, rows: Sequence[ResultRow], until: int | None = None) -> None:
        """Take all these results, or those that started no later than run number `until`."""
        self.store = store
        self.series: dict[Place, Series] = {}
        self.results: dict[int, RecordedResult] = {}
        orders: dict[int, int] = {}
        blocks: dict[tuple[Place, int], _Block] = defaultdict(lambda: _Block(store))
        lanes = _lanes(rows)
        for row in rows:
            if until in orders and row.run.number != until:
                break
            order = orders.setdefault(row.run.number, len(orders))
            place = Place(row.suite, lanes[row.run.platform])
            results = self.series.setdefault(place, Series()).results
            block = blocks[place, len(results) // _RESULTS_IN_BLOCK]
            block.ids.append(row.id)
            self.results[row.id] = RecordedResult(block, row, order, place)
            results.append(self.results[row.id])
        self.runs = len(orders)

    def find_sighted(self, causes: Iterable[str]) -> dict[str, list[RecordedResult]]:
        """Return the results that have each of these group ids, oldest first."""
        of_result, results = defaultdict(list), defaultdict(list)
        for cause, result in self.store.find_results_with(causes):
            of_result[result].append(cause)
        for number, each in self.results.items():
            for cause in of_result.get(number, ()):
                results[cause].append(each)
        return results


def _lanes(rows: Sequence[ResultRow]) -> dict[Platform, Platform]:
    """Give the platforms that fit each other, and no third that differs, the fullest name."""
    runs = defaultdict(set)
    for row in rows:
        runs[row.run.platform].add((row.run.number, row.suite))

    def fits(one: Platform, other: Platform) -> bool:
        return one == other or (one.fits(other) and runs[one].isdisjoint(runs[other]))

    fitting = {one: {other for other in runs if fits(one, other)} for one in runs}
    clear = {one for one, near in fitting.items() if all(near <= fitting[o] for o in near)}
    return {
        one: _fullest(near & clear if one in clear else (o for o in near if o.key == one.key))
        for one, near in fitting.items()
    }


def _fullest(platforms: Iterable[Platform]) -> Platform:
    names = sorted(platforms, key=lambda platform: (len(platform.device), platform))
    return Platform(names[-1].device, max(platform.os for platform in names))


# JOINED history.expected: Reads from a history which tests a suite had, for a report that cannot show its own end.


def load_recorded_suites(
    report: Report, location: Location, line: BranchRef
) -> dict[SuiteKey, Suite]:
    """Return, for each open-ended suite, the tests that it has had since it last finished.

    Their outcomes mean nothing. If no recorded run finished, the result is open-ended too.
    """
    found, started = {}, started_at(report)
    try:
        with open_store(location, "read") as store:
            rows = [
                row for row in filter_by_branch(store.results(), line) if row.run.started <= started
            ]
            for suite in report.suites:
                own = _rows_of(suite, rows) if suite.open_ended else []
                if own:
                    found[suite.key] = _merged(store, suite, _since_last_finished(own))
    except HistoryError:
        # Recording the run warns of it.
        return {}
    return found


def _rows_of(suite: Suite, rows: Sequence[ResultRow]) -> list[ResultRow]:
    name = storable(suite.name)
    named = [row for row in rows if row.suite == name]
    platforms = suite.platform.closest({row.run.platform for row in named})
    return [row for row in named if row.run.platform in platforms]


def _has_finished(row: ResultRow) -> bool:
    # Only a failure can stop a run unseen.
    return row.complete == FINISHED or bool(row.complete and not row.failures)


def _since_last_finished(rows: Sequence[ResultRow]) -> Sequence[ResultRow]:
    for at in reversed(range(len(rows))):
        if _has_finished(rows[at]):
            return [rows[at], *rows[at + 1 :][-RECENT_RUNS:]]
    return rows[-RECENT_RUNS:]


def _merged(store: Store, suite: Suite, rows: Sequence[ResultRow]) -> Suite:
    slots: set[int] = set()
    for packed in store.outcomes([row.id for row in rows]).values():
        slots.update(slot for slot, code in enumerate(inflated(packed)) if code)
    recorded = store.tests(rows[0].suite, slots).values()
    scopes = match_scopes({test.scope for test in recorded}, suite.tests)
    tests: dict[str, dict[str, Outcome]] = defaultdict(dict)
    for test in recorded:
        if test.name and not test.is_placeholder:
            tests[scopes.get(test.scope, test.scope)][test.name] = "passed"
    # A quiet log only counts its passes, and copies of a suite are recorded as one.
    unnamed = max(0, rows[0].tests - sum(map(len, tests.values())))
    open_ended = () if _has_finished(rows[0]) else ("the history",)
    return Suite(suite.name, tests=tests, unnamed={"passed": unnamed}, open_ended=open_ended)
