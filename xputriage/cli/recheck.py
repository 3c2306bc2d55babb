"""`xputriage recheck`."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from xputriage.cli import options as shared
from xputriage.cli.common import build_report, emit, finish
from xputriage.model.causes import Fact
from xputriage.model.report import PROBES, Report
from xputriage.options import load_options
from xputriage.recheck import Request, with_rechecks
from xputriage.recheck.attempt import DRIVER_SECONDS, PROBE_SECONDS
from xputriage.recheck.checks import CHECKS
from xputriage.recheck.conclusions import get_preflight_status, list_open_questions
from xputriage.recheck.request import Target, find_python
from xputriage.recheck.trials import TEST_SECONDS
from xputriage.util.text import fit_on_line

_FACTS = [name for check in CHECKS.values() for name in check.facts]


def _facts(_ctx: click.Context, _option: Any, assignments: tuple[str, ...]) -> dict[str, Fact]:
    facts: dict[str, Fact] = {}
    for assignment in assignments:
        name, _, value = (part.strip() for part in assignment.partition("="))
        if name.lower() not in _FACTS or not value:
            raise click.BadParameter(f"write NAME=VALUE, with a name from {', '.join(_FACTS)}.")
        facts[name.lower()] = int(value) if re.fullmatch("[0-9]{1,20}", value) else value
    return facts


@contextmanager
def _status() -> Iterator[Callable[[str], object]]:
    """Yield a callback that shows a terminal what is running."""
    from rich.console import Console
    from rich.text import Text

    if not sys.stderr.isatty():
        yield lambda text: None
        return
    with Console(stderr=True).status("") as status:
        yield lambda text: status.update(Text(fit_on_line(text, 70)))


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
    help="Device to run on: xpu, xpu:1, cpu, cuda... [default: xpu, or else one that is there]",
)
@click.option("--python", metavar="EXE", help="Python that ran the tests. [default: this one]")
@click.option(
    "--rerun",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Also run one test of each cause N times, alone, from --root.",
)
@shared.group_option
@click.option(
    "--fact",
    "facts",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_facts,
    help="A probe's input, such as required=98304.",
)
@click.option(
    "--timeout",
    type=click.IntRange(1, 86400),
    metavar="SECONDS",
    help=f"Limit for each process. [default: {DRIVER_SECONDS} for the driver, {PROBE_SECONDS} for "
    f"PyTorch or SYCL, {TEST_SECONDS} for a test]",
)
@click.option(
    "--scripts",
    type=click.Path(file_okay=False, path_type=Path),
    default=Request.scripts,
    metavar="DIR",
    help=f"Folder for scripts that show a wrong result. [default: {Request.scripts}]",
)
@shared.input_options
@shared.gate_options
@shared.output_options
def command(
    paths: tuple[str, ...],
    probes: tuple[str, ...],
    on: str | None,
    python: str | None,
    rerun: int | None,
    groups: tuple[str, ...],
    facts: dict[str, Fact],
    timeout: int | None,
    scripts: Path,
    format_name: str,
    outputs: tuple[Path, ...],
    verbose: bool,
    **settings: Any,
) -> None:
    """Run kernels that confirm or refute each diagnosis.

    With no PATH this is a pre-flight check, by default of the device. Then --gate exits 1 if a
    problem is confirmed, and 3 unless every one is refuted on xpu, or on the device of --on.
    """
    if not paths and (rerun or groups):
        raise click.UsageError("--rerun and --group need a run. Give a PATH.")
    options = load_options(**settings)
    request = Request(
        probes=probes or (() if paths else ("device",)),
        groups=groups,
        target=Target() if on is None else Target.parse(on),
        stand_ins=on is None,
        python=find_python(python) if python else sys.executable,
        facts=facts,
        reruns=rerun or 0,
        seconds=timeout,
        scripts=scripts,
    )
    report = build_report(paths, options, outputs) if paths else Report()
    if report.sources or not paths:
        with _status() as announce:
            report = with_rechecks(report, request, options, announce)
    emit(report, format_name, outputs, verbose)
    if not paths:
        click.get_current_context().exit(get_preflight_status(report) if options.gate else 0)
    for note in list_open_questions(report, request):
        click.echo(note, err=True)
    finish(report, options)
