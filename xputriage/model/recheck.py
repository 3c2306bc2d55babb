"""The result of running a probe, or a test again."""

from dataclasses import dataclass, field
from typing import Literal

from xputriage.model.causes import Fact

RecheckOutcome = Literal["confirmed", "refuted", "inconclusive", "unavailable"]
Execution = Literal["ran", "built", "queried", "nothing"]
PROBES = (
    *("device", "shared-memory", "dot", "graph-scratch", "spirv-extension", "virtual-memory"),
    *("symmetric-memory", "fp64", "accuracy"),
)


@dataclass(frozen=True)
class Recheck:
    """What one probe, rerun or search found."""

    # One of `PROBES`, `rerun`, `bisect-order`, `bisect-commits` or `bisect-envs`.
    probe: str
    # The group's id, or None for a pre-flight check.
    group: str | None
    # What it ran on, as that device names itself.
    device: str
    # `confirmed` means that the problem is there.
    outcome: RecheckOutcome
    # What was seen, in a sentence or two that every output shows.
    detail: str
    # The furthest that any of its kernels got, the control included.
    execution: Execution = "nothing"
    # Whether `device` is the kind on which the tests failed; None where either is unknown.
    same_device: bool | None = None
    advice: str = ""
    facts: dict[str, Fact] = field(default_factory=dict)
    # A tolerance, as code to paste where the advice says.
    patch: str = ""
    # A Python program that shows a wrong result without the test.
    script: str = ""
    # The start and the end of what the deciding process printed, on either stream.
    stderr: str = ""
    # The tests for which it speaks. With none, it speaks for the whole cause.
    tests: tuple[str, ...] = ()
    # Those tests passed without the ones before them, so they did not start the trouble.
    clears: bool = False
    # What a search found: the earlier tests that it takes, a commit, or a Python.
    culprits: tuple[str, ...] = ()
    # A shell line that shows the failure, where the test's own does not.
    reproduce: str = ""
