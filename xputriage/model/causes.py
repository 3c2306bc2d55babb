"""Failures, and the groups that hold them by cause."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, get_args

from xputriage.errors import XputriageError
from xputriage.model.parameters import Condition
from xputriage.model.results import SuiteKey
from xputriage.support.text import one_line

Category = Literal[
    "device-lost",
    "crash",
    "environment",
    "kernel-build",
    "resource-limit",
    "out-of-memory",
    "timeout",
    "distributed",
    "runtime",
    "accuracy",
    "unsupported",
    "cuda-assumption",
    "other",
]
CATEGORIES: tuple[Category, ...] = get_args(Category)

# `changed` is a known test that fails in a new way. Only `known` is excused.
Status = Literal["new", "changed", "known"]
Fact = str | int | float


# Not frozen, which would make building one four times as slow. Change it only with `replace`.
@dataclass(slots=True)
class Failure:
    """One failing test in one suite on one device. All of its text is untrusted."""

    # The pytest node id, relative to the project's root.
    id: str
    suite: str = ""
    device: str = ""
    folder: str = ""
    outcome: Literal["failed", "error"] = "failed"
    # The file that reported it.
    source: str = ""
    seconds: float = 0.0
    # What was raised, without source lines; chained exceptions stand innermost first.
    message: str = ""
    # The line that decided its group.
    evidence: str = ""
    facts: dict[str, Fact] = field(default_factory=dict)
    # Where it was raised: `file.py:12 in function`, then `: ` and the statement of an `assert`.
    location: str = ""
    # Empty where the input has none, and for repeats of one message in a very large run.
    traceback: str = ""
    # What the test or its process printed.
    output: str = ""
    # Further errors of the same test (subtests, teardown): the cause's group id to its message.
    other_errors: dict[str, str] = field(default_factory=dict)
    # Variables that PyTorch's hint says to set, such as the OpInfo sample index.
    environment: dict[str, str] = field(default_factory=dict)
    # The earlier test that lost the device in the same process.
    follows: str | None = None
    reproduce: str = ""
    status: Status = "new"
    # The entry or baseline that excused it, or why a listed test is not excused.
    status_reason: str = ""
    # The issue that the matching known-failure entry names.
    issue: str = ""

    @property
    def suite_key(self) -> SuiteKey:
        return SuiteKey(self.suite, self.device, self.folder)


@dataclass(frozen=True)
class Group:
    """The failures that share one cause."""

    # The same for the same cause in every run.
    id: str
    rule: str | None = None
    category: Category = "other"
    title: str = ""
    evidence: str = ""
    # The facts that every failure shares.
    facts: dict[str, Fact] = field(default_factory=dict)
    # The facts that differ: a few of their values in order, the least and greatest included.
    varying_facts: dict[str, tuple[Fact, ...]] = field(default_factory=dict)
    why: str = ""
    next: tuple[str, ...] = ()
    # The layer that probably owns the problem.
    owner: str = ""
    links: tuple[str, ...] = ()
    probe: str | None = None
    # Which parameters fail: one entry for each test that shows a pattern, largest first.
    conditions: tuple[Condition, ...] = ()
    # One shell line that runs the whole group.
    reproduce: str = ""
    failures: tuple[Failure, ...] = ()

    @cached_property
    def unexcused(self) -> tuple[Failure, ...]:
        return tuple(failure for failure in self.failures if failure.status != "known")

    @property
    def example(self) -> Failure:
        """The failure to try first: an unexcused one that follows no other."""
        return min(self.failures, key=lambda f: (f.status == "known", f.follows is not None))


def select_groups(
    groups: Sequence[Group], names: Collection[str], kind: str = "group"
) -> list[Group]:
    """Return the groups that `--group` names by id, rule or category; with no names, all."""
    for name in names:
        if not any(name in (group.id, group.rule, group.category) for group in groups):
            ids = one_line(", ".join(group.id for group in groups)) or "none"
            raise XputriageError(f"This run has no {kind} '{name}'. It has: {ids}.")
    return [g for g in groups if not names or {g.id, g.rule, g.category} & set(names)]
