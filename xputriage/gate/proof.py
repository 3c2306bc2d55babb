"""Some inputs are enough to fail a run, but not to pass it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import Outcome, Suite
from xputriage.support.text import counted

_FAILURES_ONLY = (
    "It lists failures but has no closing line, so it cannot show that the run finished. "
    "Give the whole log, or the JUnit XML."
)
_OPEN_ENDED = (
    "It cannot show that the run finished{}: a limit on failures or a lost worker may have "
    "stopped it at an excused failure. "
    "Give the run's log too, a baseline that finished, or --expect-tests."
)
_NOT_COLLECTED = "No test ran: pytest stopped at errors in collection. Fix or ignore those files."


def with_proven_ends(report: Report, whole: Iterable[Suite], sized: Collection[str]) -> Report:
    """`whole` have been counted against a baseline that finished; `sized` are `--expect-tests`."""
    keys = {suite.key for suite in whole}
    suites = (
        replace(suite, open_ended=())
        if suite.open_ended and (suite.key in keys or suite.name in sized or "" in sized)
        else suite
        for suite in report.suites
    )
    return replace(report, suites=tuple(suites))


def without_unproven_pass(report: Report) -> Report:
    if report.verdict != "pass":
        return report
    problems = []
    for suite in report.suites:
        if suite.failures_only:
            problems.append(Problem(suite.name, _FAILURES_ONLY, kind="unfinished"))
        elif not suite.unnamed and all(map(_failed_to_import, suite.tests.values())):
            problems.append(Problem(suite.name, _NOT_COLLECTED, kind="no-results"))
    warnings = [warning for warning in report.warnings if warning.kind != "open-ended"]
    files = [file for suite in report.suites for file in suite.open_ended]
    if files and not problems:
        more = f" (nor can {counted(len(files) - 1, 'other file')})" if files[1:] else ""
        warnings.append(Problem(files[0], _OPEN_ENDED.format(more), kind="open-ended"))
    return replace(report, problems=tuple(problems), warnings=tuple(warnings))


def _failed_to_import(outcomes: Mapping[str, Outcome]) -> bool:
    return outcomes == {"": "error"}
