"""What earlier runs say about this one."""

from dataclasses import dataclass, field

from xputriage.model.platform import Platform

MAIN = "main"


@dataclass(frozen=True)
class BranchRef:
    """The project and the branch that a run is of. Either may be unstated."""

    project: str = ""
    branch: str = ""
    # Set for a pull request: the branch whose history it reads, and is no part of.
    base: str = ""

    @property
    def is_main(self) -> bool:
        return self.branch in ("", MAIN, "master") and not self.base

    def override(self, project: str, branch: str, base: str) -> "BranchRef":
        """Return it with the parts that the user states in place of those that were detected."""
        branch = branch.removeprefix("refs/heads/") or self.branch
        base = base or self._infer_base(branch)
        return BranchRef(project.lower() or self.project, branch, base.removeprefix("refs/heads/"))

    def _infer_base(self, branch: str) -> str:
        if self.base:
            # A pull request stays one, unless the user puts its run on its base.
            if branch == self.base and branch != self.branch:
                return ""
            return self.base
        if branch.startswith(("pull/", "refs/pull/")):
            return MAIN
        return ""

    def may_be(self, other: "BranchRef") -> bool:
        """Return whether nothing that both state differs."""
        if self.project and other.project and self.project != other.project:
            return False
        is_same_branch = self.branch == other.branch or (self.is_main and other.is_main)
        return is_same_branch and self.base == other.base


@dataclass(frozen=True)
class PastRun:
    """A run that the history holds."""

    # Counts up in the order of recording, which need not be the order of `started`.
    number: int
    # ISO 8601, in UTC.
    started: str
    commit: str = ""
    device: str = ""
    os: str = ""

    @property
    def platform(self) -> Platform:
        return Platform(self.device, self.os)


@dataclass(frozen=True)
class VersionChange:
    """A component whose version differs between two runs."""

    component: str
    before: str
    after: str


@dataclass(frozen=True)
class CommitRange:
    """How one repository moved between a cause's last good run and its first bad one."""

    # Empty where the runs do not say of which repository their commit is.
    repository: str
    good: str
    bad: str
    # GitHub's page of these commits, where the repository is known.
    compare: str = ""
    # The shell line that searches them.
    bisect: str = ""


@dataclass(frozen=True)
class CauseHistory:
    """A cause's past in the suites, and on the devices, where it fails."""

    first_seen: PastRun
    # The last run in which the cause's tests ran and passed, before it appeared or returned.
    last_good: PastRun | None = None
    # From `last_good` to `returned`, or to `first_seen`.
    changes: tuple[VersionChange, ...] = ()
    # The cause's failure count in each recent run of its tests, oldest first, ending with this one.
    counts: tuple[int, ...] = ()
    # The above in a sentence or two, for every output to show.
    summary: str = ""
    # Where the cause had gone away since `first_seen`: the run in which it came back.
    returned: PastRun | None = None
    ranges: tuple[CommitRange, ...] = ()
    # For torch-xpu-ops' `bisect_search.yml`, if it can run the test, and the line to start it.
    workflow_inputs: dict[str, str] = field(default_factory=dict)
    workflow_command: str = ""
    # How many of its tests passed in the run before, although that had the cause too.
    newly_failing: int = 0

    @property
    def links(self) -> list[str]:
        return [commits.compare for commits in self.ranges if commits.compare]

    @property
    def commands(self) -> list[str]:
        commands = [commits.bisect for commits in self.ranges]
        commands.append(self.workflow_command)
        return [command for command in commands if command]


@dataclass(frozen=True)
class Flips:
    """How often a test has changed between passing and failing in recent runs."""

    id: str
    suite: str
    device: str
    flips: int
    # The runs in which it passed or failed.
    runs: int
    # The runs in which it passed only after a failed attempt.
    flaky: int = 0
    os: str = ""


@dataclass(frozen=True)
class History:
    """The past of this run's causes and failing tests."""

    # The recorded runs up to and including this one.
    runs: int
    # By group id.
    causes: dict[str, CauseHistory] = field(default_factory=dict)
    # The flaky tests among those that fail now, most flips first.
    flips: tuple[Flips, ...] = ()
    # Under which project and branch this run was recorded.
    line: BranchRef = BranchRef()
    # The id, suite and device of each test that failed in its last run, and is skipped now.
    skipped: tuple[tuple[str, str, str], ...] = ()
