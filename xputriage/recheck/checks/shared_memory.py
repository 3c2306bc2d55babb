"""Does the device refuse a kernel with the shared memory that the failure needed?"""

from xputriage.model.causes import Fact
from xputriage.recheck.case import Case, Finding, control_story, require_control

_MOST_BYTES = 16 << 20


def check(case: Case) -> Finding:
    required = case.size("required", _MOST_BYTES)
    if required is None and case.group:
        detail = "The failure does not say how much shared memory it needed."
        return Finding("inconclusive", detail, advice="Give --fact required=BYTES.")
    plain = case.kernel("plain")
    require_control(plain, "a kernel with no shared memory")
    limit = plain.notes["limit"]
    full = case.kernel("shared_memory", bytes=limit)
    if required is None:
        detail = f"A kernel at the device's limit of {limit:,} bytes {full.story}."
        if full.only_built or full.timed_out or full.stage not in ("build", "launch"):
            return Finding("inconclusive", detail, full)
        return Finding("refuted" if full.worked else "confirmed", detail, full)

    require_control(full, f"a kernel at the device's limit of {limit:,} bytes")
    subject = case.kernel("shared_memory", bytes=required)
    facts: dict[str, Fact] = {"required": required}
    detail = f"A kernel with {required:,} bytes of shared memory {subject.story}."
    if required > limit and subject.kernel_refused:
        detail += f" One at the device's limit of {limit:,} {control_story(full)}."
        advice = f"Keep the kernel within {limit:,} bytes, or skip it on this device."
        return Finding("confirmed", detail, subject, advice, facts)
    detail += f" This device's limit is {limit:,}."
    if (built := subject.notes.get("shared", required)) < required:
        detail += f" But the compiler shrank the kernel's array to {built:,} bytes."
    refuted = subject.worked and built >= required
    return Finding("refuted" if refuted else "inconclusive", detail, subject, facts=facts)
