"""Does the device lack double precision?"""

import re

from xputriage.recheck.case import Case, Finding, control_story, require_control

_NAMES_DOUBLE = re.compile(r"double|fp64|float64", re.IGNORECASE)


def check(case: Case) -> Finding:
    control = case.arithmetic()
    require_control(control, "a kernel on integers")
    subject = case.arithmetic(wide=True)
    detail = f"A double-precision kernel {subject.story}."
    if subject.worked:
        return Finding("refuted", detail, subject)
    if subject.refused and (
        control.notes.get("fp64") is False or _NAMES_DOUBLE.search(subject.error)
    ):
        detail += f" One on integers {control_story(control)}."
        advice = "Use float32 on this device, or skip where torch.xpu reports no has_fp64."
        return Finding("confirmed", detail, subject, advice)
    return Finding("inconclusive", detail, subject)
