"""Turns the rows of any table into records, such as a JSON report has."""

import csv
import io
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from xputriage.inputs.formats.side_files import words
from xputriage.support.lazy import regex
from xputriage.support.tables import find_header

Record = dict[str, object]

_SEPARATORS = (regex(r"(?<!\\)[|│┃]"), regex("\t"), regex(r"  +"), regex(";"), regex(","))
_RULE = regex(r"[-=:+|─━┼╇├┤┡┩\s]*")
_MARKDOWN_ESCAPE = regex(r"\\([_|*\[\]])")
_FIGURE = regex(r"[-+\d.,e%\s]*|n/?a|nan")


def csv_rows(text: str) -> list[list[str]]:
    """Return nothing unless it is a sound CSV, in which a quoted cell may span lines."""
    headers = (find_header(column, text) for column in (*words.STATUS_KEYS, "failed"))
    header = next(filter(None, headers), None)
    if header is None:
        return []
    try:
        rows = csv.reader(
            io.StringIO(text), delimiter=header.delimiter, skipinitialspace=True, strict=True
        )
        return [[cell.strip() for cell in row] for row in rows if any(row)]
    except csv.Error:
        return []


def text_rows(lines: Sequence[str]) -> list[list[str]]:
    """Split each line at whatever separates its cells, leaving out the rules between rows."""
    return [_cells(line.strip()) for line in lines if not _RULE.fullmatch(line)]


def _cells(line: str) -> list[str]:
    separator = next((each for each in _SEPARATORS if each.search(line)), None)
    cells = separator.split(line) if separator else [line]
    return [words.without_marks(_MARKDOWN_ESCAPE.sub(r"\1", cell)) for cell in cells]


def records_of(rows: Sequence[list[str]]) -> Iterator[list[Record]]:
    """Yield the records of each table. Rows that have no header make a table too."""
    header: list[str] = []
    records: list[Record] = []
    rows = [row for row in rows if len(row) > 1]
    for row, below in zip_longest(rows, rows[1:]):
        if _is_header(row, below or [], header):
            yield records
            header, records = [words.key_of(cell) for cell in row], []
        else:
            records.append(_record(header, row))
    yield records


def _is_header(row: list[str], below: list[str], header: list[str]) -> bool:
    outcomes = [n for n, cell in enumerate(row) if words.is_outcome(cell)]
    keys = {words.key_of(cell) for cell in row}
    if not outcomes:
        has_heading = not keys.isdisjoint((*words.STATUS_KEYS, *words.TEST_KEYS, "failures"))
        return has_heading and not any(_is_figure(cell) for cell in row if cell)
    if any(header[n] in words.STATUS_KEYS for n in outcomes if n < len(header)):
        return False
    if any(_is_figure(cell) for cell in row if cell):
        return False
    # `Failed` or `error` is a heading where figures stand below it.
    if len(below) != len(row):
        return False
    has_count = any(words.count_in(below[n]) is not None for n in outcomes)
    if has_count and not words.is_test_name(row[0]):
        return True
    return all(_is_figure(below[n]) for n in outcomes)


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(words.without_marks(cell).lower()))


def _record(header: list[str], row: list[str]) -> Record:
    record: Record = dict(zip(header, row, strict=False))
    outcomes = [cell for cell in row if words.is_outcome(cell)]
    if not outcomes:
        return record
    others = [cell for cell in row if cell and cell not in outcomes]
    count = record.get("count", others[0] if others and all(map(_is_figure, others)) else "")
    if words.count_in(count) is not None and ("count" in record or not words.is_outcome(row[-1])):
        # A row such as `Failed | 2` is a count.
        return {"passed": 0, words.key_of(outcomes[0]): count}
    if not any(words.is_outcome(str(record.get(key))) for key in words.STATUS_KEYS):
        record["outcome"] = max(outcomes, key=words.is_failure)
    if record.keys().isdisjoint(words.NAME_KEYS):
        names = [cell for cell in others if words.is_test_name(cell)]
        if not set(header).isdisjoint(words.STATUS_KEYS):
            names += others
        if not names:
            return {}
        record["name"] = names[0]
    return record
