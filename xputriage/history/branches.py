"""Projects and branches: which of a history's runs are a run's past, and what a checkout is on."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path

from xputriage.history.database import HistoryError
from xputriage.history.store import ResultRow
from xputriage.model.history import BranchRef
from xputriage.util.addresses import Location
from xputriage.util.git import query_git
from xputriage.util.text import fit_on_line

_MAX_NAMES = 8
_MAX_FILES = 20
# `OWNER/NAME` at the end of a remote's address, unless that is a local path. The rest of the
# address may hold a token.
_REMOTE_PROJECT = re.compile(r"[^/\\.].*[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/*$")


def select_comparable_results(rows: Sequence[ResultRow], run: int) -> list[ResultRow]:
    """Return the run's own results, and those that it is to be compared with.

    A pull request does not see its own earlier pushes. Between the nights of its base, a test that
    it breaks would seem to flip.
    """
    branch_ref = next(row.branch_ref for row in rows if row.run.number == run)
    past_ids = {row.id for row in filter_by_branch(rows, branch_ref)}
    return [row for row in rows if row.id in past_ids or row.run.number == run]


def filter_by_branch(rows: Sequence[ResultRow], branch_ref: BranchRef) -> list[ResultRow]:
    """Return the results that a run on this branch builds on. None is of a pull request."""
    project = branch_ref.project
    projects = list_projects(rows)
    if not project and len(projects) == 1:
        project = projects[0]
    return _follow_branch(_filter_by_project(rows, project), branch_ref.base or branch_ref.branch)


def _filter_by_project(rows: Iterable[ResultRow], project: str) -> list[ResultRow]:
    """A run that names no project counts for every project."""
    return [row for row in rows if row.branch_ref.project in ("", project)]


def _follow_branch(rows: Sequence[ResultRow], branch: str) -> list[ResultRow]:
    """Return a branch's results. Until it has a run of a suite, the main branch's stand in."""
    wanted = BranchRef(branch=branch)
    suites_on_branch = set()
    selected = []
    for row in rows:
        if wanted.may_be(row.branch_ref):
            suites_on_branch.add(row.suite)
            selected.append(row)
        elif row.branch_ref.is_main and row.suite not in suites_on_branch:
            selected.append(row)
    return selected


def explain_missing_past(rows: Sequence[ResultRow], run: int, branch_ref: BranchRef) -> str:
    """Return a warning if the run's project or branch is missing or seems wrong."""
    projects = list_projects(rows)
    if not branch_ref.project and len(projects) > 1:
        return (
            f"this run names no project, so it counts for each of {format_names(projects)}. "
            "Give --history-project."
        )
    if any(row.run.number != run for row in select_comparable_results(rows, run)):
        return ""

    suites = {row.suite for row in rows if row.run.number == run}
    same_suites = [row for row in rows if row.suite in suites and row.run.number != run]
    same_project = _filter_by_project(same_suites, branch_ref.project)
    branches = list_branches([row for row in same_project if not row.branch_ref.base])
    if branches:
        return (
            f"its earlier runs of these suites are on other branches: {format_names(branches)}. "
            "To compare with one, give --base-branch."
        )
    others = [name for name in list_projects(same_suites) if name != branch_ref.project]
    if others:
        return (
            f"its earlier runs of these suites are of other projects: {format_names(others)}. "
            "If this run is of one of them, give --history-project."
        )
    return ""


def select_project(
    location: Location, rows: Sequence[ResultRow], project: str, detect_project: Callable[[], str]
) -> list[ResultRow]:
    """Return the results of the given project, or of the only one, or of the one detected."""
    projects = list_projects(rows)
    if project and projects and project not in projects:
        raise HistoryError(
            location,
            f"has no run of '{fit_on_line(project, 60)}'. Its projects: {format_names(projects)}.",
        )
    if len(projects) < 2:
        return list(rows)
    project = project or detect_project()
    if project not in projects:
        raise HistoryError(
            location,
            f"holds several projects: {format_names(projects)}. Name one with --history-project.",
        )
    return _filter_by_project(rows, project)


def select_branch(
    location: Location, rows: Sequence[ResultRow], branch: str
) -> tuple[str, list[ResultRow]]:
    """Return the given branch, or the main one, or else the latest, and its results."""
    branches = list_branches(rows)
    if branch and branch not in branches and not BranchRef(branch=branch).is_main:
        names = format_names(branches) or "none"
        raise HistoryError(
            location, f"has no run on '{fit_on_line(branch, 60)}'. Its branches: {names}."
        )
    if not branch and rows:
        newest_first = [row.branch_ref for row in reversed(rows)]
        branch = max(newest_first, key=lambda ref: (ref.is_main, not ref.base)).branch
    wanted = BranchRef(branch=branch)
    if any(wanted.may_be(row.branch_ref) for row in rows):
        return branch, _follow_branch(rows, branch)
    # It is a pull request, whose pushes are listed alone.
    return branch, [row for row in rows if row.branch_ref.branch == branch]


def list_projects(rows: Iterable[ResultRow]) -> list[str]:
    """Return the projects that these results name, sorted."""
    return sorted({row.branch_ref.project for row in rows} - {""})


def list_branches(rows: Sequence[ResultRow]) -> list[str]:
    """Return the branches that these results name: the latest first, and pull requests last."""
    newest_first = dict.fromkeys(row.branch_ref for row in reversed(rows))
    refs = sorted(newest_first, key=lambda ref: bool(ref.base))
    return list(dict.fromkeys(ref.branch for ref in refs if ref.branch))


def format_names(names: Sequence[str]) -> str:
    """List the first few projects or branches on one line."""
    text = ", ".join(fit_on_line(name, 60) for name in names[:_MAX_NAMES])
    if len(names) > _MAX_NAMES:
        text += f" and {len(names) - _MAX_NAMES:,} more"
    return text


def detect_checkout_branch(folder: Path) -> BranchRef:
    """Return a checkout's project and branch. A fork's clone counts as its `upstream` remote."""
    url = query_git(folder, "config", "remote.upstream.url")
    if not url:
        url = query_git(folder, "config", "remote.origin.url")
    project = ""
    match = _REMOTE_PROJECT.match(url)
    if match:
        project = match[1].lower()
    head = query_git(folder, "symbolic-ref", "--quiet", "HEAD")
    return BranchRef(project, head.removeprefix("refs/heads/"))


def find_commit(folder: Path) -> str:
    """Return the commit that a checkout is at, or nothing outside one."""
    return query_git(folder, "rev-parse", "HEAD")


def has_tracked_file(folder: Path, files: Iterable[str]) -> bool:
    """Return whether the checkout has one of these files, whichever folder their paths start in."""
    patterns = [f":(top,glob)**/{file}" for file in islice(files, _MAX_FILES)]
    return bool(patterns and query_git(folder, "ls-files", "--", *patterns))
