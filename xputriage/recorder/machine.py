"""The card and the versions, as far as they can be had without starting the GPU."""

from __future__ import annotations

import os
import platform
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path

MASKS = ("ZE_AFFINITY_MASK", "ONEAPI_DEVICE_SELECTOR", "CUDA_VISIBLE_DEVICES")
_PACKAGES = {
    "pytorch": ("torch",),
    "triton": ("triton-xpu", "pytorch-triton-xpu", "triton", "pytorch-triton"),
}
_LIBRARY_FOLDERS = ("/usr/lib/x86_64-linux-gnu", "/usr/lib64", "/usr/local/lib")
_LIBRARIES = {"driver": "libze_intel_gpu.so.1", "level_zero": "libze_loader.so.1"}


def card_of(environment: Mapping[str, str]) -> str:
    """Return the settings that choose the first visible card, such as `ZE_AFFINITY_MASK=2`."""
    masks = ((name, _first_card(name, environment.get(name, ""))) for name in MASKS)
    return " ".join(f"{name}={value}" for name, value in masks if value)


def _first_card(name: str, mask: str) -> str:
    cards = [card.strip() for card in mask.split(",") if card.strip()] or [""]
    if name == "ZE_AFFINITY_MASK":
        # Intel's driver ignores the order of its mask.
        cards.sort(key=lambda card: [int(number) for number in re.findall(r"[0-9]{1,9}", card)])
    return cards[0]


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for name, packages in _PACKAGES.items():
        for package in packages:
            with suppress(metadata.PackageNotFoundError):
                found[name] = metadata.version(package)
                break
    with suppress(OSError):
        stated = Path("/proc/driver/nvidia/version").read_text(encoding="utf-8")
        if number := re.search(r"\b\d{3}\.[\d.]+", stated):
            found["driver"] = number[0]
    folders = [*filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(":")), *_LIBRARY_FOLDERS]
    for name, library in _LIBRARIES.items():
        # The library is a link to a file whose name holds the version.
        links = (Path(folder, library) for folder in folders)
        target = next((link.resolve().name for link in links if os.access(link, os.R_OK)), "")
        if target.startswith(f"{library}."):
            found[name] = target.partition(".so.")[2]
    return found
