"""The command line: the table of commands, and the one handler for errors."""

import atexit
import errno
import gc
import io
import os
import signal
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from xputriage.errors import ExitStatus, XputriageError
from xputriage.util.addresses import hide_address, is_postgres
from xputriage.util.secrets import mask_text
from xputriage.util.text import escape_workflow_commands, make_printable
from xputriage.version import __version__

# Each is a module of this package with a `command`, imported only when it is used.
COMMANDS = (
    "triage",
    "run",
    "repro",
    "explain",
    "recheck",
    "bisect",
    "skiplist",
    "history",
    "github",
    "rules",
)
_ARGUMENTS_KEY = "xputriage.arguments"


class _MainGroup(click.Group):
    """Loads each command on first use, and turns every error into a message and a status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        _add_value_checks(command)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_ARGUMENTS_KEY] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                # A closed pipe or a full disk must show while it can still be handled.
                sys.stdout.flush()
        except click.ClickException as error:
            _mask_usage_error(error, ctx.meta[_ARGUMENTS_KEY])
            raise
        except click.exceptions.Exit:
            raise
        except (Exception, KeyboardInterrupt) as error:
            ctx.exit(report_error(error))


@click.group(
    cls=_MainGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(__version__, prog_name="xputriage")
def cli() -> None:
    """Turn a failing XPU test run into a short list of causes.

    Start with: xputriage triage PATH
    """


def main() -> None:
    """Prepare the process's collector, streams and signals, and run the command line."""
    # A run's objects live until the end, so collecting seldom frees any, and at exit it is no use.
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)
    if sys.stdout is None:
        sys.stdout = io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Windows has no SIGHUP.
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _exit_on_signal)
    # The readers expand wildcards themselves; click would also expand them in pasted errors.
    cli(prog_name="xputriage", windows_expand_args=False)


def _exit_on_signal(number: int, _frame: object) -> NoReturn:
    """Unwind, which removes temporary files, and exit with the status that a shell would report."""
    sys.exit(128 + number)


def report_error(error: BaseException) -> ExitStatus:
    """Explain an error on standard error, and return a status that is no gate's verdict."""
    if isinstance(error, KeyboardInterrupt | click.Abort):
        click.echo("Interrupted.", err=True)
        return ExitStatus.INTERRUPTED
    if isinstance(error, OSError) and error.errno in (errno.EPIPE, errno.ENOSPC):
        # Python flushes standard output once more on exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.EPIPE:
            return ExitStatus.CLOSED_PIPE
        error = XputriageError("The disk is full, so the output is cut. Free some space.")
    if isinstance(error, MemoryError):
        error = XputriageError("Out of memory. Triage fewer files at once, or raise the limit.")
    if isinstance(error, XputriageError):
        click.echo(f"Error: {escape_workflow_commands(make_printable(str(error)))}", err=True)
        return ExitStatus.USAGE
    if os.environ.get("XPUTRIAGE_DEBUG"):
        import traceback

        click.echo(mask_text("".join(traceback.format_exception(error))), err=True, nl=False)
    click.echo(
        f"Internal error: {make_printable(mask_text(repr(error)))}. "
        f"This is a bug in xputriage {__version__}; "
        "set XPUTRIAGE_DEBUG=1 for a traceback to report.",
        err=True,
    )
    return ExitStatus.INTERNAL


def _mask_usage_error(error: click.ClickException, arguments: list[str]) -> None:
    """Take secrets out of click's message, which quotes the arguments that it cannot place."""
    message = error.message
    for argument in sorted(arguments, key=len, reverse=True):
        message = hide_address(message, argument)
    # click declares the attribute final.
    vars(error)["message"] = mask_text(message)


class _CheckedType(click.types.StringParamType):
    """Wraps a text or path type, to refuse an empty value, and a server's address as a path.

    An unset variable of a CI job must not pass for the current folder, or for no option.
    """

    def __init__(self, wrapped_type: Any) -> None:
        self._wrapped_type = wrapped_type
        self.name = wrapped_type.name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        is_blank = isinstance(value, str) and not value.strip()
        if is_blank and param and param.default != value:
            self.fail("it is empty. Give it a value, or leave it out.", param, ctx)
        if isinstance(self._wrapped_type, click.Path) and is_postgres(str(value)):
            self.fail("it takes a path. Only --history takes a server's address.", param, ctx)
        return self._wrapped_type.convert(value, param, ctx)


def _add_value_checks(command: click.Command) -> None:
    for param in command.params:
        is_text_option = param.type is click.STRING and isinstance(param, click.Option)
        if is_text_option or isinstance(param.type, click.Path):
            param.type = _CheckedType(param.type)
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            _add_value_checks(subcommand)
