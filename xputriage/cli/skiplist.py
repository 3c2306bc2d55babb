"""`xputriage skiplist`: write a run's failures as a skip list, or check or prune a list."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from xputriage.cli.common import exit_with, print_utf8, print_warnings, require_input, triage_paths
from xputriage.cli.options import (
    PATH,
    group_option,
    input_options,
    known_options,
    paths_argument,
    pruning_options,
)
from xputriage.errors import ExitStatus
from xputriage.known_failures import load_known
from xputriage.known_failures.checking import check_list
from xputriage.known_failures.pruning import find_removable_entries, prune_lists
from xputriage.known_failures.writing import STYLES, select_suite, write_skip_list
from xputriage.model.report import Report
from xputriage.options import Options, load_options
from xputriage.pipeline import Setup, load_prune_evidence
from xputriage.util.files import write_text
from xputriage.util.text import escape_workflow_commands, format_count


@click.command("skiplist")
@paths_argument
@click.option(
    "--style",
    type=click.Choice(list(STYLES)),
    help="Write pytest-skip lines, a Cases: block, a skip_dict, or options for `pytest @FILE`. "
    "[default: the project's own]",
)
@click.option("-o", "--output", type=PATH, metavar="FILE", help="Write here instead of printing.")
@click.option("--suite", metavar="NAME", help="Take only this suite.")
@group_option
@click.option("--all", "everything", is_flag=True, help="List known and follow-on failures too.")
@click.option(
    "--check",
    "lists_to_check",
    type=PATH,
    metavar="LIST",
    multiple=True,
    help="Write no list; find this one's dead and too-wide entries.",
)
@click.option("--gate", is_flag=True, help="With --check, exit 1 on any finding.")
@click.option(
    "--prune",
    "lists_to_prune",
    type=PATH,
    metavar="LIST",
    multiple=True,
    help="Show a diff that removes this list's fixed tests.",
)
@click.option("--write", is_flag=True, help="With --prune, also rewrite the list.")
@pruning_options
@known_options
@input_options
def command(
    paths: tuple[str, ...],
    style: str | None,
    output: Path | None,
    suite: str | None,
    groups: tuple[str, ...],
    everything: bool,
    lists_to_check: tuple[Path, ...],
    gate: bool,
    lists_to_prune: tuple[Path, ...],
    write: bool,
    passes: int | None,
    **given: Any,
) -> None:
    """Write a skip list from the failures, or check or prune one."""
    has_writing_option = bool(style or output or groups or everything)
    if lists_to_prune and (lists_to_check or has_writing_option or suite):
        raise click.UsageError(
            "--prune judges by the whole run. Leave out --check, --style, -o, --suite, --group "
            "and --all."
        )
    if (write or passes or given["history"]) and not lists_to_prune:
        raise click.UsageError("--write, --passes and --history need --prune LIST.")
    if lists_to_check and has_writing_option:
        raise click.UsageError("--check writes no list. Leave out --style, -o, --group and --all.")
    if gate and not lists_to_check:
        raise click.UsageError("--gate needs --check LIST.")

    options = load_options(**given)
    report = _read_run(paths, options, output, lists_to_check or lists_to_prune)
    if suite:
        report = select_suite(report, suite)
    if lists_to_prune:
        _prune_lists(lists_to_prune, report, options, passes, write)
    elif lists_to_check:
        _check_lists(lists_to_check, report, gate)
    else:
        skip_list = write_skip_list(report, style, groups, everything, Setup(options).projects)
        _write_list(skip_list.text, output)
        print_warnings(skip_list.warnings)


def _read_run(
    paths: tuple[str, ...], options: Options, output: Path | None, lists: tuple[Path, ...]
) -> Report:
    """Triage the run. Neither `output` nor the `lists` to check or prune is read as part of it."""
    # A failure that the baseline shares is just the kind to skip, and this is no run to record.
    options = replace(options, baseline=(), compare=(), expect_tests=(), history=None)
    if lists:
        options = replace(options, known=(), known_issues=())
    excluded = lists
    if output:
        excluded = (output,)
    report = triage_paths(paths, options, excluded)
    require_input(report)
    print_warnings(report.problems)
    return report


def _write_list(text: str, output: Path | None) -> None:
    if output:
        write_text(output, text)
    else:
        # pytest-skip reads UTF-8, whatever the console's encoding is.
        print_utf8(text, end_line=False)


def _check_lists(paths: tuple[Path, ...], report: Report, gate: bool) -> None:
    check = check_list(load_known(paths), report)
    click.echo(escape_workflow_commands("\n".join(check.lines())))
    if gate and check.findings:
        exit_with(ExitStatus.NEW_FAILURES)
    if gate and report.problems:
        exit_with(ExitStatus.INCOMPLETE)


def _prune_lists(
    paths: tuple[Path, ...], report: Report, options: Options, passes: int | None, write: bool
) -> None:
    pruned_lists, warnings = prune_lists(paths, load_prune_evidence(report, options, passes))
    print_warnings(warnings)
    for pruned in pruned_lists:
        if pruned.rulings:
            print_utf8(escape_workflow_commands("\n".join(pruned.lines())))
    if write:
        for pruned in pruned_lists:
            pruned.write()

    removable = sum(len(find_removable_entries(pruned.rulings)) for pruned in pruned_lists)
    entries = format_count(removable, "entry", "entries")
    if not removable:
        click.echo(
            "Nothing can go. Evidence is several runs in which the listed tests ran: "
            "give their folders, or --history."
        )
    elif write:
        click.echo(f"Removed {entries}.")
    else:
        click.echo(f"Add --write to remove {entries}.")
