"""Failures, and the groups that hold them by cause.

A reader makes a `Failure`, classification fills in its kind of error, and the same record goes into
the report. An `Error` is the digest by which two failures are compared, and that a history stores.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Literal, get_args

from xputriage.errors import XputriageError
from xputriage.messages.printed_errors import find_printed_errors
from xputriage.messages.tracebacks import find_frameless_cause
from xputriage.model.ids import NodeId
from xputriage.model.kernels import Launch
from xputriage.model.results import SuiteKey
from xputriage.model.signature import NO_SIGNATURE, Signature, extract_signature
from xputriage.util import limits
from xputriage.util.text import fit_on_line, shorten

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
STATUS_ORDER: dict[Status, int] = {"new": 0, "changed": 1, "known": 2}
# What decided a status, where anything did.
StatusKind = Literal[
    "",
    "listed",
    "same-in-baseline",
    "listed-otherwise",
    "otherwise-in-baseline",
    "void-entry",
    "unlisted-again",
]

# A value that a rule took from an error, such as a size or an operator's name.
Fact = str | int | float

# What a reference run shows. `shared`: what ran there fails alike. `ours`: something passes there
# and nothing fails alike.
Finding = Literal["shared", "partly-shared", "ours", "fails-otherwise", "not-run"]


@dataclass(frozen=True, slots=True)
class Error:
    """The digest of one error of one test: all that it takes to say whether another is like it."""

    # The id of its kind: of its rule and that rule's facts, or of its words. It has no subject.
    cause: str
    message: str = ""
    evidence: str = ""
    location: str = ""
    # The message says how far off the values are.
    is_measured: bool = False
    rule: str | None = None
    category: Category = "other"
    title: str = ""
    family: tuple[str, ...] = ()
    strikes_anywhere: bool = False
    # The other ids by which a list may call it, the narrowest last.
    aliases: tuple[str, ...] = ()
    # The errors in its output. None where the input does not show what the test printed.
    printed_errors: tuple[str, ...] | None = None
    # How many lines at the start of `message` are a child's error, taken from the output.
    child_lines: int = 0
    signature: Signature = NO_SIGNATURE

    @property
    def has_no_details(self) -> bool:
        """Whether nothing is known of it but that its test failed."""
        return not (self.message or self.evidence or self.location or self.printed_errors)

    @property
    def is_named_by_rule(self) -> bool:
        """Whether it has a rule that does more than add advice."""
        return bool(self.rule) and not self.cause.startswith("unknown-")

    @property
    def own_message(self) -> str:
        """What the test itself raised, without the error of a child process."""
        return self.message.split("\n", self.child_lines)[-1]

    @property
    def printed(self) -> str:
        """The evidence, where it is part of the output and not of the message."""
        # An unknown error's evidence is pieced together from its message.
        if not self.is_named_by_rule or self.evidence in self.message:
            return ""
        # Evidence has its white space collapsed, and may be cut.
        if self.evidence.strip(". ") in " ".join(self.message.split()):
            return ""
        return self.evidence

    @property
    def raised_at(self) -> str:
        """Its location, or the helper's below that. Stored ids and fingerprints rest on it."""
        return self.signature.raised_at or self.location

    @property
    def statement(self) -> str:
        """The assertion that failed."""
        return parse_statement(self.raised_at)

    @property
    def summary(self) -> str:
        """The error in one line."""
        summary = self.title or self.message or self.cause
        if self.statement:
            summary += f": {self.statement}"
        return fit_on_line(summary, 160)

    @property
    def name(self) -> str:
        """Its narrowest id."""
        return (self.cause, *self.aliases)[-1]

    @property
    def names(self) -> tuple[str, ...]:
        """What a list may call it. An unknown error's category says nothing, so it is left out."""
        if self.rule:
            return (self.cause, *self.aliases, self.rule, self.category)
        return (self.cause, *self.aliases)


# Not frozen, which would make building one four times as slow. Once it is in a `Run` or a `Report`,
# change only a copy.
@dataclass(slots=True)
class Failure:
    """One failing test in one suite on one device. All of its text is untrusted."""

    # The pytest node id, relative to the project's root. Classification fills in these five.
    id: str = ""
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
    # For an error in a runner or a helper, it is their caller.
    location: str = ""
    # Empty where the input has none, and for repeats of one message in a very large run.
    traceback: str = ""
    # What the test or its process printed.
    output: str = ""
    # Variables that PyTorch's hint says to set, such as the OpInfo sample index.
    environment: Mapping[str, str] = field(default_factory=dict)
    # The earlier test that lost the device in the same process.
    follows: str | None = None
    reproduce: str = ""
    status: Status = "new"
    # The entry or baseline that excused it, or why a listed test is not excused.
    status_reason: str = ""
    # The issue that the matching known-failure entry names.
    issue: str = ""
    status_kind: StatusKind = ""
    # Its process died, so the message is the runner's and not the test's.
    crashed: bool = False
    # Further errors of the same test, from its subtests and teardown.
    further_errors: tuple[Error, ...] = ()
    # Its own rule and family, as a group can join several. `ids` are the id of its kind, then the
    # others by which a list may call it. Where `ids` is empty, all three are its group's.
    rule: str | None = None
    family: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    # The GPU that failed a probe afterwards. The failure is put down to it, and not to the test.
    sick_card: str = ""
    # A benchmark's own word for how the model failed, such as `fail_to_run`.
    reported_as: str = ""
    signature: Signature = NO_SIGNATURE
    # Its own rule's category. None in reports that have only its group's.
    category: Category | None = None
    # Its last Triton launches, oldest first, where `run` recorded them.
    kernels: tuple[Launch, ...] = ()

    @property
    def has_no_details(self) -> bool:
        """Whether nothing is known of it but that it failed, as in the log of a killed run."""
        return not (self.message or self.location or self.traceback or self.output)

    @property
    def test(self) -> NodeId:
        return NodeId.parse(self.id)

    @property
    def suite_key(self) -> SuiteKey:
        return _make_suite_key(self.suite, self.device, self.folder)

    @property
    def raised_at(self) -> str:
        """Its location, or the helper's below that. Stored ids and fingerprints rest on it."""
        return self.signature.raised_at or self.location

    @property
    def statement(self) -> str:
        """The assertion that failed."""
        return parse_statement(self.raised_at)

    @property
    def further_messages(self) -> dict[str, str]:
        """The messages of the further errors, joined for each cause."""
        by_cause = defaultdict(list)
        for error in self.further_errors:
            by_cause[error.cause].append(error.message)
        return {
            cause: shorten("\n".join(messages), limits.MESSAGE)
            for cause, messages in by_cause.items()
        }

    @property
    def printed_errors(self) -> tuple[str, ...] | None:
        """The errors in its output. None where the input does not show what the test printed."""
        output = self.output
        if self.traceback.startswith(("Exit Code: ", "Script:")):
            # lit's account of a test has what each of its commands printed.
            output = self.traceback
        searched = find_frameless_cause(self.traceback) + output
        errors = find_printed_errors(searched, self.message, self.statement)
        if errors or self._shows_all_output(output):
            return errors
        return None

    def _shows_all_output(self, output: str) -> bool:
        if not output:
            # pytest's log shows any output below a traceback. By default its XML does not.
            return ".py:" in self.raised_at and not self.source.lower().endswith(".xml")
        # `junit_logging` can leave out standard error, where a child's traceback would be.
        return not output.startswith("-" * 30) or " Captured Err " in output

    def restore_signature(self) -> None:
        """Give a failure that has no frames those of the traceback that it kept, in place."""
        was_read = self.signature.frames or (self.signature.exception and self.location)
        if self.traceback and not was_read:
            signature = extract_signature(self.traceback, "")
            if signature.frames:
                self.signature = signature

    def copy(self) -> "Failure":
        """Return a copy to fill in. This is several times as fast as `dataclasses.replace`."""
        return Failure(*_get_failure_fields(self))


_get_failure_fields = attrgetter(*(failure_field.name for failure_field in fields(Failure)))
_make_suite_key = lru_cache(maxsize=1024)(SuiteKey)


def parse_statement(location: str) -> str:
    """Return the `assert` statement in a failure's location, or nothing."""
    return location.partition(": ")[2]


@dataclass(frozen=True)
class Condition:
    """A statement about one test's parameters that is true of the run's data."""

    # The test without its parameters, such as `test_dot` or `test_compare_cpu_* in TestCommonXPU`.
    test: str
    # Reads on from the test's name: "fails when in_dtype = float32: 16 of 16, and no other case".
    text: str
    # How many of the group's failures it describes.
    failures: int


@dataclass(frozen=True)
class Parameter:
    """One parameter as the test's source declares it."""

    name: str
    # How an id spells a value, to that value: `shape0` to `(64, 32)`, `add-rows` to `add-rows`.
    # Only values that the id alone would not give are listed.
    spellings: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class PlatformCounts:
    """How a cause's tests ended on one platform. The four counts sum to its distinct tests."""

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
    # Of `absent`: they may have run, but results are missing, as from a report that is cut short.
    missing: int = 0

    @property
    def tests(self) -> int:
        return self.failed + self.passed + self.skipped + self.absent

    @property
    def failed_alike(self) -> int:
        return self.failed - self.failed_otherwise


@dataclass(frozen=True)
class Reference:
    """What a CUDA or CPU run says of a cause. It excuses nothing."""

    finding: Finding
    platforms: tuple[PlatformCounts, ...] = ()
    # One test there on which the finding rests, and its error if it failed.
    test: str = ""
    error: str = ""


@dataclass(frozen=True)
class Suspect:
    """A commit that may have brought a cause."""

    # The full hash.
    commit: str
    subject: str
    # Such as "changes `transform_points`, where the error is raised".
    reason: str


@dataclass(frozen=True)
class PullRequestFinding:
    """What is known of a pull request's part in a cause. It excuses nothing."""

    # `touches-code`: the diff changes code that the failing tests ran. `fails-on-base`: they fail
    # alike on the base branch. `not-shown`: neither is shown, which clears nobody.
    kind: Literal["touches-code", "fails-on-base", "not-shown"]
    # The changed code. `function` is empty for a change outside any function.
    file: str = ""
    function: str = ""
    # The commit of the base branch at which it failed, where that is known.
    base_commit: str = ""


@dataclass(frozen=True)
class Group:
    """A cause: the failures that one fix would mend."""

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
    # What to do. Change it with `replace_steps` or `replace_history_step`.
    next: tuple[str, ...] = ()
    # The layer that probably owns the problem.
    owner: str = ""
    links: tuple[str, ...] = ()
    probe: str | None = None
    # Which parameters fail: one entry for each test that shows a pattern, largest first.
    conditions: tuple[Condition, ...] = ()
    # One shell line that runs the whole group, and other tests too where there are `batches`.
    reproduce: str = ""
    failures: tuple[Failure, ...] = ()
    # The rules, mildest first, between which a changed number can move one error.
    family: tuple[str, ...] = ()
    # Its errors are worded by whichever call happened to be running.
    strikes_anywhere: bool = False
    # What broke, where the message does not say, and in a sentence what the grouping rests on.
    subject: str = ""
    basis: str = ""
    # It spans unrelated operators or tests, which a dtype, a test function or a GPU ties together.
    is_spread: bool = False
    # The step of `next` that says what changed since the last good run. It stands first.
    history_step: str = ""
    # Who owns the file that raised, or else the tests' files: labels, or names from CODEOWNERS.
    test_owners: tuple[str, ...] = ()
    # How its tests ended on each platform of the run, and in the run given as `--reference`.
    platforms: tuple[PlatformCounts, ...] = ()
    reference: Reference | None = None
    # Only where one line cannot name every test: the lines that together run exactly those tests.
    batches: tuple[str, ...] = ()
    # Most likely first.
    suspects: tuple[Suspect, ...] = ()
    # The good and the bad commit between which they were sought, or nothing.
    suspect_range: tuple[str, ...] = ()
    # Only for a cause with unexcused failures, in a pull request's run.
    pull_request: PullRequestFinding | None = None

    @cached_property
    def unexcused(self) -> tuple[Failure, ...]:
        return tuple(failure for failure in self.failures if failure.status != "known")

    @property
    def to_run(self) -> Sequence[Failure]:
        """The failures worth running again. Those that follow a lost device would only repeat."""
        return [failure for failure in self.failures if not failure.follows] or self.failures

    @property
    def example(self) -> Failure:
        """The failure to try first: an unexcused one that follows no other."""
        return min(
            self.failures,
            key=lambda failure: (failure.status == "known", failure.follows is not None),
        )

    def replace_steps(self, steps: Iterable[str]) -> "Group":
        """Return the group with these next steps, after the step that history gave it."""
        others = [step for step in steps if step != self.history_step]
        if self.history_step:
            return replace(self, next=(self.history_step, *others))
        return replace(self, next=tuple(others))

    def replace_history_step(self, history_step: str) -> "Group":
        """Return the group with this step from history, or none, in place of the one it has."""
        if not (history_step or self.history_step):
            return self
        others = [step for step in self.next if step != self.history_step]
        return replace(self, history_step=history_step).replace_steps(others)

    def make_error(
        self,
        message: str,
        evidence: str,
        location: str,
        facts: Collection[str],
        printed: tuple[str, ...] | None = None,
        signature: Signature = NO_SIGNATURE,
    ) -> Error:
        """Return the digest of an error of this group's kind."""
        return Error(
            cause=self.id,
            message=message,
            evidence=evidence,
            location=location,
            is_measured="abs_diff" in facts,
            rule=self.rule,
            category=self.category,
            title=self.title,
            family=self.family,
            strikes_anywhere=self.strikes_anywhere,
            printed_errors=printed,
            signature=signature,
        )

    def get_errors(self, failure: Failure) -> tuple[Error, ...]:
        """Return the digests of a failure's own error, then of its subtests' and teardown's."""
        cause, *aliases = failure.ids or (self.id,)
        # A failure with no ids is of its group's kind.
        kind: Failure | Group = self
        if failure.ids:
            kind = failure
        error = Error(
            cause=cause,
            message=failure.message,
            evidence=failure.evidence,
            location=failure.location,
            is_measured="abs_diff" in failure.facts,
            rule=kind.rule,
            category=kind.category or self.category,
            title=self.title,
            family=kind.family,
            strikes_anywhere=self.strikes_anywhere,
            aliases=tuple(aliases),
            printed_errors=failure.printed_errors,
            child_lines=_count_child_lines(failure),
            signature=failure.signature,
        )
        return (error, *failure.further_errors)


def _count_child_lines(failure: Failure) -> int:
    """Count the lines at the start of the message that classification took from the output."""
    # Such a failure also has the id of the error that hid the child's.
    ids = failure.ids
    if failure.signature.has_line_in_id:
        ids = ids[:-1]
    # A kernel's id is no wrapper's.
    if not failure.output or len(ids) < 2 or (failure.kernels and failure.signature.kernel):
        return 0
    count = 0
    for line in failure.message.split("\n")[:-1]:
        if line not in failure.output:
            break
        count += 1
    return count


def select_groups(
    groups: Sequence[Group], names: Collection[str], kind: str = "cause"
) -> list[Group]:
    """Return the groups that `--group` names by id, rule or category; with no names, all.

    `kind` is what an error message calls the groups.
    """
    if not names:
        return list(groups)
    names_by_group = {group.id: _collect_names(group) for group in groups}
    for name in names:
        if not any(name in group_names for group_names in names_by_group.values()):
            ids = fit_on_line(", ".join(group.id for group in groups)) or "none"
            raise XputriageError(f"This run has no {kind} '{name}'. It has: {ids}.")
    return [group for group in groups if not names_by_group[group.id].isdisjoint(names)]


def _collect_names(group: Group) -> set[str | None]:
    # The outputs show a cause without a rule as unknown.
    names: set[str | None] = {group.id, group.rule or "unknown", group.category}
    for failure in group.failures:
        names.update((failure.rule, failure.category))
        names.update(failure.ids)
    return names
