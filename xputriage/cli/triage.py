"""`xputriage triage`: turn a run into a short list of causes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from xputriage.cli.common import exit_with_verdict, print_warnings, triage_paths, write_report
from xputriage.cli.options import (
    combine,
    export_option,
    group_option,
    history_options,
    output_options,
    paths_argument,
    step_options,
    verdict_options,
)
from xputriage.errors import XputriageError
from xputriage.model.causes import select_groups
from xputriage.model.problems import Problem
from xputriage.model.report import GROUP_OPTION, Report
from xputriage.options import Options, load_options
from xputriage.outputs.terminal import CAUSES_IN_FULL
from xputriage.pipeline import list_named_inputs
from xputriage.readers.discovery import refuse_overwriting

triage_options = combine(
    output_options, group_option, export_option, verdict_options, history_options
)


@click.command("triage")
@paths_argument
@triage_options
@step_options
def command(
    paths: tuple[str, ...],
    format_name: str,
    outputs: tuple[Path, ...],
    verbose: bool,
    groups: tuple[str, ...],
    export: Path | None,
    **given: Any,
) -> None:
    """Group a run's failures by cause, and say what is new.

    PATH is JUnit XML, a console log, a model accuracy CSV, a saved JSON report, a folder, an
    archive, the address of a GitHub run, job or pull request, or - for standard input.
    """
    options = load_options(**given)
    in_full = None
    if format_name == "terminal" and not (outputs or verbose or groups or export):
        in_full = CAUSES_IN_FULL
    report = triage_paths(paths, options, outputs, in_full)
    shown = limit_report(report, groups, must_match=not options.gate)
    write_exports(report, paths, options, export)
    write_results(shown, options, format_name, outputs, verbose)
    exit_with_verdict(report, options)


def limit_report(report: Report, names: Sequence[str], must_match: bool = False) -> Report:
    """Return the report as `--group` shows it.

    A job names its causes before it knows the run, so by default a name that is absent only warns.
    """
    if not names or not report.sources:
        return report
    ids: set[str] = set()
    for name in names:
        try:
            ids.update(group.id for group in select_groups(report.groups, [name]))
        except XputriageError as error:
            if must_match:
                raise
            print_warnings([Problem(GROUP_OPTION, str(error))])
    return report.limit_to([group for group in report.groups if group.id in ids])


def write_exports(
    report: Report, paths: Sequence[str], options: Options, export: Path | None
) -> None:
    """Write the files of `--export`. Other jobs decide by them, so `report` is the whole run."""
    if export:
        from xputriage.outputs import exports

        inputs = [*list_named_inputs(paths, options), *report.sources]
        refuse_overwriting(exports.list_replaced_files(report, export), inputs)
        exports.export(report, export)


def write_results(
    report: Report, options: Options, format_name: str, outputs: Sequence[Path], verbose: bool
) -> None:
    """Write the report, and print the gate's verdict."""
    write_report(report, format_name, outputs, verbose)
    if options.gate and format_name == "terminal" and report.sources:
        click.echo(f"\nGate: {report.verdict}")
