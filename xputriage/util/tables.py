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
    # In lower case.
    columns: list[str]
    delimiter: str
    line: int


class Row(NamedTuple):
    line: int
    text: str
    cells: list[str]

    @property
    def is_comment(self) -> bool:
        return self.text.lstrip('" ').startswith("#")


def find_header(column: str, text: str) -> Header | None:
    """Find the first line that has this column among others."""
    for number, found in enumerate(islice(re.finditer(r"(?m)^.*$", text), _MOST_LINES_ABOVE), 1):
        line = found[0].lower()
        for delimiter in _DELIMITERS if column in line and line[0] != "#" else ():
            columns = _cells(line, delimiter)
            if column in columns and len(columns) > 1:
                return Header(columns, delimiter, number)
    return None


def iter_rows(header: Header, text: str) -> Iterator[Row]:
    """Leave out empty rows. Each line is a row, so that a stray quote cannot swallow the next."""
    for number, line in enumerate(text.split("\n")[header.line :], header.line + 1):
        if any(cells := _cells(line, header.delimiter)):
            yield Row(number, line, cells)


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        cells = line.split(delimiter)
    return [cell.strip() for cell in cells]
