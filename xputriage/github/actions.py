"""What a step in GitHub Actions shows and hands on: summary, annotations and outputs."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from io import StringIO
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.github.comment import Posted, run_note
from xputriage.github.context import GitHubContext, is_in_actions
from xputriage.model.causes import Failure, Group
from xputriage.model.ids import ends_in
from xputriage.model.report import Report
from xputriage.outputs import view
from xputriage.outputs.markdown import FILE_LIMIT, Detail, render_within_limit
from xputriage.outputs.markdown_text import escape_fenced, format_prose, is_verbatim, join_blocks
from xputriage.projects.checkout import find_source
from xputriage.util.text import fit_on_line, format_count

# JOINED github.actions: What a step in GitHub Actions shows and hands on: summary, annotations and outputs.

# A step shows ten annotations of each level, and the runner cuts a message at 4,096 UTF-16 units.
_MOST_ANNOTATIONS = 10
_MESSAGE_LIMIT = 4096
_DATA_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _DATA_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def publish(
    report: Report, context: GitHubContext, key: str, posted: Posted, root: Path
) -> list[str]:
    """Write the summary and the outputs, and return the annotations to print."""
    trouble = posted.message if posted.failed else ""
    _write_outputs(report, posted.url)
    _write_summary(report, join_blocks(run_note(context, key), format_prose(trouble, 1000)))
    return _annotations(report, root, trouble)


def _write_summary(report: Report, note: str) -> None:
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        used = Path(path).stat().st_size if Path(path).is_file() else 0
        _append(
            path, "\n" * bool(used) + render_within_limit(report, FILE_LIMIT - used, Detail(), note)
        )


def _write_outputs(report: Report, comment_url: str) -> None:
    values = {
        "verdict": report.verdict,
        "failures": report.statuses.total(),
        "new-failures": report.statuses.total() - report.statuses["known"],
        "comment-url": comment_url,
    }
    if path := os.environ.get("GITHUB_OUTPUT"):
        _append(path, "".join(f"{name}={value}\n" for name, value in values.items()))


def _append(path: str, text: str) -> None:
    try:
        with Path(path).open("a", encoding="utf-8", newline="") as out:
            out.write(text)
    except OSError as error:
        raise XputriageError(
            f"{path}: cannot be written ({error.strerror}). Check the runner's disk and mounts."
        ) from error


def _annotations(report: Report, root: Path, warning: str) -> list[str]:
    """Return workflow commands: errors for new causes, warnings for missing results, notices
    for known causes. `warning` leads the warnings."""
    new = [group for group in report.groups if group.unexcused]
    known = [group for group in report.groups if group.failures and not group.unexcused]
    missing = [f"Missing results: {item.source}: {item.message}" for item in report.problems]
    warnings = [warning] * bool(warning) + missing
    most = _MOST_ANNOTATIONS
    return [
        *_capped("error", [_cause("error", group, root) for group in new[:most]], len(new)),
        *_capped(
            "warning",
            [
                _command("warning", fit_on_line(text, 1000), title="xputriage")
                for text in warnings[:most]
            ],
            len(warnings),
        ),
        *_capped("notice", [_cause("notice", group, root) for group in known[:most]], len(known)),
    ]


def _capped(level: str, commands: Sequence[str], total: int) -> Sequence[str]:
    if total <= _MOST_ANNOTATIONS:
        return commands
    shown = commands[: _MOST_ANNOTATIONS - 1]
    rest = f"{total - len(shown):,} more like these: see the summary."
    return [*shown, _command(level, rest, title="xputriage")]


def _cause(level: str, group: Group, root: Path) -> str:
    lines = [group.evidence, f"Where: {view.where(group)[0]}"]
    lines += [f"Next: {step}" for step in group.next[:1]]
    message = "\n".join(fit_on_line(line, 500) for line in lines if line)
    if command := group.example.reproduce:
        whole = f"{message}\nRun: {command}"
        fits = is_verbatim(command) and len(escape_fenced(whole).encode()) <= _MESSAGE_LIMIT
        message = whole if fits else f"{message}\nThe JSON report has the reproduce command."
    size = len(group.unexcused)
    count = (
        format_count(size, "failure")
        if size
        else format_count(len(group.failures), "known failure")
    )
    title = f"{fit_on_line(group.title or group.id, 200)} ({count})"
    return _command(level, message, title=title, **_place(group.example, root))


def _place(failure: Failure, root: Path) -> dict[str, str]:
    """Name the test's file only where it is in the checkout, and the line only where it raised."""
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve()
    source = find_source(root, failure.id)
    if source is None or not source.resolve().is_relative_to(workspace):
        return {}
    # GitHub looks the path up in the repository, which a checkout's `path:` puts further down.
    source = source.resolve()
    inside = (folder for folder in source.parents if folder.is_relative_to(workspace))
    tops = (folder for folder in inside if (folder / ".git").exists())
    top = next(tops, max(root.resolve(), workspace, key=lambda folder: len(folder.parts)))
    place = {"file": source.relative_to(top).as_posix()}
    raised = re.match(r"(.+?):(\d{1,9})\b", failure.location.replace("\\", "/"))
    if raised and (ends_in(raised[1], place["file"]) or ends_in(place["file"], raised[1])):
        place["line"] = raised[2]
    return place


def _command(level: str, message: str, **properties: str) -> str:
    listed = ",".join(
        f"{name}={escape_fenced(value).translate(_PROPERTY_ESCAPES)}"
        for name, value in properties.items()
    )
    return f"::{level} {listed}::{escape_fenced(message).translate(_DATA_ESCAPES)}"


# JOINED github.log: Keeps warnings and errors that quote a report from issuing workflow commands.


@contextmanager
def escape_stderr() -> Iterator[None]:
    # `::stop-commands::` would not do: a runner reads the two streams in no fixed order.
    if not is_in_actions():
        yield
        return
    said = StringIO()
    try:
        with redirect_stderr(said):
            yield
    except XputriageError as error:
        raise XputriageError(escape_fenced(str(error))) from error
    finally:
        sys.stderr.write(escape_fenced(said.getvalue()))
