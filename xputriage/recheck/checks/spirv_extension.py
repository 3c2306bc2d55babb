"""Does the driver reject a module that needs a SPIR-V extension?"""

import re
from dataclasses import replace

from xputriage.recheck import spirv
from xputriage.recheck.attempt import Attempt
from xputriage.recheck.case import Case, Finding, control_story, require_control
from xputriage.util.text import fit_on_line

# Triton emits it by default, and some drivers end the process over it.
_PREFLIGHT = "SPV_INTEL_predicated_io"
_MADE_UP = "SPV_XPUTRIAGE_made_up"
_NAME = re.compile(r"SPV_\w{1,80}", re.ASCII)
_UNKNOWN_TO_IT = re.compile(r"extension|opcode|capabilit", re.IGNORECASE)
_ADVICE = "Update the driver, or have the compiler leave the extension out."


def check(case: Case) -> Finding:
    extension = str(case.fact("extension") or ("" if case.group else _PREFLIGHT))
    if not _NAME.fullmatch(extension):
        detail = f"Not run: '{fit_on_line(extension, 60)}' is not the name of a SPIR-V extension."
        return Finding("inconclusive", detail, advice="Give --fact extension=SPV_NAME.")
    return replace(_try(case, extension), facts={"extension": extension})


def _rejected(attempt: Attempt) -> bool:
    return attempt.refused and attempt.stage == "build"


def _try(case: Case, extension: str) -> Finding:
    control = case.kernel("plain")
    require_control(control, "a module with no extension")
    subject, verb = case.kernel("declared", extension=extension), "declares"
    caveat = ""
    if "result" in subject.notes and spirv.has_kernel(extension):
        used = case.kernel(extension)
        # The CPU stands in for a GPU's module reader. It lacks GPU features that it can read.
        if case.target.kind == "cpu" and "requires unsupported capability" in used.error:
            caveat = " Its instructions did not run, as this CPU device lacks their capability."
        else:
            subject, verb = used, "uses"
    detail = f"A kernel that {verb} {extension} {subject.story}."
    if _rejected(subject):
        # A declaration is all that sets that module apart, but instructions fail in other ways too.
        if verb == "uses" and not _UNKNOWN_TO_IT.search(subject.error + subject.ending.output):
            detail += " The driver does not say that the extension is the reason."
            return Finding("inconclusive", detail, subject)
        detail += f" One without it {control_story(control)}."
        return Finding("confirmed", detail, subject, _ADVICE)
    if not subject.worked or verb == "uses":
        return Finding("refuted" if subject.worked else "inconclusive", detail, subject)
    if _rejected(case.kernel("declared", extension=_MADE_UP)):
        detail += f" The driver rejects a made-up extension, so it knows this one.{caveat}"
        return Finding("refuted", detail, subject)
    detail += f" That proves nothing, as the driver also accepts a made-up extension.{caveat}"
    return Finding("inconclusive", detail, subject)
