"""Reads from a history which tests a suite had, for a report that cannot show its own end."""

from collections import defaultdict
from collections.abc import Sequence

from xputriage.history.database import HistoryError
from xputriage.history.encoding import inflated, storable
from xputriage.history.identity import started_at
from xputriage.history.lines import filter_by_branch
from xputriage.history.store import FINISHED, ResultRow, Store, open_store
from xputriage.history.timeline import RECENT_RUNS
from xputriage.model.history import BranchRef
from xputriage.model.ids import match_scopes
from xputriage.model.report import Report
from xputriage.model.results import Outcome, Suite, SuiteKey
from xputriage.support.addresses import Location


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
