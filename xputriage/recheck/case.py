"""What a check is given, and what it returns."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from xputriage.model.causes import Fact, Failure, Group
from xputriage.model.platform import Platform
from xputriage.model.report import Execution, Recheck, RecheckOutcome
from xputriage.recheck import spirv
from xputriage.recheck.attempt import Attempt, ProbeRunner
from xputriage.recheck.request import Target
from xputriage.rules import RuleSet
from xputriage.util.text import fit_on_line

# The notes that describe the device and its software, and their names among a result's facts.
_DESCRIPTION = {
    **{name: name for name in ("driver", "sycl", "torch", "triton", "fp64", "memory")},
    "device_id": "device_id",
    "limit": "device_limit",
    "group_size": "largest_work_group",
    "largest_allocation": "largest_allocation",
}
_BACKENDS = {
    "xpu": re.compile(r"\[ZE\]|ZE_RESULT_|(?i:level.zero|\bxpu\b)|\bL0 build"),
    "cuda": re.compile(r"CUDA error|\[CUDA\]|cudaError|CUDA_ERROR_"),
}


@dataclass(frozen=True)
class Finding:
    outcome: RecheckOutcome
    detail: str
    # The attempt that decided it.
    attempt: Attempt | None = None
    advice: str = ""
    facts: dict[str, Fact] = field(default_factory=dict)


class Undecidable(Exception):
    """Ends a check early, as something that it needs is missing or broken."""

    def __init__(self, finding: Finding) -> None:
        self.finding = finding


@dataclass
class Case:
    """One probe of one group on one device; with no group, a pre-flight check."""

    bench: ProbeRunner
    target: Target
    rules: RuleSet
    group: Group | None = None
    root: Path | None = None
    # The facts that the user gave.
    given: Mapping[str, Fact] = field(default_factory=dict)
    attempts: list[Attempt] = field(default_factory=list)

    def fact(self, name: str) -> Fact | None:
        """Return a fact; the greatest value, where it differs between the failures."""
        if name in self.given or self.group is None:
            return self.given.get(name)
        values = [self.group.facts[name]] if name in self.group.facts else []
        values += self.group.varying_facts.get(name, ())
        return max(values, key=lambda value: (not isinstance(value, str), value), default=None)

    def size(self, name: str, most: int) -> int | None:
        """Return a fact that is a number of bytes. A report can say anything, so it is bounded."""
        value = self.fact(name)
        if value is None or (isinstance(value, int) and 0 < value <= most):
            return value
        detail = (
            f"Not run: '{name}' is {fit_on_line(str(value), 40)}, not from 1 to {most:,} bytes."
        )
        raise Undecidable(Finding("inconclusive", detail, advice=f"Give --fact {name}=BYTES."))

    def attempt(self, program: str, **arguments: object) -> Attempt:
        attempt = self.bench.run(program, self.target, **arguments)
        self.attempts.append(attempt)
        if "missing" in attempt.notes:
            missing, remedy = (
                fit_on_line(attempt.notes[key], 400) for key in ("missing", "remedy")
            )
            raise Undecidable(Finding("unavailable", missing, attempt, remedy))
        if not attempt.stage and not attempt.timed_out:
            detail = f"{self.bench.python} did not start the probe. It {attempt.story}."
            advice = "Give --python a Python of version 3.10 or later."
            raise Undecidable(Finding("unavailable", detail, attempt, advice))
        return attempt

    def kernel(self, name: str, **values: object) -> Attempt:
        """Build and run one of `kernels/`."""
        return self.attempt("spirv_kernel", spirv=spirv.module(name, **values).hex())

    def arithmetic(self, wide: bool = False) -> Attempt:
        """Run the simplest kernel, on integers or doubles, by the lowest route to this device."""
        if self.target.kind in ("xpu", "cpu"):
            return self.kernel("fp64" if wide else "plain")
        return self.attempt("torch_device", dtype="float64" if wide else "int32")

    def recheck(self, probe: str, finding: Finding) -> Recheck:
        notes = {name: value for done in self.attempts for name, value in done.notes.items()}
        facts: dict[str, Fact] = {
            ours: ("no", "yes")[value] if isinstance(value := notes[theirs], bool) else value
            for theirs, ours in _DESCRIPTION.items()
            if theirs in notes
        }
        device = next((done.device for done in self.attempts if done.device), "")
        reached = {"nothing", *(done.execution for done in self.attempts)}
        execution: Execution = next(step for step in get_args(Execution) if step in reached)
        if finding.outcome == "unavailable":
            device, execution = "", "nothing"
        elif self.attempts:
            device = device or str(self.target)
        return Recheck(
            probe=probe,
            group=self.group.id if self.group else None,
            device=device,
            outcome=finding.outcome,
            detail=finding.detail,
            execution=execution,
            same_device=self._same_device(device, notes) if device else None,
            advice=finding.advice,
            facts=facts | finding.facts,
            stderr=finding.attempt.ending.output if finding.attempt else "",
        )

    def _same_device(self, device: str, notes: Mapping[str, Any]) -> bool | None:
        if self.group is None:
            return None
        name = "cpu" if self.target.kind == "cpu" else device
        same = failed_on(name, self.group.failures)
        if same is None and "device_id" in notes:
            # Several integrated GPUs share one name.
            same = failed_on(f"{name} {notes['device_id']}", self.group.failures)
        if same is None and backend_of(self.group) not in (None, self.target.kind):
            return False
        if same is None and self.group.probe == "shared-memory":
            # The failure names its device's limit, which tells devices apart if it differs.
            limits = {notes.get("limit"), self.group.facts.get("limit")} - {None}
            return False if len(limits) == 2 else None
        return same


def failed_on(device: str, failures: Iterable[Failure]) -> bool | None:
    """True if one of the failures was on such a device, False if none was, None if unknown."""
    names = {failure.device for failure in failures}
    answers = {Platform(device).is_same_hardware(Platform(name)) for name in names}
    return True if True in answers else False if answers == {False} else None


def backend_of(group: Group) -> str | None:
    """Return `xpu` or `cuda`, where the error's own words show which of them raised it."""
    found = [name for name, words in _BACKENDS.items() if words.search(group.evidence)]
    return found[0] if len(found) == 1 else None


def require_control(attempt: Attempt, what: str) -> None:
    """End the check unless its control worked, as far as this device can work."""
    if not (attempt.worked or attempt.only_built):
        detail = f"The control, {what}, {attempt.story}."
        advice = "Check the device first: xputriage recheck --probe device"
        raise Undecidable(Finding("inconclusive", detail, attempt, advice))


def control_story(attempt: Attempt) -> str:
    return "ran" if attempt.worked else "was built"
