"""Where a failure happened, and whether a step of advice fits there."""

from typing import NamedTuple

from xputriage.model.results import Suite
from xputriage.util.patterns import Pattern, encode, get_pattern

# The keys of a step's `when` that hold names, with the names that exist where they are few.
NAMED: dict[str, tuple[str, ...]] = {
    "backend": ("xpu", "cuda", "cpu"),
    "os": ("linux", "windows", "macos"),
    "kernel": ("triton", "other"),
    "runner": (),
    "project": (),
    "alongside": (),
}
SEARCHED = ("test", "suite", "device", "text")
Conditions = dict[str, tuple[str, ...] | Pattern]

_BACKEND_OF_FAMILY = {"nvidia": "cuda", "cpu": "cpu"}
# In order: an Intel stack's messages and test files often mention CUDA, but not the reverse.
_BACKEND_SIGNS = {
    "xpu": get_pattern(r"(?i:xpu|sycl|level.zero)|\b(?:ZE|UR)_RESULT_|\[ZE\]"),
    "cuda": get_pattern(
        r"CUDA (?:error|out of)|CUDA_ERROR_|\[CUDA\]|\bcuda:\d|::Test\w+CUDA::|\bCU[A-Z]+_STATUS_"
    ),
    "cpu": get_pattern(r"::Test\w+CPU::"),
}
_WINDOWS = get_pattern(r"\b[A-Za-z]:\\+\w|WinError|Windows fatal|\w\.(?:exe|dll|pyd)\b|\] win32 ")
_TRITON = get_pattern(
    r"(?i:triton|inductor)|\btl\.[a-z]|\w\[(?:grid|\(.*\))\]\(|\bnum_(?:warps|stages)\b"
)


class FailureContext(NamedTuple):
    """With nothing known, a failure is taken for pytest's, on an Intel GPU under Linux."""

    backend: str = "xpu"
    os: str = "linux"
    kernel: str = "other"
    runner: str = "pytest"
    project: str = ""
    # The rules and categories of the run's other causes on this device.
    alongside: frozenset[str] = frozenset()
    # The ids of the failing tests, one on each line.
    test: str = ""
    suite: str = ""
    device: str = ""
    # What was raised and printed, with the traceback.
    text: str = ""

    def meets(self, conditions: Conditions) -> bool:
        return all(self._has(key, wanted) for key, wanted in conditions.items())

    def _has(self, key: str, wanted: tuple[str, ...] | Pattern) -> bool:
        value = getattr(self, key)
        if isinstance(wanted, Pattern):
            return wanted.search(encode(value)) is not None
        return value in wanted if isinstance(value, str) else not value.isdisjoint(wanted)


def _backend_in(words: bytes) -> str:
    return next((name for name, sign in _BACKEND_SIGNS.items() if sign.search(words)), "")


def detect_context(
    suite: Suite,
    text: str,
    test: str = "",
    alongside: frozenset[str] = frozenset(),
    nearby: str = "",
) -> FailureContext:
    """What the suite states counts first, then the failure's words, then those of `nearby` ones."""
    card, system = suite.platform.key
    words = encode(f"{suite.project}\n{test}\n{text}")
    if card.family:
        backend = _BACKEND_OF_FAMILY.get(card.family, "xpu")
    else:
        backend = _backend_in(words) or _backend_in(encode(nearby)) or "xpu"
    return FailureContext(
        backend=backend,
        os=system or ("windows" if _WINDOWS.search(words) else "linux"),
        kernel="triton" if _TRITON.search(words) else "other",
        runner=suite.runner,
        project=suite.project,
        alongside=alongside,
        test=test,
        suite=suite.name,
        device=suite.device,
        text=text,
    )


class AdviceStep(NamedTuple):
    """One entry of a rule's `next`."""

    text: str
    when: Conditions
    unless: Conditions

    def fits(self, context: FailureContext) -> bool:
        return context.meets(self.when) and not (self.unless and context.meets(self.unless))
