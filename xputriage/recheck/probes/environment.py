"""What the environment decides: where Intel's runtimes are, and which GPUs PyTorch sees."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

SELECTOR = "ONEAPI_DEVICE_SELECTOR"
IS_WINDOWS = sys.platform == "win32"

if IS_WINDOWS:
    LEVEL_ZERO_LOADER = "ze_loader.dll"
    OPENCL_LOADER = "OpenCL.dll"
    _CPU_RUNTIME = "intelocl64.dll"
    _PYTHON_LIBRARIES = "Library/bin"
else:
    LEVEL_ZERO_LOADER = "libze_loader.so.1"
    OPENCL_LOADER = "libOpenCL.so.1"
    _CPU_RUNTIME = "libintelocl.so"
    _PYTHON_LIBRARIES = "lib"


def find_library(name: str) -> Path | None:
    """Find a library as pip, conda or oneAPI installs it, in this Python's environment first."""
    folders = [
        Path(sys.prefix) / _PYTHON_LIBRARIES,
        *(library.parent for library in _read_paths("OCL_ICD_FILENAMES")),
        *(root / "lib" for root in _read_paths("CMPLR_ROOT")),
        *_read_paths("LD_LIBRARY_PATH"),
    ]
    for folder in folders:
        if (folder / name).is_file():
            return folder / name
    return None


def _read_paths(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def register_cpu_runtime() -> Path | None:
    """Name the CPU runtime to OpenCL's loader, since its wheel does not. Return its path."""
    runtime = find_library(_CPU_RUNTIME)
    if runtime:
        os.environ.setdefault("OCL_ICD_FILENAMES", str(runtime))
    return runtime


def is_simulated() -> bool:
    """Return whether the driver's debug keys send commands to a file or simulator, not a GPU."""
    receiver = os.environ.get("SetCommandStreamReceiver", "0")  # noqa: SIM112
    return os.environ.get("NEOReadDebugKeys") == "1" and receiver in ("1", "2", "4")  # noqa: SIM112


class GpuEntry(NamedTuple):
    """A GPU as Level Zero lists it."""

    driver: int
    is_integrated: bool


def list_visible_gpus(gpus: Sequence[GpuEntry], selector: str) -> list[int]:
    """Return the positions of the GPUs that PyTorch sees, in its order.

    It takes those of one driver, and integrated ones only if there is no other.
    """
    selected = [position for position in range(len(gpus)) if is_selected(position, selector)]
    discrete = [position for position in selected if not gpus[position].is_integrated]
    usable = discrete or selected
    return [position for position in usable if gpus[position].driver == gpus[usable[0]].driver]


def is_selected(position: int, selector: str) -> bool:
    """Apply SYCL's selector, such as `level_zero:0,1;!level_zero:1`. A discard always wins."""
    terms = [term.strip() for term in selector.lower().split(";") if term.strip()]
    accepts = [term for term in terms if not term.startswith("!")]
    discards = [term.lstrip("!") for term in terms if term.startswith("!")]
    if any(_is_named_by_term(position, term) for term in discards):
        return False
    return not accepts or any(_is_named_by_term(position, term) for term in accepts)


def _is_named_by_term(position: int, term: str) -> bool:
    backend, _, devices = term.partition(":")
    gpus = {device.strip().partition(".")[0] for device in devices.split(",")}
    return backend in ("*", "level_zero") and bool(gpus & {"*", "gpu", str(position)})
