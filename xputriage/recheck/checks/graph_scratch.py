"""Does the SYCL runtime refuse to record work-group scratch memory into a graph?"""

from xputriage.recheck import spirv
from xputriage.recheck.case import Case, Finding, control_story, require_control

_SCRATCH_BYTES = 1024
# Some runtimes give another error about scratch memory. The probe's kernel asks for that memory
# without using it, which may itself be the cause, so only this one confirms.
_REFUSAL = "sycl_ext_oneapi_work_group_scratch_memory feature is not yet available"


def check(case: Case) -> Finding:
    kernel = spirv.module("plain").hex()
    control = case.attempt("sycl_graph", spirv=kernel, scratch=0)
    require_control(control, "a graph with no scratch memory")
    subject = case.attempt("sycl_graph", spirv=kernel, scratch=_SCRATCH_BYTES)
    detail = (
        f"With SYCL runtime {control.notes['sycl']}, a graph whose kernel has work-group scratch "
        f"memory {subject.story}."
    )
    if subject.worked:
        return Finding("refuted", detail, subject)
    if _REFUSAL in subject.error:
        detail += f" One without it {control_story(control)}."
        advice = "Keep such kernels out of graphs, or use a PyTorch built for a later SYCL runtime."
        return Finding("confirmed", detail, subject, advice)
    if subject.refused:
        detail += " That is not the error that this probe looks for."
    return Finding("inconclusive", detail, subject)
