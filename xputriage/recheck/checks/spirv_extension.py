"""Does the driver reject a module that needs a SPIR-V extension?"""

import re

from xputriage.model.causes import Fact
from xputriage.recheck import spirv
from xputriage.recheck.case import Case, Finding, control_story, require_control
from xputriage.text import one_line

# Triton emits it by default, and some drivers end the process over it.
_PREFLIGHT = "SPV_INTEL_predicated_io"
_NAME = re.compile(r"SPV_\w{1,80}", re.ASCII)


def check(case: Case) -> Finding:
    extension = str(case.fact("extension") or ("" if case.group else _PREFLIGHT))
    if not _NAME.fullmatch(extension):
        detail = f"Not run: '{one_line(extension, 60)}' is not the name of a SPIR-V extension."
        return Finding("inconclusive", detail, advice="Give --fact extension=SPV_NAME.")
    control = case.kernel("plain")
    require_control(control, "a module with no extension")
    used = spirv.has_kernel(extension)
    subject = case.kernel(extension) if used else case.kernel("declared", extension=extension)
    facts: dict[str, Fact] = {"extension": extension}
    detail = f"A kernel that {'uses' if used else 'declares'} {extension} {subject.story}."
    if subject.refused and subject.stage == "build":
        detail += f" One without it {control_story(control)}."
        advice = "Update the driver, or have the compiler leave the extension out."
        return Finding("confirmed", detail, subject, advice, facts)
    if subject.worked and used:
        return Finding("refuted", detail, subject, facts=facts)
    if subject.worked:
        detail += " A driver may accept the name and still reject the extension's instructions."
    return Finding("inconclusive", detail, subject, facts=facts)
