"""The command line: the table of commands, and the one handler for errors."""

import errno
import io
import os
import signal
import sys
from importlib import import_module
from typing import Any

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
_ARGUMENTS = "xputriage.arguments"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return _refusing_empty_values(command)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_ARGUMENTS] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except click.ClickException as error:
            # click quotes the arguments that it cannot place.
            for argument in sorted(ctx.meta[_ARGUMENTS], key=len, reverse=True):
                vars(error)["message"] = hide_address(error.message, argument)
            vars(error)["message"] = mask_text(error.message)
            raise
        except click.exceptions.Exit:
            raise
        except (Exception, KeyboardInterrupt) as error:
            ctx.exit(explain_error(error))


class _NotEmpty(click.types.StringParamType):
    """An unset variable of a CI job must not pass for the current folder, or for no option."""

    def __init__(self, inner: Any) -> None:
        self._inner, self.name = inner, inner.name

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, str) and not value.strip() and param and param.default != value:
            self.fail("it is empty. Give it a value, or leave it out.", param, ctx)
        if isinstance(self._inner, click.Path) and is_postgres(str(value)):
            self.fail("it takes a path. Only --history takes a server's address.", param, ctx)
        return self._inner.convert(value, param, ctx)


def _refusing_empty_values(command: click.Command) -> click.Command:
    for param in command.params:
        is_text = param.type is click.STRING and isinstance(param, click.Option)
        if is_text or isinstance(param.type, click.Path):
            param.type = _NotEmpty(param.type)
    for inner in getattr(command, "commands", {}).values():
        _refusing_empty_values(inner)
    return command


def explain_error(error: BaseException) -> ExitStatus:
    """Explain an error on standard error. No status here can be taken for a gate's verdict."""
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


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
@click.version_option(__version__, prog_name="xputriage")
def cli() -> None:
    """Turn a failing XPU test run into a short list of causes.

    Start with: xputriage triage PATH
    """


def main() -> None:
    if sys.stdout is None:
        sys.stdout = io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Unwinding removes temporary files. The status is the one that a shell would report.
    for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _frame: sys.exit(128 + number))
    # The inputs expand wildcards themselves; click would also expand them in pasted errors.
    cli(prog_name="xputriage", windows_expand_args=False)
