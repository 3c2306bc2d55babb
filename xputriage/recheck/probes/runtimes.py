"""Finds Intel's OpenCL and SYCL runtimes, as pip, conda or oneAPI installs them."""

import os
import sys
from pathlib import Path

WINDOWS = sys.platform == "win32"
_CPU_RUNTIME = "intelocl64.dll" if WINDOWS else "libintelocl.so"


def _entries(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def library_folders() -> list[Path]:
    """Where to look, this Python's own environment first."""
    return [
        Path(sys.prefix) / ("Library/bin" if WINDOWS else "lib"),
        *(library.parent for library in _entries("OCL_ICD_FILENAMES")),
        *(root / "lib" for root in _entries("CMPLR_ROOT")),
        *_entries("LD_LIBRARY_PATH"),
    ]


def find_library(name: str) -> Path | None:
    return next((f / name for f in library_folders() if (f / name).is_file()), None)


def register_cpu_runtime() -> Path | None:
    """Name the CPU runtime to OpenCL's loader, since its wheel does not register it."""
    if runtime := find_library(_CPU_RUNTIME):
        os.environ.setdefault("OCL_ICD_FILENAMES", str(runtime))
    return runtime


def is_simulated() -> bool:
    """Whether the driver's debug keys send commands to a file or simulator, not to a GPU."""
    receiver = os.environ.get("SetCommandStreamReceiver", "0")  # noqa: SIM112
    return os.environ.get("NEOReadDebugKeys") == "1" and receiver in ("1", "2", "4")  # noqa: SIM112
