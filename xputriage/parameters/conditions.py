"""Finds and words the condition under which a table's cases fail."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from xputriage.model.causes import Condition, Group
from xputriage.model.report import Report
from xputriage.model.results import FAILING, PASSING, Suite
from xputriage.parameters.cases import MainTests
from xputriage.parameters.search import (
    MOST_VALUES,
    Axis,
    Clause,
    Description,
    Search,
    Term,
    axes_of,
    bits,
    rows_of,
)
from xputriage.parameters.table import Table, is_number
from xputriage.util.text import format_count

# JOINED parameters.conditions.sentences: Puts clauses into words: `M-N-K = 64-128-128 and in_dtype = float32`, or `[*-64-128-128-...]`.

# `M` or `BLOCK_M`: neighbours with one prefix read best as a single shape.
_DIMENSION = re.compile(r"(.*_)?[A-Za-z]")


@dataclass(frozen=True)
class Statement:
    """A clause as it will be read: neighbouring columns, a relation and rows of values."""

    columns: tuple[int, ...]
    relation: str
    values: tuple[tuple[str, ...], ...]


def listing(items: Sequence[str], word: str) -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else items[0]


def conjunction(table: Table, statements: Sequence[Statement], notes: Sequence[str] = ()) -> str:
    """Say that all statements hold. `notes` follow the values of a lone statement, one each."""
    if notes:
        (only,) = statements
        label = _label(table, only) + " = " if table.names[only.columns[0]] else ""
        texts = [
            "-".join(value)
            if label
            else conjunction(table, [Statement(only.columns, "=", (value,))])
            for value in only.values
        ]
        return label + listing([f"{t} ({n})" for t, n in zip(texts, notes, strict=True)], "or")
    ordered = sorted(statements, key=lambda statement: statement.columns)
    fields = [s for s in ordered if s.columns[0] < table.fields and not table.names[0]]
    listed = [statement for statement in fields if statement.relation == "="]
    rest = _shapes_sentences(table, [statement for statement in ordered if statement not in listed])
    parts = [_pattern(table, listed)] if listed else []
    parts += [_clause(table, statement, len(rest) + len(parts) == 1) for statement in rest]
    return " and ".join(parts)


def _pattern(table: Table, statements: Sequence[Statement]) -> str:
    """A `*` is any one field, and `...` all the remaining ones."""
    parts: list[str] = []
    at = 0
    for statement in statements:
        values = ["-".join(value) for value in statement.values]
        parts += ["*"] * (statement.columns[0] - at)
        parts.append(values[0] if len(values) == 1 else "{" + ",".join(values) + "}")
        at = statement.columns[-1] + 1
    left = table.fields - at
    return "[" + "-".join(parts + (["..."] if left > 2 else ["*"] * left)) + "]"


def _shapes_sentences(table: Table, statements: Sequence[Statement]) -> list[Statement]:
    """Give each fixed value its own name, but keep the dimensions of a shape together."""
    result: list[Statement] = []
    shape = None
    for statement in statements:
        if statement.relation != "=" or len(statement.values) > 1:
            result.append(statement)
            shape = None
            continue
        for column, value in zip(statement.columns, statement.values[0], strict=True):
            found = _DIMENSION.fullmatch(table.names[column]) if value.isdigit() else None
            if found and shape == (found[1], column - 1):
                last = result.pop()
                result.append(Statement((*last.columns, column), "=", ((*last.values[0], value),)))
            else:
                result.append(Statement((column,), "=", ((value,),)))
            shape = (found[1], column) if found else None
    return result


def _label(table: Table, statement: Statement) -> str:
    return "-".join(table.names[at] or f"field {at + 1}" for at in statement.columns)


def _clause(table: Table, statement: Statement, alone: bool) -> str:
    values = ["-".join(value) for value in statement.values]
    label, relation = _label(table, statement), statement.relation
    if not table.names[statement.columns[0]] and statement.columns[0] >= table.fields:
        either = values[0] if len(values) == 1 else "{" + ",".join(values) + "}"
        return f"the name {'has' if relation == '=' else 'lacks'} {either}"
    if relation == "%":
        return f"{label} is not a multiple of {values[0]}"
    if len(values) == 1:
        return f"{label} {relation} {values[0]}"
    if relation == "=" and alone:
        return f"{label} = {listing(values, 'or')}"
    return f"{label} {'in' if relation == '=' else 'not in'} ({', '.join(values)})"


def lead_in(text: str) -> str:
    """A pattern is introduced by "for", a clause by "when"."""
    return f"{'for' if text.startswith('[') else 'when'} {text}"


# JOINED parameters.conditions.contrast: Says which cases of a test fail, set against those that pass.

# The longest condition, without its counts, that still reads at a glance.
LONGEST = 90


class Contrast:
    """Holds what all causes share about one table. Skipped and xfailed cases are left out."""

    def __init__(self, table: Table) -> None:
        ran = [row for row, case in enumerate(table.cases) if case.outcome in PASSING | FAILING]
        self._row = {row: at for at, row in enumerate(ran)}
        self._table = table.where(ran)
        self._axes = axes_of(self._table)
        self._size = len(ran)
        self._every = (1 << self._size) - 1
        passed = (row for row, case in enumerate(self._table.cases) if case.outcome in PASSING)
        self._passes = bits(passed, self._size)

    def describe(self, failing: Sequence[int], handpicked: bool) -> tuple[str, int, int] | None:
        """Return a sentence, and how many `failing` rows and cases in all it covers.

        A `handpicked` table was chosen out of many for its failures, so it has more to prove.
        """
        rows = [self._row[row] for row in failing]
        hits = bits(rows, self._size)
        if hits == self._every:
            return f"fails in all {len(rows):,} cases that ran", len(rows), len(rows)

        def against(misses: int) -> Description:
            search = Search(self._axes, rows, hits, misses, self._every)
            return search.best(self._fits, lenient=not handpicked)

        # A case that fails another way may hide this cause, so at first it counts for neither side.
        found = against(self._passes) if self._passes else ()
        others = self._every & ~hits & ~self._passes
        # But a condition must not be mostly about other causes.
        if others and (not found or 2 * (rows_of(found) & others).bit_count() > len(rows)):
            found = against(self._every & ~hits) or found
        if not found:
            return None
        covered = rows_of(found)
        return self._sentence(found, hits), (covered & hits).bit_count(), covered.bit_count()

    def _fits(self, terms: Description) -> bool:
        return len(" or ".join(map(self._words, terms))) <= LONGEST

    def _sentence(self, terms: Description, hits: int) -> str:
        covered = rows_of(terms)
        strays = (hits & ~covered).bit_count()
        others = (covered & ~hits & ~self._passes).bit_count()
        exact = not covered & self._passes

        def score(rows: int) -> str:
            return f"{(rows & hits).bit_count():,} of {rows.bit_count():,}"

        first = terms[0].clauses[0]
        if len(terms) > 1:
            text = ", or ".join(f"{self._words(term)} ({score(term.rows)})" for term in terms)
        elif len(terms[0].clauses) == 1 and first.relation == "=" and not exact:
            notes = [score(first.axis.rows_with(value)) for value in first.operands]
            text = self._words(terms[0], notes if len(notes) > 1 else ())
            text += "" if len(notes) > 1 else f": {score(covered)}"
        else:
            text = f"{self._words(terms[0])}: {score(covered)}"
        sentence = f"fails {'' if exact or strays else 'only '}{lead_in(text)}"
        if strays:
            sentence += f", and in {format_count(strays, 'other case')}"
        elif exact and not others:
            sentence += ", and no other case"
        if others:
            sentence += f"; {others:,} more {'fails' if others == 1 else 'fail'} another way"
        return sentence

    def _words(self, term: Term, notes: Sequence[str] = ()) -> str:
        statements = [self._statement(clause) for clause in term.clauses]
        taken = {column for statement in statements for column in statement.columns}
        if len(taken) < sum(len(statement.columns) for statement in statements):
            # Overlapping runs of columns cannot be written as one pattern.
            return "-" * (LONGEST + 1)
        for at, clause in enumerate(term.clauses):
            if clause.relation == "=":
                statements[at] = self._whole_shape(statements[at], clause, term.rows, taken)
        return conjunction(self._table, statements, notes)

    @staticmethod
    def _statement(clause: Clause) -> Statement:
        if clause.relation == "is":
            return Statement(clause.axis.columns, "is", ((clause.axis.families[clause.operands],),))
        values = clause.axis.values
        operands = [(str(n),) if clause.relation == "%" else values[n] for n in clause.operands]
        return Statement(clause.axis.columns, clause.relation, tuple(operands))

    def _whole_shape(
        self, statement: Statement, clause: Clause, rows: int, taken: set[int]
    ) -> Statement:
        """Add the neighbouring numbers that a clause fixes too: the data cannot tell them apart."""
        numeric = {axis.columns[0]: axis for axis in self._axes if axis.numbers}
        for step, edge in ((1, -1), (-1, 0)):
            while statement.columns[edge] in numeric:
                column = statement.columns[edge] + step
                if column in taken or column not in numeric or column >= self._table.fields:
                    break
                fixed = [
                    _sole_value(numeric[column], rows & clause.axis.rows_with(operand))
                    for operand in clause.operands
                ]
                if not all(fixed):
                    break
                taken.add(column)
                pairs = zip(statement.values, fixed, strict=True)
                statement = replace(
                    statement,
                    columns=tuple(sorted((*statement.columns, column))),
                    values=tuple(old + new if step > 0 else new + old for old, new in pairs),
                )
        return statement


def _sole_value(axis: Axis, rows: int) -> tuple[str, ...]:
    """Return the value that all these rows have, or nothing."""
    if not rows:
        return ()
    (value,) = axis.values_in([-rows.bit_length()])
    return () if rows & ~axis.rows_with(value) else axis.values[value]


# JOINED parameters.conditions.failures_only: Says what a test's failures have in common, where the input names no passing case.

# Fewer failures than this share values by chance.
_FEWEST = 3


def describe_shared(table: Table, failing: Sequence[int]) -> str | None:
    if len(failing) < _FEWEST:
        return None
    own = table.where(failing).columns
    distinct = [len(set(column)) for column in own]
    fixed = [Statement((at,), "=", ((own[at][0],),)) for at, n in enumerate(distinct) if n == 1]
    # What the test's other failures have too says least.
    telling = [s for s in fixed if len(set(table.columns[s.columns[0]])) > 1]
    shape = _shapes(own[: table.fields], distinct)
    if shape and all(s.columns[0] in shape for s in telling):
        counts = Counter(zip(*(own[at] for at in shape), strict=True)).most_common()
        statement = Statement(shape, "=", tuple(value for value, _ in counts))
        text = conjunction(table, [statement], [f"{count:,}" for _, count in counts])
    else:
        statements = _bridged(telling, fixed) or fixed
        while statements and len(conjunction(table, statements)) > LONGEST:
            statements.pop()
        text = conjunction(table, statements)
    if not text or len(text) > LONGEST + 20:
        return None
    verb = "match" if text.startswith("[") else "have"
    text = text.replace("the name has ", "")
    return f"failures all {verb} {text}; no passes to compare"


def _bridged(telling: list[Statement], fixed: list[Statement]) -> list[Statement]:
    """Keep a number that stands between two telling ones, so that a shape stays whole."""
    numbers = {s.columns[0] for s in telling if is_number(s.values[0][0])}
    return [s for s in fixed if s in telling or {s.columns[0] - 1, s.columns[0] + 1} <= numbers]


def _shapes(columns: Sequence[Sequence[str]], distinct: Sequence[int]) -> tuple[int, ...]:
    """Return the first run of numeric fields that take a few values, and take them together."""
    few = [
        distinct[at] <= MOST_VALUES and all(map(is_number, set(column)))
        for at, column in enumerate(columns)
    ]
    for first in (at for at, usable in enumerate(few) if usable and distinct[at] > 1):
        run: tuple[int, ...] = ()
        for last in range(first + 1, len(columns)):
            counts = Counter(zip(*columns[first : last + 1], strict=True))
            if not few[last] or len(counts) > distinct[first] or min(counts.values()) < _FEWEST:
                break
            if distinct[last] > 1:
                run = tuple(range(first, last + 1))
        if run:
            return run
    return ()


# JOINED parameters.conditions.selection: Looks at a group's main tests one by one, and keeps what can be said about each.

# The share of a group that is as good as all of it.
_MOST = 0.8


class _Described(NamedTuple):
    table: Table
    condition: Condition | None = None
    # The failures that the condition describes, scaled down by how often it is wrong.
    merit: float = 0.0


class Selection:
    def __init__(self, report: Report, root: Path | None = None) -> None:
        self._tests = MainTests(report, root)
        self._contrasts: dict[Table, tuple[Table, Contrast]] = {}
        self.parameters = self._tests.parameters

    def findings(self, group: Group, may_pool: bool = True) -> list[_Described]:
        """Return the group's main tests, those with the most described failures first."""
        if len(group.failures) < 2:
            return []
        tables, poolings = self._tests.of(group)
        pooled: list[_Described] = []
        for pools in poolings if may_pool else ():
            found = [f for table in pools if (f := self._finding(table, group, True)).condition]
            # Several patterns must do clearly better than one.
            if _merit(found) > 1.2 * _merit(pooled) and _disjoint(found):
                pooled = found
            if _merit(pooled) >= _MOST * len(group.failures):
                break
        # Among thousands of operator tests, chance alone gives a few failures something in common.
        if 2 * sum(f.condition.failures for f in pooled if f.condition) < len(group.failures):
            pooled = []
        found = [self._finding(table, group) for table in tables]
        kept = found + pooled if _disjoint(found + pooled) else max(found, pooled, key=_merit)
        return sorted(kept, key=lambda f: -f.condition.failures if f.condition else 0)

    def tables(self, group: Group) -> list[Table]:
        """Return the group's main tests, or else the test of its first failure."""
        tables = [finding.table for finding in self.findings(group)]
        if not tables and group.failures and (own := self._tests.table_of(group.example.test)):
            return [own]
        return tables

    def _finding(self, whole: Table, group: Group, pooled: bool = False) -> _Described:
        start = whole.cases[0].scope if whole.fields else ""
        failures = [
            failure
            for failure in group.failures
            if failure.id.startswith(start) and whole.row_of(failure) is not None
        ]
        # After a lost device, the order of the tests decides what fails, not their parameters.
        if len(failures) < 2 or any(failure.follows for failure in failures):
            return _Described(whole)
        keys = {failure.suite_key for failure in failures}
        partial = any(suite.key in keys and not _names_passes(suite) for suite in whole.suites)
        table, contrast = (whole, None) if partial else self._contrast(whole)
        found = {row for failure in failures if (row := table.row_of(failure)) is not None}
        rows = sorted(row for row in found if table.cases[row].outcome in FAILING)
        if not rows:
            return _Described(whole)
        if contrast is None:
            text = describe_shared(table, rows)
            described = (text, len(rows), len(rows)) if text else None
        else:
            described = contrast.describe(rows, pooled and len(rows) < _MOST * len(group.failures))
        if described is None:
            return _Described(whole)
        text, count, covered = described
        return _Described(whole, Condition(table.test, text, count), count * count / covered)

    def _contrast(self, table: Table) -> tuple[Table, Contrast]:
        """Compare within the suites that name their passing tests."""
        if table not in self._contrasts:
            complete = {id(suite) for suite in table.suites if _names_passes(suite)}
            rows = [row for row, case in enumerate(table.cases) if id(case.suite) in complete]
            kept = table.where(rows)
            self._contrasts[table] = kept, Contrast(kept)
        return self._contrasts[table]


def _names_passes(suite: Suite) -> bool:
    """Whether the suite has passing tests and names them all."""
    passes = suite.counts["passed"] + suite.counts["flaky"]
    return bool(passes) and not suite.failures_only and not suite.unnamed.get("passed")


def _merit(findings: list[_Described]) -> float:
    return sum(finding.merit for finding in findings)


def _disjoint(findings: list[_Described]) -> bool:
    """Whether no failure would be counted by two conditions."""
    if len(findings) < 2 or all(finding.table.fields for finding in findings):
        return True
    cases = [
        (id(case.suite), case.scope, case.name)
        for finding in findings
        for case in (finding.table.cases if finding.condition else ())
        if case.outcome in FAILING
    ]
    return len(set(cases)) == len(cases)
