"""Finds the project and the branch under which a history keeps a run."""

from pathlib import Path

from xputriage.github.branches import line_of_job
from xputriage.history.checkout import line_of_checkout, tracks_any
from xputriage.model.history import Line
from xputriage.model.ids import file_of
from xputriage.model.report import Report
from xputriage.settings import Options


def line_of(options: Options, report: Report | None = None) -> Line:
    """What is stated wins over a saved report, that over the job, and that over the checkout."""
    found = report.history.line if report and report.history else Line()
    if found == Line():
        found = line_of_job()
    if found == Line() and (options.root or not report or _may_have_run_here(report)):
        found = line_of_checkout(options.root or Path())
    return found.stating(options.history_project, options.branch, options.base_branch)


def _may_have_run_here(report: Report) -> bool:
    """The current folder may be the checkout of something else."""
    files = {file_of(scope) for suite in report.suites for scope in suite.tests} - {""}
    return not files or tracks_any(Path(), sorted(files))
