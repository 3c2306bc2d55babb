"""Opens a PyTorch device and, given a dtype, does arithmetic on it."""

import sys
from importlib import import_module
from typing import Any

from .notes import NoDevice, Unavailable, note
from .runtimes import is_simulated

_USE_PYTHON = "Give --python the interpreter that ran the tests"


def require(package: str) -> Any:
    try:
        return import_module(package)
    except (ImportError, OSError) as error:
        raise Unavailable(
            f"{sys.executable} cannot import {package} ({error}).",
            f"{_USE_PYTHON}, or install PyTorch's XPU build, which brings Triton.",
        ) from error


def _accelerator(torch: Any) -> str:
    return next((k for k in ("xpu", "cuda") if _count(torch, k)), "")


def _count(torch: Any, kind: str) -> int:
    return int(getattr(getattr(torch, kind, None), "device_count", lambda: 0)())


def open_device(kind: str, index: int) -> Any:
    """Make the device current and describe it. An empty `kind` means whichever GPU there is."""
    torch = require("torch")
    note(stage="open", torch=str(torch.__version__))
    kind = kind or _accelerator(torch)
    if kind == "cpu":
        note(device="CPU")
        return torch.device("cpu")
    count = _count(torch, kind)
    if index >= count:
        other = _accelerator(torch)
        raise NoDevice(
            f"torch {torch.__version__} has no device {kind}:{index}.",
            f"Try --on {other}." if other else f"{_USE_PYTHON}, and check the GPU's driver.",
        )
    backend = getattr(torch, kind)
    note(count=count, device=kind, simulated=kind == "xpu" and is_simulated())
    if hasattr(backend, "get_device_properties"):
        backend.set_device(index)
        _describe(backend.get_device_properties(index))
    return torch.device(kind, index)


def _describe(properties: Any) -> None:
    note(device=str(properties.name))
    if hasattr(properties, "device_id"):
        note(device_id=f"{properties.device_id:#06x}")
    for ours, theirs in (
        ("driver", "driver_version"),
        ("limit", "shared_memory_per_block_optin"),
        ("limit", "local_mem_size"),
        ("memory", "total_memory"),
        ("fp64", "has_fp64"),
    ):
        if hasattr(properties, theirs):
            note(**{ours: getattr(properties, theirs)})


def run(kind: str, index: int, dtype: str = "") -> None:
    device = open_device(kind, index)
    if dtype:
        torch = require("torch")
        note(stage="launch")
        # Three times this is exact in int32 and float64, but not in float32.
        values = torch.full((1024,), 2**28 + 1, dtype=getattr(torch, dtype))
        same = torch.equal((values.to(device) * 3).cpu(), values * 3)
        note(result="right" if same else "wrong")
