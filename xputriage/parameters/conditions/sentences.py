"""Puts clauses into words: `M-N-K = 64-128-128 and in_dtype = float32`, or `[*-64-128-128-...]`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from xputriage.parameters.extract.table import Table

# `M` or `BLOCK_M`: neighbours with one prefix read best as a single shape.
_DIMENSION = re.compile(r"(.*_)?[A-Za-z]")


@dataclass(frozen=True)
class Statement:
    """A clause as it will be read: neighbouring columns, a relation and rows of values."""

    columns: tuple[int, ...]
    relation: str
    values: tuple[tuple[str, ...], ...]


def listing(items: Sequence[str], word: str) -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else items[0]


def conjunction(table: Table, statements: Sequence[Statement], notes: Sequence[str] = ()) -> str:
    """Say that all statements hold. `notes` follow the values of a lone statement, one each."""
    if notes:
        (only,) = statements
        label = _label(table, only) + " = " if table.names[only.columns[0]] else ""
        texts = [
            "-".join(value)
            if label
            else conjunction(table, [Statement(only.columns, "=", (value,))])
            for value in only.values
        ]
        return label + listing([f"{t} ({n})" for t, n in zip(texts, notes, strict=True)], "or")
    ordered = sorted(statements, key=lambda statement: statement.columns)
    fields = [s for s in ordered if s.columns[0] < table.fields and not table.names[0]]
    listed = [statement for statement in fields if statement.relation == "="]
    rest = _shapes(table, [statement for statement in ordered if statement not in listed])
    parts = [_pattern(table, listed)] if listed else []
    parts += [_clause(table, statement, len(rest) + len(parts) == 1) for statement in rest]
    return " and ".join(parts)


def _pattern(table: Table, statements: Sequence[Statement]) -> str:
    """A `*` is any one field, and `...` all the remaining ones."""
    parts: list[str] = []
    at = 0
    for statement in statements:
        values = ["-".join(value) for value in statement.values]
        parts += ["*"] * (statement.columns[0] - at)
        parts.append(values[0] if len(values) == 1 else "{" + ",".join(values) + "}")
        at = statement.columns[-1] + 1
    left = table.fields - at
    return "[" + "-".join(parts + (["..."] if left > 2 else ["*"] * left)) + "]"


def _shapes(table: Table, statements: Sequence[Statement]) -> list[Statement]:
    """Give each fixed value its own name, but keep the dimensions of a shape together."""
    result: list[Statement] = []
    shape = None
    for statement in statements:
        if statement.relation != "=" or len(statement.values) > 1:
            result.append(statement)
            shape = None
            continue
        for column, value in zip(statement.columns, statement.values[0], strict=True):
            found = _DIMENSION.fullmatch(table.names[column]) if value.isdigit() else None
            if found and shape == (found[1], column - 1):
                last = result.pop()
                result.append(Statement((*last.columns, column), "=", ((*last.values[0], value),)))
            else:
                result.append(Statement((column,), "=", ((value,),)))
            shape = (found[1], column) if found else None
    return result


def _label(table: Table, statement: Statement) -> str:
    return "-".join(table.names[at] or f"field {at + 1}" for at in statement.columns)


def _clause(table: Table, statement: Statement, alone: bool) -> str:
    values = ["-".join(value) for value in statement.values]
    label, relation = _label(table, statement), statement.relation
    if not table.names[statement.columns[0]] and statement.columns[0] >= table.fields:
        either = values[0] if len(values) == 1 else "{" + ",".join(values) + "}"
        return f"the name {'has' if relation == '=' else 'lacks'} {either}"
    if relation == "%":
        return f"{label} is not a multiple of {values[0]}"
    if len(values) == 1:
        return f"{label} {relation} {values[0]}"
    if relation == "=" and alone:
        return f"{label} = {listing(values, 'or')}"
    return f"{label} {'in' if relation == '=' else 'not in'} ({', '.join(values)})"


def lead_in(text: str) -> str:
    """A pattern is introduced by "for", a clause by "when"."""
    return f"{'for' if text.startswith('[') else 'when'} {text}"
