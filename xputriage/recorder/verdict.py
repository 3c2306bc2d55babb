"""Makes a session's exit status, log and XML say what `xputriage run` knows of it.

An excused failure neither fails the session nor counts towards `-x`. After a restart, the results
of the earlier processes are reported again.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from types import SimpleNamespace
from typing import Any

import pytest

from .journal import Journal
from .link import Link
from .masking import mask_secrets

_REPORTED_AS = {"flaky": "passed", "xfailed": "skipped", "error": "failed"}


class SessionVerdict:
    """For the serial process or xdist's controller."""

    def __init__(
        self, session: pytest.Session, journal: Journal, link: Link, earlier: Mapping[str, Any]
    ) -> None:
        self._session, self._journal, self._link, self._earlier = session, journal, link, earlier
        self._xdist: Any = session.config.pluginmanager.getplugin("dsession")
        # How many reports of each test have failed in this process.
        self._failed: Counter[str] = Counter()
        self._maxfail = 0
        if earlier.get("may_excuse"):
            self._maxfail = session.config.option.maxfail or 0
            session.config.option.maxfail = 0
            if self._xdist:
                self._xdist.maxfail = 0

    def _judge(self) -> tuple[set[str], set[str]]:
        """Return the session's failed tests that are excused, and those that are not."""
        answer = self._link.ask("judge")
        excused = set(answer.get("excused", ()))
        unexcused = self._failed.keys() - excused
        # A launcher that retries tests takes the status for that of the last one.
        if not self._earlier.get("is_stepwise"):
            unexcused.update(answer.get("unexcused", ()))
        return excused, unexcused

    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        if not report.failed or hasattr(report, "wasxfail"):
            return
        self._failed[mask_secrets(report.nodeid) or "."] += 1
        if not self._maxfail:
            return
        count = len(self._judge()[1])
        if count < self._maxfail:
            return
        reason = f"stopping after {count} failures"
        if self._xdist:
            self._xdist.shouldstop = self._xdist.shouldstop or reason
        else:
            self._session.shouldfail = reason

    pytest_collectreport = pytest_runtest_logreport

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, None]:
        if self._failed and not self._judge()[1]:
            session.config.option.continue_on_collection_errors = True
        self._report_earlier_results()
        yield
        if not self._failed and not self._earlier.get("failed"):
            return
        # pytest then works out the status, so a plugin such as pytest-cov can still fail it.
        excused, unexcused = self._judge()
        spared = sum(self._failed[test] for test in excused)
        session.testsfailed = max(session.testsfailed - spared, len(unexcused))
        if not unexcused:
            self._journal.event("excused")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        had_tests = self._earlier.get("results") or self._failed
        if had_tests and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK
        yield

    def _report_earlier_results(self) -> None:
        """Tell only the terminal and the XML writers: other plugins would take them for new."""
        results = self._earlier.get("results", ())
        reports = [_make_report(*result) for result in results if result[0] not in self._failed]
        for plugin in self._session.config.pluginmanager.get_plugins() if reports else ():
            kinds = {kind.__name__ for kind in type(plugin).__mro__}
            if "TerminalReporter" in kinds:
                _add_to_log(plugin, reports)
            elif "LogXML" in kinds:
                _add_to_xml(plugin, reports)


def _add_to_log(terminal: Any, reports: Sequence[pytest.TestReport]) -> None:
    for report in reports:
        is_xfail = hasattr(report, "wasxfail")
        terminal.stats.setdefault("xfailed" if is_xfail else report.outcome, []).append(report)
        if terminal.verbosity > 0:
            word = "XFAIL" if is_xfail else report.outcome.upper()
            terminal.write_line(f"{terminal.config.cwd_relative_nodeid(report.nodeid)} {word}")


def _add_to_xml(writer: Any, reports: Sequence[pytest.TestReport]) -> None:
    # A dead process's output is all that says why it died.
    logging, writer.logging = writer.logging, "system-err"
    for report in reports:
        teardown = pytest.TestReport(
            report.nodeid, report.location, {}, "passed", None, "teardown", report.sections
        )
        writer.pytest_runtest_logreport(report)
        writer.pytest_runtest_logreport(teardown)
    writer.logging = logging


class _EarlierFailure:
    """What pytest's reporters need of a `longrepr`."""

    def __init__(self, message: str, traceback: str) -> None:
        self.reprcrash = SimpleNamespace(message=message)
        self._traceback = traceback

    def __str__(self) -> str:
        return self._traceback


def _make_report(
    test: str, outcome: str, message: str = "", traceback: str = "", output: str = ""
) -> pytest.TestReport:
    file, _, name = test.partition("::")
    reported: Any = _REPORTED_AS.get(outcome, outcome)
    longrepr: Any = None
    if reported == "failed":
        longrepr = _EarlierFailure(message, traceback)
    elif reported == "skipped":
        longrepr = file, 0, "before the restart"
    extra: dict[str, Any] = {"wasxfail": ""} if outcome == "xfailed" else {}
    sections = [("Captured stderr call", output)] if output else []
    location = file, 0, name.replace("::", ".") or file
    return pytest.TestReport(test, location, {}, reported, longrepr, "call", sections, **extra)
