"""Looks at a group's main tests one by one, and keeps what can be said about each."""

from pathlib import Path
from typing import NamedTuple

from xputriage.model.causes import Group
from xputriage.model.parameters import Condition
from xputriage.model.report import Report
from xputriage.model.results import FAILING, Suite
from xputriage.parameters.conditions.contrast import Contrast
from xputriage.parameters.conditions.failures_only import describe_shared
from xputriage.parameters.extract.main_tests import MainTests
from xputriage.parameters.extract.table import Table

# The share of a group that is as good as all of it.
_MOST = 0.8


class _Described(NamedTuple):
    table: Table
    condition: Condition | None = None
    # The failures that the condition describes, scaled down by how often it is wrong.
    merit: float = 0.0


class Selection:
    def __init__(self, report: Report, root: Path | None = None) -> None:
        self._tests = MainTests(report, root)
        self._contrasts: dict[Table, tuple[Table, Contrast]] = {}
        self.parameters = self._tests.parameters

    def findings(self, group: Group, may_pool: bool = True) -> list[_Described]:
        """Return the group's main tests, those with the most described failures first."""
        if len(group.failures) < 2:
            return []
        tables, poolings = self._tests.of(group)
        pooled: list[_Described] = []
        for pools in poolings if may_pool else ():
            found = [f for table in pools if (f := self._finding(table, group, True)).condition]
            # Several patterns must do clearly better than one.
            if _merit(found) > 1.2 * _merit(pooled) and _disjoint(found):
                pooled = found
            if _merit(pooled) >= _MOST * len(group.failures):
                break
        # Among thousands of operator tests, chance alone gives a few failures something in common.
        if 2 * sum(f.condition.failures for f in pooled if f.condition) < len(group.failures):
            pooled = []
        found = [self._finding(table, group) for table in tables]
        kept = found + pooled if _disjoint(found + pooled) else max(found, pooled, key=_merit)
        return sorted(kept, key=lambda f: -f.condition.failures if f.condition else 0)

    def tables(self, group: Group) -> list[Table]:
        """Return the group's main tests, or else the test of its first failure."""
        tables = [finding.table for finding in self.findings(group)]
        if not tables and group.failures and (own := self._tests.table_of(group.example.test)):
            return [own]
        return tables

    def _finding(self, whole: Table, group: Group, pooled: bool = False) -> _Described:
        start = whole.cases[0].scope if whole.fields else ""
        failures = [
            failure
            for failure in group.failures
            if failure.id.startswith(start) and whole.row_of(failure) is not None
        ]
        # After a lost device, the order of the tests decides what fails, not their parameters.
        if len(failures) < 2 or any(failure.follows for failure in failures):
            return _Described(whole)
        keys = {failure.suite_key for failure in failures}
        partial = any(suite.key in keys and not _names_passes(suite) for suite in whole.suites)
        table, contrast = (whole, None) if partial else self._contrast(whole)
        found = {row for failure in failures if (row := table.row_of(failure)) is not None}
        rows = sorted(row for row in found if table.cases[row].outcome in FAILING)
        if not rows:
            return _Described(whole)
        if contrast is None:
            text = describe_shared(table, rows)
            described = (text, len(rows), len(rows)) if text else None
        else:
            described = contrast.describe(rows, pooled and len(rows) < _MOST * len(group.failures))
        if described is None:
            return _Described(whole)
        text, count, covered = described
        return _Described(whole, Condition(table.test, text, count), count * count / covered)

    def _contrast(self, table: Table) -> tuple[Table, Contrast]:
        """Compare within the suites that name their passing tests."""
        if table not in self._contrasts:
            complete = {id(suite) for suite in table.suites if _names_passes(suite)}
            rows = [row for row, case in enumerate(table.cases) if id(case.suite) in complete]
            kept = table.where(rows)
            self._contrasts[table] = kept, Contrast(kept)
        return self._contrasts[table]


def _names_passes(suite: Suite) -> bool:
    """Whether the suite has passing tests and names them all."""
    passes = suite.counts["passed"] + suite.counts["flaky"]
    return bool(passes) and not suite.failures_only and not suite.unnamed.get("passed")


def _merit(findings: list[_Described]) -> float:
    return sum(finding.merit for finding in findings)


def _disjoint(findings: list[_Described]) -> bool:
    """Whether no failure would be counted by two conditions."""
    if len(findings) < 2 or all(finding.table.fields for finding in findings):
        return True
    cases = [
        (id(case.suite), case.scope, case.name)
        for finding in findings
        for case in (finding.table.cases if finding.condition else ())
        if case.outcome in FAILING
    ]
    return len(set(cases)) == len(cases)
