"""The click options that several commands share.

Most follow from the table in `xputriage.options`. A command collects their values in `**given`,
and hands them to `load_options`.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from xputriage.options import OPTION_SPECS, SETTINGS_FILE, SHELLS, ArgumentType, OptionGroup
from xputriage.outputs import FORMATS, detect_format

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PATH = click.Path(path_type=Path)
_CLICK_TYPES: dict[ArgumentType, Any] = {
    "text": click.STRING,
    "path": PATH,
    "percent": click.FloatRange(0, 100),
    "shell": click.Choice(SHELLS),
    "flag": click.BOOL,
}


def combine(*decorators: Decorator) -> Decorator:
    """Return one decorator that adds these options, which `--help` shows in this order."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def make_option(name: str, help: str | None = None) -> Decorator:
    """Return the option for a field of `Options`. `help` replaces the table's."""
    spec = OPTION_SPECS[name]
    flag = spec.flag or "--" + name.replace("_", "-")
    if spec.kind.argument_type == "flag":
        flag = f"{flag}/--no-{flag.removeprefix('--')}"
    return click.option(
        flag,
        name,
        type=_CLICK_TYPES[spec.kind.argument_type],
        multiple=spec.kind.is_repeatable,
        # Also for a flag, so that an option that is left out overrides no setting.
        default=None,
        metavar=spec.metavar,
        help=help or spec.help,
    )


def make_format_option(*names: str) -> Decorator:
    """Return a `--format` option with these choices."""
    return click.option(
        "--format",
        "format_name",
        type=click.Choice(names),
        default="terminal",
        help="Print in this format. [default: terminal]",
    )


def _make_group(group: OptionGroup) -> Decorator:
    names = [name for name, spec in OPTION_SPECS.items() if spec.group == group]
    return combine(*map(make_option, names))


def _check_extensions(
    _ctx: click.Context, _option: click.Parameter, paths: tuple[Path, ...]
) -> tuple[Path, ...]:
    for path in paths:
        detect_format(path)
    return paths


paths_argument = click.argument("paths", nargs=-1, required=True, metavar="PATH...")
rules_option = make_option("rules")
config_option = click.option(
    "--config",
    type=PATH,
    metavar="FILE",
    help=f"Read settings from this file instead of ./{SETTINGS_FILE}.",
)
group_option = click.option(
    "--group",
    "groups",
    metavar="ID",
    multiple=True,
    help="Take only the causes with this id, rule or category.",
)
export_option = click.option(
    "--export",
    type=PATH,
    metavar="DIR",
    help="Also write the files that torch-xpu-ops' and Triton's CI jobs read.",
)
files_option = click.option(
    "-o",
    "--output",
    "outputs",
    type=PATH,
    metavar="FILE",
    multiple=True,
    callback=_check_extensions,
    help="Also write this file; its extension picks the format.",
)

output_options = combine(
    make_format_option(*FORMATS),
    files_option,
    click.option("-v", "--verbose", is_flag=True, help="Show every cause in full in the terminal."),
)
input_options = combine(_make_group("input"), config_option)
# For a command that shows a shell line or a version.
environment_options = _make_group("environment")
known_options = _make_group("known")
baseline_options = _make_group("baseline")
gate_options = _make_group("gate")
history_options = _make_group("history")
# Not among the gate's options: `run` sees its command's status for itself.
step_options = _make_group("step")

# All that it takes to read a run and to reach its verdict.
verdict_options = combine(
    input_options, environment_options, known_options, baseline_options, gate_options
)
# For a command that takes fixed tests off a list.
pruning_options = combine(
    make_option("history", "Count this database's runs too; it is only read."),
    make_option("history_project"),
    make_option("branch"),
    click.option(
        "--passes",
        type=click.IntRange(2, 30),
        metavar="N",
        help="Count a test as fixed after N passes in a row. [default: 3]",
    ),
)
