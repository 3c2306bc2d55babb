"""Where a probe runs when no device was chosen and it finds no Intel GPU."""

import os
from dataclasses import replace

from xputriage.model.causes import Group
from xputriage.model.report import Recheck
from xputriage.recheck.case import backend_of
from xputriage.recheck.request import Target

STANDS_IN_FOR = "stands_in_for"
_CPU, _CUDA = Target("cpu"), Target("cuda")
# These test a runtime's software, which Intel's CPU runtimes share. The rest test hardware.
_ABOUT_SOFTWARE = ("graph-scratch", "spirv-extension")
_CPU_RUNTIME_VARIABLES = ("OCL_ICD_FILENAMES", "CL_CONFIG_CPU_FORCE_LOCAL_MEM_SIZE")


def stand_ins(probe: str, group: Group | None) -> list[Target]:
    """Return the devices to try in turn.

    PyTorch's XPU build brings the CPU runtime with it, so a runner whose card has vanished has
    one too. It answers for hardware only where the environment points at it.
    """
    if probe in _ABOUT_SOFTWARE:
        return [_CPU]
    if probe == "device" and group:
        # That another device works says nothing of the one that was lost.
        return [_CUDA] if backend_of(group) == "cuda" else []
    runtime = [_CPU] if any(map(os.environ.get, _CPU_RUNTIME_VARIABLES)) else []
    interpreter = [_CPU] if os.environ.get("TRITON_INTERPRET") == "1" else []
    return {
        "device": [_CUDA, *runtime],
        "fp64": [_CUDA, *runtime],
        "shared-memory": runtime,
        "dot": [_CUDA, *interpreter],
        "symmetric-memory": [_CUDA],
    }.get(probe, [])


def as_stand_in(recheck: Recheck, target: Target) -> Recheck:
    """Say that `target` stood in. Nobody chose another maker's GPU, so its pass refutes nothing."""
    detail = f"The probe found no Intel GPU, so it used {target.kind}. {recheck.detail}"
    if target == _CUDA and recheck.same_device is False and recheck.outcome == "refuted":
        detail += " That says little about the device on which the tests failed."
        recheck = replace(recheck, outcome="inconclusive")
    return replace(recheck, detail=detail, facts={**recheck.facts, STANDS_IN_FOR: "xpu"})
