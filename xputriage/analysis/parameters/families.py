"""Finds the tests in which a group's failures gather, and every case of those tests."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from xputriage.analysis.parameters import brackets, pytorch_names
from xputriage.analysis.parameters.pytorch_names import dissect
from xputriage.analysis.parameters.table import Case, Table, make_table
from xputriage.model.causes import Group
from xputriage.model.report import Report
from xputriage.model.results import Suite, split_node_id

# A sample this large shows where the failures of any group gather.
_SAMPLE = 120
_MOST_TESTS = 5
# A test needs the first share of a group to be looked at, and a big one needs the second.
_LEAST_SHARE, _LARGE_SHARE = 0.04, 0.2
_SMALL_GRID = 2000
# Operator tests are pooled only if this many cases for each failure are enough to hold them all.
_CASES_PER_FAILURE, _CASES_PER_FAILURE_OF_ONE_DTYPE = 4, 150
_FEW_DTYPES = 3


class Families:
    def __init__(self, report: Report, root: Path | None) -> None:
        self._root = root
        # Names from the source: those that the report holds, and those read since.
        self.parameters = dict(report.parameters)
        self._suites: dict[str, list[Suite]] = defaultdict(list)
        for suite in report.suites:
            for scope in suite.tests:
                self._suites[scope].append(suite)
        self._sorted: dict[tuple[int, str], list[str]] = {}
        self._tables: dict[tuple[str, str], Table | None] = {}

    def of(self, group: Group) -> tuple[list[Table], Iterator[list[Table]]]:
        """Return the group's main tests, and other ways to pool its PyTorch operator tests."""
        step = -(-len(group.failures) // _SAMPLE) or 1
        sample = [split_node_id(failure.id) for failure in group.failures[::step]]
        starts: dict[tuple[str, str], list[str]] = defaultdict(list)
        for scope, name in sample:
            starts[scope, _start(name)].append(name)
        tables: list[Table] = []
        for (scope, start), names in sorted(starts.items(), key=lambda item: -len(item[1])):
            share = len(names) / len(sample)
            if not start or len(names) < 2 or share < _LEAST_SHARE or len(tables) == _MOST_TESTS:
                continue
            if share < _LARGE_SHARE and any(islice(self._cases(scope, start), _SMALL_GRID, None)):
                continue
            if table := self._table(scope, start, names[0]):
                tables += [] if table in tables else [table]
                del starts[scope, start]
        loose = [
            (scope, *parts)
            for (scope, start), names in starts.items()
            for name in names
            if not start.endswith("[") and (parts := dissect(name))[1]
        ]
        return tables, self._pools(loose, step) if 2 * len(loose) >= len(sample) > 1 else iter(())

    def table_of(self, test_id: str) -> Table | None:
        scope, name = split_node_id(test_id)
        start = _start(name)
        return self._table(scope, start, name) if start else None

    def _cases(self, scope: str, start: str) -> Iterator[Case]:
        for suite in self._suites.get(scope, ()):
            outcomes = suite.tests[scope]
            if (id(suite), scope) not in self._sorted:
                self._sorted[id(suite), scope] = sorted(outcomes)
            names = self._sorted[id(suite), scope]
            for at in range(bisect_left(names, start), len(names)):
                if not names[at].startswith(start):
                    break
                yield Case(suite, scope, names[at], outcomes[names[at]])

    def _table(self, scope: str, start: str, example: str) -> Table | None:
        if (scope, start) not in self._tables:
            self._tables[scope, start] = (
                self._bracketed(scope, start[:-1])
                if start.endswith("[")
                else self._declared(scope, example)
                or pytorch_names.valued_table(start, list(self._cases(scope, start + "_")))
            )
        return self._tables[scope, start]

    def _bracketed(self, scope: str, test: str) -> Table | None:
        cases = [case for case in self._cases(scope, test + "[") if case.name.endswith("]")]
        texts = [case.name[len(test) + 1 : -1] for case in cases]
        if not cases:
            return None
        if self._root:
            from xputriage.analysis.parameters.naming import bracket_parameters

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
            from xputriage.analysis.parameters.naming import pytorch_parameters

            test, parameters = pytorch_parameters(self._root, scope, name)
            known = known | {f"{scope}::{test}": parameters}
        words = name.split("_")
        for test in ("_".join(words[:count]) for count in range(len(words) - 1, 0, -1)):
            if parameters := known.get(f"{scope}::{test}", ()):
                if (scope, test) not in self._tables:
                    cases = list(self._cases(scope, test + "_"))
                    table = pytorch_names.declared_table(test, cases, parameters)
                    self._tables[scope, test] = table
                if self._tables[scope, test]:
                    self.parameters[f"{scope}::{test}"] = parameters
                return self._tables[scope, test]
        return None

    def _pools(self, loose: Sequence[tuple[str, ...]], step: int) -> Iterator[list[Table]]:
        """Yield the tests as one pool, then split by last word (the operator), then by function."""
        keys: tuple[Callable[[str], object], ...] = (
            lambda stem: None,
            lambda stem: stem.rpartition("_")[2],
            lambda stem: tuple(stem.split("_")[:2]),
        )
        for key in keys:
            common = Counter(key(stem) for _, stem, _, _ in loose).most_common(3)
            if 2 * sum(count for _, count in common) < len(loose):
                continue
            if len(common) == 1 and key is not keys[0]:
                continue
            pools = ([row for row in loose if key(row[1]) == value] for value, _ in common)
            yield [table for pool in pools if len(pool) > 1 and (table := self._pool(pool, step))]

    def _pool(self, failing: Sequence[tuple[str, ...]], step: int) -> Table | None:
        scopes, stems, _, dtypes = (set(column) for column in zip(*failing, strict=True))
        if len(stems) == 1:
            stem = stems.pop()
            cases = [
                case
                for scope in sorted(scopes)
                for case in self._cases(scope, stem + "_")
                if dissect(case.name)[0] == stem
            ]
            return pytorch_names.stem_table(stem, cases) if cases else None
        start, end = pytorch_names.frame(stems)
        one_dtype = len(dtypes) <= min(_FEW_DTYPES, len(failing) // 3) and dtypes != {""}
        room = len(failing) * step
        room *= _CASES_PER_FAILURE_OF_ONE_DTYPE if one_dtype else _CASES_PER_FAILURE
        cases, ran = [], 0
        for case in self._framed(sorted(scopes), start, end):
            cases.append(case)
            ran += case.outcome != "skipped"
            if ran > room:
                return None
        return pytorch_names.framed_table(start, end, cases) if cases else None

    def _framed(self, scopes: list[str], start: str, end: str) -> Iterator[Case]:
        for scope in scopes:
            for suite in self._suites.get(scope, ()):
                for name, outcome in suite.tests[scope].items():
                    if end in name and name.startswith(start):
                        stem, device, _ = dissect(name)
                        if device and stem[len(start) :].endswith(end):
                            yield Case(suite, scope, name, outcome)


def _start(name: str) -> str:
    """Return what the names of a parametrized test's cases begin with, or nothing."""
    test, bracket, _ = name.partition("[")
    return test + bracket if bracket else pytorch_names.head(name)
