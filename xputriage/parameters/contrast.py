"""Says in a sentence which cases of one test fail.

`Contrast` sets them against the cases that pass. Where the input names no passing case,
`describe_shared_values` can only say what sets them apart from the test's other failures.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from xputriage.model.results import FAILING, PASSING
from xputriage.parameters.search import (
    MOST_VALUES,
    Alternatives,
    Clause,
    ConditionSearch,
    RowSet,
    Term,
    build_axes,
    make_row_set,
    unite_rows,
)
from xputriage.parameters.statements import (
    LONGEST_CONDITION,
    Statement,
    format_statements,
    format_with_counts,
    is_pattern,
    state_value,
)
from xputriage.parameters.table import CaseTable, Column, is_number
from xputriage.util.text import format_count

# Fewer failures than this share values by chance.
_FEWEST_FAILURES = 3
_RAN = PASSING | FAILING


class ConditionText(NamedTuple):
    """A sentence about a table, with how many of a cause's failures and of all cases it covers."""

    text: str
    failures: int
    cases: int


class Contrast:
    """Describes any cause's failures in one table. Skipped and xfailed cases are left out."""

    def __init__(self, table: CaseTable) -> None:
        # The table as it was given, to whose rows callers refer.
        self.table = table
        ran = [row for row, case in enumerate(table.cases) if case.outcome in _RAN]
        self._renumbered = {row: index for index, row in enumerate(ran)}
        self._ran = table.select_rows(ran)
        self._size = len(ran)
        self._axes = build_axes(self._ran)
        passed = (row for row, case in enumerate(self._ran.cases) if case.outcome in PASSING)
        self._passes = make_row_set(passed, self._size)

    def describe(self, failing_rows: Sequence[int], is_handpicked: bool) -> ConditionText | None:
        """Return the condition under which these rows fail, or None if there is no pattern.

        A table that was handpicked out of many for its failures has more to prove.
        """
        rows = [self._renumbered[row] for row in failing_rows]
        if len(rows) == self._size:
            return ConditionText(f"fails in all {len(rows):,} cases that ran", len(rows), len(rows))
        hits = make_row_set(rows, self._size)
        other_failures = ((1 << self._size) - 1) & ~hits & ~self._passes

        def search_against(misses: RowSet) -> Alternatives:
            search = ConditionSearch(self._axes, rows, misses, self._size)
            return search.find_best(self._is_short, lenient=not is_handpicked)

        # A case that fails another way may hide this cause, so at first it counts for neither side.
        terms: Alternatives = ()
        if self._passes:
            terms = search_against(self._passes)
        # But a condition must not be mostly about other causes.
        covers_others = 2 * (unite_rows(terms) & other_failures).bit_count() > len(rows)
        if other_failures and (covers_others or not terms):
            terms = search_against(self._passes | other_failures) or terms
        if not terms:
            return None
        covered = unite_rows(terms)
        sentence = self._format_sentence(terms, hits)
        return ConditionText(sentence, (covered & hits).bit_count(), covered.bit_count())

    def _is_short(self, terms: Alternatives) -> bool:
        if any(map(_has_overlapping_clauses, terms)):
            return False
        return len(" or ".join(map(self._format_term, terms))) <= LONGEST_CONDITION

    def _format_sentence(self, terms: Alternatives, hits: RowSet) -> str:
        covered = unite_rows(terms)
        strays = (hits & ~covered).bit_count()
        other_failures = (covered & ~hits & ~self._passes).bit_count()
        covers_passes = bool(covered & self._passes)

        condition = self._format_counted_terms(terms, hits)
        verb = "fails only" if covers_passes and not strays else "fails"
        if is_pattern(condition):
            sentence = f"{verb} for {condition}"
        else:
            sentence = f"{verb} when {condition}"
        if strays:
            sentence += f", and in {format_count(strays, 'other case')}"
        elif not covers_passes and not other_failures:
            sentence += ", and no other case"
        if other_failures:
            sentence += f"; {format_count(other_failures, 'more fails', 'more fail')} another way"
        return sentence

    def _format_counted_terms(self, terms: Alternatives, hits: RowSet) -> str:
        """Return the terms, each with how many of its cases fail."""

        def format_share(rows: RowSet) -> str:
            return f"{(rows & hits).bit_count():,} of {rows.bit_count():,}"

        if len(terms) > 1:
            return ", or ".join(
                f"{self._format_term(term)} ({format_share(term.rows)})" for term in terms
            )
        (term,) = terms
        clause, *other_clauses = term.clauses
        lists_values = not other_clauses and clause.relation == "=" and len(clause.operands) > 1
        if lists_values and term.rows & self._passes:
            # Some of the values may fail far more often than others.
            shares = [format_share(clause.axis.select_rows(value)) for value in clause.operands]
            (statement,) = self._list_statements(term)
            return format_with_counts(self._ran, statement, shares)
        return f"{self._format_term(term)}: {format_share(term.rows)}"

    def _format_term(self, term: Term) -> str:
        return format_statements(self._ran, self._list_statements(term))

    def _list_statements(self, term: Term) -> list[Statement]:
        taken = {column for clause in term.clauses for column in clause.axis.columns}
        statements = []
        for clause in term.clauses:
            statement = _state_clause(clause)
            if clause.relation == "=":
                statement = self._complete_shape(statement, clause, term.rows, taken)
                taken.update(statement.columns)
            statements.append(statement)
        return statements

    def _complete_shape(
        self, statement: Statement, clause: Clause, rows: RowSet, taken: set[int]
    ) -> Statement:
        """Add the neighbouring numbers that a clause fixes too: the data cannot tell them apart."""
        numeric = {axis.columns[0]: axis for axis in self._axes if axis.numbers}
        rows_by_value = [rows & clause.axis.select_rows(value) for value in clause.operands]

        def find_fixed_values(edge: int, neighbour: int) -> list[tuple[str, ...]]:
            """Return the neighbour's one value beside each of the clause's, if it has one."""
            is_free_field = neighbour < self._ran.fields and neighbour not in taken
            if not is_free_field or edge not in numeric or neighbour not in numeric:
                return []
            values = list(map(numeric[neighbour].find_common_value, rows_by_value))
            if not all(values):
                return []
            return values

        columns = statement.columns
        values = statement.values
        while fixed := find_fixed_values(columns[-1], columns[-1] + 1):
            columns = (*columns, columns[-1] + 1)
            values = tuple(old + new for old, new in zip(values, fixed, strict=True))
        while fixed := find_fixed_values(columns[0], columns[0] - 1):
            columns = (columns[0] - 1, *columns)
            values = tuple(new + old for old, new in zip(values, fixed, strict=True))
        return Statement(columns, "=", values)


def _has_overlapping_clauses(term: Term) -> bool:
    """Return whether two clauses share a column, which cannot be written as one pattern."""
    columns = [column for clause in term.clauses for column in clause.axis.columns]
    return len(set(columns)) < len(columns)


def _state_clause(clause: Clause) -> Statement:
    axis = clause.axis
    values: list[tuple[str, ...]]
    if clause.relation == "is":
        values = [(axis.families[clause.operands],)]
    elif clause.relation == "%":
        values = [(str(divisor),) for divisor in clause.operands]
    else:
        values = [axis.values[index] for index in clause.operands]
    return Statement(axis.columns, clause.relation, tuple(values))


def describe_shared_values(table: CaseTable, failing_rows: Sequence[int]) -> ConditionText | None:
    """Return what sets these rows apart, or None if that is nothing or too much to read."""
    # With no other case to compare, what they share may be true of every case.
    if len(failing_rows) < _FEWEST_FAILURES or len(failing_rows) == len(table.cases):
        return None
    columns = table.select_rows(failing_rows).columns
    fixed = [index for index, column in enumerate(columns) if len(set(column)) == 1]
    # What the test's other failures have too says least.
    distinctive = [index for index in fixed if index in table.varying_columns]
    shape = _find_shape(columns[: table.fields])
    if shape and set(distinctive) <= set(shape):
        counts = _count_combinations(columns, shape).most_common()
        statement = Statement(tuple(shape), "=", tuple(values for values, _ in counts))
        condition = format_with_counts(table, statement, [f"{count:,}" for _, count in counts])
    else:
        stated = _fill_shape_gaps(columns, distinctive, fixed)
        statements = [state_value(index, columns[index][0]) for index in stated]
        while len(format_statements(table, statements)) > LONGEST_CONDITION:
            statements.pop()
        condition = format_statements(table, statements)
    if not condition or len(condition) > LONGEST_CONDITION + 20:
        return None
    verb = "match" if is_pattern(condition) else "have"
    text = f"failures all {verb} {condition.replace('the name has ', '')}"
    return ConditionText(text, len(failing_rows), len(failing_rows))


def _fill_shape_gaps(
    columns: Sequence[Column], distinctive: list[int], fixed: list[int]
) -> list[int]:
    """Return the distinctive columns, and any fixed one between two distinctive numbers."""
    numbers = {index for index in distinctive if is_number(columns[index][0])}
    return [index for index in fixed if index in distinctive or {index - 1, index + 1} <= numbers]


def _find_shape(fields: Sequence[Column]) -> range:
    """Return the first run of numeric fields that take a few values, and take them together."""
    distinct = [set(column) for column in fields]
    is_dimension = [
        len(values) <= MOST_VALUES and all(map(is_number, values)) for values in distinct
    ]
    shape = range(0)
    for first, values in enumerate(distinct):
        if not is_dimension[first] or len(values) == 1:
            continue
        for last in range(first + 1, len(fields)):
            counts = _count_combinations(fields, range(first, last + 1))
            is_tied = len(counts) <= len(values) and min(counts.values()) >= _FEWEST_FAILURES
            if not is_dimension[last] or not is_tied:
                break
            if len(distinct[last]) > 1:
                shape = range(first, last + 1)
        if shape:
            break
    return shape


def _count_combinations(columns: Sequence[Column], run: range) -> Counter[tuple[str, ...]]:
    return Counter(zip(*columns[run.start : run.stop], strict=True))
