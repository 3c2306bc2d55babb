"""The new failures of each of torch-xpu-ops' jobs, in the folder where its summary looks."""

from collections import defaultdict
from pathlib import Path

from xputriage.model.report import Report
from xputriage.outputs.exports import ut_logs
from xputriage.projects.attempts import parse_attempts
from xputriage.projects.facts import UT_JOBS, UT_SUITES


def places(folder: Path) -> list[Path]:
    """Return the folder and those of the attempts in it. The latest is last, as for `sort -V`."""
    numbered = [
        (found[0].number, path)
        for path in folder.iterdir()
        if (found := parse_attempts(path.name)) and path.is_dir() and not path.is_symlink()
    ]
    return [folder, *(place for _, path in sorted(numbered) for place in places(path))]


def files(report: Report, folder: Path) -> dict[Path, str]:
    """A job reads only the lists of its own suites, so any other failure goes into those too."""
    rows = ut_logs.new_rows(report)
    present = {suite.name for suite in report.suites} | {p.suite for p in report.problems}
    lines: dict[Path, dict[str, None]] = defaultdict(dict)
    for place in dict.fromkeys([folder, places(folder)[-1]]):
        for row in rows:
            own = [row.suite] if row.suite in UT_SUITES else sorted(present & UT_SUITES)
            paths = [_path(place, suite, suite) for suite in own]
            for job, suites in UT_JOBS.items():
                if (place / job).is_dir():
                    paths.append(_path(place, job, row.suite if row.suite in suites else suites[0]))
            for path in paths:
                lines[path][",".join(row.cells())] = None
    return {path: "".join(f"{line}\n" for line in listed) for path, listed in lines.items()}


def earlier_files(place: Path) -> list[Path]:
    jobs = {suite: [suite] for suite in UT_SUITES} | UT_JOBS
    paths = (_path(place, job, suite) for job, suites in jobs.items() for suite in suites)
    return [path for path in paths if path.is_file()]


def _path(place: Path, job: str, suite: str) -> Path:
    return place / job / f"failures_{suite}_filtered.log"
