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


class Ruling(NamedTuple):
    """The ids of a session's failed tests, as pytest spells them."""

    excused: list[str]
    unexcused: list[str]


class Excuses:
    def __init__(self, setup: Setup) -> None:
        """A mistake in a list or a baseline shows now, and not after hours of tests."""
        self._setup = setup
        self._known = load_lists(setup.options)
        self._earlier = load_baseline(Report(), setup, set(), ())
        self.exist = bool(self._known or setup.options.baseline)

    def judge(self, session: Session) -> Ruling:
        """The session is used up."""
        fragment, setup = session.fragment, self._setup
        failed = [str(test) for test in fragment.faults]
        if not self.exist or not failed:
            return Ruling([], failed)
        # With these, the suite is recognised in a baseline from its first test on.
        for test in session.pending:
            fragment.record(NodeId.parse(test), "skipped")
        name_suite(fragment, setup.projects, setup.projects.get(setup.options.project))
        run = setup.assemble(Inputs([fragment]))
        report = setup.group_run(run)
        baseline = None
        if self._earlier:
            baseline = Baseline(self._earlier, report.suites, not setup.options.compare)
        matches = match_entries(self._known.entries if self._known else (), report)
        report = add_statuses(report, matches, baseline, datetime.now(timezone.utc).date())
        known = {failure.test for failure in report.failures() if failure.status == "known"}
        # Assembly may respell the ids, but keeps their order.
        respelt = list(run.suites[0].faults)
        if len(respelt) != len(failed):
            return Ruling([], failed)
        ruling = Ruling([], [])
        for test, spelling in zip(failed, respelt, strict=True):
            (ruling.excused if spelling in known else ruling.unexcused).append(test)
        return ruling
