"""Splits pytest's `test[64-float16]` ids into columns.

pytest joins values with dashes and escapes nothing, so a dash may also be a minus sign or part of
a value.
"""

from collections.abc import Collection, Sequence

from xputriage.model.parameters import Parameter
from xputriage.parameters.extract.values import classify_value, is_dtype, is_number
from xputriage.support.lazy import regex

Column = Sequence[str]
MOST_FIELDS = 40

_AFTER_MINUS = regex(r"\d|inf$")
_MANTISSA = regex(r"-?\d(?:\.\d+)?e")
# pytest numbers equal ids: `1_0` after a digit, `True0` after anything else.
_REPEAT = regex(r"(.*\d)_\d{1,4}|(.*\D)\d{1,4}")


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
