"""Judges a run against its lists, its baseline and its expected size."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timezone

from xputriage.gate.absences import Absences
from xputriage.gate.baseline import Baseline
from xputriage.gate.counts import (
    accepted_suites,
    check_counts,
    gives_sizes,
    is_counted_again,
    parse_expectations,
    unread_files,
)
from xputriage.gate.ends import Ends
from xputriage.gate.expected import gaps_in, loss_of, without_suites
from xputriage.gate.proof import expectation, open_ends, ran_no_test
from xputriage.gate.statuses import add_statuses
from xputriage.known.entries import KnownFailures, report_ignored_line
from xputriage.known.matching import match_entries
from xputriage.model.comparison import Expected
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import Suite, SuiteKey
from xputriage.model.sources import get_source_stem
from xputriage.projects.checkout import Checkout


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
