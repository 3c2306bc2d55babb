"""Sets of rows as bits of an integer, and the clauses that select them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import lgamma, log

from xputriage.parameters.extract.table import Table
from xputriage.parameters.extract.values import DTYPE_FAMILIES, is_number, natural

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
