"""Finds the tests in which a group's failures gather, and every case of those tests."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from xputriage.model.causes import Group
from xputriage.model.ids import NodeId
from xputriage.model.report import Report
from xputriage.model.results import FAILING, Suite
from xputriage.parameters import pytest_ids as brackets
from xputriage.parameters import pytorch_names
from xputriage.parameters.pytorch_names import split_test_name
from xputriage.parameters.table import Case, Table, make_table

# JOINED parameters.extract.case_index: Looks up a run's cases by how their names begin, without walking the whole run.


class CaseIndex:
    def __init__(self, suites: Sequence[Suite]) -> None:
        self._suites: dict[str, list[Suite]] = defaultdict(list)
        for suite in suites:
            for scope in suite.tests:
                self._suites[scope].append(suite)
        self._sorted: dict[tuple[int, str], list[str]] = {}

    def starting(self, scope: str, start: str, holding: str = "") -> Iterator[Case]:
        """Yield the scope's cases in every suite whose names have this start and this part."""
        for suite in self._suites.get(scope, ()):
            outcomes = suite.tests[scope]
            if (id(suite), scope) not in self._sorted:
                self._sorted[id(suite), scope] = sorted(outcomes)
            names = self._sorted[id(suite), scope]
            first, end = bisect_left(names, start), bisect_left(names, start + "\U0010ffff")
            for name in names[first:end]:
                if holding in name:
                    yield Case(suite, scope, name, outcomes[name])


# JOINED parameters.extract.operator_tests: Pools PyTorch's operator tests, so that a pattern can span operators, functions and classes.

# Tests are pooled only if this many cases for each failure are enough to hold them all.
_CASES_PER_FAILURE, _CASES_PER_FAILURE_OF_FEW_DTYPES = 4, 150
_SMALL_POOL = 500
_FEW_DTYPES = 3
# How many failures' other dtypes are looked at, and how many of those it takes to judge by them.
_SPOT_CHECKS, _ENOUGH_SIBLINGS = 12, 8
_MOST_POOLS = 3
# All tests as one pool, then split by last word (the operator), then by function.
_SPLITS: tuple[Callable[[str], object], ...] = (
    lambda stem: None,
    lambda stem: stem.rpartition("_")[2],
    lambda stem: tuple(stem.split("_")[:2]),
)


class Failing(NamedTuple):
    scope: str
    stem: str
    device: str
    dtype: str


class OperatorTests:
    """`sample` holds one in `step` of the group's failures."""

    def __init__(
        self, cases: CaseIndex, group: Group, sample: Sequence[Failing], step: int
    ) -> None:
        self._cases, self._sample, self._step = cases, sample, step
        self._group = group

    @cached_property
    def _ids(self) -> set[str]:
        return {failure.id for failure in self._group.failures}

    def __iter__(self) -> Iterator[list[Table]]:
        """Yield each way to pool the failing tests."""
        for split in _SPLITS:
            common = Counter(split(row.stem) for row in self._sample).most_common(_MOST_POOLS)
            if 2 * sum(count for _, count in common) < len(self._sample):
                continue
            if len(common) == 1 and split is not _SPLITS[0]:
                continue
            pools = ([row for row in self._sample if split(row.stem) == key] for key, _ in common)
            yield [table for pool in pools if len(pool) > 1 and (table := self._table(pool))]

    def _table(self, failing: Sequence[Failing]) -> Table | None:
        stems = {row.stem for row in failing}
        if len(stems) == 1:
            stem = stems.pop()
            cases = [
                case
                for scope in self._scopes(stem + "_", "")
                for case in self._cases.starting(scope, stem + "_")
                if split_test_name(case.name)[0] == stem
            ]
            return pytorch_names.stem_table(stem, cases) if cases else None
        few_dtypes = _few_dtypes(failing)
        if not few_dtypes and self._scattered(failing):
            return None
        room = len(failing) * self._step
        room *= _CASES_PER_FAILURE_OF_FEW_DTYPES if few_dtypes else _CASES_PER_FAILURE
        room = max(room, _SMALL_POOL)
        start, end = pytorch_names.frame(stems)
        cases, parts = [], []
        for scope in self._scopes(start, end):
            for case in self._cases.starting(scope, start, end):
                stem, device, _ = dissected = split_test_name(case.name)
                if device and stem.endswith(end, len(start)):
                    cases.append(case)
                    parts.append(dissected)
                    room -= case.outcome != "skipped"
                    if room < 0:
                        return None
        return pytorch_names.framed_table(start, end, cases, parts) if cases else None

    def _scopes(self, start: str, end: str) -> list[str]:
        """The classes in which such a test fails, those that the sample missed included."""
        places = (NodeId.parse(test) for test in self._ids if end in test and start in test)
        return sorted({scope for scope, name in places if name.startswith(start)})

    def _scattered(self, failing: Sequence[Failing]) -> bool:
        """Whether a failing test seldom fails so with another dtype. This saves a long search."""
        checked = failing[:: -(-len(failing) // _SPOT_CHECKS)]
        siblings = [
            case.outcome in FAILING and str(NodeId(case.scope, case.name)) in self._ids
            for scope, stem, device, dtype in checked
            for case in self._cases.starting(scope, f"{stem}_{device}_")
            if case.outcome != "skipped" and case.name != f"{stem}_{device}_{dtype}"
        ]
        return len(siblings) >= _ENOUGH_SIBLINGS and 6 * sum(siblings) < len(siblings)


def _few_dtypes(failing: Sequence[Failing]) -> bool:
    """Whether nearly all the failures have one of a few dtypes."""
    dtypes = Counter(row.dtype for row in failing if row.dtype)
    common = dtypes.most_common(min(_FEW_DTYPES, len(failing) // 3))
    return 10 * sum(count for _, count in common) >= 9 * len(failing)


# JOINED parameters.extract.main_tests: Finds the tests in which a group's failures gather, and every case of those tests.

# A sample this large shows where the failures of any group gather.
_SAMPLE = 120
_MOST_TESTS = 5
# A test needs the first share of a group to be looked at, and a big one needs the second.
_LEAST_SHARE, _LARGE_SHARE = 0.04, 0.2
_SMALL_GRID = 2000


class MainTests:
    def __init__(self, report: Report, root: Path | None) -> None:
        self._root = root
        # Names from the source: those that the report holds, and those read since.
        self.parameters = dict(report.parameters)
        self._cases = CaseIndex(report.suites)
        self._tables: dict[tuple[str, str], Table | None] = {}

    def of(self, group: Group) -> tuple[list[Table], Iterable[list[Table]]]:
        """Return the group's main tests, and other ways to pool its PyTorch operator tests."""
        step = -(-len(group.failures) // _SAMPLE) or 1
        sample = [failure.test for failure in group.failures[::step]]
        starts: dict[tuple[str, str], list[str]] = defaultdict(list)
        for scope, name in sample:
            starts[scope, _start(name)].append(name)
        tables: list[Table] = []
        for (scope, start), names in sorted(starts.items(), key=lambda item: -len(item[1])):
            share = len(names) / len(sample)
            if not start or len(names) < 2 or share < _LEAST_SHARE or len(tables) == _MOST_TESTS:
                continue
            beyond_small = islice(self._cases.starting(scope, start), _SMALL_GRID, None)
            if share < _LARGE_SHARE and any(beyond_small):
                continue
            if table := self._table(scope, start, names[0]):
                tables += [] if table in tables else [table]
                del starts[scope, start]
        loose = [
            Failing(scope, *parts)
            for (scope, start), names in starts.items()
            for name in names
            if not start.endswith("[") and (parts := split_test_name(name))[1]
        ]
        worth_pooling = 2 * len(loose) >= len(sample) > 1
        return tables, OperatorTests(self._cases, group, loose, step) if worth_pooling else ()

    def table_of(self, test: NodeId) -> Table | None:
        scope, name = test
        start = _start(name)
        return self._table(scope, start, name) if start else None

    def _table(self, scope: str, start: str, example: str) -> Table | None:
        if (scope, start) not in self._tables:
            self._tables[scope, start] = (
                self._bracketed(scope, start[:-1])
                if start.endswith("[")
                else self._declared(scope, example)
                or pytorch_names.valued_table(start, list(self._cases.starting(scope, start + "_")))
            )
        return self._tables[scope, start]

    def _bracketed(self, scope: str, test: str) -> Table | None:
        cases = [
            case for case in self._cases.starting(scope, test + "[") if case.name.endswith("]")
        ]
        texts = [case.name[len(test) + 1 : -1] for case in cases]
        if not cases:
            return None
        if self._root:
            from xputriage.parameters.pytest_ids import bracket_parameters

            if parameters := bracket_parameters(self._root, scope, test, texts):
                self.parameters[f"{scope}::{test}"] = parameters
        parameters = self.parameters.get(f"{scope}::{test}", ())
        if parameters and (columns := brackets.columns(texts, parameters)):
            names = [parameter.name for parameter in parameters]
        else:
            columns = brackets.columns(texts, ()) or [texts]
            names = [""] * len(columns)
        return make_table(test, cases, zip(names, columns, strict=True), len(columns))

    def _declared(self, scope: str, name: str) -> Table | None:
        known = self.parameters
        if self._root:
            from xputriage.parameters.pytest_ids import pytorch_parameters

            test, parameters = pytorch_parameters(self._root, scope, name)
            known = known | {f"{scope}::{test}": parameters}
        words = name.split("_")
        for test in ("_".join(words[:count]) for count in range(len(words) - 1, 0, -1)):
            if parameters := known.get(f"{scope}::{test}", ()):
                if (scope, test) not in self._tables:
                    cases = list(self._cases.starting(scope, test + "_"))
                    table = pytorch_names.declared_table(test, cases, parameters)
                    self._tables[scope, test] = table
                if self._tables[scope, test]:
                    self.parameters[f"{scope}::{test}"] = parameters
                return self._tables[scope, test]
        return None


def _start(name: str) -> str:
    """Return what the names of a parametrized test's cases begin with, or nothing."""
    test, bracket, _ = name.partition("[")
    return test + bracket if bracket else pytorch_names.get_name_prefix(name)
