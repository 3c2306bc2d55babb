"""Finds the shortest description of which cases fail.

A description is priced in bits: its clauses, plus what it takes to name the failures among the
cases that it selects. One is worth stating only if it is clearly cheaper than naming the failures
among all cases, which failures that fall at random almost never achieve.

A set of a table's rows is an integer with one bit for each row. The first row is the highest bit.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import lgamma, log, log2
from typing import Literal

from xputriage.parameters.table import DTYPE_FAMILIES, CaseTable, is_dtype, is_number, make_sort_key

# A clause lists at most this many values.
MOST_VALUES = 3
_MOST_TIED_COLUMNS = 4
_ALIGNMENTS = (2, 4, 8, 16, 32, 64, 128, 256)
_MOST_CLAUSES = 4
_MOST_TERMS = 3
# Beyond this many failing values, an axis is not searched value by value.
_NARROW_AXIS = 24
# The bits that a description must save: about one random grid in a hundred would save as many.
_LEAST_SAVING = 5.0
# The price of each further "or", which costs a reader more than its clauses do.
_TERM_BITS = 4.0
# The share of the failures that a description may leave out.
_MOST_STRAYS = 0.2
# One term that is right this often is not traded for several that are only a little better.
_GOOD_ENOUGH = 0.75

RowSet = int
# `is` takes a family of dtypes, and `%` stands for "is not a multiple of".
Relation = Literal["=", "!=", ">=", "<=", "is", "%"]


def make_row_set(rows: Iterable[int], size: int) -> RowSet:
    """Return the set of these rows of a table that has `size` in all."""
    digits = bytearray(b"0") * size
    for row in rows:
        digits[row] = ord("1")
    return int(digits, 2)


class Axis:
    """One column, or neighbouring columns whose values come in fixed combinations."""

    def __init__(self, table: CaseTable, columns: Sequence[int]) -> None:
        self.columns = tuple(columns)
        rows = list(zip(*(table.columns[column] for column in columns), strict=True))
        # Elsewhere a value is known by its index in this list.
        self.values = sorted(set(rows), key=lambda value: list(map(make_sort_key, value)))
        # One character for each row, so that `str.translate` can select rows at C's speed.
        characters = {value: chr(index) for index, value in enumerate(self.values)}
        self._row_values = "".join(map(characters.__getitem__, rows))
        self._selections: dict[tuple[int, ...], RowSet] = {}

    @cached_property
    def numbers(self) -> list[float]:
        """The values of a single numeric column, else nothing."""
        if len(self.columns) == 1 and all(is_number(value[0]) for value in self.values):
            return [float(value[0]) for value in self.values]
        return []

    @cached_property
    def families(self) -> dict[tuple[int, ...], str]:
        """The name of each family of dtypes, by the values that make it up."""
        texts = ["-".join(value) for value in self.values]
        families = {}
        for name, pattern in DTYPE_FAMILIES.items():
            members = tuple(index for index, text in enumerate(texts) if pattern.fullmatch(text))
            families[members] = name
        return families

    def list_values(self, rows: Iterable[int]) -> list[int]:
        """Return the values that these rows have, in order."""
        return sorted(map(ord, set(map(self._row_values.__getitem__, rows))))

    def select_rows(self, *values: int) -> RowSet:
        """Return the rows that have any of these values."""
        if values not in self._selections:
            digits = ["0"] * len(self.values)
            for value in values:
                digits[value] = "1"
            self._selections[values] = int(self._row_values.translate(digits), 2)
        return self._selections[values]

    def find_common_value(self, rows: RowSet) -> tuple[str, ...]:
        """Return the value that all these rows have, or nothing."""
        if not rows:
            return ()
        first_row = len(self._row_values) - rows.bit_length()
        (value,) = self.list_values([first_row])
        if rows & ~self.select_rows(value):
            return ()
        return self.values[value]


def build_axes(table: CaseTable) -> list[Axis]:
    """Return an axis for each column that varies, and for each run of fields that are tied."""
    singles = [Axis(table, [column]) for column in table.varying_columns]
    fields = [axis for axis in singles if axis.columns[0] < table.fields]
    runs = []
    for index, first in enumerate(fields):
        run = first
        for following in fields[index + 1 : index + _MOST_TIED_COLUMNS]:
            columns = range(first.columns[0], following.columns[0] + 1)
            if len(columns) > _MOST_TIED_COLUMNS:
                break
            combinations = len(set(zip(*table.columns[columns.start : columns.stop], strict=True)))
            is_tied = combinations < len(run.values) * len(following.values)
            if not is_tied or 2 * combinations > len(table.cases):
                break
            run = Axis(table, columns)
            runs.append(run)
    return singles + runs


@dataclass(frozen=True)
class Clause:
    """A test of one axis, and the rows that pass it."""

    axis: Axis
    relation: Relation
    # Indexes of the axis's values; for `%`, the divisor.
    operands: tuple[int, ...]
    rows: RowSet

    @property
    def bits(self) -> float:
        """What it takes to pick this clause among those of its axis."""
        size = len(self.axis.values)
        if self.relation == "=":
            return _price_choice(size, len(self.operands))
        if self.relation == "!=":
            return _price_choice(size, len(self.operands)) + 1
        return _price_choice(size, 1) + 1


@dataclass(frozen=True)
class Term:
    """Clauses that all hold, and the rows of which they do."""

    clauses: tuple[Clause, ...]
    rows: RowSet


# Terms of which any may hold. With none, there is no pattern.
Alternatives = tuple[Term, ...]


def unite_rows(alternatives: Alternatives) -> RowSet:
    """Return the rows of which any of the terms holds."""
    rows = 0
    for term in alternatives:
        rows |= term.rows
    return rows


def _build_clause(axis: Axis, present: Sequence[int]) -> Clause | None:
    """Return a short clause that is true of these values and rules others out."""
    size = len(axis.values)
    if len(present) == size:
        return None
    values = tuple(present)
    if len(values) <= min(2, size - 2) or len(values) == 1 or size == 3:
        return Clause(axis, "=", values, axis.select_rows(*values))
    if len(values) > 2 and values in axis.families:
        return Clause(axis, "is", values, axis.select_rows(*values))
    numeric = _list_numeric_clauses(axis, values)
    for clause, admitted in numeric:
        if admitted == len(values):
            return clause
    if len(values) <= MOST_VALUES:
        return Clause(axis, "=", values, axis.select_rows(*values))
    if size - len(values) <= 2 and len(axis.columns) == 1:
        absent = tuple(sorted(set(range(size)) - set(values)))
        return Clause(axis, "!=", absent, axis.select_rows(*values))
    if numeric:
        tightest, admitted = min(numeric, key=lambda pair: pair[1])
        # A bound that rules out only a few values is what any random sample has.
        if 4 * admitted <= 3 * size:
            return tightest
    return None


def _list_numeric_clauses(axis: Axis, present: Sequence[int]) -> list[tuple[Clause, int]]:
    """Return the bounds and misalignments that hold, each with the number of values it admits."""
    numbers = axis.numbers
    if not numbers:
        return []

    def build(
        relation: Relation, operand: int, admits: Callable[[float], bool]
    ) -> tuple[Clause, int]:
        values = [index for index, number in enumerate(numbers) if admits(number)]
        return Clause(axis, relation, (operand,), axis.select_rows(*values)), len(values)

    least = present[0]
    greatest = present[-1]
    clauses = [
        build(">=", least, lambda number: number >= numbers[least]),
        build("<=", greatest, lambda number: number <= numbers[greatest]),
    ]
    divisor = _find_missed_alignment(numbers, present)
    if divisor:
        clauses.append(build("%", divisor, lambda number: number % divisor != 0))
    return clauses


def _find_missed_alignment(numbers: Sequence[float], present: Sequence[int]) -> int:
    """Return the least alignment that none of the present values has, or 0."""
    if not all(number.is_integer() and abs(number) < 2**53 for number in numbers):
        return 0
    for divisor in _ALIGNMENTS:
        if all(numbers[index] % divisor for index in present):
            return divisor
    return 0


def _price_choice(total: int, chosen: int) -> float:
    """Return the bits that it takes to name `chosen` things out of `total`."""
    return (lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)) / log(2)


class ConditionSearch:
    """Looks for alternatives that select the hits and few of the misses.

    The hits are the rows that fail with the cause in question, and `misses` count against a
    description. The other rows of the table's `size` count for neither side.
    """

    def __init__(
        self, axes: Sequence[Axis], hit_rows: Sequence[int], misses: RowSet, size: int
    ) -> None:
        self._size = size
        self._all_rows = (1 << size) - 1
        self._hits = make_row_set(hit_rows, size)
        self._misses = misses
        self._neutral = self._all_rows & ~(self._hits | misses)
        self._axis_bits = log2(len(axes) or 1)
        # The failing values of each narrow axis, and one fixed clause for each of the others.
        self._narrow_axes: dict[Axis, list[int]] = {}
        self._wide_clauses: list[Clause] = []
        for axis in axes:
            values = axis.list_values(hit_rows)
            if len(values) <= _NARROW_AXIS:
                self._narrow_axes[axis] = values
                continue
            clause = _build_clause(axis, values)
            if clause:
                self._wide_clauses.append(clause)

    def find_best(self, is_short: Callable[[Alternatives], bool], lenient: bool) -> Alternatives:
        """Return the best alternatives that are short enough, or none if there is no pattern.

        `lenient` also accepts an exact summary of a grid that is too small to prove anything.
        """

        def is_worth_stating(alternatives: Alternatives) -> bool:
            saving = self._price_hits(self._all_rows) - self._price_alternatives(alternatives)
            return saving >= _LEAST_SAVING or (lenient and self._is_exact_summary(alternatives))

        single = self._shorten_term(self._build_term(self._hits), is_short)
        has_single = bool(single.clauses) and is_worth_stating((single,))
        if has_single and not single.rows & self._misses:
            return (single,)
        options = list(filter(is_worth_stating, filter(is_short, self._iter_unions())))
        if has_single:
            options.insert(0, (single,))
        exact = [option for option in options if self._is_exact(unite_rows(option))]
        if exact:
            return min(exact, key=self._price_alternatives)
        if has_single and self._compute_hit_rate(single.rows) >= _GOOD_ENOUGH:
            return (single,)
        return min(options, key=self._price_alternatives, default=())

    def _is_exact(self, rows: RowSet) -> bool:
        return rows & ~self._neutral == self._hits

    def _is_exact_summary(self, alternatives: Alternatives) -> bool:
        """Return whether the alternatives are one term that is short and exactly right."""
        term = alternatives[0]
        if len(alternatives) > 1 or not self._is_exact(term.rows):
            return False
        hit_count = self._hits.bit_count()
        if len(term.clauses) > 1:
            # A whole block of a grid, with no other failure in it, is rare by chance.
            is_block = len(term.clauses) == 2 and all(
                clause.relation == "=" and len(clause.operands) == 1 for clause in term.clauses
            )
            return is_block and hit_count >= 4 and term.rows == self._hits
        clause = term.clauses[0]
        if all(is_dtype(value[0]) for value in clause.axis.values):
            return True
        return len(clause.operands) == 1 and (hit_count > 2 or self._misses.bit_count() > 3)

    def _compute_hit_rate(self, rows: RowSet) -> float:
        return (rows & self._hits).bit_count() / ((rows & ~self._neutral).bit_count() or 1)

    def _count_misses(self, term: Term) -> int:
        return (term.rows & self._misses).bit_count()

    def _price_hits(self, rows: RowSet) -> float:
        """Return the bits that name the hits among these rows."""
        hits = (rows & self._hits).bit_count()
        return _price_choice(hits + (rows & self._misses).bit_count(), hits)

    def _price_clauses(self, term: Term) -> float:
        return sum(self._axis_bits + clause.bits for clause in term.clauses)

    def _price_alternatives(self, alternatives: Alternatives) -> float:
        price = _TERM_BITS * (len(alternatives) - 1)
        remaining = self._all_rows
        for term in alternatives:
            price += self._price_clauses(term)
            price += self._price_hits(term.rows & remaining)
            remaining &= ~term.rows
        strays = (remaining & self._hits).bit_count()
        return price + self._price_hits(remaining) + 2 * log2(strays + 1)

    def _build_term(self, wanted: RowSet) -> Term:
        """Return few clauses that hold for all `wanted` rows and for few misses."""
        candidates = self._list_clauses(wanted)
        wanted_count = wanted.bit_count()

        def price_term(term: Term) -> float:
            naming = _price_choice(wanted_count + self._count_misses(term), wanted_count)
            # Between equals, prefer the one that takes in fewer failures of other causes.
            tie_break = (term.rows & self._neutral).bit_count() / self._size
            return naming + tie_break + self._price_clauses(term)

        # Add the best clause, one at a time, until no miss is left.
        term = self._join_clauses(())
        steps = [term]
        for _ in range(_MOST_CLAUSES):
            misses = term.rows & self._misses
            longer = [
                self._join_clauses([*term.clauses, clause])
                for clause in candidates
                if misses & ~clause.rows
            ]
            if not longer:
                break
            term = min(longer, key=price_term)
            steps.append(term)
        if term.rows & self._misses:
            term = min(steps, key=price_term)

        # An early choice may have become redundant.
        while True:
            excluded = self._misses & ~term.rows
            as_good = [other for other in self._iter_shorter(term) if not other.rows & excluded]
            if not as_good:
                return term
            term = min(as_good, key=price_term)

    def _list_clauses(self, wanted: RowSet) -> list[Clause]:
        """Return a clause that holds for all `wanted` rows from each axis that has one."""
        clauses = []
        for axis, values in self._narrow_axes.items():
            present = [value for value in values if wanted & axis.select_rows(value)]
            clause = _build_clause(axis, present)
            if clause:
                clauses.append(clause)
        return clauses + self._wide_clauses

    def _join_clauses(self, clauses: Sequence[Clause]) -> Term:
        rows = self._all_rows
        for clause in clauses:
            rows &= clause.rows
        return Term(tuple(clauses), rows)

    def _shorten_term(self, term: Term, is_short: Callable[[Alternatives], bool]) -> Term:
        """Drop the clauses that say least until the term is short enough, or has none."""
        while term.clauses and not is_short((term,)):
            term = min(self._iter_shorter(term), key=self._count_misses)
        return term

    def _iter_shorter(self, term: Term) -> Iterator[Term]:
        """Yield the term without each of its clauses in turn."""
        for dropped in reversed(term.clauses):
            yield self._join_clauses([clause for clause in term.clauses if clause is not dropped])

    def _iter_unions(self) -> Iterator[Alternatives]:
        """Yield alternatives that take dense regions in turn, and may leave a few strays."""
        most_strays = int(_MOST_STRAYS * self._hits.bit_count())
        for first in self._iter_dense_terms(self._hits):
            terms: Alternatives = (first,)
            while terms:
                remaining = self._hits & ~unite_rows(terms)
                if remaining.bit_count() <= most_strays:
                    yield terms
                terms = self._add_term(terms, remaining)

    def _add_term(self, terms: Alternatives, remaining: RowSet) -> Alternatives:
        """Return the terms with the best further one for the remaining hits, or nothing."""
        if len(terms) == _MOST_TERMS or remaining.bit_count() < 2:
            return ()
        candidates = [self._build_term(remaining), *self._iter_dense_terms(remaining)]
        options = [(*terms, term) for term in candidates if term.clauses]
        return min(options, key=self._price_alternatives, default=())

    def _iter_dense_terms(self, wanted: RowSet) -> Iterator[Term]:
        """Narrow down, an axis at a time, to where the wanted rows are densest."""
        region = wanted | self._misses
        for _ in range(_MOST_CLAUSES):
            if not region & self._misses:
                return
            region = self._narrow_region(region, wanted)
            if (region & wanted).bit_count() < 2:
                return
            term = self._build_term(region & wanted)
            if term.clauses and self._compute_hit_rate(term.rows) >= 0.5:
                yield term

    def _narrow_region(self, region: RowSet, wanted: RowSet) -> RowSet:
        """Return the part of a region that one axis splits off best, or no rows."""

        def price_split(part: RowSet) -> float:
            return self._price_hits(part) + self._price_hits(region & ~part)

        parts: list[RowSet] = []
        for axis in self._narrow_axes:
            parts += self._iter_dense_parts(axis, region, wanted)
        return min(parts, key=price_split, default=0)

    def _iter_dense_parts(self, axis: Axis, region: RowSet, wanted: RowSet) -> Iterator[RowSet]:
        """Yield the parts of a region that have an axis's worst value, its two worst, and so on."""
        by_value = [region & axis.select_rows(value) for value in self._narrow_axes[axis]]
        with_hits = [rows for rows in by_value if rows & wanted]
        part = 0
        for rows in sorted(with_hits, key=self._compute_hit_rate, reverse=True):
            part |= rows
            if part != region:
                yield part
