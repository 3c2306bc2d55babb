"""Looks at each of a cause's main tests, and keeps the conditions that describe it best."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from xputriage.model.causes import Condition, Failure, Group
from xputriage.model.report import Report
from xputriage.model.results import FAILING, Suite
from xputriage.parameters.cases import OperatorPools, TableFinder
from xputriage.parameters.contrast import ConditionText, Contrast, describe_shared_values
from xputriage.parameters.table import CaseTable

# The share of a cause that is as good as all of it.
_NEARLY_ALL = 0.8
# How much better than one pool several smaller ones must do.
_CLEARLY_BETTER = 1.2


class _DescribedTable(NamedTuple):
    """One of a cause's tests, and the sentence about it if it shows a pattern."""

    table: CaseTable
    sentence: ConditionText | None

    @property
    def failures(self) -> int:
        """How many of the cause's failures the sentence describes."""
        if self.sentence is None:
            return 0
        return self.sentence.failures

    @property
    def merit(self) -> float:
        """The described failures, scaled down by how often the sentence is wrong."""
        if self.sentence is None:
            return 0.0
        return self.failures * self.failures / self.sentence.cases


class ConditionFinder:
    """Finds the conditions of a report's causes. Causes that share a test share the work on it."""

    def __init__(self, report: Report, root: Path | None = None) -> None:
        self._tables = TableFinder(report, root)
        self._contrasts: dict[CaseTable, Contrast] = {}
        # `Report.parameters`, which grows as tests are read from the source under `root`.
        self.parameters = self._tables.parameters

    def find_conditions(self, group: Group, may_pool: bool) -> list[Condition]:
        """Return a condition for each of the cause's tests that shows a pattern, largest first."""
        tables, pools = self._tables.find_main_tests(group)
        if not may_pool:
            pools = None
        return [
            Condition(table.test, sentence.text, sentence.failures)
            for table, sentence in self._describe_tests(group, tables, pools)
            if sentence
        ]

    def list_tables(self, group: Group) -> list[CaseTable]:
        """Return the cause's main tests in the order of its conditions, else its example's test.

        The conditions are searched for again only where `Group.conditions` cannot give that list:
        it does not say which pools were tried or which tests they displaced, it names no file, and
        it is empty for a cause that was small when the run was grouped.
        """
        tables, pools = self._tables.find_main_tests(group)
        sizes = {condition.test: condition.failures for condition in group.conditions}
        has_distinct_names = len({table.test for table in tables}) == len(tables)
        is_order_known = len(tables) < 2 or (sizes and has_distinct_names)
        if pools is None and is_order_known:
            tables.sort(key=lambda table: -sizes.get(table.test, 0))
        else:
            tables = [test.table for test in self._describe_tests(group, tables, pools)]
        if tables or not group.failures:
            return tables
        table = self._tables.find_table(group.example.test)
        if table is None:
            return []
        return [table]

    def _describe_tests(
        self, group: Group, tables: Sequence[CaseTable], pools: OperatorPools | None
    ) -> list[_DescribedTable]:
        """Return the tests and the best pools, those with the most described failures first."""
        pooled = []
        if pools is not None:
            pooled = self._choose_pools(group, pools)
        single = [self._describe_table(table, group, is_pool=False) for table in tables]
        if _are_disjoint(single + pooled):
            chosen = single + pooled
        else:
            chosen = max(single, pooled, key=_sum_merits)
        return sorted(chosen, key=lambda test: -test.failures)

    def _choose_pools(self, group: Group, pools: OperatorPools) -> list[_DescribedTable]:
        """Return the way to pool operator tests that describes the cause best, if any does."""
        best: list[_DescribedTable] = []
        for tables in pools:
            described = [self._describe_table(table, group, is_pool=True) for table in tables]
            candidate = [pool for pool in described if pool.sentence]
            is_better = _sum_merits(candidate) > _CLEARLY_BETTER * _sum_merits(best)
            if is_better and _are_disjoint(candidate):
                best = candidate
            if _sum_merits(best) >= _NEARLY_ALL * len(group.failures):
                break
        # Among thousands of operator tests, chance alone gives a few failures something in common.
        if 2 * sum(pool.failures for pool in best) < len(group.failures):
            return []
        return best

    def _describe_table(self, table: CaseTable, group: Group, is_pool: bool) -> _DescribedTable:
        failures = _select_failures(table, group)
        # After a lost device, the order of the tests decides what fails, not their parameters.
        if len(failures) < 2 or any(failure.follows for failure in failures):
            return _DescribedTable(table, None)
        suite_keys = {failure.suite_key for failure in failures}
        failing_suites = [suite for suite in table.suites if suite.key in suite_keys]
        if not all(map(_has_named_passes, failing_suites)):
            rows = _find_failing_rows(table, failures)
            return _DescribedTable(table, describe_shared_values(table, rows))
        contrast = self._get_contrast(table)
        rows = _find_failing_rows(contrast.table, failures)
        if not rows:
            return _DescribedTable(table, None)
        is_handpicked = is_pool and len(rows) < _NEARLY_ALL * len(group.failures)
        return _DescribedTable(table, contrast.describe(rows, is_handpicked))

    def _get_contrast(self, table: CaseTable) -> Contrast:
        """Return the contrast within the suites that name their passing tests."""
        if table not in self._contrasts:
            complete = {id(suite) for suite in table.suites if _has_named_passes(suite)}
            rows = [row for row, case in enumerate(table.cases) if id(case.suite) in complete]
            self._contrasts[table] = Contrast(table.select_rows(rows))
        return self._contrasts[table]


def _select_failures(table: CaseTable, group: Group) -> list[Failure]:
    """Return the cause's failures that are cases of the table."""
    # Bracketed ids share one scope, and comparing its text is quicker than parsing each id.
    scope = table.cases[0].scope if table.fields else ""
    return [
        failure
        for failure in group.failures
        if failure.id.startswith(scope) and table.find_row(failure) is not None
    ]


def _find_failing_rows(table: CaseTable, failures: Sequence[Failure]) -> list[int]:
    rows = set(map(table.find_row, failures))
    return sorted(row for row in rows if row is not None and table.cases[row].outcome in FAILING)


def _has_named_passes(suite: Suite) -> bool:
    """Return whether the suite has passing tests and names them all."""
    passes = suite.counts["passed"] + suite.counts["flaky"]
    return bool(passes) and not suite.failures_only and not suite.unnamed.get("passed")


def _sum_merits(tests: list[_DescribedTable]) -> float:
    return sum(test.merit for test in tests)


def _are_disjoint(tests: list[_DescribedTable]) -> bool:
    """Return whether no failure would be counted by two conditions."""
    if len(tests) < 2 or all(test.table.fields for test in tests):
        return True
    failing = []
    for table, sentence in tests:
        if sentence:
            cases = [case for case in table.cases if case.outcome in FAILING]
            failing += [(id(case.suite), case.scope, case.name) for case in cases]
    return len(set(failing)) == len(failing)
