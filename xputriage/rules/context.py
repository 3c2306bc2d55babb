"""Where a failure happened, and whether a step of advice applies there."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from xputriage.model.results import Suite
from xputriage.util.patterns import Pattern, encode, get_pattern

# The keys of a step's `when` that hold names, each with the allowed names, or none if any is.
NAME_CONDITIONS: dict[str, tuple[str, ...]] = {
    "backend": ("xpu", "cuda", "rocm", "cpu"),
    "os": ("linux", "windows", "macos"),
    "kernel": ("triton", "other"),
    "uses": ("pytorch", "gpu"),
    "given": ("root", "log", "journal"),
    "runner": (),
    "project": (),
    "alongside": (),
}
# The keys that hold a pattern.
PATTERN_CONDITIONS = ("test", "suite", "device", "text")
# By the name of a field of `FailureContext`.
Conditions = dict[str, tuple[str, ...] | Pattern]

_PACKAGES = ("pytorch", "triton")
_BACKEND_BY_FAMILY = {"nvidia": "cuda", "cpu": "cpu"}
# What only AMD's stack says. Its bare names are also in the source of tests that run elsewhere.
_ROCM_ERROR = get_pattern(
    r"Error \[HIP\]|\b(?:HIP|ROCm|rocBLAS|MIOpen) [Ee]rror: |HIP out of memory|No HIP GPUs"
    r"|\bhipError[A-Z]\w+: |\b(?:HSA|HIP[A-Z]+)_STATUS_[A-Z]|miopenStatus[A-Z]|by GPU node-\d"
)
# In order: an Intel stack's messages and test files often mention CUDA, but not the reverse.
_BACKEND_SIGNS = {
    "xpu": get_pattern(
        r"(?:^|[^a-z])xpu(?:[^a-z]|$)|X(?:PU|pu)|\b(?:ZE|UR|PI)_(?:RESULT|ERROR)_|\[ZE\]|\bIGC\b"
        r"|(?i:sycl|level.zero|oneapi|\b(?:one|x)ccl|\bipex|ocloc|libze_|libigc|compute.runtime)"
        r"|\b(?:i915|xe) \d{4}:|GPU HANG|Abort was called at|\bUR error|\bL0 |\|CCL_"
    ),
    # PyTorch's build for ROCm calls its devices `cuda`.
    "rocm": get_pattern(rf"{_ROCM_ERROR.source}|/opt/rocm|\+rocm\d|\bAMD (?:Instinct|Radeon)"),
    "cuda": get_pattern(
        r"CUDA (?:error|out of)|CUDA_ERROR_|\[CUDA\]|\bcuda:\d|::Test\w+CUDA::|\bCU[A-Z]+_STATUS_"
        r"|\bcudaError[A-Z]|cuda runtime error|cuDNN error|NCCL (?:WARN|version)|\bGeForce |\.cu:\d"
    ),
    "cpu": get_pattern(r"::Test\w+CPU::|\bpytorch \S+\+cpu\b"),
}
# Of a GPU whose maker is not named.
_GPU_SIGN = get_pattern(
    r"GPU|(?i:(?:^|[^a-z])(?:gpus?|triton|opencl|nccl|vllm|spir-?v|work.?groups?)(?:[^a-z]|$))"
    r"|CUDA|\bcuda\b|\+cu\d|\bCL_[A-Z]|\btl\.[a-z]|Native API failed"
    r"|\bnum_warps\b|CompilationError: at \d|PassManager::run|'(?:tt|ttg|ttig)\.[a-z]"
)
# Its name, its parts, and what it prints of a tensor or a comparison.
_PYTORCH_SIGN = get_pattern(
    r"(?i:(?:^|[^a-z])(?:(?:py|lib|func)?torch|aten|c10|inductor|vllm|ipex))|\btensor\(\[?[-\d\[]"
    r"|Tensor-likes|Scalars are not|::Test\w+(?:XPU|CUDA|CPU)::|\b(?:XPU|CUDA) out of memory"
    r"|\b(?:xpu|cuda):\d|\" not implemented for '|INTERNAL ASSERT FAILED|ProcessGroup[A-Z]"
)
# `C:\Users`, `ze_loader.dll`, and xdist's `[gw0] win32 `.
_WINDOWS_SIGN = get_pattern(
    r"\b[A-Za-z]:\\+\w|WinError|Windows fatal|\w\.(?:exe|dll|pyd)\b|\] win32 "
)
# `tl.dot`, and a launch: `kernel[grid](`, `num_warps`.
_TRITON_SIGN = get_pattern(
    r"(?i:triton|inductor)|\btl\.[a-z]|\w\[(?:grid|\(.*\))\]\(|\bnum_(?:warps|stages)\b"
    r"|CompilationError: at \d|PassManager::run|'(?:tt|ttg|ttig)\.[a-z]"
)


class FailureContext(NamedTuple):
    """What a step's conditions can ask about. The default is pytest on an Intel GPU in Linux."""

    # Empty where nothing shows a GPU, or that the CPU was chosen.
    backend: str = "xpu"
    os: str = "linux"
    kernel: str = "other"
    # What the project is seen to use: pytorch, gpu.
    uses: frozenset[str] = frozenset({"pytorch", "gpu"})
    # What the command has already: root, log, journal.
    given: frozenset[str] = frozenset()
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
    # The suite's, for a rule's `known_bad`.
    versions: Mapping[str, str] = MappingProxyType({})

    def is_matched_by(self, conditions: Conditions) -> bool:
        """Return whether every condition holds."""
        return all(self._has_value(key, wanted) for key, wanted in conditions.items())

    def _has_value(self, key: str, wanted: tuple[str, ...] | Pattern) -> bool:
        value = getattr(self, key)
        if isinstance(wanted, Pattern):
            return wanted.search(encode(value)) is not None
        if isinstance(value, str):
            return value in wanted
        return not value.isdisjoint(wanted)


class AdviceStep(NamedTuple):
    """One entry of a rule's `next`."""

    text: str
    when: Conditions
    unless: Conditions

    def is_for(self, context: FailureContext) -> bool:
        """Return whether the step applies to a failure in this context."""
        if self.unless and context.is_matched_by(self.unless):
            return False
        return context.is_matched_by(self.when)


def detect_context(
    suite: Suite,
    text: str,
    test: str = "",
    alongside: frozenset[str] = frozenset(),
    nearby: str = "",
    given: frozenset[str] = frozenset(),
) -> FailureContext:
    """Work out where a failure happened.

    The suite's platform counts first, then the failure's `text`, then that of `nearby` failures.
    No platform stands for AMD's GPUs, so an error of ROCm outranks them all.
    """
    gpu, system = suite.platform.key
    data = encode(f"{suite.project}\n{test}\n{text}")
    # A driver says what the machine has, and these two what the tests may use.
    packages = [f"{name} {suite.versions[name]}" for name in _PACKAGES if name in suite.versions]
    surroundings = encode("\n".join((suite.device, *packages, nearby)))
    if _ROCM_ERROR.search(data):
        backend = "rocm"
    elif gpu.family:
        backend = _BACKEND_BY_FAMILY.get(gpu.family, "xpu")
    else:
        backend = _detect_backend(data, surroundings)
    uses = set()
    if backend in ("xpu", "cuda", "rocm"):
        uses.add("gpu")
    if suite.project.startswith("triton") or _PYTORCH_SIGN.search(data + b"\n" + surroundings):
        uses.add("pytorch")
    if not system and _WINDOWS_SIGN.search(data):
        system = "windows"
    kernel = "other"
    # On a CPU, Inductor writes C++.
    if "gpu" in uses and _TRITON_SIGN.search(data):
        kernel = "triton"
    return FailureContext(
        backend=backend,
        os=system or "linux",
        kernel=kernel,
        uses=frozenset(uses),
        given=given,
        runner=suite.runner,
        project=suite.project,
        alongside=alongside,
        test=test,
        suite=suite.name,
        device=suite.device,
        text=text,
        versions=suite.versions,
    )


def _detect_backend(*texts: bytes) -> str:
    """Return the back end that the first of the texts shows. An unnamed GPU counts as Intel's."""
    for text in texts:
        for backend, sign in _BACKEND_SIGNS.items():
            if sign.search(text):
                return backend
    if any(map(_GPU_SIGN.search, texts)):
        return "xpu"
    return ""
