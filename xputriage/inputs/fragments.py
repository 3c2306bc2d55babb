"""What a format makes of one suite in a report, or of one session in a log."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from types import MappingProxyType
from typing import Literal

from xputriage.model.ids import NodeId
from xputriage.model.platform import Platform
from xputriage.model.problems import Problem, ProblemKind
from xputriage.model.results import FAILING, OTHER_RUNNER, WEIGHTS, Outcome, Suite
from xputriage.model.run import Fault, Process, SuiteRun
from xputriage.projects.conventions import PLAIN
from xputriage.recorder.masking import mask_value
from xputriage.support.secrets import mask_data, mask_names, mask_text, mask_texts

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
