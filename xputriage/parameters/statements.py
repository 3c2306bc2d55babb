"""Puts clauses into words: `M-N-K = 64-128-128 and in_dtype = float32`, or `[*-64-128-128-...]`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from xputriage.parameters.search import Relation
from xputriage.parameters.table import CaseTable

# The longest condition, without its counts, that still reads at a glance.
LONGEST_CONDITION = 90

# `M` or `BLOCK_M`: neighbours with one prefix read best as a single shape.
_DIMENSION = re.compile(r"(?P<prefix>.*_)?[A-Za-z]")


@dataclass(frozen=True)
class Statement:
    """A clause as it will be read: neighbouring columns, a relation and rows of values."""

    columns: tuple[int, ...]
    relation: Relation
    values: tuple[tuple[str, ...], ...]

    @property
    def texts(self) -> list[str]:
        """Each row of values as an id has it, such as `64-128-128`."""
        return ["-".join(value) for value in self.values]


def state_value(column: int, value: str) -> Statement:
    """Return the statement that one column has one value."""
    return Statement((column,), "=", ((value,),))


def format_statements(table: CaseTable, statements: Sequence[Statement]) -> str:
    """Say that all statements hold. Values of fields without names form one pattern of the id."""
    in_pattern = []
    others = []
    for statement in sorted(statements, key=lambda statement: statement.columns):
        is_unnamed_field = statement.columns[0] < table.fields and not table.names[0]
        if is_unnamed_field and statement.relation == "=":
            in_pattern.append(statement)
        else:
            others.append(statement)
    others = _regroup_by_shape(table, others)
    parts = []
    if in_pattern:
        parts.append(_format_pattern(table, in_pattern))
    is_alone = len(parts) + len(others) == 1
    parts += [_format_statement(table, statement, is_alone) for statement in others]
    return " and ".join(parts)


def format_with_counts(table: CaseTable, statement: Statement, counts: Sequence[str]) -> str:
    """Return `size = 64 (3 of 4) or 128 (4 of 4)`: each of a statement's values with its count."""
    if table.names[statement.columns[0]]:
        lead = f"{_name_columns(table, statement)} = "
        texts = statement.texts
    else:
        lead = ""
        texts = [
            format_statements(table, [Statement(statement.columns, "=", (value,))])
            for value in statement.values
        ]
    counted = [f"{text} ({count})" for text, count in zip(texts, counts, strict=True)]
    return lead + _join_with_or(counted)


def is_pattern(condition: str) -> bool:
    """Return whether a condition begins with a pattern of the id, and not with a clause."""
    return condition.startswith("[")


def _format_pattern(table: CaseTable, statements: Sequence[Statement]) -> str:
    """Return `[*-64-{2,4}-...]`. A `*` is any one field, and `...` all the remaining ones."""
    parts: list[str] = []
    next_field = 0
    for statement in statements:
        parts += ["*"] * (statement.columns[0] - next_field)
        parts.append(_format_choice(statement.texts))
        next_field = statement.columns[-1] + 1
    remaining = table.fields - next_field
    if remaining > 2:
        parts.append("...")
    else:
        parts += ["*"] * remaining
    return f"[{'-'.join(parts)}]"


def _regroup_by_shape(table: CaseTable, statements: Sequence[Statement]) -> list[Statement]:
    """Give each fixed value its own statement, but keep the dimensions of a shape together."""
    regrouped: list[Statement] = []
    # The prefix and the column of a dimension that would continue the last statement.
    next_dimension = None
    for statement in statements:
        if statement.relation != "=" or len(statement.values) > 1:
            regrouped.append(statement)
            next_dimension = None
            continue
        for column, value in zip(statement.columns, statement.values[0], strict=True):
            dimension = _DIMENSION.fullmatch(table.names[column])
            if not dimension or not value.isdigit():
                regrouped.append(state_value(column, value))
                next_dimension = None
                continue
            if next_dimension == (dimension["prefix"], column):
                shape = regrouped[-1]
                values = (*shape.values[0], value)
                regrouped[-1] = Statement((*shape.columns, column), "=", (values,))
            else:
                regrouped.append(state_value(column, value))
            next_dimension = (dimension["prefix"], column + 1)
    return regrouped


def _format_statement(table: CaseTable, statement: Statement, is_alone: bool) -> str:
    texts = statement.texts
    relation = statement.relation
    column = statement.columns[0]
    if column >= table.fields and not table.names[column]:
        verb = "has" if relation == "=" else "lacks"
        return f"the name {verb} {_format_choice(texts)}"
    name = _name_columns(table, statement)
    if relation == "%":
        return f"{name} is not a multiple of {texts[0]}"
    if len(texts) == 1:
        return f"{name} {relation} {texts[0]}"
    if relation != "=":
        return f"{name} not in ({', '.join(texts)})"
    # Beside an "and", an "or" would be ambiguous.
    if is_alone:
        return f"{name} = {_join_with_or(texts)}"
    return f"{name} in ({', '.join(texts)})"


def _name_columns(table: CaseTable, statement: Statement) -> str:
    return "-".join(table.names[column] or f"field {column + 1}" for column in statement.columns)


def _format_choice(texts: Sequence[str]) -> str:
    if len(texts) == 1:
        return texts[0]
    return "{" + ",".join(texts) + "}"


def _join_with_or(texts: Sequence[str]) -> str:
    if len(texts) == 1:
        return texts[0]
    return f"{', '.join(texts[:-1])} or {texts[-1]}"
