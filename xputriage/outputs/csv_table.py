"""One CSV table that is safe to open in a spreadsheet: a row for each finding."""

import csv
import re
from collections.abc import Iterator
from typing import TextIO

from xputriage.model.report import Report
from xputriage.outputs.flat_fields import Annotations, missing_data, recheck_line
from xputriage.support.text import escape_workflow_commands, make_printable

COLUMNS = (
    *("kind", "status", "suite", "device", "test", "outcome", "cause", "category", "title"),
    *("evidence", "follows", "reason", "issue", "recheck", "history", "flips", "reproduce"),
    "source",
)
# Excel's cells hold 32,767 characters.
_LONGEST_CELL = 16_000
_SIGNS = "[-=+@\uff1d\uff0b\uff0d\uff20]"
# Where the decimal mark is a comma, a spreadsheet starts a cell after a semicolon too.
_FORMULA = re.compile(rf'^(?=\s*{_SIGNS})|(?<=;)(?=[\s"]*{_SIGNS})')

_Row = dict[str, str]


def write(report: Report, out: TextIO) -> None:
    rows = [[_cell(row.get(column, "")) for column in COLUMNS] for row in _rows(report)]
    if not all(cell.isascii() for row in rows for cell in row):
        # Without the mark, Excel reads the system's code page.
        out.write("\ufeff")
    csv.writer(out).writerows([COLUMNS, *rows])


def _cell(text: str) -> str:
    if not text:
        return text
    line = escape_workflow_commands(make_printable(text)).replace("\n", " ").replace("\t", " ")
    if len(line) > _LONGEST_CELL:
        line = line[: _LONGEST_CELL - 3] + "..."
    return _FORMULA.sub("'", line)


def _rows(report: Report) -> Iterator[_Row]:
    for problem in missing_data(report):
        yield {"kind": "problem", "title": problem.message, "source": problem.source}
    yield from _failure_rows(report)
    for recheck in report.get_rechecks(None):
        yield {"kind": "recheck", "device": recheck.device, "recheck": recheck_line(recheck)}
    if comparison := report.comparison:
        for kind, results in (
            ("fixed", comparison.fixed),
            ("flaky", comparison.flaky),
            ("missing", comparison.missing),
        ):
            for test in results:
                yield {"kind": kind, "suite": test.suite, "device": test.device, "test": test.id}
        for stale in comparison.stale_entries:
            entry = {"test": stale.entry, "reason": stale.reason, "source": stale.source}
            yield {"kind": "stale", **entry}


def _failure_rows(report: Report) -> Iterator[_Row]:
    annotations = Annotations(report)
    pairs = [(group, failure) for group in report.groups for failure in group.failures]
    for group, failure in sorted(pairs, key=lambda pair: pair[1].status == "known"):
        yield {
            "kind": "failure",
            "suite": failure.suite,
            "device": failure.device,
            "test": failure.id,
            "outcome": failure.outcome,
            "source": failure.source,
            **annotations.of(group, failure),
        }
