"""Splits pytest's `test[64-float16]` ids into columns, and names them from source or a journal.

pytest joins values with dashes and escapes nothing, so a dash may also be a minus sign or part of
a value. A column gets a name only where the ids agree with what declares it.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from xputriage.model.causes import Parameter
from xputriage.model.ids import NodeId
from xputriage.parameters.decorators import LONGEST_VALUE, DeclaredParameter, read_module
from xputriage.parameters.table import Column, classify_value, is_dtype, is_number

_MOST_FIELDS = 40
_AFTER_MINUS = re.compile(r"\d|inf$")
_MANTISSA = re.compile(r"-?\d(?:\.\d+)?e")
# pytest numbers equal ids: `1_0` after a digit, `True0` after anything else.
_DUPLICATE = re.compile(r"(?P<after_digit>.*\d)_\d{1,4}|(?P<after_other>.*\D)\d{1,4}")

# One case's values, by the names of its parameters.
_RecordedValues = Mapping[str, str]


def split_fields(text: str) -> list[str]:
    """Split the text between an id's brackets at dashes, except the signs in `-1` and `1e-05`."""
    parts = text.split("-")
    if "" not in parts and "e-0" not in text and "e-1" not in text:
        return parts
    fields: list[str] = []
    for part in parts:
        may_take_sign = fields and (not fields[-1] or _MANTISSA.fullmatch(fields[-1]))
        if may_take_sign and _AFTER_MINUS.match(part):
            fields[-1] += "-" + part
        else:
            fields.append(part)
    return fields


def read_columns(texts: Sequence[str], parameters: Sequence[Parameter] = ()) -> list[Column]:
    """Return a column of readable values for each parameter, or for each field if none is given."""
    if not parameters:
        return [_make_readable(column, {}) for column in _split_columns(texts)]
    dashed = {text for parameter in parameters for text in parameter.spellings if "-" in text}
    columns = _split_columns(texts, len(parameters), dashed)
    return [
        _make_readable(column, parameter.spellings)
        for column, parameter in zip(columns, parameters, strict=False)
    ]


def _make_readable(column: Column, spellings: dict[str, str]) -> Column:
    replacements = {}
    for text in set(column):
        spelling = _strip_duplicate_number(text, spellings)
        value = spellings.get(spelling, spelling)
        if value != text:
            replacements[text] = value
    if not replacements:
        return column
    return [replacements.get(text, text) for text in column]


def _strip_duplicate_number(text: str, declared: Collection[str] = ()) -> str:
    """Drop the number that pytest adds to equal ids, where it cannot be part of the value."""
    match = _DUPLICATE.fullmatch(text)
    if not match or text in declared:
        return text
    value = match["after_digit"] or match["after_other"]
    if value in declared or value in ("True", "False", "None"):
        return value
    if match["after_digit"] and (is_number(value) or is_dtype(value)):
        return value
    return text


def _split_columns(
    texts: Sequence[str], width: int = 0, dashed: Collection[str] = ()
) -> list[Column]:
    """Return `width` columns (by default as many as the ids suggest), or none if they disagree.

    `dashed` holds values that are known to contain a dash.
    """
    rows = [split_fields(text) for text in texts]
    if max(map(len, rows)) > _MOST_FIELDS:
        return []
    columns = _align_rows(rows, width or min(map(len, rows)), dashed)
    if columns:
        return columns
    columns = _split_from_both_ends(rows)
    if width and len(columns) != width:
        return []
    return columns


def _align_rows(rows: Sequence[list[str]], width: int, dashed: Collection[str]) -> list[Column]:
    """Rejoin values with dashes until every row has `width` fields. Return none if one cannot."""
    dashed_values = set(dashed)
    usual_values: list[set[str]] = []
    aligned = list(rows)
    for index, row in enumerate(rows):
        if len(row) == width:
            continue
        fields = _rejoin_values(row, dashed_values, width)
        aligned[index] = fields
        if len(fields) > width:
            if not usual_values:
                regular_rows = [other for other in aligned if len(other) == width]
                usual_values = list(map(set, zip(*regular_rows, strict=True)))
            dashed_values.update(_guess_dashed_value(fields, usual_values))
            aligned[index] = _rejoin_values(row, dashed_values, width)
        if len(aligned[index]) != width:
            return []
    return list(zip(*aligned, strict=True))


def _rejoin_values(row: list[str], dashed: Collection[str], width: int) -> list[str]:
    """Put known values back together, the longest first, until the row has `width` fields."""
    fields = list(row)
    for start in range(len(row)):
        extra = len(fields) - width
        furthest_end = min(len(fields), start + extra + 1)
        for end in range(furthest_end, start + 1, -1):
            value = "-".join(fields[start:end])
            if value in dashed:
                fields[start:end] = [value]
                break
    return fields


def _guess_dashed_value(row: list[str], usual_values: list[set[str]]) -> list[str]:
    """Return the value that makes a row too long, if one choice fits the regular rows best."""
    extra = len(row) - len(usual_values)
    usual_kinds = [set(map(classify_value, values)) for values in usual_values]
    guesses_by_score = defaultdict(list)
    for start in range(len(usual_values)):
        end = start + extra + 1
        guess = "-".join(row[start:end])
        fields = [*row[:start], guess, *row[end:]]
        if all(classify_value(field) in usual_kinds[index] for index, field in enumerate(fields)):
            score = sum(field in usual_values[index] for index, field in enumerate(fields))
            guesses_by_score[score].append(guess)
    best_guesses = guesses_by_score[max(guesses_by_score, default=0)]
    if len(best_guesses) != 1:
        return []
    return best_guesses


def _split_from_both_ends(rows: Sequence[list[str]]) -> list[Column]:
    """Take whole parameters off both ends; what is left, such as a model's name, is one value."""
    leading, remainders = _take_leading_columns([tuple(row) for row in rows])
    trailing, reversed_middles = _take_leading_columns([row[::-1] for row in remainders])
    middle = ["-".join(reversed(row)) for row in reversed_middles]
    return [*leading, middle, *reversed(trailing)]


def _take_leading_columns(
    rows: list[tuple[str, ...]],
) -> tuple[list[Column], list[tuple[str, ...]]]:
    """Return the first columns that are whole parameters, and what remains of the rows."""
    columns: list[Column] = []
    while min(map(len, rows)) > 1:
        column = [row[0] for row in rows]
        remainders = [row[1:] for row in rows]
        # A parameter is constant or varies by itself. A part of a value varies with the rest.
        if len(set(column)) > 1 and 3 * len(set(remainders)) > 2 * len(set(rows)):
            break
        columns.append(column)
        rows = remainders
    return columns, rows


def name_parameters(test: NodeId, root: Path | None) -> dict[str, str]:
    """Return `{"M": "64", ...}` for a bracketed id; empty unless its source under `root` agrees."""
    if root is None or test.parameters is None:
        return {}
    parameters = read_pytest_parameters(root, test.scope, test.function, [test.parameters])
    columns = read_columns([test.parameters], parameters)
    return {
        parameter.name: column[0] for parameter, column in zip(parameters, columns, strict=False)
    }


def read_pytest_parameters(
    root: Path, scope: str, test: str, texts: Sequence[str]
) -> tuple[Parameter, ...]:
    """Return the parameters behind the ids `scope::test[text]`, or none if the source differs."""
    module = read_module(root, scope)
    if module is None:
        return ()
    declarations = module.find_pytest_parameters(NodeId(scope).classes, test)
    if not declarations:
        return ()
    columns = _split_columns(texts, len(declarations), module.dashed_strings)
    parameters = []
    for declared, column in zip(declarations, columns, strict=False):
        spellings = _match_declared_values(declared, column)
        if spellings is None:
            return ()
        parameters.append(Parameter(declared.name, spellings))
    return tuple(parameters)


def _match_declared_values(declared: DeclaredParameter, column: Column) -> dict[str, str] | None:
    """Return `Parameter.spellings`, or None if an id holds a value that the source lacks."""
    literals = declared.list_literals()
    lists_every_value = bool(literals) and None not in literals
    numbered = declared.map_numbered_values()
    listed = {literal for literal in literals if literal is not None} | numbered.keys()
    spellings = {}
    for text in sorted(set(column)):
        spelling = _strip_duplicate_number(text, listed)
        if lists_every_value and spelling not in listed:
            return None
        # Without the source, the text would be split or stripped differently.
        is_ambiguous = len(split_fields(spelling)) > 1 or _strip_duplicate_number(text) != spelling
        if spelling in numbered or is_ambiguous:
            spellings[spelling] = numbered.get(spelling, spelling)
    return spellings


def name_recorded_parameters(
    suites: Iterable[Mapping[NodeId, _RecordedValues]],
) -> dict[str, tuple[Parameter, ...]]:
    """Return `Report.parameters` from a journal's values, for the tests whose ids agree."""
    cases_by_test: dict[str, dict[str, _RecordedValues]] = defaultdict(dict)
    for suite in suites:
        for case, values in suite.items():
            text = case.parameters
            if text is not None:
                cases_by_test[str(case.strip_parameters())][text] = values
    named = {test: _name_recorded_fields(cases) for test, cases in cases_by_test.items()}
    return {test: parameters for test, parameters in named.items() if parameters}


def _name_recorded_fields(cases: Mapping[str, _RecordedValues]) -> tuple[Parameter, ...]:
    """Return a parameter for each field of one test's ids. `cases` is by the id's text."""
    rows = list(cases.values())
    if any(row.keys() != rows[0].keys() for row in rows):
        return ()
    recorded: dict[str, Column] = {}
    for name in rows[0]:
        recorded[name] = [row[name] for row in rows]
    dashed = {value for values in recorded.values() for value in values if "-" in value}
    for width in (len(recorded), 0):
        columns = _split_columns(list(cases), width, dashed)
        names_by_field = _assign_names(columns, recorded)
        if columns and all(names_by_field):
            return tuple(
                Parameter(", ".join(names), _list_recorded_spellings(column, names, recorded))
                for column, names in zip(columns, names_by_field, strict=True)
            )
    return ()


def _assign_names(columns: Sequence[Column], recorded: dict[str, Column]) -> list[list[str]]:
    """Return the parameters behind each field. An id that the test gives can stand for several."""
    unassigned = dict(recorded)
    names_by_field: list[list[str]] = [[] for _ in columns]
    for index, column in enumerate(columns):
        for name, values in unassigned.items():
            if _is_spelling(column, name, values):
                names_by_field[index].append(name)
                del unassigned[name]
                break
    unnamed = [index for index, names in enumerate(names_by_field) if not names]
    for name, values in unassigned.items():
        fields = [index for index in unnamed if _is_determined_by(values, columns[index])]
        if len(fields) == 1:
            names_by_field[fields[0]].append(name)
    return names_by_field


def _is_spelling(column: Column, name: str, values: Column) -> bool:
    """Return whether each text is its value, or the parameter's name with a number."""
    for text, value in set(zip(column, values, strict=True)):
        is_numbered = text.startswith(name) and text[len(name) :].replace("_", "").isdecimal()
        if not is_numbered and _strip_duplicate_number(text, (value,)) != value:
            return False
    return True


def _is_determined_by(values: Column, column: Column) -> bool:
    return len(set(zip(column, values, strict=True))) == len(set(column))


def _list_recorded_spellings(
    column: Column, names: list[str], recorded: dict[str, Column]
) -> dict[str, str]:
    name = names[0]
    spellings = {}
    for text, value in zip(column, recorded[name], strict=True):
        is_numbered = text.startswith(name) and text[len(name) :].isdecimal()
        if len(names) == 1 and is_numbered and text != value:
            spellings[text] = value if len(value) <= LONGEST_VALUE else text
        elif len(split_fields(text)) > 1:
            spellings[text] = text
    return dict(sorted(spellings.items()))
