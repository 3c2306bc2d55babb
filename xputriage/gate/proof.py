"""Some inputs are enough to fail a run, but not to pass it."""

import shlex
from collections.abc import Mapping
from dataclasses import replace

from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import FAILING, PASSING, Outcome, Suite, SuiteKey
from xputriage.support.text import fit_on_line, format_count

_FAILURES_ONLY = (
    "It lists failures but has no closing line, so it cannot show that the run finished. "
    "Give the whole log, or the JUnit XML."
)
_NOT_COLLECTED = "No test ran: pytest stopped at errors in collection. Fix or ignore those files."
_ALL_SKIPPED = "No test passed or failed. Check the skip list, and that the device was available."


def expectation(suite: str, size: int) -> str:
    """Return the option as one types it. With no suite it is about the whole run."""
    return "--expect-tests " + shlex.quote(f"{fit_on_line(suite)}={size}" if suite else str(size))


def drop_saved_doubts(report: Report) -> Report:
    """Drop what a saved report could not prove. Another shard or option may prove it now."""

    def is_kept(problem: Problem) -> bool:
        return problem.step != "input" or problem.kind not in ("open-ended", "skipped-tests")

    problems, warnings = filter(is_kept, report.problems), filter(is_kept, report.warnings)
    return replace(report, problems=tuple(problems), warnings=tuple(warnings))


def check_pass_is_proven(report: Report) -> Report:
    if report.verdict != "pass":
        return report
    problems = []
    for suite in report.suites:
        if suite.failures_only:
            problems.append(Problem(suite.name, _FAILURES_ONLY, kind="unfinished"))
        elif not suite.unnamed and all(map(_failed_to_import, suite.tests.values())):
            problems.append(Problem(suite.name, _NOT_COLLECTED, kind="no-results"))
    if not problems and ran_no_test(report):
        problems.append(Problem("the run", _ALL_SKIPPED, kind="skipped-tests"))
    return replace(report, problems=tuple(problems or open_ends(report, {})))


def ran_no_test(report: Report) -> bool:
    """A module that did not import and a dead process are no tests."""
    if report.totals.passed:
        return False
    results = (result for suite in report.suites for result in suite.results())
    ran = PASSING | FAILING
    return not any(
        outcome in ran and test.name and not test.is_process for test, outcome in results
    )


def open_ends(report: Report, lacks: Mapping[SuiteKey, str]) -> list[Problem]:
    """Name the reports that cannot show their end. `lacks` says what a suite is known to lack."""
    suites = [suite for suite in report.suites if suite.open_ended]
    problems = [_open_end(report, [s], lacks[s.key]) for s in suites if lacks.get(s.key)]
    if rest := [suite for suite in suites if not lacks.get(suite.key)]:
        problems.append(_open_end(report, rest, ""))
    return problems


def _open_end(report: Report, suites: list[Suite], lack: str) -> Problem:
    first, *others = (file for suite in suites for file in suite.open_ended)
    more = f" (nor can {format_count(len(others), 'other file')})" if others else ""
    if len(suites) == 1:
        name, size = suites[0].name, suites[0].size
    else:
        name, size = "", sum(suite.size for suite in report.suites)
    sentences = (
        f"It cannot show that the run went on after an excused failure or a lost worker{more}.",
        lack,
        f"Give the run's log too, or add {expectation(name, size)} if those are all the tests.",
    )
    return Problem(first, " ".join(filter(None, sentences)), kind="open-ended", suite=name)


def _failed_to_import(outcomes: Mapping[str, Outcome]) -> bool:
    return outcomes == {"": "error"}
