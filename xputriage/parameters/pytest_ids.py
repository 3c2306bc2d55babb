"""Splits pytest's `test[64-float16]` ids into columns.

pytest joins values with dashes and escapes nothing, so a dash may also be a minus sign or part of
a value.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from xputriage.model.causes import Parameter
from xputriage.model.ids import NodeId
from xputriage.parameters.decorators import Declared, Module, read_module
from xputriage.parameters.table import classify_value, is_dtype, is_number
from xputriage.projects.checkout import find_source

# JOINED parameters.extract.brackets: Splits pytest's `test[64-float16]` ids into columns.
#
# pytest joins values with dashes and escapes nothing, so a dash may also be a minus sign or part of
# a value.

Column = Sequence[str]
MOST_FIELDS = 40

_AFTER_MINUS = re.compile(r"\d|inf$")
_MANTISSA = re.compile(r"-?\d(?:\.\d+)?e")
# pytest numbers equal ids: `1_0` after a digit, `True0` after anything else.
_REPEAT = re.compile(r"(.*\d)_\d{1,4}|(.*\D)\d{1,4}")


def pieces(text: str) -> list[str]:
    """Split at dashes, except the signs in `-1` and `1e-05`."""
    parts = text.split("-")
    if "" not in parts and "e-0" not in text and "e-1" not in text:
        return parts
    joined: list[str] = []
    for part in parts:
        signed = joined and (not joined[-1] or _MANTISSA.fullmatch(joined[-1]))
        if signed and _AFTER_MINUS.match(part):
            joined[-1] += "-" + part
        else:
            joined.append(part)
    return joined


def split(texts: Sequence[str], width: int = 0, dashed: Collection[str] = ()) -> list[Column]:
    """Return `width` columns (by default as many as the ids suggest), or [] if they disagree.

    `dashed` holds values that are known to contain a dash.
    """
    rows = [pieces(text) for text in texts]
    if max(map(len, rows)) > MOST_FIELDS:
        return []
    if aligned := _aligned(list(rows), width or min(map(len, rows)), dashed):
        return aligned
    peeled = _peeled(rows)
    return peeled if width in (0, len(peeled)) else []


def _peeled(rows: Sequence[list[str]]) -> list[Column]:
    """Take whole parameters off both ends; what is left, such as a model's name, is one value."""
    middles = [tuple(row) for row in rows]
    ends: dict[int, list[Column]] = {0: [], -1: []}
    for end, kept in ((0, slice(1, None)), (-1, slice(-1))):
        while min(map(len, middles)) > 1:
            column, rest = [row[end] for row in middles], [row[kept] for row in middles]
            # A parameter is constant or varies by itself. A part of a value varies with the rest.
            if len(set(column)) > 1 and 3 * len(set(rest)) > 2 * len(set(middles)):
                break
            ends[end].append(column)
            middles = rest
    return [*ends[0], ["-".join(row) for row in middles], *reversed(ends[-1])]


def _aligned(rows: list[list[str]], width: int, dashed: Collection[str]) -> list[Column]:
    known = set(dashed)
    seen: list[set[str]] = []
    for index, row in enumerate(rows):
        if len(row) == width:
            continue
        rows[index] = _rejoin(row, known, width)
        if len(rows[index]) > width:
            seen = seen or [
                set(values) for values in zip(*(r for r in rows if len(r) == width), strict=True)
            ]
            known.update(_dashed_value(rows[index], seen))
            rows[index] = _rejoin(row, known, width)
        if len(rows[index]) != width:
            return []
    return list(zip(*rows, strict=True))


def _rejoin(row: list[str], dashed: Collection[str], width: int) -> list[str]:
    """Put known values back together, the longest first, until the row has `width` fields."""
    row = list(row)
    for start in range(len(row)):
        for end in range(min(len(row), start + len(row) - width + 1), start + 1, -1):
            if "-".join(row[start:end]) in dashed:
                row[start:end] = ["-".join(row[start:end])]
                break
    return row


def _dashed_value(row: list[str], seen: list[set[str]]) -> list[str]:
    """Find the value that makes a row too long, if one choice fits the regular rows best."""
    extra = len(row) - len(seen)
    kinds = [{classify_value(value) for value in values} for values in seen]
    fits = []
    for at in range(len(seen)):
        value = "-".join(row[at : at + extra + 1])
        fields = [*row[:at], value, *row[at + extra + 1 :]]
        if all(classify_value(field) in usual for field, usual in zip(fields, kinds, strict=True)):
            fits.append((sum(f in values for f, values in zip(fields, seen, strict=True)), value))
    best = max((score for score, _ in fits), default=0)
    winners = [value for score, value in fits if score == best]
    return winners if len(winners) == 1 else []


def without_repeat(value: str, declared: Collection[str] = ()) -> str:
    """Drop the number that pytest adds to equal ids, where it cannot be part of the value."""
    found = None if value in declared else _REPEAT.fullmatch(value)
    if not found:
        return value
    base = found[1] or found[2]
    typed = found[1] and (is_number(base) or is_dtype(base))
    return base if typed or base in declared or base in ("True", "False", "None") else value


def columns(texts: Sequence[str], parameters: Sequence[Parameter]) -> list[Column]:
    """Return a column of readable values for each parameter, or for each field if none is given."""
    dashed = {text for parameter in parameters for text in parameter.spellings if "-" in text}
    raw = split(texts, len(parameters), dashed)
    spellings = [parameter.spellings for parameter in parameters] or [{}] * len(raw)
    return [_readable(column, known) for column, known in zip(raw, spellings, strict=False)]


def _readable(column: Column, spellings: dict[str, str]) -> Column:
    changed = {}
    for text in set(column):
        value = without_repeat(text, spellings)
        if (value := spellings.get(value, value)) != text:
            changed[text] = value
    return [changed.get(text, text) for text in column] if changed else column


# JOINED parameters.extract.naming: Names the fields of a test's ids, where the source and the ids agree.

_LONGEST_VALUE = 32
_PLAIN_NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?")


def bracket_parameters(
    root: Path, scope: str, test: str, texts: Sequence[str]
) -> tuple[Parameter, ...]:
    """Return the parameters behind the ids `scope::test[text]`, or () if the source differs."""
    module = _module(root, scope)
    declared = module.pytest_parameters(NodeId(scope).classes, test) if module else []
    if not module or not declared:
        return ()
    columns = split(texts, len(declared), module.dashed_strings)
    parameters = [_checked(d, set(column)) for d, column in zip(declared, columns, strict=False)]
    return () if None in parameters else tuple(filter(None, parameters))


def _checked(declared: Declared, texts: set[str]) -> Parameter | None:
    """Return None if an id holds a value that the source does not list."""
    literals = [_literal(node) for node in declared.values or ()]
    numbered = _numbered(declared)
    listed = {literal: literal for literal in literals if literal is not None} | numbered
    spellings = {}
    for text in sorted(texts):
        spelled = without_repeat(text, listed)
        if spelled not in listed and literals and None not in literals:
            return None
        if spelled in numbered or len(pieces(spelled)) > 1:
            spellings[spelled] = listed.get(spelled, spelled)
        elif without_repeat(text) != spelled:
            spellings[spelled] = spelled
    return Parameter(declared.name, spellings)


def pytorch_parameters(root: Path, scope: str, name: str) -> tuple[str, tuple[Parameter, ...]]:
    """Return the function that PyTorch made `name` from, and its parameters."""
    module = _module(root, scope)
    test, declared = module.pytorch_parameters(name) if module else ("", [])
    return test, tuple(Parameter(d.name, _numbered(d, plain=False)) for d in declared)


def _module(root: Path, scope: str) -> Module | None:
    path = find_source(root, scope)
    return read_module(path) if path else None


def _literal(node: ast.expr) -> str | None:
    """Return how pytest writes a plain value into an id."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return node.value.encode("unicode_escape").decode("ascii")
    text = _written(node)
    return text if text in ("True", "False", "None") or _PLAIN_NUMBER.fullmatch(text) else None


def _numbered(declared: Declared, plain: bool = True) -> dict[str, str]:
    """Map `shape0` to `(64, 32)`: a value with no text of its own goes by name and position."""
    return {
        f"{declared.name}{index}": text
        for index, node in enumerate(declared.values or ())
        if (text := _written(node)) and (_literal(node) is None or (text == "None" and not plain))
    }


def _written(node: ast.expr) -> str:
    """Return a value as the source has it, or nothing if that is too long to read at a glance."""
    try:
        text = ast.unparse(node)
    except (RecursionError, ValueError):
        return ""
    return text if len(text) <= _LONGEST_VALUE else ""


# JOINED parameters.extract.recorded: Names the fields of a test's ids from the values that a journal holds.

_LONGEST_VALUE_RECORDED = 32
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
        columns = split(texts, width, dashed)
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
        without_repeat(text, (value,)) == value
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
            spellings[text] = value if len(value) <= _LONGEST_VALUE_RECORDED else text
        elif len(pieces(text)) > 1:
            spellings[text] = text
    return dict(sorted(spellings.items()))


# JOINED parameters.extract.one_case: The parameters of one test case, by name.


def name_parameters(test: NodeId, root: Path | None) -> dict[str, str]:
    """Return `{"M": "64", ...}` for a bracketed id; empty unless its source under `root` agrees."""
    if root is None or test.parameters is None:
        return {}
    parameters = bracket_parameters(root, test.scope, test.function, [test.parameters])
    values = columns([test.parameters], parameters)
    return {p.name: column[0] for p, column in zip(parameters, values, strict=False)}
