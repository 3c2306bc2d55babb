"""One CSV table that is safe to open in a spreadsheet: a row for each finding."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import TextIO

from xputriage.model.causes import Failure, Group
from xputriage.model.history import History
from xputriage.model.problems import Problem
from xputriage.model.report import Recheck, Report
from xputriage.outputs.view import recheck_setting
from xputriage.util.text import escape_workflow_commands, format_count, make_printable

# JOINED outputs.flat_fields: What triage found out about a failure, as flat fields: CSV's columns and JUnit's properties.


def missing_data(report: Report) -> tuple[Problem, ...]:
    """Return the problems. An empty run is one too: a file with no rows would read as a pass."""
    if report.problems or report.totals.total:
        return report.problems
    return (Problem("run", "No test results were found."),)


def recheck_line(recheck: Recheck) -> str:
    """`shared-memory confirmed (ran on Arc A770): ...`."""
    setting = recheck_setting(recheck)
    said = f"{recheck.detail} {recheck.advice}\n{recheck.patch}"
    return f"{recheck.probe} {recheck.outcome} ({setting}): {said}".strip()


class Annotations:
    def __init__(self, report: Report) -> None:
        history = report.history or History(0)
        self._report = report
        self._causes = history.causes
        self._flips = {(test.id, test.suite, test.device, test.os): test for test in history.flips}
        self._rechecks: dict[str | None, list[tuple[tuple[str, ...], str]]] = defaultdict(list)
        for recheck in report.rechecks:
            self._rechecks[recheck.group].append((recheck.tests, recheck_line(recheck)))

    def of(self, group: Group, failure: Failure) -> dict[str, str]:
        """Return the fields that are not empty."""
        past = self._causes.get(group.id)
        test = self._flips.get(
            (failure.id, failure.suite, failure.device, self._report.get_suite(failure).os)
        )
        rechecks = self._rechecks.get(group.id, ())
        fields = {
            "status": failure.status,
            "cause": group.id,
            "category": group.category,
            "title": group.title,
            "evidence": failure.evidence or failure.message,
            "follows": failure.follows,
            "reason": failure.status_reason,
            "issue": failure.issue,
            "recheck": " / ".join(
                line for tests, line in rechecks if not tests or failure.id in tests
            ),
            "history": " ".join([past.summary, *past.links]) if past else "",
            "flips": f"{test.flips} in {format_count(test.runs, 'run')}" if test else "",
            "reproduce": failure.reproduce,
        }
        return {name: value for name, value in fields.items() if value}


# JOINED outputs.csv_table: One CSV table that is safe to open in a spreadsheet: a row for each finding.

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
