"""`xputriage run`: run pytest to the end, then triage."""

from dataclasses import replace
from itertools import filterfalse
from pathlib import Path
from typing import Any

import click

from xputriage.cli.common import exit_with, exit_with_verdict, print_warnings, triage_paths
from xputriage.cli.options import PATH
from xputriage.cli.triage import limit_report, triage_options, write_exports, write_results
from xputriage.errors import ExitStatus, XputriageError
from xputriage.options import Options, load_options
from xputriage.pipeline import Setup, list_named_inputs
from xputriage.readers.discovery import refuse_overwriting
from xputriage.run.command import find_program, stop_on_signals
from xputriage.run.excuses import Excuses
from xputriage.run.folder import (
    JUNIT_FILE,
    choose_junit_path,
    claim_folder,
    complete_junit_files,
    list_journal_files,
    save_junit,
)
from xputriage.run.supervisor import RunRequest, supervise
from xputriage.util.addresses import restore_link
from xputriage.util.text import escape_workflow_commands, fit_on_line


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.argument(
    "test_command", nargs=-1, required=True, type=click.UNPROCESSED, metavar="-- COMMAND..."
)
@click.option(
    "--out", type=PATH, required=True, metavar="DIR", help="Write the journals and junit.xml here."
)
@click.option("--resume", is_flag=True, help="Continue the stopped run in DIR.")
@click.option(
    "--max-restarts",
    type=click.IntRange(0),
    default=100,
    metavar="N",
    help="Restart the command at most N times. [default: 100]",
)
@triage_options
def command(
    test_command: tuple[str, ...],
    out: Path,
    resume: bool,
    max_restarts: int,
    format_name: str,
    outputs: tuple[Path, ...],
    verbose: bool,
    groups: tuple[str, ...],
    export: Path | None,
    **given: Any,
) -> None:
    """Run pytest to the end, whatever crashes, then triage it.

    COMMAND is your own, such as: python -m pytest tests. Its environment does not need xputriage.
    The gate is on unless --no-gate is given.
    """
    options = replace(load_options(**given), gate=given["gate"] is not False)
    # A mistake should show here, and not after hours of tests.
    setup = Setup(options)
    _check_paths(options, out, outputs)
    find_program(test_command)
    excuses = Excuses(setup)

    commit = setup.overrides.versions.get("commit", "")
    request = RunRequest(
        test_command, out, max_restarts, commit, keeps_stdout=format_name == "terminal"
    )
    with claim_folder(out, test_command, commit, resume), stop_on_signals() as disarm:
        was_stopped = supervise(request, setup.rules, excuses, _print_notice, disarm)
        print_warnings(list(complete_junit_files(out, setup)))
        junit = choose_junit_path(out)
        if junit.name != JUNIT_FILE:
            _print_notice(
                f"{out / JUNIT_FILE} is another program's, so this run's report is {junit}."
            )
        if was_stopped:
            # The history gets the run once it is whole.
            options = replace(options, history=None)
        journals = [str(path) for path in list_journal_files(out)]
        report = triage_paths(journals, options, outputs)
        click.echo(err=True)
        write_exports(report, journals, options, export)
        save_junit(report, junit, out, setup)
        write_results(limit_report(report, groups), options, format_name, outputs, verbose)
    if was_stopped:
        exit_with(ExitStatus.INTERRUPTED)
    exit_with_verdict(report, options)


def _print_notice(text: str) -> None:
    click.echo(f"\nxputriage: {escape_workflow_commands(fit_on_line(text, 600))}", err=True)


def _check_paths(options: Options, out: Path, outputs: tuple[Path, ...]) -> None:
    refuse_overwriting((out / JUNIT_FILE, *outputs), list_named_inputs((), options))
    for path in filterfalse(restore_link, (*options.baseline, *options.compare)):
        if path.resolve() == out.resolve():
            raise XputriageError(
                f"{path}: the run would replace this baseline. Give another --out."
            )
        has_wildcard = any(character in str(path) for character in "*?[")
        if not path.exists() and not has_wildcard:
            raise XputriageError(f"{path}: no such baseline. Check the path.")
