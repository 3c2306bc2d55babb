"""Gives each cause the commits between its last good run and its first bad one, ready to search."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from xputriage.history.causes import format_run, shorten_version
from xputriage.model.causes import Group
from xputriage.model.history import CauseHistory, CommitRange
from xputriage.model.report import Report
from xputriage.options import COMMIT_SUFFIX, Options
from xputriage.projects.conventions import (
    BISECT_WORKFLOW,
    OWN_REPOSITORIES,
    REPOSITORIES,
    VERSION_FILES,
)
from xputriage.reproduce import shells
from xputriage.reproduce.commands import Commands
from xputriage.util.text import fit_on_line

# JOINED history.ranges: Gives each cause the commits between its last good run and its first bad one, ready to search.

_MOST_PATHS = 3
# They come from files that a job wrote, and go into links and commands.
_REVISION = re.compile(r"\w[\w.-]{0,99}", re.A)
_OWNER_AND_NAME = re.compile(r"\w[\w-]*/\w[\w.-]*", re.A)
# The workflow hands its test command to `eval`, and pastes it into scripts.
_PLAIN_WORD = re.compile(r"[\w./:=-]+", re.A)


def add_commit_ranges(
    report: Report, paths: Sequence[str | Path], options: Options, commands: Commands
) -> Report:
    if report.history is None:
        return report
    shell = options.shell or shells.default_shell()
    causes = dict(report.history.causes)
    # `run` and wildcards name every file of a folder.
    if len(paths) > _MOST_PATHS and len(folders := {Path(path).parent for path in paths}) == 1:
        paths = list(folders)

    def line(program: str, *words: object) -> str:
        return " ".join([program, *(shells.quote(str(word), shell) for word in words)])

    for group in (group for group in report.groups if group.id in causes):
        project, ranges = report.get_suite(group.example).project, []
        for name, good, bad in _moves(causes[group.id]):
            repository = name or OWN_REPOSITORIES.get(project, "")
            words = [*paths, "--root", options.root or ".", "--group", group.id]
            words += ["--repo", f"path/to/{name.rpartition('/')[2]}"] if name else []
            command = line("xputriage bisect commits", *words, "--good", good, "--bad", bad)
            # It runs only pytest's tests.
            command *= group.example.suite_key in commands.runners
            ranges.append(CommitRange(repository, good, bad, _link(repository, good, bad), command))
        inputs = _workflow_inputs(group, ranges, commands)
        fields = (word for name, value in inputs.items() for word in ("-f", f"{name}={value}"))
        start = f"gh workflow run {BISECT_WORKFLOW['file']} -R {BISECT_WORKFLOW['repository']}"
        causes[group.id] = replace(
            causes[group.id],
            ranges=tuple(ranges),
            workflow_inputs=inputs,
            workflow_command=line(start, *fields) if inputs else "",
        )
    return replace(report, history=replace(report.history, causes=causes))


def _moves(past: CauseHistory) -> list[tuple[str, str, str]]:
    """Return each repository that moved, and its two commits. The run's own has no name."""
    if past.last_good is None:
        return []
    moves = [("", past.last_good.commit, (past.returned or past.first_seen).commit)]
    moves += [
        (change.component.removesuffix(COMMIT_SUFFIX), change.before, change.after)
        for change in past.changes
        # Triton's `tests_commit` is of the same repository as its own.
        if change.component.endswith(COMMIT_SUFFIX)
        and change.component not in VERSION_FILES.values()
    ]
    return [m for m in moves if m[1] != m[2] and all(map(_REVISION.fullmatch, m[1:]))]


def _on_github(repository: str) -> str:
    return repository if _OWNER_AND_NAME.fullmatch(repository) else REPOSITORIES.get(repository, "")


def _link(repository: str, good: str, bad: str) -> str:
    place = _on_github(repository)
    return place and f"https://github.com/{place}/compare/{good}...{bad}"


def _workflow_inputs(
    group: Group, ranges: Sequence[CommitRange], commands: Commands
) -> dict[str, str]:
    failure, names = group.example, BISECT_WORKFLOW["names"]
    spans = [
        f"{names[on]}={r.good}/{r.bad}" for r in ranges if (on := _on_github(r.repository)) in names
    ]
    if not spans or failure.suite_key not in commands.runners or not failure.test.file:
        return {}
    call = commands.start(failure.suite_key, failure.test.file, failure.environment)
    words = [f"{name}={value}" for name, value in call.environment.items()]
    words += ["python", *call.arguments]
    words += commands.runners[failure.suite_key].select(failure.test, call.folder)
    check = BISECT_WORKFLOW["checks"].get(call.folder)
    if not (check and all(map(_PLAIN_WORD.fullmatch, words))):
        return {}
    return {
        "search_commits": ",".join(spans),
        "search_check": check,
        "search_case": " ".join(words),
    }


# JOINED history.first_step: Leads each cause's advice with what changed since its tests last passed.

_MOST_CHANGES = 4


def add_history_steps(report: Report) -> Report:
    """The step that an earlier triage put first is replaced, or dropped with its history."""
    pasts = report.history.causes if report.history else {}
    groups = (
        g.replace_history_step(_step(pasts[g.id]) if g.id in pasts else "") for g in report.groups
    )
    return replace(report, groups=tuple(groups))


def _step(past: CauseHistory) -> str:
    good, bad = past.last_good, past.returned or past.first_seen
    if good is None:
        return ""
    changes = {change.component: (change.before, change.after) for change in past.changes}
    if good.commit and bad.commit and good.commit != bad.commit:
        changes.setdefault("commit", (good.commit, bad.commit))
    if not changes:
        if not (good.commit and bad.commit):
            return ""
        return (
            f"The same commit passed in {format_run(good)}, and no recorded version changed. "
            "Rerun it first, on another runner if you can."
        )
    listed = [
        f"{fit_on_line(name, 40)} {shorten_version(before)} -> {shorten_version(after)}"
        for name, (before, after) in changes.items()
    ]
    if len(listed) > _MOST_CHANGES:
        listed[_MOST_CHANGES:] = [f"and {len(listed) - _MOST_CHANGES} more"]
    undo = "that change undone" if len(changes) == 1 else "one change undone at a time"
    return (
        f"Start with what changed after run {good.number}, the last good one: {', '.join(listed)}. "
        f"Run a failing test with {undo}."
    )
