"""The lists of failures, passes and counts that torch-xpu-ops' later CI jobs read."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from xputriage.known.formats.cases_block import format_case_line
from xputriage.model.causes import Failure
from xputriage.model.problems import Problem
from xputriage.model.report import MISSING_RESULTS, Report
from xputriage.model.results import PASSING, Suite, Totals
from xputriage.outputs.flat_fields import missing_data
from xputriage.support.text import fit_on_line, make_printable

_FAILURE_LIST = "ut_failure_list.csv"
_NEW_FAILURE_LIST = "new_ut_failure_list.csv"
_KINDS = ("passed", "category", "failures")
_LOG_NAME = re.compile(rf"(?:{'|'.join(_KINDS)})_(.+)\.log")
_NOT_IN_FILE_NAMES = re.compile(r"[^A-Za-z0-9_.-]")
_RULE = re.compile("-{3,}")
_MARKUP = re.compile(r"[<>\[\]@#*&~\\]|://|www\.")


class Row(NamedTuple):
    suite: str
    classname: str
    name: str
    outcome: str
    message: str
    source: str

    def cells(self) -> tuple[str, str, str]:
        """Their summary splits a line at commas and finds its row by name. Their bot drops a row
        with `---`."""
        suite, classname, name = (_RULE.sub("--", _field(text)) for text in self[:3])
        return suite.replace(",", ";"), classname.replace(",", ";"), name or "unnamed"


def new_rows(report: Report) -> list[Row]:
    """Return the missing data, then the failures that nothing excuses."""
    problems = missing_data(report)
    # Missing data belongs to no one suite, so it fails them all.
    rows = [_problem_row(name, p) for name in _suite_names(report) for p in problems]
    new = (failure for failure in report.failures() if failure.status != "known")
    return rows + [_failure_row(report.get_suite(f), f) for f in new]


def _suite_names(report: Report) -> list[str]:
    """A suite that was expected and is absent has lists too."""
    names = {suite.name for suite in report.suites} | {f.suite for f in report.failures()}
    return sorted(names | {p.suite for p in report.problems if p.suite}) or ["unknown"]


def files(report: Report) -> dict[str, str | None]:
    """Return each file's text, or None where it must not exist. The lists of passes come last."""
    names, problems, new = _suite_names(report), missing_data(report), new_rows(report)
    known = (failure for failure in report.failures() if failure.status == "known")
    rows = new + [_failure_row(report.get_suite(f), f) for f in known]

    stems = _stems(names)
    lines: dict[tuple[str, str], list[str]] = defaultdict(list)
    for row in rows:
        lines["failures", stems[row.suite]].append(",".join(map(_field, row[:3])))
    failing = {line for listed in lines.values() for line in listed}
    for name in names:
        members = [suite for suite in report.suites if suite.name == name]
        lines["category", stems[name]].append(_category(name, members, len(problems)))
        lines["passed", stems[name]] += (line for line in _passes(members) if line not in failing)
    written: dict[str, str | None] = {_FAILURE_LIST: _text(map(_table_row, rows))}
    written[_NEW_FAILURE_LIST] = _text(map(_table_row, new)) or None
    for kind in reversed(_KINDS):
        for stem in sorted(set(stems.values())):
            written[f"{kind}_{stem}.log"] = _text(lines[kind, stem]) or None
    return written


def file_names(report: Report) -> list[str]:
    stems = set(_stems(_suite_names(report)).values())
    logs = (f"{kind}_{stem}.log" for kind in _KINDS for stem in stems)
    return [_FAILURE_LIST, _NEW_FAILURE_LIST, *logs]


def earlier_files(folder: Path) -> list[str]:
    """Name the lists of an earlier export. Other files with such names hold other text."""
    stems = set()
    for path in folder.iterdir():
        found = _LOG_NAME.fullmatch(path.name)
        if found and path.is_file():
            with path.open(encoding="utf-8", errors="replace") as log:
                line = log.readline(10_000).strip()
            suite = line.removeprefix("Category: ")
            if suite == line:
                suite = line.partition(",")[0] if line.count(",") >= 2 else ""
            if suite and _stem(suite) == found[1]:
                stems.add(found[1])
    logs = [f"{kind}_{stem}.log" for kind in _KINDS for stem in sorted(stems)]
    return [*logs, _FAILURE_LIST, _NEW_FAILURE_LIST]


def _stem(suite: str) -> str:
    return _NOT_IN_FILE_NAMES.sub("_", _field(suite))[:100] or "unknown"


def _stems(suites: Iterable[str]) -> dict[str, str]:
    """Suites whose file names would clash, on Windows too, share their files."""
    taken: dict[str, str] = {}
    return {suite: taken.setdefault(_stem(suite).lower(), _stem(suite)) for suite in suites}


def _field(text: str) -> str:
    return make_printable(" ".join(text.split()))


def _problem_row(suite: str, problem: Problem) -> Row:
    source = _field(problem.source).replace("|", "/")
    return Row(suite, MISSING_RESULTS, source or "run", "error", problem.message, "xputriage")


def _failure_row(suite: Suite, failure: Failure) -> Row:
    classname, name = suite.junit_names(failure.test)
    source = "XML" if ".xml" in failure.source.lower()[-7:] else "Log"
    message = failure.evidence or failure.message
    return Row(suite.name, classname, name, failure.outcome, message, source)


def _passes(suites: Iterable[Suite]) -> Iterator[str]:
    for suite in suites:
        for test_id, outcome in suite.results():
            if outcome in PASSING:
                yield make_printable(format_case_line(suite, test_id))


def _category(name: str, suites: Sequence[Suite], missing: int) -> str:
    totals = Totals.of(suites)
    return (
        f"Category: {_field(name) or 'unknown'}\n"
        f"Test cases: {totals.total + missing}\n"
        f"Passed: {totals.passed}\n"
        f"Skipped: {totals.skipped + totals.xfailed}\n"
        f"Failures: {totals.failed}\n"
        f"Errors: {totals.errors + missing}"
    )


def _table_row(row: Row) -> str:
    """Their bot splits a row at `|`, drops one with `---`, and posts the rest as Markdown."""
    message = _RULE.sub("--", fit_on_line(row.message)).replace("|", "/").replace("`", "'")
    if _MARKUP.search(message):
        message = f"`{message}`"
    cells = (*row.cells(), row.outcome, message or "no message", row.source)
    return f"| {' | '.join(cells)} |"


def _text(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in dict.fromkeys(lines))
