"""What a format makes of one suite in a report, or of one session in a log."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from types import MappingProxyType
from typing import Literal, NamedTuple, Protocol

from xputriage.messages.tracebacks import DIED_IN_TEST, is_death, parse_traceback
from xputriage.model.ids import NodeId
from xputriage.model.platform import Platform
from xputriage.model.problems import Problem, ProblemKind
from xputriage.model.report import Report
from xputriage.model.results import FAILING, OTHER_RUNNER, WEIGHTS, Outcome, Suite
from xputriage.model.run import Fault, Process, SuiteRun
from xputriage.projects.conventions import PLAIN
from xputriage.readers.discovery import Source
from xputriage.recorder.masking import mask_value
from xputriage.util import limits
from xputriage.util.secrets import mask_data, mask_names, mask_text, mask_texts
from xputriage.util.text import shorten, strip_colours

# JOINED inputs.fragments: What a format makes of one suite in a report, or of one session in a log.

FailingOutcome = Literal["failed", "error"]


@dataclass(eq=False, repr=False)
class Fragment:
    """It is changed in place while the inputs are read and assembled."""

    source: str
    # These eight are as in `Suite`. A format fills what its file states, and assembly the rest.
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
    faults: dict[NodeId, list[Fault]] = field(default_factory=dict)
    # These three are as in `SuiteRun`.
    after: dict[NodeId, NodeId] = field(default_factory=dict)
    processes: list[Process] = field(default_factory=list)
    parameters: dict[NodeId, dict[str, str]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[Problem] = field(default_factory=list)
    # As in `Suite`.
    open_ended: set[str] = field(default_factory=set)
    # Tells two runs with the same results from two copies of one run.
    stamp: str = ""
    # How long the run took, where the file says.
    seconds: float = 0.0
    # xputriage wrote the file.
    derived: bool = False

    @property
    def platform(self) -> Platform:
        return Platform(self.device, self.os)

    def outcome(self, key: NodeId) -> Outcome | None:
        names = self.tests.get(key[0])
        return names.get(key[1]) if names else None

    def record(self, key: NodeId, outcome: Outcome) -> None:
        scope, name = key
        names = self.tests.get(scope) or self.tests.setdefault(scope, {})
        if name not in names or WEIGHTS[outcome] >= WEIGHTS[names[name]]:
            names[name] = outcome

    def fail(self, key: NodeId, outcome: FailingOutcome, fault: Fault) -> None:
        self.record(key, outcome)
        self.faults.setdefault(key, []).append(fault)

    def problem(self, kind: ProblemKind, message: str) -> None:
        self.problems.append(Problem(self.source, mask_text(message), kind=kind))

    def add_output(self, key: NodeId, position: int, printed: str) -> None:
        fault = self.faults[key][position]
        output = f"{fault.output}\n{printed}".strip() if fault.output else printed
        self.faults[key][position] = fault._replace(output=output)

    def crash_of(self, key: NodeId) -> int | None:
        """Return the position among a test's faults of its process's death."""
        return next((n for n, fault in enumerate(self.faults.get(key, ())) if fault.crashed), None)

    def forget_failed_attempts(self) -> None:
        tests = self.tests
        for key in [key for key in self.faults if tests[key[0]].get(key[1]) not in FAILING]:
            del self.faults[key]

    def merge(self, other: "Fragment") -> None:
        """Add another part of the same suite."""
        if other.tests and (self.runner == OTHER_RUNNER or not (self.tests or self.unnamed)):
            self.runner = other.runner
        for scope, names in other.tests.items():
            mine = self.tests.setdefault(scope, names)
            if mine is not names:
                for name, outcome in names.items():
                    self.record(NodeId(scope, name), outcome)
        for key, faults in other.faults.items():
            if (earlier := self.faults.setdefault(key, faults)) is not faults:
                earlier += faults
        for scope, classname in other.classnames.items():
            self.classnames.setdefault(scope, classname)
        self.after.update(other.after)
        self.processes += other.processes
        self.parameters.update(other.parameters)
        self.os = self.os or other.os
        self.project = other.project if self.project == PLAIN else self.project
        self.unnamed += other.unnamed
        self.problems += other.problems
        self.open_ended |= other.open_ended
        self.versions = other.versions | self.versions
        self.failures_only = self.failures_only and other.failures_only
        self.started = min(filter(None, (self.started, other.started)), default="")

    def rename_scopes(self, names: dict[str, str]) -> None:
        """Scopes that are not in `names` stay as they are."""
        if any(old != new for old, new in names.items()):
            self.classnames = {names.get(s, s): name for s, name in self.classnames.items()}
            self.rename_tests(lambda test: NodeId(names.get(test.scope, test.scope), test.name))

    def rename_tests(self, renamed: Callable[[NodeId], NodeId]) -> None:
        tests, faults, self.tests, self.faults = self.tests, self.faults, {}, {}
        for scope, outcomes in tests.items():
            for name, outcome in outcomes.items():
                self.record(renamed(NodeId(scope, name)), outcome)
        for key, errors in faults.items():
            self.faults.setdefault(renamed(key), []).extend(errors)
        self.after = {renamed(key): renamed(before) for key, before in self.after.items()}
        self.processes = [Process(p.worker, tuple(map(renamed, p.tests))) for p in self.processes]
        self.parameters = {renamed(key): values for key, values in self.parameters.items()}

    def _mask_secrets(self) -> None:
        """This comes after all reading and joining, which a changed text could mislead."""
        self.rename_scopes(mask_names(self.tests))
        renamed = {
            NodeId(scope, old): NodeId(scope, new)
            for scope, names in self.tests.items()
            for old, new in mask_names(names).items()
        }
        if renamed:
            self.rename_tests(lambda test: renamed.get(test, test))
        self.classnames = mask_data(self.classnames)
        self.versions = mask_data(self.versions)
        mask_parameter = cache(mask_value)
        self.parameters = {
            test: {name: mask_parameter(name, value) for name, value in values.items()}
            for test, values in self.parameters.items()
        }
        changed = mask_texts(
            text
            for faults in self.faults.values()
            for fault in faults
            for text in (fault.message, fault.location, fault.traceback, fault.output)
        )
        if changed:
            for faults in self.faults.values():
                faults[:] = [_replace_texts(fault, changed) for fault in faults]

    def frozen(self) -> SuiteRun:
        """The fragment must not be used afterwards: the result takes its tests without a copy."""
        self._mask_secrets()
        stated = self.project, self.versions, self.started, self.tests, self.classnames
        rest = dict(self.unnamed), self.failures_only, self.os, self.runner
        open_ended = tuple(sorted(self.open_ended))
        return SuiteRun(
            Suite(self.suite, self.device, self.folder, *stated, *rest, open_ended=open_ended),
            MappingProxyType({key: tuple(faults) for key, faults in self.faults.items()}),
            MappingProxyType(self.after),
            tuple(self.processes),
            MappingProxyType(self.parameters),
        )


def _replace_texts(fault: Fault, changed: dict[str, str]) -> Fault:
    return fault._replace(
        message=changed.get(fault.message, fault.message),
        location=changed.get(fault.location, fault.location),
        traceback=changed.get(fault.traceback, fault.traceback),
        output=changed.get(fault.output, fault.output),
    )


# JOINED inputs.keeper: Makes faults, and bounds the memory that a night's tracebacks and output take.


class TextBudget:
    _TRACEBACK_ROOM = 24 * limits.MIB
    _EXAMPLE_ROOM = 8 * limits.MIB
    _EXAMPLES = 3
    _OUTPUT_ROOM = 48 * limits.MIB
    _SHORT_OUTPUT = 2 * limits.KIB

    def __init__(self) -> None:
        self._tracebacks = self._outputs = 0
        self._examples: Counter[bytes] = Counter()
        self._texts: dict[str, str] = {}
        # From then on only a few tracebacks of each kind are kept.
        self.is_full = self._tracebacks > self._TRACEBACK_ROOM

    def fault(self, source: str, message: str, traceback: str = "", seconds: float = 0.0) -> Fault:
        raised, location, environment = parse_traceback(message, traceback)
        raised = self._texts.setdefault(raised, raised)
        kept = self.traceback(traceback, raised)
        return Fault(source, raised, location, environment, kept, "", seconds, is_death(raised))

    def death(self, source: str, printed: str) -> Fault:
        return Fault(source, DIED_IN_TEST, output=self.output(printed), crashed=True)

    def output(self, text: str) -> str:
        limit = limits.OUTPUT if self._outputs < self._OUTPUT_ROOM else self._SHORT_OUTPUT
        text = strip_colours(shorten(text, limit)).strip()
        if text not in self._texts:
            self._outputs += len(text)
        return self._texts.setdefault(text, text)

    def traceback(self, text: str, message: str) -> str:
        if self.is_full:
            kind = message[:60].encode("ascii", "ignore").translate(None, b"0123456789")
            seen = self._examples[kind]
            full = self._tracebacks > self._TRACEBACK_ROOM + self._EXAMPLE_ROOM
            if full or seen >= self._EXAMPLES:
                return ""
            self._examples[kind] = seen + 1
        text = strip_colours(shorten(text, limits.TRACEBACK)).strip("\n")
        self._tracebacks += len(text)
        self.is_full = self._tracebacks > self._TRACEBACK_ROOM
        return text


# JOINED inputs.formats.interface: What an input format is. Each is a module, listed in `dispatch.FORMATS`.


class SavedReport(NamedTuple):
    source: str
    # The user named the file.
    named: bool
    report: Report


class Version(NamedTuple):
    """A version, or the device, of the tests in a folder and below it."""

    folder: str
    name: str
    value: str


Content = Fragment | SavedReport | Version | Problem


class Format(Protocol):
    def recognises(self, source: Source, head: str) -> bool:
        """Whether the file may be of this format. `head` is the start of its text."""

    def read(self, source: Source, keeper: TextBudget) -> Sequence[Content]:
        """Return nothing if it is not of this format after all."""
