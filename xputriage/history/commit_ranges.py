"""Tells what changed between a cause's last good run and its first bad one.

Each cause gets its ranges of commits, with a link and a command to search them, and a first step
in its advice.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from xputriage.history.causes import format_change, format_run
from xputriage.model.causes import Failure
from xputriage.model.history import CauseHistory, CommitRange, VersionChange
from xputriage.model.report import Report
from xputriage.options import COMMIT_SUFFIX, Options
from xputriage.projects.facts import BISECT_WORKFLOW, OWN_REPOSITORIES, REPOSITORIES, VERSION_FILES
from xputriage.reproduce import shells
from xputriage.reproduce.commands import Commands

_MAX_PATHS = 3
_MAX_CHANGES = 4
# These come from files that a job wrote, and go into links and commands.
_REVISION = re.compile(r"\w[\w.-]{0,99}", re.ASCII)
_OWNER_AND_NAME = re.compile(r"\w[\w-]*/\w[\w.-]*", re.ASCII)
# The workflow hands its test command to `eval`, and pastes it into scripts.
_PLAIN_WORD = re.compile(r"[\w./:=-]+", re.ASCII)


def add_commit_ranges(
    report: Report, paths: Sequence[str | Path], options: Options, commands: Commands
) -> Report:
    """Give each cause's history its ranges of commits, and the commands that search them."""
    if report.history is None:
        return report
    shell = options.shell or shells.get_default_shell()
    paths = _shorten_paths(paths)

    def format_command(program: str, words: Sequence[object]) -> str:
        return " ".join([program, *(shells.quote(str(word), shell) for word in words)])

    histories = dict(report.history.causes)
    for group in report.groups:
        if group.id not in histories:
            continue
        own_repository = OWN_REPOSITORIES.get(report.get_suite(group.example).project, "")
        ranges = []
        for name, good, bad in _list_moved_repositories(histories[group.id]):
            repository = name or own_repository
            command = ""
            # `bisect` runs only pytest's tests.
            if group.example.suite_key in commands.runners:
                words = [*paths, "--root", options.root or ".", "--group", group.id]
                if name:
                    words += ["--repo", f"path/to/{name.rpartition('/')[2]}"]
                words += ["--good", good, "--bad", bad]
                command = format_command("xputriage bisect commits", words)
            link = _make_compare_link(repository, good, bad)
            ranges.append(CommitRange(repository, good, bad, link, command))

        inputs = _build_workflow_inputs(group.example, ranges, commands)
        workflow_command = ""
        if inputs:
            program = (
                f"gh workflow run {BISECT_WORKFLOW['file']} -R {BISECT_WORKFLOW['repository']}"
            )
            fields = []
            for name, value in inputs.items():
                fields += ["-f", f"{name}={value}"]
            workflow_command = format_command(program, fields)
        histories[group.id] = replace(
            histories[group.id],
            ranges=tuple(ranges),
            workflow_inputs=inputs,
            workflow_command=workflow_command,
        )
    return replace(report, history=replace(report.history, causes=histories))


def _shorten_paths(paths: Sequence[str | Path]) -> Sequence[str | Path]:
    """Return the folder instead of many files in it, as `run` and wildcards give them."""
    folders = {Path(path).parent for path in paths}
    if len(paths) > _MAX_PATHS and len(folders) == 1:
        return list(folders)
    return paths


def _list_moved_repositories(history: CauseHistory) -> list[tuple[str, str, str]]:
    """Return each repository that moved, with its good and bad commit. The run's own is unnamed."""
    if history.last_good is None:
        return []
    first_bad = history.returned or history.first_seen
    candidates = [("", history.last_good.commit, first_bad.commit)]
    for change in history.changes:
        component = change.component
        # Triton's `tests_commit` is of the same repository as its own.
        if component.endswith(COMMIT_SUFFIX) and component not in VERSION_FILES.values():
            candidates.append((component.removesuffix(COMMIT_SUFFIX), change.before, change.after))
    return [
        (name, good, bad)
        for name, good, bad in candidates
        if good != bad and _REVISION.fullmatch(good) and _REVISION.fullmatch(bad)
    ]


def _get_github_name(repository: str) -> str:
    """Return `OWNER/NAME`, or nothing for a repository that is not known."""
    if _OWNER_AND_NAME.fullmatch(repository):
        return repository
    return REPOSITORIES.get(repository, "")


def _make_compare_link(repository: str, good: str, bad: str) -> str:
    github_name = _get_github_name(repository)
    if not github_name:
        return ""
    return f"https://github.com/{github_name}/compare/{good}...{bad}"


def _build_workflow_inputs(
    failure: Failure, ranges: Sequence[CommitRange], commands: Commands
) -> dict[str, str]:
    """Return the inputs of torch-xpu-ops' bisect workflow, if it can run this test."""
    searches = []
    for commit_range in ranges:
        name = BISECT_WORKFLOW["names"].get(_get_github_name(commit_range.repository))
        if name:
            searches.append(f"{name}={commit_range.good}/{commit_range.bad}")
    if not searches or failure.suite_key not in commands.runners or not failure.test.file:
        return {}
    call = commands.build_for_failure(failure)
    words = [f"{variable}={value}" for variable, value in call.environment.items()]
    words += [call.program, *call.arguments]
    words += commands.runners[failure.suite_key].select(failure.test, call.folder)
    check = BISECT_WORKFLOW["checks"].get(call.folder)
    if not (check and all(map(_PLAIN_WORD.fullmatch, words))):
        return {}
    return {
        "search_commits": ",".join(searches),
        "search_check": check,
        "search_case": " ".join(words),
    }


def add_history_steps(report: Report) -> Report:
    """Lead each cause's advice with what changed since its tests last passed.

    The step that an earlier triage put first is replaced, or dropped with its history.
    """
    groups = []
    for group in report.groups:
        step = ""
        if report.history and group.id in report.history.causes:
            step = _suggest_first_step(report.history.causes[group.id])
        groups.append(group.replace_history_step(step))
    return replace(report, groups=tuple(groups))


def _suggest_first_step(history: CauseHistory) -> str:
    good = history.last_good
    if good is None:
        return ""
    bad = history.returned or history.first_seen
    has_commits = bool(good.commit and bad.commit)
    changes = list(history.changes)
    if has_commits and good.commit != bad.commit:
        changes.append(VersionChange("commit", good.commit, bad.commit))
    if not changes:
        if not has_commits:
            return ""
        return (
            f"The same commit passed in {format_run(good)}, and no recorded version changed. "
            "Rerun it first, on another runner if you can."
        )
    listed = ", ".join(map(format_change, changes[:_MAX_CHANGES]))
    if len(changes) > _MAX_CHANGES:
        listed += f", and {len(changes) - _MAX_CHANGES} more"
    experiment = "that change undone"
    if len(changes) > 1:
        experiment = "one change undone at a time"
    return (
        f"Start with what changed after run {good.number}, the last good one: {listed}. "
        f"Run a failing test with {experiment}."
    )
