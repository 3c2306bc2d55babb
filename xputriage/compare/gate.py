"""Judges a run against its lists, its baseline and its expected size."""

import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timezone

from xputriage.compare.baseline import Baseline
from xputriage.compare.completeness import Ends
from xputriage.compare.expected import gaps_in, loss_of, without_suites
from xputriage.compare.missing_tests import (
    Absences,
    accepted_suites,
    check_counts,
    gives_sizes,
    is_counted_again,
    parse_expectations,
    unread_files,
)
from xputriage.compare.statuses import add_statuses
from xputriage.errors import XputriageError
from xputriage.known_failures.entries import KnownFailures, report_ignored_line
from xputriage.known_failures.matching import match_entries
from xputriage.model.matching import get_source_stem
from xputriage.model.problems import Problem
from xputriage.model.report import Expected, Report
from xputriage.model.results import FAILING, PASSING, Outcome, Suite, SuiteKey
from xputriage.projects.checkout import Checkout
from xputriage.util.text import fit_on_line, format_count

# JOINED gate.proof: Some inputs are enough to fail a run, but not to pass it.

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


# JOINED gate.judging: Judges a run against its lists, its baseline and its expected size.


def apply_gate(
    report: Report,
    known: KnownFailures | None,
    baseline: Report | None,
    expect_tests: Sequence[str] = (),
    max_shrink: float | None = None,
    today: date | None = None,
    excuses: bool = True,
    checkout: Checkout | None = None,
    recorded: Mapping[SuiteKey, Suite] | None = None,
) -> Report:
    """Judge the run. What a saved report says stands until the same thing is checked again.

    `recorded` has the tests that a history knows of each open-ended suite.
    """
    expected, accepted = parse_expectations(expect_tests), accepted_suites(expect_tests)
    lists = known or KnownFailures()
    earlier = Baseline(baseline, report.suites, excuses) if baseline is not None else None
    absences = Absences(report, earlier, checkout) if earlier else None
    short, oddities = check_counts(report, earlier, expected, max_shrink)
    losses = [*short, *(oddities if max_shrink == 100 else ())]
    if absences:
        absent = list(absences.problems(losses))
        losses += absent
        # A limit that the user set says how much may be absent.
        (short if max_shrink is None else oddities).extend(absent)
    ends = Ends(report, expected, accepted, lists.sizes, recorded or {}, earlier, absences)
    report, lacks = ends.settle()

    def is_accepted(problem: Problem) -> bool:
        return problem.step == "baseline" and problem.suite in accepted

    def standing(found: Iterable[Problem]) -> Iterator[Problem]:
        found = (problem for problem in found if not is_accepted(problem))
        return (p for p in found if not is_counted_again(p, report, earlier, expected))

    oddities = [
        _with_acceptance(finding, accepted) if finding in losses else finding
        for finding in (*oddities, *filter(is_accepted, short))
    ]
    short = [_with_acceptance(problem, accepted) for problem in short if not is_accepted(problem)]
    problems = [
        problem
        for problem in standing(report.problems)
        if problem.kind != "list-unavailable" or problem.source not in lists.fetched
    ]
    warnings = [w for w in standing(report.warnings) if w.step != "known" or known is None]
    matches = match_entries(lists.entries, report)
    if known is not None or earlier is not None:
        today = today or datetime.now(timezone.utc).date()
        report = add_statuses(report, matches, earlier, today)
    ambiguous = (
        Problem(match.entry.source, match.selection.doubt, "known")
        for match in matches
        if match.selection.doubt
    )
    ignored = (
        report_ignored_line(match.entry.source, match.entry.text, match.selection.why_ignored)
        for match in matches
        if match.selection.why_ignored
    )
    report = replace(
        report,
        problems=tuple(dict.fromkeys((*problems, *lists.problems, *short))),
        warnings=tuple(
            dict.fromkeys((*warnings, *oddities, *lists.warnings, *ignored, *ambiguous))
        ),
    )
    if earlier and absences and _is_measure(earlier, report):
        report = replace(report, expected=_still_expected(report, earlier, absences, losses))
    if report.expected and accepted:
        unread = (path for path in report.expected.unread if get_source_stem(path) not in accepted)
        rest = replace(without_suites(report.expected, accepted), unread=tuple(unread))
        report = replace(report, expected=rest)
    if lacks and report.verdict == "pass":
        report = replace(report, problems=tuple(open_ends(report, lacks)))
    return report


def _with_acceptance(problem: Problem, accepted: Collection[str]) -> Problem:
    """Say how to accept a loss since the baseline, or that it was accepted."""
    if problem.step != "baseline" or not problem.suite:
        return problem
    option = expectation(problem.suite, 0)
    if problem.suite in accepted:
        return replace(problem, message=f"{problem.message} Accepted by {option}.")
    return replace(problem, message=f"{problem.message} To accept that, give {option} once.")


def _is_measure(earlier: Baseline, report: Report) -> bool:
    """Whether what this run lacks of the earlier one is all that is known to be lost."""
    if gives_sizes(earlier, report):
        return True
    # Under `--compare` a damaged run is the best there is, but it must not replace a better one.
    is_best = not earlier.excuses and not report.expected
    return is_best and bool(earlier.gaps and earlier.pairings)


def _still_expected(
    report: Report, earlier: Baseline, absences: Absences, losses: Iterable[Problem]
) -> Expected:
    names = {problem.suite for problem in losses if problem.step == "baseline"}
    # A damaged file may have been part of any suite, and have held only a few of its tests.
    is_damaged = any(p.step != "baseline" for p in gaps_in(report)) or ran_no_test(report)
    parts = [
        loss_of(pairing, absences.tests(pairing) if pairing.after else ())
        for pairing in earlier.pairings
        if is_damaged or pairing.name in names or not all(s.shows_its_end for s in pairing.after)
    ]
    return Expected(
        tuple(suite for part in parts for suite in part.suites),
        tuple(suite for part in parts for suite in part.replaced),
        tuple(absences.reports) if parts else (),
        () if earlier.excuses else tuple(unread_files(report, earlier)),
    )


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
