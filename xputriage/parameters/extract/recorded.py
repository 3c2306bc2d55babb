"""Names the fields of a test's ids from the values that a journal holds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from xputriage.model.ids import NodeId
from xputriage.model.parameters import Parameter
from xputriage.parameters.extract import brackets

_LONGEST_VALUE = 32
_Values = Mapping[str, str]


def recorded_parameters(
    suites: Iterable[Mapping[NodeId, _Values]],
) -> dict[str, tuple[Parameter, ...]]:
    """Return what `Report.parameters` holds, for the tests whose ids and values agree."""
    tests: dict[str, dict[str, _Values]] = defaultdict(dict)
    for suite in suites:
        for test, values in suite.items():
            if (text := test.parameters) is not None:
                tests[str(test.strip_parameters())][text] = values
    return {test: found for test, cases in tests.items() if (found := _of_test(cases))}


def _of_test(cases: Mapping[str, _Values]) -> tuple[Parameter, ...]:
    rows = list(cases.values())
    if any(row.keys() != rows[0].keys() for row in rows):
        return ()
    values = {name: [row[name] for row in rows] for name in rows[0]}
    dashed = {value for column in values.values() for value in column if "-" in value}
    texts = list(cases)
    for width in (len(values), 0):
        columns = brackets.split(texts, width, dashed)
        if columns and all(names := _names(columns, values)):
            return tuple(
                Parameter(", ".join(own), _spellings(column, own, values))
                for column, own in zip(columns, names, strict=True)
            )
    return ()


def _names(columns: Sequence[Sequence[str]], values: dict[str, list[str]]) -> list[list[str]]:
    """Return the parameters behind each field. One id of the test's own can stand for several."""
    free = dict(values)
    names: list[list[str]] = []
    for column in columns:
        names.append([name for name in free if _spells(column, name, free[name])][:1])
        for name in names[-1]:
            del free[name]
    unnamed = [(column, own) for column, own in zip(columns, names, strict=True) if not own]
    for name, column_of_values in free.items():
        deciding = [own for column, own in unnamed if _decides(column, column_of_values)]
        if len(deciding) == 1:
            deciding[0].append(name)
    return names


def _spells(column: Sequence[str], name: str, values: Sequence[str]) -> bool:
    return all(
        brackets.without_repeat(text, (value,)) == value
        or (text.startswith(name) and text[len(name) :].replace("_", "").isdecimal())
        for text, value in set(zip(column, values, strict=True))
    )


def _decides(column: Sequence[str], values: Sequence[str]) -> bool:
    return len(set(zip(column, values, strict=True))) == len(set(column))


def _spellings(
    column: Sequence[str], names: list[str], values: dict[str, list[str]]
) -> dict[str, str]:
    spellings = {}
    for text, value in zip(column, values[names[0]], strict=True):
        is_numbered = len(names) == 1 and text.removeprefix(names[0]).isdecimal()
        if is_numbered and text.startswith(names[0]) and text != value:
            spellings[text] = value if len(value) <= _LONGEST_VALUE else text
        elif len(brackets.pieces(text)) > 1:
            spellings[text] = text
    return dict(sorted(spellings.items()))
