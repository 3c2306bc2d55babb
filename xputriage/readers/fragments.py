"""What every input format produces: fragments of suites, within one budget for their text."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, NamedTuple, Protocol

from xputriage.messages.tracebacks import DIED_IN_TEST, is_death, parse_traceback
from xputriage.model.causes import Fact, Failure
from xputriage.model.ids import NodeId
from xputriage.model.platform import Platform
from xputriage.model.problems import Problem, ProblemKind
from xputriage.model.report import Report
from xputriage.model.results import (
    FAILING,
    OTHER_RUNNER,
    WEIGHTS,
    Outcome,
    RecordedCommand,
    Suite,
    list_commands,
)
from xputriage.model.run import Process, SuiteRun
from xputriage.model.signature import extract_signature
from xputriage.projects.conventions import PLAIN
from xputriage.readers.discovery import Source
from xputriage.recorder.masking import mask_value
from xputriage.util import limits
from xputriage.util.secrets import mask_data, mask_names, mask_text, mask_texts
from xputriage.util.text import shorten, strip_colours

FailingOutcome = Literal["failed", "error"]

# Classification gives each failure its own.
_NO_FACTS: dict[str, Fact] = {}


@dataclass(eq=False, repr=False)
class Fragment:
    """One suite of a report, or one session of a log.

    It is changed in place while the inputs are read and merged, and `freeze` ends that.
    """

    source: str

    # As in `Suite`. A format fills in what its file states, and merging fills in the rest.
    suite: str = ""
    device: str = ""
    folder: str = ""
    project: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    started: str = ""
    os: str = ""
    runner: str = "pytest"
    tests: dict[str, dict[str, Outcome]] = field(default_factory=dict)
    classnames: dict[str, str] = field(default_factory=dict)
    unnamed: Counter[Outcome] = field(default_factory=Counter)
    failures_only: bool = False
    open_ended: set[str] = field(default_factory=set)
    commands: dict[NodeId, RecordedCommand] = field(default_factory=dict)

    # As in `SuiteRun`. A reader leaves out each failure's test and suite, which may yet change.
    failures: dict[NodeId, list[Failure]] = field(default_factory=dict)
    previous_failure: dict[NodeId, NodeId] = field(default_factory=dict)
    processes: list[Process] = field(default_factory=list)
    parameters: dict[NodeId, dict[str, str]] = field(default_factory=dict)

    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    # Tells two runs with the same results from two copies of one run.
    stamp: str = ""
    # How long the run took, where the file says.
    seconds: float = 0.0
    # xputriage wrote the file.
    is_derived: bool = False

    @property
    def platform(self) -> Platform:
        return Platform(self.device, self.os)

    def get_outcome(self, test: NodeId) -> Outcome | None:
        """Return how a test ended, or None if the fragment does not have it."""
        outcomes = self.tests.get(test[0])
        if not outcomes:
            return None
        return outcomes.get(test[1])

    def record_outcome(self, test: NodeId, outcome: Outcome) -> None:
        """Record how a test ended, unless it already has a weightier outcome."""
        scope, name = test
        outcomes = self.tests.get(scope) or self.tests.setdefault(scope, {})
        if name not in outcomes or WEIGHTS[outcome] >= WEIGHTS[outcomes[name]]:
            outcomes[name] = outcome

    def record_failure(self, test: NodeId, outcome: FailingOutcome, failure: Failure) -> None:
        """Record that a test failed, or that it failed once more."""
        self.record_outcome(test, outcome)
        self.failures.setdefault(test, []).append(failure)

    def add_problem(self, kind: ProblemKind, message: str) -> None:
        """Record that data is missing from this fragment's file."""
        self.problems.append(Problem(self.source, mask_text(message), kind=kind))

    def add_output(self, test: NodeId, position: int, output: str) -> None:
        """Append to what was printed during one of a test's failures."""
        # A reader may have recorded one failure for several tests.
        failure = self.failures[test][position].copy()
        if failure.output:
            output = f"{failure.output}\n{output}".strip()
        failure.output = output
        self.failures[test][position] = failure

    def find_crash(self, test: NodeId) -> int | None:
        """Return which of a test's failures is the death of its process, if any is."""
        for position, failure in enumerate(self.failures.get(test, ())):
            if failure.crashed:
                return position
        return None

    def forget_failed_attempts(self) -> None:
        """Drop the failures of the tests that did not fail in the end."""
        for test in list(self.failures):
            if self.get_outcome(test) not in FAILING:
                del self.failures[test]

    def merge(self, other: "Fragment") -> None:
        """Add another part of the same suite, which must not be used afterwards."""
        is_empty = not (self.tests or self.unnamed)
        if other.tests and (is_empty or self.runner == OTHER_RUNNER):
            self.runner = other.runner
        if self.project == PLAIN:
            self.project = other.project
        self.os = self.os or other.os
        self.versions = other.versions | self.versions
        self.started = min(filter(None, (self.started, other.started)), default="")
        self.failures_only = self.failures_only and other.failures_only

        for scope, outcomes in other.tests.items():
            if self.tests.setdefault(scope, outcomes) is not outcomes:
                for name, outcome in outcomes.items():
                    self.record_outcome(NodeId(scope, name), outcome)
        for test, failures in other.failures.items():
            if self.failures.setdefault(test, failures) is not failures:
                self.failures[test] += failures
        for scope, classname in other.classnames.items():
            self.classnames.setdefault(scope, classname)
        self.previous_failure.update(other.previous_failure)
        self.processes += other.processes
        self.parameters.update(other.parameters)
        for test, command in other.commands.items():
            self.commands.setdefault(test, command)
        self.unnamed += other.unnamed
        self.problems += other.problems
        self.open_ended |= other.open_ended

    def rename_scopes(self, new_scopes: dict[str, str]) -> None:
        """Rename the scopes that are in `new_scopes`, and leave the others."""
        if all(old == new for old, new in new_scopes.items()):
            return
        self.classnames = {
            new_scopes.get(scope, scope): classname for scope, classname in self.classnames.items()
        }
        self.rename_tests(lambda test: NodeId(new_scopes.get(test.scope, test.scope), test.name))

    def rename_tests(self, rename: Callable[[NodeId], NodeId]) -> None:
        """Rename every test. Tests that get the same id become one."""
        old_tests = self.tests
        self.tests = {}
        for scope, outcomes in old_tests.items():
            for name, outcome in outcomes.items():
                self.record_outcome(rename(NodeId(scope, name)), outcome)
        old_failures = self.failures
        self.failures = {}
        for test, failures in old_failures.items():
            self.failures.setdefault(rename(test), []).extend(failures)
        self.previous_failure = {
            rename(test): rename(previous) for test, previous in self.previous_failure.items()
        }
        self.processes = [
            Process(process.worker, tuple(map(rename, process.tests))) for process in self.processes
        ]
        self.parameters = {rename(test): values for test, values in self.parameters.items()}
        self.commands = {rename(test): command for test, command in self.commands.items()}

    def freeze(self) -> SuiteRun:
        """Return the finished suite. It takes over the fragment's data, without a copy."""
        # Secrets are masked last, because a changed text could mislead reading and merging.
        self._mask_names()
        self._mask_failures()
        suite = Suite(
            name=self.suite,
            device=self.device,
            folder=self.folder,
            project=self.project,
            versions=self.versions,
            started=self.started,
            tests=self.tests,
            classnames=self.classnames,
            unnamed=dict(self.unnamed),
            failures_only=self.failures_only,
            os=self.os,
            runner=self.runner,
            open_ended=tuple(sorted(self.open_ended)),
            commands=list_commands(self.commands),
            incomplete_files=tuple(sorted({problem.source for problem in self.problems})),
        )
        return SuiteRun(
            suite, self.failures, self.previous_failure, tuple(self.processes), self.parameters
        )

    def _mask_names(self) -> None:
        self.rename_scopes(mask_names(self.tests))
        masked_tests = {}
        for scope, outcomes in self.tests.items():
            for old, new in mask_names(outcomes).items():
                masked_tests[NodeId(scope, old)] = NodeId(scope, new)
        if masked_tests:
            self.rename_tests(lambda test: masked_tests.get(test, test))
        self.classnames = mask_data(self.classnames)
        self.versions = mask_data(self.versions)
        mask_parameter = cache(mask_value)
        for test, values in self.parameters.items():
            self.parameters[test] = {
                name: mask_parameter(name, value) for name, value in values.items()
            }

    def _mask_failures(self) -> None:
        failures = [failure for test in self.failures for failure in self.failures[test]]
        texts = []
        for failure in failures:
            # Merging may have given it a log's traceback.
            failure.restore_signature()
            texts += [failure.message, failure.location, failure.traceback, failure.output]
            texts += failure.signature.list_texts()
        masked = mask_texts(texts)
        if not masked:
            return
        for failure in failures:
            failure.message = masked.get(failure.message, failure.message)
            failure.location = masked.get(failure.location, failure.location)
            failure.traceback = masked.get(failure.traceback, failure.traceback)
            failure.output = masked.get(failure.output, failure.output)
            failure.signature = failure.signature.replace_texts(lambda text: masked.get(text, text))


class TextBudget:
    """Makes failures, and bounds the memory that a night's tracebacks and output take."""

    _TRACEBACK_ROOM = 24 * limits.MIB
    # Once that is used up, there is this much more for a few tracebacks of each message.
    _EXAMPLE_ROOM = 8 * limits.MIB
    _EXAMPLES_PER_MESSAGE = 3
    # Once this is used up, each further output is shortened more.
    _OUTPUT_ROOM = 48 * limits.MIB
    _SHORT_OUTPUT = 2 * limits.KIB

    def __init__(self) -> None:
        self._traceback_size = 0
        self._output_size = 0
        self._examples: Counter[bytes] = Counter()
        # Equal messages and outputs share one string.
        self._texts: dict[str, str] = {}
        self._environments: dict[tuple[tuple[str, str], ...], dict[str, str]] = {}

    @property
    def is_full(self) -> bool:
        """Whether only a few tracebacks of each message are still kept."""
        return self._traceback_size > self._TRACEBACK_ROOM

    def make_failure(
        self, source: str, message: str, traceback: str = "", seconds: float = 0.0
    ) -> Failure:
        """Return the failure that a runner's message and traceback describe."""
        # Old pytest has the whole traceback as the message.
        whole_text = traceback or message
        message, location, environment = parse_traceback(message, traceback)
        signature = extract_signature(whole_text, location)
        if signature.raised_at:
            location = signature.locate_caller(message)
        message = self._texts.setdefault(message, message)
        environment = self._environments.setdefault(tuple(environment.items()), environment)
        return Failure(
            source=source,
            seconds=seconds,
            message=message,
            facts=_NO_FACTS,
            location=location,
            traceback=self.keep_traceback(traceback, message),
            environment=environment,
            crashed=is_death(message),
            signature=signature,
        )

    def make_crash(self, source: str, output: str) -> Failure:
        """Return the failure of a test whose process died after printing `output`."""
        output = self.keep_output(output)
        return Failure(source=source, message=DIED_IN_TEST, output=output, crashed=True)

    def keep_output(self, output: str) -> str:
        """Return as much of a test's output as there is room for."""
        limit = limits.OUTPUT
        if self._output_size >= self._OUTPUT_ROOM:
            limit = self._SHORT_OUTPUT
        output = strip_colours(shorten(output, limit)).strip()
        if output not in self._texts:
            self._output_size += len(output)
        return self._texts.setdefault(output, output)

    def keep_traceback(self, traceback: str, message: str) -> str:
        """Return as much of a traceback as there is room for, which may be nothing."""
        if self.is_full:
            if self._traceback_size > self._TRACEBACK_ROOM + self._EXAMPLE_ROOM:
                return ""
            start = message[:60].encode("ascii", "ignore").translate(None, b"0123456789")
            if self._examples[start] >= self._EXAMPLES_PER_MESSAGE:
                return ""
            self._examples[start] += 1
        traceback = strip_colours(shorten(traceback, limits.TRACEBACK)).strip("\n")
        self._traceback_size += len(traceback)
        return traceback


class SavedReport(NamedTuple):
    """A JSON report that xputriage wrote, and the file that it was loaded from."""

    source: str
    # The user named the file, and not just its folder.
    named: bool
    report: Report


class FolderVersion(NamedTuple):
    """A version, or the device, of the tests in a folder and below it."""

    folder: str
    name: str
    value: str


Content = Fragment | SavedReport | FolderVersion | Problem


class Format(Protocol):
    """An input format. Each is a module or a class, listed in `dispatch`."""

    def can_read(self, source: Source, head: str) -> bool:
        """Return whether the file may be of this format. `head` is the start of its text."""

    def read(self, source: Source, budget: TextBudget) -> Sequence[Content]:
        """Return what the file holds, or nothing if it is not of this format after all."""
