"""Finds a process's GPU and the versions of its software, without starting the GPU."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Mapping
from contextlib import suppress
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
# Each version is named after its library. Version files number `driver`, `level_zero` and `igc`
# otherwise, and the history would take that for a change.
_LIBRARIES = ("libze_intel_gpu.so.1", "libze_loader.so.1", "libigc.so.1", "libigc.so.2")
_PACKAGE_DATABASE = Path("/var/lib/dpkg/status")
_DRIVER_PACKAGES = "libze-intel-gpu1|intel-level-zero-gpu|intel-opencl-icd"
_IGC_PACKAGES = "libigc[12]|intel-igc-core(?:-2)?"
# IGC 1 gives this to the library of every release.
_IGC_WITHOUT_BUILD = "1.0.1"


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
    # It is slow to import, and a triage needs only this module's names.
    from importlib import metadata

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
    return versions | _find_intel_versions()


def _find_intel_versions() -> dict[str, str]:
    versions = {}
    for library in _LIBRARIES:
        # The library is a link to a file whose name holds the version.
        file_name = _resolve_library(library)
        if file_name.startswith(f"{library}."):
            name, _, version = file_name.partition(".so.")
            versions[name] = version
    if "libze_intel_gpu" in versions:
        # Only the package has the hotfix. One of another build is not the driver in use.
        build = versions["libze_intel_gpu"].split(".")[-1]
        for version in _list_package_versions(_DRIVER_PACKAGES):
            if version.split(".")[2:3] == [build] and not version.startswith("1."):
                versions["compute_runtime"] = version
    if versions.get("libigc") == _IGC_WITHOUT_BUILD:
        del versions["libigc"]
        for version in _list_package_versions(_IGC_PACKAGES):
            if version.startswith("1."):
                versions["libigc"] = version
    return versions


def _list_package_versions(names: str) -> list[str]:
    """Return the upstream versions of the installed Debian packages that match `names`."""
    try:
        text = _PACKAGE_DATABASE.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return []
    entry = rf"Package: (?:{names})\nStatus: \w+ ok installed\n(?:.+\n)*?Version: ([\d.]*\d)"
    return re.findall(entry, text)


def _resolve_library(library: str) -> str:
    """Return the name of the file that the loader would open, or nothing."""
    for folder in (*os.environ.get("LD_LIBRARY_PATH", "").split(":"), *_LIBRARY_FOLDERS):
        link = Path(folder, library)
        if folder and os.access(link, os.R_OK):
            return link.resolve().name
    return ""
