"""Missing data and oddities. Decisions go by `step` and `kind`; `message` is only for people."""

from dataclasses import dataclass
from typing import Literal

from xputriage.util.secrets import mask_text

ProblemKind = Literal[
    "other",
    # Of an input.
    "unreadable",
    "damaged",
    "no-results",
    "unfinished",
    "unnamed-failures",
    "not-understood",
    "unexplained-failure",
    "open-ended",
    "passed-over",
    "retried",
    "sick-card",
    # Of a list of known failures.
    "list-unavailable",
    "ignored-entry",
    # Of the run against its expected size or its baseline.
    "too-few-tests",
    "skipped-tests",
    "absent-files",
    "unfit-baseline",
]


@dataclass(frozen=True)
class Problem:
    """Something that is missing or odd, and where. Secrets in its message are masked."""

    source: str
    message: str
    # The step that raised it, so that repeating a step on a saved report replaces its findings.
    step: Literal["input", "known", "count", "baseline", "history", "reference", "suspects"] = (
        "input"
    )
    kind: ProblemKind = "other"
    # The suite that was counted; empty for the whole run.
    suite: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", mask_text(self.message))
