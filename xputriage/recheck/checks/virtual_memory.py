"""Does the SYCL runtime align physical memory to a page size that the driver rejects?"""

from xputriage.model.causes import Fact
from xputriage.recheck.case import Case, Finding

_MOST_BYTES = 4 << 30
# The graph allocation with which the mistake was found. It is no multiple of 2 MiB.
_USUAL_BYTES = 191_439_360
_UNSUPPORTED_SIZE = "zePhysicalMemCreate returned 0x78000009"


def check(case: Case) -> Finding:
    named = case.size("size", _MOST_BYTES)
    size = named or _USUAL_BYTES
    control = case.attempt("physical_memory", size=size, page_for=size)
    subject = case.attempt("physical_memory", size=size, page_for=1)
    if "page" not in control.notes or "page" not in subject.notes:
        failed = subject if "page" in control.notes else control
        return Finding("inconclusive", f"The query of the page size {failed.story}.", failed)

    small, page = subject.notes["page"], control.notes["page"]
    facts: dict[str, Fact] = {"size": size, "page_size": page, "page_size_for_1_byte": small}
    pages = f"The page size is {small:,} for 1 byte and {page:,} for {size:,} bytes"
    pages += " (the failure gives no size)." if case.group and not named else "."
    if not control.worked:
        detail = f"{pages} The control, physical memory aligned to {page:,}, {control.story}."
        return Finding("inconclusive", detail, control, facts=facts)
    if subject.worked:
        detail = f"{pages} Physical memory was created at both alignments."
        return Finding("refuted", detail, subject, facts=facts)
    detail = f"{pages} Physical memory aligned to {small:,} {subject.story}."
    if _UNSUPPORTED_SIZE not in subject.error:
        return Finding("inconclusive", detail, subject, facts=facts)
    detail += f" Aligned to {page:,}, it works. A healthy driver does that"
    if "passes_size" not in subject.notes:
        detail += ", and no header shows which size the SYCL runtime asks about."
        advice = "Give --python the interpreter that ran the tests, with its intel-sycl-rt."
        return Finding("inconclusive", detail, subject, advice, facts)
    if subject.notes["passes_size"]:
        detail += ", and this SYCL runtime asks about the real size."
        return Finding("refuted", detail, subject, facts=facts)
    detail += ", but this SYCL runtime can only ask about 1 byte."
    advice = f"Update it to 2025.3, or round graph allocations up to a multiple of {page:,}."
    return Finding("confirmed", detail, subject, advice, facts)
