"""Some inputs are enough to fail a run, but not to pass it."""

from collections.abc import Mapping
from dataclasses import replace

from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import Outcome

_FAILURES_ONLY = (
    "It lists failures but has no closing line, so it cannot show that the run finished. "
    "Give the whole log, or the JUnit XML."
)
_NOT_COLLECTED = "No test ran: pytest stopped at errors in collection. Fix or ignore those files."


def without_unproven_pass(report: Report) -> Report:
    if report.verdict != "pass":
        return report
    problems = []
    for suite in report.suites:
        if suite.failures_only:
            problems.append(Problem(suite.name, _FAILURES_ONLY, kind="unfinished"))
        elif not suite.unnamed and all(map(_failed_to_import, suite.tests.values())):
            problems.append(Problem(suite.name, _NOT_COLLECTED, kind="no-results"))
    return replace(report, problems=tuple(problems))


def _failed_to_import(outcomes: Mapping[str, Outcome]) -> bool:
    return outcomes == {"": "error"}
