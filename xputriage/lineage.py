"""Finds the project and the branch under which a history keeps a run."""

from pathlib import Path

from xputriage.github.branches import detect_job_branch
from xputriage.history.checkout import detect_checkout_branch, tracks_any
from xputriage.model.history import BranchRef
from xputriage.model.ids import get_file
from xputriage.model.report import Report
from xputriage.settings import Options


def detect_branch(options: Options, report: Report | None = None) -> BranchRef:
    """What is stated wins over a saved report, that over the job, and that over the checkout."""
    found = report.history.line if report and report.history else BranchRef()
    if found == BranchRef():
        found = detect_job_branch()
    if found == BranchRef() and (options.root or not report or _may_have_run_here(report)):
        found = detect_checkout_branch(options.root or Path())
    return found.override(options.history_project, options.branch, options.base_branch)


def _may_have_run_here(report: Report) -> bool:
    """The current folder may be the checkout of something else."""
    files = {get_file(scope) for suite in report.suites for scope in suite.tests} - {""}
    return not files or tracks_any(Path(), sorted(files))
