"""`xputriage bisect`."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from xputriage.cli import options as shared
from xputriage.cli.common import build_report, emit, require_input
from xputriage.errors import ExitStatus
from xputriage.experiments.local import TEST_SECONDS
from xputriage.inputs.discovery.files import find_sources
from xputriage.model.report import Report
from xputriage.pipeline import Setup
from xputriage.recheck.bisecting.inquiry import Inquiry, choose_cause
from xputriage.recheck.bisecting.order import bisect_order
from xputriage.recheck.request import find_python
from xputriage.settings import load_options
from xputriage.support.text import defused, one_line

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
    click.echo(defused(one_line(text, 300)), err=True)


def _inquiry(
    paths: tuple[str, ...],
    outputs: tuple[Path, ...],
    group: str | None,
    timeout: int,
    tries: int,
    **settings: Any,
) -> Inquiry:
    options = load_options(**settings)
    report = build_report(paths, options, outputs)
    require_input(report)
    return Inquiry(report, choose_cause(report, group), Setup(options), timeout, tries, _say)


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
