"""Does the device run a kernel? `confirmed` means that it does not."""

from xputriage.recheck.attempt import Attempt
from xputriage.recheck.case import Case, Finding

_ADVICE = (
    "Look for a GPU hang or reset in the kernel log (dmesg), and take this runner out of "
    "service until the check passes."
)
# A device that runs a plain kernel can still lack a feature, or be hidden from PyTorch.
_NOT_ABOUT_HEALTH = ("unsupported", "environment")


def check(case: Case) -> Finding:
    attempt = case.arithmetic()
    if attempt.stage in ("", "start"):
        return Finding("inconclusive", f"The probe {attempt.story}.", attempt)
    if attempt.worked:
        detail = f"{case.target} works: a kernel {attempt.story}.{_description(attempt)}"
        if case.group:
            detail += " That rules out a device that is broken now, and nothing else."
            if case.group.category in _NOT_ABOUT_HEALTH:
                return Finding("inconclusive", detail, attempt)
        return Finding("refuted", detail, attempt)
    detail = f"{case.target} is not working: the kernel {attempt.story}.{_description(attempt)}"
    if attempt.notes.get("simulated"):
        advice = "SetCommandStreamReceiver puts the driver in simulation. Unset it to use a GPU."
        return Finding("confirmed", detail, attempt, advice)
    return Finding("confirmed", detail, attempt, _ADVICE)


def _description(attempt: Attempt) -> str:
    notes = attempt.notes
    parts = [
        wording.format(notes[name])
        for name, wording in (
            ("driver", "driver {}"),
            ("torch", "torch {}"),
            ("limit", "{:,} bytes of shared memory"),
            ("group_size", "work-groups of up to {:,}"),
            ("largest_allocation", "allocations of up to {:,} bytes"),
            ("memory", "{:,} bytes of memory"),
        )
        if name in notes
    ]
    if "fp64" in notes:
        parts.append("fp64" if notes["fp64"] else "no fp64")
    return f" It has {', '.join(parts)}." if parts else ""
