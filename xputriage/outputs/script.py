"""Reproduce commands as a script: a comment for each cause, then its commands."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, get_args

from xputriage.model.causes import Failure, Group, select_groups
from xputriage.model.report import Report
from xputriage.outputs.view import WIDENED
from xputriage.reproduce.commands import Commands
from xputriage.util.text import fit_on_line, format_count

# What one command runs: the values of `repro --per`.
Grain = Literal["failure", "group", "batch", "example"]
GRAINS: tuple[Grain, ...] = get_args(Grain)


def iter_script_lines(
    report: Report, commands: Commands, grain: Grain, wanted: Sequence[str], only_new: bool
) -> Iterator[str]:
    """Yield the script's lines, for the `wanted` causes or else for all."""
    for group in select_groups(report.groups, wanted):
        if only_new:
            group = replace(group, failures=group.unexcused)
        if not group.failures:
            continue
        size = format_count(len(group.failures), "failure")
        yield f"# {size}: {fit_on_line(group.title)} [{fit_on_line(group.id)}]"
        # These lines go to a shell, so a saved report's own are not trusted.
        yield from _list_commands(commands.rewrite_commands(group), grain)


def _list_commands(group: Group, grain: Grain) -> Sequence[str]:
    if grain == "failure":
        return list(map(_get_command, group.failures))
    if grain == "example":
        return [_get_command(group.example)]
    command = group.reproduce or "# The input does not name the tests."
    if not group.batches:
        return [command]
    if grain == "batch":
        return group.batches
    return [f"# {WIDENED} --per batch runs only these.", command]


def _get_command(failure: Failure) -> str:
    return failure.reproduce or f"# No command: {fit_on_line(failure.id)}"
