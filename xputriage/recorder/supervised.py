"""The recorder's side of `xputriage run`: asks it questions, and makes pytest act on the answers.

An excused failure neither fails the session nor counts towards `-x`. After a restart, the results
of the earlier processes are reported again. `run/server.py` is the other side.
"""

from __future__ import annotations

import socket
from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from json import loads
from types import SimpleNamespace
from typing import Any, NamedTuple

import pytest

from .journal import Journal, encode_json
from .masking import mask_secrets

_PYTEST_OUTCOMES = {"flaky": "passed", "xfailed": "skipped", "error": "failed"}


class SupervisorClient:
    """The connection to `xputriage run`, which has the rules, the lists and the probes."""

    def __init__(self, port: int, token: str) -> None:
        self._token = token
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._socket.settimeout(None)
        self._answers = self._socket.makefile("rb")

    def ask(self, question: str, **fields: object) -> dict[str, Any]:
        """Send a question and wait for its answer, which is empty if the connection is lost."""
        try:
            line = encode_json({"token": self._token, "question": question, **fields}) + "\n"
            self._socket.sendall(line.encode())
            return dict(loads(self._answers.readline()))
        except (OSError, ValueError):
            return {}

    def close(self) -> None:
        """Close the connection."""
        self._answers.close()
        self._socket.close()


class SessionState(NamedTuple):
    """The answer to `join`: what `xputriage run` knows of a session. Without it, the defaults."""

    session_id: str = ""
    # Fields for the journal's header.
    header: Mapping[str, Any] = {"round": 0}
    unhealthy_cards: Sequence[str] = ()
    # Whether there is a list or a baseline.
    may_excuse: bool = False
    # Whether a launcher starts pytest again after each failure.
    is_stepwise: bool = False
    # Where `run` was started, and the variables that its command has set or changed since.
    run_folder: str = ""
    set_by_command: Sequence[str] = ()
    # The rest is from the session's earlier processes. Tests are as `label_tests` names them.
    finished_tests: Sequence[str] = ()
    # Files whose import crashed.
    fatal_files: Sequence[str] = ()
    has_failures: bool = False
    # The arguments of `_make_report`, for each test.
    results: Sequence[Sequence[str]] = ()


class SessionVerdict:
    """Makes the exit status, log and XML of a serial process or controller the whole session's."""

    def __init__(
        self,
        session: pytest.Session,
        journal: Journal,
        supervisor: SupervisorClient,
        state: SessionState,
    ) -> None:
        self._session = session
        self._journal = journal
        self._supervisor = supervisor
        self._state = state
        self._xdist: Any = session.config.pluginmanager.getplugin("dsession")
        # How many reports of each test have failed in this process.
        self._failures: Counter[str] = Counter()
        # Taken from pytest, which would count excused failures too.
        self._maxfail = 0
        if state.may_excuse:
            self._maxfail = session.config.option.maxfail or 0
            session.config.option.maxfail = 0
            if self._xdist:
                self._xdist.maxfail = 0

    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        """Count a failure, and stop at `--maxfail` failures that are not excused."""
        if not report.failed or hasattr(report, "wasxfail"):
            return
        self._failures[mask_secrets(report.nodeid) or "."] += 1
        if not self._maxfail:
            return
        _, unexcused = self._judge_failures()
        if len(unexcused) < self._maxfail:
            return
        reason = f"stopping after {len(unexcused)} failures"
        if self._xdist:
            self._xdist.shouldstop = self._xdist.shouldstop or reason
        else:
            self._session.shouldfail = reason

    pytest_collectreport = pytest_runtest_logreport

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, None]:
        """Report the earlier results first, and take excused failures off the count at the end."""
        # So far only collection can have failed.
        if self._failures:
            _, unexcused = self._judge_failures()
            if not unexcused:
                session.config.option.continue_on_collection_errors = True
        self._report_earlier_results()
        yield
        if not self._failures and not self._state.has_failures:
            return
        # pytest then works out the status, so a plugin such as pytest-cov can still fail it.
        excused, unexcused = self._judge_failures()
        excused_reports = sum(self._failures[test] for test in excused)
        session.testsfailed = max(session.testsfailed - excused_reports, len(unexcused))
        if not unexcused:
            self._journal.event("excused")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, Any, None]:
        """Let a process succeed that had nothing left to run."""
        had_tests = self._state.results or self._failures
        if had_tests and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK
        yield

    def _judge_failures(self) -> tuple[set[str], set[str]]:
        """Return the session's failed tests that are excused, and those that are not."""
        answer = self._supervisor.ask("judge")
        excused = set(answer.get("excused", ()))
        unexcused = self._failures.keys() - excused
        # A launcher that retries tests takes the status for that of the last one.
        if not self._state.is_stepwise:
            unexcused.update(answer.get("unexcused", ()))
        return excused, unexcused

    def _report_earlier_results(self) -> None:
        """Tell only the terminal and the XML writers: other plugins would take them for new."""
        reports = [
            _make_report(test, *details)
            for test, *details in self._state.results
            if test not in self._failures
        ]
        if not reports:
            return
        for plugin in self._session.config.pluginmanager.get_plugins():
            class_names = {base.__name__ for base in type(plugin).__mro__}
            if "TerminalReporter" in class_names:
                _add_to_log(plugin, reports)
            elif "LogXML" in class_names:
                _add_to_xml(plugin, reports)


def _add_to_log(terminal: Any, reports: Sequence[pytest.TestReport]) -> None:
    for report in reports:
        category: str = report.outcome
        word = category.upper()
        if hasattr(report, "wasxfail"):
            category = "xfailed"
            word = "XFAIL"
        terminal.stats.setdefault(category, []).append(report)
        if terminal.verbosity > 0:
            terminal.write_line(f"{terminal.config.cwd_relative_nodeid(report.nodeid)} {word}")


def _add_to_xml(writer: Any, reports: Sequence[pytest.TestReport]) -> None:
    junit_logging = writer.logging
    # A dead process's output is all that says why it died.
    writer.logging = "system-err"
    for report in reports:
        teardown = pytest.TestReport(
            report.nodeid, report.location, {}, "passed", None, "teardown", report.sections
        )
        writer.pytest_runtest_logreport(report)
        writer.pytest_runtest_logreport(teardown)
    writer.logging = junit_logging


def _make_report(
    test: str, outcome: str, message: str = "", traceback: str = "", output: str = ""
) -> pytest.TestReport:
    file, _, name = test.partition("::")
    location = (file, 0, name.replace("::", ".") or file)
    pytest_outcome: Any = _PYTEST_OUTCOMES.get(outcome, outcome)
    report = pytest.TestReport(test, location, {}, pytest_outcome, None, "call")
    if report.failed:
        longrepr: Any = _EarlierFailure(message, traceback)
        report.longrepr = longrepr
    elif report.skipped:
        report.longrepr = (file, 0, "before the restart")
    if outcome == "xfailed":
        report.wasxfail = ""
    if output:
        report.sections.append(("Captured stderr call", output))
    return report


class _EarlierFailure:
    """What pytest's reporters need of a `longrepr`."""

    def __init__(self, message: str, traceback: str) -> None:
        self.reprcrash = SimpleNamespace(message=message)
        self._traceback = traceback

    def __str__(self) -> str:
        return self._traceback
