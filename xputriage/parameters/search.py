"""Finds the shortest description of which cases fail.

A description is priced in bits: its clauses, plus what it takes to name the failures among the
cases that it selects. One is worth stating only if it is clearly cheaper than naming the failures
among all cases, which failures that fall at random almost never achieve.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import lgamma, log, log2

from xputriage.parameters.table import DTYPE_FAMILIES, Table, is_dtype, is_number, natural

# JOINED parameters.conditions.axes: Sets of rows as bits of an integer, and the clauses that select them.

# A clause lists at most this many values.
MOST_VALUES = 3
_LONGEST_RUN = 4
_ALIGNMENTS = (2, 4, 8, 16, 32, 64, 128, 256)


def bits(rows: Iterable[int], size: int) -> int:
    digits = bytearray(b"0") * size
    for row in rows:
        digits[row] = ord("1")
    return int(digits, 2)


def log_choose(total: int, chosen: int) -> float:
    """The bits that it takes to name `chosen` things out of `total`."""
    return (lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)) / log(2)


class Axis:
    """One column, or neighbouring columns whose values come in fixed combinations."""

    def __init__(self, table: Table, columns: Sequence[int]) -> None:
        self.columns = tuple(columns)
        rows = list(zip(*(table.columns[column] for column in columns), strict=True))
        self.values = sorted(set(rows), key=lambda row: [natural(value) for value in row])
        code = {value: chr(index) for index, value in enumerate(self.values)}
        self._codes = "".join(map(code.__getitem__, rows))
        self._rows: dict[tuple[int, ...], int] = {}

    @cached_property
    def numbers(self) -> list[float]:
        """The values of a single numeric column, else nothing."""
        numeric = len(self.columns) == 1 and all(is_number(value[0]) for value in self.values)
        return [float(value[0]) for value in self.values] if numeric else []

    @cached_property
    def families(self) -> dict[tuple[int, ...], str]:
        """The values that make up each family of dtypes, to its name."""
        values = ["-".join(value) for value in self.values]
        return {
            tuple(at for at, value in enumerate(values) if pattern.fullmatch(value)): name
            for name, pattern in DTYPE_FAMILIES.items()
        }

    def values_in(self, rows: Iterable[int]) -> list[int]:
        return sorted(map(ord, set(map(self._codes.__getitem__, rows))))

    def rows_with(self, *values: int) -> int:
        if values not in self._rows:
            digits = ["0"] * len(self.values)
            for value in values:
                digits[value] = "1"
            self._rows[values] = int(self._codes.translate(digits), 2)
        return self._rows[values]


@dataclass(frozen=True)
class Clause:
    axis: Axis
    # `=`, `!=`, `>=`, `<=`, `is` for a family of dtypes, or `%` for "is not a multiple of".
    relation: str
    # Indexes of the axis's values; for `%`, the divisor.
    operands: tuple[int, ...]
    rows: int

    @property
    def bits(self) -> float:
        """What it takes to pick this clause among those of its axis."""
        listed = len(self.operands) if self.relation in ("=", "!=") else 1
        return log_choose(len(self.axis.values), listed) + (self.relation != "=")


def clause_for(axis: Axis, present: Sequence[int]) -> Clause | None:
    """Return a short clause that is true of these values and rules others out."""
    size = len(axis.values)
    if len(present) == size:
        return None
    if len(present) <= min(2, size - 2) or len(present) == 1 or size == 3:
        return Clause(axis, "=", tuple(present), axis.rows_with(*present))
    if len(present) > 2 and tuple(present) in axis.families:
        return Clause(axis, "is", tuple(present), axis.rows_with(*present))
    ranged = list(_numeric(axis, present)) if axis.numbers else []
    if exact := [clause for clause, count in ranged if count == len(present)]:
        return exact[0]
    if len(present) <= MOST_VALUES:
        return Clause(axis, "=", tuple(present), axis.rows_with(*present))
    if size - len(present) <= 2 and len(axis.columns) == 1:
        absent = tuple(sorted(set(range(size)) - set(present)))
        return Clause(axis, "!=", absent, axis.rows_with(*present))
    # A bound that rules out only a few values is what any random sample has.
    loose = [(count, clause) for clause, count in ranged if 4 * count <= 3 * size]
    return min(loose, key=lambda pair: pair[0])[1] if loose else None


def _numeric(axis: Axis, present: Sequence[int]) -> Iterator[tuple[Clause, int]]:
    """Yield the bounds and misalignments that hold, each with the number of values it admits."""
    numbers = axis.numbers
    admitted = [
        (">=", present[0], [at for at, n in enumerate(numbers) if n >= numbers[present[0]]]),
        ("<=", present[-1], [at for at, n in enumerate(numbers) if n <= numbers[present[-1]]]),
    ]
    if all(number.is_integer() and abs(number) < 2**53 for number in numbers):
        divisor = next((d for d in _ALIGNMENTS if all(numbers[at] % d for at in present)), 0)
        if divisor:
            admitted.append(("%", divisor, [at for at, n in enumerate(numbers) if n % divisor]))
    for relation, operand, values in admitted:
        yield Clause(axis, relation, (operand,), axis.rows_with(*values)), len(values)


def axes_of(table: Table) -> list[Axis]:
    """Return an axis for each column that varies, and for each run of columns that are tied."""
    varying = [at for at, column in enumerate(table.columns) if len(set(column)) > 1]
    singles = [Axis(table, [at]) for at in varying]
    runs = []
    fields = [axis for axis in singles if axis.columns[0] < table.fields]
    for first, axis in enumerate(fields):
        for following in fields[first + 1 : first + _LONGEST_RUN]:
            columns = range(axis.columns[0], following.columns[0] + 1)
            combinations = len(set(zip(*(table.columns[at] for at in columns), strict=True)))
            tied = combinations < len(axis.values) * len(following.values)
            if not tied or len(columns) > _LONGEST_RUN or 2 * combinations > len(table.cases):
                break
            axis = Axis(table, columns)
            runs.append(axis)
    return singles + runs


# JOINED parameters.conditions.search: Finds the shortest description of which cases fail.
#
# A description is priced in bits: its clauses, plus what it takes to name the failures among the
# cases that it selects. One is worth stating only if it is clearly cheaper than naming the failures
# among all cases, which failures that fall at random almost never achieve.

_MOST_CLAUSES = 4
_MOST_TERMS = 3
# Beyond this many failing values, an axis is not searched value by value.
_NARROW = 24
# The bits that a description must save: about one random grid in a hundred would save as many.
_MARGIN = 5.0
# The price of each further "or", which costs a reader more than its clauses do.
_TERM_BITS = 4.0
_MOST_STRAYS = 0.2
# One term that is right this often is not traded for several that are only a little better.
_GOOD_ENOUGH = 0.75


@dataclass(frozen=True)
class Term:
    """Clauses that all hold, and the rows of which they do."""

    clauses: tuple[Clause, ...]
    rows: int


Description = tuple[Term, ...]


class Search:
    """`hits` fail with the cause in question and `misses` count against it; other rows are moot."""

    def __init__(
        self, axes: Sequence[Axis], hit_rows: Sequence[int], hits: int, misses: int, every: int
    ) -> None:
        self._hits, self._misses, self._every = hits, misses, every
        self._axis_bits = log2(len(axes) or 1)
        present = {axis: axis.values_in(hit_rows) for axis in axes}
        self._narrow = {axis: values for axis, values in present.items() if len(values) <= _NARROW}
        wide = (clause_for(axis, present[axis]) for axis in axes if axis not in self._narrow)
        self._wide = [clause for clause in wide if clause]

    def best(self, fits: Callable[[Description], bool], lenient: bool) -> Description:
        """Return the best description that `fits`, or () if there is no pattern."""

        def telling(description: Description) -> bool:
            saved = self._naming(self._every) - self._price(description)
            return saved >= _MARGIN or (lenient and self._summarises(description))

        single = self._fitting(self._term(self._hits), fits)
        if single and not single[0].rows & self._misses and telling(single):
            return single
        options = [d for d in [single, *filter(fits, self._unions())] if d and telling(d)]
        if exact := [d for d in options if not (rows_of(d) & ~self._moot) ^ self._hits]:
            return min(exact, key=self._price)
        if single in options and self._rate(single[0].rows) >= _GOOD_ENOUGH:
            return single
        return min(options, key=self._price, default=())

    @property
    def _moot(self) -> int:
        return self._every & ~(self._hits | self._misses)

    def _rate(self, rows: int) -> float:
        return (rows & self._hits).bit_count() / ((rows & ~self._moot).bit_count() or 1)

    def _naming(self, rows: int) -> float:
        """The bits that name the failures among these rows."""
        hits = (rows & self._hits).bit_count()
        return log_choose(hits + (rows & self._misses).bit_count(), hits)

    def _price(self, description: Description) -> float:
        price, rest = _TERM_BITS * (len(description) - 1), self._every
        for term in description:
            price += sum(self._axis_bits + clause.bits for clause in term.clauses)
            price += self._naming(term.rows & rest)
            rest &= ~term.rows
        strays = (rest & self._hits).bit_count()
        return price + self._naming(rest) + 2 * log2(strays + 1)

    def _summarises(self, description: Description) -> bool:
        """A small grid proves little, but what is short and exactly right is still its summary."""
        (term, *others), count = description, self._hits.bit_count()
        if others or term.rows & ~self._moot != self._hits:
            return False
        if len(term.clauses) > 1:
            # A whole block of a grid, with no other failure in it, is rare by chance.
            is_block = all(
                clause.relation == "=" and len(clause.operands) == 1 for clause in term.clauses
            )
            return is_block and len(term.clauses) == 2 and count >= 4 and term.rows == self._hits
        clause = term.clauses[0]
        if all(is_dtype(value[0]) for value in clause.axis.values):
            return True
        return len(clause.operands) == 1 and (count > 2 or self._misses.bit_count() > 3)

    def _fitting(self, term: Term, fits: Callable[[Description], bool]) -> Description:
        """Drop the clauses that say least until the term is short enough."""
        while term.clauses and not fits((term,)):
            term = min(self._shorter(term), key=lambda t: (t.rows & self._misses).bit_count())
        return (term,) if term.clauses else ()

    def _shorter(self, term: Term) -> Iterator[Term]:
        for dropped in reversed(term.clauses):
            yield self._of([clause for clause in term.clauses if clause is not dropped])

    def _of(self, clauses: Sequence[Clause]) -> Term:
        rows = self._every
        for clause in clauses:
            rows &= clause.rows
        return Term(tuple(clauses), rows)

    def _term(self, wanted: int) -> Term:
        """Return few clauses that hold for all `wanted` rows and for few misses."""
        narrow = (
            clause_for(axis, [value for value in values if wanted & axis.rows_with(value)])
            for axis, values in self._narrow.items()
        )
        candidates = [*filter(None, narrow), *self._wide]
        count = wanted.bit_count()

        def price(term: Term) -> float:
            naming = log_choose(count + (term.rows & self._misses).bit_count(), count)
            # Between equals, prefer the one that takes in fewer failures of other causes.
            tie = (term.rows & self._moot).bit_count() / self._every.bit_length()
            return naming + tie + sum(self._axis_bits + c.bits for c in term.clauses)

        path = [self._of(())]
        while (left := path[-1].rows & self._misses) and len(path) <= _MOST_CLAUSES:
            chosen = path[-1].clauses
            longer = [self._of([*chosen, c]) for c in candidates if left & ~c.rows]
            if not longer:
                break
            path.append(min(longer, key=price))
        term = min(path, key=price) if path[-1].rows & self._misses else path[-1]
        # An early choice may have become redundant.
        while same := [t for t in self._shorter(term) if not t.rows & ~term.rows & self._misses]:
            term = min(same, key=price)
        return term

    def _unions(self) -> Iterator[Description]:
        """Yield descriptions that peel off dense regions in turn, and may leave a few strays."""
        strays = int(_MOST_STRAYS * self._hits.bit_count())
        for first in self._regions(self._hits):
            terms, left = [first], self._hits & ~first.rows
            while True:
                if left.bit_count() <= strays:
                    yield tuple(terms)
                if len(terms) == _MOST_TERMS or left.bit_count() < 2:
                    break
                options = [t for t in [self._term(left), *self._regions(left)] if t.clauses]
                if not options:
                    break
                terms.append(min(options, key=lambda term: self._price((*terms, term))))
                left &= ~terms[-1].rows

    def _regions(self, wanted: int) -> Iterator[Term]:
        """Narrow down, an axis at a time, to where the wanted rows are densest."""
        region = wanted | self._misses
        for _ in range(_MOST_CLAUSES):
            if not region & self._misses:
                return
            parts = [part for axis in self._narrow for part in self._dense(axis, region, wanted)]
            if not parts:
                return
            region = min(parts, key=lambda p: self._naming(p) + self._naming(region & ~p))
            if (region & wanted).bit_count() < 2:
                return
            term = self._term(region & wanted)
            if term.clauses and self._rate(term.rows) >= 0.5:
                yield term

    def _dense(self, axis: Axis, region: int, wanted: int) -> Iterator[int]:
        """Yield the parts of a region that have an axis's worst value, its two worst, and so on."""
        parts = (region & axis.rows_with(value) for value in self._narrow[axis])
        part = 0
        for rows in sorted((rows for rows in parts if rows & wanted), key=self._rate, reverse=True):
            part |= rows
            if part != region:
                yield part


def rows_of(description: Description) -> int:
    rows = 0
    for term in description:
        rows |= term.rows
    return rows
