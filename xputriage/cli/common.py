"""What the commands share: reading a run, showing progress, printing and the exit status."""

import io
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NoReturn

import click

import xputriage.outputs
from xputriage.errors import ExitStatus, XputriageError
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.options import Options
from xputriage.outputs import terminal
from xputriage.pipeline import run_triage
from xputriage.readers.discovery import Progress
from xputriage.util.addresses import restore_link
from xputriage.util.files import decode
from xputriage.util.secrets import mask_text
from xputriage.util.text import escape_workflow_commands, fit_on_line

_SECONDS_BEFORE_PROGRESS = 0.5
_MAX_WARNINGS = 10
_GATE_STATUSES = {
    "pass": ExitStatus.OK,
    "fail": ExitStatus.NEW_FAILURES,
    "incomplete": ExitStatus.INCOMPLETE,
}


def triage_paths(
    paths: Sequence[str], options: Options, outputs: Iterable[Path] = (), in_full: int | None = None
) -> Report:
    """Triage `paths` with a progress bar, and print the warnings.

    `outputs` and `in_full` are as in `run_triage`.
    """
    label = "Reading"
    other_runs = (*options.baseline, *options.compare, *options.reference)
    if any(map(restore_link, paths)) or any(map(restore_link, other_runs)):
        label = "Fetching"
    with show_progress(label) as progress:
        report = run_triage(paths, options, progress, outputs, in_full)
    print_warnings(report.warnings)
    return report


def require_input(report: Report) -> None:
    """Raise if no file of the run could be read."""
    if report.sources:
        return
    message = "No usable input."
    if report.problems:
        problem = report.problems[0]
        message += " " + fit_on_line(f"{problem.source}: {problem.message}", 600)
    raise XputriageError(message)


def read_pasted_error(text: str) -> str:
    """Return `text`, or standard input for "-", with secrets masked."""
    if text == "-":
        text = decode(sys.stdin.buffer.read())
    return mask_text(text)


@contextmanager
def show_progress(label: str) -> Iterator[Progress]:
    """Yield a callback for bytes done and in all. A bar appears once a terminal has waited."""
    started = time.monotonic()
    update_bar = None
    with ExitStack() as stack:

        def advance(done: int, total: int) -> None:
            nonlocal update_bar
            if update_bar is None:
                has_waited = time.monotonic() - started > _SECONDS_BEFORE_PROGRESS
                if not has_waited or not sys.stderr.isatty():
                    return
                update_bar = stack.enter_context(_open_progress_bar(label))
            update_bar(done, total)

        yield advance


@contextmanager
def _open_progress_bar(label: str) -> Iterator[Progress]:
    import rich.console
    import rich.progress

    with rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task(label)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_warnings(problems: Sequence[Problem]) -> None:
    """Print the first few problems on standard error."""
    for problem in problems[:_MAX_WARNINGS]:
        line = fit_on_line(f"Warning: {problem.source}: {problem.message}", 600)
        click.echo(escape_workflow_commands(line), err=True)
    if len(problems) > _MAX_WARNINGS:
        remaining = len(problems) - _MAX_WARNINGS
        click.echo(f"Warning: and {remaining:,} more; the JSON report lists them all.", err=True)


def print_utf8(text: str, end_line: bool = True) -> None:
    """Print as UTF-8, which a CI runner or a program behind a pipe expects in any locale."""
    click.echo(text.encode(errors="backslashreplace"), nl=end_line)


def write_report(report: Report, format_name: str, outputs: Iterable[Path], verbose: bool) -> None:
    """Write the files, and then print, so that a closed pipe does not cost the files."""
    for path in outputs:
        xputriage.outputs.save(report, path)
    if format_name == "terminal":
        terminal.write(report, sys.stdout, verbose=verbose)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    xputriage.outputs.write(report, format_name, sys.stdout)


def exit_with(status: int) -> NoReturn:
    """End the command with this exit status."""
    click.get_current_context().exit(status)


def exit_with_verdict(report: Report, options: Options) -> NoReturn:
    """End the command. Only under `--gate` does the verdict decide the exit status."""
    require_input(report)
    if options.gate:
        exit_with(_GATE_STATUSES[report.verdict])
    exit_with(ExitStatus.OK)
