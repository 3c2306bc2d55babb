"""Which tests ran, where, and how each one ended."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

Outcome = Literal["passed", "flaky", "failed", "error", "skipped", "xfailed"]
FAILING: frozenset[Outcome] = frozenset({"failed", "error"})
PASSING: frozenset[Outcome] = frozenset({"passed", "flaky"})
# Scope (`path.py::Class`) to test name to outcome, so a nightly shares its long prefixes.
Results = dict[str, dict[str, Outcome]]

# Ids that start so stand for a failure whose test the input does not name.
PROCESS = "(process) "
UNNAMED = "(unnamed) "


def is_placeholder(test_id: str) -> bool:
    return test_id.startswith((PROCESS, UNNAMED))


def node_id(scope: str, name: str) -> str:
    """Join `path.py::Class` and `test[1]`. A module that failed to import has no name."""
    return f"{scope}::{name}" if scope and name else scope or name


def split_node_id(test_id: str) -> tuple[str, str]:
    """Undo `node_id`. Parameters may hold `::` themselves."""
    head, bracket, parameters = test_id.partition("[")
    scope, separator, name = head.rpartition("::")
    if separator:
        return scope, name + bracket + parameters
    return (test_id, "") if test_id.endswith(".py") else ("", test_id)


def overlap(parts: Iterable[Results]) -> bool:
    """Whether any test is in two of the parts."""
    seen: dict[str, set[str]] = defaultdict(set)
    for part in parts:
        for scope, names in part.items():
            if not seen[scope].isdisjoint(names):
                return True
            seen[scope].update(names)
    return False


def adds_nothing(results: Results, others: Sequence[Results]) -> bool:
    """Whether the others have every one of the tests, and every one of the failures."""
    for scope, names in results.items():
        theirs = [other[scope] for other in others if scope in other]
        for name, outcome in names.items():
            seen = {each[name] for each in theirs if name in each}
            if not seen or (outcome in FAILING and not seen & FAILING):
                return False
    return True


class SuiteKey(NamedTuple):
    name: str
    device: str
    folder: str


@dataclass(frozen=True)
class Totals:
    """Distinct tests. The five outcomes sum to `total`; `flaky` is part of `passed`."""

    total: int = 0
    passed: int = 0
    failed: int = 0
    errors: int = 0
    skipped: int = 0
    xfailed: int = 0
    flaky: int = 0

    @classmethod
    def of(cls, suites: Iterable["Suite"]) -> "Totals":
        counts = sum((suite.counts for suite in suites), Counter[Outcome]())
        return cls(
            total=counts.total(),
            passed=counts["passed"] + counts["flaky"],
            failed=counts["failed"],
            errors=counts["error"],
            skipped=counts["skipped"],
            xfailed=counts["xfailed"],
            flaky=counts["flaky"],
        )


@dataclass(frozen=True)
class Suite:
    """The results of one suite on one device."""

    name: str
    device: str = ""
    # Set only where several folders hold the same tests of one suite and device.
    folder: str = ""
    project: str = "pytest"
    # Such as driver, igc, level_zero, compiler, mkl, triton, pytorch, python and commit.
    versions: dict[str, str] = field(default_factory=dict)
    # The earliest timestamp in the suite's reports, in ISO 8601, where they have one.
    started: str = ""
    tests: Results = field(default_factory=dict)
    # Scope to the `classname` that JUnit has, or would have, for it.
    classnames: dict[str, str] = field(default_factory=dict)
    # Tests that a log counts without naming them. They never include failures.
    unnamed: dict[Outcome, int] = field(default_factory=dict)
    # The input lists only failures, as a pasted summary does, so other tests may have run.
    failures_only: bool = False

    @property
    def key(self) -> SuiteKey:
        return SuiteKey(self.name, self.device, self.folder)

    @property
    def names_every_test(self) -> bool:
        return not self.failures_only and not any(self.unnamed.values())

    @cached_property
    def counts(self) -> Counter[Outcome]:
        counts = Counter(self.unnamed)
        for outcomes in self.tests.values():
            counts.update(outcomes.values())
        return counts

    @property
    def totals(self) -> Totals:
        return Totals.of([self])

    def outcome_of(self, test_id: str) -> Outcome | None:
        scope, name = split_node_id(test_id)
        return self.tests.get(scope, {}).get(name)

    def results(self) -> Iterator[tuple[str, Outcome]]:
        """Yield every named test's node id and outcome."""
        for scope, outcomes in self.tests.items():
            for name, outcome in outcomes.items():
                yield node_id(scope, name), outcome

    def junit_names(self, scope: str, name: str) -> tuple[str, str]:
        """Return a test's JUnit `classname` and `name`, as `Cases:` lines spell them."""
        classname = self.classnames.get(scope, "")
        return (classname, name) if name else ("", classname)
