"""Finds the tests in which a group's failures gather, and every case of those tests."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from xputriage.model.causes import Group
from xputriage.model.ids import NodeId
from xputriage.model.report import Report
from xputriage.parameters.extract import brackets, pytorch_names
from xputriage.parameters.extract.case_index import CaseIndex
from xputriage.parameters.extract.operator_tests import Failing, OperatorTests
from xputriage.parameters.extract.pytorch_names import split_test_name
from xputriage.parameters.extract.table import Table, make_table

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
            from xputriage.parameters.extract.naming import bracket_parameters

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
            from xputriage.parameters.extract.naming import pytorch_parameters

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
