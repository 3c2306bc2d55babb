"""The `kernel` probe: runs a failed test again, replays its Triton launches, and names the fault.

`capture` runs the test, `replays` runs its launches, `verdicts` decides, with the `settings` that
it tries, and `bundle` hands a launch over.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from xputriage.errors import XputriageError
from xputriage.model.causes import Fact, Failure, Group
from xputriage.model.report import Recheck, RecheckOutcome, Report
from xputriage.pipeline import Setup
from xputriage.recheck.case import CheckResult, ProbeCase
from xputriage.recheck.kernel.bundle import write_bundle
from xputriage.recheck.kernel.capture import Capture, CaptureRunner
from xputriage.recheck.kernel.replays import REPLAY_SECONDS, ReplayRunner
from xputriage.recheck.kernel.verdicts import Finding, KernelAnalyzer
from xputriage.recheck.request import Request, Target, make_device_mask
from xputriage.recheck.trials import (
    NOT_RUN_ADVICE,
    TEST_SECONDS,
    NotRunnableError,
    TrialRunner,
    build_command,
    make_scratch_folder,
    plan_pytest_call,
)
from xputriage.util.git import query_git
from xputriage.util.text import fit_on_line

_FAULT_CATEGORIES = ("device-lost", "crash")
_ERROR_CATEGORIES = ("resource-limit", "kernel-build", *_FAULT_CATEGORIES)
_OUTCOMES: dict[str, RecheckOutcome] = {"": "inconclusive", "not-the-compiler": "refuted"}


def suits_kernel_probe(report: Report, group: Group, root: Path) -> bool:
    """Return whether a cause may lie in a Triton kernel."""
    failure = _choose_failure(group)
    if failure.signature.kernel or any(each.ending != "returned" for each in failure.kernels):
        return True
    is_assertion = group.category == "other" and failure.signature.exception == "AssertionError"
    if not (group.category in ("accuracy", *_ERROR_CATEGORIES) or is_assertion):
        return False
    if failure.kernels or "triton" in f"{failure.message} {failure.traceback}".lower():
        return True
    # Without a journal nothing says which kernels ran. An operator's are not Triton's.
    is_recorded = report.get_suite(failure).get_command(failure.test)
    return not (is_recorded or failure.signature.operator) and _has_kernels(root)


@cache
def _has_kernels(root: Path) -> bool:
    return bool(query_git(root, "grep", "-l", "-F", "triton.jit", "--", "*.py"))


def _choose_failure(group: Group) -> Failure:
    """Return the example, or another like it whose launches were recorded."""
    example = group.example
    alike = [f for f in group.to_run if (f.status == "known") == (example.status == "known")]
    return next((failure for failure in (example, *alike) if failure.kernels), example)


def check_kernel(
    report: Report,
    group: Group,
    request: Request,
    setup: Setup,
    case: ProbeCase,
    announce: Callable[[str], object],
) -> Recheck:
    """Return the verdict on one test of a cause, and write its bundle if that was asked for."""
    failure = _choose_failure(group)
    with make_scratch_folder() as scratch:
        try:
            mask = make_device_mask(request.target)
            command = build_command([failure], setup.make_commands(report.suites), setup.root)
        except NotRunnableError as reason:
            return Recheck("kernel", group.id, "", "unavailable", f"Not run: {reason}")
        seconds = request.seconds or TEST_SECONDS
        runner = TrialRunner(setup, report.suites, request.python, seconds, mask)
        capturer = CaptureRunner(runner, group, failure, scratch)
        announce(f"running {failure.test.name}")
        capture = capturer.capture()
        if not (capture.launches or capture.failed):
            return _report_no_launch(group, failure, capture)

        notes = capture.attempt.notes
        target = Target(notes["kind"], notes["index"])
        environment = dict(plan_pytest_call(command, setup.root, mask).environment)
        seconds = request.seconds or REPLAY_SECONDS
        replayer = ReplayRunner(request.python, target, environment, scratch, seconds, announce)
        finding = KernelAnalyzer(capture, capturer, replayer).examine()
        finding = _weigh_by_trial(finding, capture, group, failure)
        case = replace(case, group=group, target=target, attempts=[capture.attempt])
        recheck = _make_recheck(case, failure, finding)
        launch = finding.launch
        if not (request.bundles and launch and "unsaved" not in launch.facts):
            return recheck
        folder = request.bundles / re.sub(r"[^\w-]+", "-", group.id, flags=re.ASCII)[:100]
        try:
            bundle = write_bundle(folder, finding, launch, recheck, replayer)
        except XputriageError as error:
            # The verdict may have taken minutes, and other causes are waiting.
            return replace(recheck, detail=f"{recheck.detail} No bundle was written: {error}")
    remark = "The bundle's script only replays the launch."
    if bundle.runs:
        remark = f"The bundle's script shows it in {bundle.reproduced} of {bundle.runs} runs."
    facts = {**recheck.facts, "reproduced": bundle.reproduced}
    detail = f"{recheck.detail} {remark}"
    return replace(recheck, detail=detail, facts=facts, bundle=folder.as_posix())


def _report_no_launch(group: Group, failure: Failure, capture: Capture) -> Recheck:
    trial = capture.trial
    test = fit_on_line(failure.id, 150)
    detail = capture.attempt.notes.get("missing")
    advice = NOT_RUN_ADVICE
    if trial.result == "not-run":
        detail = f"{test} did not run: {fit_on_line(trial.reason, 200)}"
    elif trial.result == "another-cause" and not detail:
        reason = fit_on_line(trial.reason, 160)
        detail = f"{test} failed with another cause before any launch ({reason})."
        advice += " Without a GPU, set TRITON_INTERPRET=1."
    elif not detail:
        detail = f"{test} launched no Triton kernel in its own process."
        advice = "Try --probe layers."
    return Recheck("kernel", group.id, "", "unavailable", detail, advice=advice)


def _weigh_by_trial(finding: Finding, capture: Capture, group: Group, failure: Failure) -> Finding:
    """Withdraw a verdict that says nothing of the cause, since the test did not fail of it."""
    trial = capture.trial
    is_raised_elsewhere = group.category in _ERROR_CATEGORIES and not capture.failed
    if is_raised_elsewhere and finding.verdict == "not-the-compiler":
        detail = "No Triton launch failed, and each computes what its source says."
        finding = Finding("", detail, advice="Try --probe layers.")
    categories: set[str] = {group.category}
    if group.category in _FAULT_CATEGORIES:
        categories.update(_FAULT_CATEGORIES)
    # Waiting for each launch moves a fault's error to another call, and so rewords it.
    is_moved = capture.failed and trial.other and trial.other[1] in categories - {"other"}
    if trial.result == "same-cause" or is_moved:
        return finding
    remark = "The test passes here."
    if trial.result != "passes-alone":
        remark = f"The test fails otherwise here ({fit_on_line(trial.reason, 120)})."
    detail = f"{remark} {finding.detail}"
    # These two faults need not show in every run, or in one way.
    if finding.verdict in ("out-of-bounds", "race"):
        return replace(finding, detail=detail)
    advice = "Try --rerun."
    if finding.advice and not finding.verdict:
        advice = finding.advice
    elif not failure.kernels:
        advice += " A run recorded with `xputriage run` also pins the autotuner's choice."
    return replace(finding, verdict="", detail=detail, advice=advice)


def _make_recheck(case: ProbeCase, failure: Failure, finding: Finding) -> Recheck:
    facts: dict[str, Fact] = {"verdict": finding.verdict, "test": failure.id}
    if finding.launch:
        facts["kernel"] = finding.launch.name
        facts["location"] = finding.location or finding.launch.location
    facts["setting"] = str(finding.setting or "")
    facts = {name: value for name, value in facts.items() if value}
    outcome = _OUTCOMES.get(finding.verdict, "confirmed")
    result = CheckResult(outcome, finding.detail, advice=finding.advice, facts=facts)
    return replace(case.make_recheck("kernel", result), execution="ran", tests=(failure.id,))
