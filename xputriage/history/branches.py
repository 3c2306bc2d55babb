"""Which recorded runs are the past of a run, among those of all projects and branches."""

import re
import subprocess
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from pathlib import Path

from xputriage.history.database import HistoryError
from xputriage.history.store import ResultRow
from xputriage.model.history import BranchRef
from xputriage.util.addresses import Location
from xputriage.util.text import fit_on_line

# JOINED history.lines: Which recorded runs are the past of a run, among those of all projects and branches.

_MOST_NAMED = 8


def seen_by(run: int, rows: Sequence[ResultRow]) -> list[ResultRow]:
    """Return the run's own results, and those that it is to be compared with.

    A pull request does not see its own earlier pushes. Between the nights of its base, a test that
    it breaks would seem to flip.
    """
    line = next(row.line for row in rows if row.run.number == run)
    past = {row.id for row in filter_by_branch(rows, line)}
    return [row for row in rows if row.id in past or row.run.number == run]


def filter_by_branch(rows: Sequence[ResultRow], line: BranchRef) -> list[ResultRow]:
    """Return the results that a run on this line builds on. None is of a pull request."""
    named = projects_of(rows)
    project = line.project or (named[0] if len(named) == 1 else "")
    return of_branch(_of_project(rows, project), line.base or line.branch)


def doubt_about(run: int, rows: Sequence[ResultRow], line: BranchRef) -> str:
    """Tell of a name that is missing, or may be wrong: the run's suites have a past elsewhere."""
    if not line.project and len(named := projects_of(rows)) > 1:
        return (
            f"this run names no project, so it counts for each of {format_names(named)}. "
            "Give --history-project."
        )
    if any(row.run.number != run for row in seen_by(run, rows)):
        return ""
    suites = {row.suite for row in rows if row.run.number == run}
    alike = [row for row in rows if row.suite in suites and row.run.number != run]
    if branches := branches_of([r for r in _of_project(alike, line.project) if not r.line.base]):
        return (
            f"its earlier runs of these suites are on other branches: {format_names(branches)}. "
            "To compare with one, give --base-branch."
        )
    if projects := [name for name in projects_of(alike) if name != line.project]:
        return (
            f"its earlier runs of these suites are of other projects: {format_names(projects)}. "
            "If this run is of one of them, give --history-project."
        )
    return ""


def of_branch(rows: Sequence[ResultRow], branch: str) -> list[ResultRow]:
    """Until a branch has a run of a suite, the main branch's runs of it stand in."""
    wanted, begun, found = BranchRef(branch=branch), set(), []
    for row in rows:
        if is_own := wanted.may_be(row.line):
            begun.add(row.suite)
        if is_own or (row.line.is_main and row.suite not in begun):
            found.append(row)
    return found


def projects_of(rows: Iterable[ResultRow]) -> list[str]:
    return sorted({row.line.project for row in rows} - {""})


def _of_project(rows: Iterable[ResultRow], project: str) -> list[ResultRow]:
    return [row for row in rows if row.line.project in ("", project)]


def select_project(
    location: Location, rows: Sequence[ResultRow], stated: str, nearby: Callable[[], str]
) -> list[ResultRow]:
    """Return the runs of the project that was stated, or that we are in, or of the only one."""
    named = projects_of(rows)
    if stated and named and stated not in named:
        raise HistoryError(
            location,
            f"has no run of '{fit_on_line(stated, 60)}'. Its projects: {format_names(named)}.",
        )
    if len(named) < 2:
        return list(rows)
    if (project := stated or nearby()) not in named:
        raise HistoryError(
            location,
            f"holds several projects: {format_names(named)}. Name one with --history-project.",
        )
    return _of_project(rows, project)


def one_branch(
    location: Location, rows: Sequence[ResultRow], stated: str = ""
) -> tuple[str, list[ResultRow]]:
    """Return the branch that was stated, or the main one, or else the latest, and its runs."""
    branches = branches_of(rows)
    if stated and stated not in branches and not BranchRef(branch=stated).is_main:
        known = format_names(branches) or "none"
        raise HistoryError(
            location, f"has no run on '{fit_on_line(stated, 60)}'. Its branches: {known}."
        )
    if not stated and rows:
        stated = max(reversed(rows), key=lambda r: (r.line.is_main, not r.line.base)).line.branch
    if any(BranchRef(branch=stated).may_be(row.line) for row in rows):
        return stated, of_branch(rows, stated)
    # A pull request's pushes, alone.
    return stated, [row for row in rows if row.line.branch == stated]


def branches_of(rows: Sequence[ResultRow]) -> list[str]:
    """Those with the latest runs first, and pull requests last."""
    lines = sorted(dict.fromkeys(row.line for row in reversed(rows)), key=lambda x: bool(x.base))
    return list(dict.fromkeys(line.branch for line in lines if line.branch))


def format_names(names: Sequence[str]) -> str:
    rest = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(fit_on_line(name, 60) for name in names[:_MOST_NAMED]) + rest


# JOINED history.checkout: The project and branch of a git checkout.

_SECONDS = 10
_MOST_FILES = 20


def detect_checkout_branch(folder: Path) -> BranchRef:
    """A fork's clone counts as the project that it calls `upstream`."""
    urls = (_git(folder, "config", f"remote.{name}.url") for name in ("upstream", "origin"))
    # Only the end of a remote's path is kept: the address may hold a token.
    found = re.search(
        r"^[^/\\.].*[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/*$", next(filter(None, urls), "")
    )
    branch = _git(folder, "symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/")
    return BranchRef(found[1].lower() if found else "", branch)


def find_commit(folder: Path) -> str:
    """Return nothing outside a checkout."""
    return _git(folder, "rev-parse", "HEAD")


def tracks_any(folder: Path, files: Iterable[str]) -> bool:
    """Whether the checkout has one of these files, whichever folder their paths start in."""
    patterns = [f":(top,glob)**/{file}" for file in islice(files, _MOST_FILES)]
    return bool(patterns and _git(folder, "ls-files", "--", *patterns))


def _git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", "-C", str(folder), *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            check=True,
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return ""
    return done.stdout.decode(errors="replace").strip()
