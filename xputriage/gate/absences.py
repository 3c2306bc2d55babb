"""Finds the test files and reports of the baseline that have no result at all.

A pytest that dies writes no report, and one file can be far less than the limit on shrinking.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from xputriage.gate.baseline import Baseline
from xputriage.gate.counts import problem_with
from xputriage.gate.moves import only_in
from xputriage.gate.pairing import Pairing
from xputriage.model.benchmarks import RUNNER, is_model
from xputriage.model.ids import NodeId, file_of
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.projects.checkout import Checkout
from xputriage.support.text import counted, one_line

_MOST_NAMED = 5
_ADVICE = "Look for a crash. If that is on purpose, give --root or --max-shrink."


def absent_parts(
    report: Report, baseline: Baseline, checkout: Checkout | None, found: Sequence[Problem]
) -> Iterator[Problem]:
    """`found` are the problems so far; a suite that is absent whole is among them."""
    named = {problem.suite for problem in found if problem.kind == "too-few-tests"}
    pairings = [p for p in baseline.pairings if p.after or p.before[0].name not in named]
    arrived = _arrivals(report, baseline)
    # A checkout that has none of the files that ran is the wrong one, and shows nothing.
    scopes = (scope for suite in report.suites for scope in suite.tests)
    checkout = checkout if checkout and any(map(checkout.resolve, scopes)) else None
    lost = 0
    for pairing in pairings:
        if not all(suite.names_every_test for suite in pairing.after):
            continue
        present = {_part(scope) for suite in pairing.after for scope in suite.tests}
        sizes = Counter[str]()
        for part, tests in _gone(pairing).items():
            has_moved = 2 * len(tests & arrived) > len(tests)
            if has_moved or (checkout and file_of(part) and not checkout.may_hold(part)):
                continue
            if part in present:
                lost += len(tests - arrived)
            else:
                sizes[part] = len(tests)
        if sizes:
            names = [f"{one_line(f, 160)} ({counted(n, 'test')})" for f, n in sizes.most_common()]
            suites = pairing.after or pairing.before
            noun = "model" if suites[0].runner == RUNNER else "file"
            message = f"has no result from {counted(len(sizes), noun)} of the baseline: "
            problem = problem_with(suites, f"{message}{_some(names)}. {_ADVICE}", "absent-files")
            yield replace(problem, step="baseline")
    if lost and (reports := _absent_reports(baseline.report.sources, report.sources)):
        message = f"lacks {_some(reports)} and {counted(lost, 'test')} of the baseline. {_ADVICE}"
        yield Problem("the run", message, "baseline", "absent-files")


def _part(scope: str) -> str:
    return file_of(scope) or scope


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
    return [] if new - old or not new else [one_line(name, 160) for name in sorted(old - new)]


def _some(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
