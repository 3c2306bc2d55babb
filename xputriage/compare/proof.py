"""Refuses a pass that the input cannot prove. These checks need no list and no baseline.

A pasted summary is enough to fail a run, but not to pass it. Nor need any report show that a CI
step was cancelled, or that its script broke after the tests.
"""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from xputriage.compare.suite_pairs import has_stopped_at_collection
from xputriage.errors import XputriageError
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import FAILING, PASSING, Suite, SuiteKey
from xputriage.util.text import fit_on_line, format_count

_FAILURES_ONLY = (
    "It lists failures but has no closing line, so it cannot show that the run finished. "
    "Give the whole log, or the JUnit XML."
)
_NOT_COLLECTED = "No test ran: pytest stopped at errors in collection. Fix or ignore those files."
_ALL_SKIPPED = "No test passed or failed. Check the skip list, and that the device was available."

# GitHub's words for a step's outcome, a job's result and a run's conclusion.
_CUT_SHORT = {"cancelled": "was cancelled", "skipped": "was skipped", "timed_out": "timed out"}
_STEP_OUTCOMES = ("success", "failure", *_CUT_SHORT)
# Test runners exit with 1 when tests fail, apart from CTest.
_TESTS_FAILED = 1
_CTEST_TESTS_FAILED = 8
# From 124 on, a status is a time-out's, a signal's or the shell's own.
_WRAPPER_STATUSES = range(2, 124)


def drop_saved_doubts(report: Report) -> Report:
    """Drop what a saved report could not prove, since another shard or option may prove it."""

    def is_kept(problem: Problem) -> bool:
        return problem.step != "input" or problem.kind not in ("open-ended", "skipped-tests")

    return replace(
        report,
        problems=tuple(filter(is_kept, report.problems)),
        warnings=tuple(filter(is_kept, report.warnings)),
    )


def check_pass_is_proven(report: Report) -> Report:
    """Make a passing report incomplete unless it shows that tests ran, and ran to the end."""
    # The reasons below say more than that a report may have stopped early.
    other_problems = tuple(problem for problem in report.problems if problem.kind != "open-ended")
    if replace(report, problems=other_problems).verdict != "pass":
        return report
    problems = []
    for suite in report.suites:
        if suite.failures_only:
            problems.append(Problem(suite.name, _FAILURES_ONLY, kind="unfinished"))
        elif has_stopped_at_collection(suite) or not (suite.tests or suite.unnamed):
            problems.append(Problem(suite.name, _NOT_COLLECTED, kind="no-results"))
    if not problems and ran_no_test(report):
        problems.append(Problem("the run", _ALL_SKIPPED, kind="skipped-tests"))
    if not problems:
        problems = list(report.problems) or report_open_ends(report, {}, has_sizes=False)
    return replace(report, problems=tuple(problems))


def ran_no_test(report: Report) -> bool:
    """Whether no test passed or failed. A module and a dead process are no tests."""
    if report.totals.passed:
        return False
    ran = PASSING | FAILING
    for suite in report.suites:
        for test, outcome in suite.results():
            if outcome in ran and test.name and not test.is_process:
                return False
    return True


def report_open_ends(
    report: Report, shortfalls: Mapping[SuiteKey, str], has_sizes: bool
) -> list[Problem]:
    """Return problems for the suites whose reports cannot show that they finished.

    `shortfalls` has a sentence for each suite that is known to lack tests. Such a suite gets a
    problem of its own, and the others share one. `has_sizes` says that `--expect-tests` was given.
    """
    problems, others = [], []
    for suite in report.suites:
        if suite.open_ended and shortfalls.get(suite.key):
            problems.append(_report_open_end(report, [suite], shortfalls[suite.key], has_sizes))
        elif suite.open_ended:
            others.append(suite)
    if others:
        problems.append(_report_open_end(report, others, "", has_sizes))
    return problems


def _report_open_end(
    report: Report, suites: Sequence[Suite], shortfall: str, has_sizes: bool
) -> Problem:
    first, *others = [file for suite in suites for file in suite.open_ended]
    if len(suites) == 1:
        name = suites[0].name
        size = suites[0].size
    else:
        name = ""
        size = sum(suite.size for suite in report.suites)
    message = "It cannot show that the run went on after an excused failure or a lost worker"
    if others:
        message += f" (nor can {format_count(len(others), 'other file')})"
    option = format_expect_tests(name, size)
    verb = "add"
    if has_sizes:
        verb = "make it"
    advice = f"Give the run's log too, or {verb} {option} if those are all the tests."
    message = " ".join(filter(None, [f"{message}.", shortfall, advice]))
    return Problem(first, message, kind="open-ended", suite=name)


def format_expect_tests(suite: str, size: int) -> str:
    """Return the option as one types it. With no suite it is about the whole run."""
    if not suite:
        return f"--expect-tests {size}"
    return "--expect-tests " + shlex.quote(f"{fit_on_line(suite)}={size}")


def check_step_outcomes(report: Report, outcomes: Sequence[str]) -> Report:
    """Add a problem for each `--step-outcome` that failing tests, known or new, do not explain."""
    unsuccessful = [
        outcome for outcome in map(_parse_step_outcome, outcomes) if outcome not in ("success", 0)
    ]
    if not unsuccessful:
        return report
    problems = list(report.problems)
    for message in _describe_unexplained_steps(report, unsuccessful):
        problems.append(Problem("test step", message, kind="unexplained-failure"))
    return replace(report, problems=tuple(dict.fromkeys(problems)))


def _parse_step_outcome(text: str) -> str | int:
    outcome = text.strip().lower()
    if outcome in _STEP_OUTCOMES:
        return outcome
    if re.fullmatch("-?[0-9]{1,10}", outcome):
        return int(outcome)
    raise XputriageError(
        f"'{text}' is no step outcome. Give {', '.join(_STEP_OUTCOMES)} or an exit status."
    )


def _describe_unexplained_steps(report: Report, outcomes: Sequence[str | int]) -> Iterator[str]:
    failing_files = {(failure.suite_key, failure.source) for failure in report.failures()}
    usual_statuses = {_TESTS_FAILED}
    if any(report.get_suite(failure).runner == "ctest" for failure in report.failures()):
        usual_statuses.add(_CTEST_TESTS_FAILED)

    failed_steps = 0
    for outcome in outcomes:
        if outcome in _CUT_SHORT:
            yield f"It {_CUT_SHORT[outcome]}, so tests may not have run. Run the job again."
        elif outcome == "failure" or outcome in usual_statuses:
            failed_steps += 1
        elif failing_files and int(outcome) in _WRAPPER_STATUSES:
            yield (
                f"It exited with status {outcome}, which failing tests do not give. Read its log. "
                "If a wrapper such as make exits so when tests fail, give the outcome 'failure'."
            )
        else:
            yield f"It exited with status {outcome}, and no failing test explains it. Read its log."

    if failed_steps and not failing_files:
        yield "A step failed, and no failing test explains it. Read the job's log."
    elif failed_steps > len(failing_files):
        # Each step writes its own files, so one step's failing test does not explain another's end.
        yield (
            f"{failed_steps} steps failed, and failing tests explain at most {len(failing_files)}. "
            "Read the job's log."
        )
