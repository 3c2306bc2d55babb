"""Writes reference/commands.md from the commands and options: python docs/make_reference.py"""

import inspect
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from xputriage.cli import cli
from xputriage.cli import options as shared
from xputriage.errors import ExitStatus
from xputriage.options import OPTION_SPECS, SETTINGS_FILE

PAGE = Path(__file__).parent / "reference" / "commands.md"
INTRODUCTION = """\
# Commands and options

`python docs/make_reference.py` generates this page. An option marked `...` may be repeated.
"""
SHARED_GROUPS = {
    "Output": shared.output_options,
    "Input": shared.input_options,
    "Environment": shared.environment_options,
    "Lists": shared.known_options,
    "Baseline": shared.baseline_options,
    "Gate": shared.gate_options,
    "Recording": shared.history_options,
    "Pruning": shared.pruning_options,
}
# These are taken one by one.
OTHER_SHARED = shared.combine(shared.group_option, shared.export_option, shared.step_options)
STATUS_MEANINGS = {
    ExitStatus.OK: "Success.",
    ExitStatus.NEW_FAILURES: "Under `--gate`, a failure is new or changed.",
    ExitStatus.USAGE: "A wrong option, path or rule, or no usable input.",
    ExitStatus.INCOMPLETE: "Under `--gate`, nothing is new but results are missing; "
    "or `github fetch` or `bisect` could not finish.",
    ExitStatus.INTERNAL: "A bug. `XPUTRIAGE_DEBUG=1` prints its traceback.",
    ExitStatus.INTERRUPTED: "Interrupted.",
    ExitStatus.CLOSED_PIPE: "Broken pipe.",
}


def build_page() -> str:
    """Return the whole page."""
    blocks = [INTRODUCTION.rstrip()]
    root = click.Context(cli, info_name="xputriage")
    for context in list_subcommands(root):
        blocks += describe_command(context, "##", set())
    blocks += describe_shared_options()
    blocks.append("## Exit statuses")
    rows = [(str(status.value), STATUS_MEANINGS[status]) for status in ExitStatus]
    blocks.append(format_table(("Status", "Meaning"), rows))
    return "\n\n".join(blocks) + "\n"


def list_subcommands(context: click.Context) -> list[click.Context]:
    """Return a context for each subcommand, or none if the command is no group."""
    group = context.command
    if not isinstance(group, click.Group):
        return []
    # click would sort the subcommands; their order in the source is the better one.
    names = list(group.commands) or group.list_commands(context)
    return [click.Context(group.get_command(context, name), context, name) for name in names]


def describe_command(
    context: click.Context, heading: str, described: set[tuple[str, str]]
) -> Iterator[str]:
    """Yield a command's section. `described` holds the rows that its group's section has."""
    command = context.command
    subcommands = list_subcommands(context)
    yield f"{heading} {context.command_path.removeprefix('xputriage ')}"
    if not subcommands:
        # The first piece is always "[OPTIONS]".
        arguments = command.collect_usage_pieces(context)[1:]
        yield f"`{' '.join([context.command_path, *arguments])}`"
    yield format_purpose(command)

    if subcommands:
        uses = Counter(row for child in subcommands for row in list_own_rows(child.command))
        common_rows = [row for row, count in uses.items() if count > 1]
        if common_rows:
            yield format_table(("Common option", "Meaning"), common_rows)
        for child in subcommands:
            yield from describe_command(child, heading + "#", set(common_rows))
        return

    rows = [row for row in list_own_rows(command) if row not in described]
    if rows:
        yield format_table(("Option", "Meaning"), rows)
    other_options = name_other_options(command, rows)
    if other_options:
        yield f"Also: {', '.join(other_options)}."


def format_purpose(command: click.Command) -> str:
    """Return a command's help as one paragraph, without its examples."""
    prose = inspect.cleandoc(command.help).partition("\b")[0]
    return format_prose(prose)


def list_own_rows(command: click.Command) -> list[tuple[str, str]]:
    """Return the rows of the options that "Shared options" does not describe."""
    shared_rows = set(list_rows(make_command(OTHER_SHARED, *SHARED_GROUPS.values())))
    return [row for row in list_rows(command) if row not in shared_rows]


def name_other_options(command: click.Command, own_rows: list[tuple[str, str]]) -> list[str]:
    """Name the options that are described elsewhere: whole groups by a link, the rest by flag."""
    remaining = {format_row(option): option for option in list_options(command)}
    links = []
    for title, decorator in SHARED_GROUPS.items():
        group_rows = list_rows(make_command(decorator))
        if all(row in remaining for row in group_rows):
            links.append(f"[{title.lower()}](#{title.lower()})")
            for row in group_rows:
                del remaining[row]
    flags = [f"`{option.opts[-1]}`" for row, option in remaining.items() if row not in own_rows]
    return flags + links


def describe_shared_options() -> Iterator[str]:
    """Yield the section on the options that several commands take."""
    yield "## Shared options"
    yield f"An option overrides its key in `{SETTINGS_FILE}`."
    described = set()
    for title, decorator in {**SHARED_GROUPS, "Other": OTHER_SHARED}.items():
        rows = []
        repeated = []
        for option in list_options(make_command(decorator)):
            if format_row(option) in described:
                repeated.append(f"`{option.opts[-1]}`")
                continue
            described.add(format_row(option))
            key = ""
            if option.name in OPTION_SPECS and OPTION_SPECS[option.name].is_setting:
                key = f"`{option.name}`"
            rows.append((*format_row(option), key))
        if title == "Other":
            for name, spec in OPTION_SPECS.items():
                if spec.group is None:
                    rows.append(("", spec.help, f"`{name}`"))
        yield f"### {title}"
        yield format_table(("Option", "Meaning", "Key"), rows)
        if repeated:
            yield f"Also: {', '.join(repeated)}."


def make_command(*decorators: shared.Decorator) -> click.Command:
    """Return a command that has only these options."""
    return click.command()(shared.combine(*decorators)(lambda: None))


def list_options(command: click.Command) -> list[click.Option]:
    return [param for param in command.params if isinstance(param, click.Option)]


def list_rows(command: click.Command) -> list[tuple[str, str]]:
    return [format_row(option) for option in list_options(command)]


def format_row(option: click.Option) -> tuple[str, str]:
    """Return an option as it is typed, and its help."""
    usage = "/".join([*option.opts, *option.secondary_opts])
    if not option.is_flag:
        usage += " " + option.make_metavar(click.Context(cli))
    if option.multiple:
        usage += "..."
    meaning = re.sub(r"\[default: (.*)\]$", r"Default: \1.", option.help)
    if option.required:
        meaning += " Required."
    return f"`{usage}`", format_prose(meaning)


def format_prose(text: str) -> str:
    """Return help as one line of Markdown, with each bare flag as code."""
    pieces = " ".join(text.split()).split("`")
    # Every second piece is code already.
    pieces[::2] = [re.sub(r"--[a-z][a-z-]*", r"`\g<0>`", piece) for piece in pieces[::2]]
    return "`".join(pieces)


def format_table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = []
    for cells in (headings, ("---",) * len(headings), *rows):
        lines.append("|" + "|".join(cell.replace("|", "\\|") for cell in cells) + "|")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(build_page(), encoding="utf-8", newline="\n")
