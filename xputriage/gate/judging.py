"""Judges a run against its lists, its baseline and its expected size."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timezone

from xputriage.gate.absences import absent_parts
from xputriage.gate.baseline import Baseline
from xputriage.gate.counts import check_counts, is_counted_again, parse_expectations
from xputriage.gate.proof import with_proven_ends
from xputriage.gate.statuses import with_statuses
from xputriage.known.entries import KnownFailures, ignored_line
from xputriage.known.matching import match_entries
from xputriage.model.problems import Problem
from xputriage.model.report import Report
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
) -> Report:
    """Judge the run. What a saved report says stands until the same thing is checked again."""
    expected = parse_expectations(expect_tests)
    earlier = Baseline(baseline, report.suites, excuses) if baseline is not None else None
    short, oddities = check_counts(report, earlier, expected, max_shrink)
    if earlier:
        # A limit that the user set says how much may be absent.
        absent = list(absent_parts(report, earlier, checkout, short))
        (short if max_shrink is None else oddities).extend(absent)
    pairings = earlier.pairings if earlier else ()
    finished = (p for p in pairings if p.before and all(s.shows_its_end for s in p.before))
    report = with_proven_ends(report, (suite for p in finished for suite in p.after), expected)
    lists = known or KnownFailures()

    def standing(found: Iterable[Problem]) -> Iterator[Problem]:
        return (p for p in found if not is_counted_again(p, report, earlier, expected))

    problems = [
        problem
        for problem in standing(report.problems)
        if problem.kind != "list-unavailable" or problem.source not in lists.fetched
    ]
    warnings = [w for w in standing(report.warnings) if w.step != "known" or known is None]
    matches = match_entries(lists.entries, report)
    if known is not None or earlier is not None:
        today = today or datetime.now(timezone.utc).date()
        report = with_statuses(report, matches, earlier, today)
    ambiguous = (
        Problem(match.entry.source, match.selection.doubt, "known")
        for match in matches
        if match.selection.doubt
    )
    ignored = (
        ignored_line(match.entry.source, match.entry.text, match.selection.why_ignored)
        for match in matches
        if match.selection.why_ignored
    )
    return replace(
        report,
        problems=tuple(dict.fromkeys((*problems, *lists.problems, *short))),
        warnings=tuple(
            dict.fromkeys((*warnings, *oddities, *lists.warnings, *ignored, *ambiguous))
        ),
    )
