"""The cases of one parametrized test, with a column for each parameter, and the kinds of values."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from xputriage.model.causes import Failure
from xputriage.model.platform import UNNAMED_DEVICE
from xputriage.model.results import Outcome, Suite, SuiteKey
from xputriage.util.regex import compile_lazily

DTYPE = r"(?:b?float\d+(?:_e\d\w*?)?|u?int\d+|complex\d+|bool|qu?int\d+(?:x\d)?)"
DTYPE_FAMILIES = {
    "an integer type": re.compile(r"(?:torch\.|tl\.)?u?int\d+"),
    "a floating-point type": re.compile(r"(?:torch\.|tl\.)?b?float\d\w*"),
    "a float8 type": re.compile(r"(?:torch\.|tl\.)?float8\w*"),
    "a complex type": re.compile(r"(?:torch\.)?complex\d+"),
}
_DTYPE = compile_lazily(rf"(?:torch\.|tl\.)?{DTYPE}")
_NUMBER = compile_lazily(r"-?\d{1,30}(?:\.\d{1,30})?(?:e[-+]?\d{1,2})?", re.ASCII)
_DIGITS = compile_lazily(r"(\d{1,30})", re.ASCII)
# The columns that can tell two suites apart, each with the attribute of `Suite` that fills it.
_SUITE_COLUMNS = {"device": "device", "system": "os", "suite": "name", "folder": "folder"}

# One parameter's value in each case.
Column = Sequence[str]
NamedColumn = tuple[str, Column]


class CaseResult(NamedTuple):
    """How one case of a test ended in one suite."""

    suite: Suite
    scope: str
    name: str
    outcome: Outcome


@dataclass(frozen=True, eq=False)
class CaseTable:
    """A row for each case of a test, and a column for each parameter."""

    # `test_dot`, or a pattern such as `test_*_addmm in TestCommonXPU`.
    test: str
    cases: Sequence[CaseResult]
    # A name for each column; empty where there is no evidence for one.
    names: Sequence[str]
    columns: Sequence[Column]
    # How many of the first columns are the fields of a bracketed id.
    fields: int = 0

    @cached_property
    def suites(self) -> list[Suite]:
        return _list_suites(self.cases)

    @cached_property
    def varying_columns(self) -> list[int]:
        """The indexes of the columns that have more than one value."""
        return [index for index, column in enumerate(self.columns) if len(set(column)) > 1]

    @cached_property
    def _rows(self) -> dict[tuple[SuiteKey, str], dict[str, int]]:
        """For each suite and scope, the row of each name."""
        rows: dict[tuple[SuiteKey, str], dict[str, int]] = {}
        previous = None
        for row, case in enumerate(self.cases):
            # Neighbours mostly share both, which saves a look-up for each passing case.
            if previous is None or case.suite is not previous.suite or case.scope != previous.scope:
                rows_by_name = rows.setdefault((case.suite.key, case.scope), {})
            rows_by_name[case.name] = row
            previous = case
        return rows

    def find_row(self, failure: Failure) -> int | None:
        """Return the row of a failure, if it is one of these cases."""
        scope, name = failure.test
        return self._rows.get((failure.suite_key, scope), {}).get(name)

    def select_rows(self, rows: Sequence[int]) -> "CaseTable":
        """Return a table of these rows alone."""
        if len(rows) == len(self.cases):
            return self
        columns = [list(map(column.__getitem__, rows)) for column in self.columns]
        return replace(self, cases=[self.cases[row] for row in rows], columns=columns)


def make_table(
    test: str, cases: Sequence[CaseResult], columns: Iterable[NamedColumn], fields: int = 0
) -> CaseTable:
    """Return a table, with columns for the device, suite or folder where a case ran in several."""
    named = [*columns, *_iter_suite_columns(cases)]
    names = [name for name, _ in named]
    return CaseTable(test, cases, names, [column for _, column in named], fields)


def _iter_suite_columns(cases: Sequence[CaseResult]) -> Iterator[NamedColumn]:
    """Yield each column that tells more suites apart than those before it do."""
    suites = _list_suites(cases)
    if len(suites) < 2 or len({(case.scope, case.name) for case in cases}) == len(cases):
        return
    has_several_systems = len({suite.os for suite in suites} - {""}) > 1
    attributes = []
    told_apart = 1
    for name, attribute in _SUITE_COLUMNS.items():
        if attribute == "os" and not has_several_systems:
            continue
        attributes.append(attribute)
        distinct = len(set(map(attrgetter(*attributes), suites)))
        if distinct > told_apart:
            told_apart = distinct
            unstated = "unknown"
            if name == "device":
                unstated = UNNAMED_DEVICE
            yield name, [getattr(case.suite, attribute) or unstated for case in cases]


def _list_suites(cases: Sequence[CaseResult]) -> list[Suite]:
    return list({id(case.suite): case.suite for case in cases}.values())


def is_number(value: str) -> bool:
    """Return whether a parameter's value is a decimal number."""
    return _NUMBER.fullmatch(value) is not None


def is_dtype(value: str) -> bool:
    """Return whether a parameter's value is a dtype of PyTorch or Triton."""
    return _DTYPE.fullmatch(value) is not None


def classify_value(value: str) -> str:
    """Return `number`, `flag`, `dtype` or `word`."""
    if is_number(value):
        return "number"
    if value in ("True", "False"):
        return "flag"
    if is_dtype(value):
        return "dtype"
    return "word"


def make_sort_key(value: str) -> tuple[float, list[str]]:
    """Return a key that sorts numbers by size, and then words, with `int8` before `int16`."""
    if is_number(value):
        return float(value), []
    parts = _DIGITS.split(value)
    parts[1::2] = [digits.zfill(30) for digits in parts[1::2]]
    return float("inf"), parts
