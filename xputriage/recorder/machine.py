"""Finds a process's GPU and the versions of its software, without starting the GPU."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path

# The variables that choose a GPU.
GPU_VARIABLES = (
    "ZE_AFFINITY_MASK",
    # Whether a number in that mask means a card or a tile.
    "ZE_FLAT_DEVICE_HIERARCHY",
    "ONEAPI_DEVICE_SELECTOR",
    "CUDA_VISIBLE_DEVICES",
)
_PACKAGES = {
    "pytorch": ("torch",),
    "triton": ("triton-xpu", "pytorch-triton-xpu", "triton", "pytorch-triton"),
}
_LIBRARY_FOLDERS = ("/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/local/lib")
_LIBRARIES = {"driver": "libze_intel_gpu.so.1", "level_zero": "libze_loader.so.1"}


def identify_card(environment: Mapping[str, str]) -> str:
    """Return the settings that choose the first visible card, such as `ZE_AFFINITY_MASK=2`."""
    settings = {name: "".join(environment.get(name, "").split()) for name in GPU_VARIABLES}
    # A selector picks among the cards that the masks leave, by rules that only the probe knows.
    if not settings["ONEAPI_DEVICE_SELECTOR"]:
        # Intel's driver ignores the order of its mask.
        cards = filter(None, settings["ZE_AFFINITY_MASK"].split(","))
        settings["ZE_AFFINITY_MASK"] = min(cards, key=_read_numbers, default="")
        settings["CUDA_VISIBLE_DEVICES"] = settings["CUDA_VISIBLE_DEVICES"].partition(",")[0]
    return " ".join(f"{name}={value}" for name, value in settings.items() if value)


def _read_numbers(card: str) -> list[int]:
    return [int(number) for number in re.findall(r"[0-9]{1,9}", card)]


def find_versions() -> dict[str, str]:
    """Return the versions of Python, PyTorch, Triton and the driver, where they can be found."""
    versions = {"python": platform.python_version()}
    for name, packages in _PACKAGES.items():
        for package in packages:
            with suppress(metadata.PackageNotFoundError):
                versions[name] = metadata.version(package)
                break
    with suppress(OSError):
        text = Path("/proc/driver/nvidia/version").read_text(encoding="utf-8")
        number = re.search(r"\b\d{3}\.[\d.]+", text)
        if number:
            versions["driver"] = number[0]
    for name, library in _LIBRARIES.items():
        # The library is a link to a file whose name holds the version.
        file_name = _resolve_library(library)
        if file_name.startswith(f"{library}."):
            versions[name] = file_name.partition(".so.")[2]
    return versions


def _resolve_library(library: str) -> str:
    """Return the name of the file that the loader would open, or nothing."""
    for folder in (*os.environ.get("LD_LIBRARY_PATH", "").split(":"), *_LIBRARY_FOLDERS):
        link = Path(folder, library)
        if folder and os.access(link, os.R_OK):
            return link.resolve().name
    return ""
