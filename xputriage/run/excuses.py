"""Judges a session's failures while it runs, so that an excused one does not stop the command.

The gate judges the whole run again at the end, and only that verdict counts.
"""

from datetime import datetime, timezone
from typing import NamedTuple

from xputriage.compare.baseline import Baseline
from xputriage.compare.statuses import add_statuses
from xputriage.known_failures.matching import match_entries
from xputriage.model.ids import NodeId
from xputriage.model.report import Report
from xputriage.pipeline import Setup, load_baseline, load_lists
from xputriage.readers.dispatch import Inputs
from xputriage.readers.journal.sessions import Session
from xputriage.readers.merge.journals import name_suite


class FailedTests(NamedTuple):
    """The ids of a session's failed tests, as pytest spells them."""

    excused: list[str]
    unexcused: list[str]


class Excuses:
    """The lists of known failures and the baseline of a run."""

    def __init__(self, setup: Setup) -> None:
        """Load them at once, so that a mistake shows now and not after hours of tests."""
        self._setup = setup
        self._known = load_lists(setup.options)
        self._baseline_runs = load_baseline(Report(), setup, set(), ())
        self.may_excuse = bool(self._known or setup.options.baseline)

    def judge(self, session: Session) -> FailedTests:
        """Sort a session's failures. This changes the session, so do not use it afterwards."""
        setup = self._setup
        fragment = session.fragment
        failed = [str(test) for test in fragment.failures]
        if not self.may_excuse or not failed:
            return FailedTests([], failed)
        # With these, the suite is recognised in a baseline from its first test on.
        for test in session.pending:
            fragment.record_outcome(NodeId.parse(test), "skipped")
        name_suite(fragment, setup.projects, setup.projects.get(setup.options.project))
        run = setup.merge(Inputs([fragment]))
        report = self._add_statuses(setup.group_run(run))
        known = {failure.test for failure in report.failures() if failure.status == "known"}
        # Merging may respell the ids, but keeps their order.
        merged_ids = list(run.suites[0].failures)
        if len(merged_ids) != len(failed):
            return FailedTests([], failed)
        tests = FailedTests([], [])
        for test, merged_id in zip(failed, merged_ids, strict=True):
            if merged_id in known:
                tests.excused.append(test)
            else:
                tests.unexcused.append(test)
        return tests

    def _add_statuses(self, report: Report) -> Report:
        baseline = None
        if self._baseline_runs:
            baseline = Baseline(self._baseline_runs, report.suites, not self._setup.options.compare)
        entries = self._known.entries if self._known else ()
        today = datetime.now(timezone.utc).date()
        return add_statuses(report, match_entries(entries, report), baseline, today)
