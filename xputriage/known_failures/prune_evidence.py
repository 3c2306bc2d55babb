"""Gathers the evidence on which entries leave a list: the given runs, and a history if any."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial

from xputriage.history.branches import filter_by_branch, select_project
from xputriage.history.record import convert_to_utc
from xputriage.history.store import CODES, FOLLOW_ON, Store, open_store
from xputriage.history.timeline import RecordedResult, Timeline
from xputriage.known_failures.evidence import (
    DEFAULT_PASSES,
    RECENT_RUNS,
    Evidence,
    PastResults,
    SuiteOutcomes,
)
from xputriage.model.history import BranchRef
from xputriage.model.ids import NodeId
from xputriage.model.matching import match_scopes
from xputriage.model.report import Report
from xputriage.model.results import Outcome, Suite
from xputriage.options import Options

_OUTCOMES: dict[int, Outcome] = {code: outcome for outcome, code in CODES.items()}
# A failure after another test lost the device says nothing of the test itself.
_OUTCOMES[FOLLOW_ON] = "skipped"
# A platform that has been silent for longer has left the fleet.
_RETIRED_AFTER = timedelta(days=30)


def gather_evidence(
    report: Report, options: Options, branch: BranchRef, passes: int | None
) -> Evidence:
    """Return what the report and the branch's history show. Nothing is written to the history."""
    given = [
        SuiteOutcomes(
            suite.name,
            suite.platform,
            _parse_time(suite.started),
            complete=True,
            get_outcome=partial(_get_given_outcome, suite),
        )
        for suite in report.suites
    ]
    past = PastResults()
    if options.history:
        with open_store(options.history, "read") as store:
            rows = store.load_results()
            # Passes in another project or in a pull request are no evidence.
            if not branch.project:
                rows = select_project(options.history, rows, "", str)
            past = _load_past_results(Timeline(store, filter_by_branch(rows, branch)), report)
    return Evidence(report, given, past, passes or DEFAULT_PASSES)


def _load_past_results(timeline: Timeline, report: Report) -> PastResults:
    recent = _select_recent_results(timeline)
    scopes: dict[str, set[str]] = defaultdict(set)
    for suite in report.suites:
        scopes[suite.name].update(suite.tests)

    runs, suites = [], []
    for name in sorted(recent.keys() & scopes.keys()):
        slots = _load_slots(timeline.store, name, recent[name], scopes[name])
        tests: dict[str, dict[str, Outcome]] = defaultdict(dict)
        for test in slots:
            if test.name:
                tests[test.scope][test.name] = "skipped"
        suites.append(Suite(name, tests=tests))
        for result in sorted(recent[name], key=lambda result: result.order):
            run = SuiteOutcomes(
                name,
                result.place.platform,
                _parse_time(result.run.started),
                complete=bool(result.row.complete),
                get_outcome=partial(_get_recorded_outcome, slots, result.codes),
            )
            runs.append(run)
    return PastResults(runs, tuple(suites))


def _select_recent_results(timeline: Timeline) -> dict[str, list[RecordedResult]]:
    """Return, by suite, the latest results of each platform that is still in use."""
    starts = {result: _parse_time(result.run.started) for result in timeline.results.values()}
    newest = max(filter(None, starts.values()), default=None)
    recent: dict[str, list[RecordedResult]] = defaultdict(list)
    for place, series in timeline.series.items():
        last = starts[series.results[-1]]
        is_retired = newest and last and newest - last > _RETIRED_AFTER
        if not is_retired:
            recent[place.suite] += series.results[-RECENT_RUNS:]
    return recent


def _load_slots(
    store: Store, suite: str, results: Sequence[RecordedResult], scopes: set[str]
) -> dict[NodeId, int]:
    """Map each test of these results, spelled as in the run's `scopes`, to its index in `codes`."""
    # As big integers, the results' bytes are OR-ed without a loop over 178,000 tests for each.
    union = 0
    for result in results:
        union |= int.from_bytes(result.codes, "little")
    length = max(len(result.codes) for result in results)
    used = {slot for slot, code in enumerate(union.to_bytes(length, "little")) if code}
    spellings = match_scopes(store.load_scopes(suite), scopes)
    return {
        NodeId(spellings.get(test.scope, test.scope), test.name): slot
        for slot, test in store.load_tests(suite, used).items()
    }


def _parse_time(timestamp: str) -> datetime | None:
    utc = convert_to_utc(timestamp)
    if not utc:
        return None
    return datetime.fromisoformat(utc)


def _get_given_outcome(suite: Suite, test: NodeId) -> Outcome | None:
    return suite.tests.get(test.scope, {}).get(test.name)


def _get_recorded_outcome(
    slots: Mapping[NodeId, int], codes: bytes, test: NodeId
) -> Outcome | None:
    slot = slots.get(test)
    if slot is None or slot >= len(codes):
        return None
    return _OUTCOMES.get(codes[slot])
