"""When two spellings name the same suite, device or test scope."""

import re
from collections.abc import Iterator

# Suites that run the same test files in different ways, so neither stands in for another.
_DISTINCT_SUITES = frozenset(
    {"op_ut", "op_extended", "op_regression", "op_regression_dev1", "test_xpu", "xpu_distributed"}
    | {"language", "interpreter"}
)
_BRAND_WORDS = frozenset({"intel", "arc", "graphics", "data", "center", "gpu", "nvidia"})


def may_be_renamed(one: str, other: str) -> bool:
    """Whether two suite names could be two file names for one suite, as `old` and `new` are."""
    return not (one in _DISTINCT_SUITES and other in _DISTINCT_SUITES)


def _words(device: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", device.lower())) - {"r", "tm"}


def device_model(device: str) -> frozenset[str]:
    """Equal for `Arc A770` and `Intel(R) Arc(TM) A770 Graphics`; empty where it is unknown."""
    words = _words(device)
    return words - _BRAND_WORDS or words


def names_device(wanted: str, device: str) -> bool:
    """Whether `device` has every word of `wanted`, so that `Max` covers 1100 and 1550."""
    return bool(device) and device_model(wanted) <= _words(device)


def dotted(scope: str) -> str:
    """Spell `../test/a.py::Class` and the classname `test.a.Class` alike."""
    return ".".join(part for part in re.split(r"[./\\:]+", scope) if part not in ("", "py"))


def endings(name: str) -> Iterator[str]:
    """Yield `a.b.c`, `b.c` and `c`."""
    while name:
        yield name
        name = name.partition(".")[2]
