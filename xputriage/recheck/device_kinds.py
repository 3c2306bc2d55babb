"""Whether two device names mean the same kind of hardware."""

import re
from collections.abc import Iterable

from xputriage.model.causes import Group

# By product name, code name, or the PCI id that a driver prints for a card that it cannot name.
_KINDS = {
    "cpu": r"cpu|xeon|epyc|ryzen|processor",
    "alchemist": r"a[3-7][1-8]0m?|dg2|alchemist|flex ?1[47]0|0x56[9a-c][0-9a-f]",
    "ponte-vecchio": r"pvc|ponte vecchio|max ?1[1-5][05]0c?|gpu max|0x0bd[0-9a-f]",
    "battlemage": r"b5[5-8]0|pro b[5-7][05]|bmg|battlemage|0xe2[0-2][0-9a-f]",
    "lunar-lake": r"lnl|lunar lake|1[34]0v|0x64[2ab]0",
    "meteor-lake": r"mtl|meteor lake|0x7d(?:4[05]|55|60|d5)",
    "arrow-lake": r"arl|arrow lake|0x7d(?:41|51|67|d1)",
    "panther-lake": r"ptl|panther lake|0xb0[89ab][0-9a-f]",
}
_NVIDIA = re.compile(r"\b(?:[abhv][12]00|l40?s?|t4|rtx ?\d{4})\b")
_PLATFORMS = {
    "xpu": re.compile(r"\[ZE\]|ZE_RESULT_|(?i:level.zero|\bxpu\b)|\bL0 build"),
    "cuda": re.compile(r"CUDA error|\[CUDA\]|cudaError|CUDA_ERROR_"),
}


def platform_of(group: Group) -> str | None:
    """Return `xpu` or `cuda`, where the error's own words show which of them raised it."""
    found = [name for name, words in _PLATFORMS.items() if words.search(group.evidence)]
    return found[0] if len(found) == 1 else None


def _words(name: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", re.sub(r"\((?:r|tm|simulated)\)", "", name.lower())))


def _kind(words: str) -> str | None:
    if model := _NVIDIA.search(words):
        return model[0].replace(" ", "")
    return next((k for k, names in _KINDS.items() if re.search(rf"\b(?:{names})\b", words)), None)


def _is_same(one: str, other: str) -> bool | None:
    kinds = _kind(one), _kind(other)
    if all(kinds):
        return kinds[0] == kinds[1]
    return True if one and one == other else None


def same_kind(device: str, failed_on: Iterable[str]) -> bool | None:
    """True if `device` is the kind of one of `failed_on`, False if of none, None if unknown."""
    answers = {_is_same(_words(device), _words(name)) for name in set(failed_on)}
    if True in answers:
        return True
    return False if answers == {False} else None
