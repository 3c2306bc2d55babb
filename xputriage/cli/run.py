"""`xputriage run`: run pytest to the end, then triage."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from xputriage.cli.common import build_report, finish, warn
from xputriage.cli.options import (
    PATH,
    triage_options,
)
from xputriage.cli.triage import deliver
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
)
from xputriage.run.supervisor import RunRequest, supervise
from xputriage.util.text import escape_workflow_commands, fit_on_line


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.argument("tests", nargs=-1, required=True, type=click.UNPROCESSED, metavar="-- COMMAND...")
@click.option(
    "--out", type=PATH, required=True, metavar="DIR", help="Folder for the journals and junit.xml."
)
@click.option("--resume", is_flag=True, help="Go on with the run that was stopped in DIR.")
@click.option(
    "--max-restarts",
    type=click.IntRange(0),
    default=100,
    metavar="N",
    help="How often the command may be started again. [default: 100]",
)
@triage_options
def command(
    tests: tuple[str, ...],
    out: Path,
    resume: bool,
    max_restarts: int,
    format_name: str,
    outputs: tuple[Path, ...],
    verbose: bool,
    export: Path | None,
    **given: Any,
) -> None:
    """Run pytest to the end, whatever crashes, then triage it.

    COMMAND is your own, such as: python -m pytest tests. Its environment does not need xputriage.
    Exits as the gate does, unless --no-gate is given.
    """
    options = replace(load_options(**given), gate=given["gate"] is not False)
    setup = Setup(options)
    _check_early(options, out, outputs)
    find_program(tests)
    excuses = Excuses(setup)
    commit = setup.stated.versions.get("commit", "")
    request = RunRequest(tests, out, max_restarts, commit, keeps_stdout=format_name == "terminal")
    with claim_folder(out, tests, commit, resume), stop_on_signals() as disarm:
        was_stopped = supervise(request, setup.rules, excuses, _say, disarm)
        warn(list(complete_junit_files(out, setup)))
        junit = choose_junit_path(out)
        if junit.name != JUNIT_FILE:
            _say(f"{out / JUNIT_FILE} is another program's, so this run's report is {junit}.")
        # The history gets the run once it is whole.
        options = replace(options, history=None) if was_stopped else options
        paths = list(map(str, list_journal_files(out)))
        report = build_report(paths, options, outputs)
        click.echo(err=True)
        deliver(report, paths, options, format_name, (junit, *outputs), verbose, export)
    if was_stopped:
        click.get_current_context().exit(ExitStatus.INTERRUPTED)
    finish(report, options)


def _say(text: str) -> None:
    click.echo(f"\nxputriage: {escape_workflow_commands(fit_on_line(text, 600))}", err=True)


def _check_early(options: Options, out: Path, outputs: tuple[Path, ...]) -> None:
    """A mistake should show now, and not after hours of tests."""
    refuse_overwriting((out / JUNIT_FILE, *outputs), list_named_inputs((), options))
    for path in (*options.baseline, *options.compare):
        if path.resolve() == out.resolve():
            raise XputriageError(
                f"{path}: the run would replace this baseline. Give another --out."
            )
        if not path.exists() and not any(character in str(path) for character in "*?["):
            raise XputriageError(f"{path}: no such baseline. Check the path.")
