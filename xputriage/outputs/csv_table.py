"""One CSV table that is safe to open in a spreadsheet: a row for each finding."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from typing import TextIO

from xputriage.model.report import Comparison, Report
from xputriage.outputs.flat_fields import FailureFields, format_recheck_field, list_problems
from xputriage.util.text import escape_workflow_commands, make_printable

COLUMNS = (
    *("kind", "status", "suite", "device", "test", "outcome", "cause", "category", "title"),
    *("evidence", "follows", "reason", "issue", "recheck", "history", "flips", "reproduce"),
    *("source", "cost", "kernel"),
)
# Excel's cells hold 32,767 characters.
_LONGEST_CELL = 16_000
# What starts a formula, in ASCII and in full width.
_SIGNS = "[-=+@\uff1d\uff0b\uff0d\uff20]"
# Where the decimal mark is a comma, a spreadsheet starts a cell after a semicolon too.
_FORMULA_START = re.compile(rf'^(?=\s*{_SIGNS})|(?<=;)(?=[\s"]*{_SIGNS})')

# A cell's text by its column. Columns that are left out are empty.
_Record = dict[str, str]


def write(report: Report, out: TextIO) -> None:
    """Write the table: missing results, failures, pre-flight checks, then the comparison."""
    rows = []
    for record in _iter_records(report):
        rows.append([_escape_cell(record.get(column, "")) for column in COLUMNS])
    if not all(map(str.isascii, chain.from_iterable(rows))):
        # Without the byte order mark, Excel reads the system's code page.
        out.write("\ufeff")
    csv.writer(out).writerows([COLUMNS, *rows])


def _escape_cell(text: str) -> str:
    if not text:
        return text
    line = escape_workflow_commands(make_printable(text)).replace("\n", " ").replace("\t", " ")
    if len(line) > _LONGEST_CELL:
        line = line[: _LONGEST_CELL - 3] + "..."
    return _FORMULA_START.sub("'", line)


def _iter_records(report: Report) -> Iterator[_Record]:
    for problem in list_problems(report):
        yield {"kind": "problem", "title": problem.message, "source": problem.source}
    yield from _list_failure_records(report)
    for recheck in report.get_rechecks(None):
        text = format_recheck_field(recheck)
        yield {"kind": "recheck", "device": recheck.device, "recheck": text}
    for test in report.now_skipped:
        yield {"kind": "now-skipped", "suite": test.suite, "device": test.device, "test": test.id}
    if report.comparison:
        yield from _iter_comparison_records(report.comparison)


def _list_failure_records(report: Report) -> list[_Record]:
    """Return a record for each failure, the known ones last."""
    fields = FailureFields(report)
    records = [
        {
            "kind": "failure",
            "suite": failure.suite,
            "device": failure.device,
            "test": failure.id,
            "outcome": failure.outcome,
            "source": failure.source,
            **fields.collect(group, failure),
        }
        for group in report.groups
        for failure in group.failures
    ]
    return sorted(records, key=lambda record: record["status"] == "known")


def _iter_comparison_records(comparison: Comparison) -> Iterator[_Record]:
    kinds = {"fixed": comparison.fixed, "flaky": comparison.flaky, "missing": comparison.missing}
    for kind, tests in kinds.items():
        for test in tests:
            record = {"kind": kind, "suite": test.suite, "device": test.device, "test": test.id}
            if test.blocked_by:
                record["reason"] = f"blocked by {test.blocked_by}"
            yield record
    for stale in comparison.stale_entries:
        yield {"kind": "stale", "test": stale.entry, "reason": stale.reason, "source": stale.source}
