"""Finds the tests in which a cause's failures gather, and tabulates every case of those tests.

PyTorch generates a test for each function, operator and dtype, so one cause may fail each of them
only once. Such tests are pooled into one table, in which a pattern can span them.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from math import ceil
from pathlib import Path
from typing import NamedTuple

from xputriage.model.causes import Group
from xputriage.model.ids import NodeId
from xputriage.model.report import Report
from xputriage.model.results import FAILING, Suite, index_by_scope
from xputriage.parameters import pytest_ids, pytorch_names
from xputriage.parameters.pytorch_names import split_test_name
from xputriage.parameters.table import CaseResult, CaseTable, make_table

# A sample this large shows where the failures of any cause gather.
_SAMPLE = 120
_MOST_TESTS = 5
# The share of a cause's failures that a test needs to be looked at.
_LEAST_SHARE = 0.04
# The same for a test with more than `_LARGE_TEST` cases.
_LEAST_SHARE_OF_LARGE_TEST = 0.2
_LARGE_TEST = 2000

# Tests are pooled only if this many cases for each failure are enough to hold them all.
_CASES_PER_FAILURE = 4
_CASES_PER_FAILURE_OF_FEW_DTYPES = 150
# A pool of this many cases is never too large.
_SMALL_POOL = 500
_FEW_DTYPES = 3
# How many failures' other dtypes are looked at, and how many of those it takes to judge by them.
_SPOT_CHECKS = 12
_ENOUGH_SIBLINGS = 8
_MOST_POOLS = 3


class CaseIndex:
    """Looks up a run's cases by how their names begin, without walking the whole run."""

    def __init__(self, suites: Sequence[Suite]) -> None:
        self._suites_by_scope = index_by_scope(suites)

    def iter_cases(self, scope: str, prefix: str, part: str = "") -> Iterator[CaseResult]:
        """Yield the scope's cases, in every suite, whose names have this prefix and this part."""
        for suite in self._suites_by_scope.get(scope, ()):
            outcomes = suite.tests[scope]
            for name in suite.find_names(scope, prefix):
                if part in name:
                    yield CaseResult(suite, scope, name, outcomes[name])


class TableFinder:
    """Finds the tables of a report's causes. Causes that share a test share its table."""

    def __init__(self, report: Report, root: Path | None) -> None:
        self._root = root
        self._index = CaseIndex(report.suites)
        self._tables: dict[tuple[str, str], CaseTable | None] = {}
        # `Report.parameters`, and those that were read from the source under `root` since.
        self.parameters = dict(report.parameters)

    def find_main_tests(self, group: Group) -> tuple[list[CaseTable], "OperatorPools | None"]:
        """Return the cause's main tests, and its other operator tests if they are worth pooling."""
        step = ceil(len(group.failures) / _SAMPLE) or 1
        sample = [failure.test for failure in group.failures[::step]]
        names_by_test: dict[tuple[str, str], list[str]] = defaultdict(list)
        for scope, name in sample:
            names_by_test[scope, _get_prefix(name)].append(name)

        tables: list[CaseTable] = []
        commonest_first = sorted(names_by_test.items(), key=lambda item: -len(item[1]))
        for (scope, prefix), names in commonest_first:
            if len(tables) == _MOST_TESTS or len(names) < 2:
                break
            if not self._is_worth_tabulating(scope, prefix, len(names) / len(sample)):
                continue
            table = self.find_table(NodeId(scope, names[0]))
            if table is None:
                continue
            del names_by_test[scope, prefix]
            if table not in tables:
                tables.append(table)

        operator_failures = _list_operator_failures(names_by_test)
        if len(sample) < 2 or 2 * len(operator_failures) < len(sample):
            return tables, None
        return tables, OperatorPools(self._index, group, operator_failures, step)

    def find_table(self, case: NodeId) -> CaseTable | None:
        """Return the table of the parametrized test to which a case belongs, if to any."""
        scope, name = case
        prefix = _get_prefix(name)
        if not prefix:
            return None
        if (scope, prefix) not in self._tables:
            self._tables[scope, prefix] = self._tabulate(scope, prefix, name)
        return self._tables[scope, prefix]

    def _is_worth_tabulating(self, scope: str, prefix: str, share: float) -> bool:
        if not prefix or share < _LEAST_SHARE:
            return False
        if share >= _LEAST_SHARE_OF_LARGE_TEST:
            return True
        is_large = any(islice(self._index.iter_cases(scope, prefix), _LARGE_TEST, None))
        return not is_large

    def _tabulate(self, scope: str, prefix: str, example: str) -> CaseTable | None:
        if prefix.endswith("["):
            return self._tabulate_pytest_ids(scope, prefix.removesuffix("["))
        table = self._tabulate_declared_names(scope, example)
        if table:
            return table
        cases = list(self._index.iter_cases(scope, prefix + "_"))
        return pytorch_names.tabulate_undeclared(prefix, cases)

    def _tabulate_pytest_ids(self, scope: str, test: str) -> CaseTable | None:
        candidates = self._index.iter_cases(scope, test + "[")
        cases = [case for case in candidates if case.name.endswith("]")]
        if not cases:
            return None
        texts = [case.name[len(test) + 1 : -1] for case in cases]
        key = f"{scope}::{test}"
        if self._root:
            declared = pytest_ids.read_pytest_parameters(self._root, scope, test, texts)
            if declared:
                self.parameters[key] = declared
        parameters = self.parameters.get(key, ())
        columns = pytest_ids.read_columns(texts, parameters)
        names = [parameter.name for parameter in parameters]
        if parameters and not columns:
            # The ids do not fit the parameters, so the fields go without names.
            columns = pytest_ids.read_columns(texts)
            names = []
        columns = columns or [texts]
        names = names or [""] * len(columns)
        return make_table(test, cases, zip(names, columns, strict=True), fields=len(columns))

    def _tabulate_declared_names(self, scope: str, name: str) -> CaseTable | None:
        """Tabulate the longest function that begins `name` and whose parameters are known."""
        known = self.parameters
        if self._root:
            function, declared = pytorch_names.read_pytorch_parameters(self._root, scope, name)
            known = known | {f"{scope}::{function}": declared}
        words = name.split("_")
        for count in range(len(words) - 1, 0, -1):
            test = "_".join(words[:count])
            parameters = known.get(f"{scope}::{test}")
            if not parameters:
                continue
            if (scope, test) not in self._tables:
                cases = list(self._index.iter_cases(scope, test + "_"))
                self._tables[scope, test] = pytorch_names.tabulate_declared(test, cases, parameters)
            if self._tables[scope, test]:
                self.parameters[f"{scope}::{test}"] = parameters
            return self._tables[scope, test]
        return None


def _get_prefix(name: str) -> str:
    """Return what the names of a parametrized test's cases begin with, or nothing."""
    test, bracket, _ = name.partition("[")
    if bracket:
        return test + bracket
    return pytorch_names.get_name_prefix(name)


class OperatorFailure(NamedTuple):
    """A failing test whose name ends in a device type, as PyTorch's operator tests do."""

    scope: str
    stem: str
    device: str
    dtype: str


def _list_operator_failures(
    names_by_test: dict[tuple[str, str], list[str]],
) -> list[OperatorFailure]:
    failures = []
    for (scope, prefix), names in names_by_test.items():
        if prefix.endswith("["):
            continue
        for name in names:
            stem, device, dtype = split_test_name(name)
            if device:
                failures.append(OperatorFailure(scope, stem, device, dtype))
    return failures


class OperatorPools:
    """The ways to pool a cause's operator tests. `sample` holds one in `step` of its failures."""

    def __init__(
        self, index: CaseIndex, group: Group, sample: Sequence[OperatorFailure], step: int
    ) -> None:
        self._index = index
        self._group = group
        self._sample = sample
        self._step = step

    @cached_property
    def _failing_ids(self) -> set[str]:
        return {failure.id for failure in self._group.failures}

    def __iter__(self) -> Iterator[list[CaseTable]]:
        """Yield the tables of all tests as one pool, then split by operator, then by function."""
        yield self._tabulate_pools([self._sample])
        for get_key in (_get_operator, _get_function):
            pools = self._split_sample(get_key)
            if len(pools) > 1 and 2 * sum(map(len, pools)) >= len(self._sample):
                yield self._tabulate_pools(pools)

    def _split_sample(self, get_key: Callable[[str], Hashable]) -> list[list[OperatorFailure]]:
        """Return the largest pools of the failures whose stems have the same key."""
        pools = defaultdict(list)
        for failure in self._sample:
            pools[get_key(failure.stem)].append(failure)
        return sorted(pools.values(), key=len, reverse=True)[:_MOST_POOLS]

    def _tabulate_pools(self, pools: Sequence[Sequence[OperatorFailure]]) -> list[CaseTable]:
        tables = [self._tabulate_pool(pool) for pool in pools if len(pool) > 1]
        return list(filter(None, tables))

    def _tabulate_pool(self, pool: Sequence[OperatorFailure]) -> CaseTable | None:
        stems = {failure.stem for failure in pool}
        if len(stems) == 1:
            return self._tabulate_stem(stems.pop())
        if _has_few_dtypes(pool):
            cases_per_failure = _CASES_PER_FAILURE_OF_FEW_DTYPES
        elif self._is_scattered(pool):
            return None
        else:
            cases_per_failure = _CASES_PER_FAILURE
        most_cases = max(len(pool) * self._step * cases_per_failure, _SMALL_POOL)
        prefix, suffix = pytorch_names.find_affixes(stems)
        return self._tabulate_pattern(prefix, suffix, most_cases)

    def _tabulate_stem(self, stem: str) -> CaseTable | None:
        candidates = self._iter_candidates(stem + "_", "")
        cases = [case for case in candidates if split_test_name(case.name)[0] == stem]
        if not cases:
            return None
        return pytorch_names.tabulate_stem(stem, cases)

    def _tabulate_pattern(self, prefix: str, suffix: str, most_cases: int) -> CaseTable | None:
        """Tabulate the tests named `prefix*suffix`, unless more than `most_cases` of them ran."""
        cases = []
        name_parts = []
        ran = 0
        for case in self._iter_candidates(prefix, suffix):
            parts = split_test_name(case.name)
            stem, device, _ = parts
            if not device or not stem.endswith(suffix, len(prefix)):
                continue
            cases.append(case)
            name_parts.append(parts)
            if case.outcome != "skipped":
                ran += 1
            if ran > most_cases:
                return None
        if not cases:
            return None
        return pytorch_names.tabulate_pattern(prefix, suffix, cases, name_parts)

    def _iter_candidates(self, prefix: str, part: str) -> Iterator[CaseResult]:
        """Yield the cases so named of each class in which one fails, in the sample or not."""
        tests = [
            NodeId.parse(test) for test in self._failing_ids if part in test and prefix in test
        ]
        for scope in sorted({test.scope for test in tests if test.name.startswith(prefix)}):
            yield from self._index.iter_cases(scope, prefix, part)

    def _is_scattered(self, pool: Sequence[OperatorFailure]) -> bool:
        """Return whether a failing test seldom fails so with another dtype. This saves a search."""
        siblings = 0
        failing_siblings = 0
        for scope, stem, device, dtype in pool[:: ceil(len(pool) / _SPOT_CHECKS)]:
            prefix = f"{stem}_{device}_"
            for case in self._index.iter_cases(scope, prefix):
                if case.outcome == "skipped" or case.name == prefix + dtype:
                    continue
                siblings += 1
                if case.outcome in FAILING and str(NodeId(scope, case.name)) in self._failing_ids:
                    failing_siblings += 1
        return siblings >= _ENOUGH_SIBLINGS and 6 * failing_siblings < siblings


def _get_operator(stem: str) -> str:
    return stem.rpartition("_")[2]


def _get_function(stem: str) -> tuple[str, ...]:
    return tuple(stem.split("_")[:2])


def _has_few_dtypes(pool: Sequence[OperatorFailure]) -> bool:
    """Return whether nine in ten of the failures have one of a few dtypes."""
    dtypes = Counter(failure.dtype for failure in pool if failure.dtype)
    commonest = dtypes.most_common(min(_FEW_DTYPES, len(pool) // 3))
    return 10 * sum(count for _, count in commonest) >= 9 * len(pool)
