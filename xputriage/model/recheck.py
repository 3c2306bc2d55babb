"""The result of running a probe, or a test again."""

from dataclasses import dataclass, field
from typing import Literal

from xputriage.model.causes import Fact

RecheckOutcome = Literal["confirmed", "refuted", "inconclusive", "unavailable"]


@dataclass(frozen=True)
class Recheck:
    probe: str
    # The group's id, or None for a pre-flight check.
    group: str | None
    # What it ran on, as that device names itself.
    device: str
    # `confirmed` means that the problem is there.
    outcome: RecheckOutcome
    # What was seen, in a sentence or two that every output shows.
    detail: str
    execution: Literal["ran", "built", "queried", "nothing"] = "nothing"
    # Whether `device` is the kind on which the tests failed; None where either is unknown.
    same_device: bool | None = None
    advice: str = ""
    facts: dict[str, Fact] = field(default_factory=dict)
    stderr: str = ""
