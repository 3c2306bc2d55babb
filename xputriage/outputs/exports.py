"""Writes the files that torch-xpu-ops' and Triton's later CI jobs read.

For torch-xpu-ops these are three logs for each suite, two tables of failures for its bot, and each
job's new failures in that job's folder. For Triton it is the pass rate.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, filterfalse
from pathlib import Path
from typing import NamedTuple

from xputriage.errors import XputriageError
from xputriage.known_failures.formats.cases_block import format_case_line
from xputriage.model.causes import Failure
from xputriage.model.ids import NodeId
from xputriage.model.problems import Problem
from xputriage.model.report import MISSING_RESULTS, Report
from xputriage.model.results import PASSING, Suite, Totals
from xputriage.outputs.flat_fields import list_problems
from xputriage.outputs.pass_rate import format_pass_rate
from xputriage.projects.facts import UT_JOBS, UT_SUITES, parse_attempts
from xputriage.util.files import open_atomically
from xputriage.util.text import fit_on_line, make_printable

_PASS_RATE = "pass_rate.json"
_FAILURE_TABLE = "ut_failure_list.csv"
_NEW_FAILURE_TABLE = "new_ut_failure_list.csv"
_LOG_KINDS = ("passed", "category", "failures")
_LOG_NAME = re.compile(rf"(?:{'|'.join(_LOG_KINDS)})_(.+)\.log")
_NOT_IN_FILE_NAMES = re.compile(r"[^A-Za-z0-9_.-]")
# Their bot drops a row that holds `---`.
_DASHES = re.compile("-{3,}")
_VISIBLE_ASCII = bytes(range(33, 127))
_MARKUP = re.compile(r"[<>\[\]@#*&~\\]|://|www\.")


class _FailureRecord(NamedTuple):
    """A failure, or a piece of missing data, in the terms of torch-xpu-ops' tables."""

    suite: str
    classname: str
    name: str
    outcome: str
    message: str
    source: str

    @property
    def case_line(self) -> str:
        return ",".join(map(_flatten, (self.suite, self.classname, self.name)))

    @property
    def name_cells(self) -> tuple[str, str, str]:
        """The test's names for their summary, which splits at commas and finds a row by name."""
        suite, classname, name = (
            _DASHES.sub("--", _flatten(text)) for text in (self.suite, self.classname, self.name)
        )
        return suite.replace(",", ";"), classname.replace(",", ";"), name or "unnamed"

    @property
    def table_row(self) -> str:
        """The row for their bot, which splits it at `|` and posts it as Markdown."""
        message = _DASHES.sub("--", fit_on_line(self.message)).replace("|", "/").replace("`", "'")
        if _MARKUP.search(message):
            message = f"`{message}`"
        cells = (*self.name_cells, self.outcome, message or "no message", self.source)
        return f"| {' | '.join(cells)} |"


def export(report: Report, folder: Path) -> None:
    """Write the files, in place of whatever an earlier export left in `folder`."""
    texts = {_PASS_RATE: [format_pass_rate(report)], **build_ut_logs(report)}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        files: dict[Path, list[str] | None] = {**build_job_files(report, folder)}
        files.update((folder / name, text) for name, text in texts.items())
        # The logs of passes are removed first and written last. torch-xpu-ops' check fails a
        # suite that has none, so an export that is cut short cannot pass.
        for path in (*_find_earlier_files(folder), *reversed(files)):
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
            with open_atomically(path) as out:
                out.writelines(text)


def list_replaced_files(report: Report, folder: Path) -> list[Path]:
    """Return the files in `folder` that an export would remove or overwrite."""
    stems = _assign_stems(_list_suite_names(report)).values()
    names = [_PASS_RATE, *_list_ut_file_names(stems)]
    return [*_find_earlier_files(folder), *(folder / name for name in names)]


def build_ut_logs(report: Report) -> dict[str, list[str] | None]:
    """Return each file's text in pieces, or None if it must not exist. Logs of passes come last."""
    new_records = _list_new_records(report)
    known = (failure for failure in report.failures() if failure.status == "known")
    records = new_records + [_record_failure(report, failure) for failure in known]
    problem_count = len(list_problems(report))
    stems = _assign_stems(_list_suite_names(report))

    failures: dict[str, list[str]] = defaultdict(list)
    for record in records:
        failures[stems[record.suite]].append(record.case_line)
    totals: dict[str, list[str]] = defaultdict(list)
    suites: dict[str, list[Suite]] = defaultdict(list)
    for name, stem in stems.items():
        namesakes = [suite for suite in report.suites if suite.name == name]
        totals[stem].append(_format_totals(name, namesakes, problem_count))
        suites[stem] += namesakes

    rows = [record.table_row for record in records]
    texts = {
        _FAILURE_TABLE: _end_lines(rows),
        _NEW_FAILURE_TABLE: _end_lines(rows[: len(new_records)]) or None,
    }
    for kind, lines in (("failures", failures), ("category", totals)):
        for stem in sorted(suites):
            texts[f"{kind}_{stem}.log"] = _end_lines(lines[stem]) or None
    failing_names = _index_by_start(chain.from_iterable(failures.values()))
    for stem in sorted(suites):
        texts[f"passed_{stem}.log"] = list(_format_passes(suites[stem], failing_names)) or None
    return texts


def build_job_files(report: Report, folder: Path) -> dict[Path, list[str]]:
    """Return each job's list of new failures, in `folder` and in its latest attempt's folder."""
    records = _list_new_records(report)
    names = {suite.name for suite in report.suites} | {problem.suite for problem in report.problems}
    ut_suites = sorted(names & UT_SUITES)
    latest_attempt = _list_attempt_folders(folder)[-1]
    lines: dict[Path, list[str]] = defaultdict(list)
    for parent in dict.fromkeys([folder, latest_attempt]):
        jobs = [job for job in UT_JOBS if (parent / job).is_dir()]
        for record in records:
            for job, suite in _choose_job_lists(record.suite, ut_suites, jobs):
                lines[_get_job_file(parent, job, suite)].append(",".join(record.name_cells))
    return {path: _end_lines(file_lines) for path, file_lines in lines.items()}


def _choose_job_lists(
    failing_suite: str, ut_suites: Sequence[str], jobs: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """Yield the job and suite of each list that must hold a failure.

    A job reads only the lists of its own suites, so a failure of any other goes into those too.
    """
    if failing_suite in UT_SUITES:
        yield failing_suite, failing_suite
    else:
        for suite in ut_suites:
            yield suite, suite
    for job in jobs:
        if failing_suite in UT_JOBS[job]:
            yield job, failing_suite
        else:
            yield job, UT_JOBS[job][0]


def _get_job_file(parent: Path, job: str, suite: str) -> Path:
    return parent / job / f"failures_{suite}_filtered.log"


def _list_new_records(report: Report) -> list[_FailureRecord]:
    """Return the missing data, then the failures that nothing excuses."""
    records = []
    # Missing data belongs to no one suite, so it fails them all.
    for suite in _list_suite_names(report):
        records += [_record_problem(suite, problem) for problem in list_problems(report)]
    for failure in report.failures():
        if failure.status != "known":
            records.append(_record_failure(report, failure))
    return records


def _record_problem(suite: str, problem: Problem) -> _FailureRecord:
    name = _flatten(problem.source).replace("|", "/") or "run"
    return _FailureRecord(suite, MISSING_RESULTS, name, "error", problem.message, "xputriage")


def _record_failure(report: Report, failure: Failure) -> _FailureRecord:
    suite = report.get_suite(failure)
    classname, name = suite.get_junit_names(failure.test)
    # The end of the name allows for `.xml.gz`.
    source = "XML" if ".xml" in failure.source.lower()[-7:] else "Log"
    message = failure.evidence or failure.message
    return _FailureRecord(suite.name, classname, name, failure.outcome, message, source)


def _format_passes(suites: Iterable[Suite], failing: Mapping[str, list[str]]) -> Iterator[str]:
    """Yield in pieces the line of each test that passed, once, unless a failure has it too."""
    taken: dict[str, set[str]] = {}
    for suite in suites:
        for scope in suite.tests:
            for start, names in _index_passes(suite, scope).items():
                if start not in taken:
                    taken[start] = set(failing.get(start, ()))
                fresh = list(filterfalse(taken[start].__contains__, names))
                taken[start].update(fresh)
                if fresh:
                    yield start + f"\n{start}".join(fresh) + "\n"


def _index_passes(suite: Suite, scope: str) -> Mapping[str, list[str]]:
    """Return the lines of a scope's passes, as `_index_by_start` does."""
    names = [name for name, outcome in suite.tests[scope].items() if outcome in PASSING]
    start = make_printable(format_case_line(suite, NodeId(scope, "_")))[:-1]
    # Most names stand as they are, so the rest of their lines is worked out once.
    if start.count(",") == 2 and _are_plain(names):
        return {start: names}
    lines = (make_printable(format_case_line(suite, NodeId(scope, name))) for name in names)
    return _index_by_start(dict.fromkeys(lines))


def _are_plain(names: list[str]) -> bool:
    """Whether none is empty, or has a space or an unprintable character."""
    # Dropping the usual characters is quicker than asking about each.
    data = "".join(names).encode(errors="surrogatepass").translate(None, _VISIBLE_ASCII)
    others = data.decode(errors="surrogatepass")
    return all(names) and " " not in others and others.isprintable()


def _index_by_start(lines: Iterable[str]) -> Mapping[str, list[str]]:
    """Return the names in these lines by their `suite,classname,`."""
    names = defaultdict(list)
    for line in lines:
        suite, classname, name = line.split(",", 2)
        names[f"{suite},{classname},"].append(name)
    return names


def _format_totals(name: str, suites: Sequence[Suite], problem_count: int) -> str:
    totals = Totals.count(suites)
    return (
        f"Category: {_flatten(name) or 'unknown'}\n"
        f"Test cases: {totals.total + problem_count}\n"
        f"Passed: {totals.passed}\n"
        f"Skipped: {totals.skipped + totals.xfailed}\n"
        f"Failures: {totals.failed}\n"
        f"Errors: {totals.errors + problem_count}"
    )


def _list_suite_names(report: Report) -> list[str]:
    """Return the suites that get logs, those that were expected and are absent included."""
    names = {suite.name for suite in report.suites}
    names.update(failure.suite for failure in report.failures())
    names.update(problem.suite for problem in report.problems if problem.suite)
    return sorted(names) or ["unknown"]


def _assign_stems(suites: Iterable[str]) -> dict[str, str]:
    """Return each suite's part of its file names. Those that clash, on Windows too, share one."""
    by_lowercase: dict[str, str] = {}
    stems = {}
    for suite in suites:
        stem = _make_stem(suite)
        stems[suite] = by_lowercase.setdefault(stem.lower(), stem)
    return stems


def _make_stem(suite: str) -> str:
    return _NOT_IN_FILE_NAMES.sub("_", _flatten(suite))[:100] or "unknown"


def _list_ut_file_names(stems: Iterable[str]) -> list[str]:
    """Return the names of these suites' logs and of the tables. The logs of passes come first."""
    distinct = sorted(set(stems))
    logs = [f"{kind}_{stem}.log" for kind in _LOG_KINDS for stem in distinct]
    return [*logs, _FAILURE_TABLE, _NEW_FAILURE_TABLE]


def _find_earlier_files(folder: Path) -> list[Path]:
    """Return what earlier exports left, also in attempts' folders: their bot would mix it in."""
    if not folder.is_dir():
        return []
    logs = []
    job_files = []
    for parent in _list_attempt_folders(folder):
        stems = filter(None, map(_read_log_stem, parent.iterdir()))
        logs += [parent / name for name in _list_ut_file_names(stems)]
        for job, suites in ({suite: [suite] for suite in UT_SUITES} | UT_JOBS).items():
            job_files += [_get_job_file(parent, job, suite) for suite in suites]
    return logs + [path for path in job_files if path.is_file()]


def _read_log_stem(path: Path) -> str:
    """Return the stem of a log that an export wrote. Other files so named hold other text."""
    match = _LOG_NAME.fullmatch(path.name)
    if not match or not path.is_file():
        return ""
    with path.open(encoding="utf-8", errors="replace") as log:
        line = log.readline(10_000).strip()
    suite = ""
    if line.startswith("Category: "):
        suite = line.removeprefix("Category: ")
    elif line.count(",") >= 2:
        suite = line.partition(",")[0]
    if suite and _make_stem(suite) == match[1]:
        return match[1]
    return ""


def _list_attempt_folders(folder: Path) -> list[Path]:
    """Return the folder and those of the attempts in it. The latest is last, as for `sort -V`."""
    numbered = []
    for path in folder.iterdir():
        attempts = parse_attempts(path.name)
        if attempts and path.is_dir() and not path.is_symlink():
            numbered.append((attempts[0].number, path))
    folders = [folder]
    for _, path in sorted(numbered):
        folders += _list_attempt_folders(path)
    return folders


def _flatten(text: str) -> str:
    return make_printable(" ".join(text.split()))


def _end_lines(lines: Iterable[str]) -> list[str]:
    """Return each of the lines once, with its newline."""
    return [f"{line}\n" for line in dict.fromkeys(lines)]
