"""`xputriage repro`: print only the commands that reproduce the failures."""

from dataclasses import replace
from typing import Any

import click

from xputriage.cli.common import print_warnings, require_input, triage_paths
from xputriage.cli.options import (
    baseline_options,
    environment_options,
    group_option,
    input_options,
    known_options,
    paths_argument,
)
from xputriage.options import load_options
from xputriage.outputs import script
from xputriage.pipeline import Setup
from xputriage.util.text import escape_workflow_commands


@click.command("repro")
@paths_argument
@click.option(
    "--per",
    type=click.Choice(script.GRAINS),
    default="failure",
    help="Print one command for each failure, cause (a very large one runs other tests too), "
    "batch that fits a line, or cause's example. [default: failure]",
)
@group_option
@click.option("--new", is_flag=True, help="Leave out known failures.")
@input_options
@environment_options
@known_options
@baseline_options
def command(
    paths: tuple[str, ...], per: script.Grain, groups: tuple[str, ...], new: bool, **given: Any
) -> None:
    """Print the commands that run failing tests again.

    They run from the tested project's root.
    """
    options = replace(load_options(**given), history=None)
    report = triage_paths(paths, options)
    print_warnings(report.problems)
    require_input(report)
    commands = Setup(options).make_commands(report.suites)
    for line in script.iter_script_lines(report, commands, per, groups, new):
        click.echo(escape_workflow_commands(line))
