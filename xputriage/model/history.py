"""What earlier runs say about this one."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class PastRun:
    number: int
    # ISO 8601.
    started: str
    commit: str = ""
    device: str = ""


@dataclass(frozen=True)
class VersionChange:
    component: str
    before: str
    after: str


@dataclass(frozen=True)
class CauseHistory:
    first_seen: PastRun
    # The last run before that in which the cause's tests ran and passed.
    last_good: PastRun | None = None
    changes: tuple[VersionChange, ...] = ()
    # The cause's failure count in each recent run, oldest first, ending with this one.
    counts: tuple[int, ...] = ()
    # The above in one sentence, for every output to show.
    summary: str = ""


@dataclass(frozen=True)
class Flips:
    """How often a test that fails now has changed between passing and failing."""

    id: str
    suite: str
    device: str
    flips: int
    runs: int


@dataclass(frozen=True)
class History:
    runs: int
    # By group id.
    causes: dict[str, CauseHistory] = field(default_factory=dict)
    # Most flips first.
    flips: tuple[Flips, ...] = ()
