"""Options that several commands share. Their values go to `settings.load_options`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from xputriage.options import SETTINGS_FILE, SHELLS
from xputriage.outputs import FORMATS, detect_format

_Command = TypeVar("_Command", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)


def _combine(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def format_option(*names: str) -> Callable[[_Command], _Command]:
    told = "What to print. [default: terminal]"
    choice = click.Choice(names)
    return click.option("--format", "format_name", type=choice, default="terminal", help=told)


def _check_extensions(_ctx: click.Context, _option: Any, paths: tuple[Path, ...]) -> Any:
    for path in paths:
        detect_format(path)
    return paths


config_option = click.option(
    "--config", type=PATH, metavar="FILE", help=f"Settings to use instead of ./{SETTINGS_FILE}."
)
group_option = click.option(
    "--group", "groups", metavar="ID", multiple=True, help="Only this group, rule or category."
)
rules_option = click.option(
    "--rules", type=PATH, multiple=True, help="Rules, a file or folder, to add or override."
)
export_option = click.option(
    "--export",
    type=PATH,
    metavar="DIR",
    help="Also write the files that torch-xpu-ops' and Triton's CI jobs read.",
)
# Not among the gate's options: `run` sees its command's status for itself.
step_outcome_option = click.option(
    "--step-outcome",
    metavar="OUTCOME",
    multiple=True,
    help="How the test step ended: success, failure, cancelled, skipped or its exit status.",
)
files_option = click.option(
    "-o",
    "--output",
    "outputs",
    type=PATH,
    metavar="FILE",
    multiple=True,
    callback=_check_extensions,
    help="Also write a file; its extension picks the format.",
)

# For a command that shows no shell line and no version.
reading_options = _combine(
    rules_option,
    click.option(
        "--root",
        type=PATH,
        metavar="DIR",
        help="Checkout of the project under test; commands are written to run from it.",
    ),
    click.option("--device", metavar="NAME", help="Device on which the tests ran."),
    click.option("--project", metavar="NAME", help="Conventions to use. [default: detected]"),
    config_option,
)

input_options = _combine(
    reading_options,
    click.option(
        "--set-version",
        "versions",
        metavar="NAME=VALUE",
        multiple=True,
        help="A version that the run used, such as driver=1146.",
    ),
    click.option(
        "--shell", type=click.Choice(SHELLS), help="Quoting of commands. [default: this system's]"
    ),
)

known_options = _combine(
    click.option(
        "--known",
        type=PATH,
        multiple=True,
        help="Known failures: a Cases: block, a skip list, an accuracy table or YAML.",
    ),
    click.option(
        "--known-issues",
        metavar="OWNER/NAME:LABEL",
        multiple=True,
        help="Known failures from open GitHub issues, or from OWNER/NAME#NUMBER.",
    ),
)

comparison_options = _combine(
    known_options,
    click.option(
        "--baseline", type=PATH, multiple=True, help="An earlier run whose failures are known."
    ),
    click.option(
        "--compare", type=PATH, multiple=True, help="An earlier run that excuses nothing."
    ),
)

gate_options = _combine(
    comparison_options,
    click.option(
        "--reference",
        type=PATH,
        multiple=True,
        help="A CUDA or CPU run, to say which causes fail there too.",
    ),
    click.option(
        "--expect-tests",
        metavar="[SUITE=]N",
        multiple=True,
        help="How many tests the run, or one suite, should have.",
    ),
    click.option(
        "--max-shrink",
        type=click.FloatRange(0, 100),
        metavar="PERCENT",
        help="How far a suite may fall below its expected size. [default: 5]",
    ),
    click.option(
        "--gate/--no-gate",
        default=None,
        help="Exit 1 on new failures, and 3 if results are missing.",
    ),
)

history_project_option = click.option(
    "--history-project", metavar="NAME", help="Whose history it is. [default: the repository]"
)
branch_option = click.option(
    "--branch", metavar="NAME", help="Branch that was tested. [default: from Actions or git]"
)
history_options = _combine(
    click.option(
        "--history", metavar="DB", help="Record the run in this file, or at postgresql://..."
    ),
    history_project_option,
    branch_option,
    click.option(
        "--base-branch",
        metavar="NAME",
        help="Compare with this branch's history, and stay out of it.",
    ),
    click.option(
        "--commit",
        metavar="[NAME=]SHA",
        multiple=True,
        help="Commit that was tested; with several repositories, one for each.",
    ),
)

evidence_options = _combine(
    click.option(
        "--history", metavar="DB", help="Count this database's runs too; it is only read."
    ),
    history_project_option,
    branch_option,
    click.option(
        "--passes",
        type=click.IntRange(2, 30),
        metavar="N",
        help="How many passes in a row show that a test is fixed. [default: 3]",
    ),
)

output_options = _combine(
    format_option(*FORMATS),
    files_option,
    click.option("-v", "--verbose", is_flag=True, help="Show every cause in full in the terminal."),
)

triage_options = _combine(
    output_options, export_option, input_options, gate_options, history_options
)
