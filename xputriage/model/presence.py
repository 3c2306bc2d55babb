"""How a cause's tests ended on each platform of a run, and in a reference run."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class PlatformCounts:
    """One platform. The four counts sum to the cause's distinct tests."""

    name: str
    failed: int = 0
    passed: int = 0
    skipped: int = 0
    absent: int = 0
    # Of `failed`: with another error than the cause's.
    failed_otherwise: int = 0
    # Of `skipped`: marked as expected to fail.
    xfailed: int = 0
    # Of `absent`: they may have run, but the input does not name them.
    unnamed: int = 0
    device: str = ""
    os: str = ""
    # What was tested there: `commit` and each `NAME_commit` of the suites' versions.
    commits: dict[str, str] = field(default_factory=dict)

    @property
    def tests(self) -> int:
        return self.failed + self.passed + self.skipped + self.absent

    @property
    def failed_alike(self) -> int:
        return self.failed - self.failed_otherwise


# `shared`: what ran there fails alike. `ours`: something passes there and nothing fails alike.
Finding = Literal["shared", "partly-shared", "ours", "fails-otherwise", "not-run"]


@dataclass(frozen=True)
class Reference:
    """What a CUDA or CPU run says of a cause. It excuses nothing."""

    finding: Finding
    platforms: tuple[PlatformCounts, ...] = ()
    # One test there on which the finding rests, and its error if it failed.
    test: str = ""
    error: str = ""
