"""The Triton kernels that a test launched."""

from dataclasses import dataclass, field
from typing import Literal

# `raised`: its build or its launch did. `unfinished`: the process died before the launch returned.
LaunchEnding = Literal["returned", "raised", "unfinished"]


@dataclass(frozen=True, slots=True)
class Launch:
    """One launch of a Triton kernel. A number is None where the launch did not get that far."""

    name: str
    # `file.py:12`, where the kernel is defined.
    location: str = ""
    grid: tuple[int, ...] = ()
    # Each `tl.constexpr` argument, as Python would print it.
    constants: dict[str, str] = field(default_factory=dict)
    warps: int | None = None
    stages: int | None = None
    # In bytes.
    shared_memory: int | None = None
    # For each thread. Intel's back end gives the size of the register file, and spills in bytes.
    registers: int | None = None
    spills: int | None = None
    ending: LaunchEnding = "returned"
    # Triton's interpreter ran it, on the CPU.
    interpreted: bool = False
    # It was made only to compile the kernel, or to time one of its configurations.
    tuning: bool = False
    # It raised, but the test failed with another error.
    handled: bool = False
    # It could not return before the kernel had ended.
    blocking: bool = False
