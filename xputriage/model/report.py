"""The report that every output renders."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from xputriage.model.causes import Failure, Group, Status
from xputriage.model.comparison import Comparison, Expected
from xputriage.model.history import History
from xputriage.model.parameters import Parameter
from xputriage.model.problems import Problem
from xputriage.model.recheck import Recheck
from xputriage.model.results import Suite, SuiteKey, Totals

# The version of the JSON form. Adding a key does not change it.
SCHEMA_VERSION = 1
# Counts the additions within that version that a loader must fill in for earlier reports.
SCHEMA_REVISION = 2
# The class name under which files for other tools list missing data, as a test that errored.
MISSING_RESULTS = "xputriage.missing_results"

Verdict = Literal["pass", "fail", "incomplete"]


@dataclass(frozen=True)
class Report:
    """A run, its causes, and what was found out about them."""

    # Missing data. A report with any problem is never a pass.
    problems: tuple[Problem, ...] = ()
    # Oddities that lost nothing.
    warnings: tuple[Problem, ...] = ()
    # Most urgent first; see `sort_by_urgency`.
    groups: tuple[Group, ...] = ()
    rechecks: tuple[Recheck, ...] = ()
    # None where no baseline or known-failure list was given.
    comparison: Comparison | None = None
    history: History | None = None
    # `path.py::test` to its parameters in the order of the id, where the source was at hand.
    parameters: dict[str, tuple[Parameter, ...]] = field(default_factory=dict)
    # The files that were read as reports or logs.
    sources: tuple[str, ...] = ()
    suites: tuple[Suite, ...] = ()
    # What `bisect` found: a test's id, a full commit hash or a Python. Of several tests, the first.
    culprit: str | None = None
    # None where the run was not counted against an earlier one.
    expected: Expected | None = None

    @cached_property
    def totals(self) -> Totals:
        return Totals.of(self.suites)

    @cached_property
    def statuses(self) -> Counter[Status]:
        return Counter(failure.status for failure in self.failures())

    @property
    def verdict(self) -> Verdict:
        if self.statuses["new"] or self.statuses["changed"]:
            return "fail"
        return "incomplete" if self.problems or not self.totals.total else "pass"

    @property
    def devices(self) -> tuple[str, ...]:
        return tuple(sorted({suite.device for suite in self.suites} - {""}))

    @cached_property
    def _suites(self) -> dict[SuiteKey, Suite]:
        return {suite.key: suite for suite in self.suites}

    def get_suite(self, failure: Failure) -> Suite:
        return self._suites.get(failure.suite_key) or Suite(*failure.suite_key)

    def failures(self) -> Iterator[Failure]:
        for group in self.groups:
            yield from group.failures

    def get_rechecks(self, group: Group | None) -> tuple[Recheck, ...]:
        """Return a group's re-checks, or with None the pre-flight checks."""
        wanted = group.id if group else None
        return tuple(recheck for recheck in self.rechecks if recheck.group == wanted)


def sort_by_urgency(groups: Iterable[Group]) -> tuple[Group, ...]:
    """Order groups by their unexcused failures, then by size."""
    return tuple(sorted(groups, key=lambda g: (-len(g.unexcused), -len(g.failures), g.id)))
