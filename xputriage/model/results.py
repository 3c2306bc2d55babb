"""Which tests ran, where, and how each one ended."""

import posixpath
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from xputriage.model.ids import PROCESS, NodeId
from xputriage.model.platform import Platform

Outcome = Literal["skipped", "xfailed", "passed", "flaky", "error", "failed"]
FAILING: frozenset[Outcome] = frozenset({"failed", "error"})
PASSING: frozenset[Outcome] = frozenset({"passed", "flaky"})
SKIPPING: frozenset[Outcome] = frozenset({"skipped", "xfailed"})
# Scope (`path.py::Class`) to test name to outcome, so a nightly shares its long prefixes.
Results = Mapping[str, Mapping[str, Outcome]]
# Where two inputs have one test, the outcome of greater weight stands: nothing hides a failure.
WEIGHTS: dict[Outcome, int] = {
    outcome: weight for weight, outcome in enumerate(get_args(Outcome), 1)
}
# The `Suite.runner` of a report whose writer we do not know.
OTHER_RUNNER = "other"


class SuiteKey(NamedTuple):
    """What tells a suite from the others of its run."""

    name: str
    device: str
    folder: str


@dataclass(frozen=True)
class Totals:
    """Counts of distinct tests. The five outcomes sum to `total`; `flaky` is part of `passed`."""

    total: int = 0
    passed: int = 0
    failed: int = 0
    errors: int = 0
    skipped: int = 0
    xfailed: int = 0
    flaky: int = 0

    @classmethod
    def count(cls, suites: Iterable["Suite"]) -> "Totals":
        """Count the tests of the suites."""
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
class RecordedCommand:
    """How pytest was started, less what selects, shards, distributes or reports."""

    # Where it ran, and the folder to which the tests' ids are relative. Both are relative to the
    # top of the checkout. Every other path is relative to `folder`.
    folder: str = ""
    rootdir: str = ""
    # `pytest`, or `python -m pytest`, which also imports from `folder`.
    program: str = ""
    # Each option with its values.
    options: tuple[tuple[str, ...], ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    python_path: tuple[str, ...] = ()
    # The ids of the failures that it ran. A file or a class stands for all of its own.
    tests: tuple[str, ...] = ()

    def move_rootdir(self, rootdir: str) -> "RecordedCommand":
        """Return the command for ids that start at a new top, below which `rootdir` now lies."""
        from_rootdir = posixpath.relpath(f"/{self.folder}", f"/{self.rootdir}")
        folder = posixpath.normpath(posixpath.join(rootdir, from_rootdir))
        if folder.partition("/")[0] in (".", ".."):
            folder = ""
        return replace(self, folder=folder, rootdir="")


def list_commands(by_test: Mapping[NodeId, RecordedCommand]) -> tuple[RecordedCommand, ...]:
    """Return each distinct command once, with its tests."""
    commands: list[RecordedCommand] = []
    # A session's tests share one object, and comparing is slow.
    positions: dict[int, int] = {}
    by_scope: dict[str, dict[str, int]] = defaultdict(dict)
    for test, command in by_test.items():
        if id(command) not in positions:
            bare = replace(command, tests=())
            if bare not in commands:
                commands.append(bare)
            positions[id(command)] = commands.index(bare)
        by_scope[test.scope][test.name] = positions[id(command)]
    tests: dict[int, list[str]] = defaultdict(list)
    for scope, by_name in by_scope.items():
        if scope and len(set(by_name.values())) == 1:
            by_name = {"": next(iter(by_name.values()))}
        for name, position in by_name.items():
            tests[position].append(str(NodeId(scope, name)))
    listed = [replace(each, tests=tuple(sorted(tests[n]))) for n, each in enumerate(commands)]
    return tuple(sorted(listed, key=lambda command: command.tests))


@dataclass(frozen=True)
class Suite:
    """The results of one suite on one device."""

    name: str
    device: str = ""
    # Set only where several folders hold the same tests of one device, in this suite or another.
    folder: str = ""
    project: str = "pytest"
    # Such as driver, igc, level_zero, compiler, mkl, triton, pytorch, python and commit.
    versions: Mapping[str, str] = field(default_factory=dict)
    # The earliest timestamp in the suite's reports, in ISO 8601, where they have one.
    started: str = ""
    tests: Results = field(default_factory=dict)
    # Scope to the `classname` that JUnit has, or would have, for it.
    classnames: Mapping[str, str] = field(default_factory=dict)
    # Tests that a log counts without naming them. They never include failures.
    unnamed: Mapping[Outcome, int] = field(default_factory=dict)
    # The input lists only failures, as a pasted summary does, so other tests may have run.
    failures_only: bool = False
    # `linux`, `windows` or `macos`, where a log or the version `os` says which.
    os: str = ""
    runner: str = "pytest"
    # The files whose run a failure may have stopped, where nothing else shows that it finished.
    open_ended: tuple[str, ...] = ()
    # How the sessions with failures were started, where a journal says.
    commands: tuple[RecordedCommand, ...] = ()
    # Its files that lack results. Each is the source of one of the report's problems.
    incomplete_files: tuple[str, ...] = field(default=(), compare=False)

    @cached_property
    def platform(self) -> Platform:
        return Platform(self.device, self.os)

    @cached_property
    def key(self) -> SuiteKey:
        return SuiteKey(self.name, self.device, self.folder)

    @property
    def names_every_test(self) -> bool:
        """Whether a test that it lacks cannot have run."""
        return not self.failures_only and not any(self.unnamed.values())

    @property
    def shows_its_end(self) -> bool:
        """Whether the input shows that the run finished."""
        return not self.failures_only and not self.open_ended

    @cached_property
    def counts(self) -> Counter[Outcome]:
        counts = Counter(self.unnamed)
        for outcomes in self.tests.values():
            counts.update(outcomes.values())
        return counts

    @property
    def totals(self) -> Totals:
        return Totals.count([self])

    @property
    def size(self) -> int:
        """How many tests it has. A process that died outside any test is none."""
        dead_processes = sum(name.startswith(PROCESS) for name in self.tests.get("", ()))
        return self.counts.total() - dead_processes

    def results(self) -> Iterator[tuple[NodeId, Outcome]]:
        """Yield every named test and its outcome."""
        for scope, outcomes in self.tests.items():
            for name, outcome in outcomes.items():
                yield NodeId(scope, name), outcome

    @cached_property
    def _sorted_names(self) -> dict[str, list[str]]:
        return {}

    def find_names(self, scope: str, prefix: str) -> list[str]:
        """Return the names in a scope that start with `prefix`, in order."""
        if scope not in self._sorted_names:
            self._sorted_names[scope] = sorted(self.tests[scope])
        names = self._sorted_names[scope]
        return names[bisect_left(names, prefix) : bisect_left(names, prefix + "\U0010ffff")]

    @cached_property
    def _commands_by_id(self) -> dict[str, RecordedCommand]:
        return {test: command for command in self.commands for test in command.tests}

    def get_command(self, test: NodeId) -> RecordedCommand | None:
        """Return how the session of a failed test was started, if that was recorded."""
        if not self.commands:
            return None
        return self._commands_by_id.get(str(test)) or self._commands_by_id.get(test.scope)

    def get_junit_names(self, test: NodeId) -> tuple[str, str]:
        """Return a test's JUnit `classname` and `name`, as `Cases:` lines spell them."""
        classname = self.classnames.get(test.scope, "")
        if not test.name:
            return "", classname
        return classname, test.name


def name_every_test(suites: Iterable[Suite]) -> bool:
    """Return whether a test that the suites lack cannot have run."""
    return all(suite.names_every_test for suite in suites)


def index_by_scope(suites: Sequence[Suite]) -> dict[str, list[Suite]]:
    """Return for each scope the suites that have tests in it."""
    suites_by_scope = defaultdict(list)
    for suite in suites:
        for scope in suite.tests:
            suites_by_scope[scope].append(suite)
    return suites_by_scope


def have_shared_tests(parts: Iterable[Results]) -> bool:
    """Return whether any test is in two of the parts."""
    seen: dict[str, set[str]] = defaultdict(set)
    for part in parts:
        for scope, names in part.items():
            if not seen[scope].isdisjoint(names):
                return True
            seen[scope].update(names)
    return False


def adds_nothing(results: Results, others: Sequence[Results]) -> bool:
    """Return whether the others have every one of the tests, and every one of the failures."""
    for scope, outcomes in results.items():
        other_scopes = [other[scope] for other in others if scope in other]
        for name, outcome in outcomes.items():
            other_outcomes = {tests[name] for tests in other_scopes if name in tests}
            if not other_outcomes:
                return False
            if outcome in FAILING and other_outcomes.isdisjoint(FAILING):
                return False
    return True
