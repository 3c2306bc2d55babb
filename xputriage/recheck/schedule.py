"""Decides which probes run for which groups, runs them, and adds the results to the report."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

from xputriage.grouping.rerun_findings import apply_rerun_findings
from xputriage.model.causes import Group, select_groups
from xputriage.model.report import Recheck, RecheckOutcome, Report
from xputriage.options import Options
from xputriage.pipeline import Setup
from xputriage.recheck.accuracy.results import accuracy
from xputriage.recheck.attempt import Attempt, ProbeRunner
from xputriage.recheck.case import Case, Finding, Undecidable
from xputriage.recheck.checks import CHECKS
from xputriage.recheck.request import Request, Target
from xputriage.recheck.rerun import rerun
from xputriage.recheck.stand_ins import as_stand_in, stand_ins
from xputriage.recheck.tiles.configuration import failing_tile

# The causes in which a tile can be at fault.
_TILE_CATEGORIES = ("resource-limit", "kernel-build", "accuracy", "crash", "timeout")


def with_rechecks(
    report: Report,
    request: Request,
    options: Options,
    announce: Callable[[str], object] = lambda text: None,
) -> Report:
    """Return the report with more `rechecks`. No status changes, so no failure is excused."""
    groups = select_groups(report.groups, request.groups)
    setup = Setup(options)
    results: list[Recheck] = []
    with tempfile.TemporaryDirectory(prefix="xputriage-", ignore_cleanup_errors=True) as folder:
        bench = ProbeRunner(request.python, request.seconds, Path(folder))
        blank = Case(bench, request.target, setup.rules, root=options.root, given=request.facts)
        measured: list[Group] = []
        for group, probes in _plan(groups, request, options.root):
            if group and "accuracy" in probes:
                probes.remove("accuracy")
                measured.append(group)
            found: list[Recheck] = []
            for probe in probes:
                announce(f"{probe}: {group.title}" if group else probe)
                found += _run(probe, replace(blank, group=group), request.stand_ins)
            results += _most_telling(found) if group and not request.probes else found
        results += accuracy(report, measured, request, setup, blank, announce)
        if request.reruns:
            for group in groups:
                announce(f"rerun: {group.title}")
                results += rerun(report, group, request, setup, bench)
    return adding(report, results)


def adding(report: Report, results: Sequence[Recheck]) -> Report:
    rechecks = (*results, *_still_valid(report.rechecks, results))
    return apply_rerun_findings(replace(report, rechecks=rechecks))


def _plan(
    groups: Sequence[Group], request: Request, root: Path | None
) -> Iterator[tuple[Group | None, list[str]]]:
    """Pair groups with their probes. A probe that was asked for and fits none is a pre-flight."""
    unused = dict.fromkeys(request.probes)
    for group in groups:
        probes = [group.probe] if group.probe in CHECKS else []
        if group.category == "accuracy" and "accuracy" in request.probes:
            probes = ["accuracy"]
        # `dot` finds the cure for an overrun, and takes any tile-shaped failure when asked to.
        suits_dot = group.probe == "shared-memory" or (
            "dot" in request.probes and group.category in _TILE_CATEGORIES
        )
        if suits_dot and "dot" not in probes and failing_tile(group, root, request.facts):
            probes.append("dot")
        if request.probes and request.groups:
            probes = list(dict.fromkeys(request.probes))
        elif request.probes:
            probes = [probe for probe in probes if probe in request.probes]
        for probe in probes:
            unused.pop(probe, None)
        yield group, probes
    yield None, list(unused)


def _run(probe: str, case: Case, may_stand_in: bool) -> list[Recheck]:
    results, attempts = _run_on(case.target, probe, case)
    if not (may_stand_in and any(done.notes.get("no_device") for done in attempts)):
        return results
    for target in stand_ins(probe, case.group):
        found, attempts = _run_on(target, probe, case)
        if found[0].outcome != "unavailable" and any(done.device for done in attempts):
            # A list of devices must still say that the GPU is not among them.
            missing = results if probe == "device" and not case.group else []
            return [*missing, *(as_stand_in(recheck, target) for recheck in found)]
    return results


def _run_on(target: Target, probe: str, case: Case) -> tuple[list[Recheck], list[Attempt]]:
    """Return the result, or for `device` one for each card, and the first card's attempts."""
    case = replace(case, target=target, attempts=[])
    results = [case.recheck(probe, _finding(probe, case))]
    if probe == "device" and target.number is None:
        count = max((done.notes.get("count", 1) for done in case.attempts), default=1)
        for number in range(1, count):
            results += _run_on(target._replace(number=number), probe, case)[0]
    return results, case.attempts


def _finding(probe: str, case: Case) -> Finding:
    check = CHECKS[probe]
    if check.kinds and case.target.kind not in check.kinds:
        detail = f"This probe calls Intel's driver or runtime, and cannot use {case.target.kind}."
        return Finding("unavailable", detail, advice=f"Use --on {' or '.join(check.kinds)}.")
    try:
        return check.run(case)
    except Undecidable as early:
        return early.finding


def _most_telling(found: list[Recheck]) -> list[Recheck]:
    """Order a group's results by outcome. One line is enough to say that something is missing."""
    ordered = sorted(found, key=lambda recheck: get_args(RecheckOutcome).index(recheck.outcome))
    return ordered[:1] + [
        recheck
        for recheck in ordered[1:]
        if recheck.outcome != "unavailable" or recheck.probe == ordered[0].probe
    ]


def _still_valid(earlier: Sequence[Recheck], results: Sequence[Recheck]) -> list[Recheck]:
    """Keep a saved report's results, except where the same check has now run on that device."""
    redone = {(new.probe, new.group, device) for new in results for device in (new.device, "")}
    return [old for old in earlier if (old.probe, old.group, old.device) not in redone]
