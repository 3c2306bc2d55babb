"""`xputriage triage`: turn a run into a short list of causes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from xputriage.cli.common import build_report, emit, finish
from xputriage.cli.options import step_outcome_option, triage_options
from xputriage.model.report import Report
from xputriage.options import Options, load_options
from xputriage.pipeline import list_named_inputs
from xputriage.readers.discovery import refuse_overwriting


@click.command("triage")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@triage_options
@step_outcome_option
def command(
    paths: tuple[str, ...],
    format_name: str,
    outputs: tuple[Path, ...],
    verbose: bool,
    export: Path | None,
    **given: Any,
) -> None:
    """Group a run's failures by cause, and say what is new.

    PATH is JUnit XML, a console log, a model accuracy CSV, a saved JSON report, a folder, an
    archive, or - for standard input.
    """
    options = load_options(**given)
    report = build_report(paths, options, outputs)
    deliver(report, paths, options, format_name, outputs, verbose, export)
    finish(report, options)


def deliver(
    report: Report,
    paths: Sequence[str],
    options: Options,
    format_name: str,
    outputs: Sequence[Path],
    verbose: bool,
    export: Path | None,
) -> None:
    if export:
        from xputriage.outputs import exports

        inputs = [*list_named_inputs(paths, options), *report.sources]
        refuse_overwriting(exports.replaced_files(report, export), inputs)
        exports.export(report, export)
    emit(report, format_name, outputs, verbose)
    if options.gate and format_name == "terminal" and report.sources:
        click.echo(f"\nGate: {report.verdict}")
