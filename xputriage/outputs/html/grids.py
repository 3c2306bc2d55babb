"""Lays out the cases of a parametrized test as rows and columns, for the page to colour."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import log2
from typing import NamedTuple

from xputriage.model.ids import NodeId
from xputriage.model.report import Report
from xputriage.model.results import FAILING, PASSING, SuiteKey
from xputriage.outputs.platform_summary import shorten_devices
from xputriage.parameters.conditions import ConditionFinder
from xputriage.parameters.table import CaseResult, CaseTable, Column, make_sort_key

_MOST_CAUSES = 30
_MOST_GRIDS = 12
_FEWEST_CASES = 3
_MOST_COLUMNS = 24
# Parameters that matter least are folded into the cells until this many rows are left.
_EASY_ROWS = 48
_MOST_ROWS = 200
_NO_CAUSE = -1

# The values of the parameters that label one row, or one column.
_Label = tuple[str, ...]


class _GridLayout(NamedTuple):
    """The parameters that label the rows and the columns, and how many of each they give."""

    down: list[int]
    across: list[int]
    height: int
    width: int


@dataclass
class _GridCell:
    """The cases that have one row's and one column's values."""

    # By the suite's position in the report. `skipped` includes xfailed.
    passed: dict[int, int] = field(default_factory=dict)
    skipped: dict[int, int] = field(default_factory=dict)
    # By their numbers on the page.
    failures: list[int] = field(default_factory=list)


def build_grids(report: Report) -> list[dict[str, object]]:
    """Return the grids of the tests in which the most urgent causes gather."""
    tables = _choose_tables(report)
    if not tables:
        return []
    return list(map(_GridBuilder(report).build, tables))


def _choose_tables(report: Report) -> list[CaseTable]:
    finder = ConditionFinder(report)
    # Two causes can each build a table of the same pool.
    tables: dict[tuple[str, str, int], CaseTable] = {}
    for group in report.groups[:_MOST_CAUSES]:
        for table in finder.list_tables(group):
            if len(table.cases) >= _FEWEST_CASES and table.varying_columns:
                tables.setdefault((table.test, table.cases[0].scope, len(table.cases)), table)
        if len(tables) >= _MOST_GRIDS:
            break
    return list(tables.values())[:_MOST_GRIDS]


class _GridBuilder:
    """Builds grids that refer to a report's failures and suites by the page's numbers."""

    def __init__(self, report: Report) -> None:
        self._suite_numbers = {suite.key: number for number, suite in enumerate(report.suites)}
        devices = report.devices
        self._short_devices = dict(zip(devices, shorten_devices(devices), strict=True))
        self._failure_numbers: dict[tuple[SuiteKey, str], int] = {}
        # Each failure's cause, by their numbers.
        self._causes: list[int] = []
        for cause_number, group in enumerate(report.groups):
            for failure in group.failures:
                self._failure_numbers[failure.suite_key, failure.id] = len(self._causes)
                self._causes.append(cause_number)

    def build(self, table: CaseTable) -> dict[str, object]:
        failures = list(map(self._find_failure, table.cases))
        causes = list(map(self._get_cause, failures))
        layout = _choose_layout(table, causes)
        cells = self._fill_cells(table, layout, failures)

        all_rows = {row for row, _ in cells}
        failing_rows = {row for (row, _), cell in cells.items() if cell.failures}
        if len(all_rows) <= 2 * _EASY_ROWS:
            rows = _sort_labels(all_rows)
        else:
            rows = _sort_labels(failing_rows)[:_MOST_ROWS]
        columns = _sort_labels({column for _, column in cells})
        cell_data = {position: vars(cell) for position, cell in cells.items()}
        matrix = []
        for row in rows:
            matrix.append([cell_data.get((row, column)) for column in columns])

        names = [_name_column(table, index) for index in range(len(table.columns))]
        varying = table.varying_columns
        fixed = [index for index in range(len(names)) if index not in varying]
        folded = [index for index in varying if index not in layout.down + layout.across]
        scopes = {case.scope for case in table.cases}
        return {
            "test": table.test,
            "scope": scopes.pop() if len(scopes) == 1 else "",
            "cases": len(table.cases),
            "mixed": len(set(causes)) > 1,
            "unnamed": table.fields > 0 and not table.names[0],
            "rowNames": [names[index] for index in layout.down],
            "columnNames": [names[index] for index in layout.across],
            "rows": list(map(self._shorten_label, rows)),
            "columns": list(map(self._shorten_label, columns)),
            "cells": matrix,
            "fixed": [(names[index], table.columns[index][0]) for index in fixed],
            "folded": [names[index] for index in folded],
            "rowsLeftOut": len(all_rows) - len(rows),
            "failingRowsLeftOut": len(failing_rows - set(rows)),
        }

    def _shorten_label(self, label: _Label) -> _Label:
        return tuple(self._short_devices.get(value, value) for value in label)

    def _find_failure(self, case: CaseResult) -> int | None:
        if case.outcome not in FAILING:
            return None
        return self._failure_numbers.get((case.suite.key, str(NodeId(case.scope, case.name))))

    def _get_cause(self, failure: int | None) -> int:
        if failure is None:
            return _NO_CAUSE
        return self._causes[failure]

    def _fill_cells(
        self, table: CaseTable, layout: _GridLayout, failures: Sequence[int | None]
    ) -> dict[tuple[_Label, _Label], _GridCell]:
        cells: dict[tuple[_Label, _Label], _GridCell] = defaultdict(_GridCell)
        rows = _label_cases(table, layout.down)
        columns = _label_cases(table, layout.across)
        for row, column, case, failure in zip(rows, columns, table.cases, failures, strict=True):
            suite = self._suite_numbers[case.suite.key]
            if failure is not None:
                cells[row, column].failures.append(failure)
            elif case.outcome in PASSING:
                passed = cells[row, column].passed
                passed[suite] = passed.get(suite, 0) + 1
            elif case.outcome not in FAILING:
                skipped = cells[row, column].skipped
                skipped[suite] = skipped.get(suite, 0) + 1
        return cells


def _name_column(table: CaseTable, index: int) -> str:
    if table.names[index]:
        return table.names[index]
    if index < table.fields:
        return f"field {index + 1}"
    return "in the name"


def _label_cases(table: CaseTable, parameters: Sequence[int]) -> list[_Label]:
    if not parameters:
        return [()] * len(table.cases)
    return list(zip(*(table.columns[index] for index in parameters), strict=True))


def _sort_labels(labels: set[_Label]) -> list[_Label]:
    return sorted(labels, key=lambda label: [(make_sort_key(value), value) for value in label])


def _choose_layout(table: CaseTable, causes: Sequence[int]) -> _GridLayout:
    """Return a layout of few rows, without the parameters that say least about the result."""
    parameters = list(table.varying_columns)
    entropy = {index: _measure_entropy(table.columns[index], causes) for index in parameters}
    layout = _split_parameters(table, parameters)
    while layout.height > _EASY_ROWS and len(parameters) > 2:
        parameters.remove(max(reversed(parameters), key=entropy.__getitem__))
        layout = _split_parameters(table, parameters)
    # With the parameter that decides most outermost, cells of one colour stand together.
    layout.down.sort(key=entropy.__getitem__)
    layout.across.sort(key=entropy.__getitem__)
    return layout


def _measure_entropy(column: Column, causes: Sequence[int]) -> float:
    """Return the entropy of a case's result once its value of this parameter is known."""
    sizes = Counter(column)
    pairs = Counter(zip(column, causes, strict=True))
    bits = sum(count * log2(sizes[value] / count) for (value, _), count in pairs.items())
    return round(bits / len(column), 6)


def _split_parameters(table: CaseTable, parameters: list[int]) -> _GridLayout:
    """Cut the id in two where that leaves the fewest holes."""
    head_sizes = _count_combinations(table, parameters)
    tail_sizes = _count_combinations(table, parameters[::-1])[::-1]
    layouts = []
    for cut, (head_size, tail_size) in enumerate(zip(head_sizes, tail_sizes, strict=True)):
        head = parameters[:cut]
        tail = parameters[cut:]
        layouts.append(_GridLayout(head, tail, head_size, tail_size))
        layouts.append(_GridLayout(tail, head, tail_size, head_size))
    return min((layout for layout in layouts if layout.width <= _MOST_COLUMNS), key=_rate_layout)


def _rate_layout(layout: _GridLayout) -> float:
    """Return the area times the longer side: of two equally full layouts, the squarer wins."""
    return layout.height * layout.width * max(layout.height, 0.8 * layout.width)


def _count_combinations(table: CaseTable, parameters: Sequence[int]) -> list[int]:
    """Count the distinct combinations of no parameter, the first, the first two, and so on."""
    counts = [1]
    # For each case, a number that stands for its values so far.
    codes = [0] * len(table.cases)
    for index in parameters:
        numbering: dict[tuple[int, str], int] = {}
        pairs = zip(codes, table.columns[index], strict=True)
        codes = [numbering.setdefault(pair, len(numbering)) for pair in pairs]
        counts.append(len(numbering))
    return counts
