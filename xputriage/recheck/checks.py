"""The table of checks, and those of them that are small. `dot` and `accuracy` have modules.

In every check, `confirmed` means that the problem is there.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from xputriage.model.causes import Fact, Group
from xputriage.recheck import spirv
from xputriage.recheck.attempt import ProbeAttempt
from xputriage.recheck.case import YES_OR_NO, CheckResult, ProbeCase, require_control, run_check
from xputriage.recheck.dot import TILE_FACTS, check_dot
from xputriage.util.text import fit_on_line

# A device that runs a plain kernel can still lack a feature, or be hidden from PyTorch.
_NOT_ABOUT_HEALTH = ("unsupported", "environment")
_DEVICE_PROPERTIES = {
    "driver": "driver {}",
    "torch": "torch {}",
    "limit": "{:,} bytes of shared memory",
    "group_size": "work-groups of up to {:,}",
    "largest_allocation": "allocations of up to {:,} bytes",
    "memory": "{:,} bytes of memory",
}


def check_device(case: ProbeCase) -> CheckResult:
    """Check whether the device fails to run a kernel."""
    attempt = _run_arithmetic(case, "int32")
    if attempt.stage in ("", "start"):
        return CheckResult("inconclusive", f"The probe {attempt.summary}.", attempt)
    properties = _describe_device(attempt)
    if attempt.is_correct:
        detail = f"{case.target} works: a kernel {attempt.summary}.{properties}"
        if case.group:
            detail += " That rules out a device that is broken now, and nothing else."
            if case.group.category in _NOT_ABOUT_HEALTH:
                return CheckResult("inconclusive", detail, attempt)
        return CheckResult("refuted", detail, attempt)
    detail = f"{case.target} is not working: the kernel {attempt.summary}.{properties}"
    if attempt.notes.get("simulated"):
        advice = "SetCommandStreamReceiver puts the driver in simulation. Unset it to use a GPU."
    else:
        advice = (
            "Look for a GPU hang or reset in the kernel log (dmesg), and take this runner out of "
            "service until the check passes."
        )
    return CheckResult("confirmed", detail, attempt, advice)


def _run_arithmetic(case: ProbeCase, dtype: str) -> ProbeAttempt:
    """Run the simplest kernel on int32 or float64, by the lowest route to this device."""
    if case.target.kind in ("xpu", "cpu"):
        return case.run_kernel({"int32": "plain", "float64": "fp64"}[dtype])
    return case.run_program("torch_device", dtype=dtype)


def _describe_device(attempt: ProbeAttempt) -> str:
    notes = attempt.notes
    properties = [
        template.format(notes[name])
        for name, template in _DEVICE_PROPERTIES.items()
        if name in notes
    ]
    if notes.get("fp64"):
        properties.append("fp64")
    elif "fp64" in notes:
        properties.append("no fp64")
    if not properties:
        return ""
    return f" It has {', '.join(properties)}."


def _describe_control(control: ProbeAttempt) -> str:
    if control.is_correct:
        return "ran"
    return "was built"


_MAX_SHARED_BYTES = 16 << 20


def check_shared_memory(case: ProbeCase) -> CheckResult:
    """Check whether the device refuses a kernel with the shared memory that the failure needed."""
    required = case.get_size("required", _MAX_SHARED_BYTES)
    if required is None and case.group:
        detail = "The failure does not say how much shared memory it needed."
        return CheckResult("inconclusive", detail, advice="Give --fact required=BYTES.")
    plain = case.run_kernel("plain")
    require_control(plain, "a kernel with no shared memory")
    limit = plain.notes["limit"]
    at_limit = case.run_kernel("shared_memory", bytes=limit)
    if required is None:
        return _judge_kernel_at_limit(at_limit, limit)

    require_control(at_limit, f"a kernel at the device's limit of {limit:,} bytes")
    subject = case.run_kernel("shared_memory", bytes=required)
    facts: dict[str, Fact] = {"required": required}
    detail = f"A kernel with {required:,} bytes of shared memory {subject.summary}."
    if required > limit and subject.is_kernel_refused:
        detail += f" One at the device's limit of {limit:,} {_describe_control(at_limit)}."
        advice = f"Keep the kernel within {limit:,} bytes, or skip it on this device."
        return CheckResult("confirmed", detail, subject, advice, facts)
    detail += f" This device's limit is {limit:,}."
    compiled_bytes = subject.notes.get("shared", required)
    if compiled_bytes < required:
        detail += f" But the compiler shrank the kernel's array to {compiled_bytes:,} bytes."
    elif subject.is_correct:
        return CheckResult("refuted", detail, subject, facts=facts)
    return CheckResult("inconclusive", detail, subject, facts=facts)


def _judge_kernel_at_limit(attempt: ProbeAttempt, limit: int) -> CheckResult:
    detail = f"A kernel at the device's limit of {limit:,} bytes {attempt.summary}."
    if attempt.is_only_built or attempt.has_timed_out or not attempt.has_reached_kernel:
        return CheckResult("inconclusive", detail, attempt)
    if attempt.is_correct:
        return CheckResult("refuted", detail, attempt)
    return CheckResult("confirmed", detail, attempt)


_SCRATCH_BYTES = 1024
# Some runtimes give another error about scratch memory. The probe's kernel asks for that memory
# without using it, which may itself be the cause, so only this error confirms.
_SCRATCH_REFUSED = "sycl_ext_oneapi_work_group_scratch_memory feature is not yet available"


def check_graph_scratch(case: ProbeCase) -> CheckResult:
    """Check whether the SYCL runtime refuses to record work-group scratch memory into a graph."""
    kernel = spirv.build_module("plain").hex()
    control = case.run_program("sycl_graph", spirv=kernel, scratch=0)
    require_control(control, "a graph with no scratch memory")
    subject = case.run_program("sycl_graph", spirv=kernel, scratch=_SCRATCH_BYTES)
    detail = (
        f"With SYCL runtime {control.notes['sycl']}, a graph whose kernel has work-group scratch "
        f"memory {subject.summary}."
    )
    if subject.is_correct:
        return CheckResult("refuted", detail, subject)
    if _SCRATCH_REFUSED in subject.error:
        detail += f" One without it {_describe_control(control)}."
        advice = "Keep such kernels out of graphs, or use a PyTorch built for a later SYCL runtime."
        return CheckResult("confirmed", detail, subject, advice)
    if subject.is_refused:
        detail += " That is not the error that this probe looks for."
    return CheckResult("inconclusive", detail, subject)


# Triton emits it by default, and some drivers end the process over it.
_PREFLIGHT_EXTENSION = "SPV_INTEL_predicated_io"
_MADE_UP_EXTENSION = "SPV_XPUTRIAGE_made_up"
_EXTENSION_NAME = re.compile(r"SPV_\w{1,80}", re.ASCII)
_BLAMES_EXTENSION = re.compile(r"extension|opcode|capabilit", re.IGNORECASE)


def check_spirv_extension(case: ProbeCase) -> CheckResult:
    """Check whether the driver rejects a module that needs a SPIR-V extension."""
    extension = str(case.get_fact("extension") or "")
    if not extension and not case.group:
        extension = _PREFLIGHT_EXTENSION
    if not _EXTENSION_NAME.fullmatch(extension):
        detail = f"Not run: '{fit_on_line(extension, 60)}' is not the name of a SPIR-V extension."
        return CheckResult("inconclusive", detail, advice="Give --fact extension=SPV_NAME.")
    return replace(_try_extension(case, extension), facts={"extension": extension})


def _try_extension(case: ProbeCase, extension: str) -> CheckResult:
    """Declare the extension, and if that passes and we have a kernel for it, use it."""
    control = case.run_kernel("plain")
    require_control(control, "a module with no extension")
    declaration = case.run_kernel("declared", extension=extension)
    caveat = ""
    if "result" in declaration.notes and spirv.has_kernel(extension):
        use = case.run_kernel(extension)
        # The CPU stands in for a GPU's module reader. It lacks GPU features that it can read.
        cpu_lacks_it = case.target.kind == "cpu" and "requires unsupported capability" in use.error
        if not cpu_lacks_it:
            return _judge_extension_use(extension, use, control)
        caveat = " Its instructions did not run, as this CPU device lacks their capability."

    detail = f"A kernel that declares {extension} {declaration.summary}."
    if _is_module_rejected(declaration):
        return _confirm_extension(detail, declaration, control)
    if not declaration.is_correct:
        return CheckResult("inconclusive", detail, declaration)
    if _is_module_rejected(case.run_kernel("declared", extension=_MADE_UP_EXTENSION)):
        detail += f" The driver rejects a made-up extension, so it knows this one.{caveat}"
        return CheckResult("refuted", detail, declaration)
    detail += f" That proves nothing, as the driver also accepts a made-up extension.{caveat}"
    return CheckResult("inconclusive", detail, declaration)


def _judge_extension_use(extension: str, use: ProbeAttempt, control: ProbeAttempt) -> CheckResult:
    detail = f"A kernel that uses {extension} {use.summary}."
    if use.is_correct:
        return CheckResult("refuted", detail, use)
    if _is_module_rejected(use):
        # Unlike a bare declaration, instructions can fail for other reasons too.
        if _BLAMES_EXTENSION.search(use.error + use.ending.output):
            return _confirm_extension(detail, use, control)
        detail += " The driver does not say that the extension is the reason."
    return CheckResult("inconclusive", detail, use)


def _confirm_extension(detail: str, subject: ProbeAttempt, control: ProbeAttempt) -> CheckResult:
    detail += f" One without it {_describe_control(control)}."
    advice = "Update the driver, or have the compiler leave the extension out."
    return CheckResult("confirmed", detail, subject, advice)


def _is_module_rejected(attempt: ProbeAttempt) -> bool:
    return attempt.is_refused and attempt.stage == "build"


_MAX_PHYSICAL_BYTES = 4 << 30
# The graph allocation with which the runtime's bug was found. It is no multiple of 2 MiB.
_DEFAULT_PHYSICAL_BYTES = 191_439_360
_UNSUPPORTED_SIZE = "zePhysicalMemCreate returned 0x78000009"


def check_virtual_memory(case: ProbeCase) -> CheckResult:
    """Check whether the SYCL runtime aligns physical memory to a size that the driver rejects."""
    named_size = case.get_size("size", _MAX_PHYSICAL_BYTES)
    size = named_size or _DEFAULT_PHYSICAL_BYTES
    control = case.run_program("physical_memory", size=size, page_for=size)
    subject = case.run_program("physical_memory", size=size, page_for=1)
    for attempt in (control, subject):
        if "page" not in attempt.notes:
            detail = f"The query of the page size {attempt.summary}."
            return CheckResult("inconclusive", detail, attempt)

    page = control.notes["page"]
    small_page = subject.notes["page"]
    facts: dict[str, Fact] = {"size": size, "page_size": page, "page_size_for_1_byte": small_page}
    detail = f"The page size is {small_page:,} for 1 byte and {page:,} for {size:,} bytes"
    if case.group and not named_size:
        detail += " (the failure gives no size)"
    if not control.is_correct:
        detail += f". The control, physical memory aligned to {page:,}, {control.summary}."
        return CheckResult("inconclusive", detail, control, facts=facts)
    if subject.is_correct:
        detail += ". Physical memory was created at both alignments."
        return CheckResult("refuted", detail, subject, facts=facts)
    detail += f". Physical memory aligned to {small_page:,} {subject.summary}."
    if _UNSUPPORTED_SIZE not in subject.error:
        return CheckResult("inconclusive", detail, subject, facts=facts)

    detail += f" Aligned to {page:,}, it works. A healthy driver does that"
    if "passes_size" not in subject.notes:
        detail += ", and no header shows which size the SYCL runtime asks about."
        advice = "Give --python the interpreter that ran the tests, with its intel-sycl-rt."
        return CheckResult("inconclusive", detail, subject, advice, facts)
    if subject.notes["passes_size"]:
        detail += ", and this SYCL runtime asks about the real size."
        return CheckResult("refuted", detail, subject, facts=facts)
    detail += ", but this SYCL runtime can only ask about 1 byte."
    advice = f"Update it to 2025.3, or round graph allocations up to a multiple of {page:,}."
    return CheckResult("confirmed", detail, subject, advice, facts)


_SYMMETRIC_OPERATOR = re.compile(r"(?:symm_mem::)?([a-z_][\w.]{0,80})", re.ASCII)
_NO_SYMMETRIC_MEMORY = re.compile(
    r"SymmetricMemory (?:does not support|MemPool did not find)|symm_mem::\S+ has no \w+ impl"
    r"|No module named 'torch.distributed._symmetric_memory'|attribute 'get_mempool_allocator'"
)


def check_symmetric_memory(case: ProbeCase) -> CheckResult:
    """Check whether PyTorch lacks symmetric memory on this device, and report Level Zero's IPC."""
    result = run_check(_try_symmetric_memory, case)
    if case.target.kind != "xpu":
        return result
    # Not one of the case's attempts: it neither decides the outcome nor names PyTorch's device.
    ipc = case.runner.run("ipc_handle", case.target)
    if not ipc.device:
        return result
    summary = "works" if ipc.is_correct else ipc.summary
    return replace(
        result,
        detail=f"{result.detail} Beneath it, exporting memory through Level Zero's IPC {summary}.",
        facts={**result.facts, "ipc": YES_OR_NO[ipc.is_correct]},
    )


def _try_symmetric_memory(case: ProbeCase) -> CheckResult:
    control = case.run_program("torch_device", dtype="int32")
    require_control(control, "an ordinary tensor")
    missing = str(case.get_fact("missing") or "")
    needs_pool = missing == "MemPool"
    operator = ""
    match = _SYMMETRIC_OPERATOR.fullmatch(missing)
    if match:
        operator = f"symm_mem::{match[1]}"

    subject = case.run_program("torch_symmetric", operator=operator, pool=needs_pool)
    version = control.notes["torch"]
    detail = f"In torch {version}, symmetric memory in one process {subject.summary}."
    if subject.is_refused and _NO_SYMMETRIC_MEMORY.search(subject.error):
        advice = "Use a PyTorch that has it for this device, or plain collectives."
        return CheckResult("confirmed", f"{detail} An ordinary tensor works.", subject, advice)
    if not subject.is_correct:
        return CheckResult("inconclusive", detail, subject)
    if operator or needs_pool:
        return CheckResult("refuted", f"{detail} {operator or 'Its MemPool'} is present.", subject)
    if missing or (case.group and case.group.category != "unsupported"):
        detail += " The probe does not make the call that failed, and has only one rank."
        return CheckResult("inconclusive", detail, subject)
    return CheckResult("refuted", detail, subject)


_DOUBLE_IN_ERROR = re.compile(r"double|fp64|float64", re.IGNORECASE)
# Not `double`, which in a test's name more often means twice.
_DOUBLE_IN_TEST_ID = re.compile(r"fp64|float64|complex128", re.IGNORECASE)
_MISSING_FEATURE_CATEGORIES = ("unsupported", "kernel-build")


def check_fp64(case: ProbeCase) -> CheckResult:
    """Check whether the device lacks double precision, and whether the tests failed of that."""
    control = _run_arithmetic(case, "int32")
    require_control(control, "a kernel on integers")
    subject = _run_arithmetic(case, "float64")
    detail = f"A double-precision kernel {subject.summary}."
    group = case.group
    if subject.is_correct:
        if group and not _DOUBLE_IN_ERROR.search(group.evidence):
            detail += " That rules out missing fp64, but the error may mean another feature."
            return CheckResult("inconclusive", detail, subject)
        return CheckResult("refuted", detail, subject)
    lacks_fp64 = control.notes.get("fp64") is False or _DOUBLE_IN_ERROR.search(subject.error)
    if not (subject.is_kernel_refused and lacks_fp64):
        return CheckResult("inconclusive", detail, subject)

    detail += f" One on integers {_describe_control(control)}."
    unrelated = _count_unrelated_to_fp64(group)
    if group and unrelated:
        detail += (
            f" So this device has no fp64, but for {unrelated:,} of {len(group.failures):,} "
            "failures nothing shows that doubles are the cause."
        )
        advice = "Check whether those tests use float64 or complex128."
        return CheckResult("inconclusive", detail, subject, advice)
    advice = "Use float32 on this device, or skip where torch.xpu reports no has_fp64."
    return CheckResult("confirmed", detail, subject, advice)


def _count_unrelated_to_fp64(group: Group | None) -> int:
    """Count the failures that neither their error nor their dtype ties to double precision."""
    if group is None:
        return 0
    if group.category not in _MISSING_FEATURE_CATEGORIES:
        return len(group.failures)
    return sum(
        not (_DOUBLE_IN_ERROR.search(failure.evidence) or _DOUBLE_IN_TEST_ID.search(failure.id))
        for failure in group.failures
    )


def _decline_preflight(_case: ProbeCase) -> CheckResult:
    advice = "Give the PATH of a run with such a failure, and its checkout as --root."
    return CheckResult("unavailable", "This probe runs tests that failed.", advice=advice)


class Check(NamedTuple):
    """A row of `CHECKS`."""

    run: Callable[[ProbeCase], CheckResult]
    # The kinds of device that it can reach; empty means any that PyTorch has.
    kinds: tuple[str, ...] = ()
    # The facts that it reads.
    facts: tuple[str, ...] = ()


CHECKS = {
    "device": Check(check_device),
    "shared-memory": Check(check_shared_memory, kinds=("xpu", "cpu"), facts=("required",)),
    "dot": Check(check_dot, facts=TILE_FACTS),
    "graph-scratch": Check(check_graph_scratch, kinds=("xpu", "cpu")),
    "spirv-extension": Check(check_spirv_extension, kinds=("xpu", "cpu"), facts=("extension",)),
    "virtual-memory": Check(check_virtual_memory, kinds=("xpu",), facts=("size",)),
    "symmetric-memory": Check(check_symmetric_memory, facts=("missing",)),
    "fp64": Check(check_fp64),
    # With a run, these have modules of their own.
    "accuracy": Check(_decline_preflight),
    "kernel": Check(_decline_preflight),
    "layers": Check(_decline_preflight),
}
