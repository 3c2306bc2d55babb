"""`xputriage recheck`: test each diagnosis on a device, or check the device before a run."""

import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from xputriage.cli.common import exit_with, exit_with_verdict, triage_paths, write_report
from xputriage.cli.options import group_option, output_options, verdict_options
from xputriage.cli.triage import limit_report
from xputriage.errors import XputriageError
from xputriage.model.causes import Fact
from xputriage.model.report import PROBES, Recheck, Report
from xputriage.options import Options, load_options
from xputriage.outputs import detect_format, save
from xputriage.recheck import Request, run_rechecks
from xputriage.recheck.attempt import DRIVER_SECONDS, PROBE_SECONDS
from xputriage.recheck.checks import CHECKS
from xputriage.recheck.request import Target, find_python
from xputriage.recheck.schedule import add_rechecks, get_preflight_status, list_open_questions
from xputriage.recheck.trials import TEST_SECONDS
from xputriage.suspects import add_suspects
from xputriage.util.text import escape_workflow_commands, fit_on_line, format_count

_FACT_NAMES = [name for check in CHECKS.values() for name in check.facts]


def _parse_facts(
    _ctx: click.Context, _option: click.Parameter, assignments: tuple[str, ...]
) -> dict[str, Fact]:
    facts: dict[str, Fact] = {}
    for assignment in assignments:
        name, _, value = (part.strip() for part in assignment.partition("="))
        name = name.lower()
        if name not in _FACT_NAMES or not value:
            names = ", ".join(_FACT_NAMES)
            raise click.BadParameter(f"write NAME=VALUE, with a name from {names}.")
        if re.fullmatch("[0-9]{1,20}", value):
            facts[name] = int(value)
        else:
            facts[name] = value
    return facts


def _choose_python(_ctx: click.Context, _option: click.Parameter, name: str | None) -> str:
    if name:
        return find_python(name)
    return sys.executable


python_option = click.option(
    "--python",
    metavar="EXE",
    callback=_choose_python,
    help="Use the Python that ran the tests. [default: this one]",
)


@click.command("recheck")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option(
    "--probe",
    "probes",
    type=click.Choice(PROBES),
    metavar="NAME",
    multiple=True,
    help=f"Run only this probe: {', '.join(PROBES)}.",
)
@click.option(
    "--on",
    metavar="DEVICE",
    help="Run on this device, such as xpu:1, cuda or cpu. [default: xpu, or else one that exists]",
)
@python_option
@click.option(
    "--rerun",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Also run one test of each cause N times, alone, from --root.",
)
@group_option
@click.option(
    "--fact",
    "facts",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_parse_facts,
    help="Give a probe an input, such as required=98304.",
)
@click.option(
    "--timeout",
    type=click.IntRange(1, 86400),
    metavar="SECONDS",
    help=f"Limit each process. [default: {DRIVER_SECONDS} for the driver, {PROBE_SECONDS} for "
    f"PyTorch or SYCL, {TEST_SECONDS} for a test or a cause's replays]",
)
@click.option(
    "--scripts",
    type=click.Path(file_okay=False, path_type=Path),
    default=Request.scripts,
    metavar="DIR",
    help=f"Save scripts for wrong results here. [default: {Request.scripts}]",
)
@click.option(
    "--bundle",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write each cause's kernel here, with a script that needs no project.",
)
@verdict_options
@output_options
def command(
    paths: tuple[str, ...],
    probes: tuple[str, ...],
    on: str | None,
    python: str,
    rerun: int | None,
    groups: tuple[str, ...],
    facts: dict[str, Fact],
    timeout: int | None,
    scripts: Path,
    bundle: Path | None,
    format_name: str,
    outputs: tuple[Path, ...],
    verbose: bool,
    **given: Any,
) -> None:
    """Test each diagnosis, by running its test or a small kernel.

    With no PATH this is a pre-flight check, by default of the device. Then --gate exits 1 if a
    problem is confirmed, and 3 unless every one is refuted on xpu, or on the device of --on.
    """
    if not paths and (rerun or groups or bundle):
        raise click.UsageError("--rerun, --group and --bundle need a run. Give a PATH.")
    if bundle and probes and "kernel" not in probes:
        raise click.UsageError("--bundle needs the kernel probe. Add --probe kernel.")
    options = load_options(**given)
    if not paths and not probes:
        probes = ("device",)
    target = Target()
    if on is not None:
        target = Target.parse(on)
    request = Request(
        probes=probes,
        groups=groups,
        target=target,
        stand_ins=on is None,
        python=python,
        facts=facts,
        reruns=rerun or 0,
        seconds=timeout,
        scripts=scripts,
        bundles=bundle,
    )

    report = Report()
    if paths:
        report = triage_paths(paths, options, outputs)
    rechecks: list[Recheck] = []
    stop = None
    if report.sources or not paths:
        stop = _collect_rechecks(rechecks, report, request, options)
    report = add_rechecks(report, rechecks)
    if rerun and not stop:
        # A rerun shows which functions a test executes.
        report = add_suspects(report, options)
    _write_results(report, groups, format_name, outputs, verbose)
    if stop:
        click.echo(f"Stopped after {format_count(len(rechecks), 'result')}.", err=True)
        raise stop
    if not paths:
        if options.gate:
            exit_with(get_preflight_status(report))
        return
    for question in list_open_questions(report, request):
        click.echo(question, err=True)
    exit_with_verdict(report, options)


def _write_results(
    report: Report, groups: Sequence[str], format_name: str, outputs: Sequence[Path], verbose: bool
) -> None:
    """Show the causes of `--group`. JSON has all, as it goes on to the next runner or the gate."""
    shown = limit_report(report, groups)
    reports = defaultdict(lambda: shown, json=report)
    for path in outputs:
        save(reports[detect_format(path)], path)
    write_report(reports[format_name], format_name, (), verbose)


def _collect_rechecks(
    rechecks: list[Recheck], report: Report, request: Request, options: Options
) -> BaseException | None:
    """Append each result. Return what stopped the re-checks, if any has a result to keep."""
    try:
        with _show_status() as announce:
            for recheck in run_rechecks(report, request, options, announce):
                rechecks.append(recheck)
    except (KeyboardInterrupt, SystemExit, XputriageError) as stop:
        if not rechecks:
            raise
        return stop
    return None


@contextmanager
def _show_status() -> Iterator[Callable[[str], object]]:
    """Yield a callback that shows what is running: in a terminal in place, else line by line."""
    if not sys.stderr.isatty():
        yield lambda text: click.echo(escape_workflow_commands(fit_on_line(text, 160)), err=True)
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as status:
        yield lambda text: status.update(Text(fit_on_line(text, 110)))
