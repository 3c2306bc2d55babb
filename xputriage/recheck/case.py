"""What a check is given, what it returns, and how that becomes a `Recheck` in the report.

A check is a function from a `ProbeCase` to a `CheckResult`. It runs a *subject*, which should show
the problem, and a *control*, which should work anyway.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

from xputriage.model.causes import Fact, Failure, Group
from xputriage.model.platform import Platform
from xputriage.model.report import Execution, Recheck, RecheckOutcome
from xputriage.recheck import spirv
from xputriage.recheck.attempt import ProbeAttempt, ProbeRunner
from xputriage.recheck.request import Target
from xputriage.rules import RuleSet
from xputriage.util.text import fit_on_line

# The notes that describe the device and its software, and their names among a result's facts.
_FACTS_BY_NOTE = {
    "driver": "driver",
    "sycl": "sycl",
    "torch": "torch",
    "triton": "triton",
    "fp64": "fp64",
    "memory": "memory",
    "device_id": "device_id",
    "limit": "device_limit",
    "group_size": "largest_work_group",
    "largest_allocation": "largest_allocation",
}
_BACKEND_PATTERNS = {
    "xpu": re.compile(r"\[ZE\]|ZE_RESULT_|(?i:level.zero|\bxpu\b)|\bL0 build"),
    "cuda": re.compile(r"CUDA error|\[CUDA\]|cudaError|CUDA_ERROR_"),
}
YES_OR_NO = {True: "yes", False: "no"}


@dataclass(frozen=True)
class CheckResult:
    """What a check concluded."""

    outcome: RecheckOutcome
    detail: str
    # The attempt that decided it.
    attempt: ProbeAttempt | None = None
    advice: str = ""
    facts: dict[str, Fact] = field(default_factory=dict)


class UndecidableError(Exception):
    """Ends a check early, as something that it needs is missing or broken."""

    def __init__(self, result: CheckResult) -> None:
        self.result = result


@dataclass
class ProbeCase:
    """One check of one group on one device; with no group, a pre-flight check."""

    runner: ProbeRunner
    target: Target
    rules: RuleSet
    group: Group | None = None
    root: Path | None = None
    # From `--fact`.
    given_facts: Mapping[str, Fact] = field(default_factory=dict)
    attempts: list[ProbeAttempt] = field(default_factory=list)

    def get_fact(self, name: str) -> Fact | None:
        """Return a fact; its greatest value, where it differs between the failures."""
        if name in self.given_facts or self.group is None:
            return self.given_facts.get(name)
        values = list(self.group.varying_facts.get(name, ()))
        if name in self.group.facts:
            values.insert(0, self.group.facts[name])
        return max(values, key=lambda value: (not isinstance(value, str), value), default=None)

    def get_size(self, name: str, maximum: int) -> int | None:
        """Return a fact that is a number of bytes. A report can say anything, so it is bounded."""
        value = self.get_fact(name)
        if value is None or (isinstance(value, int) and 0 < value <= maximum):
            return value
        shown = fit_on_line(str(value), 40)
        detail = f"Not run: '{name}' is {shown}, not from 1 to {maximum:,} bytes."
        advice = f"Give --fact {name}=BYTES."
        raise UndecidableError(CheckResult("inconclusive", detail, advice=advice))

    def run_program(self, program: str, **arguments: object) -> ProbeAttempt:
        """Run a probe program. End the check if it lacks a device, a library or a Python."""
        attempt = self.runner.run(program, self.target, **arguments)
        self.attempts.append(attempt)
        if "missing" in attempt.notes:
            detail = fit_on_line(attempt.notes["missing"], 400)
            advice = fit_on_line(attempt.notes["remedy"], 400)
            raise UndecidableError(CheckResult("unavailable", detail, attempt, advice))
        if not attempt.stage and not attempt.has_timed_out:
            detail = f"{self.runner.python} did not start the probe. It {attempt.summary}."
            advice = "Give --python a Python of version 3.10 or later."
            raise UndecidableError(CheckResult("unavailable", detail, attempt, advice))
        return attempt

    def run_kernel(self, name: str, **values: object) -> ProbeAttempt:
        """Build and run one of `kernels/`."""
        return self.run_program("spirv_kernel", spirv=spirv.build_module(name, **values).hex())

    def make_recheck(self, probe: str, result: CheckResult) -> Recheck:
        """Return the result as the report holds it, with what the attempts saw of the device."""
        notes: dict[str, Any] = {}
        for attempt in self.attempts:
            notes.update(attempt.notes)
        recheck = Recheck(
            probe=probe,
            group=self.group.id if self.group else None,
            device="",
            outcome=result.outcome,
            detail=result.detail,
            advice=result.advice,
            facts=_extract_device_facts(notes) | result.facts,
            stderr=result.attempt.ending.output if result.attempt else "",
        )
        if result.outcome == "unavailable" or not self.attempts:
            return recheck
        names = (attempt.device for attempt in self.attempts if attempt.device)
        device = next(names, str(self.target))
        # `Execution` lists the furthest first.
        executions = [attempt.execution for attempt in self.attempts]
        return replace(
            recheck,
            device=device,
            execution=min(executions, key=get_args(Execution).index),
            same_device=self._is_same_device(device, notes),
        )

    def _is_same_device(self, device: str, notes: Mapping[str, Any]) -> bool | None:
        """Return whether the tests failed on such a device; None if that is not known."""
        if self.group is None:
            return None
        if self.target.kind == "cpu":
            device = "cpu"
        is_same = has_failed_on(device, self.group.failures)
        if is_same is None and "device_id" in notes:
            # Several integrated GPUs share one name.
            is_same = has_failed_on(f"{device} {notes['device_id']}", self.group.failures)
        if is_same is not None:
            return is_same
        if detect_backend(self.group) not in (None, self.target.kind):
            return False
        # An overrun names its device's limit, which tells devices apart if it differs.
        limits = {notes.get("limit"), self.group.facts.get("limit")} - {None}
        if self.group.probe == "shared-memory" and len(limits) == 2:
            return False
        return None


def run_check(check: Callable[[ProbeCase], CheckResult], case: ProbeCase) -> CheckResult:
    """Return the result of a check, also of one that ends early."""
    try:
        return check(case)
    except UndecidableError as error:
        return error.result


def require_control(control: ProbeAttempt, description: str) -> None:
    """End the check unless its control worked, as far as this device can work."""
    if not (control.is_correct or control.is_only_built):
        detail = f"The control, {description}, {control.summary}."
        advice = "Check the device first: xputriage recheck --probe device"
        raise UndecidableError(CheckResult("inconclusive", detail, control, advice))


def has_failed_on(device: str, failures: Iterable[Failure]) -> bool | None:
    """Return True if one of the failures was on such a device, False if none was, else None."""
    names = {failure.device for failure in failures}
    answers = {Platform(device).is_same_hardware(Platform(name)) for name in names}
    if True in answers:
        return True
    if answers == {False}:
        return False
    return None


def detect_backend(group: Group) -> str | None:
    """Return `xpu` or `cuda`, where the error's text shows which of them raised it."""
    backends = [
        backend for backend, pattern in _BACKEND_PATTERNS.items() if pattern.search(group.evidence)
    ]
    if len(backends) == 1:
        return backends[0]
    return None


def _extract_device_facts(notes: Mapping[str, Any]) -> dict[str, Fact]:
    facts: dict[str, Fact] = {}
    for note_name, fact_name in _FACTS_BY_NOTE.items():
        if note_name not in notes:
            continue
        value = notes[note_name]
        if isinstance(value, bool):
            value = YES_OR_NO[value]
        facts[fact_name] = value
    return facts
