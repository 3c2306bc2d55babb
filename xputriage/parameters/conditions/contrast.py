"""Says which cases of a test fail, set against those that pass."""

from collections.abc import Sequence
from dataclasses import replace

from xputriage.model.results import FAILING, PASSING
from xputriage.parameters.conditions.axes import Axis, Clause, axes_of, bits
from xputriage.parameters.conditions.search import Description, Search, Term, rows_of
from xputriage.parameters.conditions.sentences import Statement, conjunction, lead_in
from xputriage.parameters.extract.table import Table
from xputriage.support.text import format_count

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
