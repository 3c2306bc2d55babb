"""Does PyTorch lack symmetric memory on this device?"""

import re
from dataclasses import replace

from xputriage.recheck.case import Case, Finding, Undecidable, require_control

_OPERATOR = re.compile(r"(?:symm_mem::)?([a-z_][\w.]{0,80})", re.ASCII)
_ABSENT = re.compile(
    r"SymmetricMemory (?:does not support|MemPool did not find)|symm_mem::\S+ has no \w+ impl"
    r"|No module named 'torch.distributed._symmetric_memory'|attribute 'get_mempool_allocator'"
)


def check(case: Case) -> Finding:
    try:
        finding = _in_pytorch(case)
    except Undecidable as early:
        finding = early.finding
    if case.target.kind != "xpu":
        return finding
    # Outside the case: the driver's answer neither decides the outcome nor names PyTorch's device.
    ipc = case.bench.run("ipc_handle", case.target)
    if not ipc.device:
        return finding
    said = "works" if ipc.worked else ipc.story
    return replace(
        finding,
        detail=f"{finding.detail} Beneath it, exporting memory through Level Zero's IPC {said}.",
        facts={**finding.facts, "ipc": "yes" if ipc.worked else "no"},
    )


def _in_pytorch(case: Case) -> Finding:
    control = case.attempt("torch_device", dtype="int32")
    require_control(control, "an ordinary tensor")
    missing = str(case.fact("missing") or "")
    named = _OPERATOR.fullmatch(missing)
    operator = f"symm_mem::{named[1]}" if named else ""
    pool = missing == "MemPool"
    subject = case.attempt("torch_symmetric", operator=operator, pool=pool)
    detail = f"In torch {control.notes['torch']}, symmetric memory in one process {subject.story}."
    if subject.refused and _ABSENT.search(subject.error):
        advice = "Use a PyTorch that has it for this device, or plain collectives."
        return Finding("confirmed", f"{detail} An ordinary tensor works.", subject, advice)
    if not subject.worked:
        return Finding("inconclusive", detail, subject)
    if operator or pool:
        return Finding("refuted", f"{detail} {operator or 'Its MemPool'} is present.", subject)
    if missing or (case.group and case.group.category != "unsupported"):
        detail += " The probe does not make the call that failed, and has only one rank."
        return Finding("inconclusive", detail, subject)
    return Finding("refuted", detail, subject)
