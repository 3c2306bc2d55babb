"""Settles whether a run went on to its end, where its XML stops at a failure or a lost worker.

No limit on shrinking applies here: a stop at the last test but one is a stop.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from xputriage.compare.baseline import Baseline, missing_tests
from xputriage.compare.missing_tests import Absences, size_of
from xputriage.compare.suite_pairs import Pairing
from xputriage.known_failures.entries import SuiteSize
from xputriage.model.ids import NodeId
from xputriage.model.platform import Platform
from xputriage.model.report import Report
from xputriage.model.results import Suite, SuiteKey
from xputriage.projects.conventions import may_be_renamed
from xputriage.util.text import fit_on_line, format_count


class _Finding(NamedTuple):
    is_whole: bool = False
    # What the suite lacks, for people.
    lack: str = ""


@dataclass(frozen=True)
class Ends:
    """All that shows how many tests were due."""

    report: Report
    # From `--expect-tests`.
    expected: Mapping[str, int]
    accepted: Collection[str]
    noted: Sequence[SuiteSize]
    recorded: Mapping[SuiteKey, Suite]
    baseline: Baseline | None
    absences: Absences | None

    def settle(self) -> tuple[Report, dict[SuiteKey, str]]:
        """Return the report with the whole suites closed, and what each of the others lacks."""
        suites, lacks = [], {}
        for suite in self.report.suites:
            finding = self._judge(suite) if suite.open_ended else _Finding(is_whole=True)
            if not finding.is_whole:
                lacks[suite.key] = finding.lack
            is_closed = suite.open_ended and finding.is_whole
            suites.append(replace(suite, open_ended=()) if is_closed else suite)
        return replace(self.report, suites=tuple(suites)), lacks

    def _judge(self, suite: Suite) -> _Finding:
        stated = self.expected.get(suite.name, 0)
        size = suite.size
        if not stated:
            stated, size = self.expected.get("", 0), size_of(self.report.suites)
        if stated and stated == size:
            return _Finding(is_whole=True)
        # A size that the suite has outgrown must not hide that an earlier run had more tests.
        earlier = [self._by_baseline(suite), self._by_history(suite)]
        for finding in earlier:
            if finding.lack and suite.name not in self.accepted:
                return finding
        if any(finding.is_whole for finding in earlier):
            return _Finding(is_whole=True)
        if stated:
            return _by_size(size, stated, "--expect-tests")
        return self._by_lists(suite)

    def _by_baseline(self, suite: Suite) -> _Finding:
        if self.baseline is None or self.absences is None:
            return _Finding()
        for pairing in self.baseline.pairings:
            if any(each.key == suite.key for each in pairing.after):
                lost = [t for t in self.absences.tests(pairing) if not self._is_deleted(t)]
                finding = _by_earlier_run(suite, pairing, lost, "the baseline")
                return _Finding(lack=finding.lack) if self.baseline.gaps else finding
        return _Finding()

    def _is_deleted(self, test: NodeId) -> bool:
        return self.absences is not None and self.absences.is_deleted(test.file)

    def _by_history(self, suite: Suite) -> _Finding:
        if suite.key not in self.recorded:
            return _Finding()
        past = self.recorded[suite.key]
        # The history has the copies of a suite as one, so their sizes count together.
        copies = tuple(each for each in self.report.suites if each.key[:2] == suite.key[:2])
        lost = [test for _, test in missing_tests(Pairing((past,), (suite,)))]
        return _by_earlier_run(suite, Pairing((past,), copies), lost, "the history")

    def _by_lists(self, suite: Suite) -> _Finding:
        notes = [note for note in self.noted if Platform(note.device).fits(suite.platform)]
        if own := [note for note in notes if note.suite == suite.name]:
            most = max(own, key=lambda note: note.tests)
            return _by_size(suite.size, most.tests, fit_on_line(most.source, 160))
        # A report may have been renamed, but then only the very same size shows anything.
        names = {each.name for each in self.report.suites}
        others = (n for n in notes if n.suite not in names and may_be_renamed(n.suite, suite.name))
        return _Finding(is_whole=suite.size == max((note.tests for note in others), default=-1))


def _by_size(size: int, due: int, origin: str) -> _Finding:
    if size >= due:
        return _Finding(is_whole=True)
    return _Finding(lack=f"It has {format_count(due - size, 'test')} fewer than {origin} says.")


def _by_earlier_run(suite: Suite, pairing: Pairing, lost: list[NodeId], origin: str) -> _Finding:
    if lost and all(each.names_every_test for each in pairing.after):
        example = fit_on_line(str(lost[0]), 160)
        return _Finding(
            lack=f"It lacks {format_count(len(lost), 'test')} of {origin}, such as {example}."
        )
    sizes = []
    if pairing.has_copies or not all(each.names_every_test for each in pairing.suites):
        sizes.append((size_of(pairing.after), size_of(pairing.before)))
    if pairing.has_copies and all(old.names_every_test for old in pairing.before):
        sizes.append((suite.size, min(old.size for old in pairing.before)))
    for size, due in sizes:
        if size < due:
            return _by_size(size, due, origin)
    return _Finding(is_whole=all(old.shows_its_end for old in pairing.before))
