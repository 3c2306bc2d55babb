"""The cases of one parametrized test, with a column for each parameter."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from xputriage.model.causes import Failure
from xputriage.model.results import Outcome, Suite, SuiteKey

# JOINED parameters.extract.table: The cases of one parametrized test, with a column for each parameter.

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


# JOINED parameters.extract.values: What can be told from the text of one parameter value.

DTYPE = r"(?:b?float\d+(?:_e\d\w*?)?|u?int\d+|complex\d+|bool|qu?int\d+(?:x\d)?)"
_DTYPE = re.compile(rf"(?:torch\.|tl\.)?{DTYPE}")
DTYPE_FAMILIES = {
    "an integer type": re.compile(r"(?:torch\.|tl\.)?u?int\d+"),
    "a floating-point type": re.compile(r"(?:torch\.|tl\.)?b?float\d\w*"),
    "a float8 type": re.compile(r"(?:torch\.|tl\.)?float8\w*"),
    "a complex type": re.compile(r"(?:torch\.)?complex\d+"),
}
_NUMBER = re.compile(r"-?\d{1,30}(?:\.\d{1,30})?(?:e[-+]?\d{1,2})?", re.ASCII)
_DIGITS = re.compile(r"(\d{1,30})", re.ASCII)


def is_number(value: str) -> bool:
    return _NUMBER.fullmatch(value) is not None


def is_dtype(value: str) -> bool:
    return _DTYPE.fullmatch(value) is not None


def classify_value(value: str) -> str:
    if is_number(value):
        return "number"
    return "flag" if value in ("True", "False") else "dtype" if is_dtype(value) else "word"


def natural(value: str) -> tuple[float, list[str]]:
    """A sort key: numbers by size, then words with `int8` before `int16`."""
    if is_number(value):
        return float(value), []
    parts = _DIGITS.split(value)
    return float("inf"), [part.zfill(30) if at % 2 else part for at, part in enumerate(parts)]
