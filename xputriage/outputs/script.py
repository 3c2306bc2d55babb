"""Reproduce commands as a script: a comment for each cause, then its commands."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, get_args

from xputriage.model.causes import select_groups
from xputriage.model.report import Report
from xputriage.outputs import view
from xputriage.reproduce.commands import Commands
from xputriage.util.text import fit_on_line, format_count

Grain = Literal["failure", "group", "batch", "example"]
GRAINS: tuple[Grain, ...] = get_args(Grain)


def lines(
    report: Report, commands: Commands, grain: Grain, wanted: Sequence[str], only_new: bool
) -> Iterator[str]:
    for group in select_groups(report.groups, wanted):
        if only_new:
            group = replace(group, failures=group.unexcused)
        if not group.failures:
            continue
        # These lines go to a shell, so a saved report's own are not trusted.
        group = commands.rewrite_commands(group)
        size = format_count(len(group.failures), "failure")
        yield f"# {size}: {fit_on_line(group.title)} [{fit_on_line(group.id)}]"
        if group.batches and grain == "batch":
            yield from group.batches
            continue
        if group.batches and grain == "group":
            yield f"# {view.WIDENED} --per batch runs only these."
        if grain in ("group", "batch"):
            yield group.reproduce or "# The input does not name the tests."
            continue
        for failure in group.failures if grain == "failure" else [group.example]:
            yield failure.reproduce or f"# No command: {fit_on_line(failure.id)}"
