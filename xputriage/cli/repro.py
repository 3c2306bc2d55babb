"""`xputriage repro`: print reproduce commands alone."""

from dataclasses import replace
from typing import Any

import click

from xputriage.cli.common import build_report, require_input, warn
from xputriage.cli.options import comparison_options, group_option, input_options
from xputriage.options import load_options
from xputriage.outputs import script
from xputriage.pipeline import Setup
from xputriage.util.text import escape_workflow_commands


@click.command("repro")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option(
    "--per",
    type=click.Choice(script.GRAINS),
    default="failure",
    help="One command for each failure; for each group, with other tests if it is very large; for "
    "each batch of a group that fits a line; or for one example of each group. [default: failure]",
)
@group_option
@click.option("--new", is_flag=True, help="Only failures that are not known.")
@input_options
@comparison_options
def command(
    paths: tuple[str, ...], per: script.Grain, groups: tuple[str, ...], new: bool, **given: Any
) -> None:
    """Print the commands that run failing tests again.

    They run from the root of the project under test. Comments name the causes.
    """
    options = replace(load_options(**given), history=None)
    report = build_report(paths, options)
    warn(report.problems)
    require_input(report)
    for line in script.lines(report, Setup(options).commands(report.suites), per, groups, new):
        click.echo(escape_workflow_commands(line))
