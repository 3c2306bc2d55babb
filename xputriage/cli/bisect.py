"""`xputriage bisect`: find the earlier test, the commit or the Python that brings a failure."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from xputriage.bisect.changes import bisect_commits, bisect_envs, bisect_step
from xputriage.bisect.context import BisectContext, choose_cause
from xputriage.bisect.order import bisect_order
from xputriage.cli import report_error
from xputriage.cli.common import exit_with, require_input, triage_paths, write_report
from xputriage.cli.options import (
    PATH,
    Decorator,
    combine,
    environment_options,
    input_options,
    output_options,
    paths_argument,
)
from xputriage.cli.recheck import python_option
from xputriage.errors import ExitStatus
from xputriage.model.report import Report
from xputriage.options import load_options
from xputriage.pipeline import Setup, find_inputs
from xputriage.recheck.request import find_python
from xputriage.recheck.trials import TEST_SECONDS
from xputriage.util.text import escape_workflow_commands, fit_on_line

# The exit statuses that `git bisect run` understands.
_GIT_STATUSES = {"good": 0, "bad": 1, "skipped": 125, "stopped": 128}

_search_options = combine(
    paths_argument,
    click.option(
        "--group",
        metavar="ID",
        help="Choose the cause by id, rule or category. [default: the only one]",
    ),
    click.option(
        "--timeout",
        type=click.IntRange(1, 86400),
        default=TEST_SECONDS,
        metavar="SECONDS",
        help=f"Limit the test's time. [default: {TEST_SECONDS}]",
    ),
    input_options,
    environment_options,
)
_build_option = click.option(
    "--build", metavar="COMMAND", help="Build and install with this shell line, run in --root."
)


def _make_tries_option(default: int) -> Decorator:
    return click.option(
        "--tries",
        type=click.IntRange(1, 1000),
        default=default,
        metavar="N",
        help=f"Give the failure N runs to appear. [default: {default}]",
    )


@click.group("bisect")
def command() -> None:
    """Find the test, commit or environment that brings a failure."""


@command.command()
@python_option
@_make_tries_option(5)
@_search_options
@output_options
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
    context = _load_context(paths, outputs, **given)
    run = context.setup.read(find_inputs(paths, None, outputs))
    _write_answer(bisect_order(context, run, python), format_name, outputs, verbose)


@command.command()
@click.option(
    "--good",
    metavar="REV",
    default="",
    help="Name a commit where the test passed. [default: from the report]",
)
@click.option(
    "--bad",
    metavar="REV",
    default="",
    help="Name a later commit where it fails. [default: the tested one, or HEAD]",
)
@click.option("--no-suspects", is_flag=True, help="Search without trying the suspects first.")
@_build_option
@click.option("--repo", type=PATH, metavar="DIR", help="Search this checkout. [default: --root]")
@python_option
@_make_tries_option(30)
@_search_options
@output_options
def commits(
    good: str,
    bad: str,
    no_suspects: bool,
    build: str | None,
    repo: Path | None,
    python: str,
    format_name: str,
    outputs: tuple[Path, ...],
    verbose: bool,
    **given: Any,
) -> None:
    """Find the first commit with which a test fails with its cause.

    The checkout is put back afterwards. Repeat an interrupted command to continue.
    """
    context = _load_context(outputs=outputs, **given)
    folder = repo or context.setup.root
    report = bisect_commits(context, folder, good, bad, build, python, not no_suspects)
    _write_answer(report, format_name, outputs, verbose)


@command.command()
@click.option(
    "--python",
    "names",
    metavar="EXE",
    multiple=True,
    help="Name two or more Pythons, oldest first.",
)
@_make_tries_option(30)
@_search_options
@output_options
def envs(
    names: tuple[str, ...],
    format_name: str,
    outputs: tuple[Path, ...],
    verbose: bool,
    **given: Any,
) -> None:
    """Find the first Python, with its wheels or driver, in which a test fails."""
    if len(names) < 2:
        raise click.UsageError("Give --python at least twice, oldest first.")
    pythons = [find_python(name) for name in names]
    context = _load_context(outputs=outputs, **given)
    _write_answer(bisect_envs(context, pythons), format_name, outputs, verbose)


class _GitBisectCommand(click.Command):
    """Stops `git bisect run` on any error. git would take our statuses 2 and 70 for "bad"."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _stop_git_on_error(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        with _stop_git_on_error(ctx):
            super().invoke(ctx)


@contextmanager
def _stop_git_on_error(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except click.exceptions.Exit:
        raise
    except click.ClickException as error:
        error.show()
        ctx.exit(_GIT_STATUSES["stopped"])
    except Exception as error:
        report_error(error)
        ctx.exit(_GIT_STATUSES["stopped"])


@command.command(cls=_GitBisectCommand)
@_build_option
@click.option(
    "--runs",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Call a commit good after N passes. [default: 1, or from a saved rerun's failure rate]",
)
@python_option
@_search_options
def step(build: str | None, runs: int | None, python: str, **given: Any) -> None:
    """Judge the checkout as it is, for git bisect run.

    Exits 0 for a pass, 1 for the same cause, 125 to skip, and 128 for an unhealthy GPU or a
    mistake.
    """
    context = _load_context(outputs=(), tries=1, **given)
    verdict, reason = bisect_step(context, build, runs, python)
    _print_progress(f"{verdict}: {reason}")
    exit_with(_GIT_STATUSES[verdict])


def _load_context(
    paths: tuple[str, ...],
    outputs: tuple[Path, ...],
    group: str | None,
    timeout: int,
    tries: int,
    **given: Any,
) -> BisectContext:
    options = load_options(**given)
    report = triage_paths(paths, options, outputs)
    require_input(report)
    cause = choose_cause(report, group)
    return BisectContext(report, cause, Setup(options), timeout, tries, _print_progress)


def _print_progress(text: str) -> None:
    click.echo(escape_workflow_commands(fit_on_line(text, 300)), err=True)


def _write_answer(
    report: Report, format_name: str, outputs: tuple[Path, ...], verbose: bool
) -> None:
    click.echo(err=True)
    write_report(report, format_name, outputs, verbose)
    # The search's answer is the first recheck.
    if report.rechecks[0].outcome == "unavailable":
        exit_with(ExitStatus.INCOMPLETE)
