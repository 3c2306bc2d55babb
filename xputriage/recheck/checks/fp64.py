"""Does the device lack double precision, and is that why the tests failed?"""

import re

from xputriage.model.causes import Group
from xputriage.recheck.case import Case, Finding, control_story, require_control

_NAMES_DOUBLE = re.compile(r"double|fp64|float64", re.IGNORECASE)
# Not `double`, which in a test's name more often means twice.
_WIDE_DTYPE = re.compile(r"fp64|float64|complex128", re.IGNORECASE)
# The causes that a missing feature can have.
_REFUSALS = ("unsupported", "kernel-build")


def check(case: Case) -> Finding:
    control = case.arithmetic()
    require_control(control, "a kernel on integers")
    subject = case.arithmetic(wide=True)
    detail = f"A double-precision kernel {subject.story}."
    group = case.group
    if subject.worked:
        if group and not _NAMES_DOUBLE.search(group.evidence):
            detail += " That rules out missing fp64, but the error may mean another feature."
            return Finding("inconclusive", detail, subject)
        return Finding("refuted", detail, subject)
    lacks = control.notes.get("fp64") is False or _NAMES_DOUBLE.search(subject.error)
    if not (subject.kernel_refused and lacks):
        return Finding("inconclusive", detail, subject)
    detail += f" One on integers {control_story(control)}."
    if group and (others := _without_doubles(group)):
        detail += (
            f" So this device has no fp64, but for {others:,} of {len(group.failures):,} failures "
            "nothing shows that doubles are the cause."
        )
        advice = "Check whether those tests use float64 or complex128."
        return Finding("inconclusive", detail, subject, advice)
    advice = "Use float32 on this device, or skip where torch.xpu reports no has_fp64."
    return Finding("confirmed", detail, subject, advice)


def _without_doubles(group: Group) -> int:
    """Count the failures that neither their error nor their dtype ties to double precision."""
    return sum(
        group.category not in _REFUSALS
        or not (_NAMES_DOUBLE.search(failure.evidence) or _WIDE_DTYPE.search(failure.id))
        for failure in group.failures
    )
