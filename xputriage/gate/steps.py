"""Holds a run against the way in which its CI steps ended, which no report or log need show."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from xputriage.errors import XputriageError
from xputriage.model.problems import Problem
from xputriage.model.report import Report

# GitHub's words for a step's outcome, a job's result and a run's conclusion.
_CUT_SHORT = {"cancelled": "was cancelled", "skipped": "was skipped", "timed_out": "timed out"}
_WORDS = ("success", "failure", *_CUT_SHORT)
# Test runners exit with 1 when tests fail, apart from CTest.
_TESTS_FAILED = 1
_CTEST_TESTS_FAILED = 8
# From 124 on, a status is a time-out's, a signal's or the shell's own.
_WRAPPER_STATUSES = range(2, 124)


def check_step_outcomes(report: Report, outcomes: Sequence[str]) -> Report:
    """Add a problem for each outcome that failing tests, known or new, do not explain."""
    messages = _describe_unexplained(report, [_parse_outcome(text) for text in outcomes])
    found = [Problem("test step", message, kind="unexplained-failure") for message in messages]
    if not found:
        return report
    return replace(report, problems=tuple(dict.fromkeys((*report.problems, *found))))


def _parse_outcome(text: str) -> str | int:
    outcome = text.strip().lower()
    if outcome in _WORDS:
        return outcome
    if re.fullmatch("-?[0-9]{1,10}", outcome):
        return int(outcome)
    raise XputriageError(
        f"'{text}' is no step outcome. Give {', '.join(_WORDS)} or an exit status."
    )


def _describe_unexplained(report: Report, outcomes: Sequence[str | int]) -> Iterator[str]:
    if all(outcome in ("success", 0) for outcome in outcomes):
        return
    failing_files = {(failure.suite_key, failure.source) for failure in report.failures()}
    usual_statuses = {_TESTS_FAILED}
    if any(report.get_suite(failure).runner == "ctest" for failure in report.failures()):
        usual_statuses.add(_CTEST_TESTS_FAILED)

    failed_steps = 0
    for outcome in outcomes:
        if outcome in ("success", 0):
            continue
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
