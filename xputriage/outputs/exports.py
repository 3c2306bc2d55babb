"""Writes the files that torch-xpu-ops' and Triton's later CI jobs read."""

import json
import os
import platform
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from xputriage.errors import XputriageError
from xputriage.known_failures.formats.cases_block import format_case_line
from xputriage.model.causes import Failure
from xputriage.model.platform import Platform
from xputriage.model.problems import Problem
from xputriage.model.report import MISSING_RESULTS, Report
from xputriage.model.results import PASSING, WEIGHTS, Outcome, Suite, Totals
from xputriage.outputs.csv_table import missing_data
from xputriage.projects.conventions import UT_JOBS, UT_SUITES, parse_attempts
from xputriage.util.files import write_text
from xputriage.util.text import fit_on_line, make_printable

# JOINED outputs.exports.ut_logs: The lists of failures, passes and counts that torch-xpu-ops' later CI jobs read.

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


def build_ut_logs(report: Report) -> dict[str, str | None]:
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


# JOINED outputs.exports.job_folders: The new failures of each of torch-xpu-ops' jobs, in the folder where its summary looks.


def list_export_folders(folder: Path) -> list[Path]:
    """Return the folder and those of the attempts in it. The latest is last, as for `sort -V`."""
    numbered = [
        (found[0].number, path)
        for path in folder.iterdir()
        if (found := parse_attempts(path.name)) and path.is_dir() and not path.is_symlink()
    ]
    return [folder, *(place for _, path in sorted(numbered) for place in list_export_folders(path))]


def build_job_files(report: Report, folder: Path) -> dict[Path, str]:
    """A job reads only the lists of its own suites, so any other failure goes into those too."""
    rows = new_rows(report)
    present = {suite.name for suite in report.suites} | {p.suite for p in report.problems}
    lines: dict[Path, dict[str, None]] = defaultdict(dict)
    for place in dict.fromkeys([folder, list_export_folders(folder)[-1]]):
        for row in rows:
            own = [row.suite] if row.suite in UT_SUITES else sorted(present & UT_SUITES)
            paths = [_path(place, suite, suite) for suite in own]
            for job, suites in UT_JOBS.items():
                if (place / job).is_dir():
                    paths.append(_path(place, job, row.suite if row.suite in suites else suites[0]))
            for path in paths:
                lines[path][",".join(row.cells())] = None
    return {path: "".join(f"{line}\n" for line in listed) for path, listed in lines.items()}


def earlier_files_job_folders(place: Path) -> list[Path]:
    jobs = {suite: [suite] for suite in UT_SUITES} | UT_JOBS
    paths = (_path(place, job, suite) for job, suites in jobs.items() for suite in suites)
    return [path for path in paths if path.is_file()]


def _path(place: Path, job: str, suite: str) -> Path:
    return place / job / f"failures_{suite}_filtered.log"


# JOINED outputs.exports.pass_rate: The pass-rate JSON of Triton for XPU.

FILE_NAME = "pass_rate.json"


def format_pass_rate(report: Report) -> str:
    totals = Totals.of(_merged(report.suites))
    # Each piece of missing data counts as one failure.
    problems = missing_data(report)
    missing = len(problems)
    total = totals.total + missing
    is_whole = not missing and not any(suite.failures_only for suite in report.suites)

    def version(component: str) -> str:
        return _distinct(suite.versions.get(component, "") for suite in report.suites)

    def rate(tests: int) -> float | None:
        if not is_whole:
            return None
        return round(100 * totals.passed / tests, 2) if tests else 0.0

    document: dict[str, object] = {
        "ts": datetime.now(timezone.utc).strftime("%Y-%m-%d %H:%M:%S"),
        "os": platform.system(),
        "git_ref": os.environ.get("GITHUB_REF_NAME", ""),
        "git_sha": os.environ.get("GITHUB_SHA") or version("commit"),
        "libigc1_version": os.environ.get("LIBIGC1_VERSION") or version("igc"),
        "level_zero_version": os.environ.get("LEVEL_ZERO_VERSION") or version("level_zero"),
        "agama_version": os.environ.get("AGAMA_VERSION") or version("driver"),
        "gpu_device": os.environ.get("GPU_DEVICE") or _distinct(report.devices),
        "python_version": version("python") or platform.python_version(),
        "pytorch_version": os.environ.get("PYTORCH_VERSION") or version("pytorch"),
        "testsuite": "all",
        "passed": totals.passed,
        "failed": totals.failed + totals.errors + missing,
        "skipped": totals.skipped,
        "xfailed": totals.xfailed,
        "total": total,
        # Triton's own tool has the key and never counts anything under it.
        "fixme": 0,
        "pass_rate_1": rate(total),
        "pass_rate_2": rate(total - totals.xfailed),
    }
    if missing:
        document["problems"] = [{"source": p.source, "message": p.message} for p in problems]
    return json.dumps(document, indent=2) + "\n"


def _merged(suites: Iterable[Suite]) -> Iterator[Suite]:
    """Each job of Triton's tutorials skips what another one runs, and a test counts once."""
    copies: dict[tuple[str, Platform], list[Suite]] = defaultdict(list)
    for suite in suites:
        copies[suite.name, suite.platform].append(suite)
    for same in copies.values():
        if len(same) == 1 or not all(suite.names_every_test for suite in same):
            yield from same
            continue
        tests: dict[str, dict[str, Outcome]] = defaultdict(dict)
        results = (result for suite in same for result in suite.results())
        for test, outcome in sorted(results, key=lambda result: WEIGHTS[result[1]]):
            tests[test.scope][test.name] = outcome
        yield Suite(same[0].name, tests=tests)


def _distinct(values: Iterable[str]) -> str:
    return ", ".join(sorted(set(values) - {""}))


# JOINED outputs.exports.__init__: Writes the files that torch-xpu-ops' and Triton's later CI jobs read.


def replaced_files(report: Report, folder: Path) -> list[Path]:
    names = [FILE_NAME, *file_names(report)]
    return [*_earlier_files(folder), *(folder / name for name in names)]


def export(report: Report, folder: Path) -> None:
    """Replace whatever an earlier export left in `folder`."""
    # The lists of passes go first and come last. torch-xpu-ops' check fails a suite that has
    # none, so an export that is cut short cannot pass.
    lists = {FILE_NAME: format_pass_rate(report), **build_ut_logs(report)}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        files: dict[Path, str | None] = {**build_job_files(report, folder)}
        files.update((folder / name, text) for name, text in lists.items())
        for path in (*_earlier_files(folder), *reversed(files)):
            path.unlink(missing_ok=True)
        for path in files:
            path.parent.mkdir(exist_ok=True)
    except OSError as error:
        raise XputriageError(
            f"{error.filename or folder}: cannot be replaced ({error.strerror}). "
            "Export to a folder that can be written."
        ) from error
    for path, text in files.items():
        if text is not None:
            write_text(path, text)


def _earlier_files(folder: Path) -> list[Path]:
    """Their later steps and their bot would mix the lists in an attempt's folder with ours."""
    places = list_export_folders(folder) if folder.is_dir() else []
    lists = [place / name for place in places for name in earlier_files(place)]
    return lists + [path for place in places for path in earlier_files_job_folders(place)]
