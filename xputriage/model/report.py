"""The report that every output renders, with its comparison and its re-checks."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from xputriage.model.causes import Fact, Failure, Group, Parameter, Status
from xputriage.model.history import History
from xputriage.model.problems import Problem
from xputriage.model.results import Suite, SuiteKey, Totals

# The version of the JSON form. Adding a key does not change it.
SCHEMA_VERSION = 1
# Counts the additions within that version that a loader must fill in for earlier reports.
SCHEMA_REVISION = 3
# The class name under which files for other tools list missing data, as a test that errored.
MISSING_RESULTS = "xputriage.missing_results"
# The source of the warning or problem by which a saved report says that it lacks some causes.
GROUP_OPTION = "--group"

Verdict = Literal["pass", "fail", "incomplete"]
RecheckOutcome = Literal["confirmed", "refuted", "inconclusive", "unavailable"]
Execution = Literal["ran", "built", "queried", "nothing"]
PROBES = (
    "device",
    "shared-memory",
    "dot",
    "graph-scratch",
    "spirv-extension",
    "virtual-memory",
    "symmetric-memory",
    "fp64",
    "accuracy",
    "kernel",
    "layers",
)


@dataclass(frozen=True, slots=True)
class ResultRef:
    """A test in one suite on one device."""

    id: str
    suite: str = ""
    device: str = ""
    # Only of a missing test: the id of the failure that kept it from running, such as its file's.
    blocked_by: str = ""


@dataclass(frozen=True)
class StaleEntry:
    """A known-failure entry that excused nothing."""

    # `file:line`, or an issue's URL.
    source: str
    entry: str
    reason: Literal["passes", "matches-nothing", "expired"]


@dataclass(frozen=True)
class Expected:
    """What earlier runs had and this one lacks. The next comparison still expects it."""

    # The lost tests with their earlier outcomes, to be added to the run's own suites.
    suites: tuple[Suite, ...] = ()
    # Suites of the run, without their tests, for which `suites` stand whole.
    replaced: tuple[Suite, ...] = ()
    # Reports that are absent.
    reports: tuple[str, ...] = ()
    # Files that were damaged before any run showed their tests, and are absent since.
    unread: tuple[str, ...] = ()


@dataclass(frozen=True)
class Comparison:
    """What was fixed, went missing or is listed in vain."""

    # Failed in the baseline, or by a table of expected accuracy, and pass now.
    fixed: tuple[ResultRef, ...] = ()
    # In the baseline and not in this run.
    missing: tuple[ResultRef, ...] = ()
    stale_entries: tuple[StaleEntry, ...] = ()
    # Failed in the baseline and pass now, as they have done before.
    flaky: tuple[ResultRef, ...] = ()
    # The commit that the baseline tested, where it says.
    baseline_commit: str = ""
    # Failed in the baseline, and are skipped or xfailed now.
    skipped: tuple[ResultRef, ...] = ()
    # The number of the pull request that the baseline tested, where it says.
    baseline_pull_request: int | None = None

    @property
    def gone(self) -> list[ResultRef]:
        """The missing tests that no failure explains."""
        return [test for test in self.missing if not test.blocked_by]

    def mark_flaky(self, flaky_tests: Container[ResultRef]) -> "Comparison":
        """Move tests from `fixed` to `flaky`: one pass does not show that such a test is fixed."""
        fixed = tuple(test for test in self.fixed if test not in flaky_tests)
        flaky = tuple(test for test in self.fixed if test in flaky_tests)
        return replace(self, fixed=fixed, flaky=self.flaky + flaky)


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
    # A shell line that shows the failure where the test's own does not; of `layers`, the pass.
    reproduce: str = ""
    # The folder that `--bundle` wrote. Its `repro.py` shows the fault without the project.
    bundle: str = ""
    # Of a rerun: the checkout's files that the test executed, each with the functions that it did.
    executed: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class AddedTest:
    """A test function that a pull request adds."""

    # Without parameters.
    id: str
    # `ran`: a case passed or failed. `skipped`: every case was skipped or expected to fail.
    # `unknown`: the input does not name every test that ran.
    state: Literal["ran", "skipped", "not-run", "unknown"]


@dataclass(frozen=True)
class PullRequest:
    """The pull request that a run tested."""

    number: int
    # Full hashes.
    base_commit: str = ""
    head_commit: str = ""
    # None where its diff was not at hand.
    added_tests: tuple[AddedTest, ...] | None = None


@dataclass(frozen=True)
class Omitted:
    """The causes that `--group` left out of a report. They still count for its verdict."""

    causes: int
    # How many of their failures have each status.
    statuses: dict[Status, int]


@dataclass(frozen=True)
class Report:
    """A run, its causes, and what was found out about them."""

    # Missing data. A report with any problem is never a pass.
    problems: tuple[Problem, ...] = ()
    # Oddities that lost nothing.
    warnings: tuple[Problem, ...] = ()
    # Most urgent first; see `sort_by_urgency`.
    groups: tuple[Group, ...] = ()
    rechecks: tuple[Recheck, ...] = ()
    # None where no baseline or known-failure list was given.
    comparison: Comparison | None = None
    history: History | None = None
    # `path.py::test` to its parameters in the order of the id, where the source was at hand.
    parameters: dict[str, tuple[Parameter, ...]] = field(default_factory=dict)
    # The files that were read as reports or logs.
    sources: tuple[str, ...] = ()
    suites: tuple[Suite, ...] = ()
    # What `bisect` found: a test's id, a full commit hash or a Python. Of several tests, the first.
    culprit: str | None = None
    # None where the run was not counted against an earlier one.
    expected: Expected | None = None
    pull_request: PullRequest | None = None
    omitted: Omitted | None = None

    @cached_property
    def totals(self) -> Totals:
        return Totals.count(self.suites)

    @cached_property
    def statuses(self) -> Counter[Status]:
        """How many of the whole run's failures have each status."""
        statuses = Counter(failure.status for failure in self.failures())
        if self.omitted:
            statuses.update(self.omitted.statuses)
        return statuses

    @property
    def cause_count(self) -> int:
        """How many causes the whole run has."""
        if self.omitted:
            return len(self.groups) + self.omitted.causes
        return len(self.groups)

    @property
    def is_partial(self) -> bool:
        """Whether it lacks causes through `--group`, now or before it was saved."""
        return any(note.source == GROUP_OPTION for note in (*self.problems, *self.warnings))

    @property
    def added_tests(self) -> list[AddedTest]:
        """The tests that the pull request adds, those that ran last."""
        if not self.pull_request:
            return []
        return sorted(self.pull_request.added_tests or (), key=lambda test: test.state == "ran")

    @property
    def now_skipped(self) -> list[ResultRef]:
        """The tests that failed in the baseline or the history, and are skipped or xfailed now."""
        tests = list((self.comparison or Comparison()).skipped)
        if self.history:
            tests += [ResultRef(*test) for test in self.history.skipped]
        return list(dict.fromkeys(tests))

    @property
    def verdict(self) -> Verdict:
        if self.statuses["new"] or self.statuses["changed"]:
            return "fail"
        if self.problems or not self.totals.total:
            return "incomplete"
        return "pass"

    @property
    def devices(self) -> tuple[str, ...]:
        return tuple(sorted({suite.device for suite in self.suites} - {""}))

    @cached_property
    def _suites(self) -> dict[SuiteKey, Suite]:
        return {suite.key: suite for suite in self.suites}

    def get_suite(self, failure: Failure) -> Suite:
        """Return the suite in which a failure happened."""
        return self._suites.get(failure.suite_key) or Suite(*failure.suite_key)

    @cached_property
    def _blocked_tests(self) -> dict[ResultRef, list[ResultRef]]:
        blocked = defaultdict(list)
        for test in (self.comparison or Comparison()).missing:
            if test.blocked_by:
                blocked[ResultRef(test.blocked_by, test.suite, test.device)].append(test)
        return blocked

    def get_blocked_tests(self, failure: Failure) -> Sequence[ResultRef]:
        """Return the tests of the baseline that a failure kept from running."""
        if not self._blocked_tests:
            return ()
        return self._blocked_tests.get(ResultRef(failure.id, failure.suite, failure.device), ())

    def failures(self) -> Iterator[Failure]:
        """Yield the failures of every group."""
        for group in self.groups:
            yield from group.failures

    def get_rechecks(self, group: Group | None) -> tuple[Recheck, ...]:
        """Return a group's re-checks, or with None the pre-flight checks."""
        if group is None:
            return tuple(recheck for recheck in self.rechecks if recheck.group is None)
        return tuple(recheck for recheck in self.rechecks if recheck.group == group.id)

    def limit_to(self, groups: Sequence[Group]) -> "Report":
        """Return the report with only these of its causes, and the whole run's verdict.

        The suites keep every outcome, so a saved copy is read as one that lacks failures.
        """
        if len(groups) == self.cause_count:
            return replace(self, omitted=Omitted(0, {}))
        ids = {group.id for group in groups}
        failures = [failure for group in groups for failure in group.failures]
        tests = {failure.id for failure in failures}
        statuses = self.statuses - Counter(failure.status for failure in failures)
        omitted = Omitted(self.cause_count - len(groups), dict(statuses))
        message = (
            f"This report leaves out {omitted.causes:,} of the run's {self.cause_count:,} causes, "
            "so it cannot stand for the run."
        )

        comparison = self.comparison
        if comparison:
            blocked = tuple(test for test in comparison.missing if test.blocked_by in tests)
            comparison = replace(
                comparison, fixed=(), missing=blocked, stale_entries=(), flaky=(), skipped=()
            )
        history = self.history
        if history:
            causes = {cause: past for cause, past in history.causes.items() if cause in ids}
            flips = tuple(test for test in history.flips if test.id in tests)
            history = replace(history, causes=causes, flips=flips, skipped=())
        return replace(
            self,
            warnings=(Problem(GROUP_OPTION, message), *self.warnings),
            groups=tuple(groups),
            rechecks=tuple(each for each in self.rechecks if not each.group or each.group in ids),
            comparison=comparison,
            history=history,
            # With it, a baseline's own gaps would be overlooked.
            expected=None,
            omitted=omitted,
        )


def sort_by_urgency(groups: Iterable[Group]) -> tuple[Group, ...]:
    """Order groups by their unexcused failures, then by size."""
    return tuple(
        sorted(groups, key=lambda group: (-len(group.unexcused), -len(group.failures), group.id))
    )
