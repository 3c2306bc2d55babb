"""Finds the test files and reports of the baseline that have no result at all.

A pytest that dies writes no report, and one file can be far less than the limit on shrinking.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from xputriage.gate.baseline import Baseline, missing_tests
from xputriage.gate.counts import problem_with
from xputriage.gate.moves import only_in
from xputriage.gate.pairing import Pairing
from xputriage.model.benchmarks import RUNNER, is_model
from xputriage.model.ids import NodeId, get_file
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import Suite
from xputriage.projects.checkout import Checkout
from xputriage.support.text import fit_on_line, format_count

_MOST_NAMED = 5
_ADVICE = "Look for a crash, or give --root to show that a file was deleted."


class Absences:
    """What the baseline has and this run lacks, less the files that moved or were deleted."""

    def __init__(self, report: Report, baseline: Baseline, checkout: Checkout | None) -> None:
        self._report, self._baseline = report, baseline
        # A checkout that has none of the files that ran is the wrong one, and shows nothing.
        scopes = (scope for suite in report.suites for scope in suite.tests)
        self._checkout = checkout if checkout and any(map(checkout.resolve, scopes)) else None

    @cached_property
    def _arrived(self) -> set[str]:
        return _arrivals(self._report, self._baseline)

    @cached_property
    def reports(self) -> list[str]:
        """The baseline's reports that this run has not written."""
        before = (*self._baseline.report.sources, *self._baseline.expected.reports)
        return _absent_reports(before, self._report.sources)

    def _has_moved(self, names: set[str]) -> bool:
        return 2 * len(names & self._arrived) > len(names)

    def is_deleted(self, part: str) -> bool:
        return bool(self._checkout and get_file(part) and not self._checkout.may_hold(part))

    def tests(self, pairing: Pairing) -> list[NodeId]:
        """Return the tests that are absent and did not move."""
        moved = {part for part, names in _gone(pairing).items() if self._has_moved(names)}
        return [test for _, test in missing_tests(pairing) if _part(test.scope) not in moved]

    def problems(self, found: Sequence[Problem]) -> Iterator[Problem]:
        """`found` are the problems so far; a suite that is absent whole is among them."""
        named = {problem.suite for problem in found if problem.kind == "too-few-tests"}
        lost = Counter[str]()
        for pairing in self._baseline.pairings:
            if not pairing.after and pairing.name in named:
                continue
            if not all(suite.names_every_test for suite in pairing.after):
                continue
            present = {_part(scope) for suite in pairing.after for scope in suite.tests}
            sizes = Counter[str]()
            for part, tests in _gone(pairing).items():
                if self._has_moved(tests) or self.is_deleted(part):
                    continue
                if part in present:
                    lost[pairing.name] += len(tests - self._arrived)
                else:
                    sizes[part] = len(tests)
            if sizes:
                yield _absent_files(pairing.after or pairing.before, sizes)
        for suite, count in lost.items():
            if count and self.reports:
                reports = _some([fit_on_line(posixpath.basename(r), 160) for r in self.reports])
                tests_lost = format_count(count, "test")
                message = f"lacks {reports} and {tests_lost} of the baseline. Look for a crash."
                yield Problem("the run", message, "baseline", "absent-files", suite)


def _absent_files(suites: Sequence[Suite], sizes: Counter[str]) -> Problem:
    names = [f"{fit_on_line(f, 160)} ({format_count(n, 'test')})" for f, n in sizes.most_common()]
    noun = "model" if suites[0].runner == RUNNER else "file"
    message = f"has no result from {format_count(len(sizes), noun)} of the baseline: "
    problem = problem_with(suites, f"{message}{_some(names)}. {_ADVICE}", "absent-files")
    return replace(problem, step="baseline")


def _part(scope: str) -> str:
    return get_file(scope) or scope


def _gone(pairing: Pairing) -> dict[str, set[str]]:
    """Return, by file, the names of the baseline's tests that this run lacks."""
    gone = defaultdict(set)
    for _, scope, name in only_in(pairing.before, pairing.after):
        if scope:
            # A model has a process of its own, as a file has.
            test = NodeId(scope, name)
            gone[str(test) if is_model(test) else _part(scope)].add(name)
    return gone


def _arrivals(report: Report, baseline: Baseline) -> set[str]:
    """Return the names of the tests that the baseline has not where they are now."""
    paired = {suite.key for pairing in baseline.pairings for suite in pairing.after}
    fresh = [suite for suite in report.suites if suite.key not in paired]
    sides = [(fresh, ()), *((pairing.after, pairing.before) for pairing in baseline.pairings)]
    old = {_part(scope) for p in baseline.pairings for suite in p.before for scope in suite.tests}
    # Another job that runs the same files does not make up for them.
    return {
        name
        for after, before in sides
        for _, scope, name in only_in(after, before)
        if name and (before or _part(scope) not in old)
    }


def _absent_reports(before: Sequence[str], now: Sequence[str]) -> list[str]:
    """Where any report has a new name, names say nothing."""
    old, new = (
        Counter(posixpath.basename(source) for source in sources if source.endswith(".xml"))
        for sources in (before, now)
    )
    return [] if new - old or not new else sorted((old - new).elements())


def _some(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
