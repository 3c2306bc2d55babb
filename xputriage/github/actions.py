"""What a step in GitHub Actions shows and hands on: its summary, annotations, outputs and log."""

import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from functools import partial
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from xputriage.errors import XputriageError
from xputriage.github.context import GitHubContext, is_in_actions
from xputriage.model.causes import Failure, Group
from xputriage.model.ids import ends_in
from xputriage.model.report import Report
from xputriage.outputs import view
from xputriage.outputs.markdown import FILE_LIMIT, Detail, render_within_limit
from xputriage.outputs.markdown_text import (
    escape_fenced,
    format_code,
    format_link,
    format_prose,
    is_verbatim,
    join_blocks,
)
from xputriage.projects.checkout import find_source
from xputriage.util.text import fit_on_line, format_count

if TYPE_CHECKING:
    # It loads requests.
    from xputriage.github.comment import CommentResult

_Item = TypeVar("_Item")

# A step shows ten annotations of each level, and the runner cuts a message at 4,096 UTF-16 units.
_MAX_ANNOTATIONS = 10
_MESSAGE_LIMIT = 4096
_DATA_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _DATA_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
_FORK_WARNING = "These results come from a fork's code. Read a command before you run it."


def publish_step(
    report: Report, context: GitHubContext, key: str, posted: "CommentResult", root: Path
) -> list[str]:
    """Write the step's summary and outputs, and return the annotations to print."""
    comment_error = ""
    if posted.failed:
        comment_error = posted.message
    _write_outputs(report, posted.url)
    note = join_blocks(format_run_note(context, key), format_prose(comment_error, 1000))
    _write_summary(report, note)
    return _build_annotations(report, root, comment_error)


def format_run_note(context: GitHubContext, key: str = "") -> str:
    """Say in Markdown which job, commit and workflow run a report is about."""
    parts = [format_code(key)]
    if context.commit:
        parts.append(f"commit {format_code(context.commit[:10])}")
    if context.run_url:
        parts.append(format_link(context.run_url, "workflow run"))
    note = " · ".join(filter(None, parts))
    if context.from_fork:
        return join_blocks(note, _FORK_WARNING)
    return note


def _write_outputs(report: Report, comment_url: str) -> None:
    path = os.environ.get("GITHUB_OUTPUT")
    if not path:
        return
    values = {
        "verdict": report.verdict,
        "failures": report.statuses.total(),
        "new-failures": report.statuses.total() - report.statuses["known"],
        "comment-url": comment_url,
    }
    _append_text(path, "".join(f"{name}={value}\n" for name, value in values.items()))


def _write_summary(report: Report, note: str) -> None:
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if not path:
        return
    # What the step has written before counts against the limit.
    used_bytes = 0
    if Path(path).is_file():
        used_bytes = Path(path).stat().st_size
    text = render_within_limit(report, FILE_LIMIT - used_bytes, Detail(), note)
    if used_bytes:
        text = f"\n{text}"
    _append_text(path, text)


def _append_text(path: str, text: str) -> None:
    try:
        with Path(path).open("a", encoding="utf-8", newline="") as out:
            out.write(text)
    except OSError as error:
        raise XputriageError(
            f"{path}: cannot be written ({error.strerror}). Check the runner's disk and mounts."
        ) from error


def _build_annotations(report: Report, root: Path, comment_error: str) -> list[str]:
    """Return errors for new causes, warnings for missing results, and notices for known causes."""
    new_causes = [group for group in report.groups if group.unexcused]
    known_causes = [group for group in report.groups if group.failures and not group.unexcused]
    warnings = [
        f"Missing results: {problem.source}: {problem.message}" for problem in report.problems
    ]
    warnings += [f"Failed before, now skipped or xfailed: {test.id}" for test in report.now_skipped]
    if comment_error:
        warnings.insert(0, comment_error)
    annotate_cause = partial(_annotate_cause, root=root)
    return [
        *_annotate_first_few("error", new_causes, annotate_cause),
        *_annotate_first_few("warning", warnings, _annotate_text),
        *_annotate_first_few("notice", known_causes, annotate_cause),
    ]


def _annotate_first_few(
    level: str, items: Sequence[_Item], annotate: Callable[[str, _Item], str]
) -> list[str]:
    """Annotate as many items as a step shows. If there are more, the last annotation says so."""
    if len(items) <= _MAX_ANNOTATIONS:
        return [annotate(level, item) for item in items]
    shown = [annotate(level, item) for item in items[: _MAX_ANNOTATIONS - 1]]
    rest = f"{len(items) - len(shown):,} more like these: see the summary."
    return [*shown, _annotate_text(level, rest)]


def _annotate_text(level: str, text: str) -> str:
    return _format_workflow_command(level, fit_on_line(text, 1000), title="xputriage")


def _annotate_cause(level: str, group: Group, root: Path) -> str:
    lines = [group.evidence, f"Where: {view.describe_where(group)[0]}"]
    if group.next:
        lines.append(f"Next: {group.next[0]}")
    message = "\n".join(fit_on_line(line, 500) for line in lines if line)
    command = group.example.reproduce
    if command:
        full_message = f"{message}\nRun: {command}"
        if is_verbatim(command) and len(escape_fenced(full_message).encode()) <= _MESSAGE_LIMIT:
            message = full_message
        else:
            message += "\nThe JSON report has the reproduce command."
    if group.unexcused:
        count = format_count(len(group.unexcused), "failure")
    else:
        count = format_count(len(group.failures), "known failure")
    title = f"{fit_on_line(group.title or group.id, 200)} ({count})"
    return _format_workflow_command(level, message, title=title, **_locate(group.example, root))


def _locate(failure: Failure, root: Path) -> dict[str, str]:
    """Return the test's `file` if it is in the workspace, and the `line` if that file raised."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve()
    source = find_source(root, failure.id)
    if source is None or not source.resolve().is_relative_to(workspace):
        return {}
    source = source.resolve()
    # GitHub looks the path up in the repository, which a checkout's `path:` puts further down.
    file = source.relative_to(_find_repository_root(source, root.resolve(), workspace)).as_posix()
    raised = re.match(r"(?P<file>.+?):(?P<line>\d{1,9})\b", failure.location.replace("\\", "/"))
    if raised and (ends_in(raised["file"], file) or ends_in(file, raised["file"])):
        return {"file": file, "line": raised["line"]}
    return {"file": file}


def _find_repository_root(source: Path, root: Path, workspace: Path) -> Path:
    """Return the nearest folder with `.git`, or else the deeper of `root` and the workspace."""
    for folder in source.parents:
        if folder.is_relative_to(workspace) and (folder / ".git").exists():
            return folder
    return max(root, workspace, key=lambda folder: len(folder.parts))


def _format_workflow_command(name: str, message: str, **properties: str) -> str:
    assignments = ",".join(
        f"{key}={escape_fenced(value).translate(_PROPERTY_ESCAPES)}"
        for key, value in properties.items()
    )
    return f"::{name} {assignments}::{escape_fenced(message).translate(_DATA_ESCAPES)}"


@contextmanager
def escape_stderr() -> Iterator[None]:
    """Keep warnings and errors that quote a report from issuing workflow commands."""
    # `::stop-commands::` would not do: a runner reads the two streams in no fixed order.
    if not is_in_actions():
        yield
        return
    captured = StringIO()
    try:
        with redirect_stderr(captured):
            yield
    except XputriageError as error:
        raise XputriageError(escape_fenced(str(error))) from error
    finally:
        sys.stderr.write(escape_fenced(captured.getvalue()))
