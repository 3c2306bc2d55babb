"""The cases of one parametrized test, with a column for each parameter."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from xputriage.model.causes import Failure
from xputriage.model.results import Outcome, Suite, SuiteKey

_PLACES = (("device", "device"), ("system", "os"), ("suite", "name"), ("folder", "folder"))


class Case(NamedTuple):
    suite: Suite
    scope: str
    name: str
    outcome: Outcome


@dataclass(frozen=True, eq=False)
class Table:
    """Each column has a value for each of the cases."""

    # `test_dot`, or a pattern such as `test_*_addmm in TestCommonXPU`.
    test: str
    cases: Sequence[Case]
    # A name for each column; empty where there is no evidence for one.
    names: Sequence[str]
    columns: Sequence[Sequence[str]]
    # How many of the first columns are the fields of a bracketed id.
    fields: int = 0

    @cached_property
    def suites(self) -> list[Suite]:
        return _suites(self.cases)

    @cached_property
    def _rows(self) -> dict[SuiteKey, dict[str, dict[str, int]]]:
        rows: dict[SuiteKey, dict[str, dict[str, int]]] = {}
        suite, scope, names = None, None, {"": 0}
        for row, case in enumerate(self.cases):
            if case.suite is not suite or case.scope != scope:
                suite, scope = case.suite, case.scope
                names = rows.setdefault(suite.key, {}).setdefault(scope, {})
            names[case.name] = row
        return rows

    def row_of(self, failure: Failure) -> int | None:
        scope, name = failure.test
        return self._rows.get(failure.suite_key, {}).get(scope, {}).get(name)

    def where(self, rows: Sequence[int]) -> "Table":
        """Return a table of these rows alone."""
        if len(rows) == len(self.cases):
            return self
        columns = [[column[row] for row in rows] for column in self.columns]
        return Table(self.test, [self.cases[row] for row in rows], self.names, columns, self.fields)


def make_table(
    test: str, cases: Sequence[Case], columns: Iterable[tuple[str, Sequence[str]]], fields: int = 0
) -> Table:
    """Add a column for the device, suite or folder where the same case ran in several."""
    named = list(columns)
    suites = _suites(cases)
    if len(suites) > 1 and len({case[1:3] for case in cases}) < len(cases):
        told_apart = 1
        systems = {suite.os for suite in suites} - {""}
        places = [place for place in _PLACES if place[1] != "os" or len(systems) > 1]
        for depth, (label, key) in enumerate(places, 1):
            distinct = len({tuple(getattr(s, k) for _, k in places[:depth]) for s in suites})
            if distinct > told_apart:
                told_apart = distinct
                named.append((label, [getattr(case.suite, key) or "unknown" for case in cases]))
    return Table(test, cases, [name for name, _ in named], [c for _, c in named], fields)


def _suites(cases: Sequence[Case]) -> list[Suite]:
    return list({id(case.suite): case.suite for case in cases}.values())
