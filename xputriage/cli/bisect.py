"""`xputriage bisect`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from xputriage.bisect import changes
from xputriage.bisect.context import BisectContext, choose_cause
from xputriage.bisect.order import bisect_order
from xputriage.cli import explain_error
from xputriage.cli import options as shared
from xputriage.cli.common import build_report, emit, require_input
from xputriage.errors import ExitStatus
from xputriage.model.report import Report
from xputriage.options import load_options
from xputriage.pipeline import Setup
from xputriage.readers.discovery import find_sources
from xputriage.recheck.request import find_python
from xputriage.recheck.trials import TEST_SECONDS
from xputriage.util.text import escape_workflow_commands, fit_on_line

_Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def _run_options(function: Callable[..., Any]) -> Callable[..., Any]:
    function = shared.input_options(function)
    function = click.option(
        "--timeout",
        type=click.IntRange(1, 86400),
        default=TEST_SECONDS,
        metavar="SECONDS",
        help=f"Limit for the test. [default: {TEST_SECONDS}]",
    )(function)
    told = "The cause, by id, rule or category. [default: the only one]"
    function = click.option("--group", metavar="ID", help=told)(function)
    return click.argument("paths", nargs=-1, required=True, metavar="PATH...")(function)


_python_option = click.option(
    "--python",
    metavar="EXE",
    callback=lambda _ctx, _option, name: find_python(name) if name else sys.executable,
    help="Python that runs the tests. [default: this one]",
)


def _tries_option(default: int) -> _Decorator:
    told = f"Runs in which the failure must show at least once. [default: {default}]"
    limits = click.IntRange(1, 1000)
    return click.option("--tries", type=limits, default=default, metavar="N", help=told)


def _say(text: str) -> None:
    click.echo(escape_workflow_commands(fit_on_line(text, 300)), err=True)


def _inquiry(
    paths: tuple[str, ...],
    outputs: tuple[Path, ...],
    group: str | None,
    timeout: int,
    tries: int,
    **settings: Any,
) -> BisectContext:
    options = load_options(**settings)
    report = build_report(paths, options, outputs)
    require_input(report)
    return BisectContext(report, choose_cause(report, group), Setup(options), timeout, tries, _say)


def _deliver(report: Report, format_name: str, outputs: tuple[Path, ...], verbose: bool) -> None:
    click.echo(err=True)
    emit(report, format_name, outputs, verbose)
    if report.rechecks[0].outcome == "unavailable":
        click.get_current_context().exit(ExitStatus.INCOMPLETE)


@click.group("bisect")
def command() -> None:
    """Find the test, commit or environment that brings a failure."""


@command.command()
@_python_option
@_tries_option(5)
@_run_options
@shared.output_options
def order(
    paths: tuple[str, ...],
    python: str,
    format_name: str,
    outputs: tuple[Path, ...],
    verbose: bool,
    **given: Any,
) -> None:
    """Find the earlier test, or the few, that make a test fail.

    PATH must show the order: a log of pytest -v, or the folder of xputriage run.
    """
    if "-" in paths:
        raise click.UsageError("The log is read twice, so it cannot be a pipe. Save it to a file.")
    inquiry = _inquiry(paths, outputs, **given)
    run = inquiry.setup.read(find_sources(paths, None, outputs))
    _deliver(bisect_order(inquiry, run, python), format_name, outputs, verbose)


_build_option = click.option(
    "--build", metavar="COMMAND", help="Shell line that builds and installs, run in --root."
)


@command.command()
@click.option("--good", metavar="REV", required=True, help="A commit with which the test passes.")
@click.option("--bad", metavar="REV", required=True, help="A later one with which it fails.")
@_build_option
@click.option("--repo", type=shared.PATH, metavar="DIR", help="Checkout to move. [default: --root]")
@_python_option
@_tries_option(30)
@_run_options
@shared.output_options
def commits(
    good: str,
    bad: str,
    build: str | None,
    repo: Path | None,
    python: str,
    format_name: str,
    outputs: tuple[Path, ...],
    verbose: bool,
    **given: Any,
) -> None:
    """Find the first commit with which a test fails with its cause.

    The checkout is put back afterwards. Repeat an interrupted command to go on.
    """
    inquiry = _inquiry(outputs=outputs, **given)
    report = changes.bisect_commits(inquiry, repo or inquiry.setup.root, good, bad, build, python)
    _deliver(report, format_name, outputs, verbose)


@command.command()
@click.option(
    "--python", "pythons", metavar="EXE", multiple=True, help="Give two or more, oldest first."
)
@_tries_option(30)
@_run_options
@shared.output_options
def envs(
    pythons: tuple[str, ...],
    format_name: str,
    outputs: tuple[Path, ...],
    verbose: bool,
    **given: Any,
) -> None:
    """Find the first Python, with its wheels or driver, in which a test fails."""
    if len(pythons) < 2:
        raise click.UsageError("Give --python at least twice, oldest first.")
    found = [find_python(name) for name in pythons]
    report = changes.bisect_envs(_inquiry(outputs=outputs, **given), found)
    _deliver(report, format_name, outputs, verbose)


# What `git bisect run` takes a status to mean.
_GOOD, _BAD, _SKIP, _STOP = 0, 1, 125, 128


class _Step(click.Command):
    """git would take our usual statuses for errors, 2 and 70, to mean that the commit is bad."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with self._stopping(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        with self._stopping(ctx):
            super().invoke(ctx)

    @contextmanager
    def _stopping(self, ctx: click.Context) -> Iterator[None]:
        try:
            yield
        except click.exceptions.Exit:
            raise
        except click.ClickException as error:
            error.show()
            ctx.exit(_STOP)
        except Exception as error:
            explain_error(error)
            ctx.exit(_STOP)


@command.command(cls=_Step)
@_build_option
@click.option(
    "--runs",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Passes that make a commit good. [default: 1, or from a saved rerun's rate]",
)
@_python_option
@_run_options
def step(build: str | None, runs: int | None, python: str, **given: Any) -> None:
    """Judge the checkout as it is, for git bisect run.

    Exits 0 for a pass, 1 for the same cause, 125 to skip, and 128 for a sick device or a mistake.
    """
    inquiry = _inquiry(outputs=(), tries=1, **given)
    verdict, told = changes.bisect_step(inquiry, build, runs, python)
    _say(f"{verdict}: {told}")
    statuses = {"good": _GOOD, "bad": _BAD, "skipped": _SKIP, "stopped": _STOP}
    click.get_current_context().exit(statuses[verdict])
