"""`xputriage triage`: turn a run into a short list of causes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from xputriage.cli.common import exit_with_verdict, triage_paths, write_report
from xputriage.cli.options import (
    combine,
    export_option,
    history_options,
    output_options,
    paths_argument,
    step_options,
    verdict_options,
)
from xputriage.model.report import Report
from xputriage.options import Options, load_options
from xputriage.pipeline import list_named_inputs
from xputriage.readers.discovery import refuse_overwriting

triage_options = combine(output_options, export_option, verdict_options, history_options)


@click.command("triage")
@paths_argument
@triage_options
@step_options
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
    report = triage_paths(paths, options, outputs)
    write_results(report, paths, options, format_name, outputs, verbose, export)
    exit_with_verdict(report, options)


def write_results(
    report: Report,
    paths: Sequence[str],
    options: Options,
    format_name: str,
    outputs: Sequence[Path],
    verbose: bool,
    export: Path | None,
) -> None:
    """Write the exports and the report, and print the gate's verdict."""
    if export:
        from xputriage.outputs import exports

        inputs = [*list_named_inputs(paths, options), *report.sources]
        refuse_overwriting(exports.list_replaced_files(report, export), inputs)
        exports.export(report, export)
    write_report(report, format_name, outputs, verbose)
    if options.gate and format_name == "terminal" and report.sources:
        click.echo(f"\nGate: {report.verdict}")
