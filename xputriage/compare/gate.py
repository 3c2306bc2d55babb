"""The gate: judges a run against its lists, its baseline and its expected size.

A saved report can be judged again. What it says stands until the same thing is checked again.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timezone
from typing import NamedTuple

from xputriage.compare.baseline import Baseline
from xputriage.compare.completeness import CompletenessCheck
from xputriage.compare.expected import accept_losses, join_expected, list_gaps, record_loss
from xputriage.compare.missing_tests import Absences, find_unread_files
from xputriage.compare.proof import (
    format_expect_tests,
    ran_no_test,
    report_open_ends,
)
from xputriage.compare.sizes import NO_LIMIT, Expectations, check_sizes, is_counted_again
from xputriage.compare.statuses import add_statuses
from xputriage.known_failures.entries import KnownFailures, report_ignored_line
from xputriage.known_failures.matching import Match, match_entries
from xputriage.model.problems import Problem
from xputriage.model.report import Expected, Report
from xputriage.model.results import Suite, SuiteKey
from xputriage.projects.checkout import Checkout


class _Shortfalls(NamedTuple):
    """What a run lacks of its baseline and its expected size."""

    problems: list[Problem]
    warnings: list[Problem]
    # The suites that lost tests since the baseline, even where an option allows it.
    suites: set[str]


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
    """Return the report with a status for each failure, and a problem for all that it lacks.

    Without `excuses` the baseline is only compared with, as under `--compare`. `checkout` shows
    which files were deleted. `recorded` has the tests that a history knows of open-ended suites.
    """
    expectations = Expectations.parse(expect_tests)
    lists = known or KnownFailures()
    earlier = absences = None
    if baseline is not None:
        earlier = Baseline(baseline, report.suites, excuses)
        absences = Absences(report, earlier, checkout)

    shortfalls = _find_shortfalls(report, expectations, max_shrink, earlier, absences)
    completeness = CompletenessCheck(report, expectations, lists.sizes, recorded or {}, absences)
    report, open_suites = completeness.close_finished_suites()

    matches = match_entries(lists.entries, report)
    if known is not None or earlier is not None:
        today = today or datetime.now(timezone.utc).date()
        report = add_statuses(report, matches, earlier, today)

    report = _drop_rechecked_problems(report, known, earlier, expectations)
    problems = [*report.problems, *lists.problems, *shortfalls.problems]
    warnings = [*report.warnings, *shortfalls.warnings, *lists.warnings, *_warn_of_entries(matches)]
    report = replace(
        report, problems=tuple(dict.fromkeys(problems)), warnings=tuple(dict.fromkeys(warnings))
    )

    if absences and _shows_all_losses(absences.baseline, report):
        report = replace(report, expected=_carry_losses(report, absences, shortfalls.suites))
    if report.expected and expectations.accepted:
        report = replace(report, expected=accept_losses(report.expected, expectations.accepted))
    if open_suites and report.verdict == "pass":
        problems = report_open_ends(report, open_suites, has_sizes=bool(expectations.sizes))
        report = replace(report, problems=tuple(problems))
    return report


def _find_shortfalls(
    report: Report,
    expectations: Expectations,
    max_shrink: float | None,
    baseline: Baseline | None,
    absences: Absences | None,
) -> _Shortfalls:
    problems, warnings = check_sizes(report, baseline, expectations, max_shrink)
    losses = list(problems)
    if max_shrink == NO_LIMIT:
        losses += warnings
    if absences:
        absent_files = list(absences.report_absent_files(losses))
        losses += absent_files
        # A limit that the user set says how much may be absent.
        if max_shrink is None:
            problems += absent_files
        else:
            warnings += absent_files

    accepted = expectations.accepted
    warnings += [problem for problem in problems if _is_accepted(problem, accepted)]
    problems = [problem for problem in problems if not _is_accepted(problem, accepted)]
    advised = {loss: _add_acceptance_advice(loss, accepted) for loss in losses}
    return _Shortfalls(
        problems=[advised[problem] for problem in problems],
        warnings=[advised.get(warning, warning) for warning in warnings],
        suites={loss.suite for loss in losses if loss.step == "baseline"},
    )


def _is_accepted(problem: Problem, accepted: Collection[str]) -> bool:
    return problem.step == "baseline" and problem.suite in accepted


def _add_acceptance_advice(problem: Problem, accepted: Collection[str]) -> Problem:
    """Say how to accept a loss since the baseline, or that it was accepted."""
    if problem.step != "baseline" or not problem.suite:
        return problem
    option = format_expect_tests(problem.suite, 0)
    if problem.suite in accepted:
        return replace(problem, message=f"{problem.message} Accepted by {option}.")
    return replace(problem, message=f"{problem.message} To accept that, give {option} once.")


def _drop_rechecked_problems(
    report: Report,
    known: KnownFailures | None,
    baseline: Baseline | None,
    expectations: Expectations,
) -> Report:
    """Drop a saved report's findings of the checks that are repeated, and the accepted losses."""

    def is_kept(problem: Problem) -> bool:
        if _is_accepted(problem, expectations.accepted):
            return False
        return not is_counted_again(problem, report, baseline, expectations)

    problems = list(filter(is_kept, report.problems))
    warnings = list(filter(is_kept, report.warnings))
    if known is not None:
        problems = [
            problem
            for problem in problems
            if not (problem.kind == "list-unavailable" and problem.source in known.fetched)
        ]
        warnings = [warning for warning in warnings if warning.step != "known"]
    return replace(report, problems=tuple(problems), warnings=tuple(warnings))


def _warn_of_entries(matches: Sequence[Match]) -> Iterator[Problem]:
    for match in matches:
        if match.selection.why_ignored:
            entry = match.entry
            yield report_ignored_line(entry.source, entry.text, match.selection.why_ignored)
    for match in matches:
        if match.selection.warning:
            yield Problem(match.entry.source, match.selection.warning, "known")


def _shows_all_losses(baseline: Baseline, report: Report) -> bool:
    """Whether what this run lacks of the baseline is all that is known to be lost."""
    if baseline.gives_sizes:
        return True
    # Under `--compare` a damaged run is the best there is, but it must not replace a better one.
    is_best_available = not baseline.excuses and not report.expected
    return is_best_available and bool(baseline.gaps and baseline.pairings)


def _carry_losses(report: Report, absences: Absences, short_suites: Collection[str]) -> Expected:
    """Return what the next comparison must expect beyond this run's own tests."""
    baseline = absences.baseline
    # A damaged file may have been part of any suite, and have held only a few of its tests.
    is_damaged = any(gap.step != "baseline" for gap in list_gaps(report)) or ran_no_test(report)
    losses = []
    for pairing in baseline.pairings:
        has_finished = all(suite.shows_its_end for suite in pairing.after)
        if is_damaged or pairing.name in short_suites or not has_finished:
            losses.append(record_loss(pairing, absences.list_lost_tests(pairing)))
    expected = join_expected(losses)
    if losses:
        expected = replace(expected, reports=tuple(absences.reports))
    if not baseline.excuses:
        expected = replace(expected, unread=tuple(find_unread_files(report, baseline)))
    return expected
