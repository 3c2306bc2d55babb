"""What the commands that take a run share: progress, printing and the exit status."""

import io
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click

from xputriage import outputs as formats
from xputriage.errors import ExitStatus, XputriageError
from xputriage.model.problems import Problem
from xputriage.model.report import Report
from xputriage.options import Options
from xputriage.pipeline import run_triage
from xputriage.readers.discovery import Progress
from xputriage.util.text import escape_workflow_commands, fit_on_line

EVIDENCE_HINT = (
    "Evidence is several runs in which the listed tests ran: give their folders, or --history."
)
_SECONDS_BEFORE_PROGRESS = 0.5
_MOST_WARNINGS = 10
_GATE_STATUS = {
    "pass": ExitStatus.OK,
    "fail": ExitStatus.NEW_FAILURES,
    "incomplete": ExitStatus.INCOMPLETE,
}


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Yield a callback for bytes done and in all. A bar appears once a terminal has waited."""
    began = time.monotonic()
    shown: list[Progress] = []
    with ExitStack() as stack:

        def advance(done: int, total: int) -> None:
            if shown:
                shown[0](done, total)
            elif time.monotonic() - began > _SECONDS_BEFORE_PROGRESS and sys.stderr.isatty():
                from rich import console, progress

                bar = progress.Progress(console=console.Console(stderr=True), transient=True)
                task = stack.enter_context(bar).add_task(label, total=total, completed=done)
                shown.append(lambda done, total: bar.update(task, completed=done, total=total))

        yield advance


def build_report(paths: Sequence[str], options: Options, outputs: Iterable[Path] = ()) -> Report:
    """Triage `paths` with a progress bar, and warn on standard error.

    `outputs` are the files about to be written; an old copy in an input folder is not read.
    """
    with progress_bar("Reading") as progress:
        report = run_triage(paths, options, progress, outputs)
    warn(report.warnings)
    return report


def warn(problems: Sequence[Problem]) -> None:
    for problem in problems[:_MOST_WARNINGS]:
        line = fit_on_line(f"Warning: {problem.source}: {problem.message}", 600)
        click.echo(escape_workflow_commands(line), err=True)
    if len(problems) > _MOST_WARNINGS:
        rest = len(problems) - _MOST_WARNINGS
        click.echo(f"Warning: and {rest:,} more; the JSON report lists them all.", err=True)


def emit(report: Report, format_name: str, outputs: Iterable[Path], verbose: bool = False) -> None:
    """Write the files, then print; a closed pipe must not cost the files."""
    for path in outputs:
        formats.save(report, path)
    if format_name == "terminal":
        from xputriage.outputs.terminal import write

        write(report, sys.stdout, verbose=verbose)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    formats.write(report, format_name, sys.stdout)


def require_input(report: Report) -> None:
    if not report.sources:
        causes = (fit_on_line(f"{p.source}: {p.message}", 600) for p in report.problems[:1])
        raise XputriageError(" ".join(["No usable input.", *causes]))


def finish(report: Report, options: Options) -> None:
    """End the command with the status that the report earns."""
    require_input(report)
    context = click.get_current_context()
    context.exit(_GATE_STATUS[report.verdict] if options.gate else 0)
