"""Decides which probes run for which groups and on which device, and adds their results."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

from xputriage.errors import ExitStatus
from xputriage.grouping.rerun_findings import apply_rerun_findings
from xputriage.model.causes import Group, select_groups
from xputriage.model.platform import Platform
from xputriage.model.report import Recheck, RecheckOutcome, Report
from xputriage.options import Options
from xputriage.pipeline import Setup
from xputriage.recheck.accuracy import check_accuracy
from xputriage.recheck.attempt import ProbeAttempt, ProbeRunner
from xputriage.recheck.case import CheckResult, ProbeCase, detect_backend, run_check
from xputriage.recheck.checks import CHECKS
from xputriage.recheck.dot import find_failing_tile
from xputriage.recheck.kernel import check_kernel, suits_kernel_probe
from xputriage.recheck.layers import check_layers
from xputriage.recheck.request import Request, Target
from xputriage.recheck.rerun import rerun_group
from xputriage.recheck.trials import make_scratch_folder
from xputriage.util.text import fit_on_line

# The fact that marks a result from a stand-in: another device, used because there is no Intel GPU.
STANDS_IN_FOR = "stands_in_for"
_CPU = Target("cpu")
_CUDA = Target("cuda")
_CPU_RUNTIME_VARIABLES = ("OCL_ICD_FILENAMES", "CL_CONFIG_CPU_FORCE_LOCAL_MEM_SIZE")
_TEST_PROBES = ("kernel", "layers")
# The causes in which a tile can be at fault.
_TILE_CATEGORIES = ("resource-limit", "kernel-build", "accuracy", "crash", "timeout")


def run_rechecks(
    report: Report, request: Request, options: Options, announce: Callable[[str], object]
) -> Iterator[Recheck]:
    """Yield each result as soon as it is there. No status changes, so nothing is excused."""
    groups = select_groups(report.groups, request.groups)
    setup = Setup(options)
    with make_scratch_folder() as folder:
        runner = ProbeRunner(request.python, request.seconds, folder)
        base_case = ProbeCase(
            runner, request.target, setup.rules, root=options.root, given_facts=request.facts
        )
        accuracy_groups: list[Group] = []
        for group, probes in _plan_probes(report, groups, request, options.root):
            say = partial(_announce_step, announce, groups, group)
            if group and "kernel" in probes:
                probes.remove("kernel")
                say("kernel")
                recheck = check_kernel(report, group, request, setup, base_case, say)
                # One that we chose may turn out not to apply.
                if request.probes or request.bundles or recheck.outcome != "unavailable":
                    yield recheck
                # The others run kernels that only resemble the test's.
                if not request.probes and recheck.outcome in ("confirmed", "refuted"):
                    probes.clear()
            if group and "layers" in probes:
                probes.remove("layers")
                yield from check_layers(report, group, request, setup, runner, say)
            if group and "accuracy" in probes:
                probes.remove("accuracy")
                accuracy_groups.append(group)
            yield from _run_probes(probes, replace(base_case, group=group), request, say)
        if accuracy_groups:
            yield from check_accuracy(report, accuracy_groups, request, setup, base_case, announce)
        # `layers` takes the number as its own count of repeats.
        if request.reruns and "layers" not in request.probes:
            for group in groups:
                _announce_step(announce, groups, group, "rerun")
                yield from rerun_group(report, group, request, setup, runner)


def _announce_step(
    announce: Callable[[str], object], groups: Sequence[Group], group: Group | None, step: str
) -> None:
    if group:
        number = [each.id for each in groups].index(group.id) + 1
        step = f"[{number}/{len(groups)}] {fit_on_line(group.title, 40)}: {step}"
    announce(step)


def add_rechecks(report: Report, rechecks: Sequence[Recheck]) -> Report:
    """Add results to a report. Each replaces an earlier one of its check on its device, or none."""
    superseded = set()
    for recheck in rechecks:
        superseded.add((recheck.probe, recheck.group, recheck.device))
        superseded.add((recheck.probe, recheck.group, ""))
    kept = [old for old in report.rechecks if (old.probe, old.group, old.device) not in superseded]
    return apply_rerun_findings(replace(report, rechecks=(*rechecks, *kept)))


def _plan_probes(
    report: Report, groups: Sequence[Group], request: Request, root: Path | None
) -> Iterator[tuple[Group | None, list[str]]]:
    """Pair groups with their probes. A probe that was asked for and fits none is a pre-flight."""
    requested = list(dict.fromkeys(request.probes))
    used: set[str] = set()
    for group in groups:
        if requested and request.groups:
            probes = requested.copy()
        else:
            probes = _list_suitable_probes(group, request, root)
            if requested:
                probes = [probe for probe in probes if probe in requested]
                # Only running its test shows whether these bear on a cause.
                probes += [probe for probe in requested if probe in _TEST_PROBES]
                probes = list(dict.fromkeys(probes))
            elif suits_kernel_probe(report, group, root or Path()):
                probes.append("kernel")
        used.update(probes)
        yield group, probes
    yield None, [probe for probe in requested if probe not in used]


def _list_suitable_probes(group: Group, request: Request, root: Path | None) -> list[str]:
    probes = []
    if group.category == "accuracy" and "accuracy" in request.probes:
        probes.append("accuracy")
    elif group.probe in CHECKS:
        probes.append(group.probe)
    # `dot` finds the cure for an overrun, and takes any failure that has a tile when asked to.
    suits_dot = group.probe == "shared-memory" or (
        "dot" in request.probes and group.category in _TILE_CATEGORIES
    )
    if suits_dot and "dot" not in probes and find_failing_tile(group, root, request.facts):
        probes.append("dot")
    return probes


def _run_probes(
    probes: Sequence[str], case: ProbeCase, request: Request, announce: Callable[[str], object]
) -> list[Recheck]:
    rechecks: list[Recheck] = []
    for probe in probes:
        announce(probe)
        rechecks += _run_probe(probe, case, request.stand_ins)
    if request.probes or not rechecks:
        return rechecks
    # Of the probes that we chose, one is enough to say that something is missing.
    rechecks.sort(key=lambda recheck: get_args(RecheckOutcome).index(recheck.outcome))
    return [
        recheck
        for recheck in rechecks
        if recheck.outcome != "unavailable" or recheck.probe == rechecks[0].probe
    ]


def _run_probe(probe: str, case: ProbeCase, may_stand_in: bool) -> list[Recheck]:
    """Run a probe on the case's device or, if that is missing, on a stand-in."""
    rechecks, attempts = _run_on_device(probe, case, case.target)
    is_device_missing = any(attempt.notes.get("no_device") for attempt in attempts)
    if not (may_stand_in and is_device_missing):
        return rechecks
    for target in list_stand_ins(probe, case.group):
        substitutes, attempts = _run_on_device(probe, case, target)
        has_device = any(attempt.device for attempt in attempts)
        if substitutes[0].outcome == "unavailable" or not has_device:
            continue
        substitutes = [mark_stand_in(recheck, target) for recheck in substitutes]
        if probe == "device" and not case.group:
            # A list of devices must still say that the GPU is not among them.
            return rechecks + substitutes
        return substitutes
    return rechecks


def _run_on_device(
    probe: str, case: ProbeCase, target: Target
) -> tuple[list[Recheck], list[ProbeAttempt]]:
    """Return the result, or for `device` one for each GPU, and the first GPU's attempts."""
    case = replace(case, target=target, attempts=[])
    check = CHECKS[probe]
    if check.kinds and target.kind not in check.kinds:
        detail = f"This probe calls Intel's driver or runtime, and cannot use {target.kind}."
        result = CheckResult("unavailable", detail, advice=f"Use --on {' or '.join(check.kinds)}.")
    else:
        result = run_check(check.run, case)
    rechecks = [case.make_recheck(probe, result)]
    if probe == "device" and target.number is None:
        gpu_count = max((attempt.notes.get("count", 1) for attempt in case.attempts), default=1)
        for number in range(1, gpu_count):
            further, _ = _run_on_device(probe, case, target._replace(number=number))
            rechecks += further
    return rechecks, case.attempts


def list_stand_ins(probe: str, group: Group | None) -> list[Target]:
    """Return the devices to try in turn, when none was chosen and there is no Intel GPU."""
    if probe in ("graph-scratch", "spirv-extension"):
        # These test a runtime's software, which Intel's CPU runtimes share. The rest test hardware.
        return [_CPU]
    if probe == "device" and group:
        # That another device works says nothing of the one that was lost.
        if detect_backend(group) == "cuda":
            return [_CUDA]
        return []
    targets = []
    if probe in ("device", "fp64", "dot", "symmetric-memory"):
        targets.append(_CUDA)
    # PyTorch's XPU build brings the CPU runtime with it, so a runner whose GPU has vanished has
    # one too. It answers for hardware only where the environment points at it.
    names_cpu_runtime = any(os.environ.get(name) for name in _CPU_RUNTIME_VARIABLES)
    if probe in ("device", "fp64", "shared-memory") and names_cpu_runtime:
        targets.append(_CPU)
    if probe == "dot" and os.environ.get("TRITON_INTERPRET") == "1":
        targets.append(_CPU)
    return targets


def mark_stand_in(recheck: Recheck, target: Target) -> Recheck:
    """Say that `target` stood in. Nobody chose another maker's GPU, so its pass refutes nothing."""
    detail = f"The probe found no Intel GPU, so it used {target.kind}. {recheck.detail}"
    if target == _CUDA and recheck.same_device is False and recheck.outcome == "refuted":
        detail += " That says little about the device on which the tests failed."
        recheck = replace(recheck, outcome="inconclusive")
    return replace(recheck, detail=detail, facts={**recheck.facts, STANDS_IN_FOR: "xpu"})


# What the results of re-checks add up to: an exit status, and notes for the user.


def get_preflight_status(report: Report) -> ExitStatus:
    """Return the status of `recheck --gate` with no PATH. A stand-in cannot pass it."""
    outcomes = {recheck.outcome for recheck in report.rechecks}
    if "confirmed" in outcomes:
        return ExitStatus.NEW_FAILURES
    has_stand_in = any(STANDS_IN_FOR in recheck.facts for recheck in report.rechecks)
    if outcomes == {"refuted"} and not has_stand_in:
        return ExitStatus.OK
    return ExitStatus.INCOMPLETE


def list_open_questions(report: Report, request: Request) -> Iterator[str]:
    """Yield a note for each thing that the results leave open."""
    if report.groups and not report.rechecks:
        yield (
            "Nothing was re-checked: no rule of these causes names a probe. "
            "Try --rerun 1 or --probe layers, which run the tests in --root."
        )
    if request.reruns and report.sources and not report.groups:
        yield "No test was run again, as none is known to have failed."
    has_uncompared_gpu = any(
        recheck.group
        and recheck.same_device is None
        and Platform(recheck.device).is_same_hardware(Platform("cpu")) is False
        for recheck in report.rechecks
    )
    if has_uncompared_gpu and not report.devices:
        yield "The run does not name its device. Give --device NAME to compare it with this one."
