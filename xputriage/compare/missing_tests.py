"""Finds the test files and reports of the baseline that have no result at all.

A pytest that dies writes no report, and one file can be far less than the limit on shrinking.
"""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from xputriage.compare.baseline import Baseline, find_missing_tests
from xputriage.compare.suite_pairs import Pairing, describe_suites
from xputriage.model.benchmarks import RUNNER, is_model
from xputriage.model.ids import NodeId, get_file
from xputriage.model.matching import find_damaged_sources, find_unwritten_sources, get_source_stem
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.model.results import Suite, SuiteKey, name_every_test
from xputriage.projects.checkout import Checkout
from xputriage.util.text import fit_on_line, format_count

_MOST_NAMED = 5


class Absences:
    """What the baseline has and this run lacks, less the files that moved or were deleted."""

    def __init__(self, report: Report, baseline: Baseline, checkout: Checkout | None) -> None:
        self.baseline = baseline
        self._report = report
        self._has_root = checkout is not None
        self._checkout = None
        # A checkout that has none of the files that ran is the wrong one, and shows nothing.
        scopes = (scope for suite in report.suites for scope in suite.tests)
        if checkout and any(map(checkout.resolve, scopes)):
            self._checkout = checkout

    @cached_property
    def reports(self) -> list[str]:
        """The names of the baseline's XML reports that this run has not written."""
        before = _count_reports([*self.baseline.report.sources, *self.baseline.expected.reports])
        now = _count_reports(self._report.sources)
        # Where any report has a new name, names say nothing.
        if not now or now - before:
            return []
        return sorted((before - now).elements())

    @cached_property
    def _arrivals(self) -> set[str]:
        """The names of this run's tests that the baseline does not have in the same place."""
        names: set[str] = set()
        paired_suites: set[SuiteKey] = set()
        earlier_files: set[str] = set()
        for pairing in self.baseline.pairings:
            names.update(name for _, _, name in pairing.added_tests)
            paired_suites.update(suite.key for suite in pairing.after)
            for old in pairing.before:
                earlier_files.update(map(_get_file_or_scope, old.tests))
        for suite in self._report.suites:
            if suite.key in paired_suites:
                continue
            for scope, outcomes in suite.tests.items():
                # Another job that runs the same files does not make up for them.
                if _get_file_or_scope(scope) not in earlier_files:
                    names.update(outcomes)
        return names - {""}

    def _has_moved(self, missing_names: set[str]) -> bool:
        """Whether most of a file's missing tests have turned up elsewhere."""
        return 2 * len(missing_names & self._arrivals) > len(missing_names)

    def is_deleted(self, file: str) -> bool:
        """Whether the checkout shows that a Python file is gone."""
        if self._checkout is None or not get_file(file):
            return False
        return not self._checkout.may_hold(file)

    def list_lost_tests(self, pairing: Pairing) -> list[NodeId]:
        """Return a pairing's missing tests, except those of files that moved."""
        missing = _list_missing_by_file(pairing)
        moved = {file for file, names in missing.items() if self._has_moved(names)}
        tests = (test for _, test in find_missing_tests(pairing))
        return [test for test in tests if _get_file_or_scope(test.scope) not in moved]

    def report_absent_files(self, reported: Sequence[Problem]) -> Iterator[Problem]:
        """Yield problems for absent files, unless `reported` has their whole suite as absent."""
        short_suites = {problem.suite for problem in reported if problem.kind == "too-few-tests"}
        # By suite, how many tests are missing from files that have other results.
        partial_losses = Counter[str]()
        for pairing in self.baseline.pairings:
            ran_nothing = not pairing.after or pairing.has_stopped_at_collection
            is_reported = ran_nothing and pairing.name in short_suites
            if is_reported or not name_every_test(pairing.after):
                continue
            scopes = [scope for suite in pairing.after for scope in suite.tests]
            present_files = set(map(_get_file_or_scope, scopes))
            absent_files = Counter[str]()
            for file, names in _list_missing_by_file(pairing).items():
                if self._has_moved(names) or self.is_deleted(file):
                    continue
                if file in present_files:
                    partial_losses[pairing.name] += len(names - self._arrivals)
                else:
                    absent_files[file] = len(names)
            if absent_files:
                yield _report_files(pairing.after or pairing.before, absent_files, self._has_root)

        # Part of a file is lost, and not merely deleted, if a report is absent as well.
        for suite_name, count in partial_losses.items():
            if count and self.reports:
                reports = _join_first([fit_on_line(name, 160) for name in self.reports])
                tests = format_count(count, "test")
                message = f"lacks {reports} and {tests} of the baseline. Look for a crash."
                yield Problem("the run", message, "baseline", "absent-files", suite_name)


def find_unread_files(report: Report, baseline: Baseline) -> list[str]:
    """Return the damaged files of the earlier run that no run has written since.

    Nothing says which tests they held, so only their names show that they are missing.
    """
    earlier = baseline.report
    unread = list(baseline.expected.unread)
    # With no results at all, it is the run's own folder that is named as damaged.
    if earlier.suites:
        unread += find_damaged_sources(baseline.gaps)
    if not unread:
        return []
    written = [*report.sources, *find_damaged_sources(report.problems)]
    absent = find_unwritten_sources(unread, earlier.sources, written)
    suite_names = {suite.name for suite in report.suites}
    return [path for path in absent if get_source_stem(path) not in suite_names]


def _list_missing_by_file(pairing: Pairing) -> dict[str, set[str]]:
    """Return, by file, the names of the baseline's tests that this run lacks."""
    missing = defaultdict(set)
    for _, scope, name in pairing.lost_tests:
        if not scope:
            continue
        test = NodeId(scope, name)
        if is_model(test):
            # A benchmark model has a process of its own, as a file has.
            missing[str(test)].add(name)
        else:
            missing[_get_file_or_scope(scope)].add(name)
    return missing


def _get_file_or_scope(scope: str) -> str:
    return get_file(scope) or scope


def _count_reports(sources: Sequence[str]) -> Counter[str]:
    return Counter(posixpath.basename(source) for source in sources if source.endswith(".xml"))


def _report_files(suites: Sequence[Suite], sizes: Counter[str], has_root: bool) -> Problem:
    noun = "file"
    if suites[0].runner == RUNNER:
        noun = "model"
    files = [
        f"{fit_on_line(file, 160)} ({format_count(size, 'test')})"
        for file, size in sizes.most_common()
    ]
    if has_root or not any(map(get_file, sizes)):
        advice = "Look for a crash."
    else:
        advice = "Look for a crash, or give --root to show that a file was deleted."
    message = (
        f"has no result from {format_count(len(files), noun)} of the baseline: "
        f"{_join_first(files)}. {advice}"
    )
    return Problem(describe_suites(suites), message, "baseline", "absent-files", suites[0].name)


def _join_first(names: Sequence[str]) -> str:
    text = ", ".join(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        text += f" and {len(names) - _MOST_NAMED:,} more"
    return text
