"""Gathers the evidence on which entries leave a list: the given runs, and a history if any."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from functools import partial

from xputriage.history.branches import filter_by_branch, select_project
from xputriage.history.record import convert_to_utc
from xputriage.history.store import CODES, FOLLOW_ON, Store, open_store
from xputriage.history.timeline import RecordedResult as Recorded
from xputriage.history.timeline import Timeline
from xputriage.known_failures.evidence import (
    PASSES,
    RECENT_RUNS,
    Evidence,
    PastResults,
    SuiteResult,
)
from xputriage.model.history import BranchRef
from xputriage.model.ids import NodeId, match_scopes
from xputriage.model.report import Report
from xputriage.model.results import Outcome, Suite
from xputriage.options import Options

# A failure after another test lost the device says nothing of the test itself.
_OUTCOMES: Mapping[int, Outcome] = {code: outcome for outcome, code in CODES.items()} | {
    FOLLOW_ON: "skipped"
}
# A platform that has been silent for longer is no longer in the fleet.
_RETIRED = timedelta(days=30)


def gather_evidence(
    report: Report, options: Options, line: BranchRef, passes: int | None
) -> Evidence:
    """The history is only read."""
    given = [
        SuiteResult(suite.name, suite.platform, _moment(suite.started), True, _outcome_in(suite))
        for suite in report.suites
    ]
    past = PastResults()
    if options.history:
        with open_store(options.history, "read") as store:
            rows = store.results()
            # Its passes in another project or in a pull request are no evidence.
            rows = rows if line.project else select_project(options.history, rows, "", str)
            past = _past(Timeline(store, filter_by_branch(rows, line)), report)
    return Evidence(report, given, past, passes or PASSES)


def _moment(stamp: str) -> datetime | None:
    stated = convert_to_utc(stamp)
    return datetime.fromisoformat(stated) if stated else None


def _outcome_in(suite: Suite) -> Callable[[NodeId], Outcome | None]:
    return lambda test: suite.tests.get(test.scope, {}).get(test.name)


def _past(timeline: Timeline, report: Report) -> PastResults:
    starts = {result: _moment(result.run.started) for result in timeline.results.values()}
    newest = max(filter(None, starts.values()), default=None)
    recent: dict[str, list[Recorded]] = defaultdict(list)
    for place, series in timeline.series.items():
        last = starts[series.results[-1]]
        if not (newest and last and newest - last > _RETIRED):
            recent[place.suite] += series.results[-RECENT_RUNS:]
    results: list[SuiteResult] = []
    suites = []
    for name in sorted(recent.keys() & {suite.name for suite in report.suites}):
        scopes = {scope for suite in report.suites if suite.name == name for scope in suite.tests}
        slots = _slots(timeline.store, name, [result.codes for result in recent[name]], scopes)
        tests: dict[str, dict[str, Outcome]] = defaultdict(dict)
        for scope, test in slots:
            if test:
                tests[scope][test] = "skipped"
        suites.append(Suite(name, tests=tests))
        for each in sorted(recent[name], key=lambda result: result.order):
            outcome = partial(_recorded, slots, each.codes)
            results.append(
                SuiteResult(
                    name, each.place.platform, starts[each], bool(each.row.complete), outcome
                )
            )
    return PastResults(results, tuple(suites))


def _slots(store: Store, suite: str, results: list[bytes], scopes: set[str]) -> dict[NodeId, int]:
    """Return the tests that these results have, spelled as in the run's `scopes`."""
    merged = 0
    for codes in results:
        merged |= int.from_bytes(codes, "little")
    used = {s for s, code in enumerate(merged.to_bytes(max(map(len, results)), "little")) if code}
    spelled = match_scopes(store.scopes(suite), scopes)
    return {
        NodeId(spelled.get(test.scope, test.scope), test.name): slot
        for slot, test in store.tests(suite, used).items()
    }


def _recorded(slots: Mapping[NodeId, int], codes: bytes, test: NodeId) -> Outcome | None:
    slot = slots.get(test, len(codes))
    return _OUTCOMES.get(codes[slot]) if slot < len(codes) else None
