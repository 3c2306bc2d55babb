"""`xputriage skiplist`: write a run's failures as a skip list, or check or prune a list."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from xputriage.cli.common import EVIDENCE_HINT, build_report, require_input, warn
from xputriage.cli.options import (
    PATH,
    evidence_options,
    group_option,
    known_options,
    reading_options,
)
from xputriage.errors import ExitStatus
from xputriage.known_failures import load_known
from xputriage.known_failures.checking import check_list
from xputriage.known_failures.writing import STYLES, select_suite, write_skip_list
from xputriage.model.report import Report
from xputriage.options import Options, load_options
from xputriage.pipeline import Setup
from xputriage.util.files import write_text
from xputriage.util.text import escape_workflow_commands, format_count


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
@click.option(
    "--prune",
    "pruned",
    type=PATH,
    metavar="LIST",
    multiple=True,
    help="Show this list's diff without the entries that now pass.",
)
@click.option("--write", is_flag=True, help="With --prune: also rewrite the list in place.")
@evidence_options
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
    pruned: tuple[Path, ...],
    write: bool,
    passes: int | None,
    **given: Any,
) -> None:
    """Write a skip list from the failures, or check or prune one."""
    if pruned and (lists or style or output or groups or everything or suite):
        raise click.UsageError(
            "--prune judges by the whole run. Leave out --check, --style, -o, --suite, --group "
            "and --all."
        )
    if (write or passes or given["history"]) and not pruned:
        raise click.UsageError("--write, --passes and --history need --prune LIST.")
    if lists and (style or output or groups or everything):
        raise click.UsageError("--check writes no list. Leave out --style, -o, --group and --all.")
    if gate and not lists:
        raise click.UsageError("--gate needs --check LIST.")
    # A failure that the baseline shares is just the kind to skip, and this is no run to record.
    stated = load_options(**given)
    options = replace(stated, baseline=(), compare=(), expect_tests=(), history=None)
    if lists or pruned:
        options = replace(options, known=(), known_issues=())
    report = build_report(paths, options, [output] if output else lists or pruned)
    require_input(report)
    warn(report.problems)
    if pruned:
        _prune(pruned, report, stated, passes, write)
        return
    report = select_suite(report, suite) if suite else report
    if lists:
        check = check_list(load_known(lists), report)
        click.echo(escape_workflow_commands("\n".join(check.lines())))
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


def _prune(
    paths: tuple[Path, ...], report: Report, options: Options, passes: int | None, write: bool
) -> None:
    from xputriage.known_failures.pruning import find_removable_entries, prune_lists
    from xputriage.pipeline import load_prune_evidence

    lists, warnings = prune_lists(paths, load_prune_evidence(report, options, passes))
    warn(warnings)
    for each in (each for each in lists if each.rulings):
        click.echo(
            escape_workflow_commands("\n".join(each.lines())).encode(errors="backslashreplace")
        )
    for each in lists if write else ():
        each.write()
    gone = sum(len(find_removable_entries(each.rulings)) for each in lists)
    entries = format_count(gone, "entry", "entries")
    if gone:
        click.echo(f"Removed {entries}." if write else f"Add --write to remove {entries}.")
    else:
        click.echo(f"Nothing can go. {EVIDENCE_HINT}")
