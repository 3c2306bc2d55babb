"""Decides whether a run went on to its end, where its XML stops at a failure or a lost worker.

Such a suite is *open-ended*: `pytest -x` writes the same XML as a whole run whose last test failed.
No limit on shrinking applies here, since a stop at the last test but one is a stop.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from xputriage.compare.baseline import find_missing_tests
from xputriage.compare.missing_tests import Absences
from xputriage.compare.sizes import Expectations, count_tests
from xputriage.compare.suite_pairs import Pairing
from xputriage.known_failures.entries import SuiteSize
from xputriage.model.ids import NodeId
from xputriage.model.matching import match_suite_names
from xputriage.model.platform import Platform
from xputriage.model.report import Report
from xputriage.model.results import Suite, SuiteKey, name_every_test
from xputriage.projects.facts import may_be_renamed
from xputriage.util.text import fit_on_line, format_count


class _Completeness(NamedTuple):
    """What one source shows of a suite. With neither field set, it shows nothing."""

    has_finished: bool = False
    # What the suite lacks, for people.
    shortfall: str = ""


_FINISHED = _Completeness(has_finished=True)
_UNKNOWN = _Completeness()


@dataclass(frozen=True)
class CompletenessCheck:
    """A run, and all the sources that can show how many tests were due in it."""

    report: Report
    expectations: Expectations
    # The size notes of the known-failure lists.
    size_notes: Sequence[SuiteSize]
    # What the history knows of each open-ended suite.
    recorded: Mapping[SuiteKey, Suite]
    # None without a baseline.
    absences: Absences | None

    def close_finished_suites(self) -> tuple[Report, dict[SuiteKey, str]]:
        """Return the report with the finished suites closed, and the shortfall of each other."""
        suites = []
        still_open = {}
        for suite in self.report.suites:
            if not suite.open_ended:
                suites.append(suite)
                continue
            completeness = self._check_suite(suite)
            if completeness.has_finished:
                suites.append(replace(suite, open_ended=()))
            else:
                suites.append(suite)
                still_open[suite.key] = completeness.shortfall
        return replace(self.report, suites=tuple(suites)), still_open

    def _check_suite(self, suite: Suite) -> _Completeness:
        due = self.expectations.sizes.get(suite.name, 0)
        size = suite.size
        if not due:
            due = self.expectations.sizes.get("", 0)
            size = count_tests(self.report.suites)
        if due and due == size:
            return _FINISHED

        # A size that the suite has outgrown must not hide that an earlier run had more tests.
        by_earlier_runs = [self._check_against_baseline(suite), self._check_against_history(suite)]
        for completeness in by_earlier_runs:
            if completeness.shortfall and suite.name not in self.expectations.accepted:
                return completeness
        if _FINISHED in by_earlier_runs:
            return _FINISHED
        if due:
            return _compare_size(size, due, "--expect-tests")
        return self._check_against_notes(suite)

    def _check_against_baseline(self, suite: Suite) -> _Completeness:
        if self.absences is None:
            return _UNKNOWN
        baseline = self.absences.baseline
        for pairing in baseline.pairings:
            if not any(other.key == suite.key for other in pairing.after):
                continue
            lost = self.absences.list_lost_tests(pairing)
            lost = [test for test in lost if not self.absences.is_deleted(test.file)]
            completeness = _compare_with_earlier_run(suite, pairing, lost, "the baseline")
            if baseline.gaps:
                # An incomplete run can show that tests are missing, but not that none is.
                return completeness._replace(has_finished=False)
            return completeness
        return _UNKNOWN

    def _check_against_history(self, suite: Suite) -> _Completeness:
        if suite.key not in self.recorded:
            return _UNKNOWN
        before = (self.recorded[suite.key],)
        lost = [test for _, test in find_missing_tests(Pairing(before, (suite,)))]
        # The history has the copies of a suite as one, so their sizes count together.
        copies = tuple(
            other
            for other in self.report.suites
            if other.name == suite.name and other.device == suite.device
        )
        return _compare_with_earlier_run(suite, Pairing(before, copies), lost, "the history")

    def _check_against_notes(self, suite: Suite) -> _Completeness:
        notes = [note for note in self.size_notes if Platform(note.device).fits(suite.platform)]
        names = match_suite_names(
            suite.name,
            {note.suite for note in notes},
            may_be_renamed,
            taken={other.name for other in self.report.suites},
        )
        notes = [note for note in notes if note.suite in names]
        if not notes:
            return _UNKNOWN
        largest = max(notes, key=lambda note: note.tests)
        if largest.suite == suite.name:
            return _compare_size(suite.size, largest.tests, fit_on_line(largest.source, 160))
        # The report may have been renamed, but then only the very same size shows anything.
        return _Completeness(has_finished=suite.size == largest.tests)


def _compare_with_earlier_run(
    suite: Suite, pairing: Pairing, lost: Sequence[NodeId], origin: str
) -> _Completeness:
    if lost and name_every_test(pairing.after):
        tests = format_count(len(lost), "test")
        example = fit_on_line(str(lost[0]), 160)
        return _Completeness(shortfall=f"It lacks {tests} of {origin}, such as {example}.")

    # Names do not show a short copy, nor tests that a log only counts.
    sizes = []
    if pairing.has_copies or not name_every_test(pairing.suites):
        sizes.append((count_tests(pairing.after), count_tests(pairing.before)))
    if pairing.has_copies and name_every_test(pairing.before):
        sizes.append((suite.size, min(old.size for old in pairing.before)))
    for size, due in sizes:
        if size < due:
            return _compare_size(size, due, origin)
    return _Completeness(has_finished=all(old.shows_its_end for old in pairing.before))


def _compare_size(size: int, due: int, origin: str) -> _Completeness:
    if size >= due:
        return _FINISHED
    tests = format_count(due - size, "test")
    return _Completeness(shortfall=f"It has {tests} fewer than {origin} says.")
