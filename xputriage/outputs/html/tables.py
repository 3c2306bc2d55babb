"""The tables at the foot of the HTML page: what changed, what is unsteady, and what was read."""

from collections.abc import Iterator, Sequence

from xputriage.model.comparison import Comparison
from xputriage.model.report import Report
from xputriage.model.results import Suite
from xputriage.outputs.view import STALE_WORDS
from xputriage.support.text import format_count

# A title, a header and rows.
Table = tuple[str, Sequence[str], Sequence[Sequence[str | int]]]

_TEST = ("Test", "Suite", "Device")
_SUITE = ("Suite", "Device", "Tests", "Passed", "Failed", "Skipped", "Xfailed", "Versions")


def tables(report: Report) -> Iterator[Table]:
    yield from _comparison(report.comparison or Comparison())
    flips = report.history.flips if report.history else ()
    yield (
        f"{format_count(len(flips), 'failing test')} flipped before",
        (*_TEST, "Flips", "Runs"),
        [(test.id, test.suite, test.device, test.flips, test.runs) for test in flips],
    )
    flaky = [
        (str(test), suite.name, suite.device)
        for suite in report.suites
        if suite.counts["flaky"]
        for test, outcome in suite.results()
        if outcome == "flaky"
    ]
    yield f"{format_count(len(flaky), 'test')} passed only after a failed attempt", _TEST, flaky
    warnings = [(warning.source, warning.message) for warning in report.warnings]
    yield format_count(len(warnings), "warning"), ("Source", "Warning"), warnings
    yield format_count(len(report.suites), "suite"), _SUITE, [*map(_suite, report.suites)]
    sources = [(source,) for source in report.sources]
    yield f"{format_count(len(sources), 'file')} read", ("File",), sources


def _comparison(comparison: Comparison) -> Iterator[Table]:
    for results, what in (
        (comparison.missing, "of the baseline did not run"),
        (comparison.fixed, "now fixed"),
        (comparison.flaky, "passed, but flipped before"),
    ):
        rows = [(result.id, result.suite, result.device) for result in results]
        yield f"{format_count(len(rows), 'test')} {what}", _TEST, rows
    stale = [(e.entry, STALE_WORDS[e.reason], e.source) for e in comparison.stale_entries]
    entries = format_count(len(stale), "known-failure entry", "known-failure entries")
    yield f"{entries} excused nothing", ("Entry", "Why", "Source"), stale


def _suite(suite: Suite) -> Sequence[str | int]:
    totals = suite.totals
    total, passed, skipped, xfailed = (
        "not listed" if suite.failures_only else number
        for number in (totals.total, totals.passed, totals.skipped, totals.xfailed)
    )
    name = " / ".join(filter(None, (suite.name, suite.folder)))
    versions = ", ".join(f"{part} {version}" for part, version in suite.versions.items())
    failed = totals.failed + totals.errors
    return name, suite.device, total, passed, failed, skipped, xfailed, versions
