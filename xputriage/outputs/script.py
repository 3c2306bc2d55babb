"""Reproduce commands as a script: a comment for each cause, then its commands."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal, get_args

from xputriage.errors import XputriageError
from xputriage.model.causes import Group
from xputriage.model.report import Report
from xputriage.projects.conventions import load_projects
from xputriage.projects.reproduce import Commands
from xputriage.settings import Options
from xputriage.text import counted, one_line

Grain = Literal["failure", "group", "example"]
GRAINS: tuple[Grain, ...] = get_args(Grain)


def lines(
    report: Report, options: Options, grain: Grain, wanted: Sequence[str], only_new: bool
) -> Iterator[str]:
    commands = Commands(load_projects(options.projects), report.suites, options.shell, options.root)
    for group in _selected(report, wanted):
        if only_new:
            group = replace(group, failures=group.unexcused)
        if not group.failures:
            continue
        # These lines go to a shell, so a saved report's own are not trusted.
        group = commands.rewritten(group)
        size = counted(len(group.failures), "failure")
        yield f"# {size}: {one_line(group.title)} [{one_line(group.id)}]"
        if grain == "group":
            yield group.reproduce or "# The input does not name the tests."
            continue
        for failure in group.failures if grain == "failure" else [group.example]:
            yield failure.reproduce or f"# No command: {one_line(failure.id)}"


def _selected(report: Report, wanted: Sequence[str]) -> list[Group]:
    def names(group: Group) -> set[str | None]:
        return {group.id, group.rule, group.category}

    for name in wanted:
        if not any(name in names(group) for group in report.groups):
            ids = ", ".join(group.id for group in report.groups[:10]) or "none"
            raise XputriageError(f"This run has no group '{name}'. Its largest are: {ids}.")
    return [group for group in report.groups if not wanted or names(group) & set(wanted)]
