"""Finds the shortest description of which cases fail.

A description is priced in bits: its clauses, plus what it takes to name the failures among the
cases that it selects. One is worth stating only if it is clearly cheaper than naming the failures
among all cases, which failures that fall at random almost never achieve.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import log2

from xputriage.parameters.conditions.axes import Axis, Clause, clause_for, log_choose
from xputriage.parameters.extract.values import is_dtype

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
