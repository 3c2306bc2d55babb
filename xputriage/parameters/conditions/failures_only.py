"""Says what a test's failures have in common, where the input names no passing case."""

from collections import Counter
from collections.abc import Sequence

from xputriage.parameters.conditions.axes import MOST_VALUES
from xputriage.parameters.conditions.contrast import LONGEST
from xputriage.parameters.conditions.sentences import Statement, conjunction
from xputriage.parameters.extract.table import Table
from xputriage.parameters.extract.values import is_number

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
