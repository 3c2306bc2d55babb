"""Lays out the cases of a parametrized test as rows and columns, for the HTML page to colour."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import log2
from typing import NamedTuple

from xputriage.model.ids import NodeId
from xputriage.model.report import Report
from xputriage.model.results import FAILING, PASSING, SuiteKey
from xputriage.parameters.conditions import Selection
from xputriage.parameters.table import Table, natural

_MOST_CAUSES = 30
_MOST_GRIDS = 12
_FEWEST_CASES = 3
_MOST_COLUMNS = 24
# Parameters that matter least are folded into the cells until this many rows are left.
_EASY_ROWS = 48
_MOST_ROWS = 200

Values = tuple[str, ...]
# A failure's number on the page, and its cause's.
Numbers = dict[tuple[SuiteKey, str], tuple[int, int]]


class _Layout(NamedTuple):
    """The parameters that label the rows, and those that label the columns."""

    down: list[int]
    across: list[int]


@dataclass
class _Cell:
    # By the suite's position in the report. `skipped` includes xfailed.
    passed: dict[int, int] = field(default_factory=dict)
    skipped: dict[int, int] = field(default_factory=dict)
    failures: list[int] = field(default_factory=list)


def build_grids(report: Report) -> list[dict[str, object]]:
    """Return the grids of the tests in which the most urgent causes gather."""
    study = Selection(report)
    chosen: list[Table] = []
    for group in report.groups[:_MOST_CAUSES]:
        for table in study.tables(group):
            drawable = len(table.cases) >= _FEWEST_CASES and _varying(table)
            if drawable and all(_identity(table) != _identity(other) for other in chosen):
                chosen.append(table)
        if len(chosen) >= _MOST_GRIDS:
            break
    if not chosen:
        return []
    failures = ((at, f) for at, group in enumerate(report.groups) for f in group.failures)
    numbers = {(f.suite_key, f.id): (number, at) for number, (at, f) in enumerate(failures)}
    suites = {suite.key: at for at, suite in enumerate(report.suites)}
    return [_grid(table, numbers, suites) for table in chosen[:_MOST_GRIDS]]


def _identity(table: Table) -> tuple[str, str, int]:
    return table.test, table.cases[0].scope, len(table.cases)


def _grid(table: Table, numbers: Numbers, suites: dict[SuiteKey, int]) -> dict[str, object]:
    found = [
        numbers.get((case.suite.key, str(NodeId(case.scope, case.name))))
        if case.outcome in FAILING
        else None
        for case in table.cases
    ]
    causes = [pair[1] if pair else -1 for pair in found]
    layout = _layout(table, causes)
    cells: dict[tuple[Values, Values], _Cell] = defaultdict(_Cell)
    places = zip(_values(table, layout.down), _values(table, layout.across), strict=True)
    for place, case, pair in zip(places, table.cases, found, strict=True):
        if pair:
            cells[place].failures.append(pair[0])
        elif case.outcome not in FAILING:
            counts = cells[place].passed if case.outcome in PASSING else cells[place].skipped
            suite = suites[case.suite.key]
            counts[suite] = counts.get(suite, 0) + 1
    every_row = {row for row, _ in cells}
    failing = {row for (row, _), cell in cells.items() if cell.failures}
    rows = _sorted(every_row if len(every_row) <= 2 * _EASY_ROWS else failing)[:_MOST_ROWS]
    columns = _sorted({column for _, column in cells})
    names = [
        name or (f"field {at + 1}" if at < table.fields else "in the name")
        for at, name in enumerate(table.names)
    ]
    varying, drawn = _varying(table), layout.down + layout.across
    scopes = {case.scope for case in table.cases}
    return {
        "test": table.test,
        "scope": scopes.pop() if len(scopes) == 1 else "",
        "cases": len(table.cases),
        "mixed": len(set(causes)) > 1,
        "unnamed": table.fields > 0 and not table.names[0],
        "rowNames": [names[at] for at in layout.down],
        "columnNames": [names[at] for at in layout.across],
        "rows": rows,
        "columns": columns,
        "cells": [[(c := cells.get((r, k))) and vars(c) for k in columns] for r in rows],
        "fixed": [(n, table.columns[at][0]) for at, n in enumerate(names) if at not in varying],
        "folded": [names[at] for at in varying if at not in drawn],
        "rowsLeftOut": len(every_row) - len(rows),
        "failingRowsLeftOut": len(failing - set(rows)),
    }


def _varying(table: Table) -> list[int]:
    return [at for at, column in enumerate(table.columns) if len(set(column)) > 1]


def _values(table: Table, parameters: Sequence[int]) -> list[Values]:
    if not parameters:
        return [()] * len(table.cases)
    return list(zip(*(table.columns[at] for at in parameters), strict=True))


def _sorted(labels: set[Values]) -> list[Values]:
    return sorted(labels, key=lambda values: [(natural(value), value) for value in values])


def _layout(table: Table, results: Sequence[int]) -> _Layout:
    kept = _varying(table)
    doubt = {at: _doubt(table.columns[at], results) for at in kept}
    layout, rows = _split(table, kept)
    while rows > _EASY_ROWS and len(kept) > 2:
        kept.remove(max(reversed(kept), key=doubt.__getitem__))
        layout, rows = _split(table, kept)
    # With the parameter that decides most on top, cells of one colour stand together.
    return _Layout(layout.down, sorted(layout.across, key=doubt.__getitem__))


def _doubt(column: Sequence[str], results: Sequence[int]) -> float:
    """The entropy of a case's result once its value of this parameter is known."""
    sizes = Counter(column)
    pairs = Counter(zip(column, results, strict=True))
    bits = sum(count * log2(sizes[value] / count) for (value, _), count in pairs.items())
    return round(bits / len(column), 6)


def _split(table: Table, parameters: list[int]) -> tuple[_Layout, int]:
    """Cut the id in two where that leaves the fewest holes. Return the number of rows too."""
    heads, tails = _combinations(table, parameters), _combinations(table, parameters[::-1])[::-1]
    options = []
    for cut, (head, tail) in enumerate(zip(heads, tails, strict=True)):
        first, last = parameters[:cut], parameters[cut:]
        options += [(head, tail, _Layout(first, last)), (tail, head, _Layout(last, first))]
    rows, _, layout = min(
        (option for option in options if option[1] <= _MOST_COLUMNS),
        # The area times the longer side, so that of two equally full layouts the squarer wins.
        key=lambda o: o[0] * o[1] * max(o[0], 0.8 * o[1]),
    )
    return layout, rows


def _combinations(table: Table, parameters: Sequence[int]) -> list[int]:
    """Count the distinct combinations of no parameter, the first, the first two, and so on."""
    counts, codes = [1], [0] * len(table.cases)
    for at in parameters:
        seen: dict[tuple[int, str], int] = {}
        pairs = zip(codes, table.columns[at], strict=True)
        codes = [seen.setdefault(pair, len(seen)) for pair in pairs]
        counts.append(len(seen))
    return counts
