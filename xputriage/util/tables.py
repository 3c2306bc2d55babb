"""Reads a CSV file as scripts and spreadsheets write it."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

_DELIMITERS = ",;\t|"
# A title or a licence may stand above the header.
_MOST_LINES_ABOVE = 30


class Header(NamedTuple):
    """The line that names a table's columns."""

    # In lower case.
    columns: list[str]
    delimiter: str
    line: int


class Row(NamedTuple):
    """A line below the header."""

    line: int
    text: str
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return self.text.lstrip('" ').startswith("#")


def find_header(column: str, text: str) -> Header | None:
    """Find the first line that has this column among others."""
    first_lines = islice(re.finditer(r"(?m)^.*$", text), _MOST_LINES_ABOVE)
    for number, match in enumerate(first_lines, 1):
        line = match[0].lower()
        if column not in line or line.startswith("#"):
            continue
        for delimiter in _DELIMITERS:
            columns = _split_cells(line, delimiter)
            if column in columns and len(columns) > 1:
                return Header(columns, delimiter, number)
    return None


def iter_rows(header: Header, text: str) -> Iterator[Row]:
    """Yield the rows that are not empty.

    Each line is a row, so that a stray quote cannot swallow the next.
    """
    for number, line in enumerate(text.split("\n")[header.line :], header.line + 1):
        cells = _split_cells(line, header.delimiter)
        if any(cells):
            yield Row(number, line, cells)


def _split_cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]
