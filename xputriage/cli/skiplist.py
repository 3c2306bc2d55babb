"""`xputriage skiplist`: write a run's failures as a skip list, or check a list against a run."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from xputriage.cli.common import build_report, require_input, warn
from xputriage.cli.options import PATH, group_option, known_options, reading_options
from xputriage.errors import ExitStatus
from xputriage.known import load_known
from xputriage.known.checking import check_list
from xputriage.known.writing import STYLES, only_suite, write_skip_list
from xputriage.pipeline import Setup
from xputriage.settings import load_options
from xputriage.support.files import write_text
from xputriage.support.text import defused


@click.command("skiplist")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option(
    "--style",
    type=click.Choice(list(STYLES)),
    help="pytest-skip lines, a Cases: block, a skip_dict, or options for `pytest @FILE`. "
    "[default: the project's own]",
)
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Write here instead of printing.")
@click.option("--suite", metavar="NAME", help="Only this suite of the run.")
@group_option
@click.option("--all", "everything", is_flag=True, help="List known and follow-on failures too.")
@click.option(
    "--check",
    "lists",
    type=PATH,
    metavar="LIST",
    multiple=True,
    help="Write no list; find this one's dead and too-wide entries.",
)
@click.option("--gate", is_flag=True, help="With --check: exit 1 on any finding.")
@known_options
@reading_options
def command(
    paths: tuple[str, ...],
    style: str | None,
    output: Path | None,
    suite: str | None,
    groups: tuple[str, ...],
    everything: bool,
    lists: tuple[Path, ...],
    gate: bool,
    **given: Any,
) -> None:
    """Write the failures as a skip list, or check an existing list."""
    if lists and (style or output or groups or everything):
        raise click.UsageError("--check writes no list. Leave out --style, -o, --group and --all.")
    if gate and not lists:
        raise click.UsageError("--gate needs --check LIST.")
    # A failure that the baseline shares is just the kind to skip, and this is no run to record.
    options = replace(load_options(**given), baseline=(), compare=(), expect_tests=(), history=None)
    if lists:
        options = replace(options, known=(), known_issues=())
    report = build_report(paths, options, [output] if output else lists)
    require_input(report)
    warn(report.problems)
    report = only_suite(report, suite) if suite else report
    if lists:
        check = check_list(load_known(lists), report)
        click.echo(defused("\n".join(check.lines())))
        if gate and (check.findings or report.problems):
            status = ExitStatus.NEW_FAILURES if check.findings else ExitStatus.INCOMPLETE
            click.get_current_context().exit(status)
        return
    written = write_skip_list(report, style, groups, everything, Setup(options).projects)
    if output:
        write_text(output, written.text)
    else:
        # As bytes, because pytest-skip reads UTF-8 whatever the console's encoding is.
        click.echo(written.text.encode("utf-8", "backslashreplace"), nl=False)
    warn(written.warnings)
